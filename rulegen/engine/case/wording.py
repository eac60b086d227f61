"""Conclusions in the words that people read."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from rulegen.engine.bounds import Bounds
from rulegen.engine.logic import MISSING, Fact
from rulegen.model import Output
from rulegen.model.links import rate_design
from rulegen.model.text import number_text

NO_CONCLUSION = "no conclusion"
DIGITS_SHOWN = 12
MOST_PERCENT_PLACES = 4
NEARLY_CERTAIN = math.nextafter(1, 0)


def listed(words: Sequence[str], last: str = "and", most: int | None = None) -> str:
    if most and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} others"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def number_shown(number: float) -> str:
    """A number to 12 digits, or in full where cutting it short would make it pass for a round one."""
    short = float(f"{number:.{DIGITS_SHOWN}g}")
    looks_round = short == float(f"{number:.{DIGITS_SHOWN - 3}g}")
    return number_text(number if looks_round or abs(number) >= 10**DIGITS_SHOWN else short)


def percent(share: float, places: int = 0) -> str:
    """A share as a percentage. One near all or none gets more places, so that only those read as 100% or 0%."""
    margin = min(share, 1 - share) * 100
    if margin == 0:
        return f"{share:z.0%}"
    if 0 < margin < 0.01:
        return "<0.01%" if share < 0.5 else ">99.99%"
    needed = 0 if not 0 < margin < 0.95 else 1 if margin >= 0.095 else 2
    return f"{share:.{max(places, needed)}%}"


def risk_shown(risk: float, places: int = 0) -> str:
    """A risk as a percentage with no zeros at the end, and never as 100%, which a formula reaches only by rounding."""
    return re.sub(r"\.0+%|(\.\d*[1-9])0+%", r"\1%", percent(min(risk, NEARLY_CERTAIN), places))


def places_to_tell_apart(risks: Collection[float]) -> int:
    def tells_apart(places: int) -> bool:
        return len({risk_shown(risk, places) for risk in risks}) == len(set(risks))

    return next(filter(tells_apart, range(MOST_PERCENT_PLACES)), MOST_PERCENT_PLACES)


def bounds_shown(low: float, high: float, shown: Callable[[float], str] = number_shown) -> str:
    if math.isinf(low):
        return "any number" if math.isinf(high) else f"at most {shown(high)}"
    if math.isinf(high):
        return f"at least {shown(low)}"
    return " to ".join(dict.fromkeys([shown(low), shown(high)]))


def conclusion_shown(value: Fact, unit: str | None = None) -> str:
    if value is None:
        return NO_CONCLUSION
    if isinstance(value, str):
        return value
    if value is MISSING:
        return "an unknown number"
    if isinstance(value, Bounds):
        return f"{bounds_shown(value.low, value.high)} {unit or ''}".rstrip()
    if isinstance(value, float | int):
        return f"{number_shown(value)} {unit or ''}".rstrip()
    return ", ".join(value) or "none"


def output_shown(output: Output, value: Any) -> str:
    """As `conclusion_shown`, with the output's unit, and a risk as a percentage or a rate to four figures."""
    if rate_design(output) and isinstance(value, Bounds):
        value = value._replace(low=_four_figures(value.low), high=_four_figures(value.high))
    elif rate_design(output) and isinstance(value, float) and value is not MISSING:
        value = _four_figures(value)
    if output.risk is None or value is None or value is MISSING:
        return conclusion_shown(value, output.unit)
    if isinstance(value, Bounds):
        places = places_to_tell_apart(value[:2])
        return bounds_shown(value.low, value.high, lambda risk: risk_shown(risk, places))
    return risk_shown(value)


def _four_figures(number: float) -> float:
    return float(f"{number:.4g}")


def estimate_shown(about: str, between: str, needs: Sequence[str]) -> str:
    """A guess beside its range, as in "about 24% (18% to 37% until bilirubin is known)"."""
    until = f" until {listed(needs)} {'is' if len(needs) == 1 else 'are'} known" if needs else ""
    return f"about {about} ({between}{until})"


def in_order(possible: Collection[Any], categories: tuple[str, ...] = ()) -> tuple[Any, ...]:
    """Categories as declared, or numbers or sets from the least; then a missing number, then "no conclusion"."""
    numbers = [value for value in possible if isinstance(value, float | int | Bounds) and value is not MISSING]
    numbers.sort(key=lambda value: value[:2] if isinstance(value, Bounds) else (value, value))
    sets = sorted((value for value in possible if type(value) is tuple), key=len)
    return tuple(value for value in (*categories, *numbers, *sets, MISSING, None) if value in possible)
