"""FEEL's simple tests and expressions, in the rulebase language."""

import datetime
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Tree, UnexpectedInput

from rulegen.errors import RulebaseError
from rulegen.importers.draft import mistake
from rulegen.model import Value
from rulegen.model.text import name_text, quoted, set_text, value_text

FeelTree = Tree[Any]

STRING = r'"(?:[^"\\]|\\.)*+"'
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{6}|.)", re.DOTALL)
FUNCTIONS = {"min": "min", "max": "max", "abs": "abs", "floor": "floor", "sqrt": "sqrt", "log": "ln", "exp": "exp"}
TAKE_SEVERAL = ("min", "max")
TEXT_TESTS = {"contains": "contains", "starts with": "starts with", "list contains": "has"}
CONDITIONS = ("or", "and", "compare", "between", "in")
VALUE_KINDS = {str: "string", bool: "boolean", float: "number", datetime.date: "date", datetime.datetime: "time"}
SIMPLE = "Only simple tests, arithmetic and if-then-else can be imported."


@dataclass(eq=False)
class FeelVariable:
    """An input or a decision's output, and what has been learned of it so far."""

    name: str
    kind: str | None = None
    constraints: list[list[FeelTree]] = field(default_factory=list)  # the allowed values of its type and of each column
    has_own_constraint: bool = False  # its type has allowed values, which come first
    mentioned: list[str] = field(default_factory=list)  # the strings that it is compared with
    searched: list[str] = field(default_factory=list)  # those that are looked for within it
    peers: list["FeelVariable"] = field(default_factory=list)  # the variables that it is compared with
    is_read: bool = False
    is_amount: bool = False  # it is ordered or calculated with, so it is a number unless it has another kind

    @property
    def allowed(self) -> list[Value]:
        """The values of the constraints that are plain lists."""
        lists = ([literal(test) for test in tests] for tests in self.constraints)
        return [value for values in lists if None not in values for value in values if value is not None]


def shape(node: FeelTree) -> tuple[str, list[Any]]:
    """A parsed node's rule and parts, to match on."""
    return node.data, node.children


@cache
def _parser() -> Lark:
    grammar = files("rulegen.importers.dmn").joinpath("feel.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", start=["unary_tests", "whole"])


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """A pattern for these names. A FEEL name may hold spaces and signs, so only they tell where one ends."""
    longest_first = [r"\s+".join(map(re.escape, name.split())) for name in sorted(names, key=len, reverse=True)]
    known = "|".join(filter(None, longest_first)) or "(?!)"
    return re.compile(
        rf"{STRING}|(?:date and time|list contains|starts with)\s*\(|(?<![\w.])({known})(?![\w(]|\.[^\W\d])"
    )


def literal(node: FeelTree) -> Value | bool | None:
    """The value of a constant, and None for anything else."""
    match shape(node):
        case "string", [text]:
            unescaped = ESCAPE.sub(lambda match: _unescaped(match[1]), text[1:-1])
            return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case "number", [digits]:
            return float(digits)
        case "negative", [_, Tree(data="number", children=[digits])]:
            return -float(str(digits))
        case "truth", [word]:
            return bool(word == "true")
        case ("moment", [text]) | ("call", ["date" | "date and time", Tree(data="string", children=[text])]):
            return _moment(str(text)[1:-1])
    return None


def _unescaped(code: str) -> str:
    if len(code) > 1:
        return chr(min(int(code[1:], 16), 0x10FFFF))
    return {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}.get(code, f"\\{code}")


def _moment(text: str) -> datetime.date | None:
    try:
        return datetime.datetime.fromisoformat(text) if "T" in text else datetime.date.fromisoformat(text)
    except ValueError:
        return None


def as_category(value: Value | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else value if isinstance(value, str) else value_text(value)


class FeelCell:
    """Translates the FEEL at one place. `variable` finds what a name stands for."""

    def __init__(self, place: str, names: re.Pattern[str], variable: Callable[[str, str], FeelVariable]) -> None:
        self.place = place
        self._names = names
        self._variable = variable
        self._subject: FeelTree | None = None

    def parsed(self, text: str, start: str = "whole") -> FeelTree:
        marked = self._names.sub(lambda match: f"`{match[1].replace('`', '')}`" if match[1] else match[0], text)
        try:
            tree = _parser().parse(marked, start)
            for interval in tree.find_data("interval"):
                interval.children[1:3] = [_parser().parse(end, "whole").children[0] for end in interval.children[1:3]]
        except UnexpectedInput:
            raise mistake(self.place, f"{quoted(text[:80])} cannot be read", SIMPLE) from None
        parsed: FeelTree = shape(tree)[1][0] if start == "whole" else tree
        return parsed

    def parsed_tests(self, text: str) -> list[FeelTree]:
        return shape(self.parsed(text or "-", "unary_tests"))[1]

    def variable(self, node: FeelTree) -> FeelVariable | None:
        if node.data == "subject" and self._subject:
            node = self._subject
        if node.data != "name":
            return None
        return self._variable(" ".join(str(node.children[0]).strip("`").split()), self.place)

    def tests(self, subject: FeelTree, tests: list[FeelTree]) -> str | None:
        """The condition that a cell's tests make of its column. A dash or a blank has none, and makes none."""
        self._subject = subject
        match tests:
            case []:
                return None
            case [Tree(data="call", children=["not", *denied])]:
                return self._none_of(subject, denied)
        return self._any_of(subject, tests)

    def _none_of(self, subject: FeelTree, tests: list[FeelTree]) -> str:
        if len(tests) == 1 and (tests[0].data == "null" or literal(tests[0]) is not None):
            return self._compared(subject, "!=", tests[0])
        return self._members(subject, "not in", tests) or f"not ({self._any_of(subject, tests)})"

    def _any_of(self, subject: FeelTree, tests: list[FeelTree]) -> str:
        return self._members(subject, "in", tests) or " or ".join(f"({self._test(subject, test)})" for test in tests)

    def _members(self, subject: FeelTree, word: str, tests: list[FeelTree]) -> str | None:
        values = [value for value in map(literal, tests) if value is not None]
        if len(tests) < 2 or len(values) < len(tests) or not (variable := self.variable(subject)):
            return None
        for value in values:
            self._learn(variable, value)
        members = dict.fromkeys(as_category(value) if isinstance(value, bool) else value for value in values)
        return f"{name_text(variable.name)} {word} {set_text(tuple(members))}"

    def _test(self, subject: FeelTree, test: FeelTree) -> str:
        match shape(test):
            case "bound", [comparator, end]:
                return self._compared(subject, comparator, end)
            case "interval", [opening, low, high, closing]:
                above, below = "<=" if opening == "[" else "<", "<=" if closing == "]" else "<"
                return self._between(low, above, subject, below, high)
        if any(test.find_data("subject")):
            return self.condition(test)
        return self._compared(subject, "=", test)

    def _compared(self, left: FeelTree, comparator: str, right: FeelTree) -> str:
        if literal(left) is not None and literal(right) is None and comparator in ("=", "!="):
            left, right = right, left
        if right.data == "null" and comparator in ("=", "!="):
            return f"{self.value(left)} is {'missing' if comparator == '=' else 'known'}"
        if self.is_condition(left) and isinstance(truth := literal(right), bool) and comparator in ("=", "!="):
            return self.condition(left) if truth == (comparator == "=") else f"not ({self.condition(left)})"
        for side, other in (left, right), (right, left):
            if variable := self.variable(side):
                peer = self.variable(other)
                variable.peers += [peer] if peer else []
                variable.is_amount |= comparator not in ("=", "!=") or peer is None
                if (value := literal(other)) is not None:
                    self._learn(variable, value)
        return f"{self.value(left)} {comparator} {self.value(right)}"

    def _between(self, low: FeelTree, above: str, subject: FeelTree, below: str, high: FeelTree) -> str:
        self._compared(low, above, subject)  # for what it tells of their types
        return f"{self.value(low)} {above} {self._compared(subject, below, high)}"

    def _learn(self, variable: FeelVariable, value: Value | bool) -> None:
        kind = VALUE_KINDS[type(value)]
        if variable.kind not in (None, kind):
            cause = f"{name_text(variable.name)} is a {variable.kind}, but is compared with a {kind}"
            raise mistake(self.place, cause, "Mend the cell, or the type.")
        variable.kind = kind
        if isinstance(value, str):
            variable.mentioned.append(value)

    def is_condition(self, node: FeelTree) -> bool:
        return node.data in CONDITIONS or (node.data == "call" and node.children[0] in ("not", *TEXT_TESTS))

    def condition(self, node: FeelTree) -> str:
        match shape(node):
            case "or" | "and", parts:
                return f" {node.data} ".join(f"({self.condition(part)})" for part in parts)
            case "compare", [left, comparator, right]:
                return self._compared(left, comparator, right)
            case "between", [subject, low, high]:
                return self._between(low, "<=", subject, "<=", high)
            case "in", [subject, *tests]:
                return self._any_of(subject, tests)
            case "call", ["not", part]:
                return f"not ({self.condition(part)})"
            case "call", [function, subject, part] if function in TEXT_TESTS and (variable := self.variable(subject)):
                if isinstance(text := literal(part), str):
                    variable.kind = variable.kind or "string"
                    (variable.mentioned if function == "list contains" else variable.searched).append(text)
                    return f"{name_text(variable.name)} {TEXT_TESTS[function]} {quoted(text)}"
            case "name" | "subject", _:
                return self._compared(node, "=", Tree("truth", ["true"]))
        raise self._refusal(node)

    def value(self, node: FeelTree) -> str:
        if (value := literal(node)) is not None:
            return quoted(as_category(value)) if isinstance(value, str | bool) else value_text(value)
        if variable := self.variable(node):
            return name_text(variable.name)
        match shape(node):
            case "subject", _ if self._subject:
                return f"({self.value(self._subject)})"
            case "negative", [_, operand]:
                return f"-({self.value(operand)})"
            case "arithmetic", [left, sign, right]:
                for operand in filter(None, map(self.variable, (left, right))):
                    operand.is_amount = True
                return f"({self.value(left)}) {sign.replace('**', '^')} ({self.value(right)})"
            case "call", ["ceiling", operand]:
                return f"-floor(-({self.value(operand)}))"
            case "call", [function, *parts] if function in FUNCTIONS and (len(parts) > 1) == (function in TAKE_SEVERAL):
                return f"{FUNCTIONS[function]}({', '.join(map(self.value, parts))})"
        raise self._refusal(node)

    def _refusal(self, node: FeelTree) -> RulebaseError:
        what = f"this use of {node.children[0]}()" if node.data == "call" else f"FEEL's {node.data.replace('_', ' ')}"
        return mistake(self.place, f"the rulebase language cannot say {what} here", SIMPLE)
