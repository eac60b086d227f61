"""Reading one value for the input that it is given for, by whatever route it came."""

import datetime
import json
import math
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from rulegen.errors import DataError
from rulegen.model import Call, Constant, Input, Rulebase, names_in, walk
from rulegen.model.text import number_text, quoted
from rulegen.values.categories import Categories, categories_of
from rulegen.values.dates import date_readings, has_short_year, time_readings
from rulegen.values.markers import LONE_POINT, USUAL_MISSING, Markers
from rulegen.values.numbers import DECIMAL, GRADE, SECONDS_IN, Limit, in_unit, quantity
from rulegen.values.spelling import folded, tidy

Given = float | str | datetime.date | tuple[str, ...]  # a time is a datetime, and so a date too

NUMBERS = (float, int, Decimal, Fraction)
LARGEST = sys.float_info.max
EPOCH = datetime.datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=datetime.UTC)
EARLIEST_BIRTH = 1910  # of anybody alive
DAYS_A_YEAR = 365
LONGEST_QUOTE = 40
MOST_LISTED = 8
EXPECTED = {
    "date": "a date, such as 2024-01-31",
    "time": "a date with a time of day, such as 2024-01-31 14:30",
    "text": "text",
}


class Reading(NamedTuple):
    """What one value was read as. At most one of `value`, `problem` and `limit` is set, and none if it is missing."""

    value: Given | None = None
    problem: str | None = None
    as_given: Given | None = None  # for guesses: the value even where it is out of range, or the nearest to a limit
    limit: Limit | None = None

    @property
    def is_missing(self) -> bool:
        return self.value is None and self.problem is None and self.limit is None


class _UnclearError(Exception):
    """Text has two readings, and a case has no other cells to tell them apart."""


class Reader:
    """Reads the values of one input. `missing` is the rulebase's markers, if not the usual ones.

    A date that `may_be_old`, as a date of birth may, could lie in the last century as well as in this.
    """

    def __init__(self, declared: Input, missing: Sequence[str] | None = None, *, may_be_old: bool = False) -> None:
        self.declared = declared
        self._may_be_old = may_be_old
        self._missing = USUAL_MISSING if missing is None else missing

    @cached_property
    def markers(self) -> Markers:
        """The rulebase's markers of missing values, and the input's own. A declared category beats them."""
        return Markers([*self._missing, *self.declared.missing])

    @cached_property
    def _categories(self) -> Categories:
        return categories_of(self.declared.categories)

    def read(self, raw: object) -> Reading:
        if (raw := plain(raw)) is None:
            return Reading()
        try:
            value = self._value(raw)
        except _UnclearError as unclear:
            return self._invalid(f"{_cited(raw)} could be {unclear}")
        if self._means_missing(raw, value):
            return Reading()
        if value is None and isinstance(raw, str) and tidy(raw) == LONE_POINT:
            return Reading()
        if value is None:
            return self._invalid(f"{_cited(raw)} is not {self._expected()}{self._remedy(raw)}")
        return self._within_range(value)

    def _value(self, raw: object) -> Given | Limit | None:
        kind = self.declared.kind
        if kind == "category":
            return self._categories.match(raw)
        if kind == "set":
            return self._categories.ticked(raw)
        if kind == "number":
            return _number(raw, self.declared.unit or "")
        if kind == "text":
            return _text(raw)
        day = _date(raw) if kind == "date" else _time(raw)
        if day and isinstance(raw, str) and has_short_year(tidy(raw)):
            day = _only({str(each.year): each for each in self.centuries(day)})
        return day

    def centuries(self, day: datetime.date) -> list[datetime.date]:
        """The days that one with a two-digit year could be. The input's range may rule either century out."""
        days = [day]
        with suppress(ValueError):  # 29 February 1900
            days.insert(0, day.replace(year=day.year + (100 if day.year < 2000 else -100)))
        if self.declared.range:
            low, high = map(day_of, self.declared.range)
            days = [each for each in days if low <= day_of(each) <= high] or [day]
        is_in_doubt = self._may_be_old and day.year - 100 >= EARLIEST_BIRTH
        return days if is_in_doubt else days[-1:]

    def _means_missing(self, raw: object, value: Given | Limit | None) -> bool:
        if not self.declared.categories:
            return self._is_marker(raw) or self._is_marker(value)
        # A marker that is itself declared is a category. But the marker NA is not a way to spell the category Na.
        matched = value if isinstance(value, tuple) else (value,)
        return self._is_marker(raw) and not any(map(self._is_marker, matched))

    def _is_marker(self, value: object) -> bool:
        if isinstance(value, str | bool):
            return str(value) in self.markers
        if isinstance(value, datetime.date):
            return _date(value) in self.markers.days
        return isinstance(value, NUMBERS) and value in self.markers.numbers

    def _within_range(self, value: Given | Limit) -> Reading:
        as_given = value.nearest if isinstance(value, Limit) else value
        if self.declared.range:
            low, high = self.declared.range
            least, most = value.bounds if isinstance(value, Limit) else [as_number(value)] * 2
            if most < as_number(low) or least > as_number(high):
                return self._invalid(f"{shown(value)} is out of range ({shown(low)} to {shown(high)})", as_given)
        return Reading(None, None, as_given, value) if isinstance(value, Limit) else Reading(value, None, value)

    def _invalid(self, cause: str, as_given: Given | None = None) -> Reading:
        return Reading(None, f"check {self.declared.name}: {cause}", as_given)

    def _remedy(self, raw: object) -> str:
        """What to do about a number that has a unit, where the input has none. It is empty for any other value."""
        if self.declared.kind != "number" or self.declared.unit:
            return ""
        text = tidy(raw) if isinstance(raw, str) else ""
        _, readings, unit = quantity(text)
        if isinstance(raw, datetime.timedelta | datetime.time) or (readings and unit not in text):
            return ". The rules name no unit of time: give a plain number in the one that they mean"
        return f". The rules name no unit: if they mean {unit}, leave the unit off" if readings and unit else ""

    def _expected(self) -> str:
        declared = self.declared
        if declared.kind == "number":
            return f"a number in {declared.unit}" if declared.unit else "a number"
        if declared.kind in EXPECTED:
            return EXPECTED[declared.kind]
        listed = ", ".join(declared.categories[:MOST_LISTED]) + ", …" * (len(declared.categories) > MOST_LISTED)
        return f"one of {listed}" if declared.kind == "category" else f"a choice among {listed}"


def readers(rulebase: Rulebase) -> dict[str, Reader]:
    """A reader for each input, by name, that knows the rulebase's markers."""
    old = old_dates(rulebase)
    return {each.name: Reader(each, rulebase.missing, may_be_old=each.name in old) for each in rulebase.inputs}


def old_dates(rulebase: Rulebase) -> set[str]:
    """The date inputs that the rules count years from, or compare with a day in the last century."""
    dates = {each.name for each in rulebase.inputs if each.kind in ("date", "time")}
    if not dates:
        return dates
    old: set[str] = set()
    for formula in rulebase.nodes:
        nodes = list(walk(formula))
        constants = [node.value for node in nodes if isinstance(node, Constant)]
        if any(isinstance(each, datetime.date) and each.year < 2000 for each in constants):
            old.update(names_in(formula))
        counts_years = any(isinstance(each, float | int) and each >= DAYS_A_YEAR for each in constants)
        spans = ("years_between", "days_between") if counts_years else ("years_between",)
        starts = (node.arguments[0] for node in nodes if isinstance(node, Call) and node.function in spans)
        old.update(name for start in starts for name in names_in(start))
    return old & dates


def _without_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A JSON object, for a decoder's `object_pairs_hook`. By itself the decoder would let the last value win."""
    found = dict(pairs)
    if len(found) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise DataError(f"{key!r} is given twice. Keep one of them.")
    return found


JSON_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)  # `json.loads` would make one for each case


def read_value(declared: Input, raw: object, missing: Sequence[str] | None = None) -> Reading:
    """The reading of a single value. Where there are many, keep a Reader."""
    return Reader(declared, missing).read(raw)


def as_number(value: Any) -> float:
    """The number that rules compute with: a date's count of days, or a time's seconds since 1970."""
    if isinstance(value, datetime.datetime):
        return (value - (EPOCH if value.utcoffset() is None else UTC_EPOCH)).total_seconds()
    return float(value.toordinal() if isinstance(value, datetime.date) else value)


def day_of(time: Any) -> datetime.date:
    """The day on which a time falls by its own clock, which need not be that of UTC."""
    return datetime.date(time.year, time.month, time.day)


def shown(value: object) -> str:
    """A value for people, in a spelling that reads back as the same value."""
    if isinstance(value, tuple):
        return "; ".join(value) or "none"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "auto" if value.second or value.microsecond else "minutes")
    return number_text(value) if isinstance(value, float | int) else str(value)


def plain(raw: Any) -> object:
    """Python's own form of a numpy, pandas or polars value, and None for every kind of null."""
    if isinstance(raw, float):
        return None if math.isnan(raw) else float(raw)
    if isinstance(raw, str):
        return str.__str__(raw)  # the text itself, also of an enum
    if isinstance(raw, list | tuple | set | frozenset):
        return [plain(each) if not isinstance(each, list | tuple) else each for each in raw]
    if type(raw).__module__ == "numpy" and getattr(raw, "ndim", None) == 0:
        return _from_numpy(raw)
    if len(getattr(raw, "shape", ())) == 1:
        return plain(list(raw))
    is_null = raw.is_nan() if isinstance(raw, Decimal) else type(raw).__name__ in ("NAType", "NaTType")
    return None if is_null else raw


def _from_numpy(scalar: Any) -> object:
    if scalar.dtype.kind == "f":
        return plain(float(str(scalar)))  # by its shortest digits, so that 5.3 in 32 bits is 5.3
    is_too_fine = scalar.dtype.kind in "Mm" and isinstance(scalar.item(), int)  # nanoseconds, as pandas has them
    return (scalar.astype(f"{scalar.dtype.kind}8[us]") if is_too_fine else scalar).item()


def _number(raw: object, unit: str) -> float | Limit | None:
    if isinstance(raw, Limit):
        return raw
    if isinstance(raw, str):
        if not DECIMAL.fullmatch(raw.strip()):
            return _typed_number(tidy(raw), unit)
        raw = float(raw)
    if isinstance(raw, datetime.time):
        since_midnight = datetime.datetime.combine(EPOCH, raw, None) - EPOCH
        return _duration(since_midnight, unit)
    if isinstance(raw, datetime.timedelta):
        return _duration(raw, unit)
    if not isinstance(raw, NUMBERS) or isinstance(raw, bool):
        return None
    return float(raw) if -LARGEST <= raw <= LARGEST else None


def _typed_number(text: str, unit: str) -> float | Limit | None:
    comparator, readings, _ = quantity(text, unit)
    if GRADE.fullmatch(text):
        raise _UnclearError(f"{shown(_only(readings))} or a grade. Write it as a plain number")
    if "." in text and len(readings) > 1:  # a point alone is a decimal one, as in a file with commas between cells
        del readings["comma"]
    number: float | None = _only(readings)
    return Limit(comparator, number) if comparator and number is not None else number


def _duration(duration: datetime.timedelta, unit: str) -> float | None:
    return in_unit(duration, folded(unit)) if folded(unit) in SECONDS_IN else None


def _date(raw: object) -> datetime.date | None:
    if isinstance(raw, datetime.date):
        return day_of(raw)
    day: datetime.date | None = _only(date_readings(_text(raw) or ""))
    return day


def _time(raw: object) -> datetime.datetime | None:
    if isinstance(raw, datetime.datetime):
        raw = raw.isoformat()
    moment: datetime.datetime | None = _only(time_readings(_text(raw) or ""))
    return moment


def _text(raw: object) -> str | None:
    """The value as tidy text. A code may arrive as a number, from JSON or a spreadsheet."""
    if isinstance(raw, str):
        return tidy(raw)
    if isinstance(raw, bool):
        return str(raw).lower()
    if not isinstance(raw, float | int | Decimal) or not -LARGEST <= raw <= LARGEST:
        return None
    return number_text(raw) if isinstance(raw, float) else str(raw)


def _only(readings: dict[str, Any]) -> Any:
    if len(readings) > 1:
        raise _UnclearError(" or ".join(map(shown, readings.values())) + ". Write it as one of those")
    return next(iter(readings.values()), None)


def _cited(raw: object) -> str:
    if isinstance(raw, bool):
        return str(raw).lower()
    text = number_text(raw) if isinstance(raw, float) else str(Decimal(raw) if isinstance(raw, int) else raw)
    text = text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…"
    return quoted(text) if isinstance(raw, str) else text
