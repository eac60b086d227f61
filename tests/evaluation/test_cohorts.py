"""Late entry, intervals, competing events and ties, against R's `survival` package and against known truths."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rulegen import statistics as stats
from rulegen.statistics import Z_95, Cohort
from tests.studies import STUDIES, worsening

pytestmark = pytest.mark.filterwarnings("error")

# For each (late, competing, whole): `survfit`'s risk by 5 and its error; then, on the rows of `finegray`, `concordance`
# and its error, `coxph`'s slope up to 5 and its robust error, and its baseline hazard.
FROM_R = {
    (False, False, True): (0.57752, 0.02418, 0.64403, 0.01663, 0.28389, 0.03715, 0.40412),
    (True, False, False): (0.60874, 0.02604, 0.62132, 0.01640, 0.25925, 0.04183, 0.46775),
    (True, False, True): (0.58745, 0.02538, 0.63658, 0.01744, 0.26947, 0.04088, 0.43026),
    (False, True, False): (0.45658, 0.02410, 0.62233, 0.01777, 0.26751, 0.04137, 0.29184),
    (False, True, True): (0.44827, 0.02390, 0.63072, 0.01868, 0.26440, 0.04117, 0.28699),
    (True, True, False): (0.47882, 0.02840, 0.59900, 0.02150, 0.23361, 0.04888, 0.34034),
    (True, True, True): (0.45992, 0.02679, 0.60789, 0.02154, 0.23115, 0.04651, 0.32469),
}


def drawn(late, competing, whole):
    random = np.random.default_rng(0)
    score = random.integers(0, 6, 500).astype(float)
    other = 12 - score if competing else np.full(500, np.inf)
    times = random.exponential([12 / np.exp(0.3 * score), np.full(500, 15), other])
    entry = random.uniform(0, 4, 500) * (random.random(500) < 0.6) * late
    time, cause = times.min(axis=0), times.argmin(axis=0)
    if whole:
        entry, time = np.floor(entry), np.ceil(time)
    cohort = Cohort(cause == 0, time, entry=entry if late else None, competing=cause == 2 if competing else None)
    return score[time > entry], cohort[time > entry]


def risk_of(score):
    return 1 - np.exp(-0.01 * np.exp(score))


def error_of(interval):
    return np.ptp(interval) / 2 / Z_95


@pytest.mark.parametrize("design", FROM_R)
def test_the_figures_are_rs(design):
    score, cohort = drawn(*design)
    risk, risk_error, *others = FROM_R[design]
    observed = stats.observed_risk(cohort, 5)
    error = error_of(np.log(-np.log1p(-np.array(observed.interval)))) * (risk - 1) * np.log1p(-risk)
    assert observed.value == approx(risk, abs=1e-5)
    assert error == approx(risk_error, rel=0.03 if design[0] else 3e-4)  # R's jackknife differs with late entry
    order, slope = stats.concordance(score, cohort), stats.calibration_slope(risk_of(score), cohort, 5)
    (baseline,) = stats.RiskSets(cohort).baseline(np.exp(slope.value * score), [5])
    found = [order.value, error_of(order.interval), slope.value, error_of(slope.interval), baseline]
    assert found == approx(others, abs=1e-5)


@pytest.mark.parametrize("design", FROM_R)
@pytest.mark.parametrize("horizon", [2, 2.5])
def test_the_known_outcomes_stand_for_all(design, horizon):
    _, cohort = drawn(*design)
    _, outcomes = stats.at_horizon(cohort, horizon)
    assert stats.observed_risk(outcomes).value == approx(stats.observed_risk(cohort, horizon).value)


@pytest.mark.parametrize("design", FROM_R)
def test_cutting_a_follow_up_into_intervals_changes_no_figure(design):
    def figures(score, cohort):
        risk = risk_of(score)
        estimates = [
            stats.observed_risk(cohort, 5),
            stats.concordance(score, cohort),
            stats.calibration_slope(risk, cohort, 5),
            stats.observed_over_expected(risk, cohort, 5),
            *(group.observed for group in stats.risk_groups(score, cohort, risk, 5)),
        ]
        curve = stats.incidence_curve(cohort)
        counts = [cohort.cases, *(curve.followed_to(time) for time in (0, 2, 3.3))]
        sensitivity = stats.cut_of(score > 2, cohort, horizon=5).sensitivity
        ends = [end for each in (*estimates, sensitivity) for end in (each.value, *each.interval)]
        return [*ends, *counts, stats.brier(risk, cohort, 5)]

    score, cohort = drawn(*design)
    patient = np.arange(len(score))
    entry = np.zeros(len(score)) if cohort.entry is None else cohort.entry
    whole = replace(cohort, entry=entry, weight=1.0 + patient % 3, group=patient)
    middle, last = (entry + whole.time) / 2, np.repeat([True, False], len(score))
    twice = whole[np.tile(patient, 2)]
    halves = Cohort(
        twice.event & last,
        np.append(whole.time, middle),
        twice.weight,
        twice.group,
        entry=np.append(middle, entry),
        competing=None if twice.competing is None else twice.competing & last,
    )
    assert figures(np.tile(score, 2), halves) == approx(figures(score, whole))


@pytest.mark.parametrize("study", STUDIES)
def test_true_risks_are_found_calibrated(study):
    grade, cohort, horizon, truth = study(np.random.default_rng(1), 8000)
    risk = truth[grade]
    assert stats.calibration_slope(risk, cohort, horizon).value == approx(1, abs=0.1)
    assert stats.observed_over_expected(risk, cohort, horizon).value == approx(1, abs=0.05)
    groups = stats.risk_groups(grade * 1.0, cohort, risk, horizon)
    assert [group.predicted for group in groups] == approx(truth)
    assert [group.observed.value for group in groups] == approx(truth, abs=0.07)


def test_a_group_that_nobody_was_in_for_most_of_the_time_has_no_observed_risk():
    grade, cohort, _, truth = worsening(np.random.default_rng(1), 2000)
    groups = stats.risk_groups(grade * 1.0, cohort, truth[grade], 15)
    assert [group.observed is None for group in groups] == [False, False, False, True]


def test_the_death_of_the_only_early_entrant_does_not_make_the_risk_certain():
    cohort = Cohort(np.arange(50) == 0, np.append(1.0, np.full(49, 9)), entry=np.append(0.0, np.full(49, 2)))
    low, high = stats.observed_risk(cohort, 5).interval
    assert low < 0.1 < 0.9 < high


def test_the_risk_is_known_for_ever_once_all_have_had_some_event():
    event = np.arange(4) == 1
    assert stats.observed_risk(Cohort(event, np.arange(1.0, 5), competing=~event), 9).value == approx(0.25)


def test_tiny_and_odd_cohorts_give_what_figures_they_can():
    random = np.random.default_rng(2)
    for _ in range(300):
        rows = random.integers(1, 7)
        cause, entry, group = random.integers(0, 3, (3, rows))
        time, weight = entry + random.integers(1, 3, rows) * 1.0, random.choice([0.1, 0.7], rows)
        cohort = Cohort(cause == 1, time, weight, group, entry=entry * 1.0, competing=cause == 2)
        risk = random.choice([0, 0.3, 1], rows)
        by_horizon = stats.calibration_slope, stats.observed_over_expected
        found = [each(risk, cohort, 2) for each in by_horizon] + [stats.cut_of(risk > 0, cohort, 0.2, 2)]
        found += [
            stats.concordance(risk, cohort),
            stats.risk_groups(risk, cohort, risk, 2),
        ]
        if stats.observed_risk(cohort, 2):
            found.append(stats.brier(risk, cohort, 2))
        assert "nan" not in repr(found)
