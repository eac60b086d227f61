"""The report of `evaluate`, most of which the review page shows too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rulegen.advice.events import event_text
from rulegen.model.text import plural
from rulegen.report.parts import EVERYTHING, Disclosure, Heading, Note, Part, caution
from rulegen.report.rules import checklist_table, items_table, list_table
from rulegen.report.wording import amount, counts_text

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import Evaluation, OutputScores


def evaluation_report(evaluation: Evaluation) -> Iterator[Part]:
    yield Note(source_text(evaluation.training_data))
    yield from counting_notes(evaluation)
    for name, reason in evaluation.drifted.items():
        yield caution(f"Check {name}: {reason}")
    if evaluation.rows_with_problems:
        rows = plural(evaluation.rows_with_problems, "row")
        yield caution(f"Invalid values in {rows} can affect guesses, but no answer; `rulegen run` lists them.")
    for scored in evaluation.shown:
        against = f", against {event_text(scored.against)}" if scored.against else ""
        yield Heading(f"{scored.output.name}{against}: {plural(scored.scores.cases, 'case')}")
        yield from output_figures(scored)
        scale = evaluation.scale_of(scored)
        yield from scored.scores.tables(scale.output, EVERYTHING)
        if scale.card:
            yield scale.card.table("The card, line by line")
        elif scored.checklist:
            yield checklist_table(scored.checklist, "Rule by rule")
        else:
            yield (items_table if scale.output.adds or scored.scale else list_table)(scale, "Rule by rule")
        if scored.subgroups:
            yield Heading(f"{scored.output.name}, by {scored.subgroups.by}")
            yield from scored.subgroups.parts()


def source_text(training_data: bool | None) -> str:
    if training_data is None:
        return "Nothing shows whether these cases shaped the rules. If they did, the figures are optimistic."
    if training_data:
        return "The rules were learned from these cases, or edited on them, so the figures are optimistic."
    return (
        "This table differs from the one that the rules were learned from, but may share cases with it. "
        "If it does, the figures are optimistic."
    )


def counting_notes(evaluation: Evaluation) -> Iterator[Note]:
    """How much each row counts."""
    if evaluation.counts:
        yield Note(f"Each row counts as {evaluation.counts} cases.")
    if evaluation.weight:
        yield Note(f"Figures are weighted by {evaluation.weight}. Counts are not.")
    if evaluation.group:
        yield Note(f"Intervals take the rows with one {evaluation.group} as one case.")


def output_figures(scored: OutputScores, disclosure: Disclosure = EVERYTHING) -> Iterator[Part]:
    """An output's figures, then the cases that it leaves unanswered and the rows that were not scored as usual."""
    yield from scored.scores.figures()
    yield from scored.scores.notes()
    if scored.needs:
        yield Note(counts_text(scored.needs), "No answer for want of")
    if scored.no_conclusion:
        yield Note(plural(scored.no_conclusion, "case"), "No rule applies")
    if scored.mean_cost is not None:
        yield Note(amount(scored.mean_cost), "Mean test cost a case")
    yield from map(caution, _row_cautions(scored, quote_cells=disclosure.with_cases))


def _row_cautions(scored: OutputScores, quote_cells: bool) -> Iterator[str]:
    name = scored.output.name
    if scored.blank:
        lacking = " or ".join(filter(None, (scored.against.column, scored.against.time))) if scored.against else name
        yield f"Left out: {plural(scored.blank, 'row')} with a blank {lacking}."
    if quote_cells:
        yield from scored.notes
    if scored.undeclared:
        fate = "Counted as wrong" if scored.output.kind == "category" else "Left out"
        rows = plural(sum(scored.undeclared.values()), "row")
        cells = f": {counts_text(scored.undeclared)}" if quote_cells else ""
        yield f"{fate}: {rows} whose {name} is none that the rules could give{cells}."
