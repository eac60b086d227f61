"""Cross-validation, in random folds or a centre at a time."""

from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import DataError
from rulegen.evaluation.subgroups import scored_groups, subgroup_rows
from rulegen.learning.data.folds import Fold, random_folds
from rulegen.learning.data.sampling import random_stream
from rulegen.learning.fitting import Fitted, fit, fits
from rulegen.learning.kernels import Array
from rulegen.learning.preparation import Job
from rulegen.model import Rulebase, names_read
from rulegen.model.text import plural
from rulegen.outcomes import Predictions, Scores
from rulegen.report.parts import EVERYTHING
from rulegen.report.performance import Centres

USUAL_FOLDS = 5
MANY_ROWS = 20_000  # with more, one fold held out is precise enough
MOST_SIDE_BY_SIDE = 100_000  # rows; with more, one fit keeps the cores busy, and two would take twice the memory
MOST_CENTRE_FOLDS = 30  # more centres are dealt into so many, to bound the time


@dataclass(frozen=True)
class HeldOut:
    """How rules did on cases that they were not learned from."""

    scores: Scores
    rulebases: tuple[Rulebase, ...]  # those that earned the scores, without evidence
    latest: str | None = None  # the date by which the latest rows were held out, if they were
    centres: Centres | None = None  # if those were held out

    @property
    def folds(self) -> int:
        """1 for a single hold-out."""
        return len(self.rulebases)

    @property
    def method(self) -> str:
        if self.centres:
            how = "each" if self.folds == len(self.centres.each.groups) else f"{self.folds} sets of"
            return f"holding out {how} {self.centres.each.by} in turn"
        if self.folds > 1:
            return f"{self.folds}-fold cross-validation"
        rows = plural(self.scores.cases, "row")
        return f"the latest {rows} by {self.latest}" if self.latest else f"{rows} held out"


def held_out(job: Job, saved: Rulebase | None = None) -> HeldOut | None:
    """Each fold's cases, run through the rules that the other rows gave. `None` if there is but one case or group."""
    folds = folds_for(job)
    return _scored(job, folds, _fits_to(job, folds), saved) if folds else None


def fitted_and_held_out(job: Job) -> tuple[Fitted, HeldOut | None]:
    """The fit to all the rows, and its `held_out`. That fit shares the cores with those of the folds."""
    folds = folds_for(job)
    if not folds or len(job.data) > MOST_SIDE_BY_SIDE:
        fitted = fit(job)
        return fitted, held_out(job, fitted.rulebase)
    fitted, *others = fits(job, [None, *(fold.training for fold in folds)], "Learning, and testing on held-out cases")
    return fitted, _scored(job, folds, others, fitted.rulebase)


def _fits_to(job: Job, folds: list[Fold]) -> list[Fitted]:
    return fits(job, [fold.training for fold in folds], "Testing on held-out cases")


def _scored(job: Job, folds: list[Fold], fitted: list[Fitted], saved: Rulebase | None) -> HeldOut:
    rulebases, rows, predictions = _tried(job, folds, fitted)
    if saved and job.objective.cut:
        predictions = _cut_as(job.predictions(saved, np.any([fold.held_out for fold in folds], axis=0)), predictions)
    return HeldOut(job.outcomes.at(rows).scores(predictions), rulebases, folds[0].date)


def _cut_as(saved: Predictions, held_out: Predictions) -> Predictions:
    """The held-out risks, cut so as to flag as many cases as the saved rules do.

    A cut falls between whole totals, so the folds' own may lie well to one side of the one that will be used.
    """
    if saved.flagged is None:
        return held_out
    ties_broken = random_stream().random(len(held_out.guess))
    flagged = np.zeros(len(ties_broken), bool)
    flagged[np.lexsort((ties_broken, -held_out.guess))[: saved.flagged.sum()]] = True
    return replace(held_out, flagged=flagged)


def _tried(job: Job, folds: list[Fold], fitted: list[Fitted]) -> tuple[tuple[Rulebase, ...], Array, Predictions]:
    """Each fold's rules; and the places of the held-out rows, with what their fold's rules make of them."""
    rulebases = tuple(each.rulebase for each in fitted)
    parts = [job.predictions(rulebase, fold.held_out) for rulebase, fold in zip(rulebases, folds, strict=True)]
    return rulebases, np.concatenate([np.flatnonzero(fold.held_out) for fold in folds]), Predictions.joined(parts)


def has_rules(rulebase: Rulebase, job: Job) -> bool:
    """Whether anything was learned beyond one conclusion for all, and what was kept."""
    output = job.objective.learned_output(job.form)
    kept = {rule.id for rule in job.kept.rules}
    return any(names_read(rule) for rule in rulebase.rules_for[output] if rule.id not in kept)


def folds_for(job: Job) -> list[Fold]:
    if job.latest_rows:
        return [job.latest_rows]
    folds = random_folds(job.data, job.options.folds or USUAL_FOLDS)
    needs_every_event = job.options.sensitivity or job.form == "checklist"
    return folds[:1] if len(job.data) > MANY_ROWS and not needs_every_event else folds


def centre_folds(job: Job, centre: str) -> list[Fold]:
    """A fold for each centre. A patient who was seen there is not learned from, even if seen elsewhere too."""
    centres = sorted(subgroup_rows(job.frame[centre], job.outcomes, least=1).values(), key=len, reverse=True)
    folds = []
    for first in range(min(len(centres), MOST_CENTRE_FOLDS)):
        held_out = np.zeros(len(job.frame), bool)
        held_out[np.concatenate(centres[first::MOST_CENTRE_FOLDS])] = True
        folds.append(Fold(~np.isin(job.data.groups, job.data.groups[held_out]), held_out))
    if not all(fold.training.any() for fold in folds):
        raise DataError(f"--centre needs two centres with cases of their own, and {centre!r} has one. Leave it out.")
    return folds


def across_centres(job: Job, centre: str) -> HeldOut:
    """Each centre's cases, run through the rules that the other centres gave."""
    folds = centre_folds(job, centre)
    rulebases, rows, predictions = _tried(job, folds, _fits_to(job, folds))
    outcomes = job.outcomes.at(rows)
    groups = subgroup_rows(job.frame[centre][rows], outcomes, least=1)
    centres = Centres.of(scored_groups(centre, groups, outcomes, predictions, EVERYTHING))
    return HeldOut(outcomes.scores(predictions), rulebases, centres=centres)
