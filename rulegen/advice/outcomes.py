"""The words by which an outcome's cells name an event, and the names that hint at a column's part in a study.

A name here only ever raises a question or a caution.
"""

import re

from rulegen.advice.names import words
from rulegen.values.spelling import folded

YES_WORDS = frozenset({"1", "yes", "y", "true", "t"})
NO_WORDS = frozenset({"0", "no", "n", "false", "f"})
EVENT_WORDS = YES_WORDS | {"event", "dead", "died", "death", "deceased", "failed", "relapse"}
CENSORED_WORDS = NO_WORDS | {
    *("none", "no event", "alive", "living", "survived", "well", "active", "withdrawn"),
    *("censored", "censor", "lost", "lost to follow-up", "lost to follow up"),
}
UNKNOWN_WORDS = frozenset({"unknown", "unk", "not known", "don't know", "missing", "not recorded", "pending"})
LEADING_CODE = re.compile(r"^\d+ ?[:=] ?")  # as in "1:DECEASED"

_UNIT = "(days|weeks|wks|months|mo|mos|years|yrs)"
_NO_EVENT = re.compile(r"\b(cens(or(ed|ing)?)?|cnsr|alive|survived|living|free)\b")
_STATUS = re.compile(r"(.* |f|p)?(status|stat|event|death|dead|died|cens|censor|censored)")
_FOLLOW_UP = re.compile(
    rf"((f|fu|surv|survival|os|pfs|dfs|rfs|event|obs|follow ?up) ?(time|{_UNIT})|s?time|tte|follow ?up|survival"
    rf"|(time|{_UNIT}) ?(to|until|followed|of follow).*|days|months|years|duration)( (in )?{_UNIT})?"
    r"|(date (of )?)?(last (seen|contact|follow ?up)|death|exit|censor\w*)( date)?"
)
_COUNT = re.compile(r"n|len|(case ?)?counts?|freq(uency)?|(n ?)?(cases|patients)")


def status_word(value: str) -> str:
    """A status as the lists above spell it."""
    return folded(LEADING_CODE.sub("", value))


def names_no_event(column: str) -> bool:
    """Whether a flag's name, such as `censored`, suggests that yes means no event."""
    return bool(_NO_EVENT.search(words(column)))


def names_a_status(column: str) -> bool:
    return bool(_STATUS.fullmatch(words(column)))


def names_a_follow_up(column: str, status: str) -> bool:
    """Whether a column is named like the follow-up of a status, or like the date on which it ends."""
    outcome = re.escape(words(status))
    named_after = rf"{outcome} ?(time|days|months|years)|t(ime)? ?{outcome}"
    return bool(_FOLLOW_UP.fullmatch(words(column)) or re.fullmatch(named_after, words(column)))


def names_a_count(column: str) -> bool:
    return bool(_COUNT.fullmatch(words(column)))
