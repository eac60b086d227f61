"""A grown tree's nodes, and the tests that each could have made, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.learning.data.conditions import Test
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.targets import GAIN_RATIO
from rulegen.learning.trees.arrays import LEAF, SplitBuffer
from rulegen.learning.trees.classical import TreeLearner
from rulegen.learning.trees.splitting import try_column
from rulegen.learning.trees.tree import Tree, tree_data
from rulegen.model import Condition

MOST_CUTS = 24  # a column with more shows only its best


@dataclass(frozen=True)
class Branch:
    """Some cases. `disorder` is their entropy in bits or, for a number, the mean loss of `prediction`."""

    condition: Condition | None
    cases: int
    counts: dict[str, int]
    prediction: str | float
    disorder: float


@dataclass(frozen=True)
class Candidate:
    """A test that a node could make, scored on the cases whose value is known.

    `gain` is how much less disorder a case has after it, by the tree's criterion; `remaining`, how much it still has.
    `cuts` counts the thresholds that it stands for as their best.
    """

    column: str
    branches: tuple[Branch, ...]
    gain: float
    remaining: float
    gain_ratio: float | None
    chosen: bool
    cuts: int = 1

    @property
    def pure(self) -> int:
        """The cases in branches of one class."""
        return sum(branch.cases for branch in self.branches if len(branch.counts) == 1)

    @property
    def majority(self) -> int:
        """The cases that a vote in each branch gets right."""
        return sum(max(branch.counts.values(), default=0) for branch in self.branches)


@dataclass(frozen=True)
class Grown:
    """A tree, with all that it was grown from."""

    tree: Tree
    learner: TreeLearner

    def branch(self, test: Test | None, rows: Array, value: float | None = None) -> Branch:
        data = self.learner.data
        objective = self.learner.objective
        condition = test.condition(data.columns) if test else None
        value = objective.best_constant(data, rows) if value is None else value
        weight = data.weight[rows].sum() or 1
        if not objective.classes:
            return Branch(condition, len(rows), {}, value, float(objective.losses(data, value, rows).sum() / weight))
        counts = np.bincount(data.outcome[rows])
        shares = np.bincount(data.outcome[rows], data.weight[rows])[counts > 0] / weight
        named = {objective.classes[place]: int(counts[place]) for place in np.flatnonzero(counts)}
        entropy = float(np.sum(shares * np.log2(1 / shares)))
        return Branch(condition, len(rows), named, objective.classes[int(value)], entropy)

    @cached_property
    def values(self) -> Array:
        return self.tree.conclusions(self.learner.data, self.learner.objective)

    def node(self, number: int) -> "Node":
        test = self.tree.test(number) if number else None
        branch = self.branch(test, self.tree.rows_at(number), float(self.values[number]))
        return Node(**vars(branch), grown=self, number=number)


@dataclass(frozen=True, repr=False)
class Node(Branch):
    """The cases that reach one place in a tree, with the test that it makes and those that it could have made."""

    grown: Grown
    number: int

    @property
    def column(self) -> str | None:
        """What the node tests, or `None` for a leaf."""
        column = self.grown.tree.nodes.column[self.number]
        return None if column == LEAF else self.grown.tree.binned.columns[column].name

    @property
    def depth(self) -> int:
        return int(self.grown.tree.nodes.depth[self.number])

    @cached_property
    def children(self) -> tuple["Node", ...]:
        return tuple(map(self.grown.node, self.grown.tree.children(self.number)))

    def walk(self, depth: float = np.inf) -> Iterator["Node"]:
        """This node and those below it, each before its children, down to a depth."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children if node.depth < depth else ())

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        """The tests that the node could have made, in the order of the table's columns."""
        columns = np.argsort(self.grown.tree.binned.places).tolist()
        return tuple(candidate for column in columns for candidate in self._candidates(column))

    def _candidates(self, column: int) -> Iterator[Candidate]:
        tree = self.grown.tree
        learner = self.grown.learner
        binned = tree.binned
        rows = tree.rows_at(self.number)
        tally = tree.nodes.tally[self.number]
        histogram = np.zeros((binned.binnings[column].size, len(tally)))
        buffer = SplitBuffer.empty(*histogram.shape)
        data = tree_data(binned, learner.targets)
        starts = np.zeros(len(binned.columns), np.uint32)
        split, before = try_column(histogram, np.array([column]), starts, rows, tally, data, learner.settings, buffer)
        best_gain, split_entropy, low, _, filled = split
        if best_gain == -np.inf:
            return
        bins = buffer.filled[:filled].tolist()

        def candidate(tests: list[Test], gain: float, best: bool = True, cuts: int = 1) -> Candidate:
            parts = [(test, rows[test.passes(learner.data.columns)[rows]]) for test in tests]
            branches = tuple(self.grown.branch(test, part) for test, part in parts if len(part))
            ratio = gain / split_entropy if learner.settings.criterion == GAIN_RATIO and best else None
            if power := learner.objective.power:
                gain *= learner.data.outcome.std() ** power  # the grower works in standard deviations
                remaining = float(np.average([b.disorder for b in branches], weights=[b.cases for b in branches]))
            else:
                remaining = max(0.0, (before - gain) / buffer.known[0])
            chosen = best and bool(tree.nodes.column[self.number] == column)
            return Candidate(binned.columns[column].name, branches, gain / tally[0], remaining, ratio, chosen, cuts)

        if binned.unordered[column]:
            ways = np.unique(buffer.route[bins])
            yield candidate([binned.subset(column, buffer.route == way) for way in ways], best_gain)
            return
        allowed = [place for place in range(filled - 1) if buffer.gains[place] > -np.inf]
        shows_all = len(allowed) <= MOST_CUTS
        for place in allowed if shows_all else [bins.index(low)]:
            sides: list[Test] = [binned.cut(column, above, bins[place], bins[place + 1]) for above in (False, True)]
            penalised = buffer.gains[place] + best_gain - buffer.gains[bins.index(low)]
            yield candidate(sides, penalised, best=bins[place] == low, cuts=1 if shows_all else len(allowed))
