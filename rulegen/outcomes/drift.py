"""A figure that a rulebase leads one to expect, beside what new cases show."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from rulegen.model import Tally
from rulegen.statistics import Floats
from rulegen.statistics.shifts import cohens_h

# What is enough to matter.
LEAST_H = 0.2  # between shares: 50% to 60%, or 5% to 10%
LEAST_SHARE = 0.02  # of the cases must have moved, since h makes much of a change near 0
LEAST_RATIO = 1.25  # of events to those expected, either way, or of errors to those recorded

LEVEL = "mean"  # the figure that says whether a number is too high or too low

ComparisonKind = Literal["input", "output", "rule", "outcome", "risk"]


@dataclass(frozen=True, slots=True)
class Comparison:
    """One figure as it was `expected` and as it is `found`. For a whole spread, that is the share that moved most.

    `matters` says that the difference is large, and `moved` that it is also beyond chance.
    """

    kind: ComparisonKind
    name: str
    figure: str
    expected: float
    found: float
    p_value: float
    matters: bool
    is_share: bool = True
    moved: bool = False

    @property
    def is_of_outcomes(self) -> bool:
        return self.kind in ("outcome", "risk")

    @property
    def is_of_level(self) -> bool:
        return (self.kind, self.figure) == ("outcome", LEVEL)


class RecordedFit(NamedTuple):
    """What an output's evidence says of the cases that it was fitted to."""

    tallies: list[Tally]  # which hold each row once; none if the rules have been edited since
    cases: int  # patients, where the file tells them from rows
    terms: int  # the conditions and conclusions that were fitted

    @property
    def rows(self) -> int:
        return sum(tally.cases for tally in self.tallies)

    @property
    def optimism(self) -> float:
        """The share of the cases that the evidence may flatter, if each term has fitted one."""
        return min(self.terms / self.cases, 0.5)


def with_rest(shares: list[float]) -> Floats:
    """The shares, and then what they leave of 1."""
    whole: Floats = np.array([*shares, max(round(1 - sum(shares), 9), 0)])
    return whole / float(whole.sum())


def shares_differ(expected: Floats, found: Floats) -> bool:
    """Whether two spreads differ by enough to matter."""
    return cohens_h(expected, found) >= LEAST_H and bool(np.abs(expected - found).sum() / 2 >= LEAST_SHARE)
