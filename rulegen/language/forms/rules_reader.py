"""The .rules form to entries."""

import re
from itertools import islice
from typing import Any

from lark import Tree

from rulegen.language.literals import require_known_format
from rulegen.language.source import Entry, Source, Word
from rulegen.language.syntax.grammar import OPENERS, PATTERNS, scan
from rulegen.language.syntax.parsing import parse_statement
from rulegen.model.text import KEYWORDS

HEADINGS = ("format", "title", "missing", "origin", "learned", "performance", "approved")
ANNOTATED = {"usual": "input", "seen": "input or output"}
ANNOTATED |= dict.fromkeys(("design", "fitted", "confirmed"), "output")
ANNOTATED |= dict.fromkeys(("evidence", "shares", "changes", "stability", "note"), "rule")
SPACE = re.compile(r"\s*+(#.*)?")
NEXT_STATEMENT = re.compile(rf"(?im)^[^\S\n]*+(?:(?:{'|'.join(OPENERS)})\b|@)")

# Large rulebases are lines like this. Each is cut into phrases, as YAML has them, so that a phrase is parsed only once.
_PHRASE = rf"{PATTERNS['WORD']} (?:{PATTERNS['COMPARATOR']}|=) -?[\w.]++"
RULE_OF_PHRASES = re.compile(
    rf"\s*+(rule ({PATTERNS['WORD']}): if ({_PHRASE}(?: and {_PHRASE}){{,99}}) then ({_PHRASE}))"
    r"(?=\s*+(?:rule |otherwise |@|\Z))"
)


def read_rules(source: Source) -> list[Entry]:
    # A newer format may not parse at all, so its number is looked at first.
    opening = list(islice((word for word in scan(source.text) if word.type != "COMMENT"), 2))
    if [word.type for word in opening] == ["FORMAT", "NUMBER"]:
        require_known_format(source, opening[1])
    entries: list[Entry] = []
    position = 0
    while position < len(source.text):
        if (rule := RULE_OF_PHRASES.match(source.text, position)) and rule[2].casefold() not in KEYWORDS:
            entries.append(_in_phrases(rule))
            position = rule.end()
        elif (space := SPACE.match(source.text, position)) and space[0]:
            if space[1]:
                source.comments[space.start(1)] = space[1]
            position = space.end()
        else:
            position = _read_statement(source, position, entries)
    return entries


def _in_phrases(rule: re.Match[str]) -> Entry:
    conditions = []
    start = rule.start(3)
    for phrase in rule[3].split(" and "):
        conditions.append(Word("CODE", phrase, start))
        start += len(phrase) + len(" and ")
    parts: list[Tree[Any]] = [
        Tree("id", [Word("WORD", rule[2], rule.start(2))]),
        Tree("if", [*conditions]),
        Tree("then", [Word("CODE", rule[4], rule.start(4))]),
    ]
    return Entry("rule", parts, rule.start(1), rule.end(), rule.end())


def _read_statement(source: Source, start: int, entries: list[Entry]) -> int:
    """Add one statement to the entries, and return where to read on."""
    seen: list[Word] = []
    tree = source.attempt(parse_statement, source, start, seen)
    end = seen[-1].end
    if tree is None:
        declares = seen[0].text.casefold() in ("input", "output", "let")
        entries.append(Entry("broken", [Tree("name", [*seen[1:2]])] if declares else [], start, end, end))
        following = NEXT_STATEMENT.search(source.text, end)
        return following.start() if following else len(source.text)
    kind: str = tree.data
    parts: list[Any] = tree.children
    if kind == "format":
        require_known_format(source, parts[0])
    if kind in ANNOTATED:
        _annotate(source, entries, tree, seen[0], end)
    elif kind in HEADINGS:
        entries.append(Entry("heading", [tree], start, end, end))
    else:
        if kind == "rule" and parts[1].data == "if" and getattr(parts[1].children[0], "data", None) == "and":
            parts[1].children = parts[1].children[0].children
        entries.append(Entry("rule" if kind == "otherwise" else str(kind), parts, start, end, end))
    return end


def _annotate(source: Source, entries: list[Entry], tree: Tree[Any], opener: Word, end: int) -> None:
    owner = ANNOTATED[tree.data]
    if entries and entries[-1].kind in (*owner.split(" or "), "broken"):
        entries[-1].parts.append(tree)
        entries[-1].end = end
    else:
        source.report(opener, f"{opener.text} does not follow its {owner}", f"Put it under the {owner}, or delete it.")
