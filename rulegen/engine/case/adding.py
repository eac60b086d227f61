"""Adding up a sum for one case."""

import math
import operator
from collections.abc import Callable, Sequence

from rulegen.engine import arithmetic
from rulegen.engine.blocks import Bands, Block
from rulegen.engine.bounds import Bounds
from rulegen.engine.case.concluding import Clause
from rulegen.engine.case.state import Held, State, extent, from_bounds, gathered
from rulegen.engine.logic import MISSING
from rulegen.model import Output, Rule

LeastAndMost = tuple[float, float]


class SumRules:
    """Adds up a sum. The bands of an unknown name are bounded together. Any other unknown rule may or may not add."""

    def __init__(self, output: Output, clauses: list[Clause], blocks: Sequence[Block], is_whole: bool) -> None:
        self._name = output.name
        self._least = -math.inf if output.least is None else float(output.least)
        self._clauses = clauses
        self._clause_of = {id(clause.rule): clause for clause in clauses}
        self._bands = [bands for block in blocks for bands in block.bands]
        self._guessed = [block for block in blocks if block.guess is not None]
        self._add: Callable[[float, float], float] = operator.add if is_whole else arithmetic.add

    def conclude(self, state: State) -> Held:
        live = state.live[self._name] = []
        if state.guessing:
            low = high = self._guess(state, state.guessing, live)
        else:
            low, high = self._ends(state, self._clauses, self._bands, live)
        if not (low < math.inf and high > -math.inf):  # it has overflowed
            return MISSING
        if high <= self._least:
            return self._least
        return low if low == high else gathered([from_bounds(Bounds(max(low, self._least), high))])

    def added_by(self, block: Block, state: State) -> LeastAndMost:
        """The least and the most that one block adds."""
        return self._ends(state, [self._clause_of[id(rule)] for rule in block.rules], block.bands, [])

    def _ends(self, state: State, clauses: list[Clause], bands: Sequence[Bands], live: list[Rule]) -> LeastAndMost:
        """The least and the most that some of the rules add. Those that may apply are put in `live`."""
        add = self._add
        low = high = 0.0
        counted: set[int] = set()
        for each in bands:
            if ends := added_if_unknown(each, state):
                state.in_doubt = True
                low, high = self._moved(low, ends[0]), self._moved(high, ends[1])
                counted.update(map(id, each.rules))
        for rule, test, conclusion in clauses:
            truth = test(state)
            if truth is False:
                continue
            live.append(rule)
            if counted and id(rule) in counted:
                continue
            amount = conclusion(state)
            if truth and low == high and type(amount) is float and amount is not MISSING:
                low = high = add(low, amount)
            else:
                state.in_doubt = True
                least, most = share(amount, certain=bool(truth))
                low, high = self._moved(low, least), self._moved(high, most)
        return low, high

    def _guess(self, state: State, known: State, live: list[Rule]) -> float:
        """The file's guess for each blank, and what the true rules add. An unknown amount adds nothing."""
        total = 0.0
        replaced: set[int] = set()
        for block in self._guessed:
            is_blank = known.values[block.name] is MISSING
            if undecided := block.rules if known.is_invalid(block.name) else is_blank and block.undecided_if_blank:
                total = arithmetic.add(total, block.guess or 0.0)
                replaced.update(map(id, undecided))
        for rule, test, conclusion in self._clauses:
            if id(rule) not in replaced and test(state):
                live.append(rule)
                least, most = share(conclusion(state), certain=True)
                total = arithmetic.add(total, min(max(0.0, least), most))
        return total

    def _moved(self, end: float, amount: float) -> float:
        return end + amount if math.isinf(end) or math.isinf(amount) else self._add(end, amount)


def added_if_unknown(bands: Bands, state: State) -> LeastAndMost | None:
    """The least and the most that bands add together, or None where their name has one value."""
    held = state.values[bands.name]
    if held is MISSING:
        return bands.between(missing=None if state.is_invalid(bands.name) else True)
    if type(held) is frozenset:
        return bands.between(*extent(state.limits.get(bands.name, held)))
    return None


def share(amount: Held, certain: bool) -> LeastAndMost:
    """The least and the most that a rule adds to a sum, if it applies for certain or only may."""
    least, most = (amount, amount) if type(amount) is float and amount is not MISSING else extent(amount)
    return (least, most) if certain else (min(least, 0.0), max(most, 0.0))
