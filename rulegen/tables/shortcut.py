"""A long CSV file's plain numbers, parsed straight to floats: holding them as text first doubles time and memory."""

import polars as pl

from rulegen.tables.values import CODE

SAMPLE_ROWS = 5_000


class NotPlainError(Exception):
    """A later cell belied the first block, so the file must be read again as text."""


class Shortcut:
    """Learns from the first block which columns hold nothing but numbers and markers."""

    def __init__(self, first: list[pl.Series], markers: list[str]) -> None:
        self._markers = markers
        self.markers_seen: set[str] = set()  # polars is slowed by each marker that it must look for
        self.places = {place for place, column in enumerate(first) if self._is_plain(column.head(SAMPLE_ROWS))}

    def _is_plain(self, text: pl.Series) -> bool:
        text = text.filter(~text.is_in(self._markers)).drop_nulls()
        if text.is_empty() or text.cast(pl.Float64, strict=False).has_nulls():
            return False
        widths = text.str.len_bytes().unique()
        has_fixed_width = len(widths) == 1 and widths[0] > 2 and "." not in text[0]  # so codes like 007 may follow
        return not has_fixed_width and not text.str.contains(CODE).any()

    def applied(self, columns: list[pl.Series]) -> list[pl.Series]:
        return [self._floats(column) if place in self.places else column for place, column in enumerate(columns)]

    def _floats(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column
        numbers = column.cast(pl.Float64, strict=False)
        if numbers.null_count() > column.null_count():
            others = set(column.filter(numbers.is_null()).str.strip_chars().unique().drop_nulls()) - {""}
            if not others <= set(self._markers):
                raise NotPlainError
            self.markers_seen |= others
        return numbers
