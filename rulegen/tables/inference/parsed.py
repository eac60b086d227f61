"""What reading one column as one type gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from rulegen.values.numbers import Limit


@dataclass(frozen=True)
class Parsed:
    values: pl.Series
    misfits: Sequence[str] = ()  # the distinct cells that are neither a value nor missing
    limits: Mapping[str, Limit] = field(default_factory=dict)  # by cell; `values` holds the nearest number
    unit: str = ""
    emptied: Mapping[str, int] = field(default_factory=dict)  # cells by marker, where it could have been a value
    notes: tuple[str, ...] = ()
    short_years: pl.Series | None = None  # [row]: whether its year has two digits, if any has


def type_option(name: str, kind: str) -> str:
    return f'--type "{name}={kind}"'
