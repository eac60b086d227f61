"""Entries to a rulebase, with the checks that look at more than one statement."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any, TypeVar, cast

from rulegen.language.building import statements
from rulegen.language.building.conditions import condition, is_condition
from rulegen.language.building.declarations import declaration
from rulegen.language.building.expressions import quantity
from rulegen.language.building.scope import Scope
from rulegen.language.limits import MAX_CHAIN
from rulegen.language.literals import fields_of, is_a, text_of
from rulegen.language.source import Entry, Source, Syntax, Word, nearby, shown
from rulegen.language.syntax.parsing import parse_expression
from rulegen.model import OTHERWISE, Input, Kind, Let, Node, Output, Rule, Rulebase, children
from rulegen.model.formats import beyond_format_1, beyond_format_2

T = TypeVar("T")


def build(source: Source, entries: list[Entry], spare: Iterable[Input] = ()) -> Rulebase:
    """The checked rulebase. A `spare` input is declared if the text uses its name without declaring it."""
    closing_comments = source.share_comments(entries)
    scope = Scope(source)

    def each(kind: str, make: Callable[[Scope, Entry], T]) -> tuple[T, ...]:
        made = [source.attempt(make, scope, entry, at=entry.start) for entry in entries if entry.kind == kind]
        return tuple(filter(None, made))

    headings = [entry for entry in entries if entry.kind == "heading"]
    named = _by_name(source, entries)
    scope.broken.update(named)
    inputs, outputs = _declare(scope, named.values())
    undeclared = [given for given in spare if given.name not in named]
    for given in undeclared:
        scope.declare(given, given.kind)
    rulebase = Rulebase(
        inputs=inputs,
        outputs=outputs,
        lets=_declare_lets(scope, {name: entry for name, entry in named.items() if entry.kind == "let"}),
        rules=tuple(chain.from_iterable(each("rule", statements.rules))),
        examples=each("example", statements.example),
        comments=tuple(comment for entry in headings for comment in entry.comments),
        closing_comments=closing_comments,
        **source.attempt(statements.heading, [part for entry in headings for part in entry.parts]) or {},
    )
    used = {name for names in rulebase.uses.values() for name in names}
    if taken := [given for given in undeclared if given.name in used]:
        rulebase = replace(rulebase, inputs=(*inputs, *taken))
    if not source.diagnostics:  # else what seems absent may only have been refused
        _check_completeness(source, rulebase, used)
    _check_format(source, headings, rulebase)
    _check_ids(source, rulebase.rules)
    _check_chains(source, rulebase, used)
    if source.diagnostics:
        raise source.error()
    return rulebase


def _by_name(source: Source, entries: list[Entry]) -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    for entry in (entry for entry in entries if entry.kind != "rule"):
        for word in (word for part in entry.parts if part.data == "name" for word in part.children):
            if (name := source.attempt(text_of, word)) is None:
                continue
            if (first := named.setdefault(name, entry)) is not entry and entry.kind != "broken":
                message = f"{shown(name)} is declared on line {source.span(first.start).line} already"
                source.report(word, message, "Rename or delete one of them.")
    return named


def _declare(scope: Scope, entries: Iterable[Entry]) -> tuple[tuple[Input, ...], tuple[Output, ...]]:
    for entry in entries:
        if entry.kind in ("input", "output"):
            found = scope.source.attempt(declaration, scope.source, entry, at=entry.start)
            if found:
                scope.declare(found, found.kind)
    inputs = tuple(one for one in scope.declared.values() if isinstance(one, Input))
    outputs = tuple(one for one in scope.declared.values() if isinstance(one, Output))
    return inputs, outputs


def _declare_lets(scope: Scope, entries: dict[str, Entry]) -> tuple[Let, ...]:
    """The lets as written. Each is declared after those that it reads, since its type follows from theirs."""
    source = scope.source
    values = {name: value for name, entry in entries.items() if (value := source.attempt(_value, source, entry))}
    reads = {name: list(_lets_read(scope, value)) for name, value in values.items()}
    for name in _in_order(source, reads, lambda name: source.span(entries[name].start)):
        source.attempt(_declare_let, scope, name, values[name], entries[name])
    return tuple(let for name in entries if isinstance(let := scope.declared.get(name), Let))


def _declare_let(scope: Scope, name: str, value: Syntax, entry: Entry) -> None:
    expression, kind = let_value(scope, value)
    scope.declare(Let(name, expression, **scope.source.placed(entry)), kind)


def let_value(scope: Scope, value: Syntax) -> tuple[Node, Kind]:
    if is_condition(scope, scope.opened(value, 1)):
        return condition(scope, value), "condition"
    return quantity(scope, value)


def _lets_read(scope: Scope, value: Syntax) -> Iterator[str]:
    """The words that could name a let. A function or a category that is spelled like one is left out."""
    pending = [value]
    while pending:
        node = pending.pop()
        if isinstance(node, Word):
            if is_a(node, "WORD", "NAME"):
                yield scope.source.attempt(text_of, node) or ""
        elif node.data in ("call", "time"):
            pending += node.children[1:]
        elif not any(_has_values(scope, part) for part in node.children):
            pending += node.children


def _has_values(scope: Scope, node: Syntax) -> bool:
    return scope.source.attempt(scope.kind_named_by, node) in ("category", "set", "text")


def _value(source: Source, entry: Entry) -> Syntax:
    value: Syntax = fields_of(entry.parts)["value"][0]
    return parse_expression(source, value) if isinstance(value, Word) and value.type == "CODE" else value


def _in_order(source: Source, reads: dict[str, Any], place: Callable[[str], Any]) -> list[str]:
    """Each name after those that it reads, or none if they go in a circle."""
    try:
        return [name for name in TopologicalSorter(reads).static_order() if name in reads]
    except CycleError as error:
        circle = error.args[1][::-1]
        path = " -> ".join(map(shown, circle if len(circle) <= 20 else [*circle[:18], "…", circle[-1]]))
        source.report(place(circle[0]), f"these depend on each other in a circle: {path}", "Remove one of the links.")
        return []


def _check_completeness(source: Source, rulebase: Rulebase, used: set[str]) -> None:
    if not rulebase.outputs:
        source.report(
            source.span(0), "this rulebase has no output", "Declare one, as in: output risk: one of {low, high}"
        )
    for output in rulebase.outputs:
        rules = rulebase.rules_for[output.name]
        for name in (name for name, _ in output.guesses if name not in rulebase.guessable):
            message = f"there is a guess for {shown(name)}, which is no input, nor a let on several"
            source.report(output.span, message, nearby(name, rulebase.guessable))
        always_concluded = output.adds or (rules and rules[-1].is_otherwise)
        if output.kind == "number" and output.name in used and not always_concluded:
            message = f"the number {shown(output.name)} is used elsewhere, but may have no conclusion"
            source.report(output.span, message, "Give it an 'otherwise'.")


def _check_format(source: Source, headings: list[Entry], rulebase: Rulebase) -> None:
    """Report a format line that is too low for what the file uses, since an older rulegen would trust it."""
    stated = [part.children[0] for entry in headings for part in entry.parts if part.data == "format"]
    if not stated or (number := text_of(stated[0])) not in ("1", "2"):
        return
    # These become an `otherwise` each, so only their shared place tells that they were one.
    joined = (
        (rule, "a rule with several conclusions") for rule, other in pairwise(rulebase.rules) if rule.span is other.span
    )
    needed, found = 3, next(beyond_format_2(rulebase), None)
    if not found and number == "1":
        needed, found = 2, next(chain(beyond_format_1(rulebase), joined), None)
    if found:
        statement, what = found
        remedy = f"Change the format on line {source.span(cast(Word, stated[0]).start).line} to: format {needed}"
        message = f"{what} needs format {needed}, not format {number}"
        source.report(statement.span if statement else stated[0], message, remedy)


def _check_ids(source: Source, rules: Iterable[Rule]) -> None:
    seen: dict[object, Rule] = {}
    for rule in rules:
        fallback = rule.id == OTHERWISE
        first = seen.setdefault((rule.output,) if fallback else rule.id, rule)
        if first.span and first.span is not rule.span:
            what = f"{shown(rule.output)} has an 'otherwise'" if fallback else f"the id {shown(rule.id)} is used"
            remedy = "Keep one." if fallback else "Give each rule its own id."
            source.report(rule.span, f"{what} on line {first.span.line} already", remedy)


def _check_chains(source: Source, rulebase: Rulebase, used: set[str]) -> None:
    """Report a circle of lets and outputs, or a chain of them too deep to follow by recursion."""
    levels: dict[str, int] = {}
    for name in _in_order(source, rulebase.uses, lambda name: rulebase.declared[name].span):
        below = max((levels.get(other, 0) for other in rulebase.uses[name]), default=0)
        if below or name in used:
            levels[name] = below + max([2, *map(_depth, rulebase.nodes_of(name))])
            if levels[name] > MAX_CHAIN:
                message = f"{shown(name)} rests on a chain of lets and outputs more than {MAX_CHAIN} levels deep"
                source.report(rulebase.declared[name].span, message, "Shorten the chain.")
                return


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, children(node)), default=0)
