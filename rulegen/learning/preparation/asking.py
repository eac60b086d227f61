"""The columns that the learner's options name, the question that they put, and the rows that can answer it.

A table with a row for each record must be gathered first, so it gets a caution or a refusal that names the command.
"""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from shlex import quote
from typing import Any, cast

import polars as pl

from rulegen.advice.outcomes import EVENT_WORDS, names_a_count, status_word
from rulegen.errors import DataError, OptionError, suggest
from rulegen.gathering.detection import RecordLayout, outcome_apart, records_of_cases
from rulegen.learning.options import Options, flag
from rulegen.learning.options.declaration import EVERY_COLUMN, declarations
from rulegen.model import Design, Rulebase
from rulegen.outcomes import StudyQuestion
from rulegen.outcomes.reading import designed_question
from rulegen.outcomes.status import BLANK, rows_by_value
from rulegen.tables import Table, source_name
from rulegen.tables.frames import plain
from rulegen.tables.table import listed_columns
from rulegen.values.spelling import folded

WIDEST_WEIGHTS = 1e15  # the heaviest over the lightest; beyond this, adding the lightest changes no float


def asked_question(options: Options, kept: Rulebase, table: Table) -> StudyQuestion:
    """The question that the options put. What they leave open is taken from the kept rules, if those say."""
    names = "time", "time_unit", "entry", "censored", "competing", "weight", "counts", "group"
    question = StudyQuestion.asked({options.target: options.event}, **{name: getattr(options, name) for name in names})
    question = replace(question, units=tuple(table.units.items()), horizon=next(iter(options.horizon), None))
    own = {name: value for name in ("exposure", "loss", "power") if (value := getattr(options, name))}
    for each in kept.outputs:
        if (designed := designed_question(kept, each, question)) and designed.column == options.target:
            return replace(designed, event=None, **own)
    question = replace(question, **own)
    output = next((each for each in kept.outputs if each.risk and each.risk.column == options.target), None)
    if output is None or output.risk is None:
        return question
    design = output.design or Design()
    return replace(
        question,
        event=options.event or output.risk.event,
        time=options.time or output.risk.time,
        horizon=question.horizon or output.risk.horizon,
        censored=question.censored or design.no_event,
        competing_column=question.competing_column or design.competing_column,
        entry=question.entry or design.entry,
    )


def usable_rows(frame: pl.DataFrame, question: StudyQuestion, options: Options) -> tuple[pl.DataFrame, list[str]]:
    """The rows that have an outcome and some weight, and notes on the others."""
    notes = []
    target = options.target
    if frame[target].dtype.is_nested():  # each combination of ticked boxes is a class
        frame = frame.with_columns(plain(frame[target]))
    outcomes = frame[target]
    known = outcomes.is_finite().fill_null(False) if outcomes.dtype.is_float() else outcomes.is_not_null()
    if not known.all() and BLANK not in question.censored:
        _ask_about_blanks(outcomes.filter(known), int((~known).sum()))
        frame = frame.filter(known)
        notes.append(f"Skipped {(~known).sum():,} of the rows, where {target} is blank.")
    if frame.is_empty():
        raise DataError(f"no row has a value of {target!r}, so there is nothing to learn from. Check the target.")
    if options.counts is not None:
        notes.append(f"Each row stands for {options.counts} cases.")
    if (weights := question.weights(frame)) is not None and options.weight is not None:
        if (weightless := weights == 0).any():
            frame = frame.filter(~weightless)
            notes.append(f"Skipped {weightless.sum():,} of the rows, where the weight is zero.")
        frame = _with_plain_weights(frame, options.weight)
    return frame, notes


def _ask_about_blanks(filled: pl.Series, blanks: int) -> None:
    """Raise a question if only events were entered, since skipping the blanks would leave nothing else."""
    if filled.n_unique() == 1 and status_word(value := next(iter(rows_by_value(filled)), "")) in EVENT_WORDS:
        raise OptionError(
            f"{filled.name} is {value} or else blank, as in {blanks:,} of the rows. If a blank means no event, add "
            "--censored ''. If it means not known, no case is known to be free of the event: fill some in."
        )


def question_cautions(question: StudyQuestion) -> Iterator[str]:
    if question.weight is not None and names_a_count(question.weight):
        yield (
            f"{question.weight} is taken as sampling weights. If each row stands for that many cases, use "
            f"--counts {quote(question.weight)} instead."
        )


def _with_plain_weights(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """The frame with its weights scaled to at most 1, so that their sums neither overflow nor vanish."""
    weights = frame[name].cast(pl.Float64).to_numpy()
    if weights.min() < weights.max() / WIDEST_WEIGHTS:
        raise DataError(
            f"the weights in {name!r} run from {weights.min():g} to {weights.max():g}, so the light rows would count "
            "for nothing. Check them, or give those rows a weight of 0."
        )
    return frame.with_columns(pl.Series(name, weights / weights.max()))


def with_table_names(options: Options, columns: list[str], lets: Sequence[str] = ()) -> Options:
    """The options, with each column spelled as in the table. Letter case may differ, where only one column fits."""

    def found(name: str, option: str) -> str:
        fitting = [name] if name in columns else [each for each in columns if folded(each) == folded(str(name))]
        if len(fitting) != 1:
            raise OptionError(f"the table has no column {name!r} for {flag(option)}. {suggest(str(name), columns)}")
        return fitting[0]

    target = found(options.target, "target")
    columns = list(dict.fromkeys([*columns, *lets, *options.let]))

    def an_input(name: str, option: str) -> str:
        if (name, option) == (EVERY_COLUMN, "informative_missing"):
            return name
        if (column := found(name, option)) == target and option != "ordered":
            raise OptionError(f"{name!r} is the target, so it cannot be named in {flag(option)} too. Name an input.")
        return column

    respelled: dict[str, Any] = {}
    for option, declaration in declarations().items():
        value = getattr(options, option)
        if not value or not declaration.reader.names_columns:
            continue
        if isinstance(value, str):
            respelled[option] = an_input(value, option)
        elif isinstance(value, Mapping):
            respelled[option] = {an_input(name, option): item for name, item in value.items()}
        else:
            respelled[option] = [an_input(name, option) for name in listed_columns(value, columns)]
    return replace(options, target=target, **respelled)


def refuse_outcome_apart(frame: pl.DataFrame, source: object, options: Options) -> None:
    if layout := outcome_apart(frame.drop(options.ignore, strict=False), options.target):
        raise DataError(f"{layout.description}. Join them first:\n  {_gather_command(layout, source, options, frame)}")


def record_cautions(frame: pl.DataFrame, group: str | None, source: object, options: Options) -> list[str]:
    """A caution if a case's rows share its outcome. If they are unusable so, a refusal, unless `group` was stated."""
    outcome = [options.target, *_times(options, frame)]
    inputs = frame.drop(name for name in options.ignore if name != group)
    if group is None or not (layout := records_of_cases(inputs, group, outcome)):
        return []
    advice = (
        "To foretell it from what was known by a set time, gather a row for each case. Add a window such as "
        f"--within 30d to take more than the first record:\n  {_gather_command(layout, source, options, frame)}"
    )
    if layout.is_unusable and options.group is None:
        raise DataError(
            f"{layout.description}. If each row is to be a case, add --group {shlex.quote(group)}. {advice}"
        )
    return [f"The table holds records: {layout.description}, so later rows may show the outcome coming. {advice}"]


def _times(options: Options, frame: pl.DataFrame) -> list[str]:
    return [name for name in listed_columns([options.time or ""], frame.columns) if name in frame]


def _gather_command(layout: RecordLayout, source: object, options: Options, frame: pl.DataFrame) -> str:
    time = _times(options, frame)
    given = {
        **layout.options,
        "target": options.target,
        "from": time[0] if time[1:] else "",
        "time": "".join(time[-1:]),
    }
    given |= {
        name: getattr(options, name) for name in ("sheet", "table", "query", "header", "encoding", "decimal", "dates")
    }
    words = [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
    words += [word for name, kind in options.types.items() for word in ("--type", f"{name}={kind}")]
    words += [word for marker in cast("tuple[str, ...]", options.missing or ()) for word in ("--missing", marker)]
    data = source_name(source) if isinstance(source, str | os.PathLike) else "FILE"
    return shlex.join(["rulegen", "gather", data, *words, "-o", "cases.csv"])
