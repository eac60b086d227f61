"""Finding the table in a sheet: its header under any title, and its rows among blank ones and totals."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.tables.limits import check_width
from rulegen.tables.spelling import date_readings, number_readings, tidy
from rulegen.tables.table import Table, cited, counted

HEAD_ROWS = 60
TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma):?", re.IGNORECASE)


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def header_position(rows: Sequence[Sequence[str]], stated: int | None) -> int:
    """The first full row, unless it holds data and a row above it, with a few names left off, does not."""
    widths = [filled(row) for row in rows]
    if not any(widths):
        raise DataError("the table is empty. It needs a row of column names, and then a row for each case.")
    if stated is not None:
        if not 1 <= stated <= len(rows) or not widths[stated - 1]:
            raise OptionError(f"row {stated} holds no column names. Give --header the number of the row that does.")
        return stated - 1
    full = widths.index(max(widths))
    headers = [row for row in range(full + 1) if 2 * widths[row] >= widths[full] and _are_names(rows[row:])]
    return max(headers, key=widths.__getitem__, default=full)


def _are_names(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has no number, no date and nothing that comes again below it."""
    cells = [(place, cell) for place, cell in enumerate(rows[0]) if cell.strip()]
    if any(number_readings(tidy(cell)) or date_readings(tidy(cell)) for _, cell in cells):
        return False
    return not any(row[place : place + 1] == [cell] for row in rows[1:] for place, cell in cells if row != rows[0])


def header_notes(rows: Sequence[Sequence[str]], position: int) -> tuple[str, ...]:
    skipped = any(map(filled, rows[:position]))
    return (f"Column names were taken from row {position + 1}, and the rows above it skipped.",) if skipped else ()


def check_names(names: Sequence[str]) -> None:
    check_width(len(names))
    if patterns := [name for name in names if name.startswith("^") and name.endswith("$")]:  # to polars, a regex
        raise DataError(f"a column's name cannot start with ^ and end with $, as {cited(patterns[0])} does. Rename it.")
    if repeated := [cited(name) for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"more than one column is named {', '.join(repeated[:5])}. Give each its own name.")


class Header:
    """Names the columns of each batch. A column with no name is kept only if it has something in it."""

    def __init__(self, cells: Sequence[str], first: Sequence[pl.Series]) -> None:
        cells = [*cells, *[""] * (len(first) - len(cells))]
        self._names = {place: cell for place, cell in enumerate(cells) if tidy(cell) or not _blanks(first[place]).all()}
        self._tidied = [tidy(cell) or f"column {place + 1}" for place, cell in self._names.items()]
        check_names(self._tidied)

    def table(self, columns: Sequence[pl.Series], row_numbers: pl.Series) -> Table:
        for place, column in enumerate(columns):
            if place not in self._names and not (blank := _blanks(column)).all():
                row = row_numbers.filter(~blank)[0]
                raise DataError(f"row {row} has a cell in column {place + 1}, which has no name. Give it one.")
        frame = pl.DataFrame(
            [columns[place].alias(name) for place, name in zip(self._names, self._tidied, strict=True)]
        )
        cells, as_typed = frame.clone(), list(self._names.values())
        if len(set(as_typed)) == len(as_typed):
            cells.columns = as_typed
        return Table(frame, cells, row_numbers=row_numbers)


def _blanks(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def without_blank_rows(table: Table, *, keep_inner: bool) -> Table:
    blank = pl.repeat(True, table.frame.height, eager=True)
    for column in table.frame:
        if not (blank := blank & _blanks(column)).any():
            return table
    if keep_inner:
        blank = blank.reverse().cum_min().reverse()
    return _without(table, blank, f"{counted(int(blank.sum()), 'blank row')} skipped.") if blank.any() else table


def without_total(table: Table) -> Table:
    """A last row is dropped if it says that it is a total, and the sum above one of its cells bears that out."""
    frame = table.frame
    if frame.height < 3 or not any(isinstance(cell, str) and TOTAL.fullmatch(cell.strip()) for cell in frame.row(-1)):
        return table
    if not any(map(_ends_in_its_sum, frame)):
        return table
    is_last = pl.int_range(frame.height, eager=True) == frame.height - 1
    return _without(table, is_last, "The last row holds totals, and was skipped.")


def _ends_in_its_sum(column: pl.Series) -> bool:
    is_plain = column.dtype == pl.String or column.dtype.is_numeric()
    text = column.cast(pl.String) if is_plain else pl.Series([*map(str, column.to_list())])
    for mark in ".,":
        numbers = text.str.replace_all(f"[^-0-9{mark}]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
        if numbers[-1] and math.isclose(numbers[:-1].sum(), numbers[-1], rel_tol=1e-4):
            return True
    return False


def _without(table: Table, unwanted: pl.Series, note: str) -> Table:
    return replace(
        table,
        frame=table.frame.filter(~unwanted),
        cells=table.cells.filter(~unwanted),
        row_numbers=None if table.row_numbers is None else table.row_numbers.filter(~unwanted),
        notes=(*table.notes, note),
    )
