"""The one reader of outcomes, and the question that each output of a rulebase puts to it."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rulegen.model import Output, Risk, Rulebase
from rulegen.outcomes.base import Outcomes
from rulegen.outcomes.classes import ClassOutcomes
from rulegen.outcomes.declared import cuts_of, risks_behind
from rulegen.outcomes.event_columns import time_columns
from rulegen.outcomes.events import CutOutcomes, EventOutcomes
from rulegen.outcomes.numbers import NumberOutcomes
from rulegen.outcomes.question import StudyQuestion
from rulegen.outcomes.sets import SetOutcomes

KINDS: dict[str, type[Outcomes]] = {
    "category": ClassOutcomes,
    "number": NumberOutcomes,
    "set": SetOutcomes,
    "event": EventOutcomes,
    "cut": CutOutcomes,
}


def read_outcomes(frame: pl.DataFrame, question: StudyQuestion) -> Outcomes:
    return KINDS[str(question.kind)].read(frame, question)


def declared_kind(rulebase: Rulebase, output: Output) -> str:
    """The kind of outcome that an output foretells, by the rulebase alone."""
    if output.name in risks_behind(rulebase):
        return "event"
    return "cut" if output.name in cuts_of(rulebase) and len(output.categories) == 2 else output.kind


def question_for(
    rulebase: Rulebase, output: Output, asked: StudyQuestion, columns: Sequence[str]
) -> StudyQuestion | None:
    """What to score an output against: as the user `asked`, and else as it is declared. `None` if the table cannot."""
    kind = declared_kind(rulebase, output)
    risks = [each.risk for each in rulebase.outputs if each.risk and each.risk.column == output.name]
    if kind == "cut":
        question = _event_question(asked, risks[0], columns)
        if question is None or (question.column, question.event) != (risks[0].column, risks[0].event):
            return None
        return replace(question, kind=kind, classes=output.categories)
    has_own_column = output.name in columns
    is_held_against = asked.column is not None and kind != "set" and not (kind == "category" and has_own_column)
    if kind == "event" or is_held_against:
        return _event_question(asked, risks_behind(rulebase).get(output.name, output).risk, columns)
    if not has_own_column:
        return None
    return replace(asked, column=output.name, kind=kind, classes=output.categories, markers=rulebase.missing)


def _event_question(asked: StudyQuestion, declared: Risk | None, columns: Sequence[str]) -> StudyQuestion | None:
    column, event = _column_and_event(asked, columns)
    if declared is None:
        return replace(asked, kind="event", column=column, event=event)
    time = asked.time or declared.time
    if column is None:
        column = declared.column
        needed = [column, *(time_columns(time, columns) if time and not asked.time else ())]
        if not set(needed) <= set(columns):
            return None
    if event is None and column == declared.column:
        event = declared.event
    return replace(asked, kind="event", column=column, event=event, time=time, declared_horizon=declared.horizon)


def _column_and_event(asked: StudyQuestion, columns: Sequence[str]) -> tuple[str | None, object]:
    """`died=yes` taken apart, where a column's name may hold a `=` itself."""
    text = asked.column
    if text is None or asked.event is not None or text in columns or "=" not in text:
        return text, asked.event
    named = (name for name in columns if text.startswith(f"{name}="))
    column = max(named, key=len, default=text.partition("=")[0])
    return column.strip(), text[len(column) + 1 :]
