"""Scoring, comparing and counting the evidence of sums, risks and sets."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn import metrics
from sksurv.metrics import concordance_index_censored

from rulegen import diff, dumps, evaluate, loads
from rulegen.errors import RulegenError
from rulegen.evaluation.evidence import count_evidence, from_counts, with_evidence
from rulegen.language import parse_conditions
from rulegen.model import Change, Evidence, Origin, Tally
from rulegen.model.seals import stale_rules
from rulegen.statistics import Share
from tests.evaluation.cardiac import RULES, TIMED_RULES, patients, points

CASES = patients(1500)
POINTS = points(CASES)
DIED = (CASES["death"] == "yes").to_numpy()
SCORE = loads(RULES)
TYPED = loads(
    RULES.partition("otherwise")[0]
    .replace("output death_risk: risk of death = yes", "output band: one of {low, high}")
    .replace("output death: one of {no, yes}\n", "")
    + "rule high: if death_score >= 2 then band = high\notherwise band = low"
)
REASONS = """\
format 2
input debt: number
input late: number
output reasons: any of {indebted, tardy}
output answer: one of {yes, no}
rule r1: if debt > 10 then reasons += indebted and answer = no
rule r2: if late > 2 then reasons += tardy
otherwise answer = yes
"""
LOANS = pl.DataFrame(
    {
        "debt": [20, 20, 1, 1, None, 1],
        "late": [5, 0, 0, 5, 0, 0],
        "reasons": ["tardy; indebted", "tardy", "none", "tardy", "indebted", None],
        "answer": ["no", "no", "yes", "no", "no", "yes"],
    }
)


def test_a_risk_is_scored_against_its_event_and_tabled_by_its_sum():
    scores = evaluate(SCORE, CASES)["death_risk"].scores
    assert scores.auc.value == approx(metrics.roc_auc_score(DIED, POINTS))
    assert scores.calibration.brier == approx(metrics.brier_score_loss(DIED, 1 / (1 + np.exp(2.5 - 0.6 * POINTS))))
    assert [(group.low, group.cases) for group in scores.groups] == list(zip(*np.unique_counts(POINTS), strict=True))
    assert scores.chosen.sensitivity == Share(DIED[POINTS >= 2].sum(), DIED.sum())


@pytest.mark.parametrize("outcome", [{"died": "yes"}, "Died=YES", "died"])
def test_any_score_or_scale_of_bands_can_be_held_against_an_outcome(outcome):
    found = evaluate(TYPED, CASES.rename({"death": "died"}), outcome=outcome)
    assert found["death_score"].scores.auc.value == approx(metrics.roc_auc_score(DIED, POINTS))
    assert found["death_score"].scores.calibration is None
    assert [group.events for group in found["band"].scores.groups] == [DIED[POINTS < 2].sum(), DIED[POINTS >= 2].sum()]


def test_follow_up_gives_harrells_c_and_risks_by_the_horizon():
    expected = concordance_index_censored((CASES["status"] == "dead").to_numpy(), CASES["days"].to_numpy(), POINTS)[0]
    declared = evaluate(loads(TIMED_RULES), CASES)["death_risk"].scores
    assert (declared.concordance.value, declared.horizon) == (approx(expected), 365)
    assert declared.calibration.observed_over_expected.value == approx(1, abs=0.15)
    dated = CASES.with_columns(start=date(2020, 1, 1), end=date(2020, 1, 1) + pl.duration(days="days")).drop("days")
    typed = evaluate(TYPED, dated, outcome="status", time=("start", "end"), horizon=365)["death_score"].scores
    assert [group.observed for group in typed.groups] == [group.observed for group in declared.groups]


def test_a_risk_is_not_calibrated_at_a_horizon_that_it_is_not_for():
    assert evaluate(loads(TIMED_RULES), CASES, horizon=700)["death_risk"].scores.calibration is None


def test_undecided_cases_are_counted_apart():
    blanked = CASES.with_columns(pl.when(pl.int_range(pl.len()) >= 300).then("diabetes"))
    undecided = (CASES["infarct"][:300] == "anterior").sum()
    scored = evaluate(SCORE, blanked)["death_risk"]
    assert (scored.scores.undecided.cases, scored.needs) == (undecided, {"diabetes": undecided})
    assert sum(group.cases for group in scored.scores.groups) == scored.scores.answered.count == 1500 - undecided


def test_weights_apply_to_every_kind_of_output_and_are_remembered():
    weighed = CASES.with_columns(w=np.where(DIED, 1, 4))
    found = evaluate(SCORE, weighed, weight="w")
    assert found["death_risk"].scores.observed.value == approx(np.average(DIED, weights=weighed["w"]))
    assert found["death"].scores.accuracy.value == approx(
        metrics.accuracy_score(DIED, POINTS >= 2, sample_weight=weighed["w"])
    )
    assert evaluate(replace(SCORE, origin=Origin(1, (), "", "w")), weighed).outputs == found.outputs


def test_a_sum_is_scored_as_a_number():
    draw = np.random.default_rng(0)
    cases = CASES.with_columns(death_score=POINTS + draw.normal(0, 1, 1500), w=draw.random(1500))
    fit = evaluate(TYPED, cases, weight="w")["death_score"].scores.fit
    assert fit.r2 == approx(metrics.r2_score(cases["death_score"], POINTS, sample_weight=cases["w"]))
    assert fit.error_range == approx((-1.645, 1.645), abs=0.2)


def test_a_set_is_right_only_if_it_is_whole():
    scored = evaluate(loads(REASONS), LOANS)["reasons"]
    assert (scored.blank, scored.scores.accuracy, scored.scores.answered) == (1, Share(3, 5), Share(4, 5))
    assert [value.sensitivity for value in scored.scores.classes] == [Share(1, 2), Share(2, 3)]
    assert [rule.decides for rule in scored.rules] == [Tally(2, 1), Tally(2, 2)]


@pytest.mark.parametrize(
    ("rulebase", "cases", "options", "cause"),
    [
        (TYPED, CASES, {}, "--outcome died=yes"),
        (TYPED, CASES, {"outcome": "deth=yes"}, "Did you mean 'death'"),
        (TYPED, CASES, {"outcome": "death=1"}, "never '1'"),
        (TYPED, CASES, {"outcome": "death", "horizon": 30}, "--time"),
        (TYPED, CASES, {"outcome": "status", "time": "days", "horizon": 5000}, "beyond the longest"),
        (SCORE, CASES, {"weight": "infarct"}, "no number in row 1"),
        (loads(TIMED_RULES), CASES.drop("days"), {}, "no column 'days'"),
        (loads(REASONS), LOANS, {"time": "late"}, "are for an event"),
    ],
)
def test_what_cannot_be_scored_is_refused(rulebase, cases, options, cause):
    with pytest.raises(RulegenError, match=cause):
        evaluate(rulebase, cases, **options)


def tally(rows, events=DIED):
    return Tally(int(rows.sum()), events=int(events[np.asarray(rows)].sum()))


def test_items_count_their_cases_and_events_and_keep_their_record():
    dropped = Change(parse_conditions("age > 70", SCORE)[0], None, Tally(0), Tally(0))
    stepped, both, *others = SCORE.rules
    learned = replace(
        SCORE, rules=(stepped, replace(both, evidence=Evidence(Tally(0), None, (), (dropped,), "", 0.8)), *others)
    )
    counted = with_evidence(learned, CASES)
    stepped, both, _, risk, cut, _ = (rule.evidence for rule in counted.rules)
    applies = (CASES["infarct"] == "anterior") & (CASES["diabetes"] == "yes")
    assert (stepped.decides, both.decides, risk.decides) == (
        tally(CASES["age"] >= 60),
        tally(applies),
        tally(POINTS > -9),
    )
    assert (both.changes[0].before, both.stability) == (tally(applies & (CASES["age"] > 70)), 0.8)
    assert cut.decides == Tally((POINTS >= 2).sum(), DIED[POINTS >= 2].sum())
    assert loads(dumps(counted)) == counted and not stale_rules(counted)


def test_events_are_counted_by_the_horizon():
    in_time = ((CASES["status"] == "dead") & (CASES["days"] <= 365)).to_numpy()
    assert with_evidence(loads(TIMED_RULES), CASES).rules[0].evidence.decides == tally(CASES["age"] >= 60, in_time)


@pytest.mark.parametrize("rules", [RULES, TIMED_RULES])
def test_the_counts_of_parts_add_up_even_where_one_has_no_event(rules):
    rulebase = loads(rules)
    parts = [count_evidence(rulebase, part) for part in CASES.partition_by("death", "status")]
    assert from_counts(rulebase, sum(parts)) == with_evidence(rulebase, CASES)


def test_a_rule_with_two_conclusions_has_evidence_that_can_be_saved():
    counted = with_evidence(loads(REASONS), LOANS)
    assert loads(dumps(counted)) == counted


def test_a_rule_on_a_guessed_score_is_read_alone_as_it_decides():
    blanked = CASES.with_columns(age=None)
    cut = evaluate(loads(RULES.replace("death_score >= 2", "death_score <= 0")), blanked)["death"].rules[0]
    assert cut.alone == cut.decides and cut.unanswered == cut.decides.cases > 0


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("death_score -= 1", "death_score += -1", []),
        ("death_score -= 1", "death_score += 1", ["changed"]),
        (
            "r2: if infarct = anterior and diabetes = yes then death_score += 2",
            "r9: if infarct = anterior and diabetes = yes then death_score += 3",
            ["changed"],
        ),
        ("up to 90", "up to 80", ["changed"]),
    ],
)
def test_changes_to_items(old, new, expected):
    assert [change.kind for change in diff(SCORE, loads(RULES.replace(old, new))).rules] == expected


def test_the_order_of_items_is_no_change_but_their_declarations_are():
    assert not diff(SCORE, replace(SCORE, rules=SCORE.rules[::-1]))
    for old, new in (
        ("risk of death = yes", "risk of death = no"),
        (": sum", ": sum, at least 0"),
        ("120", "120, missing {0}"),
    ):
        assert diff(SCORE, loads(RULES.replace(old, new))).declarations


def test_diff_gives_the_change_in_auc_even_between_scores_of_different_names():
    worse = loads(dumps(TYPED).replace("death_score", "total").replace("over 50", "over 80"))
    found = diff(worse, SCORE, CASES, outcome="death=yes")
    change = found.concordance_changes["total → death_risk"]
    before, after = found.figures["total → death_risk"]["AUC"]
    assert 0 < change.interval[0] < change.value == approx(after - before, abs=1e-3)


def test_sets_flip_by_their_members():
    found = diff(loads(REASONS), loads(REASONS.replace("late > 2", "late > 9")), LOANS)
    assert found.flips["reasons"].select("row", "old_answer", "new_answer").rows() == [
        (1, "indebted, tardy", "indebted"),
        (4, "tardy", ""),
    ]


@pytest.mark.parametrize(
    ("rules", "cases", "options", "shown"),
    [
        (RULES, CASES, [], ["AUC", "Calibration slope", "Net benefit", "60 to under 70", "Weight of evidence"]),
        (
            dumps(TYPED),
            CASES,
            ["--outcome", "status", "--time", "days"],
            ["Harrell's C", "Kaplan-Meier", "Risk within"],
        ),
        (REASONS, LOANS, [], ["tardy", "3 of 5"]),
    ],
    ids=["risk", "typed score", "set"],
)
def test_the_commands(cli, rules, cases, options, shown):
    Path("old.rules").write_text(rules)
    Path("new.rules").write_text(rules.replace("+= 2", "+= 3").replace("> 2", "> 9"))
    cases.write_csv("cases.csv")
    printed = cli("evaluate", "old.rules", "cases.csv", *options).stdout
    assert all(words in printed for words in shown)
    assert "the result changes" in cli("diff", "old.rules", "new.rules", "cases.csv", *options).stdout
    for words in ["evaluate", "old.rules"], ["diff", "old.rules", "new.rules"]:
        assert json.loads(cli(*words, "cases.csv", *options, "--json").stdout, parse_constant=pytest.fail)
