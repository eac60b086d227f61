"""Data frames of every kind, to polars and back."""

import datetime
import decimal
import json
import math
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from rulegen.errors import DataError
from rulegen.model.text import number_text
from rulegen.tables.limits import check_names, check_width
from rulegen.values.reading import day_of
from rulegen.values.reading import plain as plain_value

TIME_TYPES = {datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
NATIVE_TYPES = {bool, int, float, str, decimal.Decimal, *TIME_TYPES}
DECIMAL_DIGITS = 38  # the most that polars holds


def _is_pandas(frame: object) -> bool:
    return hasattr(frame, "iloc") and hasattr(frame, "columns")


def as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if _is_pandas(frame):
        check_names([str(name) for name in frame.columns])
        return pl.DataFrame([_from_pandas(str(name), column) for name, column in frame.items()])
    if hasattr(frame, "__arrow_c_stream__"):
        check_names(getattr(frame, "column_names", ()))
        return _with_orders(pl.DataFrame(frame), frame)
    raise DataError(f"a {type(frame).__name__} is not a table. Give a path, or a polars, pandas or Arrow table.")


def _with_orders(frame: pl.DataFrame, arrow: Any) -> pl.DataFrame:
    """The frame with each ordered Arrow dictionary as an Enum, since polars forgets the order."""
    for place, column in enumerate(getattr(arrow, "columns", ())):
        if getattr(getattr(column, "type", None), "ordered", False):
            chunks = getattr(column, "chunks", [column])
            levels = dict.fromkeys(_text(level) for chunk in chunks for level in chunk.dictionary.to_pylist())
            frame.replace_column(place, as_text(frame.to_series(place)).cast(pl.Enum([*map(str, levels)])))
    return frame


def _from_pandas(name: str, column: Any) -> pl.Series:
    """A pandas column in polars. Converting columns one by one copes with mixed objects, and needs no pyarrow."""
    if column.dtype.name == "category":
        levels = as_text(plain(_from_pandas(name, column.cat.categories.to_series())))
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        values = levels.gather(codes)
        return values.cast(pl.Enum(levels.unique(maintain_order=True))) if column.cat.ordered else values
    if column.dtype.name.startswith("period"):
        column = column.dt.start_time
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biufMm":
        if column.dtype.kind in "Mm":
            column = column.dt.as_unit("us")
        return pl.Series(name, column.to_numpy())
    if column.dtype.name == "Float32":  # as objects they would be widened in binary
        return pl.Series(name, column.to_numpy("float32", na_value=math.nan))
    if hasattr(column.array, "__arrow_c_stream__") or getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(name, column)
    return column_of(name, column.astype(object).where(column.notna(), None).tolist())


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values as a column: typed where they agree, else kept as the objects that they are."""
    types = set(map(type, values)) - {type(None)}
    if len(types) <= 1 and types <= NATIVE_TYPES and _polars_keeps(values, types):
        with suppress(TypeError, OverflowError, RuntimeError, pl.exceptions.PolarsError):  # such as a vast integer
            return pl.Series(name, values)
    if not types <= NATIVE_TYPES:
        values = [value if isinstance(value, list) else plain_value(value) for value in values]
    return pl.Series(name, values, pl.Object)


def _polars_keeps(values: Sequence[Any], types: set[type]) -> bool:
    """Whether polars would keep the values as they are.

    It makes a decimal null if it lacks the room, gives every time the zone of the first, and drops offsets.
    """
    if types == {datetime.datetime}:
        zones = {value.tzinfo for value in values if value is not None}
        has_offset = any(isinstance(zone, datetime.timezone) and zone != datetime.UTC for zone in zones)
        return len(zones) == 1 and not has_offset
    if types != {decimal.Decimal}:
        return True
    numbers = [value for value in values if value is not None]
    if not all(map(decimal.Decimal.is_finite, numbers)):
        return False
    whole_digits = max(0, max(map(decimal.Decimal.adjusted, numbers)) + 1)
    return whole_digits - min(0, min(number.as_tuple().exponent for number in numbers)) <= DECIMAL_DIGITS


def plain(column: pl.Series) -> pl.Series:
    """The column as Int64, Float64 with no NaN, Date or String."""
    dtype = column.dtype
    if isinstance(dtype, pl.Int64 | pl.String | pl.Date):
        return column
    if dtype.is_float():
        column = widened(column)
        return column if is_finite(column) else column.fill_nan(None)
    if dtype.is_integer():
        narrowed = column.cast(pl.Int64, strict=False)
        return narrowed if narrowed.count() == column.count() else column.cast(pl.Float64)
    if dtype.is_decimal():
        return widened(column)
    if dtype == pl.Datetime:
        return column.dt.date()
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 86_400e6  # in days, as dates are
    return _unboxed(column) if dtype == pl.Object else as_text(column)


def widened(numbers: pl.Series) -> pl.Series:
    """Any numbers as Float64. Short floats and decimals go by their digits, so that 5.3 in 32 bits is 5.3."""
    if isinstance(numbers.dtype, pl.Float64):
        return numbers
    if numbers.dtype == pl.Float16:  # which polars prints with the digits of 32 bits
        return pl.Series(numbers.name, numbers.to_numpy().astype(str).astype(float), nan_to_null=True)
    by_digits = numbers.dtype.is_decimal() or numbers.dtype == pl.Float32
    return (numbers.cast(pl.String) if by_digits else numbers).cast(pl.Float64)


def is_finite(numbers: pl.Series) -> bool:
    """Whether the sum is finite, which is a quick proof that there is no NaN or infinity."""
    return math.isfinite(numbers.sum())


def _unboxed(column: pl.Series) -> pl.Series:
    values = column.to_list()
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float, decimal.Decimal}:
        numbers = [value if value is None else float(str(value)) for value in values]
        return plain(pl.Series(column.name, numbers, pl.Float64))
    if all(issubclass(each, datetime.date) for each in types):
        return pl.Series(column.name, [value and day_of(value) for value in values], pl.Date)
    return as_text(column)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, [*map(_text, column.to_list())], pl.String)
    return column.cast(pl.String)


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime.timedelta):
        return _clock_text(value)
    return value.hex() if isinstance(value, bytes | memoryview) else str(value)


def _clock_text(duration: datetime.timedelta) -> str:
    """A duration as a spreadsheet shows it: 36:15:00."""
    hours, rest = divmod(abs(duration), datetime.timedelta(hours=1))
    return f"{'-' * (duration.days < 0)}{hours}{str(rest).removeprefix('0')}"


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Batches as one frame. A database or JSON may give a column another type in each, or leave it out."""
    if not any(dtype.is_object() for frame in frames for dtype in frame.dtypes):
        with suppress(pl.exceptions.PolarsError):  # they differ
            return pl.concat(frames)
    names = dict.fromkeys(name for frame in frames for name in frame.columns)
    blanks = [pl.Series([None]).new_from_index(0, frame.height) for frame in frames]
    pairs = list(zip(frames, blanks, strict=True))
    columns = (_joined(name, [frame.get_column(name, default=blank) for frame, blank in pairs]) for name in names)
    return pl.DataFrame(list(columns))


def _joined(name: str, parts: Sequence[pl.Series]) -> pl.Series:
    dtypes = {part.dtype for part in parts} - {pl.Null()}
    if dtypes == {pl.Int64(), pl.Float64()}:
        dtypes = {pl.Float64()}
    if len(dtypes) == 1 and (dtype := dtypes.pop()) != pl.Object:
        return pl.concat([part.cast(dtype) for part in parts]).alias(name)
    return column_of(name, [value for part in parts for value in part.to_list()])


def unnested(frame: pl.DataFrame, keep: Collection[str] = ()) -> pl.DataFrame:
    """The frame with a column for each field of a column of records, as in `patient.age`. Those in `keep` stay too."""
    if not any(isinstance(dtype, pl.Object | pl.Struct) for dtype in frame.dtypes):
        return frame
    columns = {column.name: column for column in frame}
    pending = deque(columns.values())
    while pending:
        column = pending.popleft()
        if (fields := _fields(column)) and column.name not in keep:
            del columns[column.name]
        for name, field in fields.items():
            if (path := f"{column.name}.{name}") not in columns:
                columns[path] = field.alias(path)
                pending.append(columns[path])
        check_width(len(columns))
    return pl.DataFrame(list(columns.values()))


def _fields(column: pl.Series) -> dict[str, pl.Series]:
    if column.dtype == pl.Struct:
        return column.struct.unnest().to_dict()
    if not column.dtype.is_object():
        return {}
    records = [record if isinstance(record, dict) else {} for record in column.to_list()]
    names = dict.fromkeys(name for record in records for name in record)
    check_width(len(names))
    is_mixed = any(cell is not None and not isinstance(cell, dict) for cell in column.to_list())
    return {} if is_mixed else {str(name): column_of("", [record.get(name) for record in records]) for name in names}


def orders_of(frame: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    return {name: tuple(dtype.categories) for name, dtype in frame.schema.items() if isinstance(dtype, pl.Enum)}


def with_columns(original: Any, added: pl.DataFrame) -> Any:
    """The same kind of frame as `original`, which is left untouched, with more columns."""
    if isinstance(original, pl.LazyFrame):
        return original.with_columns(added.get_columns())
    if _is_pandas(original):
        extended = original.copy(deep=False)
        for column in added:
            extended[column.name] = column.to_numpy()
        return extended
    if hasattr(original, "append_column"):
        for column in added:
            original = original.append_column(column.name, column.to_arrow())
        return original
    return as_polars(original).hstack(added)
