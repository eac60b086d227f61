"""Reading a column as dates or times. Each distinct day and each distinct time of day is read once."""

import datetime
import re
from dataclasses import replace

import polars as pl

from rulegen.errors import DataError
from rulegen.tables.frames import as_text, plain
from rulegen.tables.inference.conventions import Conventions
from rulegen.tables.inference.number_columns import without_markers
from rulegen.tables.table import Parsed, cited
from rulegen.values.dates import DAY_AND_TIME, date_readings, has_short_year, time_of_day, time_readings
from rulegen.values.markers import LONE_POINT, Markers
from rulegen.values.reading import EPOCH, Reader
from rulegen.values.spelling import tidy

HAS_CLOCK = r"\d:\d\d|^\d{8}T?\d{4}"
AT_MIDNIGHT = r"(?i)([T\s]|\d{4}:)(0?0:00(:00([.,]0+)?)?([^:.,\d]|$)|12:00(:00)?\s?am)|^\d{8}T?0+\b"
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d(:\d\d)?")
DAY_ZERO_OF_SHEETS = datetime.date(1899, 12, 30)
FIRST_SERIAL = 367  # in 1901
LATEST_SERIALS = (30_000, 60_000)  # 1982 to 2064. SAS, Stata and R count from 1960 or 1970, and have not come so far.
UTC_TIME = pl.Datetime("us", "UTC")


def parse_dates(column: pl.Series, markers: Markers, conventions: Conventions) -> Parsed:
    """The column as dates, without any time of day."""
    if (stored := plain(column)).dtype == pl.Date:
        return without_markers(Parsed(stored), markers)
    if (dates := parse_serials(column, markers)) is not None:
        return dates
    text = as_text(column)
    return without_markers(_days(text, _split(text)[0], markers, conventions), markers)


def parse_serials(column: pl.Series, markers: Markers) -> Parsed | None:
    """The column as dates, if all its cells are those that lost their format in a spreadsheet, such as 45322."""
    text = as_text(column).str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    others = text.filter(~numbers.is_between(FIRST_SERIAL, LATEST_SERIALS[1]).fill_null(False)).drop_nulls()
    if not all(cell in markers for cell in others.unique()):
        return None
    serials = numbers.set(text.is_in(others.implode()) | numbers.is_in([*map(float, markers.numbers)]), None)
    if not (serials >= LATEST_SERIALS[0]).any():
        return None
    days = (serials.floor().cast(pl.Int32) - (EPOCH.date() - DAY_ZERO_OF_SHEETS).days).cast(pl.Date)
    example = f"{text.filter(days.is_not_null())[0]} is {days.drop_nulls()[0]}"
    note = f"{column.name} was read as a spreadsheet counts days, so {example}."
    return without_markers(Parsed(days, notes=(note,)), markers)


def parse_times(column: pl.Series, markers: Markers, conventions: Conventions) -> Parsed:
    """The column as times. A date alone is a misfit, and so is a time with no offset among times that have one."""
    if isinstance(column.dtype, pl.Datetime):
        stored = column.cast(UTC_TIME if column.dtype.time_zone else pl.Datetime("us"))
        return without_markers(Parsed(stored), markers)
    text = as_text(column)
    day, clock = _split(text)
    days = _days(text, day, markers, conventions)
    shift, has_offset = _times_of_day(day, clock)
    values = days.values.cast(pl.Datetime("us")) + shift
    if has_offset.any():
        values = values.set(~has_offset, None).dt.replace_time_zone("UTC")
    is_marker = days.values.is_in(list(markers.days))
    timeless = text.filter(days.values.is_not_null() & values.is_null() & ~is_marker).unique(maintain_order=True)
    return without_markers(replace(days, values=values, misfits=[*days.misfits, *timeless]), markers)


def parse_dates_or_times(column: pl.Series, markers: Markers, conventions: Conventions) -> Parsed:
    """The column as times if every date has a time of day and not every one is midnight, and else as dates."""
    column = _iso_times(column)
    if column.dtype == pl.Datetime and _has_times_of_day(column):
        return parse_times(column, markers, conventions)
    dates = parse_dates(column, markers, conventions)
    if column.dtype == pl.Date or not _has_times_of_day(column):
        return dates
    times = parse_times(column, markers, conventions)
    if len(times.misfits) == len(dates.misfits):
        return times
    note = f"{column.name} was read as dates, since some of its cells lack the time of day or the offset of the rest."
    return replace(dates, notes=(*dates.notes, note))


def _iso_times(column: pl.Series) -> pl.Series:
    """The column as times if all its cells are written as a database writes them, which is far quicker to read."""
    first = column.first(ignore_nulls=True) if column.dtype == pl.String else None
    if not (match := ISO_TIME.fullmatch(str(first))) or (column.str.len_bytes() != len(match[0])).any():
        return column
    times = column.str.to_datetime(f"%Y-%m-%d{match[1]}%H:%M{':%S' if match[2] else ''}", strict=False, cache=False)
    return times if times.count() == column.count() and not (times < datetime.datetime.min).any() else column


def _has_times_of_day(column: pl.Series) -> bool:
    if column.dtype == pl.Datetime:
        return (column.dt.time() != datetime.time()).any()
    text = as_text(column)
    return text.filter(text.str.contains(HAS_CLOCK)).str.contains(AT_MIDNIGHT).not_().any()


def _split(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's day, and its time of day if it has one."""
    text = text.str.strip_chars()
    if not text.str.contains(":", literal=True).any():
        return text, text.clear(len(text))
    day, clock = text.str.extract_groups(DAY_AND_TIME.pattern).struct.unnest()
    return day.fill_null(text).alias(text.name), clock


def _days(text: pl.Series, day: pl.Series, markers: Markers, conventions: Conventions) -> Parsed:
    distinct = day.unique(maintain_order=True).drop_nulls()
    cells = [cell for cell in distinct if cell not in markers and cell != LONE_POINT]
    found = conventions.settle(text.name, {cell: date_readings(tidy(cell)) for cell in cells})
    values = day.replace_strict(found, default=None, return_dtype=pl.Date)
    misfits = text.filter(day.is_in([cell for cell in cells if cell not in found])).unique(maintain_order=True)
    short = [cell for cell, date in found.items() if str(date.year) not in cell and has_short_year(tidy(cell))]
    if not short:
        return Parsed(values, misfits.to_list())
    note = f"{text.name}: two-digit years were read as 1930 to 2029."
    return Parsed(values, misfits.to_list(), notes=(note,), short_years=day.is_in(short).fill_null(False))


def in_declared_century(parsed: Parsed, column: pl.Series, reader: Reader) -> Parsed:
    """The dates with each two-digit year in the century that the rulebase allows. One in doubt is a misfit."""
    if parsed.short_years is None:
        return parsed
    centuries = {day: reader.centuries(day) for day in parsed.values.filter(parsed.short_years).drop_nulls().unique()}
    changes = {day: days[0] if len(days) == 1 else None for day, days in centuries.items() if days != [day]}
    if not changes:
        return parsed
    values = parsed.values.replace(changes).zip_with(parsed.short_years, parsed.values)
    doubtful = as_text(column).filter(values.is_null() & parsed.values.is_not_null()).unique(maintain_order=True)
    return replace(parsed, values=values, misfits=[*parsed.misfits, *doubtful], notes=())


def check_century(parsed: Parsed, column: pl.Series) -> None:
    """Refuse two-digit years in both the 20s and the 30s. They lie in one century, and nothing shows which."""
    if parsed.short_years is None:
        return
    years = parsed.values.dt.year().set(~parsed.short_years, None)
    is_late = years >= 2020
    if is_late.any() and (years < 1940).any():
        cell, year = as_text(column).filter(is_late)[0], years.filter(is_late)[0]
        raise DataError(
            f"{cited(cell)} in column {column.name!r} could be in {year - 100} or in {year}. "
            f'Write the years in full, or add --ignore "{column.name}".'
        )


def _times_of_day(day: pl.Series, clock: pl.Series) -> tuple[pl.Series, pl.Series]:
    """For each cell, the time since the midnight of its day in UTC or on its own clock; and whether it is UTC."""
    shifts: dict[str, datetime.timedelta] = {}
    with_offset = []
    for cell in clock.unique().drop_nulls():
        if found := time_of_day(cell):
            shifts[cell] = found.since_midnight - (found.offset or datetime.timedelta())
            with_offset += [cell] * (found.offset is not None)
    for cell in day.filter(clock.is_null()).unique().drop_nulls():  # such as 202401311430, which has no parts
        for moment in time_readings(tidy(cell)).values():
            (date,) = date_readings(tidy(cell)).values()
            midnight = datetime.datetime.combine(date, datetime.time(), moment.tzinfo and datetime.UTC)
            shifts[cell] = moment - midnight
            with_offset += [cell] * (moment.tzinfo is not None)
    keys = clock.fill_null(day)
    shift = keys.replace_strict(shifts, default=None, return_dtype=pl.Duration("us"))
    return shift, keys.is_in(with_offset).fill_null(False)
