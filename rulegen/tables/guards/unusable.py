"""Columns that no rule should test."""

from collections.abc import Collection

import polars as pl

from rulegen.errors import DataError
from rulegen.tables.guards.column_views import comparable, sample_of
from rulegen.tables.guards.identifiers import Identifiers
from rulegen.tables.limits import MAX_CATEGORIES
from rulegen.tables.table import type_option


def unusable_columns(
    frame: pl.DataFrame, target: str, keep: Collection[str] = (), *, ask: bool = False
) -> dict[str, str]:
    """The columns to leave out, with the reason. Those in `keep` are left out only if they are empty.

    A column that could as well be an identifier as an input stays, or with `ask` raises a DataError.
    """
    boxes = {name for name, dtype in frame.schema.items() if dtype.is_nested()}
    frame = comparable(frame)
    identifiers = Identifiers(frame, target)
    reasons = {}
    varied = []
    for column, sample in zip(frame, sample_of(frame), strict=True):
        if column.name == target:
            continue
        if not column.count():
            reasons[column.name] = "is empty"
        elif column.name not in keep and sample.min() == sample.max() and column.min() == column.max():
            reasons[column.name] = "has only one value"
        else:
            varied.append((column, sample))
    for column, sample in varied:
        if column.name in boxes:
            continue
        role = "input" if column.name in keep else identifiers.role(column, sample, is_sole=len(varied) == 1)
        if role == "identifier":
            reasons[column.name] = "looks like an identifier or a row number"
        elif role == "either" and ask:
            raise DataError(_question(column))
        elif column.dtype == pl.String and sample.n_unique() > len(sample) / 4 and column.n_unique() > MAX_CATEGORIES:
            reasons[column.name] = f"is past the limit of {MAX_CATEGORIES:,} categories"
    return reasons


def _question(column: pl.Series) -> str:
    name = column.name
    kind = "category" if column.dtype == pl.String else "number"
    repeats = column.drop_nulls().n_unique() < column.count()
    return (
        f"{name!r} could be an identifier or an input, and the rules would differ. "
        f"If it only tells {'whose row it is' if repeats else 'the rows apart'}, "
        f'add {"--group" if repeats else "--ignore"} "{name}". If rules may test it, add {type_option(name, kind)}.'
    )
