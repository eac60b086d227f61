"""A point score: the fitted items in steps and whole points, and the risk that each total stands for."""

from dataclasses import replace
from functools import partial
from math import sqrt

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Learned, TeacherPredictions
from rulegen.learning.data.limits import Limits
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import CardObjective
from rulegen.learning.objectives.risk import Risk
from rulegen.learning.sums import tuning
from rulegen.learning.sums.blanks import with_blanks_decided
from rulegen.learning.sums.items import Item, ItemValues
from rulegen.learning.sums.sample import Sample, sample_of
from rulegen.learning.sums.scores.plainness import (
    weak_reversals,
    with_single_stairs,
    without_luck,
    without_weak_repeats,
)
from rulegen.learning.sums.scores.wordings import with_whole_points
from rulegen.learning.sums.search.categories import separate_groups
from rulegen.learning.sums.search.rounds import FittedSum, SumSearch
from rulegen.learning.sums.search.thresholds import with_round_thresholds
from rulegen.learning.sums.writing import learned_sum
from rulegen.learning.tuning import USUAL_EVENTS

Scored = list[tuple[Item, float]]


def learn_score(data: Dataset, objective: CardObjective, limits: Limits, kept: Array | None) -> Learned:
    """`kept` is each row's total from an expert's items, which keep their points and so set the scale."""
    sample = sample_of(data, objective, objective.loss, limits)
    values = ItemValues(sample.all_columns, len(data))
    scored = _in_reading_order(_scored_items(sample, objective, kept), sample)
    scored = with_blanks_decided(scored, values, limits.min_cases, lambda points: float(round(points)))
    scored = [(item, points) for item, points in scored if values.support(item) >= limits.min_cases]
    totals = np.zeros(len(data)) if kept is None else kept.copy()
    for item, points in scored:
        totals += points * values.of(item)

    answered = values.answered([item for item, _ in scored])
    shrinkage = _shrinkage(sample, objective, totals[sample.rows], answered[sample.rows]) if scored else 1.0
    conclusions = objective.score_conclusions(replace(data, columns=[]).at(answered), totals[answered], shrinkage)
    learned = learned_sum(scored, sample.all_columns, objective.score_name, conclusions)
    if sample.teaching is None or not isinstance(objective, Risk):
        return learned
    return replace(learned, teacher=TeacherPredictions(sample.teaching.held_out, objective.cohort(sample.data)))


def _scored_items(sample: Sample, objective: CardObjective, kept: Array | None) -> Scored:
    if not sample.has_pattern:
        return []
    limits = sample.limits
    if limits.conditions == limits.rules == np.inf:
        earned = round(objective.events(sample.data) / tuning.EVENTS_A_CONDITION)
        limits = replace(limits, conditions=min(max(earned, tuning.SHORTEST_LIMIT), tuning.BEDSIDE_SIZE))
    fixed = [] if kept is None or not np.ptp(kept[sample.rows]) else [kept[sample.rows]]
    fewest = min(round(tuning.SCORE_SUPPORT * sqrt(len(sample.data))), round(objective.events(sample.data) / 2))
    limits = replace(limits, min_cases=max(limits.min_cases, fewest))
    sample = replace(sample, limits=limits)
    style = tuning.SCORE
    if limits.rules < np.inf:  # which must not be got round by packing conditions into one item
        style = style._replace(interaction_cost=tuning.PACKING_COST)
    search = sample.search(objective.loss, partial(_penalty, objective), style)
    fitted = search.run(fixed)
    directions: dict[int, int] = {}
    while weak := weak_reversals(search, fitted):
        directions |= weak
        search = sample.directed(directions).search(objective.loss, partial(_penalty, objective), style)
        fitted = search.run(fixed)
    fitted = without_weak_repeats(search, with_single_stairs(search, fitted))
    if sample.teaching and fitted.items:
        fitted = without_luck(search, fitted, sample.data, sample.teaching.held_out)
    if not fitted.items:
        return []
    rounded = search.refitted(fitted, with_round_thresholds(search, fitted))
    return with_whole_points(search, _regrouped(search, rounded))


def _penalty(objective: CardObjective, data: Dataset, _noise: float, soft: bool) -> float:
    penalty = objective.usual_sum_penalty * (max(objective.events(data), 1) / USUAL_EVENTS) ** tuning.EVENTS_GROWTH
    return float(penalty if soft else max(penalty, tuning.HARD_SCORE_PENALTY))


def _regrouped(search: SumSearch, fitted: FittedSum) -> FittedSum:
    """With each category in at most one item of its own column."""
    items, weights = separate_groups(fitted.items, fitted.item_weights, search.data.columns)
    if items == fitted.items:
        return fitted
    design = np.vstack([fitted.design[: fitted.first_item], search.values.matrix(items)])
    regrouped = FittedSum(items, design, np.append(fitted.weights[: fitted.first_item], weights))
    regrouped.weights[0] += np.mean(fitted.raw - regrouped.raw)
    return regrouped


def _shrinkage(sample: Sample, objective: CardObjective, totals: Array, answered: Array) -> float:
    """The items were chosen to fit these very outcomes. The soft labels say how much of that would hold in others."""
    seen, soft = (objective.slope(data.at(answered), totals[answered]) for data in (sample.data, sample.soft))
    return min(soft / seen, 1.0) if seen > 0 else 1.0


def _in_reading_order(scored: Scored, sample: Sample) -> Scored:
    """The input that moves the score most comes first, with all of its items. Those of several inputs come last."""
    values = ItemValues(sample.data.columns, len(sample.data))
    spread: dict[tuple[int, ...], float] = {}
    for item, points in scored:
        spread[item.columns] = spread.get(item.columns, 0) + abs(points) * float(values.of(item).std())

    def place(item: Item) -> tuple[object, ...]:
        return len(item.columns), -spread[item.columns], item.columns, item.term is None, -values.support(item)

    return sorted(scored, key=lambda each: place(each[0]))
