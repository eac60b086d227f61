"""`let`: the user's own measures."""

import datetime

import numpy as np
import polars as pl
import pytest

import rulegen

INDEX = {"index": "pulse / systolic"}


@pytest.fixture(scope="module")
def patients():
    """Shock follows the ratio of two wide-ranging readings. A few are blank, and a few pressures are 0."""
    draw = np.random.default_rng(0)
    pulse, systolic = draw.integers(45, 170, 600), draw.integers(60, 190, 600)
    shock = np.where(pulse / systolic > 0.9, "yes", "no")
    table = pl.DataFrame(
        {"pulse": pulse, "systolic": systolic, "noise": draw.normal(size=600).round(2), "shock": shock}
    )
    row = pl.int_range(pl.len())
    return table.with_columns(
        pl.when(row % 20 > 0).then("pulse"), systolic=pl.when(row % 50 == 1).then(0).otherwise("systolic")
    )


def test_a_let_that_is_used_is_saved_and_runs_on_the_raw_columns(cli, patients):
    patients.write_csv("p.csv")
    lets = ["--let", "index = pulse / systolic", "--let", "idle = noise * 2", "--ignore", "noise"]
    assert cli("learn", "p.csv", "--target", "shock", "--task", "classification", *lets, "-o", "r.rules").exit_code == 0
    rulebase = rulegen.load("r.rules")
    assert [let.name for let in rulebase.lets] == ["index"]
    assert {each.name for each in rulebase.inputs} == {"pulse", "systolic"}
    assert "if index > 0.9" in str(rulebase)
    results = rulegen.Engine(rulebase).run_table(patients)
    is_open = patients["pulse"].is_null() | (patients["systolic"] == 0)
    assert not results.filter(~is_open)["shock_answer"].has_nulls()
    assert results.filter(is_open)["shock_answer"].is_null().mean() > 0.9
    assert (results["shock_answer"] == patients["shock"]).mean() > 0.99


@pytest.mark.parametrize("options", [{}, {"informative_missing": ["pulse"]}, {"ignore": "pulse,systolic"}])
def test_a_score_on_a_let_with_blanks_loads_again(patients, options):
    found = rulegen.study(patients, target="shock", task="risk", let=INDEX, increasing=["index"], folds=2, **options)
    assert "index" in str(found.rulebase)
    assert rulegen.loads(rulegen.dumps(found.rulebase)) == found.rulebase


def test_a_let_may_read_dates_and_other_lets():
    draw = np.random.default_rng(1)
    seen = [datetime.date(2020, 1, 1) + datetime.timedelta(int(days)) for days in draw.integers(0, 900, 300)]
    waits = draw.integers(0, 70, 300)
    asked = [day - datetime.timedelta(int(wait)) for day, wait in zip(seen, waits, strict=True)]
    table = pl.DataFrame({"asked": asked, "seen": seen, "cost": 100 + 50 * (waits // 7)})
    lets = {"wait": "seen - asked", "weeks": "floor(wait / 7)"}
    rulebase = rulegen.learn(table, target="cost", task="regression", let=lets, ignore=["asked", "seen", "wait"])
    assert [let.name for let in rulebase.lets] == ["wait", "weeks"]
    case = {"asked": "2021-01-01", "seen": "2021-01-23"}
    assert rulegen.Engine(rulebase).run(case)["cost"].answer == pytest.approx(250, abs=5)


def test_the_lets_of_kept_rules_are_offered_but_for_those_that_read_a_conclusion(patients):
    kept = rulegen.loads(
        "format 2\ninput pulse: number\ninput systolic: number\noutput shock: one of {no, yes}\noutput alarm: number\n"
        "let index = pulse / systolic\nlet echo = alarm * 2\nrule loud: if shock = yes then alarm = 1\n"
        "otherwise alarm = 0\notherwise shock = no"
    )
    found = rulegen.study(patients, target="shock", keep=kept)
    assert found.rulebase.lets == kept.lets
    assert "index" in found.rulebase.uses["shock"] and "echo" not in found.job.frame
    assert "index" not in rulegen.learn(patients, target="shock", keep=kept, ignore="index").uses["shock"]
    with pytest.raises(rulegen.RulegenError, match="not offered"):
        rulegen.learn(patients, target="shock", keep=kept, ignore="echo")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"let": "index"}, "NAME=CALCULATION"),
        ({"let": "index = puls / systolic"}, "pulse"),
        ({"let": "index = pulse /"}, "let index:1"),
        ({"let": "index = "}, "empty"),
        ({"let": "pulse = systolic"}, "Choose another name"),
        ({"let": "fast = pulse > 100"}, "Calculate a number"),
        ({"let": "twice = noise * 2", "target": "noise"}, "not known beforehand"),
        ({"let": INDEX, "increasing": ["pulse"]}, "only move the result one way"),
        ({"let": INDEX, "informative_missing": ["index"]}, "no rule can test"),
    ],
)
def test_mistakes_are_named(patients, options, message):
    with pytest.raises(rulegen.RulegenError, match=message):
        rulegen.learn(patients, **{"target": "shock", **options})


def test_a_blank_let_is_guessed_at_the_points_that_such_cases_deserve():
    draw = np.random.default_rng(0)
    debt, income = draw.lognormal(3, 0.8, 6000).round(1), draw.lognormal(4, 0.8, 6000).round(1)
    bad = draw.random(6000) < 1 / (1 + np.exp(-1.5 * np.log(debt / income)))
    table = pl.DataFrame({"debt": debt, "income": income, "bad": bad})
    table = table.with_columns(pl.when(pl.int_range(6000) % 8 > 0).then("income"))
    learned = rulegen.learn(table, target="bad", task="risk", let={"burden": "debt / income"}, ignore="debt,income")
    engine = rulegen.Engine(rulegen.loads(rulegen.dumps(learned)))
    for case in {"debt": 20}, {"debt": 20, "income": 0}:
        risk = engine.run(case)["bad_risk"]
        assert risk.answer is None and risk.guess == pytest.approx(bad.mean(), abs=0.05)
        assert "about" in str(risk)
