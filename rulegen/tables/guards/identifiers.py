"""Columns that no rule should test: above all those that name a row or a person, and measure nothing.

Numbers that were handed out lie closer than measurements could without ties. A person's rows share their sex or age.
The outcome may rise or fall along a measurement, but along an identifier only if the file is sorted by it.
"""

import math
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.advice import names
from rulegen.errors import DataError
from rulegen.tables.guards.column_views import as_floats, comparable, known_numbers, outcome_scores, sample_of
from rulegen.tables.limits import MAX_CATEGORIES
from rulegen.tables.table import type_option

Role = Literal["identifier", "input", "either"]
Trend = Literal["none", "gradual", "sorted"]

FEW_PEOPLE = 8  # up to here, a column called "patient" is more likely a kind of patient
MANY_PEOPLE = 20
MANY_LABELS = 100  # more than most lists of categories have
FEW_VISITS = 10  # rows to a label, from which little could be learned of it as a category
MOST_VISITS = 50  # rows to a label, past which it is more likely a clinic than a patient
LONG_NUMBER = 10_000
MOST_STEPS = 500  # more than a series of years or doses has
BEYOND_CHANCE = 8  # ties or gaps that chance would bring: none comes once in 3,000 tables
ROWS_COMPARED = 100_000
COLUMNS_COMPARED = 60
MANY_ERRORS = 4
SOME_ERRORS = 2.8
MOST_BLANK = 0.02  # of the rows, in a column that only its cells show to name the patient
WAVES = 8  # the quickest trend that is looked for turns this often


class Identifiers:
    """Finds the role of each column of one table. Without a `target`, no column is seen to bear on the outcome."""

    def __init__(self, frame: pl.DataFrame, target: str | None) -> None:
        self._frame = frame
        self._target = target if target in frame.columns else None

    def role(self, column: pl.Series, sample: pl.Series, *, is_sole: bool = False) -> Role:
        """Whether the column is an identifier, an input, or could be either.

        `sample` has some of its rows, which settle most columns without a pass over them all. Numbers that are the sole
        input were not given as a mere identifier, unless their name says so.
        """
        if column.dtype == pl.String:
            return self._role_of_text(column, sample)
        if not column.dtype.is_numeric():
            return "input"
        sampled = known_numbers(sample)
        if not len(sampled) or (sampled != np.floor(sampled)).any() or not np.isfinite(sampled).all():
            return "input"
        if is_sole or len(np.unique(sampled)) < 6:
            return "identifier" if _is_named_as_one(column) else "input"
        return self._role_of_numbers(column)

    def _role_of_text(self, column: pl.Series, sample: pl.Series) -> Role:
        if _is_named_as_one(column) or (_is_mostly_distinct(sample, 6) and _is_mostly_distinct(column, 6)):
            return "identifier"
        if sample.n_unique() < MANY_PEOPLE:
            return "input"
        labels = column.drop_nulls().unique()
        is_small = column.count() <= FEW_VISITS * len(labels)
        shared = self._shared_columns(column)
        traits = shared - {self._target}
        if not _are_numbered(labels):
            return "identifier" if is_small and len(traits) > 1 else "input"
        are_many = len(labels) >= MANY_LABELS
        if are_many and column.count() <= FEW_VISITS / 2 * len(labels):
            return "identifier"
        if traits and (is_small or self._target in shared or _is_in_runs(column)):
            return "identifier"
        is_in_doubt = sum([bool(shared), are_many, is_small]) > 1  # patients, or products
        return "either" if is_in_doubt and column.name not in names.CODE else "input"

    def _role_of_numbers(self, column: pl.Series) -> Role:
        numbers = known_numbers(column)
        shared = self._shared_columns(column)
        is_named = _is_named_as_one(column)
        may_be_issued = shared or _ascends(numbers) or np.ptp(numbers) > len(numbers) / FEW_VISITS
        if not is_named and not (may_be_issued and numbers.min() >= 0):
            return "input"
        labels = np.unique(numbers)
        ties = 0 if shared else len(numbers) - len(labels)  # one person's rows are no ties
        if _are_packed(labels, ties) or (not ties and _ascends(numbers) and np.ptp(labels) < len(labels)):
            is_long = labels[0] >= LONG_NUMBER or len(labels) > MOST_STEPS
            return "identifier" if is_named else self._role_of_serials(column, is_long=is_long)
        if is_named:
            is_supported = shared or _is_mostly_distinct(column, 3) or _is_in_runs(column)
            is_belied = not is_supported and self._trend(column, by_label=False, errors=SOME_ERRORS) != "none"
            return "either" if is_belied else "identifier"
        if column.name in names.MEASURE or not _may_be_issued(numbers, labels, ties):
            return "input"
        if labels[0] >= 10 * LONG_NUMBER:
            return "input" if self._trend(column) == "gradual" else "identifier"
        # Shorter numbers could well be a mileage or a wage, so a little evidence keeps them.
        if shared and any(_plainly_names(other, len(labels)) for other in self._compared):
            return "input"
        roles: dict[Trend, Role] = {"none": "identifier", "gradual": "input", "sorted": "either"}
        return roles[self._trend(column, errors=SOME_ERRORS)]

    def _role_of_serials(self, column: pl.Series, *, is_long: bool) -> Role:
        """The role of numbers that count up, as years and days do no less than row numbers."""
        trend = self._trend(column)
        if column.name in names.MEASURE:
            return "either" if trend == "sorted" else "input"
        is_plain = trend == "none" or ((trend == "sorted" or is_long) and column.name not in names.VARIABLE)
        return "identifier" if is_plain else "either"

    def _trend(self, column: pl.Series, *, by_label: bool = True, errors: float = MANY_ERRORS) -> Trend:
        """How the outcome runs along the column. A gradual trend is a correlation of so many standard `errors`."""
        if self._target is None:
            return "none"
        rows = pl.DataFrame([column, self._frame[self._target]]).drop_nulls()
        rows = rows.unique(column.name, keep="last") if by_label else rows.sample(fraction=1, shuffle=True, seed=0)
        scores, are_classes = outcome_scores(rows.sort(column.name, maintain_order=True)[self._target])
        count = len(rows)
        if count < 6 or not scores.size:
            return "none"
        changes = (np.diff(scores) != 0).sum(1)
        by_chance = 2 * count * (scores > 0).mean(1) * (scores < 0).mean(1)
        if are_classes and (changes <= np.clip(by_chance / 2.5, 1, np.maximum(2, by_chance / 20))).all():
            return "sorted"
        places = np.pi * (np.arange(count) + 0.5) / count
        waves = (np.cos(turns * places) * math.sqrt(2) for turns in range(1, min(WAVES, count // 4) + 1))
        correlation = max(np.abs(scores @ wave).max() / count for wave in waves)
        return "gradual" if correlation > math.tanh(errors / math.sqrt(count - 3)) else "none"

    def _shared_columns(self, column: pl.Series) -> set[str]:
        """The columns that are the same in all the rows of a label, yet go up and down from one label to the next.

        An age band is the same in all the rows of an age too, but it only rises.
        """
        head = column.head(ROWS_COMPARED)
        keys = as_floats(head.rank("dense") if head.dtype == pl.String else head)
        order = np.argsort(keys)[: head.count()]
        is_same = np.diff(keys[order]) == 0
        if min(is_same.sum(), (~is_same).sum() + 1) < MANY_PEOPLE:
            return set()
        pairs = np.flatnonzero(is_same)
        few = pairs[:: len(pairs) // MANY_PEOPLE]
        cells = self._compared_cells
        differ = np.nansum(np.abs(cells[:, order[few]] - cells[:, order[few + 1]]), 1)  # which rules out most
        return {
            other.name
            for other, values, is_out in zip(self._compared, cells, differ, strict=True)
            if not is_out and other.name != column.name and _is_shared(values[order], is_same, other.dtype == pl.String)
        }

    @cached_property
    def _compared(self) -> list[pl.Series]:
        wanted = [*self._frame.columns[:COLUMNS_COMPARED], *filter(None, [self._target])]
        return [self._frame[name].head(ROWS_COMPARED) for name in dict.fromkeys(wanted)]

    @cached_property
    def _compared_cells(self) -> NDArray[np.float64]:
        return np.array([as_floats(column) for column in self._compared])


def unusable_columns(
    frame: pl.DataFrame, target: str, keep: Collection[str] = (), *, ask: bool = False
) -> dict[str, str]:
    """The columns to leave out, with the reason. Those in `keep` are left out only if they are empty.

    A column that could as well be an identifier as an input stays, or with `ask` raises a DataError.
    """
    boxes = {name for name, dtype in frame.schema.items() if dtype.is_nested()}
    frame = comparable(frame)
    identifiers = Identifiers(frame, target)
    reasons = {}
    varied = []
    for column, sample in zip(frame, sample_of(frame), strict=True):
        if column.name == target:
            continue
        if not column.count():
            reasons[column.name] = "is empty"
        elif column.name not in keep and sample.min() == sample.max() and column.min() == column.max():
            reasons[column.name] = "has only one value"
        else:
            varied.append((column, sample))
    for column, sample in varied:
        if column.name in boxes:
            continue
        role = "input" if column.name in keep else identifiers.role(column, sample, is_sole=len(varied) == 1)
        if role == "identifier":
            reasons[column.name] = "looks like an identifier or a row number"
        elif role == "either" and ask:
            raise DataError(_question(column))
        elif column.dtype == pl.String and sample.n_unique() > len(sample) / 4 and column.n_unique() > MAX_CATEGORIES:
            reasons[column.name] = f"is past the limit of {MAX_CATEGORIES:,} categories"
    return reasons


def _question(column: pl.Series) -> str:
    name = column.name
    kind = "category" if column.dtype == pl.String else "number"
    repeats = column.drop_nulls().n_unique() < column.count()
    return (
        f"{name!r} could be an identifier or an input, and the rules would differ. "
        f"If it only tells {'whose row it is' if repeats else 'the rows apart'}, "
        f'add {"--group" if repeats else "--ignore"} "{name}". If rules may test it, add {type_option(name, kind)}.'
    )


def repeating_identifier(frame: pl.DataFrame, among: Iterable[str] | None = None) -> str | None:
    """The column that tells whose rows belong together, where there is a row for each visit.

    Of several, it is the one that names a person, or else the one with the largest groups that could be people's.
    """
    frame = comparable(frame)
    identifiers = Identifiers(frame, None)
    found = []
    for name in frame.columns if among is None else set(among).intersection(frame.columns):
        column = _as_if_read(frame[name])
        labels = column.drop_nulls().unique()
        if not FEW_PEOPLE < len(labels) < column.count() or name in names.NAME_PART:
            continue
        if column.null_count() > MOST_BLANK * len(column) and not _is_named_as_one(column):
            continue
        # Text that hardly ever repeats may do so by chance, as people's names do.
        is_text = column.dtype == pl.String and not _are_numbered(labels)
        if not (is_text and _is_mostly_distinct(column, 0)) and identifiers.role(column, column) != "input":
            visits = column.count() / len(labels)
            found.append((is_text or name not in names.PERSON, visits if visits > MOST_VISITS else -visits, name))
    return min(found)[-1] if found else None


def _as_if_read(column: pl.Series) -> pl.Series:
    """The numbers of a column that was ignored, and so left as text. Those with leading zeros are labels."""
    if column.dtype != pl.String or column.str.contains(r"^0\d").any():
        return column
    numbers = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers if numbers.count() == column.count() else column


def _is_shared(values: NDArray[np.float64], is_same: NDArray[np.bool_], is_text: bool) -> bool:
    """Whether `values`, in the order of the labels, vary only between labels, and there go up and down.

    `is_same` tells which neighbours have one label.
    """
    steps = np.diff(values)
    within = steps[is_same & ~np.isnan(steps)]
    if within.any():
        return False
    known = values[~np.isnan(values)]
    if is_text:  # numbered in order of appearance, so that bands only rise
        _, first, places = np.unique(known, return_index=True, return_inverse=True)
        known = first[places].astype(float)
    moves = np.diff(known)
    turns = np.count_nonzero(np.diff(np.sign(moves[moves != 0])))
    labels = np.count_nonzero(~is_same) + 1
    return bool(turns >= max(6, labels / 10) and len(within) * turns / labels > BEYOND_CHANCE)


def _is_named_as_one(column: pl.Series) -> bool:
    """Whether its name suggests an identifier, and it has values enough. A ward's number, with few, is an input."""
    if column.name in names.PERSON:
        return column.n_unique() > min(FEW_PEOPLE, column.count() / 2)
    if column.name in names.TAGGED and column.n_unique() > max(50, column.count() / MOST_VISITS):
        return True
    return (column.name in names.TAGGED or column.name in names.RECORD) and _is_mostly_distinct(column, 3)


def _is_mostly_distinct(column: pl.Series, least: int) -> bool:
    return column.drop_nulls().n_unique() >= max(least, 0.9 * column.count())


def _is_in_runs(column: pl.Series) -> bool:
    """Whether each label's rows lie together. They may do so twice, as where two centres each count from 1."""
    known = column.drop_nulls()
    return len(known.rle()) <= max(known.n_unique(), min(2 * known.n_unique(), len(known) / 3))


def _are_numbered(labels: pl.Series) -> bool:
    """Whether distinct texts differ only in their digits, as P01 and P02 do, or are hashes of one length."""
    if not labels.str.contains(r"\d").mean() > 0.9:  # type: ignore[operator]
        return False
    lengths = labels.str.len_chars().unique()
    return labels.str.replace_all(r"\d+", "0").n_unique() == 1 or (len(lengths) == 1 and lengths[0] >= 8)


def _ascends(numbers: NDArray[np.float64]) -> bool:
    return bool((numbers[1:] >= numbers[:-1]).all())


def _are_packed(labels: NDArray[np.float64], ties: int) -> bool:
    """Whether measurements as close together as these distinct numbers would have far more ties, or leave gaps."""
    gaps = np.diff(labels)
    ties_if_measured = len(labels) / (3 * np.median(gaps))  # as in the birthday problem
    gaps_if_measured = len(labels) * math.exp(-1 - ties / len(labels))
    return bool(ties_if_measured > BEYOND_CHANCE * (1 + ties) or (gaps.max() == 1 and gaps_if_measured > BEYOND_CHANCE))


def _plainly_names(column: pl.Series, people: int) -> bool:
    """Whether the column has numbered labels, or packed numbers, for so many people."""
    labels = column.drop_nulls().unique().sort()
    if not people <= len(labels) < column.count():
        return False
    if labels.dtype == pl.String:
        return _are_numbered(labels)
    return labels.dtype.is_integer() and _are_packed(as_floats(labels), ties=0)


def _may_be_issued(numbers: NDArray[np.float64], labels: NDArray[np.float64], ties: int) -> bool:
    """Whether numbers that are not packed were drawn at random, or count runs of rows."""
    has_one_length = len(str(int(labels[0]))) == len(str(int(labels[-1])))
    if ties:
        repeat_beyond_chance = ties > len(labels) / 2 and np.ptp(labels) > 10 * len(labels)
        return _ascends(numbers) and bool(_count_up(labels) or (repeat_beyond_chance and _are_drawn(labels)))
    is_grouped = len(labels) < len(numbers)
    is_long = bool(labels[0] >= 10 * LONG_NUMBER)
    return _are_drawn(labels) and (is_grouped or (has_one_length and (is_long or _ascends(numbers))))


def _are_drawn(labels: NDArray[np.float64]) -> bool:
    """Whether they are long and evenly spread, where measurements would thin out at the ends."""
    if len(labels) < MANY_PEOPLE or labels[-1] < LONG_NUMBER:
        return False
    unevenness = np.abs(labels - np.linspace(labels[0], labels[-1], len(labels))).max() / np.ptp(labels)
    return bool(unevenness < min(0.15, 1.7 / math.sqrt(len(labels))) and np.gcd.reduce(labels.astype(np.int64)) == 1)


def _count_up(labels: NDArray[np.float64]) -> bool:
    """Whether they run as 1, 2, 3 or 1001, 1002 do, with few gaps. Years and ages start elsewhere."""
    starts_a_series = labels[0] % 100 <= 1 or labels[0] > LONG_NUMBER
    return bool(len(labels) >= MANY_PEOPLE and starts_a_series and np.ptp(labels) < 1.1 * len(labels))
