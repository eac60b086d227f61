"""The arrays that the grower's kernels read and write."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import BINS, MISSING, Array, inlined
from rulegen.learning.objectives.targets import ENTROPY

LEAF = -1
UNLIMITED = 2**30
MOST_KEPT_CELLS = 2**21  # of all the histograms that are kept for subtraction
MOST_KEPT_HISTOGRAMS = 16  # each is for a node of at most half the rows of the one before
COLUMNS_A_BATCH = 16


class TreeSettings(NamedTuple):
    criterion: int = ENTROPY
    multiway: bool = False  # one branch for each category
    min_leaf: float = 0.0  # in weight
    max_depth: int = UNLIMITED
    max_features: int = UNLIMITED  # columns tried at a node, drawn at random where that is not all of them
    first: int = -1  # the column that the root must test
    most_enumerated: int = 0  # with up to this many categories, every subset is tried
    missing_follows_largest: bool = False  # branch; if not, a row with a missing value stops in a leaf of its own
    seed: int = 1
    whole_weights: bool = False  # as those of a random draw are; `grow` finds this out


class TreeData(NamedTuple):
    """What a tree is grown on: some `BinnedColumns`, then some `TreeTargets`."""

    bins: Array  # [column, row]
    offsets: Array  # [column + 1]: where each column starts in a histogram, and where the last one ends
    unordered: Array  # [column]
    feature_costs: Array  # [column]: what its gain is divided by
    slot: Array  # [row]
    amount: Array  # [row]
    weight: Array  # [row]
    levels: Array  # [slot]
    width: int


class Nodes(NamedTuple):
    """A tree, as arrays by node. A node comes after its parent, and siblings are neighbours."""

    parent: Array
    depth: Array
    column: Array  # LEAF for a leaf
    low: Array  # an ordered column is cut between these two bins, which hold rows
    high: Array
    missing_branch: Array  # the branch that a missing value takes; one past the last for a leaf of its own
    first_child: Array
    branches: Array
    start: Array  # a node's rows are `rows[start:end]`
    end: Array
    route: Array  # [node, bin]: the branch of each category
    tally: Array  # [node, slot]

    @classmethod
    def empty(cls, count: int, width: int) -> "Nodes":
        whole_numbers = dict(zip(cls._fields[:-2], np.zeros((len(cls._fields) - 2, count), int), strict=True))
        return cls(**whole_numbers, route=np.empty((count, BINS), np.uint8), tally=np.zeros((count, width)))

    def head(self, count: int) -> "Nodes":
        return Nodes(*(field[:count] for field in self))


class SplitBuffer(NamedTuple):
    """Scratch space for scanning one column, which also holds what the scan found."""

    filled: Array  # the bins that hold rows, in the order that they are cut
    gains: Array  # of cutting after each of `filled`
    route: Array  # [bin]: the branch of each category in the best split
    bin_marks: Array  # a bit for each bin; all clear between uses
    word_marks: Array  # a bit for each word of `bin_marks`
    keys: Array  # [bin] or [slot]: to sort by
    slots: Array  # those in use at this node
    known: Array  # [slot]: the tally of the rows whose value is known
    left: Array  # [slot]: and of those on each side of a cut
    right: Array

    @classmethod
    def empty(cls, most_bins: int, width: int) -> "SplitBuffer":
        size = max(most_bins, BINS)
        return cls(
            filled=np.empty(size, np.uint32),
            gains=np.empty(size),
            route=np.zeros(BINS, np.uint8),
            bin_marks=np.zeros(size // 64 + 1, np.int64),
            word_marks=np.zeros(size // 4096 + 1, np.int64),
            keys=np.empty(max(size, width)),
            slots=np.zeros(width, np.uint32),
            known=np.zeros(width),
            left=np.zeros(width),
            right=np.zeros(width),
        )


class GrowthBuffer(NamedTuple):
    """Scratch space for growing one tree."""

    histograms: Array  # [histogram, bin, slot]; the first is for a batch of columns, and is clear between uses
    starts: Array  # [column]: where its bins start in a histogram. Very many bins take turns in one stretch
    batch: int  # how many columns are filled at once
    kept_histogram: Array  # [node]: which holds all of its columns, or 0 if none does
    pending: Array  # a stack of the nodes still to be split
    columns: Array  # in the order that they are tried
    gains: Array  # [column]: of its best split
    split_entropies: Array  # [column]: of the sizes of that split's branches
    spare_rows: Array  # [row]
    branch_sizes: Array  # [branch]

    @classmethod
    def empty(cls, data: TreeData, settings: TreeSettings, rows: int, nodes: int) -> "GrowthBuffer":
        columns = len(data.bins)
        bins = int(data.offsets[-1])
        subtracts = settings.max_features >= columns and not settings.multiway
        room = min(MOST_KEPT_CELLS // max(bins * data.width, 1), MOST_KEPT_HISTOGRAMS)
        histograms = np.empty((1 + room * subtracts, bins if room else np.diff(data.offsets).max(), data.width))
        histograms[0] = 0
        return cls(
            histograms=histograms,
            starts=data.offsets.astype(np.uint32) * bool(room),
            batch=COLUMNS_A_BATCH if room else 1,
            kept_histogram=np.zeros(nodes, int),
            pending=np.zeros(nodes, int),
            columns=np.arange(columns, dtype=np.uint32),
            gains=np.empty(columns),
            split_entropies=np.empty(columns),
            spare_rows=np.empty(rows, np.uint32),
            branch_sizes=np.empty(BINS + 1, int),
        )


@inlined
def holds_missing(node: int, nodes: Nodes) -> bool:
    """Whether a node holds the rows that lack what its parent tests. No path leads there."""
    parent = nodes.parent[node]
    return node > 0 and node == nodes.first_child[parent] + nodes.branches[parent]


@inlined
def branch_of(node: int, bin: int, unordered: bool, nodes: Nodes) -> int:
    """The branch that a row takes, given its bin in the column that the node tests."""
    routed = nodes.route[node, bin & (BINS - 1)]  # all three are read, since a choice among them needs no jump
    cut = 2 * bin >= nodes.low[node] + nodes.high[node]
    missing = nodes.missing_branch[node]
    return missing if bin == MISSING else int(routed if unordered else cut)
