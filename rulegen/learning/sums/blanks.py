"""Blanks that the user has called informative. Such a blank is a finding, so it must leave no total open."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import Array
from rulegen.learning.sums.items import Item, ItemValues
from rulegen.learning.sums.tuning import FEWEST_CASES

Amounts = list[tuple[Item, float]]


def known_tests(columns: list[Column]) -> dict[int, Cut]:
    """The test `is known`, by the place of each column whose blanks are informative."""
    tests = {each.name: Cut(place, True, 0.5) for place, each in enumerate(columns) if each.kind == "presence"}
    return {
        place: tests[each.name] for place, each in enumerate(columns) if each.name in tests and each.kind != "presence"
    }


def with_room_for_blanks(limits: Limits, columns: list[Column]) -> Limits:
    """Less an item for each such input that can be used. To use one takes two rules, and three conditions."""
    inputs = len(set(known_tests(columns).values()))
    rules = limits.rules - min(inputs, np.ceil(limits.rules / 2))
    conditions = limits.conditions - min(inputs, np.ceil(limits.conditions / 3))
    return replace(limits, rules=rules, conditions=conditions)


def with_blanks_decided(
    amounts: Amounts, values: ItemValues, min_cases: int, rounded: Callable[[float], float]
) -> Amounts:
    """Each item on such an input applies only if it `is known`, and one more item gives the blanks their amount.

    Blanks that are too few to have an item stay undecided, or they would count as the value that adds nothing.
    """
    tests = known_tests(values.columns)
    for known in dict.fromkeys(tests.values()):
        own_columns = {place for place, test in tests.items() if test == known}
        is_used = any(own_columns.intersection(item.columns) for item, _ in amounts)
        missing = Item.of_path((known.opposite(),))
        if not is_used or values.support(missing) < max(min_cases, FEWEST_CASES):
            continue
        guarded = [
            (_guarded(item, known) if own_columns.intersection(item.columns) else item, amount)
            for item, amount in amounts
            if item.columns != missing.columns
        ]
        lost = _totals(amounts, values) - _totals(guarded, values)
        blank = values.of(missing)
        for_blanks = rounded(float(lost[blank].mean() - lost[~blank].mean()))
        amounts = [*guarded, (missing, for_blanks)] if for_blanks else guarded
    return amounts


def _guarded(item: Item, known: Cut) -> Item:
    if any(test.column == known.column for test in item.tests):
        return item
    path = (test for test in item.path if test.column != known.column)
    return replace(item, tests=(known, *item.tests), path=(known, *path))


def _totals(amounts: Amounts, values: ItemValues) -> Array:
    """[row]: as the search saw them, where a blank gives an item its mean value."""
    weights = np.array([amount * item.span for item, amount in amounts])
    return np.asarray(weights @ values.matrix([item for item, _ in amounts]))
