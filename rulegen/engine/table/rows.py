"""Sets of rows, packed 64 to a word so that logic on a whole table takes microseconds, and texts for rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Positions = NDArray[np.integer[Any]]


class Truths(NamedTuple):
    """Where a condition is true and where it is false. It is unknown elsewhere."""

    true: Rows
    false: Rows

    def negated(self, negate: bool = True) -> "Truths":
        return Truths(self.false, self.true) if negate else self


def both(first: Truths, second: Truths) -> Truths:
    return Truths(first.true & second.true, first.false | second.false)


def either(first: Truths, second: Truths) -> Truths:
    return Truths(first.true | second.true, first.false & second.false)


class Texts(NamedTuple):
    """The row at `positions[i]` gets `texts[choices[i]]`."""

    positions: Positions
    texts: Sequence[str]
    choices: Positions | int = 0


def pack(flags: Flags) -> Rows:
    packed = np.packbits(flags, bitorder="little")  # so that row 64 * word + bit is that bit of that word
    packed.resize(-(-len(packed) // 8) * 8, refcheck=False)
    return packed.view(np.uint64)


def unpack(rows: Rows, height: int) -> Flags:
    return np.unpackbits(rows.view(np.uint8), count=height, bitorder="little").view(np.bool_)


def positions_of(rows: Rows, height: int) -> Positions:
    return np.flatnonzero(unpack(rows, height))


def union(sets: Iterable[Rows], like: Rows) -> Rows:
    sets = list(sets)
    return reduce(np.bitwise_or, sets) if sets else np.zeros_like(like)


def include(sets: dict[Any, Rows], key: object, rows: Rows) -> None:
    sets[key] = sets[key] | rows if key in sets else rows


def distinct(frame: pl.DataFrame) -> tuple[Positions, Positions]:
    """The first of each group of equal rows, and each row's group."""
    own = np.arange(frame.height)
    if pl.Object in frame.dtypes:
        return own, own
    keys = pl.DataFrame({str(i): column for i, column in enumerate(frame)})
    first = keys.with_row_index().select(pl.first("index").over(keys.columns)).to_series().to_numpy()
    leads = first == own
    return np.flatnonzero(leads), (np.cumsum(leads) - 1)[first]


def joined(parts: Iterable[Texts], separator: str, height: int) -> pl.Series:
    """Each row's texts joined, or null if it has none. Rows that get the same text share it, so it is built once."""
    built: list[str | None] = [None]
    pointers = np.zeros(height, np.uint32)
    for positions, texts, choices in parts:
        pairs, inverse = np.unique(pointers[positions] * np.int64(len(texts)) + choices, return_inverse=True)
        pointers[positions] = len(built) + inverse
        starts, ends = (each.tolist() for each in np.divmod(pairs, len(texts)))
        built += [f"{built[a]}{separator}{texts[b]}" if a else texts[b] for a, b in zip(starts, ends, strict=True)]
    return looked_up(built, pointers) if len(built) > 1 else nulls(height, pl.String())


def looked_up(texts: Sequence[object], positions: Positions) -> pl.Series:
    """The text at each position. Polars widens the positions itself, which spares numpy two large copies."""
    return pl.Series(texts, dtype=pl.String)[pl.Series(positions).cast(pl.UInt32)]


def nulls(height: int, dtype: pl.DataType) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, height)


def in_only_one(sets: Iterable[Rows], like: Rows) -> Rows:
    once = twice = np.zeros_like(like)
    for rows in sets:
        twice = twice | (once & rows)
        once = once | rows
    return once ^ twice


def names_by_row(sets: Mapping[str, Rows], height: int) -> pl.Series:
    """For each row, the names of the sets that it is in, joined by commas; or null if there are none.

    Nearly every row may differ, so the names are looked up eight sets at a time, and the pieces then joined.
    """
    names = list(sets)
    named = unpack(reduce(np.bitwise_or, sets.values()), height) if sets else np.zeros(height, np.bool_)
    if not named.any():
        return nulls(height, pl.String())
    pieces = []
    for start in range(0, len(names), 8):
        patterns = np.zeros(height, np.uint8)
        texts: list[str | None] = [None]
        for bit, name in enumerate(names[start : start + 8]):
            patterns += unpack(sets[name], height).view(np.uint8) * np.uint8(1 << bit)
            texts += [name if text is None else f"{text},{name}" for text in texts]
        pieces.append(looked_up(texts, patterns[named]))
    whole = pl.select(pl.concat_str(pieces, separator=",", ignore_nulls=True)).to_series().rename("")
    is_named = pl.Series(named)
    return whole[(is_named.cum_sum() - 1).zip_with(is_named, nulls(1, pl.UInt32()))]
