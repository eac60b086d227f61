"""From a table and the user's options to a problem that can be learned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from math import log1p
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError, suggest
from rulegen.learning.columns import Column, column_from, presence_of
from rulegen.learning.keeping import kept_rulebase, reconciled, size_of, undecided_rows
from rulegen.learning.kernels import Array
from rulegen.learning.outcomes import as_outcomes, error_costs, power_for
from rulegen.learning.problem import Problem
from rulegen.learning.settings import Settings, flag, settings_from
from rulegen.learning.threads import in_parallel
from rulegen.model import Input, Output, Rulebase
from rulegen.tables import ReadOptions, Table, read_table
from rulegen.tables.guards import unusable_columns


@dataclass(frozen=True)
class Job:
    """`frame` and `problem` hold the same rows: those with an outcome and some weight."""

    target: str
    settings: Settings
    table: Table
    frame: pl.DataFrame
    problem: Problem
    kept: Rulebase
    open_rows: Array  # those that no kept rule decides
    left_out: dict[str, str]  # columns, with the reason
    notes: tuple[str, ...]


def job_for(data: object, target: str, options: Mapping[str, Any]) -> Job:
    given = {name: value for name, value in options.items() if value is not None}
    reading = ReadOptions(**{each.name: given.pop(each.name) for each in fields(ReadOptions) if each.name in given})
    settings = settings_from(given)
    kept = kept_rulebase(settings.keep, target)
    _check_room(kept, target, settings)
    table = read_table(data, reading, kept if kept.outputs else None, settings.ignore)
    _check_names(table.frame, target, settings)
    frame, kept, kept_notes = reconciled(table.frame, kept, target)
    frame, notes = _usable_rows(frame, target, settings.weight)

    power = power_for(frame[target], settings, next((each.kind for each in kept.outputs if each.name == target), None))
    outcomes, truth, classes = as_outcomes(frame[target], power, table.orders.get(target))
    if classes and frame[target].dtype.is_numeric():
        notes.append(f"{target} is taken as {len(classes)} classes. For a predicted number, add --task regression.")
    left_out = _left_out(frame, target, settings, kept, forced={*reading.types, *kept.declared})
    inputs = [cells for cells in frame if cells.name != target and cells.name not in left_out]
    weight = np.ones(len(frame)) if settings.weight is None else frame[settings.weight].cast(pl.Float64).to_numpy()
    columns, groups = _columns(inputs, table, settings, kept), _groups(frame, settings)
    problem = Problem(columns, truth, weight / weight.mean(), groups, power, classes)
    problem, frame = replace(problem, costs=error_costs(problem, settings)), frame.with_columns(outcomes)
    open_rows = undecided_rows(kept, frame, target)
    return Job(target, settings, table, frame, problem, kept, open_rows, left_out, (*table.notes, *kept_notes, *notes))


def _named_columns(target: str, settings: Settings) -> Iterator[tuple[str, str]]:
    yield "target", target
    for option in ("weight", "group", "first", "ignore", "ordered", "informative_missing", "test_cost"):
        value = getattr(settings, option)
        yield from ((option, name) for name in ([value] if isinstance(value, str) else value or ()))


def _check_names(frame: pl.DataFrame, target: str, settings: Settings) -> None:
    for option, name in _named_columns(target, settings):
        if name not in frame.columns:
            raise OptionError(
                f"the table has no column {name!r} for {flag(option)}. {suggest(str(name), frame.columns)}"
            )
        if name == target and option != "target":
            raise OptionError(f"{name!r} is the target, so it cannot be named in {flag(option)} too. Name an input.")


def _usable_rows(frame: pl.DataFrame, target: str, weight: str | None) -> tuple[pl.DataFrame, list[str]]:
    known = frame[target].is_finite() if frame[target].dtype.is_float() else frame[target].is_not_null()
    usable = frame if known.all(ignore_nulls=False) else frame.filter(known)
    notes = [f"Skipped {len(frame) - len(usable):,} of the rows, where {target} is blank."] * (len(usable) < len(frame))
    if weight is not None:
        weights = usable[weight]
        if not weights.dtype.is_numeric() or weights.has_nulls() or not (weights.is_finite() & (weights >= 0)).all():
            raise DataError(
                f"the weights in {weight!r} must all be numbers of zero or more. Fill in or mend the others."
            )
        if (weightless := weights == 0).any():
            usable = usable.filter(~weightless)
            notes.append(f"Skipped {weightless.sum():,} of the rows, where the weight is zero.")
    if usable.is_empty():
        lacking = f"a value of {target!r}" + (" and a weight above zero" if weight else "")
        raise DataError(f"no row has {lacking}, so there is nothing to learn from. Check the table and the target.")
    return usable, notes


def _left_out(frame: pl.DataFrame, target: str, settings: Settings, kept: Rulebase, forced: set[str]) -> dict[str, str]:
    reasons = dict.fromkeys(settings.ignore, "was named in --ignore")
    for name, declared in kept.declared.items():
        if name in frame.columns and name != target and not isinstance(declared, Input):
            reasons[name] = f"is {'concluded' if isinstance(declared, Output) else 'calculated'} by the kept rules"
    roles = {settings.weight: "holds the weights", settings.group: "holds the groups"}
    reasons |= {name: reason for name, reason in roles.items() if name is not None}
    forced |= {*settings.informative_missing, *settings.ordered, *([settings.first] if settings.first else [])}
    reasons |= unusable_columns(frame.drop(list(reasons)), target, keep=forced)
    if settings.first in reasons:
        raise OptionError(f"--first cannot test {settings.first!r}, which {reasons[settings.first]}. Choose another.")
    return reasons


def input_costs(settings: Settings, kept: Rulebase) -> dict[str, float]:
    return {each.name: each.cost for each in kept.inputs if each.cost is not None} | dict(settings.test_cost)


def _columns(inputs: list[pl.Series], table: Table, settings: Settings, kept: Rulebase) -> list[Column]:
    costs = input_costs(settings, kept)
    dearness = {cells.name: 1 + log1p(costs.get(cells.name, 0)) / 2 for cells in inputs}
    cheapest = min(dearness.values(), default=1)

    def column(cells: pl.Series) -> Column:
        name = cells.name
        order = _checked(cells, settings.ordered[name]) if name in settings.ordered else table.orders.get(name)
        return replace(column_from(cells, order), dearness=dearness[name] / cheapest)

    columns = in_parallel(column, inputs, worth_it=len(table.frame) > 50_000)
    return [*columns, *(presence_of(each) for each in columns if each.name in settings.informative_missing)]


def _checked(cells: pl.Series, order: tuple[str, ...]) -> tuple[str, ...]:
    """The order, in the table's own spelling."""
    if cells.dtype != pl.String:
        raise OptionError(f"{cells.name!r} holds numbers or dates, which have their order. Leave it out of --ordered.")
    seen = cells.drop_nulls().unique().sort().to_list()
    spelling = {category.casefold(): category for category in seen}
    order = tuple(each if each in seen else spelling.get(each.casefold(), each) for each in order)
    if len(set(order)) < len(order):
        raise OptionError(f"--ordered lists a category of {cells.name!r} twice. List each once, from low to high.")
    if unlisted := [category for category in seen if category not in order]:
        raise OptionError(
            f"--ordered does not place {unlisted[0]!r} in {cells.name!r}. List every category, low to high."
        )
    return order


def _groups(frame: pl.DataFrame, settings: Settings) -> Array:
    """A row with no group is one on its own."""
    alone = -1 - np.arange(len(frame))
    if settings.group is None:
        return -alone
    ranks = frame[settings.group].rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return np.where(ranks > 0, ranks, alone)


def _check_room(kept: Rulebase, target: str, settings: Settings) -> None:
    limits = (settings.max_rules, settings.max_conditions)
    for what, size, most in zip(("rules", "conditions"), size_of(kept, target), limits, strict=True):
        if most is not None and size > most:
            raise OptionError(f"--keep brings {size} {what}, more than --max-{what} {most}. Raise the limit.")
