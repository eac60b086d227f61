"""What rules test, cut into cells at the values that they mention. A set of cells is the bits of an integer."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from rulegen.engine.bounds import Bounds
from rulegen.engine.cells import runs_of_ones
from rulegen.engine.logic import text_test
from rulegen.model import Expression, Has, Input, TextTest
from rulegen.values.spelling import caseless

MISSING = 1  # the cell of a missing value
MOST_STRETCHES = 12  # past this, the cells of a number are a list of values, as those of a category are

Edges = tuple[float, ...]  # a set of numbers: going up the line, each edge leads into the set or out of it
Flag = Has | TextTest  # as a term, it is 1 where it is true and 0 where it is false
Term = Expression | Flag


@dataclass(eq=False, slots=True)
class Variable:
    """A term, cut into cells. Cell `n`, from 1 up, begins at `starts[n - 1]`. It can lie in those of its `domain`."""

    term: Term
    starts: list[float] = field(default_factory=list)
    behind: set[str] = field(default_factory=set)  # the names that it reads, at any depth
    derived: bool = False  # whether it follows from an output's rules, which a search unfolds
    input: Input | None = None  # where the term is just an input
    spacing: Fraction | None = None  # of which each of its values is a multiple
    domain: int = 0
    markers: int = 0  # the cells of the numbers that stand for a missing value

    @property
    def stated(self) -> int:
        """The cells that a condition can name: none can ask for arithmetic to fail."""
        return self.domain if self.input else self.domain & ~MISSING

    def cells(self, edges: Edges) -> int:
        """The cells inside a set of numbers whose edges are cuts of this variable."""
        return _toggled([bisect_left(self.starts, edge) + 1 for edge in edges])

    def edges(self, cells: int) -> Edges:
        return tuple(edge for run in self.runs(cells) for edge in (run.low, after(run.high)))

    def touched(self, bounds: Bounds) -> int:
        if bounds.is_empty:
            return MISSING
        first = bisect_right(self.starts, bounds.low)
        last = bisect_right(self.starts, bounds.high)
        return (2 << last) - (1 << first) | bounds.may_fail

    def runs(self, cells: int) -> Iterator[Bounds]:
        """The unbroken stretches of numbers in a set of cells."""
        for first, end in runs_of_ones(cells >> 1):
            yield Bounds(self.starts[first], before(self.starts[end]) if end < len(self.starts) else math.inf)

    def bridged(self, cells: int) -> int:
        """The cells, with any markers of missing values that break up a stretch, as no condition need name those."""
        others = self.domain & ~cells & ~MISSING
        return cells | self.markers & (cells << 1 | cells >> 1) & ~(others << 1 | others >> 1)

    def stretches(self, cells: int) -> list[int]:
        """The parts of a set of cells that lie apart, and so read better one by one. Each keeps the missing cell."""
        values = self.bridged(cells & ~MISSING)
        count = (values & ~(values << 1)).bit_count()
        if (self.input and self.input.categories) or not 1 < count <= MOST_STRETCHES:
            return [cells]
        return [cells & ((1 << end) - (1 << first) | MISSING) for first, end in runs_of_ones(values)]


Region = dict[Variable, int]  # the cells that are left to each variable; one that is not named has its whole domain


def after(number: float) -> float:
    return math.nextafter(number, math.inf)


def before(number: float) -> float:
    return math.nextafter(number, -math.inf)


def _toggled(positions: list[int]) -> int:
    """Bits that begin as zeros, and change at each position. Halving keeps a long list from taking quadratic time."""
    if len(positions) <= 2:
        bits = 0
        for position in positions:
            bits ^= -1 << position
        return bits
    middle = len(positions) // 4 * 2 or 2
    offset = min(positions[middle:])
    return _toggled(positions[:middle]) ^ _toggled([position - offset for position in positions[middle:]]) << offset


def as_flag(test: Flag) -> tuple[Flag, bool]:
    """The flag behind a test, and whether the test is true where the flag is. `=` and `!=` share one."""
    if isinstance(test, Has) or not test.negated:
        return test, True
    return TextTest(test.name, "=" if test.comparator == "!=" else "in", test.values), False


def is_raised(flag: Flag, value: object) -> bool:
    if isinstance(flag, Has):
        return isinstance(value, tuple) and flag.value in value
    return text_test(flag)(caseless(str(value)))
