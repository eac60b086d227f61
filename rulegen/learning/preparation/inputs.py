"""Which of a table's columns are inputs, and each as the learner sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log1p

import numpy as np
import polars as pl

from rulegen.errors import OptionError
from rulegen.learning.data.columns import Column, category_column, number_column, presence_column, tick_columns
from rulegen.learning.kernels import Array
from rulegen.learning.options import Options
from rulegen.learning.preparation.codes import codes_apart
from rulegen.learning.preparation.keeping import input_costs
from rulegen.learning.preparation.privacy import without_unique_values
from rulegen.learning.threads import in_parallel
from rulegen.model import Input, Output, Rulebase
from rulegen.report.wording import counts_text
from rulegen.tables import Table
from rulegen.tables.guards import unusable_columns
from rulegen.values.spelling import folded

THREADS_PAY = 50_000  # rows


def columns_left_out(
    frame: pl.DataFrame,
    table: Table,
    options: Options,
    kept: Rulebase,
    used_up: Mapping[str, str],
    offered: Sequence[str],
) -> dict[str, str]:
    """The columns that no rule may test, each with a reason that reads on from its name."""
    texts = {*table.texts, *(each.name for each in kept.inputs if each.kind == "text" and each.name in frame)}
    reasons = dict.fromkeys(sorted(texts - {options.target}), "is text, where rules are learned from categories")
    reasons |= dict.fromkeys(options.ignore, "was named in --ignore") | dict(used_up)
    for name, declared in kept.declared.items():
        if name in frame.columns and name not in (options.target, *offered) and not isinstance(declared, Input):
            reasons[name] = f"is {'concluded' if isinstance(declared, Output) else 'calculated'} by the kept rules"
    roles = {options.weight: "weights", options.counts: "counts", options.centre: "centres", options.group: "groups"}
    reasons |= {name: f"holds the {role}" for name, role in roles.items() if name is not None}
    reasons |= unusable_columns(frame.drop(list(reasons)), options.target, keep=wanted_columns(options, kept), ask=True)
    if options.first in reasons:
        raise OptionError(f"--first cannot test {options.first!r}, which {reasons[options.first]}. Choose another.")
    return reasons


def wanted_columns(options: Options, kept: Rulebase) -> set[str]:
    """The columns that the user has named as inputs, which are kept whatever they look like."""
    named = {*options.types, *options.informative_missing, *options.ordered, *options.increasing, *options.decreasing}
    return {*named, *options.let, *kept.declared, *([options.first] if options.first else [])}


def input_columns(
    inputs: pl.DataFrame, groups: Array, table: Table, options: Options, kept: Rulebase, calculations: Rulebase
) -> tuple[list[Column], list[str]]:
    """One column for most inputs, and one for each box of an `any of`; and notes."""
    costs = input_costs(options, kept)
    costs |= {name: sum(costs.get(read, 0) for read in calculations.behind(name)) for name in calculations.uses}
    feature_costs = {name: 1 + log1p(costs.get(name, 0)) / 2 for name in inputs.columns}
    cheapest = min(feature_costs.values(), default=1)

    def read(cells: pl.Series) -> tuple[list[Column], int]:
        """The learner's columns for one input, and how many of its cells were withheld."""
        name = cells.name
        cells, codes = codes_apart(cells, table) if options.is_informative(name) else (cells, None)
        order = _checked_order(cells, options.ordered[name]) if name in options.ordered else table.orders.get(name)
        columns = [
            replace(column, feature_cost=feature_costs[name] / cheapest, direction=_direction(column, options))
            for column in _columns(cells, order)
        ]
        withheld = 0
        if cells.dtype in (pl.String, pl.List) and not order and name not in kept.declared:
            columns = without_unique_values(columns, groups)
            withheld = int(np.isnan(columns[0].values).sum()) - cells.null_count() if columns else 0
        if codes is not None:
            columns = [replace(column, missing_codes=codes.to_numpy()) for column in columns]
        if options.is_informative(name) and cells.has_nulls() and name not in calculations.uses:
            columns.append(replace(presence_column(cells), feature_cost=feature_costs[name] / cheapest))
        return columns, withheld

    results = in_parallel(read, inputs.get_columns(), worth_it=len(inputs) > THREADS_PAY)
    withheld = {name: count for name, (_, count) in zip(inputs.columns, results, strict=True) if count}
    notes = [f"Values that one case alone has are taken as missing, and not named: {counts_text(withheld)}."]
    return [column for columns, _ in results for column in columns], notes if withheld else []


def _columns(cells: pl.Series, order: tuple[str, ...] | None) -> list[Column]:
    if cells.dtype == pl.List:
        return tick_columns(cells)
    return [category_column(cells, order) if cells.dtype == pl.String else number_column(cells)]


def _direction(column: Column, options: Options) -> int:
    direction = (column.name in options.increasing) - (column.name in options.decreasing)
    if direction and column.kind in ("category", "tick"):
        raise OptionError(
            f"{column.name!r} holds categories, which have no direction. Give their order with --ordered."
        )
    return direction


def _checked_order(cells: pl.Series, order: Sequence[str]) -> tuple[str, ...]:
    """The order, in the table's own spelling."""
    if cells.dtype != pl.String:
        raise OptionError(f"{cells.name!r} holds numbers or dates, which have their order. Leave it out of --ordered.")
    seen = cells.drop_nulls().unique().sort().to_list()
    spelling = {folded(category): category for category in seen}
    order = tuple(each if each in seen else spelling.get(folded(each), each) for each in order)
    if len(set(order)) < len(order):
        raise OptionError(f"--ordered lists a category of {cells.name!r} twice. List each once, from low to high.")
    if unlisted := [category for category in seen if category not in order]:
        raise OptionError(
            f"--ordered does not place {unlisted[0]!r} in {cells.name!r}. List every category, low to high."
        )
    return order
