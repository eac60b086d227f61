"""Parquet and JSON, which name their own columns."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from rulegen.errors import DataError, FileError
from rulegen.tables.formats.text_files import TextFile
from rulegen.tables.frames import column_of, orders_of
from rulegen.tables.limits import check_width
from rulegen.tables.table import ReadOptions, Table
from rulegen.values.reading import JSON_DECODER

BATCH_CELLS = 4_000_000


def read_parquet(path: Path) -> Iterator[Table]:
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False)
        check_width(width := len(scan.collect_schema()))
        size, rows = BATCH_CELLS // max(width, 1), scan.select(pl.len()).collect().item()
        for start in range(0, max(rows, 1), size):
            cells = scan.slice(start, size).collect()
            yield Table(cells, cells, orders=orders_of(cells))
    except (pl.exceptions.PolarsError, OSError) as error:
        raise FileError(f"cannot read {path} as Parquet: {str(error).splitlines()[0]}. Export it again.") from error


def read_json(path: Path, options: ReadOptions) -> Iterator[Table]:
    """Batches from a file with an object on each line, or one array of them. A key that one lacks is missing."""
    names: dict[str, None] = {}
    for records in _records(TextFile(path, options.encoding).rows(quoted=False), path):
        rows = []  # which take far less memory than the records
        for record in records:
            if not isinstance(record, dict):
                raise DataError(f"{path} holds something other than records. Give each case as a JSON object.")
            if not record.keys() <= names.keys():
                names |= dict.fromkeys(record)
                check_width(len(names))
            rows.append(tuple(map(record.get, names)))
        columns = zip_longest(*rows) if rows else [()] * len(names)  # an early row lacks the later names
        try:
            cells = pl.DataFrame([column_of(name, values) for name, values in zip(names, columns, strict=True)])
        except UnicodeEncodeError:
            raise DataError(f"{path} has half of a character, written as \\ud800 or the like. Correct it.") from None
        if names:
            yield Table(cells, cells)
    if not names:
        raise DataError("the table is empty. It needs a record for each case.")


def _records(blocks: Iterator[bytes], path: Path) -> Iterator[Iterable[Any]]:
    lines_read = 0
    for block in blocks:
        if not lines_read and block.lstrip().startswith(b"["):
            yield _parsed(b"".join([block, *blocks]).decode(), 0, path)
            return
        lines = block.splitlines()
        yield (_parsed(text.decode(), line, path) for line, text in enumerate(lines, lines_read) if text.strip())
        lines_read += len(lines)


def _parsed(text: str, lines_before: int, path: Path) -> Any:
    try:
        return JSON_DECODER.decode(text)
    except DataError as repeated:
        raise DataError(f"in {path}, from line {lines_before + 1}: {repeated}") from None
    except (ValueError, RecursionError) as error:
        where = lines_before + getattr(error, "lineno", 1)
        remedy = "Give each case as an object on one line."
        raise DataError(f"line {where} of {path} is not valid JSON. {remedy}") from error
