"""What a risk is of, and by when, as far as its event's word and the name of its follow-up say."""

import re

from rulegen.model import Risk
from rulegen.model.text import name_text, number_text

PLAIN_EVENTS = ("yes", "y", "true")
TIME_UNITS = {
    **dict.fromkeys(["minutes", "mins"], "minutes"),
    **dict.fromkeys(["hours", "hrs"], "hours"),
    "days": "days",
    **dict.fromkeys(["weeks", "wks"], "weeks"),
    **dict.fromkeys(["months", "mths", "mos"], "months"),
    **dict.fromkeys(["years", "yrs"], "years"),
}
DAYS_IN = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
DAYS_FROM = "days from "  # begins the name of a follow-up that is counted between two columns of dates
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def time_unit(name: str) -> str | None:
    """The one unit that begins or ends the name of a follow-up. In `visit_6_months` it belongs to the number."""
    if name.startswith(DAYS_FROM):
        return "days"
    words = [word.lower() for word in WORD.findall(name)]
    units = {TIME_UNITS[word] for word in words if word in TIME_UNITS}
    if len(units) != 1:
        return None
    is_stated = words[0] in TIME_UNITS or (words[-1] in TIME_UNITS and not words[-2].isdigit())
    return units.pop() if is_stated else None


def stated_unit(text: str) -> str | None:
    """The unit of time that a cell or an option spells, such as `d`, `mo` or `Years`."""
    word = text.strip("[]() .").lower()
    fitting = [unit for unit in DAYS_IN if word and unit.startswith(word)]
    return TIME_UNITS.get(word) or TIME_UNITS.get(f"{word}s") or (fitting[0] if len(fitting) == 1 else None)


def horizon_text(risk: Risk | None) -> str:
    """`within 36 months`, or `by time = 36` where the unit is not known. Empty without follow-up."""
    if risk is None or risk.time is None or risk.horizon is None:
        return ""
    if unit := risk.unit or time_unit(risk.time):
        return f"within {number_text(risk.horizon)} {unit[:-1] if risk.horizon == 1 else unit}"
    return f"by {name_text(risk.time)} = {number_text(risk.horizon)}"


def event_text(risk: Risk) -> str:
    """`death = yes within 365 days`"""
    return f"{risk.column} = {risk.event} {horizon_text(risk)}".rstrip()


def is_plain(risk: Risk) -> bool:
    """Whether the column's name alone says what the risk is of. That of `survived = 0` would read backwards."""
    return risk.event.casefold() in PLAIN_EVENTS


def with_event(percentage: str, risk: Risk | None) -> str:
    """`14%`, `14% within 5 years` or `14% risk of survived = 0`: all that the output's name leaves unsaid."""
    if risk is None or is_plain(risk):
        return f"{percentage} {horizon_text(risk)}".rstrip()
    return f"{percentage} risk of {event_text(risk)}"
