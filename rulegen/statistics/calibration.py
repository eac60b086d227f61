"""How near predicted risks are to the risks observed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log, log1p

import numpy as np

from rulegen.statistics.bands import bands
from rulegen.statistics.cohort import Cohort, Floats
from rulegen.statistics.estimates import Estimate
from rulegen.statistics.risk_sets import RiskSets, coverage, tied_events
from rulegen.statistics.survival import at_horizon, observed_risk

MOST_GROUPS, POOLED_GROUPS = 30, 10
SUREST = 1e-6  # a risk is held this far from 0 and 1, where it has no logit
MOST_STEPS = 40
LEAST_COVERAGE = 0.5  # of the hazard up to the horizon, for a group to have an observed risk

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
        predicted = None if risk is None else expected_risk(risk, cohort, horizon)
        observed = observed_risk(cohort, horizon)
        return cls(float(score.min()), float(score.max()), cohort.cases, int(events.sum()), predicted, observed)


def risk_groups(
    score: Floats, cohort: Cohort, risk: Floats | None = None, horizon: float | None = None, most: int = MOST_GROUPS
) -> list[Group]:
    """A group for each score, from the lowest. Past `most` distinct scores, up to ten bands of about equal size."""
    ends = bands(score, most, min(most, POOLED_GROUPS))
    members = [np.flatnonzero((score >= low) & (score <= high)) for low, high in ends]
    groups = [Group.of(score[rows], cohort[rows], None if risk is None else risk[rows], horizon) for rows in members]
    if cohort.entry is None:
        return groups
    covered = coverage(cohort, members, np.ones(len(cohort)) if risk is None else _hazard(risk), horizon)
    return [
        replace(each, observed=_extended(each.observed, share)) for each, share in zip(groups, covered, strict=True)
    ]


def _extended(observed: Estimate | None, share: float) -> Estimate | None:
    """The risk over the whole time, from that over a share of its hazard."""
    if observed is None or share < LEAST_COVERAGE:
        return None
    value, low, high = (float(1 - (1 - risk) ** (1 / share)) for risk in (observed.value, *observed.interval))
    return Estimate(value, (low, high))


def _hazard(risk: Floats) -> Floats:
    return np.asarray(-np.log1p(-risk.clip(SUREST, 1 - SUREST)))


def brier(risk: Floats, cohort: Cohort, horizon: float | None = None) -> float:
    """The mean squared difference between the risk and what happened."""
    known, outcomes = at_horizon(cohort, horizon)
    return _mean(np.square(risk[known] - outcomes.event), outcomes)


def observed_over_expected(risk: Floats, cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """Above 1, the risks are too low on the whole."""
    observed, expected = observed_risk(cohort, horizon), expected_risk(risk, cohort, horizon)
    if observed is None or expected <= 0:
        return None
    low, high = observed.interval
    return Estimate(observed.value / expected, (low / expected, high / expected))


def expected_risk(risk: Floats, cohort: Cohort, horizon: float | None = None) -> float:
    """The risk that would be observed if these risks were right. It is their mean, if all were followed from the start.

    Late entrants are survivors, and the healthy have more intervals. So then the rows' hazards are averaged over
    those at risk at each time.
    """
    if cohort.entry is None or horizon is None or not cohort.weights[cohort.seen_by(horizon)].any():
        return _mean(risk, cohort)
    risk_sets = RiskSets(cohort, horizon)
    (observed,) = risk_sets.baseline(np.ones(len(cohort)), (horizon,))
    (over_expected,) = risk_sets.baseline(_hazard(risk), (horizon,))
    return float(-np.expm1(-observed / over_expected))


def _mean(values: Floats, cohort: Cohort) -> float:
    return float(np.average(values, weights=cohort.weights))


def calibration_slope(risk: Floats, cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """Below 1, the risks are too extreme. `None` if they do not vary, or part the outcomes perfectly.

    It is the coefficient of their logit in a logistic regression or, with follow-up times, that of their
    complementary log-log in a Cox or Fine-Gray regression up to the horizon. The interval is the sandwich estimator's.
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
        fitted = _last_coefficient(_cox(np.log(_hazard(risk)), RiskSets(alike, horizon, tied_events(cohort))), 1)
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


def _cox(predictor: Floats, risk_sets: RiskSets) -> Likelihood:
    predictor = predictor - predictor.mean()

    def likelihood(coefficients: Floats) -> tuple[float, Floats, Floats]:
        fit, gradients, information = risk_sets.likelihood(predictor, coefficients[0])
        return fit, gradients[:, None], np.array([[information]])

    return likelihood


@np.errstate(all="ignore")  # a step that overflows has no better fit, and is halved like any other
def _last_coefficient(likelihood: Likelihood, terms: int) -> tuple[float, Floats] | None:
    """The last coefficient at a likelihood's maximum, and how far each row moves it. `None` if it has none."""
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


def calibration_intercept(risk: Floats, cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """Above 0, the risks are too low on the whole. `None` if all cases had one outcome.

    It is what must be added to their logit or, with follow-up times, to their complementary log-log. The first is the
    intercept of a logistic regression with the logit as an offset, and has the sandwich estimator's interval.
    """
    observed = observed_risk(cohort, horizon)
    if observed is None or not SUREST < observed.value < 1 - SUREST:
        return None
    risks, place = np.unique(risk.clip(SUREST, 1 - SUREST), return_inverse=True)
    weight = np.bincount(place, cohort.weights)
    odds, hazards = risks / (1 - risks), -np.log1p(-risks)

    def moved(shift: float) -> Floats:
        factor = np.exp(shift)
        return np.asarray(1 - 1 / (1 + odds * factor) if cohort.time is None else -np.expm1(-hazards * factor))

    def shift_to(mean: float) -> float:
        if cohort.entry is not None:  # the mean risk of late entrants is that of their mean hazard
            wanted, expected = np.clip([mean, expected_risk(risk, cohort, horizon)], SUREST, 1 - SUREST)
            return log(log1p(-wanted) / log1p(-expected))
        low, high = 2 * log(SUREST), -2 * log(SUREST)
        for _ in range(MOST_STEPS):
            middle = (low + high) / 2
            low, high = (middle, high) if (moved(middle) * weight).sum() < mean * weight.sum() else (low, middle)
        return low

    shift = shift_to(observed.value)
    if cohort.time is not None:
        return Estimate(shift, (shift_to(observed.interval[0]), shift_to(observed.interval[1])))
    fitted = moved(shift)[place]
    influence = cohort.weights * (cohort.event - fitted) / (cohort.weights * fitted * (1 - fitted)).sum()
    return Estimate.normal(shift, cohort.standard_error(influence))
