"""Reading a column as numbers. Plain numerals convert at once, and every other distinct cell is read once."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from rulegen.tables.frames import as_text, plain
from rulegen.tables.inference.conventions import Conventions
from rulegen.tables.table import Parsed
from rulegen.values.markers import LONE_POINT, Markers
from rulegen.values.numbers import GRADE, HOURS, SECONDS_IN, Limit, Quantity, is_same_unit, number_readings, quantity
from rulegen.values.reading import shown
from rulegen.values.spelling import folded, tidy

FEW_GRADES = 5  # between the whole ones, such as 2.5
POINT_OR_THOUSANDS = r"^\W*[1-9]\d?\d?\.\d{3}\W*$"
_FRACTION = r"^-?(\d+{0}(\d\d?|\d{{4,}})|(0|\d{{4,}}){0}\d+)$"  # where the mark cannot stand for thousands
DECIMAL_COMMA = _FRACTION.format(",")
DECIMAL_POINT = _FRACTION.format(r"\.")


def parse_numbers(column: pl.Series, markers: Markers, conventions: Conventions, unit: str | None) -> Parsed:
    """The column as numbers. Cells may carry `unit` or, if that is None, any one unit that all of them carry."""
    if isinstance(column.dtype, pl.Duration | pl.Time):
        parsed = _durations(column, unit)
    else:
        stored = plain(column)
        parsed = Parsed(stored) if stored.dtype.is_numeric() else None
    return without_markers(parsed or _typed_numbers(column, markers, conventions, unit), markers)


def without_markers(parsed: Parsed, markers: Markers) -> Parsed:
    """The numbers, dates or times with those that are markers blank, and counted in `emptied`."""
    values = parsed.values
    are_dates = values.dtype.is_temporal()
    emptied = {}
    for marker in sorted(markers.days) if are_dates else sorted(markers.numbers):
        is_marker = values.cast(pl.Date if are_dates else pl.Float64) == marker
        if count := int(is_marker.sum()):
            emptied[shown(marker)] = count
            values = values.set(is_marker, None)
    return replace(parsed, values=values, emptied=emptied) if emptied else parsed


def _durations(column: pl.Series, unit: str | None) -> Parsed | None:
    """Durations, or times since midnight, as numbers in the unit. None if that is no unit of time."""
    unit = folded(unit or (HOURS if column.dtype == pl.Time else "days"))
    if unit not in SECONDS_IN:
        return None
    microseconds = column.to_physical() // 1000 if column.dtype == pl.Time else column.dt.total_microseconds()
    numbers = microseconds.to_numpy() / (SECONDS_IN[unit] * 1e6)
    return Parsed(pl.Series(column.name, numbers, nan_to_null=True), unit=unit)


def _typed_numbers(column: pl.Series, markers: Markers, conventions: Conventions, unit: str | None) -> Parsed:
    text = as_text(column)
    values = text.cast(pl.Float64, strict=False)
    if column.dtype == pl.Object:  # a number that is stored as one owes nothing to how the others are typed
        text = text.set(pl.Series([isinstance(cell, int | float) for cell in column]) & values.is_finite(), None)
    if values.null_count() > text.null_count():
        values = _with_decimal_commas(text, values, conventions)
    odd = _odd_cells(text, values, conventions)
    if not odd:
        return Parsed(values)

    quantities = {cell: quantity(tidy(cell), unit) for cell in odd if cell not in markers and tidy(cell) != LONE_POINT}
    if unit is None:
        unit = "" if values.is_finite().any() else _shared_unit(quantities.values())
    readings = {
        cell: each.readings for cell, each in quantities.items() if not each.unit or is_same_unit(each.unit, unit)
    }
    found = conventions.settle(text.name, readings)
    if (grades := {cell for cell in found if GRADE.fullmatch(tidy(cell))}) and not _are_amounts(values, found):
        found = {cell: number for cell, number in found.items() if cell not in grades}
    limits = {cell: Limit(side, number) for cell, number in found.items() if (side := quantities[cell].comparator)}
    found |= {cell: limit.nearest for cell, limit in limits.items()}
    values = text.replace_strict(odd, [*map(found.get, odd)], default=values, return_dtype=pl.Float64)
    return Parsed(values, [cell for cell in quantities if cell not in found], limits, unit)


def _are_amounts(plain_numbers: pl.Series, others: Mapping[str, float]) -> bool:
    """Whether a column shows that its `4-` or `(1)` is negative, by having numbers that no grade or rank would be."""
    if any(number < 0 and not GRADE.fullmatch(tidy(cell)) for cell, number in others.items()):
        return True
    numbers = pl.concat([plain_numbers, pl.Series([*others.values()], dtype=pl.Float64)])
    return (numbers >= 100).any() or numbers.filter(numbers % 1 > 0).n_unique() > FEW_GRADES


def _with_decimal_commas(text: pl.Series, values: pl.Series, conventions: Conventions) -> pl.Series:
    """The values, with the cells added whose comma can only be a decimal one."""
    is_certain = text.str.contains(DECIMAL_COMMA).fill_null(False)
    if not is_certain.any():
        return values
    conventions.settle(text.name, {cell: number_readings(cell) for cell in text.filter(is_certain).head(1)})
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).zip_with(is_certain, values)


def _odd_cells(text: pl.Series, plain_numbers: pl.Series, conventions: Conventions) -> list[str]:
    """The distinct cells that the quick conversion failed on, or that it may have got wrong."""
    is_odd = ~plain_numbers.is_finite().fill_null(False) & text.is_not_null()
    odd = text.filter(is_odd)
    may_be_thousands = conventions.may_have_decimal_comma(text.name) or (len(odd) and odd.str.contains(",").any())
    if may_be_thousands and text.str.contains(POINT_OR_THOUSANDS).any():
        odd = text.filter(is_odd | text.str.contains(".", literal=True))
    return odd.unique(maintain_order=True).to_list() if len(odd) else []


def _shared_unit(quantities: Collection[Quantity]) -> str:
    units = sorted({each.unit for each in quantities if each.readings})
    return units[0] if len(set(map(folded, units))) == 1 else ""


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    """The numbers as integers if all are whole, since most formats cannot tell 12 from 12.0."""
    first = numbers[0] if len(numbers) else None  # settles most columns, with no pass over them
    if not (first and first % 1) and (whole := numbers.cast(pl.Int64, strict=False)).cast(pl.Float64).equals(numbers):
        return whole
    return numbers
