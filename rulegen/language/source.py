"""What both forms share: a file as entries of words and trees, its comments, and the mistakes found in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, TypeVar

from lark import Tree

from rulegen.errors import Diagnostic, RulebaseError, Span, suggest
from rulegen.language.limits import MAX_FILE_WORDS, MAX_LINES, MAX_MISTAKES, MAX_SIZE
from rulegen.model import Statement

T = TypeVar("T")
UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(slots=True, eq=False)
class Word:
    """A terminal of the grammar, a YAML SCALAR, or the CODE of an expression that is still to be parsed."""

    type: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self.text.casefold() == other.text.casefold()


Syntax = Word | Tree[Any]


@dataclass(slots=True)
class Entry:
    """A statement and its annotations, as labelled parts. A comment on the line of `anchor` is its remark."""

    kind: str
    parts: list[Tree[Any]]
    start: int
    end: int
    anchor: int
    comments: tuple[str, ...] = ()
    remark: str | None = None


class Mistake(Exception):
    """Abandons one part of a statement. It has no message where it only follows from an earlier mistake."""

    def __init__(self, where: Syntax | None = None, message: str = "", help: str = "") -> None:
        self.where, self.message, self.help = where, message, help


class Source:
    """The text of one file."""

    def __init__(self, text: str, file: str) -> None:
        data = text[: MAX_SIZE + 1].encode(errors="surrogatepass")
        require_at_most(file, len(data), MAX_SIZE, "bytes")
        self.text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        require_at_most(file, self.text.count("\n"), MAX_LINES, "lines")
        self.file = file
        self.comments: dict[int, str] = {}
        self.diagnostics: list[Diagnostic] = []
        self._words = 0
        self._lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def span(self, start: int, length: int = 1) -> Span:
        line = min(bisect_right(self._starts, start), len(self._lines))
        return Span(self.file, line, start - self._starts[line - 1] + 1, length, self._lines[line - 1])

    def placed(self, entry: Entry) -> dict[str, Any]:
        """The fields that every `Statement` has: its comments and its place."""
        return {"comments": entry.comments, "remark": entry.remark, "span": self.span(entry.start)}

    def count_words(self, more: int) -> None:
        self._words += more
        require_at_most(self.file, self._words, MAX_FILE_WORDS, "words and signs")

    def report(self, where: Syntax | Span | None, message: str, help: str = "") -> None:
        span = self._span_of(where) if isinstance(where, Word | Tree) else where
        if span is not None:
            length = max(1, min(span.length, len(span.text) - span.column + 1))
            span = replace(span, length=length, text=UNSAFE.sub("\ufffd", span.text))
        if len(self.diagnostics) == MAX_MISTAKES:
            raise self.error(Diagnostic(f"{self.file} has more mistakes", None, "Correct these first."))
        self.diagnostics.append(Diagnostic(message, span, help))

    def attempt(self, build: Callable[..., T], *arguments: Any, at: int = 0) -> T | None:
        """What `build` returns, or None once its mistake is noted."""
        try:
            return build(*arguments)
        except Mistake as mistake:
            if mistake.message:
                span = self._span_of(mistake.where) if mistake.where else None
                self.report(span or self.span(at), mistake.message, mistake.help)
            return None

    def error(self, *last: Diagnostic) -> RulebaseError:
        found = dict.fromkeys(self.diagnostics)
        return RulebaseError(*sorted(found, key=lambda d: (d.span.line, d.span.column) if d.span else (0, 0)), *last)

    def share_comments(self, entries: list[Entry]) -> tuple[str, ...]:
        """Give each comment to the entry that it is in or above, and return those below the last."""
        entries = sorted(entries, key=lambda entry: entry.end)
        last_lines = [self.span(entry.end).line for entry in entries] if self.comments else []
        shares: dict[int, list[str]] = {}
        for start, comment in sorted(self.comments.items()):
            line, text = self.span(start).line, one_line(comment[1:].removeprefix(" "))
            index = bisect_left(last_lines, line)
            entry = entries[index] if index < len(entries) else None
            if entry and entry.kind != "heading" and self.span(entry.anchor).line == line:
                entry.remark = text
            else:
                shares.setdefault(index, []).append(text)
        closing = shares.pop(len(entries), [])
        for index, comments in shares.items():
            entries[index].comments = tuple(comments)
        return tuple(closing)

    def _span_of(self, where: Syntax) -> Span | None:
        words = list(words_in(where))
        return self.span(words[0].start, words[-1].end - words[0].start) if words else None


def require_at_most(file: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise RulebaseError(Diagnostic(f"{file} has more than {limit:,} {things}", None, "Is it a rulebase?"))


def words_in(node: Syntax) -> Iterator[Word]:
    pending = [node]
    while pending:
        if isinstance(node := pending.pop(), Word):
            yield node
        else:
            pending += reversed(node.children)


def one_line(comment: str) -> str:
    """A comment that both forms can hold, and that no editor shows as two lines."""
    return UNSAFE.sub(" ", comment).rstrip()


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")


def nearby(text: str, choices: Iterable[str]) -> str:
    """A suggestion of the nearest choice. Long texts are cut short, as comparing them takes quadratic time."""
    return suggest(text[:200], (choice[:200] for choice in choices))


def comment_lines(comments: Iterable[str]) -> list[str]:
    return [_marked(line) for comment in comments for line in comment.split("\n")]


def commented(statement: Statement, lines: list[str], remark_line: int) -> list[str]:
    """A statement's lines, under its comments and with its remark at the end of one."""
    lines = list(lines)
    if statement.remark is not None:
        lines[remark_line] += f"  {_marked(statement.remark)}"
    return [*comment_lines(statement.comments), *lines]


def _marked(comment: str) -> str:
    return one_line(f"#{comment}" if comment.startswith("#") else f"# {comment}")
