"""One entry to one statement of the model, whichever form it was read from."""

from typing import Any

from lark import Tree

from rulegen.language.evidence import evidence_of
from rulegen.language.literals import (
    Fields,
    bound_of,
    count_of,
    date_of,
    fields_of,
    number_of,
    optional,
    refuse_repeats,
    text_at,
    text_of,
)
from rulegen.language.scope import Scope
from rulegen.language.source import Entry, Mistake, Source, Syntax, nearby, shown
from rulegen.model import (
    OTHERWISE,
    Approval,
    Example,
    Input,
    Origin,
    Output,
    Rule,
    Value,
)


def placed(source: Source, entry: Entry) -> dict[str, Any]:
    """What every statement has."""
    return {"comments": entry.comments, "remark": entry.remark, "span": source.span(entry.start)}


def heading(parts: list[Tree[Any]]) -> dict[str, Any]:
    fields = fields_of(parts)
    found: dict[str, Any] = {"title": optional(fields, "title", text_of)}
    if "missing" in fields:
        found["missing"] = tuple(map(text_of, fields["missing"]))
    if origin := fields_of(fields.get("origin", [])):
        columns = tuple(map(text_of, origin["columns"]))
        found["origin"] = Origin(count_of(origin["rows"][0]), columns, text_at(origin, "fingerprint"))
    if approved := fields_of(fields.get("approved", [])):
        date = date_of(Tree("date", approved["date"]))
        found["approval"] = Approval(text_at(approved, "by"), date, text_at(approved, "seal"))
    return found


def declaration(source: Source, entry: Entry) -> Input | Output:
    fields = fields_of(entry.parts)
    name, kind, unit = text_at(fields, "name"), _kind(entry, fields), optional(fields, "unit", text_of)
    categories = _categories(fields) if kind == "category" else ()
    if entry.kind == "output":
        return Output(name, kind, categories, unit, **placed(source, entry))
    cost, ask = optional(fields, "cost", number_of), optional(fields, "ask", text_of)
    if cost is not None and cost < 0:
        raise Mistake(fields["cost"][0], "a cost cannot be negative", "Write zero or more.")
    if kind == "category" and "range" in fields:
        raise Mistake(Tree("range", fields["range"]), "a category has no range", "Delete the range.")
    valid, usual = _ends(fields, "range", kind), _ends(fields, "usual", "number")
    return Input(name, kind, categories, unit, valid, cost, ask, usual, **placed(source, entry))


def _kind(entry: Entry, fields: Fields) -> Any:
    kinds = ("number", "category", "date") if entry.kind == "input" else ("number", "category")
    if "type" not in fields:
        if "values" not in fields:
            raise Mistake(fields["name"][0], "this has no type", "Add 'type: number', or a list of 'values'.")
        return "category"
    if (kind := text_at(fields, "type").casefold()) not in kinds:
        raise Mistake(fields["type"][0], f"an {entry.kind} cannot be a {shown(kind)}", nearby(kind, kinds))
    if kind != "category" and "values" in fields:
        raise Mistake(fields["type"][0], f"a {kind} has no list of values", "Write 'category', or delete the values.")
    return kind


def _categories(fields: Fields) -> tuple[str, ...]:
    words = fields.get("values")
    if not words:
        raise Mistake(fields["name"][0], "this category has no values", "List at least one.")
    refuse_repeats(words)
    return tuple(map(text_of, words))


def _ends(fields: Fields, label: str, kind: str) -> Any:
    if label not in fields:
        return None
    ends: list[Any] = [bound_of(node, kind) for node in fields[label]]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise Mistake(
            Tree(label, fields[label]), "these are not the ends of a range", "Give the lowest, then the highest."
        )
    return tuple(ends)


def rule(scope: Scope, entry: Entry) -> Rule:
    changes = [part for part in entry.parts if part.data == "changes"]
    fields = fields_of([part for part in entry.parts if part.data != "changes"] if changes else entry.parts)
    label = text_at(fields, "id") if "id" in fields else OTHERWISE
    if (label == OTHERWISE) == bool(fields.get("if")):
        remedy = "A rule has an id and conditions. Only the one with the id 'otherwise' has no conditions."
        raise Mistake(fields.get("id", [None])[0], "this rule's id does not suit its conditions", remedy)
    conditions = scope.conditions(fields.get("if", ()))
    output, conclusion = scope.conclusion(fields["then"][0])
    evidence = evidence_of(scope, fields, changes) if changes or "evidence" in fields or "shares" in fields else None
    note = optional(fields, "note", text_of)
    return Rule(label, conditions, output, conclusion, evidence, note, **placed(scope.source, entry))


def example(scope: Scope, entry: Entry) -> Example:
    fields = fields_of(entry.parts)
    if not fields["expect"]:
        raise Mistake(fields["title"][0], "this example expects nothing", "Give an output and its answer.")
    given, expected = _facts(scope, fields.get("given", []), Input), _facts(scope, fields["expect"], Output)
    return Example(text_at(fields, "title"), given, expected, **placed(scope.source, entry))


def _facts(scope: Scope, pairs: list[Tree[Any]], role: type[Input | Output]) -> tuple[tuple[str, Value], ...]:
    def fact(key: Syntax, value: Syntax) -> tuple[str, Value]:
        return (name := scope.name(key, role)), scope.value(name, value)

    refuse_repeats([pair.children[0] for pair in pairs])
    return tuple(filter(None, [scope.source.attempt(fact, *pair.children) for pair in pairs]))
