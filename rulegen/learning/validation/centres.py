"""Holding out one centre at a time, which shows what to expect at a centre that gave no cases."""

import numpy as np

from rulegen.errors import DataError
from rulegen.evaluation.subgroups import scored_groups, subgroup_rows
from rulegen.learning.data.folds import Fold
from rulegen.learning.preparation import Job
from rulegen.learning.validation.held_out import HeldOut, tried_on
from rulegen.report.parts import EVERYTHING
from rulegen.report.performance import Centres

MOST_FOLDS = 30  # more centres are dealt into so many, to bound the time


def centre_folds(job: Job, centre: str) -> list[Fold]:
    """A fold for each centre. A patient who was seen there is not learned from, even if seen elsewhere too."""
    centres = sorted(subgroup_rows(job.frame[centre], job.outcomes, least=1).values(), key=len, reverse=True)
    folds = []
    for first in range(min(len(centres), MOST_FOLDS)):
        held_out = np.zeros(len(job.frame), bool)
        held_out[np.concatenate(centres[first::MOST_FOLDS])] = True
        folds.append(Fold(~np.isin(job.data.groups, job.data.groups[held_out]), held_out))
    if not all(fold.training.any() for fold in folds):
        raise DataError(f"--centre needs two centres with cases of their own, and {centre!r} has one. Leave it out.")
    return folds


def across_centres(job: Job, centre: str) -> HeldOut:
    """Each centre's cases, run through the rules that the other centres gave."""
    folds = centre_folds(job, centre)
    job.options.progress(f"Holding out each {centre} in turn")
    rulebases, rows, predictions = tried_on(job, folds)
    outcomes = job.outcomes.at(rows)
    groups = subgroup_rows(job.frame[centre][rows], outcomes, least=1)
    centres = Centres.of(scored_groups(centre, groups, outcomes, predictions, EVERYTHING))
    return HeldOut(outcomes.scores(predictions), rulebases, centres=centres)
