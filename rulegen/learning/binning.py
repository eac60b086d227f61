"""Columns cut into bins, which is all that trees and the search for rules look at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.learning.columns import Column, Cut, Subset
from rulegen.learning.decimals import shortest_between
from rulegen.learning.kernels import BINS, MISSING, Array
from rulegen.learning.problem import Problem
from rulegen.learning.threads import in_parallel


@dataclass(frozen=True)
class Binning:
    """Bin `b` holds the values from `bottoms[b - 1]` to `tops[b - 1]`. Rare categories share one more bin."""

    bottoms: Array
    tops: Array
    unnamed: int = 0  # the bin of the rare categories, if there are any

    @property
    def size(self) -> int:
        return 1 + len(self.tops) + bool(self.unnamed)

    @cached_property
    def coarse(self) -> bool:
        """Whether any bin holds several values."""
        return bool((self.bottoms != self.tops).any())


def _binned(column: Column, most: int | None, interest: Array) -> tuple[Binning, Array]:
    order = np.argsort(column.values) if not np.isnan(column.values).any() else _known_in_order(column.values)
    ordered = column.values[order]
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], len(ordered) > 0)[: len(ordered)])
    if most and len(ends) > most and not column.unordered:
        ends = ends[_chosen_ends(ends, interest[order], most)]
    counts = np.diff(ends, prepend=-1)
    named = np.ones(len(ends), bool)
    if column.unordered:
        named = counts >= (min(len(counts) // 10, 5) if len(counts) > 20 else 1)  # among many, a few cases are luck
        named[np.argsort(-counts, kind="stable")[BINS - 2 :]] = False
    unnamed = 0 if named.all() else int(named.sum()) + 1
    bins = np.full(len(column.values), MISSING, np.uint8 if named.sum() < BINS - 1 else np.uint32)
    bins[order] = np.repeat(np.where(named, np.cumsum(named), unnamed).astype(bins.dtype), counts)
    return Binning(ordered[ends - counts + 1][named], ordered[ends][named], unnamed), bins


def _chosen_ends(ends: Array, interest: Array, most: int) -> Array:
    """Half of the bins share out the interest, half the distinct values; a few more halve each tail again and again."""
    shares, running = (np.arange(most // 2) + 0.5) / (most // 2), np.cumsum(interest)
    by_interest = np.searchsorted(running[ends], shares * running[-1]) - 1
    tail = 2 ** np.arange(1, int(np.log2(len(ends) / most)) + 1) - 1
    chosen = [by_interest.clip(0), (shares * len(ends)).astype(int), tail, len(ends) - 2 - tail, [len(ends) - 1]]
    return np.unique(np.concatenate(chosen))


def _known_in_order(values: Array) -> Array:
    """Sorting is several times slower with a NaN in the array."""
    known = np.flatnonzero(~np.isnan(values))
    return known[np.argsort(values[known])]


@dataclass(frozen=True)
class Grid:
    """Some of a problem's columns in bins. Tests name a column by its place in the problem, not in the grid."""

    places: list[int]
    columns: list[Column]
    binnings: list[Binning]
    bins: Array  # [column, row]

    @cached_property
    def offsets(self) -> Array:
        return np.cumsum([0, *(binning.size for binning in self.binnings)])

    @cached_property
    def unordered(self) -> Array:
        return np.array([column.unordered for column in self.columns], bool)

    @cached_property
    def dearness(self) -> Array:
        return np.array([column.dearness for column in self.columns], float)

    def keeping(self, kept: list[int]) -> "Grid":
        places, columns = [self.places[k] for k in kept], [self.columns[k] for k in kept]
        return Grid(places, columns, [self.binnings[k] for k in kept], self.bins[kept])

    def cut(self, column: int, above: bool, low: int, high: int) -> Cut:
        """The test that parts bin `low` from bin `high`."""
        top, bottom = float(self.binnings[column].tops[low - 1]), float(self.binnings[column].bottoms[high - 1])
        return Cut(self.places[column], above, threshold_between(self.columns[column], top, bottom))

    def subset(self, column: int, passing: Array) -> Subset:
        """The test that a column's `passing` bins make up."""
        binning = self.binnings[column]
        excluded = bool(binning.unnamed and passing[binning.unnamed])
        listed = binning.tops[passing[1 : len(binning.tops) + 1].astype(bool) != excluded]
        return Subset(self.places[column], frozenset(listed.astype(int).tolist()), excluded)


def threshold_between(column: Column, low: float, high: float) -> float:
    return shortest_between(low, high) if column.kind == "number" else (low + high - 1) // 2


def grid_for(problem: Problem, most: int | None = None) -> Grid:
    """About `most` bins for an ordered column, else one for each value. Bins are finest round unusual outcomes."""
    columns, truth = problem.columns, problem.truth
    if problem.power:
        interest = np.abs(truth - np.median(truth))
        interest += interest.mean()
    else:
        interest = 1 / np.bincount(truth)[truth]
    binned = in_parallel(lambda column: _binned(column, most, interest), columns, worth_it=len(truth) > 5000)
    bins = np.array([bins for _, bins in binned], None if binned else np.uint8).reshape(len(columns), len(truth))
    return Grid(list(range(len(columns))), columns, [binning for binning, _ in binned], bins)
