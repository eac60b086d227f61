"""What each limit on the conditions would cost in accuracy."""

from dataclasses import dataclass, replace

from rulegen.learning.fitting import fit
from rulegen.learning.preparation import Job
from rulegen.learning.preparation.keeping import size_of
from rulegen.learning.validation.held_out import held_out
from rulegen.model import Rulebase
from rulegen.outcomes import Scores

SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Size:
    """What `max_conditions` gives: the size learned from all rows, and the scores on held-out ones."""

    max_conditions: int | None
    rules: int
    conditions: int
    scores: Scores


def size_table(job: Job, rulebase: Rulebase, scores: Scores) -> tuple[Size, ...]:
    """The smaller sizes, and then that of the job's own `rulebase`, which earned these `scores`."""
    rules, conditions = size_of(rulebase, job.target)
    _, kept_conditions = size_of(job.kept, job.target)
    sizes = []
    for most in (most for most in SIZES if kept_conditions <= most < conditions):
        job.options.progress(f"Trying at most {most} conditions")
        limited = replace(job, options=replace(job.options, max_conditions=most))
        if trial := held_out(limited):
            sizes.append(Size(most, *size_of(fit(limited).rulebase, job.target), trial.scores))
    return (*sizes, Size(job.options.max_conditions, rules, conditions, scores))
