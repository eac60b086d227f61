"""The sheets that an exported workbook has beside its rules, and what its owner should know when it comes back."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Literal

from rulegen.checks.cuts import inverted_cut
from rulegen.checks.prover import Prover
from rulegen.engine import CaseEngine
from rulegen.engine.case.engine import outputs_from, reach, results_by_total
from rulegen.engine.case.wording import output_shown
from rulegen.errors import Diagnostic, suggest
from rulegen.importers.draft import PLACEHOLDER, DecisionTable, Piece, loaded, mistake
from rulegen.importers.workbook.cell_tests import unquoted
from rulegen.importers.workbook.layouts import SheetLayout
from rulegen.model import Input, Output, Rulebase
from rulegen.model.fits import outdated_risks
from rulegen.model.text import name_text, number_text, plural, quoted
from rulegen.report.card import is_point_score, points_card
from rulegen.values.numbers import DECIMAL
from rulegen.values.spelling import folded

DECLARING = {("input", "values"), ("output", "values"), ("name", "formula"), ("setting", "value")}  # first headings
OPTIONS = {  # how each further heading's cell continues a declaration, in the order that the language needs
    "unit": ", unit {quoted}",
    "missing": ", missing {text}",
    "cost": ", cost {text}",
    "question": ", ask {quoted}",
    "guesses": ", {text}",
    "fit": "{text}",
    "note": "",
}
IN_WORDS = re.compile(r"a (?:(\w+) from (.+)|(.+))", re.DOTALL)  # such as "a number from 0 to 5"
REFIT = "`rulegen refit RULES DATA -o FILE`"
WHERE_TO_DECLARE = {  # by the words of the mistake
    " is not declared": "If it is new, add a row for it on the Inputs or Outputs sheet.",
    " is not a value of ": "If it is new, add it under Values on the Inputs or Outputs sheet.",
}

Declarations = dict[str, Input | Output | None]  # a calculation has None


def declares(layout: SheetLayout) -> str:
    """What a sheet declares: "input", "output", "name" or "setting". For any other sheet it is empty."""
    first, second, *_ = (folded(heading.text) for heading in layout.headings.values())
    return first if (first, second) in DECLARING else ""


def shows(layout: SheetLayout, what: Literal["total", "card"]) -> str:
    """The score whose totals or card a sheet shows, if it shows any."""
    match = re.fullmatch(rf"(?is){what} of (.+)", layout.headings[min(layout.headings)].text)
    return unquoted(match[1], "`") if match else ""


def declarations(layouts: list[SheetLayout]) -> tuple[list[Piece], Declarations]:
    """The statements on the sheets that declare, and what they declare."""
    named = [each for layout in filter(declares, layouts) for each in _statements(layout)]
    # Calculations may read what only the tables declare, so neither they nor their guesses can be loaded yet.
    kept = [piece for _, piece in named if not piece.text.startswith(("let ", ", guess "))]
    rulebase = loaded([*kept, Piece(f"output {PLACEHOLDER}: number", "")])
    typed: Declarations = {each.name: each for each in rulebase.inputs + rulebase.outputs}
    return [piece for _, piece in named], {name: typed.get(name) for name, _ in named if name}


def _statements(layout: SheetLayout) -> Iterator[tuple[str, Piece]]:
    """The statements on a sheet that declares, each with the name that it declares, if any."""
    role = declares(layout)
    first_column, second_column, *others = layout.headings
    columns = {folded(layout.headings[at].text): at for at in others}
    for heading in (layout.headings[at] for word, at in columns.items() if word not in OPTIONS):
        raise heading.refusal("is no heading of this sheet", suggest(heading.text, map(str.title, OPTIONS)))
    for row in layout.body:
        first, second = layout.grid.cell(row, first_column), layout.grid.cell(row, second_column)
        name = unquoted(first.text, "`")
        if role == "name":
            yield name, Piece(f"let {name_text(name)} = {second.text}", second.place)
        elif role != "setting":
            yield name, Piece(f"{role} {name_text(name)}: {_type(second.text)}", second.place)
        elif folded(name) == "title":
            yield "", Piece(f"title {quoted(second.text)}", second.place)
        elif folded(name) == "missing":
            yield "", Piece(f"@missing {second.text}", second.place)
        else:
            raise first.refusal("is no setting", "Write Title or Missing.")
        for word, form in OPTIONS.items():
            if word in columns and (cell := layout.grid.cell(row, columns[word])).text:
                yield "", Piece(form.format(text=cell.text, quoted=quoted(cell.text)), cell.place)


def _type(values: str) -> str:
    match = IN_WORDS.fullmatch(values)
    return values if match is None else match[3] or f"{match[1]}, range {match[2]}"


def refuse_undeclared(tables: list[SheetLayout], declared: Declarations) -> None:
    """Refuse a heading that names nothing declared, and a declared output that has no sheet of rules."""
    outputs = {name: each for name, each in declared.items() if isinstance(each, Output)}
    unseen = dict(outputs)
    for layout in tables:
        for at, name in (layout.inputs | layout.outputs).items():
            heading = layout.headings[at]
            if name not in (names := outputs if at in layout.outputs else declared):
                raise mistake(heading.place, f"{name!r} is not declared", suggest(name, names))
            if at in layout.outputs and unseen.pop(name, outputs[name]).adds != layout.adds:
                remedy = f"Begin it with {'Then' if layout.adds else 'Add to'}."
                raise heading.refusal("does not suit its output", remedy)
    if unseen:
        raise mistake("the Outputs sheet", f"no sheet has the rules of {min(unseen)!r}", "Add one, or delete its row.")


def with_where_to_declare(mistake: Diagnostic) -> Diagnostic:
    hints = (hint for words, hint in WHERE_TO_DECLARE.items() if words in mistake.message)
    return replace(mistake, help=" ".join(filter(None, [mistake.help, *hints])))


def left_behind(rulebase: Rulebase) -> Iterator[str]:
    """Notes on risks that an edit has outdated, and on what a workbook does not hold."""
    if outdated := outdated_risks(rulebase):
        yield f"Out of date, since the rules were edited after the fit: {', '.join(outdated)}. Fit again: {REFIT}."
    has_risks = any(output.risk for output in rulebase.outputs)
    yield (
        "Not brought back: the evidence, the record of cases that `monitor` needs, and any held-out figures, examples, "
        f"comments or approval. {REFIT} restores the first two{', and fits the risks to any edit' * has_risks}."
    )


def notes_on_totals(layout: SheetLayout, rulebase: Rulebase, tables: list[DecisionTable]) -> Iterator[str]:
    """Notes on where a sheet of totals, which is not imported, differs from what the rules now give."""
    score, first_column = shows(layout, "total"), min(layout.headings)
    totals = zip(layout.body, layout.column(first_column), strict=True)
    rows = {float(cell.text): at for at, cell in totals if DECIMAL.fullmatch(cell.text)}
    outputs = {output.name: output for output in outputs_from(rulebase, score)}
    if not (rows and outputs):
        yield f"The {layout.grid.place} was not read, and no longer shows what the rules give."
        return
    risks = ", ".join(name for name, output in outputs.items() if output.risk and not output.fitted)
    if risks and (now := reach(rulebase, score)) and now != (was := (min(rows), max(rows))):
        ran, runs = (" to ".join(map(number_text, ends)) for ends in (was, now))
        yield f"The points of {score} changed: it ran from {ran}, and now from {runs}. Fit {risks} again: {REFIT}."
    results = dict(zip(rows, results_by_total(rulebase, score, rows), strict=True))
    for position, heading in list(layout.headings.items())[1:]:
        cells = {total: layout.grid.cell(at, position) for total, at in rows.items()}
        if (name := unquoted(heading.text, "`")) not in outputs:
            yield f"{heading.place}: this column was not read."
            continue
        given = {total: output_shown(outputs[name], results[total][name].answer) for total in rows}
        if differing := [total for total in rows if folded(cells[total].text) != folded(given[total])]:
            first, *others = differing
            more = f" (and {plural(len(others), 'more cell')})" if others else ""
            yield (
                f"{cells[first].place}{more}: it has {cells[first].text or 'nothing'} at a total of "
                f"{number_text(first)}, but the rules give {given[first]}. This sheet is not imported: "
                f"{name} is set on {_sheet_of(name, tables)}. If that is where you changed it, nothing is lost."
            )


def notes_on_card(layout: SheetLayout, rulebase: Rulebase, tables: list[DecisionTable]) -> Iterator[str]:
    """A note on the first row in which a card, which is not imported, differs from what the rules now give."""
    score = rulebase.declared[shows(layout, "card")]
    given = []
    if isinstance(score, Output) and is_point_score(rulebase, score):
        given = [cells for *_, cells in points_card(rulebase, score).rows()]
    for row, cells in zip_longest(layout.body, given):
        shown = [] if row is None else [layout.grid.cell(row, at).text for at in layout.headings]
        if list(map(folded, shown[:3])) != list(map(folded, (cells or [])[:3])):
            yield (
                f"{layout.grid.place}, row {(max(layout.body, default=0) + 1 if row is None else row) + 1}: "
                f"the card is not what the rules give. This sheet is not imported: {score.name} is set on "
                f"{_sheet_of(score.name, tables)}. If that is where you changed it, nothing is lost."
            )
            return


def cut_notes(rulebase: Rulebase, tables: list[DecisionTable]) -> Iterator[str]:
    """Notes on cuts that flag a total but not a riskier one, as a bare number in a cut's cell does."""
    for risk in (output for output in rulebase.outputs if output.risk):
        for finding in Prover(CaseEngine(rulebase), 1, ()).ask(inverted_cut, risk):
            yield f"{_sheet_of(finding.names[-1], tables)}: {finding.message}. {finding.help}"


def _sheet_of(output: str, tables: list[DecisionTable]) -> str:
    places = (table.place for table in tables for column in table.columns if column.name == output)
    return next(places, "its own sheet")
