"""Checking a column against its input. Plain cells go through polars, and all others as they would in a single case."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from rulegen.batch.columns import Categories, Column, Numbers, Thresholds
from rulegen.batch.rows import Floats, Positions, Rows, Texts, distinct, pack, positions_of
from rulegen.engine.facts import Reading, as_number, read_value
from rulegen.model import Input

EPOCH = datetime.date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class Checked:
    """A column as answers see it, and as guesses do. Those differ only where a value is out of range."""

    declared: Input
    cells: pl.Series
    column: Column
    as_given: Column
    invalid: Rows

    def problems(self) -> Texts:
        positions = positions_of(self.invalid, len(self.cells))
        readings, choices = _read_each(self.declared, self.cells, positions)
        return Texts(positions, [reading.problem or "" for reading in readings], choices)


def check_column(declared: Input, cells: pl.Series, cuts: Iterable[float]) -> Checked:
    invalid = np.zeros(len(cells), np.bool_)
    if declared.kind == "category":
        nothing = len(declared.categories)
        codes, odd = _plain_codes(cells, declared.categories)
        if len(odd):
            readings, choices = _read_each(declared, cells, odd)
            code_of = {category: code for code, category in enumerate(declared.categories)}
            codes = codes.copy()
            codes[odd] = np.array([code_of.get(each.value, nothing) for each in readings])[choices]  # type: ignore[arg-type]
            invalid[odd] = np.array([each.problem is not None for each in readings])[choices]
        column = Categories(codes, declared.categories)
        return Checked(declared, cells, column, column, pack(invalid))
    values, odd = _plain_numbers(cells, declared.kind)
    if len(odd):
        readings, choices = _read_each(declared, cells, odd)
        values = values.copy()
        values[odd] = np.array([np.nan if r.as_given is None else as_number(r.as_given) for r in readings])[choices]
        invalid[odd] = np.array([each.problem is not None for each in readings])[choices]
    thresholds = Thresholds(values, cuts)
    valid = as_given = Numbers(values, pack(values == values), thresholds)
    if declared.range:
        low, high = map(as_number, declared.range)
        if (outside := (values < low) | (values > high)).any():
            valid = Numbers(np.where(outside, np.nan, values), as_given.known & ~pack(outside), thresholds)
            invalid |= outside
    return Checked(declared, cells, valid, as_given, pack(invalid))


def _read_each(declared: Input, cells: pl.Series, positions: Positions) -> tuple[list[Reading], Positions]:
    """A reading for each distinct cell at `positions`, and which of them each position has."""
    if not len(positions):
        return [], positions
    cells = cells.gather(positions)
    firsts, choices = distinct(cells.to_frame())
    return [read_value(declared, cell) for cell in cells.gather(firsts)], choices


def _plain_numbers(cells: pl.Series, kind: str) -> tuple[Floats, Positions]:
    """The values that polars can read, and the positions of the other cells that are not null."""
    if kind == "date" and cells.dtype in (pl.Date, pl.Datetime):
        return (cells.dt.date().cast(pl.Float64) + EPOCH).to_numpy(), np.arange(0)
    if kind == "number" and (cells.dtype.is_integer() or cells.dtype.is_float()):
        values = cells.cast(pl.Float64).to_numpy()
        return values, np.flatnonzero(np.isinf(values))
    if kind == "number" and cells.dtype in (pl.String, pl.Decimal):
        values = cells.cast(pl.String).cast(pl.Float64, strict=False).to_numpy()
    else:
        values = np.full(len(cells), np.nan)
    return values, np.flatnonzero(~np.isfinite(values) & cells.is_not_null().to_numpy())


def _plain_codes(cells: pl.Series, categories: tuple[str, ...]) -> tuple[np.ndarray, Positions]:
    """The codes of the cells that spell a category exactly, and the positions of the others that are not null."""
    nothing = len(categories)
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean) or cells.dtype.is_integer():
        found = cells.cast(pl.String).cast(pl.Enum(categories), strict=False)
        codes = found.to_physical().fill_null(nothing).to_numpy()
        if found.null_count() == cells.null_count():
            return codes, np.arange(0)
    else:
        codes = np.full(len(cells), nothing)
    return codes, np.flatnonzero((codes == nothing) & cells.is_not_null().to_numpy())
