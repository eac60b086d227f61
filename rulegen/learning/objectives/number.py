"""Regression: a rule concludes a number, and loses its squared or absolute error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import rounded
from rulegen.learning.data.sampling import winsorised
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import ALL, Conclusions, ListObjective, Rows
from rulegen.learning.objectives.losses import AbsoluteLoss, HuberLoss, Loss
from rulegen.learning.objectives.row_losses import MedianLosses, RowLosses, weighted_medians
from rulegen.learning.objectives.targets import ABSOLUTE, TreeTargets, standardised
from rulegen.learning.tuning import (
    LEAST_SHARE,
    NUMBER_PENALTY,
    NUMBER_PENALTY_GROWTH,
)
from rulegen.model import Output


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(ListObjective):
    """Squared error, which means minimise."""

    task = "regression"
    forms = ("sum", "list")
    is_discrete = False
    loss: ClassVar[Loss] = HuberLoss()  # of a formula, whose outcome is standardised
    power: ClassVar[int] = 2  # that an error is raised to

    @property
    def loss_name(self) -> str:
        return "mean squared error"

    def losses(self, data: Dataset, predicted: Array | float, rows: Rows = ALL) -> Array:
        return np.asarray(data.weight[rows] * np.abs(data.outcome[rows] - predicted) ** self.power)

    def label_losses(self, data: Dataset, soft_labels: Array) -> Array:
        return np.asarray(data.weight * np.abs(soft_labels[:, 0] - standardised(data.outcome)) ** self.power)

    def list_penalty(self, data: Dataset, noise: Array) -> float:
        by_luck = noise.mean() * NUMBER_PENALTY * self.power * data.units**NUMBER_PENALTY_GROWTH
        return max(float(by_luck) * data.design_effect, LEAST_SHARE * len(data))

    def list_conclusions(self, data: Dataset, drafts: Sequence[Draft]) -> Conclusions:
        spread = float(winsorised(data).outcome.std())
        output = Output(self.target, "number", unit=self.unit)
        return Conclusions((output,), {self.target: [rounded(draft.value, spread) for draft in drafts]})


@dataclass(frozen=True, eq=False, kw_only=True)
class Median(Number):
    """Absolute error, which medians minimise."""

    power = 1
    loss = AbsoluteLoss()

    @property
    def loss_name(self) -> str:
        return "mean absolute error"

    def best_constants(self, data: Dataset, group: Array, count: int, rows: Rows = ALL) -> Array:
        return weighted_medians(group, count, data.outcome[rows], data.weight[rows])

    def criterion(self, for_classes: int) -> int:
        return ABSOLUTE

    def tree_targets(self, data: Dataset) -> TreeTargets:
        return TreeTargets.of_levels(data.outcome, data.weight)

    def row_losses(self, data: Dataset, soft_labels: Array, weight: Array) -> RowLosses:
        return MedianLosses(soft_labels[:, 0], weight)
