"""Whole points for the edges, slopes and pairs of a card.

A slope may be written in several ways, such as by steps of 5 or of 10, and each way with any small number of points.
The weights are rounded at a dozen scales, and each rounding is improved one item at a time, with the slope refitted.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.decimals import multiples_beside, round_numbers, tidy
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.card import Line
from rulegen.learning.sums.cards.features import Features
from rulegen.learning.sums.cards.selection import Selection
from rulegen.learning.sums.items import Item, ItemValues, Stairs, Term
from rulegen.learning.sums.search.stepwise import Quadratic

SCALES = np.geomspace(1, 24, 14)  # the points that the largest weight is first given
PASSES = 3
SHORT_SCALE = 30  # whole numbers up to this are a scale, and steps must not start from above its top
SLACK = 1.3  # steps may be a little too fine to span a slope, and the one step a little longer than it


class Choices(NamedTuple):
    """For one item, by choice: the candidate that stands for it, its points, and what they cost beside the loss."""

    candidates: Array
    points: Array
    costs: Array


def whole_points(features: Features, selection: Selection, values: ItemValues, has_kept: bool) -> list[Line]:
    """The items as they will be written, with their points. An expert's total gets one point, and so sets the scale."""
    ways = [list(_ways(*each, values, selection.limits.min_cases)) for each in features.weighted_items]
    candidates = [candidate for own in ways for candidate, _ in own]
    blanks = features.fixed - 1 - has_kept
    weights = features.weights[1 + blanks :]
    if not len(weights) or not weights.any():
        return []
    raw = features.raw
    fitted = dict(zip(features.items, features.design[features.fixed :], strict=True))
    design = np.vstack(
        [features.design[1:], *(fitted[each] if each in fitted else values.matrix([each]) for each in candidates)]
    )
    quadratic = Quadratic.at(design, raw, *selection.loss.derivatives(selection.data, raw))
    quadratic = _with_blanks_refitted(quadratic, features.ridges[1 : 1 + blanks])
    price = _point_price(quadratic, weights, max(selection.penalty, tuning.LEAST_POINT_PENALTY))

    choices = [Choices(np.zeros(1, int), np.ones(1), np.zeros(1))] * has_kept
    places = count(len(weights))
    for own in ways:
        rows = [(0, 0, -tuning.BAND_COST * selection.penalty)]  # with no points the item goes, and so does its cost
        for (candidate, sign), place in zip(own, places, strict=False):
            most = tuning.MOST_POINTS_A_STEP if candidate.term else tuning.MOST_POINTS
            for points in range(1, most + 1):
                awkwardness = tuning.MULTIPLYING_COST * (points > 1 and candidate.steps > 1)
                rows.append((place, sign * points, price * (points * candidate.steps - 1 + awkwardness)))
        choices.append(Choices(*map(np.array, zip(*rows, strict=True))))
    chosen = _best_points(quadratic, weights, choices)[has_kept:]
    return [(candidates[place - len(weights)], float(points)) for place, points in chosen if points]


def _ways(item: Item, weight: float, values: ItemValues, fewest: int) -> Iterator[tuple[Item, int]]:
    """The ways to write an item, each with the sign of its points. Steps always add, going up or going down."""
    sign = 1 if weight > 0 else -1
    if isinstance(item.term, Term):
        ways = _in_steps(item.term, sign, values.columns[item.term.column])
        yield from ((each, 1) for each in dict.fromkeys(ways) if values.support(each) >= fewest)
    elif weight:
        yield item, sign


def _in_steps(term: Term, direction: int, column: Column) -> Iterator[Item]:
    """With round steps, whose middles lie along the term. So they start and end half a step before it does."""
    known = column.values[~np.isnan(column.values)]
    unit = 1.0 if np.array_equal(known, known.round()) else 0.0
    near, far = (term.low, term.high)[::direction]
    first, last = (known.min(), known.max())[::direction]
    for step in _round_steps(term.span, unit):
        lead = direction * (step - unit) / 2
        is_even = f"{step:e}".startswith("2.0") and step > 2 * unit - TINY  # steps of 20 may start from 130
        for start in multiples_beside(near - lead, step / 2 if is_even else step):
            most = min(tuning.MOST_STEPS, int(direction * (last - start) / step + TINY))
            counts = {min(int(each), most) for each in multiples_beside(direction * (far - lead - start) / step, 1)}
            if 1 in counts:
                threshold = tidy(start + direction * step)
                yield Item.of_path((Cut(term.column, direction > 0, threshold, ties_above=direction > 0),))
            is_off_scale = start < 0 <= known.min() or (start > first and direction < 0 and first <= SHORT_SCALE * unit)
            if not is_off_scale:
                yield from (Item(term=Stairs(term.column, start, direction * step, n)) for n in sorted(counts) if n > 1)


def _round_steps(span: float, least: float) -> list[float]:
    """Those by which it is easy to count: 1, 2 or 5 times a power of ten, and from 25 on also 2.5 times."""
    finest = max(span / tuning.MOST_STEPS / SLACK, least)
    quarters = round_numbers(max(finest, 25), max(SLACK * span, 25), leading=(2.5,)) if span >= 25 else []
    return round_numbers(finest, max(SLACK * span, finest), leading=(1, 2, 5)) + quarters


def _with_blanks_refitted(quadratic: Quadratic, ridges: Array) -> Quadratic:
    """The loss as a function of the other features, where the first, which have these `ridges`, follow them freely."""
    blanks = len(ridges)
    shared = quadratic.gram[:blanks, blanks:]
    slopes = np.linalg.solve(quadratic.gram[:blanks, :blanks] + np.diag(ridges), shared)
    gram = quadratic.gram[blanks:, blanks:] - shared.T @ slopes
    return Quadratic(gram, quadratic.moments[blanks:] - quadratic.moments[:blanks] @ slopes, quadratic.means[blanks:])


def _point_price(quadratic: Quadratic, weights: Array, penalty: float) -> float:
    """The loss that each point in a card's range must save. Small numbers are easier to add."""
    saved = weights @ quadratic.gram[: len(weights), : len(weights)] @ weights / 2
    length = min(len(weights) / tuning.LONG_CARD, 1)  # a short card can afford finer steps
    return float(length * max(tuning.POINT_COST * penalty, tuning.POINT_SHARE * saved))


def _best_points(quadratic: Quadratic, weights: Array, items: list[Choices]) -> list[tuple[int, int]]:
    """A candidate and its points for each item. The first candidates are the items as fitted, with these `weights`."""
    largest = np.abs(weights).max()
    trials = [_improved(quadratic, items, _rounded(quadratic, weights, items, largest / scale)) for scale in SCALES]
    _, chosen = max(trials, key=lambda trial: trial[0])
    return [
        (int(item.candidates[choice]), int(item.points[choice])) for item, choice in zip(items, chosen, strict=True)
    ]


def _rounded(quadratic: Quadratic, weights: Array, items: list[Choices], unit: float) -> list[int]:
    """For each item, the choice that is nearest to it, where a point weighs one `unit`."""
    chosen = []
    for place, item in enumerate(items):
        amounts = unit * item.points
        own = amounts**2 * quadratic.gram[item.candidates, item.candidates] / 2
        shared = amounts * weights[place] * quadratic.gram[item.candidates, place]
        chosen.append(int((own - shared + item.costs).argmin()))
    return chosen


def _improved(quadratic: Quadratic, items: list[Choices], chosen: list[int]) -> tuple[float, list[int]]:
    """The merit and the choices, once no single item can do better. At its best slope, a score saves m² / 2v."""
    gram, moments = quadratic.gram, quadratic.moments
    points = np.zeros(len(moments))
    for item, choice in zip(items, chosen, strict=True):
        points[item.candidates[choice]] += item.points[choice]
    saved = 0.0
    for _ in range(PASSES):
        before = list(chosen)
        for place, item in enumerate(items):
            points[item.candidates[chosen[place]]] -= item.points[chosen[place]]
            shared = gram @ points
            moment = moments @ points + item.points * moments[item.candidates]
            own = item.points * gram[item.candidates, item.candidates]
            variance = points @ shared + item.points * (2 * shared[item.candidates] + own)
            savings = moment * np.abs(moment) / (variance + TINY) / 2
            choice = chosen[place] = int((savings - item.costs).argmax())
            points[item.candidates[choice]] += item.points[choice]
            saved = savings[choice]
        if chosen == before:
            break
    return saved - sum(item.costs[choice] for item, choice in zip(items, chosen, strict=True)), chosen
