"""Rules on calendar dates. They can memorise the past, and every case that they are used on comes later."""

from dataclasses import replace

import numpy as np

from rulegen.advice.names import BIRTH
from rulegen.learning.data.columns import Column
from rulegen.learning.data.folds import latest_fold
from rulegen.learning.fitting import fit
from rulegen.learning.kernels import Array
from rulegen.learning.preparation import Job
from rulegen.learning.preparation.inputs import wanted_columns
from rulegen.model import Rulebase, names_in

CLEAR_HELP = 2  # standard errors
DAYS_OF_A_STUDY = 3650


def untried_date(job: Job, rulebase: Rulebase) -> str | None:
    """A calendar date or time that the learned rules test, and that has not been tried on the latest rows."""
    learned = [rule for rule in rulebase.rules if rule not in job.kept.rules]
    tested = {name for rule in learned for name in names_in(*rule.conditions)}
    dates = {each.name for each in job.data.columns if each.kind in ("date", "time") and not _tells_age(each)}
    return min(tested & dates - {*job.calendar}, default=None)


def _tells_age(dates: Column) -> bool:
    """Whether they are births that lie many years apart. Those of a study of the newborn are calendar dates."""
    is_birth = dates.kind == "date" and BIRTH.search(dates.name)
    return bool(is_birth and np.nanmax(dates.values) - np.nanmin(dates.values) > DAYS_OF_A_STUDY)


def with_date_tried(job: Job, name: str) -> Job:
    """The job with its latest rows held out from now on, and with the date only if it helps on them."""
    job.options.progress(f"Trying {name} on the latest rows")
    fold = latest_fold(job.data, name)
    job = replace(job, calendar=(*job.calendar, name))
    if fold is None:
        return job
    if job.latest_rows is None:
        job = replace(job, latest_rows=fold)
    if name in wanted_columns(job.options, job.kept):
        return job
    others = [column for column in job.data.columns if column.name != name or column.kind == "presence"]
    without = replace(job, data=replace(job.data, columns=others))

    def losses(tried: Job) -> Array:
        rulebase = fit(tried, fold.training).rulebase
        return job.objective.costed(job.outcomes.at(fold.held_out), job.predictions(rulebase, fold.held_out))

    saved = (losses(without) - losses(job)) * job.data.weight[fold.held_out]
    if saved.mean() > CLEAR_HELP * saved.std() / np.sqrt(len(saved)):
        return job
    reason = "did not help on the latest rows when rules on it were learned from the earlier ones (--type keeps it)"
    return replace(without, left_out=job.left_out | {name: reason})
