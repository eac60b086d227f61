"""Finding the mistakes in a rulebase that loads without complaint."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from itertools import chain, groupby
from typing import Any, get_args

from rulegen.checks.conditions import needless
from rulegen.checks.cuts import inverted_cut, stray_guesses
from rulegen.checks.dead_rules import gap, impossible, shadowed, unreachable
from rulegen.checks.findings import Finding, Findings, Severity, first_few, rule_name
from rulegen.checks.hazards import Hazards, improbable
from rulegen.checks.prover import Prover
from rulegen.engine import CaseEngine, Outcome
from rulegen.engine.bounds import Bounds
from rulegen.errors import RulebaseError
from rulegen.model import Approval, Input, Let, Output, Rule, Rulebase
from rulegen.model.fits import outdated_risks
from rulegen.model.links import is_median
from rulegen.model.seals import approval_state, stale_rules
from rulegen.model.text import name_text, quoted, value_text

DIGITS = 12  # to which the numbers of an example must agree


def check(
    rulebase: Rulebase, data: Any = None, *, effort: float = 1, progress: Callable[[str], None] = lambda _: None
) -> Findings:
    """Check the logic, the examples, the evidence and the approval.

    With `data`, a path or a table, also rank overlaps. `effort` multiplies the budget for reasoning.
    """
    overlapping = []
    if data is not None:
        from rulegen.checks.overlaps import overlaps  # only data needs numpy and polars
        from rulegen.tables import read_table

        overlapping = overlaps(rulebase, read_table(data, rulebase=rulebase).frame)
    found = [*logic_findings(CaseEngine(rulebase), effort, progress), *_unused(rulebase), *_stale(rulebase)]
    found += _outdated(rulebase)
    approval = approval_state(rulebase)
    if rulebase.approval and approval == "void":
        found.append(_void(rulebase.approval))
    return Findings((*sorted(found, key=_gravity_and_line), *overlapping), approval)


def logic_findings(
    engine: CaseEngine, effort: float = 1, progress: Callable[[str], None] = lambda _: None, firing: Container[str] = ()
) -> list[Finding]:
    """The proofs and the examples. Rules that are known to be `firing` for some valid case need no proof of it.

    The gravest questions come first, in case the budget runs out. A rule that never fires is asked about no more.
    """
    hazards = Hazards(engine.rulebase)
    prover = Prover(engine, effort, hazards.conditions())
    found: list[Finding] = []
    medians = {name for name in engine.rulebase.rules_for if is_median(engine.rulebase, name)}  # may skip a rare grade
    rules = [first for first, *_ in prover.conclusions.values() if first.conditions and first.output not in medians]
    for question, sought in (impossible, "contradictions"), (shadowed, "shadowed rules"):
        progress(f"Looking for {sought}")
        dead = {id(rule): prover.ask(question, rule) for rule in rules if rule.id not in firing}
        found += chain.from_iterable(dead.values())
        rules = [rule for rule in rules if not dead.get(id(rule))]
    progress("Looking for gaps, failing arithmetic and needless conditions")
    for output in engine.rulebase.outputs:
        questions = (gap,) if output.name in medians else (gap, unreachable, inverted_cut)
        found += chain.from_iterable(prover.ask(question, output) for question in questions)
    for rule in engine.rulebase.rules:
        found += prover.ask(improbable, rule) + prover.ask(hazards.check, rule)
    for rule in rules:
        found += prover.ask(needless, rule)
    if prover.unfinished:
        found.append(_undecided([*prover.unfinished.values()]))
    return [*found, *stray_guesses(engine.rulebase), *failed_examples(engine)]


def _gravity_and_line(finding: Finding) -> tuple[int, int]:
    return get_args(Severity).index(finding.severity), finding.span.line if finding.span else 0


def _undecided(subjects: list[Rule | Output]) -> Finding:
    names = tuple(each.id if isinstance(each, Rule) else each.name for each in subjects)
    titles = [rule_name(each.id) if isinstance(each, Rule) else f"output {name_text(each.name)}" for each in subjects]
    message = f"could not finish checking {first_few(titles)}"
    remedy = "The budget ran out or the arithmetic is too hard, so a mistake may remain. A higher --effort may help."
    return Finding(message, subjects[0].span, remedy, kind="undecided", names=names)


def unloadable(error: RulebaseError) -> Findings:
    """The mistakes that keep a rulebase from loading, in the same form."""
    return Findings(
        tuple(Finding(each.message, each.span, each.help, kind="load") for each in error.diagnostics), "none"
    )


def _unused(rulebase: Rulebase) -> Iterator[Finding]:
    used = rulebase.behind(*rulebase.rules_for)
    declarations: tuple[Input | Let, ...] = (*rulebase.inputs, *rulebase.lets)
    for each in declarations:
        if each.name not in used:
            message = f"no rule uses the {'let' if isinstance(each, Let) else 'input'} {name_text(each.name)}"
            yield Finding(message, each.span, "Use it or remove it.", kind="unused", names=(each.name,))


def _stale(rulebase: Rulebase) -> Iterator[Finding]:
    """An edit outdates every rule below it, so each output gets one finding."""
    for output, group in groupby(stale_rules(rulebase), lambda rule: rule.output):
        first, *others = group
        which = rule_name(first.id)
        which += f" and {len(others)} below it" if others else ""
        message = f"the evidence for {name_text(output)} is stale at {which}: the logic was edited after it was counted"
        remedy = "To count it again, save the rules from rulegen review."
        yield Finding(message, first.span, remedy, kind="stale", names=(first.id, *(rule.id for rule in others)))


def _outdated(rulebase: Rulebase) -> Iterator[Finding]:
    for name in outdated_risks(rulebase):
        message = f"{name_text(name)} is out of date: the rules were edited after it was fitted"
        remedy = "Fit it again with rulegen refit or, if you typed it for these rules, confirm it in rulegen review."
        yield Finding(message, rulebase.declared[name].span, remedy, kind="outdated-risk", names=(name,))


def _void(approval: Approval) -> Finding:
    message = f"the approval by {approval.name} on {approval.date} is void: the logic was edited after it"
    return Finding(message, None, "Have the rules approved again, or remove the approval.", kind="void-approval")


def failed_examples(engine: CaseEngine) -> Iterator[Finding]:
    """A finding for each answer that an example expects and does not get."""
    for example in engine.rulebase.examples:
        case = dict(example.given)
        result = engine.run(case)
        for output, expected in example.expected:
            if _comparable(result[output].answer) != _comparable(expected):
                wanted = "undecided" if expected is None else f"= {value_text(expected)}"
                message = f"example {quoted(example.title)} expects {name_text(output)} {wanted}"
                message = "; ".join([f"{message}, but gets {_got(result[output])}", *result.problems])
                remedy = "Correct the rules or the example."
                yield Finding(message, example.span, remedy, kind="example", names=(example.title, output), case=case)


def _comparable(answer: object) -> object:
    """The answer in a form that ignores the order of a set and the last digits of a number."""
    if isinstance(answer, tuple):
        return frozenset(answer)
    return float(f"{answer:.{DIGITS}g}") if isinstance(answer, float) else answer


def _got(outcome: Outcome) -> str:
    """The answer in words, with a number in full and the rule that gave it."""
    if outcome.answer is None or isinstance(outcome.answer, Bounds):
        return str(outcome) if outcome.settled else f"no answer ({outcome})"
    source = f" by {rule_name(outcome.rule)}" if isinstance(outcome.rule, str) else ""
    return value_text(outcome.answer) + source
