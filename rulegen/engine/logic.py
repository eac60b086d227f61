"""What every evaluator shares: three-valued logic, the values that rules compute with, and the words for faults."""

from __future__ import annotations

import datetime
import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from rulegen.engine.arithmetic import MISSING as MISSING
from rulegen.engine.bounds import Bounds
from rulegen.engine.functions import FUNCTIONS, TOO_LARGE
from rulegen.model import Arithmetic, Call, Constant, Output, Rule, TextTest
from rulegen.model.text import node_text
from rulegen.values.reading import Given, as_number
from rulegen.values.spelling import caseless

Truth = bool | None  # None is unknown
# One possible value: a number (a date in days, a time in seconds), MISSING or the bounds of a number; a category or
# caseless text; the members of a set; or None for no conclusion.
Fact = float | Bounds | str | tuple[str, ...] | None
COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def all_of(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def agreed(truths: Iterable[Truth]) -> Truth:
    """True or false only if it is so in every possibility."""
    found = set(truths)
    return found.pop() if len(found) == 1 else None


def negation(truth: Truth) -> Truth:
    return None if truth is None else not truth


def as_fact(value: Given | None) -> Fact:
    if value is None:
        return MISSING
    return as_number(value) if isinstance(value, datetime.date | int) else value


def is_settled(possible: Collection[Fact]) -> bool:
    return len(possible) == 1 and MISSING not in possible and Bounds not in map(type, possible)


def only(possible: Collection[Fact]) -> Fact:
    """The one possible value, or None if there are several, or it is missing or has only bounds."""
    return next(iter(possible)) if is_settled(possible) else None


def members_in_order(rules: Iterable[Rule]) -> list[str]:
    """What the rules of an `any of` can add, in the order that they first name it, which is that of every answer."""
    return list({str(rule.conclusion.value): None for rule in rules if isinstance(rule.conclusion, Constant)})


def text_test(test: TextTest) -> Callable[[str], bool]:
    """Whether a text, which is `caseless` already, meets the test."""
    values = tuple(map(caseless, test.values))
    if test.comparator == "starts with":
        return lambda text: text.startswith(values)
    if test.comparator == "contains":
        return lambda text: values[0] in text
    members = frozenset(values)
    negated = test.negated
    return lambda text: (text in members) != negated


def is_outside_domain(node: Arithmetic | Call, operands: Sequence[float]) -> bool:
    """Whether a step that has no result lacks one because of its operands, and not through an overflow."""
    if isinstance(node, Call):
        return True
    left, right = operands
    if node.operator == "^":
        return left == 0 or (left < 0 and right % 1 != 0)
    return node.operator == "/" and right == 0


def fault_text(node: Arithmetic | Call, outside_domain: bool) -> str:
    if isinstance(node, Call):
        cause = FUNCTIONS[node.function].fault
    elif not outside_domain:
        cause = TOO_LARGE
    else:
        cause = "division by zero" if node.operator == "/" else "there is no such power of zero or a negative number"
    return f"check {node_text(node)}: {cause}"


def output_fault_text(output: Output) -> str:
    """The message for a risk that a rule puts outside 0 to 1, or for a sum that overflows."""
    return f"check {output.name}: {'a risk must be from 0 to 1' if output.risk else TOO_LARGE}"


def mixed_times_text(name: str) -> str:
    return f"check {name}: this time has no UTC offset, and another has one. Give an offset for all or for none"
