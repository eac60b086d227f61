"""Ordered grades, from learning them to every later command."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

import rulegen
from rulegen.errors import DataError, OptionError
from rulegen.estimator import RuleClassifier
from rulegen.model.fits import outdated_risks

GRADES = ["well", "dependent", "dead"]
ORDER = {"outcome": GRADES}
RISKS = ["outcome_risk_dependent", "outcome_risk_dead"]


def strokes(rows=3000, seed=0, shift=0.0):
    draw = np.random.default_rng(seed)
    deficits, drowsy = draw.integers(0, 8, rows), draw.random(rows) < 0.3
    latent = 0.6 * deficits + 1.2 * drowsy + shift + draw.logistic(size=rows)
    inputs = {"deficits": deficits, "drowsy": np.where(drowsy, "yes", "no"), "shoe": draw.integers(36, 46, rows)}
    return pl.DataFrame({**inputs, "outcome": np.array(GRADES)[np.digitize(latent, [1.5, 3.5])]})


TABLE = strokes()


@cache
def learned():
    return rulegen.learn(TABLE, "outcome", ordered=ORDER)


def run(rulebase, table=TABLE):
    return rulegen.Engine(rulebase).run_table(table.drop("outcome"))


def places(table):
    return table["outcome"].replace_strict(GRADES, range(3), return_dtype=int).to_numpy()


def test_the_chances_are_near_the_truth_and_the_class_is_their_median():
    chances = rulegen.Engine(learned()).probabilities(TABLE)
    assert chances.columns == GRADES
    latent = 0.6 * TABLE["deficits"].to_numpy() + 1.2 * (TABLE["drowsy"] == "yes").to_numpy()
    assert np.abs(chances["dead"].to_numpy() - 1 / (1 + np.exp(3.5 - latent))).mean() < 0.02
    assert chances.to_numpy().min() > 0 and np.allclose(chances.to_numpy().sum(axis=1), 1)
    medians = (chances.to_numpy().cumsum(axis=1) <= 0.5).sum(axis=1)
    assert run(learned())["outcome_answer"].to_list() == [GRADES[each] for each in medians]
    assert {each.name for each in learned().inputs} == {"deficits", "drowsy"}
    assert not rulegen.check(learned())


def test_refitted_risks_are_those_of_an_ordered_logit_on_the_total():
    later = strokes(seed=1, shift=1)
    refitted = rulegen.refit(learned(), later)
    results = run(refitted, later)
    totals = results["outcome_score_answer"].to_numpy()[:, None]
    fit = OrderedModel(places(later), totals, distr="logit").fit(method="bfgs", disp=False)
    assert np.abs(rulegen.Engine(refitted).probabilities(later).to_numpy() - fit.predict(totals)).max() < 0.015
    assert not outdated_risks(refitted)
    assert rulegen.monitor(learned(), later).moved
    assert not rulegen.monitor(refitted, strokes(seed=2, shift=1)).moved


def test_concordance_counts_the_pairs_of_unequal_grades_by_their_weight():
    few = strokes(200, seed=3).with_columns(w=pl.int_range(pl.len()) % 3 + 1.0)
    total, grade, weight = run(learned(), few)["outcome_score_answer"].to_numpy(), places(few), few["w"].to_numpy()
    pairs = np.outer(weight, weight) * (grade[:, None] > grade)
    expected = np.average((np.sign(total[:, None] - total) + 1) / 2, weights=pairs)
    evaluation = rulegen.evaluate(learned(), few, weight="w")
    (shown,) = evaluation.shown
    assert shown.scores.concordance.value == pytest.approx(expected)
    observed = [each.overall.observed.value for each in shown.scores.risks]
    assert observed == pytest.approx([np.average(grade > place, weights=weight) for place in (0, 1)])


def test_an_input_that_tells_of_one_grade_alone_is_named():
    assert not rulegen.evaluate(learned(), strokes(20_000, seed=4))["outcome"].scores.uneven
    draw = np.random.default_rng(5)
    bleeding = draw.random(len(TABLE)) < 0.4
    dies = bleeding & (places(TABLE) == 1) & (draw.random(len(TABLE)) < 0.8)
    table = TABLE.with_columns(
        bleeding=bleeding, outcome=pl.when(pl.Series(dies)).then(pl.lit("dead")).otherwise("outcome")
    )
    with pytest.warns(match="bleeding tells more of the risk of dead than of dependent or higher"):
        rulegen.learn(table, "outcome", ordered=ORDER)


@pytest.mark.parametrize(
    "table",
    [
        TABLE.with_columns(pl.col("outcome").cast(pl.Enum(GRADES))),
        TABLE.to_pandas().astype({"outcome": pd.CategoricalDtype(GRADES, ordered=True)}),
    ],
    ids=["polars", "pandas"],
)
def test_a_table_may_declare_the_order(table):
    assert rulegen.learn(table, "outcome").rules == learned().rules
    assert len(rulegen.learn(table, "outcome", task="classification").outputs) == 1


def test_a_grade_that_no_case_has_keeps_its_place():
    rulebase = rulegen.learn(TABLE, "outcome", ordered={"outcome": ["well", "limping", *GRADES[1:], "buried"]})
    chances = rulegen.Engine(rulebase).probabilities(TABLE).mean().row(0, named=True)
    assert chances["limping"] == 0 and chances["buried"] < 0.001


def test_a_blank_leaves_the_risks_open_and_a_new_word_is_no_grade():
    result = rulegen.Engine(learned()).run({"deficits": 7})
    assert result["outcome"].answer == "dead"
    assert all(result[risk].answer is None and result[risk].estimate for risk in RISKS)
    later = TABLE.with_columns(pl.col("outcome").replace("dead", "expired"))
    for command in rulegen.evaluate, rulegen.monitor, rulegen.refit:
        with pytest.raises(DataError, match="'expired', which is none of the grades"):
            command(learned(), later)


def test_the_controls_of_a_card_apply():
    options = {"ordered": ORDER, "max_conditions": 1, "decreasing": ["deficits"], "folds": 2}
    found = rulegen.study(TABLE, "outcome", **options)
    assert [each.name for each in found.rulebase.inputs] == ["drowsy"] and found.size == (1, 1)
    assert 0.55 < found.held_out.scores.concordance.value < 0.65
    assert rulegen.diff(found.rulebase, learned(), TABLE).concordance_changes["outcome"].interval[0] > 0.1
    grown = rulegen.learn(TABLE, "outcome", keep=found.rulebase)
    assert grown.outputs[1].design.grades == tuple(GRADES) and "deficits" in grown.declared


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "ordinal"}, "--ordered"),
        ({"ordered": {"outcome": GRADES[:2]}, "task": "ordinal"}, "'dead', which is none"),
        ({"ordered": ORDER, "task": "ordinal", "form": "list"}, "--form"),
        ({"ordered": ORDER, "task": "ordinal", "balance": True}, "--balance"),
        ({"ordered": ORDER, "task": "ordinal", "method": "cart"}, "--method"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    with pytest.raises((DataError, OptionError), match=message):
        rulegen.learn(TABLE, "outcome", **options)


def test_the_estimator_takes_numbers_or_an_ordered_categorical():
    X = TABLE.drop("outcome").to_pandas()
    by_number = RuleClassifier(task="ordinal").fit(X, 5 * places(TABLE))
    by_word = RuleClassifier(task="ordinal").fit(X, pd.Series(pd.Categorical(TABLE["outcome"], GRADES, ordered=True)))
    assert np.array_equal(by_number.predict_proba(X), by_word.predict_proba(X)[:, ::-1])


def test_the_commands_tell_of_grades(cli):
    TABLE.write_csv("strokes.csv")
    order = "outcome=" + ",".join(GRADES)
    said = cli("learn", "strokes.csv", "--target", "outcome", "--ordered", order, "--folds", 2, "-o", "s.rules").output
    assert "from the lowest grade: well" in said and "Concordance" in said
    assert "dependent or higher" in cli("evaluate", "s.rules", "strokes.csv").output
    assert cli("review", "s.rules", "strokes.csv", "-o", "s.html").exit_code == 0
