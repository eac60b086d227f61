"""The markup of .xls sheets."""

import io
from pathlib import Path
from typing import Any

import xlrd

from rulegen.errors import FileError
from rulegen.tables.formats.workbooks.markup import Extent, Markup, telling_styles


def xls_markup(path: Path) -> dict[str, Markup]:
    """The markup of every sheet, since calamine loads them all at once."""
    try:
        book = xlrd.open_workbook(
            path, logfile=io.StringIO(), formatting_info=True, ragged_rows=True, ignore_workbook_corruption=True
        )
    except Exception as error:  # xlrd lets whatever it trips on through
        remedy = "Save it again as .xlsx, with no password."
        raise FileError(f"cannot read {path} as a workbook: {error}. {remedy}") from error
    formats = {key: each.format_str or "" for key, each in book.format_map.items()}
    styles = telling_styles(formats.get(style.format_key, "") for style in book.xf_list)
    return {sheet.name: _markup(sheet, styles) for sheet in book.sheets()}


def _markup(sheet: Any, styles: dict[int, str]) -> Markup:
    markup = Markup(hidden_rows={row for row, settings in sheet.rowinfo_map.items() if settings.hidden})
    extent = Extent(sheet.name)
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                extent.add((row, column))
                if styles and (number_format := styles.get(sheet.cell_xf_index(row, column))):
                    markup.add_format((row, column), number_format)
    extent.check()
    return markup
