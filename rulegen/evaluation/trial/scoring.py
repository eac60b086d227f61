"""What a rulebase is scored against, and how much each row counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.evaluation.events import column_of, time_columns
from rulegen.evaluation.trial.counts import holds_counts
from rulegen.model import Output, Risk, Rulebase
from rulegen.statistics import Floats
from rulegen.statistics.cohort import Codes
from rulegen.tables.guards import repeating_identifier


@dataclass(frozen=True)
class Endpoint:
    """What a score is held against: as a `Risk`, but the event and the horizon may be left to the table."""

    column: str
    event: object = None
    time: str | Sequence[str] | None = None
    horizon: float | None = None


@dataclass(frozen=True)
class Scoring:
    """The options that `evaluate` describes. Rows that are only `part` of a table need not hold any event."""

    outcome: Mapping[str, object] | str | None = None
    time: str | Sequence[str] | None = None
    horizon: float | None = None
    weight: str | None = None
    group: str | None = None
    part: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.outcome, Mapping) and len(self.outcome) != 1:
            raise OptionError('the outcome is one column and its event, such as {"died": "yes"}.')

    def with_defaults(self, rulebase: Rulebase, frame: pl.DataFrame) -> "Scoring":
        """Weighted as the rules were learned and grouped by an identifier that repeats, unless others are named."""
        learned_with = rulebase.origin.weight if rulebase.origin else None
        weight = self.weight or (learned_with if learned_with in frame.columns else None)
        spare = [name for name in frame.columns if name not in rulebase.declared and name not in (weight, self.time)]
        return replace(self, weight=weight, group=self.group or repeating_identifier(frame, spare))

    def endpoint_for(self, output: Output, declared: Risk | None, columns: Sequence[str]) -> Endpoint | None:
        """`None` for an output that is scored against its own column, or not at all."""
        time = self.time or (declared.time if declared else None)
        horizon = (declared.horizon if declared else None) if self.horizon is None else self.horizon
        if self.outcome is None:
            if declared is None or declared.column not in columns:
                return None
            lacks_times = time and not self.time and not set(time_columns(time, columns)) <= set(columns)
            return None if lacks_times else Endpoint(declared.column, declared.event, time, horizon)
        if output.kind == "set" or (output.kind == "category" and output.name in columns):
            return None
        column, event = self._event(columns)
        if event is None and declared and declared.column == column:
            event = declared.event
        return Endpoint(column, event, time, horizon)

    def _event(self, columns: Sequence[str]) -> tuple[str, object]:
        if isinstance(self.outcome, Mapping):
            return next(iter(self.outcome.items()))
        text = str(self.outcome)
        if text in columns or "=" not in text:
            return text, None
        named = (name for name in columns if text.startswith(f"{name}="))
        column = max(named, key=len, default=text.partition("=")[0])
        return column.strip(), text[len(column) + 1 :]

    def weights(self, frame: pl.DataFrame) -> Floats | None:
        if self.weight is None:
            return None
        weights = column_of(frame, self.weight).cast(pl.Float64, strict=False).to_numpy()
        if len(wrong := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
            raise DataError(
                f"the weight {self.weight!r} is blank, negative or no number in row {wrong[0] + 1:,} of the data. "
                "Give every row a weight of 0 or more."
            )
        if not weights.any():
            raise DataError(f"every weight in {self.weight!r} is 0. Give the rows that count a weight above 0.")
        return weights

    def counts(self, frame: pl.DataFrame) -> pl.Series | None:
        """The weights, if they are numbers of identical cases."""
        weights = None if self.weight is None else column_of(frame, self.weight)
        return weights if weights is not None and holds_counts(weights) else None

    def groups(self, frame: pl.DataFrame) -> Codes | None:
        return None if self.group is None else group_codes(column_of(frame, self.group))


def group_codes(column: pl.Series) -> Codes:
    """A number for each patient. A row with a blank is a patient of its own."""
    codes = column.rank("dense").fill_null(0).to_numpy().astype(np.intp)
    return np.where(codes > 0, codes, codes.max(initial=0) + np.cumsum(codes == 0))


AS_DECLARED = Scoring()
