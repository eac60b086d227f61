"""A rulebase in the one layout of the YAML form. PyYAML's emitter is not used, as it cannot write comments."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rulegen.language.source import comment_lines, commented
from rulegen.model import Change, Example, Input, Let, Output, Rule, Rulebase, Statement, as_written
from rulegen.model.formats import lowest_format
from rulegen.model.seals import has_stale_fit, has_stale_performance, is_approved, stale_rules
from rulegen.model.text import WORD, conclusion_text, node_text, number_text, quoted, time_text

# Text that other programs would take for something else is quoted, though rulegen itself would not mind.
NOT_TEXT = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")
PLAIN = re.compile(r"[^\W\d][^:#]*(?<! )")
LONGEST_KEY = 200  # YAML limits a key that is not marked with a question mark

YamlItem = dict[str, Any]  # a list is written an item a line; a tuple or an inner dict on one line; None not at all


def write_yaml(rulebase: Rulebase) -> str:
    stale = set(map(id, stale_rules(rulebase)))
    sections: dict[str, list[tuple[Statement, YamlItem]]] = {
        "inputs": [(one, _input(one) | _seen(one)) for one in rulebase.inputs],
        "outputs": [(one, _output(one) | _records(one, rulebase) | _seen(one)) for one in rulebase.outputs],
        "lets": [(one, _let(one)) for one in rulebase.lets],
        "rules": [(one, _rule(one, further, id(one) in stale)) for one, *further in as_written(rulebase.rules)],
        "examples": [(one, _example(one)) for one in rulebase.examples],
    }
    lines = [*comment_lines(rulebase.comments), *_block(_heading(rulebase))]
    for section, items in sections.items():
        if items:
            lines += ["", f"{section}:"]
            lines += [f"  {line}" for one, item in items for line in commented(one, _bulleted(item), 0)]
    if rulebase.closing_comments:
        lines += ["", *comment_lines(rulebase.closing_comments)]
    return "\n".join(lines) + "\n"


def _heading(rulebase: Rulebase) -> YamlItem:
    heading: YamlItem = {"format": lowest_format(rulebase), "title": rulebase.title, "missing": rulebase.missing}
    if origin := rulebase.origin:
        heading["origin"] = asdict(origin)
    if provenance := rulebase.provenance:
        heading["learned"] = {"version": provenance.version, "options": dict(provenance.options) or None}
    if performance := rulebase.performance:
        heading["performance"] = {"stale": has_stale_performance(rulebase) or None, **asdict(performance)}
    if approval := rulebase.approval:
        void = not is_approved(rulebase) or None
        heading["approved"] = {"void": void, "by": approval.name, "date": approval.date, "seal": approval.seal}
    return heading


def _declaration(declared: Input | Output, kind: str) -> YamlItem:
    return {"name": declared.name, "type": kind, "values": declared.categories or None, "unit": declared.unit}


def _output(output: Output) -> YamlItem:
    if output.risk:
        return _declaration(output, "risk") | {"risk": asdict(output.risk)}
    kind = "sum" if output.is_sum else output.kind
    return _declaration(output, kind) | {"least": output.least, "guesses": dict(output.guesses) or None}


def _records(output: Output, rulebase: Rulebase) -> YamlItem:
    item: YamlItem = {}
    if output.design:
        item["design"] = {key: value for key, value in asdict(output.design).items() if value != ()}
    if fitted := output.fitted:
        key = "confirmed" if fitted.cases is None else "fitted"
        item[key] = {"stale": has_stale_fit(rulebase, output) or None, **asdict(fitted)}
    return item


def _input(given: Input) -> YamlItem:
    valid = {"range": given.range, "missing": given.missing or None}
    return _declaration(given, given.kind) | valid | {"cost": given.cost, "ask": given.ask, "usual": given.usual}


def _seen(declared: Input | Output) -> YamlItem:
    seen = declared.seen
    return {"seen": seen and {"cases": seen.cases, "blank": seen.blank, "shares": dict(seen.shares) or None}}


def _let(let: Let) -> YamlItem:
    return {"name": let.name, "value": node_text(let.expression)}


def _rule(rule: Rule, further: list[Rule], stale: bool) -> YamlItem:
    conditions = [node_text(condition) for condition in rule.conditions]
    item: YamlItem = {"id": rule.id, "if": conditions or (), "then": conclusion_text(rule, *further), "note": rule.note}
    if evidence := rule.evidence:
        counts = {"decides": asdict(evidence.decides), "alone": evidence.alone and asdict(evidence.alone)}
        item["evidence"] = {"stale": stale or None, **counts, "seal": evidence.seal}
        item["shares"] = dict(evidence.shares) or None
        item["stability"] = evidence.stability
        item["changes"] = [_change(change) for change in evidence.changes] or None
    return item


def _change(change: Change) -> YamlItem:
    old = node_text(change.old)
    step = {"dropped": old} if change.new is None else {"moved": old, "to": node_text(change.new)}
    return {**step, "before": asdict(change.before), "after": asdict(change.after)}


def _example(example: Example) -> YamlItem:
    answers = {name: answer for name, answer in example.expected if answer is not None}
    undecided = tuple(name for name, answer in example.expected if answer is None)
    return {
        "title": example.title,
        "given": dict(example.given),
        "expect": answers or None,
        "undecided": undecided or None,
    }


def _block(item: YamlItem) -> Iterator[str]:
    for key, value in item.items():
        if isinstance(value, list):
            yield f"{key}:"
            yield from (f"  {line}" for entry in value for line in _bulleted(entry))
        elif value is not None:
            yield f"{key}: {_inline(value, PLAIN)}"


def _bulleted(item: YamlItem | str) -> list[str]:
    first, *others = _block(item) if isinstance(item, dict) else [_inline(item, PLAIN)]
    return [f"- {first}", *(f"  {line}" for line in others)]


def _inline(value: Any, plain: re.Pattern[str] = WORD) -> str:
    match value:
        case str() if not value.isprintable():
            return quoted(value)
        case str():
            is_plain = plain.fullmatch(value) and value.lower() not in NOT_TEXT
            return value if is_plain else "'" + value.replace("'", "''") + "'"
        case tuple():
            return "[" + ", ".join(map(_inline, value)) + "]"
        case dict():
            pairs = [(_inline(key), _inline(item)) for key, item in value.items() if item is not None]
            return "{" + ", ".join(f"{'? ' * (len(key) > LONGEST_KEY)}{key}: {item}" for key, item in pairs) + "}"
        case True:
            return "true"
        case datetime.datetime():
            return _inline(time_text(value))
        case datetime.date():
            return value.isoformat()
    return re.sub(r"^(-?\d)e", r"\1.0e", number_text(value))  # YAML 1.1 takes 1e-09 for text
