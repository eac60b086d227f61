"""Matching records with cases. A case is known by its number, from 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.gathering.records import CASE, ROW, Records, named
from rulegen.tables.frames import as_text

FIRST_ROWS = 50_000


def cases_of(tables: Sequence[Records]) -> pl.DataFrame:
    """The number and the identifiers of each case that the first table names."""
    first = tables[0]
    if wider := next((table for table in tables if len(table.keys) > len(first.keys)), None):
        raise OptionError(f"the first table names the cases, so it needs all of --per. Put {wider.name} first.")
    keys = first.frame.select(first.keys).drop_nulls()
    if (least := _least_if_dense(keys, keys.height)) is None:
        cases = keys.unique(maintain_order=True)
    else:
        cases = keys[first_rows(keys.to_series(), keys.to_series() - least).drop_nulls().sort()]
    if cases.is_empty():
        raise DataError(f"{first.name} has no row with a {first.keys[0]}, so there is no case to gather.")
    return cases.with_row_index(CASE)


def joined(records: Records, cases: pl.DataFrame, *, must_match: bool = True) -> Records:
    """The records that belong to a case, with its number. One with only some of the keys may belong to several."""
    keys = {theirs: named([theirs], cases.columns[1:])[0] for theirs in records.keys}
    pairs = [_comparable(records.frame[theirs], cases[ours].alias(theirs)) for theirs, ours in keys.items()]
    rows = records.frame.with_columns(theirs for theirs, _ in pairs)
    rows = rows.with_row_index(ROW) if len(keys) < cases.width - 1 else rows
    frame = _numbered(rows, pl.DataFrame([ours for _, ours in pairs])).drop(records.keys).drop_nulls(CASE)
    if must_match and rows.height and not frame.height:
        key = records.keys[0]
        theirs, ours = records.frame[key], cases[keys[key]]
        examples = f"it has {theirs[0]!r}, and they are such as {ours[0]!r}"
        raise DataError(f"no {key} in {records.name} is a case's: {examples}.")
    measures = [joined(measure, cases, must_match=False) for measure in records.measures]
    return replace(records, frame=frame, measures=measures)


def _numbered(rows: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """The rows with the place of their identifiers in `keys`."""
    if ROW in rows or (least := _least_if_dense(keys, rows.height)) is None:
        return rows.join(keys.with_row_index(CASE), on=keys.columns, how="left", maintain_order="left")
    ours = keys.to_series()
    numbers = first_rows(ours, ours - least)
    places = (rows[ours.name] - least).cast(pl.get_index_type(), strict=False)
    return rows.with_columns(numbers.gather(places, null_on_oob=True).alias(CASE))


def _least_if_dense(keys: pl.DataFrame, rows: int) -> int | None:
    """The least identifier, if all are whole numbers close enough to be looked up in an array, with no hashing."""
    least, most = (keys.to_series().min(), keys.to_series().max()) if keys.dtypes == [pl.Int64] else (None, None)
    return least if isinstance(least, int) and isinstance(most, int) and most - least <= 2 * rows else None


def _comparable(theirs: pl.Series, ours: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Two columns of identifiers in one type. Where a file holds numbers, 7 is the other's 007."""
    if theirs.dtype == ours.dtype:
        return theirs, ours
    if theirs.dtype.is_integer() or ours.dtype.is_integer():
        numbers = theirs.cast(pl.Int64, strict=False), ours.cast(pl.Int64, strict=False)
        if (numbers[0].n_unique(), numbers[1].n_unique()) == (theirs.n_unique(), ours.n_unique()):
            return numbers
    return as_text(theirs), as_text(ours)


def beside(cases: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """The cases, in their order, with more columns. `values` has at most one row for each."""
    rows = first_rows(values[CASE], values[CASE]).gather(cases[CASE], null_on_oob=True)
    return cases.with_columns(column.gather(rows) for column in values.drop(CASE))


def varies(values: pl.Series, cases: pl.Series) -> bool:
    """Whether any case has two different values. `cases` has the number of each row's case."""
    if len(values) > FIRST_ROWS and varies(values.head(FIRST_ROWS), cases.head(FIRST_ROWS)):
        return True
    return not (values.gather(first_rows(values, cases)).gather(cases) == values).all()


def first_rows(values: pl.Series, cases: pl.Series) -> pl.Series:
    """For each case up to the last, the place of its first value, or null. It is far quicker than grouping."""
    places = values.is_not_null().arg_true().to_numpy()[::-1]
    numbers = cases.to_numpy()
    firsts = np.full(int(numbers.max(initial=0)) + 1, -1, np.int32)
    firsts[numbers[places] if values.has_nulls() else numbers[::-1]] = places  # the last to be written stays
    return pl.Series(firsts).cast(pl.get_index_type(), strict=False)


def count_cases(cases: pl.Series) -> int:
    """How many different cases the numbers are."""
    numbers = cases.to_numpy()
    is_there = np.zeros(numbers.max(initial=0) + 1, bool)
    is_there[numbers] = True
    return int(is_there.sum())
