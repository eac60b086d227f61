"""Tables on Spark. Each partition goes through the same table evaluator as a local table does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from rulegen.engine.table import TableEngine
from rulegen.engine.table.results import result_columns
from rulegen.files import require
from rulegen.model import Rulebase
from rulegen.tables.limits import check_names

pa = require("pyarrow", "spark")
types = require("pyspark.sql.types", "spark")


def run_table(rulebase: Rulebase, frame: Any, prefix: str = "", reasons: int = 0) -> Any:
    """A lazy frame with the results as further columns. Absent and clashing columns are refused at once."""
    names = frame.columns
    declared = [each.name for each in rulebase.inputs]
    inputs = {name for name in names if any(each == name or each.startswith(f"{name}.") for each in declared)}
    check_names([name for name in names if name in inputs])
    empty = pl.DataFrame(schema=dict.fromkeys(_paths(frame.schema), pl.String))
    added = result_columns(TableEngine(rulebase).decide(empty), names, prefix, reasons=reasons).schema
    kinds = list(map(_result_types, added.values()))
    plain = numbered(frame)
    results = (types.StructField(f"r{at}", spark_type) for at, (spark_type, _) in enumerate(kinds))
    schema = types.StructType([*plain.schema, *results])
    arrow_types = [arrow_type for _, arrow_type in kinds]

    def decide(batches: Iterable[Any]) -> Iterator[Any]:
        engine = TableEngine(rulebase)
        for batch in batches:
            decisions = engine.decide(batch_as_polars(batch, names, inputs))
            columns = result_columns(decisions, names, prefix, reasons=reasons)
            for at, (column, kind) in enumerate(zip(columns, arrow_types, strict=True)):
                batch = batch.append_column(f"r{at}", column.to_arrow().cast(kind))
            yield batch

    return plain.mapInArrow(decide, schema).toDF(*names, *added)


def _paths(struct: Any, prefix: str = "") -> Iterator[str]:
    """Each column's name, and those of its fields, such as `patient.age`."""
    for field in struct:
        yield prefix + field.name
        if isinstance(field.dataType, types.StructType):
            yield from _paths(field.dataType, f"{prefix}{field.name}.")


def _result_types(dtype: pl.DataType) -> tuple[Any, Any]:
    """The Spark type and the Arrow type for a column of results."""
    if dtype.is_numeric():
        return types.DoubleType(), pa.float64()
    if dtype == pl.List:
        return types.ArrayType(types.StringType()), pa.list_(pa.string())
    return types.StringType(), pa.string()


def numbered(frame: Any, only: Iterable[str] | None = None) -> Any:
    """The columns under plain names, since Spark reads dots, backticks and letter case in a name as its own syntax."""
    plain = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
    return plain if only is None else plain.select([f"c{frame.columns.index(name)}" for name in only])


def batch_as_polars(batch: Any, names: list[str], wanted: Iterable[str]) -> pl.DataFrame:
    """The wanted columns of an Arrow batch, or one without a name, which keeps the number of rows."""
    wanted = set(wanted)
    columns = [pl.Series(batch.column(at)).alias(name) for at, name in enumerate(names) if name in wanted]
    frame = pl.DataFrame(columns or [pl.repeat(None, batch.num_rows, eager=True).alias("")])
    # Spark labels a timestamp with the session's zone, on which no answer may depend.
    return frame.with_columns(pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC"))
