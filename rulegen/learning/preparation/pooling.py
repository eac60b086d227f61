"""Columns of many codes, such as diagnoses. Bins are too few for each code to have one, so like codes share."""

from dataclasses import replace
from math import sqrt

import numpy as np

from rulegen.learning.data.binning import MOST_NAMED, nameable
from rulegen.learning.data.columns import Column, Pooling
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.base import Objective, forest_targets
from rulegen.learning.tuning import FEW_CATEGORIES, LEAST_RELIABILITY, POOLS, RELIABILITY_ERRORS
from rulegen.model.text import plural


def with_pools(data: Dataset, objective: Objective) -> tuple[Dataset, list[str]]:
    """Pool each column in which a rule could not otherwise name every category. Also notes on those left unpooled."""
    columns = []
    notes = []
    for column in data.columns:
        rare = _rare_counts(column)
        if len(rare):
            known = np.flatnonzero(~np.isnan(column.values))
            targets = forest_targets(data, objective)
            pooling = _pooling(column, known, targets.slot[known], targets.amount[known], data.design_effect)
            column = replace(column, pooling=pooling)
        if len(rare) and not column.pooling:
            notes.append(
                f"Rules cannot name the rarest {len(rare):,} of the {len(column.categories):,} categories of "
                f"{column.name} ({plural(int(rare.sum()), 'row')}), whose outcomes differ much as by chance."
            )
        columns.append(column)
    return replace(data, columns=columns), notes


def _rare_counts(column: Column) -> Array:
    """The rows of each category that would get no bin of its own."""
    if not column.unordered or len(column.categories) <= FEW_CATEGORIES:
        return np.zeros(0, int)
    counts = np.bincount(column.codes)[: len(column.categories)]
    counts = counts[counts > 0]
    return np.asarray(counts[~nameable(counts)])


def _pooling(column: Column, rows: Array, slot: Array, amount: Array, design_effect: float) -> Pooling | None:
    """`None` unless an analysis of variance shows that the codes' outcomes differ mostly for real.

    Pools are made from the outcomes, so in any other column they would pass luck off as a pattern.
    Each of the `rows` adds its `amount` to the label numbered `slot`: 1 to its class, or its number to the only label.
    """
    codes = column.codes[rows]
    counts = np.bincount(codes, minlength=len(column.categories))
    width = int(slot.max()) + 1
    cells, cell_of_row = np.unique(codes * width + slot, return_inverse=True)  # each code with each label that it has
    code, label = np.divmod(cells, width)
    sums = np.bincount(cell_of_row, amount)
    means = sums / counts[code]

    seen = int((counts > 0).sum())
    explained = float(sums @ means)
    between = (explained - (np.bincount(slot, amount) ** 2).sum() / len(codes)) / (seen - 1)
    within = (amount @ amount - explained) / max(len(codes) - seen, 1)
    ratio = between / max(within * design_effect, TINY)
    if ratio < 1 / (1 - LEAST_RELIABILITY) or ratio - 1 < RELIABILITY_ERRORS * sqrt(2 / (seen - 1)):
        return None

    by_mean = np.lexsort((means, code))
    leading = by_mean[np.append(np.diff(code[by_mean]) > 0, True)]  # each code's commonest class, or its mean
    pools = np.full(len(counts), -1)
    pools[code[leading]] = _pool_numbers(label[leading], means[leading])
    return Pooling(pools, reliability=1 - 1 / ratio)


def _pool_numbers(labels: Array, means: Array) -> Array:
    """Codes share a pool if they have the same leading label, and a like mean both by rank and by size."""
    labels = np.unique(labels, return_inverse=True)[1]
    steps = max(POOLS // 2 // (labels.max() + 1), 1)
    shares = np.arange(1, steps) / steps
    level = np.searchsorted(np.union1d(np.quantile(means, shares), means.min() + shares * np.ptp(means)), means)
    return np.asarray(np.unique(labels * POOLS + level, return_inverse=True)[1] % MOST_NAMED)
