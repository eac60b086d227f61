"""Calibration in the large: how far all the risks would have to move for their mean to be right."""

from math import log, log1p

import numpy as np

from rulegen.statistics.calibration import MOST_STEPS, SUREST, expected_risk
from rulegen.statistics.cohort import Cohort, Floats
from rulegen.statistics.estimates import Estimate
from rulegen.statistics.survival import observed_risk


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
