"""Kernels that score the ways to split a node on one column.

A tally is a row of floats: the weight of its cases, then the weight of each class (or, for squared loss,
the weighted sum of the outcomes). A histogram is a tally for each bin of each column.
"""

from math import log2
from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import BINS, MISSING, TINY, Array, inlined, kernel, lowest_bit, step

ENTROPY, GAIN_RATIO, GINI, SQUARED, ABSOLUTE, PURE, MAJORITY = range(7)
X_LOG_X = np.arange(4096) * np.log2(np.arange(4096).clip(1))
MOST_ORDERINGS = 4  # categories are sorted by their share of each of this many classes


class Cases(NamedTuple):
    """What a tree is grown on."""

    bins: Array  # [column, row]
    offsets: Array  # where each column starts in a histogram, and where the last one ends
    unordered: Array  # by column
    dearness: Array  # by column: what its gain is divided by
    slot: Array  # by row: where in a tally it counts
    amount: Array  # by row: what it adds there for each unit of weight
    weight: Array
    levels: Array  # for absolute loss, the outcome that each slot stands for
    width: int  # of a tally


class Style(NamedTuple):
    criterion: int = ENTROPY
    multiway: bool = False  # one branch for each category
    least_leaf: float = 0.0
    most_depth: int = 2**30
    tried: int = 2**30  # columns tried at a node, drawn at random where that is not all of them
    first: int = -1  # the column that the root must test
    most_enumerated: int = 0  # with up to this many categories, every subset is tried
    blanks_go_on: bool = False  # whether a missing value follows the largest branch, or stops in a leaf of its own
    seed: int = 1


# A split's gain, the entropy of its branch sizes, the bins on each side of its cut, and how many bins hold cases.
Found = tuple[float, float, int, int, int]


class Bench(NamedTuple):
    """Scratch space for one column's scan, which also holds what the scan found."""

    filled: Array  # the bins that hold cases, in the order that they are cut
    marks: Array  # a bit for each bin; all clear between uses
    marked: Array  # a bit for each word of `marks`
    keys: Array
    gains: Array  # of cutting after each of `filled`
    route: Array  # the branch of each category in the best split
    slots: Array  # those in use at this node
    known: Array
    left: Array
    right: Array


def new_bench(most_bins: int, width: int) -> Bench:
    size = max(most_bins, BINS)
    filled, slots, route = np.empty(size, np.uint32), np.zeros(width, np.uint32), np.zeros(BINS, np.uint8)
    marks, marked = np.zeros((2, size // 64 + 1), np.int64)
    keys, gains = np.empty((2, max(size, width)))
    return Bench(filled, marks, marked, keys, gains, route, slots, *np.zeros((3, width)))


@inlined
def x_log_x(x: float) -> float:
    count = np.uint32(min(max(x, 0.0), len(X_LOG_X) - 1.0))
    return X_LOG_X[count] if x == count or x < TINY else x * log2(x)


@inlined
def impurity(tally: Array, slots: Array, criterion: int, levels: Array) -> float:
    """The disorder of a tally times its weight, so that branches add up."""
    weight: float = tally[0]
    if weight < TINY:
        return 0.0
    total = 0.0
    if criterion <= GAIN_RATIO:
        for slot in slots:
            total += x_log_x(tally[slot])
        return x_log_x(weight) - total
    if criterion <= SQUARED:
        for slot in slots:
            total += tally[slot] * tally[slot]
        return weight - total / weight
    if criterion == ABSOLUTE:
        below, previous = 0.0, 0.0
        for slot in slots:  # each step between levels is crossed by the cases on its far side from the median
            total += (levels[slot] - previous) * min(below, weight - below)
            below, previous = below + tally[slot], levels[slot]
        return total
    for slot in slots:
        total = max(total, tally[slot])
    if criterion == MAJORITY:
        return weight - total
    return weight if total < weight - TINY else 0.0


@step
def fill(histogram: Array, bins: Array, rows: Array, cases: Cases) -> None:
    slot, amount, weight = cases.slot, cases.amount, cases.weight
    for row in rows:
        place, share = bins[row], weight[row]
        histogram[place, 0] += share
        histogram[place, slot[row]] += share * amount[row]


@step
def list_filled(histogram: Array, bins: Array, rows: Array, bench: Bench) -> int:
    """List the bins that hold cases. Small nodes mark theirs, so as not to look through thousands."""
    filled, marks, marked, count = bench.filled, bench.marks, bench.marked, 0
    if len(histogram) < 4 * len(rows):
        for place in range(1, len(histogram)):
            filled[count] = place
            count += histogram[place, 0] > TINY
        return count
    for row in rows:
        word = bins[row] >> 6
        marks[word] |= 1 << (bins[row] & 63)
        marked[word >> 6] |= 1 << (word & 63)
    marks[0] &= ~1
    for stretch in range(len(histogram) // 4096 + 1):
        while marked[stretch]:
            word = 64 * stretch + lowest_bit(marked[stretch])
            marked[stretch] &= marked[stretch] - 1
            while marks[word]:
                filled[count] = 64 * word + lowest_bit(marks[word])
                marks[word] &= marks[word] - 1
                count += 1
    return count


@step
def best_cut(histogram: Array, filled: Array, slots: Array, style: Style, levels: Array, bench: Bench) -> int:
    """Score a cut after each bin of `filled` into `bench.gains`, and return the best one's place, or -1."""
    known, left, right, gains = bench.known, bench.left, bench.right, bench.gains
    whole, best, best_gain = impurity(known, slots, style.criterion, levels), -1, -np.inf
    left[0] = 0.0
    for slot in slots:
        left[slot] = 0.0
    for place in range(len(filled) - 1):
        left[0] += histogram[filled[place], 0]
        right[0] = known[0] - left[0]
        for slot in slots:
            left[slot] += histogram[filled[place], slot]
            right[slot] = known[slot] - left[slot]
        gains[place] = -np.inf
        if min(left[0], right[0]) + TINY >= style.least_leaf:
            after = impurity(left, slots, style.criterion, levels) + impurity(right, slots, style.criterion, levels)
            gains[place] = whole - after
            if gains[place] > best_gain + TINY:
                best, best_gain = place, gains[place]
    return best


@step
def sort_by_keys(filled: Array, keys: Array) -> None:
    for end in range(1, len(filled)):
        item, place = filled[end], end
        while place and keys[filled[place - 1]] > keys[item]:
            filled[place] = filled[place - 1]
            place -= 1
        filled[place] = item


@step
def split_many_ways(histogram: Array, filled: Array, slots: Array, style: Style, levels: Array, bench: Bench) -> float:
    """A branch for each category here, and one more for all that are not."""
    gain, large = impurity(bench.known, slots, style.criterion, levels), 0
    for category in range(len(histogram)):
        bench.route[category] = len(filled)
    for branch in range(len(filled)):
        bench.route[filled[branch]] = branch
        gain -= impurity(histogram[filled[branch]], slots, style.criterion, levels)
        large += histogram[filled[branch], 0] + TINY >= style.least_leaf
    return gain if large >= (2 if style.criterion == GAIN_RATIO else len(filled)) else -np.inf


@step
def split_two_ways(histogram: Array, filled: Array, slots: Array, style: Style, levels: Array, bench: Bench) -> float:
    """The best subset of categories. Those not seen here go with the larger side.

    For two classes or a mean, it is a cut once the categories are sorted by outcome (Breiman et al., 1984).
    For more classes, every subset of a few categories is tried, and many are sorted by each class in turn.
    """
    best_gain, orderings, keys = -np.inf, 1, bench.keys
    several = len(slots) > 2 and len(filled) > 2 and len(levels) == 0
    every_subset = several and len(filled) <= style.most_enumerated
    if several:
        orderings = 2 ** (len(filled) - 1) - 1 if every_subset else min(len(slots), MOST_ORDERINGS)
    for ordering in range(orderings):
        rank = 0
        for category in range(1, len(histogram)):
            if histogram[category, 0] <= TINY:
                continue
            if every_subset:
                keys[category] = (ordering + 1) >> rank & 1
            elif len(levels):
                keys[category] = 0.0
                for slot in slots:
                    keys[category] += histogram[category, slot] * levels[slot] / histogram[category, 0]
            else:
                keys[category] = histogram[category, slots[ordering]] / histogram[category, 0]
            rank += 1
        sort_by_keys(filled, keys)
        cut = best_cut(histogram, filled, slots, style, levels, bench)
        if cut >= 0 and bench.gains[cut] > best_gain + TINY:
            best_gain, weight = bench.gains[cut], 0.0
            for place in range(cut + 1):
                weight += histogram[filled[place], 0]
            for category in range(len(histogram)):
                bench.route[category] = 2 * weight < bench.known[0]
            for place in range(len(filled)):
                bench.route[filled[place]] = place > cut
    return best_gain


@step
def scan(
    histogram: Array, column: int, rows: Array, tally: Array, slots: Array, cases: Cases, style: Style, bench: Bench
) -> Found:
    """The best split of a column's filled histogram, judged on the cases whose value is known."""
    filled, known = bench.filled[: list_filled(histogram, cases.bins[column], rows, bench)], bench.known
    if len(filled) < 2:
        return -np.inf, 1.0, 0, 0, len(filled)
    known[0] = tally[0] - histogram[MISSING, 0]
    for slot in slots:
        known[slot] = tally[slot] - histogram[MISSING, slot]
    spread, low, high = x_log_x(known[0]), 0, 0
    if not cases.unordered[column]:
        cut = best_cut(histogram, filled, slots, style, cases.levels, bench)
        gain, low, high, weight = bench.gains[max(cut, 0)], filled[cut], filled[cut + 1], 0.0
        if style.criterion == GAIN_RATIO:
            for place in range(cut + 1):
                weight += histogram[filled[place], 0]
            spread -= x_log_x(weight) + x_log_x(known[0] - weight)
            gain -= log2(len(filled) - 1)  # the price of choosing among so many cuts (Quinlan, 1996)
    elif style.multiway:
        gain = split_many_ways(histogram, filled, slots, style, cases.levels, bench)
        for place in filled:
            spread -= x_log_x(histogram[place, 0])
    else:
        gain, weight = split_two_ways(histogram, filled, slots, style, cases.levels, bench), 0.0
        for place in filled:
            weight += histogram[place, 0] * bench.route[place]
        spread -= x_log_x(weight) + x_log_x(known[0] - weight)
    return gain, spread, low, high, len(filled)


@step
def clear(histogram: Array, filled: Array, slots: Array) -> None:
    for slot in range(histogram.shape[1]):
        histogram[MISSING, slot] = 0.0
    for place in filled:
        histogram[place, 0] = 0.0
        for slot in slots:
            histogram[place, slot] = 0.0


@step
def list_slots(tally: Array, cases: Cases, style: Style, bench: Bench) -> int:
    """List the classes at a node, commonest first; or its outcome levels, in order."""
    count = 0
    for slot in range(1, len(tally)):
        if tally[slot] > 0 or style.criterion == SQUARED:
            bench.slots[count], bench.keys[slot] = slot, -tally[slot]
            count += 1
    if len(cases.levels) == 0:
        sort_by_keys(bench.slots[:count], bench.keys)
    return count


@kernel
def try_column(
    histogram: Array, column: int, rows: Array, tally: Array, cases: Cases, style: Style, bench: Bench
) -> tuple[Found, float]:
    """What the grower finds in one column at a node, and the disorder before the split, for showing its work."""
    slots = bench.slots[: list_slots(tally, cases, style, bench)]
    fill(histogram, cases.bins[column], rows, cases)
    found = scan(histogram, column, rows, tally, slots, cases, style, bench)
    return found, impurity(bench.known, slots, style.criterion, cases.levels)
