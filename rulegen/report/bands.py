"""The rules on one input as bands, of which a case finds exactly one, however the rules were written."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from rulegen.engine.blocks import Block, fixed_items
from rulegen.engine.case.wording import listed
from rulegen.engine.cells import Cells, tests_in
from rulegen.model import (
    Between,
    Compare,
    Condition,
    Constant,
    IsMissing,
    Member,
    Name,
    Node,
    Rule,
    Value,
    membership,
    walk,
)
from rulegen.model.expressions import constant_last
from rulegen.model.text import number_text


class Edge(NamedTuple):
    """Where two bands of a number meet, and whether the value itself is in the upper one."""

    value: float
    is_in_upper: bool


@dataclass(frozen=True)
class Band:
    """A stretch of a number from `low` to `high`; or some `values`, which are categories or codes; or the blank.

    `rules` are those that add to its `points`.
    """

    points: float
    rules: tuple[Rule, ...] = ()
    low: Edge | None = None
    high: Edge | None = None
    values: tuple[Value, ...] = ()
    is_blank: bool = False

    @property
    def is_stretch(self) -> bool:
        return not (self.values or self.is_blank)


@dataclass(frozen=True)
class Partition:
    """The bands of one name. A code is a number that has a band of its own, and so is in no stretch."""

    name: str
    bands: tuple[Band, ...]

    @property
    def stretches(self) -> list[Band]:
        return [band for band in self.bands if band.is_stretch]

    @property
    def codes(self) -> list[float]:
        return sorted(value for band in self.bands for value in band.values if isinstance(value, float))

    def conditions(self, band: Band) -> tuple[Condition, ...]:
        """What is true of the cases in a band, and of no others."""
        if band.is_blank:
            return (IsMissing(self.name),)
        known = (IsMissing(self.name, negated=True),) * any(each.is_blank for each in self.bands)
        if band.values:
            return (*known, membership(self.name, band.values))
        codes = tuple(code for code in self.codes if holds_number(band, code))
        others = [membership(self.name, codes, negated=True)] if codes else []
        return (*known, *others, *_between(Name(self.name), band.low, band.high))

    def words(self, band: Band, least: float = -math.inf) -> str:
        """A band in words, such as `1 to under 2`. `least` is the least number that is valid."""
        if band.is_blank:
            return "not known"
        if band.values:
            return listed([each if isinstance(each, str) else number_words(each) for each in band.values], "or")
        if not (band.low or band.high):
            return "any other value" if self.codes else "any value"
        low = band.low and Edge(band.low.value, band.low.is_in_upper and band.low.value not in self.codes)
        high = band.high and Edge(band.high.value, band.high.is_in_upper or band.high.value in self.codes)
        return _stretch_words(low, high, least) + self.exceptions(Band(0, (), low, high))

    def exceptions(self, stretch: Band) -> str:
        """Words for any codes that lie within a stretch, such as `, but not −7`."""
        inside = [number_words(code) for code in self.codes if holds_number(stretch, code)]
        return f", but not {listed(inside, 'or')}" if inside else ""


def holds_number(stretch: Band, number: float) -> bool:
    low, high = stretch.low, stretch.high
    is_above = low is None or number > low.value or (number == low.value and low.is_in_upper)
    return is_above and (high is None or number < high.value or (number == high.value and not high.is_in_upper))


def number_words(number: object) -> str:
    assert isinstance(number, float | int)
    is_long = 10_000 <= abs(number) < 1e15 and number == int(number)
    return "−" * (number < 0) + (f"{abs(number):,.0f}" if is_long else number_text(abs(number)))


def partition_of(block: Block) -> Partition | None:
    """A block's bands, with one for each step. It has none unless it only holds a number or a category to constants."""
    if len(block.bands) != 1 or len(block.bands[0].rules) < len(block.rules):
        return None
    rulebase, name = block.rulebase, block.bands[0].name
    items = [(rule, *item) for rule in block.rules for item in fixed_items(rule) or ()]
    conditions = [condition for _, its, _ in items for condition in its]
    tests = list(tests_in(rulebase, conditions))
    has_blank = any(isinstance(test, IsMissing) for test in tests)
    if rulebase.kinds[name] not in ("number", "category") or (has_blank and block.undecided_if_blank):
        return None
    cells = Cells(rulebase, name, conditions, None)

    def applying(missing: bool) -> list[tuple[int, ...]]:
        """For each cell, the places of the items that apply in it."""
        met = [cells.meeting(its, missing) for _, its, _ in items]
        return [tuple(place for place, bits in enumerate(met) if bits >> cell & 1) for cell in range(cells.count)]

    def added(places: tuple[int, ...]) -> tuple[float, tuple[Rule, ...]]:
        rules = {id(items[place][0]): items[place][0] for place in places}
        return float(sum(items[place][2] for place in places)), tuple(rules.values())

    codes = set(_codes_in(tests))
    groups: dict[tuple[int, ...], list[Value]] = defaultdict(list)
    numbers = []
    values: Sequence[Value] = cells.categories or cells.starts
    for value, places in zip(values, applying(missing=False), strict=True):
        if isinstance(value, float) and value not in codes:
            numbers.append((value, places))
        else:
            groups[places].append(value)
    named = [Band(*added(places), values=tuple(its)) for places, its in groups.items()]
    if cells.categories and list(cells.categories) == sorted(cells.categories):  # so their order means nothing
        named.sort(key=lambda band: band.points)

    runs = [next(run) for _, run in groupby(numbers, lambda number: number[1])]
    constants = _constants_in(tests)
    edges = [None, *(_edge_before(start, constants) for start, _ in runs[1:]), None]
    stretches = [Band(*added(places), *ends) for (_, places), ends in zip(runs, pairwise(edges), strict=False)]
    blank = [Band(*added(applying(missing=True)[0]), is_blank=True)] if has_blank else []
    return Partition(name, (*stretches, *named, *blank) if stretches[1:] else (*named, *stretches, *blank))


def _constants_in(tests: list[Node]) -> set[Value]:
    return {node.value for node in walk(*tests) if isinstance(node, Constant)}


def _codes_in(tests: list[Node]) -> Iterator[Value]:
    for test in tests:
        match constant_last(test) if isinstance(test, Compare) else test:
            case Compare(_, "=" | "!=", Constant(value)):
                yield value
            case Member(_, values):
                yield from values


def _edge_before(start: float, constants: set[Value]) -> Edge:
    """A cell starts at a constant, or else at the first float beyond one."""
    return Edge(start, True) if start in constants else Edge(math.nextafter(start, -math.inf), False)


def _between(subject: Name, low: Edge | None, high: Edge | None) -> Iterator[Condition]:
    if low and high:
        yield Between(
            Constant(low.value),
            "<=" if low.is_in_upper else "<",
            subject,
            "<" if high.is_in_upper else "<=",
            Constant(high.value),
        )
    elif low:
        yield Compare(subject, ">=" if low.is_in_upper else ">", Constant(low.value))
    elif high:
        yield Compare(subject, "<" if high.is_in_upper else "<=", Constant(high.value))


def _stretch_words(low: Edge | None, high: Edge | None, least: float) -> str:
    start, end = (number_words(edge.value) if edge else "" for edge in (low, high))
    if high is None:
        return f"{start} or more" if low and low.is_in_upper else f"over {start}"
    if not high.is_in_upper and high.value == (low.value if low else least):
        return end
    if low is None:
        return f"under {end}" if high.is_in_upper else f"{end} or less"
    if low.is_in_upper:
        return f"{start} to under {end}" if high.is_in_upper else f"{start} to {end}"
    return f"over {start} to under {end}" if high.is_in_upper else f"over {start}, up to {end}"
