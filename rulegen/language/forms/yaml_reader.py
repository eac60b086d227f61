"""The YAML form to entries."""

from collections.abc import Iterator
from typing import Any

from lark import Tree

from rulegen.language.forms.yaml_nodes import Composer, YamlNode
from rulegen.language.literals import require_known_format
from rulegen.language.source import Entry, Mistake, Source, Word, nearby, shown
from rulegen.language.syntax.grammar import scan
from rulegen.model.evidence import DESIGN_COLUMNS

# A shape is one of these three, a list of one shape, or a mapping from keys to shapes.
TEXT, CODE, PAIRS = "text", "code", "pairs"
TALLY = {"cases": TEXT, "right": TEXT, "error": TEXT, "events": TEXT}
RISK = {"column": TEXT, "event": TEXT, "time": TEXT, "horizon": TEXT, "unit": TEXT}
SEEN = {"cases": TEXT, "blank": TEXT, "shares": PAIRS}
DESIGN: dict[str, Any] = {"no_event": [TEXT], "competing": [TEXT], "grades": [TEXT]}
DESIGN |= dict.fromkeys((*DESIGN_COLUMNS, "loss", "power"), TEXT)
SEALED = {"seal": TEXT, "stale": TEXT}
DECLARATION = {"name": TEXT, "type": TEXT, "values": [TEXT], "unit": TEXT, "seen": SEEN}
HEADING = {
    "format": TEXT,
    "title": TEXT,
    "missing": [TEXT],
    "origin": {"rows": TEXT, "columns": [TEXT], "fingerprint": TEXT, "weight": TEXT},
    "learned": {"version": TEXT, "options": PAIRS},
    "performance": {"method": TEXT, "figures": [{"name": TEXT, "value": TEXT, "interval": [TEXT]}], **SEALED},
    "approved": {"by": TEXT, "date": TEXT, "seal": TEXT, "void": TEXT},
}
SECTIONS: dict[str, dict[str, Any]] = {
    "inputs": DECLARATION | {"range": [TEXT], "missing": [TEXT], "cost": TEXT, "ask": TEXT, "usual": [TEXT]},
    "outputs": {
        **DECLARATION,
        "risk": RISK,
        "least": TEXT,
        "guesses": PAIRS,
        "design": DESIGN,
        "fitted": {"cases": TEXT, **SEALED},
        "confirmed": SEALED,
    },
    "lets": {"name": TEXT, "value": CODE},
    "rules": {
        "id": TEXT,
        "if": [CODE],
        "then": CODE,
        "note": TEXT,
        "evidence": {"decides": TALLY, "alone": TALLY, **SEALED},
        "shares": PAIRS,
        "stability": TEXT,
        "changes": [{"dropped": CODE, "moved": CODE, "to": CODE, "before": TALLY, "after": TALLY}],
    },
    "examples": {"title": TEXT, "given": PAIRS, "expect": PAIRS, "undecided": [TEXT]},
}
# Wherever a shape has one of these keys, it must be given.
REQUIRED = {
    *("name", "value", "id", "then", "title", "column", "event", "version", "method"),
    *("rows", "columns", "fingerprint", "by", "date", "seal", "decides", "cases", "before", "after"),
}
WANTED = {"text": "a single value", "list": "a list", "mapping": "a set of 'key: value' lines"}


def read_yaml(source: Source) -> list[Entry]:
    root = Composer(source).document()
    if root.kind != "mapping":
        source.report(root.word, "this is not a rulebase in YAML", "Its keys are format, inputs, outputs and rules.")
        raise source.error()
    entries = []
    for key, node in _known_items(source, root, HEADING | SECTIONS):
        if key.text == "format":
            require_known_format(source, node.word)
        if node.is_null:
            continue
        if key.text in SECTIONS:
            entries += [_entry(source, key.text, item) for item in source.attempt(_items, node, "list") or ()]
        elif (children := source.attempt(_children, source, node, HEADING[key.text])) is not None:
            entries.append(Entry("heading", [Tree(key.text, children)], key.start, node.end, node.end))
    return entries


def _entry(source: Source, section: str, node: YamlNode) -> Entry:
    parts, start = source.attempt(_children, source, node, SECTIONS[section]), node.word.start
    if parts is not None:
        return Entry(section.removesuffix("s"), parts, start, node.end, start)
    pairs = zip(node.items[::2], node.items[1::2], strict=False)
    names: list[Tree[Any]] = [Tree("name", [value.word]) for key, value in pairs if key.word.text == "name"]
    return Entry("broken", names, start, node.end, start)


def _children(source: Source, node: YamlNode, shape: Any) -> list[Any]:
    if shape in (TEXT, CODE):
        return [_word(node, shape)]
    if shape == PAIRS:
        items = _items(node, "mapping")
        return [_pair(key, value) for key, value in zip(items[::2], items[1::2], strict=True)]
    if isinstance(shape, list) and isinstance(shape[0], dict):
        return [Tree("item", _parts(source, item, shape[0])) for item in _items(node, "list")]
    if isinstance(shape, list):
        return [_word(item, shape[0]) for item in _items(node, "list")]
    return _parts(source, node, shape)


def _pair(key: YamlNode, value: YamlNode) -> Tree[Any]:
    if value.kind == "list":
        return Tree("pair", [_word(key, TEXT), Tree("set", [_word(item, TEXT) for item in value.items])])
    return Tree("pair", [_word(key, TEXT), _word(value, TEXT)])


def _parts(source: Source, node: YamlNode, shape: dict[str, Any]) -> list[Tree[Any]]:
    _items(node, "mapping")
    parts: list[Tree[Any]] = []
    mistakes = len(source.diagnostics)
    absent = REQUIRED & shape.keys()
    for key, value in _known_items(source, node, shape):
        if value.is_null and not (key.text in absent and value.word.text):  # something may be called null
            continue
        absent.discard(key.text)
        if key.text == "changes":
            parts += [Tree("changes", _parts(source, item, shape["changes"][0])) for item in _items(value, "list")]
        else:
            parts.append(Tree(key.text, _children(source, value, shape[key.text])))
    if absent and len(source.diagnostics) > mistakes:  # most likely the key that was mistyped
        raise Mistake
    if absent:
        raise Mistake(node.word, f"this has no {' or '.join(map(repr, sorted(absent)))}", "Add it.")
    return parts


def _known_items(source: Source, node: YamlNode, shape: dict[str, Any]) -> Iterator[tuple[Word, YamlNode]]:
    seen = set()
    for key, value in zip(node.items[::2], node.items[1::2], strict=True):
        word = key.word
        if word.text not in shape:
            source.report(word, f"there is no key {shown(word.text)} here", nearby(word.text, shape))
        elif word.text in seen:
            source.report(word, f"the key {shown(word.text)} is repeated", "Keep one, or begin a new item with '- '.")
        else:
            seen.add(word.text)
            yield word, value


def _items(node: YamlNode, kind: str) -> list[YamlNode]:
    if node.kind != kind:
        remedy = {
            "text": "Put text in 'single quotes' if it begins with { or [, or holds ': '.",
            "list": "Begin each item on its own line with '- '.",
            "mapping": "Check the colons and the indentation.",
        }
        raise Mistake(node.word, f"{WANTED[kind]} is needed here, not {WANTED[node.kind]}", remedy[kind])
    return node.items


def _word(node: YamlNode, shape: str) -> Word:
    _items(node, "text")
    word = node.word
    if shape == TEXT:
        return word
    if "#" in word.text and any(part.type == "COMMENT" for part in scan(word.text)):
        # YAML may have joined its lines, and the comment would then swallow a condition.
        raise Mistake(word, "there is a comment inside this text", "Move the comment to a line of its own, above.")
    return Word("CODE", word.text, word.start)
