"""A checklist as the page shows it: each rule with what it flags, and what is lost without it."""

from collections.abc import Iterator
from dataclasses import dataclass

from rulegen.evaluation.trial import Trial
from rulegen.model import Output, Rule
from rulegen.outcomes.checklists import ChecklistOutcomes, RuleCatch
from rulegen.report.rule_words import Words
from rulegen.review.editing.session import Session
from rulegen.review.editing.switches import Switch, switches
from rulegen.review.keys import key
from rulegen.review.page.privacy import Privacy


@dataclass(frozen=True)
class ChecklistLine:
    rule: Rule
    key: str
    words: str
    is_on: bool
    catch: RuleCatch | None  # beside the rules that are on


def checklist_lines(session: Session, output: Output, privacy: Privacy) -> Iterator[ChecklistLine]:
    for switch in switches(session, output.name):
        rule = switch.rule
        words = Words(switch.rulebase, privacy.category).joined(rule.conditions)
        yield ChecklistLine(rule, key(rule.output, rule.id), words, switch.is_on, _catch(session, switch))


def _catch(session: Session, switch: Switch) -> RuleCatch | None:
    revision = session.current
    name = switch.rule.output
    scored = revision.trial.scored[name] if name in revision.scored else None
    if not (scored and isinstance(scored.outcomes, ChecklistOutcomes)):
        return None
    if switch.is_on:
        return next(each for each in scored.catches if each.rule.id == switch.rule.id)
    holds = Trial(switch.rulebase, revision.table.frame_for(switch.rulebase)).holds(switch.rule.conditions)
    return scored.outcomes.catch(switch.rule, holds, scored.predictions.guess == scored.outcomes.event)
