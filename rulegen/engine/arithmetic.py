"""Arithmetic that comes out as it would on paper, so that 1.2 - 0.9 is 0.3.

A float stands for its shortest decimal. Each step is done in binary, and its result is then moved to the decimal of 15
digits that it was meant to be, if there is one. So a step is exact wherever its operands and its result have at most 15
digits. A result that does not end, such as 1 / 3, keeps all its binary digits, so that 1 / 3 * 3 is 1 again.
Adding 0, or multiplying or dividing by 1, leaves even a number of 17 digits as it is.

The scheme needs only `log10`, `floor` and powers of ten, so columns and exported programs can follow it too.
A step with no finite result gives `MISSING`, as does a step on `MISSING`.
"""

import math
from bisect import bisect
from collections.abc import Callable

MISSING = math.nan  # always this one object, so that a set holds it once
DIGITS = 15  # that every float can hold
MOST_PLACES = 22  # 10 ** 22 is the greatest power of ten that a float holds exactly
WHOLE_UP_TO = 2.0**53  # every whole number below this is a float
# The most by which binary rounding can move a result, as a share of its size.
ERROR = 4.5e-16
ERROR_BY_WHOLE = 2.3e-16  # of a division by a whole number, which brings no error of its own
# Digits that end in two zeros are taken however far off they lie, as after 1 / 3 * 3. But a division by a whole number
# never ends a decimal that did not end, so there they are an accident.
SHORT = 100

SIZES = [10.0 ** (DIGITS - 1 - places) for places in range(MOST_PLACES, -2, -1)]
SCALES = [0.0, *(10.0**places for places in range(MOST_PLACES, -1, -1)), 0.0]  # for the sizes between those
ROUNDER = 1.5 * 2.0**52  # adding this and taking it away rounds to a whole number, several times as fast as `round`


def snap(result: float, size: float, error: float = ERROR) -> float:
    """The decimal that a result was meant to be, counting 15 digits from the first of `size`; else the result."""
    scale = SCALES[bisect(SIZES, size)]
    if not scale:
        return _snap_extreme(result, size, error)
    digits = result * scale + ROUNDER - ROUNDER
    decimal = digits / scale
    if decimal == result or abs(decimal - result) <= error * size:
        return decimal
    return decimal if digits % SHORT == 0 and error != ERROR_BY_WHOLE else result


def _snap_extreme(result: float, size: float, error: float) -> float:
    """What `snap` returns, found more slowly, for sizes under 1e-8 or from 1e15."""
    if not result:
        return 0.0
    if not math.isfinite(result):
        return MISSING
    if 10**DIGITS <= size < WHOLE_UP_TO and not result % 1:
        return result
    places = DIGITS - 1 - int(f"{size:.16e}".partition("e")[2])
    try:
        decimal = round(result, places)
        is_short = decimal == round(result, places - 2) and error != ERROR_BY_WHOLE
    except OverflowError:
        return result
    return decimal + 0.0 if is_short or abs(decimal - result) <= error * size else result


def add(left: float, right: float) -> float:
    """The sum, with no digit below the 15th of its smaller operand, however much of the two cancels."""
    result = left + right
    if result in (left, right):
        return result + 0.0
    size = abs(result)
    if size < abs(left) and size < abs(right):
        size = min(abs(left), abs(right))
    return snap(result, size)


def subtract(left: float, right: float) -> float:
    return add(left, -right)


def multiply(left: float, right: float) -> float:
    result = left * right
    return result + 0.0 if result in (left, right) else snap(result, abs(result))


def divide(left: float, right: float) -> float:
    if not right:
        return MISSING
    result = left / right
    is_by_whole = not right % 1 and abs(right) < WHOLE_UP_TO
    return result + 0.0 if result == left else snap(result, abs(result), ERROR_BY_WHOLE if is_by_whole else ERROR)


def power(base: float, exponent: float) -> float:
    """The power. A small whole exponent is so many multiplications, since `pow` magnifies the error in the base."""
    if math.isnan(base) or math.isnan(exponent):
        return MISSING
    try:
        result = math.pow(base, exponent)
    except (ValueError, OverflowError):
        return MISSING
    if exponent % 1 or not 2 <= abs(exponent) <= 4 * DIGITS or not 1e-300 < abs(result) < 1e300:
        return snap(result, abs(result))
    factor = base if exponent > 0 else divide(1.0, base)
    result = factor
    for _ in range(int(abs(exponent)) - 1):
        result = multiply(result, factor)
    return result


OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "^": power,
}
