"""The edits that a reviewer can make. Each takes a rule or a rulebase, and gives another."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, count

from rulegen.errors import OptionError
from rulegen.evaluation.evidence import one_sided, simplifications
from rulegen.model import And, Between, Compare, Condition, Constant, Not, Or, Rule, Rulebase, Value, as_written, walk
from rulegen.model.expressions import constant_last
from rulegen.model.text import node_text
from rulegen.review.keys import keyed


def thresholds(rule: Rule) -> dict[str, Compare]:
    """Each comparison with a fixed number, date or time, by a key that moving it does not change."""
    tests = filter(is_threshold, dict.fromkeys(_comparisons(*rule.conditions)))
    return keyed(tests, lambda test: (node_text(test.left), test.comparator))


def conditions_beside(rule: Rule, test: Compare) -> tuple[Condition, ...]:
    return tuple(other for other in one_sided(rule.conditions) if test not in _comparisons(other))


def _comparisons(*conditions: Condition) -> list[Compare]:
    tests = one_sided(tuple(node for node in walk(*conditions) if isinstance(node, Compare | Between)))
    return [test for test in tests if isinstance(test, Compare)]


def is_threshold(test: Condition) -> bool:
    return isinstance(test, Compare) and isinstance(test.right, Constant) and not isinstance(test.right.value, str)


def dropped(rule: Rule) -> list[Condition]:
    """The conditions of the rule's path that can be restored."""
    gone = (step.change.old for step in simplifications(rule) if step.change.new is None)
    return [test for test in gone if test not in one_sided(rule.conditions)]


def _swapped(condition: Condition, old: Compare, new: Compare) -> Condition:
    match condition:
        case Between() if old in condition.sides:
            is_low = old == condition.sides[0]
            return replace(condition, low=new.right) if is_low else replace(condition, high=new.right)
        case Between() if old in _comparisons(condition):  # a constant between two names
            return _swapped(And(condition.sides), old, new)
        case And(parts) | Or(parts):
            return replace(condition, parts=tuple(_swapped(part, old, new) for part in parts))
        case Not(part):
            return Not(_swapped(part, old, new))
    return new if constant_last(condition) == old else condition


def with_threshold(rule: Rule, test: Compare, value: Value) -> Rule:
    moved = replace(test, right=Constant(value))
    return replace(rule, conditions=tuple(_swapped(condition, test, moved) for condition in rule.conditions))


def without_condition(rule: Rule, test: Condition) -> Rule:
    kept: list[Condition] = []
    for condition in rule.conditions:
        sides = one_sided((condition,))
        kept += (side for side in sides if side != test) if test in sides else (condition,)
    if not kept:
        raise OptionError("a rule needs at least one condition. Remove the rule instead.")
    return replace(rule, conditions=tuple(kept))


def with_conditions(rule: Rule, *added: Condition) -> Rule:
    return replace(rule, conditions=tuple(dict.fromkeys((*rule.conditions, *added))))


def written_with(rulebase: Rulebase, rule: Rule) -> tuple[Rule, ...]:
    """All the conclusions of the rule as it is written. The first holds its note."""
    return next((group for group in as_written(rulebase.rules) if any(each is rule for each in group)), (rule,))


def replacing(rulebase: Rulebase, old: Rule, new: Rule) -> Rulebase:
    """The rulebase with one rule replaced. Any other conclusions of that rule get the new conditions too."""
    changed = {id(other): replace(other, conditions=new.conditions) for other in written_with(rulebase, old)}
    changed[id(old)] = new
    return replace(rulebase, rules=tuple(changed.get(id(rule), rule) for rule in rulebase.rules))


def removing(rulebase: Rulebase, rule: Rule) -> Rulebase:
    """The rulebase without a rule. The comments above it may head those below too, so they stay where they are."""
    gone = written_with(rulebase, rule)
    start = next(place for place, other in enumerate(rulebase.rules) if other is gone[0])
    above, below = rulebase.rules[:start], rulebase.rules[start + len(gone) :]
    if not below:
        return replace(rulebase, rules=above, closing_comments=gone[0].comments + rulebase.closing_comments)
    following = replace(below[0], comments=gone[0].comments + below[0].comments)
    return replace(rulebase, rules=(*above, following, *below[1:]))


def removing_all(rulebase: Rulebase, rules: Sequence[Rule]) -> Rulebase:
    """The rulebase without some rules, given in their order. The last goes first, as a removal alters the next rule."""
    return reduce(removing, reversed(rules), rulebase)


def placing(rulebase: Rulebase, rule: Rule, position: int) -> Rulebase:
    """Put a rule, new or not, at a position among the other rules of its output."""
    groups = [group for group in as_written(rulebase.rules) if not any(each is rule for each in group)]
    own = [at for at, group in enumerate(groups) if any(other.output == rule.output for other in group)]
    places = [at for at in own if not groups[at][0].is_otherwise]
    places.append(places[-1] + 1 if places else next(iter(own), len(groups)))  # after the last
    groups.insert(places[min(position, len(places) - 1)], written_with(rulebase, rule))
    return replace(rulebase, rules=tuple(chain.from_iterable(groups)))


def unused_id(rulebase: Rulebase) -> str:
    taken = {rule.id for rule in rulebase.rules}
    return next(name for number in count(len(taken)) if (name := f"r{number}") not in taken)


def as_it_was(edited: Rulebase, before: Rulebase, filed: Sequence[Rulebase]) -> Rulebase:
    """The edited rulebase with each rule that again means what it does in the file written as it is there."""
    on_file = {_meaning(rule): rule for rulebase in filed for rule in rulebase.rules}
    untouched = set(map(id, before.rules))
    rules = [
        replace(rule, conditions=was.conditions, conclusion=was.conclusion, sign=was.sign)
        if id(rule) not in untouched and (was := on_file.get(_meaning(rule)))
        else rule
        for rule in edited.rules
    ]
    if alike := [rulebase for rulebase in filed if _ids(rulebase) == _ids(edited)]:
        places = {(rule.output, rule.id): place for place, rule in enumerate(alike[-1].rules)}
        rules.sort(key=lambda rule: places[rule.output, rule.id])
    return replace(edited, rules=tuple(rules))


def _meaning(rule: Rule) -> Hashable:
    points = rule.points if rule.sign != "=" else None
    plain = rule if points is None else rule.with_points(points)
    return rule.output, rule.id, frozenset(one_sided(rule.conditions)), plain.amount


def _ids(rulebase: Rulebase) -> dict[str, list[str]]:
    return {output: [rule.id for rule in rules] for output, rules in rulebase.rules_for.items()}
