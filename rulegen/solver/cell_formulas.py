"""Formulas about the cells in which variables lie. They have two truth values, and no `not`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rulegen.solver.budget import Budget
from rulegen.solver.variables import Region, Variable


@dataclass(eq=False, slots=True)
class Atom:
    """The formula that a variable lies in `cells` or, with `some`, that at least one of its possible values does.

    Where the variable is derived, `because` gives what the rules behind it must do to bring that about.
    """

    variable: Variable
    cells: int
    because: Later | Sum | None = None
    some: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether narrowing a region to its cells is all that it takes."""
        return not self.because and not self.some


@dataclass(eq=False, slots=True)
class AllOf:
    parts: tuple[Formula, ...]


@dataclass(eq=False, slots=True)
class AnyOf:
    parts: tuple[Formula, ...]
    picks_rule: bool = False


@dataclass(eq=False, slots=True)
class Later:
    """A formula that is made only if a search comes to rely on it, at a cost in steps."""

    make: Callable[[], Formula]
    steps: int
    made: Formula | None = None

    def build(self, budget: Budget) -> Formula:
        if self.made is None:
            budget.spend(self.steps)
            self.made = self.make()
        return self.made


class Option(NamedTuple):
    points: int
    formula: Formula


Addend = tuple[Option, ...]  # from the fewest points to the most; every case meets just one


@dataclass(eq=False, slots=True)
class Sum:
    """The formula that the number of a variable's cell is `start`, plus the points of each addend."""

    variable: Variable
    start: int
    addends: tuple[Addend, ...]
    _reach: int = 0

    @property
    def reach(self) -> int:
        """The cells that can be reached if the addends are independent: subset sums, a bit for each."""
        if not self._reach:
            self._reach = 1 << self.start
            for addend in self.addends:
                reached = 0
                for option in addend:
                    reached |= self._reach << option.points
                self._reach = reached
        return self._reach

    def within(self, region: Region) -> Sum:
        """The same sum, without the options that a region rules out."""
        start = self.start
        addends = []
        for addend in self.addends:
            options = tuple([option for option in addend if evident_truth(option.formula, region) is not False])
            if len(options) == 1:
                start += options[0].points
            else:
                addends.append(options)
        return Sum(self.variable, start, tuple(addends))


Formula = Atom | AllOf | AnyOf | Later | Sum
TRUE = AllOf(())
FALSE = AnyOf(())


def atom(variable: Variable, cells: int, because: Later | Sum | None = None, some: bool = False) -> Formula:
    cells &= variable.domain
    if cells == variable.domain:
        return TRUE
    return Atom(variable, cells, because, some) if cells else FALSE


def all_of(parts: Iterable[Formula]) -> Formula:
    flat = tuple(inner for part in parts for inner in (part.parts if isinstance(part, AllOf) else (part,)))
    if FALSE in flat:
        return FALSE
    return flat[0] if len(flat) == 1 else AllOf(flat) if flat else TRUE


def any_of(parts: Iterable[Formula], picks_rule: bool = False) -> Formula:
    flat = tuple(inner for part in parts for inner in (part.parts if isinstance(part, AnyOf) else (part,)))
    if TRUE in flat:
        return TRUE
    return flat[0] if len(flat) == 1 else AnyOf(flat, picks_rule) if flat else FALSE


def inside(region: Region) -> Formula:
    return all_of(atom(variable, cells) for variable, cells in region.items())


def outside(region: Region) -> Formula:
    """The formula for lying outside a region. The variable that was narrowed last, and matters least, comes first."""
    return any_of(atom(variable, ~cells) for variable, cells in reversed(region.items()))


def evident_truth(formula: Formula, region: Region) -> bool | None:
    """Whether a formula holds in all of a region or in none of it, where that shows without a search."""
    if isinstance(formula, Atom):
        if (cells := region.get(formula.variable)) is None:
            return None
        shared = cells & formula.cells
        return True if shared == cells else None if shared else False
    if isinstance(formula, Later | Sum):
        return None
    decisive = isinstance(formula, AnyOf)
    result: bool | None = not decisive
    for part in formula.parts:
        if (found := evident_truth(part, region)) is decisive:
            return decisive
        if found is None:
            result = None
    return result


def atoms_in(formula: Formula) -> Iterator[Atom]:
    if isinstance(formula, Atom):
        yield formula
    elif isinstance(formula, AllOf | AnyOf):
        for part in formula.parts:
            yield from atoms_in(part)


def subsumes(wider: Formula, narrower: Formula) -> bool:
    """Whether `narrower` implies `wider` by their shape alone, with each atom inside an atom."""
    if wider is narrower:
        return True
    if isinstance(wider, Atom) and isinstance(narrower, Atom):
        return wider.variable is narrower.variable and not narrower.cells & ~wider.cells
    if isinstance(wider, AllOf):
        return all(subsumes(part, narrower) for part in wider.parts)
    if isinstance(narrower, AnyOf):
        return all(subsumes(wider, part) for part in narrower.parts)
    if isinstance(narrower, AllOf) and any(subsumes(wider, part) for part in narrower.parts):
        return True
    return isinstance(wider, AnyOf) and any(subsumes(part, narrower) for part in wider.parts)
