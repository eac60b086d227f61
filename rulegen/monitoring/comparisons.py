"""Each thing that a rulebase records, beside what new cases show."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import log, sqrt
from typing import Literal

import numpy as np

from rulegen.evaluation.scores import ClassScores
from rulegen.evaluation.seen import has_value, members, patients_in
from rulegen.evaluation.trial import ScoredOutput, ScoredRisk, Trial, sum_behind
from rulegen.model import Constant, Input, Output, Rulebase, Seen, Tally, count_conditions
from rulegen.model.seals import stale_rules
from rulegen.statistics import Z_95, Cohort, Estimate, Floats, Mask, at_horizon, concordance
from rulegen.statistics.cohort import scaled
from rulegen.statistics.shifts import cohens_h, homogeneity, normal_tail

# What is enough to matter.
LEAST_H = 0.2  # between shares: 50% to 60%, or 5% to 10%
LEAST_SHARE = 0.02  # of the cases must have moved, since h makes much of a change near 0
LEAST_RATIO = 1.25  # of events to those expected, either way, or of errors to those recorded
LEAST_SLOPE_RATIO = 1.4
LEAST_AUC_FALL = 0.05
LEAST_BIAS = 0.25  # of the mean absolute error, which for normal errors is a Cohen's d of 0.2
FEWEST_EVENTS = 10  # and as many without the event, for an AUC or a slope to have a normal error
NORMAL_VARIATION = 0.76  # of the size of normal errors about its mean; a few errors may seem to vary less
NORMAL_SPREAD = 1.25  # the standard deviation of normal errors over their mean size
ROUNDING = 0.01  # how far a share in `@seen` can be from the one that was counted

LEVEL = "mean"  # the figure that says whether a number is too high or too low
OF_OUTCOMES = ("outcome", "risk")

Kind = Literal["input", "output", "rule", "outcome", "risk"]


@dataclass(frozen=True, slots=True)
class Comparison:
    """One figure as it was `expected` and as it is `found`. For a whole spread, that is the share that moved most.

    `matters` says that the difference is large, and `moved` that it is also beyond chance.
    """

    kind: Kind
    name: str
    figure: str
    expected: float
    found: float
    p_value: float
    matters: bool
    is_share: bool = True
    moved: bool = False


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
    for name, outcome in trial.scored.items():
        if not outcome.known.any():
            continue
        if isinstance(outcome, ScoredRisk):
            yield from _risk_figures(outcome)
        elif not (edited & rulebase.behind(name) or any(name == each.cut_output for each in trial.risks.values())):
            yield from _errors(outcome)


def _spread(kind: Kind, trial: Trial, declared: Input | Output, seen: Seen) -> Iterator[Comparison]:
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
    kind: Kind, name: str, trial: Trial, among: Mask, parts: dict[str, tuple[float, Mask]], cases: float
) -> Comparison:
    """`parts` has the share of the recorded `cases` that each part had, and its rows now. The rest is one more."""
    expected = _with_rest([share for share, _ in parts.values()])
    found = _with_rest([np.count_nonzero(rows) / np.count_nonzero(among) for _, rows in parts.values()])
    most = int(np.abs(found - expected).round(9).argmax())
    nearest = expected if kind == "rule" else found.clip(expected - ROUNDING, expected + ROUNDING)
    p_value = homogeneity(nearest * cases, found * patients_in(trial, among))
    label = [*parts, "any other"][most]
    return Comparison(kind, name, label, float(expected[most]), float(found[most]), p_value, _differ(expected, found))


def _with_rest(shares: list[float]) -> Floats:
    whole: Floats = np.array([*shares, max(round(1 - sum(shares), 9), 0)])
    return whole / float(whole.sum())


def _differ(expected: Floats, found: Floats) -> bool:
    return cohens_h(expected, found) >= LEAST_H and bool(np.abs(expected - found).sum() / 2 >= LEAST_SHARE)


def _recorded(rulebase: Rulebase, output: Output) -> list[Tally]:
    """Tallies that between them hold, once, each case that an output had a result for."""
    rules = rulebase.rules_for[output.name]
    if output.adds:
        for_all = (rule for rule in rules if not rule.conditions and isinstance(rule.conclusion, Constant))
        return [rule.evidence.decides for rule in for_all if rule.evidence][:1]
    tallies = [rule.evidence.decides for rule in rules if rule.evidence]
    return tallies if len(tallies) == len(rules) else []


def _rows_recorded(rulebase: Rulebase, output: Output) -> int:
    """The items of a score have no base, but the risk that is worked out from it was counted on the same rows."""
    risks = (each for each in rulebase.outputs if each.risk and sum_behind(rulebase, each.name) == output.name)
    return sum(tally.cases for tally in _recorded(rulebase, next(risks, output)))


def _cases_recorded(rulebase: Rulebase, output: Output) -> int:
    """Patients, where the file tells them from rows."""
    rows = _rows_recorded(rulebase, output)
    patients = [each.seen.cases for each in rulebase.inputs if each.seen]
    return min([rows, *patients])


def _rule_shares(trial: Trial, output: Output) -> Iterator[Comparison]:
    rules = trial.rulebase.rules_for[output.name]
    rows = _rows_recorded(trial.rulebase, output)
    cases = _cases_recorded(trial.rulebase, output)
    decision = trial.decisions[output.name]
    among = (decision.rule if output.risk else decision.guess).is_not_null().to_numpy()  # as evidence is counted
    if not (rows and among.any()):
        return
    for rule, applies in zip(rules, trial.applying(output.name), strict=True):
        if rule.evidence and (rule.evidence.decides.cases < rows or (applies != among).any()):
            parts = {"applies": (min(rule.evidence.decides.cases / rows, 1), applies & among)}
            yield _shares("rule", f"{rule.id} ({output.name})", trial, among, parts, cases)


def _errors(outcome: ScoredOutput) -> Iterator[Comparison]:
    """The evidence flatters the rules, since they were fitted to it. Each term is allowed to have fitted one case."""
    rulebase = outcome.trial.rulebase
    tallies = _recorded(rulebase, outcome.output)
    if not (rows := sum(tally.cases for tally in tallies)):
        return
    cases = _cases_recorded(rulebase, outcome.output)
    fitted = min(sum(1 + count_conditions(*rule.conditions) for rule in outcome.rules) / cases, 0.5)
    name = outcome.output.name
    if isinstance(scores := outcome.overall, ClassScores):
        expected = _with_rest([max(sum(tally.right or 0 for tally in tallies) / rows - fitted, 0)])
        found = _with_rest([scores.accuracy.value or 0])
        p_value = homogeneity(expected * cases, found * scores.accuracy.size)
        is_worse = bool(found[0] < expected[0]) and _differ(expected, found)
        yield Comparison("outcome", name, "accuracy", float(expected[0]), float(found[0]), p_value, is_worse)
    elif outcome.is_number and (scored := np.isfinite(outcome.guess - outcome.truth)).any():
        errors = np.abs(outcome.guess - outcome.truth)[scored]
        usual = sum((tally.error or 0) * tally.cases for tally in tallies) / rows * (1 + fitted) / (1 - fitted)
        mean = float(errors.mean())
        variation = max(float(errors.std()) / (mean or 1), NORMAL_VARIATION)
        standard_error = variation * sqrt(1 / patients_in(outcome.trial, scored) + 1 / cases)  # of the ratio's log
        p_value = normal_tail(log(mean / usual), standard_error) if mean and usual else float(mean == usual)
        is_worse = mean > LEAST_RATIO * usual
        yield Comparison("outcome", name, "mean absolute error", usual, mean, p_value, is_worse, False)
        yield from _level(outcome, usual, cases)


def _level(outcome: ScoredOutput, usual_error: float, recorded: int) -> Iterator[Comparison]:
    """The mean outcome beside the mean answer.

    Rules may be fitted to a mean, a median or something between, and skewed errors set those apart. So only the
    shift that the mean error and the median error both show is judged.
    """
    rows = outcome.known & outcome.answered  # a guess is no promise
    weights = scaled(outcome.trial.weight, len(rows))[rows]
    if not weights.any():
        return
    expected = float(np.average(outcome.guess[rows], weights=weights))
    errors = outcome.truth[rows] - outcome.guess[rows]
    bias = float(np.average(errors, weights=weights))
    median = float(np.quantile(errors, 0.5, weights=weights, method="inverted_cdf"))
    shift = min(abs(bias), abs(median)) if bias * median > 0 else 0.0
    spread = max(sqrt(np.average((errors - bias) ** 2, weights=weights)), NORMAL_SPREAD * usual_error)
    standard_error = spread * sqrt(1 / outcome.scores(rows).answered.size + 1 / recorded)
    p_value = normal_tail(shift, standard_error)
    is_off = shift > LEAST_BIAS * usual_error
    yield Comparison("outcome", outcome.output.name, LEVEL, expected, expected + bias, p_value, is_off, False)


def _risk_figures(outcome: ScoredRisk) -> Iterator[Comparison]:
    """A risk is held to what it says. Chance includes that of the cases that it was fitted to."""
    if outcome.risk is None:
        return
    rows = outcome.known & outcome.answered  # a guess is no promise
    scores = outcome.scores(rows)
    if not (scores.calibration and scores.observed):
        return
    risk, cohort = outcome.risk[rows], outcome.cohort[rows]
    name = outcome.output.name
    recorded = _cases_recorded(outcome.trial.rulebase, outcome.output)
    inflation = 1 + patients_in(outcome.trial, rows) / recorded if recorded else 1
    outcomes = at_horizon(cohort, outcome.horizon)[1]
    yield _event_rate(name, float(np.average(risk, weights=cohort.weights)), scores.observed.value, outcomes, inflation)
    if min(outcomes.event.sum(), (~outcomes.event).sum()) < FEWEST_EVENTS:
        return
    if scores.auc and (promised := _promised_auc(risk, cohort)):
        has_fallen = scores.auc.value <= promised.value - LEAST_AUC_FALL
        yield _estimate(name, "AUC", promised.value, scores.auc, inflation, has_fallen)
    if slope := scores.calibration.slope:
        is_off = not 1 / LEAST_SLOPE_RATIO < slope.value < LEAST_SLOPE_RATIO
        yield _estimate(name, "calibration slope", 1, slope, inflation, is_off)


def _event_rate(name: str, expected: float, found: float, outcomes: Cohort, inflation: float) -> Comparison:
    _, weight, squared = outcomes.totals(np.zeros(len(outcomes), np.intp), 1)[0]
    cases = weight**2 / squared
    recorded = cases / max(inflation - 1, 1e-6)
    p_value = homogeneity(_with_rest([expected]) * recorded, _with_rest([found]) * cases)
    pairs = (expected, found), (1 - expected, 1 - found)
    is_off = max(rarer := min(pairs)) >= LEAST_RATIO * min(rarer)
    return Comparison("risk", name, "event rate", expected, found, p_value, is_off)


def _promised_auc(risk: Floats, cohort: Cohort) -> Estimate | None:
    """The AUC that these cases would show if their risks were right (van Klaveren and others, 2016)."""
    weight = np.append(cohort.weights * risk, cohort.weights * (1 - risk))
    return concordance(np.tile(risk, 2), Cohort(np.arange(2 * len(risk)) < len(risk), weight=weight))


def _estimate(name: str, figure: str, expected: float, found: Estimate, inflation: float, matters: bool) -> Comparison:
    standard_error = max(abs(end - found.value) for end in found.interval) / Z_95
    p_value = normal_tail(found.value - expected, standard_error * sqrt(inflation))
    return Comparison("risk", name, figure, expected, found.value, p_value, matters, False)
