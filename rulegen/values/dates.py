"""Dates and times as people type them. 01/02/2024 has two readings, by the order of day and month."""

import datetime
import re
from contextlib import suppress
from typing import NamedTuple

from rulegen.values.numbers import ANY, clock_time, merged

MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {month[:size]: number for number, month in enumerate(MONTHS.split(), 1) for size in (3, 4, 9)}

ISO = re.compile(r"\d{4}(-\d\d-\d\d|\d{4}|-?W\d\d(-?\d)?)(\D\d\d.*)?", re.ASCII)
ISO_CLOCK = re.compile(r"[Tt ]\d\d:?\d\d")
YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?")
YEAR_LAST = re.compile(r"(\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d)")
DOTTED = re.compile(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})|(\d\d)\.(\d\d)\.(\d\d)")
DAY_THEN_NAME = re.compile(r"(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]+)[.,]?[-/ ]?(\d{4}|\d\d)")
NAME_THEN_DAY = re.compile(r"([a-z]+)\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
COMPACT_TIME = re.compile(r"(\d{8})(\d{4}|\d{6})([+-]\d{4})?", re.ASCII)  # as HL7 messages have it
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?"
OFFSET = r"Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?"
TIME_OF_DAY = re.compile(rf"(?i)({CLOCK}) ?({OFFSET})?")
DAY_AND_TIME = re.compile(rf"(?i)^(.{{6,40}}?)(?:T|,?\s+|:)({CLOCK} ?(?:{OFFSET})?)$")  # polars reads it too
ONE_DAY = datetime.timedelta(days=1)


class TimeOfDay(NamedTuple):
    since_midnight: datetime.timedelta
    offset: datetime.timedelta | None  # from UTC


def date_readings(text: str) -> dict[str, datetime.date]:
    """The day that a tidy cell names under each convention that it fits, whatever time of day follows."""
    if moment := _iso(text):
        return {ANY: moment.date()}
    if match := DAY_AND_TIME.match(text):
        return date_readings(match[1])
    readings = {}
    for convention, (year, month, day) in _date_parts(text.lower()).items():
        century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900  # as Excel has it
        with suppress(ValueError):
            readings[convention] = datetime.date(century + int(year), month, int(day))
    return merged(readings)


def has_short_year(text: str) -> bool:
    """Whether a tidy cell that is a date has only two digits of its year, which is then read as 1930 to 2029."""
    day = match[1] if (match := DAY_AND_TIME.match(text)) else text
    return any(len(year) == 2 for year, _, _ in _date_parts(day.lower()).values())


def time_readings(text: str) -> dict[str, datetime.datetime]:
    """The time that a tidy cell names under each convention, with any UTC offset. A date alone names none."""
    with suppress(OverflowError):  # a moment past the calendar's ends
        if (moment := _iso(text)) and (ISO_CLOCK.search(text) or COMPACT_TIME.fullmatch(text)):
            return {ANY: _on_the_calendar(moment)}
        if (match := DAY_AND_TIME.match(text)) and (time := time_of_day(match[2])):
            midnight = datetime.time(tzinfo=None if time.offset is None else datetime.timezone(time.offset))
            days = date_readings(match[1]).items()
            moments = {order: datetime.datetime.combine(day, midnight) + time.since_midnight for order, day in days}
            return {order: _on_the_calendar(moment) for order, moment in moments.items()}
    return {}


def time_of_day(text: str) -> TimeOfDay | None:
    """The time since midnight and the UTC offset of text such as 14:30+01:00. 24:00 is the end of the day."""
    match = TIME_OF_DAY.fullmatch(text)
    since_midnight = clock_time(match[1].replace(",", ".").strip()) if match else None
    if match is None or since_midnight is None or since_midnight > ONE_DAY:
        return None
    if match[2] is None:
        return TimeOfDay(since_midnight, None)
    digits = re.sub(r"\D", "", match[2]).ljust(4, "0")
    offset = datetime.timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return TimeOfDay(since_midnight, -offset if match[2][0] == "-" else offset) if offset < ONE_DAY else None


def _on_the_calendar(moment: datetime.datetime) -> datetime.datetime:
    """The moment itself. Raises OverflowError if it lies past the calendar's ends in UTC."""
    moment.utctimetuple()
    return moment


def _iso(text: str) -> datetime.datetime | None:
    if match := COMPACT_TIME.fullmatch(text):
        text = f"{match[1]}T{match[2]}{match[3] or ''}"
    if ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.datetime.fromisoformat(text)
    return None


def _date_parts(text: str) -> dict[str, tuple[str, int, str]]:
    """The year, month and day under each convention."""
    text = WEEKDAY.sub("", text)
    if match := YEAR_FIRST.fullmatch(text):
        return {ANY: (match[1], int(match[2]), match[3])}
    if match := YEAR_LAST.fullmatch(text):
        return {"dmy": (match[3], int(match[2]), match[1]), "mdy": (match[3], int(match[1]), match[2])}
    if match := DOTTED.fullmatch(text):  # no country that writes dots puts the month first
        day, month, year = filter(None, match.groups())
        return {ANY: (year, int(month), day)}
    if match := DAY_THEN_NAME.fullmatch(text):
        return {ANY: (match[3], MONTH_NUMBERS.get(match[2], 0), match[1])}
    if match := NAME_THEN_DAY.fullmatch(text):
        return {ANY: (match[3], MONTH_NUMBERS.get(match[1], 0), match[2])}
    return {}
