"""One figure from those of several centres, which may truly differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

import numpy as np

from rulegen.statistics.cohort import Floats
from rulegen.statistics.estimates import Z_95, Estimate, Share, t_95

Scale = Literal["plain", "log", "logit"]
Transform = Callable[[Any], Any]

SCALES: dict[Scale, tuple[Transform, Transform]] = {  # there, and back
    "plain": (np.asarray, np.asarray),
    "log": (np.log, np.exp),
    "logit": (lambda share: np.log(share) - np.log1p(-share), lambda logit: 1 / (1 + np.exp(-logit))),
}
HALVINGS = 60


@dataclass(frozen=True, slots=True)
class Pooled:
    """The `average` centre's figure, and the range that holds the true one of 95% of `new` centres, if it is known."""

    average: Estimate
    new: tuple[float, float] | None


@np.errstate(all="ignore")  # a share of 0 has no logit, and a wide range overflows
def pooled(figures: Sequence[Estimate | Share], scale: Scale) -> Pooled | None:
    """A random-effects meta-analysis, or `None` with one figure, or all at a bound. The range takes three.

    The variance between centres is Paule and Mandel's, the interval Hartung and Knapp's but never narrower than the
    plain one, and the range that of Higgins and others (2009).
    """
    there, back = SCALES[scale]
    points = [point for figure in figures if (point := _with_variance(figure, there))]
    if (count := len(points)) < 2 or not any(np.isfinite(there(each.value or 0)) for each in figures):
        return None
    values, variances = np.array(points).T
    between = _variance_between(values, variances)
    weights = 1 / (variances + between)
    mean = float(np.average(values, weights=weights))

    def around(variance: float, freedom: int) -> tuple[float, float]:
        margin = t_95(freedom) * sqrt(variance)
        return float(back(mean - margin)), float(back(mean + margin))

    new = around(1 / weights.sum() + between, count - 2) if count > 2 else None
    return Pooled(Estimate(float(back(mean)), around(1 / weights.sum(), count - 1)), new)


def _with_variance(figure: Estimate | Share, there: Transform) -> tuple[float, float] | None:
    """A figure on its scale, with the variance that its interval implies.

    Leaving out a centre with no events, or no errors, would bias the whole, so its figure is moved off the bound.
    """
    value = float(figure.value or 0)
    if not np.isfinite(there(value)):
        value = (3 * value + sum(figure.interval) / 2) / 4
    ends = [float(there(end)) for end in figure.interval]
    margins = [abs(end - float(there(value))) for end in ends if np.isfinite(end)]
    variance = (sum(margins) / (len(margins) or 1) / Z_95) ** 2
    return (float(there(value)), variance) if variance > 0 else None


def _variance_between(values: Floats, variances: Floats) -> float:
    """The variance between centres at which they differ just as expected, or 0 if chance explains them."""
    low, high = 0.0, float(values.var(ddof=1))
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        weights = 1 / (variances + middle)
        spread = weights @ np.square(values - np.average(values, weights=weights))
        low, high = (middle, high) if spread > len(values) - 1 else (low, middle)
    return low
