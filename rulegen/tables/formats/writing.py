"""Writing results as CSV, Excel, Parquet or JSON Lines, a batch at a time."""

import gzip
import io
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, cast

import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.files import StrPath, atomic_file, scratch_folder
from rulegen.tables.frames import as_text, plain
from rulegen.tables.table import Dialect, Table
from rulegen.values.reading import shown

FORMS = {".tsv": "tsv", ".tab": "tsv", ".xlsx": "xlsx", ".parquet": "parquet", ".pq": "parquet"}
FORMS |= {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".txt": "text", "": "text"}
FORMULA = r"^\s*[-+=@]"  # how text starts that a spreadsheet would run, unless it is one of these:
HARMLESS = (
    r"[-+=@/\s]+",  # ++ and +/-
    r"\s*[-+]+[\pL\s]+",  # +ve
    r"\s*[-+]\s*\p{Sc}?[\d.,:'\s]+(?:[eE][-+]?\d+)?[\pL\p{Sc}%°/\s]*",  # -5, -1e-3 and -0.5 mmol/L
)
CLOCK = "%H:%M:%S%.f"  # as spreadsheets read it


def write_table(frame: pl.DataFrame, path: StrPath | None, form: str | None = None) -> None:
    write_batches([Table(frame, frame)], path, form)


def write_batches(batches: Iterable[Table], path: StrPath | None, form: str | None = None) -> None:
    """Write the batches' cells to a file, atomically, or else to standard output. `form` overrides the suffix."""
    name = "" if path is None else Path(path).name.lower()
    form = form or FORMS.get(Path(name.removesuffix(".gz")).suffix)
    if form is None:
        raise OptionError(f"cannot tell what kind of file {path} is. End it in .csv, .tsv, .xlsx, .parquet or .jsonl.")
    batches = _alike(batches)
    if form not in ("parquet", "json", "jsonl"):
        batches = map(_with_lists_spelled_out, batches)
    with ExitStack() as files:
        stream = sys.stdout.buffer
        if path is not None:
            stream = files.enter_context(atomic_file(path))
        if name.endswith(".gz"):
            stream = cast("BinaryIO", files.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0)))
        if form == "xlsx":
            from rulegen.tables.formats.excel import write_excel

            write_excel(batches, stream)
        elif form == "parquet":
            _write_parquet(batches, stream)
        elif form.startswith("json"):
            stream.writelines(_json(batches, form))
        else:
            stream.writelines(_delimited(batches, form, bool(path)))
        stream.flush()


def _alike(batches: Iterable[Table]) -> Iterator[Table]:
    """The batches, which must all have the first one's columns. In JSON, a key may first appear far down the file."""
    names = None
    for batch in batches:
        if batch.cells.columns != (names := names or batch.cells.columns):
            late = next(name for name in batch.cells.columns if name not in names)
            raise DataError(f"{late!r} appears only far down the table. Give it in the first record, as null.")
        yield batch


def _with_lists_spelled_out(batch: Table) -> Table:
    """The batch with ticked boxes as "cough; fever" or "none". A blank would say that they are not known."""
    names = [name for name, dtype in batch.cells.schema.items() if dtype == pl.List(pl.String)]
    texts = (batch.cells[name].list.join("; ").replace("", shown(())) for name in names)
    return replace(batch, cells=batch.cells.with_columns(texts)) if names else batch


def _flat(cells: pl.DataFrame, *dtypes: Any) -> pl.DataFrame:
    """The cells with the columns of types that a format lacks as text."""
    return pl.DataFrame([as_text(column) if column.dtype in (pl.Object, *dtypes) else column for column in cells])


def _delimited(batches: Iterable[Table], form: str, to_file: bool) -> Iterator[bytes]:
    """The batches as text in the source's dialect, so that the spreadsheet that saved it can open the result."""
    first = None
    for batch in batches:
        is_first, first = first is None, first or batch
        dialect = first.dialect or Dialect()
        separator = {"tsv": "\t", "csv": ";" if dialect.separator == ";" else ","}.get(form, dialect.separator)
        cells = _flat(batch.cells, pl.List, pl.Array, pl.Struct, pl.Binary, pl.Duration, pl.Enum, pl.Categorical)
        has_zones = any(getattr(dtype, "time_zone", None) for dtype in cells.dtypes)
        buffer = io.BytesIO()
        _defused(cells).write_csv(
            buffer,
            separator=separator,
            datetime_format=None if has_zones else f"%Y-%m-%d {CLOCK}",
            time_format=CLOCK,
            decimal_comma=dialect.decimal_comma,
            include_header=is_first,
            include_bom=is_first and to_file and dialect.byte_order_mark,
        )
        yield buffer.getvalue()


def _defused(cells: pl.DataFrame) -> pl.DataFrame:
    """The cells and their header, with an apostrophe before any text that a spreadsheet would run."""
    names = _as_plain_text(pl.Series(cells.columns, dtype=pl.String))
    columns = (_as_plain_text(column) if column.dtype == pl.String else column for column in cells)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _as_plain_text(texts: pl.Series) -> pl.Series:
    suspects = texts.str.contains(FORMULA).arg_true()
    formulas = suspects.filter(~texts.gather(suspects).str.contains(f"^(?:{'|'.join(HARMLESS)})$"))
    return texts.clone().scatter(formulas, "'" + texts.gather(formulas)) if len(formulas) else texts


def _json(batches: Iterable[Table], form: str) -> Iterator[bytes]:
    lines = (_json_lines(batch.cells).encode() for batch in batches)
    if form == "jsonl":
        yield from lines
        return
    yield b"["
    for place, block in enumerate(filter(None, lines)):
        yield (b",\n" if place else b"\n") + block.rstrip().replace(b"\n", b",\n")
    yield b"\n]\n"


def _json_lines(cells: pl.DataFrame) -> str:
    if pl.Object not in cells.dtypes:
        return _flat(cells, pl.Binary).write_ndjson()
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode
    return "".join(f"{encode(row)}\n" for row in cells.iter_rows(named=True))


def _write_parquet(batches: Iterable[Table], stream: BinaryIO) -> None:
    """Write the batches as one file. They wait on disk, since a later one may widen a column's type."""
    with scratch_folder() as folder:
        try:
            parts = []
            for place, batch in enumerate(batches):
                part = folder / str(place)
                pl.DataFrame([*map(_storable, batch.cells)]).write_parquet(part, compression="lz4")
                parts.append(pl.scan_parquet(part, glob=False))
            pl.concat(parts, how="vertical_relaxed").sink_parquet(stream)
        except pl.exceptions.PolarsError as error:  # as polars reports a full disk
            raise OSError(str(error).splitlines()[0]) from error


def _storable(column: pl.Series) -> pl.Series:
    if column.dtype != pl.Object:
        return column
    return numbers if (numbers := plain(column)).dtype.is_numeric() else as_text(column)
