"""Numbers that are easy to read and still do their job."""

from decimal import Decimal
from math import ceil, floor, inf, log10, nextafter

TIME_STEPS = (86_400, 3600, 60, 1)  # seconds


def shortest_between(low: float, high: float) -> float:
    """The decimal with the fewest digits from `low` up to, but short of, `high`; of those, the most central."""
    low = float(low)
    high = float(high)
    middle = Decimal(repr(low)) / 2 + Decimal(repr(high)) / 2
    if low <= 0 < high and (low < 0 or high <= 1):
        return 0.0
    for exponent in range(middle.adjusted(), middle.adjusted() - 18, -1):
        below = floor(middle.scaleb(-exponent))
        nearby = (Decimal(steps).scaleb(exponent) for steps in (below, below + 1))
        for candidate in sorted(nearby, key=lambda each: abs(each - middle)):
            if low <= float(candidate) < high:
                return float(candidate)
    return low


def roundest_time(low: float, high: float) -> float:
    """In seconds, from `low` up to but short of `high`: a midnight if there is one, or else an hour, and so on."""
    middle = low / 2 + high / 2
    return next((float(time) for step in TIME_STEPS if low <= (time := round(middle / step) * step) < high), low)


def just_above(threshold: float) -> float | None:
    """The next float, if that is the far plainer number. A laboratory's `<0.01` is held as the float before 0.01."""
    above = nextafter(threshold, inf)
    return above if float(f"{above:.12g}") == above and float(f"{threshold:.12g}") != threshold else None


def rounded(number: float, spread: float) -> float:
    """A number rounded to four figures, or to a thousandth of `spread` if that is finer."""
    if not spread:
        return float(number)
    return round(float(number), 3 - floor(log10(min(spread, max(abs(number), 1e-9 * spread)))))


def significant(number: float, figures: int) -> float:
    return float(f"{number:.{figures}g}") + 0.0  # which turns -0 into 0


def tidy(number: float) -> float:
    """A number without the errors that binary arithmetic leaves in its last digits."""
    return significant(number, 14)


def power_below(number: float) -> float:
    """The greatest power of ten that is no greater."""
    return float(f"1e{floor(log10(number))}")


def rounded_to(number: float, unit: float) -> float:
    return tidy(round(number / unit) * unit)


def short(number: float, slack: float, fewest: int = 2) -> float:
    """A number rounded to the fewest figures, up to seven, that move it by about `slack` at most."""
    roundings = [significant(number, figures) for figures in range(fewest, 8)]
    return next((each for each in roundings if abs(each - number) <= slack / 2), roundings[-1])


def multiples_beside(number: float, unit: float) -> list[float]:
    """The multiple of `unit` below the number and the one above, or the number itself if it is one."""
    count = tidy(number / unit)
    return [tidy(each * unit) for each in sorted({floor(count), ceil(count)})]


def round_numbers(low: float, high: float, leading: tuple[float, ...]) -> list[float]:
    """The numbers from `low` to `high` that are one of the `leading` digits times a power of ten."""
    exponents = range(floor(log10(low)), floor(log10(high)) + 1)
    numbers = (float(f"{digit}e{exponent}") for exponent in exponents for digit in leading)
    return [number for number in numbers if low <= number <= high]
