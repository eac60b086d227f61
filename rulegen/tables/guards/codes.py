"""Numbers that measure nothing: codes for "missing" such as -999, and the numbers of a vocabulary's concepts.

A code for missing is repeated, and cut off from all the rest. A very sick patient's value is far out too, but it is not
a code's numeral, and other patients do not share it.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model.text import number_text, plural
from rulegen.tables.frames import as_text
from rulegen.tables.guards.column_views import known_numbers, sample_of, seen_numbers
from rulegen.tables.table import Table, type_option

# The numerals that forms and programs use: 99, 997, 888, 999.9, -1, -8, -999.25, and the ends of 16 and 32 bits.
CODE = re.compile(r"-?(9+[5-9]|77+|88+|9+\.9+)|-[1-9]|9|-999\.25|-3276[78]|32767|65535|-?214748364[78]")
NEVER_MEASURED = re.compile(r"-99+(\.\d+)?")
CODE_DAYS = frozenset(
    datetime.date.fromisoformat(day)
    for day in ("0001-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01")
) | {datetime.date(year, 12, 31) for year in (2099, 2999, 9999)}
MANY_VALUES = 10  # enough to be measurements, and to show where they end
MANY_ROWS = 5  # more than share one extreme value by chance
DAYS_APART = 3_650
MOST_CONCEPTS = 30
FINEST_SCALE = 5_000  # steps; years and engine sizes have fewer
YEAR_AND_PERIOD = re.compile(r"(19|20)\d{3,6}")  # such as 202401


class OtherValues(NamedTuple):
    """The distinct values that a column has besides its suspects, in order."""

    values: NDArray[np.float64]

    def gap_to(self, value: float) -> float:
        return float(max(self.values[0] - value, value - self.values[-1]))

    @property
    def span(self) -> float:
        return float(self.values[-1] - self.values[0])


def without_codes(table: Table, skip: Collection[str] = (), target: str | None = None) -> Table:
    """The table with its codes blank, recorded as each column's markers, and told in the notes.

    Left alone are the classes of `target`, and a column with the marker "", which says that only blanks are missing.
    """
    frame = table.frame
    cleaned = []
    notes = []
    markers = {name: kept for name, given in table.markers.items() if (kept := tuple(filter(None, given)))}
    names = [name for name in frame.columns if name not in skip and "" not in table.markers.get(name, ())]
    for name, codes in _codes_by_column(table, names).items():
        column = frame[name]
        comparable = column.cast(pl.Date if column.dtype.is_temporal() else pl.Float64)
        rest = column.set(comparable.is_in(codes), None)
        if name == target and rest.n_unique() <= MANY_VALUES:
            continue
        cleaned.append(rest)
        markers[name] = (*markers.get(name, ()), *map(_text, codes))
        notes.append(
            f"{name} is {' or '.join(map(_text, codes))} in {plural(column.count() - rest.count(), 'row')} and "
            f"otherwise {_text(rest.min())} to {_text(rest.max())}, so that is taken as a code for missing, here and "
            f'when the rules are run. If it is a true value, add --missing "{name}=".'
        )
    return replace(
        table, frame=frame.with_columns(cleaned) if cleaned else frame, markers=markers, notes=(*table.notes, *notes)
    )


def with_codes_as_categories(table: Table, skip: Collection[str] = ()) -> Table:
    """The table with each column of a few long, unrelated numbers, such as 262, 9201 and 581477, as categories."""
    frame = table.frame
    coded = []
    notes = []
    for column, sample in zip(frame, sample_of(frame), strict=True):
        name = column.name
        if name in skip or name in table.units or not column.dtype.is_numeric():
            continue
        if _name_concepts(known_numbers(sample)) and _name_concepts(known_numbers(column)):
            coded.append(as_text(column))
            remedy = f"For numbers, add {type_option(name, 'number')}."
            notes.append(f"{name} was read as codes, such as {_text(column.max())}. {remedy}")
    return replace(table, frame=frame.with_columns(coded), notes=(*table.notes, *notes)) if coded else table


def _name_concepts(numbers: NDArray[np.float64]) -> bool:
    """Whether they are codes: a measurement with so many digits would take more values, and doses are round."""
    values, counts = np.unique(numbers, return_counts=True)
    if not 2 <= len(values) <= MOST_CONCEPTS or np.median(counts) < MANY_ROWS:
        return False
    if values[0] < 0 or values[-1] >= 2**53 or (values % 1).any():
        return False
    whole = values.astype(np.int64)
    step = np.gcd.reduce(np.diff(whole) if len(whole) > 2 else whole)
    positive = whole[whole > 0]
    are_dilutions = not (positive[1:] % positive[:-1]).any()
    are_periods = all(YEAR_AND_PERIOD.fullmatch(str(value)) for value in whole)
    return bool(whole[-2] / step >= FINEST_SCALE and not are_dilutions and not are_periods)


def _codes_by_column(table: Table, names: Collection[str]) -> dict[str, Sequence[float | datetime.date]]:
    frame = table.frame
    samples = sample_of(frame)
    filled = [column for name in names if (column := frame[name]).count()]
    seen = {each.name: seen_numbers(each, samples[each.name]) for each in filled if each.dtype.is_numeric()}
    numbers = {name: _code_numbers(frame[name], values) for name, values in seen.items()}
    for name, code in list(_shared_codes(frame, seen, numbers)):
        numbers[name] = sorted([*numbers[name], code])
    found: dict[str, Sequence[float | datetime.date]] = {}
    for column in filled:
        limits = [limit.nearest for limit in table.limits.get(column.name, ())]
        codes = [code for code in numbers.get(column.name, ()) if code not in limits]
        found[column.name] = _code_days(column) if column.dtype.is_temporal() else codes
    return {name: codes for name, codes in found.items() if codes}


def _shared_codes(
    frame: pl.DataFrame, seen: Mapping[str, NDArray[np.float64]], plain: Mapping[str, list[float]]
) -> Iterator[tuple[str, float]]:
    """The columns and codes that are in doubt alone, but lie in the same rows as in other columns, as a form's do.

    The other columns must have the code beyond doubt (in `plain`), or at least cut off from their values.
    """
    holders = defaultdict(list)
    witnesses = defaultdict(set)
    for name, values in seen.items():
        rest = values[~np.isin(values, plain[name])] if plain[name] else values
        for code in plain[name]:
            holders[code].append(name)
            witnesses[code].add(name)
        for code, others in ((rest[0], rest[1:]), (rest[-1], rest[:-1])) if len(rest) > 2 else ():
            if _has_a_codes_numeral(code):
                holders[code].append(name)
                if OtherValues(others).gap_to(code) >= 2 * np.diff(others).max():
                    witnesses[code].add(name)
    for code, names in holders.items():
        if not witnesses[code] or all(code in plain[name] for name in names):
            continue
        rows = {name: (frame[name] == code).fill_null(False).to_numpy() for name in names}
        # A row is vouched for by one plain code, or by two that are cut off.
        weights = {name: 2 if code in plain[name] else int(name in witnesses[code]) for name in names}
        votes = sum((weights[name] * rows[name] for name in names), np.zeros(frame.height, int))
        for name in names:
            is_vouched = votes - weights[name] * rows[name] >= 2
            count, shared = rows[name].sum(), (is_vouched & rows[name]).sum()
            by_chance = is_vouched[~rows[name]].mean()
            if code not in plain[name] and shared >= max(MANY_ROWS, 0.8 * count) and by_chance < 0.3:
                yield name, float(code)


def _code_numbers(column: pl.Series, seen: NDArray[np.float64]) -> list[float]:
    if not _codes_among(seen, dict.fromkeys([*seen[:2].tolist(), *seen[-2:].tolist()], len(column))):
        return []  # none even if the sample's extremes were common, which saves counting
    values, counts = np.unique(column.drop_nulls().cast(pl.Float64).to_numpy(), return_counts=True)
    repeats = {value: count for value, count in zip(values.tolist(), counts, strict=True) if count > 1}
    return _codes_among(values, repeats)


def _codes_among(values: NDArray[np.float64], repeats: Mapping[float, int]) -> list[float]:
    """The codes among distinct, sorted `values`. `repeats` counts the rows of each value that has more than one."""
    lowest = list(takewhile(lambda value: value < 0 and _has_a_codes_numeral(value), values[:9].tolist()))
    highest = list(takewhile(lambda value: value > 0 and _has_a_codes_numeral(value), values[:-10:-1].tolist()))
    start = len(lowest)
    stop = len(values) - len(highest)
    if stop - start < 2:
        return []
    # From the inside out, each suspect that is not cut off joins the rest. The 9 of a scale from 0 does so first.
    while stop < len(values) and values[stop] - values[stop - 1] <= 1:
        stop += 1
    while start and not _is_low_code(values[start - 1], OtherValues(values[start:stop])):
        start -= 1
    while stop < len(values) and not _is_high_code(values[stop], OtherValues(values[start:stop]), repeats):
        stop += 1
    found: list[float] = [*values[:start].tolist(), *values[stop:].tolist()]
    if any(value in repeats or NEVER_MEASURED.fullmatch(number_text(value)) for value in found):
        return found
    ends = (float(values[0]), OtherValues(values[1:])), (float(values[-1]), OtherValues(values[:-1]))
    return [value for value, others in ends if repeats.get(value, 1) >= MANY_ROWS and _is_far_out(value, others)]


def _has_a_codes_numeral(value: float) -> bool:
    return CODE.fullmatch(number_text(value)) is not None


def _is_low_code(code: float, rest: OtherValues) -> bool:
    """Whether a negative numeral lies too far below the rest to belong to a scale such as -2 to 2."""
    gap = rest.gap_to(code)
    values = rest.values
    if -7 < code < -1:
        return False
    if values[0] >= 0 and len(values) >= MANY_VALUES:
        return bool(gap >= 3 * np.median(np.diff(values[:MANY_VALUES])))
    return bool(gap > rest.span and -code > 1.5 * np.abs(values).max() and code != -1)


def _is_high_code(code: float, rest: OtherValues, repeats: Mapping[float, int]) -> bool:
    rows = repeats.get(code, 1)
    gap = rest.gap_to(code)
    values = rest.values
    steps = np.diff(values)
    if code == 9:  # after the answers 1, 2 and 3 of a form
        return bool(gap >= rest.span and rows >= MANY_ROWS and values[0] in (0, 1) and (steps == 1).all())
    if np.mean([number_text(value).endswith("9") for value in values[-MANY_VALUES:]]) > 0.5:  # prices
        return False
    is_past_a_tail = code > 500 and rows >= MANY_ROWS and gap > max(rest.span / 4, 3 * steps.max())
    return bool((gap > rest.span and code > 2 * values[-1]) or is_past_a_tail)


def _is_far_out(value: float, rest: OtherValues) -> bool:
    """Whether a number with no code's numeral is far enough out to be one. Zero never is: it so often means "none"."""
    if value == 0 or len(rest.values) < 2 * MANY_VALUES:
        return False
    return rest.gap_to(value) > (0.5 if value < 0 <= rest.values[0] else 10) * rest.span


def _code_days(column: pl.Series) -> list[datetime.date]:
    """The first and last days of calendars, which programs store for "no date"."""
    days = column.cast(pl.Date)
    ends = [day for day in (days.min(), days.max()) if isinstance(day, datetime.date) and day in CODE_DAYS]
    rest = days.filter(~days.is_in(ends)) if ends else days.clear()
    if rest.is_empty():
        return []
    return [day for day in ends if not ((rest - day).dt.total_days().abs() < DAYS_APART).any()]


def _text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float | int) else str(value)
