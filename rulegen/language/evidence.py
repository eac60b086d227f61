"""The evidence that a learned rule carries."""

from typing import Any

from lark import Tree

from rulegen.language.literals import (
    Fields,
    count_of,
    fields_of,
    is_a,
    number_of,
    optional,
    refuse_repeats,
    text_at,
    text_of,
)
from rulegen.language.scope import Scope
from rulegen.language.source import Mistake, Syntax
from rulegen.model import Change, Condition, Evidence, Input, Kind, Output, Tally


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

    def test(self, tree: Tree[Any], parts: list[Any], depth: int) -> Condition:
        matches = tree.data in ("in", "not_in") or (tree.data == "compare" and parts[1].text in ("=", "!="))
        textual = matches and is_a(parts[-1], "WORD", "STRING") and is_a(parts[0], "WORD", "NAME")
        self._assumed = "date" if is_a(parts[-1], "date") else "category" if textual else "number"
        return super().test(tree, parts, depth)


def evidence_of(scope: Scope, fields: Fields, changes: list[Tree[Any]]) -> Evidence:
    if "evidence" not in fields:
        where = changes[0] if changes else Tree("shares", fields["shares"])
        raise Mistake(where, "this belongs to evidence that the rule does not have", "Delete it too.")
    counts, history = fields_of(fields["evidence"]), History(scope)
    alone = _tally(counts["alone"]) if "alone" in counts else None
    steps = tuple(_change(history, change) for change in changes)
    return Evidence(_tally(counts["decides"]), alone, _shares(fields.get("shares", [])), steps, text_at(counts, "seal"))


def _shares(pairs: list[Tree[Any]]) -> tuple[tuple[str, float], ...]:
    refuse_repeats([pair.children[0] for pair in pairs])
    for pair in pairs:
        if not 0 <= number_of(pair.children[1]) <= 1:
            raise Mistake(pair, "this is not a share", "Write a number from 0 to 1.")
    return tuple((text_of(pair.children[0]), number_of(pair.children[1])) for pair in pairs)


def _change(history: History, change: Tree[Any]) -> Change:
    fields = fields_of(change.children)
    if fields.keys() - {"before", "after"} not in ({"dropped"}, {"moved", "to"}):
        raise Mistake(change, "this change is unclear", "Give either 'dropped', or 'moved' and 'to'.")
    old = history.condition(fields["moved" if "to" in fields else "dropped"][0])
    new = optional(fields, "to", history.condition)
    return Change(old, new, _tally(fields["before"]), _tally(fields["after"]))


def _tally(parts: list[Tree[Any]]) -> Tally:
    fields = fields_of(parts)
    tally = Tally(
        count_of(fields["cases"][0]), optional(fields, "right", count_of), optional(fields, "error", number_of)
    )
    if (tally.right or 0) > tally.cases or (tally.error or 0) < 0:
        raise Mistake(Tree("tally", parts), "these counts are impossible", "Correct them, or delete the evidence.")
    return tally
