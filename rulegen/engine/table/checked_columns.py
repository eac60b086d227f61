"""Checking a column against its input. Plain cells go through polars, and all others as they would in a single case."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.case.case_reader import limit_views
from rulegen.engine.functions import DAY, FIRST_DAY
from rulegen.engine.logic import Fact, as_fact, mixed_times_text, only
from rulegen.engine.table.columns import CategoryColumn, Column, NumberColumn, Thresholds
from rulegen.engine.table.rows import (
    Flags,
    Floats,
    Positions,
    Rows,
    Texts,
    distinct,
    looked_up,
    pack,
    positions_of,
    union,
    unpack,
)
from rulegen.model import Input
from rulegen.tables.frames import widened
from rulegen.values.reading import Reader, Reading, as_number
from rulegen.values.spelling import caseless

FEW_CATEGORIES = 32  # up to here, comparing hashes with each category's is quicker than looking each cell up
NAN = pl.Series([np.nan])
NOWHERE = np.arange(0)


@dataclass(frozen=True)
class CheckedColumn:
    """A column as answers see it, and as guesses do. Those differ where a value is out of range, or is a limit."""

    reader: Reader
    cells: pl.Series
    column: Column
    as_given: Column
    invalid: Rows
    with_offset: Rows | None = None  # of a time

    def days(self) -> Floats:
        """For a column of times, each cell's day by its own clock."""
        as_date = Reader(Input(self.reader.declared.name, "date"), missing=())
        return _NumberCells(as_date, self.cells).read()[0]

    def problems(self) -> Texts:
        positions = positions_of(self.invalid, len(self.cells))
        odd = _OddCells.read(self.reader, self.cells, positions)
        texts = [reading.problem or mixed_times_text(self.reader.declared.name) for reading in odd.readings]
        return Texts(positions, texts, odd.choices)


class _OddCells(NamedTuple):
    """The cell at `positions[i]` reads as `readings[choices[i]]`. Each distinct cell is read once."""

    positions: Positions
    readings: list[Reading]
    choices: Positions

    @classmethod
    def read(cls, reader: Reader, cells: pl.Series, positions: Positions) -> "_OddCells":
        if not len(positions):
            return cls(positions, [], positions)
        cells = cells.gather(positions)
        firsts, choices = distinct(cells.to_frame())
        return cls(positions, list(map(reader.read, cells.gather(firsts).to_list())), choices)

    def put(self, found: list[Any], column: NDArray[Any]) -> NDArray[Any]:
        """The column, with what was found for each reading in the rows that have it."""
        if not found:
            return column
        column = column.copy()
        column[self.positions] = np.array(found, column.dtype)[self.choices]
        return column

    def invalid(self, height: int) -> Flags:
        return self.put([each.problem is not None for each in self.readings], np.zeros(height, np.bool_))


def check_column(reader: Reader, cells: pl.Series, cuts: Iterable[float]) -> CheckedColumn:
    if cells.dtype.is_float():
        cells = widened(cells)
    if reader.declared.kind in ("number", "date", "time"):
        return _NumberCells(reader, cells).checked(cuts)
    column, odd = _categories(reader, cells) if reader.declared.kind == "category" else _texts_or_sets(reader, cells)
    return CheckedColumn(reader, cells, column, column, pack(odd.invalid(len(cells))))


def without_mixed_times(checked: list[CheckedColumn]) -> list[CheckedColumn]:
    """The columns, with each time that has no UTC offset made invalid where another in its row has one."""
    offsets = [each.column.known & each.with_offset for each in checked if each.with_offset is not None]
    if not any(rows.any() for rows in offsets):
        return checked
    beside_offset = union(offsets, offsets[0])

    def without(time: CheckedColumn) -> CheckedColumn:
        if time.with_offset is None or not isinstance(time.column, NumberColumn):
            return time
        mixed = time.column.known & ~time.with_offset & beside_offset
        return replace(time, column=_blanked(time.column, mixed, len(time.cells)), invalid=time.invalid | mixed)

    return list(map(without, checked))


def _blanked(numbers: NumberColumn, rows: Rows, height: int) -> NumberColumn:
    if not rows.any():
        return numbers
    return NumberColumn(
        lambda: np.where(unpack(rows, height), np.nan, numbers.values), numbers.known & ~rows, numbers.thresholds
    )


class _NumberCells:
    """A column of numbers, dates or times."""

    def __init__(self, reader: Reader, cells: pl.Series) -> None:
        self._reader = reader
        self._declared = reader.declared
        self._cells = cells

    def checked(self, cuts: Iterable[float]) -> CheckedColumn:
        height = len(self._cells)
        values, odd = self.read()
        as_given = NumberColumn(lambda: self.read()[0], pack(values == values), Thresholds(values, cuts))
        invalid = odd.invalid(height)
        if self._declared.range:
            low, high = map(as_number, self._declared.range)
            invalid |= (values < low) | (values > high)
        valid = _blanked(as_given, as_given.known & pack(invalid), height)
        if any(reading.limit for reading in odd.readings):
            valid, as_given = self._with_limits(valid, as_given, odd)
        with_offset = self._with_offset(odd) if self._declared.kind == "time" else None
        return CheckedColumn(self._reader, self._cells, valid, as_given, pack(invalid), with_offset)

    def read(self) -> tuple[Floats, _OddCells]:
        """The values as a guess compares them, whatever their range."""
        values, positions = self._plain()
        if len(self._markers):
            values = np.where(np.isin(self._marked_by(values), self._markers), np.nan, values)
        odd = _OddCells.read(self._reader, self._cells, positions)
        return odd.put([self._guess(each)[0] for each in odd.readings], values), odd

    def _plain(self) -> tuple[Floats, Positions]:
        """The values that polars can read, and the positions of the other cells that are not null."""
        cells = self._cells
        kind = self._declared.kind
        if kind == "date" and cells.dtype in (pl.Date, pl.Datetime):
            return (cells.dt.date().cast(pl.Float64) + FIRST_DAY).to_numpy(), NOWHERE
        if kind == "time" and cells.dtype == pl.Datetime:
            return cells.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6, NOWHERE
        if kind == "number" and (cells.dtype.is_integer() or cells.dtype.is_float()):
            numbers = cells.cast(pl.Float64)
            if cells.has_nulls():
                numbers = numbers.zip_with(cells.is_not_null(), NAN)  # quicker than fill_null
            values = numbers.to_numpy()
            return values, np.flatnonzero(np.isinf(values))
        if kind == "number" and cells.dtype in (pl.String, pl.Decimal):
            values = cells.cast(pl.String).cast(pl.Float64, strict=False).to_numpy()
        else:
            values = np.full(len(cells), np.nan)
        return values, np.flatnonzero(~np.isfinite(values) & cells.is_not_null().to_numpy())

    @cached_property
    def _markers(self) -> Floats:
        markers = self._reader.markers
        return np.array(list(map(as_number, markers.numbers if self._declared.kind == "number" else markers.days)))

    def _marked_by(self, values: Floats) -> Floats:
        """The values that are compared with the markers: for a time, its day."""
        return values // DAY + FIRST_DAY if self._declared.kind == "time" else values

    def _guess(self, reading: Reading) -> list[Fact]:
        """The number that a guess compares, and the one that it calculates with. They differ for a limit."""
        if reading.limit is None:
            return [as_fact(reading.as_given)] * 2
        views: Any = limit_views(self._declared, reading.limit, guessing=True)
        return list(map(only, views))

    def _with_limits(
        self, valid: NumberColumn, as_given: NumberColumn, odd: _OddCells
    ) -> tuple[NumberColumn, NumberColumn]:
        height = len(self._cells)
        numbered = enumerate(odd.readings, 1)
        labels = odd.put([label * self._is_open(each) for label, each in numbered], np.zeros(height, np.uint32))
        limited = pack(labels > 0)
        operands = odd.put([self._guess(each)[1] for each in odd.readings], as_given.values)
        valid = replace(_blanked(valid, limited, height), open=limited if limited.any() else None, keys=(labels,))
        return valid, replace(as_given, as_operand=NumberColumn.of(operands))

    def _is_open(self, reading: Reading) -> bool:
        """Whether the reading is a limit that may be several numbers. The input's range may leave it only one."""
        if reading.limit is None:
            return False
        return not isinstance(limit_views(self._declared, reading.limit, guessing=False)[1], float)

    def _with_offset(self, odd: _OddCells) -> Rows:
        whole_column = np.full(len(self._cells), getattr(self._cells.dtype, "time_zone", None) is not None)
        moments = (reading.value for reading in odd.readings)
        have_offsets = [isinstance(each, datetime.datetime) and bool(each.tzinfo) for each in moments]
        return pack(odd.put(have_offsets, whole_column))


def _categories(reader: Reader, cells: pl.Series) -> tuple[CategoryColumn, _OddCells]:
    categories = reader.declared.categories
    codes, positions = _plain_codes(cells, categories)
    odd = _OddCells.read(reader, cells, positions)
    if odd.readings:
        code_of: dict[object, int] = {category: code for code, category in enumerate(categories)}
        codes = odd.put([code_of.get(each.value, len(categories)) for each in odd.readings], codes)
    return CategoryColumn(codes, categories), odd


def _texts_or_sets(reader: Reader, cells: pl.Series) -> tuple[CategoryColumn, _OddCells]:
    """A column of texts or sets, whose distinct values serve as its categories."""
    odd = _OddCells.read(reader, cells, np.flatnonzero(cells.is_not_null().to_numpy()))
    values: list[Any] = [caseless(each.value) if isinstance(each.value, str) else each.value for each in odd.readings]
    seen = tuple(dict.fromkeys(value for value in values if value is not None))
    code_of = {value: code for code, value in enumerate(seen)}
    codes = odd.put([code_of.get(value, len(seen)) for value in values], np.full(len(cells), len(seen), np.uint32))
    return CategoryColumn(codes, seen), odd


def _plain_codes(cells: pl.Series, categories: tuple[str, ...]) -> tuple[NDArray[Any], Positions]:
    """The codes of the cells that spell a category exactly, and the positions of the others that are not null."""
    nothing = len(categories)
    codes = np.full(len(cells), nothing, np.min_scalar_type(nothing))
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean) or cells.dtype.is_integer():
        texts = cells.cast(pl.String)
        if nothing <= FEW_CATEGORIES:
            hashes = texts.hash().to_numpy()
            for code, wanted in enumerate(pl.Series(categories, dtype=pl.String).hash().to_numpy()):
                codes -= (hashes == wanted).view(np.uint8) * np.uint8(nothing - code)
            found = looked_up([*categories, None], np.minimum(codes, nothing))
            if found.equals(texts):  # a hash alone proves nothing
                return codes, np.arange(0)
        codes = texts.cast(pl.Enum(categories), strict=False).to_physical().fill_null(nothing).to_numpy()
    return codes, np.flatnonzero((codes == nothing) & cells.is_not_null().to_numpy())
