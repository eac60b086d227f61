"""What is asked of a table: the outcome, its time, whose row each is, and how much it counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen.advice.outcomes import NAMES_A_COUNT
from rulegen.errors import DataError, OptionError, suggest
from rulegen.model import Rulebase
from rulegen.statistics import Floats
from rulegen.statistics.cohort import Codes
from rulegen.tables.guards import repeating_identifier
from rulegen.tables.table import ReadKeywords, ReadOptions
from rulegen.values.categories import match_category

MOST_CASES = 2_000_000  # that a table of counts may stand for


class QuestionKeywords(ReadKeywords, total=False):
    """The options that `evaluate` describes."""

    outcome: Mapping[str, object] | str | None
    time: str | Sequence[str] | None
    horizon: float | None
    weight: str | None
    group: str | None


@dataclass(frozen=True)
class StudyQuestion:
    """What is `None` or empty is left to the rulebase, or else to the cells. `Outcomes.question` has it settled."""

    column: str | None = None
    kind: str | None = None  # a key of `reading.KINDS`
    classes: tuple[str, ...] = ()
    markers: tuple[str, ...] | None = None  # the cells that mean missing
    event: object = None
    time: str | tuple[str, ...] | None = None  # a column, or two of dates
    horizon: float | None = None
    declared_horizon: float | None = None  # unlike one that is asked for, it may lie beyond the follow-up
    prevalence: float | None = None
    weight: str | None = None
    group: str | None = None  # the column that names the patient
    is_part: bool = False  # whether the rows are only some of a table's, and so need not hold any event

    @classmethod
    def asked(cls, outcome: Mapping[str, object] | str | None = None, **options: Any) -> Self:
        """The question that the options of `evaluate` put."""
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in options.items()
        }
        if not isinstance(outcome, Mapping):
            return cls(column=outcome, **given)
        if len(outcome) != 1:
            raise OptionError('the outcome is one column and its event, such as {"died": "yes"}.')
        ((column, event),) = outcome.items()
        return cls(column=column, event=event, **given)

    def with_defaults(self, rulebase: Rulebase, frame: pl.DataFrame) -> Self:
        """Weighted as the rules were learned and grouped by an identifier that repeats, unless others are named."""
        learned_with = rulebase.origin.weight if rulebase.origin else None
        weight = self.weight or (learned_with if learned_with in frame.columns else None)
        spare = [name for name in frame.columns if name not in rulebase.declared and name not in (weight, self.time)]
        return replace(self, weight=weight, group=self.group or repeating_identifier(frame, spare))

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
        """A number for each patient. A row with a blank is a patient of its own."""
        if self.group is None:
            return None
        codes = column_of(frame, self.group).rank("dense").fill_null(0).to_numpy().astype(np.intp)
        return np.where(codes > 0, codes, codes.max(initial=0) + np.cumsum(codes == 0))


AS_DECLARED = StudyQuestion()


def split_options(options: Mapping[str, Any]) -> tuple[StudyQuestion, ReadOptions]:
    """`QuestionKeywords` as what to ask of a table, and how to read it."""
    asking = QuestionKeywords.__optional_keys__ - ReadKeywords.__optional_keys__
    question = StudyQuestion.asked(**{name: value for name, value in options.items() if name in asking})
    return question, ReadOptions(**{name: value for name, value in options.items() if name not in asking})


def column_of(frame: pl.DataFrame, name: str) -> pl.Series:
    """The column of that name, whatever its letter case if only one fits."""
    if (found := match_category(tuple(frame.columns), name)) is None:
        raise DataError(f"the table has no column {name!r}. {suggest(name, frame.columns)}")
    return frame[found]


def holds_counts(weights: pl.Series) -> bool:
    if not (NAMES_A_COUNT.fullmatch(weights.name) and weights.dtype.is_numeric()):
        return False
    counts = weights.cast(pl.Float64).to_numpy()
    return bool(((counts >= 0) & (counts == np.floor(counts))).all() and 0 < counts.sum() <= MOST_CASES)


def row_of_each_case(counts: pl.Series) -> pl.Series:
    """Each row's place in the table, as many times as it counts."""
    return pl.Series(np.repeat(np.arange(len(counts)), counts.cast(pl.Int64).to_numpy()))


def one_row_a_case(frame: pl.DataFrame, counts: str) -> pl.DataFrame:
    """The table with each row repeated by its count, so that intervals and folds see as many cases as there were."""
    return frame[row_of_each_case(frame[counts])].with_columns(pl.lit(1).alias(counts))
