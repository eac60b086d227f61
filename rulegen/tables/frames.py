"""Data frames of every kind, to polars and back."""

from typing import Any

import polars as pl


def as_polars(frame: Any) -> pl.DataFrame:
    return frame if isinstance(frame, pl.DataFrame) else pl.DataFrame(frame)


def with_columns(original: Any, added: pl.DataFrame) -> Any:
    """The same kind of frame as `original`, which is left untouched, with more columns."""
    if isinstance(original, pl.DataFrame):
        return original.hstack(added)
    if hasattr(original, "iloc"):
        return original.assign(**{column.name: column.to_numpy() for column in added})
    for column in added:
        original = original.append_column(column.name, column.to_arrow())
    return original
