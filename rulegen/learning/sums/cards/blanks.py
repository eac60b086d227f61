"""The points that a blank deserves: as a line of its own where it is a finding, and otherwise as a guess."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import tidy
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import FREE, dispersion, fitted_weights
from rulegen.learning.sums.cards.tuning import BLANK_RIDGE

PASSES = 8  # over the blanks; inputs that are blank together take several to share out their points


class BlankLines(NamedTuple):
    """The ways of being blank that have a line of their own in an input's block, and so give an answer."""

    blank: bool = False
    codes: tuple[float, ...] = ()

    @property
    def lines(self) -> int:
        return self.blank + len(self.codes)

    @property
    def conditions(self) -> int:
        """In those lines. Beside a line for blanks, that of a code must say that the value is known."""
        return self.blank + len(self.codes) * (1 + self.blank)

    def rows(self, column: Column) -> list[Array]:
        """[row] for the plain blanks, and then for each code: whether it is one."""
        coded = [np.asarray(column.missing_codes == code) for code in self.codes]
        return [np.isnan(column.values) & ~np.logical_or.reduce(coded, initial=False), *coded]


def findings_of(column: Column, fewest: int) -> BlankLines:
    """Those of an informative input that at least `fewest` rows have. A rarer code counts as a blank."""
    codes: tuple[float, ...] = ()
    if column.missing_codes is not None:
        seen, counts = np.unique(column.missing_codes[~np.isnan(column.missing_codes)], return_counts=True)
        codes = tuple(seen[counts >= fewest].tolist())
    return BlankLines(bool(BlankLines(codes=codes).rows(column)[0].sum() >= fewest), codes)


class Blanks(NamedTuple):
    """Some rows in which one input has no value, and what that input gives to the others."""

    rows: Array  # [row]: whether it is one
    mean: float
    least: float = -np.inf
    most: float = np.inf


def deserved_points(loss: Loss, data: Dataset, totals: Array, blanks: list[Blanks], unit: float = 1.0) -> list[float]:
    """The multiple of `unit` that each of the `blanks` is found to deserve, between its least and its most.

    `totals` counts nothing for them. Known values set what a point is worth, and few blanks stay near the mean.
    """
    points = np.array([each.mean for each in blanks])
    least = np.ceil(np.array([each.least for each in blanks]) / unit - TINY) * unit
    most = np.floor(np.array([each.most for each in blanks]) / unit + TINY) * unit
    masks = np.array([each.rows for each in blanks], float).reshape(len(blanks), len(data))
    curvature = np.eye(len(blanks))
    totals = totals + points @ masks
    if masks.any() and (spread := totals.std()):
        design = np.vstack([np.ones(len(data)), (totals - totals.mean()) / spread, masks])
        start = np.append(loss.intercept(data), np.zeros(1 + len(blanks)))
        ridge = BLANK_RIDGE * dispersion(loss, data, start @ design)
        weights = fitted_weights(loss, data, design, np.append([FREE, FREE], np.full(len(blanks), ridge)), start)
        if abs(weights[1]) > TINY:
            points += weights[2:] * spread / weights[1]
        _, hessians = loss.derivatives(data, weights @ design)
        curvature = (masks * hessians) @ masks.T + ridge * curvature
    return [tidy(each * unit) for each in _nearest(points / unit, curvature, least / unit, most / unit)]


def _nearest(best: Array, curvature: Array, least: Array, most: Array) -> Array:
    """The whole numbers within the bounds that lose least. What one input cannot give, one blank with it may."""
    points = best.clip(least, most)
    for is_last in [False] * PASSES + [True] * 2:
        for place in range(len(points)):
            wanted = points[place] + curvature[place] @ (best - points) / curvature[place, place]
            points[place] = np.clip(round(wanted) if is_last else wanted, least[place], most[place])
    return np.asarray(points)
