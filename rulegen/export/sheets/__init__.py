"""Decision tables for people to read and edit: Markdown, and an Excel workbook that `rulegen import` reads back."""

import io
import re
from dataclasses import replace

from rulegen.errors import ExportError
from rulegen.export.sheets.contents import Sheet, sheets
from rulegen.model import Rulebase

LONGEST_CELL = 32_767  # Excel's
MOST_COLUMNS = 16_384


def to_markdown(rulebase: Rulebase) -> str:
    blocks = [f"# {_markdown(rulebase.title or 'Rulebase')}"]
    for sheet in sheets(replace(rulebase, title=None), to_import=False):
        rows = [map(_markdown, sheet.headings), ["---"] * len(sheet.headings), *(map(_markdown, r) for r in sheet.rows)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        blocks += filter(None, [f"## {_markdown(sheet.title)}", sheet.guide, table])
    return "\n\n".join(blocks) + "\n"


def _markdown(cell: str | float) -> str:
    """A `<` before a space or `=`, and a `_` inside a word, mean nothing and are left as they are."""
    marked = re.sub(r"[\\`*\[\]|&~$#]|<(?![ =])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", str(cell))
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", marked)


def to_xlsx(rulebase: Rulebase) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        # In a cell that is formatted as text, Excel takes no edit for a formula or a date.
        as_text = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        cards_last = sorted(sheets(rulebase, to_import=True), key=lambda sheet: sheet.is_card)
        for at, sheet in enumerate(cards_last, 1):
            _refuse_size(sheet)
            page = book.add_worksheet(f"{at} " + re.sub(r"[^\w -]|[^\x00-\uffff]", " ", sheet.title)[:25].strip())
            page.write_string(0, 0, " – ".join(filter(None, [rulebase.title, sheet.title])), bold)
            page.write_string(1, 0, sheet.guide)
            page.freeze_panes(4, 1)
            if sheet.is_card:  # locked with no password, only so that no edit is made where it would not count
                page.protect(options={"format_columns": True, "format_rows": True})
                page.fit_to_pages(1, 1)
                page.activate()
            for column, cells in enumerate(zip(sheet.headings, *sheet.rows, strict=True)):
                page.set_column(column, column, min(60, 2 + max(len(str(cell)) for cell in cells)), as_text)
                for row, cell in enumerate(cells, 3):
                    if cell != "":  # plain `write` would take "= yes" for a formula
                        write = page.write_string if isinstance(cell, str) else page.write_number
                        write(row, column, cell, bold if row == 3 else as_text)
    return file.getvalue()


def _refuse_size(sheet: Sheet) -> None:
    for row in sheet.rows:
        if len(row) > MOST_COLUMNS or any(len(str(cell)) > LONGEST_CELL for cell in row):
            raise ExportError(f"the row of {row[0]} is more than an Excel sheet can hold. Export to markdown instead.")
