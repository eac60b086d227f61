"""Text to trees, by the grammar."""

import re
from collections.abc import Iterator
from importlib.util import cache_from_source
from pkgutil import get_data
from typing import Any

from lark import Lark, UnexpectedToken

from rulegen.language.limits import MAX_WORDS
from rulegen.language.source import Mistake, Word
from rulegen.model.text import KEYWORDS

END = "$END"
OPENERS = ("format", "title", "input", "output", "let", "rule", "otherwise", "example")

PARSER = Lark(
    (get_data("rulegen.language.syntax", "rules.lark") or b"").decode(),
    parser="lalr",
    lexer="basic",
    start=["statement", "expression"],
    cache=f"{cache_from_source(__file__)}.lark",  # beside the bytecode; lark renews it, or does without
)
SPELLINGS = {terminal.pattern.value: terminal.name for terminal in PARSER.terminals if terminal.pattern.type == "str"}
PATTERNS = {
    terminal.name: terminal.pattern.value
    for terminal in PARSER.terminals
    if terminal.pattern.type == "re" and not terminal.name.startswith("_")
}
OPENING = {name for text, name in SPELLINGS.items() if text in OPENERS or text.startswith("@")}
_NAMED = "|".join(f"(?P<{name}>{pattern})" for name, pattern in PATTERNS.items())
_SCANNER = re.compile(rf"\s*+(?:(?P<STRAY>=[<>=]|<>|\*\*|&&|\|\|)|{_NAMED}|(?P<SIGN>->|@\w*|[\w.]+|\S)|\Z)")


def scan(text: str, start: int = 0, offset: int = 0) -> Iterator[Word]:
    """The grammar's terminals. Unlike lark's lexer it never fails: what is not a terminal is a STRAY."""
    for match in _SCANNER.finditer(text, start):
        if kind := match.lastgroup:
            word = Word(kind, match[kind], match.start(kind) + offset)
            if kind == "SIGN" or (kind == "WORD" and word.text.casefold() in KEYWORDS):
                word.type = SPELLINGS.get(word.text.casefold(), "STRAY")
            yield word


def parse(words: Iterator[Word], goal: str, comments: dict[int, str], seen: list[Word]) -> Any:
    """Parse until the words end or another statement begins, adding each word to `seen` as it is tried."""
    parser: Any = PARSER.parse_interactive(start=goal)
    try:
        for word in words:
            if word.type == "COMMENT":
                comments[word.start] = word.text
                continue
            if word.type == "WORD" and (unreserved := SPELLINGS.get(word.text.casefold())) in parser.choices():
                word.type = str(unreserved)
            elif word.type in OPENING and goal == "statement" and END in parser.choices():
                break
            seen.append(word)
            if len(seen) > MAX_WORDS:
                raise Mistake(seen[0], f"this has more than {MAX_WORDS:,} words and signs", "Split it up.")
            parser.feed_token(word)
        return parser.feed_token(Word(END, "", seen[-1].end))
    except UnexpectedToken as error:
        error.interactive_parser = parser
        raise
