"""What to check before learned rules are used."""

from collections.abc import Iterator

from rulegen.cli.reports.training import data_cautions
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import ClassScores, Scores
from rulegen.evaluation.trial import ScoredRisk, Trial
from rulegen.evaluation.wording import counts_text, percent
from rulegen.learning.objectives.risk import Risk
from rulegen.learning.preparation import Job
from rulegen.learning.studies import Study
from rulegen.model.text import plural
from rulegen.statistics.estimates import wilson

MOST_UNANSWERED = 0.1  # of the cases, without a caution


def cautions_of(found: Study, trial: Trial) -> list[str]:
    return [
        *_chance_cautions(found),
        *_unanswered_cautions(found.job, trial),
        *data_cautions(found.job),
        *found.cautions,
    ]


def _chance_cautions(found: Study) -> Iterator[str]:
    if found.held_out is None or not found.rulebase.inputs:
        return
    scores = found.held_out.scores
    options = found.job.options
    gives_up_accuracy = isinstance(scores, ClassScores) and (
        options.balance or options.error_cost or options.sensitivity
    )
    if not gives_up_accuracy and not _beats_a_constant(scores):
        yield "The held-out figures are not clearly better than one conclusion for all, so the rules may be chance."


def _unanswered_cautions(job: Job, trial: Trial) -> Iterator[str]:
    """By the finished rules, which may need other inputs than those of the folds did."""
    scored = trial.scored[job.objective.risk_name if isinstance(job.objective, Risk) else job.target]
    cases = int(scored.known.sum())
    unanswered = int((scored.known & ~scored.answered).sum())
    contrast = _contrast_of_unanswered(scored) if isinstance(scored, ScoredRisk) and unanswered else ""
    if unanswered > MOST_UNANSWERED * cases or contrast:
        count = f"{unanswered:,} of {plural(cases, 'case')} ({percent(unanswered / cases)}) get no answer"
        advice = (
            "If a blank is itself a finding, name the input with --informative-missing. "
            "If it will often be blank in use for no such reason, leave it out with --ignore."
        )
        yield f"{count}, for want of {counts_text(scored.needs)}. {contrast}{advice}" if scored.needs else f"{count}."


def _contrast_of_unanswered(risk: ScoredRisk) -> str:
    """A sentence, if the event is plainly commoner or rarer among the cases that get no answer."""
    events = [risk.truth[risk.known & rows] for rows in (~risk.answered, risk.answered)]
    if risk.horizon is not None or not all(map(len, events)):
        return ""
    intervals = sorted(wilson(each.sum(), len(each)) for each in events)
    if intervals[0][1] >= intervals[1][0]:
        return ""
    unanswered, answered = (percent(each.mean(), 0) for each in events)
    return f"{unanswered} of them had the event, against {answered} of the others. "


def _beats_a_constant(scores: Scores | RiskScores) -> bool:
    if isinstance(scores, RiskScores):
        return scores.concordance is not None and scores.concordance.interval[0] > 0.5
    if isinstance(scores, ClassScores):
        return scores.accuracy.interval[0] > (scores.commonest.value or 0)
    return (scores.fit.r2 or 0) > 0
