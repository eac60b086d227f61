"""Expressions, which have a value, and conditions, which are true, false or unknown."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

Value = float | str | datetime.date  # a time is a `datetime.datetime`, which is a `date` too
Kind = Literal["number", "category", "date", "time", "text", "set", "condition"]
Comparator = Literal["=", "!=", "<", "<=", ">", ">="]
Operator = Literal["+", "-", "*", "/", "^"]
Function = Literal[
    "min", "max", "abs", "round", "floor", "clip", "sqrt", "ln", "exp", "logistic",
    "years_between", "days_between", "hours_between",
]  # fmt: skip
TextComparator = Literal["=", "!=", "in", "not in", "starts with", "contains"]
MIRRORED: dict[Comparator, Comparator] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
DATE_ARITHMETIC: dict[tuple[Kind, Operator, Kind], Kind] = {
    ("date", "-", "date"): "number",
    ("date", "+", "number"): "date",
    ("date", "-", "number"): "date",
    ("number", "+", "date"): "date",
}


@dataclass(frozen=True, slots=True)
class Constant:
    """A finite number (always a float), a category, a date or a time."""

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
class Call:
    """A function, which always gives a number. The places of `round`, if given, are a whole constant."""

    function: Function
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Steps:
    """`amount for each step of subject over start up to limit`, or `under start down to limit`.

    It is only ever the whole of what a rule adds to a sum. `step` is above zero, and `limit` lies beyond `start`.
    """

    amount: float
    step: float
    subject: Expression
    direction: Literal["over", "under"]
    start: float
    limit: float | None = None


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
class Same:
    """`left = right`, or `!=` where negated, for two categories. They are the same if they are spelled the same."""

    left: Name
    right: Name
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Has:
    """`name has value`, for an input or an output that is `any of` its categories."""

    name: str
    value: str


@dataclass(frozen=True, slots=True)
class TextTest:
    """Any test of a text input. Letter case is ignored. Only `in` and `not in` have several values."""

    name: str
    comparator: TextComparator
    values: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return self.comparator in ("!=", "not in")


@dataclass(frozen=True, slots=True)
class Holds:
    """The condition that a `let` names."""

    name: str


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: Condition


Expression = Constant | Name | Negative | Arithmetic | Call | Steps
Test = Compare | Between | Member | IsMissing | Same | Has | TextTest | Holds
Condition = Test | And | Or | Not
Node = Expression | Condition
NAMING = (Name, Member, IsMissing, Has, TextTest, Holds)


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Compare() | Arithmetic() | Same():
            return node.left, node.right
        case Between():
            return node.low, node.subject, node.high
        case And() | Or():
            return node.parts
        case Not():
            return (node.part,)
        case Negative():
            return (node.operand,)
        case Call():
            return node.arguments
        case Steps():
            return (node.subject,)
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
    tests = (node for node in walk(*conditions) if isinstance(node, Test))
    return sum(2 if isinstance(test, Between) else 1 for test in tests)


def kind_of(node: Node, kinds: Mapping[str, Kind]) -> Kind:
    """The type of a sound node, given those of the names in it."""
    match node:
        case Name(name):
            return kinds[name]
        case Arithmetic(left, operator, right):
            return DATE_ARITHMETIC.get((kind_of(left, kinds), operator, kind_of(right, kinds)), "number")
        case Constant(datetime.datetime()):
            return "time"
        case Constant(datetime.date()):
            return "date"
        case Constant(str()):
            return "category"
    return "condition" if isinstance(node, Condition) else "number"


def conjuncts(conditions: Iterable[Condition]) -> list[Condition]:
    """The conditions that must all hold, without the brackets round any `and`."""
    return [inner for each in conditions for inner in (conjuncts(each.parts) if isinstance(each, And) else [each])]


def membership(name: str, values: tuple[Value, ...], negated: bool = False) -> Condition:
    """The test that a name has one of some values, written with `=` or `!=` if there is only one."""
    if len(values) == 1:
        return Compare(Name(name), "!=" if negated else "=", Constant(values[0]))
    return Member(name, values, negated)


def constant_last(test: Condition) -> Condition:
    """The same test, with `5 < x` written as `x > 5`."""
    if isinstance(test, Compare) and isinstance(test.left, Constant) and not isinstance(test.right, Constant):
        return Compare(test.right, MIRRORED[test.comparator], test.left)
    return test
