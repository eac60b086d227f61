"""Round thresholds for the items of a fitted sum."""

import numpy as np

from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.rounding import rounder_cut
from rulegen.learning.sums import tuning
from rulegen.learning.sums.items import Item
from rulegen.learning.sums.search.rounds import FittedSum, SumSearch


def with_round_thresholds(search: SumSearch, fitted: FittedSum) -> list[Item]:
    """Each threshold of a number moves to the roundest one that costs next to nothing."""
    values = search.values
    gradients, hessians = search.loss.derivatives(search.data, fitted.raw)
    residuals = -gradients
    items = []
    for item, weight in fitted.weighted_items:
        cuts = [test for test in item.tests if isinstance(test, Cut) and values.columns[test.column].kind == "number"]
        if cuts:
            amounts = weight * (1 if item.term is None else values.of_term(item.term))
            residuals = residuals + hessians * amounts * values.covered(item.tests)  # as if the item were gone
            gains = amounts * (residuals - hessians * amounts / 2)
            for cut in cuts:
                rows = np.flatnonzero(values.covered(item.without(cut).tests))
                numbers = values.columns[cut.column].values[rows]
                rounder = rounder_cut(cut, numbers, gains[rows], tuning.ROUNDING * search.penalty, search.fewest)
                item = _with_cut(item, cut, rounder, search)
            residuals = residuals - hessians * amounts * values.covered(item.tests)
        items.append(item)
    return items


def _with_cut(item: Item, old: Cut, new: Cut, search: SumSearch) -> Item:
    """The same split, more plainly written, is no move away from the path."""
    moved = item.moved(old, new)
    if old not in item.path or not np.array_equal(search.values.covered((old,)), search.values.covered((new,))):
        return moved
    return Item(moved.tests, moved.term, tuple(new if test == old else test for test in item.path))
