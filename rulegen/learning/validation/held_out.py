"""Cross-validation."""

from dataclasses import dataclass

import numpy as np

from rulegen.learning.data.folds import Fold, random_folds
from rulegen.learning.fitting import fit
from rulegen.learning.preparation import Job
from rulegen.learning.threads import in_parallel
from rulegen.model import Rulebase
from rulegen.outcomes import Predictions, Scores

USUAL_FOLDS = 5
MANY_CLASSES = 100  # with more, each fit takes too much memory for several to run at once
MANY_ROWS = 20_000  # with more, one fold held out is precise enough


@dataclass(frozen=True)
class HeldOut:
    """How rules did on cases that they were not learned from."""

    scores: Scores
    rulebases: tuple[Rulebase, ...]  # those that earned the scores, without evidence
    latest: str | None = None  # the date by which the latest rows were held out, if they were

    @property
    def folds(self) -> int:
        """1 for a single hold-out."""
        return len(self.rulebases)


def held_out(job: Job) -> HeldOut | None:
    """Each fold's cases, run through the rules that the other rows gave. `None` if there is but one case or group."""
    folds = folds_for(job)
    if not folds:
        return None

    def trial(fold: Fold) -> tuple[Rulebase, Predictions]:
        rulebase = fit(job, fold.training).rulebase
        return rulebase, job.predictions(rulebase, fold.held_out)

    outcomes = job.outcomes.at(np.concatenate([np.flatnonzero(fold.held_out) for fold in folds]))
    fit_side_by_side = len(folds) > 1 and len(job.objective.classes) <= MANY_CLASSES
    rulebases, parts = zip(*in_parallel(trial, folds, worth_it=fit_side_by_side), strict=True)
    return HeldOut(outcomes.scores(Predictions.joined(parts)), rulebases, folds[0].date)


def folds_for(job: Job) -> list[Fold]:
    if job.latest_rows:
        return [job.latest_rows]
    folds = random_folds(job.data, job.options.folds or USUAL_FOLDS)
    once = len(job.data) > MANY_ROWS and not job.options.sensitivity  # which needs every rare event
    return folds[:1] if once else folds
