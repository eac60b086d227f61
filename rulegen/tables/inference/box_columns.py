"""Columns whose cells list ticked boxes, such as "cough; fever" or "1,3"."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import polars as pl

from rulegen.tables.table import Parsed
from rulegen.values.categories import BRACKETED, NOTHING_TICKED, Categories, categories_of, json_items
from rulegen.values.markers import Markers
from rulegen.values.reading import Reader
from rulegen.values.spelling import folded, tidy

BOXES = pl.List(pl.String)
MOST_BOXES = 1_000
SHORT_TABLE = 20  # rows
SEPARATORS = ";|\n,"
_NUMBER = r"(?:[12]?\d|30|77|88|9[7-9])"  # forms number their boxes from 0 or 1, and "other" near 99
NUMBERED = re.compile(rf"{_NUMBER}(?: ?[,;|] ?(?!0){_NUMBER})*", re.ASCII)
MAY_BE_A_LIST = re.compile(rf"[{SEPARATORS}]|^[\[{{]")
COMMA_IN_A_NUMBER = re.compile(r"\d,\d")


def may_be_numbered_boxes(cell: str) -> bool:
    numbers = re.findall(r"\d+", cell) if NUMBERED.fullmatch(cell) else []
    return len(set(numbers)) == len(numbers) > 0


def may_be_decimals(cells: Collection[str]) -> bool:
    """Whether distinct cells such as 1,3 and 2 could as well be numbers with decimal commas."""
    are_numerals = all(re.fullmatch(r"\d+(,\d+)?", cell) for cell in cells)
    return are_numerals and all(map(may_be_numbered_boxes, cells)) and _separator(cells) is not None


def lists_boxes(cells: Collection[str], rows: int) -> bool:
    """Whether distinct, tidy cells are lists of the same few things, rather than names with commas in them."""
    if cells and all(map(BRACKETED.fullmatch, cells)):
        return _are_printed_lists(cells)
    if (separator := _separator(cells)) is None:
        return False
    lists = [_pieces(cell, separator) for cell in cells]
    if all(map(may_be_numbered_boxes, cells)):
        return not may_be_decimals(cells) or _are_closed_pairs(lists)
    if separator != ",":
        return _share_recurring(lists, rows) >= 0.6
    return not any(map(COMMA_IN_A_NUMBER.search, cells)) and _share_free(lists) >= 2 / 3


def _are_printed_lists(cells: Collection[str]) -> bool:
    """Whether cells in brackets are lists, rather than records, coordinates or bands such as [0, 10]."""
    if any(re.search(r"[\"']:|[\[, ]-?\d+\.\d", cell) for cell in cells):
        return False
    return any(cell[1] in "\"'" for cell in cells) or len({len(_pieces(cell, ",")) for cell in cells}) > 1


def _share_recurring(lists: list[list[str]], rows: int) -> float:
    """Of the pieces in lists, the share that another cell has too. A short table gets the benefit of the doubt."""
    counts = Counter(folded(piece) for pieces in lists for piece in pieces)
    listed = [folded(piece) for pieces in lists if len(pieces) > 1 for piece in pieces]
    benefit = rows < SHORT_TABLE
    return (benefit + sum(counts[piece] > 1 for piece in listed)) / (benefit + len(listed)) if listed else 0


def _are_closed_pairs(lists: list[list[str]]) -> bool:
    """Whether pairs such as 1,3 all ascend and each number also stands alone, as boxes do and decimals hardly do."""
    pairs = [pieces for pieces in lists if len(pieces) == 2]
    alone = {pieces[0] for pieces in lists if len(pieces) == 1}
    return len(pairs) >= 3 and all(int(first) < int(last) and {first, last} <= alone for first, last in pairs)


def _share_free(lists: list[list[str]]) -> float:
    """Of the pieces in lists, the share that also stand elsewhere. In "Yes, daily" each word keeps its place."""
    places = defaultdict(set)
    for pieces in lists:
        for at, piece in enumerate(pieces):
            places[folded(piece)].add("alone" if len(pieces) == 1 else "later" if at else "first")
    listed = [folded(piece) for pieces in lists if len(pieces) > 1 for piece in pieces]
    return sum(len(places[piece]) > 1 for piece in listed) / max(len(listed), 1)


def parse_boxes(text: pl.Series, markers: Markers) -> Parsed | None:
    """Each cell as a list of the boxes that it ticks, in alphabetical order. None if there are too many boxes."""
    counts = text.rename("").drop_nulls().value_counts(sort=True).iter_rows()
    cells = {cell: count for cell, count in counts if cell not in markers}
    boxes = _boxes_named(cells)
    if len(boxes) > MOST_BOXES:
        return None
    return _ticked(text, categories_of(boxes), cells)


def parse_declared_boxes(text: pl.Series, reader: Reader) -> Parsed:
    """Each cell as a list of boxes. If one is not declared, the column stays text, for the engine to report its row."""
    cells = [cell for cell in text.unique().drop_nulls() if not reader.read(cell).is_missing]
    parsed = _ticked(text, categories_of(reader.declared.categories), cells)
    return Parsed(text) if parsed.misfits else parsed


def _ticked(text: pl.Series, boxes: Categories, cells: Iterable[str]) -> Parsed:
    """Each of `cells` as the list of its boxes, and any other cell as missing."""
    found = {cell: boxes.ticked(cell) for cell in cells}
    lists = pl.Series(text.name, [None if each is None else list(each) for each in found.values()], BOXES)
    places = text.cast(pl.Enum(list(found)), strict=False).to_physical()
    return Parsed(lists.gather(places), misfits=[cell for cell, each in found.items() if each is None])


def _boxes_named(cells: dict[str, int]) -> tuple[str, ...]:
    """The boxes that the counted cells name, each in its commonest spelling."""
    separator = _separator(cells) or SEPARATORS[0]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in cells.items():
        if folded(cell) not in NOTHING_TICKED:
            for piece in _pieces(tidy(cell), separator):
                spellings[folded(piece)][piece] += count
    boxes = (max(sorted(counts), key=counts.__getitem__) for counts in spellings.values())

    def is_a_list(box: str) -> bool:  # typed with commas, where most cells have semicolons
        parts = _pieces(box, ",")
        return len(parts) > 1 and all(folded(part) in spellings for part in parts)

    return tuple(sorted(box for box in boxes if not is_a_list(box)))


def _separator(cells: Collection[str]) -> str | None:
    """The separator that most cells have. A comma counts for less, since it may be within a box's name."""
    counts = {mark: sum(mark in cell for cell in cells) / (4 if mark == "," else 1) for mark in SEPARATORS}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _pieces(cell: str, separator: str) -> list[str]:
    if (items := json_items(cell)) is not None:
        return [piece for item in items if (piece := tidy(item))]
    if match := BRACKETED.fullmatch(cell):
        pieces = re.findall(r'"([^"]*)"|\'([^\']*)\'|([^,\s][^,]*)', match[1] or match[2] or "")
        return [piece for parts in pieces if (piece := "".join(parts).strip())]
    return [piece for part in cell.split(separator) if (piece := part.strip())]
