"""The chosen blocks as tests on rows, and the few rules on two inputs that may join them."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.conditions import Cut, Test
from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.newton import FREE, fitted_weights, raw_of
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.grids import Grid
from rulegen.learning.sums.cards.selection import Selection
from rulegen.learning.sums.cards.shapes import Shape
from rulegen.learning.sums.items import Item, ItemValues, Term
from rulegen.learning.sums.search.stepwise import Prices, Quadratic, select


@dataclass(frozen=True)
class Features:
    """An item is one edge, which all the bands above it pass, or one slope, or a pair of tests.

    The design is [feature, row]: ones, then the blanks and any expert's totals, which are `fixed`, then the items.
    """

    items: list[Item]
    design: Array
    weights: Array  # [feature]
    ridges: Array  # [feature]

    @property
    def fixed(self) -> int:
        return len(self.design) - len(self.items)

    @property
    def raw(self) -> Array:
        return raw_of(self.weights, self.design)

    @property
    def weighted_items(self) -> list[tuple[Item, float]]:
        return list(zip(self.items, self.weights[self.fixed :].tolist(), strict=True))


def features_of(selection: Selection, binned: BinnedColumns, kept: Array | None) -> Features:
    items, edges, blanks, ridges, blank_ridges = [], [], [], [], []
    for place, shape in selection.shapes.items():
        grid = selection.grids[place]
        items += _items(grid, shape, binned)
        edges += list(shape.features[: shape.edges, grid.bins])
        blanks += list(shape.features[shape.edges :, grid.bins])
        ridges += list(shape.ridges[: shape.edges])
        blank_ridges += list(shape.ridges[shape.edges :])
    totals = [] if kept is None else [kept]
    design = np.vstack([np.ones(len(selection.data)), *blanks, *totals, *edges], dtype=np.float32)
    all_ridges = np.array([FREE, *blank_ridges, *[FREE] * len(totals), *ridges])
    # From the selection's own fit, which these features all but reproduce.
    start = np.linalg.lstsq((design @ design.T).astype(float), design @ selection.raw, rcond=1e-7)[0]
    return Features(
        items, design, fitted_weights(selection.loss, selection.data, design, all_ridges, start), all_ridges
    )


def _items(grid: Grid, shape: Shape, binned: BinnedColumns) -> list[Item]:
    if shape.slope:
        low, high = shape.slope
        return [Item(term=Term(grid.place, low, high, low))]
    passing = shape.features[: shape.edges, grid.first :] == 1
    if grid.column.unordered:
        return [Item((binned.subset(grid.place, np.append(False, each)),)) for each in passing]
    return [Item((grid.edges[int(each.argmax()) - 1],)) for each in passing]


def with_pairs(features: Features, selection: Selection, values: ItemValues) -> Features:
    """With the rules on two inputs that earn much. Each adds where both blocks do, or takes away where neither does."""
    grids = {grid.place: grid for grid in selection.grids}
    data, loss, limits = selection.data, selection.loss, selection.limits
    gradients, hessians = loss.derivatives(data, features.raw)
    signs = _promising_pairs(_riskier_sides(features, grids), values, gradients, hessians, limits.min_cases)
    pairs = list(signs)
    if not pairs:
        return features

    items = [*features.items, *pairs]
    fixed = features.fixed - 1
    design = np.vstack([features.design[1:], [values.of(each) for each in pairs]], dtype=np.float32)
    costs = [tuning.PAIR_COST if each in pairs else tuning.BAND_COST for each in items]
    prices = Prices(
        penalties=np.append(np.full(fixed, -np.inf), selection.penalty * np.array(costs)),
        sizes=np.array([0] * fixed + [sum(grids[at].conditions_a_band for at in each.columns) for each in items]),
        signs=np.concatenate([np.zeros(fixed), np.sign(features.weights[features.fixed :]), list(signs.values())]),
        ridges=np.append(features.ridges[1:], np.full(len(pairs), tuning.RIDGE * selection.noise)),
    )
    conflicts = np.zeros((len(design), len(design)))
    conflicts[-len(pairs) :, -len(pairs) :] = [
        [1 if one.columns == other.columns else 1 / tuning.MOST_PAIRS + FREE for one in pairs] for other in pairs
    ]
    rules, conditions = selection.room(selection.shapes)
    taken = int(prices.sizes[: -len(pairs)].sum())
    room = Limits(rules + len(features.items), conditions + taken)
    quadratic = Quadratic.at(design, features.raw, gradients, hessians)
    # A pair may be worth more than several edges that took the last of the room, so those are priced out in turn.
    for dearness in 1, 3, 9, 27:
        dearer = replace(prices, penalties=prices.penalties + (dearness - 1) * selection.penalty * prices.sizes)
        chosen, weights = select(quadratic, dearer, conflicts, len(features.design) - 1, Limits())
        if len(chosen) - fixed <= room.rules and prices.sizes[chosen].sum() <= room.conditions:
            break
    else:
        return features
    if not len(chosen) or chosen[-1] < len(features.design) - 1:
        return features
    design = np.vstack([features.design[:1], design[chosen]])
    ridges = np.append(FREE, prices.ridges[chosen])
    start = np.append(np.average(features.raw - weights @ design[1:], weights=hessians), weights)
    weights = fitted_weights(loss, data, design, ridges, start)
    weights[1:] *= weights[1:] * prices.signs[chosen] >= 0
    return Features([items[place - fixed] for place in chosen[fixed:]], design, weights, ridges)


def _riskier_sides(features: Features, grids: dict[int, Grid]) -> list[Test]:
    """The side with more points of each edge, and of some within each slope. A block that turns has no such side."""
    rises: dict[int, set[bool]] = {}
    for item, weight in features.weighted_items:
        rises.setdefault(item.columns[0], set()).add(weight > 0)
    sides: list[Test] = []
    for item, weight in features.weighted_items:
        grid = grids[item.columns[0]]
        if len(rises[grid.place]) == 1:
            tests = _roundest_within(item.term, grid) if isinstance(item.term, Term) else item.tests
            sides += [test if weight > 0 else test.opposite() for test in tests]
    return sides


def _roundest_within(term: Term, grid: Grid) -> list[Cut]:
    """The roundest edge in each third of a slope."""
    within = np.flatnonzero([term.low < edge.threshold <= term.high for edge in grid.edges])
    return [grid.edges[part[grid.figures[part].argmin()]] for part in np.array_split(within, 3) if len(part)]


def _promising_pairs(
    sides: list[Test], values: ItemValues, gradients: Array, hessians: Array, fewest: int
) -> dict[Item, int]:
    """Those where the residuals show another risk than the two tests add up to, with the sign of their points."""
    if len(sides) < 2:
        return {}
    passing = np.array([values.covered((side,)) for side in sides], np.float32)
    centred = passing - (passing @ hessians / hessians.sum()).astype(np.float32)[:, None]
    excess = (centred * -gradients.astype(np.float32)) @ centred.T
    promise = excess / np.sqrt((centred**2 * hessians.astype(np.float32)) @ (centred**2).T + tuning.RIDGE)
    names = [values.columns[side.column].name for side in sides]
    places = [(one, other) for one, other in combinations(range(len(sides)), 2) if names[one] != names[other]]
    signs = {}
    for one, other in sorted(places, key=lambda pair: -abs(promise[pair]))[: tuning.PAIRS_TRIED]:
        if promise[one, other] > 0:
            signs[Item.of_path((sides[one], sides[other]))] = 1
        else:
            signs[Item.of_path((sides[one].opposite(), sides[other].opposite()))] = -1
    return {item: sign for item, sign in signs.items() if values.support(item) >= fewest}
