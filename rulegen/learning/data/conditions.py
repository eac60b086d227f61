"""The tests that rules make of columns, and how a rulebase writes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.decimals import just_above
from rulegen.learning.kernels import Array
from rulegen.model import Between, Change, Compare, Condition, Constant, Has, IsMissing, Name, Not, Tally, membership
from rulegen.model.expressions import Comparator

UNCOUNTED = Tally(0)  # evidence is counted later, by running the finished rules


@dataclass(frozen=True, slots=True)
class Cut:
    """A test of an ordered column: at most the threshold, or above it."""

    column: int  # a place among the dataset's columns
    above: bool
    threshold: float
    ties_above: bool = False  # whether the threshold itself counts as above, as in `age >= 65`

    @property
    def side(self) -> tuple[int, bool]:
        """A rule needs only one test for each side."""
        return self.column, self.above

    def opposite(self) -> "Cut":
        return replace(self, above=not self.above)

    def passes(self, columns: list[Column]) -> Array:
        values = columns[self.column].values
        if self.ties_above:
            return values >= self.threshold if self.above else values < self.threshold
        return values > self.threshold if self.above else values <= self.threshold

    def condition(self, columns: list[Column]) -> Condition:
        column = columns[self.column]
        if column.kind == "presence":
            return IsMissing(column.name, negated=self.above)
        if column.kind == "tick":
            return Has(column.name, column.box) if self.above else Not(Has(column.name, column.box))
        if column.kind == "ordered":
            count = int(self.threshold) + 1
            return membership(column.name, column.categories[count:] if self.above else column.categories[:count])
        if column.is_flag:
            return Compare(Name(column.name), "=", Constant(float(self.above)))
        if self.comparator == "<=" and self.threshold == column.first_code:
            return Compare(Name(column.name), "=", Constant(float(self.threshold)))
        if column.kind == "number" and not self.ties_above and (limit := just_above(self.threshold)):
            return replace(self, threshold=limit, ties_above=True).condition(columns)
        return Compare(Name(column.name), self.comparator, Constant(column.bound(self.threshold)))

    @property
    def comparator(self) -> Comparator:
        if self.ties_above:
            return ">=" if self.above else "<"
        return ">" if self.above else "<="


@dataclass(frozen=True, slots=True)
class Subset:
    """A test of a categorical column: among the listed categories or, if `excluded`, among all the others."""

    column: int
    listed: frozenset[int]
    excluded: bool = False

    @property
    def side(self) -> tuple[int, bool]:
        return self.column, False

    def opposite(self) -> "Subset":
        return replace(self, excluded=not self.excluded)

    def passes(self, columns: list[Column]) -> Array:
        column = columns[self.column]
        verdicts = np.append(np.full(len(column.categories), self.excluded), False)  # the last is for blanks
        verdicts[list(self.listed)] = not self.excluded
        return np.asarray(verdicts.take(column.codes))

    def condition(self, columns: list[Column]) -> Condition:
        """In the shorter of its two spellings or, if they are as long, the one without `not`."""
        column = columns[self.column]
        count = len(column.categories)
        turned = 2 * len(self.listed) + self.excluded > count
        listed = frozenset(range(count)) - self.listed if turned else self.listed
        names = tuple(column.categories[place] for place in sorted(listed))
        return membership(column.name, names, negated=self.excluded != turned)


Test = Cut | Subset


@dataclass(frozen=True)
class Draft:
    """A rule in the making, with the tree path that it descends from. With no tests, it always applies."""

    tests: tuple[Test, ...]
    value: float  # what it concludes: a place among the classes, or a number
    path: tuple[Test, ...] = ()


def narrowed(earlier: Test, later: Test) -> Test:
    """The one test that two on the same side of a path come to. A later cut is always the tighter."""
    if isinstance(earlier, Cut) or isinstance(later, Cut):
        return later
    if earlier.excluded and later.excluded:
        return replace(later, listed=earlier.listed | later.listed)
    if earlier.excluded:
        return replace(later, listed=later.listed - earlier.listed)
    if later.excluded:
        return replace(earlier, listed=earlier.listed - later.listed)
    return replace(earlier, listed=earlier.listed & later.listed)


def deciding_rules(drafts: Sequence[Draft], columns: list[Column], rows: int) -> Array:
    """[row]: the place of the first rule of a list that applies. The last rule is the `otherwise`."""
    deciding = np.zeros(rows, np.int32)
    undecided = np.ones(rows, bool)
    for draft in drafts[:-1]:
        undecided &= ~np.logical_and.reduce([test.passes(columns) for test in draft.tests])
        deciding += undecided
    return deciding


def written(draft: Draft, columns: list[Column]) -> tuple[tuple[Condition, ...], tuple[Change, ...]]:
    """A rule's conditions, and the record of how it left its path."""
    return _with_ranges([test.condition(columns) for test in draft.tests]), tuple(_changes(draft, columns))


def _changes(draft: Draft, columns: list[Column]) -> Iterator[Change]:
    """The conditions that were dropped, and then those that were moved."""
    final = {test.side: test.condition(columns) for test in draft.tests}
    original = {test.side: test.condition(columns) for test in draft.path}
    for side, old in original.items():
        if side not in final:
            yield Change(old, None, UNCOUNTED, UNCOUNTED)
    for side, old in original.items():
        if side in final and final[side] != old:
            yield Change(old, final[side], UNCOUNTED, UNCOUNTED)


def _with_ranges(conditions: list[Condition]) -> tuple[Condition, ...]:
    """The conditions, with any two bounds on one input written as one range."""
    joined: dict[object, Condition] = {}
    for condition in conditions:
        if not (isinstance(condition, Compare) and condition.comparator in ("<", "<=", ">", ">=")):
            joined[condition] = condition
        elif isinstance(other := joined.get(condition.left), Compare):
            low, high = (condition, other) if condition.comparator in (">", ">=") else (other, condition)
            from_low: Literal["<", "<="] = "<" if low.comparator == ">" else "<="
            to_high: Literal["<", "<="] = "<" if high.comparator == "<" else "<="
            joined[condition.left] = Between(low.right, from_low, condition.left, to_high, high.right)
        else:
            joined[condition.left] = condition
    return tuple(joined.values())
