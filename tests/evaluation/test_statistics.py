"""Each statistic against another implementation, a published example or its definition."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn import metrics
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from statsmodels.stats.proportion import proportion_confint

from rulegen import statistics as stats
from rulegen.outcomes.risk_scores import score_risks
from rulegen.statistics import Z_95, Cohort

RANDOM = np.random.default_rng(0)
ROWS = 400
SCORE = RANDOM.integers(0, 11, ROWS).astype(float)
RIVAL = SCORE + RANDOM.normal(0, 3, ROWS)
RISK = 1 / (1 + np.exp(3 - 0.5 * SCORE))
EVENT = RANDOM.random(ROWS) < RISK**1.3
TIME = np.ceil(RANDOM.exponential(40 / (1 + SCORE)))  # with many ties
WEIGHT = RANDOM.integers(1, 5, ROWS).astype(float)
COPIES = np.repeat(np.arange(ROWS), WEIGHT.astype(int))
PLAIN, TIMED = Cohort(EVENT), Cohort(EVENT, TIME)


def error_of(estimate):
    return (estimate.interval[1] - estimate.interval[0]) / 2 / Z_95


def delong(*scores):
    """The covariance of the AUCs, as DeLong and others define it."""
    wins = np.array([(np.sign(each[EVENT, None] - each[~EVENT]) + 1) / 2 for each in scores])
    return np.cov(wins.mean(axis=2)) / EVENT.sum() + np.cov(wins.mean(axis=1)) / (~EVENT).sum()


@pytest.mark.parametrize("weight", [None, WEIGHT])
def test_auc_roc_and_brier_are_scikit_learns(weight):
    cohort = Cohort(EVENT, weight=weight)
    assert stats.concordance(SCORE, cohort).value == approx(metrics.roc_auc_score(EVENT, SCORE, sample_weight=weight))
    assert stats.brier(RISK, cohort) == approx(metrics.brier_score_loss(EVENT, RISK, sample_weight=weight))
    expected = metrics.roc_curve(EVENT, SCORE, sample_weight=weight, drop_intermediate=False)
    np.testing.assert_allclose(stats.roc_curve(SCORE, cohort), expected)


def test_the_auc_of_hanley_and_mcneils_ratings():
    ratings = np.repeat(np.tile([1.0, 2, 3, 4, 5], 2), [33, 6, 6, 11, 2, 3, 2, 2, 11, 33])
    assert stats.concordance(ratings, Cohort(np.arange(109) >= 58)).value == approx(0.893, abs=5e-4)


def test_intervals_of_an_auc_and_of_a_change_are_delongs():
    covariance = delong(SCORE, RIVAL)
    assert error_of(stats.concordance(SCORE, PLAIN)) == approx(covariance[0, 0] ** 0.5)
    change = stats.concordance_change(SCORE, RIVAL, PLAIN)
    assert change.value == approx(metrics.roc_auc_score(EVENT, RIVAL) - metrics.roc_auc_score(EVENT, SCORE))
    assert error_of(change) == approx((covariance.trace() - 2 * covariance[0, 1]) ** 0.5)


def test_a_perfect_order_of_few_cases_is_not_certain():
    found = stats.concordance(np.arange(6.0), Cohort(np.arange(6) > 2))
    assert found.value == 1 and found.interval[0] < 0.5


@pytest.mark.parametrize("score", [SCORE, RIVAL, np.zeros(ROWS)])
def test_harrells_c_is_scikit_survivals(score):
    assert stats.concordance(score, TIMED).value == approx(concordance_index_censored(EVENT, TIME, score)[0])


def test_the_interval_of_harrells_c_is_the_jackknifes():
    left_out = [stats.concordance(np.delete(SCORE, row), TIMED[np.arange(ROWS) != row]).value for row in range(ROWS)]
    assert error_of(stats.concordance(SCORE, TIMED)) == approx(np.sqrt((ROWS - 1) * np.var(left_out)), rel=0.02)


@pytest.mark.parametrize("weight", [None, WEIGHT])
def test_the_calibration_slope_is_statsmodels(weight):
    design = sm.add_constant(np.log(RISK / (1 - RISK)))
    fitted = sm.GLM(EVENT * 1.0, design, sm.families.Binomial(), var_weights=weight).fit(cov_type="HC0")
    slope = stats.calibration_slope(RISK, Cohort(EVENT, weight=weight))
    assert (slope.value, error_of(slope)) == approx((fitted.params[1], fitted.bse[1]), rel=1e-4)


def test_with_times_the_slope_is_a_cox_coefficient():
    fitted = sm.PHReg(TIME, np.log(-np.log(1 - RISK))[:, None], EVENT & (TIME <= 8), ties="efron").fit()
    slope = stats.calibration_slope(RISK, TIMED, 8)
    assert slope.value == approx(fitted.params[0], rel=1e-4)
    assert error_of(slope) == approx(fitted.bse[0], rel=0.2)  # theirs is the model's, and ours the sandwich


def test_there_is_no_slope_where_none_can_be_fitted():
    assert stats.calibration_slope(np.full(ROWS, 0.2), PLAIN) is None
    assert stats.calibration_slope(np.where(EVENT, 0.9, 0.1), PLAIN) is None
    assert stats.calibration_slope(RISK, Cohort(np.ones(ROWS, bool))) is None


def test_kaplan_meier_is_scikit_survivals():
    times, survival, (low, high) = kaplan_meier_estimator(EVENT, TIME, conf_type="log-log")
    curve = stats.incidence_curve(TIMED)
    np.testing.assert_allclose(
        [curve.time, 1 - curve.risk, 1 - curve.high, 1 - curve.low], [times, survival, low, high]
    )
    assert [curve.followed_to(time) for time in (0, 7, 7.5, 1e9)] == [ROWS, (TIME >= 7).sum(), (TIME > 7).sum(), 0]


def test_a_group_with_no_events_or_short_follow_up_is_not_called_safe():
    quiet = Cohort(np.zeros(10, bool), np.arange(1.0, 11))
    assert stats.observed_risk(quiet, 6).interval == approx(stats.wilson(0, 5))
    assert stats.observed_risk(quiet, 11) is None


def test_figures_at_a_horizon_are_scikit_survivals():
    time = TIME + np.random.default_rng(1).random(ROWS)
    outcomes = Surv.from_arrays(EVENT, time)
    scores = score_risks(Cohort(EVENT, time), risk=RISK, horizon=8)
    assert scores.calibration.brier == approx(brier_score(outcomes, outcomes, 1 - RISK, 8)[1][0])
    assert scores.auc.value == approx(cumulative_dynamic_auc(outcomes, outcomes, RISK, 8)[0][0])


def test_cases_followed_to_the_horizon_stand_for_those_lost_even_with_ties():
    _, outcomes = stats.at_horizon(TIMED, 8)
    assert stats.observed_risk(outcomes).value == approx(stats.observed_risk(TIMED, 8).value)


def test_each_total_has_its_observed_risk_and_wilsons_interval():
    groups = stats.risk_groups(SCORE, PLAIN, RISK)
    assert [group.low for group in groups] == list(range(11))
    for group in groups:
        events = EVENT[group.low == SCORE]
        assert (group.cases, group.events, group.observed.value) == (len(events), events.sum(), events.mean())
        assert group.predicted == approx(RISK[group.low == SCORE][0])
        assert group.observed.interval == approx(proportion_confint(events.sum(), len(events), method="wilson"))
    assert stats.observed_over_expected(RISK, PLAIN).value == approx(EVENT.sum() / RISK.sum())


def test_many_scores_are_pooled_but_a_common_one_stands_alone():
    assert all(39 <= group.cases <= 41 for group in stats.risk_groups(RIVAL, PLAIN))
    mostly_zero = np.maximum(RIVAL - 9, 0)
    groups = stats.risk_groups(mostly_zero, PLAIN)
    assert (groups[0].high, sum(group.cases for group in groups)) == (0, ROWS)


@pytest.mark.parametrize("weight", [None, WEIGHT])
def test_each_cut_has_scikit_learns_figures(weight):
    cohort = Cohort(EVENT, weight=weight)
    for cut in stats.cuts(SCORE, cohort, [3, 7], [0.2, 0.2]):
        flagged = cut.at_least <= SCORE
        precision, recall, *_ = metrics.precision_recall_fscore_support(EVENT, flagged, sample_weight=weight)
        assert [cut.specificity.value, cut.sensitivity.value] == approx(recall)
        assert [cut.negative_predictive_value.value, cut.positive_predictive_value.value] == approx(precision)
        ratios = metrics.class_likelihood_ratios(EVENT, flagged, sample_weight=weight)
        assert (cut.positive_likelihood_ratio.value, cut.negative_likelihood_ratio.value) == approx(ratios)
        assert cut.lift == approx(precision[1] / np.average(EVENT, weights=weight))
        assert cut.net_benefit == approx(stats.decision_curve(flagged * 1.0, cohort, np.array([0.2])).net_benefit[0])


def test_net_benefit_and_a_likelihood_ratios_interval():
    counts = [65, 225, 22, 590]  # true and false alarms, misses and the rest
    event, flagged = np.repeat([True, False, True, False], counts), np.repeat([True, True, False, False], counts)
    cut = stats.cut_of(flagged, Cohort(event), threshold=0.1)
    assert cut.net_benefit == approx(65 / 902 - 225 / 902 * 0.1 / 0.9)
    assert cut.positive_likelihood_ratio.interval == approx(
        sm.stats.Table2x2([[65, 22], [225, 590]]).riskratio_confint()
    )


@pytest.mark.parametrize(("time", "horizon"), [(None, None), (TIME, 8)])
def test_a_weight_counts_as_copies_do_whatever_its_scale(time, horizon):
    def figures(scores):
        slope = scores.calibration.slope.value
        return scores.concordance.value, scores.observed.value, scores.calibration.brier, slope, scores.cuts[4].lift

    # Copies of one patient, since Efron's method counts the patients whose events are tied.
    copied = score_risks(Cohort(EVENT, time, group=np.arange(ROWS))[COPIES], risk=RISK[COPIES], horizon=horizon)
    weighted = score_risks(Cohort(EVENT, time, WEIGHT * 1e300), risk=RISK, horizon=horizon)
    assert figures(weighted) == approx(figures(copied))


@pytest.mark.parametrize(("time", "horizon"), [(None, None), (TIME, 8)])
def test_repeating_a_patient_narrows_no_interval(time, horizon):
    def intervals(scores):
        figures = scores.concordance, scores.observed, scores.calibration.slope, scores.groups[5].observed
        return [end for figure in figures for end in figure.interval]

    visits = np.repeat(np.arange(ROWS), 5)
    once = score_risks(Cohort(EVENT, time), risk=RISK, horizon=horizon)
    often = score_risks(Cohort(EVENT, time, group=np.arange(ROWS))[visits], risk=RISK[visits], horizon=horizon)
    assert often.patients == ROWS
    assert intervals(often) == approx(intervals(once), abs=1e-3)


def test_undecided_cases_are_kept_out_of_the_table_of_totals():
    answered = np.arange(ROWS) >= 100
    scores = score_risks(PLAIN, score=np.where(np.arange(ROWS) < 10, np.nan, SCORE), answered=answered)
    assert (scores.answered.count, scores.unscored, scores.undecided.cases) == (300, 10, 90)
    assert sum(group.cases for group in scores.groups) == 300
    assert scores.concordance_answered.value == approx(metrics.roc_auc_score(EVENT[100:], SCORE[100:]))
    assert scores.calibration is None


@pytest.mark.filterwarnings("error")
def test_tiny_and_odd_cohorts_give_what_figures_they_can():
    random = np.random.default_rng(2)
    for _ in range(150):
        rows, timed = random.integers(1, 6), random.random() < 0.5
        cohort = Cohort(random.random(rows) < 0.5, random.integers(0, 4, rows) * 1.0 if timed else None)
        risk = random.choice([0, 0.3, 1, np.nan], rows)
        scores = score_risks(cohort, risk=risk, answered=random.random(rows) < 0.7, horizon=2 if timed else None)
        assert "nan" not in repr(scores)


def test_the_share_flagged_counts_those_who_were_lost_before_the_horizon():
    cohort = Cohort(np.array([True, False, False, False]), np.array([2.0, 9, 9, 1]))
    score = np.array([1.0, 0, 0, 28])
    assert [cut.flagged.value for cut in stats.cuts(score, cohort, [1, 28], [None, None], 5)] == [0.5, 0.25]
    assert stats.cut_of(score > 1, cohort, horizon=5).flagged.value == 0.25


@pytest.mark.parametrize("horizon", [None, 1.0])
@pytest.mark.parametrize("between_groups", [0, 0.5])
def test_an_interval_is_as_wide_as_chance_makes_the_risk_of_large_groups(horizon, between_groups):
    draw = np.random.default_rng(0)
    group = np.repeat(np.arange(40), 50)
    found = []
    for _ in range(200):
        until = draw.exponential(3 * np.exp(draw.normal(0, between_groups, 40))[group])
        end = draw.uniform(0.5, 3, len(group))
        cohort = Cohort(until < end, horizon and np.minimum(until, end), group=group)
        found.append(stats.observed_risk(cohort, horizon))
    width = np.mean([np.ptp(each.interval) for each in found])
    assert 0.9 < width / (2 * 1.96 * np.std([each.value for each in found])) < 1.3
