"""A finished card, and its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut, Subset, Test
from rulegen.learning.data.decimals import tidy
from rulegen.learning.kernels import Array
from rulegen.learning.sums.cards.blanks import BlankLines
from rulegen.learning.sums.items import Item, ItemValues, Stairs
from rulegen.learning.sums.writing import rule_of
from rulegen.model import Compare, Condition, Constant, IsMissing, Member, Name, Rule

FEWEST_STEPS = 3

Line = tuple[Item, float]  # with its points, or its points a step


@dataclass(frozen=True)
class FittedBlock:
    """The lines of one input exclude each other, and the least of them gives no points."""

    place: int  # of its column
    lines: list[Line]  # its bands, its groups of categories or its steps; with none, all values get the same
    findings: BlankLines
    blanks: list[float] = field(default_factory=list)  # the points of a blank, as a line or a guess, then of each code

    @property
    def has_steps(self) -> bool:
        return any(item.term for item, _ in self.lines)

    @property
    def line_points(self) -> list[float]:
        """All the points that a case with an answer can get from it, at their extremes for steps."""
        own = [points * item.steps for item, points in self.lines]
        return [*own, *[0.0] * self.has_steps, *self.blanks[not self.findings.blank :]]

    def known_points(self, values: ItemValues) -> Array:
        """[row]: with 0 where there is no value."""
        known = ~np.isnan(values.columns[self.place].values)
        return np.asarray(known * sum(points * values.of(item).astype(float) for item, points in self.lines))

    def points(self, values: ItemValues) -> Array:
        """[row]: with the guess for a blank."""
        return np.asarray(
            self.known_points(values) + np.array(self.blanks) @ self.findings.rows(values.columns[self.place])
        )

    def from_zero(self) -> "FittedBlock":
        least = min(self.line_points)
        lines = [(item, points - least) for item, points in self.lines]
        return replace(self, lines=lines, blanks=[points - least for points in self.blanks])


def lines_of(edges: list[Line], column: Column) -> list[Line]:
    """The lines that give what some edges of one input add up to. With no edge, one line takes every value."""
    tests = [(item.tests[0], points) for item, points in edges if item.tests]
    if not tests:
        return edges or [(Item(), 0.0)]
    place = tests[0][0].column
    if column.unordered:
        each_category = [replace(column, values=np.arange(len(column.categories), dtype=float))] * (place + 1)
        totals = sum(points * test.passes(each_category) for test, points in tests)
        levels, group = np.unique(totals, return_inverse=True)
        groups = [frozenset(np.flatnonzero(group == number).tolist()) for number in range(len(levels))]
        return [(Item((Subset(place, each),)), float(level)) for each, level in zip(groups, levels, strict=True)]
    rises = [
        (test, points) if test.above else (test.opposite(), -points) for test, points in tests if isinstance(test, Cut)
    ]
    rises.sort(key=lambda rise: rise[0].threshold)
    levels = np.cumsum([0, *(points for _, points in rises)])
    bands = pairwise([None, *(cut for cut, _ in rises), None])
    return [(Item(_band(*ends, column)), float(level)) for ends, level in zip(bands, levels, strict=True)]


def as_steps(edges: list[Line]) -> list[Line]:
    """The edges of a number as one stepped item, if they are evenly spaced and each adds the same; or else as given."""
    cuts = [test for item, _ in edges if isinstance(test := item.lone_test, Cut) and test.above and test.ties_above]
    steps = {tidy(high - low) for low, high in pairwise(sorted(cut.threshold for cut in cuts))}
    points = {points for _, points in edges}
    if len(cuts) < max(len(edges), FEWEST_STEPS) or len(steps) > 1 or len(points) > 1 or min(points) < 0:
        return edges
    start = tidy(min(cut.threshold for cut in cuts) - min(steps))
    return [(Item(term=Stairs(cuts[0].column, start, min(steps), len(cuts))), min(points))]


def _band(low: Cut | None, high: Cut | None, column: Column) -> tuple[Test, ...]:
    if low and high and column.kind == "ordered":
        return (Subset(low.column, frozenset(range(int(low.threshold) + 1, int(high.threshold) + 1))),)
    return tuple(filter(None, (low, high and high.opposite())))


@dataclass(frozen=True)
class FittedCard:
    blocks: list[FittedBlock]
    pairs: list[Line]

    def totals(self, values: ItemValues) -> Array:
        """[row]: as the engine guesses them."""
        totals = np.zeros(values.rows)
        for block in self.blocks:
            totals += block.points(values)
        for item, points in self.pairs:
            totals += points * values.of(item)
        return totals

    def answered(self, values: ItemValues) -> Array:
        """[row]: whether no blank leaves its total open."""
        answered = np.ones(values.rows, bool)
        for block in self.blocks:
            if not block.findings.blank:
                answered &= ~block.findings.rows(values.columns[block.place])[0]
        return answered

    def guesses(self, columns: list[Column]) -> dict[str, float]:
        """By input. The boxes of an `any of` are blank together, so theirs add up."""
        guesses: dict[str, float] = {}
        for block in self.blocks:
            column = columns[block.place]
            if not block.findings.blank and column.kind != "presence" and max(block.line_points):
                guesses[column.name] = guesses.get(column.name, 0) + block.blanks[0]
        return guesses

    def rules(self, columns: list[Column], output: str, with_zeros: bool = False) -> Iterator[Rule]:
        """A line that gives no points needs no rule, unless it is a code's or its cases are to be counted."""
        findings = {block.place: block.findings for block in self.blocks}

        def guarded(item: Item, points: float, places: tuple[int, ...]) -> Rule:
            rule = rule_of(item, points, columns, output)
            guards = [each for at in places for each in _guards(item, at, columns[at], findings[at])]
            return replace(rule, conditions=(*guards, *rule.conditions))

        for block in self.blocks:
            name = columns[block.place].name
            yield from (guarded(item, points, (block.place,)) for item, points in block.lines if points or with_zeros)
            blank, *coded = (rule_of(Item(), points, columns, output) for points in block.blanks)
            if block.findings.blank and (blank.points or with_zeros):
                yield replace(blank, conditions=(IsMissing(name),))
            known = (IsMissing(name, negated=True),) * block.findings.blank
            for code, rule in zip(block.findings.codes, coded, strict=True):
                yield replace(rule, conditions=(*known, Compare(Name(name), "=", Constant(code))))
        yield from (guarded(item, points, item.columns) for item, points in self.pairs)


def _guards(item: Item, place: int, column: Column, findings: BlankLines) -> Iterator[Condition]:
    """What keeps an item from the blanks and codes that have lines of their own."""
    if findings.blank:
        yield IsMissing(column.name, negated=True)
    as_numbers = [replace(column, values=np.array(findings.codes))] * (place + 1)
    caught = np.ones(len(findings.codes), bool)
    for test in item.tests:
        if test.column == place and len(caught):
            caught &= test.passes(as_numbers)
    codes = tuple(code for code, is_caught in zip(findings.codes, caught, strict=True) if is_caught)
    if len(codes) == 1:
        yield Compare(Name(column.name), "!=", Constant(codes[0]))
    elif codes:
        yield Member(column.name, codes, negated=True)
