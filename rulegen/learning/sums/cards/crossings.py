"""Rules on two inputs in place of their blocks, for an outcome that follows from how the two compare.

Fraud may show in a price that is far from the quantity either way. No sum of blocks can say that, so here the risk may
rise with an input for some cases and fall for others. It is the last resort, for where a card would miss most of what
there is to find.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rulegen.learning.data.conditions import Subset, Test
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.newton import fitted_weights
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.features import Features
from rulegen.learning.sums.cards.grids import Grid
from rulegen.learning.sums.cards.selection import Selection
from rulegen.learning.sums.items import Item, ItemValues
from rulegen.learning.tuning import FEW_CATEGORIES

GridPair = tuple[Grid, Grid]


class Crossings:
    def __init__(self, selection: Selection, values: ItemValues) -> None:
        self._selection = selection
        self._values = values
        # A blank passes no test, so of an input that is often blank a corner would be `is known` in disguise.
        few = tuning.MANY_BLANKS * len(selection.data)
        known = [grid for grid in selection.grids if grid.findings.blank or grid.counts[0] <= few]
        free = [grid for grid in known if not grid.column.direction]
        self._tests = {grid: _tests_of(grid) for grid in free if grid.edges or grid.size <= FEW_CATEGORIES}

    def in_place_of_blocks(self, features: Features) -> Features:
        """With rules on the pairs of inputs that promise most, and without those inputs' own items."""
        pairs = [pair for pair in combinations(self._tests, 2) if pair[0].column.name != pair[1].column.name]
        derivatives = self._selection.loss.derivatives(self._selection.data, features.raw)
        profits = {pair: self._best_corner(pair, *derivatives)[0] for pair in pairs}
        pairs = sorted(pairs, key=lambda pair: -profits[pair])[: tuning.MOST_PAIRS]
        pairs = [pair for pair in pairs if profits[pair] > tuning.CROSSING_PROMISE * profits[pairs[0]] > 0]
        crossed = {grid.place for pair in pairs for grid in pair}
        features = self._with(features, [item for item in features.items if crossed.isdisjoint(item.columns)])
        blocks = len(features.items)
        for _ in range(tuning.MOST_CROSSINGS if pairs else 0):
            longer = self._with_one_more(features, pairs)
            if longer is features:
                break
            features = longer
            for item in features.items[blocks:-1]:  # each may now do better elsewhere
                shorter = self._with(features, [each for each in features.items if each != item])
                features = min(features, self._with_one_more(shorter, pairs), key=self._loss)
        return features

    def _loss(self, features: Features) -> float:
        return float(self._selection.loss.losses(self._selection.data, features.raw).sum())

    def _with_one_more(self, features: Features, pairs: list[GridPair]) -> Features:
        selection = self._selection
        derivatives = selection.loss.derivatives(selection.data, features.raw)
        profit, item = max((self._best_corner(pair, *derivatives) for pair in pairs), key=lambda each: each[0])
        if profit <= 0 or item in features.items or not self._has_room([*features.items, item]):
            return features
        return self._with(features, [*features.items, item])

    def _has_room(self, items: list[Item]) -> bool:
        limits = self._selection.limits
        by_place = {grid.place: grid for grid in self._selection.grids}
        grids = {by_place[place] for item in items for place in item.columns}
        grids |= {self._selection.grids[place] for place in self._selection.shapes}
        sizes = [grid.size_with(sum(item.columns == (grid.place,) for item in items)) for grid in grids]
        sizes += [(1, sum(by_place[at].conditions_a_band for at in item.columns)) for item in items if item.size > 1]
        rules, conditions = np.sum(sizes, axis=0)
        inputs = len({grid.column.name for grid in grids})
        return bool(rules <= limits.rules and conditions <= limits.conditions and inputs <= limits.inputs)

    def _best_corner(self, pair: GridPair, gradients: Array, hessians: Array) -> tuple[float, Item]:
        """The two tests whose rows most need points of their own, and what those would save beyond their cost."""
        selection = self._selection
        one, other = pair
        (tests, passing, costs), (other_tests, other_passing, other_costs) = self._tests[one], self._tests[other]
        cells = one.bins.astype(int) * other.size + other.bins

        def by_corner(amounts: Array | None) -> Array:
            sums = np.bincount(cells, amounts, one.size * other.size).reshape(one.size, other.size)
            return np.asarray(passing @ sums @ other_passing.T)

        inside = by_corner(hessians)
        gains = (
            by_corner(gradients) ** 2 / (inside * (1 - inside / hessians.sum()) + tuning.RIDGE * selection.noise) / 2
        )
        profits = gains - selection.penalty * (tuning.CROSSING_COST + costs[:, None] + other_costs)
        profits[by_corner(None) < selection.limits.min_cases] = 0
        best, other_best = divmod(int(profits.argmax()), len(other_tests))
        return float(profits.max()), Item.of_path((tests[best], other_tests[other_best]))

    def _with(self, features: Features, items: list[Item]) -> Features:
        """Refitted with these items, of which any new one is a pair."""
        selection = self._selection
        old = {item: place for place, item in enumerate(features.items, features.fixed)}
        kept = [*range(features.fixed), *(old[item] for item in items if item in old)]
        new = [self._values.of(item) for item in items if item not in old]
        design = np.vstack([features.design[kept], *new], dtype=np.float32)
        ridges = np.append(features.ridges[kept], np.full(len(new), tuning.RIDGE * selection.noise))
        start = np.append(features.weights[kept], np.zeros(len(new)))
        return Features(items, design, fitted_weights(selection.loss, selection.data, design, ridges, start), ridges)


def _tests_of(grid: Grid) -> tuple[list[Test], Array, Array]:
    """Each test that keeps to one side of an edge or of a category; [test, bin] whether it passes; and its cost."""

    def sides() -> Iterator[tuple[Test, Array, float]]:
        bins = np.arange(grid.size)
        for place, edge in enumerate(grid.edges):
            yield edge, bins > grid.first + place, tuning.FIGURE_COST * grid.figures[place]
        for place in range(grid.first, grid.size) if grid.column.unordered else ():
            listed = frozenset(np.unique(grid.column.codes[grid.bins == place]).tolist())
            yield Subset(grid.place, listed), bins == place, 0.0

    known = np.arange(grid.size) >= grid.first
    both = [
        each
        for test, passes, cost in sides()
        for each in ((test, passes, cost), (test.opposite(), known & ~passes, cost))
    ]
    tests, passing, costs = zip(*both, strict=True)
    return list(tests), np.array(passing, float), np.array(costs)
