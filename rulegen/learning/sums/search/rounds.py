"""The search for a formula: the items with the least loss + penalty × conditions.

Each round takes the objective's derivatives at the present fit, proposes candidates that follow the residuals, and
selects among those and the present items by stepwise regression.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.conditions import Subset, Test
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import MISSING, Array
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import FREE, dispersion, fitted_weights, raw_of
from rulegen.learning.objectives.targets import SQUARED, TreeTargets
from rulegen.learning.sums import tuning
from rulegen.learning.sums.blanks import known_tests, with_room_for_blanks
from rulegen.learning.sums.items import Item, ItemValues, Term
from rulegen.learning.sums.search.proposals import Proposer
from rulegen.learning.sums.search.scanning import Scanner
from rulegen.learning.sums.search.stepwise import Prices, Quadratic, select
from rulegen.learning.trees.arrays import TreeSettings
from rulegen.learning.trees.tree import grow_tree


@dataclass(frozen=True)
class FittedSum:
    """`design` is [1 + item, row]: ones for the intercept, and the values of the items."""

    items: list[Item]
    design: Array
    weights: Array  # of each row of the design

    @property
    def raw(self) -> Array:
        return raw_of(self.weights, self.design)

    @property
    def item_weights(self) -> Array:
        return self.weights[1:]

    @property
    def weighted_items(self) -> list[tuple[Item, float]]:
        return list(zip(self.items, self.item_weights.tolist(), strict=True))


class FormulaSearch:
    """`noise` is the dispersion, where the labels are a teacher's."""

    def __init__(self, data: Dataset, binned: BinnedColumns, loss: Loss, limits: Limits, noise: float | None) -> None:
        self.data = data
        self.loss = loss
        self._informative = known_tests(data.columns)
        self.limits = with_room_for_blanks(limits, data.columns)
        self.values = ItemValues(data.columns, len(data))
        self.fewest = max(int(limits.min_cases), min(tuning.FEWEST_CASES, len(data) // 4), 1)
        self.cost = cache(self._cost)
        self.penalty = 0.0  # for a condition
        self._binned = binned
        self._noise = noise
        self._examined: dict[Item, int] = {}  # the last round in which each was split and refitted
        blank_shares = (binned.bins == MISSING).mean(axis=1)
        blank_shares[list(self._informative)] = 0
        self._sizes = binned.test_sizes + tuning.BLANK_BURDEN * blank_shares * len(data) ** 0.25
        self._scanner = Scanner(binned, self.fewest)

    def run(self) -> FittedSum:
        design = np.ones((1, len(self.data)), np.float32)
        start = np.array([self.loss.intercept(self.data)])
        fitted = FittedSum([], design, fitted_weights(self.loss, self.data, design, np.array([FREE]), start))
        first_loss = self.total_loss(fitted)
        most_tests = int(min(tuning.MOST_TESTS, self.limits.depth))
        whole_terms = self._whole_terms()
        for number in range(tuning.ROUNDS):
            raw = fitted.raw
            gradients, hessians = self.loss.derivatives(self.data, raw)
            noise = max(self._noise or dispersion(self.loss, self.data, raw), FREE)
            falling = 1 + (tuning.FIRST_PENALTY - 1) * max(0, 1 - 2 * number / tuning.ROUNDS)
            saved = first_loss - self.total_loss(fitted)
            self.penalty = falling * self._penalty(noise)
            self._scanner.ridge = tuning.RIDGE * noise
            proposer = Proposer(self._scanner, self.values, self.cost, -gradients, hessians, self.penalty, most_tests)
            proposed = self._proposed(proposer, fitted, number)
            present = set(fitted.items)
            candidates = [each for each in dict.fromkeys([*whole_terms, *proposed]) if each not in present]
            candidates = list(filter(self._is_allowed, candidates))
            selected = self._selected(fitted, candidates, raw, gradients, hessians)
            # Where an item fits some outcomes exactly, the quadratic model can take it for worthless.
            if self.total_loss(selected) <= self.total_loss(fitted) + saved / 2 + self.penalty * len(fitted.items):
                fitted = selected
        return fitted

    def refitted(self, fitted: FittedSum, items: list[Item]) -> FittedSum:
        """With other items, near the present ones, each in the place of its like."""
        design = np.vstack([fitted.design[:1], self.values.matrix(items)])
        ridges = np.append(FREE, self.ridges(items, fitted.item_weights))
        wide = design.astype(float)  # the weights will be written down, so they get full precision
        return FittedSum(items, design, fitted_weights(self.loss, self.data, wide, ridges, fitted.weights))

    def keeping(self, fitted: FittedSum, kept: list[bool]) -> FittedSum:
        """Refitted with only some of its items."""
        rows = np.array([True, *kept])
        items = list(compress(fitted.items, kept))
        return self.refitted(FittedSum(items, fitted.design[rows], fitted.weights[rows]), items)

    def total_loss(self, fitted: FittedSum) -> float:
        return float(self.loss.losses(self.data, fitted.raw).sum())

    def ridges(self, items: list[Item], weights: Array) -> Array:
        """Lighter where a weight is already large, as under Cauchy's prior. Else near twins would share it out."""
        scales = np.array([tuning.TERM_RIDGE if item.term else 1 for item in items])
        lightening = np.minimum(1 + (weights / tuning.LARGE_WEIGHT) ** 2, tuning.MOST_LIGHTENING)
        return np.asarray(self._scanner.ridge * scales / lightening)

    def _penalty(self, noise: float) -> float:
        """The loss that a condition must save. Unless the labels are a teacher's, that has to keep luck out as well."""
        rows = float(self.data.weight.sum())
        usual = tuning.HARD_PENALTY if self._noise is None else tuning.SOFT_PENALTY
        by_luck = usual * (rows / 1000) ** tuning.SUM_PENALTY_GROWTH
        return float(max(by_luck * noise, tuning.LEAST_SAVING * rows * noise**0.5))

    def _whole_terms(self) -> list[Item]:
        """Always on offer, since a number that says little alone may say much beside one that it goes with."""
        terms = []
        for column, knots in self._scanner.knots.items():
            centre = np.nanmean(self.data.columns[column].values.clip(knots[0], knots[-1]))
            terms.append(Item(term=Term(column, float(knots[0]), float(knots[-1]), float(centre))))
        return terms

    def _proposed(self, proposer: Proposer, fitted: FittedSum, number: int) -> list[Item]:
        targets = TreeTargets.of_derivatives(-proposer.residuals, proposer.hessians)
        min_leaf = float(self.fewest * proposer.hessians.mean())
        settings = TreeSettings(SQUARED, min_leaf=min_leaf, max_depth=proposer.most_tests)
        proposals = list(proposer.paths(grow_tree(self._binned, targets, settings)))
        for place, item in enumerate(fitted.items, 1):
            if number - self._examined.get(item, -np.inf) < tuning.REST:
                continue
            self._examined[item] = number
            proposals += proposer.splits(item)
            if isinstance(item.lone_test, Subset):
                proposals += proposer.subgroups(item.lone_test)
            proposals += proposer.refits(item, fitted.weights[place], fitted.design[place])
        proposals.sort(key=lambda proposal: -proposal[0])
        most = tuning.NEW_CANDIDATES + len(fitted.items) // 2
        return [item for _, item in (*proposer.splits(Item(), tuning.SINGLE_CANDIDATES), *proposals[:most])]

    def _is_allowed(self, item: Item) -> bool:
        return item.allowed_sign(self.data.columns) is not None and self.values.support(item) >= self.fewest

    def _selected(
        self, fitted: FittedSum, candidates: list[Item], raw: Array, gradients: Array, hessians: Array
    ) -> FittedSum:
        items = [*fitted.items, *candidates]
        if not items:
            return fitted
        values = np.vstack([fitted.design[1:], self.values.matrix(candidates)])
        quadratic = Quadratic.at(values, raw, gradients, hessians)
        weights = np.append(fitted.item_weights, np.zeros(len(candidates)))
        prices = Prices(
            penalties=np.array([self.penalty * self.cost(item) for item in items]),
            sizes=np.array([item.size + self._guards(item) for item in items]),
            signs=np.array([item.allowed_sign(self.data.columns) for item in items]),
            ridges=self.ridges(items, weights),
        )
        conflicts = quadratic.twins().astype(float)
        chosen, weights = select(quadratic, prices, conflicts, len(fitted.design) - 1, self.limits)
        intercept = (raw @ hessians - gradients.sum()) / hessians.sum() - quadratic.means[chosen] @ weights
        design = np.vstack([fitted.design[:1], values[chosen]])
        selected = FittedSum([items[place] for place in chosen], design, np.append(intercept, weights))
        if self.loss.newton_steps == 1:  # the selection was that step
            return selected
        ridges = np.append(FREE, prices.ridges[chosen])
        return replace(selected, weights=fitted_weights(self.loss, self.data, design, ridges, selected.weights))

    def _guards(self, item: Item) -> int:
        """How many times it will have to say `is known`."""
        return sum(column in self._informative for column in item.columns)

    def _cost(self, item: Item) -> float:
        """How many conditions an item counts for."""
        cost = tuning.INTERACTION_COST * (item.size - 1) + sum(map(self._test_cost, item.tests))
        if isinstance(term := item.term, Term):
            knots = self._scanner.knots[term.column]
            open_ends = int(term.low == knots[0]) + int(term.high == knots[-1])
            cost += self._sizes[term.column] - tuning.FREE_OF_CHOICE * open_ends / 2
        return float(cost)

    def _test_cost(self, test: Test) -> float:
        cost = self._sizes[test.column]
        if len(self._binned.binnings[test.column].tops) <= 2:
            return float(cost - tuning.FREE_OF_CHOICE)
        if isinstance(test, Subset):
            listed = min(len(test.listed), len(self.data.columns[test.column].categories) - len(test.listed))
            cost += self._binned.category_sizes[test.column] * max(listed - 1, 0)
        return float(cost)
