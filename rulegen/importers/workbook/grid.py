"""A workbook's sheets, as the text that their cells show."""

import datetime
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CellError

from rulegen.errors import RulebaseError
from rulegen.importers.draft import mistake
from rulegen.model.text import quoted
from rulegen.tables.formats.workbooks.markup import Markup, cell_name
from rulegen.tables.formats.workbooks.sheet import RECALCULATE, load_sheets, merged_cells, show_percentages
from rulegen.values.reading import shown
from rulegen.values.spelling import tidy

LITERAL = r'(?:"[^"]*"|\\.|[ +<>=≤≥≠])*+'
WORDED_FORMAT = re.compile(rf"({LITERAL})(?:General|@|[#,]*0[.0#]*%?)({LITERAL})(?:;.*)?")


class SheetCell(NamedTuple):
    text: str
    place: str

    def refusal(self, cause: str, remedy: str) -> RulebaseError:
        return mistake(self.place, f"{quoted(self.text)} {cause}", remedy)


class SheetGrid(NamedTuple):
    place: str
    rows: list[list[str]]
    hidden_rows: set[int]
    merged_across: set[tuple[int, int]]  # the first cell of each such range

    def cell(self, row: int, column: int) -> SheetCell:
        return SheetCell(self.rows[row][column], f"{self.place}, cell {cell_name((row, column))}")


def grids(path: Path, wanted: Sequence[str]) -> list[SheetGrid]:
    """The wanted sheets, or else all. A hidden table could be part of the rules or an old copy, so it is refused."""
    found: dict[str, SheetGrid] = {}
    choices: Sequence[str | None] = wanted or [None]
    for choice in choices:
        sheets, markups, names = load_sheets(path, choice)
        found |= {name: _grid(name, sheet, markups.get(name) or Markup()) for name, sheet in sheets.items()}
    for name in () if wanted else names:
        if name not in found and load_sheets(path, name)[0][name].width > 1:
            remedy = "Unhide it, or name the sheets to read with --sheet."
            raise mistake(f"sheet {quoted(name)}", "it is hidden", remedy)
    return list(found.values())


def _grid(name: str, sheet: Any, markup: Markup) -> SheetGrid:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    grid = SheetGrid(f"sheet {quoted(name)}", rows, markup.hidden_rows, set())
    if markup.uncalculated:
        place = f"{grid.place}, cell {cell_name(min(markup.uncalculated))}"
        raise mistake(place, "its formula was never calculated", RECALCULATE)
    show_percentages(rows, [place for place in markup.percentages if place[0] < len(rows)], {}, None)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if type(cell) is CellError:
                remedy = "If it is a test that begins with =, put an apostrophe before it."
                raise mistake(grid.cell(row, column).place, "it shows an error", remedy)
            cells[column] = _text(cell)
            if (number_format := markup.worded.get((row, column))) and cells[column]:
                cells[column] = _worded(grid.cell(row, column), number_format, cell)
    for (top, left), (bottom, right) in markup.merges or merged_cells(sheet):
        if right > left:
            grid.merged_across.add((top, left))
        for cells in rows[top + 1 : bottom + 1] if top < len(rows) and left < len(rows[0]) else ():
            cells[left] = rows[top][left]
    return grid


def _text(cell: Any) -> str:
    if cell is None or isinstance(cell, bool):
        return "" if cell is None else str(cell).lower()
    if isinstance(cell, int | float):
        return shown(float(f"{cell:.15g}"))  # as many digits as a spreadsheet shows
    if isinstance(cell, datetime.date):
        return shown(cell)
    return tidy(str(cell).replace("\r\n", "\n").replace("_x000D_", ""))


def _worded(cell: SheetCell, number_format: str, value: object) -> str:
    """The cell's text with the words or signs that its format shows around it, as 65 is shown as >=65."""
    is_text = isinstance(value, str) and not value.endswith("%")
    if is_text and "@" not in number_format:
        return cell.text
    match = WORDED_FORMAT.fullmatch(number_format.rpartition(";")[2] if is_text else number_format)
    if match is None:
        raise cell.refusal(f"is shown otherwise, by the format {number_format}", "Clear it, and type what is meant.")
    before, after = (re.sub(r'["\\]', "", each) for each in match.groups())
    if cell.text.startswith("-"):
        before = before.removesuffix("+")
    return f"{before}{cell.text}{after}".strip()
