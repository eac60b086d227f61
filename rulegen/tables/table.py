"""What reading a table takes, and what it gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import polars as pl

    from rulegen.model import Kind

USUAL_MISSING = ("NA", "N/A", "NaN", "NULL", "?")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Each field has the name of the command's option."""

    missing: Sequence[str] | None = None  # replaces the usual markers; a blank cell is always missing
    types: Mapping[str, Kind] = field(default_factory=dict)
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy"] | None = None


@dataclass(frozen=True)
class Table:
    """A table, or one batch of its rows."""

    frame: pl.DataFrame  # numbers as Float64 or Int64, categories as String, dates as Date
    cells: pl.DataFrame  # the same rows as the source holds them, for passing through
    notes: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    missing: tuple[str, ...] | None = None  # the markers that were used, if not the usual ones

    def with_columns(self, added: pl.DataFrame) -> Table:
        """The table with results beside its own cells, ready to be written."""
        return replace(self, cells=self.cells.hstack(added))
