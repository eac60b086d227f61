"""Columns as the guards look at them: a sample of the rows, which settles most columns, and plain numbers."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

SAMPLE_ROWS = 4_000
SAMPLE_CELLS = 2_000_000
FEW_CLASSES = 10


def sample_of(frame: pl.DataFrame) -> pl.DataFrame:
    step = frame.height // min(SAMPLE_ROWS, max(SAMPLE_CELLS // max(frame.width, 1), 500))
    return frame[np.arange(0, frame.height, step | 1)] if step > 1 else frame  # odd, as rows often alternate


def comparable(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with ticked boxes as text, so that every column can be sorted."""
    lists = [name for name, dtype in frame.schema.items() if dtype.is_nested()]
    return frame.with_columns(frame[name].list.join(";") for name in lists) if lists else frame


def known_numbers(column: pl.Series) -> NDArray[Any]:
    """The numbers that are not blank. By numpy, since a call to polars costs more than a short column's work."""
    numbers = column.to_numpy()
    return np.extract(numbers == numbers, numbers)


def as_floats(column: pl.Series) -> NDArray[np.float64]:
    """A number for each cell, the same for cells that are alike, and NaN for a blank. Text is in no order."""
    if column.dtype == pl.String:
        return np.where(column.is_null().to_numpy(), np.nan, column.hash().to_numpy() >> 11)
    return (column if column.dtype.is_numeric() else column.to_physical().cast(pl.Float64)).to_numpy().astype(float)


def outcome_scores(outcome: pl.Series) -> tuple[NDArray[np.float64], bool]:
    """[score, row], each with mean 0 and variance 1: the ranks of amounts, or a flag for each of the common classes.

    Also whether the outcome is classes.
    """
    counts = outcome.rename("value").value_counts().sort("count", "value", descending=True)
    are_classes = outcome.dtype == pl.String or len(counts) <= FEW_CLASSES
    if len(counts) < 2:
        return np.empty((0, len(outcome))), are_classes
    common = [value for value, count in counts.head(FEW_CLASSES).iter_rows() if count >= min(5, len(outcome) / 4)]
    columns = [outcome == value for value in common] if are_classes else [outcome.rank()]
    scores = np.array([column.to_numpy() for column in columns], float).reshape(len(columns), len(outcome))
    return (scores - scores.mean(1, keepdims=True)) / scores.std(1, keepdims=True), are_classes


def seen_numbers(column: pl.Series, sample: pl.Series) -> NDArray[np.float64]:
    """The distinct numbers of the sample, with the least and the greatest of the whole column, in order."""
    return np.unique(np.append(known_numbers(sample), np.array([column.min(), column.max()], float)))
