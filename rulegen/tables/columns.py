"""Giving each column its type: number, category or date."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from rulegen.errors import DataError, OptionError, suggest
from rulegen.model import Input, Kind, Output, Rulebase
from rulegen.tables.categories import commonest_spellings, declared_spellings, respell
from rulegen.tables.conventions import Conventions
from rulegen.tables.frames import as_text, plain
from rulegen.tables.limits import MAX_CATEGORIES
from rulegen.tables.spelling import TIME_OF_DAY, date_readings, folded, number_readings, split_unit, tidy
from rulegen.tables.table import USUAL_MISSING, ReadOptions, Table, cited, counted

CODE = r"^\s*(0\d+|\d{16,})\s*$"  # a leading zero, or more digits than a number can hold
POINT_OR_THOUSANDS = r"^\W*[1-9]\d?\d?\.\d{3}\W*$"
SAMPLE_CELLS = 100


class Typing:
    """Types the batches of one table, by the options, then by the rulebase, then by what the cells hold.

    In a `loose` source such as CSV, text may be anything. Elsewhere it is a category unless declared otherwise.
    A `literal` source, a data frame, also has no usual markers and no variant spellings.
    """

    def __init__(self, options: ReadOptions, rulebase: Rulebase | None, *, loose: bool, literal: bool) -> None:
        self._options, self._rulebase, self._loose, self._literal = options, rulebase, loose, literal
        declarations: tuple[Input | Output, ...] = (*rulebase.inputs, *rulebase.outputs) if rulebase else ()
        self._declared = {declared.name: declared for declared in declarations}
        self._missing = options.missing if options.missing is not None or literal or not rulebase else rulebase.missing
        markers = self._missing if self._missing is not None else () if literal else USUAL_MISSING
        self._markers = {folded(marker) for marker in markers} | (set() if literal and not markers else {""})
        self._codes = [number for marker in markers for number in list(number_readings(marker).values())[:1]]
        self._conventions = Conventions(options)

    def apply(self, table: Table, *, only_declared: bool = False) -> Table:
        self._notes, self._units, self._rows = list(table.notes), dict[str, str](), table.row_numbers
        frame = self._matched(table.frame)
        self._conventions.meet(frame, table.dialect and table.dialect.separator)
        wanted = self._declared if only_declared else set(frame.columns)
        columns = [self._typed(column) if column.name in wanted else column for column in frame]
        return replace(
            table,
            frame=pl.DataFrame(columns),
            notes=tuple(self._notes),
            units=self._units,
            orders={name: order for name, order in table.orders.items() if name not in self._options.types},
            missing=None if self._missing is None else tuple(self._missing),
            dialect=table.dialect and replace(table.dialect, decimal_comma=self._conventions.has_decimal_comma()),
        )

    def _matched(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with headers spelled as the rulebase spells them, where only one can be meant."""
        names = set(frame.columns)
        if absent := [name for name in self._options.types if name not in names]:
            raise OptionError(f"--type names no column: {absent[0]!r}. {suggest(absent[0], frame.columns)}")
        if self._literal or names >= self._declared.keys():
            return frame
        meant = declared_spellings(sorted(names - self._declared.keys()), self._declared.keys() - names)
        meant = {header: name for header, name in meant.items() if list(meant.values()).count(name) == 1}
        self._notes += [f"The column {header!r} was read as {name!r}." for header, name in meant.items()]
        return frame.rename(meant)

    def _typed(self, column: pl.Series) -> pl.Series:
        declared, is_text = self._declared.get(column.name), column.dtype in (pl.String, pl.Object)
        kind = declared.kind if declared else self._options.types.get(column.name)
        column = plain(_unmistakable(column) if column.dtype == pl.Object and kind != "category" else column)
        if self._codes and column.dtype.is_numeric():
            column = column.set(column.cast(pl.Float64).is_in(self._codes), None)
        if column.dtype.is_numeric() and kind in (None, "number"):
            return self._finished(column)
        if column.dtype == pl.Date and kind in (None, "date"):
            return column
        text = as_text(column)
        if kind == "category" or (kind is None and not (self._loose and is_text)):
            return self._categories(text)
        if kind is None:
            return self._inferred(text)
        return text if self._literal and declared else self._converted(text, kind)

    def _is_missing(self, cell: str) -> bool:
        return folded(cell) in self._markers and cell.strip() != "Na"  # sodium

    def _finished(self, numbers: pl.Series) -> pl.Series:
        if not numbers.dtype.is_float():
            return numbers
        if numbers.name not in self._declared and (endless := numbers.is_infinite()).any():
            self._notes.append(f"{numbers.name}: {counted(int(endless.sum()), 'infinite value')} counted as missing.")
            numbers = numbers.set(endless, None)
        whole = not self._literal and all(_are_whole(part) for part in (numbers.head(SAMPLE_CELLS), numbers))
        return numbers.cast(pl.Int64) if whole else numbers

    def _categories(self, text: pl.Series) -> pl.Series:
        declared = self._declared.get(text.name)
        if not self._markers:
            return text
        cells = text.unique().drop_nulls()
        if len(cells) > MAX_CATEGORIES:  # identifiers or free text, too many to look at one by one
            text = text.str.strip_chars()
            return text.set(text.str.to_lowercase().is_in(self._markers), None)
        known = {cell: cell if self._literal else tidy(cell) for cell in cells if not self._is_missing(cell)}
        if declared and not self._literal:
            known |= declared_spellings(cells, declared.categories)
        elif not self._literal and text.name not in self._options.types:
            known |= self._merged(text, known)
        return respell(text, {cell: known.get(cell) for cell in cells})

    def _merged(self, text: pl.Series, known: Mapping[str, str]) -> dict[str, str]:
        if len({folded(cell) for cell in known}) == len(set(known.values())):
            return {}
        counts = {cell: count for cell, count in text.rename("").value_counts().iter_rows() if cell in known}
        spellings = commonest_spellings(counts)
        changes = sorted(
            {f"{cited(known[old])} as {cited(new)}" for old, new in spellings.items() if known[old] != new}
        )
        self._notes.append(
            f"{text.name}: spellings of one category were merged, reading {', '.join(changes[:5])}"
            f"{' and more' * (len(changes) > 5)}. To keep them apart, add --type {text.name + '=category'!r}."
        )
        return spellings

    def _inferred(self, text: pl.Series) -> pl.Series:
        kind = self._likely_kind(text)
        if kind == "category":
            return self._categories(text)
        try:
            values, misfits = self._parsed(text, kind)
            if _has_codes(text, values) or (misfits and not _are_slips(text, values, misfits)):
                self._units.pop(text.name, None)
                if values.n_unique() > 20:
                    self._notes.append(f"{text.name} was read as categories, since some cells are codes or text.")
                return self._categories(text)
            if misfits:
                raise DataError(
                    f"column {text.name!r} holds {kind}s, but {self._located(text, misfits)}. Correct the table, or add "
                    f"--type {text.name + '=' + kind!r} to count such cells as missing, "
                    f"or --type {text.name + '=category'!r}."
                )
        except DataError:
            if self._rulebase is None:
                raise
            return self._categories(text)  # the rules do not use it, so it must not stop them
        return self._accepted(values)

    def _likely_kind(self, text: pl.Series) -> Kind:
        """The type to try on the whole column."""
        filled = text.drop_nulls() if text.has_nulls() else text
        cells = filled.gather_every(len(filled) // SAMPLE_CELLS + 1)
        if cells.cast(pl.Float64, strict=False).is_finite().sum() > len(cells) / 3:
            return "number"
        cells = cells.to_list()
        known = {cell for cell in set(cells) if not self._is_missing(cell)}
        if not known:  # a column that is mostly markers
            cells = known = {cell for cell in filled.unique() if not self._is_missing(cell)}
        enough = sum(cell in known for cell in cells) / 3
        numbers = {cell for cell in known if number_readings(split_unit(tidy(cell))[0])}
        dates = {cell for cell in known if date_readings(tidy(cell))}
        if sum(cell in dates for cell in cells) > enough:
            return "date"
        return "number" if sum(cell in numbers for cell in cells) > enough else "category"

    def _converted(self, text: pl.Series, kind: Kind) -> pl.Series:
        values, misfits = self._parsed(text, kind)
        if misfits and text.name in self._declared:  # left for the engine to report, row by row
            return text.zip_with(text.is_in(misfits).fill_null(False), values.cast(pl.String))
        if misfits:
            self._notes.append(f"{text.name}: {self._located(text, misfits)}. Such cells count as missing.")
        return self._accepted(values)

    def _accepted(self, values: pl.Series) -> pl.Series:
        if unit := self._units.get(values.name):
            self._notes.append(f"{values.name} was read as numbers in {unit}.")
        return self._finished(values)

    def _parsed(self, text: pl.Series, kind: Kind) -> tuple[pl.Series, list[str]]:
        """The values, and the distinct cells that are neither a value nor missing."""
        if kind == "date":
            keys = text.str.strip_chars().str.replace(TIME_OF_DAY, "")
            cells = [cell for cell in keys.unique(maintain_order=True).drop_nulls() if not self._is_missing(cell)]
            found = self._conventions.settle(text.name, {cell: date_readings(tidy(cell)) for cell in cells})
            values = keys.replace_strict(found, default=None, return_dtype=pl.Date)
            misfits = text.filter(keys.is_in([cell for cell in cells if cell not in found]))
            return values, misfits.unique().to_list()
        values = text.cast(pl.Float64, strict=False)
        odd = self._odd_cells(text, values)
        cells = [cell for cell in odd if not self._is_missing(cell)]
        numerals = self._numerals(text, values, cells)
        found = self._conventions.settle(text.name, {cell: number_readings(numerals[cell]) for cell in cells})
        if odd:
            values = text.replace_strict(odd, [*map(found.get, odd)], default=values, return_dtype=pl.Float64)
        if self._codes:
            values = values.set(values.is_in(self._codes), None)
        return values, [cell for cell in cells if cell not in found]

    def _odd_cells(self, text: pl.Series, plain_numbers: pl.Series) -> list[str]:
        """The distinct cells that need more than the quick conversion that gave `plain_numbers`."""
        is_odd = ~plain_numbers.is_finite().fill_null(False) & text.is_not_null()
        odd = text.filter(is_odd)
        may_be_european = self._conventions.separator != "," or self._options.decimal == "comma"
        if (may_be_european or odd.str.contains(",").any()) and text.str.contains(POINT_OR_THOUSANDS).any():
            odd = text.filter(is_odd | text.str.contains(".", literal=True))
        return odd.unique(maintain_order=True).to_list()

    def _numerals(self, text: pl.Series, plain_numbers: pl.Series, cells: list[str]) -> dict[str, str]:
        """The cells without their unit, where it is the declared one, or where all of the column carries the same."""
        parts = {cell: split_unit(tidy(cell)) for cell in cells}
        units = {unit for numeral, unit in parts.values() if unit or number_readings(numeral)}
        if declared := self._declared.get(text.name):
            shared = declared.unit
        elif len(units) == 1 and not plain_numbers.is_finite().any() and (shared := units.pop()):
            self._units[text.name] = shared
        else:
            shared = None
        return {cell: numeral if unit == shared else tidy(cell) for cell, (numeral, unit) in parts.items()}

    def _located(self, text: pl.Series, misfits: list[str]) -> str:
        places = text.is_in(misfits).arg_true()
        row = places[0] + 1 if self._rows is None else self._rows[places[0]]
        others = f" (and {counted(len(places) - 1, 'more cell')} will not fit)" if len(places) > 1 else ""
        return f"row {row} has {cited(text[places[0]])}{others}"


def _unmistakable(mixed: pl.Series) -> pl.Series:
    """A stored 1.234 among cells typed with decimal commas gains a zero, lest it be taken for thousands."""
    if not any(isinstance(cell, str) and "," in cell for cell in mixed):
        return mixed
    return pl.Series(
        mixed.name,
        [f"{cell}0" if type(cell) is float and cell % 1 and "e" not in str(cell) else cell for cell in mixed],
        pl.Object,
    )


def _are_whole(numbers: pl.Series) -> bool:
    return ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()


def _has_codes(text: pl.Series, values: pl.Series) -> bool:
    if values.dtype == pl.Date or not (values.head(SAMPLE_CELLS) == values.head(SAMPLE_CELLS).floor()).all():
        return False
    return text.str.contains(CODE).any()


def _are_slips(text: pl.Series, values: pl.Series, misfits: list[str]) -> bool:
    """Whether the misfits spoil a column of measurements. Among levels such as 1, 2 and `3+` they belong."""
    fitting, distinct = values.count(), values.drop_nulls().n_unique()
    share = (count := int(text.is_in(misfits).sum())) / (count + fitting)
    is_measured = distinct > 10 or distinct > max(2, fitting / 2)
    is_mangled = all(split_unit(tidy(cell))[1] or cell.lstrip()[0] in "<>≤≥" for cell in misfits[:SAMPLE_CELLS])
    if is_mangled and distinct + len(misfits) > 20:
        return True
    return share <= 0.02 or (is_measured and (share <= 0.1 or len(misfits) <= 20))
