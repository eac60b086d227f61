"""What is asked of a table: the outcome, its time and unit, whose row each is, and how much it counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen.advice.events import stated_unit
from rulegen.errors import DataError, OptionError, suggest
from rulegen.model import Design, Risk, Rulebase
from rulegen.statistics import Floats
from rulegen.statistics.cohort import Codes
from rulegen.tables.guards import repeating_identifier
from rulegen.tables.table import ReadKeywords, ReadOptions
from rulegen.values.categories import match_category

MOST_CASES = 2_000_000  # that a table of counts may stand for
FEWEST_MIXED = 5  # the rows that chance would set apart from their patient's first, for their absence to mean anything
FEW_SLIPS = 0.05  # of those


class QuestionKeywords(ReadKeywords, total=False):
    """The options that `evaluate` describes."""

    outcome: Mapping[str, object] | str | None
    time: str | Sequence[str] | None
    time_unit: str | None
    entry: str | None
    censored: object
    competing: str | None
    horizon: float | None
    weight: str | None
    counts: str | None
    group: str | None


@dataclass(frozen=True)
class StudyQuestion:
    """What is `None` or empty is left to the rulebase, or else to the cells. `Outcomes.question` has it settled."""

    column: str | None = None
    kind: str | None = None  # a key of `reading.KINDS`
    classes: tuple[str, ...] = ()
    markers: tuple[str, ...] | None = None  # the cells that mean missing

    event: object = None
    censored: tuple[object, ...] = ()  # the values that mean no event
    competing: tuple[str, ...] = ()  # those of events that rule it out
    competing_column: str | None = None  # where those are, if not beside the event; perhaps as `COLUMN=VALUE`
    time: str | tuple[str, ...] | None = None
    time_unit: str | None = None
    entry: str | None = None
    horizon: float | None = None
    prevalence: float | None = None
    declared: Risk | None = None  # what the rulebase says that its risk is of

    exposure: str | None = None
    loss: str | None = None  # of a number, as `--loss` names it
    power: float | None = None  # of Tweedie's
    grades: tuple[str, ...] = ()  # from the lowest

    weight: str | None = None
    counts: str | None = None
    group: str | None = None  # the column that names the patient
    units: tuple[tuple[str, str], ...] = ()  # of the table's columns, where their cells give one
    is_part: bool = False  # whether the rows are only some of a table's, which has been checked as a whole

    @classmethod
    def asked(cls, outcome: Mapping[str, object] | str | None = None, **options: Any) -> Self:
        """The question that the options of `evaluate` put."""
        given: dict[str, Any] = {
            name: tuple(each) if isinstance(each, list) else each for name, each in options.items()
        }
        censored = given.pop("censored", None)
        is_several = isinstance(censored, Iterable) and not isinstance(censored, str)
        given["censored"] = () if censored is None else tuple(censored) if is_several else (censored,)
        given["competing_column"] = given.pop("competing", None)
        if (unit := given.get("time_unit")) is not None:
            given["time_unit"] = stated_unit(unit)
            if given["time_unit"] is None:
                raise OptionError(f"--time-unit cannot be {unit!r}. Give minutes, hours, days, weeks, months or years.")
        if not isinstance(outcome, Mapping):
            return cls(column=outcome, **given)
        if len(outcome) != 1:
            raise OptionError('the outcome is one column and its event, such as {"died": "yes"}.')
        ((column, event),) = outcome.items()
        return cls(column=column, event=event, **given)

    @property
    def is_declared(self) -> bool:
        """Whether the event is the one that a rulebase declares, whose words for the outcome then hold."""
        declared = self.declared
        return declared is not None and (declared.column, declared.event) == (self.column, self.event)

    @property
    def design(self) -> Design | None:
        """What a rulebase keeps of a settled question, beside the declaration of its risk."""
        censored = tuple(map(str, self.censored))
        design = Design(censored, self.competing, self.competing_column, self.entry, self.group, self.counts)
        design = replace(design, outcome=self.exposure and self.column, exposure=self.exposure, grades=self.grades)
        design = replace(design, loss=self.loss, power=self.power)
        return None if design == Design() else design

    def with_defaults(self, rulebase: Rulebase, frame: pl.DataFrame, units: Mapping[str, str]) -> Self:
        """The question with the weights, counts and patients that the rules were learned with, if it has none."""

        def as_learned(names: Iterable[str | None]) -> str | None:
            return next(filter(None, (match_category(tuple(frame.columns), name) for name in names if name)), None)

        designs = [output.design for output in rulebase.outputs if output.design]
        weight = self.weight or as_learned([rulebase.origin.weight] if rulebase.origin else [])
        counts = self.counts or as_learned(design.counts for design in designs)
        taken = {*rulebase.declared, weight, counts, self.time, self.entry}
        taken |= {design.entry for design in designs} | {each.risk.time for each in rulebase.outputs if each.risk}
        taken |= {name for design in designs for name in (design.outcome, design.exposure)}
        group = self.group or as_learned(design.patient for design in designs)
        group = group or repeating_identifier(frame, [name for name in frame.columns if name not in taken])
        weight = None if weight == counts else weight
        return replace(self, weight=weight, counts=counts, group=group, units=(*self.units, *units.items()))

    def weights(self, frame: pl.DataFrame) -> Floats | None:
        if self.weight is None:
            return None
        weights = _amounts(frame, self.weight, "weight")
        if not weights.any():
            raise DataError(f"every weight in {self.weight!r} is zero. Give the rows that count a weight above that.")
        return weights

    def groups(self, frame: pl.DataFrame) -> Codes | None:
        """A number for each patient. A row with a blank is a patient of its own."""
        if self.group is None:
            return None
        codes = column_of(frame, self.group).rank("dense").fill_null(0).to_numpy().astype(np.intp)
        return np.where(codes > 0, codes, codes.max(initial=0) + np.cumsum(codes == 0))

    def row_of_each_case(self, frame: pl.DataFrame) -> Codes | None:
        """Each row's place in the table, as many times as it counts; or `None` if there are no counts."""
        if self.counts is None:
            return None
        counts = _amounts(frame, self.counts, "count")
        if len(wrong := np.flatnonzero(counts % 1)):
            raise DataError(
                f"the count {self.counts!r} is {counts[wrong[0]]:g} in row {wrong[0] + 1:,} of the data. Give whole "
                "numbers, or name the column with --weight."
            )
        if not 0 < counts.sum() <= MOST_CASES:
            raise DataError(
                f"the counts in {self.counts!r} add up to {counts.sum():,.0f}. They can stand for 1 to {MOST_CASES:,} "
                "cases. For more, name the column with --weight."
            )
        return np.repeat(np.arange(len(counts)), counts.astype(np.intp))

    def one_row_a_case(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The table with each row repeated by its count, so that intervals and folds see every case."""
        if (rows := self.row_of_each_case(frame)) is None:
            return frame
        return frame[rows].with_columns(pl.lit(1).alias(column_of(frame, str(self.counts)).name))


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


def column_and_value(text: str, columns: Sequence[str]) -> tuple[str, str | None]:
    """`died=yes` taken apart, where a column's name may hold a `=` itself."""
    if text in columns or "=" not in text:
        return text, None
    column = max((name for name in columns if text.startswith(f"{name}=")), key=len, default=text.partition("=")[0])
    return column.strip(), text[len(column) + 1 :]


def _amounts(frame: pl.DataFrame, name: str, role: str) -> Floats:
    amounts = column_of(frame, name).cast(pl.Float64, strict=False).to_numpy()
    if len(wrong := np.flatnonzero(~(np.isfinite(amounts) & (amounts >= 0)))):
        raise DataError(
            f"the {role} {name!r} is blank, negative or no number in row {wrong[0] + 1:,} of the data. "
            f"Give every row a {role} of 0 or more."
        )
    return amounts


def is_the_patients(outcome: Codes, group: Codes | None) -> bool:
    """Whether an outcome is the patient's: all their rows share it, far more often than chance would have it."""
    if group is None or not len(group):
        return False
    _, first, patient = np.unique(group, return_index=True, return_inverse=True)
    shares = np.bincount(outcome) / len(outcome)
    by_chance = (1 - shares[outcome[first]]) @ (np.bincount(patient) - 1)
    return bool(
        by_chance >= FEWEST_MIXED and np.count_nonzero(outcome != outcome[first][patient]) <= FEW_SLIPS * by_chance
    )


def patient_weights(column: pl.Series, weight: Floats | None, group: Codes | None) -> Floats | None:
    """The weights, shared among each patient's rows if the outcome is the patient's. Each then counts once."""
    if group is None or column.dtype.is_nested():
        return weight
    known = column.is_not_null().to_numpy()
    if not is_the_patients(column.drop_nulls().rank("dense").to_numpy().astype(np.intp), group[known]):
        return weight
    rows = np.maximum(np.bincount(group, known), 1)[group]
    return weight if not np.ptp(rows) else (1 if weight is None else weight) / rows
