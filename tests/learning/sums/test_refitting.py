import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.evaluation.trial import Trial
from rulegen.learning.sums import refitting
from tests.learning.sums.tables import followed, guessed, houses, lines, ward

TABLE, TRUTH = ward(8000)
HEAD = """format 2
input age: number
input shock: one of {no, yes}
input diabetes: one of {no, yes}
output died_risk: risk of died = yes
"""
SCORE = (
    HEAD
    + """output points: sum
rule a: points += 1 for each 10 of age over 50 up to 90
rule s: if shock = yes then points += 2
rule d: if diabetes = yes then points += 1
otherwise died_risk = logistic(-1 + 0.1 * points)
"""
)


def refit_risks(rulebase, table):
    return refitting.refit_risks(rulebase, Trial(rulebase, table))


def refit_amounts(rulebase, table):
    return refitting.refit_amounts(rulebase, Trial(rulebase, table))


def test_a_formula_is_recalibrated_and_the_points_stay():
    old = rulegen.loads(SCORE)
    new = refit_risks(old, TABLE)
    assert new.rules[:3] == old.rules[:3]
    assert np.abs(guessed(new, TABLE, "died_risk") - TRUTH).mean() < 0.006


def test_wrong_points_are_put_right_on_their_old_scale():
    new = refit_amounts(rulegen.loads(SCORE.replace("yes then points += 1", "yes then points -= 1")), TABLE)
    assert all(rule.sign == "+=" for rule in new.rules_for["points"])
    assert np.abs(guessed(new, TABLE, "died_risk") - TRUTH).mean() < 0.025
    assert lines(refit_amounts(rulegen.loads(SCORE), TABLE), "points") == lines(rulegen.loads(SCORE), "points")


def test_groups_get_their_weighted_shares_and_an_empty_one_keeps_its_risk():
    rules = "rule a: if age > 200 then died_risk = 0.9\nrule s: if shock = yes then died_risk = 0.5\n"
    weighted = TABLE.with_columns(w=np.where(TABLE["died"] == "yes", 2, 1))
    new = rulegen.refit(rulegen.loads(HEAD + rules + "otherwise died_risk = 0.01"), weighted, weight="w")
    shares = [(TABLE.filter(shock=each)["died"] == "yes").mean() for each in ("yes", "no")]
    expected = [0.9, *(2 * share / (1 + share) for share in shares)]
    assert [rule.conclusion.value for rule in new.rules] == pytest.approx(expected, abs=0.002)


def test_a_published_regression_is_recalibrated():
    old = rulegen.loads(HEAD + "input pulse: number\notherwise died_risk = logistic(0.02 * age + 0.001 * pulse)")
    risks = guessed(refit_risks(old, TABLE), TABLE, "died_risk")
    assert risks.mean() == pytest.approx(TRUTH.mean(), abs=0.01)
    assert risks.max() > 10 * risks.min()


def test_a_survival_formula_follows_a_sicker_population():
    table, hazard = followed()
    old = rulegen.learn(table, "died", time="days", horizon=365)
    new = refit_risks(old, table.with_columns(pl.col("days") / 2))
    assert np.abs(guessed(new, table, "died_risk") - (1 - np.exp(-730 * hazard))).mean() < 0.03


@pytest.mark.parametrize("form", ["sum", "list"])
def test_amounts_follow_new_prices(form):
    table, _ = houses()
    old = rulegen.learn(table, "price", form=form)
    new = refit_amounts(old, table.with_columns(pl.col("price") * 1.5))
    assert [rule.conditions for rule in new.rules] == [rule.conditions for rule in old.rules]
    assert np.abs(guessed(new, table, "price") - 1.5 * guessed(old, table, "price")).mean() < 1500


@pytest.mark.parametrize(
    ("text", "table", "words"),
    [
        ("input age: number\noutput died: one of {no, yes}\notherwise died = no", TABLE, "no risk to refit"),
        (SCORE, TABLE.filter(died="no"), "none has died = yes"),
        (SCORE, TABLE.with_columns(age=None), "no row has both"),
        (HEAD + "otherwise died_risk = age / 1000", TABLE, "cannot be refitted"),
    ],
)
def test_what_cannot_be_refitted_is_said(text, table, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        refit_risks(rulegen.loads(text), table)


@pytest.mark.parametrize("options", [{"cut": 0.3}, {"cut": 0.3, "scaling": "600,50,20"}])
def test_a_cut_flags_as_many_once_the_points_are_refitted_to_like_cases(options):
    old = rulegen.learn(ward(600, seed=3)[0], "died", task="risk", **options)
    flagged = [(guessed(each, TABLE, "died") == "yes").mean() for each in (old, refit_amounts(old, TABLE))]
    assert flagged[1] == pytest.approx(flagged[0], abs=0.04)
