"""A rulebase in the one layout of the .rules form."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from rulegen.language.source import comment_lines, commented
from rulegen.model import (
    Bound,
    Change,
    Design,
    Evidence,
    Example,
    HeldOutFigure,
    Input,
    Let,
    Or,
    Output,
    Rule,
    Rulebase,
    Tally,
    as_written,
)
from rulegen.model.evidence import DESIGN_COLUMNS
from rulegen.model.formats import lowest_format
from rulegen.model.seals import has_stale_fit, has_stale_performance, is_approved, stale_rules
from rulegen.model.text import (
    AND,
    NOT,
    conclusion_text,
    guess_text,
    name_text,
    node_text,
    number_text,
    quoted,
    rule_text,
    set_text,
    type_text,
    value_text,
)

WIDTH = 100
INDENT = "    "


def write_rules(rulebase: Rulebase) -> str:
    blocks = [
        [*comment_lines(rulebase.comments), *_heading(rulebase)],
        *_paragraphs([*map(_input, rulebase.inputs), *(_output(output, rulebase) for output in rulebase.outputs)]),
        *_paragraphs(map(_let, rulebase.lets)),
        *_rule_paragraphs(rulebase),
        *_paragraphs(map(_example, rulebase.examples)),
        comment_lines(rulebase.closing_comments),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _paragraphs(statements: Iterable[list[str]]) -> list[list[str]]:
    """A comment begins a new paragraph."""
    paragraphs: list[list[str]] = [[]]
    for lines in statements:
        if lines[0].startswith("#"):
            paragraphs.append([])
        paragraphs[-1] += lines
    return paragraphs


def _rule_paragraphs(rulebase: Rulebase) -> list[list[str]]:
    """Rules of one line for the same output stand together. Others stand apart."""
    stale = set(map(id, stale_rules(rulebase)))
    paragraphs: list[list[str]] = []
    open_to = None
    for rule, *further in as_written(rulebase.rules):
        logic = _logic(rule, further)
        annotations = list(_annotations(rule, id(rule) in stale))
        short = len(logic) == 1 and not annotations
        if rule.comments or not short or open_to != rule.output:
            paragraphs.append([])
        paragraphs[-1] += [*commented(rule, logic, -1), *(INDENT + line for line in annotations)]
        open_to = rule.output if short else None
    return paragraphs


def _filled(start: str, items: Iterable[str], end: str = "") -> list[str]:
    """A list with commas, on as few lines as it fits."""
    *others, last = [*items] or [""]
    lines, gap = [start], ""
    for item in [*(f"{item}," for item in others), last + end]:
        if gap and len(lines[-1]) + len(item) >= WIDTH:
            lines.append(INDENT * (2 if start.startswith(INDENT) else 1) + item)
        else:
            lines[-1] += gap + item
        gap = " "
    return lines


def _introduced(start: str, items: list[str]) -> list[str]:
    return _filled(f"{start}: ", items) if items else [start]


def _heading(rulebase: Rulebase) -> Iterator[str]:
    yield f"format {lowest_format(rulebase)}"
    if rulebase.title is not None:
        yield f"title {quoted(rulebase.title)}"
    if rulebase.missing is not None:
        yield f"@missing {set_text(rulebase.missing)}"
    if origin := rulebase.origin:
        end = f"}}, fingerprint {quoted(origin.fingerprint)}"
        if origin.weight is not None:
            end += f", weight {name_text(origin.weight)}"
        yield from _filled(f"@origin rows {origin.rows}, columns {{", map(value_text, origin.columns), end)
    if provenance := rulebase.provenance:
        options = [f"{value_text(name)} = {value_text(text)}" for name, text in provenance.options]
        yield from _introduced(f"@learned by rulegen {quoted(provenance.version)}", options)
    if performance := rulebase.performance:
        state = "stale: " if has_stale_performance(rulebase) else ""
        start = f"@performance {state}in {quoted(performance.method)}, seal {quoted(performance.seal)}"
        yield from _introduced(start, list(map(_figure, performance.figures)))
    if approval := rulebase.approval:
        state = "" if is_approved(rulebase) else "void: "
        yield f"@approved {state}by {quoted(approval.name)}, {value_text(approval.date)}, seal {quoted(approval.seal)}"


def _figure(figure: HeldOutFigure) -> str:
    interval = f" ({_ends(figure.interval)})" if figure.interval else ""
    return f"{value_text(figure.name)} = {number_text(figure.value)}{interval}"


def _ends(ends: tuple[Bound, Bound]) -> str:
    return " to ".join(map(value_text, ends))


def _type_and_unit(declared: Input | Output) -> list[str]:
    items: list[str] = [type_text(declared)]
    if declared.kind in ("category", "set"):
        items = [*map(value_text, declared.categories)] or [""]
        items[0] = f"{type_text(declared)} {{{items[0]}"
        items[-1] += "}"
    if declared.unit is not None:
        items.append(f"unit {quoted(declared.unit)}")
    return items


def _input(given: Input) -> list[str]:
    items = _type_and_unit(given)
    if given.range is not None:
        items.append(f"range {_ends(given.range)}")
    if given.missing:
        items.append(f"missing {set_text(given.missing)}")
    if given.cost is not None:
        items.append(f"cost {number_text(given.cost)}")
    if given.ask is not None:
        items.append(f"ask {quoted(given.ask)}")
    lines = commented(given, _filled(f"input {name_text(given.name)}: ", items), -1)
    if given.usual is not None:
        lines.append(f"{INDENT}@usual {_ends(given.usual)}")
    return [*lines, *_seen(given)]


def _output(output: Output, rulebase: Rulebase) -> list[str]:
    items = _type_and_unit(output)
    if output.least is not None:
        items.append(f"at least {number_text(output.least)}")
    lines = _filled(f"output {name_text(output.name)}: ", items)
    for guess in output.guesses:
        lines[-1] += ","
        lines.append(INDENT + guess_text(*guess))
    return [*commented(output, lines, -1), *fit_annotations(output, rulebase), *_seen(output)]


def fit_annotations(output: Output, rulebase: Rulebase) -> list[str]:
    """The lines that say how an output's table put the question, and what the output was fitted to."""
    lines = []
    if output.design:
        lines += [line.rstrip() for line in _filled(f"{INDENT}@design ", _design(output.design))]
    if fitted := output.fitted:
        state = "stale: " if has_stale_fit(rulebase, output) else ""
        start = f"@confirmed {state}" if fitted.cases is None else f"@fitted {state}to {fitted.cases} cases, "
        lines.append(f"{INDENT}{start}seal {quoted(fitted.seal)}")
    return lines


def _design(design: Design) -> Iterator[str]:
    for field, value in asdict(design).items():
        if value not in (None, ()):
            text = name_text(value) if field in DESIGN_COLUMNS else value_text(value)
            yield f"{field.replace('_', ' ')} {text}"


def _seen(declared: Input | Output) -> list[str]:
    if (seen := declared.seen) is None:
        return []
    return _introduced(f"{INDENT}@seen {seen.cases} cases, blank {number_text(seen.blank)}", [*_shares(seen.shares)])


def _shares(shares: tuple[tuple[str, float], ...]) -> Iterator[str]:
    return (f"{value_text(name)} = {number_text(share)}" for name, share in shares)


def _let(let: Let) -> list[str]:
    return commented(let, [f"let {name_text(let.name)} = {node_text(let.expression)}"], -1)


def _logic(rule: Rule, further: list[Rule]) -> list[str]:
    """One line if it fits, and else a line for each condition."""
    if not rule.conditions:
        return [rule_text(rule, *further)]
    joint, parts = "and", [node_text(condition, NOT) for condition in rule.conditions]
    if len(parts) == 1 and isinstance(only := rule.conditions[0], Or):
        joint, parts = "or", [node_text(part, AND) for part in only.parts]
    clauses = [f"if {parts[0]}", *(f"{joint} {part}" for part in parts[1:])]
    clauses += [f"then {conclusion_text(rule)}", *(f"and {conclusion_text(other)}" for other in further)]
    opening = f"rule {name_text(rule.id)}:"
    line = " ".join([opening, *clauses])
    return [line] if len(line) <= WIDTH else [opening, *(INDENT + clause for clause in clauses)]


def _annotations(rule: Rule, stale: bool) -> Iterator[str]:
    if rule.note is not None:
        yield f"@note {quoted(rule.note)}"
    if evidence := rule.evidence:
        yield f"@evidence {'stale: ' if stale else ''}{_counts(evidence)}, seal {quoted(evidence.seal)}"
        if evidence.shares:
            yield from _filled("@shares ", _shares(evidence.shares))
        if evidence.stability is not None:
            yield f"@stability {number_text(evidence.stability)}"
        yield from map(_change, evidence.changes)


def _counts(evidence: Evidence) -> str:
    return f"decides {_tally(evidence.decides)}" + (f", alone {_tally(evidence.alone)}" if evidence.alone else "")


def _change(change: Change) -> str:
    old = node_text(change.old)
    step = f"@dropped {old}" if change.new is None else f"@moved {old} to {node_text(change.new)}"
    return f"{step}: {_tally(change.before)} -> {_tally(change.after)}"


def _tally(tally: Tally) -> str:
    scores = [] if tally.right is None else [f"{tally.right} right"]
    if tally.error is not None:
        scores.append(f"error {number_text(tally.error)}")
    if tally.events is not None:
        scores.append(f"{tally.events} events")
    return f"{tally.cases} ({', '.join(scores)})" if scores else str(tally.cases)


def _example(example: Example) -> list[str]:
    def facts(pairs: tuple[tuple[str, Any], ...]) -> list[str]:
        return [
            name_text(name) + (" undecided" if value is None else f" = {value_text(value)}") for name, value in pairs
        ]

    given = _filled(INDENT, facts(example.given)) if example.given else []
    lines = [f"example {quoted(example.title)}:", *given, *_filled(f"{INDENT}expect ", facts(example.expected))]
    line = " ".join(line.lstrip() for line in lines)
    return commented(example, [line] if len(line) <= WIDTH else lines, -1)
