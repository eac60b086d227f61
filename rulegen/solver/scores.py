"""A sum with few enough totals, as a score: a list of items that each add fixed points where their conditions hold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from rulegen.engine.blocks import MOST_STEPS, Bands, Block
from rulegen.engine.bounds import Bounds
from rulegen.engine.spacing import as_fraction, common_divisor
from rulegen.model import Comparator, Compare, Condition, Constant, Expression, Output, Rule, Steps
from rulegen.solver.terms import WHOLE, Terms

MOST_TOTALS = 200_000


class ScoreItem(NamedTuple):
    conditions: tuple[Condition, ...]
    points: Fraction


class _NoScoreError(Exception):
    """An amount can be any of too many numbers."""


@dataclass(frozen=True)
class Score:
    """A sum's items and its totals, which are numbered from 1 to `size`, begin at `lowest` and lie a `spacing` apart.

    Steps without end are counted only so far. So a total that is not among the `exact` ones also stands for all that
    lie further out.
    """

    items: tuple[ScoreItem, ...]
    lowest: Fraction
    spacing: Fraction
    size: int
    exact: range
    least: float
    banded: Mapping[Bands, Sequence[ScoreItem]]  # the items that come from each of the sum's bands

    def bounds(self, first: int, last: int) -> Bounds:
        low = self._total(first) if first >= self.exact.start else -math.inf
        high = self._total(last) if last < self.exact.stop else math.inf
        return Bounds(max(low, self.least), max(high, self.least))

    def _total(self, position: int) -> float:
        return float(self.lowest + (position - 1) * self.spacing)


def as_score(
    output: Output, rules: tuple[Rule, ...], blocks: Sequence[Block], terms: Terms, limits: Mapping[str, Bounds]
) -> Score | None:
    """The sum as a score, or None if its totals are too many to tell apart. `limits` says where each name lies."""
    amounts = [terms.bounds(rule.amount, limits) for rule in rules]
    try:
        items_of = {
            id(rule): [item for item in _items(rule, amount, terms) if item.points]
            for rule, amount in zip(rules, amounts, strict=True)
        }
    except _NoScoreError:
        return None
    items = [item for rule in rules for item in items_of[id(rule)]]
    conditional = tuple(item for item in items if item.conditions)
    lowest = lowest_total(items)
    spacing = terms.spacings.get(output.name) or common_divisor([item.points for item in conditional]) or WHOLE
    size = 1 + sum(abs(item.points) // spacing for item in conditional)
    rises = any(amount.high == math.inf for amount in amounts)
    falls = any(amount.low == -math.inf for amount in amounts)
    if size > MOST_TOTALS or abs(lowest) + size * spacing >= 2**53 or (rises and falls):
        return None
    exact = range(size - MOST_STEPS + 1 if falls else 1, MOST_STEPS + 1 if rises else size + 1)
    least = -math.inf if output.least is None else output.least
    all_bands = (bands for block in blocks for bands in block.bands)
    banded = {bands: [item for rule in bands.rules for item in items_of[id(rule)]] for bands in all_bands}
    return Score(conditional, lowest, spacing, size, exact, least, banded)


def lowest_total(items: Sequence[ScoreItem]) -> Fraction:
    """What the items add if all those that lower the total apply, and none of those that may raise it."""
    return sum((item.points for item in items if item.points < 0 or not item.conditions), Fraction(0))


def _items(rule: Rule, limits: Bounds, terms: Terms) -> Iterator[ScoreItem]:
    """A rule as items with fixed points: one for each step, if its amount varies within its `limits`."""
    amount = rule.amount
    low, high, may_fail = limits
    if may_fail:
        raise _NoScoreError
    if low == high:
        yield ScoreItem(rule.conditions, as_fraction(low))
    elif isinstance(amount, Steps):
        count = max(-low, high) / abs(amount.amount)
        step = as_fraction(amount.step) if amount.direction == "over" else -as_fraction(amount.step)
        counted = MOST_STEPS if count == math.inf else count
        for reached in _steps(amount.subject, as_fraction(amount.start), step, counted):
            yield ScoreItem((*rule.conditions, reached), as_fraction(amount.amount))
    elif spacing := terms.spacing(amount):
        for step, end in (spacing, high), (-spacing, low):
            for reached in _steps(amount, Fraction(0), step, end / step):
                yield ScoreItem((*rule.conditions, reached), step)
    else:
        raise _NoScoreError


def _steps(subject: Expression, start: Fraction, step: Fraction, count: float) -> list[Compare]:
    """The conditions that the subject lies at least one step from the start, at least two, and so on."""
    if not abs(count) <= MOST_STEPS:
        raise _NoScoreError
    comparator: Comparator = ">=" if step > 0 else "<="
    return [Compare(subject, comparator, Constant(float(start + taken * step))) for taken in range(1, round(count) + 1)]
