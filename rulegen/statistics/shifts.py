"""Whether two samples differ: by more than chance, and by how much."""

from math import acos, erfc, exp, gamma, sqrt

import numpy as np

from rulegen.statistics.cohort import Floats


def homogeneity(first: Floats, second: Floats) -> float:
    """The p-value that two rows of counts come from one distribution: the G-test, with Williams's correction."""
    counts = np.array([first, second])[:, first + second > 0]
    rows, columns, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    if len(columns) < 2 or not rows.all():
        return 1.0
    freedom = len(columns) - 1
    expected = np.outer(rows, columns) / total
    statistic = 2 * (counts * np.log(np.where(counts > 0, counts / expected, 1))).sum()
    correction = 1 + ((total / rows).sum() - 1) * ((total / np.maximum(columns, 1)).sum() - 1) / (6 * total * freedom)
    return _chi_squared_tail(max(float(statistic / correction), 0.0), freedom)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    half = statistic / 2
    powers = (step / 2 for step in range(freedom % 2, freedom - 1, 2))
    return freedom % 2 * erfc(sqrt(half)) + exp(-half) * sum(half**power / gamma(power + 1) for power in powers)


def normal_tail(difference: float, standard_error: float) -> float:
    """The two-sided p-value."""
    return erfc(abs(difference) / standard_error / sqrt(2)) if standard_error else 1.0


def cohens_h(first: Floats, second: Floats) -> float:
    """The distance between two sets of shares. For two shares it is Cohen's h, of which 0.2 is a small effect.

    Its square is about the population stability index, but it stays finite where a share is 0.
    """
    return 2 * acos(min(float(np.sqrt(first * second).sum()), 1.0))
