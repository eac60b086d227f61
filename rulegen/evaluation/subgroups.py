"""An output's figures for each value of a column, such as each hospital or each sex."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from rulegen.evaluation.trial import ScoredOutput
from rulegen.model import Input
from rulegen.model.text import value_text
from rulegen.outcomes import Outcomes, Predictions
from rulegen.report.parts import EVERYTHING, Disclosure, withheld
from rulegen.report.subgroups import Subgroups
from rulegen.statistics.cohort import Positions

OTHERS = "(all others)"
MOST_GROUPS = 500
FEW_NUMBERS = 6  # an input with no more values has a group for each
FEW_CODES = 24  # and so has any other column of whole numbers
THINNING = -0.4  # in a measurement, the most that the count of a value correlates with its distance from the median


def subgroups_of(scored: ScoredOutput, by: str, disclosure: Disclosure = EVERYTHING) -> Subgroups:
    column = scored.trial.frame[by]
    declared = scored.trial.rulebase.declared.get(by)
    is_spread = is_amount(column, is_input=isinstance(declared, Input) and declared.kind == "number")
    outcomes = scored.outcomes
    if by == outcomes.question.group:  # one cluster alone has no variance
        outcomes = replace(outcomes, group=None)
    groups = subgroup_rows(column, outcomes, disclosure.least_subgroup, is_spread)
    return scored_groups(by, groups, outcomes, scored.predictions, disclosure)


def scored_groups(
    by: str, groups: dict[str, Positions], outcomes: Outcomes, predictions: Predictions, disclosure: Disclosure
) -> Subgroups:
    scores = {label: outcomes.subgroup_scores(predictions, rows) for label, rows in groups.items()}
    return Subgroups.of(by, scores, predictions.output, disclosure)


def is_amount(column: pl.Series, is_input: bool) -> bool:
    """Whether a column is split into quarters. Whole numbers are codes, unless they thin out as measurements do."""
    known = column.drop_nulls()
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()) or known.n_unique() <= FEW_NUMBERS:
        return False
    if is_input or column.dtype.is_temporal() or (known != known.floor()).any():
        return True
    _, counts = np.unique(known.to_numpy(), return_counts=True)
    if len(counts) <= FEW_CODES or counts.min() == counts.max() > 1:
        return False
    from_median = np.abs(np.arange(len(counts)) - np.searchsorted(counts.cumsum(), len(known) / 2))
    return bool(np.median(counts) <= 2 or np.corrcoef(counts, from_median)[0, 1] < THINNING)


def subgroup_rows(
    column: pl.Series, outcomes: Outcomes, least: int, in_quarters: bool = False, most: int = MOST_GROUPS
) -> dict[str, Positions]:
    """The known rows of each value or quarter. Those of under `least` patients, or past the `most`, are pooled."""
    column = column.list.sort().list.join("; ").replace("", "(none ticked)") if column.dtype == pl.List else column
    labelled = [*(_quarters(column) if in_quarters else _values(column)), ("(blank)", column.is_null().arg_true())]
    found = ((label, rows.to_numpy().astype(np.intp)) for label, rows in labelled)
    groups = {label: known for label, rows in found if len(known := rows[outcomes.known[rows]])}
    patient = outcomes.group
    sizes = {label: len(rows if patient is None else np.unique(patient[rows])) for label, rows in groups.items()}
    hidden = withheld(sizes, least) | set(sorted(sizes, key=lambda label: -sizes[label])[most:])
    shown = {label: rows for label, rows in groups.items() if label not in hidden}
    if not (shown and hidden):
        return shown
    return shown | {OTHERS: np.sort(np.concatenate([groups[label] for label in hidden]))}


def _values(column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    cells = column.to_frame("value").with_row_index("row").drop_nulls()
    grouped = cells.group_by("value").agg("row").sort("value")
    for value, rows in zip(grouped["value"], grouped["row"], strict=True):
        yield _label(value), rows


def _quarters(column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    ordered = column.drop_nulls().sort()
    cuts = [ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3)]
    cuts = sorted({float(f"{cut:.3g}") if isinstance(cut, float) else cut for cut in cuts})
    yield f"up to {_label(cuts[0])}", (column <= cuts[0]).arg_true()
    for low, high in pairwise(cuts):
        yield f"over {_label(low)}, up to {_label(high)}", ((column > low) & (column <= high)).arg_true()
    yield f"over {_label(cuts[-1])}", (column > cuts[-1]).arg_true()


def _label(value: object) -> str:
    return value_text(value) if isinstance(value, float) else str(value)
