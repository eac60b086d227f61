"""The default learner, through the public API."""

import datetime
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rulegen
from rulegen.evaluation.evidence import one_sided, tree_path
from rulegen.model import IsMissing, names_in, walk
from rulegen.model.seals import stale_rules
from tests.benchmarks.harness import clinic_table
from tests.learning.helpers import accuracy, guesses, inputs, size


@pytest.mark.parametrize("rows", [2000, 4500, 12_000])
def test_planted_rules_are_found(rows):
    table = clinic_table(rows + 5000, tests=8)
    rulebase = rulegen.learn(table[:rows], target="risk")
    assert size(rulebase)[1] <= 10
    assert accuracy(rulebase, table[rows:]) > 0.955
    assert inputs(rulebase) == {"test_0", "test_1", "test_2", "test_3", "ward", "smoker"}


def test_noise_gets_next_to_no_rules():
    draw = np.random.default_rng(0)
    table = pl.DataFrame(draw.normal(size=(3000, 10))).with_columns(
        y=pl.Series(draw.choice(["a", "b"], 3000, p=[0.7, 0.3]))
    )
    assert size(rulegen.learn(table, target="y"))[1] <= 2


def test_thousands_of_categories_are_not_memorised():
    draw = np.random.default_rng(0)
    x, postcode = draw.normal(size=6000), draw.integers(0, 1500, 6000)
    table = pl.DataFrame({"x": x, "area": [f"p{code}" for code in postcode], "y": (x > 0) ^ (draw.random(6000) < 0.2)})
    assert inputs(rulegen.learn(table, target="y")) == {"x"}


def test_a_wide_table_gives_up_its_few_real_columns():
    table = clinic_table(1500, tests=300)
    assert {"test_0", "test_1", "test_3", "ward"} <= inputs(rulegen.learn(table, target="risk"))


def test_a_table_too_large_to_search_whole_keeps_sharp_thresholds():
    x = np.random.default_rng(0).uniform(0, 100, 60_000).round(3)
    table = pl.DataFrame({"x": x, "y": np.select([x > 99.7, x > 41.237], ["rare", "b"], "a")})
    rulebase = rulegen.learn(table, target="y")
    assert accuracy(rulebase, table) == 1
    assert sum(rule.evidence.decides.cases for rule in rulebase.rules) == len(table)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 20240101), (1e12, 0)])
def test_the_printed_threshold_is_the_one_that_runs(scale, offset):
    steps = np.tile(np.arange(1, 41), 3)
    table = pl.DataFrame({"x": [float(f"{step * scale + offset:.12g}") for step in steps], "y": steps > 31})
    rulebase = rulegen.loads(rulegen.dumps(rulegen.learn(table, target="y")))
    assert rulebase.rules[0].conditions[0].right.value == float(f"{31 * scale + offset:.12g}")
    assert accuracy(rulebase, table) == 1


def test_dates_are_tested_as_dates():
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(day % 60) for day in range(0, 1260, 7)]
    rulebase = rulegen.learn(pl.DataFrame({"seen": days, "y": [day.month == 1 for day in days]}), target="y")
    assert 'date "2024-01-31"' in str(rulebase)


def test_each_rule_descends_from_a_path_and_carries_true_evidence(rulebases):
    table = pl.read_csv(rulebases / "heart.csv")
    rulebase = rulegen.learn(table, target="diagnosis")
    result = rulegen.Engine(rulebase).run_table(table)
    assert not stale_rules(rulebase)
    assert any(change.new is None for rule in rulebase.rules for change in rule.evidence.changes)
    assert inputs(rulebase) == {name for rule in rulebase.rules for name in names_in(*rule.conditions)}
    for rule in rulebase.rules:
        decided = result.filter(pl.col("diagnosis_rule") == rule.id)
        right = (decided["diagnosis"] == rule.conclusion.value).sum()
        assert (rule.evidence.decides.cases, rule.evidence.decides.right) == (len(decided), right)
        assert 2 * right >= len(decided) > 0
        dropped = sum(change.new is None for change in rule.evidence.changes)
        assert len(tree_path(rule)) == len(one_sided(rule.conditions)) + dropped


def test_ranges_are_wide_and_never_negative_without_cause():
    table = pl.DataFrame({"x": [10, 12, 18, 20] * 10, "y": list("aabb") * 10})
    assert rulegen.learn(table, target="y").inputs[0].range == (0, 50)
    assert rulegen.learn(table.with_columns(pl.col("x") - 15), target="y").inputs[0].range == (-40, 40)


def test_missingness_is_used_only_when_asked_for():
    draw = np.random.default_rng(0)
    ill = draw.random(400) < 0.4
    table = pl.DataFrame({"lab": np.where(ill, draw.normal(size=400), np.nan), "y": np.where(ill, "ill", "well")})
    plain = rulegen.learn(table, target="y")
    assert not any(isinstance(node, IsMissing) for rule in plain.rules for node in walk(*rule.conditions))
    assert size(plain) == (0, 0)  # nor is any threshold `is known` in disguise
    asked = rulegen.learn(table, target="y", informative_missing="lab")
    assert size(asked) == (1, 1)
    assert rulegen.Engine(asked).run({})["y"].answer == "well"


def test_of_two_equal_columns_the_one_seldom_blank_is_used():
    draw = np.random.default_rng(0)
    x = draw.integers(0, 50, 600).astype(float)
    patchy = np.where((x < 20) & (draw.random(600) < 0.5), np.nan, x)
    assert inputs(rulegen.learn(pl.DataFrame({"patchy": patchy, "full": x, "y": x > 30}), target="y")) == {"full"}


@pytest.mark.parametrize(("loss", "low"), [("squared", 13.0), ("absolute", 10.0)])
def test_numbers_are_concluded_as_means_or_medians(loss, low):
    table = pl.DataFrame({"arm": ["a"] * 100 + ["b"] * 100, "days": [10.0] * 90 + [40.0] * 10 + [100.5] * 100})
    assert sorted(
        rule.conclusion.value for rule in rulegen.learn(table, target="days", loss=loss, form="list").rules
    ) == [
        low,
        100.5,
    ]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_regression_is_the_same_in_any_unit(unit):
    draw = np.random.default_rng(0)
    a, b = draw.integers(0, 100, (2, 1000))
    table = pl.DataFrame({"a": a, "b": b, "y": unit * (5 * (a > 60) + 3 * (b > 20) + draw.normal(size=1000) / 3)})
    rulebase = rulegen.learn(table, target="y")
    assert size(rulebase)[1] <= 5
    assert (guesses(rulebase, table) - table["y"]).std() < 0.4 * unit


def test_the_task_is_guessed_and_can_be_overridden():
    table = pl.DataFrame({"x": [1.5, 2.5, 3.5] * 20, "grade": [1, 2, 10] * 20})
    assert rulegen.learn(table, target="grade").outputs[0].categories == ("1", "2", "10")
    assert rulegen.learn(table, target="grade", task="regression").outputs[0].kind == "number"


@pytest.mark.parametrize(
    "table",
    [
        {"x": [1], "y": ["a"]},
        {"x": [1, 2, 2], "y": list("aaa")},
        {"y": list("aab")},
        {"x": [3, 3, 3], "z": [None] * 3, "y": ["a", "a", "b"]},
    ],
)
@pytest.mark.parametrize("method", ["tuned", "id3", "cart"])
def test_a_degenerate_table_gives_a_valid_rulebase(table, method, tmp_path):
    rulegen.save(rulegen.study(pl.DataFrame(table), "y", method=method, folds=5).rulebase, tmp_path / "r.rules")
    assert rulegen.Engine(rulegen.load(tmp_path / "r.rules")).run({})["y"].answer == "a"


@pytest.mark.parametrize("suffix", [".rules", ".yaml"])
def test_awkward_names_and_values_survive(suffix, tmp_path):
    values, draw = ['say "no", twice', "two\nlines", "007"], np.random.default_rng(0)
    kind, level = draw.choice(values, 300), draw.integers(0, 20, 300)
    table = pl.DataFrame({"if": kind, "T4 (`total`)": level, "Größe > 1": np.where(level > 9, kind, "None")})
    rulegen.save(rulegen.learn(table, target="Größe > 1"), path := tmp_path / f"r{suffix}")
    assert accuracy(rulegen.load(path), table) == 1


def test_any_kind_of_frame_gives_the_same_rules(rulebases):
    path = rulebases / "heart.csv"
    sources = (path, str(path), pl.read_csv(path), pd.read_csv(path), pl.read_csv(path).to_arrow())
    assert len({rulegen.dumps(rulegen.learn(source, target="diagnosis")) for source in sources}) == 1


def test_any_thread_count_gives_the_same_bytes(tmp_path):
    clinic_table(7000, tests=6).write_csv(path := tmp_path / "clinic.csv")
    command = [sys.executable, "-m", "rulegen", "learn", path, "--target", "risk", "--folds", "0"]
    here = rulegen.dumps(rulegen.learn(path, target="risk")).encode()
    for threads in "13":
        limits = {"NUMBA_NUM_THREADS": threads, "POLARS_MAX_THREADS": threads, "PYTHONHASHSEED": threads}
        assert subprocess.run(command, env=os.environ | limits, capture_output=True, check=True).stdout == here


def test_the_commands_processes_validate_as_the_librarys_threads_do(rulebases):
    table = rulebases / "heart.csv"
    command = [sys.executable, "-m", "rulegen", "learn", table, "--target", "diagnosis", "--task", "risk"]
    here = rulegen.dumps(rulegen.study(table, target="diagnosis", task="risk", folds=5).rulebase).encode()
    done = subprocess.run(command, env=os.environ | {"NUMBA_NUM_THREADS": "3"}, capture_output=True, check=True)
    assert done.stdout == here


def test_all_eight_vampires_are_guessed_right(rulebases):
    for options in ({}, {"missing": ""}):
        rulebase = rulegen.learn(rulebases / "vampire.csv", target="vampire", **options)
        assert rulegen.evaluate(rulebase, rulebases / "vampire.csv")["vampire"].scores.accuracy.count == 8


def test_thyroid_rules_are_few_accurate_and_safe(shared_data):
    rulebase = rulegen.learn(shared_data / "thyroid-train.csv", target="diagnosis")
    test, engine = pl.read_csv(shared_data / "thyroid-test.csv", infer_schema_length=None), rulegen.Engine(rulebase)
    assert size(rulebase)[1] <= 12
    assert (guesses(rulebase, test) != test["diagnosis"]).sum() <= 6
    ill = test.filter(pl.col("diagnosis") != "negative").with_columns(TSH=None)
    assert "negative" not in engine.run_table(ill)["diagnosis_answer"].to_list()
    assert engine.run_table(test.drop_nulls(["TSH", "FTI", "TT4"]))["diagnosis_answer"].null_count() == 0


@pytest.mark.parametrize(("rows", "low", "high"), [(20_000, 1985, 2000), (5000, 1985, 2000), (5000, 700, 718)])
def test_a_rare_outcome_in_a_narrow_stretch_is_found(rows, low, high):
    x = np.arange(rows) * 7919 % 20_000 / 10
    table = pl.DataFrame({"x": x, "z": np.sin(np.arange(rows)), "y": (low <= x) & (x < high)})
    rulebase = rulegen.learn(table, target="y")
    assert (inputs(rulebase), accuracy(rulebase, table)) == ({"x"}, 1)


def test_one_wild_outcome_does_not_hide_the_pattern():
    x = np.arange(500) % 100
    y = np.where(x > 50, 10.0, 20.0) + np.sin(np.arange(500))
    table = pl.DataFrame({"x": x, "y": np.append(1e7, y[1:])})
    assert np.abs(guesses(rulegen.learn(table, target="y", loss="absolute"), table) - y).max() < 2


def test_small_conclusions_keep_their_figures_beside_large_ones():
    table = pl.DataFrame({"arm": list("ab") * 50, "y": [0.25, 50_000.5] * 50})
    assert guesses(rulegen.learn(table, target="y", form="list"), table).head(2).to_list() == [0.25, 50_000]


@pytest.mark.parametrize("rows", [200, 2000])
def test_coin_flips_get_next_to_no_rules(rows):
    def flips(seed):
        draw = np.random.default_rng(seed)
        return pl.DataFrame(draw.normal(size=(rows, 3))).with_columns(y=draw.random(rows) < 0.5)

    assert sum(size(rulegen.learn(flips(seed), target="y"))[1] for seed in range(5)) <= 8
