"""Every error that a user can cause. A message gives the cause, then the remedy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


class RulegenError(Exception):
    """The base of every error that a user can cause."""

    def __str__(self) -> str:
        # A database URL typed where a file's name belongs would otherwise be echoed whole.
        return re.sub(r"(\w\w:/+[^\s:/@]+:)\S*@", r"\1***@", super().__str__())


class DataError(RulegenError, ValueError):
    """A table or a case cannot be used."""


class OptionError(RulegenError, ValueError):
    """Options are impossible, or contradict each other or the data."""


class FileError(RulegenError):
    """A file cannot be read or written."""


class ExportError(RulegenError):
    """A format cannot express what a rulebase means."""


class MissingExtraError(RulegenError, ImportError):
    """An optional library is not installed."""


@dataclass(frozen=True, slots=True)
class Span:
    """A place in a file. Lines and columns count from 1; `text` is the whole line."""

    file: str
    line: int
    column: int
    length: int = 1
    text: str = ""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One mistake in a rulebase."""

    message: str
    span: Span | None = None
    help: str = ""

    def __str__(self) -> str:
        summary = f"{self.message}. {self.help}" if self.help else self.message
        if self.span is None:
            return summary
        span = self.span
        heading = f"{span.file}:{span.line}:{span.column}: {summary}"
        if not span.text:
            return heading
        start = max(0, span.column - 80)
        excerpt = span.text[start : start + 160].replace("\t", " ")
        return f"{heading}\n    {excerpt}\n    {' ' * (span.column - 1 - start)}{'^' * min(span.length, 80)}"


class RulebaseError(RulegenError):
    """A rulebase has mistakes, all of which are in `diagnostics`."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` was most likely meant to be, if any is close."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    return next((by_folded[match] for match in get_close_matches(word.casefold(), by_folded, n=1)), None)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    choices = list(choices)
    if (match := nearest(word, choices)) is not None:
        return f"Did you mean {match!r}?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from {', '.join(map(repr, choices[:12]))}{', …' if len(choices) > 12 else '.'}"
