"""Finding the cost of a missed case at which class rules reach a sensitivity."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

from rulegen.errors import DataError
from rulegen.learning.fitting import Fitted, fit
from rulegen.learning.objectives.classes import Classes, class_place
from rulegen.learning.preparation import Job
from rulegen.learning.validation.held_out import HeldOut, has_rules, held_out
from rulegen.outcomes.classes import ClassScore, ClassScores
from rulegen.report.wording import attained, percent, share_text
from rulegen.statistics import Z_95, Share

MOST_DOUBLINGS = 12
HALVINGS = 2
BUDGET_SLACK = 0.25  # of the budget, either way


class CostTrial(NamedTuple):
    job: Job  # with the cost that was tried
    held_out: HeldOut
    score: ClassScore  # of the class that is sought


class Settled(NamedTuple):
    """A job whose costs are settled, and its rules. There are scores or cautions if the costs had to be sought."""

    job: Job
    fitted: Fitted
    held_out: HeldOut | None
    cautions: list[str]


def for_sensitivity(job: Job, objective: Classes) -> Settled:
    """The costs that gave the best specificity at the wanted sensitivity.

    Scores speak only for rules like those that earned them. So a cost is passed over if it gives rules on some of
    the rows, and on others one conclusion for all.
    """
    ((name, wanted),) = job.options.sensitivity.items()

    def merit(trial: CostTrial) -> tuple[float, ...]:
        score = trial.score
        return min(score.sensitivity.value or 0, wanted), score.specificity.count, score.sensitivity.count

    best, *others = sorted(_trials(job, objective, name, wanted), key=merit, reverse=True)
    for trial in (best, *others):
        if merit(trial)[0] < merit(best)[0]:
            break
        fitted = fit(trial.job)
        if len({has_rules(each, job) for each in (fitted.rulebase, *trial.held_out.rulebases)}) == 1:
            cautions = sensitivity_cautions(trial.score.name, trial.score.sensitivity, wanted)
            if not fitted.paths:
                cautions.append(f"No condition helps to find {name}, so every case gets the same conclusion.")
            return Settled(trial.job, fitted, trial.held_out, cautions)
    caution = (
        f"No sensitivity can be given for {name}: parts of the table gave rules and others gave none, "
        "so the held-out scores would not be those of this rulebase. It needs more cases or better inputs."
    )
    return Settled(best.job, fit(best.job), None, [caution])


def _trials(job: Job, objective: Classes, name: str, wanted: float) -> list[CostTrial]:
    """Double or halve the cost of missing the class until held-out folds cross the sensitivity, then bisect."""
    place = class_place(name, objective.classes, "--sensitivity")
    trials = []

    def reaches(doublings: float) -> bool:
        job.options.progress(f"Trying a missed case of {name} at {2**doublings:.3g} times the cost of a false alarm")
        costed = replace(job, objective=objective.with_cost_of_missing(place, 2**doublings))
        if len(objective.classes) < 2 or (trial := held_out(costed)) is None:
            raise DataError("--sensitivity needs two classes, and cases to hold out. Use a larger table.")
        assert isinstance(trial.scores, ClassScores)
        score = trial.scores.classes[place]
        trials.append(CostTrial(costed, trial, score))
        return (score.sensitivity.value or 0) >= wanted

    step = -1.0 if reaches(0) else 1.0
    crossing = next((step * n for n in range(1, MOST_DOUBLINGS + 1) if reaches(step * n) == (step > 0)), None)
    if crossing is not None:
        crossing -= step / 2
        for halving in range(2, 2 + HALVINGS):
            crossing += (-1 if reaches(crossing) else 1) / 2**halving
    return trials


def cut_cautions(job: Job, trial: HeldOut | None) -> list[str]:
    """Whether the cut of a risk, or a checklist, keeps on held-out cases the share that it was set for."""
    if (cut := job.objective.cut) is None:
        return []
    if not (trial and (found := trial.scores.at_the_cut())):
        is_rule_out = job.form == "checklist"
        return _too_few(cut.event, int(job.data.outcome.sum()), cut.sensitivity or 1) if is_rule_out else []
    if cut.budget and abs((found.flagged.value or 0) / cut.budget - 1) > BUDGET_SLACK:
        return [f"The budget is {percent(cut.budget)}, but of held-out cases {share_text(found.flagged)} were flagged."]
    if cut.precision and (precision := found.positive_predictive_value.value or 0) < cut.precision:
        result = f"It was {share_text(found.positive_predictive_value)}." if precision else "No event was flagged."
        return [f"Held-out cases did not reach a precision of {percent(cut.precision)}. {result}"]
    if cut.specificity:
        return sensitivity_cautions(cut.other, found.specificity, cut.specificity)
    return sensitivity_cautions(cut.event, found.sensitivity, cut.sensitivity) if cut.sensitivity else []


def _too_few(name: str, events: int, wanted: float) -> list[str]:
    if wanted == 1 or events >= (needed := ceil(Z_95**2 * wanted / (1 - wanted))):
        return []
    aim = f"a sensitivity of {percent(wanted)} for {name}"
    return [f"There are too few events to show {aim}: {events:,}, where even with none missed it takes {needed:,}."]


def sensitivity_cautions(name: str, found: Share, wanted: float) -> list[str]:
    aim = f"a sensitivity of {percent(wanted)} for {name}"
    too_few = _too_few(name, found.cases, wanted)
    if (found.value or 0) < wanted:
        return [f"No rules reached {aim} on held-out cases. The best was {share_text(found)}.", *too_few]
    if wanted == 1:
        return [f"No number of cases can show {aim}: these allow as little as {percent(found.interval[0])}."]
    if too_few:
        return too_few
    if found.interval[0] < wanted:
        return [f"Held-out cases reached {aim}, but chance allows as little as {attained(found.interval[0])}."]
    return []
