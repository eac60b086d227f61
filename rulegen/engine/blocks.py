"""The rules of a sum in blocks, one for each input, as a score card shows them.

This is the one analysis from which every evaluator takes the bounds of a blank, the guess and the reasons.
"""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from numbers import Integral
from operator import and_, or_
from typing import Any

from rulegen.engine import bounds
from rulegen.engine.bounds import ANY_NUMBER, Bounds, hull, point
from rulegen.engine.fixed_tests import FixedTest, as_member, boundary_values, passes, tested_name
from rulegen.engine.functions import steps_bounds
from rulegen.engine.logic import Truth, all_of, negation
from rulegen.engine.spacing import as_fraction, spacings
from rulegen.errors import OptionError
from rulegen.model import (
    And,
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
    children,
    names_in,
    walk,
)

MOST_STEPS = 300  # a stepped item with more is bounded by itself
BANDED_KINDS = ("number", "date", "time", "category")
MOST_REASONS = 100
ONES = re.compile("1+")


class Bands:
    """Rules of a sum that only compare one name with constants, or add a limited number of steps of it.

    The constants cut the name's values into cells, and the rules add fixed points in each. So where the name is blank,
    they add from the least of those to the most. A set of cells is the bits of an integer.
    """

    def __init__(self, rulebase: Rulebase, name: str, rules: Iterable[Rule], spacing: Fraction | None) -> None:
        self.name = name
        self.rules = tuple(rules)
        self.categories: tuple[str, ...] = getattr(rulebase.declared[name], "categories", ())
        self._rulebase = rulebase
        self._spacing = spacing
        self._named_cells: dict[tuple[str, bool], int] = {}

    @cached_property
    def starts(self) -> list[float]:
        """The first number of each cell, for a name that is no category."""
        conditions = [condition for conditions, _ in self._items for condition in conditions]
        behind = self._rulebase.behind(*names_in(*conditions))
        named = (_named(self._rulebase, name) for name in behind if self._rulebase.kinds[name] == "condition")
        nodes = walk(*conditions, *named)
        return [-math.inf, *boundary_values((each for each in nodes if isinstance(each, FixedTest)), self._spacing)]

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
        points = (
            self.points if self.categories else self.points[bisect(self.starts, low) - 1 : bisect(self.starts, high)]
        )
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
        """Conditions, and the points that they add. A stepped item gives one for each step."""
        items: list[tuple[tuple[Node, ...], Fraction]] = []
        for rule in self.rules:
            match rule.amount:
                case Steps() as item:
                    items += [((*rule.conditions, step), as_fraction(item.amount)) for step in step_tests(item)]
                case Constant(float() | int() as points):
                    items.append((rule.conditions, as_fraction(points)))
        return items

    @cached_property
    def _size(self) -> int:
        return len(self.categories or self.starts)

    def _points(self, missing: bool) -> list[float]:
        changes = [Fraction(0)] * (self._size + 1)
        for conditions, points in self._items:
            for first, end in runs_of_ones(self._all_of(conditions, missing)):
                changes[first] += points
                changes[end] -= points
        return [_as_float(total) for total in accumulate(changes[:-1])]

    def _all_of(self, conditions: Iterable[Node], missing: bool) -> int:
        return reduce(and_, (self._cells(each, missing) for each in conditions), (1 << self._size) - 1)

    def _cells(self, condition: Node, missing: bool) -> int:
        """The cells in which a condition is true. Bits beyond the last cell mean nothing."""
        match condition:
            case And(parts):
                return self._all_of(parts, missing)
            case Or(parts):
                return reduce(or_, (self._cells(part, missing) for part in parts))
            case Not(part):
                return ~self._cells(part, missing)
            case IsMissing(_, negated):
                return -1 if missing != negated else 0
            case Holds(name):
                if (name, missing) not in self._named_cells:
                    self._named_cells[name, missing] = self._cells(_named(self._rulebase, name), missing)
                return self._named_cells[name, missing]
        assert isinstance(condition, FixedTest)
        if member := as_member(condition):
            cells = sum(1 << self.categories.index(each) for each in set(member.values).intersection(self.categories))
            return ~cells if member.negated else cells
        starts = [-math.inf, *boundary_values([condition], self._spacing)]
        places = pairwise([*(bisect(self.starts, start) - 1 for start in starts), self._size])
        stretches = zip(starts, places, strict=True)
        return sum((1 << end) - (1 << first) for start, (first, end) in stretches if passes(condition, start))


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
        for name in self.rulebase.order:
            if name in behind and self.rulebase.kinds[name] == "condition":
                truths[name] = _truth_if_blank(_named(self.rulebase, name), truths)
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
    return blocks_by_sum(rulebase)[score]


def blocks_by_sum(rulebase: Rulebase) -> dict[str, tuple[Block, ...]]:
    sums = [output for output in rulebase.outputs if output.is_sum]
    if not sums:
        return {}
    grouping = _Grouping(rulebase)
    return {output.name: tuple(grouping.blocks(output)) for output in sums}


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


def step_tests(item: Steps) -> list[Compare]:
    """That the subject of an item with a limit lies at least one step from the start, at least two, and so on."""
    start = as_fraction(item.start)
    step = as_fraction(item.step) if item.direction == "over" else -as_fraction(item.step)
    edges = (Constant(float(start + taken * step)) for taken in range(1, int(_count_steps(item)) + 1))
    return [Compare(item.subject, ">=" if step > 0 else "<=", edge) for edge in edges]


def runs_of_ones(bits: int) -> Iterator[tuple[int, int]]:
    """Where each run of ones begins and ends, from the lowest bit."""
    return (run.span() for run in ONES.finditer(f"{bits:b}"[::-1]))


class _Grouping:
    """What each name reads, from which the block and the bands of a rule follow."""

    def __init__(self, rulebase: Rulebase) -> None:
        self._rulebase = rulebase
        self._spacings = spacings(rulebase) | {
            each.name: Fraction(1) for each in rulebase.inputs if each.kind == "date"
        }
        self._places = {name: place for place, name in enumerate(rulebase.declared)}
        self._sources: dict[str, set[str]] = {}  # the inputs and outputs behind each let
        self._tested: dict[str, set[str]] = {}  # the names that each named condition tests
        self._fixed: set[str] = set()  # the named conditions that only compare names with constants
        for name in rulebase.order:
            if isinstance(let := rulebase.declared[name], Let):
                self._sources[name] = _expanded(rulebase.uses[name], self._sources)
                if rulebase.kinds[name] == "condition":
                    self._tested[name] = _expanded(rulebase.uses[name], self._tested)
                    self._fixed.update([name] if self._is_fixed(let.expression) else [])

    def blocks(self, output: Output) -> Iterator[Block]:
        rules: dict[tuple[str, ...], list[Rule]] = defaultdict(list)
        banded: dict[tuple[str, ...], dict[str, list[Rule]]] = defaultdict(lambda: defaultdict(list))
        for rule in self._rulebase.rules_for[output.name]:
            read = _expanded(names_in(*rule.conditions, rule.amount), self._tested)
            sources = _expanded(read, self._sources)
            names = tuple(sorted(sources if len(sources) == 1 else read, key=self._places.__getitem__))
            rules[names].append(rule)
            if len(read) == 1 and sources.isdisjoint(self._rulebase.rules_for) and self._is_band(rule, *read):
                banded[names][read.pop()].append(rule)
        guesses: dict[tuple[str, ...], float] = {(name,): float(points) for name, points in output.guesses}
        for names, its in rules.items():
            bands = (Bands(self._rulebase, *pair, self._spacings.get(pair[0])) for pair in banded[names].items())
            yield Block(self._rulebase, names, tuple(its), tuple(bands), guesses.get(names))

    def _is_band(self, rule: Rule, name: str) -> bool:
        amount = rule.amount
        is_stepped = isinstance(amount, Steps) and amount.subject == Name(name) and _count_steps(amount) <= MOST_STEPS
        has_few_values = is_stepped or isinstance(amount, Constant)
        return has_few_values and self._rulebase.kinds[name] in BANDED_KINDS and self._is_fixed(And(rule.conditions))

    def _is_fixed(self, condition: Node) -> bool:
        if isinstance(condition, And | Or | Not):
            return all(map(self._is_fixed, children(condition)))
        if isinstance(condition, Holds):
            return condition.name in self._fixed
        return isinstance(condition, IsMissing) or tested_name(condition) is not None


def _expanded(names: Iterable[str], parts: dict[str, set[str]]) -> set[str]:
    """The names, with each that has parts replaced by them."""
    return {part for name in names for part in parts.get(name, [name])}


def _named(rulebase: Rulebase, name: str) -> Node:
    let = rulebase.declared[name]
    assert isinstance(let, Let)
    return let.expression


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


def _count_steps(item: Steps) -> float:
    if item.limit is None:
        return math.inf
    return abs(as_fraction(item.limit) - as_fraction(item.start)) // as_fraction(item.step)


def _as_float(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
