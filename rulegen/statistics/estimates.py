"""Figures with their 95% intervals."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

from rulegen.statistics.cohort import Floats

Z_95 = NormalDist().inv_cdf(0.975)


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
    `effective` is the number of independent cases that they are worth (Kish, 1965).
    """

    count: int
    cases: int
    weighted: float | None = None
    effective: float | None = None

    @classmethod
    def of(cls, part: Floats, whole: Floats) -> "Share":
        """From the `totals` of some rows, and those of the rows that they are among."""
        count, part_weight, _ = part.tolist()
        cases, weight, squared = whole.tolist()
        if not (cases and squared > 0) or cases == weight == squared:
            return cls(int(count), int(cases))
        by_weight = count / cases if count in (0, cases) else min(max(part_weight / weight, 0.0), 1.0)
        return cls(int(count), int(cases), by_weight, weight**2 / squared)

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
