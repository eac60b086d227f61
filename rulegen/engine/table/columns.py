"""What is known of one name in every row of a table."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.fixed_tests import Interval
from rulegen.engine.logic import Fact
from rulegen.engine.table.rows import Floats, Rows, Truths, pack, union

FEW_THRESHOLDS = 64
Keys = tuple[NDArray[Any], ...]


class Thresholds:
    """The rows at or above each of a column's thresholds, found while the column is in the processor's cache.

    For many thresholds, each value's rank among them is split into two digits, and rows are kept by digit.
    """

    def __init__(self, values: Floats, cuts: Iterable[float] = ()) -> None:
        cuts = sorted(cuts)
        self._direct: dict[float, Rows] = {}
        self._digits: dict[float, tuple[int, int]] = {}
        if len(cuts) <= FEW_THRESHOLDS:
            self._direct = {cut: pack(values >= cut) for cut in cuts}
            return
        base = math.isqrt(len(cuts)) + 1
        ranks = pl.Series(cuts).search_sorted(pl.Series(values), "right").to_numpy()
        high = ranks // base
        digits = (digit.astype(np.min_scalar_type(base)) for digit in (high, ranks - high * base))
        self._high, self._low = ([pack(digit >= least) for least in range(base + 1)] for digit in digits)
        self._digits = {cut: divmod(rank, base) for rank, cut in enumerate(cuts, 1)}

    def at_least(self, cut: float) -> Rows | None:
        """The rows at or above a threshold, or None if it is not one of those that were prepared."""
        if cut in self._digits:
            high, low = self._digits[cut]
            return self._high[high + 1] | (self._high[high] & self._low[low])
        return self._direct.get(cut)


@dataclass(frozen=True)
class NumberColumn:
    """Numbers, dates in days or times in seconds: NaN in the rows that have none, or are `open`.

    A row is open where it may have several numbers: through an undecided output, or a laboratory's limit. Most such
    rows may have any number between two `bounds`. The others are `intricate`, and their bounds are NaN. Rows that agree
    in their bounds and in all of `keys` (each holds numbers or is a set of rows) have the same possible numbers.
    """

    load: Callable[[], Floats]  # most inputs need only their thresholds, so no copy of their values is kept
    known: Rows
    thresholds: Thresholds
    open: Rows | None = None
    bounds: tuple[Floats, Floats] | None = None  # in a row that is known, both are its value
    keys: Keys = ()
    as_operand: "NumberColumn | None" = None  # in a guess, `<0.01` is just under 0.01 when compared, and else 0.01

    @classmethod
    def of(cls, values: Floats, **more: Any) -> "NumberColumn":
        return cls(lambda: values, pack(values == values), Thresholds(values), **more)

    @cached_property
    def values(self) -> Floats:
        return self.load()

    @classmethod
    def between(cls, low: Floats, high: Floats, intricate: Rows | None = None, keys: Keys = ()) -> "NumberColumn":
        values = low if low is high else np.where(low == high, low, np.nan)
        open_rows = pack(low < high) if intricate is None else pack(low < high) | intricate
        return cls.of(values, open=open_rows, bounds=(low, high), keys=keys) if open_rows.any() else cls.of(values)

    @property
    def low(self) -> Floats:
        return self.bounds[0] if self.bounds else self.values

    @property
    def high(self) -> Floats:
        return self.bounds[1] if self.bounds else self.values

    @cached_property
    def intricate(self) -> Rows:
        return np.zeros_like(self.known) if self.open is None else self.open & pack(np.isnan(self.low))

    def within(self, interval: Interval) -> Truths:
        low, high = interval
        true = self.known if low == -math.inf else self.known & self._at_least(low)
        if high != math.inf:
            true = true & ~self._at_least(high)
        return Truths(true, self.known ^ true)

    def _at_least(self, cut: float) -> Rows:
        rows = self.thresholds.at_least(cut)
        return pack(self.values >= cut) if rows is None else rows


class CategoryColumn:
    """One category, text or set a row, as its position in `categories`. Any other code is a missing value."""

    def __init__(self, codes: NDArray[Any], categories: tuple[Fact, ...]) -> None:
        self._codes = codes
        self._code_of = {category: code for code, category in enumerate(categories)}
        self._rows: dict[object, Rows] = {}
        self.known = pack(codes < len(categories))

    def among(self, values: Iterable[Any]) -> Truths:
        true = union((self._holding(value) for value in values if value in self._code_of), self.known)
        return Truths(true, self.known ^ true)

    def meeting(self, test: Callable[[Any], bool]) -> Truths:
        true = pack(np.array([*map(test, self._code_of), False]).take(self._codes, mode="clip"))
        return Truths(true, self.known ^ true)

    def has(self, member: str) -> Truths:
        return self.meeting(lambda members: member in members)

    @property
    def possible(self) -> Mapping[Fact, Rows]:
        return {category: self._holding(category) for category in self._code_of}

    def _holding(self, category: Fact) -> Rows:
        if category not in self._rows:
            self._rows[category] = pack(self._codes == self._code_of[category])
        return self._rows[category]


@dataclass(frozen=True)
class ConclusionColumn:
    """A category output: the rows in which each conclusion is possible, with None for "no conclusion"."""

    possible: Mapping[Fact, Rows]
    known: Rows

    def among(self, values: Iterable[Any]) -> Truths:
        inside = union((rows for value, rows in self.possible.items() if value in values), self.known)
        outside = union((rows for value, rows in self.possible.items() if value not in values), self.known)
        return Truths(inside & ~outside, outside & ~inside)


@dataclass(frozen=True)
class SetColumn:
    """An `any of` output: for each category, the rows that surely have it, and those that may."""

    sure: Mapping[Fact, Rows]
    possible: Mapping[Fact, Rows]
    known: Rows
    everyone: Rows

    def has(self, member: str) -> Truths:
        nobody = np.zeros_like(self.everyone)
        return Truths(self.sure.get(member, nobody), self.everyone ^ self.possible.get(member, nobody))


Column = NumberColumn | CategoryColumn | ConclusionColumn | SetColumn
