"""Ridge regression on the normal scores of the columns: the teacher for smooth effects, and for many small ones."""

from collections.abc import Iterator
from functools import partial
from statistics import NormalDist

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import MISSING, Array
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import FREE, fitted_weights, null_derivatives, raw_of
from rulegen.learning.teachers.base import TeacherFolds
from rulegen.learning.threads import in_parallel
from rulegen.learning.tuning import CATEGORY_SCALE, LEAST_RIDGE_GAIN, MOST_FEATURES, RIDGES, SQUARE_SCALE, VALUE_SCALE

THREADS_PAY = 100_000  # cells of a design


def ridge_fits(folds: TeacherFolds, binned: BinnedColumns) -> Array:
    """[fold, row]: what each fold's regression makes of every row."""
    loss = folds.loss
    features = [(column, table) for column in range(len(binned.columns)) for table in _features(binned, column)]
    if len(features) <= MOST_FEATURES:
        designs = [_design(binned, features)] * len(folds.training)
    else:
        designs = [_design(binned, _strongest(features, fold, binned, loss)) for fold in folds.training]
    width = len(designs[0]) - 1
    weights = [np.append(loss.intercept(fold), np.zeros(width)) for fold in folds.training]
    best = np.full((len(designs), len(folds.data)), loss.intercept(folds.data))
    least_loss = np.inf

    def refitted(ridge: float, place: int) -> Array:
        ridges = np.append(FREE, np.full(width, ridge))
        return fitted_weights(loss, folds.training[place], designs[place], ridges, weights[place], loss.newton_steps)

    for ridge in RIDGES:
        weights = in_parallel(partial(refitted, ridge), range(len(designs)), worth_it=designs[0].size > THREADS_PAY)
        fits = np.array([raw_of(*each) for each in zip(weights, designs, strict=True)])
        held_out_loss = folds.held_out_loss(fits)
        if held_out_loss >= (1 - LEAST_RIDGE_GAIN) * least_loss:
            break
        best = fits
        least_loss = held_out_loss
    return best


def _features(binned: BinnedColumns, column: int) -> Iterator[Array]:
    """Each is a centred table of the feature's value in each bin of the column."""
    binning = binned.binnings[column]
    counts = np.bincount(binned.bins[column], minlength=binning.size)
    filled = np.flatnonzero(counts)
    if binned.unordered[column] or binning.size <= 3:
        # One feature stands for both of two values, and so is shrunk as the two together would be.
        is_pair = len(filled) == 2
        scale = CATEGORY_SCALE * 2**0.5 if is_pair else CATEGORY_SCALE
        for place in filled[1:] if is_pair else filled:
            yield scale * ((np.arange(binning.size) == place) - counts[place] / counts.sum())
        return
    counts[MISSING] = 0
    shares = (np.cumsum(counts) - counts / 2)[1:] / counts.sum()
    scores = np.array([0, *map(NormalDist().inv_cdf, shares)])
    values = np.append(0, binning.bottoms / 2 + binning.tops / 2)
    values = values.clip(values[2], values[-2])
    for table, scale in (scores, 1), (scores**2, SQUARE_SCALE), (values / (np.abs(values).max() or 1), VALUE_SCALE):
        centred = table - table @ counts / counts.sum()
        centred[MISSING] = 0
        if np.ptp(table[1:]):
            yield scale * centred / np.sqrt(centred**2 @ counts / counts.sum())


def _strongest(
    features: list[tuple[int, Array]], fold: Dataset, binned: BinnedColumns, loss: Loss
) -> list[tuple[int, Array]]:
    gradients, _ = null_derivatives(loss, fold)
    sums = [np.bincount(bins, gradients, each.size) for bins, each in zip(binned.bins, binned.binnings, strict=True)]
    return sorted(features, key=lambda feature: -abs(feature[1] @ sums[feature[0]]))[:MOST_FEATURES]


def _design(binned: BinnedColumns, features: list[tuple[int, Array]]) -> Array:
    """[feature, row], with the intercept first."""
    design = np.ones((1 + len(features), binned.bins.shape[1]), np.float32)
    for place, (column, table) in enumerate(features, 1):
        design[place] = table[binned.bins[column]]
    return design
