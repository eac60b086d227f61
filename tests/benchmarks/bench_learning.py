"""Learning beside scikit-learn's tree and, where RSCRIPT names an Rscript that has the C50 package, beside C5.0."""

import os
import subprocess
from functools import partial

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulegen
from rulegen.learning.preparation.keeping import size_of
from tests.benchmarks.harness import RULEGEN, Timing, best_seconds, clinic_table, process_seconds

C50 = """
cases <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
last <- ncol(cases)
invisible(loadNamespace("C50"))
cat(system.time(C50::C5.0(cases[-last], factor(cases[[last]]), rules = TRUE))[[3]])
"""


def as_arrays(table):
    numbers = table.with_columns(pl.col(pl.String).rank("dense")).to_numpy()
    return numbers[:, :-1], numbers[:, -1]


def beside_sklearn(job, call, table, model, repeats=1):
    x, y = as_arrays(table)
    return Timing(job, best_seconds(call, repeats), "scikit-learn, one tree", best_seconds(lambda: model.fit(x, y), 1))


def c50_command(table, folder):
    table.write_csv(folder / "cases.csv")
    (folder / "c50.R").write_text(C50)
    return [os.environ["RSCRIPT"], folder / "c50.R", folder / "cases.csv"]


def shapes():
    draw = np.random.default_rng(1)
    areas = clinic_table(30_000, tests=6).insert_column(
        0, pl.Series("area", draw.integers(0, 5000, 30_000)).cast(str) + "a"
    )
    many = clinic_table(20_000, tests=16).with_columns(
        risk=pl.format("k{}", sum((pl.col(f"test_{j}") > 87) * 2 ** (j - 5) for j in range(5, 10)))
    )
    return {
        "1,000 rows": clinic_table(1000),
        "10,000 rows": clinic_table(10_000),
        "100,000 rows": clinic_table(100_000),
        "2,000 rows × 2,000 columns": clinic_table(2000, tests=2000),
        "20,000 rows, 32 classes": many,
        "30,000 rows, a column of 5,000 categories": areas,
    }


def measure(folder):
    small, large = clinic_table(3000), clinic_table(100_000)
    rulegen.learn(small, target="risk")
    rulegen.tree(large[:5000], "risk", method="id3")

    for name, table in shapes().items():
        types = {"area": "category"} if "area" in table else {}  # so many categories could be identifiers
        learn = partial(rulegen.learn, table, target="risk", types=types)
        seconds = best_seconds(learn, 2)
        note = "{} rules, {} conditions".format(*size_of(learn(), "risk"))
        peer = float(subprocess.check_output(c50_command(table, folder))) if "RSCRIPT" in os.environ else None
        yield Timing(f"`learn()`, {name}", seconds, "C5.0 rules" if peer else "", peer, note)
    huge = clinic_table(1_000_000)
    yield beside_sklearn(
        "`learn()`, 1,000,000 rows", lambda: rulegen.learn(huge, "risk"), huge, DecisionTreeClassifier()
    )
    amounts = large.with_columns(risk=pl.col("test_0") * (pl.col("smoker") == "yes") + pl.col("test_1"))
    call = lambda: rulegen.learn(amounts, "risk", form="list")  # noqa: E731
    yield beside_sklearn("`learn()` a number as a list, 100,000 rows", call, amounts, DecisionTreeRegressor())

    for method in ("id3", "c45", "cart"):
        call = lambda method=method: rulegen.tree(large, "risk", method=method)  # noqa: E731
        yield beside_sklearn(f"`tree()`, {method}, 100,000 rows", call, large, DecisionTreeClassifier(), 2)

    x, y = as_arrays(large)
    yield beside_sklearn(
        "`RuleClassifier.fit`, 100,000 rows",
        lambda: rulegen.RuleClassifier().fit(x, y),
        large,
        DecisionTreeClassifier(),
    )
    ours, theirs = rulegen.RuleClassifier().fit(x, y), DecisionTreeClassifier().fit(x, y)
    for rows in (1, len(x)):
        times = (best_seconds(lambda model=model, rows=rows: model.predict(x[:rows])) for model in (ours, theirs))
        yield Timing(f"`RuleClassifier.predict`, {rows:,} of them", next(times), "scikit-learn, one tree", next(times))
    forest = RandomForestClassifier(20, random_state=0).fit(x[:10_000], y[:10_000])
    yield Timing(
        "`from_sklearn`, 20 trees, 10,000 rows",
        best_seconds(lambda: rulegen.from_sklearn(forest, x[:10_000], y[:10_000]), 1),
    )

    for table in (small, large):
        peer = process_seconds(*c50_command(table, folder), repeats=1) if "RSCRIPT" in os.environ else None
        table.write_csv(path := folder / "table.csv")
        seconds = process_seconds(*RULEGEN, "learn", path, "--target", "risk")
        yield Timing(
            f"`rulegen learn`, {len(table):,} rows",
            seconds,
            "Rscript, C5.0 rules" if peer else "",
            peer,
            "only ours validates",
        )
        yield Timing(
            f"`rulegen tree`, {len(table):,} rows", process_seconds(*RULEGEN, "tree", path, "--target", "risk")
        )
