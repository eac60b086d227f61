"""Columns that foretell the outcome so well that they may have been recorded after it.

The cells cannot tell such a column from a very good test, so it is named and never left out.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.tables.guards.column_views import FEW_CLASSES, as_floats, comparable, sample_of
from rulegen.tables.guards.identifiers import unusable_columns

FEWEST_ROWS = 20
BINS = 32
BIN_ROWS = 15
FOLDS = 5
HIGH_AUC = 0.95
LEAD = 3  # the next best column ranks this many times more pairs wrongly
CERTAIN_SHARE = 0.2  # of a class
FEW_COLUMNS = 3  # where more make a class certain, the classes are simply easy to tell apart


def giveaway_columns(frame: pl.DataFrame, target: str) -> dict[str, str]:
    """The columns that may give the outcome away, each with its reason, and the plainest first."""
    sample = comparable(sample_of(frame))
    sample = sample.filter(sample[target].is_not_null())
    sample = sample[np.random.default_rng(0).permutation(sample.height)]  # the file may be sorted by outcome
    outcome = sample[target]
    if sample.height < FEWEST_ROWS or outcome.n_unique() < 2:
        return {}
    inputs = sample.drop(pl.selectors.by_name(target))
    found = dict.fromkeys(_determining(inputs, outcome), "almost by itself")
    usual = outcome.mode().sort()[0]
    is_event = (outcome != usual).to_numpy()
    has_an_event = outcome.n_unique() == 2 or (outcome.n_unique() <= FEW_CLASSES and is_event.mean() < 0.5)
    if has_an_event and is_event.sum() >= FEWEST_ROWS / 2:
        bins = {column.name: _bins(column) for column in inputs}
        found |= {name: f"almost by itself (AUC {auc:.2f})" for name, auc in _leading(bins, is_event).items()}
        if outcome.n_unique() == 2:
            found |= {name: how for name, how in _making_certain(bins, outcome).items() if name not in found}
    identifiers = unusable_columns(frame, target) if found else {}
    advice = "check that it is known before the outcome is"
    return {name: f"gives {target} away {how}: {advice}" for name, how in found.items() if name not in identifiers}


def _determining(inputs: pl.DataFrame, outcome: pl.Series) -> list[str]:
    """The columns in whose order neighbouring rows all but agree on the outcome."""
    classes = outcome.n_unique()
    is_measured = outcome.dtype.is_numeric() and classes > FEW_CLASSES
    outcomes = as_floats(outcome.rank() if is_measured else outcome)

    def disagreement(outcomes: NDArray[np.float64]) -> NDArray[np.float64]:
        steps = np.diff(outcomes)
        return steps**2 if is_measured else (steps != 0).astype(float)

    by_chance = disagreement(outcomes).mean()
    if not is_measured and by_chance * len(outcomes) < 8:  # too few of the rarer classes to tell
        return []
    found = []
    for column in inputs:
        values = np.nan_to_num(as_floats(column), nan=np.inf)
        order = np.argsort(values, kind="stable")
        left = disagreement(outcomes[order])
        if column.dtype == pl.String:
            left = left[values[order][1:] == values[order][:-1]]
        unavoidable = 0 if is_measured or column.dtype == pl.String else classes - 1
        allowed = (0.005 if is_measured else 0.04) * by_chance * len(left)
        if len(left) > max(len(outcomes) / 2, 4 * unavoidable) and left.sum() - unavoidable <= allowed:
            found.append(column.name)
    return found


def _bins(column: pl.Series) -> NDArray[np.intp]:
    """Each row's bin. Blanks have their own, as has any common value, such as a code. Rare categories share one."""
    values = as_floats(column)
    is_known = ~np.isnan(values)
    _, places, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    if column.dtype == pl.String:
        by_value = np.where(counts < FOLDS, 0, 1 + np.arange(len(counts)))
    else:
        size = max(BIN_ROWS, len(places) / BINS)
        is_common = counts >= size
        by_value = (counts.cumsum() - counts) // size + 2 * is_common.cumsum() - is_common
    bins = np.zeros(len(values), np.intp)
    bins[is_known] = 1 + by_value[places]
    return bins


def _leading(bins: dict[str, NDArray[np.intp]], is_event: NDArray[np.bool_]) -> dict[str, float]:
    """The AUC of each column that alone ranks the rows nearly perfectly, and far better than the rest do."""
    aucs = {name: _held_out_auc(each, is_event) for name, each in bins.items()}
    next_best = max((auc for auc in aucs.values() if auc < HIGH_AUC), default=0.5)
    least = max(HIGH_AUC, 1 - (1 - next_best) / LEAD)
    return {name: aucs[name] for name in sorted(aucs, key=aucs.__getitem__, reverse=True) if aucs[name] >= least}


def _held_out_auc(bins: NDArray[np.intp], is_event: NDArray[np.bool_]) -> float:
    """The AUC of ranking each row by the share of events among the other folds' rows in its bin."""
    cells = bins * FOLDS + np.arange(len(bins)) % FOLDS
    size = (bins.max() + 1) * FOLDS
    rows, events = (np.bincount(cells, weights, size).reshape(-1, FOLDS) for weights in (None, is_event))
    shares = (events.sum(1, keepdims=True) - events + is_event.mean()) / (rows.sum(1, keepdims=True) - rows + 1)
    _, ranks = np.unique(shares.ravel(), return_inverse=True)
    with_event, without = (np.bincount(ranks, counts.ravel()) for counts in (events, rows - events))
    return float(with_event @ (without.cumsum() - without / 2) / (with_event.sum() * without.sum()))


def _making_certain(bins: dict[str, NDArray[np.intp]], outcome: pl.Series) -> dict[str, str]:
    """The columns with values that only one class has, as only the dead have a cause of death or a short follow-up."""
    found = {}
    for value in outcome.unique().sort():
        is_value = (outcome == value).to_numpy()
        if is_value.mean() > 2 / 3:  # a group with no rare event is no surprise
            continue
        for name, each in bins.items():
            rows, cases = np.bincount(each), np.bincount(each, is_value)
            is_certain = (cases >= 0.99 * rows) & (is_value.mean() ** rows < 1e-3)
            share = cases[is_certain].sum() / is_value.sum()
            if share >= CERTAIN_SHARE and cases[is_certain].sum() >= FEWEST_ROWS:
                found[name] = (
                    f"in part, as {share:.0%} of the rows with {value} have values that others hardly ever have"
                )
    return found if len(found) <= FEW_COLUMNS else {}
