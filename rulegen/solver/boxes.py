"""Finding values that put some arithmetic in its cells, by splitting the ranges of its inputs (branch and prune)."""

import heapq
import math
from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping
from itertools import count

from rulegen.engine.bounds import NOTHING, Bounds, hull, point
from rulegen.model import Expression, Let, Name, Output, walk
from rulegen.solver.budget import Budget
from rulegen.solver.cell_formulas import atoms_in, evident_truth
from rulegen.solver.samples import as_written, pivot, sample, usable
from rulegen.solver.space import Space
from rulegen.solver.translation import Translator
from rulegen.solver.variables import MISSING, Flag, Region, Variable, after, before

MOST_SPLITS = 200
STEPS_A_PART = 12  # of an expression

Box = dict[str, list[Bounds]]  # the stretches that are left to each input


def box_of(region: Region, names: Iterable[str], space: Space) -> Box:
    box = {}
    for name in names:
        if name in space.known:
            box[name] = [space.limits[name]]
            continue
        variable = space.variable(Name(name))
        cells = region.get(variable, variable.domain)
        stretches = usable(variable.runs(cells), space.rulebase.kinds[name])
        box[name] = [*map(as_written, stretches), *[NOTHING] * (cells & MISSING)]
    return box


def point_in(box: Box, space: Space) -> Box:
    """A box with one value for each input. A laboratory's limit keeps its bounds."""
    return {
        name: [first if first.is_empty or name in space.known else point(sample(first, space.rulebase.kinds[name]))]
        for name, (first, *_) in box.items()
    }


class BoxSearch:
    """Looks for inputs that put a region's calculated variables, its `terms`, in their cells. They go in `found`."""

    def __init__(
        self, terms: dict[Variable, Expression], region: Region, translator: Translator, budget: Budget
    ) -> None:
        self.found: Box | None = None
        self._terms = terms
        self._region = region
        self._translator = translator
        self._space = translator.space
        self._budget = budget
        rulebase = translator.rulebase
        behind = {name for variable in terms for name in variable.behind}
        self._whole = box_of(region, sorted(behind.difference(rulebase.uses)), self._space)
        self._calculated = [rulebase.declared[name] for name in rulebase.order if name in behind]
        lets = (each.expression for each in self._calculated if isinstance(each, Let))
        rules = sum(len(rulebase.rules_for[name]) for name in behind & self._space.formulas)
        self._steps_a_box = STEPS_A_PART * (len(self._whole) + rules + sum(1 for _ in walk(*terms.values(), *lets)))

    def is_plausible(self) -> bool:
        return self._miss(self._whole) == 0

    def run(self) -> bool | None:
        """Whether there are such values, or None where that stays open. The box that comes nearest is split first."""
        order = count()
        queue = [(self._miss_of_point(self._whole), next(order), 0, self._whole)]
        verdict: bool | None = False
        for _ in range(MOST_SPLITS):
            miss, _, depth, box = heapq.heappop(queue)
            if miss == 0:
                self.found = point_in(box, self._space)
                return True
            parts = self._split(box, depth)
            if not parts and self._miss(box) == 0:  # a limit, or an output that a formula reads, has left it open
                verdict = None
            for part in parts:
                if self._miss(part) == 0:
                    heapq.heappush(queue, (self._miss_of_point(part), next(order), depth + 1, part))
            if not queue:
                return verdict
        return None

    def _split(self, box: Box, turn: int) -> list[Box]:
        free = ((name, stretches) for name, stretches in box.items() if name not in self._space.known)
        wide = [name for name, (first, *others) in free if others or first.low < first.high]
        if not wide:
            return []
        name = wide[turn % len(wide)]
        first, *others = box[name]
        if others:
            return [box | {name: [first]}, box | {name: others}]
        kind = self._space.rulebase.kinds[name]
        at = pivot(first, kind)
        parts = point(at), Bounds(after(at), first.high), Bounds(first.low, before(at))
        return [box | {name: [part]} for part in usable(parts, kind)]

    def _miss_of_point(self, box: Box) -> float:
        return self._miss(point_in(box, self._space), wholly=True)

    def _miss(self, box: Box, wholly: bool = False) -> float:
        """How far the terms are from meeting their cells, or lying `wholly` in them, with the inputs in a box."""
        self._budget.spend(self._steps_a_box)
        space = self._space
        limits: MutableMapping[str, Bounds] = ChainMap({name: hull(parts) for name, parts in box.items()}, space.limits)
        for declared in self._calculated:
            if isinstance(declared, Let) and isinstance(declared.expression, Expression):
                limits[declared.name] = space.terms.bounds(declared.expression, limits)
            elif isinstance(declared, Output) and declared.name in space.formulas:
                limits[declared.name] = self._total(declared, limits)
        return sum(
            _distance(variable, self._region[variable], space.terms.bounds(term, limits), wholly)
            for variable, term in self._terms.items()
        )

    def _total(self, output: Output, limits: Mapping[str, Bounds]) -> Bounds:
        rules = self._space.rulebase.rules_for[output.name]
        applying = self._translator.each_rule(output.name, True, True)
        failing = self._translator.each_rule(output.name, False, True)
        amounts = []
        for rule, applies, fails in zip(rules, applying, failing, strict=False):
            region = {atom.variable: self._cells_within(atom.variable, limits) for atom in atoms_in(applies)}
            if not evident_truth(fails, region):
                amounts.append((rule.amount, bool(evident_truth(applies, region))))
        return self._space.terms.total(output, amounts, limits)

    def _cells_within(self, variable: Variable, limits: Mapping[str, Bounds]) -> int:
        cells = self._region.get(variable, variable.domain)
        if isinstance(variable.term, Flag) or variable.derived:
            return cells
        return cells & variable.touched(self._space.terms.bounds(variable.term, limits))


def _distance(variable: Variable, cells: int, found: Bounds, wholly: bool) -> float:
    touched = variable.touched(found)
    if not touched & ~cells or (touched & cells and not wholly):
        return 0.0
    gaps = (max(run.low - found.high, found.low - run.high) for run in variable.runs(cells))
    return max(min(gaps, default=math.inf), math.ulp(0.0))
