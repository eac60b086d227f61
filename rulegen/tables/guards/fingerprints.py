"""A digest by which a rulebase knows the table that it was learned from."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.values.numbers import ANY, Limit, quantity

FEW_LEVELS = 10  # up to here, 1, 2 and >2 are categories
ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def fingerprint(frame: pl.DataFrame, columns: Sequence[str]) -> str:
    """A digest of the columns' values, whatever the order of the rows and whatever format they came in.

    Rulebases store it, so it uses no library's own hash, which may change between versions.
    """
    rows, spare = np.zeros(frame.height, np.uint64), np.empty(frame.height, np.uint64)
    for name in sorted(columns):
        rows ^= _as_numbers(frame[name]).view(np.uint64)
        rows ^= np.right_shift(rows, 32, out=spare)
        rows *= ODD_MULTIPLIER
    rows ^= rows >> 32  # else changes to the last column could cancel out between rows
    return sha256(f"{frame.height} {(rows * ODD_MULTIPLIER).sum()}".encode()).hexdigest()[:16]


def _as_numbers(column: pl.Series) -> NDArray[np.float64]:
    if column.dtype.is_nested():
        column = column.list.sort().list.join(";")
    if column.dtype != pl.String:
        # Each of these calls costs more than a short column's work, and there may be thousands.
        numbers = (column if column.dtype in (pl.Int64, pl.Float64) else column.to_physical()).cast(pl.Float64)
        filled = numbers.fill_null(np.inf) if numbers.has_nulls() else numbers
        return np.asarray(filled.to_numpy() + 0.0)  # -0 becomes 0
    levels = column.unique().drop_nulls()
    places = column.cast(pl.Enum(levels)).to_physical().cast(pl.UInt32).fill_null(len(levels)).to_numpy()
    cells = levels.to_list()
    return np.take(np.array([*(_measurements(cells) or map(_stand_in, cells)), np.inf]), places)


def _measurements(cells: list[str]) -> list[float] | None:
    """The cells as numbers, if they have laboratory limits. Such a column is text only beside a rulebase."""
    limits = sum(cell.startswith(("<", ">")) for cell in cells)
    if not limits or len(cells) - limits <= FEW_LEVELS:
        return None
    numbers = []
    for cell in cells:
        comparator, readings, _ = quantity(cell, "")
        if (number := readings.get("point", readings.get(ANY))) is None:
            return None
        numbers.append(Limit(comparator, number).nearest if comparator else number + 0.0)
    return numbers


def _stand_in(category: str) -> float:
    """A number for a category. A class coded 1 gives 1, since it is a number until a rulebase declares it."""
    try:
        return float(category) + 0.0
    except ValueError:
        return float(int.from_bytes(sha256(category.strip().lower().encode()).digest()[:6]))
