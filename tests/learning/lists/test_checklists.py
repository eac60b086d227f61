"""Checklists, held to a known truth and to the user's aim on new cases."""

import json
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.errors import DataError, OptionError
from rulegen.model import count_conditions
from tests.learning.helpers import guesses, inputs, screening, size

pytestmark = pytest.mark.filterwarnings("ignore:There are too few events")
TYPED = """\
input a: number
output state: one of {well, ill}
    @design no event {well}
rule own: if a > 1.8 then state = ill
otherwise state = well
"""


def claims(rows=6000, seed=0, blanks=0.0):
    """Three patterns of fraud, and a little of it everywhere."""
    draw = np.random.default_rng(seed)
    amount, age, tenure, noise = draw.uniform(0, [[1000], [90], [300], [1]], (4, rows)).round(1)
    channel = draw.choice(["agent", "phone", "post", "web"], rows)
    is_suspect = (amount > 800) & (channel == "web") | (tenure < 10) | (age < 20) & (amount > 700)
    fraud = np.where(draw.random(rows) < np.where(is_suspect, 0.7, 0.01), "yes", "no")
    numbers = {"amount": amount, "age": age, "tenure": tenure, "noise": noise}
    numbers = {name: np.where(draw.random(rows) < blanks, np.nan, each) for name, each in numbers.items()}
    return pl.DataFrame(numbers | {"channel": channel, "fraud": fraud}).fill_nan(None)


def checklist(frame, **options):
    return rulegen.learn(frame, target=frame.columns[-1], form="checklist", **options)


def on_new_cases(rulebase):
    return rulegen.evaluate(rulebase, screening(40_000, seed=1))["state"].scores.chosen


def test_the_true_patterns_are_found_with_round_thresholds_and_a_record_of_their_paths():
    rulebase = checklist(claims())
    tested = {frozenset(rulegen.model.names_in(*rule.conditions)) for rule in rulebase.rules[:-1]}
    assert tested == {frozenset(each) for each in (["amount", "channel"], ["tenure"], ["age", "amount"])}
    assert all(f" {threshold} " in str(rulebase) for threshold in (800, 700, 20, 10))
    assert any(rule.evidence.changes for rule in rulebase.rules)


@pytest.mark.parametrize(
    ("options", "measure", "low", "high"),
    [
        ({"budget": 0.02}, "flagged", 0.016, 0.024),
        ({"budget": 0.2}, "flagged", 0.18, 0.22),
        ({"precision": 0.6}, "positive_predictive_value", 0.56, 0.7),
        ({"sensitivity": {"ill": 0.97}}, "sensitivity", 0.955, 0.99),
        ({"sensitivity": {"well": 0.9}, "event": "ill"}, "specificity", 0.88, 0.93),
    ],
)
def test_the_aim_holds_on_new_cases(options, measure, low, high):
    rulebase = checklist(screening(5000), **options)
    found = on_new_cases(rulebase)
    assert low <= getattr(found, measure).value <= high
    assert found.lift > 2
    assert max(count_conditions(*rule.conditions) for rule in rulebase.rules) <= 3


@pytest.mark.parametrize("form", ["sum", "list"])
def test_a_budget_or_a_precision_places_the_cut_of_a_risk(form):
    def cut(**options):
        rulebase = rulegen.learn(screening(5000), target="state", form=form, **options)
        return rulegen.evaluate(rulebase, screening(40_000, seed=1))["state_risk"].scores.chosen

    assert cut(budget=0.1).flagged.value == pytest.approx(0.1, abs=0.025)
    assert 0.47 < cut(precision=0.5).positive_predictive_value.value < 0.65


def test_shuffled_rules_give_the_same_answers_and_a_blank_clears_no_case():
    rulebase = checklist(claims(blanks=0.05), sensitivity={"yes": 0.9})
    cases = claims(2000, seed=1, blanks=0.3).drop("fraud")
    *rules, otherwise = rulebase.rules

    def results(chosen):
        found = rulegen.Engine(replace(rulebase, rules=(*chosen, otherwise))).run_table(cases)
        return found.select("fraud_answer", "fraud_guess")

    expected = results(rules)
    for seed in range(5):
        assert results(random.Random(seed).sample(rules, len(rules))).equals(expected)
    alone = [results([rule])["fraud_answer"].to_list() for rule in rules]
    wanted = ["yes" if "yes" in each else None if None in each else "no" for each in zip(*alone, strict=True)]
    assert expected["fraud_answer"].to_list() == wanted
    assert len(rules) > 2 and set(wanted) == {"yes", "no", None}


def test_each_rules_figures_are_those_counted_by_hand():
    rulebase = rulegen.loads(TYPED.replace("otherwise", "rule wide: if a > 1.5 then state = ill\notherwise"))
    frame = screening()
    narrow, wide = rulegen.evaluate(rulebase, frame)["state"].checklist
    between = frame.filter(pl.col("a") > 1.5, pl.col("a") <= 1.8)
    assert (narrow.flagged.count, narrow.only_cases.count) == ((frame["a"] > 1.8).sum(), 0)
    assert wide.precision.value == (frame.filter(pl.col("a") > 1.5)["state"] == "ill").mean()
    assert (wide.only_events.count, wide.only_cases.count) == (between.filter(state="ill").height, between.height)


def test_the_summary_has_each_rule_held_out_and_each_size(cli):
    claims(3000).write_csv("claims.csv")
    command = "learn", "claims.csv", "--target", "fraud", "--form", "checklist", "--folds", "3"
    summary = json.loads(cli(*command, "--sizes", "--json").stdout)
    assert [each["rules"] for each in summary["sizes"]] == [1, 2, 3]
    assert [each["folds"] for each in summary["held_out_rules"]] == [3, 3, 3]
    assert all(0.55 < each["precision"]["value"] < 0.8 for each in summary["held_out_rules"])
    text = cli(*command[:-1], "0", "--sensitivity", "yes=0.999").stderr
    assert "Events that only it finds" in text and "it takes 3,838" in text


def test_kept_rules_count_towards_the_aim():
    rulebase = rulegen.learn(screening(5000), target="state", keep=rulegen.loads(TYPED), budget=0.08)
    assert rulebase.rules[0].id == "own" and size(rulebase)[0] > 1
    assert on_new_cases(rulebase).flagged.value == pytest.approx(0.08, abs=0.01)


def test_one_class_of_several_is_flagged_against_the_rest():
    other = pl.when(pl.col("noise") > 0.5).then(pl.lit("paid")).otherwise(pl.lit("refused"))
    frame = claims().with_columns(fraud=pl.when(fraud="no").then(other).otherwise("fraud"))
    rulebase = rulegen.loads(rulegen.dumps(checklist(frame, event="yes")))
    assert set(guesses(rulebase, frame.drop("fraud"))) == {"yes", "not yes"}
    scored = rulegen.evaluate(rulebase, frame)["fraud"]
    assert not scored.undeclared and scored.scores.chosen.specificity.value > 0.9


def test_the_controls_hold():
    frame = claims()
    assert size(checklist(frame, max_rules=2))[0] == 2
    assert size(checklist(frame, max_conditions=3, budget=0.1))[1] <= 3
    assert len(inputs(checklist(frame, max_inputs=2))) <= 2
    assert all(rule.evidence.alone.cases >= 400 for rule in checklist(frame, min_cases=400).rules[:-1])
    assert "tenure <" not in str(checklist(frame, increasing=["tenure"]))
    twinned = frame.select(pl.col("tenure").alias("dear"), pl.all())
    assert "dear" not in inputs(checklist(twinned, test_cost={"dear": 5}))
    assert "tenure" not in inputs(checklist(twinned, test_cost={"tenure": 5}))


def test_a_budget_is_by_weight():
    frame = screening(5000).select(w=pl.when(state="well").then(5.5).otherwise(1.0)).hstack(screening(5000))
    scores = rulegen.evaluate(checklist(frame, weight="w", budget=0.05), frame)["state"].scores
    assert scores.chosen.flagged.value == pytest.approx(0.05, abs=0.005)
    assert scores.chosen.flagged.count > 0.07 * 5000


@pytest.mark.parametrize(("options", "everyone"), [({"budget": 0.05}, "well"), ({"sensitivity": "ill=0.9"}, "ill")])
def test_noise_gives_no_rules_and_a_rule_out_then_clears_nobody(options, everyone):
    tables = (screening().with_columns(pl.col("state").shuffle(seed=seed)) for seed in range(20))
    found = [str(checklist(table, **options)) for table in tables]
    assert found.count(f"otherwise state = {everyone}") >= 19


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0.1, "precision": 0.5}, "--budget and --precision"),
        ({"budget": 5}, "share between 0 and 1"),
        ({"time": "a"}, "cannot take --time"),
        ({"method": "cart"}, "cannot take --method"),
        ({"keep": rulegen.loads(TYPED), "event": "well"}, "every rule of a checklist"),
        ({"keep": rulegen.loads(TYPED.replace("well, ill", "well, ill, dead"))}, "two classes and no score"),
    ],
)
def test_what_makes_no_checklist_is_refused(options, message):
    with pytest.raises(OptionError, match=message):
        checklist(screening(), **options)


def test_a_score_is_not_kept_as_a_checklist():
    with pytest.raises(OptionError, match="two classes and no score"):
        checklist(screening(), keep=rulegen.learn(screening(), target="state", task="risk"))


def test_where_every_case_had_the_event_none_is_cleared():
    assert str(checklist(screening().filter(state="ill"), event="ill")) == "otherwise state = ill"


def test_the_outcome_is_read_as_for_a_risk():
    frame = claims(2000).with_columns(pl.col("fraud").replace("no", None))
    rulebase = rulegen.loads(rulegen.dumps(checklist(frame, censored=[""])))
    assert rulegen.evaluate(rulebase, frame)["fraud"].scores.rate.value == frame["fraud"].count() / 2000
    with pytest.raises(DataError, match="the rules know only"):
        rulegen.evaluate(rulebase, frame.with_columns(pl.col("fraud").fill_null("disputed")))


def test_each_centre_is_held_out_and_the_file_says_so():
    frame = claims(3000).with_columns(office=pl.Series(["north", "south", "west"] * 1000))
    found = rulegen.study(frame, target="fraud", form="checklist", centre="office")
    assert found.held_out.method == "holding out each office in turn"
    assert [each.flagged.cases for each in found.held_out_rules] == [3000] * 3
    assert all(words in rulegen.dumps(found.rulebase) for words in ("form = checklist", "Precision at centre west"))


def test_the_classifier_learns_one():
    frame = screening(3000)
    x, y = frame.drop("state").to_numpy(), (frame["state"] == "ill").to_numpy()
    model = rulegen.RuleClassifier(form="checklist", budget=0.05).fit(x, y)
    assert model.predict(x).mean() == pytest.approx(0.05, abs=0.01)
    assert y[model.predict(x)].mean() > 0.6 and model.predict_proba(x).shape == (3000, 2)
