"""Reading when each row was at risk: its follow-up, its entry, and their unit."""

import re
from collections.abc import Sequence
from math import floor, isfinite, log10, sqrt
from shlex import quote
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.advice.events import DAYS_FROM, DAYS_IN, time_unit
from rulegen.errors import DataError, OptionError
from rulegen.model.text import plural
from rulegen.outcomes.question import StudyQuestion, column_of
from rulegen.statistics import Cohort, Floats, Mask
from rulegen.values.categories import match_category

BETWEEN_COLUMNS = re.compile(r"\s*,\s*| to | or ")
FEWEST_FOLLOWED = 0.25  # of the cases, at a default horizon, so that the risk there rests on enough of them
# Round in years, months or days. The unit plays no part, since often only a name tells it.
ROUND_TIMES = (10, 20, 24, 30, 36, 60, 90, 120, 180, 365, 730, 1095, 1825, 3650)
UNEVEN_BLANKS = 0.05  # a difference in the share of blank times, between events and others, that would bias the risks
BEYOND_CHANCE = 3  # standard errors


class FollowUp(NamedTuple):
    """`name` is as a rulebase declares it, and `columns` are all that were read. A blank time is NaN."""

    name: str
    columns: tuple[str, ...]
    time: Floats
    entry: Floats | None
    unit: str | None
    scale: float  # by which the table's times were multiplied, to be in the unit of the rules
    notes: tuple[str, ...]


def time_columns(time: str | Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    """The columns that a follow-up names: a date to count from, if any, and then those in which it may end."""
    if not isinstance(time, str):
        return tuple(time)
    if match_category(tuple(columns), time):
        return (time,)
    names = time.removeprefix(DAYS_FROM)
    for gap in BETWEEN_COLUMNS.finditer(names):
        if match_category(tuple(columns), names[: gap.start()]):
            return names[: gap.start()], *time_columns(names[gap.end() :], columns)
    return (time,)


def read_follow_up(frame: pl.DataFrame, question: StudyQuestion, happened: Mask, known: Mask) -> FollowUp:
    """The times. If the events have theirs in one column and the rest in another, each row has the one it fills."""
    assert question.time is not None
    columns = [column_of(frame, name) for name in time_columns(question.time, frame.columns)]
    start = columns[0] if columns[0].dtype.is_temporal() and columns[0].dtype != pl.Duration and columns[1:] else None
    ends = columns[start is not None :]
    name = " or ".join(column.name for column in ends)
    if start is not None:
        name = f"{DAYS_FROM}{start.name} to {name}"
    ends.sort(key=lambda column: column.filter(~happened).count())
    if ends[1:] and not question.is_part:
        _refuse_two_times(*(end.filter(~happened) for end in ends[:2]))
    time = np.full(frame.height, np.nan)
    for end in ends:
        time = np.where(np.isnan(time), _times(end, start), time)
    entry = None
    if question.entry is not None:
        columns.append(column_of(frame, question.entry))
        entry = _times(columns[-1], start if columns[-1].dtype.is_temporal() else None)
        _refuse_late_entries(columns[-1].name, name, entry, time)
        time = np.where(np.isnan(entry), np.nan, time)
    if not question.is_part:
        _refuse_uneven_blanks(frame, columns, np.isnan(time), happened, known)
    is_in_days = start is not None or ends[0].dtype == pl.Duration
    unit = "days" if is_in_days else question.time_unit
    scale, notes = _conversion(name, unit, question)
    if scale != 1:
        time = np.round(time * scale, 9)
        entry = None if entry is None else np.round(entry * scale, 9)
    if question.declared and question.declared.time:
        unit = question.declared.unit or (time_unit(question.declared.time) if name != question.declared.time else None)
    elif unit == time_unit(name):
        unit = None  # the name says it already
    return FollowUp(name, tuple(column.name for column in columns), time, entry, unit, scale, notes)


def _times(column: pl.Series, start: pl.Series | None) -> Floats:
    is_date = column.dtype in (pl.Date, pl.Datetime)
    if is_date != (start is not None) and column.count():
        raise OptionError(
            f"the follow-up cannot be read from {column.name}. Give one column of numbers, or two of dates, as in "
            "--time enrolled,last_seen."
        )
    if is_date and start is not None:
        numbers = (column.dt.epoch("s") - start.dt.epoch("s")) / 86_400
    elif column.dtype == pl.Duration:
        numbers = column.dt.total_seconds() / 86_400
    else:
        numbers = column.cast(pl.Float64, strict=False)
        if len(unread := column.filter(numbers.is_null()).drop_nulls()):
            raise DataError(
                f"the follow-up {column.name!r} holds {unread[0]!r}, which is no number. Correct it, or blank it."
            )
    times = numbers.to_numpy().astype(float)
    if len(wrong := np.flatnonzero((times < 0) | np.isinf(times))):
        raise DataError(
            f"the follow-up ({column.name}) is negative or endless in {plural(len(wrong), 'row')}, such as "
            f"{times[wrong[0]]:g} in row {wrong[0] + 1:,} of the data. Correct it, or blank it if it is not known."
        )
    return times


def _refuse_two_times(first: pl.Series, second: pl.Series) -> None:
    """Of two columns that share the follow-up, one is for the events. These are their rows without the event."""
    if (first.cast(pl.String) != second.cast(pl.String)).sum() > len(first) / 2:
        raise OptionError(
            f"{first.name} and {second.name} are both filled where there was no event, so neither holds the events' "
            "times alone. If they are a start and an end, give their difference in a column of its own, or give them "
            "as dates. If one is the time from which a row was at risk, name it in --entry and the other in --time."
        )


def _refuse_late_entries(entry_name: str, time_name: str, entry: Floats, time: Floats) -> None:
    if len(wrong := np.flatnonzero(entry > time)):
        raise DataError(
            f"{entry_name} is later than {time_name} in {plural(len(wrong), 'row')}, first in row {wrong[0] + 1:,} of "
            "the data. Both must be counted from the same start, and in the same unit."
        )


def _refuse_uneven_blanks(
    frame: pl.DataFrame, columns: list[pl.Series], blank: Mask, happened: Mask, known: Mask
) -> None:
    """Skipping the rows with no time is fair only if that has nothing to do with their outcome."""
    events, others = blank[known & happened], blank[known & ~happened]
    if not (len(events) and len(others) and blank[known].any()):
        return
    overall = blank[known].mean()
    standard_error = sqrt(overall * (1 - overall) * (1 / len(events) + 1 / len(others)))
    if abs(events.mean() - others.mean()) <= max(UNEVEN_BLANKS, BEYOND_CHANCE * standard_error):
        return
    names = [column.name for column in columns]
    remedy = "Fill them in or, if another column has their times, name it in --time too, after a comma."
    for other in frame.drop(names):
        filled = other.is_not_null().to_numpy()
        is_alike = other.dtype.is_temporal() == columns[-1].dtype.is_temporal() and other.dtype != pl.String
        if is_alike and filled[blank & known].mean() > 0.9 and filled[known].mean() < 0.98:
            remedy = f"If {other.name} has their times, give --time {quote(','.join([*names, other.name]))}."
    raise DataError(
        f"the follow-up ({', '.join(names)}) is blank for {events.mean():.0%} of the rows with the event, and for "
        f"{others.mean():.0%} of the others. Skipping them would give wrong risks. {remedy}"
    )


def _conversion(name: str, stated: str | None, question: StudyQuestion) -> tuple[float, tuple[str, ...]]:
    """What turns the table's times into the unit that the rules count in, and a note if that is not 1."""
    declared = question.declared
    if declared is None or declared.time is None or not (wanted := declared.unit or time_unit(declared.time)):
        return 1.0, ()
    unit = stated or (wanted if match_category((name,), declared.time) else time_unit(name))
    if unit is None:
        raise OptionError(
            f"the rules count the follow-up in {wanted}, and nothing shows the unit of {name}. Give it with "
            f"--time-unit, as in --time-unit {wanted}."
        )
    if unit == wanted or not {unit, wanted} <= DAYS_IN.keys():
        return 1.0, ()
    return DAYS_IN[unit] / DAYS_IN[wanted], (f"{name} is in {unit}, and was converted to the {wanted} of the rules.",)


def default_horizon(cohort: Cohort) -> float:
    """The latest round time at which a quarter of the cases were still followed."""
    assert cohort.time is not None
    start = float((cohort.time if cohort.entry is None else cohort.entry).min())
    if cohort.entry is None:
        latest = float(np.quantile(cohort.time, 1 - FEWEST_FOLLOWED)) or float(cohort.time.max())
    else:
        times = np.sort(cohort.time)
        at_risk = np.searchsorted(np.sort(cohort.entry), times) - np.searchsorted(times, times)
        latest = float(times[at_risk >= FEWEST_FOLLOWED * at_risk.max()][-1])
    if latest <= 0:
        raise DataError("every follow-up time is 0. Leave out --time to learn or score the event alone.")
    if latest == start or (latest == cohort.time.max() and latest.is_integer()):  # the study's own end
        return latest
    if start > latest / 4:  # as where the times are ages
        step = 10.0 ** floor(log10((latest - start) / 2))
        return round(floor(latest / step) * step, 9)
    if ROUND_TIMES[0] <= latest < 2 * ROUND_TIMES[-1]:
        return float(max(each for each in ROUND_TIMES if each <= latest))
    power = 10.0 ** floor(log10(latest))
    return max(each for digit in (1, 2, 3, 5) if (each := float(f"{power * digit:.1g}")) <= latest)


def check_horizon(cohort: Cohort, horizon: float) -> None:
    assert cohort.time is not None
    if not (isfinite(horizon) and horizon > 0):
        raise OptionError(f"the horizon is {horizon:g}. Give a time above 0, in the unit of the follow-up.")
    if horizon > (longest := cohort.time.max(initial=0)):
        raise OptionError(
            f"the horizon of {horizon:g} lies beyond the longest follow-up, which is {longest:g}, so nothing shows the "
            "risk by then. Check its unit, or choose an earlier one."
        )
    if cohort.entry is not None and horizon <= (earliest := cohort.entry.min()):
        raise OptionError(
            f"the horizon of {horizon:g} lies before cases are at risk, from {earliest:g}. Choose a later one."
        )
