"""Counting the evidence that each rule carries."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from rulegen.analysis.trial import Outcome, Trial
from rulegen.model import Between, Change, Condition, Evidence, Input, Rule, Rulebase, names_in
from rulegen.model.seals import rule_seals

FEW_CLASSES = 4
NEGLIGIBLE_SHARE = 0.02


class Step(NamedTuple):
    """A change, with all of the rule's conditions before and after it."""

    change: Change
    before: tuple[Condition, ...]
    after: tuple[Condition, ...]


def one_sided(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """The conditions with each `a < x <= b` as its two comparisons."""
    return tuple(side for test in conditions for side in (test.sides if isinstance(test, Between) else (test,)))


def steps(rule: Rule) -> list[Step]:
    """The steps from a rule's tree path to the rule, less any move to a condition that has since been edited away."""
    found, after = [], one_sided(rule.conditions)
    for change in reversed(rule.evidence.changes if rule.evidence else ()):
        if change.new is None:
            before = (*after, change.old)
        elif change.new in after:
            at = after.index(change.new)
            before = (*after[:at], change.old, *after[at + 1 :])
        else:
            continue
        found.append(Step(change, before, after))
        after = before
    return found[::-1]


def tree_path(rule: Rule) -> tuple[Condition, ...]:
    """The conditions that a rule had as a path of the tree, with those since dropped at the end."""
    return next((step.before for step in steps(rule)), one_sided(rule.conditions))


def input_for(column: pl.Series) -> Input:
    """The plainest declaration that accepts every value of a column."""
    if column.dtype.is_numeric():
        return Input(column.name, "number")
    if column.dtype.is_temporal():
        return Input(column.name, "date")
    return Input(column.name, "category", tuple(column.drop_nulls().unique().cast(pl.String).sort()))


def with_evidence(rulebase: Rulebase, frame: pl.DataFrame, weights: ArrayLike | None = None) -> Rulebase:
    """Recount and seal the evidence of each rule whose output has a column. Only `shares` use the weights."""
    return counted(rulebase, Trial(with_dropped_inputs(rulebase, frame), frame), weights)


def with_dropped_inputs(rulebase: Rulebase, frame: pl.DataFrame) -> Rulebase:
    """Also declare the table's columns that only dropped conditions mention."""
    dropped = (change.old for rule in rulebase.rules if rule.evidence for change in rule.evidence.changes)
    columns = set(frame.columns) - set(rulebase.declared)
    extra = [input_for(frame[name]) for name in names_in(*dropped) if name in columns]
    return replace(rulebase, inputs=(*rulebase.inputs, *extra))


def counted(rulebase: Rulebase, trial: Trial, weights: ArrayLike | None = None) -> Rulebase:
    """`with_evidence`, from a trial of the same rules that has been run already."""
    fresh = {}
    for name, outcome in trial.outcomes.items():
        for rule, evidence in zip(rulebase.rules_for[name], _evidence(outcome, weights), strict=True):
            fresh[id(rule)] = replace(rule, evidence=evidence)
    return replace(rulebase, rules=tuple(fresh.get(id(rule), rule) for rule in rulebase.rules))


def _evidence(outcome: Outcome, weights: ArrayLike | None) -> Iterator[Evidence]:
    seals = rule_seals(outcome.trial.rulebase, outcome.output.name)
    shares = [()] * len(seals) if outcome.is_number else _all_shares(outcome, weights)
    for rule, decides, smoothed, seal in zip(outcome.rules, outcome.decided, shares, seals, strict=True):
        alone = None if rule.is_otherwise else outcome.alone(rule)
        yield Evidence(decides, alone, smoothed, tuple(_recounted(outcome, rule)), seal)


def _recounted(outcome: Outcome, rule: Rule) -> Iterator[Change]:
    """A step keeps its old tallies if it tests a column that the table lacks."""
    trial, tally = outcome.trial, None
    for change, before, after in steps(rule):
        if tally is None and not trial.can_test(before):
            yield change
            continue
        change = replace(change, before=tally or outcome.alone(rule, before), after=outcome.alone(rule, after))
        tally = change.after
        yield change


def _all_shares(outcome: Outcome, weights: ArrayLike | None) -> list[Any]:
    """Each rule's class shares, after adding one case that is spread like the whole table."""
    classes = outcome.output.categories
    counts = outcome.class_counts(None if weights is None else np.asarray(weights, float))[:, : len(classes)]
    if total := counts.sum():
        counts = counts * (sum(tally.cases for tally in outcome.decided) / total)
    overall = counts.sum(axis=0) + 1 / len(classes)
    return [
        _rounded(classes, *_smoothed(row, overall / overall.sum(), outcome.class_of(rule)), tally.cases)
        for rule, row, tally in zip(outcome.rules, counts, outcome.decided, strict=True)
    ]


def _smoothed(counts: NDArray[Any], overall: NDArray[Any], conclusion: int) -> tuple[NDArray[Any], int | None]:
    """The shares, and the conclusion if it has to lead them: smoothing must not overturn a most common class."""
    smoothed, leads = counts + overall, counts[conclusion] >= counts.max() * (1 - 1e-9)
    if leads:
        smoothed[conclusion] = smoothed.max()
    return smoothed / smoothed.sum(), conclusion if leads else None


def _rounded(
    classes: tuple[str, ...], shares: NDArray[Any], leader: int | None, cases: int
) -> tuple[tuple[str, float], ...]:
    """Shares that sum to one with none at zero, to as many decimals as the cases can support."""
    scale = 10 ** max(min(len(str(cases)) + 1, 6), len(str(len(classes))) + 2)
    units = (1 + np.diff(np.rint(shares.cumsum() * (scale - len(classes))), prepend=0)).astype(int).tolist()
    if leader is not None:
        for rival in range(len(units)):
            while rival != leader and units[rival] >= units[leader]:
                units[rival] -= 1
                units[leader] += 1
    least = 0 if len(classes) <= FEW_CLASSES else min(NEGLIGIBLE_SHARE * scale, max(units))
    return tuple((name, unit / scale) for name, unit in zip(classes, units, strict=True) if unit >= least)
