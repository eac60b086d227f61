"""Telling a column that names a row from one that measures something, by its name and by its pattern."""

import operator
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.advice import names
from rulegen.tables.guards.sampling import comparable, known_numbers, sample_of

FEW_PEOPLE = 8  # up to here, a column called "patient" is more likely a kind of patient
MANY_PEOPLE = 30


def identifies_rows(column: pl.Series, sample: pl.Series, *, only_input: bool) -> bool:
    """`sample` is a spread of the column's rows, which settles most columns without a pass over them all."""
    if column.dtype == pl.String:
        return _named_as_one(column) or (_mostly_distinct(sample, 6) and _mostly_distinct(column, 6))
    if not column.dtype.is_numeric():
        return False
    sampled = known_numbers(sample)
    if (sampled != np.floor(sampled)).any():
        return False
    if _named_as_one(column):
        return True
    if only_input or names.MEASURE.fullmatch(words := names.words(column.name)) or names.VARIABLE.fullmatch(words):
        return False
    may_be_issued = len(np.unique(sampled)) == len(sampled) or _ascends(sampled)
    return may_be_issued and _looks_issued(column.drop_nulls().to_numpy().astype(np.int64))


def identifies_people(column: pl.Series, traits: pl.DataFrame, frame: pl.DataFrame) -> bool:
    """Whether it repeats in rows that differ, in any order, yet always with the same sex or age. See `traits_of`."""
    if column.dtype not in (pl.Int64, pl.String) or traits.is_empty():
        return False
    if any(pattern.fullmatch(names.words(column.name)) for pattern in (names.MEASURE, names.TRAIT, names.CODE)):
        return False
    people = column.n_unique()
    if not MANY_PEOPLE <= people <= len(column) / 1.5:
        return False
    shared = (trait for trait in traits if trait.n_unique() <= people / 3)  # a year of birth has an age to itself
    return (
        any(pl.DataFrame([column, trait]).n_unique() == people for trait in shared) and people <= frame.n_unique() / 1.5
    )


def traits_of(frame: pl.DataFrame) -> pl.DataFrame:
    """The columns such as sex and age, where they vary enough that rows do not agree on them by chance."""
    named = (frame[name] for name in frame.columns if names.TRAIT.fullmatch(names.words(name)))
    return pl.DataFrame([trait for trait in named if (trait.unique_counts() < 0.9 * len(trait)).all()])


def numbers_runs(column: pl.Series, others: Iterable[pl.Series]) -> bool:
    """Whether it numbers runs of rows, as a patient's visits are, along which another input stays the same."""
    if column.dtype not in (pl.Int64, pl.String) or len(column) < 2 * MANY_PEOPLE:
        return False
    first = column.head(2 * MANY_PEOPLE).to_list()
    changes = sum(map(operator.ne, first, first[1:]))
    if changes != len(set(first)) - 1 or names.MEASURE.fullmatch(names.words(column.name)):
        return False
    starts = column.ne_missing(column.shift()).fill_null(True)
    labels = column.filter(starts)
    if not MANY_PEOPLE <= len(labels) <= len(column) / 1.5 or labels.n_unique() < len(labels) or not _count_up(labels):
        return False
    inner = ~starts
    return any(other.n_unique() > 1 and other.eq_missing(other.shift()).filter(inner).all() for other in others)


def _count_up(labels: pl.Series) -> bool:
    """As 1, 2, 3 or 1001, 1002 or P01, P02 do, with few gaps. Years and ages start elsewhere."""
    if labels.dtype == pl.String:
        if labels.str.replace(r"\d+$", "").n_unique() > 1:
            return False
        labels = labels.str.extract(r"(\d+)$").cast(pl.Int64, strict=False)
    numbers = known_numbers(labels)
    if len(numbers) < len(labels) or not _ascends(numbers):
        return False
    return bool((numbers[0] % 100 <= 1 or numbers[0] > 10_000) and numbers[-1] - numbers[0] < 2 * len(numbers))


def repeating_identifier(frame: pl.DataFrame, among: Iterable[str] | None = None) -> str | None:
    """The column that tells whose rows belong together, where there is a row for each visit.

    Of several, it is the one that names a person, or else the one with the largest groups.
    """
    frame = comparable(frame)
    traits = traits_of(frame)
    found = []
    for name in frame.columns if among is None else [name for name in among if name in frame.columns]:
        column = frame[name]
        others = (other for other in frame if other.name != name)
        sample = sample_of(column.to_frame()).to_series()
        if (
            identifies_rows(column, sample, only_input=False)
            or numbers_runs(column, others)
            or identifies_people(column, traits, frame)
        ):
            groups = column.drop_nulls().n_unique()
            words = names.words(name)
            # Two people may share a name, and a text that hardly ever repeats may do so by chance.
            is_number = names.PERSON.fullmatch(words) and not words.endswith("name")
            if FEW_PEOPLE < groups < column.count() * (1 if is_number else 0.9) and not words.endswith(
                names.NAME_PARTS
            ):
                found.append((not is_number, groups, name))
    return min(found)[-1] if found else None


def _named_as_one(column: pl.Series) -> bool:
    """A person's number may repeat over visits. Any other, such as a ward's, is a fair input if it repeats often."""
    if names.PERSON.fullmatch(name := names.words(column.name)):
        return column.n_unique() > min(FEW_PEOPLE, column.count() / 2)
    if names.RECORD.fullmatch(name):
        is_tagged = " " in name or name.endswith("id")  # a bare word, such as "index" or "NO", may be a measure
        most_levels = 50 if names.TAGGED_RECORD.fullmatch(name) else max(50, column.count() / 10)
        return _mostly_distinct(column, 3) or (is_tagged and column.n_unique() > most_levels)
    return False


def _mostly_distinct(column: pl.Series, least: int) -> bool:
    return column.drop_nulls().n_unique() >= max(least, 0.9 * column.count())


def _ascends(numbers: NDArray[np.int64]) -> bool:
    return bool((numbers[1:] >= numbers[:-1]).all())


def _looks_issued(numbers: NDArray[np.int64]) -> bool:
    """Whether whole numbers were handed out rather than measured."""
    distinct = np.unique(numbers)
    if len(distinct) < 6 or distinct[0] < 0:
        return False
    gaps = np.diff(distinct)
    if len(distinct) == len(numbers):
        ties_if_measured = len(distinct) / (3 * np.median(gaps))  # as in the birthday problem
        if ties_if_measured > 8 or (_ascends(numbers) and gaps.max() == 1):
            return True
    # Long numbers of one length, in order and spread evenly, where measurements would thin out at the ends.
    same_length = len(str(distinct[0])) == len(str(distinct[-1])) >= 5
    unevenness = np.abs(distinct - np.linspace(distinct[0], distinct[-1], len(distinct))).max() / gaps.sum()
    even = len(distinct) >= 20 and unevenness < min(0.15, 1.7 / np.sqrt(len(distinct)))
    return bool(same_length and even and _ascends(numbers) and np.gcd.reduce(distinct) == 1)
