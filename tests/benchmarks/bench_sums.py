"""Learning point scores and formulas, beside class rules and, where RSCRIPT names an Rscript that has it, Cubist."""

import os
import subprocess
import warnings

import numpy as np
import polars as pl

import rulegen
from tests.benchmarks.harness import Timing, best_seconds, clinic_table

CUBIST = """
cases <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
last <- ncol(cases)
invisible(loadNamespace("Cubist"))
cat(system.time(Cubist::cubist(cases[-last], cases[[last]]))[[3]])
"""


def cubist_seconds(table, folder):
    table.write_csv(folder / "cases.csv")
    return float(subprocess.check_output([os.environ["RSCRIPT"], "-e", CUBIST, folder / "cases.csv"]))


def learning_seconds(table, repeats=2, **options):
    return best_seconds(lambda: rulegen.learn(table, "risk", **options), repeats)


def measure(folder):
    warnings.simplefilter("ignore", UserWarning)
    draw = np.random.default_rng(1)
    for task in ("risk", "classification"):
        rulegen.learn(clinic_table(1000).with_columns(pl.col("risk") == "high"), "risk", task=task)

    for rows in (10_000, 1_000_000):
        events = clinic_table(rows, tests=28).with_columns(pl.col("risk") == "high")
        repeats = 1 if rows > 100_000 else 2
        classes = learning_seconds(events, repeats, task="classification")
        seconds = learning_seconds(events, repeats, task="risk")
        yield Timing(f"`learn()` a point score, {rows:,} rows × 30 columns", seconds, "class rules", classes)
        followed = events.with_columns(days=draw.exponential(np.where(events["risk"], 300, 900)).round())
        yield Timing(f"`learn()` time to an event, {rows:,} rows", learning_seconds(followed, repeats, time="days"))
    score = rulegen.learn(events[:10_000], "risk", task="risk")
    yield Timing(
        "Refit a score's points and risk, 1,000,000 rows",
        best_seconds(lambda: rulegen.refit(score, events, amounts=True), 1),
    )

    for rows in (10_000, 100_000):
        amount = pl.col("test_0") * (pl.col("smoker") == "yes") + pl.col("test_1") * pl.col("test_2") / 90
        table = clinic_table(rows).with_columns(risk=amount + draw.normal(0, 10, rows))
        peer = cubist_seconds(table, folder) if "RSCRIPT" in os.environ and rows <= 10_000 else None  # or minutes
        yield Timing(f"`learn()` a formula, {rows:,} rows", learning_seconds(table), "Cubist" if peer else "", peer)
