"""Which format a rulebase needs. A file is written in the lowest that holds it, so old files keep their bytes."""

import datetime
from collections.abc import Iterator

from rulegen.model.evidence import Evidence
from rulegen.model.expressions import (
    Arithmetic,
    Call,
    Compare,
    Condition,
    Constant,
    Has,
    Name,
    Node,
    Same,
    TextTest,
    walk,
)
from rulegen.model.rulebase import Rulebase
from rulegen.model.statements import Example, Rule, Statement, as_written

FORMAT = 3  # the newest
NEW_KINDS = {"time": "a time", "text": "text", "set": "'any of'"}


def lowest_format(rulebase: Rulebase) -> int:
    if any(beyond_format_2(rulebase)):
        return 3
    return 2 if any(beyond_format_1(rulebase)) else 1


def beyond_format_2(rulebase: Rulebase) -> Iterator[tuple[Statement | None, str]]:
    """Each statement that format 2 cannot hold, with the name of what it uses. None stands for the heading."""
    for output in rulebase.outputs:
        parts = {"a guess": output.guesses, "'@design'": output.design, "the record of a fit": output.fitted}
        yield from ((output, what) for what, part in parts.items() if part)
        if output.risk and output.risk.unit is not None:
            yield output, "a horizon's unit"
    heading = {"'@learned'": rulebase.provenance, "'@performance'": rulebase.performance}
    yield from ((None, what) for what, part in heading.items() if part)


def beyond_format_1(rulebase: Rulebase) -> Iterator[tuple[Statement | None, str]]:
    """The same for what format 2 added to format 1."""
    for given in rulebase.inputs:
        if given.kind in NEW_KINDS or given.missing:
            yield given, NEW_KINDS.get(given.kind, "an input's own 'missing'")
    for output in rulebase.outputs:
        if output.adds or output.risk:
            yield output, "a risk" if output.risk else NEW_KINDS.get(output.kind, "a sum")
    yield from ((each, "'@seen'") for each in rulebase.inputs + rulebase.outputs if each.seen)
    for let in rulebase.lets:
        if isinstance(let.expression, Condition):
            yield let, "a named condition"
        yield from ((let, what) for what in _in_nodes(let.expression))
    for rule, *others in as_written(rulebase.rules):
        if others:
            yield rule, "a rule with several conclusions"
        yield from ((rule, what) for what in _in_rule(rule))
    for example in rulebase.examples:
        yield from ((example, what) for what in _in_example(example, rulebase))
    if rulebase.origin and rulebase.origin.weight is not None:
        yield None, "a weight in '@origin'"


def _in_rule(rule: Rule) -> Iterator[str]:
    if others := [test for test in rule.conditions if not _is_name_against_constant(test)]:
        yield from _in_nodes(*others)
    if type(rule.conclusion) is not Constant:
        yield from _in_nodes(rule.conclusion)
    if rule.evidence:
        yield from _in_evidence(rule.evidence)


def _is_name_against_constant(test: Condition) -> bool:
    """Whether a test is as plain as `age > 60`. Such a test needs no newer format than its name's declaration does."""
    return type(test) is Compare and type(test.left) is Name and type(test.right) is Constant


def _in_evidence(evidence: Evidence) -> Iterator[str]:
    tallies = [evidence.decides, evidence.alone]
    for change in evidence.changes:
        tallies += change.before, change.after
        yield from _in_nodes(*filter(None, (change.old, change.new)))
    if any(tally and tally.events is not None for tally in tallies):
        yield "a count of events"
    if evidence.stability is not None:
        yield "'@stability'"


def _in_nodes(*nodes: Node) -> Iterator[str]:
    for node in walk(*nodes):
        match node:
            case Constant(datetime.datetime()):
                yield "a time"
            case Call():
                yield "a function"
            case Arithmetic(operator="^"):
                yield "a power"
            case Same():
                yield "comparing two categories"
            case Has() | TextTest():
                yield "this test"


def _in_example(example: Example, rulebase: Rulebase) -> Iterator[str]:
    if any(answer is None for _, answer in example.expected):
        yield "'undecided'"
    numbers = {each.name for each in rulebase.inputs if each.kind == "number"}
    if any(name in numbers and isinstance(value, str) for name, value in example.given):
        yield "a laboratory's limit"
