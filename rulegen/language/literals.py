"""Words to values. What a word means depends on the type that is wanted, never on how it looks."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from lark import Tree

from rulegen.language.source import Mistake, Source, Syntax, Word, shown
from rulegen.language.syntax.grammar import PATTERNS
from rulegen.model import Bound
from rulegen.model.formats import FORMAT

NUMBER = re.compile(f"[+-]?{PATTERNS['NUMBER']}")
DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
TIME = re.compile(rf"{DATE.pattern}[ T][0-9]{{2}}:[0-9]{{2}}.*")
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "`": "`"}

TIME_EXAMPLE = 'time "2024-01-31 08:30"'

T = TypeVar("T")
Fields = dict[str, list[Any]]


def fields_of(parts: list[Tree[Any]]) -> Fields:
    """The contents of labelled parts, by label."""
    fields: Fields = {}
    for part in parts:
        if part.data in fields:
            raise Mistake(part, f"'{part.data}' is given twice", "Keep one.")
        fields[part.data] = part.children
    return fields


def optional(fields: Fields, label: str, read: Callable[[Syntax], T]) -> T | None:
    return read(fields[label][0]) if label in fields else None


def text_at(fields: Fields, label: str) -> str:
    return text_of(fields[label][0])


def refuse_repeats(words: list[Syntax]) -> None:
    counts = Counter(map(text_of, words))
    for word in reversed(words):
        if counts[text_of(word)] > 1:
            raise Mistake(word, f"{shown(text_of(word))} is listed twice", "Keep one.")


def pairs_of(pairs: list[Tree[Any]], read: Callable[[Syntax], T]) -> tuple[tuple[str, T], ...]:
    refuse_repeats([pair.children[0] for pair in pairs])
    return tuple((text_of(pair.children[0]), read(pair.children[1])) for pair in pairs)


def is_a(node: Syntax, *kinds: str) -> bool:
    return (node.type if isinstance(node, Word) else node.data) in kinds


def text_of(node: Syntax) -> str:
    """A name or a category. A number stands for its own spelling, so 010 stays 010."""
    if isinstance(node, Word):
        if node.type in ("STRING", "NAME"):
            return ESCAPE.sub(lambda match: _unescaped(match[1], node), node.text[1:-1])
        return node.text
    if node.data == "negative" and isinstance(digits := node.children[1], Word) and digits.type == "NUMBER":
        return f"-{digits.text}"
    raise Mistake(node, "a single value is needed here", 'Put a value with signs in "double quotes".')


def _unescaped(code: str, word: Word) -> str:
    if code in ESCAPED:
        return ESCAPED[code]
    if len(code) > 1 and (point := int(code[1:], 16)) <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF:
        return chr(point)
    raise Mistake(word, f"a backslash before {shown(code)} means nothing", "For the backslash itself, write two.")


def number_of(node: Syntax) -> float:
    if not is_a(node, "NUMBER", "SCALAR", "negative") or not NUMBER.fullmatch(text := text_of(node)):
        raise Mistake(node, "a number is needed here", "Write it as in 1234.5, without quotes or a unit.")
    if math.isinf(number := float(text)):
        raise Mistake(node, f"{shown(text)} is too large", "Numbers go up to 1e308.")
    return number


def count_of(node: Syntax) -> int:
    if not (number := number_of(node)).is_integer() or number < 0:
        raise Mistake(node, "a count is needed here", "Write a whole number, zero or more.")
    return int(number)


def date_of(node: Syntax) -> datetime.date:
    if not is_a(node, "date", "SCALAR"):
        raise Mistake(node, "a date is needed here", 'Write it as in: date "2024-01-31"')
    text = text_of(node if isinstance(node, Word) else node.children[0])
    try:
        return datetime.date.fromisoformat(text if DATE.fullmatch(text) else "")
    except ValueError:
        raise Mistake(node, f"{shown(text)} is not a date", "Write year, month and day, as in 2024-01-31.") from None


def time_of(node: Syntax) -> datetime.datetime:
    if not is_a(node, "time", "SCALAR"):
        raise Mistake(node, "a time is needed here", f"Write it as in: {TIME_EXAMPLE}")
    if not isinstance(node, Word) and text_of(node.children[0]).casefold() != "time":
        raise Mistake(node, "a sign is missing before the quotes", 'Write it as in: ward = "day unit"')
    text = text_of(node if isinstance(node, Word) else node.children[1])
    try:
        return datetime.datetime.fromisoformat(text if TIME.fullmatch(text) else "")
    except ValueError:
        raise Mistake(node, f"{shown(text)} is not a time", f"Write it as in: {TIME_EXAMPLE}") from None


def bound_of(node: Syntax, kind: str) -> Bound:
    if kind == "time":
        return time_of(node)
    return date_of(node) if kind == "date" else number_of(node)


def ends_of(fields: Fields, label: str, kind: str) -> Any:
    if label not in fields:
        return None
    where = Tree[Word](label, fields[label])
    ends: list[Any] = [bound_of(node, kind) for node in fields[label]]
    if kind == "time" and len({end.tzinfo is None for end in ends}) > 1:
        raise Mistake(where, "only one of these times has a UTC offset", "Give both one, or neither.")
    if len(ends) != 2 or ends[0] > ends[1]:
        raise Mistake(where, "these are not the ends of a range", "Give the lowest, then the highest.")
    return tuple(ends)


def require_known_format(source: Source, word: Word) -> None:
    """Report a format that is not known. A newer file would seem full of mistakes, so nothing else is reported."""
    if word.text in map(str, range(1, FORMAT + 1)):
        return
    if NUMBER.fullmatch(word.text) and float(word.text) > FORMAT:
        source.diagnostics.clear()
        message = f"this file is in format {word.text[:20]}, and this rulegen reads up to format {FORMAT}"
        source.report(word, message, "Please upgrade rulegen.")
        raise source.error()
    source.report(word, f"there is no format {shown(word.text)}", f"Write {FORMAT}.")
