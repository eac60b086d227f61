"""The risk that belongs beside a class, and the risk at which the class changes."""

from typing import NamedTuple

from rulegen.engine.case.facts import CompiledRulebase
from rulegen.engine.case.state import State
from rulegen.engine.case.wording import risk_shown
from rulegen.engine.fixed_tests import boundary_values, passes, tested_name
from rulegen.engine.logic import MISSING
from rulegen.model import Compare, Constant, Output, Rulebase, names_in


class RiskCut(NamedTuple):
    """The risk `at` which a class changes. `above` is the class of higher risks, and of that one too if `inclusive`."""

    above: str
    at: float
    inclusive: bool

    def shown(self, places: int = 0) -> str:
        return f"{'from' if self.inclusive else 'above'} {risk_shown(self.at, places)}"


def risk_beside(rulebase: Rulebase, output: Output) -> Output | None:
    """The risk of this class; else the one risk that its rules test, or whose score they test."""
    if output.kind != "category":
        return None
    risks = [each for each in rulebase.outputs if each.risk]
    own = [each for each in risks if each.risk and each.risk.column == output.name]
    reads = set(rulebase.uses[output.name])
    cutting = [each for each in own or risks if reads and reads <= {each.name, *_scores(rulebase, each)}]
    found = cutting or own
    return found[0] if len(found) == 1 else None


def risk_cut(program: CompiledRulebase, output: Output, risk: Output) -> RiskCut | None:
    """The risk at which the class changes, if one comparison divides two classes."""
    rules = program.rulebase.rules_for[output.name]
    if len(rules) != 2 or len(rules[0].conditions) != 1 or not rules[1].is_otherwise:
        return None
    (test,) = rules[0].conditions
    if not isinstance(test, Compare) or test.comparator in ("=", "!=") or (name := tested_name(test)) is None:
        return None
    marks = boundary_values([test], None if name == risk.name else program.conditions.spacings.get(name))
    rises_into_rule = passes(test, marks[-1])
    first = next(mark for mark in marks if passes(test, mark) == rises_into_rule)
    conclusion = rules[0 if rises_into_rule else 1].conclusion
    assert isinstance(conclusion, Constant)
    if name == risk.name:
        return RiskCut(str(conclusion.value), marks[1], inclusive=first == marks[1])
    at = _risk_at(program, risk, name, first)
    is_rising = at < _risk_at(program, risk, name, first + 1)
    return RiskCut(str(conclusion.value), at, inclusive=True) if is_rising else None


def _scores(rulebase: Rulebase, risk: Output) -> list[str]:
    return [name for name in rulebase.uses[risk.name] if name in rulebase.uses and rulebase.kinds[name] == "number"]


def _risk_at(program: CompiledRulebase, risk: Output, score: str, value: float) -> float:
    """The risk at one total, or missing unless the risk is one formula of the score alone."""
    rules = program.rulebase.rules_for[risk.name]
    if len(rules) != 1 or not rules[0].is_otherwise or names_in(rules[0].conclusion) != (score,):
        return MISSING
    found: float = program.compiled(rules[0].conclusion)(State({score: value}))
    return found
