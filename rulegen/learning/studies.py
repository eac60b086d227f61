"""`learn` and `study`: the whole path from a table to a rulebase."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rulegen.evaluation.metrics import OutputScores, scores_by_output
from rulegen.evaluation.seen import with_seen
from rulegen.evaluation.trial import ScoredOutput, Trial
from rulegen.learning.fitting import Fitted, evidenced, fit
from rulegen.learning.objectives.base import CardObjective
from rulegen.learning.objectives.classes import Classes
from rulegen.learning.options import Options
from rulegen.learning.options.signatures import takes
from rulegen.learning.preparation import Job, prepare
from rulegen.learning.preparation.keeping import size_of
from rulegen.learning.threads import one_blas_thread
from rulegen.learning.validation.blanks import BlankHint, blank_hint
from rulegen.learning.validation.checklists import held_out_catches
from rulegen.learning.validation.dates import untried_date, with_date_tried
from rulegen.learning.validation.handover import checked_on_own_rows, unlike_its_folds, with_history
from rulegen.learning.validation.held_out import HeldOut, across_centres, fitted_and_held_out, held_out
from rulegen.learning.validation.sensitivity import Settled, cut_cautions, for_sensitivity
from rulegen.learning.validation.sizes import Size, size_table
from rulegen.learning.validation.stability import with_stability
from rulegen.learning.validation.task import with_task_chosen
from rulegen.learning.validation.yardstick import yardstick
from rulegen.model import Rulebase
from rulegen.model.text import plural
from rulegen.outcomes import StudyQuestion
from rulegen.outcomes.checklists import RuleCatch
from rulegen.report.cautions import leak_cautions
from rulegen.report.html import Reported
from rulegen.report.learning import learning_report
from rulegen.report.parts import Part
from rulegen.statistics import Estimate


@dataclass(frozen=True, repr=False)
class Study(Reported):
    """A learned rulebase, with what was found on the way. `held_out` and `sizes` are there only if asked for."""

    rulebase: Rulebase
    held_out: HeldOut | None
    sizes: tuple[Size, ...]
    cautions: tuple[str, ...]
    job: Job
    fitted: Fitted
    reason: str | None = None  # why a risk or classes were learned, where that was left open
    teacher: Estimate | None = None  # the held-out AUC or Harrell's C of a complex model
    urgent: tuple[str, ...] = ()  # the cautions that come first of all: a leak, or a failed check of the rules
    stability: dict[str, float] = field(default_factory=dict)  # the share of resamples that chose each input again
    blank_hint: BlankHint | None = None  # where informative blanks would help a card
    held_out_rules: tuple[RuleCatch, ...] = ()  # of a checklist

    def __repr__(self) -> str:
        rules, conditions = self.size
        held_out = f"; held out: {self.held_out.scores.brief}" if self.held_out else ""
        return f"<Study of {self.job.target}: {plural(rules, 'rule')}, {plural(conditions, 'condition')}{held_out}>"

    def report(self) -> Iterator[Part]:
        return learning_report(self)

    @property
    def size(self) -> tuple[int, int]:
        """The rules and the conditions."""
        return size_of(self.rulebase, self.job.target)

    @cached_property
    def main(self) -> ScoredOutput:
        """The output that answers the question, run on the rows that were learned from."""
        asked = self.job.question
        question = StudyQuestion(prevalence=asked.prevalence, weight=asked.weight, group=asked.group, is_part=True)
        return Trial(self.rulebase, self.job.frame, question).scored[self.job.objective.main_output]

    @cached_property
    def training(self) -> dict[str, OutputScores]:
        """Each output's figures on those rows."""
        return scores_by_output(self.main.trial)


@takes(Options)
def learn(data: object, options: Options) -> Rulebase:
    """Learn rules for the `target` column of `data`: a path, or a polars, pandas, Arrow or Spark table.

    Cautions come as warnings. The options from `missing` to `dates` are those of `read_table`.
    """
    return with_warnings(_study(data, options))


@takes(Options)
def study(data: object, options: Options) -> Study:
    """As `learn`, but also returns the cautions, and the scores that `folds=5` or `sizes=True` ask for."""
    return _study(data, options)


def _study(data: object, options: Options) -> Study:
    if type(data).__module__.startswith("pyspark"):
        return _study_on_spark(data, options)
    return study_of(prepare(data, options))


def with_warnings(found: Study) -> Rulebase:
    """The rulebase, with its cautions as warnings."""
    for caution in found.cautions:
        warnings.warn(caution, stacklevel=4)
    return found.rulebase


def study_of(job: Job) -> Study:
    """Fit the rules, validate them if that is asked for, and count their evidence."""
    with one_blas_thread:
        return _study_of(job)


def _study_of(job: Job) -> Study:
    options = job.options
    options.progress(f"Learning from {len(job.frame):,} rows")
    (job, fitted, trial, cautions), reason = _settled(job)
    if options.centre is not None:
        trial = across_centres(job, options.centre)
    sizes = size_table(job, fitted.rulebase, trial.scores) if trial and options.sizes else ()
    if trial and (unlike := unlike_its_folds(job, fitted.rulebase, trial)):
        trial, cautions = None, [*cautions, unlike]
    cautions += cut_cautions(job, trial) + _broken_examples(fitted.rulebase)
    job = replace(job, notes=(*job.notes, *fitted.notes))
    checked = checked_on_own_rows(job, fitted.rulebase, trial)
    rulebase = with_history(evidenced(fitted.rulebase, job), job, None if checked.shortfall else trial)
    urgent = (*leak_cautions(job, rulebase), *checked.failures)
    cautions = [*urgent, *job.cautions, *fitted.cautions, *checked.cautions, *cautions]
    found = Study(rulebase, trial, sizes, tuple(cautions), job, fitted, reason, urgent=urgent)
    if trial and job.form == "checklist":
        return replace(found, held_out_rules=held_out_catches(job, rulebase, trial))
    return _with_risk_figures(found, trial) if trial and isinstance(job.objective, CardObjective) else found


def _with_risk_figures(found: Study, trial: HeldOut) -> Study:
    rulebase, stability = with_stability(found.rulebase, found.job)
    is_like_for_like = not (trial.centres or trial.latest)  # the complex model has random folds
    teacher = yardstick(found.job, found.fitted.teacher) if is_like_for_like else None
    hint = blank_hint(found.job, rulebase)
    return replace(found, rulebase=rulebase, stability=stability, teacher=teacher, blank_hint=hint)


def _settled(job: Job) -> tuple[Settled, str | None]:
    """Choose the task, and fit and test the rules. If they use a calendar date, try it on the latest rows, and restart.

    Also returns the reason for the task, where that was left open.
    """
    job, fitted, trial, reason = with_task_chosen(job)
    if job.options.sensitivity and isinstance(job.objective, Classes):
        settled = for_sensitivity(job, job.objective)
    elif job.options.centre is not None or not (job.options.folds or job.options.sizes):
        settled = Settled(job, fitted or fit(job), None, [])
    elif fitted:
        settled = Settled(job, fitted, trial or held_out(job, fitted.rulebase), [])
    else:
        settled = Settled(job, *fitted_and_held_out(job), [])
    if date := untried_date(job, settled.fitted.rulebase):
        settled, later_reason = _settled(with_date_tried(job, date))
        return settled, later_reason or reason
    return settled, reason


def _broken_examples(rulebase: Rulebase) -> list[str]:
    if not rulebase.examples:
        return []
    from rulegen.checks.check import check

    return [f"The kept {finding.message}." for finding in check(rulebase) if finding.kind == "example"]


def _study_on_spark(frame: Any, options: Options) -> Study:
    """Learn from a sample, and count the evidence on all the rows."""
    from rulegen.learning import spark

    found = _study(*spark.weighted_sample(frame, options))
    rulebase = with_seen(found.rulebase, found.job.frame, found.job.group, found.job.data.weight)
    rulebase = replace(rulebase, origin=None)  # the sample's fingerprint would not be the table's
    experts_inputs = [each.name for each in found.job.kept.inputs]
    return replace(found, rulebase=spark.with_evidence(rulebase, frame, fixed=experts_inputs))
