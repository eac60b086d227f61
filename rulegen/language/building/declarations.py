"""An entry to an input or an output."""

from typing import Any

from lark import Tree

from rulegen.language.building.evidence import seen_of
from rulegen.language.building.scope import KIND_NOUNS
from rulegen.language.literals import (
    Fields,
    count_of,
    ends_of,
    fields_of,
    number_of,
    optional,
    refuse_repeats,
    text_at,
    text_of,
)
from rulegen.language.source import Entry, Mistake, Source, nearby, shown
from rulegen.model import Design, FitRecord, Input, Kind, Output, Risk

TYPES = {
    "input": ("number", "category", "date", "time", "text", "set"),
    "output": ("number", "category", "sum", "risk", "set"),
}
IMPLIED_TYPES = {"any_of": "set", "risk": "risk", "values": "category"}  # by the label of a part


def declaration(source: Source, entry: Entry) -> Input | Output:
    fields = fields_of(entry.parts)
    kind = _type(entry, fields)
    shared = {
        "name": text_at(fields, "name"),
        "categories": _categories(fields) if kind in ("category", "set") else (),
        "unit": optional(fields, "unit", text_of),
        "seen": seen_of(fields["seen"]) if "seen" in fields else None,
        **source.placed(entry),
    }
    return _input(fields, kind, shared) if entry.kind == "input" else _output(fields, kind, shared)


def _output(fields: Fields, kind: Any, shared: dict[str, Any]) -> Output:
    if "least" in fields and kind != "sum":
        raise Mistake(fields["least"][0], "only a sum has a floor", "Conclude it as in: max(x, 0)")
    if fields.get("guesses") and kind != "sum":
        raise Mistake(fields["guesses"][0], "only a sum has guesses", "Move them to the sum, or delete them.")
    return Output(
        kind="number" if kind in ("sum", "risk") else kind,
        adds=kind in ("sum", "set"),
        risk=_risk(fields) if kind == "risk" else None,
        least=optional(fields, "least", number_of),
        guesses=_guesses(fields.get("guesses", [])),
        design=_design(fields_of(fields["design"])) if "design" in fields else None,
        fitted=_fitted(fields),
        **shared,
    )


def _input(fields: Fields, kind: Kind, shared: dict[str, Any]) -> Input:
    if "range" in fields and kind not in ("number", "date", "time"):
        raise Mistake(Tree("range", fields["range"]), f"{KIND_NOUNS[kind]} has no range", "Delete the range.")
    return Input(
        kind=kind,
        range=ends_of(fields, "range", kind),
        cost=_cost(fields),
        ask=optional(fields, "ask", text_of),
        usual=ends_of(fields, "usual", "number"),
        missing=tuple(map(text_of, fields.get("missing", ()))),
        **shared,
    )


def _type(entry: Entry, fields: Fields) -> Any:
    where = fields.get("type", fields["name"])[0]
    implied = next((kind for label, kind in IMPLIED_TYPES.items() if label in fields), None)
    kind = text_at(fields, "type").casefold() if "type" in fields else implied
    if kind is None:
        raise Mistake(where, "this has no type", "Add 'type: number', or a list of 'values'.")
    if kind not in TYPES[entry.kind]:
        raise Mistake(where, f"an {entry.kind} cannot have the type {shown(kind)}", nearby(kind, TYPES[entry.kind]))
    if "values" in fields and kind not in ("category", "set"):
        raise Mistake(where, f"a {kind} has no list of values", "Write 'category', or delete the values.")
    if ("risk" in fields) != (kind == "risk"):
        raise Mistake(where, "a risk, and only a risk, says what it is of", "Add 'risk: {column: death, event: yes}'.")
    return kind


def _categories(fields: Fields) -> tuple[str, ...]:
    words = fields.get("values") or fields.get("any_of")
    if not words:
        raise Mistake(fields["name"][0], "this category has no values", "List at least one.")
    refuse_repeats(words)
    return tuple(map(text_of, words))


def _risk(declared: Fields) -> Risk:
    fields = fields_of(declared["risk"])
    time = optional(fields, "time", text_of)
    horizon = optional(fields, "horizon", number_of)
    unit = optional(fields, "unit", text_of)
    if (time is None) != (horizon is None) or (time is None and unit is not None):
        raise Mistake(
            declared["name"][0], "follow-up needs both its column and a horizon", "Give 'time' and 'horizon'."
        )
    if horizon is not None and horizon <= 0:
        raise Mistake(fields["horizon"][0], "a horizon must be above zero", "Write it as in: by days = 365")
    return Risk(text_at(fields, "column"), text_at(fields, "event"), time, horizon, unit)


def _guesses(parts: list[Tree[Any]]) -> tuple[tuple[str, float], ...]:
    """Each input's name and points. The .rules form writes the points first, and YAML the name."""
    pairs = [part.children[::-1] if part.data == "guess" else part.children for part in parts]
    refuse_repeats([name for name, _ in pairs])
    return tuple((text_of(name), number_of(points)) for name, points in pairs)


def _design(fields: Fields) -> Design:
    found: dict[str, Any] = {}
    for label, words in fields.items():
        if label in ("no_event", "competing", "grades"):
            refuse_repeats(words)
            found[label] = tuple(map(text_of, words))
        else:
            found[label] = number_of(words[0]) if label == "power" else text_of(words[0])
    return Design(**found)


def _fitted(declared: Fields) -> FitRecord | None:
    if "fitted" in declared and "confirmed" in declared:
        raise Mistake(declared["name"][0], "this is said to be both fitted and confirmed as typed", "Keep one.")
    fields = fields_of(declared.get("fitted") or declared.get("confirmed", []))
    return FitRecord(optional(fields, "cases", count_of), text_at(fields, "seal")) if fields else None


def _cost(fields: Fields) -> float | None:
    cost = optional(fields, "cost", number_of)
    if cost is not None and cost < 0:
        raise Mistake(fields["cost"][0], "a cost cannot be negative", "Write zero or more.")
    return cost
