"""Reading one column: as a rulebase declares it, as an option states it, or as its cells suggest."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from rulegen.advice import names
from rulegen.errors import DataError
from rulegen.model import Kind
from rulegen.model.text import plural
from rulegen.tables.frames import as_text, is_finite, plain
from rulegen.tables.inference import kinds
from rulegen.tables.inference.box_columns import (
    MAY_BE_A_LIST,
    MOST_BOXES,
    lists_boxes,
    may_be_decimals,
    parse_boxes,
    parse_declared_boxes,
)
from rulegen.tables.inference.category_columns import parse_categories, parse_declared
from rulegen.tables.inference.conventions import Conventions
from rulegen.tables.inference.date_columns import (
    check_century,
    in_declared_century,
    parse_dates,
    parse_dates_or_times,
    parse_serials,
    parse_times,
)
from rulegen.tables.inference.number_columns import parse_numbers, whole_if_possible
from rulegen.tables.table import Parsed, cited, type_option
from rulegen.values.markers import Markers
from rulegen.values.numbers import HOURS, is_same_unit
from rulegen.values.reading import Reader

BOX_SAMPLE_CELLS = 2_000
FIRST_COMPACT_DATE = 1900_01_01


@dataclass(frozen=True)
class SourceTraits:
    """How a kind of source holds its values."""

    loose: bool = True  # text may be anything, as in CSV. Elsewhere it is a category unless declared otherwise.
    literal: bool = False  # text has no variant spellings and no usual markers, as in a data frame
    counts_days: bool = False  # a duration is in days unless its unit is declared. Elsewhere it is in hours.


@dataclass(frozen=True)
class Batch:
    """What the columns of one batch share."""

    traits: SourceTraits
    conventions: Conventions
    row_number: Callable[[int], int]


class StoredColumn:
    def __init__(self, stored: pl.Series, markers: Markers, batch: Batch) -> None:
        self._stored = stored
        self._name = stored.name
        self._markers = markers
        self._batch = batch
        self._traits = batch.traits

    def as_declared(self, reader: Reader, *, keep_offsets: bool = False, unit: str = "") -> Parsed:
        """The column as its declared type, or as text if it has limits or misfits, for the engine to read by rows.

        `unit` is that in a row of units. If it is not the declared one, it counts as typed in each cell.
        """
        declared = reader.declared
        if declared.kind in ("category", "text"):
            text = as_text(plain(self._stored))
            return Parsed(text) if self._traits.literal and not self._markers.given else parse_declared(text, reader)
        if declared.kind == "set":
            return parse_declared_boxes(as_text(self._stored), reader)
        if self._traits.literal and self._stored.dtype == pl.String:
            return Parsed(self._stored)  # as `run_table` gets it, where no cell settles another
        if self._stored.dtype in (pl.Duration, pl.Time) and not declared.unit:
            return Parsed(as_text(self._stored))  # 36:00:00 could be meant in hours or in days
        parsed = in_declared_century(self._parsed(declared.kind, declared.unit or ""), self._stored, reader)
        if unit and declared.unit and not is_same_unit(unit, declared.unit):
            cells = as_text(self._stored).str.strip_chars()
            is_bare = (cells.str.contains(r"\d$") & parsed.values.is_not_null()).fill_null(False)
            note = f"{self._name} is in {unit} here, but the rules take it in {declared.unit}. Convert the column."
            return Parsed((cells + f" {unit}").zip_with(is_bare, cells), notes=(note,))
        if keep_offsets and getattr(parsed.values.dtype, "time_zone", None):  # which is UTC, whatever the cells said
            return Parsed(self._stored if self._stored.dtype == pl.Datetime else as_text(self._stored))
        values = self._narrowed(parsed.values)
        if odd := {cell: str(parsed.limits.get(cell, cell)) for cell in (*parsed.misfits, *parsed.limits)}:
            values = as_text(self._stored).replace_strict(odd, default=values.cast(pl.String), return_dtype=pl.String)
        return Parsed(values, notes=parsed.notes)

    def as_stated(self, kind: Kind) -> Parsed:
        if kind in ("category", "text"):
            return self.as_categories(merge=False)
        is_in_hours = self._stored.dtype == pl.Duration and not self._traits.counts_days
        parsed = self._parsed(kind, HOURS if is_in_hours else None)
        if parsed.misfits:
            note = f"{self._name}: {self._located(parsed)}. Such cells count as missing."
            parsed = replace(parsed, notes=(*parsed.notes, note))
        return self._accepted(parsed)

    def as_categories(self, *, merge: bool = True) -> Parsed:
        text = as_text(plain(self._stored))
        if self._traits.literal and not self._markers.given:
            return Parsed(text)
        literal = self._traits.literal
        return parse_categories(text, self._markers, merge=merge and not literal, literal=literal)

    def inferred(self) -> Parsed:
        dtype = self._stored.dtype
        is_named_a_date = not self._traits.literal and self._name in names.DATE
        if is_named_a_date and (dates := parse_serials(self._stored, self._markers)):
            return dates
        if dtype.is_numeric() or (dtype.is_object() and plain(self._stored).dtype.is_numeric()):
            numbers = self._accepted(self._parsed("number", None))
            return self._checked("date") if _are_compact_dates(numbers.values) else numbers
        if dtype in (pl.Date, pl.Datetime) or _holds(self._stored, datetime.date):
            return parse_dates_or_times(self._stored, self._markers, self._batch.conventions)
        if dtype in (pl.Duration, pl.Time):
            return self.as_stated("number")
        if dtype in (pl.List, pl.Array) or _holds(self._stored, list):
            return self._as_boxes() or self.as_categories()
        if self._traits.loose and dtype in (pl.String, pl.Object):
            return self._inferred_from_text()
        return self.as_categories()

    def _inferred_from_text(self) -> Parsed:
        cells = kinds.sample_cells(as_text(self._stored), self._markers)
        if any(map(MAY_BE_A_LIST.search, cells)) and (ticked := self._as_boxes()):
            return ticked
        kind = kinds.likely_kind(cells)
        return self.as_categories() if kind == "category" else self._checked(kind, cells)

    def _as_boxes(self) -> Parsed | None:
        text = as_text(self._stored)
        cells = kinds.sample_cells(text, self._markers, BOX_SAMPLE_CELLS)
        pairs = sorted(cell for cell in cells if "," in cell)
        is_in_doubt = may_be_decimals(cells)
        if is_in_doubt and self._batch.conventions.expects_decimal_comma():
            return None
        if lists_boxes(cells, len(text)) and (parsed := parse_boxes(text, self._markers)) and not parsed.misfits:
            remedy = f"To keep each cell whole, add {type_option(self._name, 'category')}."
            return replace(parsed, notes=(f"{self._name} was read as ticked boxes. {remedy}",))
        if is_in_doubt:
            raise DataError(
                f"{cited(pairs[0])} in column {self._name!r} could be the number {pairs[0].replace(',', '.')} or "
                f"two ticked boxes. Add --decimal comma, or {type_option(self._name, 'set')}."
            )
        return None

    def _checked(self, kind: Kind, cells: set[str] | None = None) -> Parsed:
        """The column as the type that most cells have, unless the rest show it to be categories."""
        text = as_text(self._stored)
        if kind == "date":
            parsed = parse_dates_or_times(self._stored, self._markers, self._batch.conventions)
        else:
            parsed = self._parsed(kind, None)
        if kind == "number" and (code := kinds.code_in(text, parsed.values, cells or ())):
            reason = f"was read as codes, such as {cited(code)}. For numbers, add {type_option(self._name, kind)}."
            return self.as_categories() if code.strip().isdigit() else self._noted(reason)  # 007 is no surprise
        if kinds.are_levels(text, parsed):
            reason = f"was read as categories, since many of its cells are not {kind}s."
            return self._noted(reason) if parsed.values.n_unique() > 2 * kinds.FEW_VALUES else self.as_categories()
        if parsed.misfits:
            raise DataError(
                f"column {self._name!r} holds {kind}s, but {self._located(parsed)}. Correct the table, "
                f"or add {type_option(self._name, kind)} to count such cells as missing, "
                f"or {type_option(self._name, 'category')}."
            )
        return self._accepted(parsed)

    def _noted(self, reason: str) -> Parsed:
        parsed = self.as_categories()
        return replace(parsed, notes=(f"{self._name} {reason}", *parsed.notes))

    def _parsed(self, kind: Kind, unit: str | None) -> Parsed:
        if kind == "number":
            return parse_numbers(self._stored, self._markers, self._batch.conventions, unit)
        if kind != "set":
            parse = parse_dates if kind == "date" else parse_times
            return parse(self._stored, self._markers, self._batch.conventions)
        if parsed := parse_boxes(as_text(self._stored), self._markers):
            return parsed
        raise DataError(f"the limit is {MOST_BOXES:,} boxes, and {self._name!r} has more. Leave the column out.")

    def _accepted(self, parsed: Parsed) -> Parsed:
        """The column ready to learn from, with a note on whatever was not taken as it stood."""
        check_century(parsed, self._stored)
        values = parsed.values
        notes = list(parsed.notes)
        if parsed.unit:
            notes.append(f"{self._name} was read as numbers in {parsed.unit}.")
        if parsed.limits:
            count = int(as_text(self._stored).is_in(list(parsed.limits)).sum())
            limits = ", ".join(sorted(set(map(str, parsed.limits.values())))[:5])
            notes.append(
                f"{self._name}: a limit ({limits}) is taken as just beyond its number, in {plural(count, 'cell')}."
            )
        if values.dtype.is_float() and not is_finite(values) and (endless := values.is_infinite()).any():
            notes.append(f"{self._name}: {plural(int(endless.sum()), 'infinite value')} counted as missing.")
            values = values.set(endless, None)
        values = self._narrowed(values)
        return replace(parsed, values=values, notes=tuple(notes)) if notes or values is not parsed.values else parsed

    def _narrowed(self, values: pl.Series) -> pl.Series:
        return whole_if_possible(values) if values.dtype.is_float() and not self._traits.literal else values

    def _located(self, parsed: Parsed) -> str:
        text = as_text(self._stored)
        places = text.is_in(list(parsed.misfits)).arg_true()
        others = f" (with {plural(len(places) - 1, 'other such cell')})" if len(places) > 1 else ""
        return f"row {self._batch.row_number(places[0])} has {cited(text[places[0]])}{others}"


def _holds(column: pl.Series, kind: type) -> bool:
    """Whether a column of Python objects has only those of one kind."""
    return column.dtype.is_object() and all(cell is None or isinstance(cell, kind) for cell in column.to_list())


def _are_compact_dates(numbers: pl.Series) -> bool:
    most = numbers.max()
    if not isinstance(most, int | float) or most < FIRST_COMPACT_DATE:
        return False
    sample = numbers.drop_nulls().gather_every(numbers.count() // kinds.SAMPLE_CELLS + 1)
    return kinds.are_compact_dates(set(as_text(sample).to_list()))
