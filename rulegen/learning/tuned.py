"""The default learner: paths from many trees, selected and refitted at a price per condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, cycle
from math import sqrt

import numpy as np

from rulegen.learning.binning import Grid, grid_for
from rulegen.learning.columns import Draft, Test
from rulegen.learning.finishing import finished
from rulegen.learning.growing import LEAF
from rulegen.learning.kernels import MISSING, Array
from rulegen.learning.problem import CLASSES, Problem, stratified_sample
from rulegen.learning.refitting import COLUMN, MOST_TESTS
from rulegen.learning.rule_list import Entry
from rulegen.learning.selection import Room, Search
from rulegen.learning.splitting import Style
from rulegen.learning.standing import Ground, index_bins
from rulegen.learning.teaching import Forest, Lesson, resampled
from rulegen.learning.tree import Tree, cases_for, tree_on

ORDERED_BINS = 64
MOST_ROWS = 100_000  # are searched; thresholds, conclusions and evidence then come from all
MOST_CELLS = 4_000_000  # rows times classes
MOST_COLUMNS = 100
PRICE, FLOOR, NUMBER_PRICE = 0.7, 0.055, 0.6
TREES, MADE_UP, ROUNDS, TREE_ROWS, ATTENTION = 80, 6000, 12, 3000, 0.3
BLANK, VALUE_PRICE = 0.5, 0.15


Given = Callable[[Problem, Grid], Sequence[Tree]]


@dataclass(frozen=True)
class Effort:
    """Small tables get all that helps; the effort tapers with size so that time grows slowly."""

    forest: int
    made_up: int
    rounds: int
    tree_rows: int

    @classmethod
    def for_size(cls, rows: int, classes: int) -> "Effort":
        load = rows * (1 + classes / 8) / 4000
        forest = max(8, round(TREES / max(1, load)))
        rounds = max(2, round(ROUNDS / max(1, load) ** 0.5))
        return cls(forest, max(0, min(MADE_UP - rows, 20 * rows)), rounds, max(TREE_ROWS, round(rows**0.85)))


def first_style(style: Style, rows: int) -> Style:
    least_leaf = style.least_leaf or float(max(1, rows // 1000))
    return style._replace(least_leaf=least_leaf, most_depth=min(style.most_depth, MOST_TESTS))


def first_tree(problem: Problem, grid: Grid, style: Style) -> Tree:
    """The plain tree of the real cases, whose paths are the first on offer."""
    cases = cases_for(grid, problem.truth, problem.stakes, len(problem.classes), problem.power)
    return tree_on(grid, cases, first_style(style, len(problem)))


def select_rules(problem: Problem, style: Style, room: Room, given: Given | None = None) -> tuple[list[Draft], Tree]:
    """The rules, and the first tree. With `given` trees, only their paths are on offer."""
    sample = stratified_sample(problem, min(MOST_ROWS, MOST_CELLS // max(len(problem.classes), 1)))
    grid = grid_for(sample.columns, len(sample), ORDERED_BINS)
    effort = Effort.for_size(len(sample), len(problem.classes))
    if len(grid.columns) > MOST_COLUMNS and not given:
        grid, style = _screened(sample, grid, style)
    trees = given(sample, grid) if given else [first_tree(sample, grid, style)]
    lesson = Forest(sample, grid, effort.forest).lesson(effort.made_up)
    ground, price = ground_for(sample, grid, lesson), _price(sample, lesson)
    if given:
        supply = cycle(trees)
        search = Search(ground, room, lambda _: next(supply))
    else:
        search = Search(ground, room, _tree_grower(sample, grid, lesson, ground, style, effort, trees[0]))
    entries = search.run(price, max(effort.rounds, len(trees))).entries
    drafts = [_draft(entry, grid) for entry in entries]
    return finished(drafts, problem, grid), trees[0]


def _screened(problem: Problem, grid: Grid, style: Style) -> tuple[Grid, Style]:
    """Keep the columns that a few trees split most cases on: a forest is lost among thousands."""
    scouts = Forest(problem, grid, 4, tried=len(grid.columns) // 4)
    use = np.zeros(len(grid.columns))
    for tree in (first_tree(problem, grid, style), *(tree for tree, _ in scouts.members)):
        splits = tree.nodes.column != LEAF
        use += np.bincount(tree.nodes.column[splits], tree.nodes.tally[splits, 0], len(use))
    kept = sorted(np.argsort(-use, kind="stable")[:MOST_COLUMNS].tolist())
    return grid.keeping(kept), style._replace(first=kept.index(style.first) if style.first in kept else -1)


def _price(problem: Problem, lesson: Lesson) -> float:
    """The loss that a condition must save. Luck can save about the square root of the errors that noise causes."""
    surprises = lesson.surprises
    typical = float((surprises**2).sum() / surprises.sum()) if surprises.sum() > 1e-9 else 1.0
    errors = surprises.sum() / typical / max(len(problem.classes) - 1, 1)
    return (
        typical
        * (NUMBER_PRICE if problem.power else 1)
        * (FLOOR * len(problem) ** 0.25 + PRICE * errors / 100 / sqrt(1 + errors / 800))
    )


def ground_for(problem: Problem, grid: Grid, lesson: Lesson) -> Ground:
    words = -(-len(lesson.weight) // 64)
    up_to = np.zeros((grid.offsets[-1], words), int)
    index_bins(lesson.bins, grid.offsets, up_to)
    everyone = np.packbits(np.arange(64 * words) < len(lesson.weight), bitorder="little").view(int)
    if problem.power == CLASSES:
        losses = np.ascontiguousarray((lesson.beliefs @ problem.error_costs).T * lesson.weight)
    else:
        losses = np.array([lesson.beliefs[:, 0], lesson.weight])
    unnamed = np.array([binning.unnamed for binning in grid.binnings], int)
    dearness = grid.dearness * (1 + BLANK * (grid.bins == MISSING).mean(axis=1))
    value_price = VALUE_PRICE + np.diff(grid.offsets) / 250
    return Ground(
        lesson.bins,
        grid.offsets,
        grid.unordered,
        unnamed,
        dearness,
        value_price,
        up_to,
        everyone,
        losses,
        problem.power,
    )


def _tree_grower(
    problem: Problem, grid: Grid, lesson: Lesson, ground: Ground, style: Style, effort: Effort, first: Tree
) -> Callable[[Array], Tree]:
    """After the first tree, each is grown on a fresh draw of the lesson that favours the rows still got wrong."""
    labels = ground.losses.argmin(axis=0) if problem.power == CLASSES else lesson.beliefs[:, 0]
    stakes = np.ptp(ground.losses, axis=0) if problem.power == CLASSES else lesson.weight
    cases = cases_for(grid, labels, stakes, len(problem.classes), problem.power)._replace(bins=lesson.bins)
    size, seeds = min(effort.tree_rows, 2 * len(labels)), count()
    least_leaf = style.least_leaf * size / len(problem) or 2.0
    style = style._replace(least_leaf=least_leaf, most_depth=min(style.most_depth, MOST_TESTS))

    def next_tree(avoidable: Array) -> Tree:
        if (seed := next(seeds)) == 0:
            return first
        chances = stakes / (stakes.sum() or 1) + ATTENTION * avoidable / (avoidable.sum() or 1) + 1e-300
        return tree_on(grid, cases._replace(weight=resampled(chances, size, seed)), style)

    return next_tree


def _draft(entry: Entry, grid: Grid) -> Draft:
    path = entry.source[0].path(entry.source[1]) if entry.source else ()
    return Draft(tuple(_test(test, grid) for test in entry.tests), entry.value, path)


def _test(test: Array, grid: Grid) -> Test:
    column = int(test[COLUMN])
    if grid.unordered[column]:
        return grid.subset(column, test)
    low = int((test[1 : grid.binnings[column].size] == test[1]).sum())
    return grid.cut(column, not test[1], low, low + 1)
