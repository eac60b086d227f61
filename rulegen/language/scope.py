"""Trees to typed conditions and expressions, given what the rulebase declares."""

import datetime
import math
import re
from collections.abc import Iterable
from typing import Any, cast

from lark import Tree

from rulegen.language.limits import MAX_DEPTH
from rulegen.language.literals import NUMBER, bound_of, date_of, is_a, number_of, text_of
from rulegen.language.source import Mistake, Source, Syntax, Word, nearby, shown
from rulegen.language.syntax import parse_expression
from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Comparator,
    Compare,
    Condition,
    Constant,
    Expression,
    Input,
    IsMissing,
    Kind,
    Let,
    Member,
    Name,
    Negative,
    Not,
    Or,
    Output,
    Value,
)
from rulegen.model.text import name_text

THRESHOLD = re.compile(rf"(\S++) ([<>!]?=|[<>]) (?!\+)({NUMBER.pattern})")
DATE_ARITHMETIC: dict[tuple[str, str, str], Kind] = {
    ("date", "-", "date"): "number",
    ("date", "+", "number"): "date",
    ("date", "-", "number"): "date",
    ("number", "+", "date"): "date",
}
HOW_TO_COMPARE = {
    "number": "Compare a number with a number, written without quotes.",
    "date": 'Compare a date with a date, written as in: date "2024-01-31"',
}


def kind_of(expression: Expression, kinds: dict[str, Kind]) -> Kind:
    """The type of a sound expression."""
    match expression:
        case Name(name):
            return kinds[name]
        case Arithmetic(left, operator, right):
            return DATE_ARITHMETIC.get((kind_of(left, kinds), operator, kind_of(right, kinds)), "number")
    return "date" if isinstance(expression, Constant) and isinstance(expression.value, datetime.date) else "number"


class Scope:
    """The declared names, and the meaning that they give to syntax."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.declared: dict[str, Input | Output | Let] = {}
        self.kinds: dict[str, Kind] = {}
        self.categories: dict[str, dict[str, None]] = {}  # ordered sets
        self.broken: set[str] = set()  # names whose declarations have been reported already
        self._numbers: dict[str, Name] = {}  # by spelling
        self._conditions: dict[str, Condition] = {}
        self._conclusions: dict[str, tuple[str, Expression]] = {}

    def declare(self, declaration: Input | Output | Let, kind: Kind) -> None:
        name = declaration.name
        self.declared[name], self.kinds[name] = declaration, kind
        if kind == "number":
            self._numbers[name_text(name)] = Name(name)
        elif not isinstance(declaration, Let):
            self.categories[name] = dict.fromkeys(declaration.categories)

    def name(self, node: Syntax, role: type[Input | Output] | None = None) -> str:
        """A declared name, which must be that of an input or of an output if `role` says so."""
        if not is_a(node, "WORD", "NAME", "SCALAR"):
            raise Mistake(node, "a name is needed here", "Put a name with spaces or signs in `backticks`.")
        name = text_of(node)
        if name in self.declared and isinstance(self.declared[name], role or object):
            return name
        if name in self.broken and name not in self.declared:
            raise Mistake
        choices = [other for other, found in self.declared.items() if isinstance(found, role or object)]
        problem = f"is not an {role.__name__.lower()}" if role and name in self.declared else "is not declared"
        raise Mistake(node, f"{shown(name)} {problem}", nearby(name, choices))

    def kind(self, name: str) -> Kind | None:
        return self.kinds.get(name)

    def value(self, name: str, node: Syntax) -> Value:
        """A literal, read as the type of `name`."""
        kind = self.kind(name)
        return self.category(name, node) if kind == "category" else bound_of(node, str(kind))

    def category(self, name: str, node: Syntax) -> str:
        if is_a(node, "NAME"):
            raise Mistake(node, f"{shown(name)} takes a value, not a name", 'Put a value in "double quotes".')
        if (text := text_of(node)) not in self.categories[name]:
            raise Mistake(node, f"{shown(text)} is not a value of {shown(name)}", nearby(text, self.categories[name]))
        return text

    def conditions(self, nodes: Iterable[Syntax], depth: int = 1) -> tuple[Condition, ...]:
        """Those that are sound. The others are reported."""
        found = [self._quickly(node) or self.source.attempt(self.condition, node, depth) for node in nodes]
        return tuple(filter(None, found))

    def _quickly(self, node: Syntax) -> Condition | None:
        """A condition that was seen before, or that is a plain threshold, needs no parser."""
        if not isinstance(node, Word) or node.type != "CODE":
            return None
        if (match := THRESHOLD.fullmatch(node.text)) and (name := self._numbers.get(match[1])):
            number = float(match[3])
            return Compare(name, cast(Comparator, match[2]), Constant(number)) if math.isfinite(number) else None
        return self._conditions.get(node.text)

    def condition(self, node: Syntax, depth: int = 1) -> Condition:
        tree = self._opened(node, depth)
        if isinstance(tree, Word) or is_a(tree, "arithmetic", "negative", "date"):
            raise Mistake(tree, "this is not a condition", "Compare it with something, as in: smoker = yes")
        found: Condition
        if tree.data in ("and", "or"):
            found = (And if tree.data == "and" else Or)(self.conditions(tree.children, depth + 1))
        elif tree.data == "not":
            found = Not(self.condition(tree.children[0], depth + 1))
        else:
            found = self.test(tree, [self._opened(part, depth + 1) for part in tree.children], depth + 1)
        if isinstance(node, Word):
            self._conditions[node.text] = found
        return found

    def test(self, tree: Tree[Any], parts: list[Any], depth: int) -> Condition:
        if tree.data == "compare":
            return self._comparison(tree, parts, depth)
        if tree.data == "between":
            return self._between(tree, parts, depth)
        if tree.data in ("is_missing", "is_known"):
            if is_a(parts[0], "WORD", "NAME") and isinstance(self.declared.get(text_of(parts[0])), Let | Output):
                raise Mistake(tree, "only an input can be missing or known", "Test the inputs that it rests on.")
            return IsMissing(self.name(parts[0]), tree.data == "is_known")
        name = self.name(parts[0])
        if len(parts) == 1:
            raise Mistake(tree, "the list of values is empty", "Put a value between the braces.")
        for part in parts[2:] if self.kind(name) == "number" else ():
            if is_a(part, "NUMBER") and re.match("0[0-9]", text_of(part)):
                raise Mistake(part, "a comma seems to split one number into two", "Write numbers as in 1000.05.")
        return Member(name, tuple(self.value(name, part) for part in parts[1:]), tree.data == "not_in")

    def _comparison(self, tree: Tree[Any], parts: list[Any], depth: int) -> Compare:
        left, sign, right = parts
        for subject, other in (left, right), (right, left):
            if not is_a(subject, "WORD", "NAME") or self.kind(name := text_of(subject)) != "category":
                continue
            if subject is right and is_a(left, "WORD", "NAME") and not self._is_value_of(name, left):
                break
            if sign.text not in ("=", "!="):
                remedy = "Use =, != or a list, as in: stage in {early, late}"
                raise Mistake(tree, f"{shown(name)} is a category, which has no order", remedy)
            return Compare(Name(name), sign.text, Constant(self.category(name, other)))
        left, right = self._alike(tree, [left, right], depth)
        return Compare(left, sign.text, right)

    def _is_value_of(self, name: str, word: Word) -> bool:
        return word.text in self.categories.get(name, ())

    def _between(self, tree: Tree[Any], parts: list[Any], depth: int) -> Between:
        if parts[1].text[0] + parts[3].text[0] not in ("<<", ">>"):
            raise Mistake(tree, "the two comparisons must point the same way", "Write it as in: 18 <= age < 65")
        if parts[1].text[0] == ">":
            parts = parts[::-1]
        low, subject, high = self._alike(tree, parts[::2], depth)
        return Between(low, parts[1].text.replace(">", "<"), subject, parts[3].text.replace(">", "<"), high)

    def _alike(self, tree: Tree[Any], nodes: list[Syntax], depth: int) -> tuple[Expression, ...]:
        expressions, kinds = zip(*(self._typed(node, depth) for node in nodes), strict=True)
        if len(set(kinds)) > 1 or "category" in kinds:
            first, other = kinds[0], next((kind for kind in kinds if kind != kinds[0]), kinds[0])
            remedy = HOW_TO_COMPARE.get("date" if "date" in kinds else "number" if "number" in kinds else "")
            remedy = remedy or "Compare a category's name with a value. Names go in `backticks`, not quotes."
            raise Mistake(tree, f"a {first} is compared with a {other}", remedy)
        return expressions

    def conclusion(self, node: Syntax) -> tuple[str, Expression]:
        if isinstance(node, Word) and node.text in self._conclusions:
            return self._conclusions[node.text]
        tree = self._opened(node, 1)
        if isinstance(tree, Word) or tree.data != "compare" or cast(Word, tree.children[1]).text != "=":
            raise Mistake(tree, "a conclusion gives one output its value", "Write it as in: risk = high")
        output, value = self.name(tree.children[0], Output), self._opened(tree.children[2], 1)
        if self.kinds[output] == "category":
            found: Expression = Constant(self.category(output, value))
        else:
            found, kind = self.expression(value)
            if kind != "number":
                raise Mistake(value, f"{shown(output)} is a number, and this is a {kind}", "Conclude a number.")
        if isinstance(node, Word):
            self._conclusions[node.text] = output, found
        return output, found

    def expression(self, node: Syntax, depth: int = 1) -> tuple[Expression, Kind]:
        """A number or a date, and which it is."""
        expression, kind = self._typed(node, depth)
        if kind == "category":
            raise Mistake(node, "a number is needed here, not a category", "Test a category in a rule's conditions.")
        return expression, kind

    def _typed(self, node: Syntax, depth: int) -> tuple[Expression, Kind]:
        node = self._opened(node, depth)
        if is_a(node, "NUMBER"):
            return Constant(number_of(node)), "number"
        if is_a(node, "STRING"):
            return Constant(text_of(node)), "category"
        if isinstance(node, Word):
            return Name(name := self.name(node)), cast(Kind, self.kind(name))
        if node.data == "date":
            return Constant(date_of(node)), "date"
        if node.data == "negative":
            return self._negative(node, depth), "number"
        if node.data == "arithmetic":
            return self._arithmetic(node, node.children, depth)
        raise Mistake(node, "a number is needed here, not a condition", "Give a numeric output rules of its own.")

    def _negative(self, tree: Tree[Any], depth: int) -> Expression:
        signed_number = is_a(tree.children[1], "NUMBER")
        operand, kind = self.expression(tree.children[1], depth if signed_number else depth + 1)
        if kind != "number":
            raise Mistake(tree, "a date cannot be negative", "Take one date from another to get days.")
        return Constant(-cast(float, operand.value)) if isinstance(operand, Constant) else Negative(operand)

    def _arithmetic(self, tree: Tree[Any], parts: list[Any], depth: int) -> tuple[Expression, Kind]:
        (left, left_kind), (right, right_kind) = (self.expression(part, depth + 1) for part in parts[::2])
        operator = parts[1].text
        kind = (
            "number" if left_kind == right_kind == "number" else DATE_ARITHMETIC.get((left_kind, operator, right_kind))
        )
        if kind is None:
            remedy = "Take one date from another, or add or take away a number of days."
            raise Mistake(tree, f"{left_kind} {operator} {right_kind} has no meaning", remedy)
        return Arithmetic(left, operator, right), kind

    def _opened(self, node: Syntax, depth: int) -> Syntax:
        """The node parsed, and out of its parentheses."""
        if depth > MAX_DEPTH:
            raise Mistake(node, f"this is more than {MAX_DEPTH} levels deep", "Give parts of it names with 'let'.")
        if isinstance(node, Word) and node.type == "CODE":
            node = parse_expression(self.source, node)
        while isinstance(node, Tree) and node.data == "group":
            node = node.children[0]
        return node
