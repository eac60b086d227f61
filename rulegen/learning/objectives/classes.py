"""Classification: a rule concludes a class, and loses the cost of each error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, Self

import numpy as np

from rulegen.errors import OptionError, suggest
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import ALL, Conclusions, ListObjective, Rows
from rulegen.learning.objectives.row_losses import ClassLosses
from rulegen.learning.objectives.targets import TreeTargets
from rulegen.learning.tuning import CLASS_PRIOR, FLOOR, NOISE, NOISE_KNEE
from rulegen.model import Output
from rulegen.outcomes import Outcomes, Predictions


@dataclass(frozen=True, eq=False, kw_only=True)
class Classes(ListObjective):
    task = "classification"
    forms = ("list",)

    costs: Array | None = None  # [truth, guess], where errors differ

    @property
    def cost_matrix(self) -> Array:
        return 1 - np.eye(len(self.classes)) if self.costs is None else self.costs

    def costed(self, outcomes: Outcomes, predictions: Predictions) -> Array:
        return np.asarray(self.cost_matrix[outcomes.truth, predictions.guess])

    def with_cost_of_missing(self, place: int, factor: float) -> Self:
        costs = self.cost_matrix.copy()
        costs[place] *= factor
        return replace(self, costs=costs)

    @property
    def loss_name(self) -> str:
        return "share wrong" if self.costs is None else "mean cost of errors"

    def losses(self, data: Dataset, predicted: Array | float, rows: Rows = ALL) -> Array:
        truth = data.outcome[rows]
        costs = truth != predicted if self.costs is None else self.costs[truth, np.asarray(predicted, int)]
        return np.asarray(data.weight[rows] * costs)

    def best_constants(self, data: Dataset, group: Array, count: int, rows: Rows = ALL) -> Array:
        width = len(self.classes)
        weights = np.bincount(group * width + data.outcome[rows], data.weight[rows], count * width)
        return np.asarray(self._costs_of_guesses(weights.reshape(count, width)).argmin(axis=1), float)

    def _costs_of_guesses(self, shares: Array) -> Array:
        """[row, guess], from [row, class], up to a constant for each row."""
        return 1 - shares if self.costs is None else shares @ self.costs

    def criterion(self, for_classes: int) -> int:
        return for_classes

    def tree_targets(self, data: Dataset) -> TreeTargets:
        """Each row weighs as much more as it costs, on average, to get its class wrong."""
        weight = data.weight if self.costs is None else data.weight * self.costs.sum(axis=1)[data.outcome]
        return TreeTargets.of_classes(data.outcome, weight / weight.mean(), len(self.classes))

    def constants_from_tallies(self, tallies: Array) -> Array:
        if self.costs is None:
            return np.asarray(tallies[:, 1:].argmax(axis=1), float)
        relative_costs = self.costs / self.costs.sum(axis=1, keepdims=True)  # the tallies hold the rest
        return np.asarray((tallies[:, 1:] @ relative_costs).argmin(axis=1), float)

    def losses_from_tallies(self, tallies: Array) -> Array | None:
        return tallies[:, 0] - tallies[:, 1:].max(axis=1) if self.costs is None else None

    def label_losses(self, data: Dataset, soft_labels: Array) -> Array:
        return self.losses(data, self._costs_of_guesses(soft_labels).argmin(axis=1))

    def row_losses(self, data: Dataset, soft_labels: Array, weight: Array) -> ClassLosses:
        if self.costs is not None:
            overall = np.bincount(data.outcome, data.weight, len(self.classes)) / data.weight.sum()
            soft_labels = soft_labels + CLASS_PRIOR * overall
        return ClassLosses(np.multiply(self._costs_of_guesses(soft_labels).T, weight, order="C"))

    def list_penalty(self, data: Dataset, noise: Array) -> float:
        typical_error = float((noise**2).sum() / noise.sum()) if noise.any() else 1.0
        typical_error *= data.design_effect  # luck puts all of a patient's rows right at once
        hundreds = float(noise.sum()) / typical_error / (len(self.classes) - 1) / 100  # of errors on each boundary
        by_luck = NOISE * hundreds / sqrt(1 + hundreds / NOISE_KNEE)
        return typical_error * (FLOOR * float(data.units**0.25) + by_luck)

    @property
    def counts_errors(self) -> bool:
        return self.costs is None

    @property
    def keeps_margins(self) -> bool:
        """The forest leaves a margin round the costly cases, which is what catches the next one."""
        return self.costs is not None

    def final_value(self, data: Dataset, rows: Array, searched: float) -> float:
        """A tie on the real rows goes to the class that the soft labels chose."""
        if self.keeps_margins:
            return searched
        best = self.best_constant(data, rows)
        if best == searched or self.losses(data, best, rows).sum() >= self.losses(data, searched, rows).sum():
            return searched
        return best

    def list_conclusions(self, data: Dataset, drafts: Sequence[Draft]) -> Conclusions:
        output = Output(self.target, "category", self.classes, self.unit)
        return Conclusions((output,), {self.target: [self.classes[int(draft.value)] for draft in drafts]})


def class_place(name: str, classes: tuple[str, ...], option: str) -> int:
    """The class that an option names, in any letter case."""
    if name in classes:
        return classes.index(name)
    folded = [each.casefold() for each in classes]
    if folded.count(name.casefold()) == 1:
        return folded.index(name.casefold())
    raise OptionError(f"the target has no class {name!r} for {option}. {suggest(name, classes)}")


def error_costs(classes: tuple[str, ...], named: Mapping[Any, float], class_weights: Array | None) -> Array:
    """[truth, guess], from `--error-cost`. With `class_weights`, each class is then made to weigh the same."""
    costs = 1 - np.eye(len(classes))
    errors = {key: _truth_and_guess(key, classes) for key in named}
    for key in sorted(named, key=lambda key: errors[key][1] is not None):  # one kind of error overrides its class
        truth, guess = errors[key]
        if guess == truth:
            raise OptionError(
                f"--error-cost {key} is no error. Name the true class, then the one guessed in its place."
            )
        costs[truth, ALL if guess is None else guess] = named[key]
        costs[truth, truth] = 0
    if class_weights is not None:
        costs *= class_weights.sum() / len(classes) / class_weights[:, None]
    return costs


def _truth_and_guess(key: str, classes: tuple[str, ...]) -> tuple[int, int | None]:
    """`TRUTH` or `TRUTH:GUESS`, where a class may hold a colon itself."""
    splits = [(key[:at], key[at + 1 :]) for at, letter in enumerate(key) if letter == ":"]
    if key in classes or not splits:
        return class_place(key, classes, "--error-cost"), None
    truth, guess = next((pair for pair in splits if set(pair) <= set(classes)), splits[0])
    return class_place(truth, classes, "--error-cost"), class_place(guess, classes, "--error-cost")
