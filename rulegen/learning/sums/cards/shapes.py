"""The best block for one input, given all the others: a few bands, or one slope.

The loss is quadratic here. Amounts `t` on the input's bins save `moments @ t - t @ gram @ t / 2`, with the weights of
all the other blocks refitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import TINY, Array, kernel, step
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.grids import Grid
from rulegen.learning.tuning import CATEGORY_SIZE, FEW_CATEGORIES


class BinModel(NamedTuple):
    """The loss, by the bins of one input."""

    gram: Array  # [bin, bin]
    moments: Array
    hessians: Array  # the diagonal of `gram`, before the other blocks took their share
    plain_residuals: Array  # with no input at all: the input's plain association with the outcome


class Allowance(NamedTuple):
    """What a block costs, and how large it may be."""

    penalty: float
    noise: float
    input_cost: float  # in penalties
    fewest: int  # rows in a band
    most_edges: int
    likeness: float  # the greatest squared correlation of the input with one that has a block
    has_slopes: bool = True


@dataclass(frozen=True)
class Shape:
    """A block before it has whole points: one feature for each edge or one for its slope, then one for each blank bin.

    A blank has the mean of each of the first, so known values alone set their weights, unless it is in a band.
    """

    features: Array  # [feature, bin]
    ridges: Array  # [feature]
    edges: int  # how many of the features are of values
    slope: tuple[float, float] | None  # its two ends
    profit: float = 0.0
    shortfall: float = 0.0  # the loss from blanks that deserve points which the block does not have


def best_shape(grid: Grid, model: BinModel, allowance: Allowance) -> Shape | None:
    """The block that saves most beyond its costs, or `None` if none pays."""
    order = _in_order(grid, model, allowance.noise)
    above = np.zeros((len(order) - 1, grid.size))
    above[:, order] = np.arange(len(order)) > np.arange(len(order) - 1)[:, None]
    above[:, : grid.first] = (above @ model.hessians / model.hessians[grid.first :].sum())[:, None]
    blanks = np.eye(grid.first, grid.size)[grid.counts[: grid.first] > 0]
    shapes = list(_shapes(grid, model, allowance, order, above, blanks))
    if len(blanks) and not grid.findings.lines and any(each.shortfall > allowance.penalty for each in shapes):
        shapes += _with_blanks_in_an_end_band(grid, model, allowance, order, above)
    best = max(shapes, key=lambda shape: shape.profit, default=None)
    return best if best and best.profit > 0 else None


def _shapes(
    grid: Grid, model: BinModel, allowance: Allowance, order: Array, above: Array, blanks: Array
) -> Iterator[Shape]:
    """The best bands and the best slope, from the features `above` [edge, bin] and `blanks` [blank bin, bin]."""
    gram, moments = above @ model.gram @ above.T, above @ model.moments
    blank_ridges = np.full(len(blanks), tuning.BLANK_RIDGE * allowance.noise)
    blank_gain = 0.0
    if len(blanks):
        shared = blanks @ model.gram @ above.T
        inverse = np.linalg.inv(blanks @ model.gram @ blanks.T + np.diag(blank_ridges))
        blank_moments = blanks @ model.moments
        blank_gain = float(blank_moments @ inverse @ blank_moments) / 2
        gram -= shared.T @ inverse @ shared
        moments -= shared.T @ inverse @ blank_moments
    edge_gain = (moments**2 / (gram.diagonal() + tuning.RIDGE * allowance.noise)).max(initial=0) / 2
    if edge_gain + blank_gain < tuning.PROMISE * allowance.penalty * (allowance.input_cost + 1):
        return

    chosen, profit = _best_bands(grid, order, gram, moments, allowance)
    if len(chosen) or grid.findings.lines:
        ridges = np.append(np.full(len(chosen), tuning.RIDGE * allowance.noise), blank_ridges)
        shape = Shape(np.vstack([above[chosen], blanks]), ridges, len(chosen), None, profit)
        yield _priced(shape, blank_gain, grid, model, allowance)
    if allowance.has_slopes and allowance.most_edges and (knots := grid.knots) is not None:
        low, high, profit = _best_slope(grid, knots, gram, moments, model.hessians[grid.first :], allowance)
        if profit > 0:
            slope = np.diff(knots[low : high + 1]) @ above[low:high] / (knots[high] - knots[low])
            ridges = np.append(tuning.SLOPE_RIDGE * allowance.noise, blank_ridges)
            shape = Shape(np.vstack([slope, blanks]), ridges, 1, (float(knots[low]), float(knots[high])), profit)
            yield _priced(shape, blank_gain, grid, model, allowance)


def _with_blanks_in_an_end_band(
    grid: Grid, model: BinModel, allowance: Allowance, order: Array, above: Array
) -> Iterator[Shape]:
    """Bands in which the blanks are pooled with the lowest or the highest values, as scorecards class them.

    A guess then gets all that it deserves. That band's own cases must be consistent with the points that result.
    """
    blank = np.eye(1, grid.size)
    for end in order[0], order[-1]:
        pooled = np.hstack([above[:, [end]], above[:, 1:]])
        for shape in _shapes(grid, model, allowance._replace(has_slopes=False), order, pooled, blank[:0]):
            parted = np.vstack([shape.features, blank])
            covariances = np.linalg.inv(parted @ model.gram @ parted.T + np.diag([*shape.ridges, TINY]))
            gap = (covariances @ parted @ model.moments)[-1]
            if gap**2 < tuning.CONSISTENT**2 * allowance.noise * covariances[-1, -1]:
                yield shape


def _in_order(grid: Grid, model: BinModel, noise: float) -> Array:
    """The bins of the input's values, from low to high.

    Categories go by their effects, with rare ones in the middle. Where most are bands, such as `<5` and `10+`, each of
    the others goes to the end that it is most like.
    """
    bins = np.arange(grid.first, grid.size)
    if grid.in_order == len(bins):
        return bins
    effects = model.moments / (model.gram.diagonal() + tuning.CATEGORY_RIDGE * noise)
    bands, others = np.split(bins, [grid.in_order])
    if not len(bands):
        return np.asarray(others[np.argsort(effects[others], kind="stable")])
    lower, upper = (
        model.moments[half].sum() / model.hessians[half].sum()
        for half in (bands[: len(bands) // 2 + 1], bands[len(bands) // 2 :])
    )
    others = others[np.argsort(effects[others] * (upper - lower), kind="stable")]
    is_high = (effects[others] - (lower + upper) / 2) * (upper - lower) > 0
    return np.concatenate([others[~is_high], bands, others[is_high]])


def _priced(shape: Shape, blank_gain: float, grid: Grid, model: BinModel, allowance: Allowance) -> Shape:
    """With what its blanks save, less the costs of the input and of whatever makes the block hard to defend."""
    features = shape.features
    gram = features @ model.gram @ features.T + np.diag(shape.ridges)
    weights = np.linalg.solve(gram, features @ model.moments)
    amounts = weights @ features
    known = amounts[grid.first :]

    # A guess stays within its block, and no line lies below the foot of a slope.
    held = amounts.clip(known.min() if shape.slope else -np.inf)
    if not grid.findings.blank:
        held[0] = min(max(amounts[0], known.min()), known.max())
    shortfall = float(model.hessians @ (amounts - held) ** 2) / 2

    cost = allowance.input_cost + tuning.BAND_COST * grid.findings.lines
    if shape.edges:
        centred = weights[: shape.edges] @ features[: shape.edges]
        centred -= centred @ model.hessians / model.hessians.sum()
        overlap = 1 - centred @ model.gram @ centred / (model.hessians @ centred**2 + TINY)
        overlap = min(max(overlap, allowance.likeness), tuning.MOST_OVERLAP)
        cost += tuning.COPY_COST * overlap / (1 - overlap)
        cost += tuning.AGAINST_COST * (centred @ model.plain_residuals < 0)
    unfairness = abs(amounts[0] - held[0]) - 2 * np.sqrt(allowance.noise / (model.hessians[0] + TINY))
    if unfairness > tuning.FAIR_GUESS and grid.counts[0] > tuning.MANY_BLANKS * grid.counts.sum():
        blank_gain = min(blank_gain, shortfall)  # or the input would be `is known` in disguise
    profit = shape.profit + blank_gain - shortfall - allowance.penalty * cost
    return replace(shape, profit=float(profit), shortfall=shortfall)


class Sloping(NamedTuple):
    """The choice of a slope, as a kernel takes it."""

    gram: Array  # [edge, edge]
    moments: Array
    knots: Array  # [bin]: from 0 to 1
    coarseness: Array  # [bin]: the running total of the variance that steps add to a line
    rows: Array  # [bin]: how many are in it or below
    fewest: float
    narrowest: int  # in bins
    direction: float
    ridge: float
    variances: Array  # scratch, clear: [bin], of the slope that starts there


def _best_slope(
    grid: Grid, knots: Array, gram: Array, moments: Array, hessians: Array, allowance: Allowance
) -> tuple[int, int, float]:
    """The bins at which the best slope starts and ends, and its profit. It is a sum of the edges between them."""
    sloping = Sloping(
        gram=gram,
        moments=moments,
        knots=(knots - knots[0]) / ((knots[-1] - knots[0]) or 1),
        coarseness=(hessians.cumsum() - hessians / 2) / tuning.USUAL_STEPS**2 / 12,
        rows=grid.counts[grid.first :].cumsum(),
        fewest=float(allowance.fewest),
        narrowest=max(2, len(knots) // tuning.NARROWEST_SLOPE),
        direction=float(grid.column.direction),
        ridge=tuning.SLOPE_RIDGE * allowance.noise,
        variances=np.zeros(len(knots)),
    )
    low, high, gain = choose_slope(sloping)
    return low, high, gain - allowance.penalty * tuning.SLOPE_COST


@kernel
def choose_slope(sloping: Sloping) -> tuple[int, int, float]:
    """The bins at which the slope that saves most starts and ends, and what it saves."""
    knots, rows, variances = sloping.knots, sloping.rows, sloping.variances
    best = 0, 0, 0.0
    for high in range(1, len(knots)):
        last_rise = knots[high] - knots[high - 1]
        moment = shared = 0.0
        for low in range(high - 1, -1, -1):
            rise = knots[low + 1] - knots[low]
            moment += rise * sloping.moments[low]
            shared += rise * sloping.gram[high - 1, low] * (1 if low == high - 1 else 2)
            variances[low] += last_rise * shared
            span = knots[high] - knots[low]
            ridge = sloping.ridge + sloping.coarseness[high] - sloping.coarseness[low]
            gain = moment**2 / max(variances[low] + ridge * span**2, TINY) / 2
            is_wide = high - low >= sloping.narrowest and span > 0
            has_rows = min(rows[-1] - rows[low], rows[high - 1]) >= sloping.fewest
            if gain > best[2] and is_wide and has_rows and moment * sloping.direction >= 0:
                best = low, high, gain
    return best


class Banding(NamedTuple):
    """The choice of some edges, as a kernel takes it. Costs are in loss."""

    gram: Array  # [edge, edge], with the ridge
    moments: Array
    costs: Array  # [edge]
    rows: Array  # [edge + 1]: how many are below it, and then all
    listings: Array  # [edge + 1]: the cost of naming the categories below it, and then all
    fewest: float
    most_edges: int
    direction: float
    turn_cost: float
    crowding: float  # what an edge costs for each other one
    places: Array  # scratch: [most_edges]
    system: Array  # scratch: [most_edges, most_edges + 1]


def _best_bands(grid: Grid, order: Array, gram: Array, moments: Array, allowance: Allowance) -> tuple[Array, float]:
    """The edges of the best bands, and their profit."""
    listing_cost = allowance.penalty * CATEGORY_SIZE
    if len(order) > FEW_CATEGORIES and not grid.column.pooling:
        listing_cost += allowance.noise * tuning.LUCK_OF_A_CATEGORY * np.log(len(order) / FEW_CATEGORIES)
    banding = Banding(
        gram=gram + tuning.RIDGE * allowance.noise * np.eye(len(gram)),
        moments=moments,
        costs=grid.edge_costs(allowance.penalty, allowance.noise),
        rows=np.cumsum(grid.counts[order], dtype=float),
        listings=listing_cost * np.cumsum(grid.listed[order - grid.first]),
        fewest=float(allowance.fewest),
        most_edges=allowance.most_edges,
        direction=float(grid.column.direction) if grid.in_order else 1.0,
        turn_cost=allowance.penalty * tuning.TURN_COST,
        crowding=allowance.penalty * tuning.CROWDING_COST,
        places=np.zeros(allowance.most_edges, np.int64),
        system=np.zeros((allowance.most_edges, allowance.most_edges + 1)),
    )
    chosen = np.zeros(len(moments), bool)
    profit = choose_edges(banding, chosen)
    return np.flatnonzero(chosen), profit


@kernel
def choose_edges(banding: Banding, chosen: Array) -> float:
    """Add, drop or move one edge at a time, while that pays. Marks the edges in `chosen`, and returns their profit."""
    best = 0.0
    while True:
        best_out = best_in = -1
        for leaving in range(-1, len(chosen)):
            if leaving >= 0 and not chosen[leaving]:
                continue
            for entering in range(-1, len(chosen)):
                if entering >= 0 and chosen[entering]:
                    continue
                profit = _profit(banding, chosen, leaving, entering)
                if profit > best + TINY * (1 + best):
                    best, best_out, best_in = profit, leaving, entering
        if best_out < 0 and best_in < 0:
            return best
        if best_out >= 0:
            chosen[best_out] = False
        if best_in >= 0:
            chosen[best_in] = True


@step
def _profit(banding: Banding, chosen: Array, leaving: int, entering: int) -> float:
    """What the chosen edges save beyond their costs, after one change; or minus infinity, if no card may have them."""
    places, system = banding.places, banding.system
    count = 0
    profit = rows_below = listed_below = largest_group = 0.0
    for edge in range(len(chosen) + 1):
        is_last = edge == len(chosen)
        if not (is_last or edge == entering or (chosen[edge] and edge != leaving)):
            continue
        if banding.rows[edge] - rows_below < banding.fewest or (count == banding.most_edges and not is_last):
            return -np.inf
        largest_group = max(largest_group, banding.listings[edge] - listed_below)
        rows_below, listed_below = banding.rows[edge], banding.listings[edge]
        if not is_last:
            profit -= banding.costs[edge] + count * banding.crowding
            places[count] = edge
            count += 1
    profit -= listed_below - largest_group

    # The step at each edge, by Gauss-Jordan elimination.
    for row in range(count):
        for column in range(count):
            system[row, column] = banding.gram[places[row], places[column]]
        system[row, count] = banding.moments[places[row]]
    for pivot in range(count):
        for row in range(count):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, count + 1):
                    system[row, column] -= factor * system[pivot, column]

    turns = 0
    previous = 0.0
    for row in range(count):
        rise = system[row, count] / system[row, row]
        if rise * banding.direction < 0:
            return -np.inf
        turns += rise * previous < 0
        previous = rise
        profit += rise * banding.moments[places[row]] / 2
    return profit - turns * banding.turn_cost if turns < 2 else -np.inf
