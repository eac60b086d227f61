"""What a sheet says about its cells besides their values. Rows and columns count from 0."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from rulegen.errors import DataError
from rulegen.tables.limits import MAX_WORKBOOK_CELLS, check_limit

SMALL_AREA = 1_000_000  # cells, which are cheap to hold even if blank
SPARSEST = 100  # cells of area for each filled one, past which a larger sheet is a small table and a stray cell
LITERAL_IN_A_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
WORDING = re.compile(r"[^\W\d]|[<>=≤≥≠+]")

Place = tuple[int, int]


@dataclass
class Markup:
    percentages: list[Place] = field(default_factory=list)  # shown as a hundred times their value
    worded: dict[Place, str] = field(default_factory=dict)  # number formats that show words or signs, such as ">="0
    uncalculated: list[Place] = field(default_factory=list)  # formulas with no result yet
    hidden_rows: set[int] = field(default_factory=set)
    merges: list[tuple[Place, Place]] = field(default_factory=list)  # first and last cell, if calamine gives none

    def add_format(self, place: Place, number_format: str) -> None:
        if is_percentage(number_format):
            self.percentages.append(place)
        if is_worded(number_format):
            self.worded[place] = number_format


class Extent:
    """How far a sheet's filled cells reach. It is held in memory as a full rectangle from A1."""

    def __init__(self, sheet: str) -> None:
        self._sheet = sheet
        self._filled = 0
        self._lowest = (0, 0)
        self._rightmost = (0, 0)

    def add(self, place: Place, count: int = 1) -> None:
        """Count filled cells, the last of which is at `place`."""
        self._filled += count
        if place[0] > self._lowest[0]:
            self._lowest = place
        if place[1] > self._rightmost[1]:
            self._rightmost = place

    def check(self) -> None:
        area = (self._lowest[0] + 1) * (self._rightmost[1] + 1)
        if is_too_sparse(area, self._filled):
            far = " and ".join(dict.fromkeys(map(cell_name, (self._lowest, self._rightmost))))
            raise DataError(
                f"the limit is {SPARSEST} blank cells for each filled one, and the sheet {self._sheet!r} reaches as "
                f"far as {far}. Delete the stray cells, or save the table as CSV."
            )
        check_limit(area, MAX_WORKBOOK_CELLS, "cells in a sheet", "Save it as CSV.")


def is_too_sparse(area: int, filled: int) -> bool:
    return area > max(SMALL_AREA, SPARSEST * filled)


def is_percentage(number_format: str) -> bool:
    """Whether a number format shows a hundred times the value. A % in quotes is only printed after the number."""
    return "%" in LITERAL_IN_A_FORMAT.sub("", number_format)


def is_worded(number_format: str) -> bool:
    """Whether a format shows words or signs that the cell's value lacks. A currency's symbol is neither."""
    literals = [each for each in LITERAL_IN_A_FORMAT.findall(number_format) if each[0] in '"\\']
    signs = re.findall(r"[<>=≤≥≠]|(?<![eE])\+", LITERAL_IN_A_FORMAT.sub("", number_format))
    return any(map(WORDING.search, literals + signs))


def telling_styles(number_formats: Iterable[str]) -> dict[int, str]:
    """Given the number format of each style, those that show a percentage or words, by the style's number."""
    return {style: each for style, each in enumerate(number_formats) if is_percentage(each) or is_worded(each)}


def cell_name(place: Place) -> str:
    row, column = place
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters = chr(ord("A") + letter) + letters
        column -= 1
    return f"{letters}{row + 1}"
