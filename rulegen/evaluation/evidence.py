"""Counting the evidence that each rule carries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from rulegen.evaluation.declaring import input_for
from rulegen.evaluation.seen import MOST_ROWS, as_seen_in, with_outputs_seen_again, with_seen
from rulegen.evaluation.trial import ScoredOutput, Trial, is_read_alone
from rulegen.model import Between, Change, Condition, Evidence, Output, Rule, Rulebase, Tally, as_written, names_in
from rulegen.model.expressions import constant_last
from rulegen.model.seals import rule_seals
from rulegen.outcomes import AS_DECLARED, StudyQuestion
from rulegen.outcomes.classes import class_of
from rulegen.outcomes.reading import KINDS, declared_kind
from rulegen.statistics import Floats

FEW_CLASSES = 4
NEGLIGIBLE_SHARE = 0.02
Shares = tuple[tuple[str, float], ...]


class Simplification(NamedTuple):
    """A change, with all of the rule's conditions before and after it."""

    change: Change
    before: tuple[Condition, ...]
    after: tuple[Condition, ...]


def one_sided(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """The conditions with each `a < x <= b` as its two comparisons, and `6 < x` as `x > 6`."""
    sides = (side for test in conditions for side in (test.sides if isinstance(test, Between) else (test,)))
    return tuple(map(constant_last, sides))


def simplifications(rule: Rule) -> list[Simplification]:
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
        found.append(Simplification(change, before, after))
        after = before
    return found[::-1]


def tree_path(rule: Rule) -> tuple[Condition, ...]:
    """The conditions that a rule had as a path of the tree, with those since dropped at the end."""
    return next((step.before for step in simplifications(rule)), one_sided(rule.conditions))


def with_evidence(
    rulebase: Rulebase, frame: pl.DataFrame, weights: ArrayLike | None = None, asked: StudyQuestion = AS_DECLARED
) -> Rulebase:
    """Recount and seal the evidence of each rule whose output the table can score. Counts are not weighted."""
    return with_outputs_seen_again(from_counts(rulebase, count_evidence(rulebase, frame, weights, asked)), frame)


def with_evidence_and_seen(
    rulebase: Rulebase, frame: pl.DataFrame, weights: ArrayLike | None, group: str | None
) -> Rulebase:
    """Newly learned rules with their evidence and `@seen` records. On a small table, one run serves both."""
    trial = Trial(with_dropped_inputs(rulebase, frame), frame, StudyQuestion(group=group, is_part=True))
    counted = from_counts(rulebase, _counts(trial, weights))
    if frame.height > MOST_ROWS:
        return with_seen(counted, frame, group)
    return as_seen_in(counted, trial, np.ones(frame.height))


def with_dropped_inputs(rulebase: Rulebase, frame: pl.DataFrame) -> Rulebase:
    """The rulebase with an input for each column that only its dropped conditions mention."""
    dropped = (change.old for rule in rulebase.rules if rule.evidence for change in rule.evidence.changes)
    columns = set(frame.columns) - set(rulebase.declared)
    extra = [input_for(frame[name]) for name in names_in(*dropped) if name in columns]
    return replace(rulebase, inputs=(*rulebase.inputs, *extra))


def count_evidence(
    rulebase: Rulebase, frame: pl.DataFrame, weights: ArrayLike | None = None, asked: StudyQuestion = AS_DECLARED
) -> Floats:
    """The sums behind the evidence. Those of a table's parts add up to those of the whole.

    Each rule in turn has a pair (cases, then those right, their events or their total error) in its place and for
    each of its stages, then the weight of each class. NaN marks what the table has no column for.
    """
    return _counts(Trial(with_dropped_inputs(rulebase, frame), frame, replace(asked, is_part=True)), weights)


def _counts(trial: Trial, weights: ArrayLike | None) -> Floats:
    rulebase = trial.rulebase
    trial.weight = None if weights is None else np.asarray(weights, float)
    sums: list[float] = []
    for output in rulebase.outputs:
        if scored := trial.scored.get(output.name):
            sums += _sums(scored, trial.weight)
        else:
            sizes = (_size(rule, output) for rule in rulebase.rules_for[output.name])
            sums += [nan] * sum(sizes)
    return np.array(sums, float)


def _stages(rule: Rule) -> list[tuple[Condition, ...]]:
    """A rule's conditions before each step, and then as they are."""
    return [*(step.before for step in simplifications(rule)), rule.conditions]


def _classes(output: Output) -> tuple[str, ...]:
    """The classes whose shares an output's rules record, which are none for a number or a set."""
    return output.categories if output.kind == "category" else ()


def _size(rule: Rule, output: Output) -> int:
    return 2 + 2 * len(_stages(rule)) + len(_classes(output))


def _sums(scored: ScoredOutput, weights: Floats | None) -> Iterator[float]:
    for rule, decided, weighed in zip(scored.rules, scored.decided, _class_weights(scored, weights), strict=True):
        yield from _pair(decided)
        for tally in scored.alone_by_stage(rule, _stages(rule)):
            yield from _pair(tally) if tally else (nan, nan)
        yield from weighed


def _class_weights(scored: ScoredOutput, weights: Floats | None) -> Floats:
    """The weight of each class (columns) among the cases that each rule (rows) decides."""
    if not (classes := _classes(scored.output)):
        return np.zeros((len(scored.rules), 0))
    height, width = len(scored.rules) + 1, len(classes) + 2  # with places for no rule, a blank and any other class
    cells = (scored.decision.rule_index.astype(np.intp) + 1) * width + (scored.outcomes.truth + 1)
    return np.bincount(cells, weights, height * width).reshape(height, width)[1:, 1:-1].astype(float)


def _pair(tally: Tally) -> tuple[float, float]:
    return tally.cases, tally.right or tally.events or (tally.error or 0) * tally.cases


def from_counts(rulebase: Rulebase, counts: Floats) -> Rulebase:
    """The rulebase with the evidence that `count_evidence` summed. What could not be counted stays as it was."""
    pending = iter(counts.tolist())
    fresh: dict[int, Evidence] = {}
    for output in rulebase.outputs:
        rules = rulebase.rules_for[output.name]
        sums = [list(islice(pending, _size(rule, output))) for rule in rules]
        if sums and not isnan(sums[0][0]):
            fresh |= zip(map(id, rules), _output_evidence(rulebase, output, sums), strict=True)
    counted: list[Rule] = []
    for first, *further in as_written(rulebase.rules):  # a file has evidence only for a rule's first conclusion
        counted += replace(first, evidence=fresh.get(id(first), first.evidence)), *further
    return replace(rulebase, rules=tuple(counted))


def _output_evidence(rulebase: Rulebase, output: Output, sums: list[list[float]]) -> Iterator[Evidence]:
    rules = rulebase.rules_for[output.name]
    tally = partial(_tally, declared_kind(rulebase, output))
    seals = rule_seals(rulebase, output.name)
    for rule, own, shares, seal in zip(rules, sums, _shares(output, rules, sums), seals, strict=True):
        pairs = own[: len(own) - len(_classes(output))]
        decides, *stages = map(tally, pairs[::2], pairs[1::2])
        assert decides
        alone = stages[-1] if is_read_alone(rule) else None
        stability = rule.evidence.stability if rule.evidence else None
        yield Evidence(decides, alone, shares, _changes(rule, stages), seal, stability)


def _shares(output: Output, rules: tuple[Rule, ...], sums: list[list[float]]) -> list[Shares]:
    if not (classes := _classes(output)):
        return [()] * len(rules)
    weights = np.array([each[-len(classes) :] for each in sums])
    return class_shares(classes, weights, [int(each[0]) for each in sums], [class_of(rule, classes) for rule in rules])


def counted_changes(scored: ScoredOutput, rule: Rule) -> tuple[Change, ...]:
    """One rule's steps, counted on a trial of a rulebase `with_dropped_inputs`."""
    return _changes(rule, scored.alone_by_stage(rule, _stages(rule)))


def _changes(rule: Rule, stages: Iterable[Tally | None]) -> tuple[Change, ...]:
    return tuple(
        replace(step.change, before=before, after=after) if before and after else step.change
        for step, (before, after) in zip(simplifications(rule), pairwise(stages), strict=True)
    )


def _tally(kind: str, cases: float, total: float) -> Tally | None:
    if isnan(cases):
        return None
    tally = KINDS[kind].tally(int(cases), total)
    return tally if tally.error is None else replace(tally, error=float(f"{tally.error:.4g}"))


def class_shares(
    classes: tuple[str, ...], weights: NDArray[np.float64], cases: Sequence[int], conclusions: Sequence[int]
) -> list[Shares]:
    """The shares of each rule (a row of `weights`), after adding one case that is spread like the whole table."""
    counts = weights * (sum(cases) / (weights.sum() or 1))
    overall = counts.sum(axis=0) + 1 / len(classes)
    return [
        _rounded(classes, *_smoothed(row, overall / overall.sum(), conclusion), count)
        for row, count, conclusion in zip(counts, cases, conclusions, strict=True)
    ]


def _smoothed(counts: NDArray[Any], overall: NDArray[Any], conclusion: int) -> tuple[NDArray[Any], int | None]:
    """The shares, and the conclusion if it has to lead them: smoothing must not overturn a most common class."""
    smoothed, leads = counts + overall, counts[conclusion] >= counts.max() * (1 - 1e-9)
    if leads:
        smoothed[conclusion] = smoothed.max()
    return smoothed / smoothed.sum(), conclusion if leads else None


def _rounded(classes: tuple[str, ...], shares: NDArray[Any], leader: int | None, cases: int) -> Shares:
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
