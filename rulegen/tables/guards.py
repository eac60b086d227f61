"""Columns and rows that would mislead a learner."""

from collections.abc import Sequence
from hashlib import sha256

import polars as pl

from rulegen.model import Rulebase


def unusable_columns(frame: pl.DataFrame, target: str) -> dict[str, str]:
    reasons = {}
    for column in frame.drop(target):
        distinct = column.drop_nulls().n_unique()
        if distinct < 2:
            reasons[column.name] = "has one value" if distinct else "is empty"
        elif column.dtype == pl.String and distinct == frame.height > 5:
            reasons[column.name] = "looks like an identifier"
    return reasons


def giveaway_columns(frame: pl.DataFrame, target: str) -> dict[str, str]:
    return {}


def oddities(frame: pl.DataFrame, target: str) -> list[str]:
    return []


def drifted_inputs(frame: pl.DataFrame, rulebase: Rulebase) -> dict[str, str]:
    return {}


def fingerprint(frame: pl.DataFrame, columns: Sequence[str]) -> str:
    return sha256(str(frame.select(columns).hash_rows().sum()).encode()).hexdigest()[:16]
