"""What is taken from a column's records, and how it is written."""

import math
from collections.abc import Sequence

import polars as pl

from rulegen.gathering.records import SIDE
from rulegen.tables.frames import as_text
from rulegen.values.numbers import quantity

LOW, HIGH = " low ", " high "
FOR_ANY_TYPE = ("first", "last", "count")
DIGITS = 10  # of a mean or a difference, so that 1.2 - 0.9 is 0.3


def takes_for(column: pl.Series, asked: Sequence[str]) -> tuple[str, ...]:
    """Those of the takes that suit the column's type, or else the last value."""
    return tuple(take for take in asked if column.dtype.is_numeric() or take in FOR_ANY_TYPE) or ("last",)


def taken(frame: pl.DataFrame, column: str, take: str, name: str) -> list[pl.Expr]:
    """The aggregate of a case's rows, which are in order of time. With limits, its bounds come too."""
    value = pl.col(column)
    is_float = frame[column].dtype.is_float()
    if SIDE + column not in frame or take == "count":
        return [_aggregate(value, value, take, is_float).alias(name)]
    side = pl.col(SIDE + column).cast(pl.Int64) * value.is_not_null()
    low = pl.when(side < 0).then(-math.inf).otherwise(value)
    high = pl.when(side > 0).then(math.inf).otherwise(value)
    return [
        _aggregate(value, value, take, is_float).alias(name),
        _aggregate(low, high, take, True).alias(LOW + name),
        _aggregate(high, low, take, True).alias(HIGH + name),
    ]


def _aggregate(value: pl.Expr, opposite: pl.Expr, take: str, is_float: bool) -> pl.Expr:
    """One take of a case's values. `opposite` is the other bound, since a change is least from the greatest start."""
    if take in ("first", "last"):
        return value.first(ignore_nulls=True) if take == "first" else value.last(ignore_nulls=True)
    if take == "count":
        return value.count().cast(pl.Int64)
    if take in ("min", "max"):
        return value.min() if take == "min" else value.max()
    if take == "mean":
        return value.mean().round_sig_figs(DIGITS)
    if take == "sum":
        total = pl.when(value.count() > 0).then(value.sum())
        return total.round_sig_figs(DIGITS + 4) if is_float else total
    change = pl.when(value.count() > 1).then(value.last(ignore_nulls=True) - opposite.first(ignore_nulls=True))
    return change.round_sig_figs(DIGITS) if is_float else change


def written(frame: pl.DataFrame, name: str, unit: str | None) -> tuple[pl.Series, pl.Series]:
    """A column's values, and its cells for a file: with the unit, and as a limit where only a bound is known."""
    values = cells = frame[name]
    if not values.dtype.is_numeric():
        return values, cells
    if LOW + name in frame:
        low, high = frame[LOW + name], frame[HIGH + name]
        values = values.set(((low != values) & (high != values)).fill_null(False), None)  # such as <5 less <5
        number = values.cast(pl.Float64).round_sig_figs(DIGITS + 4)
        sign = pl.when(low < values).then(pl.lit("<")).when(high > values).then(pl.lit(">")).otherwise(pl.lit(""))
        or_equal = pl.when((low != high) & (number == values)).then(pl.lit("=")).otherwise(pl.lit(""))
        cells = pl.select((sign + or_equal + as_text(number)).alias(name)).to_series()
    if unit and quantity(f"1 {unit}").unit == unit:
        cells = as_text(cells) + f" {unit}"
    return values, cells
