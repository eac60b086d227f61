"""How often `monitor` raises an alarm on samples of real tables, shifted or not, and how long it takes."""

import time
import warnings
from collections import defaultdict

import numpy as np
import polars as pl

import rulegen
from tests.benchmarks.accuracy_tables import TUNING
from tests.benchmarks.harness import Timing, best_seconds, clinic_table

OPTIONS = {
    "classes": {"task": "classification"},
    "risk": {"task": "risk"},
    "survival": {"time": "time", "event": 1},
    "numbers": {"task": "regression"},
}
SPLITS = 5
MOST_ROWS = 4_000
PARTS = 12


def measure(folder):
    rulebase = rulegen.learn(clinic_table(5_000), target="risk")
    cases = clinic_table(1_000_000, seed=1)
    yield Timing("monitor(), 1,000,000 rows", best_seconds(lambda: rulegen.monitor(rulebase, cases)))
    yield Timing("refit(), 1,000,000 rows", best_seconds(lambda: rulegen.refit(rulebase, cases)))
    alarms, seconds = defaultdict(list), defaultdict(float)
    for task, table in ((task, source.load()) for task, sources in TUNING.items() for source in sources):
        for seed in range(SPLITS):
            rulebase, fresh, outcomes = split(table, OPTIONS[task], seed)
            for name, cases, by in samples(rulebase, fresh, outcomes):
                start = time.perf_counter()
                alarms[name].append(rulegen.monitor(rulebase, cases, by=by).moved)
                seconds[name] += time.perf_counter() - start
    for name, raised in alarms.items():
        yield Timing(f"monitor(), {name}", seconds[name] / len(raised), note=f"{sum(raised)} alarms in {len(raised)}")


def split(table, options, seed):
    """Rules learned from a random half of a table, the other half, and the columns of its outcome."""
    table = table.sample(fraction=1, shuffle=True, seed=seed).head(MOST_ROWS)
    with warnings.catch_warnings(action="ignore"):
        rulebase = rulegen.learn(table[::2], target="y", **options)
    return rulebase, table[1::2], ["y", "time"] if "time" in options else ["y"]


def samples(rulebase, fresh, outcomes):
    cases = fresh.drop(outcomes)
    yield "a fresh sample", cases, None
    yield "a fresh sample with outcomes", fresh, None
    yield "50 fresh rows with outcomes", fresh.head(50), None
    yield (
        f"a fresh sample with outcomes, in {PARTS} parts",
        fresh.with_columns(part=np.arange(len(fresh)) % PARTS),
        "part",
    )
    if numbers := [given.name for given in rulebase.inputs if given.kind == "number"]:
        first = pl.col(numbers[0])
        yield "an input up by half a standard deviation", cases.with_columns(first + first.std() / 2), None
        yield "an input in a unit 10 times smaller", cases.with_columns(first * 10), None
    if [output.name for output in rulebase.outputs if output.kind == "number"] == outcomes:
        errors = fresh[outcomes[0]] - rulegen.Engine(rulebase).run_table(cases)[f"{outcomes[0]}_guess"]
        raised = fresh.with_columns(pl.col(outcomes) + errors.abs().mean() / 2)
        yield "a number up by half its mean absolute error", raised, None
    if rulebase.inputs:
        blanked = pl.when(pl.int_range(pl.len()) % 5 > 0).then(rulebase.inputs[0].name)
        yield "a fifth of an input blank", cases.with_columns(blanked), None
        yield "outcomes shuffled", fresh.with_columns(pl.col(outcomes).reverse()), None
