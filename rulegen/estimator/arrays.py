"""scikit-learn's `X` and `y` as one table."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sklearn.utils import check_array

from rulegen.tables.frames import as_polars


def as_frame(X: Any, names: Sequence[str] | None, estimator: Any = None) -> pl.DataFrame:
    """A data frame keeps its types. An array holds numbers, in columns called x0, x1 and so on."""
    if hasattr(X, "columns"):
        frame = as_polars(X)
    else:
        frame = pl.from_numpy(
            check_array(X, dtype=float, ensure_all_finite="allow-nan", estimator=estimator), orient="row"
        )
    return pl.DataFrame(dict(zip(column_names(names, frame.width), frame, strict=True)))


def column_names(names: Sequence[str] | None, count: int) -> list[str]:
    return [f"x{place}" for place in range(count)] if names is None else list(map(str, names))


def unused_name(wanted: object, frame: pl.DataFrame, fallback: str) -> str:
    name = wanted if isinstance(wanted, str) and wanted else fallback
    while name in frame.columns:
        name += "_"
    return name
