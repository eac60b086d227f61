"""The default learner: paths from many trees, selected and refitted at a price per condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.learning.binning import Grid, grid_for
from rulegen.learning.columns import Draft, Test
from rulegen.learning.desk import COLUMN, MOST_TESTS
from rulegen.learning.finishing import finished
from rulegen.learning.growing import LEAF
from rulegen.learning.kernels import Array
from rulegen.learning.pricing import dearness, price_of_a_condition, value_price
from rulegen.learning.problem import CLASSES, Problem, stratified_sample, tamed
from rulegen.learning.rule_list import Entry, RuleList
from rulegen.learning.selection import Room, Search, TreeSource
from rulegen.learning.splitting import Style
from rulegen.learning.standing import Ground, index_bins
from rulegen.learning.teaching import Forest, Lesson, plain_lesson, resampled
from rulegen.learning.tree import Tree, cases_for, tree_on

ORDERED_BINS = 64
MOST_COLUMNS = 100
ALL_SEARCHED = 25_000  # of more rows, a slowly growing sample is searched; all of them then finish the rules
MOST_CELLS = 4_000_000  # rows searched, times classes
DOUBT = 0.01  # no class is ever impossible, so a great cost of missing it always tells
ATTENTION = 0.3  # the weight that a new tree gives to the cases still got wrong, where all cases together have 1
TAUGHT = 9000  # from this many rows on there is no forest
FULL_LESSON = 6000  # cases are made up to bring a table to this size
ROUNDS = 8

Given = Callable[[Problem, Grid], Sequence[Tree]]


@dataclass(frozen=True)
class Effort:
    """Small tables get all that helps. The forest and its made-up cases fade out as real cases take their place."""

    forest: int
    made_up: int
    rounds: int
    tree_rows: int
    leaves: int  # about the most that a later tree has for each class
    rebuilds: int

    @classmethod
    def for_size(cls, rows: int, classes: int) -> "Effort":
        forest = round(min(200, 3500 / rows**0.5) * min(1, 2 * (1 - rows / TAUGHT)))
        rounds = max(2, round(ROUNDS / max(1, classes * rows / 200_000)))
        made_up = max(0, min(FULL_LESSON - rows, 20 * rows))
        rebuilds = 1 if rows <= ALL_SEARCHED else 2  # the more rows, the more patches can pay
        leaves = 35 if classes and rows >= TAUGHT else 70
        return cls(forest if forest >= 12 else 0, made_up, rounds, max(2500, round(rows**0.8)), leaves, rebuilds)


def select_rules(problem: Problem, style: Style, room: Room, given: Given | None = None) -> tuple[list[Draft], Tree]:
    """The rules, and the first tree. With `given` trees, only their paths are on offer."""
    most_rows = min(ALL_SEARCHED * (len(problem) / ALL_SEARCHED) ** 0.4, MOST_CELLS / max(len(problem.classes), 1))
    sample = tamed(stratified_sample(problem, most_rows))
    (grid, style), effort = tuned_grid(sample, style), Effort.for_size(len(sample), len(sample.classes))
    if len(grid.columns) > MOST_COLUMNS and not given:
        grid, style = _screened(sample, grid, style)
    trees = given(sample, grid) if given else [first_tree(sample, grid, style)]
    lesson = Forest(sample, grid, effort.forest).lesson(effort.made_up) if effort.forest else plain_lesson(sample, grid)
    ground = ground_for(sample, grid, lesson)

    def price(rules: RuleList) -> float:
        """With so many rows that there is no forest, the rules cannot overfit much, and their own misses serve."""
        misses = rules.standing.loss if lesson.misses is None else lesson.misses
        return price_of_a_condition(sample, misses) * lesson.suspicion

    def next_given(number: int, _avoidable: Array) -> Tree:
        return trees[number % len(trees)]

    source = next_given if given else _tree_source(sample, grid, ground, style, effort, trees[0])
    entries = Search(ground, room, source).run(price, effort.rounds, effort.rebuilds).entries
    return finished([_draft(entry, grid) for entry in entries], problem, grid), trees[0]


def tuned_grid(problem: Problem, style: Style) -> tuple[Grid, Style]:
    """The columns go in an order that only their values decide, so moving or renaming them changes no rule."""
    grid = grid_for(problem, ORDERED_BINS)
    return _keeping(grid, style, sorted(grid.places, key=lambda column: grid.bins[column].tobytes()))


def _keeping(grid: Grid, style: Style, kept: list[int]) -> tuple[Grid, Style]:
    return grid.keeping(kept), style._replace(first=kept.index(style.first) if style.first in kept else -1)


def first_style(style: Style, rows: int) -> Style:
    least_leaf = style.least_leaf or float(max(1, rows // 1000))
    return style._replace(least_leaf=least_leaf, most_depth=min(style.most_depth, MOST_TESTS))


def first_tree(problem: Problem, grid: Grid, style: Style) -> Tree:
    """The plain tree of the real cases, whose paths are the first on offer."""
    cases = cases_for(grid, problem.truth, problem.stakes, len(problem.classes), problem.power)
    return tree_on(grid, cases, first_style(style, len(problem)))


def _screened(problem: Problem, grid: Grid, style: Style) -> tuple[Grid, Style]:
    """Keep the columns that a few trees split most cases on: a forest is lost among thousands."""
    scouts = Forest(problem, grid, 4, tried=len(grid.columns) // 4)
    use = np.zeros(len(grid.columns))
    for tree in (first_tree(problem, grid, style), *(tree for tree, _ in scouts.members)):
        splits = tree.nodes.column != LEAF
        use += np.bincount(tree.nodes.column[splits], tree.nodes.tally[splits, 0], len(use))
    return _keeping(grid, style, sorted(np.argsort(-use, kind="stable")[:MOST_COLUMNS].tolist()))


def ground_for(problem: Problem, grid: Grid, lesson: Lesson) -> Ground:
    words = -(-len(lesson.weight) // 64)
    up_to = np.zeros((grid.offsets[-1], words), int)
    index_bins(lesson.bins, grid.offsets, up_to)
    everyone = np.packbits(np.arange(64 * words) < len(lesson.weight), bitorder="little").view(int)
    losses = np.array([lesson.beliefs[:, 0], lesson.weight])
    if problem.power == CLASSES:
        losses = np.ascontiguousarray(problem.expected_costs(lesson.beliefs, DOUBT).T * lesson.weight)
    unnamed, prices = np.array([each.unnamed for each in grid.binnings], int), (dearness(grid), value_price(grid))
    return Ground(lesson.bins, grid.offsets, grid.unordered, unnamed, *prices, up_to, everyone, losses, problem.power)


def _tree_source(problem: Problem, grid: Grid, ground: Ground, style: Style, effort: Effort, first: Tree) -> TreeSource:
    """After the first tree, each is grown on a fresh draw of the lesson that favours the rows still got wrong."""
    labels, stakes = ground.losses if problem.power else (ground.losses.argmin(axis=0), np.ptp(ground.losses, axis=0))
    cases = cases_for(grid, labels, stakes, len(problem.classes), problem.power)._replace(bins=ground.bins)
    size = min(effort.tree_rows, 2 * len(labels))
    least_leaf = style.least_leaf * size / len(problem) or max(2, size // (effort.leaves * cases.width))
    style = first_style(style._replace(least_leaf=float(least_leaf), blanks_go_on=True), size)

    def next_tree(number: int, avoidable: Array) -> Tree:
        if number == 0:
            return first
        chances = stakes / (stakes.sum() or 1) + ATTENTION * avoidable / (avoidable.sum() or 1) + 1e-300
        return tree_on(grid, cases._replace(weight=resampled(chances, size, number)), style)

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
