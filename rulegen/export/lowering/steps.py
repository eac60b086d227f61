"""What every executable format prints: named steps in two-valued logic.

A value is a number, a text or missing. Arithmetic on a missing value is missing, and a comparison with one does not
hold. There is no `not`, so a consumer whose comparisons give null instead of false needs no care.
"""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, cast

from rulegen.model import Input

StepKind = Literal["number", "text", "integer"]  # only flags and positions are integers
# Accents and syllables that come in pieces, and rare spaces, as in a regular expression.
UNUSUAL = "\u0300-\u036f\u1100-\u11ff\u2000-\u200a\u202f-\u202f\u3000-\u3000\u3099-\u309a"


def _sign(sign: str) -> Callable[[Any, Term | float], Operation]:
    return lambda left, right: call(sign, left, right if isinstance(right, Signs) else Fixed(float(right)))


class Signs:
    """Lets formulas be written with Python's signs. They stand for the consumer's own, binary, operations."""

    __slots__ = ()

    __add__ = _sign("+")
    __sub__ = _sign("-")
    __mul__ = _sign("*")
    __truediv__ = _sign("/")
    __lt__ = _sign("<")
    __le__ = _sign("<=")
    __gt__ = _sign(">")
    __ge__ = _sign(">=")

    def __neg__(self) -> Operation:
        return call("-", Fixed(0.0), cast("Term", self))

    def __abs__(self) -> Operation:
        return call("abs", cast("Term", self))


@dataclass(frozen=True, slots=True)
class Fixed(Signs):
    """A constant. None is missing."""

    value: float | str | datetime.date | None


@dataclass(frozen=True, slots=True)
class Cell(Signs):
    """An input as the case gives it, before any check."""

    name: str


@dataclass(frozen=True, slots=True)
class Ref(Signs):
    """The value of an earlier step."""

    name: str


@dataclass(frozen=True, slots=True)
class Operation(Signs):
    """An operation. Besides arithmetic, comparisons, `in`, `not in`, `and` and `or`, these exist:

    - on a cell: `number`, `day` and `instant` (missing unless valid), `text`, `absent` (null or NaN), `numeric` (of a
      type that has fractions), `zoned` (a time with a UTC offset);
    - on a value: `missing`, `known`, `finite` and `nonzero` (itself if so);
    - on a text: `fold` (trimmed, in lower case), `join`, `rest` (all but its first letter), `unusual` (it has a
      letter in UNUSUAL that `fold` does not know), and with constants `replace`, `contains` and `starts with`;
    - on numbers: `abs`, `ln`, `exp`, `sqrt`, `whole` (the nearest whole number, either one at a tie), and `largest`
      (which may be anything if one is missing);
    - those that the program defines as functions.
    """

    operation: str
    parts: tuple[Term, ...]


Term = Fixed | Cell | Ref | Operation
WhenThen = tuple[Term, Term]
TRUE = Operation("and", ())
FALSE = Operation("or", ())
MISSING = Fixed(None)
ZERO = Fixed(0.0)
ONE = Fixed(1.0)


@dataclass(frozen=True, slots=True)
class Step:
    """The value of the first branch whose condition holds, or else the default."""

    name: str
    kind: StepKind
    branches: tuple[WhenThen, ...]
    default: Term
    is_rules: bool = False  # its branches are an output's rules, and its values their ids
    parameters: tuple[str, ...] = ()  # of a function, which reads them as it would earlier steps

    @property
    def terms(self) -> list[Term]:
        return [*(term for branch in self.branches for term in branch), self.default]


@dataclass(frozen=True, slots=True)
class ResultColumn:
    output: str
    field: str
    kind: StepKind
    term: Term

    @property
    def column(self) -> str:
        return f"{self.output}_{self.field}"


@dataclass(frozen=True, slots=True)
class Program:
    inputs: tuple[Input, ...]  # only those that are read
    functions: tuple[Step, ...]  # each after those that it calls
    steps: tuple[Step, ...]  # each after those that it reads
    results: tuple[ResultColumn, ...]


def call(operation: str, *parts: Term) -> Operation:
    return Operation(operation, parts)


def all_of(conditions: Iterable[Term]) -> Term:
    return _joined("and", conditions, FALSE)


def any_of(conditions: Iterable[Term]) -> Term:
    return _joined("or", conditions, TRUE)


def _joined(operation: str, conditions: Iterable[Term], decisive: Term) -> Term:
    parts = tuple(dict.fromkeys(part for condition in conditions for part in parts_of(condition, operation)))
    return decisive if decisive in parts else parts[0] if len(parts) == 1 else Operation(operation, parts)


def parts_of(condition: Term, operation: str) -> tuple[Term, ...]:
    """What an `and` or an `or` joins. Any other condition is its own only part."""
    return condition.parts if isinstance(condition, Operation) and condition.operation == operation else (condition,)


def depth(term: Term) -> int:
    return 1 + max(map(depth, term.parts), default=0) if isinstance(term, Operation) else 0


def operations(*terms: Term) -> set[str]:
    return {
        each for term in terms if isinstance(term, Operation) for each in (term.operation, *operations(*term.parts))
    }


def sources(*terms: Term) -> list[Cell | Ref]:
    """The cells and steps that the terms read, once each, in reading order."""
    return list(dict.fromkeys(_sources(terms)))


def _sources(terms: Iterable[Term]) -> Iterator[Cell | Ref]:
    for term in terms:
        if isinstance(term, Operation):
            yield from _sources(term.parts)
        elif not isinstance(term, Fixed):
            yield term
