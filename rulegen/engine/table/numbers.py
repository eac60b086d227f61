"""The value of an expression in every row of a table."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.bounds import hull
from rulegen.engine.case.facts import Facts
from rulegen.engine.case.state import as_bounds
from rulegen.engine.functions import FUNCTIONS, steps_beside
from rulegen.engine.logic import as_fact, fault_text, is_outside_domain, only
from rulegen.engine.table import arithmetic
from rulegen.engine.table.columns import Column, NumberColumn, Thresholds
from rulegen.engine.table.rows import (
    Flags,
    Floats,
    Positions,
    Rows,
    distinct,
    include,
    pack,
    positions_of,
    union,
    unpack,
)
from rulegen.model import (
    Arithmetic,
    Call,
    Constant,
    Expression,
    Let,
    Member,
    Name,
    Negative,
    Node,
    Rulebase,
    Steps,
    children,
    kind_of,
    walk,
)
from rulegen.values.reading import day_of

MOST_BOUNDED = 3  # operands of one step, since each doubles its corners
Calculated = Negative | Arithmetic | Call | Steps


class Replies(NamedTuple):
    """The row at `positions[i]` gets `replies[groups[i]]`."""

    positions: Positions
    groups: Positions
    replies: list[Any]

    def put(self, found: Iterable[Any], column: NDArray[Any]) -> NDArray[Any]:
        """The column, with what was found from each reply in the rows that got it. None is NaN."""
        column = column.copy()
        column[self.positions] = np.array(list(found), column.dtype)[self.groups]
        return column


class TableNumbers:
    """A column for each name so far, and calculations on them.

    Single numbers and bounds are calculated a column at a time. A row that is intricate (see `NumberColumn`) is left to
    `facts_of`, which works it out as a single case. That is asked about one row from each group that must be alike.
    """

    def __init__(self, rulebase: Rulebase, height: int, facts_of: Callable[[int], Facts]) -> None:
        self.rulebase = rulebase
        self.height = height
        self.everyone = pack(np.ones(height, np.bool_))
        self.columns: dict[str, Column] = {}
        self.days: dict[str, Floats] = {}  # of the times that years are counted by
        self.faults: dict[str, Rows] = {}  # of the calculations done since this was last emptied
        self._facts_of = facts_of
        self._lets: dict[str, Counter[str]] = {}  # how often each reads each input and output
        self._adding: dict[Expression, Rows] = {}
        self._open: set[str] = set()  # the inputs and outputs that are open in any row

    def add(self, name: str, column: Column) -> None:
        self.columns[name] = column
        if isinstance(let := self.rulebase.declared[name], Let):
            self._lets[name] = self._reads(let.expression)
        elif isinstance(column, NumberColumn) and column.open is not None:
            self._open.add(name)

    def numbers(self, name: str) -> NumberColumn:
        column = self.columns[name]
        assert isinstance(column, NumberColumn)
        return column

    def evaluate(self, node: Node) -> NumberColumn:
        if isinstance(node, Constant):
            values = np.broadcast_to(np.array(as_fact(node.value), np.float64), self.height)
            return NumberColumn(lambda: values, self.everyone, Thresholds(values))
        if isinstance(node, Name):
            column = self.numbers(node.name)
            return column.as_operand or column
        assert isinstance(node, Calculated)
        counts_years = isinstance(node, Call) and node.function == "years_between"
        operands = list(map(self._by_the_calendar if counts_years else self.evaluate, children(node)))
        if isinstance(node, Steps) and isinstance(node.subject, Name) and self.numbers(node.subject.name).as_operand:
            result = _steps_at_limits(node, self.numbers(node.subject.name).values, operands[0].values)
        elif all(each.open is None for each in operands):
            result = NumberColumn.of(self._calculated(node, [each.values for each in operands]))
        else:
            result = self._on_open_operands(node, operands)
        if isinstance(node, Arithmetic | Call):
            self._note_faults(node, operands, result)
        return result

    def amount(self, node: Expression) -> NumberColumn:
        """What a rule of a sum adds. The rows that it is `adding` to are kept, as evidence is counted from them."""
        column = self.evaluate(node)
        self._adding[node] = pack(np.abs(column.values) > 0) if isinstance(node, Steps) else column.known
        return column

    def adding(self, node: Expression) -> Rows:
        """The rows in which an amount is known or, for a stepped item, gives a step."""
        if node not in self._adding:
            self.amount(node)
        return self._adding[node]

    def _by_the_calendar(self, node: Any) -> NumberColumn:
        """A node's column, with each time moved to the midnight of its own day."""
        column = self.evaluate(node)
        if (time := self.rulebase.time_behind(node)) is None:
            return column
        days = self.days[time.name] if isinstance(time, Name) else self.evaluate(Constant(day_of(time.value))).values
        return NumberColumn.of(np.where(unpack(column.known, self.height), arithmetic.midnight(days), np.nan))

    def ends(self, node: Expression, column: NumberColumn) -> tuple[Floats, Floats]:
        """The least and the greatest number in each row of an expression's column: NaN where it may be missing."""
        if not column.intricate.any():
            return column.low, column.high
        asked = self.ask(Constant(0.0), [column], column.intricate, lambda facts: _extent(facts.values(node)))
        lows, highs = zip(*asked.replies, strict=True)
        return asked.put(lows, column.low), asked.put(highs, column.high)

    def _on_open_operands(self, node: Calculated, operands: list[NumberColumn]) -> NumberColumn:
        low, high = self._at_corners(node, operands)
        any_open = union((each.open for each in operands if each.open is not None), self.everyone)
        intricate = any_open & pack(np.isnan(low))
        for operand in operands:  # a missing one settles the matter
            intricate &= operand.known if operand.open is None else operand.known | operand.open
        if not intricate.any():
            return NumberColumn.between(low, high)
        asked = self.ask(node, operands, intricate, lambda facts: facts.values(node))
        label_of = {possible: label for label, possible in enumerate(asked.replies, 1)}
        labels = asked.put(map(label_of.get, asked.replies), np.zeros(self.height, np.uint32))
        singles = list(map(only, asked.replies))
        low, high = asked.put(singles, low), asked.put(singles, high)
        return NumberColumn.between(low, high, intricate & pack(np.isnan(low)), (labels,))

    def _at_corners(self, node: Calculated, operands: list[NumberColumn]) -> tuple[Floats, Floats]:
        """A step's bounds from its results at its operands' ends; NaN where it may not just rise or fall with each."""
        ends = [each.bounds or (each.values,) for each in operands]
        is_bounded = np.logical_and.reduce([np.isfinite(end) for each in ends for end in each])
        if sum(len(each) > 1 for each in ends) > MOST_BOUNDED:
            ends = [(each.values,) for each in operands]
        corners = [self._calculated(node, list(corner)) for corner in product(*ends)]
        low, high = reduce(np.minimum, corners), reduce(np.maximum, corners)
        is_sound = is_bounded & ~_may_turn(node, operands)
        return np.where(is_sound, low, np.nan), np.where(is_sound, high, np.nan)

    def ask(
        self, node: Node, operands: Iterable[NumberColumn], rows: Rows, question: Callable[[Facts], Any]
    ) -> Replies:
        """The one-case engine's reply to a question about a node, asked once for all rows with equal operands.

        Where the node reads an undecided number twice, the rows of a group must agree in every name that it reads.
        """
        reads = self._reads(node)
        if any(reads[name] > 1 for name in self._open):
            operands = map(self.numbers, reads)
        positions = positions_of(rows, self.height)
        keys = [self._at(key, positions) for each in operands for key in (each.low, each.high, *each.keys)]
        firsts, groups = distinct(pl.DataFrame(keys))
        return Replies(positions, groups, [question(self._facts_of(row)) for row in positions[firsts].tolist()])

    def _calculated(self, node: Calculated, operands: list[Floats]) -> Floats:
        match node:
            case Negative():
                return 0.0 - operands[0]
            case Arithmetic():
                return arithmetic.OPERATIONS[node.operator](*operands)
            case Steps():
                return arithmetic.steps(node, *operands)
        if FUNCTIONS[node.function].takes_times:
            are_dates = (kind_of(argument, self.rulebase.kinds) == "date" for argument in node.arguments)
            operands = [
                arithmetic.midnight(each) if is_date else each
                for each, is_date in zip(operands, are_dates, strict=True)
            ]
        return arithmetic.CALLS[node.function](*operands)

    def _note_faults(self, node: Arithmetic | Call, operands: list[NumberColumn], result: NumberColumn) -> None:
        """Add to `faults` the rows in which a step divides by zero, or has no result though its operands are known."""
        failed = ~result.known
        for operand in operands:
            failed &= operand.known
        if isinstance(node, Arithmetic) and node.operator == "/":
            by_zero = pack(operands[1].values == 0)
            include(self.faults, fault_text(node, outside_domain=True), by_zero)
            failed &= ~by_zero
        if not failed.any():
            return
        positions = positions_of(failed, self.height)
        arguments = [each.values[positions] for each in operands]
        causes = arithmetic.each_distinct(lambda *numbers: is_outside_domain(node, numbers), *arguments)
        for outside_domain in False, True:
            flags = np.zeros(self.height, np.bool_)
            flags[positions] = causes == outside_domain
            include(self.faults, fault_text(node, outside_domain), pack(flags))

    def _reads(self, node: Node) -> Counter[str]:
        reads: Counter[str] = Counter()
        for name in (each.name for each in walk(node) if isinstance(each, Name | Member)):
            reads.update(self._lets.get(name, [name]))
        return reads

    def _at(self, key: NDArray[Any], positions: Positions) -> pl.Series:
        return pl.Series((unpack(key, self.height) if key.dtype == np.uint64 else key)[positions])


def _steps_at_limits(item: Steps, compared: Floats, operands: Floats) -> NumberColumn:
    """What a stepped item adds to a guess, which takes `<0.5` as just under 0.5."""
    amounts = arithmetic.steps(item, operands)
    is_beside = (compared < operands) | (compared > operands)
    if is_beside.any():
        amounts[is_beside] = arithmetic.each_distinct(partial(steps_beside, item), compared[is_beside])
    return NumberColumn.of(amounts)


def _may_turn(node: Calculated, operands: list[NumberColumn]) -> Flags:
    """The rows in which an operand's bounds reach zero, where that is where the step turns or fails."""
    match node:
        case Arithmetic(operator="/"):
            turning = operands[1]
        case Call(function="abs"):
            turning = operands[0]
        case Arithmetic(operator="^"):
            base, exponent = operands
            return (base.low <= 0) & ((base.low < base.high) | (exponent.low < exponent.high))
        case _:
            return np.zeros(1, np.bool_)
    return (turning.low <= 0) & (turning.high >= 0) & (turning.low < turning.high)


def _extent(possible: Iterable[Any]) -> tuple[float, float]:
    low, high, may_fail = hull(map(as_bounds, possible))
    return (np.nan, np.nan) if may_fail else (low, high)
