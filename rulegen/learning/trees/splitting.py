"""Kernels that find the best split of a node on one column.

Throughout, `histogram` is [bin, slot], with a tally for each bin of the column; `bins` is [row]; `rows` lists the
node's rows; `filled` lists the bins that hold some; `slots` lists those of a tally that are in use at the node.
"""

from math import log2

import numpy as np

from rulegen.learning.kernels import MISSING, TINY, Array, add_pair, inlined, kernel, lowest_bit, step
from rulegen.learning.objectives.targets import GAIN_RATIO, SQUARED
from rulegen.learning.trees.arrays import SplitBuffer, TreeData, TreeSettings
from rulegen.learning.trees.impurity import X_LOG_X, impurity, squared_error, x_log_x, x_log_x_of_parts

MOST_ORDERINGS = 4  # categories are sorted by their share of each of this many classes

# A split's gain, the entropy of its branch sizes, the bins on each side of its cut, and how many bins hold rows.
Split = tuple[float, float, int, int, int]


@step
def fill(histograms: Array, columns: Array, starts: Array, rows: Array, data: TreeData) -> None:
    """Fill the histograms of several `columns`, which lie in one array at `starts` [column].

    Taken alone, a column whose rows share a bin would make each addition wait for the last.
    """
    for row in rows:
        weight = data.weight[row]
        amount = weight * data.amount[row]
        slot = data.slot[row]
        if histograms.shape[1] == 2:
            for column in columns:
                add_pair(histograms, starts[column] + data.bins[column, row], weight, amount)
        else:
            for column in columns:
                bin = starts[column] + data.bins[column, row]
                histograms[bin, 0] += weight
                histograms[bin, slot] += amount


@step
def clear(histogram: Array, filled: Array, slots: Array) -> None:
    for slot in range(histogram.shape[1]):
        histogram[MISSING, slot] = 0.0
    for bin in filled:
        histogram[bin, 0] = 0.0
        for slot in slots:
            histogram[bin, slot] = 0.0


@step
def sort_by_keys(items: Array, keys: Array) -> None:
    """Insertion sort of a few `items`, each of which is a place in `keys`."""
    for end in range(1, len(items)):
        item = items[end]
        place = end
        while place and keys[items[place - 1]] > keys[item]:
            items[place] = items[place - 1]
            place -= 1
        items[place] = item


@step
def list_slots(tally: Array, data: TreeData, settings: TreeSettings, buffer: SplitBuffer) -> int:
    """List in `buffer.slots` the classes at a node, commonest first, or its outcome levels in order. Count them."""
    count = 0
    for slot in range(1, len(tally)):
        if tally[slot] > 0 or settings.criterion == SQUARED:
            buffer.slots[count] = slot
            buffer.keys[slot] = -tally[slot]
            count += 1
    if len(data.levels) == 0:
        sort_by_keys(buffer.slots[:count], buffer.keys)
    return count


@step
def list_filled(histogram: Array, bins: Array, rows: Array, buffer: SplitBuffer) -> int:
    """List in `buffer.filled` the bins that hold rows, and count them.

    A small node marks its bins in a two-level bitset, so as not to look through thousands.
    """
    count = 0
    if len(histogram) < 4 * len(rows):
        for bin in range(1, len(histogram)):
            buffer.filled[count] = bin
            count += histogram[bin, 0] > TINY
        return count
    bin_marks = buffer.bin_marks
    word_marks = buffer.word_marks
    for row in rows:
        word = bins[row] >> 6
        bin_marks[word] |= 1 << (bins[row] & 63)
        word_marks[word >> 6] |= 1 << (word & 63)
    bin_marks[0] &= ~1  # the missing values
    for stretch in range(len(histogram) // 4096 + 1):
        while word_marks[stretch]:
            word = 64 * stretch + lowest_bit(word_marks[stretch])
            word_marks[stretch] &= word_marks[stretch] - 1
            while bin_marks[word]:
                buffer.filled[count] = 64 * word + lowest_bit(bin_marks[word])
                bin_marks[word] &= bin_marks[word] - 1
                count += 1
    return count


@inlined
def impurities_after_cuts(
    histogram: Array, filled: Array, slots: Array, criterion: int, levels: Array, buffer: SplitBuffer
) -> None:
    """Write into `buffer.gains` the impurity of both sides of a cut after each of `filled`."""
    known = buffer.known
    left = buffer.left
    right = buffer.right
    left[0] = 0.0
    for slot in slots:
        left[slot] = 0.0
    for place in range(len(filled) - 1):
        left[0] += histogram[filled[place], 0]
        right[0] = known[0] - left[0]
        for slot in slots:
            left[slot] += histogram[filled[place], slot]
            right[slot] = known[slot] - left[slot]
        buffer.gains[place] = impurity(left, slots, criterion, levels) + impurity(right, slots, criterion, levels)


@inlined
def squares_after_cuts(histogram: Array, filled: Array, buffer: SplitBuffer) -> None:
    """The same for squared error, whose two sums need never leave the processor."""
    weight, total = buffer.known[0], buffer.known[1]
    left_weight = left = 0.0
    for place in range(len(filled) - 1):
        left_weight += histogram[filled[place], 0]
        left += histogram[filled[place], 1]
        buffer.gains[place] = squared_error(left_weight, left**2) + squared_error(
            weight - left_weight, (total - left) ** 2
        )


@inlined
def entropies_after_cuts(
    histogram: Array, filled: Array, slots: Array, settings: TreeSettings, buffer: SplitBuffer
) -> None:
    """The same for entropy. It is a sum over the classes, and is much quicker to find a class at a time."""
    after = buffer.gains
    total = buffer.known[0]
    are_listed = settings.whole_weights and total < len(X_LOG_X)
    left = 0.0
    for place in range(len(filled) - 1):
        left += histogram[filled[place], 0]
        after[place] = x_log_x_of_parts(left, total, are_listed)
    for slot in slots:
        total = buffer.known[slot]
        left = 0.0
        for place in range(len(filled) - 1):
            left += histogram[filled[place], slot]
            after[place] -= x_log_x_of_parts(left, total, are_listed)


@step
def best_cut(
    histogram: Array, filled: Array, slots: Array, settings: TreeSettings, levels: Array, buffer: SplitBuffer
) -> int:
    """Score a cut after each of `filled` into `buffer.gains`, and return the best one's place, or -1."""
    gains = buffer.gains
    if settings.criterion <= GAIN_RATIO:
        entropies_after_cuts(histogram, filled, slots, settings, buffer)
    elif settings.criterion == SQUARED:
        squares_after_cuts(histogram, filled, buffer)
    else:
        impurities_after_cuts(histogram, filled, slots, settings.criterion, levels, buffer)
    before = impurity(buffer.known, slots, settings.criterion, levels)
    best = -1
    best_gain = -np.inf
    left_weight = 0.0
    for place in range(len(filled) - 1):
        left_weight += histogram[filled[place], 0]
        is_allowed = min(left_weight, buffer.known[0] - left_weight) + TINY >= settings.min_leaf
        gains[place] = before - gains[place] if is_allowed else -np.inf
        if gains[place] > best_gain + TINY:
            best = place
            best_gain = gains[place]
    return best


@step
def split_many_ways(
    histogram: Array, filled: Array, slots: Array, settings: TreeSettings, levels: Array, buffer: SplitBuffer
) -> float:
    """Route each category here to a branch of its own, and all the others to one more. Return the gain."""
    gain = impurity(buffer.known, slots, settings.criterion, levels)
    large_branches = 0
    for category in range(len(histogram)):
        buffer.route[category] = len(filled)
    for branch in range(len(filled)):
        buffer.route[filled[branch]] = branch
        gain -= impurity(histogram[filled[branch]], slots, settings.criterion, levels)
        large_branches += histogram[filled[branch], 0] + TINY >= settings.min_leaf
    needed = 2 if settings.criterion == GAIN_RATIO else len(filled)
    return gain if large_branches >= needed else -np.inf


@step
def split_two_ways(
    histogram: Array, filled: Array, slots: Array, settings: TreeSettings, levels: Array, buffer: SplitBuffer
) -> float:
    """Route the categories by their best subset, and return the gain. Those not seen here go with the larger side.

    For two classes or a mean, it is a cut once the categories are sorted by outcome (Breiman et al., 1984).
    For more classes, every subset of a few categories is tried, and many are sorted by each class in turn.
    """
    several = len(slots) > 2 and len(filled) > 2 and len(levels) == 0
    every_subset = several and len(filled) <= settings.most_enumerated
    orderings = 1
    if several:
        orderings = 2 ** (len(filled) - 1) - 1 if every_subset else min(len(slots), MOST_ORDERINGS)
    keys = buffer.keys
    best_gain = -np.inf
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
        cut = best_cut(histogram, filled, slots, settings, levels, buffer)
        if cut >= 0 and buffer.gains[cut] > best_gain + TINY:
            best_gain = buffer.gains[cut]
            left_weight = 0.0
            for place in range(cut + 1):
                left_weight += histogram[filled[place], 0]
            for category in range(len(histogram)):
                buffer.route[category] = 2 * left_weight < buffer.known[0]
            for place in range(len(filled)):
                buffer.route[filled[place]] = place > cut
    return best_gain


@step
def scan(
    histogram: Array,
    column: int,
    rows: Array,
    tally: Array,
    slots: Array,
    data: TreeData,
    settings: TreeSettings,
    buffer: SplitBuffer,
) -> Split:
    """The best split of a filled histogram, judged on the rows whose value is known. `tally` is the node's."""
    filled = buffer.filled[: list_filled(histogram, data.bins[column], rows, buffer)]
    if len(filled) < 2:
        return -np.inf, 1.0, 0, 0, len(filled)
    known = buffer.known
    known[0] = tally[0] - histogram[MISSING, 0]
    for slot in slots:
        known[slot] = tally[slot] - histogram[MISSING, slot]
    split_entropy = x_log_x(known[0])
    one_side = 0.0  # its weight
    low = high = 0
    if not data.unordered[column]:
        cut = best_cut(histogram, filled, slots, settings, data.levels, buffer)
        gain = buffer.gains[max(cut, 0)]
        low = filled[cut]
        high = filled[cut + 1]
        if settings.criterion == GAIN_RATIO:
            for place in range(cut + 1):
                one_side += histogram[filled[place], 0]
            split_entropy -= x_log_x(one_side) + x_log_x(known[0] - one_side)
            gain -= log2(len(filled) - 1)  # the penalty for choosing among so many cuts (Quinlan, 1996)
    elif settings.multiway:
        gain = split_many_ways(histogram, filled, slots, settings, data.levels, buffer)
        for bin in filled:
            split_entropy -= x_log_x(histogram[bin, 0])
    else:
        gain = split_two_ways(histogram, filled, slots, settings, data.levels, buffer)
        for bin in filled:
            one_side += histogram[bin, 0] * buffer.route[bin]
        split_entropy -= x_log_x(one_side) + x_log_x(known[0] - one_side)
    return gain, split_entropy, low, high, len(filled)


@kernel
def try_column(
    histogram: Array,
    columns: Array,
    starts: Array,
    rows: Array,
    tally: Array,
    data: TreeData,
    settings: TreeSettings,
    buffer: SplitBuffer,
) -> tuple[Split, float]:
    """What the grower finds in the one listed column, and the node's disorder before the split, to show its work."""
    slots = buffer.slots[: list_slots(tally, data, settings, buffer)]
    fill(histogram, columns, starts, rows, data)
    split = scan(histogram, columns[0], rows, tally, slots, data, settings, buffer)
    return split, impurity(buffer.known, slots, settings.criterion, data.levels)
