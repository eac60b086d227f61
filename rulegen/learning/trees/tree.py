"""A grown tree, and the tests along its paths."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.conditions import Test, narrowed
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array, kernel, unsigned
from rulegen.learning.objectives.base import ListObjective
from rulegen.learning.objectives.targets import TreeTargets
from rulegen.learning.trees.arrays import LEAF, Nodes, TreeData, TreeSettings, branch_of
from rulegen.learning.trees.growing import grow


@dataclass(frozen=True)
class Tree:
    binned: BinnedColumns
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
        found = []
        pending = [0]
        while pending:
            node = pending.pop()
            if children := self.children(node):
                pending += reversed(children)
            else:
                found.append(node)
        return found

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes at each depth."""
        by_depth = np.argsort(self.nodes.depth, kind="stable")
        return np.split(by_depth, np.cumsum(np.bincount(self.nodes.depth))[:-1])

    @property
    def on_a_path(self) -> Array:
        """[node]: false for the leaves where missing values stop."""
        nodes = self.nodes
        past_last_branch = (nodes.first_child + nodes.branches)[nodes.parent[1:]]
        return np.append(True, np.arange(1, len(nodes.parent)) < past_last_branch)

    def leaves_of(self, wanted: Array, bins: Array | None = None) -> Array:
        """The leaf of each row in a mask, whether or not the tree was grown on it. Other rows bring their `bins`."""
        rows = np.flatnonzero(wanted).astype(np.uint32)
        leaves = np.zeros(len(wanted), np.uint32)
        find_leaves(self.nodes, self.binned.bins if bins is None else bins, self.binned.unordered, rows, leaves)
        return leaves[wanted].astype(int)

    def test(self, node: int) -> Test:
        """The test on the branch into a node."""
        nodes = self.nodes
        split = nodes.parent[node]
        column = int(nodes.column[split])
        branch = int(node - nodes.first_child[split])
        if self.binned.unordered[column]:
            return self.binned.subset(column, nodes.route[split] == branch)
        return self.binned.cut(column, bool(branch), nodes.low[split], nodes.high[split])

    def path(self, node: int) -> tuple[Test, ...]:
        """The tests from the root to a node, with those on one side of one column merged."""
        unknown = []
        while node > 0 and node not in self._paths:
            unknown.append(node)
            node = int(self.nodes.parent[node])
        tests = {test.side: test for test in self._paths.get(node, ())}
        for descendant in reversed(unknown):
            test = self.test(descendant)
            tests[test.side] = narrowed(tests[test.side], test) if test.side in tests else test
            self._paths[descendant] = tuple(tests.values())
        return tuple(tests.values())

    def conclusions(self, data: Dataset, objective: ListObjective) -> Array:
        """[node]: what it would conclude as a leaf. One with no rows concludes what its parent does."""
        nodes = self.nodes
        values = objective.constants_from_tallies(nodes.tally)
        if values is None:
            values = np.zeros(len(nodes.parent))
            for level, places, rows in self._rows_by_level():
                values[level] = objective.best_constants(data, places, len(level), rows)
        return np.asarray(np.where(nodes.end > nodes.start, values, values[nodes.parent]))

    def losses(self, data: Dataset, objective: ListObjective, conclusions: Array) -> Array:
        """[node]: what its own rows would lose if it were a leaf."""
        losses = objective.losses_from_tallies(self.nodes.tally)
        if losses is None:
            losses = np.zeros(len(conclusions))
            for level, places, rows in self._rows_by_level():
                by_row = objective.losses(data, conclusions[level][places], rows)
                losses[level] = np.bincount(places, by_row, len(level))
        return losses

    def _rows_by_level(self) -> Iterator[tuple[Array, Array, Array]]:
        """The nodes at each depth and, for each row that gets so far, its node's place among them and the row."""
        for level in self.levels:
            sizes = self.nodes.end[level] - self.nodes.start[level]
            places = np.repeat(np.arange(len(level)), sizes)
            skipped = self.nodes.end[level] - np.cumsum(sizes)  # rows before each node that stopped higher up
            yield level, places, self.rows[np.arange(len(places)) + skipped[places]]

    def sums(self, by_row: Array) -> Array:
        """[node]: the total over its rows."""
        running = np.append(0, np.cumsum(by_row[self.rows]))
        return np.asarray(running[self.nodes.end] - running[self.nodes.start])

    def sums_of_all(self, by_row: Array) -> Array:
        """[node]: the total over all the rows that reach it, whether or not the tree was grown on them."""
        leaves = self._leaf_of_each_row  # a tree of the real rows has none for the synthetic ones that follow them
        sums = np.bincount(leaves, by_row[: len(leaves)], len(self.nodes.parent))
        for level in self.levels[:0:-1]:
            np.add.at(sums, self.nodes.parent[level], sums[level])
        return sums

    @cached_property
    def _leaf_of_each_row(self) -> Array:
        return self.leaves_of(np.ones(self.binned.bins.shape[1], bool))

    def without_outcomes(self) -> Self:
        """With only the weights left in its tallies, which for many classes are nearly all of its memory."""
        return replace(self, nodes=self.nodes._replace(tally=self.nodes.tally[:, :1].copy()))

    def cut_back(self, to_leaves: Array) -> "Tree":
        """The tree with the nodes of a mask as leaves. What lay below them stays in the arrays, out of reach."""
        return Tree(self.binned, self.nodes._replace(column=np.where(to_leaves, LEAF, self.nodes.column)), self.rows)


# Trees that were grown elsewhere, laid over the rows and bins that a learner uses.
GivenTrees = Callable[[Dataset, BinnedColumns], Sequence[Tree]]


def tree_data(binned: BinnedColumns, targets: TreeTargets) -> TreeData:
    return TreeData(binned.bins, binned.offsets, binned.unordered, binned.feature_costs, *targets)


def grow_tree(binned: BinnedColumns, targets: TreeTargets, settings: TreeSettings) -> Tree:
    nodes, rows = grow(tree_data(binned, targets), settings)
    return Tree(binned, nodes, rows)


@kernel
def find_leaves(nodes: Nodes, bins: Array, unordered: Array, rows: Array, leaves: Array) -> None:
    """Move the listed `rows` down from the root, until `leaves` [row] holds the leaf of each. The list is used up.

    All go down one level at a time, so that the processor need not wait to see where each path ends.
    bins: [column, row]. unordered: [column].
    """
    moving = len(rows) if nodes.column[0] != LEAF else 0
    while moving:
        still_moving = 0
        for row in rows[:moving]:
            node = leaves[row]
            column = unsigned(nodes.column[node])
            child = unsigned(nodes.first_child[node] + branch_of(node, bins[column, row], unordered[column], nodes))
            leaves[row] = child
            rows[unsigned(still_moving)] = row
            still_moving += nodes.column[child] != LEAF
        moving = still_moving
