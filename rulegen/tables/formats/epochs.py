"""SPSS, Stata and SAS store a date, a time or a duration as a number, and tell which by its display format."""

import datetime
import re

import polars as pl

SPSS_EPOCH = datetime.datetime(1582, 10, 14)
EPOCH = datetime.datetime(1960, 1, 1)  # of Stata and SAS
SECONDS_A_DAY = 86_400

# These are matched against a format's name, without its width.
SPSS_DATE = re.compile(r"[AEJS]?DATE|QYR|MOYR|WKYR")
SAS_DATE = re.compile(
    r"(NL)?DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|W(EEK|ORD)DAT[EX]|MONYY|YYMON|JULIAN|YEAR|(E|B|IS)8601DA"
)
TIME = re.compile(r"DATETIME|YMDHMS|(DATE|MDY)AMPM|DTDATE|NLDATM|(E|B|IS)8601D[TNZ]")
DURATION = re.compile(r"[DM]?TIME|TIMEAMPM|TOD|HHMM|MMSS|(E|B|IS)8601TM")

STATA_FORMAT = re.compile(r"%-?(?:t([cCdwmqhy])|d)(.*)")
STATA_CLOCK = re.compile(r"[Hh]{2}[:_.MmSsaA]*")
STATA_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2, "y": 1}


def spss_times(numbers: pl.Series, display: str) -> pl.Series:
    """The numbers as the dates, times or durations that their format displays, or else unchanged."""
    if SPSS_DATE.fullmatch(_name(display)):
        return _after(SPSS_EPOCH, numbers).dt.date()
    return _from_seconds(numbers, display, SPSS_EPOCH)


def sas_times(numbers: pl.Series, display: str) -> pl.Series:
    if SAS_DATE.fullmatch(_name(display)):
        return _after(EPOCH, numbers.cast(pl.Float64) * SECONDS_A_DAY).dt.date()
    return _from_seconds(numbers, display, EPOCH)


def stata_times(numbers: pl.Series, display: str) -> pl.Series:
    if not (match := STATA_FORMAT.fullmatch(display)):
        return numbers
    unit = match[1] or "d"
    if unit in "cC":
        return _durations(numbers / 1000) if STATA_CLOCK.fullmatch(match[2]) else _after(EPOCH, numbers / 1000)
    if unit == "d":
        return _after(EPOCH, numbers.cast(pl.Float64) * SECONDS_A_DAY).dt.date()
    return _first_days(numbers, STATA_PERIODS_A_YEAR[unit])


def _name(display: str) -> str:
    return display.upper().rstrip("0123456789.")


def _from_seconds(numbers: pl.Series, display: str, epoch: datetime.datetime) -> pl.Series:
    if DURATION.fullmatch(_name(display)):
        return _durations(numbers)
    return _after(epoch, numbers) if TIME.fullmatch(_name(display)) else numbers


def _first_days(numbers: pl.Series, periods_a_year: int) -> pl.Series:
    """The first day of each week, month or longer period. Years count from 0, and the others from 1960."""
    count = pl.lit(numbers.floor().cast(pl.Int64, strict=False))
    year = count if periods_a_year == 1 else EPOCH.year + count // periods_a_year
    year = pl.when(year.is_between(datetime.MINYEAR, datetime.MAXYEAR)).then(year)
    period = count % periods_a_year
    if periods_a_year > 12:
        first_day = pl.date(year, 1, 1) + pl.duration(weeks=period)
    else:
        first_day = pl.date(year, 1 + period * (12 // periods_a_year), 1)
    return pl.select(first_day.alias(numbers.name)).to_series()


def _after(epoch: datetime.datetime, seconds: pl.Series) -> pl.Series:
    """The times so many seconds after the epoch, and null outside the calendar."""
    first, last = ((end - epoch).total_seconds() for end in (datetime.datetime.min, datetime.datetime.max))
    return _durations(seconds.set(~seconds.is_between(first, last, "left"), None)) + epoch


def _durations(seconds: pl.Series) -> pl.Series:
    """Seconds as durations to the millisecond, which is about all that a float has left after counting from 1582."""
    return (seconds * 1000).round().cast(pl.Int64, strict=False).cast(pl.Duration("ms")).cast(pl.Duration("us"))
