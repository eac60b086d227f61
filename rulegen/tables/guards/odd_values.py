"""Cautions about repeated rows, and about values that may be slips, codes, dates or in another unit."""

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from rulegen.model import Rulebase
from rulegen.model.text import number_text, plural
from rulegen.tables.guards.column_views import comparable, known_numbers, sample_of, seen_numbers
from rulegen.tables.table import type_option

LIKE_A_CODE = re.compile(r"-1|-9+|99+|888+")
FEW_CLASSES = 20
RECENT_DAYS = (36_526, 49_310)  # 2000 to 2034
MONTH = 30
RECENT_YEARS = 1950, 2050


def oddities(frame: pl.DataFrame, target: str, *, grouped: bool = False) -> list[str]:
    """Sentences on repeated rows, and on values that look like slips or like codes for "missing".

    Where rows are `grouped` by patient, copies are held out together, and flatter no figure.
    """
    frame = comparable(frame)
    repeats = () if grouped else _repeated_rows(frame, target)
    return [*repeats, *_far_values(frame, target), *_day_counts(frame)]


def drifted_inputs(frame: pl.DataFrame, rulebase: Rulebase) -> dict[str, str]:
    """The inputs that lie mostly on one side of where the training values lay, as they do in another unit."""
    reasons = {}
    for declared in rulebase.inputs:
        if declared.usual is None or declared.name not in frame.columns:
            continue
        values = known_numbers(frame[declared.name].cast(pl.Float64, strict=False))
        low, high = declared.usual
        if len(values) >= 5 and max((values < low).sum(), (values > high).sum()) > 2 / 3 * len(values) + 1:
            reasons[declared.name] = (
                f"is typically {np.median(values):.4g} here, but was mostly {number_text(low)} to "
                f"{number_text(high)} where the rules were learned: check its unit"
            )
    return reasons


def holds_years(column: pl.Series) -> bool:
    """Whether all its values are whole numbers that could be recent years."""
    numbers = known_numbers(column) if column.dtype.is_numeric() else np.zeros(1)
    return bool(np.isin(numbers, np.arange(*RECENT_YEARS)).all())


def _repeated_rows(frame: pl.DataFrame, target: str) -> Iterator[str]:
    repeats = frame.height and _repeats(frame[:, :8]) and _repeats(frame)  # a few columns usually settle it
    if repeats and repeats > 3 * ((chance := _pairs_by_chance(frame, target)) + math.sqrt(chance)):
        rows = "1 row repeats" if repeats == 1 else f"{repeats:,} rows repeat"
        yield f"{rows} an earlier row exactly. Copies of one case make accuracy look better than it is."


def _repeats(frame: pl.DataFrame) -> int:
    hashes = np.sort(frame.hash_rows().to_numpy())
    return int((hashes[1:] == hashes[:-1]).sum())


def _pairs_by_chance(frame: pl.DataFrame, target: str) -> float:
    """How many pairs of rows would be alike if, within each class, the columns varied independently."""
    sample = sample_of(frame)
    classes = sample.partition_by(target) if sample[target].n_unique() <= FEW_CLASSES else [sample]
    pairs = 0.0
    for rows in classes:
        size = rows.height * frame.height / sample.height
        pairs += size * (size - 1) / 2 * math.prod(map(_share_of_pairs_alike, rows))
    return pairs


def _share_of_pairs_alike(column: pl.Series) -> float:
    counts = column.unique_counts().to_numpy().astype(float)
    return float((counts * (counts - 1)).sum() / max(len(column) * (len(column) - 1), 1))


def _far_values(frame: pl.DataFrame, target: str) -> Iterator[str]:
    for column, sample in zip(frame, sample_of(frame), strict=True):
        if not column.dtype.is_numeric() or sample.count() < 20:
            continue
        seen = seen_numbers(column, sample)
        for value, rest in (seen[0], seen[1:]), (seen[-1], seen[:-1]):
            if len(rest) < (10 if column.name == target else 2):
                continue
            # One wild outcome spoils every figure, so a second must not hide it.
            tails = rest[-1] - rest[-2] + rest[1] - rest[0] if column.name == target else 0.0
            if not _stands_apart(value, rest[0], rest[-1], len(rest), tails):
                continue
            others = column.filter(column != value)
            low, high = np.array([others.min(), others.max()], float)
            if _stands_apart(value, low, high, len(rest), tails):
                rows = plural(column.count() - len(others), "row")
                yield (
                    f"{column.name} is {value:.15g} in {rows} and otherwise {low:.15g} to {high:.15g}. "
                    "Check that this is not a slip or a code for missing."
                )


def _day_counts(frame: pl.DataFrame) -> Iterator[str]:
    """A caution for each column of numbers that could be dates which lost their format in a spreadsheet."""
    for column in frame.select(pl.selectors.integer()):
        low, high = np.array([column.min(), column.max()], float)
        if RECENT_DAYS[0] <= low and high <= RECENT_DAYS[1] and high - low > MONTH:
            yield (
                f"{column.name} is {low:.0f} to {high:.0f}, as dates are in a spreadsheet. "
                f"If it holds dates, add {type_option(column.name, 'date')}."
            )


def _stands_apart(value: float, low: float, high: float, distinct: int, tails: float) -> bool:
    """Whether the value lies far outside `low` to `high`. `tails` is the part of that span which does not count."""
    gap = max(low - value, value - high)
    span = high - low - tails
    if LIKE_A_CODE.fullmatch(number_text(value)):
        return (value < 0 <= low and distinct >= 10) or (gap > span and abs(value) > 1)
    return gap > 0.25 * span and distinct >= 30 if value == 0 else gap > 3 * span and distinct >= 10
