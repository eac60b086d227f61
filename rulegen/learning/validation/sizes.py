"""What each limit on the conditions, or on the rules of a checklist, would cost in accuracy."""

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
    """What the limits give: the size learned from all rows, and the scores on held-out ones."""

    max_conditions: int | None
    rules: int
    conditions: int
    scores: Scores
    max_rules: int | None = None


def size_table(job: Job, rulebase: Rulebase, scores: Scores) -> tuple[Size, ...]:
    """The smaller sizes, and then that of the job's own `rulebase`, which earned these `scores`."""
    rules, conditions = size_of(rulebase, job.target)
    kept_rules, kept_conditions = size_of(job.kept, job.target)
    options = job.options
    if job.form == "checklist":
        smaller = [replace(options, max_rules=most) for most in range(max(kept_rules, 1), rules)]
    else:
        smaller = [replace(options, max_conditions=most) for most in SIZES if kept_conditions <= most < conditions]
    sizes = []
    for number, limits in enumerate(smaller, 1):
        options.progress(f"Trying smaller size {number} of {len(smaller)}")
        limited = replace(job, options=limits)
        if trial := held_out(limited):
            size = size_of(fit(limited).rulebase, job.target)
            sizes.append(Size(limits.max_conditions, *size, trial.scores, limits.max_rules))
    return (*sizes, Size(options.max_conditions, rules, conditions, scores, options.max_rules))
