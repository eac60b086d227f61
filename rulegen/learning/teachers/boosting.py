"""Newton boosting of shallow trees: the teacher for thresholds and interactions."""

from functools import partial

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.targets import SQUARED, TreeTargets
from rulegen.learning.teachers.base import TeacherFolds
from rulegen.learning.threads import in_parallel
from rulegen.learning.trees.arrays import TreeSettings
from rulegen.learning.trees.tree import grow_tree
from rulegen.learning.tuning import (
    BOOSTED_DEPTH,
    BOOSTING_PATIENCE,
    COLUMNS_TRIED,
    LEAF_RIDGE,
    LEAF_ROWS,
    LEARNING_RATE,
    MOST_BOOSTING_ROUNDS,
)

THREADS_PAY = 5000  # rows


def boosted_fits(
    folds: TeacherFolds,
    binned: BinnedColumns,
    start: Array,
    depth: int = BOOSTED_DEPTH,
    share_tried: float = COLUMNS_TRIED,
) -> Array:
    """[fold, row]: what each fold's trees, added to its `start`, make of every row."""
    loss = folds.loss
    everyone = np.ones(len(folds.data), bool)
    tried = max(2, round(share_tried * len(binned.columns)))
    settings = TreeSettings(SQUARED, max_depth=depth, max_features=tried, missing_follows_largest=True)
    fits = start.copy()
    best = start
    least_loss = folds.held_out_loss(start)
    best_round = 0

    def add_tree(number: int, place: int) -> None:
        gradients, hessians = loss.derivatives(folds.training[place], fits[place])
        min_leaf = LEAF_ROWS * hessians.sum() / max(np.count_nonzero(hessians), 1) + TINY
        seed = number * len(fits) + place
        targets = TreeTargets.of_derivatives(gradients, hessians)
        tree = grow_tree(binned, targets, settings._replace(min_leaf=float(min_leaf), seed=seed))
        hessian, residual = tree.nodes.tally.T
        steps = (residual / (hessian + LEAF_RIDGE)).clip(-loss.longest_step, loss.longest_step)
        fits[place] += LEARNING_RATE * steps[tree.leaves_of(everyone)]

    for number in range(MOST_BOOSTING_ROUNDS):
        in_parallel(partial(add_tree, number), range(len(fits)), worth_it=len(folds.data) > THREADS_PAY)
        held_out_loss = folds.held_out_loss(fits)
        if held_out_loss < least_loss:
            best = fits.copy()
            least_loss = held_out_loss
            best_round = number
        elif number > best_round + BOOSTING_PATIENCE:
            break
    return best
