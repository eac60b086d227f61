"""The rows of a sheet that are no cases: blank ones, and the totals and remarks at its foot."""

import math
import re
from dataclasses import replace
from functools import partial
from itertools import product, takewhile
from typing import cast

import polars as pl

from rulegen.advice.names import SUMMARY
from rulegen.model.text import plural
from rulegen.tables.formats.header import HEAD_ROWS, REMARK, blanks
from rulegen.tables.table import Table, cited

FOOT_ROWS = 12
ROUNDING = {"sum": 1e-4, "mean": 1e-2}


def without_blank_rows(table: Table, *, keep_inner: bool) -> Table:
    blank = pl.repeat(True, table.frame.height, eager=True)
    for column in table.frame:
        if not (blank := blank & blanks(column)).any():
            return table
    if keep_inner:
        blank = blank.reverse().cum_min().reverse()
    return _without(table, blank, f"{plural(int(blank.sum()), 'blank row')} skipped.") if blank.any() else table


def without_footer(table: Table) -> Table:
    """The table without the remarks at its foot, and the totals or means above those."""
    frame = table.frame
    foot = range(max(frame.height - FOOT_ROWS, 2), frame.height)
    end = frame.height - len(list(takewhile(partial(_is_remark, frame), reversed(foot))))
    labelled = list(takewhile(partial(_summary_label, frame), reversed(range(foot.start, end))))
    end = next((row for row in reversed(labelled) if _sums_up(frame, range(row, end))), end)
    if end == frame.height:
        return table
    first = cited(next(cell for cell in frame.row(end) if isinstance(cell, str) and cell.strip()))
    note = f"{plural(frame.height - end, 'row')} of totals or remarks skipped at the foot, from {first}."
    return _without(table, pl.int_range(frame.height, eager=True) >= end, note)


def _is_remark(frame: pl.DataFrame, row: int) -> bool:
    """Whether a row has only a sentence in its first cell, in a column that does not hold sentences."""
    first, *others = (str(cell).strip() if cell is not None else "" for cell in frame.row(row))
    if not others or any(others) or not REMARK.search(first):
        return False
    above = frame[: min(max(frame.height - FOOT_ROWS, 2), HEAD_ROWS), 0]
    return not any(REMARK.search(str(cell)) for cell in above)


def _summary_label(frame: pl.DataFrame, row: int) -> re.Match[str] | None:
    """A word such as Total, alone among numbers, unless it is one of its column's categories."""
    cells = enumerate(frame.row(row))
    words = [(place, cell) for place, cell in cells if isinstance(cell, str) and cell.strip()[:1].isalpha()]
    if len(words) != 1:
        return None
    place, word = words[0]
    label = SUMMARY.fullmatch(word.strip())
    return label if label and word not in frame[:row, place].to_list() else None


def _sums_up(frame: pl.DataFrame, rows: range) -> bool:
    """Whether one of the rows holds the sum or the mean that it claims to, of a column above them all."""
    claims = {row: label.lastgroup for row in rows if (label := _summary_label(frame, row)) and label.lastgroup}
    for column, mark in product(frame if claims else (), ".,"):
        is_plain = column.dtype == pl.String or column.dtype.is_numeric()
        text = column.cast(pl.String) if is_plain else pl.Series([*map(str, column.to_list())])
        numbers = text.str.replace_all(f"[^-0-9{mark}]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
        for row, claim in claims.items():
            above = numbers[: rows.start]
            found = above.sum() if claim == "sum" else above.n_unique() > 1 and above.mean()
            if numbers[row] and found and math.isclose(cast(float, found), numbers[row], rel_tol=ROUNDING[claim]):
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
