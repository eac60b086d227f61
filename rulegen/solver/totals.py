"""The total of a score, as formulas.

A blank leaves a score between a low and a high total. Each is a plain sum, in which an unknown item counts or does not,
and the bands of a blank add their least or their most.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from rulegen.engine.blocks import Bands
from rulegen.engine.spacing import as_fraction
from rulegen.model import And, Condition, Name
from rulegen.solver.cell_formulas import FALSE, TRUE, Addend, Atom, Formula, Option, Sum, all_of, any_of, atom
from rulegen.solver.scores import Score, lowest_total
from rulegen.solver.space import Space
from rulegen.solver.variables import MISSING, Variable

Translate = Callable[[Condition, bool, bool], Formula]  # a condition, its truth, and whether surely so


class Stretch(NamedTuple):
    """The totals from `first` to `last`, and what else it takes for them to pass some tests."""

    first: int
    last: int
    fits: Formula


class Totals:
    def __init__(self, name: str, space: Space, translate: Translate) -> None:
        self.low = _sum(name, space, translate, is_low=True)
        self.high = _sum(name, space, translate, is_low=False) if name in space.doubtful else self.low

    def fitting(self, stretches: Iterable[Stretch], surely: bool) -> Formula:
        """The formula that some total between the low and the high one fits; or, if `surely`, that each does."""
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


def _sum(name: str, space: Space, translate: Translate, is_low: bool) -> Sum:
    """A score's low or high total. Items that test the same variable are one addend, so its bands never add up."""
    score = space.scores[name]
    together = [bands for bands in score.banded if _is_bounded_together(bands.name, space)]
    counted = {id(item) for bands in together for item in score.banded[bands]}
    start = 1
    addends = [_bands_addend(bands, score, space, is_low) for bands in together]
    by_variable: dict[Variable, list[tuple[int, int]]] = defaultdict(list)
    for item in (item for item in score.items if id(item) not in counted):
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


def _is_bounded_together(name: str, space: Space) -> bool:
    """Whether the name may be blank, or has bounds that no reply can move."""
    return space.is_given(space.rulebase.behind(name)) if name in space.vague else name in space.doubtful


def _bands_addend(bands: Bands, score: Score, space: Space, is_low: bool) -> Addend:
    """An option for each number of points that some bands give the low total, or else the high one."""
    items = score.banded[bands]
    lowest = lowest_total(items)
    most = sum(abs(item.points) for item in items if item.conditions)
    variable = space.variable(Name(bands.name))
    cells_by_points: dict[int, int] = defaultdict(int)
    for cells, ends in _added_by_cell(bands, variable, space):
        above_lowest = as_fraction(min(ends) if is_low else max(ends)) - lowest
        cells_by_points[min(max(above_lowest, Fraction(0)), most) // score.spacing] |= cells
    return tuple(Option(points, atom(variable, cells)) for points, cells in sorted(cells_by_points.items()))


def _added_by_cell(bands: Bands, variable: Variable, space: Space) -> Iterator[tuple[int, tuple[float, ...]]]:
    """Cells of the name's variable, and what the bands may add there."""
    limits = space.limits[bands.name]
    if bands.name in space.vague and not limits.may_fail:
        yield variable.domain, bands.between(limits.low, limits.high)
        return
    if variable.domain & MISSING:
        yield MISSING, bands.between(missing=None if bands.name == space.unasked else True)
    for cell, start in enumerate(variable.starts, 1):
        if not variable.domain >> cell & 1:
            continue
        if bands.categories:
            yield 1 << cell, (bands.points[bands.categories.index(str(space.terms.value("category", start)))],)
        else:
            yield 1 << cell, bands.between(start, start)


def _options(variable: Variable, items: list[tuple[int, int]]) -> Iterator[Option]:
    """An option for each total of some items, each of which is cells of the variable and the points that they add."""
    cells_by_points = {0: variable.domain}
    for adding, points in items:
        after: dict[int, int] = defaultdict(int)
        for so_far, cells in cells_by_points.items():
            after[so_far + points] |= cells & adding
            after[so_far] |= cells & ~adding
        cells_by_points = {total: cells for total, cells in after.items() if cells}
    return (Option(points, atom(variable, cells)) for points, cells in sorted(cells_by_points.items()))
