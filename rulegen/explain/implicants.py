"""The widest regions in which a goal holds throughout: its prime implicants, those with the fewest conditions first."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from rulegen.model import Condition, Name, names_in
from rulegen.solver.budget import Budget, TooHardError
from rulegen.solver.cell_formulas import (
    Addend,
    AllOf,
    Atom,
    Formula,
    Option,
    Sum,
    atom,
    atoms_in,
    evident_truth,
    inside,
    outside,
)
from rulegen.solver.search import is_impossible, solutions
from rulegen.solver.translation import Translator
from rulegen.solver.variables import MISSING, Flag, Region, Variable

STEPS = 20_000_000
STEPS_A_QUESTION = 300_000
STEPS_AN_ADDEND = 20


class Needed(NamedTuple):
    """The totals, from `first` to `last`, outside which the goal cannot be reached."""

    total: Sum
    first: int
    last: int


class NarrowedRegion(NamedTuple):
    """A region in the search for those with the fewest conditions that avoid all exceptions (hitting sets).

    It is never narrowed further to within the cells of a variable that were `tried` before it.
    """

    region: Region
    tried: tuple[tuple[Variable, int], ...] = ()

    def meets(self, other: Region) -> bool:
        return all(self.region.get(variable, -1) & cells for variable, cells in other.items())

    def escapes(self, other: Region, may_grow: bool) -> Region:
        """For each variable that could take the region clear of another, the cells that it would be left."""
        found = {}
        for variable, cells in other.items():
            if may_grow or variable in self.region:
                left = self.region.get(variable, variable.stated) & ~cells
                if left and all(left & ~done for each, done in self.tried if each is variable):
                    found[variable] = left
        return found

    def least_growth(self, escapes: list[Region]) -> int:
        """The fewest more conditions needed: one for each escape that shares no variable with another or the region."""
        used, growth = set(self.region), 0
        for ways in escapes:
            if used.isdisjoint(ways):
                used.update(ways)
                growth += 1
        return growth

    def branches(self, ways: Region) -> Iterator["NarrowedRegion"]:
        """The region narrowed in each of these ways. Those that add no condition come first."""
        tried = self.tried
        for variable in sorted(ways, key=lambda variable: variable not in self.region):
            for cells in variable.stretches(ways[variable]):
                yield NarrowedRegion(self.region | {variable: cells}, tried)
            tried += ((variable, ways[variable]),)


class ImplicantSearch:
    """Finds some implicants quickly, then shorter ones until it is proved that none is left.

    An implicant meets no exception, which is a region where the goal is missed. One more than `limit` are sought, to
    tell whether there are more. `totals` gives the bounds within which the goal needs each score to lie.
    """

    def __init__(self, translator: Translator, goal: Condition, limit: int, effort: float) -> None:
        self.is_complete = True
        self.totals: dict[str, tuple[float, float]] = {}
        self._translator = translator
        self._goal = goal
        self._reached = translator.condition(goal)
        self._missed = translator.condition(goal, False, surely=False)
        self._limit = limit
        self._budget = Budget(STEPS * effort)
        self._steps_a_question = STEPS_A_QUESTION * effort
        self._implicants: list[Region] = []
        self._exceptions: list[Region] = []

    def run(self) -> list[Region]:
        try:
            self.totals = self._needed_bounds()
            self._cover()
            self._shorten()
        except TooHardError:
            self.is_complete = False
        return self._implicants

    def _cover(self) -> None:
        """Add an implicant for some case that has none yet, until there are enough."""
        while len(self._implicants) <= self._limit:
            seed = self._first(self._reached, *map(outside, self._implicants))
            if seed is None:
                return
            stated = {variable: cells for variable, cells in seed.items() if not cells & ~variable.stated}
            is_sure = not self._translator.space.vague or self._part(stated, self._missed) is None
            if not is_sure or not self._keep(stated):
                self.is_complete = False  # cells do not show how a number that has only bounds bears on the goal
                return

    def _shorten(self) -> None:
        """Start from all cases, and try each way out of one exception after another."""
        pending: list[tuple[NarrowedRegion, list[Region], int]] = [(NarrowedRegion({}), [], 0)]
        while pending:
            narrowing, met, seen = pending.pop()
            met = met + self._exceptions[seen:]
            self._budget.spend(len(self._implicants) + sum(map(len, met)))
            room = self._longest_wanted() - len(narrowing.region)
            if room < 0 or _is_within(narrowing.region, self._implicants) or self._growth(narrowing.region) > room:
                continue
            met = [*filter(narrowing.meets, met)] or self._examine(narrowing.region)
            escapes = sorted((narrowing.escapes(exception, room > 0) for exception in met), key=len)
            if met and narrowing.least_growth(escapes) <= room:
                branches = [(branch, met, len(self._exceptions)) for branch in narrowing.branches(escapes[0])]
                pending += reversed(branches)

    def _longest_wanted(self) -> float:
        lengths = sorted(map(len, self._implicants))
        return lengths[self._limit - 1] - 1 if len(lengths) > self._limit else math.inf

    def _needed_bounds(self) -> dict[str, tuple[float, float]]:
        """The least and the greatest total with which the goal can be reached, for each score that it narrows."""
        found = {}
        for name, (total, first, last) in self._needed_totals:
            is_narrower = first <= last and total.variable.domain & ~((2 << last) - (1 << first))
            if is_narrower and name not in self._translator.space.doubtful:
                found[name] = self._translator.space.scores[name].bounds(first, last)[:2]
        return found

    def _growth(self, region: Region) -> float:
        """The fewest further conditions that could bring each score to the totals that the goal needs."""
        self._budget.spend(STEPS_AN_ADDEND * sum(len(needed.total.addends) for _, needed in self._needed_totals))
        return max((least_growth(*needed, region) for _, needed in self._needed_totals), default=0)

    @cached_property
    def _needed_totals(self) -> list[tuple[str, Needed]]:
        """For each score behind the goal, its low total and, if that can differ, its high one."""
        space = self._translator.space
        behind = space.rulebase.behind(*names_in(self._goal))
        scores = {name: self._translator.totals(name) for name in space.scores if name in behind}
        return [
            (name, self._needed(total))
            for name, totals in scores.items()
            for total in dict.fromkeys((totals.low, totals.high))
        ]

    def _needed(self, total: Sum) -> Needed:
        def is_ruled_out(cells: int) -> bool:
            formulas = [self._reached, atom(total.variable, cells, because=total)]
            try:
                return is_impossible(self._translator, formulas, self._budget.share(self._steps_a_question))
            except TooHardError:
                return False

        positions = range(total.variable.domain.bit_length())
        first = bisect_left(positions, True, key=lambda last: not is_ruled_out((2 << last) - 1))
        beyond = bisect_left(positions, True, key=lambda first: is_ruled_out(-1 << first))
        return Needed(total, first, beyond - 1)

    def _examine(self, region: Region) -> list[Region]:
        """A new exception that a region meets. With none it is an implicant, unless arithmetic leaves it empty."""
        if (exception := self._part(region, self._missed)) is not None:
            self._exceptions.append(self._widened(exception, self._reached))
            return self._exceptions[-1:]
        if self._first(inside(region)) is not None:
            self._keep(region)
        return []

    def _keep(self, region: Region) -> bool:
        """Record the implicant that a region widens to, and return whether it is new."""
        widest = self._widened(region, self._missed)
        for variable, cells in [*widest.items()]:
            if isinstance(variable.term, Flag) and cells == variable.stated:  # it says only that the input is known
                del widest[variable]
                words = self._translator.space.variable(Name(variable.term.name))
                widest[words] = words.domain & ~MISSING
        if _is_within(widest, self._implicants):
            return False
        self._implicants = [*(other for other in self._implicants if not _is_within(other, [widest])), widest]
        return True

    def _first(self, *formulas: Formula, in_doubt: Region | None = None) -> Region | None:
        """A region in which the formulas hold. It leaves out the outputs, which follow from the rest."""
        try:
            found = next(solutions(self._translator, formulas, self._budget.share(self._steps_a_question)), None)
        except TooHardError:
            self.is_complete = False
            self._budget.spend(0)  # the whole budget may have run out too
            return in_doubt
        if found is None:
            return None
        self.is_complete &= found.witness.is_found
        return {variable: cells for variable, cells in found.region.items() if not variable.derived}

    def _part(self, region: Region, formula: Formula) -> Region | None:
        """A part of a region in which a formula may hold. None is a proof that there is none."""
        found = self._first(formula, inside(region), in_doubt=region)
        return None if found is None else region | found

    def _widened(self, region: Region, avoided: Formula) -> Region:
        """Drop every condition that can go, then loosen the rest."""
        for variable in reversed([*region]):
            others = {other: cells for other, cells in region.items() if other is not variable}
            if self._part(others | {variable: variable.domain & ~region[variable]}, avoided) is None:
                region = others
        for variable, cells in [*region.items()]:
            extra = variable.stated & ~cells
            while extra and (part := self._part(region | {variable: extra}, avoided)) is not None:
                extra &= ~part[variable]
            region = region | {variable: _adjoining(variable, cells | extra, cells)}
        return {variable: cells for variable, cells in region.items() if cells != variable.domain}


def _is_within(region: Region, others: list[Region]) -> bool:
    return any(all(not region.get(each, each.domain) & ~cells for each, cells in other.items()) for other in others)


def _adjoining(variable: Variable, cells: int, core: int) -> int:
    """The cells, less any stretch of numbers that lies apart from the core, and reads better as a cause of its own."""
    touching = (stretch for stretch in variable.stretches(cells) if stretch & core & ~MISSING)
    return reduce(or_, touching, cells & MISSING)


def least_growth(total: Sum, first: int, last: int, region: Region) -> float:
    """The fewest more conditions that could hold a total from `first` to `last`. Narrowing a region's own is free.

    Take a case that lies as far as it can on the wrong side. A condition on one variable moves its total by at most
    that variable's gain, so it takes at least as many conditions as it takes of the largest gains to make up the
    shortfall.
    """
    left = total.within(region)
    mirrored = [tuple(Option(-points, formula) for points, formula in reversed(addend)) for addend in left.addends]
    return max(_to_raise([*left.addends], first - left.start, region), _to_raise(mirrored, left.start - last, region))


def _to_raise(addends: list[Addend], wanted: int, region: Region) -> float:
    worst = dict(region)
    for addend in addends:
        _lean_towards(addend[0].formula, worst, region)
    shortfall: float = wanted
    gains: dict[Variable, float] = defaultdict(float)
    for addend in addends:
        points = max(option.points for option in addend if evident_truth(option.formula, worst) is not False)
        shortfall -= points
        best = addend[-1]
        obstacles = {each.variable for each in atoms_in(best.formula) if evident_truth(each, worst) is False} - set(
            region
        )
        for variable in obstacles:
            gains[variable] += (best.points - points) / (len(obstacles) if _needs_each(best.formula) else 1)
    made_up = accumulate(sorted(gains.values(), reverse=True), initial=0.0)
    return next((count for count, gain in enumerate(made_up) if gain >= shortfall - 1e-9), math.inf)


def _lean_towards(formula: Formula, worst: Region, fixed: Region) -> None:
    """Narrow each variable that is still free as the formula would have it, where that leaves it a value."""
    for each in atoms_in(formula):
        if each.is_plain and each.variable not in fixed and (cells := worst.get(each.variable, -1) & each.cells):
            worst[each.variable] = cells


def _needs_each(formula: Formula) -> bool:
    return isinstance(formula, AllOf) and all(isinstance(part, Atom) for part in formula.parts)
