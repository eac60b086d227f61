"""The order that categories such as `<5`, `6` and `10+` show by themselves."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
BAND = re.compile(rf"(\D*?)({NUMBER})(?:\D+({NUMBER}))?(\D*)")
MOST_BANDS = 30  # more are codes
MOST_OTHERS = 2  # categories with no number, such as `never` or `refused`


class NamedBand(NamedTuple):
    low: float
    high: float
    openness: int  # -1 for `<5`, and 1 for `5+`
    words: list[str]  # after the numbers
    label: str


def bands_in_order(categories: Collection[str]) -> tuple[str, ...]:
    """The categories that are bands of one quantity, from low to high. None are, if they might as well be codes."""
    bands = sorted(filter(None, map(_band, categories))) if len(categories) <= MOST_BANDS else []
    if len(bands) < 3 or len(categories) - len(bands) > MOST_OTHERS:
        return ()
    # Words such as "or more" may follow the number of either end. Any other word is a unit, which must not change.
    inner = [band for band in bands if band not in (bands[0], bands[-1]) or len(band.words) == 1]
    units = {band.words[0][:3] for band in inner if band.words}
    has_ranges = any(band.openness or band.low < band.high for band in bands)
    are_apart = all(one.low <= one.high <= other.low and one[:3] != other[:3] for one, other in pairwise(bands))
    return tuple(band.label for band in bands) if has_ranges and are_apart and len(units) < 2 else ()


def _band(label: str) -> NamedBand | None:
    if not (match := BAND.fullmatch(label)):
        return None
    before, first, second, after = match.groups()
    low, high = (float(each.replace(",", "")) for each in (first, second or first))
    openness = bool({*before} & {*">≥"} or "+" in after) - bool({*before} & {*"<≤"})
    return NamedBand(low, high, openness, re.findall(r"[^\W\d_]+", after.lower()), label)
