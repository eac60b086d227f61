"""A long CSV file's plain numbers, parsed straight to numbers: holding them as text first doubles time and memory."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from rulegen.tables.inference.box_columns import may_be_numbered_boxes
from rulegen.tables.inference.kinds import ANY_CODE, may_be_dotted_codes
from rulegen.tables.inference.number_columns import DECIMAL_COMMA, DECIMAL_POINT
from rulegen.tables.table import DecimalMark
from rulegen.values.markers import Markers
from rulegen.values.numbers import number_readings

SAMPLE_CELLS = 20_000
FEWEST_ROWS = 15
LONG_CODE = 1e15
CACHED_BYTES = 200_000  # scanned at a time, so that the passes stay in the processor's cache
WHOLE = re.compile(r"(-?\d{1,15}\n)+", re.ASCII)  # these are matched against a column's cells, a line each
DECIMALS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(r"(-?\d{1,15}(\.\d+)?([eE][-+]\d+)?\n)+", re.ASCII),
    "comma": re.compile(r"(-?\d{1,15}(,\d+)?([eE][-+]\d+)?\n)+", re.ASCII),
}
CERTAIN_COMMA = re.compile(DECIMAL_COMMA, re.MULTILINE)
CERTAIN_POINT = re.compile(DECIMAL_POINT, re.MULTILINE)


class NotPlainError(Exception):
    """A later cell is not the plain number that the first block led us to expect, so the file is read again as text."""


class Shortcut:
    """Guesses from the first rows which columns hold nothing but numbers and markers, and holds each block to it."""

    def __init__(self, names: Sequence[str], rows: Sequence[Sequence[str]], separator: str, markers: Markers) -> None:
        self._names = names
        self._separator = separator
        self._markers = markers
        self._is_first_block = True
        rows = rows[: max(FEWEST_ROWS, SAMPLE_CELLS // len(names))]
        samples = [set(cells) - {""} for cells in zip_longest(*rows, fillvalue="")][: len(names)]
        # polars takes one marker for a column, and is slowed by each that it must look for.
        words = {marker for marker in markers.given if not number_readings(marker)}
        self._null_values = {place: min(seen) for place, cells in enumerate(samples) if (seen := cells & words)}
        samples = [cells - words for cells in samples]
        self.mark_shown = _mark_shown(samples)
        self._mark: DecimalMark | None = "point" if separator == "," else self.mark_shown
        guesses = {place: self._guess(names[place], cells) for place, cells in enumerate(samples)}
        self._types = {place: dtype for place, dtype in guesses.items() if dtype is not None}

    def _guess(self, name: str, cells: set[str]) -> pl.DataType | None:
        lines = "\n".join(cells) + "\n"
        if WHOLE.fullmatch(lines):
            return pl.Int64()
        if self._mark and DECIMALS[self._mark].fullmatch(lines) and not may_be_dotted_codes(name, cells):
            return pl.Float64()
        return None

    def read(self, data: bytes, width: int) -> list[pl.Series] | None:
        """The block with its numbers parsed, or None if that fails or might have hidden something."""
        types = dict(self._types)  # another thread may be revising them
        try:
            columns = pl.read_csv(
                data,
                has_header=False,
                separator=self._separator,
                schema={str(place): types.get(place, pl.String()) for place in range(width)},
                null_values={str(place): marker for place, marker in self._null_values.items() if place in types}
                or None,
                decimal_comma=self._mark == "comma",
            ).get_columns()
        except pl.exceptions.PolarsError:
            return None
        if doubts := self._doubts(data):
            texts = (column.str.join("\n").item() for column in columns if column.dtype == pl.String)
            if doubts != sum(self._doubts(text.encode()) for text in texts):
                return None
        greatest = (column.max() for column in columns if column.dtype.is_integer())
        return None if any(isinstance(most, int) and most >= LONG_CODE for most in greatest) else columns

    def _doubts(self, data: bytes) -> int:
        """How many leading zeros and bare exponents there are, and points where the decimal mark is a comma."""
        count = data.count(b".") if self._mark == "comma" else 0
        whole = np.frombuffer(data, np.uint8)
        count += re.match(rb"0\d", data) is not None
        for start in range(0, len(whole), CACHED_BYTES):
            part = whole[start : start + CACHED_BYTES + 2]
            before, letter, after = part[:-2], part[1:-1], part[2:]
            starts_cell = (before <= ord('"')) | (before == ord(self._separator))  # line ends and spaces sort low
            is_doubt = (starts_cell & (letter == ord("0"))) | (letter == ord("E"))
            count += int(np.count_nonzero(is_doubt & (after - np.uint8(ord("0")) <= 9)))
        return count

    def applied(self, columns: list[pl.Series]) -> list[pl.Series]:
        """The block with numbers in each column that should have them. Only the first may give a column up."""
        columns = list(columns)
        for place in list(self._types):
            if columns[place].dtype != pl.String:
                continue
            if (numbers := self._numbers(place, columns[place])) is not None:
                columns[place] = numbers
                self._types[place] = numbers.dtype
            elif self._is_first_block:
                del self._types[place]
            else:
                raise NotPlainError
        self._is_first_block = False
        return columns

    def _numbers(self, place: int, text: pl.Series) -> pl.Series | None:
        if text.str.contains(ANY_CODE + r"|\." * (self._mark == "comma")).any():
            return None
        numbers = text.cast(self._types[place], strict=False)
        if numbers.null_count() == text.null_count():
            return numbers
        if self._mark:
            numerals = text.str.replace(",", ".", literal=True) if self._mark == "comma" else text
            decimals = numerals.cast(pl.Float64, strict=False)
            if decimals.count() > numbers.count():
                if may_be_dotted_codes(self._names[place], set(text.drop_nulls().unique().head(100))):
                    return None
                numbers = decimals
        others = text.filter(numbers.is_null()).drop_nulls().unique().to_list()
        if not all(cell in self._markers for cell in others):
            return None
        if others:
            self._null_values = {place: min(others)} | self._null_values
        return numbers


def _mark_shown(samples: Sequence[set[str]]) -> DecimalMark | None:
    """The decimal mark, if there is no doubt of it."""
    lines = "\n".join(chain.from_iterable(samples))
    commas = (match[0] for match in CERTAIN_COMMA.finditer(lines)) if "," in lines else ()
    has_comma = not all(map(may_be_numbered_boxes, commas))
    has_point = "." in lines and CERTAIN_POINT.search(lines) is not None
    if has_comma == has_point:
        return None
    return "comma" if has_comma else "point"
