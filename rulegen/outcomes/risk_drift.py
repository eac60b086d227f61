"""Whether a risk still holds in new cases."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from rulegen.outcomes.drift import LEAST_RATIO, Comparison, with_rest
from rulegen.outcomes.risk_scores import RiskScores
from rulegen.statistics import Z_95, Cohort, Estimate, Floats, Share, at_horizon, concordance, expected_risk
from rulegen.statistics.shifts import homogeneity, normal_tail

LEAST_SLOPE_RATIO = 1.4
LEAST_AUC_FALL = 0.05
FEWEST_EVENTS = 10  # and as many without the event, for an AUC or a slope to have a normal error


def risk_comparisons(
    name: str, risk: Floats, cohort: Cohort, scores: RiskScores, inflation: float
) -> Iterator[Comparison]:
    """A risk is held to what it says. Variances grow by `inflation`, for the chance in the cases it was fitted to."""
    if not (scores.calibration and scores.observed):
        return
    outcomes = at_horizon(cohort, scores.horizon)[1]
    yield _event_rate(name, expected_risk(risk, cohort, scores.horizon), scores.observed.value, outcomes, inflation)
    if min(outcomes.event.sum(), (~outcomes.event).sum()) < FEWEST_EVENTS:
        return
    # Late entrants are no sample of those at risk from the start, so their risks promise no AUC.
    if scores.auc and cohort.entry is None and (promised := _promised_auc(risk, cohort)):
        has_fallen = scores.auc.value <= promised.value - LEAST_AUC_FALL
        yield _estimate(name, "AUC", promised.value, scores.auc, inflation, has_fallen)
    if slope := scores.calibration.slope:
        is_off = not 1 / LEAST_SLOPE_RATIO < slope.value < LEAST_SLOPE_RATIO
        yield _estimate(name, "calibration slope", 1, slope, inflation, is_off)


def _event_rate(name: str, expected: float, found: float, outcomes: Cohort, inflation: float) -> Comparison:
    cases = Share.marked(outcomes.event, outcomes.weight, outcomes.group).size
    recorded = cases / max(inflation - 1, 1e-6)
    p_value = homogeneity(with_rest([expected]) * recorded, with_rest([found]) * cases)
    pairs = (expected, found), (1 - expected, 1 - found)
    is_off = max(rarer := min(pairs)) >= LEAST_RATIO * min(rarer)
    return Comparison("risk", name, "event rate", expected, found, p_value, is_off)


def _promised_auc(risk: Floats, cohort: Cohort) -> Estimate | None:
    """The AUC that these cases would show if their risks were right (van Klaveren and others, 2016)."""
    weight = np.append(cohort.weights * risk, cohort.weights * (1 - risk))
    return concordance(np.tile(risk, 2), Cohort(np.arange(2 * len(risk)) < len(risk), weight=weight))


def _estimate(name: str, figure: str, expected: float, found: Estimate, inflation: float, matters: bool) -> Comparison:
    standard_error = max(abs(end - found.value) for end in found.interval) / Z_95
    p_value = normal_tail(found.value - expected, standard_error * sqrt(inflation))
    return Comparison("risk", name, figure, expected, found.value, p_value, matters, False)
