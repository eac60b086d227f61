"""A short way to the total of a card or a linear formula, for a case with a plain, valid value for each of its inputs.

Each item has a bit, and one look-up for each input clears the bits of the items that its value rules out. The total is
worked out in whole units of its last decimal place, which is exact, and so is just what arithmetic on paper gives.
"""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, compress
from operator import itemgetter, mul, xor
from typing import Any, NamedTuple

from rulegen.engine.arithmetic import DIGITS, ROUNDER
from rulegen.engine.blocks import fixed_items, step_edges
from rulegen.engine.cells import Cells, are_fixed, runs_of_ones, tests_in
from rulegen.engine.spacing import as_fraction
from rulegen.model import (
    Arithmetic,
    Between,
    Call,
    Constant,
    Input,
    Member,
    Name,
    Negative,
    Node,
    Not,
    Or,
    Output,
    Rule,
    Rulebase,
    Steps,
    names_in,
)
from rulegen.model.expressions import conjuncts
from rulegen.values.reading import Reader

MOST_ITEMS = 2000
MOST_UNITS = 10**DIGITS  # beyond which arithmetic on paper is no longer exact
INPUT_UNITS = 10**4  # in 1; a formula takes the long way for an input with more decimal places
NEAR_A_STEP = 1e-12  # of an item's greatest number; so near a step, rounding decides whether it is reached
AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


class UnsuitedError(Exception):
    """The sum is neither a card nor a linear formula."""


class Factor(NamedTuple):
    """An input, clipped to two limits."""

    name: str
    low: float = -math.inf
    high: float = math.inf


class QuickItem(NamedTuple):
    """An item that adds `constant + slope * factor` if all its conditions hold or, if `is_negated`, unless they do."""

    conditions: dict[str, list[Node]]  # by input
    is_negated: bool
    constant: Fraction
    slope: Fraction = Fraction(0)
    factor: Factor | None = None


class QuickSum:
    """Totals a sum by masks. The lowest bits are the items with a factor, and the highest says that the case suits."""

    def __init__(self, rulebase: Rulebase, output: Output, readers: dict[str, Reader]) -> None:
        rules = rulebase.rules_for[output.name]
        items = sorted((each for rule in rules for each in _items(rulebase, rule)), key=lambda a: not a.factor)
        if len(items) > MOST_ITEMS:
            raise UnsuitedError
        self._least = -math.inf if output.least is None else float(output.least)
        self._everything = (2 << len(items)) - 1
        self._negated = sum(each.is_negated << bit for bit, each in enumerate(items))
        self._numbers: list[tuple[str, list[float], list[int]]] = []
        self._categories: list[tuple[str, dict[str, int]]] = []
        for name in rulebase.behind(output.name).intersection(readers):
            tests = [*(each.conditions.get(name, []) for each in items), _is_plain(readers[name], rules)]
            self._add_lookup(rulebase, name, tests)
        self._count_in_units(items)

    def _add_lookup(self, rulebase: Rulebase, name: str, tests: list[list[Node]]) -> None:
        """Find the bits that each cell of an input leaves set, given the conditions on it for each bit."""
        cells = Cells(rulebase, name, (condition for conditions in tests for condition in conditions), None)
        flips = [0] * (cells.count + 1)
        for bit, conditions in enumerate(tests):
            for first, end in runs_of_ones(cells.meeting(conditions)):
                flips[first] ^= 1 << bit
                flips[end] ^= 1 << bit
        masks = [mask if mask >> len(tests) - 1 else 0 for mask in accumulate(flips[:-1], xor)]
        if cells.categories:
            self._categories.append((name, dict(zip(cells.categories, masks, strict=True))))
        else:
            self._numbers.append((name, cells.starts[1:], masks))

    def _count_in_units(self, items: list[QuickItem]) -> None:
        linear = [each for each in items if each.factor]
        numbers = [number for each in items for number in (each.constant, each.slope / INPUT_UNITS)]
        self._units = next((10**n for n in range(DIGITS) if all(10**n % each.denominator == 0 for each in numbers)), 0)
        room = MOST_UNITS - sum(abs(each.constant) for each in items) * self._units
        if not self._units or room <= 0:
            raise UnsuitedError
        self._factors = list(dict.fromkeys(each.factor for each in linear if each.factor))
        self._slopes = [float(each.slope * self._units / INPUT_UNITS) for each in linear]
        self._constants = [float(each.constant * self._units) for each in linear]
        self._largest_factor = float(room) / (sum(map(abs, self._slopes)) + 1)
        # With a place to spare, since `itemgetter` gives no tuple for just one.
        self._by_item = itemgetter(*(self._factors.index(each.factor) for each in linear if each.factor), 0, 0)
        bits_by_points: dict[float, int] = defaultdict(int)
        for bit, each in enumerate(items[len(linear) :], len(linear)):
            bits_by_points[float(each.constant * self._units)] |= 1 << bit
        self._points = list(bits_by_points.items())

    def total(self, case: dict[str, Any]) -> float | None:
        """The case's total, or None if it must take the long way."""
        get = case.get
        applying = self._everything
        value: Any
        for name, starts, masks in self._numbers:
            value = get(name)
            if type(value) is not float and type(value) is not int:
                return None
            applying &= masks[bisect(starts, value)]
        for name, by_category in self._categories:
            value = get(name)
            if type(value) is not str or value not in by_category:
                return None
            applying &= by_category[value]
        if not applying:
            return None
        applying ^= self._negated
        units = self._linear_part(case, applying) if self._factors else 0.0
        if units is None:
            return None
        for points, bits in self._points:
            units += points * (applying & bits).bit_count()
        total = units / self._units
        return total if total > self._least else self._least

    def _linear_part(self, case: dict[str, Any], applying: int) -> float | None:
        """What the items with a factor add, in units, or None if an input has too many digits."""
        largest = self._largest_factor
        factors = []
        for name, low, high in self._factors:
            value = case[name]
            value = low if value < low else high if value > high else value
            units = value * INPUT_UNITS + ROUNDER - ROUNDER
            if units / INPUT_UNITS != value or not -largest < units < largest:
                return None
            factors.append(units)
        flags = f"{applying:b}".encode().translate(AS_FLAGS)[::-1]
        products: map[float] = map(mul, self._slopes, self._by_item(factors))
        return sum(compress(products, flags), sum(compress(self._constants, flags), 0.0))


def _items(rulebase: Rulebase, rule: Rule) -> list[QuickItem]:
    if (fixed := fixed_items(rule)) is not None:
        return [QuickItem(*_by_input(rulebase, conditions), points) for conditions, points in fixed]
    slope, factor, shift = _linear(rule.amount)
    if not _is_input(rulebase, factor.name) or (shift * INPUT_UNITS).denominator > 1:
        raise UnsuitedError
    return [QuickItem(*_by_input(rulebase, rule.conditions), slope * shift, slope, factor)]


def _by_input(rulebase: Rulebase, conditions: Sequence[Any]) -> tuple[dict[str, list[Node]], bool]:
    """Conditions on one input each, and whether they are negated: `a or b` holds unless `not a` and `not b` do."""
    is_negated = len(conditions) == 1 and isinstance(conditions[0], Or)
    required = map(Not, conditions[0].parts) if is_negated else conjuncts(conditions)
    by_input: dict[str, list[Node]] = defaultdict(list)
    for condition in required:
        tests = list(tests_in(rulebase, [condition]))
        names = names_in(*tests)
        if len(names) != 1 or not _is_input(rulebase, names[0]) or not are_fixed(tests):
            raise UnsuitedError
        by_input[names[0]].append(condition)
    return by_input, is_negated


def _is_input(rulebase: Rulebase, name: str) -> bool:
    return isinstance(rulebase.declared[name], Input) and rulebase.kinds[name] in ("number", "category")


def _linear(amount: Node) -> tuple[Fraction, Factor, Fraction]:
    """An amount as `slope * (factor + shift)`."""
    match amount:
        case Negative(operand):
            slope, factor, shift = _linear(operand)
            return -slope, factor, shift
        case Arithmetic(Constant(float() as number), "*", shifted):
            return as_fraction(number), *_shifted(shifted)
    return Fraction(1), *_shifted(amount)


def _shifted(node: Node) -> tuple[Factor, Fraction]:
    shift = Fraction(0)
    match node:
        case Arithmetic(inner, "+" | "-" as sign, Constant(float() as number)):
            node, shift = inner, as_fraction(number if sign == "+" else -number)
    match node:
        case Name(name):
            return Factor(name), shift
        case Call("clip", (Name(name), Constant(float() as low), Constant(float() as high))) if low <= high:
            return Factor(name, low, high), shift
    raise UnsuitedError


def _is_plain(reader: Reader, rules: Sequence[Rule]) -> list[Node]:
    """The conditions that a number is in range, is no marker of a blank, and does not lie a hair short of a step."""
    declared = reader.declared
    if declared.kind != "number":
        return []
    subject = Name(declared.name)
    ranges = (-float(MOST_UNITS), float(MOST_UNITS)), *filter(None, [declared.range])
    conditions: list[Node] = [Between(Constant(low), "<=", subject, "<=", Constant(high)) for low, high in ranges]
    conditions += [Member(declared.name, (marker,), negated=True) for marker in reader.markers.numbers]
    for rule in rules:
        if isinstance(item := rule.amount, Steps) and item.subject == subject:
            hair = NEAR_A_STEP * max(abs(item.start), abs(item.limit or 0)) * (1 if item.direction == "over" else -1)
            for edge in step_edges(item):
                low, high = map(Constant, sorted([edge - hair, edge]))
                conditions.append(Not(Between(low, "<", subject, "<", high)))
    return conditions
