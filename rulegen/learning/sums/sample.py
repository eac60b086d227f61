"""The rows and columns that the search for a sum looks at, with their soft labels."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from rulegen.learning.data.binning import BinnedColumns, bin_columns
from rulegen.learning.data.columns import Column
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Limits
from rulegen.learning.data.sampling import resolution_of, strata_of, stratified_rows
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import Objective
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import independent, null_derivatives
from rulegen.learning.sums import tuning
from rulegen.learning.sums.search.scanning import Scanner
from rulegen.learning.teachers.ensemble import Teaching, teach


@dataclass(frozen=True)
class Sample:
    """Items name a column by its place in `data`, in `binned` and in `all_columns`, which hold all the rows."""

    rows: Array
    data: Dataset  # with the outcomes as they were seen
    binned: BinnedColumns
    all_columns: list[Column]
    limits: Limits
    teaching: Teaching | None

    @property
    def useful_teaching(self) -> Teaching | None:
        """Where the outcomes hold next to no noise, soft labels would only blur them."""
        return self.teaching if self.teaching and self.teaching.unexplained > tuning.LEAST_NOISE else None

    @property
    def soft(self) -> Dataset:
        teaching = self.useful_teaching
        return replace(self.data, outcome=teaching.soft.outcome) if teaching else self.data

    @property
    def has_pattern(self) -> bool:
        can_vary = (
            bool(self.data.columns) and self.limits.conditions > 0 and self.limits.rules > 0 and self.limits.inputs > 0
        )
        return can_vary and (self.teaching is None or self.teaching.beats_chance)


def sample_of(
    data: Dataset, objective: Objective, loss: Loss, limits: Limits, taught: bool = True, sees_blanks: bool = False
) -> Sample:
    most = tuning.ALL_SEARCHED * (len(data) / tuning.ALL_SEARCHED) ** tuning.SAMPLE_GROWTH
    rows, chances = stratified_rows(strata_of(data, objective.is_discrete), most, objective.rare_share)
    sample = data if len(rows) == len(data) else data.at(rows).weighted(data.weight[rows] / chances)
    sample = independent(loss, objective.with_exposure(sample))
    if not np.ptp(sample.outcome) and sample.follow_up is None:
        sample = replace(sample, columns=[])
    binned = bin_columns(
        sample.columns, tuning.ORDERED_BINS, resolution_of(sample, objective.is_discrete)
    ).in_canonical_order()
    binned = binned.keeping([place for place, binning in enumerate(binned.binnings) if binning.size > 2])
    teaching = (
        teach(sample, _with_blank_flags(binned) if sees_blanks else binned, loss) if binned.columns and taught else None
    )
    if len(binned.columns) > tuning.MOST_COLUMNS:
        binned = _screened(binned, teaching.soft if teaching else sample, loss)
    return Sample(
        rows=rows,
        data=replace(sample, columns=binned.columns),
        binned=replace(binned, places=list(range(len(binned.columns)))),
        all_columns=[data.columns[place] for place in binned.places],
        limits=replace(limits, min_cases=ceil(limits.min_cases * len(rows) / len(data))),
        teaching=teaching,
    )


def _with_blank_flags(binned: BinnedColumns) -> BinnedColumns:
    """With a column that tells of each pattern of blanks, and of each code, so that a teacher can learn from them."""
    flags = {}
    for column in binned.columns:
        coded = () if column.missing_codes is None else np.unique(column.missing_codes[~np.isnan(column.missing_codes)])
        for rows in np.isnan(column.values), *(column.missing_codes == code for code in coded):
            if rows.sum() >= tuning.FEWEST_CASES:
                flags[rows.tobytes()] = Column(column.name, "presence", 1.0 - rows)
    for column in binned.columns:
        if column.kind == "presence":
            flags.pop((column.values == 0).tobytes(), None)
    flagged = bin_columns(list(flags.values()), None, np.ones(binned.bins.shape[1]))
    columns = [*binned.columns, *flagged.columns]
    bins = np.vstack([binned.bins, flagged.bins])
    return BinnedColumns(list(range(len(columns))), columns, [*binned.binnings, *flagged.binnings], bins)


def _screened(binned: BinnedColumns, data: Dataset, loss: Loss) -> BinnedColumns:
    """The columns with the best single tests."""
    gradients, hessians = null_derivatives(loss, data)
    scanner = Scanner(binned, fewest=1)
    scanner.fill(scanner.columns, np.arange(len(data)), -gradients, hessians)
    best = np.argsort(-scanner.tests(scanner.columns), kind="stable")[: tuning.MOST_COLUMNS]
    return binned.keeping(sorted(best.tolist()))
