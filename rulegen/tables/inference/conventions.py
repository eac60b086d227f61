"""Settling what a cell such as 1,234 or 01/02/2024 means, from the options or from the rest of its table."""

import datetime
import re
from collections.abc import Iterable, Mapping, Set
from typing import TypeVar

import polars as pl

from rulegen.errors import DataError
from rulegen.model.text import number_text
from rulegen.tables.inference.box_columns import may_be_numbered_boxes
from rulegen.tables.table import ReadOptions, Table, cited
from rulegen.values.dates import date_readings
from rulegen.values.numbers import ANY, number_readings

SAMPLE_CELLS = 5_000
MARKS = {"point", "comma"}
PUNCTUATED = re.compile(r"\d[-.,/]\d")

Read = TypeVar("Read", bound=float | datetime.date)


class Conventions:
    """The decimal mark and the order of day and month that a table's cells have shown, over all its batches."""

    def __init__(self, options: ReadOptions) -> None:
        self._stated = {options.decimal, options.dates}
        self._by_column: dict[str, set[str]] = {}
        self._in_table: set[str] = set()
        self._unsurveyed: pl.DataFrame | None = None
        self._separator: str | None = None

    def start_batch(self, batch: Table) -> None:
        self._unsurveyed = batch.frame
        self._separator = batch.dialect.separator if batch.dialect else None
        if batch.decimal:
            self._in_table.add(batch.decimal)

    def _shown_in_table(self, conventions: Set[str]) -> set[str]:
        """Those of the conventions that any column shows. Few tables leave doubt, so it looks only on demand."""
        if (frame := self._unsurveyed) is not None and not self._in_table & conventions:
            sample = frame.gather_every(frame.height * frame.width // SAMPLE_CELLS + 1)
            for column in sample:
                if column.dtype == pl.String:
                    self._in_table |= self._shown_in_column(column)
            self._unsurveyed = None
        return self._in_table & conventions

    def _shown_in_column(self, text: pl.Series) -> set[str]:
        cells = [cell.strip() for cell in set(text.to_list()) if cell and PUNCTUATED.search(cell)]
        if self._separator != ";" and all(map(may_be_numbered_boxes, cells)):
            return set()
        return _shown_by(number_readings(cell) or date_readings(cell) for cell in cells)

    def may_have_decimal_comma(self, name: str) -> bool:
        return self._separator != "," or "comma" in self._stated | self._by_column.get(name, set())

    def expects_decimal_comma(self) -> bool:
        marks = self._stated & MARKS or self._shown_in_table(MARKS)
        return "point" not in marks and ("comma" in marks or self._separator == ";")

    def settle(self, name: str, cells: Mapping[str, Mapping[str, Read]]) -> dict[str, Read]:
        """The value of each cell that has one. The cells come with their readings, by convention."""
        shown = self._by_column.setdefault(name, set())
        shown |= _shown_by(cells.values())
        return {
            cell: readings[self._choose(name, cell, readings)] if len(readings) > 1 else next(iter(readings.values()))
            for cell, readings in cells.items()
            if readings
        }

    def _choose(self, name: str, cell: str, readings: Mapping[str, Read]) -> str:
        candidates = readings.keys() & self._stated or readings.keys() & self._by_column[name]
        if not candidates:
            candidates = self._shown_in_table(readings.keys())
            is_point_likely = self._separator == "," or (self._separator != ";" and not candidates)
            if "point" in readings and "." in cell and is_point_likely:
                return "point"
        if len(candidates) == 1:
            return candidates.pop()
        first, second = map(_unmistakably, readings.values())
        option = "--dates" if "dmy" in readings else "--decimal"
        remedy = " or ".join(f"{option} {convention}" for convention in readings)
        raise DataError(f"{cited(cell)} in column {name!r} could be {first} or {second}. Add {remedy}.")


def _shown_by(cells: Iterable[Mapping[str, object]]) -> set[str]:
    """The conventions that the cells show. A cell with only one reading shows the one that its file follows."""
    return {convention for readings in cells if len(readings) == 1 for convention in readings} - {ANY}


def _unmistakably(value: float | datetime.date) -> str:
    return f"{value:%d %B %Y}" if isinstance(value, datetime.date) else number_text(value)
