"""Scoring, evidence, diff and the review page."""

from itertools import count

import numpy as np
import polars as pl
from sklearn.metrics import classification_report, confusion_matrix

import rulegen
from rulegen.evaluation.diff import diff
from rulegen.evaluation.evidence import with_evidence
from rulegen.evaluation.metrics import evaluate
from rulegen.review.editing.edits import thresholds
from rulegen.review.editing.session import Session
from rulegen.review.keys import key, keyed_rules
from rulegen.review.server import Gate, create_app
from tests.benchmarks.harness import RULEGEN, Timing, best_seconds, clinic_table, process_seconds
from tests.evaluation.test_scores import score_classes
from tests.review.helpers import open_session
from tests.review.scores import SCORE, SURVIVAL_SCORE, admissions

# To make ten, as a learned score might have.
MORE_ITEMS = "".join(
    f"rule s{n}: if systolic > {140 + 5 * n} and age > {40 + 8 * n} then death_score += 1\n" for n in range(6)
)


def measure(folder):
    old, new, data = folder / "old.rules", folder / "new.rules", folder / "cases.csv"
    rulegen.save(before := rulegen.learn(clinic_table(1_000), target="risk"), old)
    rulegen.save(rulebase := rulegen.learn(clinic_table(20_000), target="risk"), new)
    for rows in (300, 100_000):
        (table := clinic_table(rows, seed=1)).write_csv(data)
        size = f"{rows:,} rows"
        yield Timing(f"evaluate(), {size}", best_seconds(lambda table=table: evaluate(rulebase, table)))
        yield Timing(f"diff(), {size}", best_seconds(lambda table=table: diff(before, rulebase, table)))
        yield Timing(f"rulegen evaluate, {size}", process_seconds(*RULEGEN, "evaluate", new, data, repeats=2))
        yield Timing(f"rulegen diff, {size}", process_seconds(*RULEGEN, "diff", old, new, data, repeats=2))
        writing = process_seconds(*RULEGEN, "review", new, data, "-o", folder / "report.html", "--force", repeats=2)
        yield Timing(f"rulegen review -o, {size}", writing, note="limit 5 s")
        yield Timing(
            f"An edit on the review page, {size}", threshold_edit_seconds(Session(new, str(data))), note="limit 300 ms"
        )
    yield from (score_edit(folder, timed) for timed in (False, True))
    table = clinic_table(1_000_000, seed=1)
    yield Timing("with_evidence(), 1,000,000 rows", best_seconds(lambda: with_evidence(rulebase, table)))
    yield class_scores(table["risk"].head(100_000))


def threshold_edit_seconds(session):
    name, rule = next((name, rule) for name, rule in keyed_rules(session.rulebase.rules).items() if thresholds(rule))
    moving = {"action": "move_threshold", "rule": name, "condition": next(iter(thresholds(rule)))}
    return edit_seconds(session, (moving | {"value": str(value)} for value in count(70)))


def score_edit(folder, timed):
    session = open_session(folder, (SURVIVAL_SCORE if timed else SCORE) + MORE_ITEMS, admissions(100_000))
    changing = {"action": "conclude", "rule": key("death_score", "r3")}
    seconds = edit_seconds(session, (changing | {"conclusion": str(points)} for points in count(3)))
    return Timing(f"An edit to a {'survival' if timed else 'point'} score, 100,000 rows", seconds, note="limit 300 ms")


def edit_seconds(session, edits):
    """The whole request: change an open rule, score, compare with the file and draw the page."""
    client = create_app(session, Gate(8000, "token")).test_client()
    home = "http://127.0.0.1:8000"

    def edit():
        fields = next(edits)
        view = {"opened": [fields["rule"]], "by": None, "case": None}
        sent = {"fields": fields, "tab": "one", "version": session.version, **view}
        assert client.post("/token/", base_url=home, headers={"Origin": home}, json=sent).json["said"]

    client.get("/token/", base_url=home)
    return best_seconds(edit, repeats=5)


def class_scores(truth):
    guess, answered = truth.shuffle(0), pl.Series(np.ones(len(truth), bool))
    labels = truth.to_numpy().astype(str), guess.to_numpy().astype(str)
    peer = best_seconds(lambda: (confusion_matrix(*labels), classification_report(*labels)), repeats=1)
    own = best_seconds(lambda: score_classes(truth, guess, answered))
    return Timing("Confusion matrix and class figures, 100,000 rows", own, "scikit-learn", peer)
