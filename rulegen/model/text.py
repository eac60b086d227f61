"""Names, values, conditions and rules as the language writes them."""

import datetime
import re

from rulegen.model.expressions import (
    And,
    Arithmetic,
    Between,
    Compare,
    Condition,
    Constant,
    IsMissing,
    Member,
    Name,
    Negative,
    Node,
    Not,
    Or,
    Value,
)
from rulegen.model.rulebase import Rule

KEYWORDS = frozenset(
    "and ask cost date example expect format if in input is known let missing not number of one or otherwise "  # noqa: SIM905
    "output range rule then title to unit".split()
)
WORD = re.compile(r"[^\W\d]\w*")
ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
OR, AND, NOT, TEST, SUM, PRODUCT, SIGN = range(7)  # how tightly each binds


def quoted(text: str, mark: str = '"') -> str:
    return mark + "".join(f"\\{mark}" if letter == mark else _escaped(letter) for letter in text) + mark


def _escaped(letter: str) -> str:
    if letter in ESCAPES or letter.isprintable():
        return ESCAPES.get(letter, letter)
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"


def is_bare(text: str) -> bool:
    return WORD.fullmatch(text) is not None and text.casefold() not in KEYWORDS


def name_text(name: str) -> str:
    return name if is_bare(name) else quoted(name, "`")


def number_text(number: float) -> str:
    """The shortest decimal that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def value_text(value: Value) -> str:
    if isinstance(value, str):
        return value if is_bare(value) else quoted(value)
    return f'date "{value.isoformat()}"' if isinstance(value, datetime.date) else number_text(value)


def set_text(values: tuple[Value, ...]) -> str:
    return "{" + ", ".join(map(value_text, values)) + "}"


def node_text(node: Node, context: int = OR) -> str:
    """An expression or a condition, in parentheses if it binds more loosely than `context`."""
    text, binding = _text_and_binding(node)
    return f"({text})" if binding < context else text


def _text_and_binding(node: Node) -> tuple[str, int]:
    match node:
        case Compare(left, comparator, right):
            return f"{node_text(left)} {comparator} {node_text(right)}", TEST
        case Name(name):
            return name_text(name), SIGN
        case Constant(value):
            return value_text(value), SIGN
        case Member(name, values, negated):
            return f"{name_text(name)} {'not in' if negated else 'in'} {set_text(values)}", TEST
        case Between(low, above, subject, below, high):
            return f"{node_text(low)} {above} {node_text(subject)} {below} {node_text(high)}", TEST
        case IsMissing(name, negated):
            return f"{name_text(name)} is {'known' if negated else 'missing'}", TEST
        case Arithmetic(left, operator, right):
            binding = SUM if operator in "+-" else PRODUCT
            return f"{node_text(left, binding)} {operator} {node_text(right, binding + 1)}", binding
        case Negative(operand):
            return f"-{node_text(operand, SIGN)}", SIGN
        case Not(part):
            return f"not {node_text(part, NOT)}", NOT
        case And(parts):
            return " and ".join(node_text(part, NOT) for part in parts), AND
        case Or(parts):
            return " or ".join(node_text(part, AND) for part in parts), OR


def conditions_text(conditions: tuple[Condition, ...]) -> str:
    return node_text(conditions[0] if len(conditions) == 1 else And(conditions))


def conclusion_text(rule: Rule) -> str:
    return f"{name_text(rule.output)} = {node_text(rule.conclusion)}"


def logic_text(rule: Rule) -> str:
    """A rule without its id."""
    if rule.is_otherwise:
        return f"otherwise {conclusion_text(rule)}"
    return f"if {conditions_text(rule.conditions)} then {conclusion_text(rule)}"


def rule_text(rule: Rule) -> str:
    return logic_text(rule) if rule.is_otherwise else f"rule {name_text(rule.id)}: {logic_text(rule)}"
