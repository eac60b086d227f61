"""Where a risk is cut to conclude a class (`--cut`). This is no `Cut` of an input, and changes no risk."""

from dataclasses import dataclass
from string import digits

import numpy as np

from rulegen.learning.kernels import TINY, Array
from rulegen.model import OTHERWISE, Compare, Constant, Name, Output, Rule
from rulegen.statistics import Cohort

CUT = "cut"  # the id of the rule; those of grades are numbered
CUT_OPTIONS = "cut", "budget", "precision", "sensitivity", "error_cost", "balance"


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
    budget: float | None = None  # the share of the cases to flag
    precision: float | None = None

    @property
    def has_share(self) -> bool:
        """Whether the aim is a share of some cases, and so depends on them."""
        return bool(self.sensitivity or self.specificity or self.budget or self.precision)

    def threshold(self, risks: Array, cohort: Cohort, rate: float) -> float:
        """The risk from which the class is the event. `cohort` holds the plain outcomes of the rows of `risks`."""
        if self.budget is not None:
            levels, (cases,) = _from_each_level(risks, cohort.weights)
            return float(levels[np.abs(cases / cases[0] - self.budget).argmin()])
        if self.precision is not None:
            weight = cohort.weights
            levels, (cases, *events) = _from_each_level(risks, weight, weight * cohort.event, weight * risks)
            is_precise = np.minimum(*events) >= (self.precision - TINY) * cases
            return float(levels[is_precise].min(initial=(1 + levels[-1]) / 2))
        if self.sensitivity is not None:
            return _level_that_finds(risks, risks, cohort.event, cohort.weights, self.sensitivity)
        if self.specificity is not None:
            highest_passed = -_level_that_finds(-risks, 1 - risks, ~cohort.event, cohort.weights, self.specificity)
            return float(risks[risks > highest_passed].min(initial=(1 + highest_passed) / 2))
        return self.break_even(rate)

    def break_even(self, rate: float) -> float:
        """The risk from which a flag is worth its cost, where the aim is no share."""
        if self.risk is not None:
            return self.risk
        odds = rate / (1 - rate) if self.balance or self.miss_cost is None else 1.0
        return odds / (odds + (self.miss_cost or 1))

    def rules(self, name: str, least: float) -> tuple[Rule, ...]:
        """The class is the event where the output of that name is at `least` so much."""
        condition = Compare(Name(name), ">=", Constant(least))
        return Rule(CUT, (condition,), self.output.name, Constant(self.event)), self._otherwise(self.other)

    def rules_for_one_risk(self, risk: float) -> tuple[Rule, ...]:
        return (self._otherwise(self.event if self.flags_all(risk) else self.other),)

    def flags_all(self, risk: float) -> bool:
        """Whether to conclude the event for every case, where all of them have this one risk."""
        if least := self.risk or self.precision:
            return risk >= least
        if self.has_share:
            return self.sensitivity is not None
        return (self.miss_cost or 1) > 1 if self.balance else risk * (self.miss_cost or 1) > 1 - risk

    def _otherwise(self, conclusion: str) -> Rule:
        return Rule(OTHERWISE, (), self.output.name, Constant(conclusion))


def _level_that_finds(order: Array, chances: Array, sought: Array, weight: Array, share: float) -> float:
    """The highest level of `order` from which on a share of the sought rows lie, both as seen and as expected.

    The rules were fitted to the rows that were seen, so those alone would promise too much.
    """
    levels, found = _from_each_level(order, weight * sought, weight * chances)
    return float(levels[(found >= (share - TINY) * found[:, :1]).all(axis=0)][-1])


def _from_each_level(order: Array, *amounts: Array) -> tuple[Array, Array]:
    """The levels of `order`, and [amount, level]: each amount's total over the rows from that level on."""
    levels, level = np.unique(order, return_inverse=True)
    return levels, np.array([np.cumsum(np.bincount(level, each)[::-1])[::-1] for each in amounts])
