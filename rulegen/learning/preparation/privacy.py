"""Keeping out of a rulebase what only one person has. A name or a telephone number may be typed in any cell."""

from dataclasses import replace
from itertools import compress

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import Objective
from rulegen.learning.options import Options
from rulegen.model import Constant, Output, Rulebase

TINY_TABLE = 40  # rows; in a textbook's table every row is there to count


def without_unique_values(columns: list[Column], groups: Array) -> list[Column]:
    """The column of a category, or those of some ticked boxes, blank where a row has a value that no other case has.

    Such a value is then neither tested nor declared, so a later case that has it gets no answer that rests on it.
    """
    if len(groups) <= TINY_TABLE or not columns:
        return columns
    if columns[0].kind == "category":
        return [_without_unique_categories(columns[0], groups)]
    shared = [column for column in columns if np.ptp(groups[column.values == 1])]
    boxes = tuple(column.box for column in shared)
    withheld = np.logical_or.reduce(
        [column.values == 1 for column in columns if column.box not in boxes], initial=False
    )
    return [replace(column, values=np.where(withheld, np.nan, column.values), categories=boxes) for column in shared]


def _is_shared(codes: Array, groups: Array, count: int) -> Array:
    """[code]: whether more than one case has it."""
    one_holder = np.zeros(count, groups.dtype)
    one_holder[codes] = groups
    return np.bincount(codes, groups != one_holder[codes], count) > 0


def _without_unique_categories(column: Column, groups: Array) -> Column:
    shared = _is_shared(column.codes, groups, len(column.categories) + 1)[:-1]
    if shared.all():
        return column
    places = np.append(np.where(shared, np.cumsum(shared) - 1, np.nan), np.nan)
    return replace(column, values=places[column.codes], categories=tuple(compress(column.categories, shared)))


def without_unique_classes(rulebase: Rulebase, data: Dataset, objective: Objective, kept: Rulebase) -> Rulebase:
    """The rulebase without the classes of its target that one case alone has, unless a rule concludes them."""
    target = rulebase.declared.get(objective.target)
    if len(data) <= TINY_TABLE or not objective.classes or target is None or target.name in kept.declared:
        return rulebase
    assert isinstance(target, Output)
    concluded = {rule.conclusion for rule in rulebase.rules_for[target.name]}
    shared = compress(objective.classes, _is_shared(data.outcome.astype(int), data.groups, len(objective.classes)))
    named = {*map(Constant, shared), *concluded}
    classes = tuple(name for name in target.categories if Constant(name) in named)
    if len(classes) < 2:  # the other class is the question itself
        return rulebase
    outputs = (replace(each, categories=classes) if each is target else each for each in rulebase.outputs)
    return replace(rulebase, outputs=tuple(outputs))


def fewest_cases(data: Dataset, objective: Objective, options: Options) -> int:
    """The fewest cases that a selected rule must decide. The mean of one row would be that person's number."""
    return 2 if options.selects and not objective.classes and len(data) > TINY_TABLE else 0
