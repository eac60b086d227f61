"""Reading from a table whether each case had an event, and how long it was followed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import floor, isfinite, log10

import numpy as np
import polars as pl

from rulegen.advice.events import DAYS_FROM, time_unit
from rulegen.advice.outcomes import (
    CENSORED_WORDS,
    EVENT_WORDS,
    LEADING_CODE,
    NAMES_FOLLOW_UP,
    NAMES_NO_EVENT,
    UNKNOWN_WORDS,
    YES_WORDS,
)
from rulegen.errors import DataError, OptionError
from rulegen.model.text import number_text, plural
from rulegen.outcomes.question import column_of
from rulegen.statistics import Cohort, Floats, Mask
from rulegen.statistics.cohort import Codes
from rulegen.values.categories import match_category
from rulegen.values.spelling import folded

TWO_DATES = re.compile(r"\s*,\s*| to ")
MOST_OUTCOMES = 200
MOST_LISTED = 6
FEWEST_FOLLOWED = 0.25  # of the cases, at a default horizon, so that the risk there rests on enough of them
ROUND_DAYS = (7, 14, 30, 60, 90, 180, 365, 730, 1095, 1825, 3650)
ROUND_MONTHS = (1, 3, 6, 12, 24, 36, 60, 120)


@dataclass(frozen=True)
class Events:
    """Each array has an entry for each row of the table, and means nothing where the row is not `known`.

    `event` and `time_name` are as a rulebase declares them. `columns` are all that the outcome was read from.
    """

    columns: tuple[str, ...]
    event: str
    time_name: str | None
    known: Mask
    happened: Mask
    time: Floats | None
    notes: tuple[str, ...]

    def cohort(self, weight: Floats | None = None, group: Codes | None = None) -> Cohort:
        """The known rows, given a weight and a group for every row."""
        return Cohort(self.happened, self.time, weight, group)[self.known]


def read_events(
    frame: pl.DataFrame, column: str, event: object = None, time: str | Sequence[str] | None = None, part: bool = False
) -> Events:
    """`event` is by default the rarer of two values or, with `time`, the usual spelling of an event.

    `time` is a column, or two columns of dates (a pair, or "start,end") between which the days are counted.
    A frame that is only a `part` of a table need not hold the event.
    """
    cells = column_of(frame, column)
    rows_of = _rows_by_value(cells)
    unknown = [name for name in rows_of if folded(name) in UNKNOWN_WORDS and match_category((name,), event) is None]
    counts = {name: int(rows.sum()) for name, rows in rows_of.items() if name not in unknown}
    if not (counts or part):
        raise DataError(f"the column {column!r} has no outcomes. Use a table where they are filled in.")
    if event is not None:
        chosen = _named(event, counts, column, part)
    else:
        chosen = _rarer(counts, column) if time is None else _usual(counts, column)
    others = [name for name in counts if not _is_same(name, chosen)]
    nobody = np.zeros(len(cells), bool)
    happened = reduce(np.logical_or, (rows_of[name] for name in counts if name not in others), nobody)
    known = reduce(np.logical_or, (rows_of[name] for name in others), happened)
    notes = [f"Taken as blank: {column} = {_listed(unknown)}."] if unknown else []
    if time is None:
        notes += [f"Counted as no event: {column} = {_listed(others)}."] if len(others) > 1 else []
        return Events((column,), chosen, None, known, happened, None, tuple(notes))
    if len(others) > 1 and (rivals := [name for name in others if status_word(name) not in CENSORED_WORDS]):
        raise _competing(column, [chosen, *rivals])
    names = time_columns(time, frame.columns)
    followed = _follow_up(frame, names)
    known = known & ~np.isnan(followed)
    notes += [f"{column} = {chosen} is the event, and {_listed(others)} is censored."] if others else []
    time_name = DAYS_FROM * (len(names) > 1) + " to ".join(names)
    return Events((column, *names), chosen, time_name, known, happened, followed, tuple(notes))


def _rows_by_value(cells: pl.Series) -> dict[str, Mask]:
    """Cells that differ only in letter case or outer spaces are one value, which has the first of their spellings."""
    if cells.dtype.is_nested() or len(distinct := cells.drop_nulls().drop_nans().unique().sort()) > MOST_OUTCOMES:
        raise DataError(f"{cells.name!r} has too many values to name an event. Use a column such as one of yes and no.")
    spellings: dict[str, str] = {}
    rows_of: dict[str, Mask] = {}
    for cell in distinct:
        name = spellings.setdefault(folded(_text(cell)), _text(cell))
        rows_of[name] = rows_of.get(name, False) | cells.eq_missing(cell).to_numpy()
    return rows_of


def status_word(value: object) -> str:
    """A status as `EVENT_WORDS` and `CENSORED_WORDS` spell it."""
    return folded(LEADING_CODE.sub("", _text(value)))


def _is_same(value: str, event: str) -> bool:
    return value == event or {folded(value), folded(event)} <= YES_WORDS


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return number_text(cell) if isinstance(cell, float) else str(cell).strip()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_LISTED]) + (", …" if len(names) > MOST_LISTED else "")


def _named(event: object, counts: dict[str, int], column: str, part: bool) -> str:
    if (found := match_category(tuple(counts), event)) is not None:
        return found
    is_absent = len(counts) == 1 and folded(next(iter(counts))) not in EVENT_WORDS
    if part or is_absent:
        return _text(event)
    raise DataError(
        f"{column} is never {_text(event)!r}: it holds {_listed(list(counts))}. Name one of those as the event."
    )


def _rarer(counts: dict[str, int], column: str) -> str:
    if len(counts) != 2:
        raise _unclear(column, counts)
    return min(counts, key=lambda name: (counts[name], folded(name) not in EVENT_WORDS))


def _usual(counts: dict[str, int], column: str) -> str:
    if set(counts) == {"1", "2"} and not NAMES_NO_EVENT.search(column):
        return "2"  # as R's survival package codes it
    candidates = [name for name in counts if status_word(name) not in CENSORED_WORDS]
    if len(counts) > 2 and len(candidates) > 1:
        raise _competing(column, candidates)
    if len(candidates) > 1:
        candidates = [name for name in candidates if status_word(name) in EVENT_WORDS]
    if len(candidates) != 1 or NAMES_NO_EVENT.search(column):
        raise _unclear(column, counts)
    return candidates[0]


def _unclear(column: str, counts: dict[str, int]) -> OptionError:
    remedy = f"--event VALUE to learn, or --outcome {column}=VALUE to score"
    return OptionError(f"{column} holds {_listed(list(counts))}. Say which is the event: {remedy}.")


def _competing(column: str, events: list[str]) -> DataError:
    return DataError(
        f"{column} holds more than one kind of event: {_listed(events)}. Counting a competing event as censored would "
        "overstate the risks. Recode the column to two values, such as any event against none."
    )


def time_columns(time: str | Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    """The column of follow-up times, or the two of dates."""
    if not isinstance(time, str):
        return tuple(time)
    dates = time.removeprefix(DAYS_FROM)
    for gap in () if time in columns else TWO_DATES.finditer(dates):
        if dates[: gap.start()] in columns:
            return dates[: gap.start()], dates[gap.end() :]
    return (time,)


def _follow_up(frame: pl.DataFrame, names: tuple[str, ...]) -> Floats:
    """With NaN for a blank."""
    columns = [column_of(frame, name) for name in names]
    dated = [column.dtype in (pl.Date, pl.Datetime) for column in columns]
    if dated == [True, True]:
        start, end = (column.dt.epoch("s") for column in columns)
        times = (end - start) / 86_400
    elif dated == [False]:
        times = _durations(columns[0])
    else:
        raise OptionError(
            f"the follow-up cannot be read from {_listed(names)}. Give one column of numbers, or two of dates, as in "
            "--time enrolled,last_seen."
        )
    followed = times.to_numpy().astype(float)
    if len(wrong := np.flatnonzero((followed < 0) | np.isinf(followed))):
        raise DataError(
            f"the follow-up ({' to '.join(names)}) is negative or endless in {plural(len(wrong), 'row')}, such as "
            f"{followed[wrong[0]]:g} in row {wrong[0] + 1:,} of the data. Correct it, or blank it if it is not known."
        )
    return followed


def _durations(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.total_seconds() / 86_400
    times = column.cast(pl.Float64, strict=False)
    if len(unread := column.filter(times.is_null()).drop_nulls()):
        raise DataError(
            f"the follow-up {column.name!r} holds {unread[0]!r}, which is no number. Correct it, or blank it."
        )
    return times


def default_horizon(cohort: Cohort, time_name: str = "") -> float:
    """The latest round time to which a quarter of the cases were followed, in days or months if those are its unit."""
    assert cohort.time is not None
    latest = float(np.quantile(cohort.time, 1 - FEWEST_FOLLOWED)) or float(cohort.time.max())
    if latest <= 0:
        raise DataError("every follow-up time is 0. Leave out --time to learn or score the event alone.")
    power = 10.0 ** floor(log10(latest))
    rounds: Sequence[float] = [float(f"{power * digit:.1g}") for digit in (1, 2, 3, 5)]
    unit = time_unit(time_name) or time_name  # a mere hint, as in `fu_month`, is enough to choose a round time
    if re.search("day", unit, re.IGNORECASE) and latest >= ROUND_DAYS[0]:
        rounds = ROUND_DAYS
    elif re.search("month", unit, re.IGNORECASE) and latest >= ROUND_MONTHS[0]:
        rounds = ROUND_MONTHS
    return float(max(each for each in rounds if each <= latest))


def check_horizon(cohort: Cohort, horizon: float) -> None:
    assert cohort.time is not None
    if not (isfinite(horizon) and horizon > 0):
        raise OptionError(f"the horizon is {horizon:g}. Give a time above 0, in the unit of the follow-up.")
    if horizon > (longest := cohort.time.max(initial=0)):
        raise OptionError(
            f"the horizon of {horizon:g} lies beyond the longest follow-up, which is {longest:g}, so nothing shows the "
            "risk by then. Check its unit, or choose an earlier one."
        )


def follow_up_column(frame: pl.DataFrame, target: str) -> str | None:
    """A column that is plainly the follow-up time of `target`: so named, never negative, and with many values."""
    outcome = re.escape(target)
    named_after = rf"{outcome}[ ._-]?(time|days|months|years)|t(ime)?[ ._-]?{outcome}"
    for column in frame.drop(pl.selectors.by_name(target)):
        is_named = NAMES_FOLLOW_UP.fullmatch(column.name) or re.fullmatch(named_after, column.name, re.IGNORECASE)
        if is_named and column.dtype.is_numeric() and not (column < 0).any() and column.n_unique() > 5:
            return column.name
    return None
