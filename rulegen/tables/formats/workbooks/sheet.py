"""Choosing a workbook's sheet, and reading its table as it is shown: a cell that stores 0.55 may read as 55%."""

import datetime
import math
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any
from xml.etree.ElementTree import ParseError

import polars as pl
import python_calamine as calamine

from rulegen.errors import DataError, FileError, OptionError, suggest
from rulegen.model import Constant, Input, Rulebase, names_in, walk
from rulegen.model.text import plural
from rulegen.tables.formats.header import HEAD_ROWS, Header
from rulegen.tables.formats.workbooks.markup import Markup, Place, cell_name
from rulegen.tables.formats.workbooks.ods import ods_markup
from rulegen.tables.formats.workbooks.xls import xls_markup
from rulegen.tables.formats.workbooks.xlsx import xlsx_markup
from rulegen.tables.frames import column_of
from rulegen.tables.inference.table_typing import declarations, declared_names
from rulegen.tables.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_limit
from rulegen.tables.table import ReadOptions, Table, listed_columns

DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, OSError, ParseError, KeyError)
BINARY_NOISE = 5e-15  # below the 15 digits that a spreadsheet shows
RECALCULATE = "Open the workbook in a spreadsheet and save it, which calculates them."
SheetRows = list[list[Any]]


def read_workbook(
    path: Path, options: ReadOptions, rulebase: Rulebase | None, ignore: Collection[str]
) -> Iterator[Table]:
    sheets, markups, all_sheets = load_sheets(path, options.sheet)
    title = _only_table(sheets)
    sheet = sheets[title]
    markup = markups.get(title)
    notes = [f"The sheet {title!r} was read."] if len(all_sheets) > 1 and options.sheet is None else []
    check_limit(sheet.height * sheet.width, MAX_WORKBOOK_CELLS, "cells in a sheet", "Save it as CSV.")
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    head = rows[: HEAD_ROWS + (options.header or 0)]
    texts = [["" if _value(cell) is None else str(_value(cell)) for cell in row] for row in head]
    header = Header(texts, options.header)
    names = header.names
    inputs = _declared_columns(names, rulebase)

    def in_body(places: list[Place]) -> list[Place]:
        return [(row, column) for row, column in places if row >= header.end and column < len(names)]

    if markup is None:
        check_unmarked(rows[header.end :], inputs)
        markup = Markup()
    ignored = listed_columns(ignore, names)
    needed = set(inputs) if rulebase else {place for place, name in enumerate(names) if name not in ignored}
    notes += _blank_uncalculated(rows, in_body(markup.uncalculated), needed)
    percentages = [(row, column) for row, column in in_body(markup.percentages) if row < len(rows)]
    show_percentages(rows, percentages, inputs, rulebase)
    for (top, left), (bottom, _) in markup.merges or merged_cells(sheet):
        if top >= header.end and left < len(names):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]  # a cell merged down several cases holds for them all

    body = rows[header.end :]
    notes += _body_notes(body, {row - header.end for row in markup.hidden_rows})
    columns = [_column([row[place] for row in body]) for place in range(len(names))]
    table = header.table(columns, pl.int_range(header.end + 1, len(rows) + 1, eager=True))
    yield replace(table, notes=(*notes, *table.notes))


def load_sheets(path: Path, wanted: str | int | None) -> tuple[dict[str, Any], Mapping[str, Markup], list[str]]:
    """The wanted sheet or else the visible ones, their markup if that can be read, and the names of all sheets."""
    try:
        return _load(path, wanted)
    except DAMAGE as error:
        remedy = "Save it again from the spreadsheet, with no password."
        raise FileError(f"cannot read {path} as a workbook: {error}. {remedy}") from error


def _load(path: Path, wanted: str | int | None) -> tuple[dict[str, Any], Mapping[str, Markup], list[str]]:
    """What `load_sheets` returns. Markup is read before cells, since it refuses a vast sheet."""
    parts = _parts(path)
    markups: Mapping[str, Markup] = {}
    if not parts:
        markups = xls_markup(path)
    elif "content.xml" in parts:
        with zipfile.ZipFile(path) as archive:
            markups = ods_markup(archive)
    with path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
    visible = [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
    candidates = (visible or book.sheet_names) if wanted is None else [_named(wanted, book.sheet_names)]
    if "xl/workbook.xml" in parts:
        with zipfile.ZipFile(path) as archive:
            markups = xlsx_markup(archive, candidates)
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells="content.xml" not in parts) for name in candidates}
    return sheets, markups, book.sheet_names


def _parts(path: Path) -> set[str]:
    """The names within a zipped workbook, which tell its format better than its own name does."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return set()
        parts = zipfile.ZipFile(file).infolist()
    size = sum(part.file_size for part in parts)
    check_limit(size, MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook", "Save the sheet as CSV.")
    return {part.filename.lower().replace("\\", "/") for part in parts}


def _named(wanted: str | int, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    known = by_number | {name.casefold(): name for name in names}
    if (name := known.get(str(wanted).casefold())) is None:
        raise OptionError(f"the workbook has no sheet {wanted!r}. {suggest(str(wanted), names)}")
    return name


def _only_table(sheets: dict[str, Any]) -> str:
    """The sheet that holds nearly all of the workbook's cells. The others are notes or a code book."""
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__)
    rivals = [name for name in sheets if sheets[name].width > 1 and sizes[name] > sizes[largest] / 10]
    if len(rivals) > 1:
        raise OptionError(f"the workbook has tables on {', '.join(map(repr, rivals))}. Choose one with --sheet.")
    return rivals[0] if rivals else largest


def merged_cells(sheet: Any) -> Any:
    try:
        return sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        return ()


def _declared_columns(names: list[str], rulebase: Rulebase | None) -> dict[int, Input]:
    declared = declarations(rulebase)
    meant = declared_names(names, declared)
    return {place: found for place, name in enumerate(names) if (found := declared.get(meant.get(name, name)))}


def _blank_uncalculated(rows: SheetRows, places: list[Place], needed: Collection[int]) -> list[str]:
    if refused := [place for place in places if place[1] in needed]:
        first = cell_name(min(refused))
        raise DataError(f"the formulas in the sheet, as in {first}, were never calculated. {RECALCULATE}")
    for row, column in places:
        if row < len(rows):
            rows[row][column] = None
    return [f"Left blank: {plural(len(places), 'formula')} never calculated. {RECALCULATE}"] if places else []


def _body_notes(body: SheetRows, hidden_rows: Collection[int]) -> list[str]:
    notes = []
    hidden = sum(any(cell is not None for cell in row) for place, row in enumerate(body) if place in hidden_rows)
    if hidden:
        notes.append(f"The sheet has {plural(hidden, 'hidden row')}, read like the rest. Delete any that are no cases.")
    if errors := [cell for row in body for cell in row if type(cell) is calamine.CellError]:
        notes.append(f"Counted as blank: {plural(len(errors), 'cell')} with an error, such as {errors[0].value}.")
    return notes


def _column(cells: list[Any]) -> pl.Series:
    values = [*map(_value, cells)]
    if set(map(type, values)) >= {datetime.date, datetime.datetime}:  # calamine gives midnight as a bare date
        midnight = datetime.time()
        values = [datetime.datetime.combine(each, midnight) if type(each) is datetime.date else each for each in values]
    return column_of("", values)


def _value(cell: Any) -> Any:
    if type(cell) is float:
        number = cell if cell.is_integer() else _as_on_paper(cell)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return None if cell == "" or type(cell) is calamine.CellError else cell


def _as_on_paper(number: float) -> float:
    """The number without binary noise: a formula stores 1.2 - 0.9 as 0.29999999999999993, but shows it as 0.3."""
    short = float(f"{number:.9g}")
    return short if math.isclose(number, short, rel_tol=BINARY_NOISE) else number


def show_percentages(
    rows: SheetRows, places: Iterable[Place], inputs: Mapping[int, Input], rulebase: Rulebase | None
) -> None:
    """Turn the cells at `places` into text such as 55%, except in a column whose input takes fractions."""
    by_column: dict[int, dict[int, float]] = defaultdict(dict)
    for row, column in places:
        if type(cell := rows[row][column]) in (int, float):
            by_column[column][row] = cell
    for column, cells in by_column.items():
        if not (rulebase and column in inputs and _takes_fractions(rulebase, inputs[column], max(cells.values()))):
            for row, cell in cells.items():
                rows[row][column] = _as_percentage(cell)


def check_unmarked(rows: SheetRows, inputs: Mapping[int, Input]) -> None:
    """Refuse small numbers for an input in %, where the format does not tell whether they are shown as percentages."""
    for column, declared in inputs.items():
        numbers = [abs(row[column]) for row in rows if type(row[column]) in (int, float)]
        if declared.unit == "%" and numbers and median(numbers) < 10 and any(numbers):
            raise DataError(f"an .xlsb file does not tell if {declared.name} is shown in %. Save it as .xlsx or CSV.")


def _as_percentage(fraction: float) -> str:
    digits = f"{fraction * 100:.15g}"
    return f"{digits}0%" if digits[-4:-3] == "." else f"{digits}%"  # 1.234 could be over a thousand


def _takes_fractions(rulebase: Rulebase, declared: Input, greatest: float) -> bool:
    """Whether an input takes 55% as 0.55: its unit is not %, and its thresholds are not far above the stored cells."""
    if declared.unit == "%" or any(category.endswith("%") for category in declared.categories):
        return False
    conditions = (each for rule in rulebase.rules for each in rule.conditions if names_in(each) == (declared.name,))
    thresholds = [node.value for each in conditions for node in walk(each) if isinstance(node, Constant)]
    typical = declared.usual or thresholds or declared.range or ()
    return not any(isinstance(value, float | int) and value > max(2, 5 * greatest) for value in typical)
