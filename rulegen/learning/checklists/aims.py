"""What the user wants of the flagged cases, as a merit to maximise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.learning.checklists.tuning import OVER_BUDGET, SEEN_PART, SHORTFALL, TRUSTED_SHARE
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.cuts import CutChoice


@dataclass(frozen=True)
class Aim:
    """A catch is the sum of `amounts` over the flagged rows: its cases, the events expected of them, and those seen.

    The methods take one catch, or an array [3, trial] of many.
    """

    cut: CutChoice
    amounts: Array  # [3, row]: its weight, that times its soft label, and that times its outcome
    penalty: float  # the share of what is at stake that a condition must earn

    @cached_property
    def totals(self) -> Array:
        return np.asarray(self.amounts.sum(axis=1))

    @property
    def rate(self) -> float:
        return float(self.totals[2] / self.totals[0])

    @cached_property
    def ideal(self) -> tuple[float, float]:
        """The price at which the teacher's own risks serve the aim best, and the merit that they then have."""
        risks = self.amounts[1] / self.amounts[0]
        order = np.argsort(-risks, kind="stable")
        merits = self.merit(self.amounts[[0, 1, 1]][:, order].cumsum(axis=1))
        price = risks[order[merits.argmax()]] if self.cut.has_share else self.cut.break_even(self.rate)
        return float(np.clip(price, TINY, 1 - TINY)), max(float(merits.max()), TINY)

    def room(self, catch: Array) -> Array:
        """Above 0 where the aim asks or allows more flags, and below where it asks for fewer.

        Rules are fitted to the events that were seen, so a share must hold of those that are expected as well.
        """
        cut = self.cut
        cases, expected, seen = catch
        all_cases, all_expected, all_seen = self.totals
        if cut.budget:
            margin = cut.budget * all_cases - cases
        elif cut.sensitivity:
            margin = -_margin(cut.sensitivity, (expected, all_expected), (seen, all_seen))
        elif cut.precision:
            margin = _margin(cut.precision, (expected, cases), (seen, cases))
        elif cut.specificity:
            left = all_cases - cases
            by_label = left - (all_expected - expected), all_cases - all_expected
            margin = _margin(cut.specificity, by_label, (left - (all_seen - seen), all_cases - all_seen))
        else:
            margin = np.zeros_like(cases)
        return np.asarray(margin / all_seen)

    def merit(self, catch: Array) -> Array:
        """At most 1. A checklist that meets the aim with no rules has 0."""
        cut = self.cut
        cases, expected = _cases_and_events(catch)
        all_cases, all_expected = _cases_and_events(self.totals)
        found = expected / all_expected
        if cut.budget:
            return np.asarray(found / np.maximum(cases / all_cases / cut.budget, 1) ** OVER_BUDGET)
        if cut.sensitivity:
            cleared = 1 - (cases - expected) / (all_cases - all_expected)
            return np.asarray(cleared - SHORTFALL * np.maximum(self.room(catch), 0))
        if cut.has_share:
            return np.asarray(found + SHORTFALL * np.minimum(self.room(catch), 0))
        price = cut.break_even(self.rate)
        return np.asarray((expected - price * cases - np.maximum(all_expected - price * all_cases, 0)) / all_expected)


def _cases_and_events(catch: Array) -> tuple[Array, Array]:
    """The cases of a catch, and its events as a mean of those expected and those seen."""
    cases, expected, seen = catch
    return cases, (1 - SEEN_PART) * expected + SEEN_PART * seen


def _margin(share: float, expected: tuple[Array, Array], seen: tuple[Array, Array]) -> Array:
    """By how much the expected part and the one seen both exceed a share of their whole. Each is a part and a whole."""
    by_label = expected[0] - min(share, TRUSTED_SHARE) * expected[1]
    return np.asarray(np.minimum(by_label, seen[0] - (share - TINY) * seen[1]))
