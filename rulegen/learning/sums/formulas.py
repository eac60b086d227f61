"""A formula for a number: a base, and items with short decimals that adjust it."""

from dataclasses import replace
from math import sqrt

import numpy as np

from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import multiples_beside, power_below, rounded_to, short
from rulegen.learning.data.learned import Learned, Limits
from rulegen.learning.data.rounding import rounder_cut
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.newton import FREE, dispersion
from rulegen.learning.objectives.number import Number
from rulegen.learning.sums import tuning
from rulegen.learning.sums.blanks import with_blanks_decided
from rulegen.learning.sums.items import Item, ItemValues, Term
from rulegen.learning.sums.sample import Sample, sample_of
from rulegen.learning.sums.search.rounds import FittedSum, FormulaSearch
from rulegen.learning.sums.writing import written_formula
from rulegen.model import Output

Found = tuple[FormulaSearch, FittedSum]


def learn_formula(data: Dataset, objective: Number, limits: Limits, kept: Array | None) -> Learned:
    """`kept` is each row's total from an expert's rules, to which the learned ones add."""
    left = data if kept is None else replace(data, outcome=data.outcome - kept)
    sample, spread, found = _searched(objective.tamed(left), objective, limits)
    values = ItemValues(sample.all_columns, len(data))
    amounts = _amounts(sample, *found, spread, values, limits.min_cases) if found else []
    amounts = with_blanks_decided(amounts, values, limits.min_cases, _short_amount)

    added = data.outcome - left.outcome
    for item, amount in amounts:
        added += amount * item.span * values.of(item).astype(float)
    answered = values.answered([item for item, _ in amounts])
    least = 0.0 if data.outcome.min() >= 0 else None
    base = best_base(replace(data, columns=[]).at(answered), added[answered], objective, least)
    could_be_negative = kept is not None or base + sum(_least(item, amount) for item, amount in amounts) < 0
    output = Output(
        objective.target, "number", unit=objective.unit, adds=True, least=least if could_be_negative else None
    )
    return written_formula(amounts, base, sample.all_columns, output)


def _searched(data: Dataset, objective: Number, limits: Limits) -> tuple[Sample, float, Found | None]:
    """The search, on outcomes in units of their spread. It starts again without any outliers that it bends to."""
    ordinary = np.ones(len(data), bool)
    taught = tuning.TAUGHT_ROWS[0] <= len(data) <= tuning.TAUGHT_ROWS[1]
    for _ in range(tuning.MOST_STARTS):
        spread = float(data.outcome[ordinary].std()) or 1.0
        outcome = np.where(ordinary, data.outcome - data.outcome[ordinary].mean(), 0) / spread
        weight = data.weight * np.maximum(ordinary, FREE)
        sample = sample_of(replace(data, outcome=outcome, weight=weight), objective, objective.loss, limits, taught)
        if not sample.has_pattern:
            return sample, spread, None
        teaching = sample.useful_teaching
        noise = dispersion(objective.loss, sample.data, teaching.held_out) if teaching else None
        search = FormulaSearch(sample.soft, sample.binned, objective.loss, sample.limits, noise)
        fitted = search.run()
        outliers = _outliers_served(fitted, sample.data)
        if not outliers:
            break
        ordinary[sample.rows[outliers]] = False
    return sample, spread, (search, fitted)


def _outliers_served(fitted: FittedSum, seen: Dataset) -> list[int]:
    """The rows with a wild outcome that get most of what some item saves. Their errors no longer show them up."""
    if np.abs(seen.outcome).max() <= tuning.WILD_OUTCOME:
        return []
    residuals = seen.outcome - fitted.raw
    rows = []
    for weight, values in zip(fitted.item_weights, fitted.design[1:], strict=True):
        saved = seen.weight * ((residuals + weight * (values - values.mean())) ** 2 - residuals**2)
        row = int(saved.argmax())
        if abs(seen.outcome[row]) > tuning.WILD_OUTCOME and saved[row] > tuning.ONE_ROW_SHARE * saved.sum():
            rows.append(row)
    return rows


def _amounts(
    sample: Sample, search: FormulaSearch, fitted: FittedSum, spread: float, all_rows: ItemValues, min_cases: int
) -> list[tuple[Item, float]]:
    """Each item with its constant, or the coefficient of its term, in reading order."""
    items = [_with_round_term(item, search) for item in _with_round_thresholds(search, fitted)]
    if sample.useful_teaching:  # which shrinks the largest effects more than they need, now that the items are chosen
        outcome = sample.soft.outcome + tuning.OWN_PART * (sample.data.outcome - sample.soft.outcome)
        search.data = replace(search.data, outcome=outcome)
    fitted = search.refitted(fitted, [_as_exception(item, search) for item in items])
    while not all(sound := _soundness(fitted, all_rows, min_cases)):
        fitted = search.keeping(fitted, sound)

    error = sqrt(dispersion(search.loss, sample.data, fitted.raw))
    deviations = fitted.design[1:].std(axis=1)
    weights = zip(fitted.items, fitted.item_weights, slack_of(error, deviations), strict=True)
    amounts = [
        (item, short(weight * spread / item.span, slack * spread / item.span)) for item, weight, slack in weights
    ]
    effects = np.abs(fitted.item_weights) * deviations
    order = sorted(range(len(amounts)), key=lambda place: (len(amounts[place][0].tests), -effects[place]))
    return [amounts[place] for place in order if amounts[place][1]]


def _short_amount(amount: float) -> float:
    return short(amount, tuning.BLANK_SLACK * abs(amount))


def slack_of(error: float, deviations: Array) -> Array:
    """[item]: how coarsely its weight may be rounded, given the errors' spread and that of each item's values."""
    return np.asarray(
        tuning.COEFFICIENT_SLACK * max(error, tuning.LEAST_ERROR) / sqrt(len(deviations) or 1) / deviations.clip(1e-9)
    )


def best_base(data: Dataset, added: Array, objective: Number, least: float | None) -> float:
    """The constant that suits what the items have `added`, as a short decimal that keeps the total within 0.5%."""
    residuals = data.outcome - added
    outcomes = objective.tamed(data).outcome
    slack = tuning.BASE_SLACK * float(np.median(np.abs(residuals - np.median(residuals))))
    slack = min(slack, float(np.abs(outcomes).mean()) / 100)
    finest = tuning.LEAST_ERROR * (float(outcomes.std()) or 1.0) / 5
    return rounded_to(objective.base(data, added, least), power_below(max(slack, finest)))


def _with_round_thresholds(search: FormulaSearch, fitted: FittedSum) -> list[Item]:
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


def _with_cut(item: Item, old: Cut, new: Cut, search: FormulaSearch) -> Item:
    """The same split, more plainly written, is no move away from the path."""
    moved = item.moved(old, new)
    if old not in item.path or not np.array_equal(search.values.covered((old,)), search.values.covered((new,))):
        return moved
    return Item(moved.tests, moved.term, tuple(new if test == old else test for test in item.path))


def _with_round_term(item: Item, search: FormulaSearch) -> Item:
    """With round ends and a round centre: the mean where the item applies, which is a fair guess for a blank."""
    if not isinstance(term := item.term, Term):
        return item
    numbers = search.data.columns[term.column].values
    covered = search.values.covered(item.tests) & ~np.isnan(numbers)
    held = numbers[covered].clip(term.low, term.high)
    if not len(held) or not np.ptp(held):
        return item
    unit = power_below(tuning.TERM_SLACK * float(held.std()))
    # An end at the last value that was seen moves outwards, so that the term still reaches it.
    low = multiples_beside(term.low, unit)[0] if term.low <= np.nanmin(numbers) else rounded_to(term.low, unit)
    high = multiples_beside(term.high, unit)[-1] if term.high >= np.nanmax(numbers) else rounded_to(term.high, unit)
    centre = rounded_to(float(np.average(held, weights=search.data.weight[covered])), unit)
    return replace(item, term=Term(term.column, low, high, centre))


def _as_exception(item: Item, search: FormulaSearch) -> Item:
    """Of a test and its opposite, the one that fewer rows pass, so that the base is that of a usual case."""
    if item.lone_test and search.fewest <= search.values.support(item.opposite()) < search.values.support(item):
        return item.opposite()
    return item


def _soundness(fitted: FittedSum, all_rows: ItemValues, min_cases: int) -> list[bool]:
    """Whether each item, now rounded and refitted, still has its support and goes in its inputs' directions."""
    return [
        weight * (item.allowed_sign(all_rows.columns) or 0) >= 0
        and item not in fitted.items[:place]
        and (not min_cases or all_rows.support(item) >= min_cases)
        for place, (item, weight) in enumerate(fitted.weighted_items)
    ]


def _least(item: Item, amount: float) -> float:
    """The most that an item can take away."""
    if isinstance(term := item.term, Term):
        return min(amount * (term.low - term.centre), amount * (term.high - term.centre), 0)
    return min(amount, 0)
