"""The result columns of a small table, from single cases: a pass over whole columns takes milliseconds to set up."""

from collections.abc import Iterable

import polars as pl

from rulegen.engine.case import CaseEngine
from rulegen.engine.case.result import Outcome
from rulegen.engine.table.results import PROBLEMS, fields_of, in_reading_order
from rulegen.model import Output, Rulebase

FEW_ROWS = 100  # up to so many are quicker one by one
PLAIN_TYPES = {pl.Float64, pl.Int64, pl.String, pl.Boolean}  # whose cells are the same as Python's values
RESULT_TYPES: dict[str, pl.DataType] = {"number": pl.Float64(), "category": pl.String(), "set": pl.List(pl.String)}


def is_few_rows(rulebase: Rulebase, table: pl.DataFrame) -> bool:
    if not (rulebase.inputs and 0 < table.height <= FEW_ROWS):
        return False
    types = dict(zip(table.columns, map(type, table.dtypes), strict=True))
    return all(types.get(each.name) in PLAIN_TYPES for each in rulebase.inputs)


def case_by_case(engine: CaseEngine, table: pl.DataFrame) -> dict[str, pl.Series]:
    names = [each.name for each in engine.rulebase.inputs]
    rows = zip(*(table.get_column(name).to_list() for name in names), strict=True)
    results = [engine.run(dict(zip(names, row, strict=True))) for row in rows]
    columns: dict[str, pl.Series] = {}
    for output in engine.rulebase.outputs:
        outcomes = [result[output.name] for result in results]
        columns |= {f"{output.name}_{field}": _column(field, outcomes, output) for field in fields_of(output)}
    problems = _joined((result.problems for result in results), "; ")
    return in_reading_order(engine.rulebase, columns, {PROBLEMS: problems})


def _column(field: str, outcomes: list[Outcome], output: Output) -> pl.Series:
    if field in ("low", "high"):
        return pl.Series([each.bounds and each.bounds[field == "high"] for each in outcomes], dtype=pl.Float64)
    values = [getattr(each, field) for each in outcomes]
    if field == "needs" or (field == "rule" and output.adds):
        return _joined(values, ",")
    return pl.Series(values, dtype=pl.String if field == "rule" else RESULT_TYPES[output.kind])


def _joined(rows: Iterable[tuple[str, ...]], separator: str) -> pl.Series:
    return pl.Series([separator.join(texts) or None for texts in rows], dtype=pl.String)
