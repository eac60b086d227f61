"""Expressions, which have a value, and conditions, which are true, false or unknown."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Value = float | str | datetime.date
Comparator = Literal["=", "!=", "<", "<=", ">", ">="]
Operator = Literal["+", "-", "*", "/"]
MIRRORED: dict[Comparator, Comparator] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True, slots=True)
class Constant:
    """A finite number (always a float), a category or a date."""

    value: Value


@dataclass(frozen=True, slots=True)
class Name:
    """An input, a `let` or an output."""

    name: str


@dataclass(frozen=True, slots=True)
class Negative:
    """A minus sign before anything but a number, which holds its own sign."""

    operand: Expression


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Dates count in days: a date less a date is a number, and a date plus or less a number is a date."""

    left: Expression
    operator: Operator
    right: Expression


@dataclass(frozen=True, slots=True)
class Compare:
    """A category is compared only by `=` or `!=`, with its name on the left and a constant on the right."""

    left: Expression
    comparator: Comparator
    right: Expression


@dataclass(frozen=True, slots=True)
class Between:
    """`low < subject <= high`, as one condition."""

    low: Expression
    low_comparator: Literal["<", "<="]
    subject: Expression
    high_comparator: Literal["<", "<="]
    high: Expression

    @property
    def sides(self) -> tuple[Compare, Compare]:
        return (
            Compare(self.subject, ">" if self.low_comparator == "<" else ">=", self.low),
            Compare(self.subject, self.high_comparator, self.high),
        )


@dataclass(frozen=True, slots=True)
class Member:
    """`name in {…}` or `name not in {…}`; the values have the type of the name."""

    name: str
    values: tuple[Value, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsMissing:
    """`name is missing`, or `name is known` where negated."""

    name: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: Condition


Expression = Constant | Name | Negative | Arithmetic
Condition = Compare | Between | Member | IsMissing | And | Or | Not
Node = Expression | Condition
NAMING = (Name, Member, IsMissing)


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Compare() | Arithmetic():
            return node.left, node.right
        case Between():
            return node.low, node.subject, node.high
        case And() | Or():
            return node.parts
        case Not():
            return (node.part,)
        case Negative():
            return (node.operand,)
    return ()


def walk(*nodes: Node) -> Iterator[Node]:
    """Each node and all that is inside it, in reading order."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def names_in(*nodes: Node) -> tuple[str, ...]:
    """The names that the nodes mention, once each, in reading order."""
    found: dict[str, None] = {}
    pending = list(nodes[::-1])
    while pending:  # not `walk`: this runs on every condition of every rule that is loaded
        node = pending.pop()
        if type(node) is Compare:
            pending += node.right, node.left
        elif isinstance(node, NAMING):
            found[node.name] = None
        elif type(node) is not Constant:
            pending += children(node)[::-1]
    return tuple(found)


def count_conditions(*conditions: Condition) -> int:
    """The number of comparisons, so a two-sided range counts as two."""
    tests = (node for node in walk(*conditions) if isinstance(node, Compare | Between | Member | IsMissing))
    return sum(2 if isinstance(test, Between) else 1 for test in tests)
