"""SPSS, Stata and SAS files, with their labels and their declared missing codes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rulegen.errors import FileError
from rulegen.files import require
from rulegen.model import Input, Rulebase
from rulegen.model.text import number_text
from rulegen.tables.formats.epochs import sas_times, spss_times, stata_times
from rulegen.tables.frames import as_text, widened
from rulegen.tables.inference.table_typing import declarations
from rulegen.tables.table import ReadOptions, Table

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
SAS_READERS = ("read_sas7bdat", "read_xport")


def read_statistical(path: Path, options: ReadOptions, rulebase: Rulebase | None) -> Iterator[Table]:
    reader = READERS[path.suffix.lower()]
    stored, metadata = _load(path, reader)
    inputs = declarations(rulebase)
    cells = []
    columns = []
    notes = []
    orders = {}
    for column in stored:
        name = column.name
        declared = inputs.get(name)
        wanted = declared.kind if declared else options.types.get(name)
        if metadata.readstat_variable_types.get(name) == "float" and column.dtype.is_float():
            column = widened(column.cast(pl.Float32))
        values = _without_codes(column, metadata.missing_ranges.get(name, ()))
        if values.dtype.is_numeric():
            values = _as_displayed(values, metadata.original_variable_types.get(name) or "", reader, wanted)
        if values.dtype.is_temporal():
            column = values
        elif coded := metadata.variable_value_labels.get(name):
            labels = {_code(code): coded[code] for code in sorted(coded, key=lambda code: (type(code) is str, code))}
            codes = as_text(values).str.strip_chars()
            seen = set(codes.drop_nulls().unique()) - {""}
            if _wants_labels(seen, labels, declared, wanted):
                values = codes.replace(labels)
                if metadata.variable_measure.get(name) == "ordinal" and seen <= labels.keys():
                    orders[name] = tuple(dict.fromkeys(label for code, label in labels.items() if code in seen))
            elif used := [f"{code} ({label})" for code, label in labels.items() if code in seen]:
                notes.append(f"{name} was read by its codes, not by its labels: {', '.join(used[:5])}.")
        cells.append(column)
        columns.append(values)
    described = {name: label for name, label in metadata.column_names_to_labels.items() if label}
    yield Table(pl.DataFrame(columns), pl.DataFrame(cells), tuple(notes), described, orders=orders)


def _without_codes(column: pl.Series, ranges: list[dict[str, Any]]) -> pl.Series:
    for codes in ranges if column.dtype != pl.Null else ():
        column = column.set((column >= codes["lo"]) & (column <= codes["hi"]), None)
    return column


def _as_displayed(numbers: pl.Series, display: str, reader: str, wanted: str | None) -> pl.Series:
    """The numbers as the dates or times that they display. Stata's months and years stay numbers if that is wanted."""
    if reader != "read_dta":
        return (sas_times if reader in SAS_READERS else spss_times)(numbers, display)
    is_period = display.lstrip("%-").startswith(("tw", "tm", "tq", "th", "ty"))
    return numbers if is_period and wanted == "number" else stata_times(numbers, display)


def _wants_labels(seen: set[str], labels: Mapping[str, str], declared: Input | None, wanted: str | None) -> bool:
    if declared:
        return declared.kind == "category" and not set(declared.categories) <= seen | labels.keys()
    if wanted:
        return wanted == "category"
    # A stray code among labelled ones leaves a category. Labels on a scale's two ends leave a number.
    return len(seen & labels.keys()) > 2 * len(seen - labels.keys())


def _code(code: float | str) -> str:
    return code.strip() if isinstance(code, str) else number_text(code)


def _load(path: Path, reader: str) -> tuple[pl.DataFrame, Any]:
    library = require("pyreadstat", "stats")
    settings = {"disable_datetime_conversion": True}  # a missing code in a date must be found while it is a number
    if reader == "read_sav":
        settings["user_missing"] = True
    try:
        cells, metadata = getattr(library, reader)(str(path), output_format="polars", **settings)
        catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        if reader in SAS_READERS and (catalog := next(filter(Path.exists, catalogs), None)):
            formats = library.read_sas7bcat(str(catalog), output_format="polars")[1].value_labels
            named = metadata.variable_to_label.items()
            metadata.variable_value_labels = {name: formats[label] for name, label in named if label in formats}
    except (library.ReadstatError, library.PyreadstatError, UnicodeError) as error:
        raise FileError(f"cannot read {path}: {error}. Export it again, or save it as CSV.") from error
    return cells, metadata
