"""The markup of .xlsx and .xlsm sheets."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from rulegen.tables.formats.workbooks.markup import Extent, Markup, Place, is_too_sparse, telling_styles
from rulegen.tables.limits import MAX_WORKBOOK_CELLS

BUILT_IN_PERCENTAGES = ("9", "10")
FORMULA_OR_HIDDEN = re.compile(rb'[<:]f[ >/]| hidden="[1t]')
ROW_NUMBER = re.compile(rb'row [^>]*?\br="(\d+)"')
FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')


def xlsx_markup(archive: ZipFile, sheets: list[str]) -> dict[str, Markup]:
    book = _part(archive, "workbook.xml")
    targets = {each.get("Id"): each.get("Target", "") for each in _part(archive, "workbook.xml.rels")}
    awaits_calculation = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    styles = _telling_styles(archive)
    markups = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        if (name := sheet.attrib["name"]) in sheets:
            link = next(value for key, value in sheet.items() if key.endswith("id") and value in targets)
            text = _read(archive, targets[link].removeprefix("../"))
            has_markup = styles or FORMULA_OR_HIDDEN.search(text) or _may_be_vast(text)  # parsing it takes a while
            markups[name] = _markup(name, text, styles, awaits_calculation) if has_markup else Markup()
    return markups


def _read(archive: ZipFile, ending: str) -> bytes:
    """The part whose name has this ending. Programs differ in its folder and its letter case."""
    ending = "/" + ending.lower().lstrip("/")
    name = next((name for name in archive.namelist() if f"/{name}".lower().replace("\\", "/").endswith(ending)), None)
    return b"<absent/>" if name is None else archive.read(name)


def _part(archive: ZipFile, ending: str) -> Element:
    return ElementTree.fromstring(_read(archive, ending))


def _telling_styles(archive: ZipFile) -> dict[str, str]:
    """The number format of each style that shows a percentage or words."""
    styles = _part(archive, "styles.xml")
    formats = dict.fromkeys(BUILT_IN_PERCENTAGES, "0%")
    formats |= {each.attrib["numFmtId"]: each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    used = (formats.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*"))
    return {str(style): each for style, each in telling_styles(used).items()}


def _may_be_vast(text: bytes) -> bool:
    rows = max(map(int, ROW_NUMBER.findall(text)), default=0)
    columns = 1 + max((_column(letters.decode()) for letters in set(FAR_COLUMN.findall(text))), default=25)
    return rows * columns > MAX_WORKBOOK_CELLS or is_too_sparse(rows * columns, text.count(b"v>") // 2)


def _markup(name: str, text: bytes, styles: dict[str, str], awaits_calculation: bool) -> Markup:
    markup = Markup()
    extent = Extent(name)
    results: dict[int, dict[Place, str]] = defaultdict(dict)  # of the formulas in each column
    for place, cell in _filled_cells(text, markup.hidden_rows):
        extent.add(place)
        if number_format := styles.get(cell.get("s", "0")):
            markup.add_format(place, number_format)
        if cell[0].tag.rpartition("}")[2] == "f":
            result = cell.findtext("{*}v") or ""
            if result or cell.get("t") == "str":
                results[place[1]][place] = result
            else:
                markup.uncalculated.append(place)
    extent.check()
    for column in results.values():
        if awaits_calculation and set(column.values()) == {"0"}:  # what a program stores if it cannot calculate
            markup.uncalculated += column
    return markup


def _filled_cells(text: bytes, hidden_rows: set[int]) -> Iterator[tuple[Place, Element]]:
    """Each filled cell with its place. A row or a cell that does not give its place follows the one before it."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(text)):
        if not element.tag.endswith("}row"):
            continue
        row = int(element.get("r", row + 2)) - 1
        if element.get("hidden") in ("1", "true"):
            hidden_rows.add(row)
        column = -1
        for cell in element:
            column = _column(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else column + 1
            if len(cell):
                yield (row, column), cell
        element.clear()


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1
