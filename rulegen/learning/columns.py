"""Input columns as the learner sees them, and the tests that rules make of them."""

import datetime
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from rulegen.learning.kernels import Array
from rulegen.model import Bound, Compare, Condition, Constant, IsMissing, Member, Name

EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """Values are floats, NaN where missing: a number, a count of days, or a place in `categories`.

    A `presence` column says whether the input of that name is missing (0) or known (1).
    """

    name: str
    kind: Literal["number", "date", "category", "ordered", "presence"]
    values: Array
    categories: tuple[str, ...] = ()
    dearness: float = 1.0  # how much more a test of it must earn than one of the cheapest column

    @property
    def unordered(self) -> bool:
        return self.kind == "category"

    def at(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows])

    def bound(self, number: float) -> Bound:
        return EPOCH + datetime.timedelta(days=float(number)) if self.kind == "date" else float(number)


def column_from(cells: pl.Series, order: tuple[str, ...] | None = None) -> Column:
    if cells.dtype != pl.String:
        values = (cells.to_physical() if cells.dtype == pl.Date else cells).to_numpy().astype(float, copy=False)
        values = np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
        return Column(cells.name, "date" if cells.dtype == pl.Date else "number", values)
    categories = order or tuple(sorted(each for each in cells.unique().to_list() if each is not None))
    codes = cells.cast(pl.Enum(categories)).to_physical().to_numpy().astype(float)
    return Column(cells.name, "ordered" if order else "category", codes, categories)


def presence_of(column: Column) -> Column:
    return Column(column.name, "presence", 1.0 - np.isnan(column.values), dearness=column.dearness)


@dataclass(frozen=True, slots=True)
class Cut:
    """A test of an ordered column: at most the threshold, or above it."""

    column: int
    above: bool
    threshold: float

    @property
    def side(self) -> tuple[int, bool]:
        """A rule needs only one test for each side."""
        return self.column, self.above

    def passes(self, columns: list[Column]) -> Array:
        values = columns[self.column].values
        return values > self.threshold if self.above else values <= self.threshold

    def condition(self, columns: list[Column]) -> Condition:
        column = columns[self.column]
        if column.kind == "presence":
            return IsMissing(column.name, negated=self.above)
        if column.kind == "ordered":
            count = int(self.threshold) + 1
            return _membership(column.name, column.categories[count:] if self.above else column.categories[:count])
        return Compare(Name(column.name), ">" if self.above else "<=", Constant(column.bound(self.threshold)))


@dataclass(frozen=True, slots=True)
class Subset:
    """A test of a categorical column: among the listed categories or, if `excluded`, among all the others."""

    column: int
    listed: frozenset[int]
    excluded: bool = False

    @property
    def side(self) -> tuple[int, bool]:
        return self.column, False

    def passes(self, columns: list[Column]) -> Array:
        column = columns[self.column]
        verdicts = np.append(np.full(len(column.categories), self.excluded), False)
        verdicts[list(self.listed)] = not self.excluded
        return np.asarray(verdicts[np.fmin(column.values, len(column.categories)).astype(np.intp)])

    def condition(self, columns: list[Column]) -> Condition:
        column = columns[self.column]
        listed, excluded = self.listed, self.excluded
        if 2 * len(listed) + excluded > len(
            column.categories
        ):  # the other spelling is shorter, or as short and plainer
            listed, excluded = frozenset(range(len(column.categories))) - listed, not excluded
        return _membership(column.name, tuple(column.categories[place] for place in sorted(listed)), excluded)


Test = Cut | Subset


def _membership(name: str, values: tuple[str, ...], negated: bool = False) -> Condition:
    if len(values) == 1:
        return Compare(Name(name), "!=" if negated else "=", Constant(values[0]))
    return Member(name, values, negated)


def narrowed(earlier: Test, later: Test) -> Test:
    """The one test that two on the same side of a path come to. A later cut is always the tighter."""
    if isinstance(earlier, Cut) or isinstance(later, Cut):
        return later
    if earlier.excluded and later.excluded:
        return replace(later, listed=earlier.listed | later.listed)
    included, other = (later, earlier) if earlier.excluded else (earlier, later)
    return replace(
        included, listed=included.listed - other.listed if other.excluded else included.listed & other.listed
    )


@dataclass(frozen=True)
class Draft:
    """A rule in the making, with the tree path that it descends from. With no tests, it is the `otherwise`."""

    tests: tuple[Test, ...]
    value: float  # a place among the classes, or a number
    path: tuple[Test, ...] = ()
