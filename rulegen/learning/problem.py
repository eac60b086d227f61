"""What is to be learned: input columns, an outcome, and what each case and each kind of error weighs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rulegen.learning.columns import Column
from rulegen.learning.kernels import Array

CLASSES, ABSOLUTE_ERROR, SQUARED_ERROR = range(3)  # for a number, the power that its error is raised to


@dataclass(frozen=True)
class Problem:
    columns: list[Column]
    truth: Array  # by row: a place in `classes`, or a number
    weight: Array
    groups: Array  # by row: rows of one group stay in one fold
    power: int
    classes: tuple[str, ...] = ()
    costs: Array | None = None  # [truth, guess], where errors differ

    def __len__(self) -> int:
        return len(self.truth)

    def at(self, rows: Array) -> Self:
        columns = [column.at(rows) for column in self.columns]
        return replace(
            self, columns=columns, truth=self.truth[rows], weight=self.weight[rows], groups=self.groups[rows]
        )

    @property
    def error_costs(self) -> Array:
        return 1 - np.eye(len(self.classes)) if self.costs is None else self.costs

    @property
    def stakes(self) -> Array:
        """Each row's weight, times the mean cost of getting its class wrong; 1 on average."""
        stakes = self.weight if self.costs is None else self.weight * self.costs.sum(axis=1)[self.truth]
        return np.asarray(stakes / stakes.mean())

    def expected_costs(self, beliefs: Array, doubt: float = 0.0) -> Array:
        """[row, guess], from beliefs by [row, class] to which `doubt` adds that much of each class's overall share."""
        if self.costs is None:
            return 1 - beliefs
        shares = np.bincount(self.truth, self.weight, len(self.classes)) / self.weight.sum()
        return np.asarray((beliefs + doubt * shares) @ self.costs)

    def losses(self, guess: Array | float, rows: Array | slice = slice(None)) -> Array:
        truth, weight = self.truth[rows], self.weight[rows]
        if self.power:
            return np.asarray(weight * np.abs(truth - guess) ** self.power)
        return np.asarray(
            weight * (truth != guess if self.costs is None else self.costs[truth, np.asarray(guess, int)])
        )

    def best_value(self, rows: Array | slice = slice(None)) -> float:
        """The conclusion that loses least on these rows."""
        truth, weight = self.truth[rows], self.weight[rows]
        if self.power:
            return float(centres(np.zeros(len(truth), int), 1, truth, weight, self.power)[0])
        return float((np.bincount(truth, weight, len(self.classes)) @ self.error_costs).argmin())


def draws(stream: int = 0) -> np.random.Generator:
    """The same draws every time, but not those of a usual seed, which may have made the table itself."""
    return np.random.default_rng([int.from_bytes(b"rule"), stream])


def centres(groups: Array, count: int, numbers: Array, weight: Array, power: int) -> Array:
    """Each group's weighted mean for squared error, or its weighted median for absolute error."""
    totals = np.bincount(groups, weight, count)
    if power == SQUARED_ERROR:
        return np.asarray(np.bincount(groups, weight * numbers, count) / np.where(totals > 0, totals, 1))
    order = np.lexsort((numbers, groups))
    running, halfway, slack = np.cumsum(weight[order]), np.cumsum(totals) - totals / 2, 1e-7 * totals
    low, high = (order[np.searchsorted(running, halfway + by).clip(max=len(order) - 1)] for by in (-slack, slack))
    return np.asarray(numbers[low] / 2 + numbers[high] / 2)


def stratified_sample(problem: Problem, most: float) -> Problem:
    """About `most` rows. Rare classes are kept whole, and weights restore the shares of the classes."""
    if len(problem) <= most:
        return problem
    strata = np.zeros(len(problem), int) if problem.power else problem.truth
    counts = np.bincount(strata).clip(1)
    chance = np.clip(most / (10 * len(counts) * counts), most / len(problem), 1)[strata]
    rows = np.flatnonzero(draws().random(len(problem)) < chance)
    sample = problem.at(rows)
    weight = sample.weight / chance[rows]
    return replace(sample, weight=weight / weight.mean())


def tamed(problem: Problem) -> Problem:
    """With far outliers of a numeric outcome pulled in, so that a few cannot hide the pattern in all the rest."""
    if problem.power == CLASSES:
        return problem
    few = max(len(problem) // 200, int(len(problem) >= 20))
    low, high = np.sort(problem.truth)[[few, -1 - few]]
    return replace(problem, truth=problem.truth.clip(4 * low - 3 * high, 4 * high - 3 * low)) if low < high else problem


def fold_numbers(problem: Problem, folds: int) -> Array:
    """Deal the groups out in order of their outcome, so that the folds are alike."""
    _, first, group = np.unique(problem.groups, return_index=True, return_inverse=True)
    shuffled = draws().permutation(len(first))
    fold = np.empty(len(first), int)
    fold[shuffled[np.argsort(problem.truth[first[shuffled]], kind="stable")]] = np.arange(len(first)) % folds
    return fold[group]
