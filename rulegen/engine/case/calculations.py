"""Expressions as functions of a case's state. Each is put together once, from closures."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Any

from rulegen.engine import arithmetic, bounds, functions
from rulegen.engine.bounds import Bounds, hull
from rulegen.engine.case.state import Held, State, as_bounds, from_bounds, gathered, possibilities
from rulegen.engine.logic import MISSING, Fact, as_fact
from rulegen.model import (
    Arithmetic,
    Between,
    Call,
    Compare,
    Constant,
    Expression,
    Member,
    Name,
    Negative,
    Node,
    Rulebase,
    Steps,
    names_in,
    walk,
)
from rulegen.model.expressions import kind_of
from rulegen.values.reading import day_of

Calculation = Callable[[State], Held]

# Past these, the possible values of an undecided number give way to its bounds.
FEW_COMBINATIONS = 256  # where bounds decide all that the values would
MOST_COMBINATIONS = 20_000  # elsewhere; past this an answer may be lost, but none is wrong
MOST_STAIRS = 100  # the steps of an item that are worked out beforehand
MOST_REMEMBERED = 4096  # results of one expression
MOST_SCENARIOS = 256  # the ways to choose the values of outputs that one expression reads twice


class Calculations:
    def __init__(self, rulebase: Rulebase) -> None:
        self._rulebase = rulebase
        self._lets: dict[str, Calculation] = {}
        self._sums = {each.name for each in rulebase.outputs if each.is_sum}
        # How often each name reads each output whose rules may leave it several values.
        self._reads = {each.name: Counter([each.name]) for each in rulebase.outputs if not each.adds}
        for name, expression in rulebase.calculations.items():
            self._lets[name] = self.whole(expression)
            self._reads[name] = self._reads_in(expression)

    def whole(self, expression: Expression) -> Calculation:
        """The function for a whole expression, in which an output that is read twice has the same value both times."""
        calculate = self.part(expression)
        if isinstance(expression, Name):  # the guess holds a limit as a set of one number
            return lambda state: gathered(held) if type(held := calculate(state)) is frozenset else held
        if len(names := names_in(expression)) == 1 and names[0] in self._sums:
            return _remembered(calculate, names[0])
        scenarios = self.scenarios(expression)
        if scenarios is None:
            return calculate
        return lambda state: gathered(
            each for scenario in scenarios(state) for each in possibilities(calculate(scenario))
        )

    def part(self, expression: Expression) -> Calculation:
        match expression:
            case Name(name):
                return lambda state: state.values[name]
            case Constant(value):
                fact = as_fact(value)
                return lambda _: fact
            case Negative(operand):
                return self._arithmetic(Arithmetic(Constant(0.0), "-", operand))
            case Arithmetic():
                return self._arithmetic(expression)
            case Call(name, arguments):
                function = functions.FUNCTIONS[name]
                return self._call(function.value, function.bounds, [self._argument(name, each) for each in arguments])
            case Steps():
                return self._steps(expression)

    def _arithmetic(self, node: Arithmetic) -> Calculation:
        if node.operator == "-" and isinstance(node.right, Constant) and isinstance(node.right.value, float):
            node = Arithmetic(Constant(-node.right.value), "+", node.left)  # the same, and a call less
        step = arithmetic.OPERATIONS[node.operator]
        uncertain = partial(self._uncertain, step, bounds.OPERATIONS[node.operator])
        left = self.part(node.left)
        right = self.part(node.right)
        if isinstance(node.left, Constant):  # as in most terms of a formula, so it is worth a closure of its own
            number: Any = as_fact(node.left.value)
            return lambda state: step(number, held) if type(held := right(state)) is float else uncertain(number, held)
        if isinstance(node.right, Constant):
            number = as_fact(node.right.value)
            return lambda state: step(held, number) if type(held := left(state)) is float else uncertain(held, number)

        def calculate(state: State) -> Held:
            first = left(state)
            second = right(state)
            return step(first, second) if type(first) is type(second) is float else uncertain(first, second)

        return calculate

    def _argument(self, function: str, node: Expression) -> Calculation:
        if function == "years_between" and (time := self._rulebase.time_behind(node)):
            days = self._day(time)
        elif kind_of(node, self._rulebase.kinds) == "date":
            days = self.part(node)
        else:
            return self.part(node)
        return self._call(functions.midnight, functions.midnight_bounds, [days])

    def _day(self, time: Name | Constant) -> Calculation:
        if isinstance(time, Constant):
            return self.part(Constant(day_of(time.value)))
        name = time.name
        return lambda state: MISSING if state.values[name] is MISSING else as_fact(day_of(state.moments[name].as_given))

    def _call(
        self, value: Callable[..., float], bounded: Callable[..., Bounds], parts: list[Calculation]
    ) -> Calculation:
        def calculate(state: State) -> Held:
            operands = []
            is_plain = True
            for part in parts:
                operands.append(held := part(state))
                if type(held) is not float or held is MISSING:
                    is_plain = False
            return value(*operands) if is_plain else self._uncertain(value, bounded, *operands)

        return calculate

    def _steps(self, item: Steps) -> Calculation:
        subject = self.part(item.subject)
        name = item.subject.name if isinstance(item.subject, Name) else ""
        edges, amounts = _stairs(item)

        @lru_cache(1)  # it is nearly always a blank
        def uncertain(value: Held) -> Held:
            return gathered(from_bounds(functions.steps_bounds(item, as_bounds(each))) for each in possibilities(value))

        def calculate(state: State) -> Held:
            if name in state.limits:
                (limit,) = state.limits[name]
                return gathered([from_bounds(functions.steps_bounds(item, as_bounds(limit), functions.steps_beside))])
            value = subject(state)
            if type(value) is float and value is not MISSING:
                amount = amounts[bisect(edges, value)]
                return functions.steps(item, value) if amount is None else amount
            return uncertain(value)

        return calculate

    def _uncertain(self, value: Callable[..., float], bounded: Callable[..., Bounds], *operands: Held) -> Held:
        if MISSING in operands:
            return MISSING

        def result(numbers: tuple[Any, ...]) -> Fact:
            if MISSING in numbers:
                return MISSING
            return from_bounds(bounded(*map(as_bounds, numbers))) if Bounds in map(type, numbers) else value(*numbers)

        return gathered(map(result, self.combinations(*operands)))

    def combinations(self, *operands: Held) -> Iterable[tuple[Any, ...]]:
        """Each way to choose a possibility of every operand."""
        sets = list(map(possibilities, operands))
        count = math.prod(map(len, sets))
        if count > MOST_COMBINATIONS or (count > FEW_COMBINATIONS and self._bounds_suffice):
            sets = list(map(_coarse, sets))
        return product(*sets)

    def scenarios(self, node: Node) -> Callable[[State], Iterator[State]] | None:
        """A function giving a state for each value of the outputs that a node reads twice; None if there are none."""
        repeated = [name for name, count in self._reads_in(node).items() if count > 1]
        if not repeated:
            return None
        behind = self._rulebase.behind(*(each.name for each in walk(node) if isinstance(each, Name)))
        lets = [(name, let) for name, let in self._lets.items() if name in behind and self._reads[name]]

        def each_scenario(state: State) -> Iterator[State]:
            sets = [possibilities(state.values[name]) for name in repeated]
            if not 1 < math.prod(map(len, sets)) <= MOST_SCENARIOS:
                yield state
                return
            for choice in product(*sets):
                scenario = state.branch({name: gathered([fact]) for name, fact in zip(repeated, choice, strict=True)})
                for name, calculate in lets:
                    scenario.values[name] = calculate(scenario)
                yield scenario

        return each_scenario

    def _reads_in(self, node: Node) -> Counter[str]:
        reads: Counter[str] = Counter()
        for each in walk(node):
            if isinstance(each, Name | Member) and each.name in self._reads:
                reads.update(self._reads[each.name])
        return reads

    @cached_property
    def _bounds_suffice(self) -> bool:
        """Whether numeric outputs are only added up, scaled and held to one limit, so that their ends tell all."""
        return all(map(self._is_monotonic, walk(*self._rulebase.nodes)))

    def _is_monotonic(self, node: Node) -> bool:
        if not isinstance(node, Arithmetic | Call | Compare | Between | Member):
            return True
        counts = [count for name, count in self._reads_in(node).items() if self._rulebase.kinds[name] == "number"]
        if not counts:
            return True
        match node:
            case Arithmetic(_, "+" | "-") | Compare(_, "<" | "<=" | ">" | ">="):
                return max(counts) == 1
            case Arithmetic(left, "*", right):
                return not (self._reads_in(left) and self._reads_in(right))
            case Arithmetic(_, "/", right):
                return not self._reads_in(right)
        return False


def _remembered(calculate: Calculation, score: str) -> Calculation:
    """A calculation on a score alone, such as its risk, that is done only once for each of the few totals."""
    of_total = lru_cache(MOST_REMEMBERED)(lambda total: calculate(State({score: total})))
    return lambda state: of_total(state.values[score])


def _stairs(item: Steps) -> tuple[list[float], list[float | None]]:
    """Thresholds in order, and what a stepped item adds between them: None very near a step, where it is calculated."""
    if item.limit is None or not abs(item.limit - item.start) < MOST_STAIRS * item.step:
        return [], [None]
    low, high = sorted((item.start, item.limit))
    margin = max(abs(low), abs(high)) * 1e-12  # far more than rounding can move a number
    if not 4 * margin < item.step:
        return [], [None]
    stride = item.step if item.direction == "over" else -item.step
    places = sorted(item.start + count * stride for count in range(int((high - low) / item.step) + 2))
    amounts: list[float | None] = [functions.steps(item, places[0] - item.step / 2)]
    for place in places:
        amounts += [None, functions.steps(item, place + item.step / 2)]
    return [edge for place in places for edge in (place - margin, place + margin)], amounts


def _coarse(facts: frozenset[Any]) -> frozenset[Any]:
    numbers = facts - {MISSING}
    return frozenset([from_bounds(hull(map(as_bounds, numbers))), *facts - numbers]) if numbers else facts
