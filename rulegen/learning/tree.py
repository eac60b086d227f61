"""A grown tree, and the tests along its paths."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rulegen.learning.binning import Grid
from rulegen.learning.columns import Test, narrowed
from rulegen.learning.growing import LEAF, Nodes, add_beliefs, grow
from rulegen.learning.kernels import Array
from rulegen.learning.problem import CLASSES, SQUARED_ERROR, Problem, centres
from rulegen.learning.splitting import Cases, Style

MOST_LEVEL_CELLS = 2**21  # absolute loss is exact while rows times distinct outcomes stay below this
FEWEST_LEVELS = 16


def cases_for(grid: Grid, truth: Array, weight: Array, classes: int, power: int) -> Cases:
    ones, levels = np.ones(len(truth)), np.zeros(0)
    slot, amount = (truth if power == CLASSES else 0 * ones), ones
    if power == SQUARED_ERROR:
        amount = standardised(truth)
    elif power != CLASSES:
        slot, levels = _levels(standardised(truth))
    width = 1 + max(classes, len(levels) - 1, 1)
    slot = (slot + 1).astype(np.uint32)
    return Cases(grid.bins, grid.offsets, grid.unordered, grid.dearness, slot, amount, weight, levels, width)


def standardised(numbers: Array) -> Array:
    """Kernels ignore tiny differences, so the unit of an outcome must not matter."""
    scaled = numbers / (np.abs(numbers).max() or 1)
    return np.asarray((scaled - scaled.mean()) / (scaled.std() or 1))


def _levels(numbers: Array) -> tuple[Array, Array]:
    """A median needs a count for each outcome. Where there are too many, neighbours share a level."""
    levels, slot = np.unique(numbers, return_inverse=True)
    if len(levels) > (most := max(MOST_LEVEL_CELLS // len(numbers), FEWEST_LEVELS)):
        edges = np.quantile(numbers, np.arange(1, most) / most)
        slot = np.unique(np.searchsorted(edges, numbers), return_inverse=True)[1]
        levels = np.bincount(slot, numbers) / np.bincount(slot)
    return slot, np.append(0.0, levels)


@dataclass(frozen=True)
class Tree:
    grid: Grid
    nodes: Nodes
    rows: Array  # those that it was grown on, in the order of its leaves
    _paths: dict[int, tuple[Test, ...]] = field(default_factory=dict, repr=False)

    def rows_at(self, node: int) -> Array:
        return self.rows[self.nodes.start[node] : self.nodes.end[node]]

    def children(self, node: int) -> range:
        first = self.nodes.first_child[node]
        return range(0) if self.nodes.column[node] == LEAF else range(first, first + self.nodes.branches[node])

    @cached_property
    def leaves(self) -> list[int]:
        """From the first branch to the last."""
        found, pending = [], [0]
        while pending:
            if children := self.children(node := pending.pop()):
                pending += reversed(children)
            else:
                found.append(node)
        return found

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes at each depth."""
        return np.split(np.argsort(self.nodes.depth, kind="stable"), np.cumsum(np.bincount(self.nodes.depth))[:-1])

    @property
    def on_a_path(self) -> Array:
        """By node: false for the leaves where missing values stop."""
        nodes = self.nodes
        return np.append(True, np.arange(1, len(nodes.parent)) < (nodes.first_child + nodes.branches)[nodes.parent[1:]])

    def leaves_of(self, wanted: Array) -> Array:
        """The leaf of each wanted row of the grid, whether or not the tree was grown on it."""
        numbers, leaves = np.arange(len(self.nodes.parent), dtype=float)[:, None], np.zeros((len(wanted), 1))
        add_beliefs(self.nodes, self.grid.bins, self.grid.unordered, wanted, numbers, leaves)
        return np.asarray(leaves[wanted, 0], int)

    def test(self, node: int) -> Test:
        """The test on the branch into a node."""
        nodes = self.nodes
        split = nodes.parent[node]
        column, branch = int(nodes.column[split]), int(node - nodes.first_child[split])
        if self.grid.unordered[column]:
            return self.grid.subset(column, nodes.route[split] == branch)
        return self.grid.cut(column, bool(branch), nodes.low[split], nodes.high[split])

    def path(self, node: int) -> tuple[Test, ...]:
        """The tests from the root to a node, with those on one side of one column merged."""
        unknown = []
        while node > 0 and node not in self._paths:
            unknown.append(node)
            node = int(self.nodes.parent[node])
        tests = {test.side: test for test in self._paths.get(node, ())}
        for step in reversed(unknown):
            test = self.test(step)
            tests[test.side] = narrowed(tests[test.side], test) if test.side in tests else test
            self._paths[step] = tuple(tests.values())
        return tuple(tests.values())

    def conclusions(self, problem: Problem) -> Array:
        """What each node would conclude as a leaf. One with no cases concludes what its parent does."""
        nodes, filled = self.nodes, self.nodes.end > self.nodes.start
        if problem.power == CLASSES:
            counts = nodes.tally[:, 1:]
            if problem.costs is not None:  # the tallies are of stakes, which already hold each class's mean cost
                counts = -counts @ (problem.costs / problem.costs.sum(axis=1, keepdims=True))
            values = counts.argmax(axis=1).astype(float)
        else:
            values = np.zeros(len(filled))
            for level, places, rows in self._rows_by_level():
                values[level] = centres(places, len(level), problem.truth[rows], problem.weight[rows], problem.power)
        return np.asarray(np.where(filled, values, values[nodes.parent]))

    def losses(self, problem: Problem, values: Array) -> Array:
        """What each node's own rows would lose if it concluded its value."""
        if problem.power == CLASSES and problem.costs is None:
            return np.asarray(self.nodes.tally[:, 0] - self.nodes.tally[:, 1:].max(axis=1))
        losses = np.zeros(len(values))
        for level, places, rows in self._rows_by_level():
            losses[level] = np.bincount(places, problem.losses(values[level][places], rows), len(level))
        return losses

    def _rows_by_level(self) -> Iterator[tuple[Array, Array, Array]]:
        """The nodes at each depth and, for each row that gets so far, its node's place among them and the row."""
        for level in self.levels:
            sizes = self.nodes.end[level] - self.nodes.start[level]
            places = np.repeat(np.arange(len(level)), sizes)
            yield level, places, self.rows[np.arange(len(places)) + (self.nodes.end[level] - np.cumsum(sizes))[places]]

    def sums(self, by_row: Array) -> Array:
        """The total at each node."""
        running = np.append(0, np.cumsum(by_row[self.rows]))
        return np.asarray(running[self.nodes.end] - running[self.nodes.start])

    def cut_back(self, to_leaves: Array) -> "Tree":
        """The tree with the marked nodes as leaves. What lay below them stays in the arrays, out of reach."""
        return Tree(self.grid, self.nodes._replace(column=np.where(to_leaves, LEAF, self.nodes.column)), self.rows)


def tree_on(grid: Grid, cases: Cases, style: Style) -> Tree:
    return Tree(grid, *grow(cases, style))
