"""Rules or a score card as a table, with what each line gives and the cases that it applies to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from rulegen.advice.events import horizon_text
from rulegen.model import Constant, Output, Risk, Rule, Steps, names_read
from rulegen.model.text import PRODUCT, conditions_text, node_text, number_text, plural
from rulegen.report.bands import number_words
from rulegen.report.card import PointsCard, is_point_score, points_card, weight_of_evidence, weight_text
from rulegen.report.parts import EVERYTHING, Cell, Disclosure, FigureTable, Note, Part, share_cell
from rulegen.report.wording import percent, tally_text, without_quoted_numbers
from rulegen.statistics import Mask

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import OutputScores
    from rulegen.evaluation.trial import ScoredOutput
    from rulegen.outcomes.checklists import RuleCatch

MOST_ITEMS = 12
WIDEST_CONDITION = 60


@dataclass(frozen=True)
class LineCount:
    """The cases on a line of a card. With follow-up times, `rate` is the risk by the horizon."""

    input: str
    value: str
    points: float
    cases: int
    rate: float | None
    weight_of_evidence: float | None


@dataclass(frozen=True)
class CountedCard:
    """A score's card, with a count for each of its lines."""

    card: PointsCard = field(compare=False, repr=False)
    lines: tuple[LineCount, ...]
    against: Risk | None
    is_one_of_several: bool = False  # whether the score has risks of other events too

    def table(self, title: str = "", disclosure: Disclosure = EVERYTHING, with_weights: bool = True) -> FigureTable:
        """The card with its counts, less the guesses that no case needs."""
        has_rates = any(count.rate is not None for count in self.lines)
        has_stability = any(block.stability is not None for block in self.card.blocks)
        plain = f"Rate of {self.against.event}" if self.against and self.is_one_of_several else "Event rate"
        rate = f"Risk {horizon}" if (horizon := horizon_text(self.against)) else plain
        observed_columns = has_rates * (1 + with_weights)
        headings = ["Cases", *[rate, "Weight of evidence"][:observed_columns], *["Stability"] * has_stability]
        rows: list[list[Cell]] = []
        for (block, line, cells), count in zip(self.card.rows(), self.lines, strict=True):
            if line.guessed_between and not count.cases:
                continue
            cells[2] = number_words(line.points) + " each" * bool(line.steps)  # in brief, to fit a terminal
            weight = weight_text(count.weight_of_evidence)
            observed = [percent(count.rate), weight] if count.cases >= disclosure.least else ["–", "–"]
            stability = percent(block.stability, 0) if line is block.lines[0] and block.stability is not None else ""
            rows.append([*cells, count.cases, *observed[:observed_columns], *[stability] * has_stability])
        return FigureTable(title, [*self.card.headings, *headings], rows, left=2, style="card")


def counted_card(scored: ScoredOutput, by_step: bool = True) -> CountedCard | None:
    """The card of a point score that ranks the cases, and None for any other output."""
    rulebase = scored.trial.rulebase
    if not (scored.scale and is_point_score(rulebase, scored.output)):
        return None

    def rate_among(rows: Mask) -> float | None:
        group = scored.outcomes.observed(np.flatnonzero(rows), scored.predictions.guess) if rows.any() else None
        return group.observed.value if group and group.observed else None

    card = points_card(rulebase, scored.output, by_step=by_step)
    overall = rate_among(scored.known)
    counts = []
    for block, line, _ in card.rows():
        rows = scored.trial.holds(line.conditions) & scored.known
        rate = rate_among(rows)
        weight = weight_of_evidence(rate, overall)
        counts.append(LineCount(block.name, line.words, line.points, int(rows.sum()), rate, weight))
    events = {
        each.risk.event for each in rulebase.outputs if each.risk and scored.output.name in rulebase.uses[each.name]
    }
    return CountedCard(card, tuple(counts), scored.outcomes.against, len(events) > 1)


def items_table(scored: OutputScores, title: str = "") -> FigureTable:
    """A line for each rule of a formula or a set, or for each risk group."""
    output = scored.output
    concluded = "Adds" if output.adds else "Risk" if output.risk else "Concludes"
    applies = f"Applies to (events {horizon})" if (horizon := horizon_text(scored.against)) else "Applies to"
    headings = ["Rule", "Item", concluded, applies]
    rows = [[each.rule.id, *_item_text(each.rule, output), tally_text(each.decides)] for each in scored.rules]
    stabilities = [each.rule.evidence.stability if each.rule.evidence else None for each in scored.rules]
    if any(share is not None for share in stabilities):
        headings.append("Stability")
        for row, share in zip(rows, stabilities, strict=True):
            row.append("" if share is None else percent(share, 0))
    return FigureTable(title, headings, rows, left=2)


def list_table(scored: OutputScores, title: str) -> FigureTable:
    """A line for each rule of a list, in its place and read alone."""
    rows: list[list[str | int]] = []
    for each in scored.rules:
        alone = tally_text(each.alone) if each.alone else ""
        rows.append([each.rule.id, node_text(each.rule.conclusion), tally_text(each.decides), each.unanswered, alone])
    return FigureTable(title, ["Rule", "Concludes", "Decides", "Only guessed", "Read alone"], rows, left=2)


def checklist_table(catches: Sequence[RuleCatch], title: str) -> FigureTable:
    """A line for each rule of a checklist: its conditions or, where the figures are held out, its folds."""
    is_held_out = any(each.folds for each in catches)
    rows: list[list[Cell]] = [
        [
            each.rule.id,
            str(each.folds) if is_held_out else without_quoted_numbers(conditions_text(each.rule.conditions)),
            f"{each.flagged.count:,} ({percent(each.flagged.value)})",
            share_cell(each.precision),
            f"{each.only_events.count:,} ({percent(each.only_events.value)})",
        ]
        for each in catches
    ]
    headings = ["Rule", "Folds" if is_held_out else "If", "Flags", "Precision", "Events that only it finds"]
    return FigureTable(title, headings, rows, left=2)


def formula_parts(scored: ScoredOutput) -> list[Part]:
    """A formula's base, and the items that make the most difference between the cases."""
    decisions = scored.trial.decisions

    def spread(rule: Rule) -> float:
        if not names_read(rule):
            return np.inf
        added = np.nan_to_num(decisions.numbers(rule.amount)) * decisions.holds(rule.conditions)
        return float(added.std())

    def row(rule: Rule) -> list[str]:
        when, adds = _item_text(rule, scored.output)
        return [rule.id, shorten(when, WIDEST_CONDITION, placeholder=" …"), adds]

    largest = sorted(scored.rules, key=spread, reverse=True)[:MOST_ITEMS]
    table = FigureTable("", ["Rule", "When", "Adds"], [row(rule) for rule in scored.rules if rule in largest], left=3)
    smaller = len(scored.rules) - len(largest)
    return [table, Note(f"The rulebase also has {plural(smaller, 'smaller item')}.")] if smaller else [table]


def _item_text(rule: Rule, output: Output) -> tuple[str, str]:
    """When a rule applies, and what it gives."""
    when = without_quoted_numbers(conditions_text(rule.conditions)) or ("always" if output.adds else "all others")
    match rule.amount:
        case Steps() as steps:
            each = node_text(steps).partition(" for ")[2]
            return f"{when}: {each}" if rule.conditions else each, _signed(steps.amount)
        case Constant(float() as number) if output.adds:
            return when, _signed(number)
        case Constant(float() as number) if output.risk:
            return when, percent(number)
    if output.is_sum:
        return when, rule.sign[0] + node_text(rule.conclusion, PRODUCT)
    return when, node_text(rule.conclusion)


def _signed(number: float) -> str:
    return f"{'+' if number >= 0 else ''}{number_text(number)}"
