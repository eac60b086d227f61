"""python -m tests.benchmarks.accuracy: held-out accuracy and size on public tables, beside those that are recorded.

It fails if a task's mean score has fallen, or its rulebases have grown, by more than small changes move them.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import r2_score, roc_auc_score
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import rulegen
from rulegen.learning.preparation.keeping import size_of
from tests.benchmarks.accuracy_tables import QUICK, SET_ASIDE, TUNING

FOLDS = 5
RECORDS = Path(__file__).with_name("accuracy.csv")
MOST_FALL = 0.3  # points of a task's mean score
MOST_GROWTH = 1.1  # of the geometric mean of its sizes
IN_R = """
read <- function(at) read.csv(commandArgs(TRUE)[at], stringsAsFactors = TRUE, na.strings = "")
cases <- read(1); train <- cases[cases$held == "false", ]; test <- cases[cases$held == "true", ]
inputs <- setdiff(names(cases), c("y", "held"))
if (is.factor(cases$y)) {
  model <- C50::C5.0(train[inputs], train$y, rules = TRUE); text <- model$rules
} else {
  model <- Cubist::cubist(train[inputs], train$y); text <- model$model
}
size <- sum(gregexpr('att="', text)[[1]] > 0)
writeLines(c(size, as.character(predict(model, test[inputs]))))
"""


def as_matrix(table, held):
    inputs = table.drop("y", "time", strict=False)
    matrix = inputs.to_dummies(pl.selectors.string(), drop_first=True).cast(pl.Float64).to_numpy()
    scaled = (matrix - np.nanmean(matrix[~held], axis=0)) / (np.nanstd(matrix[~held], axis=0) + 1e-12)
    return np.nan_to_num(scaled)


def ours(table, held, output, **options):
    rulebase = rulegen.learn(table.filter(~held), target="y", **options)
    guesses = rulegen.Engine(rulebase).run_table(table.filter(held).drop("y"))[f"{output}_guess"].to_numpy()
    return guesses, size_of(rulebase, "y")[1]


def in_r(table, held):
    """Names and categories are replaced by plain ones, since C5.0 and Cubist refuse some characters."""
    plain = table.with_columns(("c" + pl.col(pl.String).exclude("y").rank("dense").cast(pl.String)).name.keep())
    plain = plain.rename(lambda name: name if name == "y" else f"x{table.columns.index(name)}")
    with tempfile.TemporaryDirectory() as folder:
        plain.with_columns(held=held).write_csv(Path(folder, "cases.csv"))
        Path(folder, "peer.R").write_text(IN_R)
        size, *guesses = subprocess.check_output([os.environ["RSCRIPT"], "peer.R", "cases.csv"], cwd=folder).split()
    return np.array(guesses).astype(str), int(size)


def ridge_logistic(table, held):
    matrix = as_matrix(table, held)
    peer = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000).fit(matrix[~held], table["y"].filter(~held))
    return peer.decision_function(matrix[held]), matrix.shape[1]


def cox(table, held):
    matrix = as_matrix(table, held)
    outcomes = Surv.from_arrays(table["y"].to_numpy(), table["time"].to_numpy())
    return CoxPHSurvivalAnalysis(alpha=1).fit(matrix[~held], outcomes[~held]).predict(matrix[held]), matrix.shape[1]


def harrells_c(cases, guesses):
    return concordance_index_censored(cases["y"].to_numpy() > 0, cases["time"].to_numpy(), guesses)[0]


class Task(NamedTuple):
    title: str
    outcome: pl.Expr
    learner: Callable
    peer: Callable
    score: Callable  # of some cases, and the guesses for them


TASKS = {
    "classes": Task(
        "accuracy; the peer is C5.0 rules",
        "k" + pl.col("y").rank("dense").cast(pl.String),
        partial(ours, output="y", task="classification"),
        in_r,
        lambda cases, guesses: np.mean(guesses == cases["y"].to_numpy()),
    ),
    "risk": Task(
        "AUC; the peer is ridge logistic regression",
        pl.col("y").rank("dense") - 1,
        partial(ours, output="y_risk", task="risk", event="1"),
        ridge_logistic,
        lambda cases, guesses: roc_auc_score(cases["y"], guesses),
    ),
    "survival": Task(
        "Harrell's C; the peer is Cox regression",
        pl.col("y"),
        partial(ours, output="y_risk", time="time", event="1"),
        cox,
        harrells_c,
    ),
    "numbers": Task(
        "R²; the peer is Cubist",
        pl.col("y"),
        partial(ours, output="y", task="regression"),
        in_r,
        lambda cases, guesses: r2_score(cases["y"], guesses.astype(float)),
    ),
}


def cross_validated(task, table, learner):
    """The mean score, and the mean number of conditions and terms."""
    table = table.with_columns(y=task.outcome)
    folds = np.random.default_rng(0).permutation(len(table)) % FOLDS
    figures = []
    for held in (folds == fold for fold in range(FOLDS)):
        guesses, size = learner(table, held)
        figures.append((task.score(table.filter(held), guesses), size))
    score, size = np.mean(figures, axis=0).tolist()
    return round(score, 4), round(size, 1)


def holds_up(rows):
    """Whether scores and sizes are as good as those beside them. Each row has ours, then the other's."""
    score, size, other_score, other_size = np.array(rows).T
    lead = 100 * np.mean(score - other_score)
    ratio = statistics.geometric_mean(size.clip(1) / other_size.clip(1))
    print(f"  mean {score.mean():.3f}: {lead:+.2f} points, at {ratio:.2f} of the size")
    return lead >= -MOST_FALL and ratio <= MOST_GROWTH


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS), help=f"some of {', '.join(TASKS)}")
    parser.add_argument("--quick", dest="tables", action="store_const", const=QUICK, default=TUNING)
    parser.add_argument("--set-aside", dest="tables", action="store_const", const=SET_ASIDE, help="not for tuning")
    parser.add_argument("--record", action="store_true", help="make these results the records")
    parser.add_argument("--peers", action="store_true", help="compare with peers; RSCRIPT must have C50 and Cubist")
    return parser.parse_args()


def main():
    asked = arguments()
    warnings.simplefilter("ignore")
    records = {(task, table): (score, size) for task, table, score, size in pl.read_csv(RECORDS).rows()}
    worse = []
    for name in asked.tasks:
        task = TASKS[name]
        print(f"{name}: {task.title}. Score and size, against {'the peer' if asked.peers else 'the record'}")
        rows = []
        for source in asked.tables[name]:
            table = source.load()
            own = cross_validated(task, table, task.learner)
            other = cross_validated(task, table, task.peer) if asked.peers else records.get((name, source.name), own)
            print("  {:28} {:.3f} at {:5.1f}, against {:.3f} at {:5.1f}".format(source.name, *own, *other), flush=True)
            records[name, source.name] = own
            rows.append((*own, *other))
        if not holds_up(rows):
            worse.append(name)
    if asked.record:
        lines = [(*key, *figures) for key, figures in sorted(records.items())]
        pl.DataFrame(lines, ["task", "table", "score", "size"], orient="row").write_csv(RECORDS)
    elif worse and not asked.peers:
        sys.exit(f"Worse than the records: {', '.join(worse)}. If that is meant, renew them with --record.")


if __name__ == "__main__":
    main()
