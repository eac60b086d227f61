"""Trees to conditions."""

import re
from collections.abc import Iterable
from math import isfinite
from typing import Any, cast

from lark import Tree

from rulegen.language.building.expressions import EXPRESSIONS, typed
from rulegen.language.building.scope import KIND_NOUNS, Scope
from rulegen.language.literals import TIME_EXAMPLE, is_a, text_of, time_of
from rulegen.language.source import Mistake, Syntax, Word, shown
from rulegen.language.syntax.grammar import PATTERNS
from rulegen.model import (
    And,
    Between,
    Compare,
    Condition,
    Constant,
    Expression,
    Has,
    Holds,
    IsMissing,
    Kind,
    Let,
    Member,
    Name,
    Not,
    Or,
    Output,
    Same,
    TextTest,
)
from rulegen.model.expressions import TextComparator

WRITTEN_NUMBER = re.compile(f"-?{PATTERNS['NUMBER']}")
# Where two kinds are mixed up, the advice is for the first of them here.
HOW_TO_TEST: dict[Kind | None, str] = {
    "condition": "Write the name of a condition alone, or after 'not'.",
    "set": "Test an 'any of' as in: symptoms has fever",
    "text": 'Test text with =, !=, in, starts with or contains, as in: icd starts with "E11"',
    "time": f"Compare a time with a time, written as in: {TIME_EXAMPLE}",
    "date": 'Compare a date with a date, written as in: date "2024-01-31"',
    "number": "Compare a number with a number, written without quotes.",
    "category": "Compare a category's name with a value. Names go in `backticks`, not quotes.",
}


def conditions(scope: Scope, nodes: Iterable[Syntax], depth: int = 1) -> tuple[Condition, ...]:
    """The conditions that have no mistake. The others are reported."""
    found = [_remembered(scope, node) or scope.source.attempt(_remembering, scope, node, depth) for node in nodes]
    return tuple(filter(None, found))


def _remembered(scope: Scope, node: Syntax) -> Condition | None:
    """The condition for a phrase that was parsed before, as it is or with another number at its end."""
    if not isinstance(node, Word) or node.type != "CODE":
        return None
    opening, _, last = node.text.rpartition(" ")
    if (like := scope.thresholds.get(opening)) and WRITTEN_NUMBER.fullmatch(last) and isfinite(number := float(last)):
        return Compare(like.left, like.comparator, Constant(number))
    return scope.conditions.get(node.text)


def _remembering(scope: Scope, node: Syntax, depth: int) -> Condition:
    found = condition(scope, node, depth)
    if isinstance(node, Word) and node.type == "CODE":
        scope.conditions[node.text] = found
        opening, _, last = node.text.rpartition(" ")
        ending = Constant(float(last)) if WRITTEN_NUMBER.fullmatch(last) else None
        if isinstance(found, Compare) and opening.endswith(found.comparator) and found.right == ending:
            scope.thresholds[opening] = found
    return found


def condition(scope: Scope, node: Syntax, depth: int = 1) -> Condition:
    tree = scope.opened(node, depth)
    if isinstance(tree, Word) or tree.data in EXPRESSIONS:
        return _named(scope, tree)
    if tree.data in ("and", "or"):
        return (And if tree.data == "and" else Or)(conditions(scope, tree.children, depth + 1))
    if tree.data == "not":
        return Not(condition(scope, tree.children[0], depth + 1))
    return _test(scope, tree, depth + 1)


def is_condition(scope: Scope, node: Syntax) -> bool:
    """Whether an opened node, which might also be an expression, is meant as a condition."""
    return scope.kind_named_by(node) == "condition" if isinstance(node, Word) else node.data not in EXPRESSIONS


def _named(scope: Scope, node: Syntax) -> Holds:
    if is_a(node, "time"):
        time_of(node)  # a name before quotes looks like a time, and gets its own remedy there
    if is_a(node, "WORD", "NAME") and scope.kinds.get(name := scope.name(node)) == "condition":
        return Holds(name)
    raise Mistake(node, "this is not a condition", "Compare it with something, as in: smoker = yes")


def _test(scope: Scope, tree: Tree[Any], depth: int) -> Condition:
    parts: list[Any] = [scope.opened(part, depth) for part in tree.children]
    scope.meet_test(tree, parts)
    match tree.data:
        case "compare":
            return _comparison(scope, tree, parts, depth)
        case "between":
            return _between(scope, tree, parts, depth)
        case "in" | "not_in":
            return _membership(scope, tree, parts)
        case "is_missing" | "is_known":
            return _presence(scope, tree, parts[0])
        case "has":
            name = _name_of_kind(scope, tree, parts[0], "set")
            return Has(name, scope.category(name, parts[1]))
        case "starts_with" | "contains":
            name = _name_of_kind(scope, tree, parts[0], "text")
            return _text_test(scope, name, tree.data.replace("_", " "), parts[1:])
    raise Mistake(tree, "this adds to an output, and is not a condition", "Put it after 'then'.")


def _name_of_kind(scope: Scope, tree: Tree[Any], node: Syntax, *kinds: Kind) -> str:
    name = scope.name(node)
    if (kind := scope.kind(name)) not in kinds:
        raise Mistake(tree, f"{shown(name)} is {KIND_NOUNS[kind]}, which has no such test", HOW_TO_TEST[kind])
    return name


def _presence(scope: Scope, tree: Tree[Any], node: Syntax) -> IsMissing:
    if is_a(node, "WORD", "NAME") and isinstance(scope.declared.get(text_of(node)), Let | Output):
        raise Mistake(tree, "only an input can be missing or known", "Test the inputs that it rests on.")
    return IsMissing(scope.name(node), tree.data == "is_known")


def _membership(scope: Scope, tree: Tree[Any], parts: list[Any]) -> Member | TextTest:
    subject, *values = parts
    name = _name_of_kind(scope, tree, subject, "number", "category", "date", "time", "text")
    if not values:
        raise Mistake(tree, "the list of values is empty", "Put a value between the braces.")
    if scope.kind(name) == "text":
        return _text_test(scope, name, tree.data.replace("_", " "), values)
    for value in values[1:] if scope.kind(name) == "number" else ():
        if is_a(value, "NUMBER") and re.match("0[0-9]", text_of(value)):
            raise Mistake(value, "a comma seems to split one number into two", "Write numbers as in 1000.05.")
    return Member(name, tuple(scope.value(name, value) for value in values), tree.data == "not_in")


def _text_test(scope: Scope, name: str, comparator: str, nodes: list[Syntax]) -> TextTest:
    for node in nodes:
        if is_a(node, "WORD") and text_of(node) in scope.declared:
            raise Mistake(node, "text is compared only with a value, and this is a name", 'Put it in "double quotes".')
        if not scope.text(name, node).strip():
            raise Mistake(node, "this text is blank", "To test for a blank, write 'is missing'.")
    return TextTest(name, cast(TextComparator, comparator), tuple(map(text_of, nodes)))


def _comparison(scope: Scope, tree: Tree[Any], parts: list[Any], depth: int) -> Condition:
    left, sign, right = parts
    if _is_value_before_name(scope, left, right):
        left, right = right, left
    kind = scope.kind_named_by(left)
    if kind not in ("category", "text"):
        left, right = _alike(scope, tree, [left, right], depth)
        return Compare(left, sign.text, right)
    name = text_of(left)
    if sign.text not in ("=", "!="):
        remedy = "Use =, != or a list, as in: stage in {early, late}"
        raise Mistake(tree, f"{shown(name)} is {KIND_NOUNS[kind]}, which has no order", remedy)
    if kind == "text":
        return _text_test(scope, name, sign.text, [right])
    if scope.names_other_category(right, name):
        return Same(Name(name), Name(text_of(right)), sign.text == "!=")
    return Compare(Name(name), sign.text, Constant(scope.category(name, right)))


def _is_value_before_name(scope: Scope, left: Any, right: Syntax) -> bool:
    """Whether a comparison is written backwards, as in `yes = smoker`."""
    if scope.kind_named_by(right) not in ("category", "text") or scope.kind_named_by(left) in ("category", "text"):
        return False
    return not is_a(left, "WORD", "NAME") or left.text in scope.categories.get(text_of(right), ())


def _between(scope: Scope, tree: Tree[Any], parts: list[Any], depth: int) -> Between:
    if parts[1].text[0] + parts[3].text[0] not in ("<<", ">>"):
        raise Mistake(tree, "the two comparisons must point the same way", "Write it as in: 18 <= age < 65")
    if parts[1].text[0] == ">":
        parts = parts[::-1]
    low, subject, high = _alike(scope, tree, parts[::2], depth)
    return Between(low, parts[1].text.replace(">", "<"), subject, parts[3].text.replace(">", "<"), high)


def _alike(scope: Scope, tree: Tree[Any], nodes: list[Syntax], depth: int) -> tuple[Expression, ...]:
    """The sides of a comparison of numbers, of dates or of times."""
    if (kind := scope.kind_named_by(nodes[0])) in ("set", "condition"):
        raise Mistake(tree, f"{shown(text_of(nodes[0]))} is {KIND_NOUNS[kind]}, and is not compared", HOW_TO_TEST[kind])
    expressions, kinds = zip(*(typed(scope, node, depth) for node in nodes), strict=True)
    if set(kinds) in ({"number"}, {"date"}, {"time"}):
        return expressions
    other = next((kind for kind in kinds if kind != kinds[0]), kinds[0])
    remedy = next(advice for kind, advice in HOW_TO_TEST.items() if kind in kinds)
    raise Mistake(tree, f"{KIND_NOUNS[kinds[0]]} is compared with {KIND_NOUNS[other]}", remedy)
