"""Arithmetic and functions on columns, which give each row just what a single case gets. NaN is a missing number."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import polars as pl

from rulegen.engine import arithmetic
from rulegen.engine.arithmetic import ERROR, ERROR_BY_WHOLE, SCALES, SHORT, SIZES, WHOLE_UP_TO
from rulegen.engine.functions import DAY, FIRST_DAY, FUNCTIONS, HOUR
from rulegen.engine.table.rows import Floats, distinct
from rulegen.model import Steps

BLOCK = 8192  # rows that are worked on together, so that the passes over them stay in the processor's cache
ArrayOperation = Callable[..., Floats]

_SCALES = np.array(SCALES)
_NEXT_SIZES = np.array([*SIZES, np.nan])
_POWERS_OF_TWO = (np.arange(2048, dtype=np.int64) << 52).view(np.float64)  # the least float with each exponent
_SIZES_BELOW = np.searchsorted(SIZES, _POWERS_OF_TWO, "right")


def _scale(size: Floats) -> Floats:
    """The power of ten that makes 15 digits of each size whole. It goes by the binary exponent, to spare a search."""
    below = _SIZES_BELOW.take(size.view(np.int64) >> 52 & 2047)
    return _SCALES.take(below + (size >= _NEXT_SIZES.take(below)))


def _snap(result: Floats, size: Floats, error: Floats | float = ERROR) -> Floats:
    """`arithmetic.snap` on columns. That function is called only for numbers too large or too small to have a scale."""
    if not ((np.floor(result) < result) | (size >= SIZES[-1])).any():  # whole numbers are exact already
        return result + 0.0
    scale = _scale(size)
    digits = np.rint(result * scale)
    decimal = digits / scale
    is_short = (np.rint(digits / SHORT) * SHORT == digits) & (error != ERROR_BY_WHOLE)
    is_meant = (np.abs(decimal - result) <= error * size) | is_short
    snapped = np.where(is_meant & (scale > 0), decimal, result) + 0.0
    if len(extreme := np.flatnonzero((scale == 0) & (size > 0))):
        errors = np.broadcast_to(error, len(result))
        snapped[extreme] = each_distinct(arithmetic.snap, result[extreme], size[extreme], errors[extreme])
    return snapped


def _in_blocks(operation: ArrayOperation) -> ArrayOperation:
    def blockwise(*operands: Floats | float) -> Floats:
        columns = np.broadcast_arrays(*operands)
        result = np.empty(len(columns[0]))
        with np.errstate(all="ignore"):
            for start in range(0, len(result), BLOCK):
                result[start : start + BLOCK] = operation(*(column[start : start + BLOCK] for column in columns))
        return result

    return blockwise


@_in_blocks
def add(left: Floats, right: Floats) -> Floats:
    result = left + right
    snapped = _snap(result, np.maximum(np.abs(result), np.minimum(np.abs(left), np.abs(right))))
    return np.where((result == left) | (result == right), result + 0.0, snapped)


def subtract(left: Floats | float, right: Floats | float) -> Floats:
    return add(left, -right)


@_in_blocks
def multiply(left: Floats, right: Floats) -> Floats:
    result = left * right
    return np.where((result == left) | (result == right), result + 0.0, _snap(result, np.abs(result)))


@_in_blocks
def divide(left: Floats, right: Floats) -> Floats:
    result = np.where(right == 0, np.nan, left / right)
    is_by_whole = (np.floor(right) == right) & (np.abs(right) < WHOLE_UP_TO)
    snapped = _snap(result, np.abs(result), np.where(is_by_whole, ERROR_BY_WHOLE, ERROR))
    return np.where(result == left, result + 0.0, snapped)


def each_distinct(function: Callable[..., float], *operands: Floats) -> Floats:
    """A function of single numbers, called once for each distinct row that has none missing."""
    firsts, groups = distinct(pl.DataFrame([np.ascontiguousarray(each) for each in operands]))
    arguments = np.array([each[firsts] for each in operands])
    known = ~np.isnan(arguments).any(axis=0)
    results = np.full(len(firsts), np.nan)
    results[known] = list(map(function, *arguments[:, known].tolist()))
    return results[groups]


def midnight(days: Floats) -> Floats:
    return multiply(subtract(days, FIRST_DAY), DAY)


def steps(item: Steps, subject: Floats) -> Floats:
    beyond = subtract(subject, item.start) if item.direction == "over" else subtract(item.start, subject)
    most = None if item.limit is None else abs(arithmetic.subtract(item.limit, item.start))
    return multiply(item.amount, np.floor(divide(beyond.clip(0, most), item.step)))


OPERATIONS: dict[str, ArrayOperation] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "^": partial(each_distinct, arithmetic.power),
}
# Every function can be called value by value. These are worth doing on whole columns.
CALLS: dict[str, ArrayOperation] = {name: partial(each_distinct, each.value) for name, each in FUNCTIONS.items()} | {
    "min": lambda *operands: reduce(np.minimum, operands),
    "max": lambda *operands: reduce(np.maximum, operands),
    "abs": np.abs,
    "floor": np.floor,
    "clip": lambda numbers, low, high: np.where(low <= high, numbers.clip(low, high), np.nan),
    "days_between": lambda start, end: divide(subtract(end, start), DAY),
    "hours_between": lambda start, end: divide(subtract(end, start), HOUR),
}
