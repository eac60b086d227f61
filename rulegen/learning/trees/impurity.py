"""Kernels that measure the disorder of a tally. `objectives/targets.py` says what a tally holds."""

from math import log2

import numpy as np

from rulegen.learning.kernels import TINY, Array, inlined, unsigned
from rulegen.learning.objectives.targets import ABSOLUTE, GAIN_RATIO, MAJORITY, SQUARED

X_LOG_X = np.arange(4096) * np.log2(np.arange(4096).clip(1))


@inlined
def x_log_x(x: float) -> float:
    """Small whole numbers, which most counts are, are looked up."""
    count = unsigned(min(max(x, 0.0), len(X_LOG_X) - 1.0))
    return X_LOG_X[count] if x == count or x < TINY else x * log2(x)


@inlined
def x_log_x_of_parts(part: float, total: float, are_listed: bool) -> float:
    """Of a part, plus that of the rest. `are_listed` promises that both are in the table, which spares the checks."""
    if are_listed:
        return X_LOG_X[unsigned(part)] + X_LOG_X[unsigned(total - part)]  # type: ignore[no-any-return]
    return x_log_x(part) + x_log_x(total - part)


@inlined
def squared_error(weight: float, squared_sums: float) -> float:
    """Up to a constant. For classes, it is the Gini index."""
    return 0.0 if weight < TINY else weight - squared_sums / weight


@inlined
def impurity(tally: Array, slots: Array, criterion: int, levels: Array) -> float:
    """The disorder of a tally times its weight, so that branches add up.

    tally: [slot]. slots: those in use at the node. levels: [slot], as in `TreeTargets`.
    """
    weight: float = tally[0]
    if weight < TINY:
        return 0.0
    total = 0.0
    if criterion <= GAIN_RATIO:  # entropy
        for slot in slots:
            total += x_log_x(tally[slot])
        return x_log_x(weight) - total
    if criterion <= SQUARED:
        for slot in slots:
            total += tally[slot] * tally[slot]
        return squared_error(weight, total)
    if criterion == ABSOLUTE:
        weight_below = 0.0
        previous_level = 0.0
        for slot in slots:  # each step between levels is crossed by the rows on its far side from the median
            total += (levels[slot] - previous_level) * min(weight_below, weight - weight_below)
            weight_below += tally[slot]
            previous_level = levels[slot]
        return total
    commonest = 0.0
    for slot in slots:
        commonest = max(commonest, tally[slot])
    if criterion == MAJORITY:
        return weight - commonest
    return weight if commonest < weight - TINY else 0.0
