"""Reading a column as categories, with one spelling for each."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import polars as pl

from rulegen.tables.limits import MAX_CATEGORIES
from rulegen.tables.table import Parsed, cited, type_option
from rulegen.values.markers import Markers
from rulegen.values.reading import Reader
from rulegen.values.spelling import folded, tidy

MOST_LISTED = 5


def parse_categories(text: pl.Series, markers: Markers, *, merge: bool, literal: bool = False) -> Parsed:
    """The column as categories. `merge` gives each its commonest spelling, and `literal` keeps outer spaces."""
    cells = text.unique().drop_nulls()
    if len(cells) > MAX_CATEGORIES:  # identifiers or free text, too many to look at one by one
        text = text.str.strip_chars()
        return Parsed(text.set(text.str.to_lowercase().is_in(markers.texts), None))
    marked = [cell for cell in cells.to_list() if cell in markers]
    tidied = {cell: cell if literal else tidy(cell) for cell in set(cells.to_list()).difference(marked)}
    spellings = _commonest_spellings(text, tidied) if merge else tidied
    values = _respelled(text, {**spellings, **dict.fromkeys(marked)})
    return Parsed(values, emptied=_emptied(text, marked), notes=_merger_notes(text.name, tidied, spellings))


def parse_declared(text: pl.Series, reader: Reader) -> Parsed:
    """Each cell as the category or the text that it means. Any other stays, for the engine to report."""
    cells = text.unique().drop_nulls()
    if len(cells) > MAX_CATEGORIES:
        return Parsed(text)
    readings = {cell: reader.read(cell) for cell in cells.to_list()}
    spellings = {cell: tidy(cell) if reading.problem else reading.value for cell, reading in readings.items()}
    return Parsed(_respelled(text, spellings))


def _respelled(text: pl.Series, spellings: Mapping[str, object]) -> pl.Series:
    changes = {cell: spelling for cell, spelling in spellings.items() if cell != spelling}
    return text.replace(changes) if changes else text


def _emptied(text: pl.Series, marked: list[str]) -> Counter[str]:
    counts = Counter[str]()
    for cell in marked:
        if marker := tidy(cell):
            counts[marker] += int((text == cell).sum())
    return counts


def _commonest_spellings(text: pl.Series, tidied: Mapping[str, str]) -> Mapping[str, str]:
    """For each of the cells, given with their tidied forms, the way that its category is most often typed."""
    keys = {cell: folded(cell) for cell in tidied}
    if len(set(keys.values())) == len(set(tidied.values())):
        return tidied
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in text.rename("").value_counts().iter_rows():
        if cell in tidied:
            counts[keys[cell]][tidied[cell]] += count
    chosen = {key: max(sorted(group), key=group.__getitem__) for key, group in counts.items()}
    return {cell: chosen[key] for cell, key in keys.items()}


def _merger_notes(name: str, tidied: Mapping[str, str], spellings: Mapping[str, str]) -> tuple[str, ...]:
    changes = {f"{cited(tidied[cell])} as {cited(new)}" for cell, new in spellings.items() if tidied[cell] != new}
    if not changes:
        return ()
    listed = ", ".join(sorted(changes)[:MOST_LISTED]) + " and more" * (len(changes) > MOST_LISTED)
    remedy = f"To keep them apart, add {type_option(name, 'category')}."
    return (f"{name}: spellings of one category were merged, reading {listed}. {remedy}",)
