"""From an output's rules to what it can be: by the first that is true, or by all the members that they add."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from rulegen.engine.bounds import Bounds
from rulegen.engine.case.calculations import Calculation
from rulegen.engine.case.conditions import CompiledTest
from rulegen.engine.case.index import positions
from rulegen.engine.case.state import Held, State, as_bounds, gathered, possibilities
from rulegen.engine.logic import MISSING, Fact, members_in_order
from rulegen.engine.splits import Split
from rulegen.model import Output, Rule


class Clause(NamedTuple):
    """A rule that is ready to run."""

    rule: Rule
    test: CompiledTest
    conclusion: Calculation


class ListRules:
    """Concludes an output by its first true rule.

    `start` is the index's bit for the first rule. `named` has the named conditions that the rules rest on.
    """

    def __init__(
        self, output: Output, clauses: list[Clause], start: int, splits: Sequence[Split], named: dict[str, CompiledTest]
    ) -> None:
        self._name = output.name
        self._clauses = clauses
        self._start = start
        self._span = (1 << len(clauses)) - 1
        self._splits = splits
        self._named = named

    def conclude(self, state: State) -> Held:
        for rule, test, conclusion in self._clauses if state.candidates is None else self._candidates(state):
            truth = test(state)
            if truth:
                state.live[self._name] = [rule]
                return conclusion(state)
            if truth is None and not state.guessing:
                return self._in_doubt(state)
        state.live[self._name] = []
        return None

    def _candidates(self, state: State) -> Iterator[Clause]:
        return map(self._clauses.__getitem__, self._places(state))

    def _places(self, state: State) -> Iterable[int]:
        if state.candidates is None:
            return range(len(self._clauses))
        return positions(state.candidates >> self._start & self._span)

    def _in_doubt(self, state: State) -> Held:
        """The conclusions of the first true rule and of each unknown one above it, in every supposition."""
        reached: set[int] = set()
        possible: set[Fact] = set()
        for scenario in self._suppositions(state):
            for place in self._places(state):
                truth = self._clauses[place].test(scenario)
                if truth is not False:
                    reached.add(place)
                if truth:
                    break
            else:
                possible.add(None)
        live = [self._clauses[place] for place in sorted(reached)]
        state.live[self._name] = [clause.rule for clause in live]
        state.in_doubt = True
        return gathered(possible.union(*(possibilities(clause.conclusion(state)) for clause in live)))

    def _suppositions(self, state: State) -> Iterator[State]:
        choices = {}
        for split in self._splits:
            held = state.values[split.name]
            if type(held) is frozenset and (cells := split.cells_of(held)):
                choices[split.name] = cells.values()
        if not choices:
            yield state
            return
        for values in product(*choices.values()):
            scenario = state.branch()
            scenario.supposed = dict(zip(choices, values, strict=True))
            for name, test in self._named.items():
                scenario.values[name] = test(scenario)
            yield scenario


def as_risk(conclude: Calculation) -> Calculation:
    """The same function, but giving a missing value where the conclusion may lie outside 0 to 1."""

    def checked(state: State) -> Held:
        held = conclude(state)
        if type(held) is float and 0 <= held <= 1:
            return held
        return gathered(fact if fact is None or _is_risk(as_bounds(fact)) else MISSING for fact in possibilities(held))

    return checked


def _is_risk(bounds: Bounds) -> bool:
    return 0 <= bounds.low <= bounds.high <= 1


class SetRules:
    """Concludes an `any of`. Undecided, it has two possibilities: the least that it can hold, and the most."""

    def __init__(self, output: Output, clauses: list[Clause]) -> None:
        self._name = output.name
        self._clauses = clauses
        self._order = members_in_order(clause.rule for clause in clauses)

    def conclude(self, state: State) -> Held:
        live = state.live[self._name] = []
        sure = set()
        possible = set()
        for rule, test, conclusion in self._clauses:
            truth = test(state)
            if truth:
                sure.add(conclusion(state))
            elif truth is False or state.guessing:
                continue
            else:
                state.in_doubt = True
            live.append(rule)
            possible.add(conclusion(state))
        least = tuple(member for member in self._order if member in sure)
        if sure == possible:
            return least
        return frozenset([least, tuple(member for member in self._order if member in possible)])
