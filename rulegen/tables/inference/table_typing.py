"""Giving every column of a table its type."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import polars as pl

from rulegen.errors import DataError, OptionError, suggest
from rulegen.model import Input, Rulebase
from rulegen.model.text import plural
from rulegen.tables.frames import as_text
from rulegen.tables.inference.column_typing import Batch, SourceTraits, StoredColumn
from rulegen.tables.inference.conventions import Conventions
from rulegen.tables.limits import refuse_repeats
from rulegen.tables.table import Parsed, ReadOptions, Table, cited, listed_columns
from rulegen.values.categories import match_category
from rulegen.values.markers import USUAL_MISSING, Markers
from rulegen.values.reading import Reader, old_dates
from rulegen.values.spelling import folded

ROWS_FOR_THREADS = 100_000
MOST_LISTED = 12

Setting = TypeVar("Setting")


class TableTyping:
    """Types the batches of one table: by the rulebase, else by the options, else by what the cells hold."""

    def __init__(self, options: ReadOptions, rulebase: Rulebase | None, traits: SourceTraits) -> None:
        self._options = options
        self._traits = traits
        self._declared = declarations(rulebase)
        outcomes = [each.risk.column for each in rulebase.outputs if each.risk] if rulebase else []
        self._needed = set(map(folded, [*self._declared, *outcomes]))
        self._calendar_times = rulebase.calendar_times if rulebase else set()
        self._old_dates = old_dates(rulebase) if rulebase else set()
        self._missing = rulebase.missing if rulebase and options.markers is None else options.markers
        usual = () if traits.literal else USUAL_MISSING
        self._markers = Markers(usual if self._missing is None else self._missing)
        self._conventions = Conventions(options)

    def apply(self, table: Table, ignore: Collection[str] = (), *, only_declared: bool = False) -> Table:
        ignored = listed_columns(ignore, table.frame.columns)
        table = self._with_declared_names(self._without_repeats(table, ignored))
        frame = table.frame
        types = _by_column(self._options.types, frame.columns, "--type")
        markers = _by_column(self._options.column_markers, frame.columns, "--missing")
        self._conventions.start_batch(table)
        batch = Batch(self._traits, self._conventions, table.row_number)

        def typed(stored: pl.Series) -> Parsed:
            name = stored.name
            declared = self._declared.get(name)
            own = (*markers.get(name, ()), *(declared.missing if declared else ()))
            column_markers = Markers([*self._markers.given, *own]) if own else self._markers
            if name in ignored:
                return StoredColumn(as_text(stored), column_markers, batch).as_categories(merge=False)
            column = StoredColumn(stored, column_markers, batch)
            if declared:
                reader = Reader(declared, column_markers.given, may_be_old=name in self._old_dates)
                keep_offsets = name in self._calendar_times
                return column.as_declared(reader, keep_offsets=keep_offsets, unit=table.units.get(name, ""))
            if only_declared:
                return Parsed(stored)
            return column.as_stated(types[name]) if name in types else self._inferred(column)

        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            results = threads.map(typed, frame) if frame.height > ROWS_FOR_THREADS else map(typed, frame)
            columns = dict(zip(frame.columns, results, strict=True))
        if dialect := table.dialect:
            has_comma = dialect.separator != "," and self._conventions.expects_decimal_comma()
            dialect = replace(dialect, decimal_comma=has_comma)
        return replace(
            table,
            frame=pl.DataFrame([parsed.values for parsed in columns.values()]),
            notes=(*table.notes, *(note for each in columns.values() for note in each.notes), *_marker_notes(columns)),
            units={name: unit for name, parsed in columns.items() if (unit := parsed.unit or table.units.get(name))},
            orders={name: order for name, order in table.orders.items() if name not in types},
            limits={name: tuple(dict.fromkeys(each.limits.values())) for name, each in columns.items() if each.limits},
            texts=tuple(name for name, kind in types.items() if kind == "text"),
            missing=self._missing,
            markers=markers,
            dialect=dialect,
        )

    def _inferred(self, column: StoredColumn) -> Parsed:
        """The column as its cells suggest. Beside a rulebase, which does not use it, any doubt leaves it categories."""
        try:
            return column.inferred()
        except DataError:
            if not self._declared:
                raise
            return column.as_categories()

    def _without_repeats(self, table: Table, ignored: Collection[str]) -> Table:
        """The table without the columns that share a name, unless one is needed. They stay among its `cells`."""
        if not table.repeats:
            return table
        left_out = set(map(folded, ignored))
        repeated = [name for name in dict.fromkeys(table.repeats.values()) if folded(name) not in left_out]
        if not self._declared:
            refuse_repeats(repeated, ", or leave them out with --ignore")
        refuse_repeats([name for name in repeated if folded(name) in self._needed])
        notes = (f"More than one column is named {cited(name)}, so none of them is used." for name in repeated)
        frame = table.frame.drop(pl.selectors.by_name(*table.repeats, *repeated, require_all=False))
        return replace(table, frame=frame, notes=(*table.notes, *notes), repeats={})

    def _with_declared_names(self, table: Table) -> Table:
        meant = {} if self._traits.literal else declared_names(table.frame.columns, self._declared)
        notes = (f"The column {header!r} was read as {name!r}." for header, name in meant.items())
        return replace(table, frame=table.frame.rename(meant), notes=(*table.notes, *notes)) if meant else table


def declarations(rulebase: Rulebase | None) -> dict[str, Input]:
    """The columns that a rulebase may find in a table: its inputs, and the true values of its outputs."""
    if rulebase is None:
        return {}
    outcomes = (Input(each.name, each.kind, each.categories, each.unit) for each in rulebase.outputs)
    return {declared.name: declared for declared in (*rulebase.inputs, *outcomes)}


def declared_names(headers: Iterable[str], declared: Collection[str]) -> dict[str, str]:
    """The headers that are a declared name in another spelling, where only one can be meant."""
    spare = set(headers).difference(declared)
    absent = tuple(sorted(set(declared).difference(headers)))
    meant = {header: name for header in sorted(spare) if absent and (name := match_category(absent, header))}
    return {header: name for header, name in meant.items() if list(meant.values()).count(name) == 1}


def _by_column(settings: Mapping[str, Setting], columns: list[str], option: str) -> dict[str, Setting]:
    """An option's settings, by the table's own spelling of each name."""
    found = {}
    exact = set(columns)
    for name, setting in settings.items():
        if (column := name if name in exact else match_category(tuple(columns), name)) is None:
            raise OptionError(f"{option} names {name!r}, which is not a column. {suggest(str(name), columns)}")
        found[column] = setting
    return found


def _marker_notes(columns: Mapping[str, Parsed]) -> Iterator[str]:
    emptied = defaultdict(list)
    for name, parsed in columns.items():
        for marker, count in parsed.emptied.items():
            emptied[marker].append(f"{plural(count, 'cell')} of {name}")
    for marker, counts in sorted(emptied.items()):
        listed = ", ".join(counts[:MOST_LISTED])
        more = f", and cells of {plural(len(counts) - MOST_LISTED, 'more column')}" * (len(counts) > MOST_LISTED)
        remedy = " If it is a value, give the true markers with --missing." * (marker.upper() == "NA")
        yield f"The marker {cited(marker)} emptied {listed}{more}.{remedy}"
