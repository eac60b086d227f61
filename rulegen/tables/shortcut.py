"""A long CSV file's plain numbers, parsed straight to floats: holding them as text first doubles time and memory."""

import numpy as np
import polars as pl

from rulegen.tables.values import CODE, starts_whole

SAMPLE_ROWS = 5_000
LONG_CODE = 1e15


class NotPlainError(Exception):
    """A later cell belied the first block, so the file must be read again as text."""


class Shortcut:
    """Learns from the first block which columns hold nothing but numbers and markers."""

    def __init__(self, first: list[pl.Series], markers: list[str]) -> None:
        self._markers = markers
        self.markers_seen: set[str] = set()  # polars is slowed by each marker that it must look for
        samples = (column.head(SAMPLE_ROWS).replace(markers, None).drop_nulls() for column in first)
        plain = {place: text for place, text in enumerate(samples) if _is_plain(text)}
        self._places = set(plain)
        self._whole = {place for place, text in plain.items() if starts_whole(text.cast(pl.Float64))}

    def places_in(self, data: bytes) -> set[int]:
        """The columns to parse as floats. Where a code such as 007 may be among whole numbers, those stay text."""
        return self._places - self._whole if self._whole and _has_leading_zero(data) else self._places

    def applied(self, columns: list[pl.Series]) -> list[pl.Series]:
        floats = [self._floats(column) if place in self._places else column for place, column in enumerate(columns)]
        if any(_has_codes(columns[place]) for place in self._whole):
            raise NotPlainError
        return floats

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


def _is_plain(text: pl.Series) -> bool:
    return not (text.is_empty() or text.cast(pl.Float64, strict=False).has_nulls() or _has_codes(text))


def _has_codes(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return column.str.contains(CODE).any()
    return isinstance(most := column.max(), float) and most >= LONG_CODE


def _has_leading_zero(data: bytes) -> bool:
    """Commas, quotes, spaces and line ends all sort below the point, the minus sign and the digits."""
    text = np.frombuffer(data, np.uint8)
    return data.startswith(b"0") or bool(
        ((text[:-2] <= ord(",")) & (text[1:-1] == ord("0")) & (text[2:] >= ord("0"))).any()
    )
