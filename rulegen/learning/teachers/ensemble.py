"""The teacher of risks and of sums: a ridge regression and boosted trees, stacked. It needs only derivatives."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import TeacherPredictions
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.base import ListObjective
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import FREE, dispersion, independent, null_derivatives
from rulegen.learning.objectives.risk import RiskObjective
from rulegen.learning.teachers.base import SoftLabels, TeacherFolds
from rulegen.learning.teachers.boosting import boosted_fits
from rulegen.learning.teachers.ridge import ridge_fits
from rulegen.learning.tuning import (
    HEAD_START,
    MOST_OWN_PART,
    MOST_SPLIT,
    OWN_PART,
    SKILL_BY_CHANCE,
    STACKING_RIDGE,
    TEACHER_FOLDS,
    TWO_FOLD_ROWS,
)


@dataclass(frozen=True)
class Teaching:
    soft: Dataset  # with soft labels as its outcome
    held_out: Array  # [row]: the raw prediction of the models that never saw it
    beats_chance: bool  # whether those go with the outcomes more than luck would make them
    unexplained: float = 1.0  # the share of the outcomes' variance that they leave


def teach(data: Dataset, binned: BinnedColumns, loss: Loss) -> Teaching:
    """`data` must have its exposure, if the loss needs one."""
    intercept = loss.intercept(data)
    folds = TeacherFolds(data, loss, TEACHER_FOLDS if len(data) <= TWO_FOLD_ROWS else 2)
    if len(folds.training) < 2:
        return Teaching(data, np.full(len(data), intercept), beats_chance=False)
    linear = ridge_fits(folds, binned) - intercept
    # A tree can split many categories to fit any luck, so those are left to the regression.
    few = [at for at, each in enumerate(binned.binnings) if each.size <= MOST_SPLIT or not binned.unordered[at]]
    boosted = boosted_fits(folds, binned.keeping(few) if few else binned, intercept + HEAD_START * linear) - intercept
    fits = _stacked(folds, intercept, linear, boosted)
    _, hessians = null_derivatives(loss, data)
    own_part = min(OWN_PART * np.sqrt(hessians.sum() / 100), MOST_OWN_PART)
    labels = own_part * data.outcome + (1 - own_part) * loss.expected(data, fits.mean(axis=0))
    skill = _skill(data, loss, folds.held_out(linear + boosted))
    least_skill = np.interp(hessians.sum(), (60, 300), SKILL_BY_CHANCE)
    held_out = folds.held_out(fits)
    errors = [data.outcome - loss.expected(data, raw) for raw in (held_out, intercept + 0 * held_out)]
    left, total = (float(np.sort(data.weight * each**2)[:-2].sum()) for each in errors)  # two may be outliers
    return Teaching(replace(data, outcome=labels), held_out, skill >= least_skill, left / (total + TINY))


def _stacked(folds: TeacherFolds, intercept: float, linear: Array, boosted: Array) -> Array:
    """One Newton step from the plain mean of the two models, on their held-out predictions."""
    design = np.array([np.ones(len(folds.data)), folds.held_out(linear), folds.held_out(boosted)])
    weights = np.array([intercept, 0.5, 0.5])
    gradients, hessians = folds.loss.derivatives(folds.data, weights @ design)
    ridge = STACKING_RIDGE * dispersion(folds.loss, folds.data, weights @ design) + FREE
    weights -= np.linalg.solve((design * hessians) @ design.T + np.diag([FREE, ridge, ridge]), design @ gradients)
    return np.asarray(weights[0] + max(weights[1], 0) * linear + max(weights[2], 0) * boosted)


def _skill(data: Dataset, loss: Loss, held_out: Array) -> float:
    """The score test of the predictions against a constant, which is about normal where the outcomes are noise."""
    constant = np.full(len(data), loss.intercept(data))
    gradients, hessians = loss.derivatives(data, constant)
    centred = held_out - np.average(held_out, weights=hessians)
    return float(-gradients @ centred / np.sqrt(dispersion(loss, data, constant) * hessians @ centred**2 + TINY))


def ensemble_labels(data: Dataset, binned: BinnedColumns, objective: ListObjective) -> SoftLabels:
    """The soft labels for a list of risk groups."""
    assert isinstance(objective, RiskObjective)
    data = independent(objective.loss, data)
    teaching = teach(data, binned, objective.loss)
    return SoftLabels(
        binned.bins,
        teaching.soft.outcome[:, None],
        data.weight,
        noise=objective.loss.losses(data, teaching.held_out),
        penalty_factor=1.0 if teaching.beats_chance else inf,
        softened=teaching.soft,
        teacher=TeacherPredictions(teaching.held_out, objective.cohort(data)),
    )
