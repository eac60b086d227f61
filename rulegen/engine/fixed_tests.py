"""Fixed tests: conditions that compare one name with constants, such as `age > 65` or `ward in {north, south}`."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from rulegen.engine.bounds import Bounds
from rulegen.engine.logic import COMPARE, Fact, as_fact
from rulegen.model import Between, Compare, Condition, Constant, Member, Name, Node, Value, children
from rulegen.values.reading import LARGEST, as_number

FixedTest = Compare | Between | Member
Interval = tuple[float, float]  # the first number that is inside, and the first that is beyond
EVERYWHERE = (-math.inf, math.inf)


def first_beyond(high: float) -> float:
    """The first number past a range that includes `high`. Whole numbers beyond the largest float are past any."""
    return min(math.nextafter(high, math.inf), int(LARGEST) + 1)


def interval(comparator: str, value: Value) -> Interval:
    """The numbers that compare with `value` in this way, for any comparator but `!=`."""
    at = as_number(value)
    above = math.nextafter(at, math.inf)
    if comparator[0] == "<":
        return -math.inf, at if comparator == "<" else above
    return above if comparator == ">" else at, above if comparator == "=" else math.inf


def as_interval(test: Condition) -> tuple[str, Interval] | None:
    """The name and the interval of a condition that only holds a number or a date to fixed limits."""
    if isinstance(test, Compare) and isinstance(test.left, Name) and isinstance(test.right, Constant):
        if test.comparator != "!=" and not isinstance(test.right.value, str):
            return test.left.name, interval(test.comparator, test.right.value)
    elif isinstance(test, Between):
        low, high = map(as_interval, test.sides)
        if low and high:
            return low[0], (low[1][0], high[1][1])
    return None


def as_member(test: Condition) -> Member | None:
    """A condition on a category, as a test of membership."""
    if isinstance(test, Member):
        return test if test.values and isinstance(test.values[0], str) else None
    if isinstance(test, Compare) and isinstance(test.left, Name) and isinstance(test.right, Constant):
        value = test.right.value
        return Member(test.left.name, (value,), test.comparator == "!=") if isinstance(value, str) else None
    return None


def tested_name(test: Node) -> str | None:
    """The name in a test that only holds it against constants."""
    match test:
        case Compare(Name(name), _, Constant()) | Compare(Constant(), _, Name(name)) | Member(name):
            return name
        case Between(Constant(), _, Name(name), _, Constant()):
            return name
    return None


def samples(possible: Iterable[Fact], marks: Sequence[Any]) -> list[Fact]:
    """The possible values, with the ends and the boundary values between them in place of any bounds."""
    found: list[Fact] = []
    for fact in possible:
        if isinstance(fact, Bounds):
            found += [fact.low, fact.high, *(mark for mark in marks if fact.low < mark < fact.high)]
        else:
            found.append(fact)
    return found


def passes(test: FixedTest, value: Fact) -> bool:
    """Whether a test against constants is true of one value that is not missing."""
    if isinstance(test, Member):
        return (value in map(as_fact, test.values)) != test.negated
    if isinstance(test, Between):
        return all(passes(side, value) for side in test.sides)
    left, right = (as_fact(side.value) if isinstance(side, Constant) else value for side in (test.left, test.right))
    return bool(COMPARE[test.comparator](left, right))


def predicate(test: FixedTest) -> Callable[[Any], bool]:
    """A quick form of `passes` for one test. An infinite end of bounds stands for a very great number."""
    if found := as_interval(test):
        low, beyond = found[1]
        return lambda value: low <= min(value, LARGEST) < beyond
    return partial(passes, test)


def boundary_values(tests: Iterable[FixedTest], spacing: Fraction | None) -> tuple[float, ...]:
    """In order, each constant in tests of a number and its neighbours: multiples of the spacing, or else floats."""
    found: set[float] = set()
    for test in tests:
        nodes = map(Constant, test.values) if isinstance(test, Member) else children(test)
        for at in (as_fact(node.value) for node in nodes if isinstance(node, Constant)):
            assert isinstance(at, float | int)
            if spacing:
                count = Fraction(repr(at)) / spacing
                near = (each * spacing for each in range(math.ceil(count) - 1, math.floor(count) + 2))
                found.update(float(each) for each in near if abs(each) <= LARGEST)
            else:
                found.update((math.nextafter(at, -math.inf), at, math.nextafter(at, math.inf)))
    return tuple(sorted(found))
