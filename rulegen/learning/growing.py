"""The one tree grower, behind the tuned learner and the classical methods alike."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import BINS, MISSING, TINY, Array, inlined, kernel, step
from rulegen.learning.splitting import (
    GAIN_RATIO,
    Bench,
    Cases,
    Style,
    clear,
    fill,
    list_slots,
    new_bench,
    scan,
)

LEAF = -1
MOST_KEPT_CELLS = 2**21  # of all the histograms that are kept for subtraction


class Nodes(NamedTuple):
    """A tree, as arrays by node. A node comes after its parent, and siblings are neighbours."""

    parent: Array
    depth: Array
    column: Array  # LEAF for a leaf
    low: Array  # an ordered column is cut between these two bins, which hold cases
    high: Array
    route: Array  # [node, bin]: the branch of each category
    stray: Array  # the branch that a missing value takes; one past the last for a leaf that no test leads to
    first_child: Array
    branches: Array
    start: Array  # a node's rows are `rows[start:end]`
    end: Array
    tally: Array


class Workshop(NamedTuple):
    """Scratch space for growing one tree."""

    histograms: Array  # [shelf, bin, slot]; shelf 0 is clear between uses
    shelf: Array  # by node: where its whole histogram is kept, or 0
    pending: Array
    columns: Array
    gains: Array
    spreads: Array
    spare_rows: Array
    sizes: Array


def grow(cases: Cases, style: Style) -> tuple[Nodes, Array]:
    """A tree on the rows that have weight, and those rows in the order of its leaves."""
    rows, columns, width = np.flatnonzero(cases.weight > 10 * TINY).astype(np.uint32), len(cases.bins), cases.width
    cells = int(cases.offsets[-1]) * width
    most = 3 * len(rows) + 1
    parent, depth, column, low, high, stray, first_child, branches, start, end = np.zeros((10, most), int)
    shelf, pending = np.zeros((2, most), int)
    route, tally = np.empty((most, BINS), np.uint8), np.zeros((most, width))
    nodes = Nodes(parent, depth, column, low, high, route, stray, first_child, branches, start, end, tally)
    shelves = min(MOST_KEPT_CELLS // max(cells, 1), 16) if style.tried >= columns and not style.multiway else 0
    histograms = np.zeros((1 + shelves, cases.offsets[-1], width))
    gains, spreads = np.empty((2, columns))
    spare_rows, sizes = np.empty_like(rows), np.empty(BINS + 1, int)
    workshop = Workshop(histograms, shelf, pending, np.arange(columns), gains, spreads, spare_rows, sizes)
    bench = new_bench(int(np.diff(cases.offsets).max(initial=0)), width)
    count = grow_nodes(cases, style, nodes, rows, workshop, bench)
    return Nodes(*(field[:count] for field in nodes)), rows


@kernel
def grow_nodes(cases: Cases, style: Style, nodes: Nodes, rows: Array, workshop: Workshop, bench: Bench) -> int:
    pending, waiting, count = workshop.pending, 1, 1
    nodes.parent[0], nodes.end[0] = -1, len(rows)
    while waiting:
        waiting -= 1
        node = pending[waiting]
        here, tally = rows[nodes.start[node] : nodes.end[node]], nodes.tally[node]
        nodes.column[node] = LEAF
        mixed = add_up(here, cases, tally)
        if not mixed or nodes.depth[node] >= style.most_depth or tally[0] + TINY < 2 * style.least_leaf:
            continue
        if is_stranded(node, nodes):
            continue
        slots = bench.slots[: list_slots(tally, cases, style, bench)]
        if not choose_split(node, here, slots, cases, style, nodes, workshop, bench):
            continue
        nodes.first_child[node] = count
        count += partition(node, here, cases, style, nodes, workshop)
        for child in range(nodes.first_child[node], count):
            nodes.parent[child], nodes.depth[child] = node, nodes.depth[node] + 1
            pending[waiting] = child
            waiting += 1
        if len(workshop.histograms) > 1 and count == nodes.first_child[node] + 2:
            if nodes.end[count - 1] - nodes.start[count - 1] > len(here) // 2:
                pending[waiting - 1], pending[waiting - 2] = count - 2, count - 1
            hand_down(node, pending[waiting - 1], pending[waiting - 2], rows, cases, nodes, workshop)
    return count


@step
def add_up(rows: Array, cases: Cases, tally: Array) -> bool:
    """Fill in a node's tally, and say whether its outcomes differ."""
    mixed, slot, amount = False, cases.slot, cases.amount
    for row in rows:
        tally[0] += cases.weight[row]
        tally[slot[row]] += cases.weight[row] * amount[row]
        mixed |= (slot[row] != slot[rows[0]]) | (amount[row] != amount[rows[0]])
    return mixed


@step
def choose_split(
    node: int, rows: Array, slots: Array, cases: Cases, style: Style, nodes: Nodes, workshop: Workshop, bench: Bench
) -> bool:
    """Scan the columns, then scan the best once more to write its split into the node."""
    columns, gains, spreads, shelf = workshop.columns, workshop.gains, workshop.spreads, workshop.shelf[node]
    tally = nodes.tally[node]
    tried, usable, best, luck = 0, 0, style.first if node == 0 else -1, style.seed * 7919 + node
    while True:
        if best < 0 and (tried == len(columns) or usable == style.tried):
            best = best_column(columns[:tried], gains, spreads, cases.dearness, style.criterion)
            if best < 0:
                return False
        if best < 0 and style.tried < len(columns):
            luck = luck * 6364136223846793005 + 1442695040888963407  # Knuth's linear congruential generator
            drawn = tried + (luck >> 33 & 0x3FFFFFFF) % (len(columns) - tried)
            columns[tried], columns[drawn] = columns[drawn], columns[tried]
        column = columns[tried] if best < 0 else best
        start = cases.offsets[column] if shelf else 0  # one stretch serves every column, and stays in the cache
        histogram = workshop.histograms[shelf, start : start + cases.offsets[column + 1] - cases.offsets[column]]
        if shelf == 0:
            fill(histogram, cases.bins[column], rows, cases)
        gain, spreads[column], low, high, filled = scan(histogram, column, rows, tally, slots, cases, style, bench)
        if shelf == 0:
            clear(histogram, bench.filled[:filled], slots)
        gains[column] = gain
        if best >= 0:
            break
        tried, usable = tried + 1, usable + (filled > 1)
    if gain == -np.inf:
        return False
    nodes.column[node], nodes.low[node], nodes.high[node], nodes.branches[node] = best, low, high, 2
    if cases.unordered[best]:
        for category in range(1, len(histogram)):
            nodes.route[node, category] = bench.route[category]
            nodes.branches[node] = max(nodes.branches[node], bench.route[category] + 1)
    return True


@step
def best_column(columns: Array, gains: Array, spreads: Array, dearness: Array, criterion: int) -> int:
    """The first with the greatest gain; or the greatest gain ratio among those of at least average gain."""
    least, best, best_score = -1e-6, -1, -np.inf
    if criterion == GAIN_RATIO:
        total, count = 0.0, 0
        for column in columns:
            if gains[column] > TINY:
                total, count = total + gains[column], count + 1
        least = total / count - TINY if count else np.inf
    for column in columns:
        score = gains[column] / dearness[column] / (spreads[column] if criterion == GAIN_RATIO else 1.0)
        if gains[column] >= least and score > best_score + TINY:
            best, best_score = column, score
    return best


@inlined
def is_stranded(node: int, nodes: Nodes) -> bool:
    """Whether a node holds the cases that lack what its parent tests. No path leads there."""
    parent = nodes.parent[node]
    return node > 0 and node == nodes.first_child[parent] + nodes.branches[parent]


@inlined
def branch_of(node: int, place: int, unordered: bool, nodes: Nodes) -> int:
    if place == MISSING:
        return nodes.stray[node]  # type: ignore[no-any-return]
    if unordered:
        return nodes.route[node, place]  # type: ignore[no-any-return]
    return int(2 * place >= nodes.low[node] + nodes.high[node])


@step
def partition(node: int, rows: Array, cases: Cases, style: Style, nodes: Nodes, workshop: Workshop) -> int:
    """Sort a node's rows by branch, keeping their order, and count its children."""
    bins, unordered, sizes = cases.bins[nodes.column[node]], cases.unordered[nodes.column[node]], workshop.sizes
    branches = nodes.stray[node] = nodes.branches[node]
    for branch in range(branches + 1):
        sizes[branch] = 0
    for place in range(len(rows)):
        workshop.spare_rows[place] = rows[place]
        sizes[branch_of(node, bins[rows[place]], unordered, nodes)] += 1
    largest, start = 0, 0
    for branch in range(branches):
        if sizes[branch] > sizes[largest]:
            largest = branch
    if style.blanks_go_on or sizes[branches] == 0:
        nodes.stray[node] = largest
        sizes[largest] += sizes[branches]
    else:
        branches += 1
    for branch in range(branches):
        child = nodes.first_child[node] + branch
        nodes.start[child], nodes.end[child] = nodes.start[node] + start, nodes.start[node] + start + sizes[branch]
        sizes[branch], start = start, start + sizes[branch]
    for row in workshop.spare_rows[: len(rows)]:
        branch = branch_of(node, bins[row], unordered, nodes)
        rows[sizes[branch]] = row
        sizes[branch] += 1
    return branches  # type: ignore[no-any-return]


@step
def hand_down(node: int, small: int, large: int, rows: Array, cases: Cases, nodes: Nodes, workshop: Workshop) -> None:
    """Keep whole histograms for large nodes: the larger child's is its parent's less the smaller child's.

    The smaller child is grown first, so the shelves above a node's own are always free.
    """
    histograms, shelf = workshop.histograms, workshop.shelf[node]
    worth_it = (nodes.end[large] - nodes.start[large]) * len(cases.bins) > 2 * histograms[0].size
    if not worth_it or max(shelf, 1) + 1 >= len(histograms) or (shelf == 0 and node != 0):
        return
    workshop.shelf[large], workshop.shelf[small] = max(shelf, 1), max(shelf, 1) + 1
    for child in range(nodes.first_child[node], nodes.first_child[node] + 2):
        if child == small or shelf == 0:
            whole, own = histograms[workshop.shelf[child]], rows[nodes.start[child] : nodes.end[child]]
            for place in range(len(whole)):
                for slot in range(whole.shape[1]):
                    whole[place, slot] = 0.0
            for column in range(len(cases.bins)):
                fill(whole[cases.offsets[column] :], cases.bins[column], own, cases)
    if shelf:
        for place in range(histograms.shape[1]):
            for slot in range(histograms.shape[2]):
                histograms[shelf, place, slot] -= histograms[shelf + 1, place, slot]


@kernel
def add_beliefs(nodes: Nodes, bins: Array, unordered: Array, wanted: Array, beliefs: Array, total: Array) -> None:
    """Add to the total of each wanted row the beliefs of the leaf that it falls in."""
    for row in range(len(wanted)):
        if wanted[row]:
            node = 0
            while nodes.column[node] != LEAF:
                column = nodes.column[node]
                node = nodes.first_child[node] + branch_of(node, bins[column, row], unordered[column], nodes)
            for slot in range(total.shape[1]):
                total[row, slot] += beliefs[node, slot]
