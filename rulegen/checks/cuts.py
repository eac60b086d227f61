"""Parts of a score that disagree: a cut that goes against the risk, and a guess that its rules could not add."""

import math
from collections.abc import Iterator

from rulegen.checks.findings import Finding
from rulegen.checks.prover import Prover
from rulegen.engine.blocks import blocks
from rulegen.engine.case.engine import results_by_total
from rulegen.engine.case.wording import bounds_shown
from rulegen.engine.fixed_tests import boundary_values
from rulegen.engine.spacing import spacings
from rulegen.model import Between, Compare, Member, Output, Rulebase, walk
from rulegen.model.text import name_text, number_text, value_text
from rulegen.values.categories import match_category


def inverted_cut(prover: Prover, risk: Output) -> Iterator[Finding]:
    """A finding if the event is concluded at one total, and not at another whose risk is higher."""
    rulebase = prover.rulebase
    output = rulebase.declared.get(risk.risk.column) if risk.risk else None
    if not (risk.risk and isinstance(output, Output) and output.kind == "category"):
        return
    event = match_category(output.categories, risk.risk.event)
    scores = prover.sums_read(risk.name)
    if len(scores) != 1 or not rulebase.uses[risk.name] == rulebase.uses[output.name] == tuple(scores):
        return
    (score,) = scores
    totals = _telling_totals(prover, score, output)
    results = dict(zip(totals, results_by_total(rulebase, score, totals), strict=True))
    risks = {total: answer for total in totals if isinstance(answer := results[total][risk.name].answer, float)}
    flagged = [total for total in risks if results[total][output.name].answer == event]
    if event is None or not flagged:
        return
    lowest = min(flagged, key=risks.__getitem__)
    passed = [total for total in risks if total not in flagged and risks[total] > risks[lowest]]
    if passed:
        rules = rulebase.rules_for[output.name]
        message = f"{name_text(output.name)} is {value_text(event)} where {name_text(score)} is {number_text(lowest)}"
        message += f", but not where it is {number_text(passed[0])}, though {name_text(risk.name)} is higher there"
        remedy = "A cut takes every total from some point on, so write it with >= or <=, towards the higher risk."
        yield Finding(message, rules[0].span, remedy, kind="cut", names=(rules[0].id, output.name))


def _telling_totals(prover: Prover, score: str, output: Output) -> list[float]:
    """The totals on and beside each limit in an output's rules, and at the ends, as far as they can be reached."""
    nodes = walk(*(condition for rule in prover.rulebase.rules_for[output.name] for condition in rule.conditions))
    tests = (node for node in nodes if isinstance(node, Compare | Between | Member))
    stretches = prover.stretches(score)
    ends = (end for each in stretches for end in (each.low, each.high) if math.isfinite(end))
    totals = sorted({*boundary_values(tests, spacings(prover.rulebase).get(score)), *ends})
    return [total for total in totals if any(each.low <= total <= each.high for each in stretches)]


def stray_guesses(rulebase: Rulebase) -> Iterator[Finding]:
    """A finding for each guess that its input's rules could not add, as happens when their points are edited."""
    for output in (each for each in rulebase.outputs if each.guesses):
        by_names = {block.names: block for block in blocks(rulebase, output.name)}
        for name, points in output.guesses:
            message = f"{name_text(output.name)} guesses {number_text(points)} where {name_text(name)} is missing"
            if (block := by_names.get((name,))) is None:
                message += ", but no rule reads that input alone"
            elif not block.least <= points <= block.most:
                message += f", but its rules add {bounds_shown(block.least, block.most)}"
            else:
                continue
            remedy = "Correct or delete the guess, or fit it again with rulegen refit."
            yield Finding(message, output.span, remedy, kind="guess", names=(output.name, name))
