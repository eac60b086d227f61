"""What the tables of a rulebase hold: a decision table or a score card for each output, then the declarations."""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rulegen.engine.arithmetic import add, multiply
from rulegen.engine.case.engine import outputs_from, reach, results_by_total
from rulegen.engine.case.wording import output_shown, percent
from rulegen.engine.spacing import spacings
from rulegen.language.forms.rules_writer import fit_annotations
from rulegen.model import (
    Between,
    Compare,
    Condition,
    Constant,
    Has,
    Input,
    IsMissing,
    Member,
    Name,
    Output,
    Rule,
    Rulebase,
    Tally,
    TextTest,
    Value,
)
from rulegen.model.seals import stale_rules
from rulegen.model.text import (
    conditions_text,
    guess_text,
    name_text,
    node_text,
    number_text,
    quoted,
    set_text,
    type_text,
)
from rulegen.report.card import PointsCard, is_point_score, points_card, weight_of_evidence, weight_text
from rulegen.values.reading import shown

FIRST_DECIDES = (
    "Read from the top: the first rule whose conditions all hold decides. "
    "If a missing or invalid value leaves an earlier rule open, and it concludes otherwise, there is no answer."
)
ALL_ADD = "Every rule whose conditions hold adds. If a missing or invalid value leaves a rule open, it may or may not."
WORKED_OUT = "This is worked out from the rules, and edits here are not imported. Edit the sheet of each output."
OWN_HEADINGS = re.compile(
    r"Rule|If|Other conditions|Cases|Right|Events|Mean (absolute )?error|Note|(Then|Add to|Total of|Card of) .*"
)
MOST_TOTALS = 100

Record = dict[str, str | float]  # by heading


class Sheet(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str | float]]
    guide: str = ""
    is_card: bool = False


def sheets(rulebase: Rulebase, to_import: bool) -> Iterator[Sheet]:
    """A point score is shown as its card. Its rules are needed as well only `to_import` it again."""
    stale = set(map(id, stale_rules(rulebase)))
    for output in rulebase.outputs:
        has_card = is_point_score(rulebase, output)
        if has_card:
            yield _card(rulebase, output, stale, to_import)
        if to_import or not has_card:
            yield _rules(output, rulebase.rules_for[output.name], stale)
        if output.is_sum and (totals := _totals(rulebase, output)):
            yield _sheet(f"By total of {output.name}", totals)._replace(guide=WORKED_OUT * to_import)
    if rulebase.lets:
        formulas: list[Record] = [
            {"Name": _name(let.name), "Formula": node_text(let.expression)} for let in rulebase.lets
        ]
        yield _sheet("Calculations", formulas)
    if rulebase.inputs:
        yield _sheet("Inputs", list(map(_input, rulebase.inputs)))
    yield _sheet("Outputs", [_output(each, rulebase) for each in rulebase.outputs])
    settings = {"Title": rulebase.title, "Missing": None if rulebase.missing is None else set_text(rulebase.missing)}
    if any(settings.values()):
        yield _sheet("Settings", [{"Setting": setting, "Value": value} for setting, value in settings.items() if value])


def _sheet(title: str, records: list[Record]) -> Sheet:
    headings = _filled(records)
    return Sheet(title, headings, [[record.get(heading, "") for heading in headings] for record in records])


def _filled(records: Sequence[Mapping[str, object]]) -> list[str]:
    """The headings under which any record has something."""
    return list(dict.fromkeys(heading for record in records for heading, cell in record.items() if cell != ""))


def _name(name: str) -> str:
    """The name, in backticks only where it could be misread."""
    is_plain = name.isprintable() and name == " ".join(name.split()) and name[:1] not in "`"
    return name if is_plain and not OWN_HEADINGS.fullmatch(name) else quoted(name, "`")


def _card(rulebase: Rulebase, score: Output, stale: set[int], to_import: bool) -> Sheet:
    """An import knows a card by its first heading."""
    card = points_card(rulebase, score)
    title = f"Card of {_name(score.name)}"
    headings = [title if to_import else card.headings[0], *card.headings[1:]]
    counts = _recorded_counts(rulebase, card, stale)
    records: list[Record] = []
    for _, line, cells in card.rows():
        counted = counts.get(line.rules[0].id, {}) if line.rules else {}
        notes = " ".join(rule.note for rule in line.rules if rule.note)
        records.append({**dict(zip(headings, cells, strict=True)), **counted, "Note": notes})
    headings += [heading for heading in _filled(records) if heading not in headings]
    rows = [[record.get(heading, "") for heading in headings] for record in records]
    return Sheet(title, headings, rows, f"{card.guide} {WORKED_OUT * to_import}".strip(), is_card=True)


def _recorded_counts(rulebase: Rulebase, card: PointsCard, stale: set[int]) -> dict[str, Record]:
    """By rule, what the file records of its line, where each band has a rule of its own, as on a lender's card.

    Plain counts give no event rate for cases that are weighted, or followed for unequal times.
    """
    bands = [line for block in card.blocks if block.partition for line in block.lines if not line.guessed_between]
    ids = [rule.id for line in bands for rule in line.rules]
    risks = [output for output in outputs_from(rulebase, card.score.name) if output.risk and not output.risk.time]
    is_weighted = rulebase.origin and rulebase.origin.weight
    if not (len(risks) == 1 and all(line.rules for line in bands) and len({*ids}) == len(ids) == len(bands)):
        return {}

    def tallies(output: Output) -> dict[str, Tally]:
        rules = rulebase.rules_for[output.name]
        return {rule.id: rule.evidence.decides for rule in rules if rule.evidence and id(rule) not in stale}

    def rate(*counted: Tally) -> float | None:
        cases = sum(each.cases for each in counted if each.events is not None)
        return sum(each.events or 0 for each in counted) / cases if cases and not is_weighted else None

    overall = rate(*tallies(risks[0]).values())
    return {
        name: {
            "Cases": tally.cases,
            "Event rate": "" if (share := rate(tally)) is None else percent(share, 1),
            "Weight of evidence": "" if overall is None else weight_text(weight_of_evidence(share, overall)),
        }
        for name, tally in tallies(card.score).items()
    }


def _rules(output: Output, rules: Sequence[Rule], stale: set[int]) -> Sheet:
    """An output's sheet: with one column of conditions where rules add, and else one for each name tested."""
    unit = f" ({output.unit})" if output.unit else ""
    concludes = f"{'Add to' if output.adds else 'Then'} {_name(output.name)}{unit}"
    tests = [{"If": conditions_text(rule.conditions)} if output.adds else _tests(rule) for rule in rules]
    evidence = [_evidence(rule, id(rule) in stale) for rule in rules]
    headings = ["Rule", *_filled(tests), concludes, *_filled(evidence)]
    records = (
        {"Rule": rule.id, **its_tests, concludes: node_text(rule.amount), **its_evidence}
        for rule, its_tests, its_evidence in zip(rules, tests, evidence, strict=True)
    )
    rows = [[record.get(heading, "") for heading in headings] for record in records]
    return Sheet(output.name, headings, rows, ALL_ADD if output.adds else FIRST_DECIDES)


def _tests(rule: Rule) -> dict[str, str]:
    cells: dict[str, str] = {}
    others = []
    for condition in rule.conditions:
        name, text = _simple_test(condition) or ("", "")
        heading = _name(name)
        if text and heading not in cells:
            cells[heading] = text
        elif text.startswith(("<", ">")) and cells[heading].startswith(("<", ">")):
            cells[heading] += f" and {text}"
        else:
            others.append(condition)
    return cells | {"Other conditions": conditions_text(tuple(others))}


def _simple_test(condition: Condition) -> tuple[str, str] | None:
    """The name and the cell of a condition that only holds one name against constants."""
    match condition:
        case Compare(Name(name), comparator, Constant(value)):
            return name, f"{comparator} {_value(value)}"
        case Between(Constant(low), above, Name(name), below, Constant(high)):
            return name, f"{above.replace('<', '>')} {_value(low)} and {below} {_value(high)}"
        case Member(name, values, negated):
            return name, f"{'not in' if negated else 'in'} {{{', '.join(map(_value, values))}}}"
        case IsMissing(name) | Has(name) | TextTest(name):
            return name, node_text(condition).removeprefix(f"{name_text(name)} ")
    return None


def _value(value: Value) -> str:
    return shown(value) if isinstance(value, datetime.date) else node_text(Constant(value))


def _evidence(rule: Rule, is_stale: bool) -> Record:
    if rule.evidence is None or is_stale:
        return {"Cases": "out of date" * is_stale, "Note": rule.note or ""}
    tally = rule.evidence.decides
    figures = {
        "Cases": tally.cases,
        "Right": tally.right,
        "Events": tally.events,
        "Mean absolute error": tally.error,
        "Note": rule.note,
    }
    return {heading: figure for heading, figure in figures.items() if figure is not None}


def _totals(rulebase: Rulebase, score: Output) -> list[Record]:
    """For a score of few totals, what each makes of the outputs that rest on nothing else."""
    outputs = outputs_from(rulebase, score.name)
    spacing = float(spacings(rulebase).get(score.name, 0))
    bounds = reach(rulebase, score.name) if outputs and spacing else None
    if not bounds or bounds[1] - bounds[0] >= spacing * MOST_TOTALS:
        return []
    totals = [add(bounds[0], multiply(step, spacing)) for step in range(round((bounds[1] - bounds[0]) / spacing) + 1)]
    records: list[Record] = []
    for total, result in zip(totals, results_by_total(rulebase, score.name, totals), strict=True):
        answers = {_name(each.name): output_shown(each, result[each.name].answer) for each in outputs}
        records.append({f"Total of {_name(score.name)}": number_text(total), **answers})
    return records


def _values(declared: Input | Output) -> str:
    kind = type_text(declared)
    if declared.kind in ("category", "set"):
        return f"{kind} {set_text(declared.categories)}"
    return kind if kind == "text" else f"a {kind}"


def _input(declared: Input) -> Record:
    limits = " from " + " to ".join(node_text(Constant(end)) for end in declared.range) if declared.range else ""
    return {
        "Input": _name(declared.name),
        "Values": _values(declared) + limits,
        "Unit": declared.unit or "",
        "Missing": set_text(declared.missing) if declared.missing else "",
        "Cost": "" if declared.cost is None else number_text(declared.cost),
        "Question": declared.ask or "",
    }


def _output(declared: Output, rulebase: Rulebase) -> Record:
    least = "" if declared.least is None else f", at least {number_text(declared.least)}"
    return {
        "Output": _name(declared.name),
        "Values": _values(declared) + least,
        "Unit": declared.unit or "",
        "Guesses": ", ".join(guess_text(*guess) for guess in declared.guesses),
        "Fit": " ".join(map(str.strip, fit_annotations(declared, rulebase))),
    }
