"""A table of counts is worth the cases that it counts."""

import polars as pl
import pytest

import rulegen
from tests.evaluation import ward
from tests.evaluation.cardiac import patients

CASES = patients(3000).select(pl.col("age") // 10 * 10, "infarct", "death").drop_nulls().sort(pl.all())
COUNTED = CASES.group_by(pl.all(), maintain_order=True).len("count")


def test_counts_give_the_score_and_the_intervals_of_their_cases():
    whole = rulegen.study(CASES, target="death", task="risk", folds=5)
    counted = rulegen.study(COUNTED, target="death", task="risk", folds=5, counts="count")
    assert counted.rulebase.rules == whole.rulebase.rules
    assert counted.held_out.scores.auc.interval == pytest.approx(whole.held_out.scores.auc.interval)
    on_cases, on_counts = (rulegen.evaluate(counted.rulebase, table) for table in (CASES, COUNTED))
    assert on_counts["death_risk"].scores.auc.interval == pytest.approx(on_cases["death_risk"].scores.auc.interval)
    assert on_counts.training_data


def test_whole_sampling_weights_narrow_no_interval():
    rulebase = rulegen.loads(ward.RULES)
    plain = rulegen.evaluate(rulebase, ward.CASES)["diagnosis"].scores.accuracy
    weighted = rulegen.evaluate(rulebase, ward.CASES.with_columns(w=50), weight="w")["diagnosis"].scores.accuracy
    assert weighted.interval == pytest.approx(plain.interval)


def test_a_flip_names_its_row_in_the_table():
    old, new = (rulegen.loads(ward.RULES.replace("tsh <= 6", test)) for test in ("tsh <= 6", "tsh < 6"))
    assert (
        rulegen.diff(old, new, ward.CASES.with_columns(n=3), counts="n").flips["diagnosis"]["row"].to_list() == [2] * 3
    )
