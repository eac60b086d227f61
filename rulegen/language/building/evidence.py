"""The evidence that a learned rule or declaration carries."""

from typing import Any

from lark import Tree

from rulegen.language.building.conditions import condition
from rulegen.language.building.scope import Scope
from rulegen.language.literals import (
    Fields,
    count_of,
    fields_of,
    is_a,
    number_of,
    optional,
    pairs_of,
    text_at,
    text_of,
)
from rulegen.language.source import Mistake, Syntax
from rulegen.model import Change, Evidence, Input, Kind, Output, Seen, Tally

EVIDENCE = {"evidence", "shares", "stability"}  # the labels of its parts, beside the changes
TESTED_KINDS: dict[str, Kind] = {"has": "set", "starts_with": "text", "contains": "text"}


class History(Scope):
    """For conditions that a rule once had. A name that is not declared has the type of what it is compared with."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.source)
        self.declared, self.kinds, self.broken = scope.declared, scope.kinds, scope.broken
        self._assumed: Kind = "number"

    def name(self, node: Syntax, role: type[Input | Output] | None = None) -> str:
        if is_a(node, "WORD", "NAME") and text_of(node) not in self.declared:
            return text_of(node)
        return super().name(node, role)

    def kind(self, name: str) -> Kind:
        return self.kinds.get(name, self._assumed)

    def category(self, name: str, node: Syntax) -> str:
        return text_of(node)

    def names_other_category(self, node: Syntax, name: str) -> bool:
        return False

    def meet_test(self, test: Tree[Any], parts: list[Any]) -> None:
        matches = test.data in ("in", "not_in") or (test.data == "compare" and parts[1].text in ("=", "!="))
        if matches and is_a(parts[-1], "WORD", "STRING") and is_a(parts[0], "WORD", "NAME"):
            self._assumed = "category"
        elif is_a(parts[-1], "date", "time"):
            self._assumed = parts[-1].data
        else:
            self._assumed = TESTED_KINDS.get(test.data, "number")


def evidence_of(scope: Scope, fields: Fields, changes: list[Tree[Any]]) -> Evidence:
    if "evidence" not in fields:
        where = changes[0] if changes else Tree("shares", fields.get("shares") or fields.get("stability", []))
        raise Mistake(where, "this belongs to evidence that the rule does not have", "Delete it too.")
    counts = fields_of(fields["evidence"])
    history = History(scope)
    return Evidence(
        decides=_tally(counts["decides"]),
        alone=_tally(counts["alone"]) if "alone" in counts else None,
        shares=pairs_of(fields.get("shares", []), _share),
        changes=tuple(_change(history, change) for change in changes),
        seal=text_at(counts, "seal"),
        stability=optional(fields, "stability", _share),
    )


def seen_of(parts: list[Tree[Any]]) -> Seen:
    fields = fields_of(parts)
    blank = optional(fields, "blank", _share) or 0.0
    return Seen(count_of(fields["cases"][0]), blank, pairs_of(fields.get("shares", []), _share))


def _share(node: Syntax) -> float:
    if not 0 <= (share := number_of(node)) <= 1:
        raise Mistake(node, "this is not a share", "Write a number from 0 to 1.")
    return share


def _change(history: History, change: Tree[Any]) -> Change:
    fields = fields_of(change.children)
    if fields.keys() - {"before", "after"} not in ({"dropped"}, {"moved", "to"}):
        raise Mistake(change, "this change is unclear", "Give either 'dropped', or 'moved' and 'to'.")
    old = condition(history, fields["moved" if "to" in fields else "dropped"][0])
    new = condition(history, fields["to"][0]) if "to" in fields else None
    return Change(old, new, _tally(fields["before"]), _tally(fields["after"]))


def _tally(parts: list[Tree[Any]]) -> Tally:
    fields = fields_of(parts)
    tally = Tally(
        cases=count_of(fields["cases"][0]),
        right=optional(fields, "right", count_of),
        error=optional(fields, "error", number_of),
        events=optional(fields, "events", count_of),
    )
    if max(tally.right or 0, tally.events or 0) > tally.cases or (tally.error or 0) < 0:
        raise Mistake(Tree("tally", parts), "these counts are impossible", "Correct them, or delete the evidence.")
    return tally
