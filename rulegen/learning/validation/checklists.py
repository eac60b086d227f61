"""Held-out figures for each rule of a checklist.

The final rules were learned from every row. So each is stood in for by its like among the rules of each fold.
"""

from dataclasses import replace

import numpy as np

from rulegen.engine.table import TableEngine
from rulegen.learning.kernels import Array
from rulegen.learning.preparation import Job
from rulegen.learning.validation.held_out import HeldOut, centre_folds, folds_for
from rulegen.model import Rulebase
from rulegen.outcomes.checklists import ChecklistOutcomes, RuleCatch, each_and_others
from rulegen.outcomes.declared import checklist_rules

ALIKE = 0.5  # of the rows that either of two rules flags, the share that both must


def held_out_catches(job: Job, rulebase: Rulebase, trial: HeldOut) -> tuple[RuleCatch, ...]:
    """The figures of each rule that has its like in some fold."""
    outcomes = job.outcomes
    assert isinstance(outcomes, ChecklistOutcomes)
    splits = folds_for(job) if job.options.centre is None else centre_folds(job, job.options.centre)
    folds = list(zip(splits, (each_and_others(_flags(job, each)) for each in trial.rulebases), strict=True))
    catches = []
    for rule, own in zip(checklist_rules(rulebase, job.target), _flags(job, rulebase), strict=True):
        parts = []
        for fold, rules in folds:
            overlaps = [_overlap(own[fold.training], holds[fold.training]) for holds, _ in rules]
            if max(overlaps, default=0) >= ALIKE:
                holds, others_hold = rules[np.argmax(overlaps)]
                parts.append((np.flatnonzero(fold.held_out), holds[fold.held_out], others_hold[fold.held_out]))
        if parts:
            rows, holds, others_hold = map(np.concatenate, zip(*parts, strict=True))
            catches.append(replace(outcomes.at(rows).catch(rule, holds, others_hold), folds=len(parts)))
    return tuple(catches)


def _flags(job: Job, rulebase: Rulebase) -> list[Array]:
    decisions = TableEngine(rulebase).decide(job.frame)
    return [decisions.holds(rule.conditions) for rule in checklist_rules(rulebase, job.target)]


def _overlap(rows: Array, other_rows: Array) -> float:
    return float((rows & other_rows).sum() / ((rows | other_rows).sum() or 1))
