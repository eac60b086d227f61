"""Codes for "missing", such as -7 and -8, in a column whose blanks are informative. Each may mean something else.

A card tests them as numbers, so they stay in the frame. To every other form they are markers, like any blank.
"""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from rulegen.learning.options import Options
from rulegen.model import Rulebase
from rulegen.tables import Table
from rulegen.values.markers import Markers


def with_informative_codes(table: Table, options: Options, skip: Collection[str]) -> Table:
    """The table, with the codes that were read as blanks put back in its informative columns of numbers."""
    restored = []
    for column in table.frame:
        name = column.name
        if name in skip or not (options.is_informative(name) and column.dtype.is_numeric() and column.has_nulls()):
            continue
        if (codes := _codes(table, name)) and name in table.cells:
            given = table.cells[name].cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
            restored.append(column.cast(pl.Float64).fill_null(given.set(~given.is_in(codes).fill_null(False), None)))
    return replace(table, frame=table.frame.with_columns(restored)) if restored else table


def codes_apart(cells: pl.Series, table: Table) -> tuple[pl.Series, pl.Series | None]:
    """A column with its codes blank again; and those codes alone, if it has any."""
    if not cells.dtype.is_float() or not (is_code := cells.is_in(_codes(table, cells.name)).fill_null(False)).any():
        return cells, None
    return cells.set(is_code, None), cells.set(~is_code, None)


def as_read_by(rulebase: Rulebase, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with those codes blank that the rulebase takes for markers."""
    numbers = [each for each in rulebase.inputs if each.name in frame and frame[each.name].dtype.is_float()]
    markers = {each.name: Markers([*(rulebase.missing or ()), *each.missing]).numbers for each in numbers}
    return frame.with_columns(pl.col(name).replace(dict.fromkeys(codes)) for name, codes in markers.items() if codes)


def _codes(table: Table, name: str) -> list[float]:
    return [float(each) for each in Markers([*(table.missing or ()), *table.markers.get(name, ())]).numbers]
