"""How well a complex model of all the inputs ranks unseen cases, to show what the rules' simplicity costs."""

import numpy as np

from rulegen.learning.data.binning import bin_columns
from rulegen.learning.data.learned import TeacherPredictions
from rulegen.learning.data.sampling import resolution_of, strata_of, stratified_rows
from rulegen.learning.objectives.newton import independent
from rulegen.learning.objectives.risk import RiskObjective
from rulegen.learning.preparation import Job
from rulegen.learning.teachers.base import TeacherFolds
from rulegen.learning.teachers.boosting import boosted_fits
from rulegen.learning.validation.held_out import MANY_ROWS, USUAL_FOLDS
from rulegen.statistics import Estimate, concordance

DEPTH = 9
SHARE_TRIED = 0.5  # of the columns, at each split
BINS = 200
MOST_CATEGORIES = 32  # a deep tree would split more to fit any luck


def yardstick(job: Job, teacher: TeacherPredictions | None) -> Estimate | None:
    """The held-out AUC or Harrell's C of the teacher or of deep boosted trees, whichever is better.

    The teacher is kept as smooth as the rules that it teaches, so it misses what hangs on several inputs at once.
    """
    if teacher is None or not isinstance(job.objective, RiskObjective):
        return None
    found = (concordance(*each) for each in (teacher, _deep_trees(job, job.objective)) if each)
    return max(filter(None, found), key=lambda each: each.value, default=None)


def _deep_trees(job: Job, objective: RiskObjective) -> TeacherPredictions | None:
    rows, chances = stratified_rows(strata_of(job.data, objective.is_discrete), MANY_ROWS)
    sample = job.data.at(rows).weighted(job.data.weight[rows] / chances)
    data = independent(objective.loss, objective.with_exposure(sample))
    binned = bin_columns(data.columns, BINS, resolution_of(data, objective.is_discrete)).in_canonical_order()
    sizes = enumerate(binning.size for binning in binned.binnings)
    kept = [place for place, size in sizes if size > 2 and (size <= MOST_CATEGORIES or not binned.unordered[place])]
    if not kept:
        return None
    folds = TeacherFolds(data, objective.loss, USUAL_FOLDS)
    start = np.full((len(folds.training), len(data)), objective.loss.intercept(data))
    fits = boosted_fits(folds, binned.keeping(kept), start, DEPTH, SHARE_TRIED)
    return TeacherPredictions(folds.held_out(fits), objective.cohort(data))
