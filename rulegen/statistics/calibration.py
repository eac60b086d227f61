"""How near predicted risks are to the risks observed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rulegen.statistics.cohort import Cohort, Floats, bands
from rulegen.statistics.estimates import Estimate
from rulegen.statistics.survival import at_horizon, observed_risk

MOST_GROUPS, POOLED_GROUPS = 30, 10
SUREST = 1e-6  # a risk is held this far from 0 and 1, where it has no logit
MOST_STEPS = 40

# From coefficients to the log likelihood, each row's share of its gradient (rows, terms), and the information matrix.
Likelihood = Callable[[Floats], tuple[float, Floats, Floats]]


@dataclass(frozen=True, slots=True)
class Group:
    """The cases with a score from `low` to `high`. `events` are those seen by the horizon, if there is one."""

    low: float
    high: float
    cases: int
    events: int
    predicted: float | None
    observed: Estimate | None

    @classmethod
    def of(cls, score: Floats, cohort: Cohort, risk: Floats | None, horizon: float | None) -> "Group":
        events = cohort.seen_by(horizon)
        predicted = None if risk is None else _mean(risk, cohort)
        observed = observed_risk(cohort, horizon)
        return cls(float(score.min()), float(score.max()), len(cohort), int(events.sum()), predicted, observed)


def risk_groups(
    score: Floats, cohort: Cohort, risk: Floats | None = None, horizon: float | None = None, most: int = MOST_GROUPS
) -> list[Group]:
    """A group for each score, from the lowest. Past `most` distinct scores, up to ten bands of about equal size."""
    ends = bands(score, most, min(most, POOLED_GROUPS))
    members = (np.flatnonzero((score >= low) & (score <= high)) for low, high in ends)
    return [Group.of(score[rows], cohort[rows], None if risk is None else risk[rows], horizon) for rows in members]


def brier(risk: Floats, cohort: Cohort, horizon: float | None = None) -> float:
    """The mean squared difference between the risk and what happened."""
    known, outcomes = at_horizon(cohort, horizon)
    return _mean(np.square(risk[known] - outcomes.event), outcomes)


def observed_over_expected(risk: Floats, cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """Above 1, the risks are too low on the whole."""
    observed, expected = observed_risk(cohort, horizon), _mean(risk, cohort)
    if observed is None or expected <= 0:
        return None
    low, high = observed.interval
    return Estimate(observed.value / expected, (low / expected, high / expected))


def _mean(values: Floats, cohort: Cohort) -> float:
    return float(np.average(values, weights=cohort.weights))


def calibration_slope(risk: Floats, cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """Below 1, the risks are too extreme. `None` if they do not vary, or part the outcomes perfectly.

    It is the coefficient of their logit in a logistic regression or, with follow-up times, that of their
    complementary log-log in a Cox regression up to the horizon. The interval is the sandwich estimator's.
    """
    risk = risk.clip(SUREST, 1 - SUREST)
    if not cohort.event.any() or risk.min() == risk.max():
        return None
    risks, rank = np.unique(risk, return_inverse=True)
    rank, alike, place = cohort.condensed(rank)
    risk = risks[rank]
    if cohort.time is None:
        fitted = _last_coefficient(_logistic(np.log(risk / (1 - risk)), alike), 2)
    else:
        fitted = _last_coefficient(_cox(np.log(-np.log1p(-risk)), alike, horizon), 1)
    if fitted is None:
        return None
    slope, influence = fitted
    together = np.bincount(place, cohort.weights)[place]
    shares = np.divide(cohort.weights, together, out=np.zeros(len(cohort)), where=together > 0)
    return Estimate.normal(slope, cohort.standard_error(influence[place] * shares))


def _logistic(predictor: Floats, cohort: Cohort) -> Likelihood:
    design = np.column_stack([np.ones(len(cohort)), predictor - predictor.mean()])
    weight = cohort.weights

    def likelihood(coefficients: Floats) -> tuple[float, Floats, Floats]:
        logit = design @ coefficients
        normaliser = np.logaddexp(0, logit)
        chance = np.exp(logit - normaliser)
        gradients = design * (weight * (cohort.event - chance))[:, None]
        information = design.T * (weight * chance * (1 - chance)) @ design
        return float(weight @ (cohort.event * logit - normaliser)), gradients, information

    return likelihood


def _cox(predictor: Floats, cohort: Cohort, horizon: float | None) -> Likelihood:
    """The partial likelihood, with Breslow's handling of ties."""
    predictor = predictor - predictor.mean()
    _, moment = cohort.timeline
    weight = cohort.weights
    event_weight = weight * cohort.seen_by(horizon)
    events = np.bincount(moment, event_weight)

    def over_risk_sets(values: Floats) -> Floats:
        return np.bincount(moment, values)[::-1].cumsum()[::-1].astype(float)

    def likelihood(coefficients: Floats) -> tuple[float, Floats, Floats]:
        log_hazard = coefficients[0] * predictor
        hazard = weight * np.exp(log_hazard)
        total = over_risk_sets(hazard)
        mean = over_risk_sets(hazard * predictor) / total
        variance = over_risk_sets(hazard * predictor**2) / total - mean**2
        baseline = events / total
        expected = hazard * (predictor * baseline.cumsum()[moment] - (baseline * mean).cumsum()[moment])
        gradients = event_weight * (predictor - mean[moment]) - expected
        fit = (event_weight * log_hazard).sum() - events @ np.log(total)
        return float(fit), gradients[:, None], np.array([[events @ variance]])

    return likelihood


@np.errstate(all="ignore")  # a step that overflows has no better fit, and is halved like any other
def _last_coefficient(likelihood: Likelihood, terms: int) -> tuple[float, Floats] | None:
    """By Newton's method, with how far each row moves it. `None` where the likelihood has no summit."""
    coefficients = np.zeros(terms)
    fit, gradients, information = likelihood(coefficients)
    for _ in range(MOST_STEPS):
        if not np.linalg.cond(information) < 1e10 or information[-1, -1] < 1e-9:
            return None
        influence = gradients @ np.linalg.inv(information)
        step = influence.sum(axis=0)
        if np.abs(step).max() < 1e-6:
            return float(coefficients[-1] + step[-1]), influence[:, -1]
        while not (tried := likelihood(coefficients + step))[0] >= fit - 1e-9 * abs(fit):
            step /= 2
        coefficients += step
        fit, gradients, information = tried
    return None
