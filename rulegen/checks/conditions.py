"""Conditions that do nothing for their rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from rulegen.checks.findings import MOST_NAMED, Finding, node_excerpt, rule_name
from rulegen.checks.prover import PROOFS_A_SEARCH, Prover
from rulegen.engine.fixed_tests import tested_name
from rulegen.model import Condition, Or, Rule, names_in, walk
from rulegen.model.expressions import Test, conjuncts
from rulegen.solver.budget import Budget
from rulegen.solver.cell_formulas import Formula, atoms_in, subsumes
from rulegen.solver.variables import Variable

STEPS_A_PAIR = 4


def needless(prover: Prover, rule: Rule) -> Iterator[Finding]:
    """Findings for the first few of a rule's conditions that are redundant or always true."""
    return islice(_needless(prover, rule), MOST_NAMED)


def _needless(prover: Prover, rule: Rule) -> Iterator[Finding]:
    """The findings for a rule. A redundant condition is then set aside, so that all can be removed together."""
    budget = prover.budget(PROOFS_A_SEARCH)
    kept = conjuncts(rule.conditions)
    for condition, stricter in _absorbed(prover, kept, False, budget):
        yield _redundant(prover, rule, condition, stricter, f"it follows from {node_excerpt(stricter)}")
    for condition in kept:
        if prover.never(prover.translator.condition(condition, False, surely=False), budget=budget):
            yield _vacuous(rule, condition, "is true for every valid value")
        elif isinstance(condition, Or):
            others = [prover.translator.condition(other) for other in kept if other is not condition]
            alternatives = [*condition.parts]
            for alternative, looser in _absorbed(prover, alternatives, True, budget):
                yield _redundant(prover, rule, alternative, looser, f"{node_excerpt(looser)} covers it")
            for alternative in alternatives:
                if prover.never(*others, prover.translator.condition(alternative), budget=budget):
                    where = " together with the rest of the rule" if others else ""
                    yield _vacuous(rule, alternative, f"is never true{where}")


def _absorbed(
    prover: Prover, parts: list[Condition], deciding: bool, budget: Budget
) -> Iterator[tuple[Condition, Condition]]:
    """Takes out of `parts` each one that another makes needless, and gives both.

    `deciding` is the truth with which one part settles the whole: false for `and`, and true for `or`. Only the law of
    absorption is used. It holds for unknown conditions too, so no result changes, whatever is blank or out of range.
    """
    if max(Counter(name for part in parts for name in names_in(part)).values(), default=0) < 2:
        return
    decides = [prover.unrestricted.condition(part, deciding) for part in parts]
    yields = [prover.unrestricted.condition(part, not deciding) for part in parts]
    for at in reversed(_suspects(decides)):
        budget.spend(STEPS_A_PAIR * len(parts))
        for other in range(len(parts)):
            if other != at and subsumes(decides[other], decides[at]) and subsumes(yields[at], yields[other]):
                yield parts[at], parts[other]
                del parts[at], decides[at], yields[at]
                break


def _suspects(formulas: Sequence[Formula]) -> list[int]:
    """The positions of the formulas with an atom whose cells other atoms have too. No other can be subsumed."""
    once: dict[Variable, int] = defaultdict(int)
    twice: dict[Variable, int] = defaultdict(int)
    for formula in formulas:
        for atom in atoms_in(formula):
            twice[atom.variable] |= once[atom.variable] & atom.cells
            once[atom.variable] |= atom.cells
    return [
        position
        for position, formula in enumerate(formulas)
        if any(not atom.cells & ~twice[atom.variable] for atom in atoms_in(formula))
    ]


def _redundant(prover: Prover, rule: Rule, condition: Condition, kept: Condition, reason: str) -> Finding:
    message = f"{rule_name(rule.id)} does not need {node_excerpt(condition)}: {reason}"
    remedy = "Remove it, or check it for a slip."
    is_in_sum = rule.sign != "=" and prover.rulebase.kinds[rule.output] == "number"
    if is_in_sum and not _reads(condition) <= _reads(kept):
        remedy = "Check it for a slip: it keeps the rule from counting together with the other rules on its input."
    return Finding(message, rule.span, remedy, kind="redundant", names=(rule.id,), condition=condition)


def _reads(condition: Condition) -> set[object]:
    """What decides the block of a rule in a sum: the names that it tests against constants, and its other tests."""
    return {tested_name(node) or node for node in walk(condition) if isinstance(node, Test)}


def _vacuous(rule: Rule, condition: Condition, verdict: str) -> Finding:
    message = f"in {rule_name(rule.id)}, {node_excerpt(condition)} {verdict}"
    remedy = "Check it for a slip: it matters only where a value is blank or invalid."
    return Finding(message, rule.span, remedy, kind="vacuous", names=(rule.id,), condition=condition)
