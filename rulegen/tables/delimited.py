"""CSV and its kin. Every cell is read as text: by polars where the file is regular, else by the csv module."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import polars as pl

from rulegen.errors import DataError
from rulegen.tables.layout import HEAD_ROWS, Header, filled, header_notes, header_position
from rulegen.tables.limits import LONG_CELL, MAX_COLUMNS, check_width
from rulegen.tables.table import Dialect, ReadOptions, Table, counted
from rulegen.tables.text import TextFile

SEPARATORS = "\t;,|"  # where two fit equally well, commas are the likelier to be within cells


def read_delimited(path: Path, options: ReadOptions) -> Iterator[Table]:
    file = TextFile(path, options.encoding)
    blocks = file.rows(quoted=True)
    lines = (first := next(blocks, b""))[:1_000_000].splitlines(keepends=True)
    if len(first) > 1_000_000 and len(lines) <= HEAD_ROWS + (options.header or 0):
        lines = first.splitlines(keepends=True)
    separator, head, ends = _head(lines, options.header)
    position = header_position(head, options.header)
    if any("\0" in cell.strip("\0") for cell in head[position]):
        raise DataError(f"{path} is not a table of text. Check the ending of its name, or add --encoding utf-16-le.")
    notes = header_notes(head, position)
    if file.encoding == "cp1252" and not options.encoding:
        notes += ("The file was read as Windows-1252. If letters look wrong, name another with --encoding.",)
    dialect = Dialect(separator, byte_order_mark=file.encoding != "utf-8")
    body = first[sum(map(len, lines[: ends[position]])) :]
    header, row, width = None, position + 2, len(head[position])
    for block in chain([body], blocks):
        if regular := _regular_rows(block, separator, width):
            columns, numbers, short = regular, pl.int_range(row, row + len(regular[0]), eager=True), []
            row += len(numbers)
        else:
            columns, numbers, short, row = _irregular_rows(block, separator, width, row)
        if short:
            notes += (
                f"{counted(len(short), 'row')} had too few cells, first row {short[0]}: the rest count as missing.",
            )
        header = header or Header(head[position], columns)
        yield replace(header.table(columns, numbers), notes=notes, dialect=dialect)
        notes = ()


def _head(lines: list[bytes], header: int | None) -> tuple[str, list[list[str]], list[int]]:
    """The separator that gives the most rows one width, the first rows, and the line on which each ends."""

    def split(separator: str) -> tuple[str, list[list[str]], list[int]]:
        rows, ends = [], []
        reader = csv.reader(_text_lines(lines, separator), delimiter=separator, skipinitialspace=True)
        try:
            for row in islice(reader, HEAD_ROWS + (header or 0)):
                check_width(len(row) if len(row) > 2 * MAX_COLUMNS else filled(row))
                rows.append(row)
                ends.append(reader.line_num)
        except csv.Error:  # a cell too long, which the real reading will report if this is the separator
            pass
        return separator, rows, ends

    def fit(candidate: tuple[str, list[list[str]], list[int]]) -> int:
        rows = [row for row in candidate[1] if len(row) > 1]
        if rows and len(rows) < len(candidate[1]) and all(re.fullmatch(r"[-+]?\d+,\d+", ",".join(row)) for row in rows):
            return 0  # one column, with decimal commas
        return max(Counter(map(len, rows)).values(), default=0)

    candidates = [split(separator) for separator in SEPARATORS]
    best = max(candidates, key=fit)
    if lines and not any(rows for _, rows, _ in candidates):
        raise DataError(LONG_CELL)
    if fit(best):
        return best
    return candidates[SEPARATORS.index(";" if any(len(row) > 1 for row in candidates[2][1]) else ",")]


def _text_lines(lines: list[bytes], separator: str) -> Iterator[str]:
    padding = re.compile(f'(?<!")" +(?=[{separator}\r\n]|$)')  # between a closing quote and the end of its cell
    for line in lines:
        text = line.decode(errors="ignore")
        yield padding.sub('"', text) if '" ' in text and text.count('"') % 2 == 0 else text


def _regular_rows(block: bytes, separator: str, width: int) -> list[pl.Series] | None:
    """The columns, unless the block has anything that polars would refuse or misread."""
    has_quotes = b'"' in block
    if (b"\r" in block and re.search(rb"\r[^\n]", block)) or (
        has_quotes and re.search(re.escape(separator.encode()) + rb' +"[^"]', block)
    ):
        return None
    schema = {str(place): pl.String for place in range(width)}
    try:
        columns = pl.read_csv(block, has_header=False, separator=separator, schema=schema).get_columns()
    except pl.exceptions.PolarsError:
        return None
    if columns[-1].has_nulls():  # polars fills out short rows without a word
        within = sum(column.str.count_matches(separator, literal=True).sum() for column in columns if has_quotes)
        if block.count(separator.encode()) - within != len(columns[0]) * (width - 1):
            return None
    return columns


def _irregular_rows(
    block: bytes, separator: str, width: int, number: int
) -> tuple[list[pl.Series], pl.Series, list[int], int]:
    """The columns, their rows' numbers, those of the short rows, and the number of the row to come."""
    rows, numbers, short = [], [], []
    lines = _text_lines(block.replace(b"\r\r\n", b"\r\n").splitlines(keepends=True), separator)
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            if filled(row[width:]):
                raise DataError(
                    f"row {number} has {len(row)} cells, but the header has {width}. "
                    f"Put quotation marks round any cell that holds {separator!r}."
                )
            if len(row) > 1 or width == 1 or filled(row):
                short += [number] * (len(row) < width and filled(row) > 0)
                rows.append(row[:width])
                numbers.append(number)
            number += 1
    except csv.Error as error:
        if "limit" in str(error):
            raise DataError(LONG_CELL) from None
        raise DataError(f"row {number} has a quotation mark out of place. Close it, or double it.") from None
    columns = [
        pl.Series([row[place] or None if place < len(row) else None for row in rows], dtype=pl.String)
        for place in range(width)
    ]
    return columns, pl.Series(numbers, dtype=pl.Int64), short, number
