"""Three-valued logic on whole columns."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np

from rulegen.engine.case.facts import Facts
from rulegen.engine.fixed_tests import FixedTest, as_interval, as_member, boundary_values, tested_name
from rulegen.engine.logic import COMPARE, as_fact, text_test
from rulegen.engine.spacing import spacings
from rulegen.engine.splits import Split
from rulegen.engine.table.columns import CategoryColumn, ConclusionColumn, NumberColumn, SetColumn
from rulegen.engine.table.numbers import TableNumbers
from rulegen.engine.table.rows import Rows, Truths, both, either, in_only_one, include, pack, union
from rulegen.model import (
    And,
    Between,
    Compare,
    Condition,
    Has,
    Holds,
    IsMissing,
    Let,
    Member,
    Name,
    Node,
    Not,
    Or,
    Rulebase,
    Same,
    TextTest,
    children,
)

SplitTruths = tuple[bool | None, ...]  # the truth of each of a split's tests
Supposed = dict[Condition, Truths]  # tests whose truths are taken as given


class TableFacts(TableNumbers):
    """The truth of conditions on the columns. `invalid` holds each input's rows that have an unusable value."""

    def __init__(
        self, rulebase: Rulebase, height: int, facts_of: Callable[[int], Facts], invalid: Mapping[str, Rows]
    ) -> None:
        super().__init__(rulebase, height, facts_of)
        self.invalid = invalid
        self.named: dict[str, Truths] = {}  # the conditions that lets name

    @cached_property
    def _spacings(self) -> dict[str, Fraction]:
        return spacings(self.rulebase)

    def work_out(self, let: Let) -> None:
        if isinstance(let.expression, Condition):
            self.named[let.name] = self.truths(let.expression)
        else:
            self.add(let.name, self.evaluate(let.expression))

    def take_from(self, other: "TableFacts", let: str) -> None:
        if let in other.named:
            self.named[let] = other.named[let]
        else:
            self.add(let, other.columns[let])

    def all_of(self, conditions: Iterable[Condition], supposed: Supposed | None = None) -> Truths:
        parts = [self.truths(condition, supposed) for condition in conditions]
        return reduce(both, parts) if parts else Truths(self.everyone, np.zeros_like(self.everyone))

    def truths(self, condition: Condition, supposed: Supposed | None = None) -> Truths:
        if supposed and condition in supposed:
            return supposed[condition]
        match condition:
            case Compare() | Between() | Member():
                return self._on_values(condition)
            case And(parts):
                return self.all_of(parts, supposed)
            case Or(parts):
                return reduce(either, (self.truths(part, supposed) for part in parts))
            case Not(part):
                return self.truths(part, supposed).negated()
            case Holds(name):
                return self.named[name]
            case IsMissing(name, negated):
                return Truths(self.blank_and_invalid(name)[0], self._given(name)).negated(negated)
            case Same(left, right, negated):
                return self._same(left.name, right.name).negated(negated)
        column = self.columns[condition.name]
        if isinstance(condition, Has):
            assert isinstance(column, CategoryColumn | SetColumn)
            return column.has(condition.value)
        assert isinstance(condition, TextTest) and isinstance(column, CategoryColumn)
        return column.meeting(text_test(condition))

    def blank_and_invalid(self, name: str) -> tuple[Rows, Rows]:
        """The rows in which an input, or a let on inputs, is missing; and those in which it is invalid."""
        invalid = self.invalid.get(name, np.zeros_like(self.everyone))
        return self.everyone & ~self._given(name) & ~invalid, invalid

    def categories(self, name: str) -> CategoryColumn | ConclusionColumn:
        column = self.columns[name]
        assert isinstance(column, CategoryColumn | ConclusionColumn)
        return column

    def _on_values(self, test: FixedTest) -> Truths:
        if (found := as_interval(test)) and (column := self.numbers(found[0])).open is None:
            return column.within(found[1])  # as nearly every test of a large rulebase is
        if member := as_member(test):
            return self.categories(member.name).among(member.values).negated(member.negated)
        name = tested_name(test)
        sides = [self.numbers(name)] if name else list(map(self._side, children(test)))
        truths = self._on_single_numbers(test, sides)
        open_rows = [each.open for each in sides if each.open is not None]
        if not open_rows:
            return truths
        if name:
            truths = _merged(truths, self._on_bounds(name, test))
        left = sides[0].intricate if name else union(open_rows, self.everyone)
        if not left.any():
            return truths
        asked = self.ask(test, sides, left, lambda facts: facts.truth(test))
        replies = asked.put(asked.replies, np.full(self.height, np.nan))
        return _merged(truths, Truths(pack(replies == 1), pack(replies == 0)))

    def _on_bounds(self, name: str, test: FixedTest) -> Truths:
        split = Split(name, (test,), boundary_values([test], self._spacings.get(name)))
        cells = rows_by_cell(split, self.numbers(name))
        passing, failing = (cells.get((truth,), np.zeros_like(self.everyone)) for truth in (True, False))
        return Truths(passing & ~failing, failing & ~passing)

    def _on_single_numbers(self, test: FixedTest, sides: list[NumberColumn]) -> Truths:
        if found := as_interval(test):
            return sides[0].within(found[1])
        if isinstance(test, Member):
            true = pack(np.isin(sides[0].values, np.array(list(map(as_fact, test.values)))))
            return Truths(true, sides[0].known ^ true).negated(test.negated)
        if len(sides) == 1:
            sides = list(map(self._side, children(test)))
        if isinstance(test, Compare):
            return _compared(sides[0], test.comparator, sides[1])
        low, subject, high = sides
        return both(_compared(low, test.low_comparator, subject), _compared(subject, test.high_comparator, high))

    def _side(self, node: Node) -> NumberColumn:
        return self.numbers(node.name) if isinstance(node, Name) else self.evaluate(node)

    def _given(self, name: str) -> Rows:
        """The rows that have a value, or a laboratory's limit."""
        column = self.columns[name]
        limits = column.open if isinstance(column, NumberColumn) else None
        return column.known if limits is None else column.known | limits

    def _same(self, left: str, right: str) -> Truths:
        """Where two categories are surely the same, and surely differ. "No conclusion" does not even equal itself."""
        first = self.categories(left).possible
        second = self.categories(right).possible
        given = union(first.values(), self.everyone) & union(second.values(), self.everyone)
        may_agree = union((first[value] & second[value] for value in first.keys() & second.keys() - {None}), given)
        if left == right:
            must_agree = may_agree & ~first.get(None, ~given)
        else:
            must_agree = may_agree & in_only_one(first.values(), given) & in_only_one(second.values(), given)
        return Truths(must_agree, given & ~may_agree)


def rows_by_cell(split: Split, column: NumberColumn) -> dict[SplitTruths, Rows]:
    """The rows whose bounds reach into each cell. A boundary value stands for all up to its neighbours."""
    cells: dict[SplitTruths, Rows] = {}
    marks: list[Any] = [-np.inf, *split.boundary_values, np.inf]
    for before, mark, after in zip(marks, marks[1:], marks[2:], strict=False):
        include(cells, split.cell(mark), pack((column.low < after) & (column.high > before)))
    return cells


def _compared(left: NumberColumn, comparator: str, right: NumberColumn) -> Truths:
    known = left.known & right.known
    true = known & pack(COMPARE[comparator](left.values, right.values))
    return Truths(true, known ^ true)


def _merged(first: Truths, second: Truths) -> Truths:
    """What either of two sources knows of one test."""
    return Truths(first.true | second.true, first.false | second.false)
