"""A point score as the card that a clinician knows. The terminal, the page and the exports only draw it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rulegen.engine.blocks import Block, blocks, step_edges
from rulegen.engine.case.wording import bounds_shown
from rulegen.engine.spacing import as_fraction
from rulegen.model import (
    And,
    Compare,
    Condition,
    Constant,
    Input,
    IsMissing,
    Member,
    Name,
    Not,
    Output,
    Rule,
    Rulebase,
    Steps,
    walk,
)
from rulegen.model.links import base_and_factor
from rulegen.report.bands import Band, Partition, holds_number, number_words, partition_of
from rulegen.report.rule_words import Words

MOST_STEPS_AS_BANDS = 16
MOST_UNNAMED = 6  # categories that the line of no points lists, before it says "any other"
GUESS_GUIDE = "Where a value is not known, its guess gives an estimate, and the two ends in brackets give the range."

Listable = Callable[[str, tuple[str, ...]], Sequence[str]]  # those of a name's categories that may be shown


@dataclass(frozen=True)
class CardLine:
    """`conditions` pick out the line's cases, and `rules` give its points. With `steps`, the points are for each."""

    words: str
    points: float
    conditions: tuple[Condition, ...]
    rules: tuple[Rule, ...] = ()
    steps: Steps | None = None
    guessed_between: tuple[float, float] | None = None  # for a blank whose points are only a guess

    @property
    def most(self) -> float | None:
        """What all the steps add, if there is a last one."""
        if self.steps is None or self.steps.limit is None:
            return None
        steps = abs(as_fraction(self.steps.limit) - as_fraction(self.steps.start)) // as_fraction(self.steps.step)
        return float(steps * as_fraction(self.points))

    @property
    def aside(self) -> str:
        """What follows the points: that they are for each step, or the range of a guess."""
        if self.guessed_between:
            return f"({bounds_shown(*self.guessed_between, number_words)})"
        return "each" * bool(self.steps) + ("" if self.most is None else f", at most {number_words(self.most)}")

    @property
    def points_text(self) -> str:
        return f"{number_words(self.points)} {self.aside}".rstrip()


@dataclass(frozen=True)
class CardBlock:
    """The lines of one input, or of some that are read together. A case finds one line, unless they `add_up`.

    `partition` has the bands that the lines stand for, with one for each step, if the rules come to bands.
    """

    block: Block
    name: str
    unit: str | None
    lines: tuple[CardLine, ...]
    partition: Partition | None
    add_up: bool

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def remark(self) -> str:
        return "add each that applies" * self.add_up

    @property
    def stability(self) -> float | None:
        """The share of resamples in which the learner chose these inputs again."""
        shares = (rule.evidence.stability for rule in self.block.rules if rule.evidence)
        return max((share for share in shares if share is not None), default=None)


@dataclass(frozen=True)
class PointsCard:
    """Where the score's link is an exponential, a total of 0 gives the `base`, and each point a further `factor`."""

    score: Output
    blocks: tuple[CardBlock, ...]
    base: float | None = None
    factor: float = 1

    @property
    def multiplies(self) -> bool:
        return self.base is not None

    @property
    def guide(self) -> str:
        """How to use the card, as far as that is not plain from its lines."""
        sentences = []
        if self.base is not None:
            sentences.append(f"A total of 0 gives {number_words(self.base)}, which each line's factor multiplies.")
        if self.score.least is not None:
            sentences.append(f"A total below {number_words(self.score.least)} counts as that.")
        if any(line.guessed_between for block in self.blocks for line in block.lines):
            sentences.append(GUESS_GUIDE)
        return " ".join(sentences)

    @property
    def headings(self) -> list[str]:
        return ["Input", "Value", "Points", *["Factor"] * self.multiplies]

    def factor_text(self, line: CardLine) -> str:
        """What a line multiplies the result by, such as `× 2.4`."""
        exponent = min(line.points * math.log(self.factor), 700)  # beyond which a float overflows
        return f"× {number_words(float(f'{math.exp(exponent):.3g}'))}" + " each" * bool(line.steps)

    def rows(self) -> Iterator[tuple[CardBlock, CardLine, list[str]]]:
        """Each line with its cells under the `headings`. Only a block's first line names it."""
        for block in self.blocks:
            title = f"{block.title}: {block.remark}" if block.remark else block.title
            for line in block.lines:
                factor = [self.factor_text(line)] if self.multiplies else []
                yield block, line, [title * (line is block.lines[0]), line.words, line.points_text, *factor]


def is_point_score(rulebase: Rulebase, output: Output) -> bool:
    """Whether an output is a sum of fixed or stepped amounts, in no unit but points."""
    rules = rulebase.rules_for[output.name]
    are_points = bool(rules) and all(isinstance(rule.conclusion, Constant | Steps) for rule in rules)
    return output.is_sum and are_points and output.unit in (None, "point", "points")


def points_card(
    rulebase: Rulebase, score: Output, listable: Listable = lambda _, values: values, by_step: bool = False
) -> PointsCard:
    """The card of a point score, learned or typed. `by_step` gives each of a few steps a line of its own."""
    card_blocks = tuple(_card_block(block, listable, by_step) for block in blocks(rulebase, score.name))
    return PointsCard(score, card_blocks, *base_and_factor(rulebase, score.name) or ())


def weight_of_evidence(rate: float | None, overall: float | None) -> float | None:
    """The log odds against the event at one rate, less those at the overall rate. Above 0 is safer."""
    if not (rate and overall) or 1 in (rate, overall):
        return None
    return math.log((1 - rate) / rate) - math.log((1 - overall) / overall)


def weight_text(weight: float | None) -> str:
    return "–" if weight is None else f"{weight:z.2f}"


def _card_block(block: Block, listable: Listable, by_step: bool) -> CardBlock:
    partition = partition_of(block)
    lines = _band_lines(block, partition, listable, by_step) if partition else None
    add_up = lines is None and len(block.rules) > 1
    if lines is None:
        partition, lines = None, list(_rule_lines(block))
    if block.guess is not None and block.undecided_if_blank:
        ends = block.least, block.most
        lines.append(CardLine("not known: guess", block.guess, (IsMissing(block.name),), guessed_between=ends))
    name = partition.name if partition else block.name
    unit = Words(block.rulebase).unit(Name(name))
    return CardBlock(block, name or "everyone", unit or None, tuple(lines), partition, add_up)


def _band_lines(block: Block, partition: Partition, listable: Listable, by_step: bool) -> list[CardLine] | None:
    """A line for each band that a valid value can be in, or one for all the steps. None if they would be too many."""
    declared = block.rulebase.declared[partition.name]
    ends = declared.range if isinstance(declared, Input) and declared.range else ()
    least = next((float(end) for end in ends if isinstance(end, float | int)), -math.inf)

    def line(band: Band) -> CardLine:
        words = partition.words(band, least)
        categories = tuple(value for value in band.values if isinstance(value, str))
        if categories and not _are_named(categories, block.rules):
            is_listed = len(categories) == len(listable(partition.name, categories)) <= MOST_UNNAMED
            words = words if is_listed else "any other"
        return CardLine(words, band.points, partition.conditions(band), band.rules)

    def is_possible(band: Band) -> bool:
        has_least = holds_number(band, least) and least not in partition.codes
        return band.high is None or band.high.value > least or has_least

    bands = [band for band in partition.bands if band.rules or is_possible(band)]
    stepped = [rule for rule in block.rules if isinstance(rule.amount, Steps)]
    are_few = len(partition.stretches) <= MOST_STEPS_AS_BANDS
    if stepped and _is_one_ladder(partition, stepped[0]) and not (by_step and are_few):
        foot = (line(band) for band in bands if band.is_stretch and not band.rules)
        return [
            _ladder_line(block, partition, stepped[0]),
            *(replace(each, words=f"no full step ({each.words})") for each in foot),
            *(line(band) for band in bands if not band.is_stretch),
        ]
    return list(map(line, bands)) if are_few or not stepped else None


def _are_named(categories: tuple[str, ...], rules: tuple[Rule, ...]) -> bool:
    nodes = list(walk(*(condition for rule in rules for condition in rule.conditions)))
    named = {node.value for node in nodes if isinstance(node, Constant)}
    return named.union(*(node.values for node in nodes if isinstance(node, Member))).issuperset(categories)


def _is_one_ladder(partition: Partition, rule: Rule) -> bool:
    """Whether the stretches are just the steps of one rule."""
    assert isinstance(rule.amount, Steps)
    edges = [band.high.value for band in partition.stretches if band.high]
    is_alone = all(each is rule for band in partition.stretches for each in band.rules)
    foot, top = partition.stretches[0], partition.stretches[-1]
    reaches_the_end = bool((top if rule.amount.direction == "over" else foot).rules)
    return is_alone and reaches_the_end and edges == sorted(step_edges(rule.amount))


def _ladder_line(block: Block, partition: Partition, rule: Rule) -> CardLine:
    """One line for all the stretches that have a step."""
    rungs = [band for band in partition.stretches if band.rules]
    whole = Band(0, (), rungs[0].low, rungs[-1].high)
    line = _rule_line(block, partition.name, rule)
    return replace(line, words=line.words + partition.exceptions(whole), conditions=partition.conditions(whole))


def _rule_lines(block: Block) -> Iterator[CardLine]:
    """A line for each rule as it is written, and one of no points for the cases that a lone rule leaves out."""
    say = Words(block.rulebase)
    for rule in block.rules:
        when = say.joined(rule.conditions).striptags() if rule.conditions else ""
        yield _rule_line(block, block.name, rule, when.removeprefix(f"{block.name} "))
    if len(block.rules) == 1 and (conditions := block.rules[0].conditions):
        yield CardLine("otherwise", 0.0, (Not(And(conditions)),))


def _rule_line(block: Block, title: str, rule: Rule, when: str = "") -> CardLine:
    steps = rule.amount
    if not isinstance(steps, Steps):
        return CardLine(when, rule.points or 0.0, rule.conditions, (rule,))
    is_over = steps.direction == "over"
    is_titled = steps.subject == Name(title)
    subject = "" if is_titled else f" of {Words(block.rulebase).grouped(steps.subject).striptags()}"
    words = f"each full {number_words(steps.step)}{subject} {steps.direction} {number_words(steps.start)}"
    if steps.limit is not None:
        words += f", {'up' if is_over else 'down'} to {number_words(steps.limit)}"
    first = float(as_fraction(steps.start) + as_fraction(steps.step if is_over else -steps.step))
    reached = Compare(steps.subject, ">=" if is_over else "<=", Constant(first))
    return CardLine(f"{when}: {words}" if when else words, steps.amount, (*rule.conditions, reached), (rule,), steps)
