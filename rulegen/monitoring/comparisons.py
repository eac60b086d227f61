"""Each thing that a rulebase records, beside what new cases show."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rulegen.evaluation.seen import has_value, members
from rulegen.evaluation.trial import Trial
from rulegen.model import Constant, Input, Output, Rulebase, Seen, Tally, count_conditions
from rulegen.model.links import is_link
from rulegen.model.seals import stale_rules
from rulegen.outcomes.declared import sum_behind
from rulegen.outcomes.drift import Comparison, ComparisonKind, RecordedFit, shares_differ, with_rest
from rulegen.statistics import Mask
from rulegen.statistics.cohort import patients_in
from rulegen.statistics.shifts import homogeneity

ROUNDING = 0.01  # how far a share in `@seen` can be from the one that was counted


def comparisons(trial: Trial) -> Iterator[Comparison]:
    rulebase = trial.rulebase
    edited = {rule.output for rule in stale_rules(rulebase)}
    for given in rulebase.inputs:
        if given.seen and given.name in trial.frame.columns:
            yield from _spread("input", trial, given, given.seen)
    for output in rulebase.outputs:
        if edited & rulebase.behind(output.name):
            continue
        if output.seen:
            yield from _spread("output", trial, output, output.seen)
        yield from _rule_shares(trial, output)
    for name, scored in trial.scored.items():
        if scored.known.any():
            tallies = [] if edited & rulebase.behind(name) else _recorded(rulebase, scored.output)
            terms = sum(1 + count_conditions(*rule.conditions) for rule in scored.rules)
            recorded = RecordedFit(tallies, _cases_recorded(rulebase, scored.output), terms)
            yield from scored.outcomes.drift(scored.predictions, recorded)


def _spread(kind: ComparisonKind, trial: Trial, declared: Input | Output, seen: Seen) -> Iterator[Comparison]:
    name = declared.name
    valued = has_value(trial, declared)
    everyone = np.ones_like(valued)
    if kind == "input":
        yield _shares(kind, name, trial, everyone, {"blank or invalid": (seen.blank, ~valued)}, seen.cases)
    else:
        yield _shares(kind, name, trial, everyone, {"answered": (1 - seen.blank, valued)}, seen.cases)
    recorded = {
        label: share for label, share in seen.shares if declared.kind == "number" or label in declared.categories
    }
    if not (recorded and valued.any()):
        return
    labels = _band_names(list(recorded)) if declared.kind == "number" else list(recorded)
    found = dict(
        zip(labels, zip(recorded.values(), members(trial, declared, list(recorded)), strict=True), strict=True)
    )
    for parts in [{label: part} for label, part in found.items()] if declared.kind == "set" else [found]:
        yield _shares(kind, name, trial, valued, parts, seen.cases * (1 - seen.blank))


def _band_names(labels: list[str]) -> list[str]:
    edges = [label.lstrip("<=>") for label in labels]
    inner = (f"over {low}, up to {high}" for low, high in pairwise(edges[:-1]))
    return [f"up to {edges[0]}", *inner, f"over {edges[-1]}"][: len(labels)]


def _shares(
    kind: ComparisonKind, name: str, trial: Trial, among: Mask, parts: dict[str, tuple[float, Mask]], cases: float
) -> Comparison:
    """`parts` has the share of the recorded `cases` that each part had, and its rows now. The rest is one more."""
    expected = with_rest([share for share, _ in parts.values()])
    found = with_rest([np.count_nonzero(rows) / np.count_nonzero(among) for _, rows in parts.values()])
    most = int(np.abs(found - expected).round(9).argmax())
    nearest = expected if kind == "rule" else found.clip(expected - ROUNDING, expected + ROUNDING)
    p_value = homogeneity(nearest * cases, found * patients_in(among, trial.group))
    label = [*parts, "any other"][most]
    return Comparison(
        kind, name, label, float(expected[most]), float(found[most]), p_value, shares_differ(expected, found)
    )


def _recorded(rulebase: Rulebase, output: Output) -> list[Tally]:
    """Tallies that between them hold, once, each case that an output had a result for."""
    rules = rulebase.rules_for[output.name]
    if output.adds:
        for_all = (rule for rule in rules if not rule.conditions and isinstance(rule.conclusion, Constant))
        return [rule.evidence.decides for rule in for_all if rule.evidence][:1]
    tallies = [rule.evidence.decides for rule in rules if rule.evidence]
    return tallies if len(tallies) == len(rules) else []


def _rows_recorded(rulebase: Rulebase, output: Output) -> int:
    """The rows that an output's evidence was counted on. A score has those of its risk or rate."""
    risks = (each for each in rulebase.outputs if is_link(each) and sum_behind(rulebase, each.name) == output.name)
    return sum(tally.cases for tally in _recorded(rulebase, next(risks, output)))


def _cases_recorded(rulebase: Rulebase, output: Output) -> int:
    """The cases that an output's evidence was counted on: patients, where the file tells them from rows."""
    rows = _rows_recorded(rulebase, output)
    patients = [each.seen.cases for each in rulebase.inputs if each.seen]
    return min([rows, *patients])


def _rule_shares(trial: Trial, output: Output) -> Iterator[Comparison]:
    rules = trial.rulebase.rules_for[output.name]
    rows = _rows_recorded(trial.rulebase, output)
    cases = _cases_recorded(trial.rulebase, output)
    decision = trial.decisions[output.name]
    among = (decision.rule if is_link(output) else decision.guess).is_not_null().to_numpy()  # as evidence is counted
    if not (rows and among.any()):
        return
    for rule, applies in zip(rules, trial.applying(output.name), strict=True):
        if rule.evidence and (rule.evidence.decides.cases < rows or (applies != among).any()):
            parts = {"applies": (min(rule.evidence.decides.cases / rows, 1), applies & among)}
            yield _shares("rule", f"{rule.id} ({output.name})", trial, among, parts, cases)
