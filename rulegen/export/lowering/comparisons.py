"""Single comparisons as two-valued terms. Those between constants are settled at once."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from rulegen.engine.fixed_tests import boundary_values, passes, tested_name
from rulegen.engine.logic import COMPARE, as_fact
from rulegen.export.lowering.steps import FALSE, MISSING, TRUE, Fixed, Operation, Term, all_of, any_of, call
from rulegen.model import Between, Compare, Expression, Member, Name, Same, Value
from rulegen.values.reading import as_number

NO_CONCLUSION = call("no conclusion")  # never printed: every comparison with it is settled here
OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in", "not in": "in"}

ComparingTest = Compare | Between | Member | Same


class Ends(NamedTuple):
    """A value by its bounds, which are one term unless a sum is behind it. If it is missing, both are."""

    low: Term
    high: Term
    endless: bool = False  # whether an end may be `functions.ENDLESS`

    @property
    def ends(self) -> tuple[Term, Term]:
        return self.low, self.high

    @property
    def is_point(self) -> bool:
        return self.low == self.high


def point(term: Term) -> Ends:
    return Ends(term, term)


def constant(value: Value) -> Fixed:
    """A value as a term. A time becomes its seconds, but a date stays one, for the reader's sake."""
    return Fixed(as_number(value) if isinstance(value, datetime.datetime | int) else value)


def operands(test: ComparingTest) -> list[Expression]:
    if isinstance(test, Member):
        return [Name(test.name)]
    return [test.subject, test.low, test.high] if isinstance(test, Between) else [test.left, test.right]


def comparison(test: ComparingTest, values: list[Ends], spacing: Fraction | None, surely: bool, want: bool) -> Term:
    """The condition that a test is surely, or else possibly, as wanted. `spacing` is that of the tested name."""
    spread = [value for value in values if not value.is_point]
    if spread and not isinstance(test, Same) and tested_name(test) is not None:
        holds = lies(spread[0], boundary_values([test], spacing), lambda mark: passes(test, mark) == want, surely)
    elif isinstance(test, Between):
        sides = zip(test.sides, values[1:], strict=True)
        join = all_of if want else any_of
        return join(comparison(side, [values[0], end], spacing, surely, want) for side, end in sides)
    elif isinstance(test, Member):
        holds = simplified(call("in" if want != test.negated else "not in", values[0].low, *map(constant, test.values)))
    else:
        comparator = test.comparator if isinstance(test, Compare) else "!=" if test.negated else "="
        holds = _compared(values[0], comparator if want else OPPOSITES[comparator], values[1], surely)
    return holds if surely else any_of([*(is_missing(value.low) for value in values), holds])


def _compared(left: Ends, comparator: str, right: Ends, throughout: bool) -> Term:
    if left.is_point and right.is_point:
        return simplified(call(comparator, left.low, right.low))
    if comparator == "=":
        return all_of(_compared(left, each, right, throughout) for each in ("<=", ">="))
    if comparator == "!=":
        return any_of(_compared(left, each, right, throughout) for each in ("<", ">"))
    is_upper = (comparator[0] == "<") == throughout
    return simplified(call(comparator, left.high, right.low) if is_upper else call(comparator, left.low, right.high))


def lies(span: Ends, marks: Sequence[float], fits: Callable[[float], bool], throughout: bool) -> Term:
    """The condition that all of a range, or else some of it, lies where the boundary values fit."""
    lower, upper = span.ends if throughout else reversed(span.ends)
    stretches = []
    for first, last in _runs([fits(mark) for mark in marks]):
        limits = []
        if first > 0:
            limits.append(_plainest(lower >= marks[first], lower > marks[first - 1]))
        if last < len(marks) - 1:
            limits.append(_plainest(upper <= marks[last], upper < marks[last + 1]))
        stretches.append(all_of(map(simplified, limits)) if limits else is_known(lower))
    return any_of(stretches)


def _runs(flags: list[bool]) -> Iterator[tuple[int, int]]:
    """The first and the last place of each run of true flags."""
    for flag, run in groupby(range(len(flags)), flags.__getitem__):
        if flag:
            places = list(run)
            yield places[0], places[-1]


def _plainest(*alike: Operation) -> Term:
    """The shortest of tests that mean the same: `> 3` rather than `>= 3.0000000000000004`."""
    return min(alike, key=lambda test: len(repr(test.parts[1])))


def simplified(test: Term) -> Term:
    """A comparison, settled now if it is between constants."""
    assert isinstance(test, Operation)
    if MISSING in test.parts:
        return FALSE
    if NO_CONCLUSION in test.parts:
        return all_of(map(is_known, test.parts)) if test.operation in ("!=", "not in") else FALSE
    if len(facts := [as_fact(part.value) for part in test.parts if isinstance(part, Fixed)]) < len(test.parts):
        return test
    if test.operation in COMPARE:
        return TRUE if COMPARE[test.operation](*facts) else FALSE
    return TRUE if (facts[0] in facts[1:]) == (test.operation == "in") else FALSE


def one_of(subject: Term, values: Sequence[float | str | datetime.date]) -> Term:
    return simplified(call("=" if len(values) == 1 else "in", subject, *map(Fixed, values))) if values else FALSE


def is_missing(value: Term) -> Term:
    if isinstance(value, Fixed) or value == NO_CONCLUSION:
        return TRUE if value == MISSING else FALSE
    return call("missing", value)


def is_known(value: Term) -> Term:
    if isinstance(value, Fixed) or value == NO_CONCLUSION:
        return FALSE if value == MISSING else TRUE
    return call("known", value)


def may_differ(guess: Term, value: Ends) -> Term:
    if value.low == NO_CONCLUSION:
        return TRUE
    return any_of([is_missing(value.low), *(simplified(call("!=", guess, end)) for end in value.ends)])
