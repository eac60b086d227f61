"""The classical ways to cut a tree back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.folds import fold_numbers
from rulegen.learning.kernels import TINY, Array, kernel
from rulegen.learning.objectives.base import ListObjective
from rulegen.learning.threads import in_parallel
from rulegen.learning.trees.arrays import LEAF, Nodes
from rulegen.learning.trees.simplifying import error_bound
from rulegen.learning.trees.tree import Tree

FOLDS = 10  # as in CART
MANY_ROWS = 20_000  # with more, two folds choose the size as well

GrowOn = Callable[[Array], Tree]  # grows a tree on a mask of rows


def pessimistically_pruned(tree: Tree, keep_root: bool) -> Tree:
    """Replace each subtree that is expected to err no less than a leaf would (Quinlan, C4.5, chapter 4)."""
    nodes = tree.nodes
    cases = nodes.tally[:, 0]
    errors = cases - nodes.tally[:, 1:].max(axis=1)
    as_leaf = cases * error_bound(cases, errors)
    as_subtree = np.zeros(len(cases))
    cut = np.zeros(len(cases), bool)
    for level in reversed(tree.levels):
        cut[level] = (nodes.column[level] == LEAF) | (as_leaf[level] <= as_subtree[level] + TINY)
        np.add.at(as_subtree, nodes.parent[level], np.where(cut[level], as_leaf[level], as_subtree[level]))
    cut[0] &= not keep_root
    return tree.cut_back(cut)


@kernel
def find_links(nodes: Nodes, as_leaf: Array, links: Array, pending: Array) -> None:
    """A node's link is the loss added for each leaf removed, once the weaker links below it have gone.

    as_leaf: [node], its loss as a leaf. links: [node], filled in. pending: scratch space for a stack of nodes.
    """
    for top in range(len(links) - 1, -1, -1):
        penalty = -np.inf
        while nodes.column[top] != LEAF:
            loss_added = as_leaf[top]
            leaves_removed = -1
            pending[0] = top
            waiting = 1
            while waiting:
                waiting -= 1
                node = pending[waiting]
                if nodes.column[node] == LEAF or (node != top and links[node] <= penalty):
                    loss_added -= as_leaf[node]
                    leaves_removed += 1
                    continue
                for branch in range(max(nodes.branches[node], nodes.missing_branch[node] + 1)):
                    pending[waiting] = nodes.first_child[node] + branch
                    waiting += 1
            if loss_added / leaves_removed <= penalty:
                break
            penalty = loss_added / leaves_removed
        links[top] = max(penalty, 0.0)


def weakest_links(tree: Tree, as_leaf: Array) -> Array:
    """[node]: the penalty for a leaf at which it becomes one (Breiman et al., 1984, chapter 3)."""
    links = np.zeros(len(as_leaf))
    find_links(tree.nodes, as_leaf, links, np.empty(len(as_leaf), int))
    for level in tree.levels[1:]:
        links[level] = np.minimum(links[level], links[tree.nodes.parent[level]])
    return links


@dataclass(frozen=True)
class PruningCurve:
    """The nested subtrees that cost-complexity pruning gives, from the largest to the root alone."""

    tree: Tree
    links: Array  # [node]
    penalties: Array  # [subtree], as are the rest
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
        cut = self.links <= self.penalties[self.chosen]
        cut[0] &= not keep_root
        return self.tree.cut_back(cut)


@dataclass(frozen=True)
class _FoldTree:
    """A tree with, by node, its weakest links and what its training rows and held-out rows lose there."""

    tree: Tree
    links: Array
    training: Array
    held_out: Array
    held_out_squared: Array

    def total(self, by_node: Array, penalties: Array) -> Array:
        """At each penalty, the sum over the leaves. A node is one from its own link up to its parent's."""
        parent_links = np.append(np.inf, self.links[self.tree.nodes.parent[1:]])
        gained = np.bincount(np.searchsorted(penalties, self.links), by_node, len(penalties) + 1)
        lost = np.bincount(np.searchsorted(penalties, parent_links), by_node, len(penalties) + 1)
        return np.cumsum(gained - lost)[:-1]


def _fold_tree(data: Dataset, objective: ListObjective, grow_on: GrowOn, held_out: Array) -> _FoldTree:
    tree = grow_on(~held_out)
    values = tree.conclusions(data, objective)
    training = tree.losses(data, objective, values)
    links = weakest_links(tree, training / data.weight[~held_out].sum())
    totals = np.zeros(len(values))
    squares = np.zeros(len(values))
    rows = np.flatnonzero(held_out)
    nodes = tree.leaves_of(held_out)
    while len(rows):  # each row climbs from its leaf to the root
        losses = objective.losses(data, values[nodes], rows)
        totals += np.bincount(nodes, losses, len(values))
        squares += np.bincount(nodes, losses**2, len(values))
        rows = rows[nodes > 0]
        nodes = tree.nodes.parent[nodes[nodes > 0]]
    return _FoldTree(tree, links, training, totals, squares)


def cost_complexity_curve(data: Dataset, objective: ListObjective, grow_on: GrowOn) -> PruningCurve:
    fold = fold_numbers(data, FOLDS if len(data) <= MANY_ROWS else 2)
    held = [fold == number for number in np.unique(fold)] if fold.any() else []
    none_held = np.zeros(len(data), bool)
    whole, *parts = in_parallel(lambda rows: _fold_tree(data, objective, grow_on, rows), [none_held, *held])
    penalties = np.unique(whole.links)
    midway = np.append(np.sqrt(penalties[:-1] * penalties[1:]), np.finfo(float).max)
    weight = data.weight.sum()
    nothing = np.zeros(len(penalties))
    mean = sum((part.total(part.held_out, midway) for part in parts), nothing) / weight
    mean_square = sum((part.total(part.held_out_squared, midway) for part in parts), nothing) / weight
    return PruningCurve(
        whole.tree,
        whole.links,
        penalties,
        leaves=whole.total(1.0 * whole.tree.on_a_path, penalties).round().astype(int),
        training_loss=whole.total(whole.training, penalties) / weight,
        held_out_loss=mean,
        standard_error=np.sqrt((mean_square - mean**2).clip(0) / len(data)),
    )
