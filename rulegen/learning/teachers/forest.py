"""A random forest as the teacher (Breiman, 2001).

It softens each label with the prediction of the trees that never saw the row, and labels synthetic rows between the
real ones, which show where a threshold belongs.
"""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.sampling import bootstrap, random_stream
from rulegen.learning.kernels import MISSING, Array, kernel
from rulegen.learning.objectives.base import ListObjective, forest_targets
from rulegen.learning.objectives.targets import ENTROPY, SQUARED, standardised
from rulegen.learning.teachers.base import SoftLabels
from rulegen.learning.threads import in_parallel
from rulegen.learning.trees.arrays import LEAF, TreeSettings
from rulegen.learning.trees.tree import Tree, grow_tree
from rulegen.learning.tuning import (
    BLEND,
    CLEAR_SKILL,
    FEWEST_TREES,
    FILLED_ROWS,
    FOREST_WORK,
    JITTER,
    LEAST_SKILL,
    MOST_COLUMNS,
    MOST_LEAVES,
    MOST_SYNTHETIC,
    MOST_TREES,
    NEIGHBOURS,
    NO_FOREST,
    SCREENING_TREES,
    SWAPPED,
    SYNTHETIC_WEIGHT,
    TRUSTED_ROWS,
)


def forest_labels(data: Dataset, binned: BinnedColumns, objective: ListObjective) -> SoftLabels:
    """The forest and its synthetic rows fade out as independent real cases take their place."""
    trees = round(min(MOST_TREES, FOREST_WORK / len(data) ** 0.5) * min(1, 2 * (1 - data.units / NO_FOREST)))
    if trees < FEWEST_TREES:
        return SoftLabels(binned.bins, labels_of(data, objective), data.weight)
    forest = Forest(data, binned, objective, trees)
    synthetic = round(min(FILLED_ROWS - data.units, MOST_SYNTHETIC * data.units))
    soft = forest.soft_labels()
    return forest.with_synthetic_rows(soft, synthetic) if synthetic > 0 else soft


def labels_of(data: Dataset, objective: ListObjective) -> Array:
    """[row, label]: the outcomes in a form that can be averaged."""
    if objective.classes:
        return np.asarray(np.eye(len(objective.classes))[data.outcome])
    return standardised(data.outcome)[:, None]


class LeafMeans(NamedTuple):
    """The mean labels of a tree's leaves, less the zeros, which with many classes are nearly all of them."""

    starts: Array  # [node + 1]: where each node's entries start
    labels: Array  # [entry]: which label
    means: Array  # [entry]


class ForestTree(NamedTuple):
    tree: Tree
    leaf_means: LeafMeans


class Forest:
    def __init__(
        self, data: Dataset, binned: BinnedColumns, objective: ListObjective, size: int, max_features: int | None = None
    ) -> None:
        self.data = data
        self.binned = binned
        self.objective = objective
        self.trust = min(1, data.units / TRUSTED_ROWS)
        self.targets = forest_targets(data, objective)
        # Breiman's advice for classification, and for regression with slightly smaller leaves.
        columns = len(binned.columns)
        criterion, tried, min_leaf = (ENTROPY, sqrt(columns), 1) if objective.classes else (SQUARED, columns / 3, 3)
        self.settings = TreeSettings(
            criterion,
            min_leaf=float(max(min_leaf, len(data) // MOST_LEAVES // (self.targets.width - 1))),
            max_features=max_features or max(2, round(tried)),
            missing_follows_largest=True,
        )
        self.members = in_parallel(self._member, range(size))

    def _member(self, seed: int) -> ForestTree:
        drawn = bootstrap(self.data, 1 + seed)
        tree = grow_tree(self.binned, self.targets._replace(weight=drawn), self.settings._replace(seed=seed))
        tally = tree.nodes.tally
        leaves, labels = np.nonzero((tally[:, 1:] != 0) & (tree.nodes.column == LEAF)[:, None])
        starts = np.searchsorted(leaves, np.arange(len(tally) + 1))
        leaf_means = LeafMeans(starts, labels.copy(), tally[leaves, 1 + labels] / tally[leaves, 0])
        return ForestTree(tree.without_outcomes(), leaf_means)

    def predictions(self, bins: Array, out_of_bag: bool = False) -> tuple[Array, Array]:
        """The sum of the trees' predictions [row, label], and how many trees were asked [row]."""
        rows = bins.shape[1]

        def ask(members: list[ForestTree]) -> tuple[Array, Array]:
            total = np.zeros((rows, self.targets.width - 1))
            asked = np.zeros(rows)
            for tree, leaf_means in members:
                wanted = np.ones(rows, bool)
                if out_of_bag:
                    wanted[tree.rows] = False
                add_predictions(leaf_means, np.flatnonzero(wanted), tree.leaves_of(wanted, bins), total)
                asked += wanted
            return total, asked

        # Two halves, however many threads there are, so that the sums always come out the same.
        (total, asked), (other_total, other_asked) = in_parallel(ask, [self.members[::2], self.members[1::2]])
        total += other_total
        return total, asked + other_asked

    def soft_labels(self) -> SoftLabels:
        labels = labels_of(self.data, self.objective)
        out_of_bag, asked = self.predictions(self.binned.bins, out_of_bag=True)
        out_of_bag /= asked.clip(1)[:, None]
        out_of_bag[asked == 0] = labels[asked == 0]
        skill = max(_skill(out_of_bag, labels) / self.data.design_effect**0.5, LEAST_SKILL)
        return SoftLabels(
            self.binned.bins,
            labels + BLEND * self.trust * (out_of_bag - labels),
            self.data.weight,
            noise=self.objective.label_losses(self.data, out_of_bag),
            penalty_factor=1 + self.trust**2 * (CLEAR_SKILL / skill) ** 2,
        )

    def with_synthetic_rows(self, soft: SoftLabels, count: int) -> SoftLabels:
        """Each mixes two similar real rows, as in MUNGE (Buciluă, Caruana and Niculescu-Mizil, 2006)."""
        random = random_stream()
        own, other = self._neighbours(count, random)
        swapped = random.integers(256, size=(len(soft.bins), len(own)), dtype=np.uint8) < 256 * SWAPPED
        bins = np.ascontiguousarray(np.where(swapped, soft.bins.take(other, axis=1), soft.bins.take(own, axis=1)))
        for column in np.flatnonzero(~self.binned.unordered):
            last = self.binned.binnings[column].size - 1
            shifted = (bins[column] + random.normal(size=len(own)) * JITTER * last).round().clip(1, last)
            bins[column] = np.where(bins[column] == MISSING, MISSING, shifted)
        total, asked = self.predictions(bins)
        rows = len(soft.weight)
        share = self.trust * min(SYNTHETIC_WEIGHT, len(own) / self.data.units)
        synthetic_weight = soft.weight[own] * share * rows / soft.weight[own].sum()
        return replace(
            soft,
            bins=np.hstack([soft.bins, bins]),
            labels=np.vstack([soft.labels, total / asked[:, None]]),
            weight=np.append(soft.weight, synthetic_weight) / (1 + share),
        )

    def _neighbours(self, count: int, random: np.random.Generator) -> Array:
        """[2, pair]: about `count` pairs of rows that lie near each other in some tree."""
        pairs = []
        for tree, _ in self.members:
            places = random.integers(len(tree.rows), size=count // len(self.members) + 1)
            steps = random.integers(-NEIGHBOURS, NEIGHBOURS + 1, size=len(places))
            pairs.append(tree.rows[[places, (places + steps).clip(0, len(tree.rows) - 1)]])
        return np.concatenate(pairs, axis=1)


def _skill(predicted: Array, labels: Array) -> float:
    """How far predictions for unseen rows go with their labels, in standard errors: about 0 where all is noise."""
    predicted = predicted - predicted.mean(axis=0)
    labels = labels - labels.mean(axis=0)
    by_chance = np.sqrt(((predicted.T @ predicted) * (labels.T @ labels)).sum() / len(labels))
    return float((predicted * labels).sum() / (by_chance or 1))


@kernel
def add_predictions(leaf_means: LeafMeans, rows: Array, leaves: Array, total: Array) -> None:
    """Add to the `total` [row, label] of each of the listed `rows` the mean labels of its leaf, listed likewise."""
    for place in range(len(rows)):
        leaf = leaves[place]
        for entry in range(leaf_means.starts[leaf], leaf_means.starts[leaf + 1]):
            total[rows[place], leaf_means.labels[entry]] += leaf_means.means[entry]


def screened(data: Dataset, objective: ListObjective, plain: Tree) -> BinnedColumns:
    """The columns on which a `plain` tree and a few random ones split the most rows."""
    binned = plain.binned
    forest = Forest(data, binned, objective, SCREENING_TREES, max_features=len(binned.columns) // 4)
    use = np.zeros(len(binned.columns))
    for tree in (plain, *(member.tree for member in forest.members)):
        splits = tree.nodes.column != LEAF
        use += np.bincount(tree.nodes.column[splits], tree.nodes.tally[splits, 0], len(use))
    return binned.keeping(sorted(np.argsort(-use, kind="stable")[:MOST_COLUMNS].tolist()))
