"""The functions of the language, and stepped items: each one's value, and its bounds.

A `value` takes numbers that are not missing, and gives `MISSING` where it has no result. Times are in seconds.
"""

import datetime
import math
from collections.abc import Callable
from typing import NamedTuple

from rulegen.engine import arithmetic, bounds
from rulegen.engine.arithmetic import MISSING, divide, multiply, snap, subtract
from rulegen.engine.bounds import ANY_NUMBER, NOTHING, Bounds, hull, point, spanning
from rulegen.engine.spacing import as_fraction
from rulegen.model import Steps

HOUR = 3600.0  # seconds
DAY = 24 * HOUR
FIRST_DAY = datetime.date(1970, 1, 1).toordinal()  # from which times count
TOO_LARGE = "the result is too large"


class Implementation(NamedTuple):
    value: Callable[..., float]
    bounds: Callable[..., Bounds]
    fault: str = TOO_LARGE  # why it may have no value
    takes_times: bool = False  # if so, a date is given as its `midnight`


def midnight(days: float) -> float:
    """A date, which is a count of days, as a time."""
    return multiply(subtract(days, FIRST_DAY), DAY)


def midnight_bounds(days: Bounds) -> Bounds:
    return bounds.multiply(bounds.subtract(days, point(FIRST_DAY)), point(DAY))


def steps(item: Steps, subject: float) -> float:
    """What a stepped item adds."""
    beyond = subtract(subject, item.start) if item.direction == "over" else subtract(item.start, subject)
    if beyond <= 0:
        return 0.0
    if item.limit is not None:
        beyond = min(abs(subtract(item.limit, item.start)), beyond)
    return multiply(item.amount, divide(beyond, item.step) // 1)


def steps_beside(item: Steps, subject: float) -> float:
    """What a stepped item adds at the open end of a limit: the float just under 0.5, which `steps` takes for 0.5."""
    if not math.isfinite(subject):
        return MISSING
    way = 1 if item.direction == "over" else -1
    beyond = way * (as_fraction(subject) - as_fraction(item.start))
    if item.limit is not None:
        beyond = min(beyond, way * (as_fraction(item.limit) - as_fraction(item.start)))
    taken = max(0, beyond // as_fraction(item.step))
    return multiply(item.amount, float(taken)) if taken < arithmetic.WHOLE_UP_TO else steps(item, subject)


def steps_bounds(item: Steps, subject: Bounds, added: Callable[[Steps, float], float] = steps) -> Bounds:
    """The bounds of what a stepped item adds. A subject that may be missing may be any number."""
    low, high, _ = ANY_NUMBER if subject.may_fail else subject
    near, far = (low, high) if item.direction == "over" else (high, low)
    if math.isinf(far) and item.limit is not None:
        far = item.limit
    least = added(item, near) if math.isfinite(near) else 0.0
    most = added(item, far)
    if least is MISSING:
        return NOTHING
    if most is MISSING:
        most = math.copysign(math.inf, item.amount) if item.amount else 0.0
    return spanning([least, most])


def _tidy(result: float) -> float:
    """The result of a root or a logarithm, moved to a short decimal if only binary rounding keeps it from one."""
    return snap(result, abs(result), error=0.0)


def _round(number: float, places: float = 0.0) -> float:
    """The number rounded to so many places, with halves going away from zero."""
    scale = arithmetic.power(10.0, abs(places))
    size = (multiply if places > 0 else divide)(abs(number), scale) if places else abs(number)
    if not size < arithmetic.WHOLE_UP_TO:  # it has no digit in that place
        return number
    whole = math.copysign(size // 1 + (size % 1 >= 0.5), number)
    return divide(whole, scale) if places >= 0 else multiply(whole, scale)


def _clip(number: float, low: float, high: float) -> float:
    if low > high:
        return MISSING
    return low if number < low else high if number > high else number


def _sqrt(number: float) -> float:
    return _tidy(math.sqrt(number)) if number >= 0 else MISSING


def _ln(number: float) -> float:
    return _tidy(math.log(number)) if number > 0 else MISSING


def _exp(number: float) -> float:
    try:
        return _tidy(math.exp(number))
    except OverflowError:
        return MISSING


def _logistic(number: float) -> float:
    odds = math.exp(-abs(number))
    return _tidy((1 if number >= 0 else odds) / (1 + odds))


def _years_between(start: float, end: float) -> float:
    """Completed calendar years, whatever the time of day. A year from 29 February is complete on 1 March."""
    try:
        first, last = sorted(datetime.date.fromordinal(FIRST_DAY + int(time // DAY)) for time in (start, end))
    except (ValueError, OverflowError):
        return MISSING
    years = last.year - first.year - ((last.month, last.day) < (first.month, first.day))
    return float(years if start <= end else -years)


def _rising(
    value: Callable[..., float], least: float = -math.inf, most: float = math.inf, start: float = -math.inf
) -> Callable[..., Bounds]:
    """The bounds of a function that rises from `least` at `start` towards `most`. Further arguments are constants."""

    def rising(operand: Bounds, *constants: Bounds) -> Bounds:
        ends = {end: value(end, *(each.low for each in constants)) for end in operand[:2] if math.isfinite(end)}
        failed = [end for end, result in ends.items() if result is MISSING]
        if operand.high in failed and operand.high <= start:
            return NOTHING
        low = least if operand.low <= start else ends.get(operand.low, most)
        high = ends.get(operand.high, most)
        found = [most if end is MISSING else end for end in (low, high)]
        return spanning(found, operand, may_fail=bool(failed) or operand.low < start)

    return rising


def _end_by_end(choose: Callable[..., float]) -> Callable[..., Bounds]:
    def chosen(*operands: Bounds) -> Bounds:
        return spanning([choose(each.low for each in operands), choose(each.high for each in operands)], *operands)

    return chosen


def _abs_bounds(operand: Bounds) -> Bounds:
    return spanning([max(0.0, operand.low, -operand.high), max(-operand.low, operand.high)], operand)


def _clip_bounds(operand: Bounds, low: Bounds, high: Bounds) -> Bounds:
    if low.low > high.high:
        return NOTHING
    clipped = _end_by_end(min)(_end_by_end(max)(operand, low), high)
    return hull([clipped, NOTHING]) if low.high > high.low else clipped


def _years_bounds(start: Bounds, end: Bounds) -> Bounds:
    ends = [_years_between(start.high, end.low), _years_between(start.low, end.high)]
    return spanning(ANY_NUMBER[:2], start, end, may_fail=True) if MISSING in ends else spanning(ends, start, end)


def _elapsed(unit: float) -> Implementation:
    return Implementation(
        lambda start, end: divide(subtract(end, start), unit),
        lambda start, end: bounds.divide(bounds.subtract(end, start), point(unit)),
        takes_times=True,
    )


def _floor(number: float) -> float:
    return number // 1


FUNCTIONS: dict[str, Implementation] = {
    "min": Implementation(lambda *numbers: min(numbers), _end_by_end(min)),
    "max": Implementation(lambda *numbers: max(numbers), _end_by_end(max)),
    "abs": Implementation(abs, _abs_bounds),
    "round": Implementation(_round, _rising(_round)),
    "floor": Implementation(_floor, _rising(_floor)),
    "clip": Implementation(_clip, _clip_bounds, "the lower limit is above the upper one"),
    "sqrt": Implementation(_sqrt, _rising(_sqrt, least=0.0, start=0.0), "a negative number has no square root"),
    "ln": Implementation(_ln, _rising(_ln, start=0.0), "only a number above zero has a logarithm"),
    "exp": Implementation(_exp, _rising(_exp, least=0.0)),
    "logistic": Implementation(_logistic, _rising(_logistic, least=0.0, most=1.0)),
    "years_between": Implementation(_years_between, _years_bounds, "a date is outside the calendar", takes_times=True),
    "days_between": _elapsed(DAY),
    "hours_between": _elapsed(HOUR),
}
