"""Three-valued logic on whole columns."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.batch.columns import Column, Numbers
from rulegen.batch.rows import Floats, Positions, Rows, Truths, distinct, include, pack, positions_of, union, unpack
from rulegen.engine.index import as_interval, as_member
from rulegen.engine.logic import CALCULATE, COMPARE, Facts, as_fact, fault_text, is_settled
from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Compare,
    Condition,
    Constant,
    Expression,
    IsMissing,
    Member,
    Name,
    Negative,
    Node,
    Not,
    Or,
    names_in,
)


def both(first: Truths, second: Truths) -> Truths:
    return Truths(first.true & second.true, first.false | second.false)


def either(first: Truths, second: Truths) -> Truths:
    return Truths(first.true | second.true, first.false & second.false)


class TableFacts:
    """A column for each name so far, and the truth of conditions on them.

    Arithmetic on an output with several possible numbers is left to `facts_of`, which works out a single row. It is
    asked about one row from each group that must come out alike.
    """

    def __init__(
        self, height: int, columns: dict[str, Column], invalid: Mapping[str, Rows], facts_of: Callable[[int], Facts]
    ) -> None:
        self.height, self.columns, self.invalid, self._facts_of = height, columns, invalid, facts_of
        self.everyone = pack(np.ones(height, np.bool_))
        self.faults: dict[str, Rows] = {}  # of the arithmetic done since this was last emptied
        self._any_several = False

    def add(self, name: str, column: Column) -> None:
        self.columns[name] = column
        self._any_several |= isinstance(column, Numbers) and column.several is not None

    def all_of(self, conditions: tuple[Condition, ...]) -> Truths:
        if not conditions:
            return Truths(self.everyone, np.zeros_like(self.everyone))
        return reduce(both, map(self.truths, conditions))

    def truths(self, condition: Condition) -> Truths:
        if isinstance(condition, And):
            return self.all_of(condition.parts)
        if isinstance(condition, Or):
            return reduce(either, map(self.truths, condition.parts))
        if isinstance(condition, Not):
            return Truths(*reversed(self.truths(condition.part)))
        truths = self._test(condition)
        if (several := self.several(condition)) is None:
            return truths
        found = np.full(self.height, np.nan)
        self._ask(condition, several, found, lambda facts: facts.truth(condition))
        return Truths(truths.true | pack(found == 1), truths.false | pack(found == 0))

    def _test(self, test: Compare | Between | Member | IsMissing) -> Truths:
        if found := as_interval(test):
            return self.numbers(found[0]).within(found[1])
        if member := as_member(test):
            column = self.columns[member.name]
            assert not isinstance(column, Numbers)
            return _negated(column.among(member.values), member.negated)
        match test:
            case Between():
                return both(*map(self._test, test.sides))
            case IsMissing(name, negated):
                known = self.columns[name].known
                return _negated(Truths(self.everyone & ~known & ~self.invalid[name], known), negated)
            case Member(name, values, negated):
                known = self.columns[name].known
                true = pack(np.isin(self.numbers(name).values, np.array(list(map(as_fact, values)))))
                return _negated(Truths(true, known ^ true), negated)
            case Compare():
                left, right = self.values(test.left), self.values(test.right)
                known = pack((left == left) & (right == right))
                true = known & pack(COMPARE[test.comparator](left, right))
                return Truths(true, known ^ true)

    def values(self, expression: Expression) -> Floats:
        """NaN in the rows where there is no value, or more than one."""
        match expression:
            case Name(name):
                return self.numbers(name).values
            case Constant(value):
                return np.broadcast_to(np.float64(as_fact(value)), self.height)
            case Negative(operand):
                return 0.0 - self.values(operand)
            case Arithmetic():
                return self._calculate(expression)

    def _calculate(self, node: Arithmetic) -> Floats:
        left, right = self.values(node.left), self.values(node.right)
        with np.errstate(all="ignore"):
            result: Floats = CALCULATE[node.operator](left, right) + 0.0
        by_zero = (right == 0) if node.operator == "/" else np.zeros(self.height, np.bool_)
        too_large = np.isinf(result)
        for flags, text in (by_zero, fault_text(node, True)), (too_large & ~by_zero, fault_text(node, False)):
            if flags.any():
                include(self.faults, text, pack(flags))
        result[too_large] = np.nan
        if (several := self.several(node)) is not None:
            self._ask(node, several, result, lambda facts: _only(facts.values(node)))
        return result

    def numbers(self, name: str) -> Numbers:
        column = self.columns[name]
        assert isinstance(column, Numbers)
        return column

    def several(self, node: Node) -> Rows | None:
        """The rows, if any, in which a node reads a number that has several possible values."""
        if not self._any_several:
            return None
        columns = (self.columns[name] for name in names_in(node))
        found = [each.several for each in columns if isinstance(each, Numbers) and each.several is not None]
        return union(found, self.everyone) if found else None

    def keys(self, *nodes: Node) -> dict[object, NDArray[Any]]:
        """Rows that agree in all of these give the nodes the same possible values."""
        columns = {name: self.numbers(name) for name in names_in(*nodes)}
        parts = ({name: each.values} if each.several is None else each.keys for name, each in columns.items())
        return {label: key for part in parts for label, key in part.items()}

    def _ask(self, node: Node, rows: Rows, into: Floats, question: Callable[[Facts], object]) -> None:
        positions = positions_of(rows, self.height)
        firsts, groups = distinct(pl.DataFrame([self._at(key, positions) for key in self.keys(node).values()]))
        replies = [question(self._facts_of(row)) for row in positions[firsts].tolist()]
        into[positions] = np.array(replies, np.float64)[groups]

    def _at(self, key: NDArray[Any], positions: Positions) -> pl.Series:
        return pl.Series((unpack(key, self.height) if key.dtype == np.uint64 else key)[positions])


def _negated(truths: Truths, negated: bool) -> Truths:
    return Truths(truths.false, truths.true) if negated else truths


def _only(values: set[Any]) -> object:
    return next(iter(values)) if is_settled(values) else None
