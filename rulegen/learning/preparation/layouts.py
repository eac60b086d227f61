"""A table that has a row for each record, and should be gathered before anything is learned from it."""

import os
import shlex
from typing import cast

import polars as pl

from rulegen.errors import DataError
from rulegen.gathering.detection import RecordLayout, outcome_apart, records_of_cases
from rulegen.learning.options import Options
from rulegen.tables import source_name
from rulegen.tables.table import listed_columns


def refuse_outcome_apart(frame: pl.DataFrame, source: object, options: Options) -> None:
    if layout := outcome_apart(frame.drop(options.ignore, strict=False), options.target):
        raise DataError(f"{layout.description}. Join them first:\n  {_command(layout, source, options, frame)}")


def record_cautions(frame: pl.DataFrame, group: str | None, source: object, options: Options) -> list[str]:
    """A caution if a case's rows share its outcome. If they are unusable so, a refusal, unless `group` was stated."""
    outcome = [options.target, *_times(options, frame)]
    inputs = frame.drop(name for name in options.ignore if name != group)
    if group is None or not (layout := records_of_cases(inputs, group, outcome)):
        return []
    advice = (
        "To foretell it from what was known by a set time, gather a row for each case. Add a window such as "
        f"--within 30d to take more than the first record:\n  {_command(layout, source, options, frame)}"
    )
    if layout.is_unusable and options.group is None:
        raise DataError(
            f"{layout.description}. If each row is to be a case, add --group {shlex.quote(group)}. {advice}"
        )
    return [f"The table holds records: {layout.description}, so later rows may show the outcome coming. {advice}"]


def _times(options: Options, frame: pl.DataFrame) -> list[str]:
    return [name for name in listed_columns([options.time or ""], frame.columns) if name in frame]


def _command(layout: RecordLayout, source: object, options: Options, frame: pl.DataFrame) -> str:
    time = _times(options, frame)
    given = {
        **layout.options,
        "target": options.target,
        "from": time[0] if time[1:] else "",
        "time": "".join(time[-1:]),
    }
    given |= {
        name: getattr(options, name) for name in ("sheet", "table", "query", "header", "encoding", "decimal", "dates")
    }
    words = [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
    words += [word for name, kind in options.types.items() for word in ("--type", f"{name}={kind}")]
    words += [word for marker in cast("tuple[str, ...]", options.missing or ()) for word in ("--missing", marker)]
    data = source_name(source) if isinstance(source, str | os.PathLike) else "FILE"
    return shlex.join(["rulegen", "gather", data, *words, "-o", "cases.csv"])
