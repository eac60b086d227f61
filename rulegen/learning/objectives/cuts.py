"""Where a risk is cut to conclude a class (`--cut`). This is no `Cut` of an input, and changes no risk."""

from dataclasses import dataclass
from string import digits

import numpy as np

from rulegen.learning.kernels import TINY, Array
from rulegen.model import OTHERWISE, Compare, Constant, Name, Output, Rule
from rulegen.statistics import Cohort

CUT = "cut"  # the id of the rule; those of grades are numbered


def is_cut(rule: Rule) -> bool:
    return rule.id.rstrip(digits) == CUT


@dataclass(frozen=True)
class CutChoice:
    """The class output of a risk, and what was asked of its cut. By default the cut is at the overall rate."""

    output: Output
    event: str
    other: str
    risk: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    miss_cost: float | None = None  # of a missed event, in false alarms
    balance: bool = False

    def threshold(self, risks: Array, cohort: Cohort, rate: float) -> float:
        """The risk from which the class is the event. `cohort` holds the plain outcomes of the rows of `risks`."""
        if self.risk is not None:
            return self.risk
        if self.sensitivity is not None:
            return _level_that_finds(risks, risks, cohort.event, cohort.weights, self.sensitivity)
        if self.specificity is not None:
            highest_passed = -_level_that_finds(-risks, 1 - risks, ~cohort.event, cohort.weights, self.specificity)
            return float(risks[risks > highest_passed].min(initial=(1 + highest_passed) / 2))
        odds = rate / (1 - rate) if self.balance or self.miss_cost is None else 1.0
        return odds / (odds + (self.miss_cost or 1))

    def rules(self, name: str, least: float) -> tuple[Rule, ...]:
        """The class is the event where the output of that name is at `least` so much."""
        condition = Compare(Name(name), ">=", Constant(least))
        return Rule(CUT, (condition,), self.output.name, Constant(self.event)), self._otherwise(self.other)

    def rules_for_one_risk(self, risk: float) -> tuple[Rule, ...]:
        """Where all cases have the same risk, the overall rate is no cut, and the likelier class is concluded."""
        if self.sensitivity is not None or self.specificity is not None:
            is_event = self.sensitivity is not None
        elif self.risk is not None:
            is_event = risk >= self.risk
        else:
            odds = 1 if self.balance else risk / (1 - risk)
            is_event = odds * (self.miss_cost or 1) > 1
        return (self._otherwise(self.event if is_event else self.other),)

    def _otherwise(self, conclusion: str) -> Rule:
        return Rule(OTHERWISE, (), self.output.name, Constant(conclusion))


def _level_that_finds(order: Array, chances: Array, sought: Array, weight: Array, share: float) -> float:
    """The highest level of `order` from which on a share of the sought rows lie, both as seen and as expected.

    The rules were fitted to the rows that were seen, so those alone would promise too much.
    """
    levels, level = np.unique(order, return_inverse=True)
    enough = np.ones(len(levels), bool)
    for amounts in weight * sought, weight * chances:
        from_here_on = np.cumsum(np.bincount(level, amounts)[::-1])[::-1]
        enough &= from_here_on >= (share - TINY) * from_here_on[0]
    return float(levels[enough][-1])
