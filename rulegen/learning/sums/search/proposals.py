"""Candidates for a formula: the paths of a tree, the present items split once more, and those with a part refitted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulegen.learning.data.conditions import Cut, Test
from rulegen.learning.data.rounding import sharper_cut
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.sums import tuning
from rulegen.learning.sums.items import Item, ItemValues, Term
from rulegen.learning.sums.search.scanning import Scanner
from rulegen.learning.trees.tree import Tree

Proposal = tuple[float, Item]  # with a rough idea of what it would gain, by which the most promising are picked
IMMOVABLE = 1e15  # the hessian of rows whose value is not refitted
SHARP_STEP = 40  # penalties; an item that saves more may gain from a threshold finer than the bins
NEARLY_AS_GOOD = 0.8  # the share of a term's gain at which a threshold is tried in its place
REFIT_BONUS = 3  # what a refitted item gains comes at no further penalty


class Residuals(NamedTuple):
    """Some rows, with the residual and the hessian of each."""

    rows: Array
    residuals: Array
    hessians: Array

    @classmethod
    def of(cls, covered: Array, residuals: Array, hessians: Array) -> "Residuals":
        rows = np.flatnonzero(covered)
        return (
            cls(rows, residuals, hessians) if len(rows) == len(covered) else cls(rows, residuals[rows], hessians[rows])
        )


@dataclass(frozen=True)
class Proposer:
    """For one round of the search. `residuals` and `hessians` are by row, at the present fit."""

    scanner: Scanner
    values: ItemValues
    cost: Callable[[Item], float]
    residuals: Array
    hessians: Array
    penalty: float
    most_tests: int

    def paths(self, tree: Tree) -> Iterator[Proposal]:
        """The path to every node, and the shorter ones split once more."""
        residuals = tree.sums(self.residuals)
        hessians = tree.sums(self.hessians)
        for node in np.flatnonzero(tree.on_a_path)[1:]:
            item = Item.of_path(tree.path(node))
            yield residuals[node] ** 2 / (hessians[node] + self.scanner.ridge) / 2 / self.cost(item), item
            if len(item.tests) < self.most_tests:
                yield from self.splits(item)

    def splits(self, item: Item, columns: int = 1) -> Iterator[Proposal]:
        """Within the rows that pass the item's tests: a term, and a further test, of each of the best `columns`."""
        scanner = self.scanner
        takes_term = bool(item.tests) or not item.size
        takes_test = len(item.tests) < self.most_tests
        scope = Residuals.of(self.values.covered(item.tests), self.residuals, self.hessians)
        if takes_term or (takes_test and item.term is None):
            scanner.fill(scanner.columns, *scope)
        if takes_term:
            for column, gain in self._best(scanner.terms(scanner.numbers), columns):
                candidate = replace(item, term=scanner.term(column))
                yield gain / self.cost(candidate), candidate
        if takes_test and item.term is not None:
            amounts = self.values.of_term(item.term)[scope.rows]
            scope = Residuals(scope.rows, scope.residuals * amounts, scope.hessians * amounts**2)
            scanner.fill(scanner.columns, *scope)
        if takes_test:
            for column, gain in self._best(scanner.tests(scanner.columns), columns):
                test = self._best_test(column, gain, scope)
                for candidate in item.split(test), item.split(test.opposite()):
                    yield gain / self.cost(candidate), candidate

    def subgroups(self, test: Test) -> Iterator[Proposal]:
        """The categories on each side of a test, split again, which cannot cut across it."""
        column = np.array([test.column])
        for side in test, test.opposite():
            self.scanner.fill(column, *Residuals.of(self.values.covered((side,)), self.residuals, self.hessians))
            for place, gain in self._best(self.scanner.tests(column), 1):
                within = self.scanner.test(place)
                for each in within, within.opposite():
                    yield gain, Item.of_path((side,)).split(each)

    def refits(self, item: Item, weight: float, values: Array) -> Iterator[Proposal]:
        """The item with one test dropped or moved, or with its term refitted. `values` are its own, by row."""
        contribution = weight * values.astype(float)
        contribution -= contribution @ self.hessians / self.hessians.sum()
        residuals = self.residuals + self.hessians * contribution  # as if the item were gone
        present = (residuals @ contribution) ** 2 / (self.hessians @ contribution**2 + TINY) / 2
        if item.tests:
            yield from self._other_tests(item, residuals, present)
        if isinstance(item.term, Term):
            yield from self._other_terms(item, item.term, residuals, present)

    def _other_tests(self, item: Item, residuals: Array, present: float) -> Iterator[Proposal]:
        all_residual = residuals.sum()
        all_hessian = self.hessians.sum()
        amounts = 1 if item.term is None else self.values.of_term(item.term)
        residuals = residuals * amounts
        hessians = self.hessians * amounts**2
        for test in item.tests:
            shorter = item.without(test)
            scope = Residuals.of(self.values.covered(shorter.tests), residuals, hessians)
            residual = scope.residuals.sum()
            hessian = scope.hessians.sum()
            # The rows outside a constant item move with the intercept. Those outside a centred term stay put.
            others = (0.0, IMMOVABLE) if item.term else (all_residual - residual, max(all_hessian - hessian, 0.0))
            gain = residual**2 / (hessian + self.scanner.ridge) / 2
            gain += others[0] ** 2 / (others[1] + self.scanner.ridge) / 2
            if shorter.size and present - gain < REFIT_BONUS * self.penalty:
                yield self.penalty, shorter
            column = np.array([test.column])
            self.scanner.fill(column, *scope)
            if (gain := self.scanner.tests(column, *others).max()) > 0:
                moved = self._best_test(test.column, gain, scope, others)
                if moved != test:
                    yield self._promise(gain - present), item.moved(test, moved)

    def _other_terms(self, item: Item, term: Term, residuals: Array, present: float) -> Iterator[Proposal]:
        """With new ends, or with a threshold in its place."""
        scope = Residuals.of(self.values.covered(item.tests), residuals, self.hessians)
        column = np.array([term.column])
        self.scanner.fill(column, *scope)
        if (gain := self.scanner.terms(column).max()) > 0:
            refitted = self.scanner.term(term.column)
            if (refitted.low, refitted.high) != (term.low, term.high):
                yield self._promise(gain - present), replace(item, term=refitted)
        if not item.tests and (gain := self.scanner.tests(column).max()) > NEARLY_AS_GOOD * present:
            yield self.penalty, Item.of_path((self._best_test(term.column, gain, scope),))

    def _best_test(self, column: int, gain: float, scope: Residuals, others: tuple[float, float] = (0.0, 0.0)) -> Test:
        """The test that the scanner found. Where the outcome jumps, its threshold is sought inside the bins too."""
        test = self.scanner.test(column)
        binning = self.scanner.binned.binnings[column]
        if not (isinstance(test, Cut) and binning.coarse and gain > SHARP_STEP * self.penalty):
            return test
        passes = self.values.covered((test,))[scope.rows]
        residual = scope.residuals @ passes
        hessian = scope.hessians @ passes
        inside = residual / hessian
        outside = (scope.residuals.sum() - residual + others[0]) / (scope.hessians.sum() - hessian + others[1])
        gains = (inside - outside) * (scope.residuals - scope.hessians * (inside + outside) / 2)
        return sharper_cut(test, self.values.columns[column].at(scope.rows), binning, gains)

    def _promise(self, improvement: float) -> float:
        return REFIT_BONUS * max(improvement, 0) + tuning.LEAST_GAIN * self.penalty

    def _best(self, gains: Array, most: int) -> list[tuple[int, float]]:
        best = np.argsort(-gains / self.scanner.binned.test_sizes, kind="stable")[:most].tolist()
        return [(column, gains[column]) for column in best if gains[column] > tuning.LEAST_GAIN * self.penalty]
