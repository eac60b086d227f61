"""Which rows are held out."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.sampling import random_stream
from rulegen.learning.kernels import Array

LATEST_SHARE = 0.2


class Fold(NamedTuple):
    training: Array  # [row]: masks, which share no row and no group
    held_out: Array
    date: str | None = None  # by which the latest rows are held out, if they are


def fold_numbers(data: Dataset, folds: int) -> Array:
    """[row]: its fold. Whole groups are dealt out in order of their outcome, so that the folds are alike."""
    _, first_rows, group = np.unique(data.groups, return_index=True, return_inverse=True)
    shuffled = random_stream().permutation(len(first_rows))
    by_outcome = shuffled[np.argsort(data.outcome[first_rows[shuffled]], kind="stable")]
    fold = np.empty(len(first_rows), int)
    fold[by_outcome] = np.arange(len(first_rows)) % folds
    return fold[group]


def random_folds(data: Dataset, count: int) -> list[Fold]:
    """The folds of a cross-validation, or none if there is only one case or group."""
    fold = fold_numbers(data, count)
    return [Fold(fold != number, fold == number) for number in range(fold.max() + 1)] if fold.any() else []


def latest_fold(data: Dataset, date: str) -> Fold | None:
    """The latest rows, after learning from the earlier ones. `None` if the rows cannot be parted so."""
    dates = next(column.values for column in data.columns if column.name == date and column.kind != "presence")
    border = np.nanquantile(dates, 1 - LATEST_SHARE, method="lower")
    latest = dates > border if (dates > border).any() else dates == border
    fold = Fold(~latest, latest, date)
    if np.isin(data.groups[latest], data.groups[~latest]).any():  # patients came back, so they must be parted too
        unseen = fold_numbers(data, 3) == 0
        fold = Fold(~latest & ~unseen, latest & unseen, date)
    return fold if fold.training.any() and fold.held_out.any() else None
