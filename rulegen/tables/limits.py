"""Limits, all well above real use, past which input is refused before it can exhaust time or memory."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from rulegen.errors import DataError
from rulegen.tables.table import cited

MAX_COLUMNS = 20_000
MAX_CELL_CHARACTERS = 100_000
MAX_ROW_BYTES = 8_000_000
MAX_CELLS = 1_000_000_000  # held at once; a table that is read in batches may be any length
MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked
MAX_WORKBOOK_CELLS = 50_000_000
MAX_CATEGORIES = 100_000
MAX_CLASSES = 1_000

LONG_CELL = (
    f"the limit is {MAX_CELL_CHARACTERS:,} characters in a cell, and this table has more. "
    "Shorten the cell, or look for a quotation mark that is never closed."
)


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise DataError(f"the limit is {limit:,} {what}, and this table has more. {remedy}")


def check_width(columns: int) -> None:
    check_limit(columns, MAX_COLUMNS, "columns", "Keep only those that could matter.")


def check_names(names: Sequence[str]) -> None:
    check_width(len(names))
    if patterns := [name for name in names if name.startswith("^") and name.endswith("$")]:  # to polars, a regex
        raise DataError(f"a column's name cannot start with ^ and end with $, as {cited(patterns[0])} does. Rename it.")
    refuse_repeats([name for name, count in Counter(names).items() if count > 1])


def refuse_repeats(names: Sequence[str], other_remedy: str = "") -> None:
    if names:
        listed = ", ".join(map(cited, names[:5]))
        raise DataError(f"more than one column is named {listed}. Give each its own name{other_remedy}.")


def numbered(names: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Distinct names, with a number after each repeat as in `Complete? (2)`; and the name behind each numbered one."""
    counts = Counter[str]()
    distinct = []
    for name in names:
        counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return distinct, {new: name for new, name in zip(distinct, names, strict=True) if new != name}


def check_classes(classes: int) -> None:
    check_limit(classes, MAX_CLASSES, "classes", "Check that the target is the outcome, or group its values.")


def check_cell_size(frame: pl.DataFrame) -> None:
    for size in frame.select(pl.selectors.string().str.len_bytes().max()):  # far quicker to count than characters
        if (size.item() or 0) > MAX_CELL_CHARACTERS and (frame[size.name].str.len_chars() > MAX_CELL_CHARACTERS).any():
            raise DataError(f"in column {size.name!r}, {LONG_CELL}")
