"""Numbers, counts and results in the words that people read."""

import re
from collections.abc import Callable, Sequence
from math import floor

from rulegen.engine.case import wording
from rulegen.model import Output, Tally
from rulegen.model.text import plural
from rulegen.statistics import Estimate, Share

Style = Callable[[float], str]  # how a number is written


def percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else wording.percent(value, digits)


def attained(share: float) -> str:
    """A percentage that is never rounded up to a usual aim, such as 80% or 99%, that it misses: `98.96%`."""
    thousandths = round(1000 * share)
    between_aims = 5 if thousandths > 950 else 50
    is_flattered = thousandths % between_aims == 0 and 500 < thousandths < 1000 and thousandths > 1000 * share + 1e-9
    return percent(floor(10_000 * share) / 10_000, 2) if is_flattered else percent(share)


def amount(value: float | None) -> str:
    """A measured number, to about four figures."""
    return "–" if value is None else f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def decimals(places: int) -> Style:
    return f"{{:z.{places}f}}".format


def predicted_text(risk: float | None) -> str:
    """A predicted risk as a percentage. Unlike a share that was observed, it never reads as certain."""
    return percent(risk and min(risk, wording.NEARLY_CERTAIN))


def range_text(ends: tuple[float, float], style: Style) -> str:
    """`79.6–87.8%`, with "to" where a dash would look like a sign."""
    low, high = map(style, ends)
    return f"{low.removesuffix('%')}{' to ' if ends[0] < 0 else '–'}{high}"


def interval_text(share: Share | Estimate, digits: int = 1) -> str:
    return "" if share.value is None else range_text(share.interval, lambda end: percent(end, digits))


def share_text(share: Share | Estimate | None) -> str:
    """`84.2% (79.6–87.8%)`"""
    return f"{attained(share.value)} ({interval_text(share)})" if share and share.value is not None else "–"


def without_quoted_numbers(logic: str) -> str:
    """The text of a rule with `chf = 1` for `chf = "1"`. Only a parser needs those quotes."""
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda text: text[0][1:-1] if text[0][1:-1].isdigit() else text[0], logic)


def score_text(score: float, output: Output) -> str:
    """A value of the output that cases are grouped by: a band's name, a risk, or a number."""
    if output.categories:
        return output.categories[int(score)]
    return predicted_text(score) if output.risk else amount(score)


def tally_text(tally: Tally) -> str:
    if not tally.cases:
        return "no cases"
    if tally.events is not None:
        return f"{plural(tally.cases, 'case')}, {plural(tally.events, 'event')}"
    if tally.right is None and tally.error is None:
        return plural(tally.cases, "case")
    if tally.right is None:
        return f"{plural(tally.cases, 'case')}, off by {amount(tally.error)} on average"
    return f"{tally.right:,} of {tally.cases:,} right"


def result_text(answer: str | float | None, guess: str | float | None, is_risk: bool = False) -> str:
    if guess is None:
        return "no answer"
    shown = (guess or "none") if isinstance(guess, str) else predicted_text(guess) if is_risk else amount(guess)
    return shown if answer is not None else f"no answer (guess: {shown})"


def some_of(names: Sequence[str], most: int) -> str:
    """`a, b and 7 more`"""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def counts_text(counts: dict[str, int], most: int = 8) -> str:
    """`age (12), sex (3)`"""
    return some_of([f"{name} ({count:,})" for name, count in counts.items()], most)
