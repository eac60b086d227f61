"""What reading a table takes, and what it gives."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypedDict, cast, get_args

from rulegen.errors import DataError, OptionError, suggest
from rulegen.model import Kind
from rulegen.values.numbers import Limit
from rulegen.values.spelling import folded

if TYPE_CHECKING:
    import polars as pl

Marker = str | float
Missing = Marker | Iterable[Marker] | Mapping[str, Marker | Iterable[Marker]]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]

FOR_ONE_COLUMN = re.compile(r"(.*\w.*)=(.*)", re.DOTALL)
COLUMN_TYPES = tuple(kind for kind in get_args(Kind) if kind != "condition")  # only a `let` can be one
TYPE_WORDS = {"any of": "set", "one of": "category"}  # as a rulebase declares them


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Each field has the name of the command's option, and `read_table` describes it."""

    missing: Missing | None = None
    types: Mapping[str, Kind] = field(default_factory=dict)
    sheet: str | int | None = None
    table: str | None = None
    query: str | None = None
    header: int | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None

    def __post_init__(self) -> None:
        if self.missing is not None:
            object.__setattr__(self, "missing", _as_typed(self.missing))
        object.__setattr__(self, "types", {name: TYPE_WORDS.get(kind, kind) for name, kind in self.types.items()})
        for kind in self.types.values():
            _check_choice(kind, "type", COLUMN_TYPES)
        _check_choice(self.decimal or "point", "decimal mark", get_args(DecimalMark))
        _check_choice(self.dates or "dmy", "order of dates", get_args(DateOrder))

    @cached_property
    def markers(self) -> tuple[str, ...] | None:
        """The markers of missing values for the whole table, or None for the usual ones."""
        given = cast("tuple[str, ...] | None", self.missing)
        if not given:
            return given
        return tuple(marker for marker in given if not FOR_ONE_COLUMN.fullmatch(marker)) or None

    @cached_property
    def column_markers(self) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for marker in cast("tuple[str, ...]", self.missing or ()):
            if match := FOR_ONE_COLUMN.fullmatch(marker):
                name = match[1].strip()
                found[name] = (*found.get(name, ()), match[2].strip())
        return found


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`, for a function that passes them on."""

    missing: Missing | None
    types: Mapping[str, Kind]
    sheet: str | int | None
    table: str | None
    query: str | None
    header: int | None
    encoding: str | None
    decimal: DecimalMark | None
    dates: DateOrder | None


def _as_typed(missing: Missing) -> tuple[str, ...]:
    """The markers as the command takes them, with `COLUMN=` before each that is for one column."""
    if isinstance(missing, Mapping):
        return tuple(f"{name}={marker}" for name, markers in missing.items() for marker in _as_typed(markers))
    markers = missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    return tuple(str(marker).strip() for marker in markers)


def _check_choice(choice: str, what: str, known: tuple[str, ...]) -> None:
    if choice not in known:
        raise OptionError(f"there is no {what} {choice!r}. {suggest(str(choice), known)}")


@dataclass(frozen=True)
class Dialect:
    """How a text file was written, so that results can be written to suit the same spreadsheet."""

    separator: str = ","
    decimal_comma: bool = False
    byte_order_mark: bool = False


@dataclass(frozen=True)
class Table:
    """A table, or one batch of its rows. Each mapping is by the name of a column.

    In `frame` a number is Int64 or Float64, a category or text is String, a date is Date, a time is Datetime, and
    ticked boxes are List(String).
    """

    frame: pl.DataFrame
    cells: pl.DataFrame  # the same rows as the source holds them, for passing through
    notes: tuple[str, ...] = ()  # sentences on all that was skipped or changed
    labels: Mapping[str, str] = field(default_factory=dict)  # the question or description that the source gives
    units: Mapping[str, str] = field(default_factory=dict)  # where every cell of a column carried one
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    limits: Mapping[str, tuple[Limit, ...]] = field(default_factory=dict)  # `frame` holds each one's `nearest`
    texts: tuple[str, ...] = ()  # the String columns that are text, not categories
    missing: tuple[str, ...] | None = None  # the markers for all columns, if not the usual ones
    markers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # further ones, for one column each
    risks: tuple[str, ...] = ()  # the columns of results that a workbook shows as percentages
    dialect: Dialect | None = None
    decimal: DecimalMark | None = None  # the mark of the numbers that a text file's reader has already converted
    repeats: Mapping[str, str] = field(default_factory=dict)  # the name that a numbered column has in the source
    row_numbers: pl.Series | None = None  # as a spreadsheet would show them, for messages

    def with_columns(self, added: pl.DataFrame) -> Table:
        """The table with results beside its own cells, ready to be written."""
        if taken := [name for name in added.columns if name in self.cells.columns]:
            raise DataError(f"the table already has a column {taken[0]!r}. Give the new columns a --prefix.")
        return replace(self, cells=self.cells.hstack(added))

    def row_number(self, place: int) -> int:
        return place + 1 if self.row_numbers is None else int(self.row_numbers[place])


@dataclass(frozen=True)
class Parsed:
    """One column, read as one type."""

    values: pl.Series
    misfits: Sequence[str] = ()  # the distinct cells that are neither a value nor missing
    limits: Mapping[str, Limit] = field(default_factory=dict)  # by cell; `values` holds the nearest number
    unit: str = ""
    emptied: Mapping[str, int] = field(default_factory=dict)  # cells by marker, where it could have been a value
    notes: tuple[str, ...] = ()
    short_years: pl.Series | None = None  # [row]: whether its year has two digits, if any has


def type_option(name: str, kind: str) -> str:
    return f'--type "{name}={kind}"'


def listed_columns(given: Iterable[str], columns: Collection[str]) -> list[str]:
    """The names in an option's values. A comma parts them, unless a column has the whole value as its name."""
    whole = set(map(folded, columns))
    lists = (
        [text] if folded(text) in whole or "," not in text else filter(None, map(str.strip, text.split(",")))
        for text in given
    )
    return [name for names in lists for name in names]


def cited(text: str) -> str:
    """A cell in a message, on one line and of bounded length."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
