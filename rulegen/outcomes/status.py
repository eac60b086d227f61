"""Reading a column that says how each case ended: with the event, with a competing one, or with neither."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.advice.outcomes import (
    CENSORED_WORDS,
    EVENT_WORDS,
    NO_WORDS,
    UNKNOWN_WORDS,
    YES_WORDS,
    names_no_event,
    status_word,
)
from rulegen.errors import DataError, OptionError
from rulegen.model.text import number_text, plural
from rulegen.outcomes.question import StudyQuestion
from rulegen.report.wording import some_of
from rulegen.statistics import Mask
from rulegen.values.categories import match_category
from rulegen.values.spelling import folded

BLANK = ""  # as a value that means no event
MOST_OUTCOMES = 200
MOST_LISTED = 6
TINY_TABLE = 40  # rows; in a larger one, a word that one row alone has may be a name, and is kept out of the file


class Status(NamedTuple):
    """The column's values by what they mean, and the rows that have each meaning."""

    event: str
    censored: tuple[str, ...]
    competing: tuple[str, ...]
    happened: Mask
    competed: Mask
    known: Mask
    notes: tuple[str, ...]


def read_status(cells: pl.Series, question: StudyQuestion) -> Status:
    rows_of = rows_by_value(cells)
    if BLANK in question.censored:
        rows_of[BLANK] = ~_any_of(rows_of.values(), len(cells))
    named = (*question.censored, *question.competing)
    unknown = [
        value for value in rows_of if folded(value) in UNKNOWN_WORDS and not _among(value, (question.event, *named))
    ]
    counts = {value: int(rows.sum()) for value, rows in rows_of.items() if value not in unknown}
    if not (counts or question.is_part):
        raise DataError(f"the column {cells.name!r} has no outcomes. Use a table where they are filled in.")
    event = (
        _default_event(cells.name, counts, question) if question.event is None else _named(cells.name, counts, question)
    )
    others = [value for value in counts if not _among(value, [event])]
    if question.is_declared:
        censored, competing = _as_declared(cells.name, event, others, rows_of, question)
    else:
        others = [value for value in others if counts[value] > 1 or _may_be_named(value, len(cells), len(others))]
        censored, competing = _as_found(cells.name, event, others, question)

    def rows(values: Iterable[str]) -> Mask:
        return _any_of((rows_of[value] for value in values), len(cells))

    happened = rows(value for value in counts if _among(value, [event]))
    notes = [f"Taken as blank: {cells.name} = {_listed(unknown)}."] if unknown else []
    if len(censored) > 1:
        notes.append(f"Counted as {'censored' if question.time else 'no event'}: {cells.name} = {_listed(censored)}.")
    known = happened | rows([*censored, *competing])
    return Status(event, tuple(censored), tuple(competing), happened, rows(competing), known, tuple(notes))


def rows_by_value(cells: pl.Series) -> dict[str, Mask]:
    """Each value's rows. Cells that differ only in letter case or outer spaces have the first of their spellings."""
    if cells.dtype.is_nested() or len(distinct := cells.drop_nulls().drop_nans().unique().sort()) > MOST_OUTCOMES:
        raise DataError(f"{cells.name!r} has too many values to name an event. Use a column such as one of yes and no.")
    spellings: dict[str, str] = {}
    rows_of: dict[str, Mask] = {}
    for cell in distinct:
        if text := _text(cell):
            value = spellings.setdefault(folded(text), text)
            rows_of[value] = rows_of.get(value, False) | cells.eq_missing(cell).to_numpy()
    return rows_of


def usual_event(counts: dict[str, int]) -> str:
    """The one of two values that is the event: yes or a word such as `dead`, and else the rarer."""
    if set(counts) != {"1", "2"}:
        by_word = [value for value in counts if status_word(value) in EVENT_WORDS]
        if len(by_word) == 1:
            return by_word[0]
    return min(counts, key=counts.__getitem__)


def _default_event(column: str, counts: dict[str, int], question: StudyQuestion) -> str:
    candidates = [value for value in counts if not _among(value, (*question.censored, *question.competing))]
    if question.censored and len(candidates) == 1:
        return candidates[0]
    if not question.time:
        if len(counts) != 2:
            raise unclear_event(column, counts)
        return usual_event(counts)
    if all(status_word(value) in (*YES_WORDS, *NO_WORDS, "2") for value in counts) and names_no_event(column):
        raise unclear_event(column, counts, "Studies code such a column both ways. ")
    if set(counts) == {"1", "2"}:
        return "2"  # as R's survival package codes it
    candidates = [value for value in candidates if status_word(value) not in CENSORED_WORDS]
    if len(counts) == len(candidates) == 2:
        candidates = [value for value in candidates if status_word(value) in EVENT_WORDS]
    if len(candidates) != 1:
        raise unclear_event(column, counts, "The other kinds of event will compete with it. " * (len(counts) > 2))
    return candidates[0]


def unclear_event(column: str, values: Iterable[str], reason: str = "") -> OptionError:
    remedy = f"--event VALUE to learn, or --outcome {column}=VALUE to score"
    return OptionError(f"{column} holds {_listed(list(values))}. {reason}Say which is the event: {remedy}.")


def _named(column: str, counts: dict[str, int], question: StudyQuestion) -> str:
    event = _text(question.event)
    if found := match_category(tuple(counts), question.event):
        return found
    has_no_event = all(_among(value, question.censored) for value in counts) or (
        len(counts) == 1 and status_word(next(iter(counts))) not in EVENT_WORDS
    )
    if question.is_part or has_no_event or (question.is_declared and any(_among(value, [event]) for value in counts)):
        return event
    raise DataError(f"{column} is never {event!r}: it holds {_listed(list(counts))}. Name one of those as the event.")


def _as_found(column: str, event: str, others: list[str], question: StudyQuestion) -> tuple[list[str], list[str]]:
    """The values that mean no event and those that compete, where no rulebase has settled them."""
    if not question.time:
        return others, []
    if question.censored:
        censored = [value for value in others if _among(value, question.censored)]
    elif len(others) == 1 and (
        status_word(others[0]) not in EVENT_WORDS - YES_WORDS or status_word(event) in YES_WORDS
    ):
        censored = others
    else:
        censored = [value for value in others if status_word(value) in CENSORED_WORDS]
        if len(others) > 1 and not censored:
            raise OptionError(
                f"besides the event, {column} holds {_listed(others)}. Name each value that only means the end of the "
                "follow-up with --censored VALUE. Any other is taken as a competing event."
            )
    return censored, [value for value in others if value not in censored]


def _as_declared(
    column: str, event: str, others: list[str], rows_of: dict[str, Mask], question: StudyQuestion
) -> tuple[list[str], list[str]]:
    """The values that mean no event and those that compete, as a rulebase lists them. Others are refused."""
    competing = [value for value in others if _among(value, question.competing)]
    censored = [value for value in others if _among(value, question.censored)]
    if not question.censored:  # a typed or an older rulebase, which lists none
        plain = CENSORED_WORDS if question.time else NO_WORDS
        is_one_of_many = not question.time and status_word(event) not in EVENT_WORDS
        censored = [value for value in others if len(others) == 1 or is_one_of_many or status_word(value) in plain]
    strange = [value for value in others if value not in (*censored, *competing)]
    if strange and not question.is_part:
        rows = np.flatnonzero(rows_of[strange[0]])
        raise DataError(
            f"{column} is {strange[0]!r} in {plural(len(rows), 'row')}, first in row {rows[0] + 1:,} of the data, and "
            f"the rules know only {_listed([event, *(question.censored or censored), *question.competing])}. If it is "
            f"the event, write {event!r} there. If it means no event, add --censored {strange[0]!r}; if it is "
            "not known, leave it blank."
        )
    return [value for value in censored if value not in competing], competing


def _may_be_named(value: str, rows: int, others: int) -> bool:
    return rows <= TINY_TABLE or others == 1 or value.isdigit() or status_word(value) in EVENT_WORDS | CENSORED_WORDS


def _among(value: str, named: Iterable[object]) -> bool:
    """Whether a value is one of those named, in any letter case and by any way to say yes or no."""
    for each in named:
        both = {folded(value), folded(_text(each))}
        if each is not None and (len(both) == 1 or both <= YES_WORDS or both <= NO_WORDS):
            return True
    return False


def _any_of(masks: Iterable[Mask], rows: int) -> Mask:
    return reduce(np.logical_or, masks, np.zeros(rows, bool))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return number_text(cell) if isinstance(cell, float) else str(cell).strip()


def _listed(values: Sequence[str]) -> str:
    return some_of([value or "a blank" for value in values], MOST_LISTED)
