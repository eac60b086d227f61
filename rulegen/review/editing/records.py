"""Carrying a rulebase's records over an edit: its evidence, tree paths and origin, and how its values were spread."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TypeVar

from rulegen.evaluation.diff import matching_rules
from rulegen.evaluation.evidence import one_sided, simplifications
from rulegen.model import (
    Change,
    Compare,
    Condition,
    Constant,
    Evidence,
    Input,
    Member,
    Name,
    Output,
    Rule,
    Rulebase,
    Tally,
    names_read,
)
from rulegen.review.editing.edits import dropped, is_threshold

Declared = TypeVar("Declared", Input, Output)

UNCOUNTED = Tally(0)


def without_records(rulebase: Rulebase) -> Rulebase:
    """The rulebase without what is counted or signed, which leaves all that a reviewer can edit."""
    rules = tuple(replace(rule, evidence=None) for rule in rulebase.rules)
    inputs = tuple(replace(given, seen=None) for given in rulebase.inputs)
    outputs = tuple(replace(output, seen=None, fitted=None) for output in rulebase.outputs)
    bare = replace(rulebase, origin=None, provenance=None, performance=None, approval=None)
    return replace(bare, inputs=inputs, outputs=outputs, rules=rules)


def with_records(edited: Rulebase, before: Rulebase, filed: Sequence[Rulebase], countable: Container[str]) -> Rulebase:
    """The edited rulebase with the records from `before` the edit. Their seals show whether they still hold.

    A rule that is again as it was in one of the `filed` rulebases gets back the evidence that it had there.
    """
    on_file = {_logic(rule): rule.evidence for rulebase in filed for rule in rulebase.rules}
    evidence: dict[int, Evidence | None] = {}
    for output, rules in edited.rules_for.items():
        earlier = before.rules_for.get(output, ())
        was_at = matching_rules(earlier, rules)
        for position, rule in enumerate(rules):
            old = earlier[was_at[position]] if position in was_at else None
            if old and _logic(old) == _logic(rule):
                evidence[id(rule)] = old.evidence
            elif _logic(rule) in on_file:
                evidence[id(rule)] = on_file[_logic(rule)]
            elif old:
                evidence[id(rule)] = _carried(old, rule, output in countable)
    carried = tuple(replace(rule, evidence=evidence.get(id(rule))) for rule in edited.rules)
    earlier_inputs = [given for rulebase in (before, *filed[::-1]) for given in rulebase.inputs]
    inputs = tuple(_as_seen(given, earlier_inputs) for given in edited.inputs)
    outputs = tuple(_as_seen(output, before.outputs) for output in edited.outputs)
    headed = replace(edited, origin=before.origin, provenance=before.provenance, performance=before.performance)
    return replace(headed, inputs=inputs, outputs=outputs, rules=carried)


def _as_seen(declared: Declared, earlier: Sequence[Declared]) -> Declared:
    """A declaration with its earlier `@seen` record, if it can still hold the values in that."""
    for old in earlier:
        if (old.name, old.kind) == (declared.name, declared.kind) and set(old.categories) <= set(declared.categories):
            return replace(declared, seen=old.seen)
    return declared


def _logic(rule: Rule) -> Rule:
    return replace(rule, id="", evidence=None, note=None, comments=(), remark=None)


def _carried(old: Rule, new: Rule, is_countable: bool) -> Evidence | None:
    """The old rule's evidence for the new one. Stability is kept only while the rule reads the same names."""
    changes = _path_after(old, new) if is_countable else ()
    if old.evidence is None:
        return Evidence(UNCOUNTED, changes=changes) if changes else None
    is_same_item = set(names_read(old)) == set(names_read(new))
    return replace(
        old.evidence,
        changes=old.evidence.changes if old.conditions == new.conditions else changes,
        stability=old.evidence.stability if is_same_item else None,
    )


def _path_after(old: Rule, new: Rule) -> tuple[Change, ...]:
    """The steps from the old rule's path to the new rule, or none if it no longer descends from that path."""
    changes = [step.change for step in simplifications(old)]
    before = one_sided(old.conditions)
    after = one_sided(new.conditions)
    removed = [test for test in before if test not in after]
    if not all(map(_is_plain, removed)):
        return ()
    for test in (test for test in after if test not in before):
        if moved := next((gone for gone in removed if _same_but_for_value(gone, test)), None):
            removed.remove(moved)
            changes = _with_move(changes, moved, test)
        elif test in dropped(old):
            changes = [change for change in changes if (change.old, change.new) != (test, None)]
        else:
            return ()
    return (*changes, *(Change(test, None, UNCOUNTED, UNCOUNTED) for test in removed))


def _with_move(changes: list[Change], old: Condition, new: Condition) -> list[Change]:
    """The steps with a threshold's move added. A second move amends the first, so trying values leaves no trail."""
    earlier = next((change for change in reversed(changes) if change.new == old), None)
    start = earlier.old if earlier else old
    others = [change for change in changes if change is not earlier]
    return others if start == new else [*others, Change(start, new, UNCOUNTED, UNCOUNTED)]


def _is_plain(test: Condition) -> bool:
    """Whether a tree could have asked it."""
    is_comparison = isinstance(test, Compare) and isinstance(test.left, Name) and isinstance(test.right, Constant)
    return is_comparison or isinstance(test, Member)


def _same_but_for_value(old: Condition, new: Condition) -> bool:
    return (
        isinstance(old, Compare)
        and isinstance(new, Compare)
        and is_threshold(new)
        and replace(old, right=new.right) == new
    )
