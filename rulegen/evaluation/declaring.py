"""Declaring a table's column as an input."""

import datetime
from dataclasses import replace
from decimal import Decimal
from math import ceil, floor, isfinite

import numpy as np
import polars as pl

from rulegen.evaluation.seen import FEWEST_CASES
from rulegen.model import Bound, Input
from rulegen.statistics import Floats
from rulegen.values.reading import as_number

WIDENING = 3  # times the span seen, each way: enough to catch a code such as -999, and never a very sick patient


def input_for(column: pl.Series) -> Input:
    """The plainest declaration that accepts every value of a column."""
    if column.dtype.is_numeric():
        return Input(column.name, "number")
    if column.dtype.is_temporal():
        return Input(column.name, "time" if column.dtype == pl.Datetime else "date")
    if column.dtype == pl.List:
        return replace(input_for(column.explode()), kind="set")
    return Input(column.name, "category", tuple(column.drop_nulls().unique().cast(pl.String).sort()))


def ranged_input_for(column: pl.Series) -> Input:
    least, most = column.min(), column.max()
    if isinstance(least, int | float | datetime.date) and isinstance(most, int | float | datetime.date):
        return replace(input_for(column), range=widened_range(least, most))
    return input_for(column)


def widened_range(least: Bound, most: Bound) -> tuple[Bound, Bound] | None:
    """The range to declare for values seen from `least` to `most`. Its ends are round, so as to reveal neither."""
    if least == most:
        return None
    if isinstance(least, datetime.date) and isinstance(most, datetime.date):
        return _whole_years(least, most)
    start = as_number(least)
    end = as_number(most)
    margin = WIDENING * (end - start)
    if not isfinite(10 * (abs(start) + abs(end) + margin)):
        return None
    low = max(start - margin, 0.0) if start >= 0 else start - margin
    return rounded_outwards(low, end + margin, digits=1)


def usual_range(values: Floats) -> tuple[float, float] | None:
    """The middle 80%, rounded outwards so that neither end is one patient's own value. None for too few."""
    if len(values) < FEWEST_CASES:
        return None
    places = (round(share * (len(values) - 1)) for share in (0.1, 0.9))
    low, high = (np.partition(values, place)[place] for place in places)  # several times quicker than `np.quantile`
    return rounded_outwards(low, high, digits=2)


def rounded_outwards(low: float, high: float, digits: int) -> tuple[float, float]:
    """Two ends, rounded away from each other to so many `digits` of the distance between them."""
    ends = Decimal(repr(float(low))), Decimal(repr(float(high)))
    step = Decimal(10) ** ((ends[1] - ends[0] or ends[1]).adjusted() + 1 - digits)
    return float(floor(ends[0] / step) * step), float(ceil(ends[1] / step) * step)


def _whole_years(least: datetime.date, most: datetime.date) -> tuple[Bound, Bound]:
    margin = WIDENING * max((most - least).days, 1)
    first = datetime.date.fromordinal(max(least.toordinal() - margin, 1))
    last = datetime.date.fromordinal(min(most.toordinal() + margin, datetime.date.max.toordinal()))
    if isinstance(least, datetime.datetime):
        start = datetime.datetime(first.year, 1, 1, tzinfo=least.tzinfo)
        return start, start.replace(year=min(last.year + 1, datetime.MAXYEAR))
    return datetime.date(first.year, 1, 1), datetime.date(last.year, 12, 31)
