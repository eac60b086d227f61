"""Writing results."""

import sys
from collections.abc import Iterable

import polars as pl

from rulegen.files import StrPath, atomic_path
from rulegen.tables.table import Table


def write_table(frame: pl.DataFrame, path: StrPath | None, form: str | None = None) -> None:
    write_batches([Table(frame, frame)], path, form)


def write_batches(batches: Iterable[Table], path: StrPath | None, form: str | None = None) -> None:
    frame = pl.concat(batch.cells for batch in batches)
    write = frame.write_ndjson if form == "jsonl" else frame.write_csv
    if path is None:
        write(sys.stdout.buffer)
        return
    with atomic_path(path) as scratch:
        write(scratch)
