"""Finding the table in a sheet: its header, under any title and above any rows of questions."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from rulegen.advice.names import UNIT
from rulegen.errors import DataError, OptionError
from rulegen.model.text import plural
from rulegen.tables.limits import check_names, numbered
from rulegen.tables.table import Table
from rulegen.values.dates import date_readings
from rulegen.values.markers import USUAL_MISSING, Markers
from rulegen.values.numbers import number_readings, quantity
from rulegen.values.spelling import tidy

HEAD_ROWS = 60
FEWEST_UNKNOWN_UNITS = 3
BLANK = Markers(USUAL_MISSING)
ENCLOSED = re.compile(r"^[(\[](.*)[)\]]$")
IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
REMARK = re.compile(r"^[*†‡#(©`]|\w:( |$)| = |(\S+ +){3}\S")  # as against a name or a code


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _header_position(rows: Sequence[Sequence[str]], stated: int | None) -> int:
    """The first full row, unless it holds data and a row above it, with a few names left off, does not."""
    if stated is None and rows and 0 < filled(rows[0]) == max(map(len, rows)):
        return 0
    widths = [filled(row) for row in rows]
    if not any(widths):
        raise DataError("the table is empty. It needs a row of column names, and then a row for each case.")
    if stated is not None:
        if not 1 <= stated <= len(rows) or not widths[stated - 1]:
            raise OptionError(f"row {stated} holds no column names. Give --header the number of the row that does.")
        return stated - 1
    full = widths.index(max(widths))
    headers = [row for row in range(full + 1) if 2 * widths[row] >= widths[full] and are_names(rows[row:])]
    position = max(headers, key=widths.__getitem__, default=full)
    has_groups = position < full and _heads_groups(*rows[position : position + 2]) and are_names(rows[position + 1 :])
    return position + 1 if has_groups else position


def _heads_groups(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the lower row is filled just where a name in the upper one runs on into blank cells."""
    named = {place for place, cell in enumerate(upper) if cell.strip()}
    below = {place for place, cell in enumerate(lower) if cell.strip()}
    starts = {place - 1 for place in below - named} & named
    return bool(starts) and below & named == starts


def are_names(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has no number, no date and nothing that comes again below it."""
    cells = [(place, cell) for place, cell in enumerate(rows[0]) if cell.strip()]
    if any(number_readings(tidy(cell)) or date_readings(tidy(cell)) for _, cell in cells):
        return False
    return not any(row[place : place + 1] == [cell] for row in rows[1:] for place, cell in cells if row != rows[0])


def _header_cells(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    """The header's cells. Under a row of group names, a name that was merged across both rows is the upper one."""
    upper = rows[position - 1] if position and filled(rows[position - 1]) > 1 else []
    pairs = zip_longest(rows[position], upper[: len(rows[position])], fillvalue="")
    return [cell if cell.strip() or not above.strip() or REMARK.search(above) else above for cell, above in pairs]


class Header:
    """The column names among the first rows of a sheet. It makes a table of each batch of the rows below."""

    def __init__(self, rows: Sequence[Sequence[str]], stated: int | None) -> None:
        position = _header_position(rows, stated)
        self.cells = _header_cells(rows, position)
        self._unnamed = {place for place, cell in enumerate(self.cells) if not tidy(cell)}
        names = [tidy(cell) or f"column {place + 1}" for place, cell in enumerate(self.cells)]
        self.names, self._repeats = numbered(names)
        questions = _question_rows(self.cells, rows[position + 1 : position + 3])
        self._units = {} if questions else _units(rows[position + 1 :])
        self.end = position + 1 + len(questions) + bool(self._units)  # the number of rows above the first case
        self._questions = next((row for row in questions if not _is_import_row(row)), ())
        self._places: list[int] | None = None
        self._notes = []
        if any(map(filled, rows[:position])):
            self._notes.append(f"Column names were taken from row {position + 1}, and the rows above it skipped.")
        if self._units:
            self._notes.append(f"Row {self.end} was read as the units of the columns.")
        if questions:
            self._notes.append(f"{plural(len(questions), 'row')} of survey headings skipped below the column names.")

    def table(self, columns: Sequence[pl.Series], row_numbers: pl.Series) -> Table:
        """A batch of rows as a table. A column with no name is kept only if it has something in the first batch."""
        filled_places = [place for place in self._unnamed if not blanks(columns[place]).all()]
        if self._places is None:
            self._places = sorted(set(range(len(self.cells))) - self._unnamed | set(filled_places))
            check_names([self.names[place] for place in self._places])
        for place in set(filled_places).difference(self._places):
            row = row_numbers.filter(~blanks(columns[place]))[0]
            raise DataError(f"row {row} has a cell in column {place + 1}, which has no name. Give it one.")
        names = {place: self.names[place] for place in self._places}
        frame = pl.DataFrame([columns[place].alias(name) for place, name in names.items()])
        cells = frame.clone()
        as_typed = [name if name in self._repeats else self.cells[place] for place, name in names.items()]
        if as_typed != list(names.values()) and len(set(as_typed)) == len(as_typed):
            cells.columns = as_typed
        questions = {place: " ".join(cell.split()) for place, cell in enumerate(self._questions)}
        labels = {name: question for place, name in names.items() if (question := questions.get(place))}
        units = {self.names[place]: unit for place, unit in self._units.items()}
        return Table(frame, cells, tuple(self._notes), labels, units, row_numbers=row_numbers, repeats=self._repeats)


def _question_rows(header: Sequence[str], below: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """The rows under the names in a survey's export: its questions, and perhaps the service's own codes."""
    for count, row in enumerate(below, 1):
        if _is_import_row(row):
            return below[:count]
    pairs = zip(header, below[0], strict=False) if below else ()
    spelled_out = sum(" " in cell.strip() and name == cell.replace(" ", "") for name, cell in pairs)
    return below[:1] if spelled_out >= 2 else ()  # such as Start Date under StartDate


def _units(rows: Sequence[Sequence[str]]) -> dict[int, str]:
    """Each column's unit, if the first row has units above numbers: a known one, or several different words."""
    if not rows or any(number_readings(cell.strip()) for cell in rows[0]):  # which settles most tables
        return {}
    first = ["" if cell in BLANK or not cell.strip(" -–—.") else cell.strip() for cell in rows[0]]
    if not are_names([first, *rows[1:]]):
        return {}
    columns = zip(first, zip_longest(*rows[1:], fillvalue=""), strict=False)
    units = {place: unit for place, (unit, cells) in enumerate(columns) if unit and _are_mostly_numbers(cells)}
    if any(quantity(unit).readings for unit in units.values() if not UNIT.fullmatch(unit)):  # such as <5
        return {}
    is_known = any(map(UNIT.fullmatch, units.values())) or len(set(units.values())) >= FEWEST_UNKNOWN_UNITS
    return {place: ENCLOSED.sub(r"\1", unit) for place, unit in units.items()} if is_known else {}


def _are_mostly_numbers(cells: Sequence[str]) -> bool:
    values = [tidy(cell) for cell in cells if cell not in BLANK]
    return 2 * sum(bool(quantity(cell, "").readings) for cell in values) >= len(values) > 0


def _is_import_row(row: Sequence[str]) -> bool:
    return sum(map(bool, map(IMPORT_ID.match, row))) > filled(row) / 2


def blanks(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()
