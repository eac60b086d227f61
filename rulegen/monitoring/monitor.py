"""Are the cases, the rules' shares and the outcomes still like those that a rulebase was learned from?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.evaluation.metrics import reading_notes
from rulegen.evaluation.trial import Trial, trial_of
from rulegen.model import Rulebase
from rulegen.model.seals import stale_rules
from rulegen.monitoring.comparisons import comparisons
from rulegen.outcomes.drift import Comparison
from rulegen.outcomes.question import QuestionKeywords, column_of, split_options
from rulegen.report.json import plain
from rulegen.tables import read_table

FALSE_ALARMS = 0.01  # the chance of any, shared among all the comparisons of a run
MOST_PARTS = 500
RECORD = "`rulegen refit RULES DATA -o FILE` records it afresh."


@dataclass(frozen=True, slots=True)
class Part:
    """Some rows of the table, and how they compare with what the rulebase records."""

    rows: int
    comparisons: tuple[Comparison, ...]

    @property
    def moved(self) -> tuple[Comparison, ...]:
        return tuple(each for each in self.comparisons if each.moved)


@dataclass(frozen=True, slots=True)
class Monitoring:
    """`parts` has the rows of each month or value of the column `by`. `moved` is whether anything has, in any."""

    moved: bool
    overall: Part
    by: str | None
    parts: dict[str, Part]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def monitor(
    rulebase: Rulebase, data: object, *, by: str | None = None, **options: Unpack[QuestionKeywords]
) -> Monitoring:
    """Compare new cases with what the rulebase records. Their outcomes are used if `data` has them.

    `by` names a column whose values, or for dates whose months, are each compared as well. The other options are
    those of `evaluate`.
    """
    question, reading = split_options(options)
    table = read_table(data, reading, rulebase)
    frame = _without_blank_outcomes(rulebase, table.frame)
    if not frame.height:
        raise DataError("the table has no rows. Give one with cases in it.")
    trial = trial_of(rulebase, replace(table, frame=frame), question)
    overall = Part(trial.frame.height, tuple(comparisons(trial)))
    by = None if by is None else column_of(frame, by).name
    parts = dict(_parts(trial, by)) if by is not None else {}
    surprise = FALSE_ALARMS / (sum(len(part.comparisons) for part in (overall, *parts.values())) or 1)
    overall = _judged(overall, surprise)
    parts = {label: _judged(part, surprise) for label, part in parts.items()}
    moved = any(part.moved for part in (overall, *parts.values()))
    if not moved and all(each.is_of_outcomes for each in overall.comparisons):  # outcomes alone are no all-clear
        raise DataError(f"the rulebase records nothing current about its cases to compare these with. {RECORD}")
    return Monitoring(moved, overall, by, parts, (*reading_notes(table, trial, by), *_notes(trial, by)))


def _without_blank_outcomes(rulebase: Rulebase, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame without any column of outcomes that is wholly blank, as where all are still to come."""
    events = {output.risk.column for output in rulebase.outputs if output.risk}
    blank = [column.name for column in frame if column.name in events and not column.count()]
    return frame.drop(pl.selectors.by_name(blank))


def _parts(trial: Trial, by: str) -> Iterator[tuple[str, Part]]:
    column = trial.frame[by]
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.strftime("%Y-%m")
    if column.n_unique() > MOST_PARTS:
        raise OptionError(f"{by} has more than {MOST_PARTS} values. Compare by a date, or by a coarser column.")
    question = replace(trial.question, is_part=True)
    if question.column is not None:  # a part must not choose an event of its own
        settled = next(iter(trial.risks.values())).outcomes.question
        question = replace(question, column=settled.column, event=settled.event)
    for value in column.unique().sort(nulls_last=True):
        rows = trial.frame.filter(column.eq_missing(value))
        found = comparisons(Trial(trial.rulebase, rows, question))
        if _differ_by_design(trial, by):
            found = (each if each.kind == "risk" else replace(each, matters=False) for each in found)
        yield "(blank)" if value is None else str(value), Part(rows.height, tuple(found))


def _differ_by_design(trial: Trial, by: str | None) -> bool:
    """Whether the rules use the column `by`, so that its parts, such as men and women, are bound to differ."""
    return by in trial.rulebase.declared and not trial.frame[str(by)].dtype.is_temporal()


def _judged(part: Part, surprise: float) -> Part:
    judged = (replace(each, moved=each.matters and each.p_value < surprise) for each in part.comparisons)
    return replace(part, comparisons=tuple(judged))


def _notes(trial: Trial, by: str | None) -> Iterator[str]:
    rulebase = trial.rulebase
    if unrecorded := [given.name for given in rulebase.inputs if not given.seen]:
        yield f"The spread of {', '.join(unrecorded)} is not in the rulebase, so it is not compared. {RECORD}"
    if edited := dict.fromkeys(rule.output for rule in stale_rules(rulebase)):
        yield f"The rules for {', '.join(edited)} were edited after their evidence was counted. {RECORD}"
    if _differ_by_design(trial, by):
        yield f"The rules use {by}, so its parts are bound to differ. Within each, only the risks are judged."
    if not any(outcome.known.any() for outcome in trial.scored.values()):
        yield "The table has no outcomes, so nothing shows whether the results are still right."
