"""The total of a score, as formulas.

A blank leaves a score between a low and a high total. Each is a plain sum, in which an unknown item counts or does not.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rulegen.model import And, Condition, Name
from rulegen.solver.formulas import FALSE, TRUE, Addend, Atom, Formula, Option, Sum, all_of, any_of, atom
from rulegen.solver.scores import Score
from rulegen.solver.variables import Variable

Translate = Callable[[Condition, bool, bool], Formula]  # a condition, its truth, and whether surely so


class Stretch(NamedTuple):
    """The totals from `first` to `last`, and what else it takes for them to pass some tests."""

    first: int
    last: int
    fits: Formula


class Totals:
    def __init__(self, name: str, score: Score, translate: Translate, is_doubtful: bool) -> None:
        self.low = _sum(name, score, translate, is_low=True)
        self.high = _sum(name, score, translate, is_low=False) if is_doubtful else self.low

    def fitting(self, stretches: Iterable[Stretch], surely: bool) -> Formula:
        """That some total between the low and the high one fits; or, if `surely`, that each does."""
        if self.low is self.high:
            cells: dict[Formula, int] = defaultdict(int)
            for first, last, fits in stretches:
                cells[fits] |= (2 << last) - (1 << first)
            return any_of(all_of((_lies(self.low, cells[fits]), fits)) for fits in cells)
        if surely:
            return all_of(any_of((self._misses(stretch), stretch.fits)) for stretch in stretches)
        return any_of(all_of((self._meets(stretch), stretch.fits)) for stretch in stretches)

    def _meets(self, stretch: Stretch) -> Formula:
        return all_of((_lies(self.low, (2 << stretch.last) - 1), _lies(self.high, -1 << stretch.first)))

    def _misses(self, stretch: Stretch) -> Formula:
        return any_of((_lies(self.low, -2 << stretch.last), _lies(self.high, (1 << stretch.first) - 1)))


def _lies(total: Sum, cells: int) -> Formula:
    return atom(total.variable, cells, because=total)


def _sum(name: str, score: Score, translate: Translate, is_low: bool) -> Sum:
    """Items that each test just the same variable are one addend, so that bands of one input are never added up."""
    start = 1
    addends: list[Addend] = []
    by_variable: dict[Variable, list[tuple[int, int]]] = defaultdict(list)
    for item in score.items:
        points = abs(item.points) // score.spacing
        raises = item.points > 0  # the truth with which the item gives the greater total
        greater = translate(And(item.conditions), raises, is_low)
        if greater is TRUE:
            start += points
        elif isinstance(greater, Atom) and greater.is_plain:
            by_variable[greater.variable].append((greater.cells, points))
        elif greater is not FALSE:
            lesser = translate(And(item.conditions), not raises, not is_low)
            addends.append((Option(0, lesser), Option(points, greater)))
    addends[:0] = (tuple(_options(variable, items)) for variable, items in by_variable.items())
    total = Sum(Variable(Name(name), derived=True), start, tuple(addends))
    total.variable.domain = total.reach
    return total


def _options(variable: Variable, items: list[tuple[int, int]]) -> Iterator[Option]:
    """Each item is some cells of the variable, and the points that they add."""
    cells_by_points = {0: variable.domain}
    for adding, points in items:
        after: dict[int, int] = defaultdict(int)
        for so_far, cells in cells_by_points.items():
            after[so_far + points] |= cells & adding
            after[so_far] |= cells & ~adding
        cells_by_points = {total: cells for total, cells in after.items() if cells}
    return (Option(points, atom(variable, cells)) for points, cells in sorted(cells_by_points.items()))
