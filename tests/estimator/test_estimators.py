import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import rulegen
from rulegen import RuleClassifier, RuleRegressor, RuleSurvival
from tests.benchmarks.harness import clinic_table
from tests.learning.helpers import accuracy, cohort, guesses, size


def expected_failures(_estimator):
    reason = "trees are grown on seeded draws of the rows, and a weighted row is not drawn as its copies would be"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks([RuleClassifier(), RuleRegressor()], expected_failed_checks=expected_failures)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.fixture
def heart(rulebases):
    table = pd.read_csv(rulebases / "heart.csv")
    return table.drop(columns="diagnosis"), table["diagnosis"]


def test_a_frame_with_text_and_blanks_gives_the_rules_of_learn(heart, rulebases):
    model = pickle.loads(pickle.dumps(RuleClassifier().fit(*heart)))
    assert model.rulebase_ == rulegen.learn(rulebases / "heart.csv", target="diagnosis")
    assert list(model.feature_names_in_) == list(heart[0].columns)
    assert (model.classes_[model.predict_proba(heart[0]).argmax(axis=1)] == model.predict(heart[0])).all()
    blank = heart[0].head(3).map(lambda _: None)
    assert model.answered(heart[0].dropna()).all() and not model.answered(blank).any()


def test_pipelines_and_searches(heart):
    pipeline = make_pipeline(FunctionTransformer(), RuleClassifier())
    search = GridSearchCV(pipeline, {"ruleclassifier__max_rules": [1, 4]}, cv=3, scoring="roc_auc").fit(*heart)
    assert search.best_score_ > 0.75


def test_a_rulebase_prints_displays_and_becomes_a_frame():
    table = pd.DataFrame({"<b>": ["x", "y"] * 10})
    rulebase = RuleClassifier().fit(table, [3, 7] * 10).rulebase_
    assert str(rulebase).splitlines()[0].startswith("rule r1: if `<b>` = ")
    assert "&lt;b&gt;" in rulebase._repr_html_() and "<b>" not in rulebase._repr_html_()
    assert rulebase.to_frame().select("rule", "cases", "right").rows() == [("r1", 10, 10), ("otherwise", 10, 10)]


@pytest.fixture(scope="module")
def numbers():
    return clinic_table(4000, tests=5).to_dummies(["ward", "smoker"]).fill_null(strategy="mean")


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(8, random_state=0),
        GradientBoostingClassifier(n_estimators=30, random_state=0),
        HistGradientBoostingClassifier(max_iter=8),
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=8, random_state=0),
    ],
)
def test_a_foreign_tree_becomes_short_accurate_rules(model, numbers):
    x, y = numbers[:2000].drop("risk").to_pandas(), numbers[:2000]["risk"].to_pandas()
    rulebase, fresh = rulegen.from_sklearn(model.fit(x, y), x, y), numbers[2000:]
    assert size(rulebase)[1] <= 16
    assert accuracy(rulebase, fresh) > model.score(fresh.drop("risk").to_pandas(), fresh["risk"].to_list()) - 0.01


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_unsimplified_it_predicts_as_the_foreign_tree_does(kind):
    x = np.random.default_rng(0).normal(size=(500, 3))
    y = np.digitize(x[:, 0] * x[:, 1], [-0.3, 0.3])
    model = kind(max_depth=5, random_state=0).fit(x, y, sample_weight=1 + 9 * (y == 0))
    rulebase = rulegen.from_sklearn(model, x, y, simplify="none")
    assert guesses(rulebase, pl.DataFrame(x, ["x0", "x1", "x2"])).cast(pl.String).cast(
        float
    ).to_numpy() == pytest.approx(model.predict(x), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "columns", "cause"),
    [
        (DecisionTreeRegressor(), 2, "fitted"),
        (RandomForestRegressor(2).fit(np.eye(2), [0, 1]), 3, "columns"),
        (BaggingRegressor(n_estimators=2).fit(np.eye(2), [0, 1]), 2, "boosted trees"),
        (HistGradientBoostingRegressor(), 2, "fitted"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(model, columns, cause):
    with pytest.raises(rulegen.RulegenError, match=cause):
        rulegen.from_sklearn(model, np.eye(columns), np.arange(columns))


@pytest.mark.parametrize(
    "model", [GradientBoostingRegressor(n_estimators=20), HistGradientBoostingRegressor(max_iter=9)]
)
def test_boosted_trees_for_a_number_become_rules(model):
    x = np.random.default_rng(0).integers(0, 20, (800, 3))
    y = 5.0 * (x[:, 0] > 12) + 3 * (x[:, 1] > 4)
    rulebase = rulegen.from_sklearn(model.fit(x, y), x, y)
    assert guesses(rulebase, pl.DataFrame(x, ["x0", "x1", "x2"])).to_numpy() == pytest.approx(y)


@pytest.mark.parametrize("form", ["sum", "list"])
def test_a_classifier_gives_risks_only_when_asked(form):
    table, truth = cohort()
    x, y = table.drop("days", "died").to_pandas(), (table["died"] == "yes").to_numpy()
    model = RuleClassifier(task="risk", form=form).fit(x, y)
    assert np.abs(model.predict_proba(x)[:, 1] - truth).mean() < 0.06
    assert (model.predict(x) == (truth > 0.1)).mean() > 0.93
    assert not any(each.risk for each in RuleClassifier().fit(x, y).rulebase_.outputs)


@pytest.mark.parametrize("form", ["sum", "list"])
def test_survival_targets_are_taken_as_scikit_survival_takes_them(form):
    table, truth = cohort(1500)
    x = table.drop("days", "died").to_pandas()
    y = np.array(list(zip(table["died"] == "yes", table["days"], strict=True)), [("status", bool), ("days", float)])
    search = GridSearchCV(RuleSurvival(form=form, horizon=[100, 30]), {"max_conditions": [1, 5]}, cv=2).fit(x, y)
    model = pickle.loads(pickle.dumps(search.best_estimator_))
    assert search.best_params_ == {"max_conditions": 5} and search.best_score_ > 0.75
    assert np.abs(model.predict(x) - truth).mean() < 0.06 and model.answered(x).all()
    assert model.horizons_.tolist() == [100, 30] and (np.diff(model.predict_risks(x)) < 0).all()
    assert model.score(x, pd.DataFrame(y)) == model.score(x, y)
    with pytest.raises(ValueError, match="Use RuleSurvival"):
        RuleRegressor().fit(x, y)
    with pytest.raises(rulegen.RulegenError, match="two fields"):
        RuleSurvival().fit(x, y[["days", "status"]])


def competing_cohort(size):
    """With constant hazards, and the true cumulative incidence as a function of time."""
    random = np.random.default_rng(0)
    x = pd.DataFrame({"smoker": random.integers(0, 2, size), "frail": random.integers(0, 2, size)})
    own, other = 0.05 * 3.0 ** x["smoker"].to_numpy(), np.full(size, 0.1)
    times = np.array([random.uniform(5, 30, size), random.exponential(1 / own), random.exponential(1 / other)])
    y = pd.DataFrame({"status": times.argmin(axis=0), "years": times.min(axis=0)})
    return x, y, lambda years: own / (own + other) * (1 - np.exp(-(own + other) * years))


def test_a_survival_curve_allows_for_competing_events():
    x, y, incidence = competing_cohort(5000)
    model = RuleSurvival(horizon=10).fit(x, y)
    assert np.abs(model.predict(x) - incidence(10)).max() < 0.03
    curves = model.predict_survival_function(x[:20])
    assert [1 - curve(10) for curve in curves] == pytest.approx(model.predict(x[:20]))
    assert [1 - curve(3) for curve in curves] == pytest.approx(incidence(3)[:20], abs=0.03)
    assert curves[0](0) == 1
    assert model.predict_survival_function(x[:20], return_array=True).shape == (20, len(model.unique_times_))


def test_a_third_field_is_the_time_of_entry():
    x, y, incidence = competing_cohort(12_000)
    y["entry"] = np.random.default_rng(1).uniform(-2, 6, len(y)).clip(0)
    entered = y["entry"] < y["years"]
    model = RuleSurvival(horizon=10).fit(x[entered], y[entered])
    assert np.abs(model.predict(x) - incidence(10)).max() < 0.04


def test_a_patients_intervals_give_the_risk_that_one_row_would():
    x, y, incidence = competing_cohort(4000)
    first = y.assign(status=0, years=y["years"] / 2, entry=0.0)
    intervals = pd.concat([first, y.assign(entry=first["years"])])
    model = RuleSurvival(horizon=10).fit(pd.concat([x, x]), intervals, groups=intervals.index)
    assert np.abs(model.predict(x) - incidence(10)).max() < 0.03


def test_a_survival_score_leaves_out_rows_of_no_weight():
    x, y, _ = competing_cohort(1000)
    model = RuleSurvival(horizon=10).fit(x, y)
    assert model.score(x, y, sample_weight=np.arange(1000) < 400) == pytest.approx(model.score(x[:400], y[:400]))


@pytest.mark.parametrize(
    "model", [RuleClassifier(), RuleClassifier(task="risk"), RuleRegressor(), RuleRegressor(form="list")]
)
def test_importances_rank_the_inputs_and_add_up_to_one(model):
    x = np.random.default_rng(0).normal(size=(1000, 3)).round(2)
    y = x[:, 2] + 0.4 * x[:, 0]
    importances = model.fit(x, y if isinstance(model, RuleRegressor) else y > 0.5).feature_importances_
    assert importances[2] > importances[0] > 0.1 > importances[1] and importances.sum() == pytest.approx(1)


def test_the_parameters_are_those_of_learn():
    for estimator in (RuleClassifier, RuleRegressor, RuleSurvival):
        assert "max_rules: The most rules" in estimator.__init__.__doc__
        assert set(estimator().get_params()) < set(inspect.signature(rulegen.learn).parameters)
    with pytest.raises(TypeError, match="max_rule"):
        RuleClassifier(max_rule=3)


@pytest.mark.parametrize("name", ["classes", "risk", "number"])
def test_a_few_rows_are_predicted_as_they_are_among_many(name):
    draw = np.random.default_rng(0)
    X = np.column_stack([draw.normal(size=400), draw.integers(3, size=400), draw.normal(size=400).round(1)])
    y = X[:, 0] + (X[:, 1] == 1) + draw.normal(size=400) / 2
    X[::9, 0] = np.nan
    estimator = RuleRegressor() if name == "number" else RuleClassifier(task="risk" if name == "risk" else None)
    estimator.fit(X, y if name == "number" else y > 0.5)
    X[1, 0] = 1e9
    singly = np.concatenate([estimator.predict(row[None]) for row in X])
    assert len(set(singly)) > 1
    np.testing.assert_array_equal(singly, estimator.predict(X))
