"""Telling from its cells which type a column is."""

import re
from collections.abc import Collection, Iterable
from itertools import accumulate

import polars as pl

from rulegen.advice import names
from rulegen.model import Kind
from rulegen.tables.table import Parsed
from rulegen.values.dates import date_readings
from rulegen.values.markers import Markers
from rulegen.values.numbers import quantity
from rulegen.values.spelling import tidy

SAMPLE_CELLS = 100
FEW_VALUES = 10  # a measurement has more

# What no program writes for a number: a leading zero, a bare exponent, or more digits than a number can hold.
WHOLE_CODE = r"^\s*(0\d+|\d{16,})\s*$"
ANY_CODE = rf"{WHOLE_CODE}|^\s*(0\d+\.\d+|\d+E\d+)\s*$"
DIAGNOSIS = re.compile(r"[EV]?\d{2,3}(?<=\w{3})(\.\d\d?)?")  # as ICD-9 has them
DOTTED_CODE = re.compile(r"[A-Z]?\d{2,3}(\.\d\d?)?")  # and its procedures
COMPACT_DATE = re.compile(r"(19|20)\d{6}(\d{4}|\d{6})?")  # and perhaps a time of day
TITRE = re.compile(r"[<>]?1:\d+")


def sample_cells(column: pl.Series, markers: Markers, size: int = SAMPLE_CELLS) -> set[str]:
    """The distinct, tidy cells among about `size` from all parts of a column of text, less the markers."""
    filled = column.drop_nulls() if column.has_nulls() else column
    sample = filled.gather_every(len(filled) // size + 1) if len(filled) > size else filled
    cells = {tidy(cell) for cell in set(sample.to_list()) if cell not in markers}
    return cells or {tidy(cell) for cell in filled.unique().head(size).to_list() if cell not in markers}


def likely_kind(cells: Collection[str]) -> Kind:
    """The type to try on the whole column: one that fits a third of a sample of its cells."""
    with_digits = [cell for cell in cells if any(map(str.isdigit, cell))]
    if are_compact_dates(cells):
        return "date"
    if all(map(TITRE.fullmatch, with_digits)):  # 1:40 is no time of day here
        return "category"
    if _are_over_a_third((bool(quantity(cell).readings) for cell in with_digits), len(cells)):
        return "number"
    is_date = (bool(date_readings(cell)) for cell in with_digits)
    return "date" if _are_over_a_third(is_date, len(cells)) else "category"


def _are_over_a_third(fits: Iterable[bool], count: int) -> bool:
    """Whether more than a third of `count` cells fit. It stops at the cell that settles it."""
    return any(found > count / 3 for found in accumulate(fits))


def are_compact_dates(cells: Collection[str]) -> bool:
    """Whether the cells are dates such as 20240131.

    Only one eight-digit number in thirty is a date, so a tenth of the cells may be slips or codes.
    """
    days = sum(bool(COMPACT_DATE.fullmatch(cell) and date_readings(cell)) for cell in cells)
    return days > 0 and days >= 0.9 * len(cells) - 1 and days > len(cells) / 2


def code_in(text: pl.Series, values: pl.Series, cells: Collection[str]) -> str | None:
    """A cell which shows that a column of numerals holds codes. `cells` are a sample of them."""
    is_measure = text.name in names.MEASURE
    is_code = text.str.contains(WHOLE_CODE if is_measure else ANY_CODE)
    if is_code.any() and (not is_measure or (values.drop_nulls() % 1 == 0).all()):
        return str(text.filter(is_code)[0])
    if not may_be_dotted_codes(text.name, cells):
        return None
    dotted = text.filter(text.str.contains(r"^\s*\d+\.\d+\s*$")).str.strip_chars().unique().sort()
    numbers = dotted.cast(pl.Float64)
    telling = numbers.is_duplicated()  # 250.0 and 250.00
    if text.name in names.CODE:
        telling |= numbers % 1 != 0
    return str(dotted.filter(telling)[-1]) if telling.any() else None


def may_be_dotted_codes(name: str, cells: Collection[str]) -> bool:
    """Whether 250.0 and 250.00 would be two things in this column. Among measurements they are one, typed twice."""
    if len(cells) <= FEW_VALUES or all(map(DIAGNOSIS.fullmatch, cells)):
        return name not in names.MEASURE
    return all(map(DOTTED_CODE.fullmatch, cells)) and name in names.CODE and name not in names.MEASURE


def are_levels(text: pl.Series, parsed: Parsed) -> bool:
    """Whether a column that is largely numbers or dates holds levels, such as 1, 2 and `3+`, or `<20` and `20-50`."""
    odd = [*parsed.misfits, *parsed.limits]
    if not odd:
        return False
    is_odd = text.is_in(odd).fill_null(False)
    fitting = parsed.values.filter(~is_odd).drop_nulls()
    distinct = fitting.n_unique()
    if not parsed.misfits and distinct > 2 and (fitting.unique().sort().diff() != 1).any():
        return False  # limits beside numbers that do not simply count up
    share = int(is_odd.sum()) / (int(is_odd.sum()) + len(fitting))
    has_units_or_limits = distinct + len(odd) > 2 * FEW_VALUES and _are_quantities(odd[:SAMPLE_CELLS])
    is_measured = distinct > FEW_VALUES or distinct > max(2, len(fitting) / 2)
    return not (share <= 0.02 or has_units_or_limits or (is_measured and (share <= 0.1 or len(odd) <= 20)))


def _are_quantities(cells: list[str]) -> bool:
    """Whether cells are such as `<0.01` and `12 mg`, rather than codes that start with digits."""
    quantities = [quantity(tidy(cell)) for cell in cells]
    return len({each.unit for each in quantities}) <= 3 and all(each.readings for each in quantities)
