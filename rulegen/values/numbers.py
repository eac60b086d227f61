"""Numbers as people type them: with either decimal mark, with a unit, or as a laboratory's limit.

1,234 has two readings, one under each convention. A cell that has only one shows which convention its file follows.
"""

import datetime
import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from rulegen.model.text import number_text
from rulegen.values.spelling import TYPOGRAPHY, folded

ANY = "any"  # the convention of a cell that reads alike under all

DECIMAL = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_NUMBER = r"(\d*|[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}})(?:{1}(\d*))?(e[+-]?\d+)?"
NUMBERS = {
    "point": re.compile(_NUMBER.format("[, ']", r"\."), re.ASCII | re.IGNORECASE),
    "comma": re.compile(_NUMBER.format("[. ']", ","), re.ASCII | re.IGNORECASE),
}
SIGNED = re.compile(r"-(.+)|\((.+)\)|(.+)-|\+?(.*)", re.DOTALL)  # the first three are negative
GRADE = re.compile(r"\d\d?-|\(\d\d?\)")  # or else a negative amount, as ledgers write one
CURRENCY_FIRST = re.compile(r"([-+(]?) ?([$€£¥]) ?(.+)")
UNIT_LAST = re.compile(r"(.*\d)\s?((?:[^\W\d]|[%°$€£¥])(?:[^\W\d]|[/%°]|[23]$){0,11})")
CLOCK = re.compile(r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s?([ap]m)?", re.ASCII | re.IGNORECASE)

Side = Literal["<", "<=", ">", ">="]
SIDES: dict[str, Side] = {"<=": "<=", ">=": ">=", "≤": "<=", "≥": ">=", "≦": "<=", "≧": ">=", "<": "<", ">": ">"}

HOURS = "h"  # the unit of clock times and durations in files
SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys([HOURS, "hr", "hrs", "hour", "hours"], 3_600),
    **dict.fromkeys(["d", "day", "days"], 86_400),
    **dict.fromkeys(["wk", "week", "weeks"], 604_800),
}

OTHER_SPELLINGS = {
    **dict.fromkeys(["y", "yr", "yrs", "year"], "years"),
    **dict.fromkeys(["mo", "mos", "month"], "months"),
    "percent": "%",
}

Read = TypeVar("Read")


@dataclass(frozen=True, slots=True)
class Limit:
    """A laboratory's limit, such as `<0.01`: a number that is known only by its bounds."""

    comparator: Side
    number: float

    @property
    def nearest(self) -> float:
        """The closest float to `number` that the value can be. It stands for the value in a guess and in learning."""
        if self.comparator in ("<=", ">="):
            return self.number
        return math.nextafter(self.number, -math.inf if self.comparator == "<" else math.inf)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest float that the value can be."""
        return (-math.inf, self.nearest) if self.comparator[0] == "<" else (self.nearest, math.inf)

    def __str__(self) -> str:
        return self.comparator + number_text(self.number)


class Quantity(NamedTuple):
    """The parts of a cell such as `<0.5 mg`. It has no readings if it is no number."""

    comparator: Side | None
    readings: dict[str, float]  # by convention
    unit: str


def quantity(text: str, unit: str | None = None) -> Quantity:
    """Take a tidy cell apart. If `unit` is given, the cell may carry that one or none; "" allows none."""
    sign = next((sign for sign in SIDES if text.startswith(sign)), "")
    text = text.removeprefix(sign).lstrip()
    if readings := number_readings(text):
        return Quantity(SIDES.get(sign), readings, "")
    if (clock := clock_time(text)) is not None:
        is_wanted = unit is None or is_same_unit(unit, HOURS)
        return Quantity(SIDES.get(sign), {ANY: in_unit(clock, HOURS)} if is_wanted else {}, unit or HOURS)
    numeral, own = _split_unit(text, unit)
    fits = unit is None or is_same_unit(own, unit)
    return Quantity(SIDES.get(sign), number_readings(numeral) if fits else {}, own)


def is_same_unit(one: str, other: str) -> bool:
    """Whether two spellings are of one unit, as `µmol/L` and `umol/l` are, or `yrs` and `years`."""
    return _unit_key(one) == _unit_key(other)


def _unit_key(unit: str) -> str | int:
    key = re.sub(r"[ ^°]", "", folded(unit)).replace("μ", "u").replace("mcg", "ug")
    return SECONDS_IN.get(key) or OTHER_SPELLINGS.get(key) or key or unit


def _split_unit(text: str, expected: str | None) -> tuple[str, str]:
    if expected and text.endswith(expected):
        return text.removesuffix(expected).rstrip(), expected
    if match := CURRENCY_FIRST.fullmatch(text):
        return match[1] + match[3], match[2]
    if match := UNIT_LAST.fullmatch(text):
        is_grade = len(match[2]) == 1 and match[2].isalpha() and match[2] not in "gmshlL"  # such as 2A
        if not is_grade:
            return match[1], match[2]
    return text, ""


def number_readings(text: str) -> dict[str, float]:
    """What a bare numeral means under each convention that it fits."""
    if not text.isascii():
        if any(letter.isdigit() and not letter.isdecimal() for letter in text):  # 10³ must not become 103
            return {}
        text = unicodedata.normalize("NFKC", text).translate(TYPOGRAPHY).strip()
    signed = SIGNED.fullmatch(text)
    assert signed and signed.lastindex
    readings = {}
    for convention, pattern in NUMBERS.items():
        if (match := pattern.fullmatch(signed[signed.lastindex])) and (match[1] or match[2]):
            whole = re.sub(r"\D", "", match[1])
            number = float(f"{whole}.{match[2] or 0}{match[3] or ''}")
            if math.isfinite(number):
                readings[convention] = number if signed.lastindex == 4 else -number
    return merged(readings)


def merged(readings: dict[str, Read]) -> dict[str, Read]:
    """The readings, as one under ANY if both conventions agree: such a cell shows nothing about its file."""
    values = list(readings.values())
    return {ANY: values[0]} if len(values) == 2 and values[0] == values[1] else readings


def clock_time(text: str) -> datetime.timedelta | None:
    """The time since midnight of `8:30 pm`, or the length of `36:15:00`."""
    if not (match := CLOCK.fullmatch(text)):
        return None
    sign, hours, minutes, seconds, half = match.groups("")
    if half and int(hours) > 12:
        return None
    hours_of_day = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    duration = datetime.timedelta(hours=hours_of_day, minutes=int(minutes), seconds=float(seconds or 0))
    return -duration if sign else duration


def in_unit(duration: datetime.timedelta, unit: str) -> float:
    """The duration as a number of `unit`, which is one of SECONDS_IN."""
    return duration / datetime.timedelta(seconds=SECONDS_IN[unit])
