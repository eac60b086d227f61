"""What to check before learned rules are used."""

from __future__ import annotations

from collections.abc import Iterator
from shlex import quote
from typing import TYPE_CHECKING

from rulegen.model import Rulebase
from rulegen.model.text import plural
from rulegen.report.wording import counts_text, percent
from rulegen.tables.guards import giveaway_columns, holds_years, oddities

if TYPE_CHECKING:
    from rulegen.evaluation.trial import ScoredOutput
    from rulegen.learning.preparation import Job
    from rulegen.learning.studies import Study

MOST_UNANSWERED = 0.1  # of the cases, without a caution


def cautions_of(found: Study) -> list[str]:
    """All the cautions on a study: the urgent ones, those that only a summary looks for, then the learner's."""
    hint = [str(found.blank_hint)] if found.blank_hint else []
    unanswered = _unanswered_cautions(found.main, is_hinted=bool(hint))
    own = [*_chance_cautions(found), *unanswered, *hint, *_year_cautions(found), *_table_cautions(found.job)]
    return list(dict.fromkeys([*found.urgent, *own, *found.cautions]))


def leak_cautions(job: Job, rulebase: Rulebase) -> list[str]:
    """One for each input of the rules that may be known only once the outcome is."""
    behind = rulebase.behind(job.objective.main_output)
    inputs = job.frame.drop(name for name in job.left_out if name not in behind)
    used = [name for name in inputs.columns if name in behind and name != job.target]
    # Looking at the few that are used is quick, and clears nearly every rulebase.
    found = giveaway_columns(inputs, job.target) if giveaway_columns(inputs[[*used, job.target]], job.target) else {}
    found |= {name: f"{found[name]}. It {reason}" if name in found else reason for name, reason in job.suspects.items()}
    advice = "If it is not known beforehand, leave it out with --ignore"
    return [f"{name} {found[name].rstrip('.')}. {advice} {quote(name)}." for name in found if name in used]


def _chance_cautions(found: Study) -> Iterator[str]:
    if found.held_out is None or not found.rulebase.inputs:
        return
    options = found.job.options
    has_costs = bool(options.balance or options.error_cost or options.sensitivity)
    if found.held_out.scores.may_be_chance(has_costs):
        yield "The held-out figures are not clearly better than one conclusion for all, so the rules may be chance."


def _unanswered_cautions(scored: ScoredOutput, is_hinted: bool) -> Iterator[str]:
    """A caution if the finished rules leave many cases unanswered, or cases unlike the others."""
    cases = int(scored.known.sum())
    unanswered = int(scored.unanswered.sum())
    contrast = scored.outcomes.contrast_text(scored.unanswered) if unanswered else ""
    if unanswered > MOST_UNANSWERED * cases or contrast:
        count = f"{unanswered:,} of {plural(cases, 'case')} ({percent(unanswered / cases)}) get no answer"
        advice = "" if is_hinted else "If a blank is itself a finding, name the input with --informative-missing. "
        advice += "If an input will often be blank in use for no reason, leave it out with --ignore."
        yield f"{count}, for want of {counts_text(scored.needs)}. {contrast}{advice}" if scored.needs else f"{count}."


def _year_cautions(found: Study) -> Iterator[str]:
    for name in (each.name for each in found.rulebase.inputs if each.name not in found.job.kept.declared):
        if name in found.job.frame and holds_years(years := found.job.frame[name]):
            yield (
                f"{name} runs from {years.min()!s} to {years.max()!s}. If it is the calendar year of each case, all "
                f"later cases lie beyond what was learned. To do without it, use --ignore {quote(name)}."
            )


def _table_cautions(job: Job) -> Iterator[str]:
    copies_are_meant = job.group is not None or job.question.counts is not None
    yield from oddities(job.frame.drop(job.options.ignore), job.target, grouped=copies_are_meant)
