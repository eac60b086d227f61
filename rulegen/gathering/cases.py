"""`gather`: the records of several tables as one row for each case."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.files import StrPath
from rulegen.gathering.endings import endings_of
from rulegen.gathering.joining import cases_of, count_cases, joined
from rulegen.gathering.new_columns import NewColumns, check_distinct
from rulegen.gathering.recipe import Recipe, load_recipe
from rulegen.gathering.records import CASE, ROW, WHEN, RecordReader, Records, holders
from rulegen.gathering.takes import written
from rulegen.gathering.timeline import Timeline, timeline_of, window_text
from rulegen.tables import ReadOptions, Table
from rulegen.tables.table import ReadKeywords, listed_columns
from rulegen.values.spelling import folded

OneOrMore = str | Sequence[str] | None
LISTS = ("per", "when", "take", "names", "values", "events", "time", "ignore")
OPTIONS = (*LISTS, "from_", "within", "before", "target")


@dataclass(frozen=True)
class TableCounts:
    """How one table's records were matched with the cases."""

    table: str
    records: int
    unmatched: int  # records of no case
    undated: int | None  # the last two are None for a table with no times
    in_window: int | None
    cases_without: int  # a record in the window


@dataclass(frozen=True, kw_only=True)
class Gathered(Table):
    """A row for each case in `frame`, with `notes`. `learn` and `evaluate` take it whole, with units and limits."""

    recipe: Recipe
    tables: Sequence[TableCounts] = ()
    outcome: Mapping[str, str] = field(default_factory=dict)  # the `target` and `time` to learn from

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def gather(
    *data: object,
    per: OneOrMore = None,
    when: OneOrMore = None,
    from_: str | float | None = None,
    within: str | float | None = None,
    before: str | float | None = None,
    take: OneOrMore = None,
    names: OneOrMore = None,
    values: OneOrMore = None,
    events: OneOrMore = None,
    target: str | None = None,
    time: OneOrMore = None,
    ignore: OneOrMore = None,
    recipe: Recipe | StrPath | None = None,
    **reading: Unpack[ReadKeywords],
) -> Gathered:
    """Make one row for each case from tables of records, with no input from after the window.

    Args:
        data: Paths, database URLs or data frames. The first names the cases, and the others are joined to it.
        per: The column or columns that tell the cases apart.
        when: The column of each record's date, time, number or visit. Give several if the tables differ.
        from_: The column of each case's index time, or a number. Otherwise it is that of the case's first record.
        within: How far the window runs after the index time, such as "24h", "1y" or "all"; or its last visit.
        before: How far it runs before. With neither, it holds all up to the index time.
        take: Any of first, last, min, max, mean, sum, count and change. Otherwise the last.
        names: The column that names each record's measure.
        values: The column of its value.
        events: Columns of events, such as diagnoses, which become ticked boxes.
        target: The outcome, which is carried over whenever it was recorded.
        time: The length of follow-up, or the date on which it ended. It is counted anew from the end of the window.
        ignore: Columns and measures to leave out.
        recipe: The `recipe` of an earlier result, or the file that it saved, in place of all the above.
        reading: The options of `read_table`. `sheet`, `table` and `query` may be lists.
    """
    options = {name: value for name, value in locals().items() if name in OPTIONS and value not in (None, (), [])}
    sources = [each for source in data for each in (source if isinstance(source, list | tuple) else [source])]
    if not sources:
        raise OptionError("give a table of records to gather.")
    if recipe is not None and options:
        raise OptionError(f"the recipe settles --{next(iter(options)).rstrip('_')}. Leave it out, or edit the recipe.")
    if recipe is None:
        recipe = Recipe(**{name: _option(name, value) for name, value in options.items()})
    elif isinstance(recipe, str | os.PathLike):
        recipe = load_recipe(recipe)
    return _gathered(sources, replace(recipe, reading={**recipe.reading, **_given(reading)}))


def _option(name: str, value: Any) -> Any:
    if name not in LISTS:
        return str(value)
    words = (value,) if isinstance(value, str) else tuple(map(str, value))
    return tuple(dict.fromkeys(listed_columns(map(str.lower, words), ()))) if name == "take" else words


def _given(reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options for reading that were given, as JSON can hold them."""
    given = {name: value for name, value in vars(ReadOptions(**reading)).items() if value}
    parts = {name: given[name] for name in ("sheet", "table", "query") if name in given}
    return given | {name: [part] if isinstance(part, str | int) else list(part) for name, part in parts.items()}


def _gathered(sources: Sequence[object], recipe: Recipe) -> Gathered:
    reader = RecordReader(recipe)
    tables = reader.read(sources)
    notes: list[str] = []
    cases = cases_of(tables)
    matched = [joined(table, cases) for table in tables]
    timeline = timeline_of(matched, cases, recipe)
    placed = [timeline.placed(table) for table in matched]
    endings = endings_of(placed, timeline, recipe, notes)
    columns = NewColumns(recipe, timeline, notes)
    inputs = columns.of(placed, cases)

    keys = tables[0].keys
    outcome = {role: name for role, name in (("target", endings.target), ("time", endings.time)) if name}
    names = [*keys, *columns.names, *reversed(outcome.values())]
    check_distinct(names)
    frame = cases.hstack(inputs.get_columns()).join(endings.frame, on=CASE, maintain_order="left")
    units = _units(columns.units, placed, [*outcome.values()], recipe)
    values, cells = zip(*(written(frame, name, units.get(name)) for name in names), strict=True)
    are_plain = all(value.dtype == cell.dtype for value, cell in zip(values, cells, strict=True))

    if not recipe.columns:
        read = [each.table for table in tables for each in (table, *table.measures)]
        codes = {name: markers for table in read for name, markers in table.markers.items()}
        recipe = replace(endings.recipe, columns=columns.takes, units=units, codes=codes, visits=timeline.clock.visits)
    return Gathered(
        frame=pl.DataFrame(values),
        cells=pl.DataFrame(cells),
        notes=tuple(dict.fromkeys([window_text(timeline, recipe), *notes, *reader.notes])),
        units=units,
        orders={name: order for table in tables for name, order in table.table.orders.items() if name in names},
        dialect=tables[0].table.dialect if are_plain else None,  # a number in a cell of text has a decimal point
        recipe=recipe,
        tables=[_counts(table, own, timeline) for table, own in zip(tables, placed, strict=True)],
        outcome=outcome,
    )


def _units(
    of_inputs: Mapping[str, str], tables: Sequence[Records], outcome: list[str], recipe: Recipe
) -> dict[str, str]:
    """The unit of each new column that has one, which must be the recipe's."""
    own = {name: table.table.units[name] for table, name in holders(tables, outcome) if name in table.table.units}
    units = {**of_inputs, **own}
    for name, unit in units.items():
        if folded(unit) != folded(recipe.units.get(name, unit)):
            raise DataError(f"{name} is in {unit} here, and in {recipe.units[name]} in the recipe. Convert it.")
    return units


def _counts(table: Records, placed: Records, timeline: Timeline) -> TableCounts:
    frame = placed.frame
    records = table.frame.height
    unmatched = records - (frame[ROW].n_unique() if ROW in frame else frame.height)
    cases = frame.select(pl.col(CASE).filter(timeline.holds()))[CASE] if table.when else frame[CASE]
    undated, in_window = (frame[WHEN].null_count(), len(cases)) if table.when else (None, None)
    return TableCounts(table.name, records, unmatched, undated, in_window, len(timeline.index) - count_cases(cases))
