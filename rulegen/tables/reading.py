"""One way in for every source of a table."""

import os
from collections.abc import Iterator

import polars as pl

from rulegen.files import read_bytes
from rulegen.model import Rulebase
from rulegen.tables.frames import as_polars
from rulegen.tables.table import USUAL_MISSING, ReadOptions, Table

DEFAULTS = ReadOptions()


def read_table(source: object, options: ReadOptions = DEFAULTS, rulebase: Rulebase | None = None) -> Table:
    missing = options.missing if options.missing is not None else rulebase.missing if rulebase else None
    if not isinstance(source, str | os.PathLike):
        cells = frame = as_polars(source)
    elif str(source).endswith(".parquet"):
        cells = frame = pl.read_parquet(read_bytes(source))
    else:
        data, markers = read_bytes(source), list(USUAL_MISSING if missing is None else missing)
        declared = (*rulebase.inputs, *rulebase.outputs) if rulebase else ()
        cells = pl.read_csv(data, infer_schema=False)
        text = {each.name: pl.String for each in declared if each.kind == "category" and each.name in cells}
        frame = pl.read_csv(data, null_values=markers, infer_schema_length=None, schema_overrides=text)
    frame = frame.with_columns(
        pl.selectors.float().cast(pl.Float64).fill_nan(None),
        pl.selectors.integer().cast(pl.Int64),
        (~pl.selectors.numeric() & ~pl.selectors.date()).cast(pl.String),
    )
    return Table(frame, cells, missing=None if missing is None else tuple(missing))


def read_batches(source: object, options: ReadOptions = DEFAULTS, rulebase: Rulebase | None = None) -> Iterator[Table]:
    yield read_table(source, options, rulebase)
