"""Interval arithmetic: where a result lies, given where its operands do. The ends are worked out as on paper."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rulegen.engine import arithmetic


class Bounds(NamedTuple):
    """The numbers from `low` to `high`, both included. An infinite end is no limit."""

    low: float
    high: float
    may_fail: bool = False  # whether there may be no number at all, as after a division by what may be zero

    @property
    def is_empty(self) -> bool:
        return self.low > self.high

    @property
    def is_point(self) -> bool:
        return self.low == self.high and not self.may_fail


ANY_NUMBER = Bounds(-math.inf, math.inf)
NOTHING = Bounds(math.inf, -math.inf, may_fail=True)


def point(number: float) -> Bounds:
    return NOTHING if math.isnan(number) else Bounds(number, number)


def hull(parts: Iterable[Bounds]) -> Bounds:
    """The least bounds that hold all of the parts, of which there is at least one."""
    lows, highs, failures = zip(*parts, strict=True)
    return Bounds(min(lows), max(highs), any(failures))


def spanning(ends: Iterable[float], *operands: Bounds, may_fail: bool = False) -> Bounds:
    """The bounds of a result whose least and greatest values are among `ends`. They are read only if it can exist."""
    if any(each.is_empty for each in operands):
        return NOTHING
    found = [end for end in ends if not math.isnan(end)]
    if not found or min(found) == math.inf or max(found) == -math.inf:
        return NOTHING
    return Bounds(min(found) + 0.0, max(found) + 0.0, may_fail or any(each.may_fail for each in operands))


def add(left: Bounds, right: Bounds) -> Bounds:
    return _at_corners(arithmetic.add, operator.add, [(left.low, right.low), (left.high, right.high)], left, right)


def negative(operand: Bounds) -> Bounds:
    return Bounds(0.0 - operand.high, 0.0 - operand.low, operand.may_fail)


def subtract(left: Bounds, right: Bounds) -> Bounds:
    return add(left, negative(right))


def multiply(left: Bounds, right: Bounds) -> Bounds:
    return _at_corners(arithmetic.multiply, _far_product, _corners(left, right), left, right)


def divide(left: Bounds, right: Bounds) -> Bounds:
    """The bounds of a quotient. A divisor that may be zero is taken one side of zero at a time."""
    sides = [_at_corners(arithmetic.divide, _far_quotient, _corners(left, side), left, side) for side in _sides(right)]
    return hull([*sides, NOTHING] if right.low <= 0 <= right.high or not sides else sides)


def power(base: Bounds, exponent: Bounds) -> Bounds:
    """The bounds of a power. A negative base has one only for a whole exponent."""
    if base.is_empty or exponent.is_empty:
        return NOTHING
    parts = [NOTHING] if base.low <= 0 <= base.high and exponent.low < 0 else []
    if base.high >= 0:
        parts.append(_power_of_size(base._replace(low=max(base.low, 0.0)), exponent))
    if base.low < 0:
        size = _power_of_size(Bounds(max(0.0, -base.high), -base.low, base.may_fail), exponent)
        if exponent.low < exponent.high:
            parts += [size, negative(size), NOTHING]
        else:
            parts.append({0.0: size, 1.0: negative(size)}.get(exponent.low % 2, NOTHING))
    return hull(parts)


def _power_of_size(base: Bounds, exponent: Bounds) -> Bounds:
    return _at_corners(arithmetic.power, _far_power, _corners(base, exponent), base, exponent)


def _at_corners(
    step: Callable[[float, float], float],
    far: Callable[[float, float], float],
    corners: list[tuple[float, float]],
    *operands: Bounds,
) -> Bounds:
    """The bounds of a step's results at the corners, which are pairs of its operands' ends.

    `far` gives what the step tends to where it has no result. At a finite corner, that is a failure.
    """
    ends = []
    may_fail = False
    for left, right in corners:
        is_finite = math.isfinite(left) and math.isfinite(right)
        end = step(left, right) if is_finite else arithmetic.MISSING
        if end is arithmetic.MISSING:
            may_fail |= is_finite
            end = far(left, right)
        ends.append(end)
    return spanning(ends, *operands, may_fail=may_fail)


def _corners(left: Bounds, right: Bounds) -> list[tuple[float, float]]:
    return [(first, second) for first in left[:2] for second in right[:2]]


def _sides(divisor: Bounds) -> list[Bounds]:
    """A divisor's negative and positive parts. The sign of a zero end tells the side from which it is neared."""
    sides = []
    if divisor.low < 0:
        sides.append(divisor._replace(high=divisor.high if divisor.high < 0 else -0.0))
    if divisor.high > 0:
        sides.append(divisor._replace(low=divisor.low if divisor.low > 0 else 0.0))
    return sides


def _far_product(left: float, right: float) -> float:
    return left * right if left and right else 0.0


def _far_quotient(left: float, right: float) -> float:
    return left / right if right else _far_product(left, math.copysign(math.inf, right))


def _far_power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        return math.inf


OPERATIONS: dict[str, Callable[[Bounds, Bounds], Bounds]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "^": power,
}
