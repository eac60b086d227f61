"""One entry to one statement of the model, whichever form it was read from."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from lark import Tree

from rulegen.language.literals import Fields, bound_of, count_of, date_of, fields_of, number_of, text_of
from rulegen.language.scope import History, Scope
from rulegen.language.source import Entry, Mistake, Source, Syntax, nearby, shown
from rulegen.model import (
    OTHERWISE,
    Approval,
    Change,
    Evidence,
    Example,
    Input,
    Origin,
    Output,
    Rule,
    Tally,
    Value,
)

T = TypeVar("T")


def placed(source: Source, entry: Entry) -> dict[str, Any]:
    """What every statement has."""
    return {"comments": entry.comments, "remark": entry.remark, "span": source.span(entry.start)}


def _optional(fields: Fields, label: str, read: Callable[[Syntax], T]) -> T | None:
    return read(fields[label][0]) if label in fields else None


def _text(fields: Fields, label: str) -> str:
    return text_of(fields[label][0])


def heading(parts: list[Tree[Any]]) -> dict[str, Any]:
    fields = fields_of(parts)
    found: dict[str, Any] = {"title": _optional(fields, "title", text_of)}
    if "missing" in fields:
        found["missing"] = tuple(map(text_of, fields["missing"]))
    if origin := fields_of(fields.get("origin", [])):
        columns = tuple(map(text_of, origin["columns"]))
        found["origin"] = Origin(count_of(origin["rows"][0]), columns, _text(origin, "fingerprint"))
    if approved := fields_of(fields.get("approved", [])):
        date = date_of(Tree("date", approved["date"]))
        found["approval"] = Approval(_text(approved, "by"), date, _text(approved, "seal"))
    return found


def declaration(source: Source, entry: Entry) -> Input | Output:
    fields = fields_of(entry.parts)
    name, kind, unit = _text(fields, "name"), _kind(entry, fields), _optional(fields, "unit", text_of)
    categories = _categories(fields) if kind == "category" else ()
    if entry.kind == "output":
        return Output(name, kind, categories, unit, **placed(source, entry))
    cost, ask = _optional(fields, "cost", number_of), _optional(fields, "ask", text_of)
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
    if (kind := _text(fields, "type").casefold()) not in kinds:
        raise Mistake(fields["type"][0], f"an {entry.kind} cannot be a {shown(kind)}", nearby(kind, kinds))
    if kind != "category" and "values" in fields:
        raise Mistake(fields["type"][0], f"a {kind} has no list of values", "Write 'category', or delete the values.")
    return kind


def _categories(fields: Fields) -> tuple[str, ...]:
    words = fields.get("values")
    if not words:
        raise Mistake(fields["name"][0], "this category has no values", "List at least one.")
    _refuse_repeats(words)
    return tuple(map(text_of, words))


def _refuse_repeats(words: list[Syntax]) -> None:
    counts = Counter(map(text_of, words))
    for word in reversed(words):
        if counts[text_of(word)] > 1:
            raise Mistake(word, f"{shown(text_of(word))} is listed twice", "Keep one.")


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
    label = _text(fields, "id") if "id" in fields else OTHERWISE
    if (label == OTHERWISE) == bool(fields.get("if")):
        remedy = "A rule has an id and conditions. Only the one with the id 'otherwise' has no conditions."
        raise Mistake(fields.get("id", [None])[0], "this rule's id does not suit its conditions", remedy)
    conditions = scope.conditions(fields.get("if", ()))
    output, conclusion = scope.conclusion(fields["then"][0])
    evidence = _evidence(scope, fields, changes) if changes or "evidence" in fields or "shares" in fields else None
    note = _optional(fields, "note", text_of)
    return Rule(label, conditions, output, conclusion, evidence, note, **placed(scope.source, entry))


def _evidence(scope: Scope, fields: Fields, changes: list[Tree[Any]]) -> Evidence:
    if "evidence" not in fields:
        where = changes[0] if changes else Tree("shares", fields["shares"])
        raise Mistake(where, "this belongs to evidence that the rule does not have", "Delete it too.")
    counts, history = fields_of(fields["evidence"]), History(scope)
    alone = _tally(counts["alone"]) if "alone" in counts else None
    steps = tuple(_change(history, change) for change in changes)
    return Evidence(_tally(counts["decides"]), alone, _shares(fields.get("shares", [])), steps, _text(counts, "seal"))


def _shares(pairs: list[Tree[Any]]) -> tuple[tuple[str, float], ...]:
    _refuse_repeats([pair.children[0] for pair in pairs])
    for pair in pairs:
        if not 0 <= number_of(pair.children[1]) <= 1:
            raise Mistake(pair, "this is not a share", "Write a number from 0 to 1.")
    return tuple((text_of(pair.children[0]), number_of(pair.children[1])) for pair in pairs)


def _change(history: History, change: Tree[Any]) -> Change:
    fields = fields_of(change.children)
    if fields.keys() - {"before", "after"} not in ({"dropped"}, {"moved", "to"}):
        raise Mistake(change, "this change is unclear", "Give either 'dropped', or 'moved' and 'to'.")
    old = history.condition(fields["moved" if "to" in fields else "dropped"][0])
    new = _optional(fields, "to", history.condition)
    return Change(old, new, _tally(fields["before"]), _tally(fields["after"]))


def _tally(parts: list[Tree[Any]]) -> Tally:
    fields = fields_of(parts)
    tally = Tally(
        count_of(fields["cases"][0]), _optional(fields, "right", count_of), _optional(fields, "error", number_of)
    )
    if (tally.right or 0) > tally.cases or (tally.error or 0) < 0:
        raise Mistake(Tree("tally", parts), "these counts are impossible", "Correct them, or delete the evidence.")
    return tally


def example(scope: Scope, entry: Entry) -> Example:
    fields = fields_of(entry.parts)
    if not fields["expect"]:
        raise Mistake(fields["title"][0], "this example expects nothing", "Give an output and its answer.")
    given, expected = _facts(scope, fields.get("given", []), Input), _facts(scope, fields["expect"], Output)
    return Example(_text(fields, "title"), given, expected, **placed(scope.source, entry))


def _facts(scope: Scope, pairs: list[Tree[Any]], role: type[Input | Output]) -> tuple[tuple[str, Value], ...]:
    def fact(key: Syntax, value: Syntax) -> tuple[str, Value]:
        return (name := scope.name(key, role)), scope.value(name, value)

    _refuse_repeats([pair.children[0] for pair in pairs])
    return tuple(filter(None, [scope.source.attempt(fact, *pair.children) for pair in pairs]))
