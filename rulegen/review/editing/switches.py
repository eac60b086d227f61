"""Switching a checklist's rules off and on. One that is off has been removed, and is found again in the history."""

from dataclasses import replace
from typing import NamedTuple

from rulegen.model import Rule, Rulebase
from rulegen.outcomes.declared import checklist_rules
from rulegen.review.editing.edits import placing
from rulegen.review.editing.session import Session


class Switch(NamedTuple):
    rule: Rule
    rulebase: Rulebase  # the latest that had it
    is_on: bool


def switches(session: Session, output: str) -> list[Switch]:
    """Each rule that a checklist has had in this review, in the order of their first coming."""
    now = session.rulebase
    if not checklist_rules(now, output) and any(not rule.is_otherwise for rule in now.rules_for[output]):
        return []
    found = {}
    for rulebase in (*session.filed, *(edit.before for edit in session.history), now):
        for rule in checklist_rules(rulebase, output) if output in rulebase.declared else ():
            found[rule.id] = Switch(rule, rulebase, is_on=False)
    found |= {rule.id: Switch(rule, now, is_on=True) for rule in checklist_rules(now, output)}
    return list(found.values())


def switched_on(session: Session, rule: Rule) -> Rulebase:
    """The rulebase with a rule back in its place, and with the comments that it left to the rule below."""
    listed = switches(session, rule.output)
    position = sum(each.is_on for each in listed[: [each.rule for each in listed].index(rule)])
    left = len(rule.comments)
    rules = (
        replace(other, comments=other.comments[left:]) if other.comments[:left] == rule.comments else other
        for other in session.rulebase.rules
    )
    return placing(replace(session.rulebase, rules=tuple(rules)), rule, position)
