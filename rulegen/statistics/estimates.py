"""Figures with their 95% intervals."""

from dataclasses import dataclass
from functools import cache
from math import exp, inf, pi, sqrt, tan
from statistics import NormalDist

import numpy as np

from rulegen.statistics.cohort import Codes, Floats, Mask, totals

Z_95 = NormalDist().inv_cdf(0.975)

NEARLY_NORMAL = 10_000  # degrees of freedom


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure, with its 95% interval."""

    value: float
    interval: tuple[float, float]

    @classmethod
    def normal(cls, value: float, standard_error: float) -> "Estimate":
        return cls(value, (value - Z_95 * standard_error, value + Z_95 * standard_error))


def wilson(count: float, cases: float) -> tuple[float, float]:
    """Wilson's 95% score interval for a proportion."""
    if cases == 0:
        return 0.0, 1.0
    middle = (count + Z_95**2 / 2) / (cases + Z_95**2)
    margin = Z_95 * sqrt(count * (cases - count) / cases + Z_95**2 / 4) / (cases + Z_95**2)
    return (middle - margin if count else 0.0), (middle + margin if count < cases else 1.0)


@dataclass(frozen=True, slots=True)
class Share:
    """`count` rows out of `cases`. Where rows are weighted or grouped, `weighted` is the share by weight, and
    `effective` is the number of independent cases that they are worth (Kish, 1965). A patient's rows are worth from
    one case between them to one each, as far as they are seen to differ (Korn and Graubard, 1998).
    """

    count: int
    cases: int
    weighted: float | None = None
    effective: float | None = None

    @classmethod
    def of(cls, part: Floats, whole: Floats) -> "Share":
        """The share that some rows are of others, from the `totals` of both."""
        count, part_weight = part[:2].tolist()
        cases, weight, squared, *_ = whole[:4].tolist()
        with_patient = float(whole[3]) if len(whole) > 3 else squared
        if not (cases and squared > 0) or cases == weight == with_patient:
            return cls(int(count), int(cases))
        share = count / cases if count in (0, cases) else min(max(part_weight / weight, 0.0), 1.0)
        spread = min(max(_spread_of_lots(share, part[4:], whole[4:]), squared), with_patient)
        return cls(int(count), int(cases), share, weight**2 / spread)

    @classmethod
    def marked(cls, rows: Mask, weight: Floats | None, group: Codes | None) -> "Share":
        """The share of all the rows that a mask marks."""
        by_mark = totals(rows, 2, weight, group)
        return cls.of(by_mark[1], by_mark.sum(axis=0))

    @property
    def value(self) -> float | None:
        if self.weighted is not None:
            return self.weighted
        return self.count / self.cases if self.cases else None

    @property
    def size(self) -> float:
        return self.effective or self.cases

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.count if self.weighted is None else self.weighted * self.size, self.size)

    @property
    def rest(self) -> "Share":
        return Share(
            self.cases - self.count, self.cases, None if self.weighted is None else 1 - self.weighted, self.effective
        )


def _spread_of_lots(share: float, part: Floats, whole: Floats) -> float:
    """The squared weight of independent rows whose share would vary as these lots' do. Infinite if they cannot tell."""
    lots = int(np.count_nonzero(whole > 0))
    if lots < 2 or share in (0, 1):
        return inf
    variance = float(np.square(part - share * whole).sum()) * lots / (lots - 1)
    return variance / (share * (1 - share)) * (t_95(lots - 1) / Z_95) ** 2


@cache
def t_95(freedom: int) -> float:
    """The 97.5th percentile of Student's t. The arctangent of t / √freedom has a density like cos^(freedom−1)."""
    if freedom > NEARLY_NORMAL:
        return Z_95
    angles = np.linspace(0, min(pi / 2, 10 / sqrt(freedom)), 2001)
    areas = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return sqrt(freedom) * tan(np.interp(0.95 * areas[-1], areas, angles))


def mean_of(values: Floats, weight: Floats, group: Codes | None = None) -> Estimate:
    """A weighted mean, whose interval allows for a patient's several rows. With one patient it has no width."""
    mean = float(np.average(values, weights=weight))
    moves = weight * (values - mean) / weight.sum()
    if group is not None:
        moves = np.bincount(group, moves)[np.bincount(group) > 0]
    freedom = len(moves) - 1
    margin = t_95(freedom) * sqrt(np.square(moves).sum() * len(moves) / freedom) if freedom else 0.0
    return Estimate(mean, (mean - margin, mean + margin))


def ratio_of_means(above: Floats, below: Floats, weight: Floats, group: Codes | None = None) -> Estimate:
    """The ratio of two means of sizes. Sizes are often skewed, so the interval is on a log scale."""
    upper, lower = (float(np.average(each, weights=weight)) for each in (above, below))
    if not upper:
        return Estimate(0.0, (0.0, 0.0))
    low, high = mean_of(above / upper - below / lower, weight, group).interval
    return Estimate(upper / lower, (upper / lower * exp(low), upper / lower * exp(high)))
