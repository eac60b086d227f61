"""Abduction: the least that would have to be true of a case for it to reach a conclusion."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

from rulegen.engine import CaseEngine
from rulegen.engine.names import find_conclusion, find_output
from rulegen.explain.budget import Budget, TooHardError
from rulegen.explain.formulas import Formula, Formulas, inside, outside
from rulegen.explain.givens import plain, read_givens
from rulegen.explain.regions import conditions_of
from rulegen.explain.search import is_impossible, solutions
from rulegen.explain.space import MISSING, Region, Space, Variable
from rulegen.explain.witness import Witness
from rulegen.model import Compare, Condition, Constant, Name, Rule, Rulebase, Value, count_conditions
from rulegen.model.text import conditions_text, node_text

STEPS = 6_000_000
STEPS_A_QUESTION = 300_000
FOUND_FOR_EACH_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Cause:
    """Every case that meets the conditions gets the conclusion. The engine confirmed it for `example`, by `rule`."""

    conditions: tuple[Condition, ...]
    example: Mapping[str, Value | None]
    rule: str

    def __str__(self) -> str:
        return conditions_text(self.conditions) if self.conditions else "whatever the other inputs are"

    def to_dict(self) -> dict[str, Any]:
        return {"conditions": [*map(node_text, self.conditions)], "example": plain(self.example), "rule": self.rule}


@dataclass(frozen=True, slots=True)
class Causes:
    """The shortest causes that were found, and the number of longer ones left off.

    Unless `complete`, the search was cut short: there may be other causes, or shorter ones.
    """

    output: str
    value: Value
    shortest: tuple[Cause, ...]
    left_off: int
    complete: bool

    def __iter__(self) -> Iterator[Cause]:
        return iter(self.shortest)

    def __len__(self) -> int:
        return len(self.shortest)

    def to_dict(self) -> dict[str, Any]:
        found = {"causes": [cause.to_dict() for cause in self], "left_off": self.left_off, "complete": self.complete}
        return {"output": self.output, "value": self.value, **found}


def causes(
    rulebase: Rulebase,
    output: str,
    value: object,
    given: Mapping[str, object] | None = None,
    *,
    limit: int = 10,
    effort: float = 1,
) -> Causes:
    """The minimal sets of conditions on the inputs that make `value` the answer, on top of what is `given`.

    A given None is missing for good. At most `limit` are returned. `effort` multiplies the budget for the search.
    """
    conclusion = find_conclusion(find_output(rulebase, output), value)
    hunt = _Hunt(rulebase, output, conclusion, read_givens(rulebase, given or {}), effort)
    found = sorted(hunt.run(limit * FOUND_FOR_EACH_SHOWN), key=_length)
    return Causes(output, conclusion, tuple(found[:limit]), len(found[limit:]), hunt.complete)


def _length(cause: Cause) -> tuple[int, int]:
    return len(cause.conditions), count_conditions(*cause.conditions)


class _Hunt:
    """Finds a region that no cause covers yet, widens it as far as it will go, and starts again."""

    def __init__(
        self, rulebase: Rulebase, output: str, value: Value, known: dict[str, Value | None], effort: float
    ) -> None:
        self.engine, self.output, self.value, self.known = CaseEngine(rulebase), output, value, known
        goal = Compare(Name(output), "=", Constant(value))
        self.space = Space(rulebase, known, [goal])
        self.formulas = formulas = Formulas(self.space)
        self.reached, self.missed = formulas.condition(goal), formulas.condition(goal, False, surely=False)
        self.budget, self.share = Budget(STEPS * effort), STEPS_A_QUESTION * effort
        self.regions: list[Region] = []
        self.complete = True

    def run(self, most: int) -> list[Cause]:
        try:
            for seed in self._seeds():
                if len(self.regions) >= most:
                    raise TooHardError
                self.regions.append(self._widened(seed))
        except TooHardError:
            self.complete = False
        later = ((region, self.regions[at + 1 :]) for at, region in enumerate(self.regions))
        found = [self._confirmed(region) for region, others in later if not _is_within(region, others)]
        self.complete &= None not in found
        return [*filter(None, found)]

    def _seeds(self) -> Iterator[Region]:
        """Regions that lead to the conclusion: first enough to cover every case, then those that lie across two."""
        rules = self.space.rulebase.rules_for[self.output]
        queue = [(0, at) for at, rule in enumerate(rules) if self._may_give_value(rule)]
        passing = self.formulas.each_rule(self.output, False, False)
        while queue:  # each rule has a turn, and then the one whose last cause was shortest
            _, at = heappop(queue)
            if (seed := self._uncovered(*passing[:at], self.formulas.rule(rules[at]))) is not None:
                yield seed
                heappush(queue, (len(self.regions[-1]), at))
        for position, region in enumerate(self.regions):  # which grows meanwhile
            for other in self.regions[:position]:
                self.budget.spend(len(region) + len(other))
                yield from filter(self._is_new, _bridges(region, other))

    def _may_give_value(self, rule: Rule) -> bool:
        low, high, _ = self.space.bounds(rule.conclusion)
        return low <= self.space.number(self.value) <= high

    def _uncovered(self, *deciding: Formula) -> Region | None:
        region = self._first(self.reached, *map(outside, self.regions), *deciding, in_doubt=None)
        return region and {variable: cells for variable, cells in region.items() if _can_be_stated(variable, cells)}

    def _first(self, *formulas: Formula, in_doubt: Region | None) -> Region | None:
        try:
            found = next(solutions(self.space, formulas, self.budget.share(self.share)), None)
        except TooHardError:
            self.complete = False
            return in_doubt
        self.complete &= found is None or found.witness.is_found
        return found and found.region

    def _is_new(self, region: Region) -> bool:
        self.budget.spend(len(self.regions))
        return not _is_within(region, self.regions) and not is_impossible(self.space, [inside(region)], self.budget)

    def _widened(self, region: Region) -> Region:
        """Drop every condition that can go, then loosen the rest."""
        for variable in reversed([*region]):
            others = {other: cells for other, cells in region.items() if other is not variable}
            if self._exception(others | {variable: variable.domain & ~region[variable]}) is None:
                region = others
        for variable, cells in [*region.items()]:
            extra = variable.domain & ~cells & (-1 if variable.input else ~MISSING)
            while extra and (exception := self._exception(region | {variable: extra})) is not None:
                extra &= ~exception[variable]
            region[variable] = _adjoining(variable, cells | extra, cells)
        return {variable: cells for variable, cells in region.items() if cells != variable.domain}

    def _exception(self, region: Region) -> Region | None:
        """A part of a region in which the conclusion may be missed. None is a proof that there is none."""
        found = self._first(self.missed, inside(region), in_doubt=region)
        return found and region | found

    def _confirmed(self, region: Region) -> Cause | None:
        """The example has only the inputs that the cause names, if those are enough for the engine."""
        witness = Witness(self.space, region, Budget(STEPS))
        for case in witness.cases(self.output) if witness.hunt() else ():
            outcome = self.engine.run(self.known | case)[self.output]
            if outcome.answer == self.value and outcome.rule:
                return Cause(conditions_of(region, self.space), self.known | case, outcome.rule)
        return None


def _can_be_stated(variable: Variable, cells: int) -> bool:
    """Outputs follow from the rest. No rule can need arithmetic to fail, so that only came from avoiding a cause."""
    return not variable.derived and (variable.input is not None or not cells & MISSING)


def _is_within(region: Region, others: list[Region]) -> bool:
    return any(all(not region.get(each, each.domain) & ~cells for each, cells in other.items()) for other in others)


def _adjoining(variable: Variable, cells: int, core: int) -> int:
    """Less any stretch of numbers that lies apart from the core, and so reads better as a cause of its own."""
    if variable.input and variable.input.categories:
        return cells
    return sum(run for run in map(variable.touched, variable.runs(cells)) if run & core) | cells & MISSING


def _bridges(one: Region, other: Region) -> Iterator[Region]:
    """The consensus of two regions (Quine): either's cells for one variable, and the cells of both for the rest."""
    both = {variable: one.get(variable, -1) & other.get(variable, -1) for variable in one | other}
    for variable in one:
        if variable in other and (cells := one[variable] | other[variable]) not in (one[variable], other[variable]):
            bridge = both | {variable: cells}
            if all(bridge.values()) and _adjoining(variable, cells, one[variable]) == cells:
                yield {variable: cells for variable, cells in bridge.items() if cells != variable.domain}
