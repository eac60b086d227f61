"""What the teachers share: the folds on which one is fitted and judged, and the labels that it hands on."""

from dataclasses import dataclass, replace

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.folds import fold_numbers
from rulegen.learning.data.learned import TeacherPredictions
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.losses import Loss


class TeacherFolds:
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


@dataclass(frozen=True)
class SoftLabels:
    """What a teacher hands to the search for a list: the real rows, and then any synthetic ones."""

    bins: Array  # [column, row]
    labels: Array  # [row, label], as `Objective.row_losses` takes them
    weight: Array  # [row]
    noise: Array | None = None  # [real row]: the teacher's loss when it had not seen the row
    penalty_factor: float = 1.0  # above 1 where the teacher does little better than chance; infinite if no better
    softened: Dataset | None = None  # with the labels as its outcome, where thresholds are to be finished on them
    teacher: TeacherPredictions | None = None  # where they are to be reported
