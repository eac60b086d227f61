"""Finding the declared category, or the ticked boxes, that a value means."""

import json
import re
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from rulegen.model.text import number_text
from rulegen.values.numbers import DECIMAL
from rulegen.values.spelling import caseless, folded, tidy

BETWEEN_BOXES = re.compile(r"([;,|\n])")
BRACKETED = re.compile(r"\[(.*)\]|\{(.*)\}", re.DOTALL)  # a list, as JSON, Python and PostgreSQL print one
NOTHING_TICKED = ("none", "none of these", "none of the above", "nothing", "nil")
WHOLE_WITH_ZEROS = re.compile(r"(-?[1-9]\d*|0)[.,]0+", re.ASCII)
YES_AND_NO = ({"true": "yes", "false": "no"}, {"yes": "true", "no": "false"})  # each word, and what it stands for
LONGEST_CODE = 400  # characters; no float is written with more

Key = TypeVar("Key", bound=Hashable)


class Categories:
    """The categories of one declaration. A spelling or a number that could mean two of them means neither."""

    def __init__(self, categories: tuple[str, ...]) -> None:
        self._places = {category: place for place, category in enumerate(categories)}
        self._by_spelling = [(key, _unique_by(key, categories)) for key in (tidy, _without_case, folded)]
        self._by_number = _unique_by(Decimal, filter(_is_code, categories))
        self._most_pieces = max((len(BETWEEN_BOXES.split(category)) for category in categories), default=1)
        self.synonyms = _synonyms(categories)

    def match(self, raw: object) -> str | None:
        if isinstance(raw, bool):
            raw = str(raw).lower()
        if isinstance(raw, int | float | Decimal):
            return self._numbered(Decimal(repr(raw) if isinstance(raw, float) else raw))
        if not isinstance(raw, str):
            return None
        if (spelled := self.spelled(raw)) is not None:
            return spelled
        return self.synonyms.get(folded(raw)) or self._rewritten(tidy(raw))

    def spelled(self, text: str) -> str | None:
        """The category that the text spells, by the closest spelling that tells the categories apart."""
        for key, categories in self._by_spelling:
            if (category := categories.get(key(text))) is not None:
                return category
        return text if text in self._places else None

    def _numbered(self, number: Decimal) -> str | None:
        """The category that a number means: 7 is "7", or failing that "007"."""
        if not number.is_finite() or abs(number.adjusted()) > LONGEST_CODE:
            return None
        plainly = str(int(number)) if number == int(number) else number_text(float(number))
        return plainly if plainly in self._places else self._by_number.get(number)

    def _rewritten(self, text: str) -> str | None:
        """The code that a program took for a number and wrote back: 007 as 7 or 7.0. But 07 is another code."""
        if len(text) > LONGEST_CODE:
            return None
        if whole := WHOLE_WITH_ZEROS.fullmatch(text):
            category = self._numbered(Decimal(whole[1]))
            return None if category is None or "." in category else category
        is_shortest = DECIMAL.fullmatch(text) and number_text(float(text)) == text
        return self._numbered(Decimal(text)) if is_shortest else None

    def ticked(self, raw: object) -> tuple[str, ...] | None:
        """The boxes that a list, or text such as "cough; fever", names, in their declared order."""
        if isinstance(raw, list | tuple | set | frozenset):
            boxes = [self.match(each) for each in raw]
        elif (box := self.match(raw)) is not None:
            boxes = [box]
        elif isinstance(raw, str):
            boxes = [] if folded(raw) in NOTHING_TICKED else self._listed(tidy(raw))
        else:
            return None
        known = [box for box in boxes if box is not None]
        return tuple(sorted(set(known), key=self._places.__getitem__)) if len(known) == len(boxes) else None

    def _listed(self, text: str) -> list[str | None]:
        """The boxes in a list. A box's name may hold a comma, so the longest run of pieces that names one is taken."""
        if (items := json_items(text)) is not None:
            return [*map(self.match, items)]
        if match := BRACKETED.fullmatch(text):
            text = match[1] or match[2] or ""
        pieces = BETWEEN_BOXES.split(text)  # names at even places, separators at odd ones
        boxes: list[str | None] = []
        start = 0
        while start < len(pieces):
            for end in range(min(start + self._most_pieces, len(pieces)), start, -2):
                name = "".join(pieces[start:end]).strip()
                if (box := self.match(name) or self.match(name.strip("\"'"))) is not None:
                    break
            if name:
                boxes.append(box)
            start = end + 1
        return boxes if boxes or match else [None]


@lru_cache(maxsize=1024)
def categories_of(categories: tuple[str, ...]) -> Categories:
    return Categories(categories)


def match_category(categories: tuple[str, ...], raw: object) -> str | None:
    """The category that is meant, whatever its letter case and spaces, unless several could be."""
    return categories_of(categories).match(raw)


def json_items(text: str) -> list[str] | None:
    """The items, if the text is a JSON list of strings, in which any character may be escaped."""
    try:
        items = json.loads(text) if text.startswith('["') else None
    except (ValueError, RecursionError):
        return None
    return items if items and all(isinstance(item, str) for item in items) else None


def _synonyms(categories: tuple[str, ...]) -> dict[str, str]:
    """The categories that true and false mean if they are just yes and no, and the reverse.

    Beside a third such as "no phone", false could mean either.
    """
    declared = {folded(category): category for category in categories} if len(categories) == 2 else {}
    meanings = next((each for each in YES_AND_NO if declared.keys() == set(each.values())), {})
    return {word: declared[meaning] for word, meaning in meanings.items()}


def _without_case(text: str) -> str:
    return caseless(text.strip())


def _is_code(category: str) -> bool:
    """Whether it is a numeral that a program could have turned into a number, as a hash that starts 0e… is not."""
    match = DECIMAL.fullmatch(category)
    return match is not None and len(category) <= LONGEST_CODE and len(match[3] or "") <= len("e+308")


def _unique_by(key: Callable[[str], Key], categories: Iterable[str]) -> dict[Key, str | None]:
    found: dict[Key, str | None] = {}
    for category in categories:
        found[key(category)] = None if key(category) in found else category
    return found
