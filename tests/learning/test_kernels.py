"""The compiled kernels beside naive versions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulegen.learning.binning import grid_for
from rulegen.learning.columns import Column
from rulegen.learning.decimals import shortest_between
from rulegen.learning.growing import LEAF
from rulegen.learning.problem import ABSOLUTE_ERROR, CLASSES, SQUARED_ERROR, Problem
from rulegen.learning.pruning import weakest_links
from rulegen.learning.selection import Room, Search
from rulegen.learning.splitting import ABSOLUTE, ENTROPY, GINI, MAJORITY, PURE, SQUARED, Style
from rulegen.learning.teaching import Lesson
from rulegen.learning.tree import cases_for, tree_on
from rulegen.learning.tuned import ground_for

IMPURITIES = {
    ENTROPY: lambda y: -sum(n * np.log2(n / len(y)) for n in np.unique(y, return_counts=True)[1]),
    GINI: lambda y: len(y) - sum(n * n / len(y) for n in np.unique(y, return_counts=True)[1]),
    MAJORITY: lambda y: len(y) - np.bincount(y).max(),
    PURE: lambda y: len(y) * (len(set(y)) > 1),
    SQUARED: lambda y: ((y - y.mean()) ** 2).sum(),
    ABSOLUTE: lambda y: np.abs(y - np.median(y)).sum(),
}


def made_up(seed, rows, power=CLASSES, blanks=0.1):
    draw = np.random.default_rng(seed)
    values = [draw.integers(0, 12, rows), draw.normal(size=rows).round(1), draw.integers(0, 5, rows)]
    truth = (values[0] // 4 + (values[2] == 1) + (draw.random(rows) < 0.3)) % 3
    values = [np.where(draw.random(rows) < blanks, np.nan, each) for each in values]
    columns = [
        Column("a", "number", values[0]),
        Column("b", "number", values[1]),
        Column("c", "category", values[2], tuple("vwxyz")),
    ]
    truth, classes = (truth + draw.normal(size=rows), ()) if power else (truth, ("p", "q", "r"))
    problem = Problem(columns, truth, np.ones(rows), np.arange(rows), power, classes)
    grid = grid_for(problem)
    return problem, grid, cases_for(grid, truth, problem.weight, len(classes), power)


def naive_gains(column, truth, impurity):
    known = ~np.isnan(column.values)
    values, truth, seen = column.values[known], truth[known], np.unique(column.values[known])
    sides = [seen[:count] for count in range(1, len(seen))]
    if column.unordered:
        sides = [side for count in range(1, len(seen)) for side in combinations(seen, count)]
    lefts = (np.isin(values, side) for side in sides)
    return [impurity(truth) - impurity(truth[left]) - impurity(truth[~left]) for left in lefts]


@pytest.mark.parametrize("criterion", [ENTROPY, GINI, MAJORITY, PURE, SQUARED])
@pytest.mark.parametrize("seed", range(3))
def test_every_split_is_the_best_of_all(criterion, seed):
    problem, grid, cases = made_up(seed, 120, SQUARED_ERROR if criterion == SQUARED else CLASSES)
    tree, impurity = tree_on(grid, cases, Style(criterion, most_enumerated=7)), IMPURITIES[criterion]
    for node in np.flatnonzero(tree.nodes.column != LEAF):
        here = problem.at(tree.rows_at(node))
        left, right = (here.truth[tree.test(child).passes(here.columns)] for child in tree.children(node))
        best = max(gain for column in here.columns for gain in naive_gains(column, here.truth, impurity))
        assert impurity(np.append(left, right)) - impurity(left) - impurity(right) == pytest.approx(best, abs=1e-6)


def test_absolute_loss_finds_the_best_threshold():
    problem, grid, cases = made_up(0, 150, ABSOLUTE_ERROR, blanks=0)
    tree, impurity = tree_on(grid, cases, Style(ABSOLUTE, first=1)), IMPURITIES[ABSOLUTE]
    gain = impurity(problem.truth) - sum(impurity(problem.truth[tree.rows_at(child)]) for child in tree.children(0))
    assert gain == pytest.approx(max(naive_gains(problem.columns[1], problem.truth, impurity)))


def test_subtracting_histograms_changes_nothing(monkeypatch):
    _, grid, cases = made_up(1, 5000)
    subtracted = tree_on(grid, cases, Style())
    monkeypatch.setattr("rulegen.learning.growing.MOST_KEPT_CELLS", 0)
    plain = tree_on(grid, cases, Style())
    assert [subtracted.path(leaf) for leaf in subtracted.leaves] == [plain.path(leaf) for leaf in plain.leaves]


def test_weakest_links_give_the_cheapest_subtree_at_any_price():
    problem, grid, cases = made_up(2, 300, blanks=0)
    tree = tree_on(grid, cases, Style(GINI))
    as_leaf = tree.losses(problem, tree.conclusions(problem))
    links = weakest_links(tree, as_leaf)

    def cheapest(node, price):
        below = [cheapest(child, price) for child in tree.children(node)]
        return min(as_leaf[node] + price, sum(below) if below else np.inf)

    for price in (0.1, 0.4, 0.9, 2.3, 11, 500):
        leaves = tree.cut_back(links <= price).leaves
        assert as_leaf[leaves].sum() + price * len(leaves) == pytest.approx(cheapest(0, price))


@pytest.mark.parametrize("power", [CLASSES, SQUARED_ERROR])
def test_a_searched_list_loses_what_running_it_loses(power, monkeypatch):
    monkeypatch.setattr("rulegen.learning.tuned.DOUBT", 0)
    problem, grid, cases = made_up(3, 333, power)
    beliefs = problem.truth[:, None] if power else np.eye(3)[problem.truth]
    ground = ground_for(problem, grid, Lesson(grid.bins, beliefs, problem.weight))
    tree = tree_on(grid, cases, Style(SQUARED if power else ENTROPY, most_depth=8))
    rules = Search(ground, Room(), lambda *_: tree).run(lambda _: 1.0, rounds=3)

    def loss(entries):
        def guess(row):
            passes = lambda test: (place := grid.bins[test[0], row]) and test[place]  # noqa: E731
            return next(entry.value for entry in entries if all(map(passes, entry.tests)))

        return problem.losses(np.array([guess(row) for row in range(len(problem))])).sum()

    assert len(rules.rules) > 1
    assert rules.loss == pytest.approx(loss(rules.entries))
    for place in range(len(rules.rules)):
        without = rules.entries[:place] + rules.entries[place + 1 :]
        assert rules.standing.savings[place] == pytest.approx(loss(without) - rules.loss)


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (6, 6.1, 6),
        (3, 4, 3),
        (0, 1, 0),
        (-3, 2, 0),
        (10.3, 95, 50),
        (1.26e-9, 1.34e-9, 1.3e-9),
        (20240131, 20240132, 20240131),
        (-7.5, -7.25, -7.4),
        (0.1 + 0.2, 0.31, 0.305),
    ],
)
def test_thresholds_are_short(low, high, threshold):
    assert shortest_between(low, high) == threshold


@settings(max_examples=300)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_a_threshold_always_keeps_the_split(pair):
    low, high = sorted(pair)
    assert low <= shortest_between(low, high) < high
