"""The rows to learn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.kernels import Array


@dataclass(frozen=True)
class Dataset:
    columns: list[Column]
    outcome: Array  # [row]: a place among the classes, a number, or 1 for an event and 0 for none
    weight: Array  # [row]: sample weights, with a mean of 1
    groups: Array  # [row]: a number that the rows of one patient share
    follow_up: Array | None = None  # [row]: the time to the event, or to when the case was last seen
    exposure: Array | None = None  # [row]: the events expected of an average case in that time
    entry: Array | None = None  # [row]: the time after which it was at risk, where that is not always the start
    competing: Array | None = None  # [row]: whether it ended in another event, which rules this one out

    def __len__(self) -> int:
        return len(self.outcome)

    def at(self, rows: Array) -> Self:
        return replace(
            self,
            columns=[column.at(rows) for column in self.columns],
            outcome=self.outcome[rows],
            weight=self.weight[rows],
            groups=self.groups[rows],
            follow_up=None if self.follow_up is None else self.follow_up[rows],
            exposure=None if self.exposure is None else self.exposure[rows],
            entry=None if self.entry is None else self.entry[rows],
            competing=None if self.competing is None else self.competing[rows],
        )

    def weighted(self, weight: Array) -> Self:
        """The dataset with these weights, scaled to a mean of 1."""
        return replace(self, weight=weight / weight.mean())

    @cached_property
    def is_grouped(self) -> bool:
        return bool(np.bincount(self.groups).max(initial=0) > 1)

    @cached_property
    def design_effect(self) -> float:
        """How many rows tell as much as one independent case (Kish, Survey Sampling, 1965).

        It is 1 where a patient's outcome varies freely between visits, and the number of visits where it never does.
        """
        if not self.is_grouped:
            return 1.0
        ranks = np.unique(self.outcome, return_inverse=True)[1]
        residuals = ranks - ranks.mean()
        by_group = np.bincount(self.groups, residuals)
        return max(1.0, float(by_group @ by_group / (residuals @ residuals or 1)))

    @property
    def units(self) -> float:
        """The number of independent cases that the rows are worth."""
        return len(self) / self.design_effect
