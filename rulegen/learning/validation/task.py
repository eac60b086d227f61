"""Choosing between class rules and a risk, for two classes where the user has not."""

from dataclasses import replace

import numpy as np

from rulegen.learning.fitting import Fitted, fit
from rulegen.learning.objectives.base import dataset_of
from rulegen.learning.objectives.choice import choose_objective
from rulegen.learning.objectives.classes import Classes
from rulegen.learning.preparation import Job
from rulegen.learning.validation.held_out import MANY_ROWS, USUAL_FOLDS, HeldOut, held_out
from rulegen.outcomes.classes import ClassScores
from rulegen.report.wording import percent

MOST_MISSED = 1 / 3  # of the rarer class
FEWEST_ROWS = 30  # a smaller table is an exercise or a specification, and no sample from which to estimate a risk
FEWEST_HELD_OUT = 20  # cases of the rarer class; the share missed of fewer is mostly luck
SURELY_FEW = 0.1  # rules that miss less than this of their own cases do not miss a third of others


def with_task_chosen(job: Job) -> tuple[Job, Fitted | None, HeldOut | None, str | None]:
    """The job, as a risk if class rules would miss too much; those rules and any trial, if still its own; the reason.

    The costs of errors play no part, so that adding one moves a cut and does not change the task.
    """
    objective = job.objective
    options = job.options
    left_open = (
        options.task is None and options.selects and not (options.first or options.criterion or job.kept.outputs)
    )
    if not (
        left_open and isinstance(objective, Classes) and len(objective.classes) == 2 and len(job.data) >= FEWEST_ROWS
    ):
        return job, None, None, None
    plain_options = replace(options, sensitivity={}, folds=USUAL_FOLDS, max_rules=None, max_conditions=None)
    plain = replace(job, objective=replace(objective, costs=None), options=plain_options)
    fitted = fit(plain)
    rarer = int(np.bincount(job.data.outcome, job.data.weight).argmin())
    missed, trial = _share_missed(plain, fitted, rarer)
    finding = f"class rules miss {percent(missed, 0)} of the cases where {job.target} = {objective.classes[rarer]}"
    if missed > MOST_MISSED:
        reason = f"A risk was learned, because {finding}. For class rules, add --task classification."
        return _as_risk(job), None, None, reason
    reason = f"Classes were learned, because {finding}, which is no more than a third. For a risk, add --task risk."
    is_own = objective.costs is None and not (options.sensitivity or options.max_rules or options.max_conditions)
    return job, fitted if is_own else None, trial if is_own and options.folds == USUAL_FOLDS else None, reason


def _share_missed(job: Job, fitted: Fitted, place: int) -> tuple[float, HeldOut | None]:
    """The share of a class that rules miss in their own cases or, if that leaves doubt, in a trial, given too."""
    cases = job.data.outcome == place
    wrong = job.predictions(fitted.rulebase, cases).guess != place
    missed = float(np.average(wrong, weights=job.data.weight[cases]))
    if SURELY_FEW < missed <= MOST_MISSED and cases.sum() >= FEWEST_HELD_OUT and len(job.data) <= MANY_ROWS:
        trial = held_out(job)
        if trial and isinstance(trial.scores, ClassScores):
            return 1 - (trial.scores.classes[place].sensitivity.value or 0), trial
    return missed, None


def _as_risk(job: Job) -> Job:
    options = replace(job.options, task="risk")
    chosen = choose_objective(job.frame, job.table, replace(job.question, classes=()), options, job.kept)
    data = replace(dataset_of(chosen.outcomes), columns=job.data.columns)
    cautions = (*job.cautions, *chosen.objective.cautions(data))
    job = replace(job, question=chosen.outcomes.question, objective=chosen.objective, form=chosen.form)
    return replace(job, options=options, data=data, cautions=cautions)
