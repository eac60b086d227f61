"""Cases with their outcomes, and how much each of them counts."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.integer[Any]]
Positions = NDArray[np.intp]

COUNTS_PER_ROW = 8  # with more possible codes than this, sorting is quicker than counting
MOST_LOTS = 500  # of patients
MOST_TOTALS = 2_000_000  # cells times lots, to bound the memory


@dataclass(frozen=True)
class Cohort:
    """Each array has an entry for each row.

    `time` is the follow-up: until the event or, where there was none, until the case was last seen.
    `weight` is a sampling weight, so its scale makes no difference. Rows with one `group` are one patient's.
    A row is at risk after its `entry`, up to and including its `time`, so a patient may have one for each interval.
    `competing` marks the rows that ended in another event, after which this one cannot happen.
    `time_code` rises with the time. A part of a cohort inherits it, so that the times are sorted only once.
    """

    event: Mask
    time: Floats | None = None
    weight: Floats | None = None
    group: Codes | None = None
    _: KW_ONLY
    entry: Floats | None = None
    competing: Mask | None = None
    time_code: Positions | None = None

    def __post_init__(self) -> None:
        if self.time is not None and self.time_code is None:
            object.__setattr__(self, "time_code", np.unique(self.time, return_inverse=True)[1])

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Any) -> "Cohort":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)  # far quicker to index by
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: array[rows] for name, array in arrays.items() if array is not None})

    @cached_property
    def timeline(self) -> tuple[Floats, Positions]:
        """The distinct times in order, and each row's place among them."""
        assert self.time is not None and self.time_code is not None
        one_each, moment = distinct(self.time_code)
        return self.time[one_each], moment

    @cached_property
    def first_moment(self) -> Positions:
        """[row]: the place in the timeline from which it is at risk."""
        assert self.entry is not None
        return np.searchsorted(self.timeline[0], self.entry, "right")

    @cached_property
    def first_interval(self) -> Positions:
        """[row]: the row with which its follow-up began. That is itself, unless it continues one of its patient's."""
        rows = np.arange(len(self))
        if self.time is None or self.entry is None or self.group is None:
            return rows
        order = np.lexsort((self.entry, self.group))
        this, last = order[1:], order[:-1]
        continues = np.zeros(len(self), bool)
        continues[1:] = (self.group[this] == self.group[last]) & (self.entry[this] >= self.time[last])
        continues[1:] &= ~self.ended[last]
        rows[order] = order[np.maximum.accumulate(np.where(continues, 0, rows))]
        return rows

    @property
    def cases(self) -> int:
        """The number of rows, where the intervals of one follow-up count once."""
        return len(self) if self.entry is None else int((self.first_interval == np.arange(len(self))).sum())

    @property
    def ended(self) -> Mask:
        """The rows that ended in an event of any kind."""
        return self.event if self.competing is None else self.event | self.competing

    def at_risk(self, values: Floats | None = None) -> Floats:
        """[moment]: the number of rows at risk, or the sum of their values."""
        times, moment = self.timeline
        change = np.bincount(moment, values).astype(float)
        if self.entry is not None:
            change[:-1] -= np.bincount(self.first_moment, values, len(times))[1:]
        return change[::-1].cumsum()[::-1]

    @property
    def weights(self) -> Floats:
        return scaled(self.weight, len(self))

    @property
    def patients(self) -> int | None:
        return None if self.group is None else len(np.unique(self.group))

    def seen_by(self, horizon: float | None) -> Mask:
        """The rows that are known to have had the event by then."""
        return self.event if self.time is None or horizon is None else self.event & (self.time <= horizon)

    def lost_before(self, horizon: float) -> int:
        """How many follow-ups stopped before then, with no event of any kind."""
        assert self.time is not None
        accounted_for = self.first_interval[self.ended | (self.time >= horizon)]
        return self.cases - int(np.count_nonzero(np.bincount(accounted_for)))

    def totals(self, cell: NDArray[Any], cells: int) -> Floats:
        return totals(cell, cells, self.weight, self.group)

    def condensed(self, rank: Positions) -> tuple[Positions, "Cohort", Positions]:
        """One row for all that share a rank and an outcome, with their weight; and each row's place among those.

        A point score has few values, so what is costly for each row is cheap for these.
        """
        alike = 2 * rank + self.event
        if self.time is not None:
            times, moment = self.timeline
            alike = alike * len(times) + moment
            if self.competing is not None:
                alike = 2 * alike + self.competing
            if self.entry is not None:
                alike = distinct(alike)[1] * len(times) + self.first_moment
        one_each, place = distinct(alike)
        weight = np.bincount(place, self.weights).astype(float)
        return rank[one_each], replace(self[one_each], weight=weight, group=None), place

    def standard_error(self, influence: Floats) -> float:
        """The infinitesimal jackknife's, from how far each row moves an estimate. A patient's rows move it together."""
        by_patient = influence if self.group is None else np.bincount(self.group, influence)
        return float(np.sqrt(np.square(by_patient).sum()))


def distinct(codes: Positions) -> tuple[Positions, Positions]:
    """A row for each distinct code, from the lowest; and each row's place among those."""
    if codes.max(initial=0) > COUNTS_PER_ROW * len(codes):
        codes = np.unique(codes, return_inverse=True)[1]
    row_of = np.full(codes.max(initial=-1) + 1, -1)
    row_of[codes] = np.arange(len(codes))
    is_used = row_of >= 0
    return row_of[is_used], (is_used.cumsum() - 1)[codes]


def scaled(weight: Floats | None, rows: int) -> Floats:
    """Weights of at most 1, whose squares cannot overflow."""
    return np.ones(rows) if weight is None else weight / (weight.max(initial=0) or 1)


def totals(cell: NDArray[Any], cells: int, weight: Floats | None = None, group: Codes | None = None) -> Floats:
    """A line for each cell: its rows, their weight, and their squared weight. These add up across cells.

    With patients, the line goes on with each row's weight times that of its whole patient, and then the weight of each
    patient. Many patients are dealt into fewer lots, whose spread is as good a measure of chance.
    """
    rows = np.bincount(cell, minlength=cells).astype(float)
    if weight is None and group is None:
        return np.column_stack([rows, rows, rows])
    weight = scaled(weight, len(cell))
    sums = [rows, np.bincount(cell, weight, cells), np.bincount(cell, weight * weight, cells)]
    if group is None:
        return np.column_stack(sums)
    with_patient = np.bincount(cell, weight * np.bincount(group, weight)[group], cells)
    lots = max(min(MOST_LOTS, MOST_TOTALS // cells), 1)
    lot = distinct(group.astype(np.intp))[1] % lots
    by_lot = np.bincount(cell.astype(np.intp) * lots + lot, weight, cells * lots).reshape(cells, lots)
    return np.column_stack([*sums, with_patient, by_lot])


def patients_in(rows: Mask, group: Codes | None) -> int:
    """How many patients some rows belong to."""
    return int(np.count_nonzero(rows if group is None else np.bincount(group[rows])))
