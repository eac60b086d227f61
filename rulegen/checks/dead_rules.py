"""Rules that can never decide a case, and cases that no rule decides.

A dead rule is still unknown where a value is blank, and so holds back an answer. The advice is therefore to correct it,
and never just to remove it.
"""

import math
from collections.abc import Iterator, Sequence

from rulegen.checks.findings import MOST_NAMED, Finding, case_text, first_few, node_excerpt, rule_name
from rulegen.checks.prover import Prover, fewest
from rulegen.engine.bounds import Bounds, hull
from rulegen.engine.case.wording import listed
from rulegen.model import Condition, Output, Rule, names_in
from rulegen.model.expressions import conjuncts
from rulegen.model.text import name_text, number_text


def impossible(prover: Prover, rule: Rule) -> Iterator[Finding]:
    def clash(conditions: Sequence[Condition]) -> bool:
        return prover.never(*map(prover.translator.condition, conditions))

    if not clash(rule.conditions):
        return
    clashing = fewest(conjuncts(rule.conditions), clash)
    texts = [node_excerpt(condition) for condition in clashing]
    if len(texts) == 1:
        reason = f"{texts[0]} is never true"
    else:
        reason = f"no case has {'both' if len(texts) == 2 else 'all of'} {first_few(texts)}"
    message = f"{rule_name(rule.id)} can never fire: {reason}{_totals_of(prover, names_in(*clashing))}"
    yield Finding(message, rule.span, "Correct its conditions.", kind="impossible", names=(rule.id,))


def shadowed(prover: Prover, rule: Rule) -> Iterator[Finding]:
    """A finding if earlier rules take every case of this rule, or of one of its several conclusions."""
    conclusions = prover.conclusions[id(rule)]
    shadows = [(each, above) for each in conclusions if (above := _shadowing(prover, each))]
    is_whole = len(shadows) == len(conclusions)
    for conclusion, above in shadows[:1] if is_whole else shadows:
        if not is_whole and all(each.conclusion == conclusion.conclusion for each in above):
            continue
        ids = [each.id for each in above]
        if len(ids) == 1:
            culprits = f"{rule_name(ids[0])} above it takes"
        else:
            culprits = f"rules {first_few([*map(name_text, ids)])} above it take"
        scope = "" if is_whole else f" for {name_text(conclusion.output)}"
        message = f"{rule_name(rule.id)} is shadowed{scope}: {culprits} every case that it covers"
        message += _totals_of(prover, names_in(*rule.conditions))
        remedy = "Correct its conditions, or its place in the list."
        yield Finding(message, rule.span, remedy, kind="shadowed", names=(rule.id, *ids))


def _shadowing(prover: Prover, rule: Rule) -> list[Rule]:
    """A few rules that between them take all of a rule's cases, if there are such."""
    holds = prover.translator.rule(rule)
    passing = prover.passing_above(rule)

    def shadow(positions: Sequence[int]) -> bool:
        return prover.never(*(passing[position] for position in positions), holds)

    if not passing or not prover.never(*passing, holds):
        return []
    return [prover.rulebase.rules_for[rule.output][position] for position in fewest(range(len(passing)), shadow)]


def unreachable(prover: Prover, output: Output) -> Iterator[Finding]:
    """A finding if no total falls into a last band that is written as the `otherwise`."""
    sums = prover.sums_read(output.name)
    if not sums or output.kind != "category":
        return
    *bands, last = prover.rulebase.rules_for[output.name]
    is_own_band = last.is_otherwise and all(rule.conclusion != last.conclusion for rule in bands)
    if is_own_band and prover.never(*prover.passing_above(last)):
        message = f"{name_text(output.name)} is never {node_excerpt(last.conclusion)}: the rules above take every case"
        message += _totals_of(prover, sums)
        remedy = "Check the limits of the bands."
        yield Finding(message, last.span, remedy, kind="unreachable", names=(last.id, output.name))


def _totals_of(prover: Prover, names: Sequence[str]) -> str:
    """What the sums among some names can be, to go at the end of a message."""
    sums = (name for name in names if name in prover.space.scores or name in prover.space.formulas)
    return "".join(f" ({name_text(name)} {totals})" for name in sums if (totals := _totals(prover, name)))


def _totals(prover: Prover, name: str) -> str:
    stretches = prover.stretches(name)
    whole = hull(stretches)
    if not math.isfinite(whole.high - whole.low):
        return ""
    if not 1 < len(stretches) <= MOST_NAMED:
        return f"stays within {_stretch_text(whole)}"
    return f"can only be {listed([*dict.fromkeys(map(_stretch_text, stretches))], 'or')}"


def _stretch_text(stretch: Bounds) -> str:
    return " to ".join(map(number_text, sorted({stretch.low, stretch.high})))


def gap(prover: Prover, output: Output) -> Iterator[Finding]:
    """A finding, if there is a case to which none of an output's rules applies."""
    name = output.name
    if output.adds or any(rule.is_otherwise for rule in prover.rulebase.rules_for[name]):
        return
    failing = prover.translator.each_rule(name, False, True)[:-1]
    case = prover.counterexample(failing, name, lambda result: result[name].possible == (None,))
    if case is None:
        return
    result = prover.engine.run(case)
    reads = prover.rulebase.uses[name]
    where = f"to {case_text(case)}"
    if reads and prover.sums_read(name) == [*reads]:
        where = "where " + " and ".join(f"{name_text(total)} is {result[total]}" for total in reads)
    message = f"{name_text(name)} has a gap: no rule applies {where}"
    remedy = "Add an otherwise, or a rule for such cases."
    yield Finding(message, output.span, remedy, kind="gap", names=(name,), case=case)
