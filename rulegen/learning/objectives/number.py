"""Regression: a rule concludes a number, and loses its squared or absolute error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    FEWEST_TO_WINSORISE,
    LEAST_SHARE,
    NUMBER_PENALTY,
    NUMBER_PENALTY_GROWTH,
    WINSORISED_SHARE,
)
from rulegen.model import Output

MOST_SLIPS = 5  # rows; more that stand apart together are rare large amounts
MOST_BALANCINGS = 8  # Newton steps, of which a floor needs a few


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(ListObjective):
    """Squared error, which means minimise."""

    task = "regression"
    forms = ("sum", "list")
    is_discrete = False
    loss_name = "mean squared error"
    loss: ClassVar[Loss] = HuberLoss()  # of a formula, whose outcome is standardised
    power: ClassVar[int] = 2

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

    def tamed(self, data: Dataset) -> Dataset:
        """The rows with wild outcomes pulled in. What a long tail loses is loaded on all, as insurers do."""
        pulled = winsorised(data)
        weight = data.weight * ~slips(data)
        if data.outcome.min() < 0 or not weight @ pulled.outcome:
            return pulled
        return replace(pulled, outcome=pulled.outcome * ((weight @ data.outcome) / (weight @ pulled.outcome)))

    def base(self, data: Dataset, added: Array, least: float | None) -> float:
        """The constant that makes the results add up to the truth, beside what is `added` and above any `least`."""
        weight = data.weight * ~slips(data)
        base = float(np.average(data.outcome - added, weights=weight))
        if least is None:
            return base
        for _ in range(MOST_BALANCINGS):
            results = np.maximum(base + added, least)
            base -= weight @ (results - data.outcome) / (weight @ (results > least) or np.inf)
        return base


@dataclass(frozen=True, eq=False, kw_only=True)
class Median(Number):
    """Absolute error, which medians minimise."""

    power = 1
    loss = AbsoluteLoss()
    loss_name = "mean absolute error"

    def best_constants(self, data: Dataset, group: Array, count: int, rows: Rows = ALL) -> Array:
        return weighted_medians(group, count, data.outcome[rows], data.weight[rows])

    def tamed(self, data: Dataset) -> Dataset:
        return winsorised(data)

    def base(self, data: Dataset, added: Array, least: float | None) -> float:
        return self.best_constant(replace(data, outcome=data.outcome - added))

    def criterion(self, for_classes: int) -> int:
        return ABSOLUTE

    def tree_targets(self, data: Dataset) -> TreeTargets:
        return TreeTargets.of_levels(data.outcome, data.weight)

    def row_losses(self, data: Dataset, soft_labels: Array, weight: Array) -> RowLosses:
        return MedianLosses(soft_labels[:, 0], weight)


def slips(data: Dataset) -> Array:
    """[row]: whether its outcome is one of a few that no long tail leads up to, and so is taken for a slip of the pen.

    It is wild, and even on a log scale it lies twice as far beyond the usual distance from the median as the rest do.
    """
    distances = np.abs(data.outcome - np.median(data.outcome))
    apart = np.sort(distances[distances > 0])
    if len(apart) < FEWEST_TO_WINSORISE:
        return np.zeros(len(data), bool)
    furthest = apart[-1 - min(len(apart) // WINSORISED_SHARE + 1, MOST_SLIPS)]
    return np.asarray((distances > furthest**2 / np.median(apart)) & (data.outcome != winsorised(data).outcome))
