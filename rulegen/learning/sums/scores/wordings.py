"""The ways to write an item of a score, and the choice of one for each, with its whole points."""

from collections.abc import Iterator

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut, Subset
from rulegen.learning.data.decimals import multiples_beside, round_numbers, tidy
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.sums import tuning
from rulegen.learning.sums.items import Item, Stairs, Term
from rulegen.learning.sums.scores.points import Choices, Wording, best_points, choices_among, point_price
from rulegen.learning.sums.search.rounds import FittedSum, SumSearch
from rulegen.learning.sums.search.stepwise import Quadratic

SLACK = 1.3  # steps may be a little too fine to span a term, and the one step a little longer than it


def with_whole_points(search: SumSearch, fitted: FittedSum) -> list[tuple[Item, float]]:
    """The items as they will be written, with their points. A fixed value gets one point, and so sets the scale."""
    raw = fitted.raw
    gradients, hessians = search.loss.derivatives(search.data, raw)
    by_item = [list(_usable(item, weight, fitted, search)) for item, weight in fitted.weighted_items]
    candidates = [candidate for wordings in by_item for candidate, _ in wordings]
    first = len(fitted.design) - 1
    values = np.vstack([fitted.design[1:], search.values.matrix(candidates)])
    quadratic = Quadratic.at(values, raw, gradients, hessians)
    price = point_price(quadratic, fitted.weights[1:], search.penalty)

    fixed = fitted.first_item - 1
    choices = [Choices(np.array([place]), np.ones(1), np.zeros(1)) for place in range(fixed)]
    places = iter(range(first, first + len(candidates)))
    for (item, weight), wordings in zip(fitted.weighted_items, by_item, strict=True):
        by_sign = _blank_costs(item, weight, search, gradients, hessians)
        priced = [
            Wording(next(places), sign, each.steps, by_sign[sign] + price * _awkwardness(each, sign, search))
            for each, sign in wordings
        ]
        choices.append(choices_among(priced, price, refund=search.penalty * search.cost(item)))

    points: dict[Item, float] = {}
    for place, amount in best_points(quadratic, fitted.weights[1:], choices)[fixed:]:
        if amount:  # two items may have come to the same wording
            points[candidates[place - first]] = points.get(candidates[place - first], 0.0) + amount
    return [(item, amount) for item, amount in points.items() if amount]


def _usable(item: Item, weight: float, fitted: FittedSum, search: SumSearch) -> Iterator[tuple[Item, int]]:
    """The item's wordings that have support and keep every input's direction, each with the sign of its points."""
    columns = search.data.columns
    sign = 1 if weight > 0 else -1
    if isinstance(item.term, Term):
        # Steps that add points will do, unless blanks, which take no step, belong at the other end.
        directions = (sign,) if _often_unknown(item, search) is None else (sign, -sign)
        column = columns[item.term.column]
        wordings = [(each, sign * way) for way in directions for each in in_steps(item.term, way, column)]
    else:
        wordings = [(item, sign)]
        alike = [each for each in fitted.items if each.columns == item.columns]
        is_one_of_several_groups = isinstance(item.lone_test, Subset) and len(alike) > 1
        if item.lone_test and not is_one_of_several_groups:
            wordings.append((item.opposite(), -sign))
    for candidate, sign in wordings:
        if search.values.support(candidate) >= search.fewest and candidate.allowed_sign(columns) in (0, sign):
            yield candidate, sign


def in_steps(term: Term, direction: int, column: Column) -> Iterator[Item]:
    """With round steps, whose middles lie along the term. So they start and end half a step before it does."""
    known = column.values[~np.isnan(column.values)]
    unit = 1.0 if np.array_equal(known, known.round()) else 0.0
    near, far = (term.low, term.high)[::direction]
    last = known.max() if direction > 0 else known.min()
    for step in _round_steps(term.span, unit):
        lead = direction * (step - unit) / 2
        is_even = f"{step:e}".startswith("2.0") and step > 2 * unit - TINY  # steps of 20 may start from 130
        for start in multiples_beside(near - lead, step / 2 if is_even else step):
            most = min(tuning.MOST_STEPS, int(direction * (last - start) / step + TINY))
            counts = {min(int(count), most) for count in multiples_beside(direction * (far - lead - start) / step, 1)}
            if 1 in counts:
                threshold = tidy(start + direction * step)
                yield Item.of_path((Cut(term.column, direction > 0, threshold, ties_above=direction > 0),))
            if start >= 0 or known.min() < 0:
                yield from (Item(term=Stairs(term.column, start, direction * step, n)) for n in sorted(counts) if n > 1)


def _round_steps(span: float, least: float) -> list[float]:
    """Those by which it is easy to count: 1, 2 or 5 times a power of ten, and from 25 on also 2.5 times."""
    finest = max(span / tuning.MOST_STEPS / SLACK, least)
    quarters = round_numbers(max(finest, 25), max(SLACK * span, 25), leading=(2.5,)) if span >= 25 else []
    return round_numbers(finest, max(SLACK * span, finest), leading=(1, 2, 5)) + quarters


def _blank_costs(item: Item, weight: float, search: SumSearch, gradients: Array, hessians: Array) -> dict[int, float]:
    """By the sign of the points. In the guess a blank gets none, so it counts as the item's lowest or its highest."""
    unknown = _often_unknown(item, search)
    if unknown is None:
        return {1: 0.0, -1: 0.0}
    added = weight * search.values.matrix([item])[0]
    hessian = hessians[unknown].sum()
    best = added[unknown][0] - gradients[unknown].sum() / hessian
    return {1: hessian * (added.min() - best) ** 2 / 2, -1: tuning.MINUS_MISS * hessian * (added.max() - best) ** 2 / 2}


def _often_unknown(item: Item, search: SumSearch) -> Array | None:
    unknown = search.values.unknown(item)
    return unknown if unknown is not None and unknown.mean() >= tuning.FEW_BLANKS else None


def _awkwardness(item: Item, sign: int, search: SumSearch) -> float:
    """In points: taking points away is awkward, and giving them to nearly everyone is more so."""
    nearly_all = item.term is None and search.values.support(item) > tuning.NEARLY_ALL * len(search.data)
    return tuning.MINUS_COST * ((sign < 0) + 2 * nearly_all)
