import datetime

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.objectives.survival import Survival
from tests.learning.sums.tables import followed, guessed, inputs, lines

TABLE, HAZARD = followed()
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def score(table=TABLE, time="days", **options):
    return rulegen.learn(table, "died", time=time, **options)


@pytest.fixture(scope="module")
def learned():
    return score(horizon=[365, 90, 1000])


def test_risks_by_each_horizon_allow_for_censoring(learned):
    assert inputs(learned) == {"age", "stage"}
    assert [each.name for each in learned.outputs] == ["died_score", "died_risk", "died_risk_90", "died_risk_1000"]
    assert 'output died_risk: risk of died = "1" by days = 365' in rulegen.dumps(learned)
    for output, horizon in ("died_risk_90", 90), ("died_risk", 365), ("died_risk_1000", 1000):
        assert np.abs(guessed(learned, TABLE, output) - (1 - np.exp(-HAZARD * horizon))).mean() < 0.03


def test_the_slope_maximises_coxs_partial_likelihood():
    days, died = TABLE["days"].to_numpy(), TABLE["died"].to_numpy()
    points = (TABLE["age"] // 10).to_numpy().astype(float)
    at_risk = days[died == 1, None] <= days
    slopes = np.arange(0.2, 0.6, 0.005)
    likelihoods = [slope * points @ died - np.log(at_risk @ np.exp(slope * points)).sum() for slope in slopes]
    objective = Survival(target="died", event="1", score_name="s", risk_name="r", time="days", horizons=(days.max(),))
    (curve,) = objective.curves(Dataset([], died, np.ones(len(days)), np.arange(len(days)), days), points)
    assert curve.slope == pytest.approx(slopes[np.argmax(likelihoods)], abs=0.008)


def test_a_risk_is_right_at_its_horizon_though_the_inputs_matter_less_later():
    draw = np.random.default_rng(0)
    severity = draw.integers(0, 5, 6000)
    hazard = 0.1 * np.exp(0.7 * severity)
    early = draw.exponential(1 / hazard)
    years = np.where(early < 1, early, 1 + draw.exponential(1 / (0.3 * np.exp(0.2 * severity))))
    table = pl.DataFrame({"severity": severity, "years": years.clip(max=8), "died": (years < 8).astype(int)})
    rulebase = rulegen.learn(table, "died", time="years", horizon=1)
    assert np.abs(guessed(rulebase, table, "died_risk") + np.expm1(-hazard)).max() < 0.06


def test_there_is_a_class_only_if_a_cut_is_asked_for():
    rulebase = score(cut=0.3)
    assert rulebase.declared["died_risk"].risk.horizon == 730
    assert np.array_equal(guessed(rulebase, TABLE, "died") == "1", guessed(rulebase, TABLE, "died_risk") >= 0.3)


@pytest.mark.parametrize("codes", [[1, 2], ["alive", "dead"], ["censored", "relapse"], [False, True]])
def test_the_usual_event_codes_give_the_same_score(learned, codes):
    table = TABLE.with_columns(pl.col("died").replace_strict([0, 1], codes))
    assert lines(score(table), "died_score") == lines(learned, "died_score")


def test_two_dates_give_what_their_days_do(learned):
    start = pl.lit(datetime.date(2020, 1, 1)) + pl.duration(days=pl.int_range(pl.len()))
    table = TABLE.with_columns(entered=start, left=start + pl.duration(days="days")).drop("days")
    assert lines(score(table, ("entered", "left"), horizon=365), "died_risk") == lines(learned, "died_risk")


def test_where_all_had_the_event_some_had_it_sooner():
    assert "stage" in inputs(score(TABLE.with_columns(days=np.random.default_rng(1).exponential(1 / HAZARD), died=1)))


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (TABLE, {"horizon": 5000}, "beyond the longest follow-up"),
        (TABLE.with_columns(pl.col("days") - 3), {}, "negative"),
        (TABLE.with_columns(pl.col("died") * (1 + pl.col("age") % 2)), {}, "will compete"),
        (TABLE, {"prevalence": 0.1}, "--prevalence cannot"),
    ],
)
def test_what_would_mislead_is_refused(table, options, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        score(table, **options)


def test_a_follow_up_is_never_silently_an_input():
    with pytest.raises(rulegen.RulegenError, match="--time days"):
        rulegen.study(TABLE, "died")
    as_number = rulegen.study(TABLE, "days", task="regression")
    assert "--target died --time days" in as_number.cautions[0]


def test_a_term_in_months_is_no_follow_up():
    draw = np.random.default_rng(0)
    months = draw.integers(6, 60, 1000)
    found = rulegen.study(pl.DataFrame({"months": months, "unpaid": draw.random(1000) < months / 120}), "unpaid")
    assert inputs(found.rulebase) == {"months"}
    assert not found.cautions


def test_the_bundled_score_is_what_its_command_learns(rulebases):
    rulebase = rulegen.learn(rulebases / "liver.csv", "failed", time="years")
    assert str(rulebase) == str(rulegen.load(rulebases / "liver.rules"))
    assert str(rulebase) in (rulebases.parent / "docs" / "scores.md").read_text(encoding="utf-8")


def test_a_column_that_all_but_restates_the_status_is_no_input():
    table, _ = followed(600)
    table = table.with_columns(d1=pl.col("died") * (pl.int_range(pl.len()) % 40 > 0))
    assert "d1" not in rulegen.learn(table, "died", time="days").declared
    assert "d1" in rulegen.learn(table, "died", time="days", types={"d1": "number"}).declared
