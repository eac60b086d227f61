"""Placing records in time."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl

from rulegen.advice.names import words
from rulegen.errors import DataError, OptionError, suggest
from rulegen.gathering.joining import varies
from rulegen.gathering.recipe import Recipe
from rulegen.gathering.records import CASE, OFFSET, WHEN, Records, holders, is_number, named
from rulegen.model.text import number_text
from rulegen.values.numbers import SECONDS_IN
from rulegen.values.spelling import folded

INDEX = " index"
DAY = SECONDS_IN["day"]
MICROSECOND = 1e-6
SECONDS = {
    **SECONDS_IN,
    **dict.fromkeys(["w", "wks"], 7 * DAY),
    **dict.fromkeys(["mo", "mos", "month", "months"], 365.25 / 12 * DAY),
    **dict.fromkeys(["y", "yr", "yrs", "year", "years"], 365.25 * DAY),
}
SPAN = re.compile(r"(\d+\.?\d*|\.\d+) ?([a-z]*)")
MOST_VISITS = 1_000


def unit_of(records: Records, column: str) -> float | None:
    """The seconds in a column's unit of time, as its cells give it, or else its name."""
    stated = [folded(unit)] if (unit := records.table.units.get(column)) else words(column).split()
    units = {SECONDS[word] for word in stated if word in SECONDS}
    return units.pop() if len(units) == 1 else None


@dataclass(frozen=True)
class Clock:
    """Turns dates, numbers or the names of visits into numbers on one scale."""

    kind: str  # "dates", "numbers" or "visits"
    unit: float | None = None  # in seconds
    has_time_of_day: bool = False
    visits: Sequence[str] = ()

    def read(self, records: Records, name: str, *, at_end_of_day: bool = False) -> pl.Expr:
        column = pl.col(name)
        if not records.frame[name].count():
            return column.cast(pl.Float64)
        if self.kind == "visits":
            places = {cell: self.visit(cell) for cell in records.frame[name].drop_nulls().unique()}
            return column.replace_strict(places, default=None, return_dtype=pl.Float64)
        if self.kind == "numbers":
            return column * ((unit_of(records, name) or self.unit or 1.0) / (self.unit or 1.0))
        is_late = at_end_of_day and self.has_time_of_day and records.frame[name].dtype == pl.Date
        return column.dt.epoch("us").cast(pl.Float64) + (DAY / MICROSECOND - 1) * is_late

    def when(self, records: Records) -> pl.Expr:
        """The latest of each row's times. A date among times of day is the end of that day, to be safe."""
        return pl.max_horizontal(self.read(records, name, at_end_of_day=True) for name in records.when).alias(WHEN)

    def visit(self, name: str) -> int:
        if not (found := named([name], self.visits)):
            raise OptionError(f"there is no visit {name!r}. {suggest(name, self.visits)}")
        return self.visits.index(found[0])

    def span(self, text: str) -> float:
        """A length of time such as `24h`, on this scale."""
        if text in ("", "all"):
            return math.inf if text else 0.0
        if self.kind == "visits":
            return self.visit(text)
        if not (match := SPAN.fullmatch(text.strip().lower())) or (match[2] and match[2] not in SECONDS):
            raise OptionError(f"{text!r} is not a length of time. Write it as in 90min, 24h, 30d, 6mo, 1y or all.")
        number, unit = float(match[1]), SECONDS.get(match[2])
        if unit is None or not number:
            if self.kind == "dates" and number:
                raise OptionError(f"{text} needs a unit, as in {text}h or {text}d.")
            return number
        if self.unit is None:
            remedy = f"In place of {text}, give a plain number in that unit."
            raise OptionError(f"nothing shows the unit of --when. {remedy}")
        if self.kind == "dates" and not self.has_time_of_day and unit < DAY:
            raise OptionError(
                f"{text} needs times of day, which --when lacks. Give whole days: 0d is the index day, and 1d adds the "
                "next. If only a few records lack one, --type COLUMN=time leaves those out."
            )
        return round(number * unit / self.unit, 0 if self.kind == "dates" else 9)


@dataclass(frozen=True)
class Timeline:
    """The index time of each case, by its number, and the window of offsets from `start` to `end`."""

    index: pl.Series
    clock: Clock
    start: float
    end: float

    def placed(self, records: Records) -> Records:
        """The records with their times, and their offsets from their cases' index times."""
        frame = records.frame
        if records.when:
            frame = frame.with_columns(self.clock.when(records))
            offset = frame[WHEN] - self.index.gather(frame[CASE])
            offset = offset.round(9) if self.clock.kind == "numbers" else offset  # 50.1 - 50 is 0.1
            frame = frame.with_columns(offset.alias(OFFSET))
        return replace(records, frame=frame, measures=[*map(self.placed, records.measures)])

    def holds(self) -> pl.Expr:
        """Whether a record is within the window. One with no time is only if the window has no ends."""
        return pl.col(OFFSET).is_between(self.start, self.end).fill_null(self.start == -self.end == -math.inf)


def timeline_of(tables: Sequence[Records], cases: pl.DataFrame, recipe: Recipe) -> Timeline:
    """The index times and the window, from tables that are joined to the cases."""
    clock = _clock(tables, recipe)
    if clock.kind == "visits" and (recipe.from_ or recipe.before):
        raise OptionError("--when names visits, so the window runs from the first to the one that --within names.")
    if clock.kind == "dates" and is_number(recipe.from_):
        raise OptionError(f"--when holds dates, so --from {recipe.from_} means nothing. Name a column of dates.")
    if is_number(recipe.from_) or clock.kind == "visits" or not recipe.when:
        index = pl.repeat(float(recipe.from_ or 0), cases.height, eager=True)
    else:
        times = _index_times(tables, clock, recipe.from_).drop_nulls()
        earliest = np.full(cases.height, math.inf)
        np.minimum.at(earliest, times[CASE].to_numpy(), times[WHEN].to_numpy())  # far quicker than grouping
        index = pl.Series(earliest).replace(math.inf, None)
    before = recipe.before or ("0" if recipe.within and clock.kind != "visits" else "all")
    return Timeline(index.alias(INDEX), clock, -clock.span(before), clock.span(recipe.within))


def _index_times(tables: Sequence[Records], clock: Clock, column: str) -> pl.DataFrame:
    """The times in the column, or else those of all records."""
    if not column:
        return pl.concat(table.frame.select(CASE, clock.when(table)) for table in tables if table.when)
    table, name = next(holders(tables, [column]))
    if varies(table.frame[name], table.frame[CASE]):
        raise DataError(f"a case has more than one {name}. If each is a case of its own, add that column to --per.")
    return table.frame.select(CASE, clock.read(table, name).alias(WHEN))


def _clock(tables: Sequence[Records], recipe: Recipe) -> Clock:
    columns = list(holders(tables, [*recipe.when, recipe.from_]))
    filled = [(table, name) for table, name in columns if table.frame[name].count()]
    if recipe.when and not filled:
        raise DataError(f"{recipe.when[0]} is empty, so no record can be placed in time. Name another with --when.")
    kinds = {kind_of(table.frame[name]): name for table, name in filled}
    check_zones(table.frame[name] for table, name in filled)
    if len(kinds) > 1:
        (kind, name), (other_kind, other), *_ = kinds.items()
        raise DataError(f"{name} holds {kind} and {other} holds {other_kind}, which cannot be compared. Convert one.")
    if "dates" in kinds:
        return Clock("dates", MICROSECOND, any(table.frame[name].dtype == pl.Datetime for table, name in filled))
    if "visits" in kinds:
        return Clock("visits", visits=recipe.visits or _visits(filled))
    return Clock("numbers", next(filter(None, (unit_of(*each) for each in columns)), None))


def kind_of(column: pl.Series) -> str:
    return "dates" if column.dtype.is_temporal() else "numbers" if column.dtype.is_numeric() else "visits"


def check_zones(columns: Iterable[pl.Series]) -> None:
    zoned = {bool(column.dtype.time_zone): column.name for column in columns if isinstance(column.dtype, pl.Datetime)}
    if len(zoned) > 1:
        remedy = "Give them to both or neither."
        raise DataError(f"{zoned[True]} has offsets from UTC and {zoned[False]} has none. {remedy}")


def _visits(columns: Sequence[tuple[Records, str]]) -> list[str]:
    """The names of the visits, in the order that every case's rows have them."""
    order = TopologicalSorter[str]()
    for table, name in columns:
        visit = pl.col(name).cast(pl.String)
        if table.frame[name].dtype != pl.String or table.frame[name].n_unique() > MOST_VISITS:
            raise DataError(f'{name} holds no dates, numbers or visits. If it should, add --type "{name}=time".')
        firsts = table.frame.select(CASE, visit).drop_nulls().unique(maintain_order=True)
        pairs = firsts.select(visit, visit.shift().over(CASE).alias(WHEN)).unique(maintain_order=True)
        for later, earlier in pairs.iter_rows():
            order.add(later, *filter(None, [earlier]))
    try:
        return list(order.static_order())
    except CycleError as error:
        first, second = error.args[1][:2]
        remedy = "Sort each case's rows by time, or give --when a column of dates or numbers."
        raise DataError(f"the rows do not show whether {first!r} comes before {second!r}. {remedy}") from None


def window_text(timeline: Timeline, recipe: Recipe) -> str:
    """A sentence on which records count."""
    clock = timeline.clock
    if not recipe.when or (timeline.start, timeline.end) == (-math.inf, math.inf):
        return "Every row counts, whenever it was recorded. To keep out what came later, give --when and --within."
    if clock.kind == "visits":
        return f"The window holds the visits {', '.join(clock.visits[: int(timeline.end) + 1])}."
    index = f"{recipe.when[0]} = {number_text(float(recipe.from_))}" if is_number(recipe.from_) else recipe.from_
    index = index or "each case's first record"
    start = {-math.inf: "the beginning", 0: "the index time"}.get(timeline.start, f"{recipe.before} before")
    end = {math.inf: "the end", 0: "the index time"}.get(timeline.end, f"{recipe.within} after")
    days = ", in whole days" * (clock.kind == "dates" and not clock.has_time_of_day)
    return f"The window runs from {start} to {end}{days}. The index time is {index}."
