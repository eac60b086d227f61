"""The markup of .ods sheets, in which one element may stand for many rows or cells."""

import re
from itertools import product
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from rulegen.tables.formats.workbooks.markup import WORDING, Extent, Markup

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
SHOWN_NUMBER = re.compile(r"-?\d(?:[\d.,\s]*\d)?(?:E[+-]\d+)?")


def ods_markup(archive: ZipFile) -> dict[str, Markup]:
    """The markup of every sheet, since calamine loads them all at once."""
    markups: dict[str, Markup] = {}
    with archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{TABLE}table":
                name = element.get(f"{TABLE}name", "")
                markups[name] = Markup()
                extent = Extent(name)
                row = 0
            elif event == "end" and element.tag == f"{TABLE}table-row":
                rows = range(row, row + _count(element, "rows-repeated"))
                _add_rows(markups[name], extent, element, rows)
                row = rows.stop
                element.clear()
    return markups


def _add_rows(markup: Markup, extent: Extent, element: Element, rows: range) -> None:
    column = 0
    for cell in element:
        columns = range(column, column + _count(cell, "columns-repeated"))
        column = columns.stop
        if not (len(cell) or VALUE_TYPE in cell.attrib or f"{TABLE}formula" in cell.attrib):
            continue
        extent.add((rows[-1], columns[-1]), len(rows) * len(columns))
        extent.check()
        if element.get(f"{TABLE}visibility", "visible") != "visible":
            markup.hidden_rows.update(rows)
        if cell.get(VALUE_TYPE) == "percentage":
            markup.percentages += product(rows, columns)
        if cell.get(VALUE_TYPE) in ("float", "percentage") and (number_format := _worded_format(cell)):
            markup.worded |= dict.fromkeys(product(rows, columns), number_format)
        if f"{TABLE}formula" in cell.attrib and VALUE_TYPE not in cell.attrib and not len(cell):
            markup.uncalculated += product(rows, columns)
        down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
        if down or across:
            markup.merges += (((rows[0], each), (rows[0] + down, each + across)) for each in columns)


def _worded_format(cell: Element) -> str:
    """The number format that would show a number's cell as its text does, if that has words or signs."""
    shown = "".join(text for paragraph in cell.iterfind("{*}p") for text in paragraph.itertext())
    around = SHOWN_NUMBER.split(shown, maxsplit=1)
    return "0".join(f'"{each}"' for each in around) if any(map(WORDING.search, around)) else ""


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{TABLE}number-{what}", 1)))
