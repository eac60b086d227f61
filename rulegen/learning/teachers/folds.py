"""The folds on which a teacher is fitted, tuned and judged."""

from dataclasses import replace

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.folds import fold_numbers
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.losses import Loss


class Folds:
    """Each of `training` has all the rows, and gives no weight to those that it holds out. Fits are [fold, row]."""

    def __init__(self, data: Dataset, loss: Loss, count: int) -> None:
        self.data = data
        self.loss = loss
        fold = fold_numbers(data, count)
        self.training = [replace(data, weight=data.weight * (fold != number)) for number in range(fold.max() + 1)]
        self._held = fold, np.arange(len(data))

    def held_out(self, fits: Array) -> Array:
        """[row]: what the one model that never saw it makes of it."""
        return fits[self._held]

    def held_out_loss(self, fits: Array) -> float:
        return float(self.loss.losses(self.data, self.held_out(fits)).sum())
