"""The items of a sum, and the value that each has in each row."""

from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Self

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut, Test, narrowed
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.sums.tuning import LEAST_ANSWERED

TERM_CELLS = 4_000_000  # the values of terms that are remembered


@dataclass(frozen=True, slots=True)
class Term:
    """A number, held between `low` and `high`, less its `centre`."""

    column: int
    low: float
    high: float
    centre: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def values(self, columns: list[Column]) -> Array:
        """In spans, so that the number's unit makes no difference. NaN where it is blank."""
        return np.asarray((columns[self.column].values.clip(self.low, self.high) - self.centre) / self.span)


@dataclass(frozen=True, slots=True)
class Stairs:
    """The whole steps, up to `count`, by which a number is past `start`. A negative `step` leads down from it."""

    column: int
    start: float
    step: float
    count: int

    def values(self, columns: list[Column]) -> Array:
        return np.asarray(np.floor((columns[self.column].values - self.start) / self.step + TINY).clip(0, self.count))


@dataclass(frozen=True, slots=True)
class Item:
    """Where all of its tests pass, an item is worth its term, or 1 if it has none. Elsewhere it is worth 0.

    `path` is the tree path that the tests descend from, with those that were since dropped or moved.
    """

    tests: tuple[Test, ...] = ()
    term: Term | Stairs | None = None
    path: tuple[Test, ...] = field(default=(), compare=False)

    @classmethod
    def of_path(cls, path: tuple[Test, ...]) -> Self:
        return cls(_in_order(path), None, path)

    @property
    def size(self) -> int:
        return len(self.tests) + (self.term is not None)

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(sorted({part.column for part in (*self.tests, self.term) if part is not None}))

    @property
    def steps(self) -> int:
        """How many times it can give its points."""
        return self.term.count if isinstance(self.term, Stairs) else 1

    @property
    def span(self) -> float:
        """The unit of its values: those of a term are in spans."""
        return self.term.span if isinstance(self.term, Term) else 1.0

    @property
    def lone_test(self) -> Test | None:
        return self.tests[0] if len(self.tests) == self.size == 1 else None

    def split(self, test: Test) -> Self:
        """With its path grown by one more test."""
        for earlier in self.tests:
            if earlier.side == test.side:
                test = narrowed(earlier, test)
        return replace(self, tests=_in_order(_with(self.tests, test)), path=_with(self.path, test))

    def without(self, test: Test) -> Self:
        return replace(self, tests=tuple(each for each in self.tests if each != test))

    def moved(self, old: Test, new: Test) -> Self:
        """With a test at another threshold or set of categories. One that faces the other way is another split."""
        if old.side != new.side:
            return self.without(old).split(new)
        return replace(self, tests=_with(self.tests, new))

    def opposite(self) -> Self:
        """For an item of one test: the other branch of its split."""
        (test,) = self.tests
        path = tuple(each.opposite() if each.side == test.side else each for each in self.path)
        distinct = len({each.side for each in path}) == len(path)
        return replace(self, tests=(test.opposite(),), path=path if distinct else (test.opposite(),))

    @property
    def directions(self) -> list[tuple[int, int]]:
        """The column of each of its cuts and of its term, with 1 if the item rises with it and -1 if it falls."""
        directions = [(test.column, 1 if test.above else -1) for test in self.tests if isinstance(test, Cut)]
        if self.term is not None:
            directions.append((self.term.column, -1 if isinstance(self.term, Stairs) and self.term.step < 0 else 1))
        return directions

    def allowed_sign(self, columns: list[Column]) -> int | None:
        """The sign that its weight needs for every input to keep its direction: 0 if any will do, `None` if none."""
        if self.term is not None and any(columns[test.column].direction for test in self.tests):
            return None  # a centred term has both signs, so such a test would move the sum both ways
        signs = {columns[column].direction * way for column, way in self.directions} - {0}
        return None if len(signs) > 1 else sum(signs)


def _with(tests: tuple[Test, ...], test: Test) -> tuple[Test, ...]:
    """With `test` in place of the one on its side, or else last."""
    return tuple(({each.side: each for each in tests} | {test.side: test}).values())


def _in_order(tests: tuple[Test, ...]) -> tuple[Test, ...]:
    """So that items with the same tests are equal, whichever paths they came by."""
    return tuple(sorted(tests, key=lambda test: test.side))


class ItemValues:
    """What items are worth in the rows of some columns."""

    def __init__(self, columns: list[Column], rows: int) -> None:
        self.columns = columns
        self.rows = rows
        self._everyone = np.ones(rows, bool)
        self.of_term = lru_cache(max(1, TERM_CELLS // max(rows, 1)))(self._of_term)
        self._passes = cache(lambda test: test.passes(columns))
        self._blank = cache(lambda column: np.isnan(columns[column].values))
        self._has_blanks = cache(lambda column: self._blank(column).any())

    def covered(self, tests: tuple[Test, ...]) -> Array:
        covered = self._everyone
        for test in tests:
            covered = covered & self._passes(test)
        return covered

    def unknown(self, item: Item) -> Array | None:
        """The rows in which a blank leaves the item's value open, or `None` if its columns have no blanks."""
        if not any(map(self._has_blanks, item.columns)):
            return None
        unknown = np.logical_or.reduce([self._blank(column) for column in item.columns])
        for test in item.tests:
            unknown &= self._passes(test) | self._blank(test.column)
        return np.asarray(unknown)

    def answered(self, items: list[Item]) -> Array:
        """The rows whose total is sure; or all rows, where those are too few to stand for them."""
        unknowns = [unknown for item in items if (unknown := self.unknown(item)) is not None]
        answered = self._everyone & ~np.logical_or.reduce(unknowns) if unknowns else self._everyone
        return answered if answered.mean() >= LEAST_ANSWERED else self._everyone

    def _of_term(self, term: Term | Stairs) -> Array:
        values = term.values(self.columns).astype(np.float32)
        if self._has_blanks(term.column):
            values[self._blank(term.column)] = 0
        return values

    def of(self, item: Item) -> Array:
        """As in the engine's guess, where a blank adds nothing."""
        covered = self.covered(item.tests)
        return covered if item.term is None else covered * self.of_term(item.term)

    def matrix(self, items: list[Item]) -> Array:
        """[item, row], to fit weights to. An unknown value is the item's mean, so known values alone set its weight.

        Single precision halves the time of every product.
        """
        matrix = np.empty((len(items), len(self._everyone)), np.float32)
        for values, item in zip(matrix, items, strict=True):
            values[:] = self.of(item)
            if (unknown := self.unknown(item)) is not None and not unknown.all():
                values[unknown] = values[~unknown].mean()
        return matrix

    def support(self, item: Item) -> int:
        """The rows that an item applies to."""
        if isinstance(item.term, Term):
            return int(np.count_nonzero(self.covered(item.tests) & ~self._blank(item.term.column)))
        return int(np.count_nonzero(self.of(item)))
