"""Writing a workbook. Text is always stored as text, so no cell can become a formula."""

import datetime
import io
import math
import re
import traceback
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, BinaryIO

import xlsxwriter

from rulegen.errors import DataError
from rulegen.files import scratch_folder
from rulegen.tables.table import Dialect, Table

FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
RISK_FORMAT = '[>=0.9995]">99.9%";[<0.0005]"<0.1%";0.0%'  # never rounded to all or none
NUMERAL = r"(?=.{{1,15}}$)(?!-0$)-?(?:0|[1-9][0-9]*)(?:{}([0-9]+))?"  # that a spreadsheet can show exactly as typed
PERCENTAGE = re.compile(r"(?=.{2,15}$)-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?%")
TOO_LARGE = "Excel holds at most 1,048,575 rows, 16,384 columns and 32,767 characters in a cell. Write CSV or Parquet."


def write_excel(batches: Iterable[Table], stream: BinaryIO) -> None:
    packed, sheet = io.BytesIO(), None
    with scratch_folder() as folder:
        try:
            settings = {"constant_memory": True, "remove_timezone": True, "tmpdir": folder}
            with xlsxwriter.Workbook(packed, settings) as book:
                for batch in batches:
                    sheet = sheet or _Sheet(book, batch.cells.columns, batch.dialect, batch.risks)
                    sheet.add(batch.cells.rows())
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # closes the half-written archive while it still can
            raise OSError(*error.args[0].args) from error
    stream.write(packed.getbuffer())


class _Sheet:
    def __init__(self, book: Any, names: Sequence[str], dialect: Dialect | None, risks: Sequence[str]) -> None:
        self._sheet, self._row = book.add_worksheet(), 1
        self._format = cache(lambda pattern: book.add_format({"num_format": pattern}))
        # A text file has no types, so its plain numbers become numbers.
        self._numeral = dialect and re.compile(NUMERAL.format("," if dialect.decimal_comma else r"\."))
        self._shown = [self._format(RISK_FORMAT) if name in risks else None for name in names]
        self._sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for place, name in enumerate(names):
            self._sheet.set_column(place, place, min(max(len(name) + 2, 11), 40))
            if self._sheet.write_string(0, place, name, bold):
                raise DataError(TOO_LARGE)

    def add(self, rows: Sequence[Sequence[object]]) -> None:
        for row in rows:
            if any(self._write(place, cell) for place, cell in enumerate(row) if cell is not None):
                raise DataError(TOO_LARGE)
            self._row += 1

    def _write(self, place: int, cell: Any) -> Any:
        """Write one cell, and return the library's error code, if any."""
        sheet, row = self._sheet, self._row
        if isinstance(cell, str) and self._numeral and (match := self._numeral.fullmatch(cell)):
            shown = self._format("0." + "0" * len(match[1])) if cell.endswith("0") and match[1] else None
            return sheet.write_number(row, place, float(cell.replace(",", ".")), shown)
        if isinstance(cell, str) and (match := PERCENTAGE.fullmatch(cell)):  # as a sheet's percentages are read
            shown = self._format(f"0.{'0' * len(match[1])}%" if match[1] else "0%")
            return sheet.write_number(row, place, Decimal(cell[:-1]) / 100, shown)
        if isinstance(cell, bool):
            return sheet.write_boolean(row, place, cell)
        if isinstance(cell, int | float | Decimal) and _fits(cell):
            return sheet.write_number(row, place, cell, self._shown[place])
        if type(cell) in FORMATS and getattr(cell, "year", 1901) > 1900:
            return sheet.write_datetime(row, place, cell, self._format(FORMATS[type(cell)]))
        text = str(cell)
        if text.startswith("<r>") and text.endswith("</r>"):  # which the library would take for its own markup
            return sheet.write_rich_string(row, place, text[0], text[1:-1], text[-1])
        return sheet.write_string(row, place, text)


def _fits(number: int | float | Decimal) -> bool:
    """Whether Excel can hold the number. It has no infinity, and keeps only 15 digits of a long code."""
    return math.isfinite(number) and (isinstance(number, float) or -1e15 < number < 1e15)
