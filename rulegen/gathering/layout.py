"""Telling from its cells that a table holds records, and not cases."""

from collections.abc import Sequence

import polars as pl

from rulegen.tables.frames import as_text

SAMPLE_ROWS = 20_000
FEWEST_ROWS = 30
FEWEST_OF_A_NAME = 3  # records, on average


def measure_names(frame: pl.DataFrame, per: str, when: Sequence[str], columns: Sequence[str]) -> tuple[str, str] | None:
    """A column of names and its column of values, if the table seems to have them among these columns.

    A name then tells apart the records of one moment, or foretells the size of the value.
    """
    frame = frame.head(SAMPLE_ROWS)
    numbers = {name: as_text(frame[name]).cast(pl.Float64, strict=False) for name in columns}
    numeric = [name for name in columns if 2 * numbers[name].count() > frame[name].count()]
    measured = [name for name in numeric if numbers[name].n_unique() > 10 or len(numeric) == 1]
    if not 0 < len(measured) <= 2 or frame.height < FEWEST_ROWS:
        return None
    moments = frame.select(per, *when).n_unique() if when else frame.height
    for names in columns:
        values = next((name for name in reversed(measured) if name != names), None)
        if values is None or not 1 < frame[names].n_unique() <= frame.height / FEWEST_OF_A_NAME:
            continue
        is_shared = frame.height >= 1.5 * moments and frame.select(per, *when, names).n_unique() >= 0.95 * frame.height
        rank = pl.lit(numbers[values]).rank()
        explained = (
            frame.select(rank.alias(values), names)
            .select(pl.col(values).mean().over(names).var() / pl.col(values).var())
            .item()
        )
        if (is_shared and len(columns) <= 5) or (
            names not in numeric and len(measured) == 1 and (explained or 0) > 0.6
        ):
            return names, values
    return None
