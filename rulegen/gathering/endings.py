"""How and when each case ended. This is all that is read from after the window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.gathering.joining import beside, varies
from rulegen.gathering.recipe import Recipe
from rulegen.gathering.records import CASE, OFFSET, WHEN, Records, holders, named
from rulegen.gathering.timeline import DAY, INDEX, MICROSECOND, Timeline, check_zones, kind_of, unit_of
from rulegen.model.text import plural
from rulegen.tables.frames import as_text
from rulegen.tables.inference.number_columns import whole_if_possible

LEFT = " left"  # the follow-up that is left at the end of the window
CHANGED = " changed"
MOST_OUTCOMES = 10
ON_CLOCK = 0.99  # the share of cases that end after their index time, if both are on one clock, allowing for slips


@dataclass(frozen=True)
class Endings:
    """The cases that were still followed at the end of the window, with the columns of their outcome."""

    frame: pl.DataFrame
    recipe: Recipe
    target: str = ""
    time: str = ""


def endings_of(tables: Sequence[Records], timeline: Timeline, recipe: Recipe, notes: list[str]) -> Endings:
    """Each case's outcome and remaining follow-up, from tables that are placed on the timeline."""
    cases = timeline.index.to_frame().with_row_index(CASE)
    if recipe.from_ and timeline.index.has_nulls():
        notes.append(f"Left out: {plural(timeline.index.null_count(), 'case')} with no {recipe.from_}.")
        cases = cases.drop_nulls()
    if cases.is_empty():
        raise DataError(f"no case has a {recipe.from_}. Name another column with --from.")
    endings = Endings(cases, recipe)
    if found := next(iter(holders(tables, [recipe.target])), None):
        endings = _with_outcome(endings, *found, timeline)
    if times := list(holders(tables, recipe.time)):
        endings = _with_follow_up(endings, times, tables, timeline)
    frame = endings.frame
    if LEFT in frame and math.isfinite(timeline.end):
        has_ended = (frame[LEFT] <= 0).fill_null(False)
        if has_ended.all():
            raise DataError("every case ended within the window, so none is left. Choose a shorter --within.")
        count = int(has_ended.sum())
        ended = f"Left out: {plural(count, 'case')} that" if count else "No case"
        notes.append(f"{ended} ended within the window.")
        frame = frame.filter(~has_ended)
    elif recipe.within:
        notes.append("Cases that ended within the window are still here. To leave them out, give --target and --time.")
    if endings.time:
        notes.append(f"{endings.time} is counted from {_origin_text(timeline, endings.recipe)}.")
        frame = frame.with_columns(whole_if_possible(frame[LEFT].cast(pl.Float64)).alias(endings.time))
    return replace(endings, frame=frame.select(CASE, *filter(None, [endings.time, endings.target])))


def _with_outcome(endings: Endings, table: Records, name: str, timeline: Timeline) -> Endings:
    """The endings with their outcome. A case ends where that first changes, or on a later row that holds it."""
    recipe = endings.recipe
    outcome = pl.col(name)
    rows = table.frame.select(CASE, name, *filter(table.frame.columns.__contains__, [OFFSET]))
    changes = bool(recipe.no_event) or varies(rows[name], rows[CASE])
    is_late = table.when and rows[name].has_nulls() and _is_written_late(rows, name)
    rows = rows.drop_nulls(name)
    if not (table.when and (changes or is_late)):
        if changes:
            remedy = "Name the column that puts its rows in order with --when."
            raise DataError(f"a case has more than one {name}. {remedy}")
        outcomes = rows.group_by(CASE).agg(outcome.first())
        return replace(endings, frame=beside(endings.frame, outcomes), target=name)

    rows = rows.sort(OFFSET, nulls_last=True, maintain_order=True)
    is_end = pl.lit(True)
    if changes:
        recipe = replace(recipe, no_event=recipe.no_event or _usual_start(rows, name))
        rows = rows.with_columns(_has_changed(rows[name], recipe))
        is_end = pl.col(CHANGED) | pl.col(CASE).is_last_distinct()
    outcomes = rows.filter(is_end).unique(CASE, keep="first").select(CASE, name, _left(pl.col(OFFSET), timeline))
    unit = "_days" if timeline.clock.kind == "dates" else f"_{table.when[0]}"
    time = f"follow_up{unit}" if changes and timeline.clock.kind != "visits" else ""
    return Endings(beside(endings.frame, outcomes), recipe, name, time)


def _is_written_late(rows: pl.DataFrame, name: str) -> bool:
    """Whether most cases that have an outcome lack it in their first row."""
    cases = rows.group_by(CASE).agg(pl.col(name).first().is_null().alias(LEFT), pl.col(name).count())
    return bool(2 * cases.filter(pl.col(name) > 0)[LEFT].sum() > (cases[name] > 0).sum())


def _usual_start(rows: pl.DataFrame, name: str) -> str:
    if rows[name].n_unique() > MOST_OUTCOMES:
        raise DataError(f"{name} varies within a case, and has too many values to be an event. Give each case one.")
    return str(as_text(rows.unique(CASE, keep="first")[name]).mode().min())


def _with_follow_up(
    endings: Endings, times: Sequence[tuple[Records, str]], tables: Sequence[Records], timeline: Timeline
) -> Endings:
    """The endings with their follow-up. Of several columns, such as died and last seen, the first filled one counts."""
    recipe, clock = endings.recipe, timeline.clock
    table, name = next(((table, name) for table, name in times if table.frame[name].count()), times[0])
    kinds = {kind_of(table.frame[name]) for table, name in times if table.frame[name].count()}
    if kinds - {"numbers", clock.kind} or len(kinds) > 1 or "visits" in kinds:
        raise OptionError("--time takes lengths of follow-up, or else dates where --when has dates too.")
    check_zones(table.frame[name] for table, name in [*times, *holders(tables, recipe.when)])
    if clock.kind == "visits" and 0 < timeline.end < math.inf:
        raise OptionError("follow-up cannot be counted from a later visit's name. Give --when its dates or days.")

    frame = endings.frame.drop(LEFT, strict=False)
    for place, (holder, column) in enumerate(times):
        moment = clock.read(holder, column) if "dates" in kinds else pl.col(column)
        rows = _until_outcome(holder, recipe).group_by(CASE).agg(moment.max().alias(f"{LEFT}{place}"))
        frame = beside(frame, rows)
    end = pl.coalesce(f"{LEFT}{place}" for place in range(len(times)))
    if "dates" in kinds:
        frame = frame.with_columns(_left(end - pl.col(INDEX), timeline))
        return Endings(frame, recipe, endings.target, "follow_up_days")

    window = 0.0 if math.isinf(timeline.end) else timeline.end
    unit = unit_of(table, name)
    scale = clock.unit / unit if clock.unit and unit else 1.0
    index = pl.col(INDEX) * scale
    if not recipe.time_from:
        is_on_clock = clock.kind == "numbers" and frame[INDEX].abs().max() and _share(frame, end >= index) >= ON_CLOCK
        recipe = replace(recipe, time_from="zero" if is_on_clock else "index")
    length = end - index if recipe.time_from == "zero" else end
    is_assumed = window and not (unit and clock.unit)  # to be the unit of the records' times
    if is_assumed and (clock.kind == "dates" or (not recipe.columns and _outlast(tables, frame, length))):
        unclear = recipe.when[0] if unit else name
        raise OptionError(f"nothing shows the unit of {unclear}. Put it in the heading, as in '{unclear} (days)'.")
    frame = frame.with_columns((length - window * scale).round(9).alias(LEFT))
    return Endings(frame, recipe, endings.target, name)


def _share(frame: pl.DataFrame, holds: pl.Expr) -> float:
    return float(frame.select(holds.mean()).item() or 0)


def _outlast(tables: Sequence[Records], cases: pl.DataFrame, length: pl.Expr) -> bool:
    """Whether most cases have records from long after their follow-up, as they do if its unit is a larger one."""
    offsets = pl.concat(table.frame.select(CASE, OFFSET) for table in tables if table.when)
    latest = offsets.group_by(CASE).agg(pl.col(OFFSET).max())
    return _share(cases.join(latest, on=CASE), pl.col(OFFSET) > 2 * length) > 0.25


def _until_outcome(table: Records, recipe: Recipe) -> pl.DataFrame:
    """The rows of each case up to the one in which its outcome changes."""
    if not (recipe.no_event and table.when and (targets := named([recipe.target], table.frame.columns))):
        return table.frame
    rows = table.frame.with_columns(_has_changed(table.frame[targets[0]], recipe))
    change = pl.col(WHEN).filter(CHANGED).min().over(CASE)
    return rows.filter((pl.col(WHEN) <= change).fill_null(True))


def _has_changed(outcomes: pl.Series, recipe: Recipe) -> pl.Series:
    return (as_text(outcomes).str.to_lowercase() != recipe.no_event.lower()).alias(CHANGED)


def _left(offset: pl.Expr, timeline: Timeline) -> pl.Expr:
    """The time from the end of the window, in days where the clock has dates."""
    left = offset - (0 if math.isinf(timeline.end) else timeline.end)
    return (left / (DAY / MICROSECOND) if timeline.clock.kind == "dates" else left).round(9).alias(LEFT)


def _origin_text(timeline: Timeline, recipe: Recipe) -> str:
    origin = "the index time" if math.isinf(timeline.end) else "the end of the window"
    if not recipe.time_from:
        return origin
    before = f"the same zero as {recipe.when[0]}" if recipe.time_from == "zero" else "the index time"
    return f"{origin}. As recorded, it was taken to run from {before}"
