"""What makes a score hard to believe or to add up must be well earned: reversals, repeats and slight items."""

from collections import Counter, defaultdict
from itertools import compress, product

import numpy as np

from rulegen.learning.data.conditions import Cut, Subset
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.newton import FREE, raw_of
from rulegen.learning.sums import tuning
from rulegen.learning.sums.items import Item, Term
from rulegen.learning.sums.scores.wordings import in_steps
from rulegen.learning.sums.search.rounds import FittedSum, SumSearch
from rulegen.learning.sums.search.stepwise import Quadratic


def weak_reversals(search: SumSearch, fitted: FittedSum) -> dict[int, int]:
    """The columns with which the risk both rises and falls, on slight evidence; and the main direction of each.

    A U-shaped risk can be real, but most are luck.
    """
    saved: dict[int, Counter[int]] = defaultdict(Counter)
    for (item, weight), saving in zip(fitted.weighted_items, _savings(search, fitted, search.data), strict=True):
        for column, way in item.directions:
            saved[column][way if weight > 0 else -way] += saving
    return {
        column: 1 if by_way[1] > by_way[-1] else -1
        for column, by_way in saved.items()
        if 0 < min(by_way[1], by_way[-1]) < tuning.REVERSAL * search.penalty
        and not search.data.columns[column].direction
    }


def with_single_stairs(search: SumSearch, fitted: FittedSum) -> FittedSum:
    """With one stepped item in place of several that rise or fall together along a number, where it does as well."""
    for column in dict.fromkeys(item.columns[0] for item in fitted.items if item.size == 1):
        own = [item.size == 1 and item.columns == (column,) for item in fitted.items]
        ways = {
            way * np.sign(weight) for item, weight in compress(fitted.weighted_items, own) for _, way in item.directions
        }
        if sum(own) < 2 or len(ways) != 1 or search.data.columns[column].kind != "number":
            continue
        candidates = _stairs_across(list(compress(fitted.items, own)), int(ways.pop()), search)
        if not candidates:
            continue
        merged = _replaced(search, fitted, np.array(own), candidates)
        if search.total_loss(merged) < search.total_loss(fitted) + _repeat_penalty(search) * (sum(own) - 1):
            fitted = merged
    return fitted


def _replaced(search: SumSearch, fitted: FittedSum, own: Array, candidates: list[Item]) -> FittedSum:
    """Refitted, with the candidate that best stands in for the items that `own` marks."""
    leaving = np.append(np.zeros(fitted.first_item, bool), own)
    added = raw_of(fitted.weights[leaving], fitted.design[leaving])
    values = search.values.matrix(candidates)
    quadratic = Quadratic.at(values, added, *search.loss.derivatives(search.data, fitted.raw))
    slopes = quadratic.moments / (quadratic.gram.diagonal() + FREE)
    best = int((slopes * np.abs(quadratic.moments)).argmax())
    items = [*compress(fitted.items, ~own), candidates[best]]
    weights = np.append(fitted.weights[~leaving], slopes[best])
    weights[0] += np.mean(added - slopes[best] * values[best])
    return search.refitted(FittedSum(items, np.vstack([fitted.design[~leaving], values[best]]), weights), items)


def _stairs_across(items: list[Item], direction: int, search: SumSearch) -> list[Item]:
    ends = [test.threshold for item in items for test in item.tests if isinstance(test, Cut)]
    ends += [end for item in items if isinstance(item.term, Term) for end in (item.term.low, item.term.high)]
    low, high = min(ends), max(ends)
    (column,) = items[0].columns
    margins = (0, (high - low) / 6, (high - low) / 2) if low < high else ()
    terms = (Term(column, low - below, high + above, 0) for below, above in product(margins, margins))
    stairs = dict.fromkeys(each for term in terms for each in in_steps(term, direction, search.data.columns[column]))
    return [each for each in stairs if search.values.support(each) >= search.fewest]


def without_weak_repeats(search: SumSearch, fitted: FittedSum) -> FittedSum:
    """Of the items that read the same inputs, the weakest goes until all that are left earn their place."""
    while True:
        counts = Counter(item.columns for item in fitted.items)
        repeats = [counts[item.columns] > 1 and not isinstance(item.lone_test, Subset) for item in fitted.items]
        savings = np.where(repeats, _savings(search, fitted, search.data), np.inf)
        if savings.min(initial=np.inf) >= _repeat_penalty(search):
            return fitted
        fitted = search.keeping(fitted, (np.arange(len(savings)) != savings.argmin()).tolist())


def without_luck(search: SumSearch, fitted: FittedSum, seen: Dataset, held_out: Array) -> FittedSum:
    """Only the items that are beyond luck, if the teacher's `held_out` predictions add nothing to those.

    Small effects are often real, and then they do. Where a few inputs say all that there is, the others are noise.
    `seen` has the outcomes themselves, since a teacher learns some of their luck and its labels pass that on.
    """
    sure = _savings(search, fitted, seen) >= tuning.BEYOND_LUCK
    if sure.all() or not sure.any():
        return fitted
    core = search.keeping(fitted, sure.tolist())
    values = np.vstack([core.design[1:], held_out])
    quadratic = Quadratic.at(values, core.raw, *search.loss.derivatives(seen, core.raw))
    covariances = np.linalg.inv(quadratic.gram + FREE * np.eye(len(values)))
    skill = (covariances @ quadratic.moments)[-1] / np.sqrt(covariances[-1, -1])
    return core if skill < tuning.FURTHER_SKILL else fitted


def _repeat_penalty(search: SumSearch) -> float:
    return max(tuning.REPEAT * search.penalty, tuning.REPEAT_SHARE * search.saved)


def _savings(search: SumSearch, fitted: FittedSum, data: Dataset) -> Array:
    """[item]: the loss on some labels that dropping it would cost, with the others refitted."""
    raw = fitted.raw
    fixed = fitted.first_item - 1
    quadratic = Quadratic.at(fitted.design[1:], raw, *search.loss.derivatives(data, raw))
    ridges = np.append(np.full(fixed, FREE), search.ridges(fitted.items, fitted.item_weights))
    covariances = np.linalg.inv(quadratic.gram + np.diag(ridges))
    weights = covariances @ quadratic.moments
    return np.asarray(weights**2 / covariances.diagonal() / 2)[fixed:]
