"""What a condition must save to earn its place in a rule."""

from math import sqrt

import numpy as np

from rulegen.learning.binning import Grid
from rulegen.learning.kernels import MISSING, Array
from rulegen.learning.problem import Problem

# These were fitted to cross-validated accuracy and size on some sixty public tables. The optimum is broad.
FLOOR = 0.055  # errors that any condition must save, times the fourth root of the rows
NOISE = 0.7  # further errors for each hundred that noise causes on a class boundary
NUMBER = 0.7  # for a number: mean losses, times the power of the error and the rows to the 0.3
LEAST_SHARE = 5e-5  # and at least this share of its variance, or a smooth, noiseless one would get endless rules
COST, BLANK = 3.0, 0.5  # how much a dear column, and one that is often blank, add to the price
VALUE = 0.15  # the share of a condition that each further category in a list counts for


def price_of_a_condition(problem: Problem, misses: Array) -> float:
    """`misses` is each row's loss under a good model, so it measures noise: the more, the more luck can save."""
    rows = len(problem)
    if problem.power:
        return max(float(misses.mean() * NUMBER * problem.power * rows**0.3), LEAST_SHARE * rows)
    typical = float((misses**2).sum() / misses.sum()) if misses.any() else 1.0
    hundreds = float(misses.sum()) / typical / (len(problem.classes) - 1) / 100
    return typical * (FLOOR * float(rows**0.25) + NOISE * hundreds / sqrt(1 + hundreds / 8))


def dearness(grid: Grid) -> Array:
    """By column, how many conditions a test counts for.

    A dear test is paid for, and a blank leaves no answer, in many more cases than a marginal condition puts right.
    """
    burden = COST * (grid.dearness - 1) + BLANK * (grid.bins == MISSING).mean(axis=1)
    return np.asarray(grid.dearness + grid.bins.shape[1] ** 0.25 * burden)


def value_price(grid: Grid) -> Array:
    """By column, the same for each category listed after the first. Among many, more look useful by luck."""
    return VALUE + np.diff(grid.offsets) / 250
