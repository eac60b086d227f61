"""One name's values, cut into cells within which its tests agree. A set of cells is the bits of an integer."""

import math
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import and_, or_

from rulegen.engine.fixed_tests import FixedTest, as_member, boundary_values, passes, tested_name
from rulegen.model import And, Holds, IsMissing, Node, Not, Or, Rulebase, children

ONES = re.compile("1+")


class Cells:
    """The cells of one name: one for each of its `categories`, or for a number one from each of its `starts`."""

    def __init__(self, rulebase: Rulebase, name: str, conditions: Iterable[Node], spacing: Fraction | None) -> None:
        self._rulebase = rulebase
        self._spacing = spacing
        self._named: dict[tuple[str, bool], int] = {}
        self.categories: tuple[str, ...] = getattr(rulebase.declared[name], "categories", ())
        tests = (each for each in tests_in(rulebase, conditions) if isinstance(each, FixedTest))
        self.starts = [] if self.categories else [-math.inf, *boundary_values(tests, spacing)]
        self.count = len(self.categories or self.starts)

    def meeting(self, conditions: Iterable[Node], missing: bool = False) -> int:
        """The cells in which all the conditions are true, given the truth of `is missing`."""
        return reduce(and_, (self._meeting(each, missing) for each in conditions), (1 << self.count) - 1)

    def _meeting(self, condition: Node, missing: bool) -> int:
        """The cells in which one condition is true. Bits beyond the last cell mean nothing."""
        match condition:
            case And(parts):
                return self.meeting(parts, missing)
            case Or(parts):
                return reduce(or_, (self._meeting(part, missing) for part in parts))
            case Not(part):
                return ~self._meeting(part, missing)
            case IsMissing(_, negated):
                return -1 if missing != negated else 0
            case Holds(name):
                if (name, missing) not in self._named:
                    self._named[name, missing] = self._meeting(self._rulebase.named_conditions[name], missing)
                return self._named[name, missing]
        assert isinstance(condition, FixedTest)
        if member := as_member(condition):
            cells = sum(1 << self.categories.index(each) for each in set(member.values).intersection(self.categories))
            return ~cells if member.negated else cells
        starts = [-math.inf, *boundary_values([condition], self._spacing)]
        places = pairwise([*(bisect(self.starts, start) - 1 for start in starts), self.count])
        stretches = zip(starts, places, strict=True)
        return sum((1 << end) - (1 << first) for start, (first, end) in stretches if passes(condition, start))


def tests_in(rulebase: Rulebase, conditions: Iterable[Node]) -> Iterator[Node]:
    """The tests that conditions are made of, looking through `and`, `or`, `not` and named conditions."""
    pending = list(conditions)
    seen = set()
    while pending:
        node = pending.pop()
        if isinstance(node, And | Or | Not):
            pending += children(node)
        elif not isinstance(node, Holds):
            yield node
        elif node.name not in seen:
            seen.add(node.name)
            pending.append(rulebase.named_conditions[node.name])


def are_fixed(tests: Iterable[Node]) -> bool:
    """Whether each test compares a name with constants, or asks whether it is missing."""
    return all(isinstance(test, IsMissing) or tested_name(test) is not None for test in tests)


def runs_of_ones(bits: int) -> Iterator[tuple[int, int]]:
    """Where each run of ones begins and ends, from the lowest bit."""
    return (run.span() for run in ONES.finditer(f"{bits:b}"[::-1]))
