"""Conditions and conclusions as a clinician would say them, with units."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Call,
    Compare,
    Condition,
    Constant,
    Has,
    Holds,
    Input,
    IsMissing,
    Member,
    Name,
    Negative,
    Node,
    Not,
    Or,
    Output,
    Rule,
    Rulebase,
    Same,
    Steps,
    TextTest,
    Value,
)
from rulegen.model.expressions import constant_last
from rulegen.model.text import node_text, number_text
from rulegen.values.reading import shown

COMPARISONS = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "starts with": "starts with",
    "contains": "contains",
    "has": "includes",
    "lacks": "does not include",
}
DATE_COMPARISONS = {**COMPARISONS, "<": "is before", "<=": "is on or before", ">": "is after", ">=": "is on or after"}
SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
SPANS = {"years_between": "whole years", "days_between": "days", "hours_between": "hours"}
CURRENCIES = ("$", "£", "€", "¥")


def value_words(value: object) -> str:
    return "" if value is None else shown(tuple(value) if isinstance(value, list) else value)


def signed(number: float) -> str:
    return ("−" if number < 0 else "+" if number else "") + number_text(abs(number))


def with_unit(words: str, unit: str | None) -> str:
    if unit in CURRENCIES:
        digits = words.lstrip("+-−")
        return words.removesuffix(digits) + unit + digits
    return f"{words}\N{NO-BREAK SPACE}{unit}" if unit and unit != "%" else words + (unit or "")


def sentence(message: str) -> str:
    return message[:1].upper() + message[1:]


def comparison_words(test: Compare) -> str:
    is_date = isinstance(test.right, Constant) and isinstance(test.right.value, datetime.date)
    return (DATE_COMPARISONS if is_date else COMPARISONS)[test.comparator]


def _is_product(node: Node) -> bool:
    return isinstance(node, Arithmetic) and node.operator not in "+-"


@dataclass(frozen=True)
class Words:
    """Every method gives HTML, in which `Markup` has escaped the names and values.

    `category` gives what may be shown of a name's category.
    """

    rulebase: Rulebase
    category: Callable[[str, str], str] = lambda _, value: value

    def unit(self, subject: Node) -> str:
        declared = self.rulebase.declared.get(subject.name) if isinstance(subject, Name) else None
        if isinstance(declared, Output) and declared.risk:
            return "%"
        return declared.unit or "" if isinstance(declared, Input | Output) else ""

    def typed(self, subject: Node, value: Value) -> str:
        """A value of the subject as it is typed, without its unit. People read a risk as a percentage."""
        declared = self.rulebase.declared.get(subject.name) if isinstance(subject, Name) else None
        if isinstance(declared, Output) and declared.risk and isinstance(value, float):
            return f"{100 * value:.12g}"
        return value_words(value)

    def value(self, subject: Node, value: Value) -> Markup:
        if isinstance(value, str) and isinstance(subject, Name):
            return Markup("<b>%s</b>") % self.category(subject.name, value)
        return Markup("<b>%s</b>") % with_unit(self.typed(subject, value), self.unit(subject))

    def __call__(self, node: Node) -> Markup:
        return self._condition(node) if isinstance(node, Condition) else self._expression(node)

    def _condition(self, node: Condition) -> Markup:
        match node:
            case Compare(left):
                turned = constant_last(node)
                return self(left) + " " + self._predicate(node) if turned is node else self(turned)
            case Between(subject=subject):
                return Markup("{} {} and {}").format(self(subject), *map(self._predicate, node.sides))
            case Member(name, values, negated):
                return self._among(name, [self.value(Name(name), value) for value in values], negated)
            case TextTest(name, comparator, values):
                texts = [Markup("<b>“%s”</b>") % value for value in values]
                if comparator in ("in", "not in"):
                    return self._among(name, texts, comparator == "not in")
                return Markup("{} {} {}").format(self(Name(name)), COMPARISONS[comparator], texts[0])
            case IsMissing(name, negated):
                return Markup("{} is <b>{}</b>").format(self(Name(name)), "known" if negated else "missing")
            case Same(left, right, negated):
                return Markup("{} {} {}").format(
                    self(left), "differs from" if negated else "is the same as", self(right)
                )
            case Has(name, value) | Not(Has(name, value)):
                verb = COMPARISONS["has" if isinstance(node, Has) else "lacks"]
                return Markup("{} {} {}").format(self(Name(name)), verb, self.value(Name(name), value))
            case Holds(name) | Not(Holds(name)):
                return Markup("{} is <b>{}</b>").format(
                    self(Name(name)), "true" if isinstance(node, Holds) else "false"
                )
            case And(parts):
                return self.joined(parts)
            case Or(parts):
                return "either " + self.joined(parts, "or")
            case Not(part):
                return "it is not so that " + self.grouped(part)

    def _expression(self, node: Node) -> Markup:
        match node:
            case Name(name):
                return Markup("<var>%s</var>") % name
            case Negative(operand):
                return "−" + self.grouped(operand)
            case Arithmetic(base, "^", exponent):
                is_negative = node_text(base).startswith("-")
                raised = Markup("({})").format(self(base)) if is_negative else self.grouped(base)
                return Markup('{}<span class="unseen"> to the power </span><sup>{}</sup>').format(
                    raised, self(exponent)
                )
            case Arithmetic(left, operator, right):
                is_sum = operator in "+-"
                first = self(left) if is_sum or _is_product(left) else self.grouped(left)
                second = self(right) if is_sum and _is_product(right) else self.grouped(right)
                return Markup("{} {} {}").format(first, SIGNS[operator], second)
            case Call("clip", (subject, low, high)):
                return Markup("({}, held between {} and {})").format(self(subject), self(low), self(high))
            case Call(function, (start, end)) if function in SPANS:
                return Markup("the {} from {} to {}").format(SPANS[function], self(start), self(end))
            case Call(function, arguments):
                return Markup("{}({})").format(function, Markup(", ").join(map(self, arguments)))
            case Steps(amount):
                return Markup("<b>{}</b> for {}").format(number_text(amount), self.steps(node))
        assert isinstance(node, Constant)
        return self.value(node, node.value)

    def steps(self, steps: Steps) -> Markup:
        """`each full 10 years of age above 50 years, up to 90 years`"""
        is_over = steps.direction == "over"
        step, start = (self.value(steps.subject, number) for number in (steps.step, steps.start))
        side = "above" if is_over else "below"
        words = Markup("each full {} of {} {} {}").format(step, self.grouped(steps.subject), side, start)
        if steps.limit is None:
            return words
        return Markup("{}, {} to {}").format(words, "up" if is_over else "down", self.value(steps.subject, steps.limit))

    def conclusion(self, rule: Rule) -> Markup:
        """What stands after a rule's output and its verb."""
        if isinstance(rule.conclusion, Constant):
            return self.value(Name(rule.output), rule.conclusion.value)
        return self(rule.conclusion)

    @staticmethod
    def verb(rule: Rule) -> str:
        return {"=": "is", "+=": "gains", "-=": "loses"}[rule.sign]

    def revised(self, old: Condition, new: Condition | None) -> Markup:
        """A condition with what has gone from it struck through."""
        if new == old:
            return self(old)
        if isinstance(old, Compare) and isinstance(new, Compare) and replace(old, right=new.right) == new:
            values = self._right(old), self._right(new)
            return Markup("{} {} <del>{}</del> <ins>{}</ins>").format(self(old.left), comparison_words(old), *values)
        return Markup("<del>{}</del>").format(self(old)) + (Markup(" <ins>{}</ins>").format(self(new)) if new else "")

    def joined(self, nodes: Sequence[Node], word: str = "and") -> Markup:
        return self(nodes[0]) if len(nodes) == 1 else Markup(" {} ").format(word).join(map(self.grouped, nodes))

    def grouped(self, node: Node) -> Markup:
        is_plain = isinstance(node, Not) and isinstance(node.part, Has | Holds)
        return "(" + self(node) + ")" if isinstance(node, And | Or | Not | Arithmetic) and not is_plain else self(node)

    def _predicate(self, test: Compare) -> Markup:
        return f"{comparison_words(test)} " + self._right(test)

    def _right(self, test: Compare) -> Markup:
        return self.value(test.left, test.right.value) if isinstance(test.right, Constant) else self(test.right)

    def _among(self, name: str, values: list[Markup], negated: bool) -> Markup:
        verb = "is" if not negated else {1: "is not", 2: "is neither"}.get(len(values), "is none of")
        *first, final = values
        last_word = "nor" if verb == "is neither" else "or"
        listed = Markup("{} {} {}").format(Markup(", ").join(first), last_word, final) if first else final
        return Markup("{} {} {}").format(self(Name(name)), verb, listed)
