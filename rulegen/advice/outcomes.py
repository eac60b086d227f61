"""The words by which an outcome's cells name an event, and the names that hint at a column's role."""

import re

YES_WORDS = {"1", "yes", "y", "true"}
UNKNOWN_WORDS = {"", "unknown", "unk", "not known", "don't know", "missing", "not recorded", "pending"}
EVENT_WORDS = YES_WORDS | {"t", "event", "dead", "died", "death", "deceased", "failed", "relapse"}
CENSORED_WORDS = frozenset(
    {"0", "no", "n", "false", "f", "none", "no event", "alive", "living", "survived", "well", "active", "withdrawn"}
    | {"censored", "censor", "lost", "lost to follow-up", "lost to follow up"}
)
NAMES_NO_EVENT = re.compile(r"(?<![a-z])(cens(or(ed|ing)?)?|cnsr|alive|survived|living)(?![a-z])", re.IGNORECASE)
UNIT = r"(?:days|weeks|wks|months|mo|mos|years|yrs)"
IN_UNIT = rf"(?:[ ._(\[-]*(?:in[ ._-])?{UNIT}[)\]]?)?"  # as in "time (days)" and "fu_yrs"
NAMES_FOLLOW_UP = re.compile(
    rf"(?:(?:f|fu|surv|survival|os|pfs|dfs|rfs|event|obs|follow.?up)[ ._-]?(?:time|{UNIT})|s?time|tte|follow.?up"
    rf"|survival|(?:time|{UNIT})[ ._-]?(?:to|until|followed|of[ ._-]follow).*|days|months){IN_UNIT}",
    re.IGNORECASE,
)
LEADING_CODE = re.compile(r"^\d+ ?[:=] ?")  # as in "1:DECEASED"
NAMES_A_COUNT = re.compile(r"n|len|(case[ ._-]?)?counts?|freq(uency)?|(n[ ._-]?)?(cases|patients)", re.IGNORECASE)
