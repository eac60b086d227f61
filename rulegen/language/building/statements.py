"""One entry to a heading, a rule or an example, whichever form it was read from."""

import re
from typing import Any

from lark import Tree

from rulegen.language.building.conclusions import conclusions
from rulegen.language.building.conditions import conditions
from rulegen.language.building.evidence import EVIDENCE, evidence_of
from rulegen.language.building.scope import Conclusion, Scope
from rulegen.language.literals import (
    NUMBER,
    Fields,
    count_of,
    date_of,
    ends_of,
    fields_of,
    is_a,
    number_of,
    optional,
    pairs_of,
    refuse_repeats,
    text_at,
    text_of,
)
from rulegen.language.source import Entry, Mistake, Syntax
from rulegen.model import (
    OTHERWISE,
    Approval,
    Example,
    HeldOutFigure,
    Input,
    Origin,
    Output,
    Performance,
    Provenance,
    Rule,
    Value,
)

LIMIT = re.compile(f"[<>]=? ?{NUMBER.pattern}")


def heading(parts: list[Tree[Any]]) -> dict[str, Any]:
    fields = fields_of(parts)
    found: dict[str, Any] = {"title": optional(fields, "title", text_of)}
    if "missing" in fields:
        found["missing"] = tuple(map(text_of, fields["missing"]))
    if origin := fields_of(fields.get("origin", [])):
        columns = tuple(map(text_of, origin["columns"]))
        weight = optional(origin, "weight", text_of)
        found["origin"] = Origin(count_of(origin["rows"][0]), columns, text_at(origin, "fingerprint"), weight)
    if learned := fields_of(fields.get("learned", [])):
        found["provenance"] = Provenance(text_at(learned, "version"), pairs_of(learned.get("options", []), text_of))
    if performance := fields_of(fields.get("performance", [])):
        figures = tuple(_figure(fields_of(figure.children)) for figure in performance.get("figures", ()))
        found["performance"] = Performance(text_at(performance, "method"), figures, text_at(performance, "seal"))
    if approved := fields_of(fields.get("approved", [])):
        date = date_of(Tree("date", approved["date"]))
        found["approval"] = Approval(text_at(approved, "by"), date, text_at(approved, "seal"))
    return found


def _figure(fields: Fields) -> HeldOutFigure:
    return HeldOutFigure(text_at(fields, "name"), number_of(fields["value"][0]), ends_of(fields, "interval", "number"))


def rules(scope: Scope, entry: Entry) -> list[Rule]:
    """A `Rule` for each conclusion of the rule that is written."""
    changes = [part for part in entry.parts if part.data == "changes"]
    fields = fields_of([part for part in entry.parts if part.data != "changes"] if changes else entry.parts)
    label = text_at(fields, "id") if "id" in fields else OTHERWISE
    tests = conditions(scope, fields.get("if", ()))
    concluded = conclusions(scope, fields["then"][0])
    _check_id(label, fields, concluded)
    evidence = evidence_of(scope, fields, changes) if changes or fields.keys() & EVIDENCE else None
    note = optional(fields, "note", text_of)
    (output, sign, value), *others = concluded
    first = Rule(label, tests, output, value, evidence, note, sign, **scope.source.placed(entry))
    return [first, *(Rule(label, tests, output, value, sign=sign, span=first.span) for output, sign, value in others)]


def _check_id(label: str, fields: Fields, concluded: list[Conclusion]) -> None:
    if label != OTHERWISE and fields.get("if"):
        return
    where = fields.get("id", fields["then"])[0]
    signs = {sign for _, sign, _ in concluded}
    if fields.get("if"):
        raise Mistake(where, "a rule with conditions cannot have the id 'otherwise'", "Give it another id.")
    if label == OTHERWISE and signs != {"="}:
        remedy = "What is always added is a rule without 'if', as in: rule base: score += 2"
        raise Mistake(where, "an output that rules add to has no 'otherwise'", remedy)
    if label != OTHERWISE and "=" in signs:
        remedy = "Add them, or make it the 'otherwise'. Only a rule that adds with += needs none."
        raise Mistake(where, "this rule has no conditions", remedy)


def example(scope: Scope, entry: Entry) -> Example:
    fields = fields_of(entry.parts)
    # YAML lists the undecided outputs apart, and the .rules form among the others.
    expectations = [*fields.get("expect", ()), *(Tree("undecided", [name]) for name in fields.get("undecided", ()))]
    if not expectations:
        raise Mistake(fields["title"][0], "this example expects nothing", "Give an output and its answer.")
    given = _facts(scope, fields.get("given", []), Input)
    expected = sorted(_facts(scope, expectations, Output), key=lambda fact: fact[1] is None)
    return Example(text_at(fields, "title"), tuple(given), tuple(expected), **scope.source.placed(entry))


def _facts(scope: Scope, pairs: list[Tree[Any]], role: type[Input | Output]) -> list[tuple[str, Any]]:
    def fact(key: Syntax, value: Syntax | None = None) -> tuple[str, Any]:
        name = scope.name(key, role)
        return name, None if value is None else _value(scope, name, value)

    refuse_repeats([pair.children[0] for pair in pairs])
    return list(filter(None, [scope.source.attempt(fact, *pair.children) for pair in pairs]))


def _value(scope: Scope, name: str, node: Any) -> Value | tuple[str, ...]:
    if scope.kind(name) == "set":
        words = node.children if is_a(node, "set") else [node]
        refuse_repeats(words)
        return tuple(scope.category(name, word) for word in words)
    takes_limit = scope.kind(name) == "number" and isinstance(scope.declared[name], Input)
    if takes_limit and is_a(node, "STRING", "SCALAR") and LIMIT.fullmatch(text_of(node)):
        return text_of(node)
    return scope.value(name, node)
