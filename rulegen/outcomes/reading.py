"""The one reader of outcomes, and the question that each output of a rulebase puts to it."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rulegen.model import Design, Output, Risk, Rulebase
from rulegen.outcomes.base import Outcomes
from rulegen.outcomes.checklists import ChecklistOutcomes
from rulegen.outcomes.classes import ClassOutcomes
from rulegen.outcomes.declared import checklist_event, cuts_of, risks_behind
from rulegen.outcomes.events import CutOutcomes, EventOutcomes
from rulegen.outcomes.follow_up import time_columns
from rulegen.outcomes.grades import GradeEventOutcomes, GradeOutcomes
from rulegen.outcomes.numbers import NumberOutcomes
from rulegen.outcomes.question import AS_DECLARED, StudyQuestion, column_and_value
from rulegen.outcomes.rates import RateOutcomes
from rulegen.outcomes.sets import SetOutcomes
from rulegen.values.categories import match_category

KINDS: dict[str, type[Outcomes]] = {
    "category": ClassOutcomes,
    "number": NumberOutcomes,
    "set": SetOutcomes,
    "event": EventOutcomes,
    "cut": CutOutcomes,
    "rate": RateOutcomes,
    "grade": GradeOutcomes,
    "grade event": GradeEventOutcomes,
    "checklist": ChecklistOutcomes,
}


def read_outcomes(frame: pl.DataFrame, question: StudyQuestion) -> Outcomes:
    return KINDS[str(question.kind)].read(frame, question)


def designed_question(rulebase: Rulebase, output: Output, asked: StudyQuestion = AS_DECLARED) -> StudyQuestion | None:
    """The question of an output whose kind is known only by a `@design`."""
    return RateOutcomes.declared(rulebase, output, asked) or GradeOutcomes.declared(rulebase, output, asked)


def declared_kind(rulebase: Rulebase, output: Output) -> str:
    """The kind of outcome that an output foretells, by the rulebase alone."""
    if designed := designed_question(rulebase, output):
        return str(designed.kind)
    if output.name in risks_behind(rulebase):
        return "event"
    if checklist_event(rulebase, output):
        return "checklist"
    return "cut" if output.name in cuts_of(rulebase) and len(output.categories) == 2 else output.kind


def question_for(
    rulebase: Rulebase, output: Output, asked: StudyQuestion, columns: Sequence[str]
) -> StudyQuestion | None:
    """What to score an output against: as the user `asked`, and else as it is declared. `None` if the table cannot."""
    if (asked.column is None or output.categories) and (designed := designed_question(rulebase, output, asked)):
        return designed if match_category(tuple(columns), designed.column) else None
    kind = declared_kind(rulebase, output)
    if kind == "cut":
        risk = next(each for each in rulebase.outputs if each.risk and each.risk.column == output.name)
        question = _event_question(rulebase, risk, asked, columns)
        return replace(question, kind=kind, classes=output.categories) if question and question.is_declared else None
    has_own_column = match_category(tuple(columns), output.name) not in (
        None,
        *rulebase.declared.keys() - {output.name},
    )
    is_held_against = (
        asked.column is not None and kind != "set" and not (kind in ("category", "checklist") and has_own_column)
    )
    if kind == "event" or is_held_against:
        return _event_question(rulebase, risks_behind(rulebase).get(output.name, output), asked, columns)
    if not has_own_column:
        return None
    if kind == "checklist":
        return ChecklistOutcomes.declared(rulebase, output, asked)
    question = replace(asked, column=output.name, kind=kind, classes=output.categories, markers=rulebase.missing)
    return replace(question, loss=output.design.loss if output.design else None)


def outcome_columns(question: StudyQuestion, columns: Sequence[str]) -> list[str]:
    """The columns that a question's follow-up, exposure and competing events are in, as the table spells them."""
    names = [
        *(time_columns(question.time, columns) if question.time else ()),
        *filter(None, [question.entry, question.exposure]),
    ]
    if question.competing_column:
        names.append(column_and_value(question.competing_column, columns)[0])
    return [match_category(tuple(columns), name) or name for name in names]


def _event_question(
    rulebase: Rulebase, output: Output, asked: StudyQuestion, columns: Sequence[str]
) -> StudyQuestion | None:
    question = replace(asked, kind="event", declared=output.risk)
    if asked.column is not None and asked.event is None:
        column, event = column_and_value(asked.column, columns)
        question = replace(question, column=column, event=event)
    if (declared := output.risk) is None:
        return question
    question = replace(question, time=asked.time or declared.time)
    if match_category((declared.column,), question.column or declared.column):
        is_same_event = question.event is None or match_category((declared.event,), question.event)
        question = replace(question, column=declared.column, event=declared.event if is_same_event else question.event)
    if question.is_declared:
        question = _with_design(question, output.design or _implied_design(rulebase, declared), columns)
    needed = [declared.column, *(time_columns(declared.time, columns) if declared.time and not asked.time else ())]
    is_scorable = asked.column is not None or all(match_category(tuple(columns), name) for name in needed)
    return question if is_scorable else None


def _with_design(question: StudyQuestion, design: Design, columns: Sequence[str]) -> StudyQuestion:
    """The question with a design's words and columns. Of those columns, a table may lack only the entry."""
    return replace(
        question,
        censored=(*design.no_event, *question.censored),
        competing=design.competing,
        competing_column=question.competing_column or design.competing_column,
        entry=question.entry or (design.entry and match_category(tuple(columns), design.entry)),
    )


def _implied_design(rulebase: Rulebase, risk: Risk) -> Design:
    """The design of a risk whose file keeps none: the other class of its cut is its word for no event."""
    flag = cuts_of(rulebase).get(risk.column)
    classes = next((each.categories for each in rulebase.outputs if each.name == risk.column), ())
    others = tuple(name for name in classes if name != flag)
    return Design(no_event=others) if flag and not risk.time and others != (f"not {flag}",) else Design()
