"""Input columns as arrays of floats."""

import datetime
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl

from rulegen.learning.kernels import Array
from rulegen.model import Bound

EPOCH = datetime.datetime(1970, 1, 1)

NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
BAND = re.compile(rf"(\D*?)({NUMBER})(?:\D+({NUMBER}))?(\D*)")
MOST_BANDS = 30  # more are codes
MOST_OTHERS = 2  # categories with no number, such as `never` or `refused`


class Pooling(NamedTuple):
    """The categories of a column, gathered into pools that have like outcomes."""

    pools: Array  # [category]: its pool, or -1 if no row has it
    reliability: float  # the share of the differences between categories that is not luck


@dataclass(frozen=True)
class Column:
    """Values are floats, NaN where missing: a number, days or seconds since 1970, or a place in `categories`.

    A `presence` column says whether the input of that name is missing (0) or known (1).
    A `tick` column says whether its `box` is ticked (1), in an input that is any of the `categories`.
    """

    name: str
    kind: Literal["number", "date", "time", "category", "ordered", "presence", "tick"]
    values: Array  # [row]
    categories: tuple[str, ...] = ()
    feature_cost: float = 1.0  # how much more a test of it must earn than one of the cheapest column
    direction: int = 0  # 1 if the prediction may only rise with it, -1 if it may only fall
    first_code: float | None = None  # 0 or 1, where that is the least value of the whole table
    is_flag: bool = False  # whether the whole table has only 0 and 1
    box: str = ""
    zone: datetime.tzinfo | None = None  # of times that came with a UTC offset
    pooling: Pooling | None = None
    missing_codes: Array | None = None  # [row]: the number, such as -7, that stood for a blank that is informative

    @property
    def unordered(self) -> bool:
        return self.kind == "category"

    @cached_property
    def codes(self) -> Array:
        """[row]: a place in `categories`, or one past the last where the value is missing."""
        return np.asarray(np.fmin(self.values, len(self.categories)), np.intp)

    def at(self, rows: Array) -> Self:
        missing_codes = None if self.missing_codes is None else self.missing_codes[rows]
        return replace(self, values=self.values[rows], missing_codes=missing_codes)

    def bound(self, number: float) -> Bound:
        """A value as a rulebase writes it."""
        if self.kind == "date":
            return EPOCH.date() + datetime.timedelta(days=float(number))
        if self.kind == "time":
            return EPOCH.replace(tzinfo=self.zone) + datetime.timedelta(seconds=float(number))
        return float(number)


def number_column(cells: pl.Series) -> Column:
    """The learner's column for cells that are numbers, dates or times."""
    if isinstance(cells.dtype, pl.Datetime):
        seconds = cells.dt.epoch("us").to_numpy() / 1e6
        return Column(cells.name, "time", seconds, zone=datetime.UTC if cells.dtype.time_zone else None)
    if cells.dtype == pl.Date:
        return Column(cells.name, "date", cells.to_physical().to_numpy().astype(float))
    values = cells.to_numpy().astype(float, copy=False)
    if (infinite := np.isinf(values)).any():
        values = np.where(infinite, np.nan, values)
    least = cells.min()
    first_code = next((code for code in (0.0, 1.0) if least == code), None)
    is_flag = least == 0 and cells.max() == 1 and not ((values > 0) & (values < 1)).any()
    return Column(cells.name, "number", values, first_code=first_code, is_flag=is_flag)


def category_column(cells: pl.Series, order: tuple[str, ...] | None = None) -> Column:
    seen = sorted(cells.drop_nulls().unique().to_list())
    categories = order or tuple(dict.fromkeys([*bands_in_order(seen), *seen]))
    places = cells.cast(pl.Enum(categories)).to_physical().to_numpy().astype(float)
    return Column(cells.name, "ordered" if order else "category", places, categories)


def tick_columns(cells: pl.Series) -> list[Column]:
    """One for each box, from lists of the boxes that are ticked."""
    boxes = tuple(sorted(cells.explode().drop_nulls().unique().to_list()))
    ticks = (cells.list.contains(box).cast(pl.Float64).to_numpy() for box in boxes)
    return [Column(cells.name, "tick", values, boxes, box=box) for box, values in zip(boxes, ticks, strict=True)]


def presence_column(cells: pl.Series) -> Column:
    known = cells.is_finite().fill_null(False) if cells.dtype.is_float() else cells.is_not_null()
    return Column(cells.name, "presence", known.to_numpy().astype(float))


class NamedBand(NamedTuple):
    low: float
    high: float
    openness: int  # -1 for `<5`, and 1 for `5+`
    words: list[str]  # after the numbers
    label: str


def bands_in_order(categories: Collection[str]) -> tuple[str, ...]:
    """The categories that are bands of one quantity, from low to high. None are, if they might as well be codes."""
    bands = sorted(filter(None, map(_band, categories))) if len(categories) <= MOST_BANDS else []
    if len(bands) < 3 or len(categories) - len(bands) > MOST_OTHERS:
        return ()
    # Words such as "or more" may follow the number of either end. Any other word is a unit, which must not change.
    inner = [band for band in bands if band not in (bands[0], bands[-1]) or len(band.words) == 1]
    units = {band.words[0][:3] for band in inner if band.words}
    has_ranges = any(band.openness or band.low < band.high for band in bands)
    are_apart = all(one.low <= one.high <= other.low and one[:3] != other[:3] for one, other in pairwise(bands))
    return tuple(band.label for band in bands) if has_ranges and are_apart and len(units) < 2 else ()


def _band(label: str) -> NamedBand | None:
    if not (match := BAND.fullmatch(label)):
        return None
    before, first, second, after = match.groups()
    low, high = (float(each.replace(",", "")) for each in (first, second or first))
    openness = bool({*before} & {*">≥"} or "+" in after) - bool({*before} & {*"<≤"})
    return NamedBand(low, high, openness, re.findall(r"[^\W\d_]+", after.lower()), label)
