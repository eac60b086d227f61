"""scikit-learn's `X` and `y` as one table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import polars as pl
from numpy.typing import NDArray
from sklearn.utils import check_array

from rulegen.errors import DataError
from rulegen.tables.frames import as_polars

STATUSES = frozenset(range(10))


def as_frame(X: Any, names: Sequence[str] | None) -> pl.DataFrame:
    """A data frame keeps its types. An array holds numbers, in columns called x0, x1 and so on."""
    if hasattr(X, "columns"):
        frame = as_polars(X)
    else:
        frame = pl.from_numpy(check_array(X, dtype=float, ensure_all_finite="allow-nan"), orient="row")
    return pl.DataFrame(dict(zip(column_names(names, frame.width), frame, strict=True)))


def column_names(names: Sequence[str] | None, count: int) -> list[str]:
    return list(array_columns(count) if names is None else map(str, names))


@lru_cache(maxsize=16)
def array_columns(count: int) -> tuple[str, ...]:
    return tuple(f"x{place}" for place in range(count))


def unused_name(wanted: object, frame: pl.DataFrame, fallback: str) -> str:
    name = wanted if isinstance(wanted, str) and wanted else fallback
    while name in frame.columns:
        name += "_"
    return name


def is_structured(y: Any) -> bool:
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def follow_up_fields(y: Any) -> list[pl.Series]:
    """The status, the time and any entry, from a structured array as in scikit-survival, or from a data frame."""
    if is_structured(y):
        y = pl.from_numpy(y)
    if (
        hasattr(y, "columns")
        and (frame := as_polars(y)).width in (2, 3)
        and not any(each.has_nulls() for each in frame)
    ):
        status, *times = frame
        is_code = status.dtype == pl.Boolean or (status.dtype.is_numeric() and set(status.unique()) <= STATUSES)
        if is_code and all(each.dtype.is_numeric() for each in times):
            return [status.cast(pl.Int64), *(each.cast(pl.Float64) for each in times)]
    raise DataError(
        "y must have two fields with no blanks: whether the event was seen (or 0 for censored, 1 for the event, and 2 "
        "or more for competing ones), and then the time. A third may give the time of entry. "
        "Pass a structured array, as sksurv.util.Surv makes, or a data frame."
    )


def order_of(y: Any, classes: NDArray[Any]) -> list[Any]:
    """The grades from the lowest, if `y` holds numbers or is an ordered categorical."""
    dtype = getattr(y, "dtype", None)
    if dtype is not None and (isinstance(dtype, pl.Enum) or getattr(dtype, "ordered", False)):
        return list(dtype.categories)
    return list(classes.tolist()) if classes.dtype.kind in "iufb" else []
