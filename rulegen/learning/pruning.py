"""The classical ways to cut a tree back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rulegen.learning.growing import LEAF, Nodes
from rulegen.learning.kernels import Array, kernel
from rulegen.learning.problem import Problem, fold_numbers
from rulegen.learning.simplifying import error_bound
from rulegen.learning.threads import in_parallel
from rulegen.learning.tree import Tree

MANY_ROWS = 20_000  # with more, fewer folds choose the size as well


def pessimistically_pruned(tree: Tree, keep_root: bool) -> Tree:
    """Replace each subtree that is expected to err no less than a leaf would (Quinlan, C4.5, chapter 4)."""
    nodes = tree.nodes
    cases = nodes.tally[:, 0]
    as_leaf = cases * error_bound(cases, cases - nodes.tally[:, 1:].max(axis=1))
    below, cut = np.zeros(len(cases)), np.zeros(len(cases), bool)
    for level in reversed(tree.levels):
        cut[level] = (nodes.column[level] == LEAF) | (as_leaf[level] <= below[level] + 1e-9)
        np.add.at(below, nodes.parent[level], np.where(cut[level], as_leaf[level], below[level]))
    cut[0] &= not keep_root
    return tree.cut_back(cut)


@kernel
def find_links(nodes: Nodes, as_leaf: Array, links: Array, pending: Array) -> None:
    """A node's link is the loss added for each leaf removed, once the weaker links below it have gone."""
    for top in range(len(links) - 1, -1, -1):
        price = -np.inf
        while nodes.column[top] != LEAF:
            added, removed, waiting, pending[0] = as_leaf[top], -1, 1, top
            while waiting:
                waiting -= 1
                node = pending[waiting]
                if nodes.column[node] == LEAF or (node != top and links[node] <= price):
                    added, removed = added - as_leaf[node], removed + 1
                    continue
                for branch in range(max(nodes.branches[node], nodes.stray[node] + 1)):
                    pending[waiting] = nodes.first_child[node] + branch
                    waiting += 1
            if added / removed <= price:
                break
            price = added / removed
        links[top] = max(price, 0.0)


def weakest_links(tree: Tree, as_leaf: Array) -> Array:
    """For each node, the price of a leaf at which it becomes one (Breiman et al., 1984, chapter 3)."""
    links = np.zeros(len(as_leaf))
    find_links(tree.nodes, as_leaf, links, np.empty(len(as_leaf), int))
    for level in tree.levels[1:]:
        links[level] = np.minimum(links[level], links[tree.nodes.parent[level]])
    return links


@dataclass(frozen=True)
class Curve:
    """The nested subtrees that cost-complexity pruning gives, from the largest to the root alone."""

    tree: Tree
    links: Array
    prices: Array
    leaves: Array
    training_loss: Array  # a case, on average
    held_out_loss: Array
    standard_error: Array

    @property
    def chosen(self) -> int:
        """The smallest subtree within one standard error of the best."""
        best = self.held_out_loss.argmin()
        return int(np.flatnonzero(self.held_out_loss <= self.held_out_loss[best] + self.standard_error[best])[-1])

    def pruned(self, keep_root: bool) -> Tree:
        cut = self.links <= self.prices[self.chosen]
        cut[0] &= not keep_root
        return self.tree.cut_back(cut)


@dataclass(frozen=True)
class _Pruning:
    """A tree with, by node, its weakest links and what its training rows and held-out rows lose there."""

    tree: Tree
    links: Array
    training: Array
    held_out: Array
    held_out_squared: Array

    def total(self, by_node: Array, prices: Array) -> Array:
        """At each price, the sum over the leaves. A node is one from its own link up to its parent's."""
        until = np.append(np.inf, self.links[self.tree.nodes.parent[1:]])
        first, last = np.searchsorted(prices, self.links), np.searchsorted(prices, until)
        return np.cumsum(np.bincount(first, by_node, len(prices) + 1) - np.bincount(last, by_node, len(prices) + 1))[
            :-1
        ]


def _pruning(problem: Problem, grow_on: Callable[[Array], Tree], held_out: Array) -> _Pruning:
    tree = grow_on(~held_out)
    values = tree.conclusions(problem)
    training = tree.losses(problem, values)
    links = weakest_links(tree, training / problem.weight[~held_out].sum())
    rows, nodes, sums = np.flatnonzero(held_out), tree.leaves_of(held_out), np.zeros((2, len(values)))
    while len(rows):
        losses = problem.losses(values[nodes], rows)
        sums += [np.bincount(nodes, losses, len(values)), np.bincount(nodes, losses**2, len(values))]
        rows, nodes = rows[nodes > 0], tree.nodes.parent[nodes[nodes > 0]]
    return _Pruning(tree, links, training, *sums)


def cost_complexity_curve(problem: Problem, grow_on: Callable[[Array], Tree]) -> Curve:
    """`grow_on` grows a tree on the rows that it is given as a mask."""
    fold = fold_numbers(problem, 10 if len(problem) <= MANY_ROWS else 2)
    held = [fold == number for number in np.unique(fold)] if fold.any() else []
    whole, *parts = in_parallel(lambda rows: _pruning(problem, grow_on, rows), [fold < 0, *held])
    prices, weight = np.unique(whole.links), problem.weight.sum()
    typical = np.append(np.sqrt(prices[:-1] * prices[1:]), np.finfo(float).max)
    mean = sum((part.total(part.held_out, typical) for part in parts), 0 * prices) / weight
    square = sum((part.total(part.held_out_squared, typical) for part in parts), 0 * prices) / weight
    leaves, training = whole.total(1.0 * whole.tree.on_a_path, prices), whole.total(whole.training, prices) / weight
    error = np.sqrt((square - mean**2).clip(0) / len(problem))
    return Curve(whole.tree, whole.links, prices, leaves.round().astype(int), training, mean, error)
