"""Valid cases for which arithmetic has no result, or a risk is no probability."""

from collections.abc import Iterator
from typing import NamedTuple

from rulegen.checks.findings import Finding, case_text, node_excerpt, rule_name
from rulegen.checks.prover import Prover
from rulegen.engine import Result
from rulegen.model import (
    And,
    Arithmetic,
    Call,
    Compare,
    Condition,
    Constant,
    Let,
    Node,
    Or,
    Output,
    Rule,
    Rulebase,
    names_in,
    walk,
)
from rulegen.model.text import name_text

ZERO = Constant(0.0)
ONE = Constant(1.0)


class Hazard(NamedTuple):
    """A step of arithmetic that has no result where `condition` holds."""

    step: Arithmetic | Call
    condition: Condition
    fault: str


class Hazards:
    """Finds the steps of arithmetic that can fail. Each is reported once, however many rules meet it."""

    def __init__(self, rulebase: Rulebase) -> None:
        self._rulebase = rulebase
        self._dealt_with: set[Hazard] = set()
        self._in_lets: dict[str, dict[Hazard, Let | Rule]] = {}
        for let in map(rulebase.declared.get, rulebase.order):
            if isinstance(let, Let):
                self._in_lets[let.name] = self._in(let, let.expression)

    def conditions(self) -> Iterator[Condition]:
        """All that `check` will ask the solver about."""
        return (hazard.condition for node in walk(*self._rulebase.nodes) for hazard in _hazards(node))

    def check(self, prover: Prover, rule: Rule) -> Iterator[Finding]:
        """Findings for the hazards that can leave this rule undecided, so `b > 0 and a / b > 2` is safe."""
        in_conclusion = self._in(rule, rule.conclusion)
        for hazard, statement in (self._in(rule, *rule.conditions) | in_conclusion).items():
            if hazard in self._dealt_with:
                continue
            arises = prover.translator.condition(hazard.condition)
            if prover.never(arises):
                self._dealt_with.add(hazard)
                continue
            formulas = [*prover.passing_above(rule), prover.translator.rule(rule, surely=False)]
            if hazard not in in_conclusion:
                formulas.append(prover.translator.rule(rule, False, surely=False))
            case = prover.counterexample([*formulas, arises], rule.output, lambda result: bool(result.problems))
            if case is not None:
                self._dealt_with.add(hazard)
                message = f"{node_excerpt(hazard.step)} can {hazard.fault}, as it does for {case_text(case)}"
                remedy = "Such a case may get no answer. Give the inputs ranges that rule it out, or add a rule for it."
                names = (statement.name if isinstance(statement, Let) else statement.id,)
                yield Finding(message, statement.span, remedy, kind="arithmetic", names=names, case=case)

    def _in(self, statement: Let | Rule, *nodes: Node) -> dict[Hazard, Let | Rule]:
        """The hazards in some nodes and in the lets that they read, each with the statement that holds it."""
        found: dict[Hazard, Let | Rule] = {}
        for name in names_in(*nodes):
            found |= self._in_lets.get(name, {})
        return {hazard: statement for node in walk(*nodes) for hazard in _hazards(node)} | found


def _hazards(node: Node) -> Iterator[Hazard]:
    match node:
        case Arithmetic(_, "/", divisor):
            yield Hazard(node, Compare(divisor, "=", ZERO), "divide by zero")
        case Arithmetic(base, "^", exponent):
            yield Hazard(node, And((Compare(base, "=", ZERO), Compare(exponent, "<", ZERO))), "divide by zero")
            is_root = Compare(Call("floor", (exponent,)), "!=", exponent)
            yield Hazard(node, And((Compare(base, "<", ZERO), is_root)), "take a root of a negative number")
        case Call("sqrt", (number,)):
            yield Hazard(node, Compare(number, "<", ZERO), "take a root of a negative number")
        case Call("ln", (number,)):
            yield Hazard(node, Compare(number, "<=", ZERO), "take the logarithm of zero or less")
        case Call("clip", (_, low, high)):
            yield Hazard(node, Compare(low, ">", high), "have its lower limit above its upper one")


def improbable(prover: Prover, rule: Rule) -> Iterator[Finding]:
    """A finding if the rule can conclude a risk below 0 or above 1."""
    output = prover.rulebase.declared[rule.output]
    if not isinstance(output, Output) or not output.risk:
        return

    def is_refused(result: Result) -> bool:
        return bool(result.problems) and not result[output.name].settled

    outside = Or((Compare(rule.conclusion, "<", ZERO), Compare(rule.conclusion, ">", ONE)))
    formulas = [*prover.passing_above(rule), prover.translator.rule(rule), prover.translator.condition(outside)]
    if (case := prover.counterexample(formulas, output.name, is_refused)) is not None:
        message = f"{name_text(output.name)} is a risk, but {rule_name(rule.id)} puts it outside 0 to 1"
        message += f" for {case_text(case)}"
        remedy = "Correct the formula, or hold it within 0 to 1 by logistic or clip."
        yield Finding(message, rule.span, remedy, kind="risk", names=(rule.id, output.name), case=case)
