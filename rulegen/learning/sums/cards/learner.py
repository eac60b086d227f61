"""From the rows to a card in whole points, and the formula of its total."""

from copy import copy
from dataclasses import replace
from math import log, sqrt

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Learned, Limits, TeacherPredictions
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import CardObjective
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import dispersion
from rulegen.learning.objectives.risk import RiskObjective
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.blanks import BlankLines, Blanks, deserved_points, findings_of
from rulegen.learning.sums.cards.card import FittedBlock, FittedCard, Line, as_steps, lines_of
from rulegen.learning.sums.cards.cautions import card_cautions
from rulegen.learning.sums.cards.crossings import Crossings
from rulegen.learning.sums.cards.features import Features, features_of, with_pairs
from rulegen.learning.sums.cards.grids import Grid, grid_of
from rulegen.learning.sums.cards.points import whole_points
from rulegen.learning.sums.cards.scaling import Scaling, scaled_conclusions
from rulegen.learning.sums.cards.selection import Selection
from rulegen.learning.sums.items import ItemValues
from rulegen.learning.sums.sample import Sample, sample_of
from rulegen.learning.sums.tuning import FEWEST_CASES, LEAST_ANSWERED
from rulegen.learning.tuning import USUAL_EVENTS


def learn_card(
    data: Dataset, objective: CardObjective, limits: Limits, kept: Array | None, scaling: Scaling | None = None
) -> Learned:
    """`kept` is each row's total from an expert's items, which keep their points and so set the scale."""
    sample = sample_of(data, objective, objective.loss, limits, sees_blanks=True)
    values = ItemValues(sample.all_columns, len(data))
    kept = np.zeros(len(data)) if kept is None else kept
    informative = {column.name for column in data.columns if column.kind == "presence" and not column.values.all()}
    card = best_card(sample, objective, informative, kept[sample.rows], values, limits.min_cases, scaling)

    totals = kept + card.totals(values)
    answered = card.answered(values)
    answered |= answered.mean() < LEAST_ANSWERED
    calibrating = replace(data, columns=[]).at(answered)
    if scaling and isinstance(objective, RiskObjective):
        conclusions = scaled_conclusions(objective, calibrating, totals[answered], scaling)
    else:
        shrinkage = _shrinkage(sample, objective, totals[sample.rows], answered[sample.rows]) if card.blocks else 1.0
        conclusions = objective.score_conclusions(calibrating, totals[answered], shrinkage)

    score = objective.score_name
    guesses = tuple(card.guesses(values.columns).items())
    teacher = None
    if sample.teaching and (cohort := objective.cohort(sample.data)):
        teacher = TeacherPredictions(sample.teaching.held_out, cohort)
    return Learned(
        tuple(replace(each, guesses=guesses) if each.name == score else each for each in conclusions.outputs),
        (*card.rules(values.columns, score, with_zeros=scaling is not None), *conclusions.closing),
        teacher=teacher,
        codes={values.columns[block.place].name: block.findings.codes for block in card.blocks},
        cautions=tuple(card_cautions(card, objective.loss, sample.data)),
    )


def best_card(
    sample: Sample,
    objective: CardObjective,
    informative: set[str],
    kept: Array,
    all_rows: ItemValues,
    min_cases: int,
    scaling: Scaling | None = None,
) -> FittedCard:
    """`kept` is of the sample's rows. Each line has `min_cases` among `all_rows`. A lender's card has only bands."""
    if not sample.has_pattern:
        return FittedCard([], [])
    varying = kept if np.ptp(kept) else None
    grids = _grids(sample, informative, max(min_cases, FEWEST_CASES))
    grids = [replace(grid, is_for_lender=bool(scaling)) for grid in grids]
    selection = _selection(sample, objective, grids, varying)
    values = ItemValues(sample.data.columns, len(sample.data))
    features = features_of(selection, sample.binned, varying)
    if scaling:
        rounded = [(item, float(round(weight / scaling.unit))) for item, weight in features.weighted_items]
        scored = [(item, points) for item, points in rounded if points]
    else:
        features = _with_interactions(features, selection, values, sample)
        scored = whole_points(features, selection, values, varying is not None)

    pairs = [(item, points) for item, points in scored if item.size > 1 and all_rows.support(item) >= min_cases]
    paired = {place for item, _ in pairs for place in item.columns}
    blocks = []
    for grid in (each for place, each in enumerate(grids) if place in selection.shapes or each.place in paired):
        edges = [(item, points) for item, points in scored if item.columns == (grid.place,)]
        edges = edges if scaling else as_steps(edges)
        blocks.append(FittedBlock(grid.place, _supported_lines(edges, grid.column, all_rows, min_cases), grid.findings))
    card = _with_blanks(FittedCard(blocks, pairs), objective.loss, sample.data, values, kept)
    blocks = [block for block in card.blocks if max(block.line_points) or block.place in paired]
    return FittedCard(sorted(blocks, key=lambda block: -block.points(values).std()), pairs)


def _grids(sample: Sample, informative: set[str], fewest: int) -> list[Grid]:
    """An input's presence needs no grid where the input itself has one, in which a blank has its bin."""
    columns = sample.all_columns
    with_values = {column.name for column in columns if column.kind != "presence"}
    grids = []
    for place, column in enumerate(columns):
        if column.kind != "presence" or column.name not in with_values:
            findings = findings_of(column, fewest) if column.name in informative else BlankLines()
            grids.append(grid_of(sample.binned, place, findings))
    return grids


def _selection(sample: Sample, objective: CardObjective, grids: list[Grid], kept: Array | None) -> Selection:
    data, limits = sample.data, sample.limits
    events = objective.events(data)
    is_limited = min(limits.rules, limits.conditions, limits.inputs) < np.inf
    if not is_limited:
        earned = round(events / tuning.EVENTS_AN_INPUT)
        limits = replace(limits, inputs=min(max(earned, tuning.FEWEST_INPUTS), tuning.MOST_INPUTS))
    fewest = min(round(tuning.SUPPORT * sqrt(len(data))), round(events / 2))
    limits = replace(limits, min_cases=max(limits.min_cases, fewest, min(FEWEST_CASES, len(data) // 4), 1))

    teaching = sample.teaching
    raw = teaching.held_out if teaching else np.full(len(data), objective.loss.intercept(data))
    noise = dispersion(objective.loss, data, raw)
    penalty = objective.usual_sum_penalty * (max(events, 1) / USUAL_EVENTS) ** tuning.PENALTY_GROWTH
    if not sample.useful_teaching:
        penalty = max(penalty, tuning.HARD_PENALTY)
    selection = Selection(sample.soft, objective.loss, grids, limits, noise, kept)
    selection.run(noise * penalty, tuning.FINE_FALL if is_limited else tuning.FALL)
    _drop_luck(selection, data)
    return selection


def _drop_luck(selection: Selection, seen: Dataset) -> None:
    """Drop the blocks that the outcomes themselves hardly bear out, since a teacher passes on some of their luck.

    The luckiest of many inputs looks as good as a small effect. So such blocks stay only as far as the inputs that
    are not beyond luck show, all together, that some effects are left; and only if they add more than a little.
    """
    selection.drop_below(tuning.LEAST_SCORE, seen)
    sure = copy(selection)
    by_luck = sqrt(2 * log(len(selection.grids)))
    sure.drop_below(by_luck, seen, tuning.LUCK_OF_CHOICE)
    if len(sure.shapes) < len(selection.shapes):
        doubt = float(np.interp(sure.further_signal(seen), tuning.FURTHER_SIGNAL, (1, 0)))
        least = tuning.LEAST_SCORE + doubt * (by_luck - tuning.LEAST_SCORE)
        slight = sqrt(2 * tuning.DOUBTFUL_SHARE * max(selection.saved, 0) / selection.noise)
        selection.drop_below(least, seen, doubt * tuning.LUCK_OF_CHOICE)
        selection.drop_below(min(slight - tuning.LUCK_OF_CHOICE, by_luck), seen, tuning.LUCK_OF_CHOICE)


def _with_interactions(features: Features, selection: Selection, values: ItemValues, sample: Sample) -> Features:
    """With the pairs that agree with the blocks; or, where that saves far more, with some in place of blocks."""
    if selection.limits.depth < 2:
        return features
    loss = selection.loss

    def saved(data: Dataset, raw: Array) -> float:
        return float(loss.losses(data, np.full(len(data), loss.intercept(data))).sum() - loss.losses(data, raw).sum())

    paired = with_pairs(features, selection, values)
    teaching = sample.teaching
    if teaching and saved(sample.data, teaching.held_out) > tuning.CROSSING_GAIN * saved(sample.data, paired.raw):
        crossed = Crossings(selection, values).in_place_of_blocks(features)
        if saved(selection.data, crossed.raw) > tuning.CROSSING_GAIN * saved(selection.data, paired.raw):
            return crossed
    return paired


def _supported_lines(edges: list[Line], column: Column, all_rows: ItemValues, min_cases: int) -> list[Line]:
    """A band that was wide enough in a sample may be too narrow among all the rows. The least edge then goes."""
    lines = lines_of(edges, column)
    if edges and min_cases and min(all_rows.support(item) for item, _ in lines) < min_cases:
        return _supported_lines(sorted(edges, key=lambda edge: abs(edge[1]))[1:], column, all_rows, min_cases)
    return lines


def _with_blanks(card: FittedCard, loss: Loss, data: Dataset, values: ItemValues, kept: Array) -> FittedCard:
    """With the points of each block's blanks and codes, and then with its least line at 0."""
    totals = kept + FittedCard([], card.pairs).totals(values)
    blanks = []
    for block in card.blocks:
        column = values.columns[block.place]
        known_points = block.known_points(values)
        totals = totals + known_points
        known = ~np.isnan(column.values)
        mean = float(np.average(known_points[known], weights=data.weight[known]))
        blank, *coded = (Blanks(rows, mean, 0 if block.has_steps else -np.inf) for rows in block.findings.rows(column))
        if not block.findings.blank:
            blank = blank._replace(least=min(block.line_points), most=max(block.line_points))
        blanks += [blank, *coded]
    points = iter(deserved_points(loss, data, totals, blanks))
    blocks = [replace(each, blanks=[next(points) for _ in range(1 + len(each.findings.codes))]) for each in card.blocks]
    return FittedCard([block.from_zero() for block in blocks], card.pairs)


def _shrinkage(sample: Sample, objective: CardObjective, totals: Array, answered: Array) -> float:
    """The blocks were chosen to fit these very outcomes. The soft labels say how much of that would hold in others."""
    seen, soft = (objective.slope(data.at(answered), totals[answered]) for data in (sample.data, sample.soft))
    return min(soft / seen, 1.0) if seen > 0 else 1.0
