"""YAML text to nodes that keep their places. Every scalar stays text, and no tag is obeyed."""

import re
from dataclasses import dataclass
from typing import Any, NoReturn

import yaml

from rulegen.language.limits import MAX_ALIASED, MAX_WORDS, MAX_YAML_DEPTH
from rulegen.language.source import Source, Word

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
PLAIN_TAGS = (None, "!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:seq", "tag:yaml.org,2002:map")
COMMENT = re.compile("#[^\n\x85\u2028\u2029]*")
BEFORE_SCALAR = re.compile(r"(?:[&!]\S*+\s*+|#.*+\s*+)*+(?:[|>].*)?")  # an anchor, a tag or a block's header
INDENTED_ITEM = re.compile(r"\n *(- )")
SYNTAX_HELP = (
    "Indent with spaces, and put text in 'single quotes' if it begins with a sign such as ` or \", or holds ': '."
)


@dataclass(slots=True)
class YamlNode:
    """A mapping's items are its keys and values in turn."""

    kind: str  # "text", "list" or "mapping"
    word: Word
    items: list["YamlNode"]
    end: int
    is_null: bool = False


class Composer:
    """Builds nodes from events, since PyYAML's own composer limits neither depth nor aliases."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._anchors: dict[str, tuple[YamlNode, int]] = {}  # with the size that each stands for
        self._aliased = 0
        self._has_comments = "#" in source.text
        self._read_to = 0

    def document(self) -> YamlNode:
        text = self.source.text
        if unprintable := yaml.reader.Reader.NON_PRINTABLE.search(text):
            self._refuse(unprintable.start(), f"YAML cannot hold the character {unprintable[0]!r}", "Delete it.")
        try:
            self._next = LOADER(text).get_event
            self._next()
            if isinstance(self._next(), yaml.StreamEndEvent):
                return YamlNode("mapping", Word("SCALAR", "", 0), [], 0)
            root = self._node(self._next(), 1)
            self._next()
            if not isinstance(event := self._next(), yaml.StreamEndEvent):
                self._refuse(event.start_mark.index, "a second YAML document begins here", "Keep one to a file.")
        except yaml.MarkedYAMLError as error:
            at = error.problem_mark.index if error.problem_mark else 0
            self._refuse(at, f"this is not valid YAML: {error.problem}", SYNTAX_HELP)
        self._note_comments(len(text), len(text))
        return root

    def _node(self, event: Any, depth: int) -> YamlNode:
        start, aliased = event.start_mark.index, self._aliased
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in PLAIN_TAGS:
            self._refuse(start, "a rulebase has no YAML tags", "Delete it, or put the text in 'single quotes'.")
        node = self._scalar(event, start) if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node, node.end - start + self._aliased - aliased
        return node

    def _alias(self, event: Any) -> YamlNode:
        start = event.start_mark.index
        if event.anchor not in self._anchors:
            self._refuse(start, "this alias has no complete anchor above it", "Write the value out.")
        node, size = self._anchors[event.anchor]
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            self._refuse(start, f"aliases stand for more than {MAX_ALIASED:,} characters", "Write the values out.")
        return YamlNode(node.kind, node.word, node.items, event.end_mark.index, node.is_null)

    def _scalar(self, event: Any, start: int) -> YamlNode:
        text, value, end = self.source.text, event.value, event.end_mark.index
        if self._has_comments:
            header = BEFORE_SCALAR.match(text, start, end)
            self._note_comments(header.end() if header else start, end)
        if not event.style and (item := INDENTED_ITEM.search(text, start, end)) and text.endswith("- ", 0, start):
            self._refuse(item.start(1), "YAML would join this item to the one above", "Line up the dashes.")
        if event.style in ("|", ">"):  # a block takes in the blank lines below it
            end = start + len(text[start:end].rstrip())
        word = Word("SCALAR", value, max(start, text.find(value, start, end)))
        return YamlNode("text", word, [], end, not event.style and value in ("", "~", "null"))

    def _collection(self, event: Any, depth: int) -> YamlNode:
        start = event.start_mark.index
        if depth > MAX_YAML_DEPTH:
            self._refuse(start, f"this is nested more than {MAX_YAML_DEPTH} levels deep", "Is it a rulebase?")
        items = []
        while not isinstance(inner := self._next(), yaml.CollectionEndEvent):
            items.append(self._node(inner, depth + 1))
            if len(items) > MAX_WORDS:
                self._refuse(start, f"this has more than {MAX_WORDS:,} items", "Is it a rulebase?")
        self.source.count_words(len(items))
        kind = "list" if isinstance(event, yaml.SequenceStartEvent) else "mapping"
        end = inner.end_mark.index if event.flow_style or not items else items[-1].end  # type: ignore[union-attr]
        return YamlNode(kind, Word("SCALAR", "", start), items, end)

    def _note_comments(self, until: int, resume: int) -> None:
        """Between scalars, a # can only begin a comment."""
        for comment in COMMENT.finditer(self.source.text, self._read_to, until):
            self.source.comments[comment.start()] = comment[0]
        self._read_to = resume

    def _refuse(self, at: int, message: str, help: str) -> NoReturn:
        self.source.report(self.source.span(at), message, help)
        raise self.source.error()
