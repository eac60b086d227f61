"""What the form says in words: the reasons for a result, and what has changed in the rules. Sentences are HTML."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from markupsafe import Markup

from rulegen.engine import Result
from rulegen.engine.case.why import MOST_RULES_SHOWN, Derivation, explain
from rulegen.model import Condition, Constant, Input, Let, Output, Rule, Rulebase, Steps
from rulegen.model.text import type_text
from rulegen.report.rule_words import Words, with_unit
from rulegen.values.reading import shown

LONG_DECIMAL = re.compile(r"-?\d+\.\d{5,}")
DIGITS_SHOWN = 4


class Reason(NamedTuple):
    """A rule or a calculation: its `bearing` on the case, such as "Applies", the values that it read, and its words."""

    bearing: str
    values: list[str]
    sentence: str


class RuleEdit(NamedTuple):
    """A sentence that has gone from the rules, or is new in them. `name` is what it declares or concludes."""

    name: str
    sentence: Markup
    is_new: bool


def between_words(ends: tuple[object, object], unit: str | None) -> str:
    low, high = map(shown, ends)
    return f"{low} to {with_unit(high, unit)}"


def outcome_words(result: Result, name: str) -> str:
    return _rounded(result.rulebase, name, str(result[name]))


def _rounded(rulebase: Rulebase, name: str, words: str) -> str:
    """The words for a name's value, with a calculated number cut to a few digits, or to two places if it is large."""
    if rulebase.kinds[name] != "number" or isinstance(rulebase.declared[name], Input):
        return words

    def short(match: re.Match[str]) -> str:
        number = float(match[0])
        rounded = round(number, 2) if abs(number) >= 100 else float(f"{number:.{DIGITS_SHOWN}g}")
        return match[0] if rounded == number else f"≈{shown(rounded)}"

    return LONG_DECIMAL.sub(short, words)


def reasons(result: Result) -> Iterator[tuple[str, list[Reason]]]:
    """A heading for each output and calculation behind the result, with its reasons."""
    rulebase = result.rulebase
    explanation = explain(result)
    for step in explanation.steps:
        found = []
        for bearing, names, sentence in _bearings(Words(rulebase), step):
            values = [f"{name}: {_rounded(rulebase, name, explanation.facts[name].text)}" for name in names]
            found.append(Reason(bearing, list(dict.fromkeys(values)), sentence))
        yield f"{step.name}: {_rounded(rulebase, step.name, step.outcome)}", found


def _bearings(words: Words, step: Derivation) -> list[tuple[str, tuple[str, ...], str]]:
    """What counted or may count, and then the rules of a list that did not. Each has the names that it read."""
    rulebase = words.rulebase
    if isinstance(declared := rulebase.declared[step.name], Let):
        is_test = isinstance(declared.expression, Condition)
        return [("Worked out from", step.reads, "true if " + words(declared.expression) if is_test else "")]
    rules = {rule.id: rule for rule in rulebase.rules_for[step.name]}
    counted: list[tuple[str, tuple[str, ...], str]] = []
    failed = []
    for attempt in (each for each in step.rules if each.reached and each.adds != "0"):
        rule = rules[attempt.rule]
        names = (*(name for check in attempt.checks for name in check.reads), *attempt.reads)
        if attempt.truth is False:
            failed.append(("Does not apply", names, _rule_words(words, rule, brief=True)))
        elif attempt.adds:
            amount = _rounded(rulebase, step.name, attempt.adds)
            counted.append((f"{'Adds' if attempt.truth else 'May add'} {amount}", names, _item_words(words, rule)))
        elif len(rules) == 1 and names and not rule.conditions:
            counted.append(("Worked out from", names, ""))
        else:
            is_sure = attempt.truth and (step.all_apply or not counted)
            counted.append(("Applies" if is_sure else "May apply", names, _rule_words(words, rule, brief=True)))
    return counted if step.all_apply else [*counted, *failed[:MOST_RULES_SHOWN]]


def _item_words(words: Words, rule: Rule) -> Markup:
    """An item's conditions and steps. Any formula is left out."""
    steps = [words(rule.amount)] if isinstance(rule.amount, Steps) else []
    conditions = ["if " + words.joined(rule.conditions)] if rule.conditions else []
    return Markup(", ").join(steps + conditions)


def _rule_words(words: Words, rule: Rule, brief: bool = False) -> Markup:
    """A rule as a sentence. A `brief` one leaves out its formula."""
    conclusion = "worked out" if brief and not isinstance(rule.conclusion, Constant) else words.conclusion(rule)
    sentence = Markup("{} {} {}").format(rule.output, words.verb(rule), conclusion)
    if rule.conditions:
        return sentence + " if " + words.joined(rule.conditions)
    has_others = len(words.rulebase.rules_for[rule.output]) > 1
    return sentence + " if no other rule applies" if rule.is_otherwise and has_others else sentence


def rule_edits(old: Rulebase, new: Rulebase) -> Iterator[RuleEdit]:
    """The sentences that differ between two rulebases, in their order, with the old before the new."""
    before, after = list(_sentences(old)), list(_sentences(new))
    for change, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal":
            yield from (RuleEdit(*each, is_new=False) for each in before[slice(*ends[:2])])
            yield from (RuleEdit(*each, is_new=True) for each in after[slice(*ends[2:])])


def _sentences(rulebase: Rulebase) -> Iterator[tuple[str, Markup]]:
    """All that can change an answer, each with the name that it declares or concludes."""
    words = Words(rulebase)
    if rulebase.missing is not None:
        yield "", Markup("these mean “not known”: {}").format(", ".join(rulebase.missing))
    for name, declared in sorted(rulebase.declared.items()):
        meaning = words(declared.expression) if isinstance(declared, Let) else _declaration_words(declared)
        yield name, Markup("{}: {}").format(name, meaning)
        yield from ((name, _rule_words(words, rule)) for rule in rulebase.rules_for.get(name, ()))


def _declaration_words(declared: Input | Output) -> str:
    parts = [f"{type_text(declared)} {', '.join(declared.categories)}".rstrip()]
    if declared.unit:
        parts.append(f"in {declared.unit}")
    if isinstance(declared, Input) and declared.range:
        parts.append(f"from {between_words(declared.range, None)}")
    if isinstance(declared, Input) and declared.missing:
        parts.append(f"not known if {' or '.join(declared.missing)}")
    if isinstance(declared, Output) and declared.least is not None:
        parts.append(f"at least {shown(declared.least)}")
    return ", ".join(parts)
