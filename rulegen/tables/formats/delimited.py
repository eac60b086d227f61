"""CSV and its kin. Cells are read by polars where the file is regular, else by the csv module."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import polars as pl

from rulegen.errors import DataError
from rulegen.model.text import plural
from rulegen.tables.formats.header import HEAD_ROWS, Header, are_names, filled
from rulegen.tables.formats.shortcut import Shortcut
from rulegen.tables.formats.text_files import TextFile
from rulegen.tables.limits import LONG_CELL, MAX_COLUMNS, check_width
from rulegen.tables.table import Dialect, ReadOptions, Table
from rulegen.values.markers import USUAL_MISSING, Markers

if TYPE_CHECKING:
    from _csv import Reader

BYTES_FOR_SHORTCUT = 20_000
COLUMNS_A_BLOCK = 500
MOST_BLOCKS = 4
SEPARATORS = "\t;,|"  # where two fit equally well, commas are the likelier to be within cells
LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")

Cells = TypeVar("Cells")


class Head(NamedTuple):
    """The first rows of a file under one separator, and the number of lines up to the end of each."""

    separator: str
    rows: list[list[str]]
    ends: list[int]


class ParsedRows(NamedTuple):
    columns: list[pl.Series]
    row_numbers: pl.Series
    next_row: int
    notes: tuple[str, ...] = ()


def read_delimited(path: Path, options: ReadOptions, *, numbers_as_typed: bool = True) -> Iterator[Table]:
    """The file in batches. Without `numbers_as_typed`, plain numbers are parsed at once, or raise NotPlainError."""
    file = TextFile(path, options.encoding)
    blocks = file.rows(quoted=True)
    first, comments = _without_comments(next(blocks, b""))
    separator, rows, ends = _best_head(first, HEAD_ROWS + (options.header or comments))
    header = Header(rows, options.header)
    if any("\0" in cell.strip("\0") for cell in header.cells):
        raise DataError(f"{path} is not a table of text. Check the ending of its name, or add --encoding utf-16-le.")
    width = len(header.cells)
    dialect = Dialect(separator, byte_order_mark=file.encoding != "utf-8")
    shortcut = None
    if not numbers_as_typed and len(first) > BYTES_FOR_SHORTCUT:
        markers = Markers(USUAL_MISSING if options.markers is None else options.markers)
        shortcut = Shortcut(header.cells, rows[header.end :], separator, markers)

    def parsed(data: bytes) -> tuple[bytes, list[pl.Series] | None]:
        return data, _regular_columns(data, separator, width, shortcut)

    start = sum(len(line[0]) for line in islice(LINE.finditer(first), ends[header.end - 1]))
    row = header.end + 1
    # Each block costs some calls for every column, so a wide table that is read whole takes several at a time.
    together = min(1 + width // COLUMNS_A_BLOCK, MOST_BLOCKS) if shortcut else 1
    body = chain([first[start:]], blocks)
    joined = map(b"".join, iter(lambda: list(islice(body, together)), []))
    for data, cells in chain([parsed(next(joined))], _ahead(parsed, joined)):
        block = _regular_block(cells, row) if cells else _irregular_block(data, separator, width, row)
        table = header.table(shortcut.applied(block.columns) if shortcut else block.columns, block.row_numbers)
        swallowed = _swallowed_rows(table, separator, width) if b'"' in data else ()
        notes = (*table.notes, *file.notes, *block.notes, *swallowed)
        yield replace(table, notes=notes, dialect=dialect, decimal=shortcut.mark_shown if shortcut else None)
        row = block.next_row


def _swallowed_rows(table: Table, separator: str, width: int) -> Iterator[str]:
    """A note for each column in which a lone quotation mark, as for "ditto", seems to have swallowed whole rows."""
    for column in table.frame.select(pl.selectors.string()):
        if not column.str.contains("\n", literal=True).any():
            continue
        breaks = column.str.count_matches("\n", literal=True)
        has_whole_rows = column.str.count_matches(separator, literal=True) == breaks * (width - 1)
        starts_as_a_ditto = column.str.contains(f"^[{separator}\r\n]")
        places = ((breaks > 0) & has_whole_rows & (starts_as_a_ditto | (width > 3))).arg_true()
        if len(places):
            yield (
                f"The cell of {column.name} in row {table.row_number(places[0])} seems to hold whole rows, and "
                f"{plural(int(breaks.gather(places).sum()), 'row')} may be lost in such cells. "
                'Look for a lone " there, such as a ditto mark, and type the value instead.'
            )


def _ahead(parse: Callable[[bytes], Cells], blocks: Iterator[bytes]) -> Iterator[Cells]:
    """The parsed blocks. Two are parsed while the one before them is checked, so that no core waits."""
    with ThreadPoolExecutor(2) as threads:
        pending = deque(threads.submit(parse, data) for data in islice(blocks, 2))
        while pending:
            pending += (threads.submit(parse, data) for data in islice(blocks, 1))
            yield pending.popleft().result()


def _without_comments(data: bytes) -> tuple[bytes, int]:
    """The data with each line above the header that begins with # cut down to that sign; and how many lines those are.

    The last such line may be the header itself, as in `# age,sex`.
    """
    if not data.startswith(b"#"):
        return data, 0
    lines = list(takewhile(lambda line: line[0].startswith(b"#") or not line[0].strip(), LINE.finditer(data)))
    last = next(line for line in reversed(lines) if line[0].strip())
    for end in lines[-1].end(), last.start():
        rows = [row for row in _best_head(data[end:], HEAD_ROWS).rows if filled(row)]
        if len(rows) > 1 and are_names(rows):
            return re.sub(rb"#[^\r\n]*", b"#", data[:end]) + data[end:], len(lines)
    return data, 0


def _best_head(data: bytes, length: int) -> Head:
    first_lines = b"".join(line[0] for line in islice(LINE.finditer(data), length))
    present = [separator for separator in SEPARATORS if separator.encode() in first_lines]
    if len(present) == 1 and _fit(head := _head(data, present[0], length)):
        return head
    heads = {separator: _head(data, separator, length) for separator in SEPARATORS}
    if data and not any(head.rows for head in heads.values()):
        raise DataError(LONG_CELL)
    if _fit(best := max(heads.values(), key=_fit)):
        return best
    return heads[";" if any(len(row) > 1 for row in heads[","].rows) else ","]  # a single column


def _head(data: bytes, separator: str, length: int) -> Head:
    head = Head(separator, [], [])
    reader = _reader(data, separator, strict=False)
    with suppress(csv.Error):  # a cell too long, which the real reading reports if this is the separator
        for row in islice(reader, length):
            if len(row) > MAX_COLUMNS:  # some may be an empty margin
                check_width(len(row) if len(row) > 2 * MAX_COLUMNS else filled(row))
            head.rows.append(row)
            head.ends.append(reader.line_num)
    return head


def _fit(head: Head) -> int:
    """How many rows the separator splits into one and the same number of cells."""
    split = [row for row in head.rows if len(row) > 1]
    is_one_column = head.separator == "," and len(split) < sum(map(any, head.rows))
    if is_one_column and all(DECIMAL_COMMA.fullmatch(",".join(row)) for row in split):
        return 0
    return max(Counter(map(len, split)).values(), default=0)


def _reader(data: bytes, separator: str, *, strict: bool) -> "Reader":
    """A csv reader that drops the spaces on both sides of a quoted cell. By itself it drops only those before."""
    padding = re.compile(f'(?<!")" +(?=[{separator}\r\n]|$)')
    lines = (line[0].decode() for line in LINE.finditer(data))
    trimmed = (padding.sub('"', line) if '" ' in line and line.count('"') % 2 == 0 else line for line in lines)
    is_padded = b'"' in data and b' "' in data
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=is_padded, strict=strict)


def _regular_columns(data: bytes, separator: str, width: int, shortcut: Shortcut | None) -> list[pl.Series] | None:
    """The block's columns as polars reads them. None if there is anything that it would refuse or misread."""
    has_quotes, mark = b'"' in data, separator.encode()
    has_lone_return = b"\r" in data and re.search(rb"\r(?!\n)", data)
    if has_lone_return or (has_quotes and re.search(re.escape(mark) + rb' +"[^"]', data)):
        return None
    columns = shortcut.read(data, width) if shortcut else None
    if columns is None:
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            columns = pl.read_csv(data, has_header=False, separator=separator, schema=schema).get_columns()
        except pl.exceptions.PolarsError:
            return None
    height = len(columns[0])
    if columns[-1].has_nulls():  # polars fills out short rows without a word
        texts = [column for column in columns if has_quotes and column.dtype == pl.String]
        within = sum(int(text.str.count_matches(separator, literal=True).sum()) for text in texts)
        if data.count(mark) - within != height * (width - 1):
            return None
    return columns


def _regular_block(columns: list[pl.Series], row: int) -> ParsedRows:
    end = row + len(columns[0])
    return ParsedRows(columns, pl.int_range(row, end, eager=True), end)


def _irregular_block(data: bytes, separator: str, width: int, number: int) -> ParsedRows:
    rows: dict[int, list[str]] = {}
    try:
        for row in _reader(data, separator, strict=True):
            if filled(row[width:]):
                remedy = f"Put quotation marks round any cell that holds {separator!r}."
                raise DataError(f"row {number} has {len(row)} cells, but the header has {width}. {remedy}")
            if len(row) > 1 or width == 1 or filled(row):
                rows[number] = row
            number += 1
    except csv.Error as error:
        misquoted = f"row {number} has a quotation mark out of place. Close it, or double it."
        raise DataError(f"in row {number}, {LONG_CELL}" if "limit" in str(error) else misquoted) from None
    short = [place for place, row in rows.items() if len(row) < width and filled(row)]
    notes = [
        f"{plural(len(short), 'row')}, from row {first}, had too few cells. The rest count as missing."
        for first in short[:1]
    ]
    cells = ([row[place] or None if place < len(row) else None for row in rows.values()] for place in range(width))
    columns = [pl.Series(column, dtype=pl.String) for column in cells]
    return ParsedRows(columns, pl.Series(list(rows), dtype=pl.Int64), number, tuple(notes))
