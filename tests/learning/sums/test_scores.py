import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.evaluation.evidence import tree_path
from rulegen.learning.preparation.keeping import size_of
from rulegen.model import Constant, Steps
from tests.learning.sums.tables import guessed, inputs, items, lines, ward

TABLE, TRUTH = ward()
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:There are too few events")


def score(table=TABLE, **options):
    return rulegen.learn(table, "died", task="risk", **options)


@pytest.fixture(scope="module")
def learned():
    return score()


def test_a_planted_score_is_found_in_whole_points_and_round_steps(learned):
    fresh, truth = ward(seed=1)
    assert inputs(learned) == {"age", "shock", "diabetes"}
    assert np.abs(guessed(learned, fresh, "died_risk") - truth).mean() < 0.025  # steps of 5 are off by 0.02
    for rule in items(learned):
        assert (rule.amount.amount if isinstance(rule.amount, Steps) else rule.amount.value) in range(1, 10)
    (steps,) = (rule.conclusion for rule in items(learned) if isinstance(rule.conclusion, Steps))
    assert steps.step in (5, 10)
    assert steps.start % 5 == steps.limit % 5 == 0


def test_the_file_has_a_score_a_formula_and_one_cut_at_the_overall_rate(learned):
    text = rulegen.dumps(learned)
    for line in ("output died_score: sum", "output died_risk: risk of died = yes", "output died: one of {no, yes}"):
        assert line in text
    assert "otherwise died_risk = logistic(-" in text
    assert "rule cut: if died_score >= " in text
    assert rulegen.loads(text) == learned
    risks = guessed(learned, TABLE, "died_risk")
    rate = (TABLE["died"] == "yes").mean()
    assert risks.mean() == pytest.approx(rate, abs=0.002)
    assert np.array_equal(guessed(learned, TABLE, "died") == "yes", risks >= rate)


def test_the_order_of_the_columns_changes_nothing(learned):
    assert str(score(TABLE[:, ::-1])) == str(learned)


@pytest.mark.parametrize(
    ("options", "threshold"),
    [
        ({"cut": 0.3}, 0.3),
        ({"error_cost": {"yes": 3}}, 0.25),
        ({"error_cost": "no:yes=1"}, 0.5),
        ({"balance": True}, None),
    ],
)
def test_costs_move_only_the_cut(learned, options, threshold):
    rulebase = score(**options)
    assert lines(rulebase, "died_score") + lines(rulebase, "died_risk") == str(learned).splitlines()[:-2]
    expected = guessed(rulebase, TABLE, "died_risk") >= (threshold or (TABLE["died"] == "yes").mean())
    assert np.array_equal(guessed(rulebase, TABLE, "died") == "yes", expected)


@pytest.mark.parametrize("sought", ["yes", "no"])
def test_a_sensitivity_is_kept_on_new_cases(learned, sought):
    rulebase = score(sensitivity={sought: 0.9})
    fresh, _ = ward(seed=1)
    assert lines(rulebase, "died_risk") == lines(learned, "died_risk")
    assert 0.88 < (guessed(rulebase, fresh.filter(died=sought), "died") == sought).mean() < 0.99


def test_a_prevalence_corrects_a_case_control_sample():
    table, truth = ward(12_000)
    cases = table.filter(died="yes")
    sample = pl.concat([cases, table.filter(died="no").head(len(cases) * 2 // 3)])
    rulebase = score(sample, prevalence=truth.mean())
    assert np.abs(guessed(rulebase, table, "died_risk") - truth).mean() < 0.025


def test_weights_stand_for_cases():
    rulebase = score(TABLE.with_columns(w=pl.when(died="no").then(4).otherwise(1)), weight="w")
    assert np.abs(guessed(rulebase, TABLE, "died_risk") - TRUTH / (TRUTH + 4 * (1 - TRUTH))).mean() < 0.012


def test_noise_gets_no_score():
    def noise(seed):
        draw = np.random.default_rng(seed)
        return pl.DataFrame(draw.normal(size=(400, 12))).with_columns(died=draw.random(400) < 0.2)

    rulebases = [score(noise(seed)) for seed in range(8)]
    assert sum(bool(items(each)) for each in rulebases) <= 1
    plain = next(each for each in rulebases if not items(each))
    assert lines(plain, "died") == ["otherwise died = false"]
    assert isinstance(plain.rules_for["died_risk"][0].conclusion, Constant)


def test_repeated_visits_are_not_taken_for_evidence():
    draw = np.random.default_rng(0)
    patients = pl.DataFrame(draw.normal(size=(120, 6))).with_columns(died=draw.random(120) < 0.3).with_row_index("who")
    assert not items(score(pl.concat([patients] * 12), group="who"))


def test_too_few_events_get_a_caution():
    assert not rulegen.study(TABLE, "died", task="risk").cautions
    (caution,) = rulegen.study(TABLE.head(150), "died", task="risk").cautions
    assert "too few events" in caution


def test_a_direction_holds_even_against_the_data():
    draw = np.random.default_rng(0)
    sodium = draw.integers(120, 160, 4000)
    table = pl.DataFrame({"sodium": sodium, "died": draw.random(4000) < 0.03 + ((sodium - 143) / 30) ** 2})
    line = pl.DataFrame({"sodium": range(120, 160)})
    free, rising, falling = (
        np.diff(guessed(score(table, **options), line, "died_risk"))
        for options in ({}, {"increasing": "sodium"}, {"decreasing": "sodium"})
    )
    assert free.min() < 0 < free.max()
    assert rising.min() >= 0
    assert falling.min() < 0 == falling.max()


@pytest.mark.parametrize("most", [1, 2])
def test_size_limits_count_steps_but_not_the_cut(most):
    assert size_of(score(max_conditions=most), "died") == (most, most)
    assert len(items(score(max_rules=most))) == most


def test_every_item_has_its_support():
    assert min(rule.evidence.decides.cases for rule in items(score(min_cases=600))) >= 600


def test_the_cheaper_of_two_equal_inputs_is_used():
    table = TABLE.with_columns(scan=pl.col("shock"))
    assert "shock" not in inputs(score(table, test_cost={"shock": 100}))
    assert "scan" not in inputs(score(table, test_cost={"scan": 100}))


def test_a_blank_gives_bounds_and_does_not_bias_the_answers():
    table, truth = ward(8000)
    rulebase = score(table.with_columns(age=pl.when(pl.int_range(pl.len()) % 3 > 0).then("age")))
    assert np.abs(guessed(rulebase, table, "died_risk") - truth).mean() < 0.02
    risk = rulegen.Engine(rulebase).run({"shock": "no", "diabetes": "no"})["died_risk"]
    assert risk.answer is None
    assert risk.bounds[0] < 0.03 < 0.2 < risk.bounds[1]


def test_an_input_that_is_mostly_blank_gives_way_to_one_nearly_as_good():
    draw = np.random.default_rng(0)
    lab = np.where(draw.random(len(TABLE)) < 0.4, TRUTH.round(3), np.nan)
    assert "lab" not in inputs(score(TABLE.with_columns(lab=lab)))


def test_each_category_gets_its_points_from_one_item():
    draw = np.random.default_rng(0)
    level = draw.integers(0, 4, 4000)
    table = pl.DataFrame({"site": np.array(list("cadb"))[level], "died": draw.random(4000) < 0.05 * 2.4**level})
    results = rulegen.Engine(score(table)).run_table(pl.DataFrame({"site": list("cadb")}))
    assert results["died_score_answer"].is_sorted()
    assert results["died_score_answer"].n_unique() == 4
    assert not results["died_score_rule"].str.contains(",").any()


def test_a_perfect_predictor_is_the_whole_score():
    rulebase = score(TABLE.head(400).with_columns(died="shock"))
    assert lines(rulebase, "died_score") == ["rule r1: if shock = yes then died_score += 1"]
    assert 0.99 < guessed(rulebase, TABLE, "died_risk").max() < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_threshold_that_separates_the_outcomes_is_found(seed):
    table = pl.DataFrame(np.random.default_rng(seed).normal(size=(600, 4)).round(2), schema=list("abcd"))
    table = table.with_columns(died=pl.col("a") > 1)
    rulebase = score(table)
    assert inputs(rulebase) == {"a"}
    assert ((guessed(rulebase, table, "died") == "true") == table["died"].to_numpy()).mean() > 0.99


def test_a_staircase_in_a_large_table_is_one_item():
    assert lines(score(ward(20_000)[0]), "died_score")[0].endswith("1 for each 10 of age over 50 up to 90")


def test_an_interaction_is_a_tree_path():
    draw = np.random.default_rng(0)
    a, b, c = draw.random((3, 4000)) < 0.4
    table = pl.DataFrame({"a": a, "b": b, "c": c, "died": draw.random(4000) < np.where(a & b, 0.5, 0.05)})
    rule = max(items(score(table)), key=lambda rule: abs(rule.amount.value))
    assert len(rule.conditions) == 2
    assert set(rule.conditions) <= set(tree_path(rule))


def test_an_experts_items_keep_their_points_and_set_the_scale():
    expert = rulegen.loads(
        "format 2\ninput shock: one of {no, yes}\noutput died_score: sum\n"
        "rule mine: if shock = yes then died_score += 4"
    )
    rulebase = score(keep=expert)
    assert lines(rulebase, "died_score")[0] == "rule mine: if shock = yes then died_score += 4"
    assert any(line.endswith("if diabetes = yes then died_score += 2") for line in lines(rulebase, "died_score"))
    assert np.abs(guessed(rulebase, TABLE, "died_risk") - TRUTH).mean() < 0.02


def test_a_kept_score_keeps_its_cut_unless_another_is_asked_for():
    edited = rulegen.loads(rulegen.dumps(score(cut=0.4)))
    assert lines(rulegen.learn(TABLE, "died", keep=edited), "died") == lines(edited, "died")
    moved = rulegen.learn(TABLE, "died", keep=edited, cut=0.1)
    assert np.array_equal(guessed(moved, TABLE, "died") == "yes", guessed(moved, TABLE, "died_risk") >= 0.1)


def test_an_experts_class_rule_stands_above_the_cut():
    expert = rulegen.loads(
        "input pulse: number\noutput died: one of {no, yes}\nrule mine: if pulse > 110 then died = yes"
    )
    assert [rule.id for rule in score(keep=expert).rules_for["died"]] == ["mine", "cut", "otherwise"]


def test_a_column_with_the_scores_name_stays_an_input():
    rulebase = score(TABLE.rename({"age": "died_score"}))
    assert "died_score" in inputs(rulebase)
    assert [each.name for each in rulebase.outputs] == ["died_points", "died_risk", "died"]


def test_one_of_several_classes_can_be_the_event():
    table = TABLE.with_columns(died=pl.when(pl.col("pulse") > 90, died="no").then(pl.lit("moved")).otherwise("died"))
    assert [each.name for each in score(table, event="yes").outputs] == ["died_score", "died_risk"]
    assert score(table, event="yes", cut=0.2).declared["died"].categories == ("not yes", "yes")


def test_the_task_is_chosen_with_its_reason():
    found = rulegen.study(TABLE, "died")
    assert found.job.objective.task == "risk"
    assert "--task classification" in found.reason
    plain = rulegen.study(TABLE.with_columns(died=pl.col("age") > 80), "died")
    assert [each.name for each in plain.rulebase.outputs] == ["died"]
    assert "no more than a third" in plain.reason
    assert rulegen.study(TABLE, "died", task="classification").reason is None


def test_heart_stays_class_rules(rulebases):
    assert rulegen.study(rulebases / "heart.csv", "diagnosis").job.objective.task == "classification"


def test_validation_gives_the_teachers_auc_and_each_items_stability():
    found = rulegen.study(TABLE.head(1200), "died", task="risk", folds=3)
    assert found.teacher.value == pytest.approx(found.held_out.scores.auc.value, abs=0.03)
    assert set(found.stability) == inputs(found.rulebase)
    assert found.stability["age"] == found.stability["shock"] == 1
    assert all(0 <= rule.evidence.stability <= 1 for rule in items(found.rulebase))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": "classification", "cut": 0.1}, "applies to a risk"),
        ({"task": "classification", "form": "sum"}, "needs a risk or a number"),
        ({"task": "classification", "increasing": "age"}, "not to classes"),
        ({"cut": 0.1, "balance": True}, "would each set the cut"),
        ({"horizon": 30}, "need follow-up times"),
        ({"event": "maybe"}, "never 'maybe'"),
        ({"task": "risk", "loss": "absolute"}, "not to a risk"),
        ({"task": "risk", "form": "sum", "first": "age"}, "make a list"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        rulegen.learn(TABLE, "died", **options)


@pytest.mark.parametrize("limit", [None, 5])
def test_an_informative_blank_gets_points_of_its_own(limit):
    draw = np.random.default_rng(1)
    unasked = pl.Series(draw.random(len(TABLE)) < np.where(TABLE["died"] == "yes", 0.4, 0.1))
    table = TABLE.with_columns(age=pl.when(~unasked).then("age"))
    rulebase = score(table, informative_missing=["age"], max_conditions=limit)
    risks = rulegen.Engine(rulebase).run_table(table.drop("died"))["died_risk_answer"]
    assert risks.null_count() == 0
    assert risks.filter(unasked).mean() == pytest.approx((table["died"] == "yes").filter(unasked).mean(), abs=0.06)
    assert any(isinstance(rule.conclusion, Steps) for rule in items(rulebase))
    assert size_of(rulebase, "died")[1] <= (limit or 15)


def test_a_flag_reads_as_one_and_takes_no_other_code():
    rulebase = score(TABLE.with_columns((pl.col("shock") == "yes").cast(int)))
    assert any("if shock = 1 then" in line for line in lines(rulebase, "died_score"))
    result = rulegen.Engine(rulebase).run({"age": 60, "shock": 2, "diabetes": "no"})
    assert result["died_risk"].answer is None


def test_many_informative_inputs_leave_room_for_a_score():
    draw = np.random.default_rng(2)
    tests = {f"test {n}": pl.Series(draw.random(len(TABLE))).scatter(np.arange(n, 3000, 20), None) for n in range(16)}
    rulebase = score(TABLE.with_columns(**tests), informative_missing=list(tests))
    assert inputs(rulebase) >= {"age", "shock", "diabetes"}


def test_informative_blanks_that_are_too_few_for_an_item_stay_undecided():
    unasked = pl.Series(np.arange(len(TABLE)) % 30 == 0)
    table = TABLE.with_columns(age=pl.when(~unasked).then("age"))
    rulebase = score(table, informative_missing=["age"], min_cases=200)
    result = rulegen.Engine(rulebase).run({"shock": "no", "diabetes": "no"})
    assert result["died_risk"].answer is None
    assert result["died_risk"].needs == ("age",)
