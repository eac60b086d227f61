"""Choosing among candidates, by stepwise regression on a quadratic model of the loss.

Each candidate is judged by what it adds to all the others, with every weight refitted. The sweep operator (Goodnight,
1979) keeps what that takes in one matrix, so a step never looks at a row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import Array, kernel
from rulegen.learning.threads import in_parallel

BLOCK = 2048  # rows that are multiplied together, which then stay in the cache
MOST_STEPS = 300  # in one round; what is left waits for the next
LEAST_PROGRESS = 1e-3  # of a candidate's penalty: a swap that saves less is rounding
TWINS = 0.999  # a squared correlation
PRECISION = 1e-5  # of a product in single precision; as a ridge, it keeps two equal candidates from both being taken


@dataclass(frozen=True)
class Quadratic:
    """Near the present fit, weights `w` on the candidates save `moments @ w - w @ gram @ w / 2` of the loss.

    The intercept is refitted throughout: it moves against the candidates' `means`.
    """

    gram: Array  # [candidate, candidate]
    moments: Array
    means: Array

    @classmethod
    def at(cls, values: Array, raw: Array, gradients: Array, hessians: Array) -> Self:
        """`values` is [candidate, row], and `raw` is the present fit, at which the derivatives were taken."""
        roots = np.sqrt(hessians)
        means = values @ (hessians / hessians.sum()).astype(values.dtype)
        response = (raw - np.average(raw, weights=hessians)) * roots - gradients / roots

        def products(rows: slice) -> tuple[Array, Array]:
            centred = values[:, rows] - means[:, None]
            centred *= roots[rows].astype(values.dtype)
            return centred @ centred.T, centred @ response[rows].astype(values.dtype)

        blocks = [slice(start, start + BLOCK) for start in range(0, len(raw), BLOCK)]
        grams, moments = zip(*in_parallel(products, blocks, worth_it=len(blocks) > 1), strict=True)
        gram = np.sum(grams, axis=0, dtype=float)
        gram[np.diag_indices_from(gram)] *= 1 + PRECISION
        return cls(gram, np.sum(moments, axis=0, dtype=float), means)

    def twins(self) -> Array:
        """[candidate, candidate]: whether two say the same. Both would be taken, to share out the ridge."""
        variances = self.gram.diagonal()
        return np.asarray(self.gram**2 > TWINS * np.outer(variances, variances))


@dataclass(frozen=True)
class Prices:
    """By candidate. One that must stay has a penalty of minus infinity, and no size."""

    penalties: Array
    sizes: Array
    signs: Array  # that its weight must have, or 0
    ridges: Array


def select(quadratic: Quadratic, prices: Prices, conflicts: Array, start: int, limits: Limits) -> tuple[Array, Array]:
    """The candidates with the least loss plus penalties, and their weights. The first `start` are in to begin with.

    `conflicts` [candidate, candidate] keeps a candidate out while those with the chosen ones add up to 1.
    """
    stepwise = _Stepwise(quadratic, prices, conflicts, limits)
    for candidate in range(start):
        stepwise.toggle(candidate)
    for _ in range(MOST_STEPS):
        if not (stepwise.drop() or stepwise.add_or_swap()):
            break
    while stepwise.drop():
        pass
    return np.flatnonzero(stepwise.chosen), stepwise.weights[stepwise.chosen]


class _Stepwise:
    def __init__(self, quadratic: Quadratic, prices: Prices, conflicts: Array, limits: Limits) -> None:
        count = len(quadratic.moments)
        self._prices = prices
        self._conflicts = conflicts
        self._limits = limits
        self._swept = np.zeros((count + 1, count + 1))
        self._swept[:count, :count] = quadratic.gram + np.diag(prices.ridges)
        self._swept[count, :count] = self._swept[:count, count] = quadratic.moments
        self._scratch = np.empty(count + 1)
        self._banned = np.zeros(count, bool)
        self.chosen = np.zeros(count, bool)
        # Views that each sweep updates. For a candidate that is out, they are the moment and variance left to it.
        self.weights = self._swept[count, :count]
        self._pivots = self._swept.diagonal()[:count]

    def toggle(self, candidate: int) -> None:
        sweep(self._swept, candidate, self._scratch)
        self.chosen[candidate] ^= True

    def _gains(self) -> Array:
        """The loss that toggling each candidate would save, which is negative for one that is in."""
        return np.asarray(self.weights**2 / self._pivots / 2)

    def drop(self) -> bool:
        """Drop a candidate that goes against its direction, or else the one that least earns its penalty."""
        wrong_way = self.chosen & (self.weights * self._prices.signs < 0)
        saved = np.where(self.chosen, self._gains() + self._prices.penalties, 0)
        saved[wrong_way] = np.inf
        worst = int(saved.argmax())
        if saved[worst] <= 0:
            return False
        self._banned[worst] = wrong_way[worst]
        self.toggle(worst)
        return True

    def add_or_swap(self) -> bool:
        """Add the candidate that gains most for its penalty, unless a swap saves more."""
        penalties, sizes, signs = self._prices.penalties, self._prices.sizes, self._prices.signs
        inside = np.flatnonzero(self.chosen & (sizes > 0))
        outside = np.flatnonzero(~self.chosen & ~self._banned)
        if not len(outside):
            return False
        gains = self._gains()
        room = self._limits.conditions - sizes[inside].sum()
        clashes = self._conflicts[self.chosen][:, outside].sum(axis=0)
        fits = (sizes[outside] <= room) & (clashes < 1) & (self.weights[outside] * signs[outside] >= 0)
        worth = fits * (len(inside) < self._limits.rules) * gains[outside] / penalties[outside]
        best = outside[worth.argmax()]
        saved_by_adding = (worth.max() - 1) * penalties[best]

        shared = self._swept[inside][:, outside]
        slopes = shared / self._pivots[inside, None]
        moments = self.weights[outside] - slopes * self.weights[inside, None]
        saved = moments**2 / (self._pivots[outside] - slopes * shared) / 2 - penalties[outside]
        saved += (gains + penalties)[inside, None]
        saved[(sizes[outside] > room + sizes[inside, None]) | (moments * signs[outside] < 0)] = 0
        saved[clashes - self._conflicts[inside][:, outside] >= 1] = 0
        if saved.max(initial=0) > max(saved_by_adding, LEAST_PROGRESS * penalties[best]):
            leaving, entering = np.unravel_index(saved.argmax(), saved.shape)
            self.toggle(inside[leaving])
            self.toggle(outside[entering])
            return True
        if saved_by_adding > 0:
            self.toggle(best)
        return bool(saved_by_adding > 0)


@kernel
def sweep(matrix: Array, pivot: int, scratch: Array) -> None:
    """Take a variable into the regression that the symmetric `matrix` holds or, if it is in, out of it again."""
    size = len(matrix)
    divisor = matrix[pivot, pivot]
    for column in range(size):
        scratch[column] = matrix[pivot, column]
    for row in range(size):
        factor = scratch[row] / divisor
        for column in range(size):
            matrix[row, column] -= factor * scratch[column]
    for column in range(size):
        matrix[pivot, column] = matrix[column, pivot] = scratch[column] / abs(divisor)
    matrix[pivot, pivot] = -1 / divisor
