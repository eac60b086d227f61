"""The rules of a sum in blocks, one for each input, as a score card shows them.

This is the one analysis from which every evaluator takes the bounds of a blank, the guess and the reasons.
"""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate
from numbers import Integral
from typing import Any

from rulegen.engine import bounds
from rulegen.engine.bounds import ANY_NUMBER, Bounds, hull, point
from rulegen.engine.cells import Cells, are_fixed, runs_of_ones, tests_in
from rulegen.engine.functions import steps_bounds
from rulegen.engine.logic import Truth, all_of, negation
from rulegen.engine.spacing import as_fraction, spacings
from rulegen.errors import OptionError
from rulegen.model import (
    And,
    Comparator,
    Compare,
    Constant,
    Holds,
    Input,
    IsMissing,
    Let,
    Name,
    Node,
    Not,
    Or,
    Output,
    Rule,
    Rulebase,
    Steps,
    names_in,
)

MOST_STEPS = 300  # a stepped item with more is bounded by itself
BANDED_KINDS = ("number", "date", "time", "category")
MOST_REASONS = 100


class Bands:
    """Rules of a sum that only compare one name with constants, or add a limited number of steps of it.

    The constants cut the name's values into cells, and the rules add fixed points in each. So where the name is blank,
    they add from the least of those to the most.
    """

    def __init__(self, rulebase: Rulebase, name: str, rules: Iterable[Rule], spacing: Fraction | None) -> None:
        self.name = name
        self.rules = tuple(rules)
        self.categories: tuple[str, ...] = getattr(rulebase.declared[name], "categories", ())
        self._rulebase = rulebase
        self._spacing = spacing

    @property
    def starts(self) -> list[float]:
        """The first number of each cell, for a name that is no category."""
        return self._cells.starts

    @cached_property
    def points(self) -> list[float]:
        """What the rules add together in each cell."""
        return self._points(missing=False)

    def between(self, low: float = -math.inf, high: float = math.inf, missing: Truth = False) -> tuple[float, float]:
        """The least and the most that the rules add, for a value that lies between two numbers or is any category.

        `missing` is the truth of `is missing`: true for a blank, and unknown for an invalid value.
        """
        if missing is None:
            return self._if_invalid
        if missing:
            return self._if_blank
        points = self.points
        if not self.categories:
            points = points[bisect(self.starts, low) - 1 : bisect(self.starts, high)]
        return min(points), max(points)

    @cached_property
    def _if_blank(self) -> tuple[float, float]:
        points = self._points(missing=True)
        return min(points), max(points)

    @cached_property
    def _if_invalid(self) -> tuple[float, float]:
        ends = (*self._if_blank, *self.between())
        return min(ends), max(ends)

    @cached_property
    def _items(self) -> list[tuple[tuple[Node, ...], Fraction]]:
        return [item for rule in self.rules for item in fixed_items(rule) or ()]

    @cached_property
    def _cells(self) -> Cells:
        conditions = (condition for conditions, _ in self._items for condition in conditions)
        return Cells(self._rulebase, self.name, conditions, self._spacing)

    def _points(self, missing: bool) -> list[float]:
        changes = [Fraction(0)] * (self._cells.count + 1)
        for conditions, points in self._items:
            for first, end in runs_of_ones(self._cells.meeting(conditions, missing)):
                changes[first] += points
                changes[end] -= points
        return [_as_float(total) for total in accumulate(changes[:-1])]


@dataclass(frozen=True, eq=False)
class Block:
    """The rules of a sum that read one input alone. Rules on several inputs share a block if they read the same names.

    `guess` is the points that the file counts for a blank or invalid input, in place of the undecided rules.
    """

    rulebase: Rulebase
    names: tuple[str, ...]
    rules: tuple[Rule, ...]
    bands: tuple[Bands, ...]
    guess: float | None

    @property
    def name(self) -> str:
        return ", ".join(self.names)

    @property
    def least(self) -> float:
        """The least that the block adds for a value within its input's range, or for a blank that is decided."""
        return reduce(bounds.add, self._parts).low

    @property
    def most(self) -> float:
        return reduce(bounds.add, self._parts).high

    @cached_property
    def baseline(self) -> float:
        """What a reason's points are counted from: `least`, in which a calculation that has no least counts as 0."""
        return reduce(bounds.add, (point(0.0 if math.isinf(part.low) else part.low) for part in self._parts)).low

    @cached_property
    def undecided_if_blank(self) -> tuple[Rule, ...]:
        """The rules whose truth or amount is unknown for a blank. For an invalid value, all are."""
        truths: dict[str, Truth] = {}
        behind = self.rulebase.behind(*(name for rule in self.rules for name in names_in(*rule.conditions)))
        for name, condition in self.rulebase.named_conditions.items():
            if name in behind:
                truths[name] = _truth_if_blank(condition, truths)
        judged = ((rule, _truth_if_blank(And(rule.conditions), truths)) for rule in self.rules)
        return tuple(rule for rule, truth in judged if truth is None or (truth and names_in(rule.amount)))

    @cached_property
    def _parts(self) -> list[Bounds]:
        """The bounds of each of the bands, and of each other rule."""
        parts = []
        for bands in self.bands:
            ends = bands.between(*self._range(bands.name)[:2])
            blank = bands.between(missing=True)
            parts.append(hull(map(point, (*ends, *blank) if blank[0] == blank[1] else ends)))
        banded = {id(rule) for bands in self.bands for rule in bands.rules}
        for rule in (rule for rule in self.rules if id(rule) not in banded):
            match rule.amount:
                case Constant(float() | int() as points):
                    amount = point(points)
                case Steps(subject=subject) as item:
                    amount = steps_bounds(item, self._range(subject.name) if isinstance(subject, Name) else ANY_NUMBER)
                case _:
                    amount = ANY_NUMBER
            parts.append(hull([amount, point(0.0)]) if rule.conditions else amount)
        return parts

    def _range(self, name: str) -> Bounds:
        declared: Any = self.rulebase.declared[name]
        has_range = isinstance(declared, Input) and declared.kind == "number" and declared.range
        return Bounds(*declared.range) if has_range else ANY_NUMBER


def blocks(rulebase: Rulebase, score: str) -> tuple[Block, ...]:
    """The blocks of a sum, in the order of their first rules."""
    output = rulebase.output(score)
    return tuple(_blocks(rulebase, output))


def blocks_by_sum(rulebase: Rulebase) -> dict[str, tuple[Block, ...]]:
    return {output.name: tuple(_blocks(rulebase, output)) for output in rulebase.outputs if output.is_sum}


def reason_stems(rulebase: Rulebase, reasons: int) -> dict[str, str]:
    """By sum, how the names of its columns of reasons begin. There are none where no reasons are asked for."""
    if not isinstance(reasons, Integral) or not 0 <= int(reasons) <= MOST_REASONS:
        raise OptionError(f"{reasons!r} is no number of reasons. Ask for 1 to {MOST_REASONS}.")
    sums = [output.name for output in rulebase.outputs if output.is_sum and reasons]
    if reasons and not sums:
        raise OptionError("reasons are the inputs that add most to a sum, and no output is one. Leave them out.")
    return {name: "reason" if len(sums) == 1 else f"{name}_reason" for name in sums}


def rests_on_a_sum(rulebase: Rulebase, name: str) -> bool:
    """Whether a name reads a sum at any depth, and so may have a guess that is none of its possible conclusions.

    That happens where every band of an input adds points, and yet its blank adds none to the guess.
    """
    return any(isinstance(each := rulebase.declared[read], Output) and each.is_sum for read in rulebase.behind(name))


def fixed_items(rule: Rule) -> list[tuple[tuple[Node, ...], Fraction]] | None:
    """A rule as conditions with the points that they add, once for each step; None if it can add too many amounts."""
    item = rule.amount
    if isinstance(item, Constant) and isinstance(item.value, float | int):
        return [(rule.conditions, as_fraction(item.value))]
    if not (isinstance(item, Steps) and isinstance(item.subject, Name) and _count_steps(item) <= MOST_STEPS):
        return None
    comparator: Comparator = ">=" if item.direction == "over" else "<="
    reached = (Compare(item.subject, comparator, Constant(edge)) for edge in step_edges(item))
    return [((*rule.conditions, test), as_fraction(item.amount)) for test in reached]


def step_edges(item: Steps) -> list[float]:
    """The values at which each step of an item with a limit is reached."""
    start = as_fraction(item.start)
    step = as_fraction(item.step) if item.direction == "over" else -as_fraction(item.step)
    return [float(start + taken * step) for taken in range(1, int(_count_steps(item)) + 1)]


def _count_steps(item: Steps) -> float:
    if item.limit is None:
        return math.inf
    return abs(as_fraction(item.limit) - as_fraction(item.start)) // as_fraction(item.step)


def _blocks(rulebase: Rulebase, output: Output) -> Iterator[Block]:
    places = {name: place for place, name in enumerate(rulebase.declared)}
    rules: dict[tuple[str, ...], list[Rule]] = defaultdict(list)
    banded: dict[tuple[str, ...], dict[str, list[Rule]]] = defaultdict(lambda: defaultdict(list))
    for rule in rulebase.rules_for[output.name]:
        tests = list(tests_in(rulebase, rule.conditions))
        read = names_in(*tests, rule.amount)
        sources = [name for name in rulebase.behind(*read) if not isinstance(rulebase.declared[name], Let)]
        is_on_inputs = rulebase.rules_for.keys().isdisjoint(sources)
        names = tuple(sorted(sources if is_on_inputs and len(sources) == 1 else read, key=places.__getitem__))
        rules[names].append(rule)
        is_on_one_name = is_on_inputs and len(read) == 1 and rulebase.kinds[read[0]] in BANDED_KINDS
        if is_on_one_name and are_fixed(tests) and fixed_items(rule) is not None:
            banded[names][read[0]].append(rule)
    spacing_of = spacings(rulebase) | {each.name: Fraction(1) for each in rulebase.inputs if each.kind == "date"}
    guesses: dict[tuple[str, ...], float] = {(name,): float(points) for name, points in output.guesses}
    for names, its in rules.items():
        bands = (Bands(rulebase, name, each, spacing_of.get(name)) for name, each in banded[names].items())
        yield Block(rulebase, names, tuple(its), tuple(bands), guesses.get(names))


def _truth_if_blank(condition: Node, named: dict[str, Truth]) -> Truth:
    match condition:
        case And(parts):
            return all_of(_truth_if_blank(part, named) for part in parts)
        case Or(parts):
            return negation(all_of(negation(_truth_if_blank(part, named)) for part in parts))
        case Not(part):
            return negation(_truth_if_blank(part, named))
        case Holds(name):
            return named[name]
        case IsMissing(_, negated):
            return not negated
    return None


def _as_float(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
