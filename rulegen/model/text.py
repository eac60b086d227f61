"""Names, values, conditions and rules as the language writes them."""

import datetime
import re

from rulegen.model.expressions import (
    And,
    Arithmetic,
    Between,
    Call,
    Compare,
    Condition,
    Constant,
    Has,
    Holds,
    IsMissing,
    Member,
    Name,
    Negative,
    Node,
    Not,
    Or,
    Same,
    Steps,
    TextTest,
    Value,
)
from rulegen.model.statements import Input, Output, Risk, Rule

KEYWORDS = frozenset(
    "and ask cost date example expect format if in input is known let missing not number of one or otherwise "  # noqa: SIM905
    "output range rule then title to unit".split()
)
WORD = re.compile(r"[^\W\d]\w*")
ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
OR, AND, NOT, TEST, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)  # how tightly each binds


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


def time_text(time: datetime.datetime) -> str:
    return time.isoformat(" ", "auto" if time.second or time.microsecond else "minutes")


def value_text(value: Value | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return set_text(value)
    if isinstance(value, datetime.datetime):
        return f'time "{time_text(value)}"'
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
            return name_text(name), ATOM
        case Constant(value):
            text = value_text(value)
            return text, SIGN if text.startswith("-") else ATOM
        case Member(name, values, negated):
            return f"{name_text(name)} {'not in' if negated else 'in'} {set_text(values)}", TEST
        case Between(low, above, subject, below, high):
            return f"{node_text(low)} {above} {node_text(subject)} {below} {node_text(high)}", TEST
        case IsMissing(name, negated):
            return f"{name_text(name)} is {'known' if negated else 'missing'}", TEST
        case Holds(name):
            return name_text(name), TEST
        case Same(left, right, negated):
            return f"{node_text(left)} {'!=' if negated else '='} {node_text(right)}", TEST
        case Has(name, value):
            return f"{name_text(name)} has {value_text(value)}", TEST
        case TextTest(name, comparator, values):
            texts = ", ".join(map(quoted, values))
            operand = f"{{{texts}}}" if comparator in ("in", "not in") else texts
            return f"{name_text(name)} {comparator} {operand}", TEST
        case Call(function, arguments):
            return f"{function}({', '.join(map(node_text, arguments))})", ATOM
        case Steps():
            return _steps_text(node), TEST
        case Arithmetic(base, "^", exponent):
            return f"{node_text(base, ATOM)} ^ {node_text(exponent, SIGN)}", POWER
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


def _steps_text(steps: Steps) -> str:
    each = f"{number_text(steps.amount)} for each {number_text(steps.step)} of {node_text(steps.subject)}"
    text = f"{each} {steps.direction} {number_text(steps.start)}"
    if steps.limit is None:
        return text
    return f"{text} {'up' if steps.direction == 'over' else 'down'} to {number_text(steps.limit)}"


def type_text(declared: Input | Output) -> str:
    """A declaration's type, less its list of categories."""
    if isinstance(declared, Output) and declared.is_sum:
        return "sum"
    if isinstance(declared, Output) and declared.risk:
        return risk_text(declared.risk)
    return {"category": "one of", "set": "any of"}.get(declared.kind, declared.kind)


def risk_text(risk: Risk) -> str:
    text = f"risk of {name_text(risk.column)} = {value_text(risk.event)}"
    if risk.time is None or risk.horizon is None:
        return text
    unit = "" if risk.unit is None else f" ({value_text(risk.unit)})"
    return f"{text} by {name_text(risk.time)} = {number_text(risk.horizon)}{unit}"


def guess_text(name: str, points: float) -> str:
    return f"guess {number_text(points)} if {name_text(name)} is missing"


def conditions_text(conditions: tuple[Condition, ...]) -> str:
    return node_text(conditions[0] if len(conditions) == 1 else And(conditions))


def conclusion_text(*rules: Rule) -> str:
    return " and ".join(f"{name_text(rule.output)} {rule.sign} {node_text(rule.conclusion)}" for rule in rules)


def logic_text(rule: Rule, *further: Rule) -> str:
    """A rule without its id. `further` holds its other conclusions."""
    conclusions = conclusion_text(rule, *further)
    if rule.is_otherwise:
        return f"otherwise {conclusions}"
    return f"if {conditions_text(rule.conditions)} then {conclusions}" if rule.conditions else conclusions


def rule_text(rule: Rule, *further: Rule) -> str:
    logic = logic_text(rule, *further)
    return logic if rule.is_otherwise else f"rule {name_text(rule.id)}: {logic}"
