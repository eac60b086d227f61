"""Learning from a table on Spark: a sample to learn from, then evidence counted on all the rows."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.spark import batch_as_polars, numbered
from rulegen.errors import DataError
from rulegen.evaluation.declaring import widened_range
from rulegen.evaluation.evidence import count_evidence, from_counts
from rulegen.files import require
from rulegen.learning.options import Options
from rulegen.learning.preparation.asking import with_table_names
from rulegen.model import Input, Rulebase, names_in
from rulegen.outcomes import AS_DECLARED, StudyQuestion, question_for
from rulegen.outcomes.reading import outcome_columns
from rulegen.tables.frames import as_text
from rulegen.tables.frames import plain as plain_column
from rulegen.tables.guards import repeating_identifier
from rulegen.tables.limits import check_names
from rulegen.values.reading import Reader, as_number, readers
from rulegen.values.spelling import folded

pa = require("pyarrow", "spark")
functions = require("pyspark.sql.functions", "spark")
types = require("pyspark.sql.types", "spark")

SAMPLE_ROWS = 200_000
MOST_STRATA = 1_000
MOST_NUMERIC_STRATA = 50  # a number with few values may be a code for classes
MOST_CATEGORIES = 100_000
FEWEST_DRAWN = 20  # expected of each class, so that chance loses none
DRAWS = 1_000_000
RARE_SHARE = 0.25  # of the sample, to be spread evenly over the classes as each one's least


def weighted_sample(frame: Any, options: Options) -> tuple[pl.DataFrame, Options]:
    """A sample to learn from, and the options with its column of weights."""
    options = with_table_names(options, frame.columns)
    sample, weights = stratified_sample(frame, options.target, SAMPLE_ROWS)
    others = set(sample.columns) - {options.target, options.time, options.entry, options.weight, options.counts}
    if len(sample) > SAMPLE_ROWS / 2 and (group := options.group or repeating_identifier(sample, others)):
        sample = sample_of_patients(frame, group, SAMPLE_ROWS)
        weights = np.ones(len(sample))
    name = options.weight or "rulegen_weight"
    own_weights = pl.col(name) if options.weight else 1
    return sample.with_columns((own_weights * pl.lit(pl.Series(weights))).alias(name)), replace(options, weight=name)


def stratified_sample(frame: Any, target: str, rows: int, seed: int = 0) -> tuple[pl.DataFrame, NDArray[np.float64]]:
    """About `rows` rows, in which rare classes are kept, and weights with a mean of 1 that restore the shares."""
    names = frame.columns
    check_names(names)
    plain = numbered(frame)
    at = names.index(target)
    label = functions.coalesce(functions.concat(functions.lit("="), plain[at].cast("string")), functions.lit("blank"))
    is_number = isinstance(frame.schema[at].dataType, types.NumericType)
    most = MOST_NUMERIC_STRATA if is_number else MOST_STRATA
    sizes = dict(plain.groupBy(label).count().limit(most + 1).collect())
    if len(sizes) > most:
        label = functions.lit("all")
        sizes = {"all": plain.count()}
    share = rows / max(sum(sizes.values()), 1)
    fewest = max(rows * RARE_SHARE / max(len(sizes), 1), FEWEST_DRAWN)
    fractions = {name: min(1.0, max(share, fewest / size)) for name, size in sizes.items()}
    drawn = plain.withColumn("stratum", label).sampleBy("stratum", fractions, seed).toArrow()
    strata = drawn["stratum"].to_pylist()
    kept = Counter(strata)
    weights = np.array([sizes[name] / kept[name] for name in strata], float)
    return batch_as_polars(drawn, names, names), weights * len(weights) / (weights.sum() or 1)


def sample_of_patients(frame: Any, group: str, rows: int) -> pl.DataFrame:
    """About `rows` rows, with all those of each patient who is drawn."""
    plain = numbered(frame)
    draw = functions.pmod(functions.xxhash64(plain[frame.columns.index(group)]), functions.lit(DRAWS))
    drawn = plain.where(draw < DRAWS * rows / plain.count()).toArrow()
    return batch_as_polars(drawn, frame.columns, frame.columns)


def with_evidence(rulebase: Rulebase, frame: Any, fixed: Collection[str] = ()) -> Rulebase:
    """A rulebase that was learned from a sample, with inputs that cover all rows and evidence counted on them.

    The inputs named in `fixed` keep their ranges, as an expert's must.
    """
    rulebase = replace(rulebase, inputs=_covering(rulebase, frame, fixed))
    dropped = (change.old for rule in rulebase.rules if rule.evidence for change in rule.evidence.changes)
    wanted = {*rulebase.declared, *names_in(*dropped)}
    for output in rulebase.outputs:
        if question := question_for(rulebase, output, AS_DECLARED, frame.columns):
            wanted |= {str(question.column), *outcome_columns(question, frame.columns)}
    counts = next((output.design.counts for output in rulebase.outputs if output.design), None)
    wanted |= {counts} if counts else set()
    names = [name for name in frame.columns if name in wanted]

    def count(batches: Iterable[Any]) -> Iterator[Any]:
        tables = (batch_as_polars(batch, names, names) for batch in batches)
        if sums := [count_evidence(rulebase, StudyQuestion(counts=counts).one_row_a_case(each)) for each in tables]:
            yield pa.record_batch({"sums": [np.sum(sums, axis=0).tobytes()]})

    parts = numbered(frame, names).mapInArrow(count, "sums binary").collect()
    if not parts:
        raise DataError("the table has no rows. Give one with cases in it.")
    return from_counts(rulebase, np.sum([np.frombuffer(part.sums) for part in parts], axis=0))


def _covering(rulebase: Rulebase, frame: Any, fixed: Collection[str]) -> tuple[Input, ...]:
    """The inputs with the categories and the extremes that a sample missed."""
    read = readers(rulebase)
    present = [each for each in rulebase.inputs if each.name in frame.columns]
    ranged = [each for each in present if each.range and each.name not in fixed]
    listed = [each for each in present if each.kind == "category"]
    wider = {}
    if ranged:
        plain = numbered(frame, [each.name for each in ranged])
        extremes = plain.agg(*(_extremes(each, read[each.name], plain[at]) for at, each in enumerate(ranged))).toArrow()
        for each, seen in zip(ranged, extremes.columns, strict=True):
            wider[each.name] = _with_range(each, read[each.name], seen[0].as_py())
    for each in listed:
        wider[each.name] = _with_categories(each, read[each.name], _repeated_values(frame, each.name))
    return tuple(wider.get(each.name, each) for each in rulebase.inputs)


def _extremes(declared: Input, reader: Reader, column: Any) -> Any:
    if declared.kind == "number":
        column = column.try_cast("double")
        is_code = column.isin(*reader.markers.numbers)
        column = functions.when((functions.abs(column) < math.inf) & ~is_code, column)
    return functions.array(functions.min(column), functions.max(column))


def _repeated_values(frame: Any, name: str) -> list[Any]:
    """What one row alone has is left undeclared, as it is in a table that is learned from whole."""
    plain = numbered(frame, [name]).toDF("value")
    repeated = plain.groupBy("value").count().where("count > 1").orderBy("value").limit(MOST_CATEGORIES)
    return [row.value for row in repeated.collect()]


def _with_range(declared: Input, reader: Reader, extremes: list[Any]) -> Input:
    """Widened afresh if a value lies outside, so that no end is itself a value."""
    assert declared.range
    seen: list[Any] = [value for each in extremes if (value := reader.read(each).as_given) is not None]
    low, high = map(as_number, declared.range)
    if all(low <= as_number(value) <= high for value in seen):
        return declared
    ends = sorted([*seen, *([] if len(seen) == 2 else declared.range)], key=as_number)
    return replace(declared, range=widened_range(ends[0], ends[-1]))


def _with_categories(declared: Input, reader: Reader, seen: list[Any]) -> Input:
    texts = as_text(plain_column(pl.Series(seen))).drop_nulls()
    fresh = {folded(text): text.strip() for text in texts if reader.read(text).problem}
    return replace(declared, categories=(*declared.categories, *fresh.values()))
