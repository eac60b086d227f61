"""How much of a risk's rules is luck: what is chosen again when they are learned from part of the cases."""

from dataclasses import replace

import numpy as np

from rulegen.learning.data.sampling import random_stream
from rulegen.learning.fitting import Fitted, fits
from rulegen.learning.preparation import Job
from rulegen.model import Rule, Rulebase, names_read

# As many cases as a bootstrap draws, but each only once, since a teacher would hold out copies of its own rows.
SHARE = 0.632
RESAMPLES = 20
MANY_ROWS = 5000  # with more, there are half as many resamples
MOST_ROWS = 15_000  # in a resample, unless it needs more to hold:
FEWEST_EVENTS = 500


def with_stability(rulebase: Rulebase, job: Job) -> tuple[Rulebase, dict[str, float]]:
    """With the share of resamples that chose each learned item again; and the same for each of their inputs.

    An item counts as chosen again where one on the very same inputs is, whatever its thresholds and points.
    """
    own = _items(rulebase, job)
    if not own:
        return rulebase, {}
    resamples = [{frozenset(names_read(rule)) for rule in _items(each.rulebase, job)} for each in _resampled(job)]

    def share(chosen: list[bool]) -> float:
        return round(sum(chosen) / (len(chosen) or 1), 2)

    def marked(rule: Rule) -> Rule:
        if rule.evidence is None or rule not in own:
            return rule
        stability = share([frozenset(names_read(rule)) in chosen for chosen in resamples])
        return replace(rule, evidence=replace(rule.evidence, stability=stability))

    names = dict.fromkeys(name for rule in own for name in names_read(rule))
    by_input = {name: share([any(name in item for item in chosen) for chosen in resamples]) for name in names}
    return replace(rulebase, rules=tuple(map(marked, rulebase.rules))), by_input


def _resampled(job: Job) -> list[Fitted]:
    """The fit to each resample of whole groups."""
    data = job.data
    count = RESAMPLES if len(data) <= MANY_ROWS else RESAMPLES // 2
    share = min(SHARE, max(MOST_ROWS / len(data), FEWEST_EVENTS / max(data.outcome.sum(), 1)))
    draws = ((random_stream(1000 + at).random(data.groups.max() + 1) < share)[data.groups] for at in range(count))
    min_cases = job.options.min_cases and int(np.ceil(share * job.options.min_cases))
    job = replace(job, options=replace(job.options, min_cases=min_cases))
    return fits(job, [rows for rows in draws if rows.any()], "Learning again from resamples")


def _items(rulebase: Rulebase, job: Job) -> list[Rule]:
    kept = {rule.id for rule in job.kept.rules}
    rules = rulebase.rules_for[job.objective.learned_output(job.form)]
    return [rule for rule in rules if rule.id not in kept and not rule.is_otherwise]
