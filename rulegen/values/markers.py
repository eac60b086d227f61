"""The values that mean "missing"."""

from collections.abc import Iterable

from rulegen.values.dates import date_readings
from rulegen.values.numbers import DECIMAL, number_readings
from rulegen.values.spelling import folded

USUAL_MISSING = ("NA", "N/A", "#N/A", "NaN", "NULL", "?")
LONE_POINT = "."  # as SAS, SPSS and Stata write a missing number or date; among words it may be a value
SODIUM = "Na"


class Markers:
    """The markers of missing values: a blank, words in any letter case, and numbers or dates however written."""

    def __init__(self, markers: Iterable[str]) -> None:
        self.given = tuple(markers)
        self.texts = frozenset(["", *map(folded, self.given)])
        self.numbers = frozenset(next(iter(each.values())) for each in map(number_readings, self.given) if each)
        self.days = frozenset(day for each in map(date_readings, self.given) for day in each.values())

    def __contains__(self, cell: str) -> bool:
        if cell.strip() == SODIUM:
            return SODIUM in self.given
        if self.numbers and DECIMAL.fullmatch(cell.strip()):
            return float(cell) in self.numbers
        return folded(cell) in self.texts
