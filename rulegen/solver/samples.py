"""Plain values from within a stretch of numbers."""

import datetime
import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from rulegen.engine.arithmetic import DIGITS
from rulegen.engine.bounds import ANY_NUMBER, Bounds
from rulegen.engine.functions import DAY, HOUR
from rulegen.model import Kind
from rulegen.values.reading import as_number

USUAL = {"date": as_number(datetime.date(2000, 1, 1)), "time": as_number(datetime.datetime(2000, 1, 1))}
WRITTEN_DIGITS = 12
NEAREST_TO_ZERO = 1e-100


def usable(stretches: Iterable[Bounds], kind: Kind) -> list[Bounds]:
    """The stretches that hold a value of this kind. Only a number has fractions."""
    if kind != "number":
        stretches = (Bounds(float(math.ceil(low)), float(math.floor(high))) for low, high, _ in stretches)
    return [stretch for stretch in stretches if not stretch.is_empty]


def as_written(stretch: Bounds) -> Bounds:
    """The stretch with each open end moved in to a number that could be written down.

    Arithmetic takes 0.9999999999999999 for 1, and would otherwise find a case with `a < 1` and `a * 3 >= 3`.
    """
    inner = Bounds(_moved(stretch.low, ROUND_CEILING), _moved(stretch.high, ROUND_FLOOR))
    return stretch if inner.is_empty else inner


def _moved(end: float, rounding: str) -> float:
    if abs(end) == math.ulp(0.0):
        return math.copysign(NEAREST_TO_ZERO, end)
    written = Decimal(repr(end))
    is_open = len(written.as_tuple().digits) > DIGITS
    return float(Context(WRITTEN_DIGITS, rounding).create_decimal(written)) if is_open else end


def sample(stretch: Bounds, kind: Kind) -> float:
    """A value that a person might have picked."""
    if kind == "number":
        return middle(stretch)
    nearest = min(max(USUAL.get(kind, 0.0), stretch.low), stretch.high)
    units = (DAY, HOUR, 60.0) if kind == "time" else ()
    rounded = (whole(nearest / unit) * unit for unit in units for whole in (math.ceil, math.floor))
    return next((each for each in rounded if stretch.low <= each <= stretch.high), nearest)


def pivot(stretch: Bounds, kind: Kind) -> float:
    """Where to split a stretch. The calendar is first split near the present."""
    return USUAL[kind] if kind in USUAL and stretch.low < USUAL[kind] < stretch.high else middle(stretch)


def middle(stretch: Bounds) -> float:
    """A number with few digits, well inside a stretch."""
    low, high, _ = stretch
    if stretch[:2] == ANY_NUMBER[:2]:
        return 1.0
    if low == -math.inf:
        low = high - min(2 * max(1.0, abs(high) / 2), 1e300)
    elif high == math.inf:
        high = low + min(2 * max(1.0, abs(low) / 2), 1e300)
    centre = low / 2 + high / 2
    margin = high / 4 - low / 4
    roundings = (float(f"{centre:.{digits}e}") for digits in range(17))
    near = (number for number in (0.0, *roundings) if abs(number - centre) <= margin and low <= number <= high)
    return next(near, low)
