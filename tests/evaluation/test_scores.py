import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from rulegen.outcomes import Predictions, StudyQuestion, read_outcomes
from rulegen.outcomes.classes import class_codes
from rulegen.report.wording import percent
from rulegen.statistics import Share, wilson


def score_classes(truth, guess, answered):
    outcomes = read_outcomes(
        truth.to_frame("y"), StudyQuestion("y", "category", tuple(truth.drop_nulls().unique().sort()))
    )
    return outcomes.scores(Predictions(None, class_codes(guess, outcomes.classes), np.asarray(answered, bool)))


def score_numbers(truth, guess, answered):
    outcomes = read_outcomes(truth.to_frame("y"), StudyQuestion("y", "number"))
    return outcomes.scores(Predictions(None, guess.to_numpy(), np.asarray(answered)))


@pytest.mark.parametrize(("right", "cases"), [(0, 1), (1, 1), (0, 50), (81, 263), (999, 1000)])
def test_wilson_matches_scipy(right, cases):
    assert wilson(right, cases) == pytest.approx(tuple(binomtest(right, cases).proportion_ci(method="wilson")))


def test_class_figures_match_scikit_learn():
    draw = np.random.default_rng(0)
    truth, guess = draw.choice(["a", "b", "c"], (2, 500), p=[0.6, 0.3, 0.1])
    scores = score_classes(pl.Series(truth), pl.Series(guess), pl.Series([True] * 500))
    assert [list(score.guessed[:-1]) for score in scores.classes] == metrics.confusion_matrix(truth, guess).tolist()
    for score in scores.classes:
        actual, called = truth == score.name, guess == score.name
        assert score.sensitivity.value == pytest.approx(metrics.recall_score(actual, called))
        assert score.specificity.value == pytest.approx(metrics.recall_score(~actual, ~called))
        assert score.positive_predictive_value.value == pytest.approx(metrics.precision_score(actual, called))
        assert score.negative_predictive_value.value == pytest.approx(metrics.precision_score(~actual, ~called))


def test_no_guess_is_wrong_and_no_truth_is_left_out():
    scores = score_classes(pl.Series(["a", "a", "b", None]), pl.Series(["a", None, "b", "b"]), np.array([1, 1, 0, 1]))
    assert (scores.accuracy, scores.answered, scores.accuracy_answered) == (Share(2, 3), Share(1, 3), Share(1, 1))


def test_number_figures_match_scikit_learn():
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    guess, answered = truth + noise, noise > 0
    scores = score_numbers(pl.Series(truth), pl.Series(guess), pl.Series(answered))
    assert scores.fit.r2 == pytest.approx(metrics.r2_score(truth, guess))
    assert scores.fit.rmse == pytest.approx(metrics.root_mean_squared_error(truth, guess))
    assert scores.fit_answered.mae == pytest.approx(metrics.mean_absolute_error(truth[answered], guess[answered]))


def test_a_constant_truth_has_no_r2():
    assert score_numbers(pl.Series([0.1] * 3), pl.Series([1.0] * 3), np.ones(3, bool)).fit.r2 is None


def test_only_all_or_none_reads_as_100_or_0_percent():
    assert list(map(percent, [0, 1e-6, 0.99999, 1, None])) == ["0%", "<0.01%", ">99.99%", "100%", "–"]
