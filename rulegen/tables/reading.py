"""One way in for every source of a table."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from rulegen.errors import FileError, OptionError
from rulegen.model import Kind, Rulebase
from rulegen.tables.formats import statistical
from rulegen.tables.formats.delimited import read_delimited
from rulegen.tables.formats.footer import without_blank_rows, without_footer
from rulegen.tables.formats.parquet_and_json import read_json, read_parquet
from rulegen.tables.formats.shortcut import NotPlainError
from rulegen.tables.frames import as_polars, orders_of, stacked, unnested
from rulegen.tables.inference.column_typing import SourceTraits
from rulegen.tables.inference.table_typing import TableTyping
from rulegen.tables.limits import MAX_CELLS, check_cell_size, check_limit, check_names
from rulegen.tables.table import DateOrder, DecimalMark, Missing, ReadKeywords, ReadOptions, Table

DEFAULTS = ReadOptions()
FORMS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json", ".jsonl.gz", ".ndjson.gz", ".json.gz"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".db", ".sqlite", ".sqlite3"], "database"),
    **dict.fromkeys(statistical.READERS, "statistical"),
}
TRAITS = {
    "frame": SourceTraits(loose=False, literal=True, counts_days=True),
    "parquet": SourceTraits(loose=False, counts_days=True),
    "statistical": SourceTraits(loose=False),
}
SHEETS = ("text", "workbook")  # laid out by people, with blank rows and totals
OPTION_FORMS = {"sheet": "workbook", "table": "database", "query": "database"}
URL = re.compile(r"[A-Za-z][\w+:]+://")
PASSWORD = re.compile(r"(?<=\w\w:)(?!//).*(?=@)|(?<=password=)[^&;]*|(?<=pwd=)[^&;]*", re.IGNORECASE)


def read_table(
    source: object,
    options: ReadOptions = DEFAULTS,
    rulebase: Rulebase | None = None,
    ignore: Collection[str] = (),
    *,
    missing: Missing | None = None,
    types: Mapping[str, Kind] | None = None,
    sheet: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
) -> Table:
    """Read a table as every command does, and give each column its type.

    Args:
        source: A path, "-" for standard input, a database URL, or a polars, pandas or Arrow table.
        options: The keyword arguments below as one object. Any that is also given by name replaces it.
        rulebase: Its types and markers govern the reading. A declared column with laboratory limits, or with cells
            that do not fit its type, comes back as text, so that the engine reads and reports them row by row.
        ignore: Columns to read as categories, so that nothing in them can stop the reading.
        missing: The cells that mean missing, in place of NA, NULL, ? and the like. A blank always does.
            "glucose=0", or {"glucose": 0}, adds a marker for one column.
        types: A type for each named column: "number", "category", "date", "time", "text" or "set" (ticked boxes).
        sheet: The sheet of a workbook, by its name or its number from 1.
        table: The table to read from a database.
        query: The SQL query to read from a database.
        header: The row of column names, counted from 1, if the wrong one is taken.
        encoding: The encoding of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
        decimal: The decimal mark, where a file leaves doubt.
        dates: Whether the day or the month comes first, where a file leaves doubt.

    Returns:
        The typed columns as a polars frame in `frame`, with `notes` on all that was skipped or changed.

    Raises:
        RulegenError: With the cause and the remedy, if the table cannot be read or a cell could mean two things.
    """
    named = {name: value for name, value in locals().items() if name in ReadKeywords.__annotations__}
    options = replace(options, **{name: value for name, value in named.items() if value is not None})
    whole = read_untyped(source, options, rulebase, ignore)
    return typing_for(form_of(source, options), options, rulebase).apply(whole, ignore)


def read_untyped(
    source: object, options: ReadOptions, rulebase: Rulebase | None = None, ignore: Collection[str] = ()
) -> Table:
    """All the rows under the header, with the columns as the source holds them."""
    form = form_of(source, options)
    whole = _by_shortcut(source, options) if form == "text" and not rulebase else None
    whole = whole or _joined(_checked(_batches(source, form, options, rulebase, ignore), form, rulebase))
    return without_footer(whole) if form in SHEETS else whole


def read_batches(source: object, options: ReadOptions = DEFAULTS, rulebase: Rulebase | None = None) -> Iterator[Table]:
    """A table in one or more batches of bounded size. With a rulebase, only the columns that it declares are typed."""
    form = form_of(source, options)
    typing = typing_for(form, options, rulebase)
    for batch in _checked(_batches(source, form, options, rulebase, ()), form, rulebase):
        yield typing.apply(without_footer(batch) if form in SHEETS else batch, only_declared=bool(rulebase))


def source_name(source: object) -> str:
    """What to call a source in a message or a report: never with its password."""
    return PASSWORD.sub("***", os.fspath(source)) if isinstance(source, str | os.PathLike) else "the table"


def form_of(source: object, options: ReadOptions = DEFAULTS) -> str:
    if isinstance(source, Table):
        form = "cells"
    elif not isinstance(source, str | os.PathLike):
        form = "frame"
    elif URL.match(os.fspath(source)):
        form = "database"
    else:
        form = next((form for ending, form in FORMS.items() if os.fspath(source).lower().endswith(ending)), "text")
        if source != "-" and not os.path.exists(source):  # noqa: PTH110  (it takes any name without raising)
            raise FileError(f"cannot read {source_name(source)}: no such file. Check the name and the folder.")
    for option, needed in OPTION_FORMS.items():
        if getattr(options, option) is not None and form != needed:
            raise OptionError(f"--{option} is for a {needed}, and {source_name(source)} is not one. Leave it out.")
    return form


def typing_for(form: str, options: ReadOptions, rulebase: Rulebase | None = None) -> TableTyping:
    return TableTyping(options, rulebase, TRAITS.get(form, SourceTraits()))


def _by_shortcut(source: Any, options: ReadOptions) -> Table | None:
    """The file with its plain numbers parsed at once. None if it must be read as text, or cannot be read twice."""
    path = Path(os.fspath(source))
    if not path.is_file() or set(options.types.values()) - {"number"} or options.decimal:
        return None
    try:
        return _joined(_checked(read_delimited(path, options, numbers_as_typed=False), "text", None))
    except NotPlainError:
        return None


def _checked(batches: Iterable[Table], form: str, rulebase: Rulebase | None) -> Iterator[Table]:
    inputs = {declared.name for declared in rulebase.inputs} if rulebase else set()
    for batch in batches:
        batch = replace(batch, frame=unnested(batch.frame, keep=inputs))
        check_names(batch.frame.columns)
        check_cell_size(batch.frame)
        # Where a table holds nothing but inputs, a blank row is a case of which nothing is known.
        yield without_blank_rows(batch, keep_inner=inputs >= set(batch.frame.columns)) if form in SHEETS else batch


def _batches(
    source: object, form: str, options: ReadOptions, rulebase: Rulebase | None, ignore: Collection[str]
) -> Iterable[Table]:
    if isinstance(source, Table):  # read again as if from its file, so that its units and limits count
        return [Table(source.cells, source.cells, labels=source.labels, units=source.units, orders=source.orders)]
    if not isinstance(source, str | os.PathLike):
        cells = as_polars(source)
        return [Table(cells, cells, orders=orders_of(cells))]
    name = os.fspath(source)
    if form == "database":
        from rulegen.tables.formats.databases import read_database

        return read_database(name if URL.match(name) else Path(name), options)
    if form == "workbook":
        from rulegen.tables.formats.workbooks.sheet import read_workbook

        return read_workbook(Path(name), options, rulebase, ignore)
    if form == "statistical":
        return statistical.read_statistical(Path(name), options, rulebase)
    if form == "parquet":
        return read_parquet(Path(name))
    return (read_json if form == "json" else read_delimited)(Path(name), options)


def _joined(batches: Iterable[Table]) -> Table:
    parts, size = [], 0
    for batch in batches:
        parts.append(batch)
        size += batch.frame.height * batch.frame.width
        check_limit(size, MAX_CELLS, "cells at once", "Use a sample of the rows.")
    if len(parts) == 1:
        return parts[0]
    numbers = [part.row_numbers for part in parts if part.row_numbers is not None]
    return replace(
        parts[0],
        frame=stacked([part.frame for part in parts]),
        cells=stacked([part.cells for part in parts]),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        row_numbers=pl.concat(numbers) if numbers else None,
    )
