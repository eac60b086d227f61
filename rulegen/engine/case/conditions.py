"""Conditions as functions of a case's state, which are true, false or unknown."""

from collections.abc import Callable
from typing import Any

from rulegen.engine.bounds import Bounds
from rulegen.engine.case.calculations import Calculations
from rulegen.engine.case.state import Held, State, as_bounds, possibilities
from rulegen.engine.fixed_tests import FixedTest, as_interval, as_member, boundary_values, passes, samples, tested_name
from rulegen.engine.logic import COMPARE, MISSING, Truth, agreed, all_of, negation, text_test
from rulegen.engine.spacing import spacings
from rulegen.model import (
    And,
    Between,
    Compare,
    Condition,
    Expression,
    Has,
    Holds,
    IsMissing,
    Member,
    Name,
    Not,
    Or,
    Rulebase,
    Same,
    TextTest,
    children,
)

CompiledTest = Callable[[State], Truth]


class Conditions:
    def __init__(self, rulebase: Rulebase, calculations: Calculations) -> None:
        self._calculations = calculations
        self.spacings = spacings(rulebase)
        self._marks: dict[FixedTest, tuple[float, ...]] = {}

    def test(self, condition: Condition) -> CompiledTest:
        match condition:
            case Compare() | Between() | Member():
                if (tested := tested_name(condition)) is not None:
                    return self._fixed(tested, condition)
                assert not isinstance(condition, Member)
                return self._in_each_scenario(condition, self._comparison(condition))
            case And(parts):
                return self.all_of(parts)
            case Or(parts):
                return _joined(list(map(self.test, parts)), decisive=True)
            case Not(part):
                inner = self.test(part)
                return lambda state: negation(inner(state))
            case Holds(name):
                return lambda state: state.values[name]
            case IsMissing(name, negated):
                return lambda state: None if state.is_invalid(name) else (state.values[name] is MISSING) != negated
            case Has(name, value):
                return _of_name(name, lambda members: value in members)
            case TextTest(name):
                return _of_name(name, text_test(condition))
            case Same():
                return self._in_each_scenario(condition, _same(condition))

    def all_of(self, conditions: tuple[Condition, ...]) -> CompiledTest:
        if not conditions:
            return lambda _: True
        tests = list(map(self.test, conditions))
        return tests[0] if len(tests) == 1 else _joined(tests, decisive=False)

    def _fixed(self, name: str, test: FixedTest) -> CompiledTest:
        """The function for a test against constants, with short ways for one stretch of numbers and for categories."""
        if found := as_interval(test):
            low, beyond = found[1]

            def within(state: State) -> Truth:
                value = state.values[name]
                if type(value) is float:
                    return None if value is MISSING else low <= value < beyond
                return self._undecided(state, name, test)

            return within
        if member := as_member(test):
            members = frozenset(member.values)
            negated = member.negated

            def among(state: State) -> Truth:
                value = state.values[name]
                if type(value) is str:
                    return (value in members) != negated
                return None if value is MISSING else self._undecided(state, name, test)

            return among
        return lambda state: self._undecided(state, name, test)

    def _undecided(self, state: State, name: str, test: FixedTest) -> Truth:
        if name in state.supposed:
            return passes(test, state.supposed[name])
        held = state.limits.get(name, state.values[name])
        if held is MISSING or MISSING in (facts := possibilities(held)):
            return None
        marks = self._boundary_values(name, test) if Bounds in map(type, facts) else ()
        return agreed(passes(test, value) for value in samples(facts, marks))

    def _boundary_values(self, name: str, test: FixedTest) -> tuple[float, ...]:
        if test not in self._marks:
            self._marks[test] = boundary_values([test], self.spacings.get(name))
        return self._marks[test]

    def _comparison(self, test: Compare | Between) -> CompiledTest:
        sides = [self._side(side) for side in children(test) if isinstance(side, Expression)]
        combinations = self._calculations.combinations
        if isinstance(test, Between):
            above = test.low_comparator
            below = test.high_comparator
            return lambda state: agreed(
                all_of([_compared(low, above, value), _compared(value, below, high)])
                for low, value, high in combinations(*(side(state) for side in sides))
            )
        left, right = sides
        comparator = test.comparator

        def compare(state: State) -> Truth:
            first = left(state)
            second = right(state)
            if type(first) is type(second) is float:
                return _compared(first, comparator, second)
            return agreed(_compared(a, comparator, b) for a, b in combinations(first, second))

        return compare

    def _side(self, side: Expression) -> Callable[[State], Held]:
        if isinstance(side, Name):
            name = side.name
            return lambda state: state.limits.get(name, state.values[name])
        return self._calculations.part(side)

    def _in_each_scenario(self, condition: Condition, test: CompiledTest) -> CompiledTest:
        scenarios = self._calculations.scenarios(condition)
        return test if scenarios is None else lambda state: agreed(map(test, scenarios(state)))


def _joined(tests: list[CompiledTest], decisive: bool) -> CompiledTest:
    """The function for an `and`, which one false part decides, or for an `or`, which one true part does."""
    otherwise = not decisive

    def joined(state: State) -> Truth:
        result: Truth = otherwise
        for test in tests:
            truth = test(state)
            if truth is decisive:
                return truth
            if truth is None:
                result = None
        return result

    return joined


def _of_name(name: str, meets: Callable[[Any], bool]) -> CompiledTest:
    def test(state: State) -> Truth:
        held = state.values[name]
        return agreed(map(meets, held)) if type(held) is frozenset else None if held is MISSING else meets(held)

    return test


def _same(test: Same) -> CompiledTest:
    """The function that compares two categories. "No conclusion" equals nothing, not even itself."""
    return lambda state: agreed(
        None if MISSING in (left, right) else (left is not None and left == right) != test.negated
        for left in possibilities(state.values[test.left.name])
        for right in possibilities(state.values[test.right.name])
    )


def _compared(left: Any, comparator: str, right: Any) -> Truth:
    """The truth of a comparison of numbers or bounds. It is unknown unless it is the same throughout them."""
    if left is MISSING or right is MISSING:
        return None
    compare = COMPARE[comparator]
    if type(left) is type(right) is float:
        return bool(compare(left, right))
    first = as_bounds(left)
    second = as_bounds(right)
    if comparator in ("=", "!=") and first.low <= second.high and second.low <= first.high:
        return None
    return agreed([compare(first.low, second.high), compare(first.high, second.low)])
