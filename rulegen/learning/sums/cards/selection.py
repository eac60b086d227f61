"""Which inputs have a block: those with the least loss plus costs.

Each round takes the loss's derivatives at the present fit, and sums them by bins. Every block is then reshaped or
dropped given the others, and new ones are added, without looking at a row again.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import TINY, Array, kernel, unsigned
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import FREE, fitted_weights, null_derivatives, raw_of
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.grids import Grid
from rulegen.learning.sums.cards.shapes import Allowance, BinModel, Shape, best_shape
from rulegen.learning.sums.search.stepwise import Quadratic
from rulegen.learning.trees.arrays import COLUMNS_A_BATCH
from rulegen.learning.tuning import COST_BURDEN

KEPT_LEVELS = 100  # that an expert's totals are rounded to, for the search


@dataclass(frozen=True)
class Others:
    """The blocks beside which one more is judged."""

    products: Array  # [feature, bin of any input]: summed over the rows, times their hessians
    inverse: Array  # [feature, feature]: of their own products
    weights: Array  # [feature]
    places: list[int]  # of their grids


class Selection:
    """`shapes` has the chosen blocks, by the places of their grids. `kept` has the totals of an expert's rules."""

    def __init__(
        self, data: Dataset, loss: Loss, grids: list[Grid], limits: Limits, noise: float, kept: Array | None
    ) -> None:
        self.data = data
        self.loss = loss
        self.grids = grids
        self.limits = limits
        self.noise = noise
        self.shapes: dict[int, Shape] = {}
        self.raw = np.full(len(data), loss.intercept(data))
        self.penalty = 0.0

        # The intercept and the expert's totals are one more block, the last, which always stays.
        levels = np.zeros(len(data)) if kept is None else KEPT_LEVELS * (kept - kept.min()) / np.ptp(kept)
        self._bins = np.array([*(grid.bins for grid in grids), levels.round()], np.uint16)
        base = np.ones((1, 1)) if kept is None else np.vander(np.linspace(0, 1, KEPT_LEVELS + 1), 2, True).T
        self._base = Shape(base, np.full(len(base), FREE), 0, None)
        self._offsets = np.cumsum([0, *(grid.size for grid in grids), base.shape[1]])
        self._plain_residuals = self._by_bin(-null_derivatives(loss, data)[0])
        self._ranks = np.concatenate([*(grid.ranks for grid in grids), np.zeros(base.shape[1])])
        self._likenesses: dict[int, Array] = {}
        self._null_loss = float(loss.losses(data, self.raw).sum())
        self._refit()

    @property
    def saved(self) -> float:
        """The loss that all the blocks save."""
        return self._null_loss - float(self.loss.losses(self.data, self.raw).sum())

    def run(self, penalty: float, fall: float) -> None:
        """Choose the blocks at falling penalties, down to `penalty`."""
        trial = self._best_single_gain() / (tuning.INPUT_COST + 1)
        rounds_left = tuning.LAST_ROUNDS
        while rounds_left:
            trial /= fall
            self.penalty = max(trial, penalty, tuning.LEAST_SHARE * self.saved)
            rounds_left -= self.penalty > trial
            self._reshape()
            self._add()
            self._reshape()
            self._refit()

    def drop_below(self, least: float, seen: Dataset, choice: float = 0.0) -> None:
        """Drop the weakest block, until the outcomes of `seen` bear each out by so many standard errors.

        One whose edges were chosen among many needs that `choice` more.
        """
        while self.shapes:
            had_choice = np.array([len(self.grids[place].counts) > tuning.FEW_BINS for place in self.shapes])
            scores = self._standard_scores(seen) - choice * had_choice
            if scores.min() >= least:
                return
            weakest = list(self.shapes)[scores.argmin()]
            self.shapes = {place: shape for place, shape in self.shapes.items() if place != weakest}
            self._refit()
            self._reshape()
            self._refit()

    def room(self, places: Iterable[int]) -> tuple[float, float]:
        """The rules and the conditions that the limits leave beside these blocks."""
        sizes = [self.grids[place].sizes[self.shapes[place].edges] for place in places]
        return self.limits.rules - sum(size[0] for size in sizes), self.limits.conditions - sum(
            size[1] for size in sizes
        )

    def _standard_scores(self, seen: Dataset) -> Array:
        """[block]: how far the outcomes of `seen` bear it out beside the others, in standard errors."""
        shapes = self._with_base(list(self.shapes))
        ends = np.cumsum([len(shape.features) for shape in shapes.values()])
        weights = np.split(self._others().weights, ends[:-1])
        by_bin = [own @ shape.features for own, shape in zip(weights, shapes.values(), strict=True)]
        amounts = np.array([own[self._bins[place]] for own, place in zip(by_bin, shapes, strict=True)])
        quadratic = Quadratic.at(amounts, self.raw, *self.loss.derivatives(seen, self.raw))
        covariances = np.linalg.inv(quadratic.gram + FREE * np.eye(len(amounts)))
        return np.asarray(covariances @ quadratic.moments / np.sqrt(self.noise * covariances.diagonal()))[:-1]

    def further_signal(self, seen: Dataset) -> float:
        """How far the inputs with no block go with the residuals of `seen`, all together, in standard errors.

        Each has a score test, of a trend or of any difference between its categories, and their chi-squares add up.
        """
        gradients, hessians = self.loss.derivatives(seen, self.raw)
        residuals, weights = self._by_bin(-gradients), self._by_bin(hessians)
        others = self._others()
        squares = []
        for place, grid in enumerate(self.grids):
            own = self._span(place)
            if place in self.shapes or grid.size - grid.first < 2:
                continue
            features = np.eye(grid.size)[grid.first :] if grid.column.unordered else grid.ranks[None]
            features = features - (features @ weights[own] / weights[own].sum())[:, None]
            shared = features @ others.products[:, own].T
            variances = features**2 @ weights[own] - (shared @ others.inverse * shared).sum(axis=1)
            squares.append(np.mean((features @ residuals[own]) ** 2 / (self.noise * variances + TINY)))
        return float((np.sum(squares) - len(squares)) / np.sqrt(2 * max(len(squares), 1)))

    def _reshape(self) -> None:
        """The weakest first, so that of two that say the same the better stays."""
        for place in sorted(self.shapes, key=lambda place: self.shapes[place].profit):
            if shape := self._best(place, self._others(without=place)):
                self.shapes[place] = shape
            else:
                del self.shapes[place]

    def _add(self) -> None:
        """The most profitable first. Each is judged again in its turn, since the last may have said the same."""
        profits = {place: np.inf for place in range(len(self.grids)) if place not in self.shapes}
        others = self._others()
        judged: dict[int, Shape] = {}
        while profits:
            place = max(profits, key=profits.__getitem__)
            if place in judged:
                self.shapes[place] = judged[place]
                del profits[place]
                others = self._others()
                judged.clear()
            elif shape := self._best(place, others):
                judged[place] = shape
                profits[place] = shape.profit
            else:
                del profits[place]

    def _best(self, place: int, others: Others) -> Shape | None:
        grid = self.grids[place]
        allowance = self._allowance(place, others.places)
        if allowance is None:
            return None
        own = self._span(place)
        products = others.products[:, own]
        gram = np.diag(self._hessians[own]) - products.T @ others.inverse @ products
        moments = self._moments[own] - others.weights @ products
        return best_shape(grid, BinModel(gram, moments, self._hessians[own], self._plain_residuals[own]), allowance)

    def _allowance(self, place: int, others: list[int]) -> Allowance | None:
        """What a block on this input costs beside the `others`, or `None` if the limits leave no room for it."""
        grid = self.grids[place]
        names = {self.grids[other].column.name for other in others}
        rules, conditions = self.room(others)
        most_edges = sum(size[0] <= rules and size[1] <= conditions for size in grid.sizes) - 1
        if most_edges < 0 or len(names | {grid.column.name}) > self.limits.inputs:
            return None
        unanswered = 0 if grid.findings.blank else grid.counts[0] / len(self.data)
        dearness = COST_BURDEN * (grid.column.feature_cost - 1) + tuning.BLANK_COST * unanswered
        cost = tuning.INPUT_COST + dearness * len(self.data) ** 0.25
        likeness = max((self._likeness(other)[place] for other in others), default=0.0)
        return Allowance(self.penalty, self.noise, cost, self.limits.min_cases, most_edges, likeness)

    def _likeness(self, place: int) -> Array:
        """[grid]: the squared correlation of its ranks with those of an input that has a block."""
        if place not in self._likenesses:
            products = self._by_bin(self.grids[place].ranks[self._bins[place]])
            covariances = np.add.reduceat(products * self._ranks, self._offsets[:-1])[:-1]
            variances = np.array([grid.counts @ grid.ranks**2 for grid in self.grids]) + TINY
            self._likenesses[place] = covariances**2 / variances / variances[place]
        return self._likenesses[place]

    def _with_base(self, places: list[int]) -> dict[int, Shape]:
        return {place: self.shapes[place] for place in places} | {len(self.grids): self._base}

    def _others(self, without: int = -1) -> Others:
        places = [place for place in self.shapes if place != without]
        shapes = self._with_base(places)
        products = np.vstack([self._products(place, shape) for place, shape in shapes.items()])
        gram = np.hstack([products[:, self._span(place)] @ shape.features.T for place, shape in shapes.items()])
        inverse = np.linalg.inv(gram + np.diag(np.concatenate([shape.ridges for shape in shapes.values()])))
        moments = np.concatenate([shape.features @ self._moments[self._span(place)] for place, shape in shapes.items()])
        return Others(products, inverse, inverse @ moments, places)

    def _products(self, place: int, shape: Shape) -> Array:
        """[feature, bin of any input]: the sum of the feature times the hessian."""
        if place not in self._crossed:
            self._crossed[place] = np.zeros((shape.features.shape[1], self._offsets[-1]))
            cross_tabulate(self._bins, self._offsets, self._bins[place], self._row_hessians, self._crossed[place])
        if place not in self._multiplied or self._multiplied[place][0] is not shape:
            self._multiplied[place] = shape, shape.features @ self._crossed[place]
        return self._multiplied[place][1]

    def _refit(self) -> None:
        """Fit the weights to the rows, and take the derivatives there."""
        shapes = self._with_base(list(self.shapes))
        design = np.vstack([shape.features.astype(np.float32)[:, self._bins[at]] for at, shape in shapes.items()])
        ridges = np.concatenate([shape.ridges for shape in shapes.values()])
        start = np.zeros(len(design))
        start[-len(self._base.features)] = self.loss.intercept(self.data)
        if self.shapes:  # one step from the last fit is mostly nearer, but with rare events it can overshoot
            stepped = self._others().weights
            if self.loss.losses(self.data, raw_of(stepped, design)).sum() < self._null_loss:
                start = stepped
        self.raw = raw_of(fitted_weights(self.loss, self.data, design, ridges, start), design)
        gradients, self._row_hessians = self.loss.derivatives(self.data, self.raw)
        self._hessians = self._by_bin(self._row_hessians)
        self._moments = self._by_bin(self._row_hessians * self.raw - gradients)
        self._crossed: dict[int, Array] = {}
        self._multiplied: dict[int, tuple[Shape, Array]] = {}

    def _best_single_gain(self) -> float:
        """More than any one block saves."""
        gains = self._plain_residuals**2 / (self._hessians + tuning.RIDGE * self.noise + TINY) / 2
        return float(np.add.reduceat(gains, self._offsets[:-1]).max())

    def _span(self, place: int) -> slice:
        return slice(self._offsets[place], self._offsets[place + 1])

    def _by_bin(self, amounts: Array) -> Array:
        sums = np.zeros((1, self._offsets[-1]))
        cross_tabulate(self._bins, self._offsets, np.zeros(len(amounts), np.uint16), amounts, sums)
        return np.asarray(sums[0])


@kernel
def cross_tabulate(bins: Array, offsets: Array, own: Array, amounts: Array, sums: Array) -> None:
    """Add each row's amount to `sums` [own bin, bin of any input], once for each input of `bins` [input, row]."""
    for first in range(0, len(bins), COLUMNS_A_BATCH):  # or rows that share a bin would wait for each other
        for row in range(len(own)):
            line, amount = sums[own[row]], amounts[row]
            for place in range(first, min(first + COLUMNS_A_BATCH, len(bins))):
                line[unsigned(offsets[unsigned(place)] + bins[unsigned(place), row])] += amount
