"""The errors of predicted amounts, with intervals that allow for weights and for a patient's several rows."""

from math import exp, sqrt

import numpy as np

from rulegen.statistics.cohort import Codes, Floats
from rulegen.statistics.estimates import Estimate
from rulegen.statistics.meta_analysis import t_95


def mean_of(values: Floats, weight: Floats, group: Codes | None = None) -> Estimate:
    """A weighted mean. With one patient, its interval is only the mean itself."""
    mean = float(np.average(values, weights=weight))
    moves = weight * (values - mean) / weight.sum()
    if group is not None:
        moves = np.bincount(group, moves)[np.bincount(group) > 0]
    freedom = len(moves) - 1
    margin = t_95(freedom) * sqrt(np.square(moves).sum() * len(moves) / freedom) if freedom else 0.0
    return Estimate(mean, (mean - margin, mean + margin))


def ratio_of_means(above: Floats, below: Floats, weight: Floats, group: Codes | None = None) -> Estimate:
    """For sizes, which are never negative and often skewed, so the interval is taken on the log scale."""
    upper, lower = (float(np.average(each, weights=weight)) for each in (above, below))
    if not upper:
        return Estimate(0.0, (0.0, 0.0))
    low, high = mean_of(above / upper - below / lower, weight, group).interval
    return Estimate(upper / lower, (upper / lower * exp(low), upper / lower * exp(high)))
