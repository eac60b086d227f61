"""The one tree grower, behind the default learner and the classical methods alike. It works depth first."""

import numpy as np

from rulegen.learning.kernels import TINY, Array, kernel, step
from rulegen.learning.objectives.targets import GAIN_RATIO
from rulegen.learning.trees.arrays import (
    LEAF,
    GrowthBuffer,
    Nodes,
    SplitBuffer,
    TreeData,
    TreeSettings,
    branch_of,
    holds_missing,
)
from rulegen.learning.trees.splitting import clear, fill, list_slots, scan

NO_COLUMN = -1


def grow(data: TreeData, settings: TreeSettings) -> tuple[Nodes, Array]:
    """A tree on the rows that have weight, and those rows in the order of its leaves."""
    rows = np.flatnonzero(data.weight > 10 * TINY).astype(np.uint32)
    settings = settings._replace(whole_weights=bool((data.weight == np.rint(data.weight)).all()))
    most_leaves = min(data.weight.sum() / max(settings.min_leaf - TINY, TINY), 2 ** min(settings.max_depth, 32))
    most_splits = len(rows) if settings.multiway else min(len(rows), int(most_leaves) + 1)
    most_nodes = 3 * most_splits + 1  # a split may add a branch for blanks, or for the categories that it has not seen
    nodes = Nodes.empty(most_nodes, data.width)
    growth = GrowthBuffer.empty(data, settings, len(rows), most_nodes)
    buffer = SplitBuffer.empty(int(np.diff(data.offsets).max(initial=0)), data.width)
    count = grow_nodes(data, settings, nodes, rows, growth, buffer)
    return nodes.head(count), rows


@kernel
def grow_nodes(
    data: TreeData, settings: TreeSettings, nodes: Nodes, rows: Array, growth: GrowthBuffer, buffer: SplitBuffer
) -> int:
    """Fill in `nodes` and count them. `rows` lists the rows to use, and is left in the order of the leaves."""
    nodes.parent[0] = -1
    nodes.end[0] = len(rows)
    count = 1
    pending = growth.pending
    waiting = 1
    while waiting:
        waiting -= 1
        node = pending[waiting]
        here = rows[nodes.start[node] : nodes.end[node]]
        tally = nodes.tally[node]
        nodes.column[node] = LEAF
        mixed = add_up(here, data, tally)
        if not mixed or nodes.depth[node] >= settings.max_depth or tally[0] + TINY < 2 * settings.min_leaf:
            continue
        if holds_missing(node, nodes):
            continue
        slots = buffer.slots[: list_slots(tally, data, settings, buffer)]
        if not choose_split(node, here, slots, data, settings, nodes, growth, buffer):
            continue
        nodes.first_child[node] = count
        count += partition(node, here, data, settings, nodes, growth)
        for child in range(nodes.first_child[node], count):
            nodes.parent[child] = node
            nodes.depth[child] = nodes.depth[node] + 1
            pending[waiting] = child
            waiting += 1
        if len(growth.histograms) > 1 and count == nodes.first_child[node] + 2:
            if nodes.end[count - 1] - nodes.start[count - 1] > len(here) // 2:  # grow the smaller child first
                pending[waiting - 1] = count - 2
                pending[waiting - 2] = count - 1
            subtract_histograms(node, pending[waiting - 1], pending[waiting - 2], rows, data, nodes, growth)
    return count


@step
def add_up(rows: Array, data: TreeData, tally: Array) -> bool:
    """Fill in the `tally` [slot] of a node's `rows`, and say whether their outcomes differ."""
    slot = data.slot
    amount = data.amount
    mixed = False
    for row in rows:
        tally[0] += data.weight[row]
        tally[slot[row]] += data.weight[row] * amount[row]
        mixed |= (slot[row] != slot[rows[0]]) | (amount[row] != amount[rows[0]])
    return mixed


@step
def choose_split(
    node: int,
    rows: Array,
    slots: Array,
    data: TreeData,
    settings: TreeSettings,
    nodes: Nodes,
    growth: GrowthBuffer,
    buffer: SplitBuffer,
) -> bool:
    """Scan the columns, then scan the best once more to write its split into the node. Say whether there is one.

    Both kinds of scan share one loop, so that the scanning code is compiled once.
    """
    columns = growth.columns
    kept = growth.kept_histogram[node]
    tally = nodes.tally[node]
    best = settings.first if node == 0 else NO_COLUMN  # its place in `columns`, which at the root are in order
    random = settings.seed * 7919 + node
    tried = 0
    usable = 0  # of the columns tried, those that vary here
    while True:
        count = min(growth.batch, len(columns) - tried, settings.max_features - usable)
        if best == NO_COLUMN and not count:
            best = best_column(columns[:tried], growth, data.feature_costs, settings.criterion)
            if best == NO_COLUMN:
                return False
        if best == NO_COLUMN and settings.max_features < len(columns):
            for place in range(tried, tried + count):
                random = random * 6364136223846793005 + 1442695040888963407  # Knuth's linear congruential generator
                drawn = place + (random >> 33 & 0x3FFFFFFF) % (len(columns) - place)
                columns[place], columns[drawn] = columns[drawn], columns[place]
        batch = columns[tried : tried + count] if best == NO_COLUMN else columns[best : best + 1]
        if not kept:
            fill(growth.histograms[kept], batch, growth.starts, rows, data)
        for column in batch:
            start = growth.starts[column]
            histogram = growth.histograms[kept, start : start + data.offsets[column + 1] - data.offsets[column]]
            gain, split_entropy, low, high, filled = scan(histogram, column, rows, tally, slots, data, settings, buffer)
            if not kept:
                clear(histogram, buffer.filled[:filled], slots)
            growth.gains[column] = gain
            growth.split_entropies[column] = split_entropy
            usable += filled > 1
        if best != NO_COLUMN:
            break
        tried += count
    if gain == -np.inf:
        return False
    nodes.column[node] = column
    nodes.low[node] = low
    nodes.high[node] = high
    nodes.branches[node] = 2
    if data.unordered[column]:
        for category in range(1, len(histogram)):
            nodes.route[node, category] = buffer.route[category]
            nodes.branches[node] = max(nodes.branches[node], buffer.route[category] + 1)
    return True


@step
def best_column(columns: Array, growth: GrowthBuffer, feature_costs: Array, criterion: int) -> int:
    """The first place in `columns` with the greatest gain; or greatest gain ratio, given at least mean gain."""
    gains = growth.gains
    least_gain = -1e-6
    if criterion == GAIN_RATIO:
        total = 0.0
        count = 0
        for column in columns:
            if gains[column] > TINY:
                total += gains[column]
                count += 1
        least_gain = total / count - TINY if count else np.inf
    best = NO_COLUMN
    best_score = -np.inf
    for place in range(len(columns)):
        column = columns[place]
        score = gains[column] / feature_costs[column]
        if criterion == GAIN_RATIO:
            score /= growth.split_entropies[column]
        if gains[column] >= least_gain and score > best_score + TINY:
            best = place
            best_score = score
    return best


@step
def partition(
    node: int, rows: Array, data: TreeData, settings: TreeSettings, nodes: Nodes, growth: GrowthBuffer
) -> int:
    """Sort a node's `rows` by branch, keeping their order, and count its children."""
    bins = data.bins[nodes.column[node]]
    unordered = data.unordered[nodes.column[node]]
    children = nodes.branches[node]
    nodes.missing_branch[node] = children

    sizes = growth.branch_sizes
    for branch in range(children + 1):
        sizes[branch] = 0
    for place in range(len(rows)):
        growth.spare_rows[place] = rows[place]
        sizes[branch_of(node, bins[rows[place]], unordered, nodes)] += 1

    largest = 0
    for branch in range(children):
        if sizes[branch] > sizes[largest]:
            largest = branch
    if settings.missing_follows_largest or sizes[children] == 0:
        nodes.missing_branch[node] = largest
        sizes[largest] += sizes[children]
    else:
        children += 1

    next_places = sizes  # the same array, from here on: where each branch's next row goes
    start = 0
    for branch in range(children):
        child = nodes.first_child[node] + branch
        size = sizes[branch]
        nodes.start[child] = nodes.start[node] + start
        nodes.end[child] = nodes.start[child] + size
        next_places[branch] = start
        start += size
    for row in growth.spare_rows[: len(rows)]:
        branch = branch_of(node, bins[row], unordered, nodes)
        rows[next_places[branch]] = row
        next_places[branch] += 1
    return children  # type: ignore[no-any-return]


@step
def subtract_histograms(
    node: int, small: int, large: int, rows: Array, data: TreeData, nodes: Nodes, growth: GrowthBuffer
) -> None:
    """Keep whole histograms for large nodes: the larger child's is its parent's less the smaller child's.

    The smaller child is grown first, so the histograms after a node's own are always free.
    """
    histograms = growth.histograms
    kept = growth.kept_histogram[node]
    worth_it = (nodes.end[large] - nodes.start[large]) * len(data.bins) > 2 * histograms[0].size
    if not worth_it or max(kept, 1) + 1 >= len(histograms) or (kept == 0 and node != 0):
        return
    growth.kept_histogram[large] = max(kept, 1)
    growth.kept_histogram[small] = max(kept, 1) + 1
    for child in range(nodes.first_child[node], nodes.first_child[node] + 2):
        if child == small or kept == 0:  # the root has no histogram to subtract from
            histogram = histograms[growth.kept_histogram[child]]
            child_rows = rows[nodes.start[child] : nodes.end[child]]
            for bin in range(len(histogram)):
                for slot in range(histogram.shape[1]):
                    histogram[bin, slot] = 0.0
            for first in range(0, len(data.bins), growth.batch):
                fill(histogram, growth.columns[first : first + growth.batch], growth.starts, child_rows, data)
    if kept:
        for bin in range(histograms.shape[1]):
            for slot in range(histograms.shape[2]):
                histograms[kept, bin, slot] -= histograms[kept + 1, bin, slot]
