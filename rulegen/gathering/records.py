"""Reading the tables of records, with each value as every other command would read it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import polars as pl

from rulegen.advice.names import UNIT
from rulegen.errors import DataError, OptionError, suggest
from rulegen.gathering.recipe import Recipe
from rulegen.model.text import plural
from rulegen.tables import ReadOptions, Table, source_name
from rulegen.tables.frames import as_text
from rulegen.tables.guards import without_codes
from rulegen.tables.limits import check_names
from rulegen.tables.reading import form_of, read_untyped, typing_for
from rulegen.tables.table import listed_columns
from rulegen.values.categories import match_category
from rulegen.values.spelling import folded

# Working columns. No heading begins with a space, since spaces round it are dropped.
CASE, ROW, WHEN, OFFSET, SIDE = " case", " row", " when", " offset", " side "
REDCAP_LABELS = ("redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance")
PARTS = {"workbook": ("sheet",), "database": ("table", "query")}
LEAST_BLANK_TO_FILL = 0.2  # fewer blank identifiers than this are slips


@dataclass(frozen=True)
class Records:
    """One table. Beside a column with a laboratory's limits, `SIDE` + its name is -1 for `<` and 1 for `>`."""

    name: str
    frame: pl.DataFrame
    keys: Sequence[str]
    when: Sequence[str]
    columns: Sequence[str]  # those that may become inputs
    table: Table
    measures: Sequence["Records"] = field(default=())  # one for each name in a column of names


class RecordReader:
    """Reads the sources, and collects the `notes` on them."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._options = ReadOptions(**recipe.reading)
        self._headings: list[str] = []
        self.notes: list[str] = []

    def read(self, sources: Sequence[object]) -> list[Records]:
        recipe = self._recipe
        tables = [self._records(*part) for source in sources for part in self._parts(source)]
        needed = {option: getattr(recipe, option) for option in ("per", "when", "events", "names", "values")}
        needed["from"] = [] if is_number(recipe.from_) else [recipe.from_]
        if not recipe.columns:  # later records need not have an outcome yet
            needed |= {"target": [recipe.target], "time": recipe.time, "ignore": recipe.ignore}
            needed |= {"type": self._options.types, "missing": self._options.column_markers}
        for option, given in needed.items():
            for name in filter(None, listed_columns(given, self._headings)):
                if not named([name], self._headings):
                    raise OptionError(f"--{option} names {name!r}, which no table has. {suggest(name, self._headings)}")
        return tables

    def _add_headings(self, names: list[str]) -> None:
        check_names(names)
        if "*" in names:  # to polars, every column
            raise DataError("a column or a measure cannot be named '*'. Rename it.")
        self._headings += names

    def _parts(self, source: object) -> Iterator[tuple[str, str, Table]]:
        """The name, form and cells of each sheet or database table that was asked for, or of the whole source."""
        form = form_of(source)
        whole = replace(self._options, sheet=None, table=None, query=None)
        asked = [(option, part) for option in PARTS.get(form, ()) for part in self._recipe.reading.get(option, ())]
        for option, part in asked:
            chosen: dict[str, Any] = {option: part}
            yield "query" if option == "query" else str(part), form, read_untyped(source, replace(whole, **chosen))
        if not asked:
            name = PurePath(source_name(source)).name if isinstance(source, str | os.PathLike) else "table"
            yield name, form, read_untyped(source, whole)

    def _records(self, name: str, form: str, cells: Table) -> Records:
        recipe = self._recipe
        headings = cells.frame.columns
        self._add_headings(headings)
        if not (keys := named(recipe.per, headings)):
            raise OptionError(f"{name} has no column {recipe.per[0]!r} for --per. {suggest(recipe.per[0], headings)}")
        when = named(recipe.when, headings)
        names, values = named(recipe.names, headings)[:1], named(recipe.values, headings)[:1]
        is_long = bool(names and values)
        times = dict.fromkeys(named([*recipe.when, recipe.from_, *recipe.time], headings))
        skipped = {*keys, *named(recipe.ignore, headings), *REDCAP_LABELS, *(values if is_long else ())}
        words = named([*recipe.events, *names], headings)
        _check_roles([*keys, *times, *words, *values, *named([recipe.target], headings)])
        skipped |= {*times, *words}
        others = [heading for heading in headings if heading not in skipped]
        self.notes += (f"{name}: {note}" for note in cells.notes)
        codes = (as_text(column) for column in cells.frame.select(words) if not column.dtype.is_nested())
        cells = replace(cells, frame=cells.frame.with_columns(codes), notes=())
        try:
            typed = [self._typed(cells, others, form)]
        except DataError as error:
            advice = " If it holds several measures, add --names and --values." * bool(when and not is_long)
            raise DataError(f"in {name}, {error}{advice}") from error
        typed.append(self._typed(cells, list(times), "text"))  # a data frame too may hold its dates as text
        typed.append(self._typed(cells, words, "parquet"))  # in which text is a category, whatever it looks like
        units = {name: unit for each in typed for name, unit in each.units.items()}
        markers = {name: own for each in typed for name, own in each.markers.items()}
        table = replace(typed[0], units=units, markers=markers)
        frame = pl.DataFrame([*self._identifiers(name, cells, keys), *(own for each in typed for own in each.frame)])
        columns = [heading for heading in headings if heading in frame and heading not in (*keys, *when)]
        records = Records(name, frame, keys, when, columns, table)
        return self._by_name(records, cells, names[0], values[0]) if is_long else records

    def _typed(self, cells: Table, columns: list[str], form: str, of: str = "") -> Table:
        """Some columns with their types, and without codes for missing. Options for the column `of` hold too."""
        types = dict(_by_heading(self._options.types, columns, of))
        markers = [*_by_heading(self._options.column_markers, columns, of), *_by_heading(self._recipe.codes, columns)]
        missing = [*(self._options.markers or ()), *(f"{name}={marker}" for name, own in markers for marker in own)]
        options = replace(self._options, types=types, missing=missing or None)
        table = typing_for(form, options).apply(replace(cells, frame=cells.frame.select(columns)))
        table = without_codes(table, target=next(iter(named([self._recipe.target], columns)), None))
        self.notes += table.notes
        sides = [_sides(cells.frame[name]) for name in table.limits]
        return replace(table, frame=table.frame.with_columns(sides))

    def _identifiers(self, name: str, cells: Table, keys: Sequence[str]) -> Iterator[pl.Series]:
        """Each column of identifiers as it was typed, and filled down if only the first row of a case has it."""
        for column in cells.frame.select(keys):
            if not column.dtype.is_integer() and not column.dtype.is_temporal():
                column = self._typed_as_text(cells, column)
            is_sparse = column.null_count() > LEAST_BLANK_TO_FILL * len(column) and column[0] is not None
            if is_sparse and not cells.frame.select(keys).filter(column.is_not_null()).is_duplicated().any():
                self.notes.append(f"{name}: {column.name} was filled down into {plural(column.null_count(), 'row')}.")
                column = column.forward_fill()
            yield column

    def _typed_as_text(self, cells: Table, column: pl.Series) -> pl.Series:
        typing = typing_for("text", ReadOptions(missing=self._options.markers))
        text = typing.apply(replace(cells, frame=column.to_frame()), [column.name]).frame.to_series()
        digits = text.str.strip_suffix(".0")  # as pandas writes whole numbers beside a blank
        numbers = digits.cast(pl.Int64, strict=False)
        return numbers if numbers.cast(pl.String).equals(digits) else text

    def _by_name(self, records: Records, cells: Table, names: str, values: str) -> Records:
        """The table with its column of values parted into measures, each of its own type and unit."""
        frame = records.frame
        units = next((name for name in records.columns if name != names and _holds_units(frame[name])), None)
        kept = frame.select(*records.keys, *records.when, *filter(None, [units]), names)
        parts = kept.with_columns(cells.frame[values], pl.int_range(pl.len()).alias(ROW)).drop_nulls(names)
        self._add_headings(parts[names].unique().to_list())
        measures = []
        for (measure,), part in sorted(parts.partition_by(names, as_dict=True).items()):
            if named(self._recipe.ignore, [measure]):
                continue
            name = f"{measure}_{values}" if measure in frame else measure
            rows = part[ROW] + 1 if cells.row_numbers is None else cells.row_numbers.gather(part[ROW])
            own = replace(cells, frame=part[values].alias(name).to_frame(), row_numbers=rows)
            unit = _one_unit(name, part.drop_nulls(values)[units]) if units else cells.units.get(values)
            table = self._typed(replace(own, units={name: unit} if unit else {}), [name], "text", of=values)
            measured = part.select(*records.keys, *records.when).hstack(table.frame)
            measures.append(Records(records.name, measured, records.keys, records.when, [name], table))
        columns = [name for name in records.columns if name not in (names, units)]
        return replace(records, columns=columns, measures=measures or [replace(records, columns=())])


def named(given: Sequence[str], headings: Sequence[str]) -> list[str]:
    """The headings that an option's names stand for, in the order given."""
    names = listed_columns(filter(None, given), headings)
    return [heading for name in names if (heading := match_category(tuple(headings), name)) is not None]


def is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()


def holders(tables: Iterable[Records], names: Sequence[str]) -> Iterator[tuple[Records, str]]:
    """Each table or named measure that has one of the columns, with its own spelling of it."""
    for table in tables:
        yield from ((table, name) for name in named(names, table.frame.columns))
        yield from ((measure, name) for measure in table.measures for name in named(names, measure.columns))


def _check_roles(columns: Sequence[str]) -> None:
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise OptionError(f"{twice[0]!r} is named in two options that need different columns. Drop it from one.")


def _by_heading(settings: Mapping[str, Any], columns: list[str], of: str = "") -> Iterator[tuple[str, Any]]:
    for name, setting in settings.items():
        for heading in columns if named([name], [of]) else named([name], columns):
            yield heading, setting


def _sides(cells: pl.Series) -> pl.Series:
    signs = as_text(cells).str.strip_chars().str.head(1)
    sides = {**dict.fromkeys("<≤≦", -1), **dict.fromkeys(">≥≧", 1)}
    return signs.replace_strict(sides, default=0, return_dtype=pl.Int8).alias(SIDE + cells.name)


def _holds_units(column: pl.Series) -> bool:
    cells = column.drop_nulls().gather_every(len(column) // 200 + 1).to_list() if column.dtype == pl.String else []
    return sum(bool(UNIT.fullmatch(cell)) for cell in cells) > len(cells) / 3


def _one_unit(measure: str, cells: pl.Series) -> str | None:
    units = sorted({folded(unit): unit for unit in sorted(cells.drop_nulls().unique())}.values())
    if len(units) > 1:
        raise DataError(f'{measure} is in {units[0]} and in {units[1]}. Convert one, or add --ignore "{measure}".')
    return next(iter(units), None)
