"""How the values of each input and output are spread: what a rulebase records, so that it can be monitored.

Nothing recorded identifies a patient: edges are round, shares are whole percentages, and each is of many patients.
"""

from dataclasses import replace
from math import floor, log10
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rulegen.errors import DataError
from rulegen.evaluation.trial import Trial
from rulegen.model import Comparator, Compare, Constant, Has, Input, IsMissing, Name, Output, Rulebase, Seen
from rulegen.model.links import is_link
from rulegen.model.text import number_text
from rulegen.outcomes import StudyQuestion
from rulegen.outcomes.declared import sum_behind
from rulegen.statistics import Floats, Mask
from rulegen.statistics.cohort import patients_in

FEWEST_PATIENTS = 10  # in a band or a category that is recorded
FEWEST_CASES = 30  # for anything to be recorded
MOST_CATEGORIES = 8  # so that the record stays a line or two
EDGES = (0.1, 0.35, 0.65, 0.9)  # quantiles, with narrow tails because that is where a change of spread shows
MOST_ROWS = 50_000  # more would not change a whole percentage

Declared = TypeVar("Declared", Input, Output)


def with_seen(rulebase: Rulebase, frame: pl.DataFrame, group: str | None = None, weights: ArrayLike = 1) -> Rulebase:
    """Record the spread of each input and output. `weights` undo the sampling, where the frame is a sample."""
    weight = np.broadcast_to(np.asarray(weights, float), frame.height)
    if frame.height > MOST_ROWS:
        drawn = np.sort(np.random.default_rng(0).choice(frame.height, MOST_ROWS, replace=False))
        frame, weight = frame[drawn], weight[drawn]
    return as_seen_in(rulebase, Trial(rulebase, frame, StudyQuestion(group=group)), weight)


def as_seen_in(rulebase: Rulebase, trial: Trial, weight: Floats) -> Rulebase:
    """The rulebase with the spread of each input and output in a trial that has been run already."""
    columns = trial.frame.columns
    inputs = tuple(_recorded(each, trial, weight) if each.name in columns else each for each in rulebase.inputs)
    restating = {each.name for each in rulebase.outputs if is_link(each) and sum_behind(rulebase, each.name)}
    outputs = tuple(each if each.name in restating else _recorded(each, trial, weight) for each in rulebase.outputs)
    return replace(rulebase, inputs=inputs, outputs=outputs)


def with_outputs_seen_again(rulebase: Rulebase, frame: pl.DataFrame) -> Rulebase:
    """Edited rules give other results, so what is recorded of the outputs is recounted along with the evidence."""
    if not any(output.seen for output in rulebase.outputs):
        return rulebase
    return replace(rulebase, outputs=with_seen(rulebase, frame).outputs)


def _recorded(declared: Declared, trial: Trial, weight: Floats) -> Declared:
    cases = patients_in(np.ones(trial.frame.height, bool), trial.group)
    if cases < FEWEST_CASES:
        return replace(declared, seen=None)
    valued = has_value(trial, declared)
    labels = _band_labels(trial, declared, valued) if declared.kind == "number" else _common_categories(trial, declared)
    shares = np.array([(weight * rows).sum() for rows in members(trial, declared, labels)]) / (weight * valued).sum()
    if declared.kind != "set":  # rounding the running total keeps the remainder right
        shares = np.diff(shares.cumsum().round(2), prepend=0)
    blank = round(float(np.average(~valued, weights=weight)), 2)
    return replace(declared, seen=Seen(cases, blank, tuple(zip(labels, shares.round(2).tolist(), strict=True))))


def has_value(trial: Trial, declared: Input | Output) -> Mask:
    """The rows with a valid value for an input, or an answer for an output."""
    if isinstance(declared, Output):
        return trial.decisions[declared.name].answer.is_not_null().to_numpy()
    return trial.holds([IsMissing(declared.name, negated=True)])


def members(trial: Trial, declared: Input | Output, labels: list[str]) -> list[Mask]:
    """The rows in each category or band. A band such as "<=55" starts where the one before it ends."""
    name = declared.name
    valued = has_value(trial, declared)
    if declared.kind == "set":
        return [valued & trial.holds([Has(name, label)]) for label in labels]
    if declared.kind != "number":
        return [valued & trial.holds([Compare(Name(name), "=", Constant(label))]) for label in labels]
    bands = []
    for label in labels:
        bands.append(valued & trial.holds([_band_end(name, label)]))
        valued = valued & ~bands[-1]
    return bands


def _band_end(name: str, label: str) -> Compare:
    comparator: Comparator = "<=" if label.startswith("<=") else ">"
    try:
        return Compare(Name(name), comparator, Constant(float(label.removeprefix(comparator))))
    except ValueError:
        raise DataError(
            f'the @seen of {name} has {label!r}, which is no band such as "<=45". Delete the line.'
        ) from None


def _common_categories(trial: Trial, declared: Input | Output) -> list[str]:
    categories = list(declared.categories)
    sizes = {
        name: patients_in(rows, trial.group)
        for name, rows in zip(categories, members(trial, declared, categories), strict=True)
    }
    commonest = sorted(categories, key=lambda name: -sizes[name])[:MOST_CATEGORIES]
    return [name for name in categories if name in commonest and sizes[name] >= FEWEST_PATIENTS]


def _band_labels(trial: Trial, declared: Input | Output, valued: Mask) -> list[str]:
    values = np.where(valued, trial.values(Name(declared.name)), np.nan)
    if not np.isfinite(values).any():
        return []
    edges: list[float] = []
    for edge in _round_edges(values[np.isfinite(values)]):
        below = (values <= edge) & (values > (edges[-1] if edges else -np.inf))
        if min(patients_in(below, trial.group), patients_in(values > edge, trial.group)) >= FEWEST_PATIENTS:
            edges.append(edge)
    return [*(f"<={number_text(edge)}" for edge in edges), f">{number_text(edges[-1])}"] if edges else []


def _round_edges(values: Floats) -> list[float]:
    """Quantiles to two figures of the spread. Where nearly all values are one, the edges lie either side of it."""
    quantiles = np.sort(values)[[floor(share * (len(values) - 1)) for share in EDGES]]
    if quantiles[0] == quantiles[-1]:
        quantiles = np.append(values[values < quantiles[0]].max(initial=values.min()), quantiles)
    spread = float(quantiles[-1] - quantiles[0]) or abs(float(quantiles[0])) or 1.0
    places = 1 - floor(log10(min(spread, 1e300)))
    return sorted({round(edge, places) for edge in quantiles.tolist()})
