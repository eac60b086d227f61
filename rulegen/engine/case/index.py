"""An index from each value to the rules that it allows. A set of rules is an integer, with a bit for each."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import accumulate, islice
from operator import or_, xor

from rulegen.engine.fixed_tests import EVERYWHERE, Interval, as_interval, as_member
from rulegen.engine.logic import Fact
from rulegen.model import Condition, Constant, Input, Let, Member, Output, Rule, Rulebase, Value

MOST_BITS = 1 << 30  # of masks for numbers; past this, neighbouring thresholds share a mask


def positions(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Index:
    """Finds the rules that a value allows, by their tests of one input, or one category output, against constants.

    Rules that add are left out. Where there is no other logic, the index is `complete`, and gives the answers itself.
    """

    def __init__(self, rulebase: Rulebase) -> None:
        self._declared = rulebase.declared
        self._intervals: dict[str, dict[int, Interval]] = defaultdict(dict)
        self._members: dict[str, list[tuple[int, Member]]] = defaultdict(list)
        self.complete = all(isinstance(rule.conclusion, Constant) for rule in rulebase.rules)
        self.complete &= not any(output.adds or output.risk for output in rulebase.outputs)
        self.rules: list[Rule | None] = []  # each output's rules, then None for "no conclusion"
        self.spans: dict[str, int] = {}
        self.starts: dict[str, int] = {}
        for output in map(rulebase.declared.__getitem__, rulebase.order):
            if isinstance(output, Output) and not output.adds:
                start = self.starts[output.name] = len(self.rules)
                self.rules += [*rulebase.rules_for[output.name], None]
                self.spans[output.name] = (1 << len(self.rules)) - (1 << start)
        self.everything = (1 << len(self.rules)) - 1
        for position, rule in enumerate(self.rules):
            for test in rule.conditions if rule else ():
                self.complete &= self._add(position, test)
        self._stride = 1 + sum(map(len, self._intervals.values())) * len(self.rules) // MOST_BITS
        self.complete &= self._stride == 1

    def _add(self, position: int, test: Condition) -> bool:
        if found := as_interval(test):
            name, (low, high) = found
            declared = self._declared[name]
            if isinstance(declared, Input) and declared.kind != "time":  # whether a time is valid rests on the others
                if earlier := self._intervals[name].get(position):
                    low = max(low, earlier[0])
                    high = min(high, earlier[1])
                self._intervals[name][position] = low, high
                return True
        elif member := as_member(test):
            tests = self._members[member.name]
            # Each condition on an undecided output is judged alone, so two of them cannot share a bit.
            if isinstance(self._declared[member.name], Input) or not tests or tests[-1][0] != position:
                tests.append((position, member))
                return True
        return False

    def testing(self, name: str) -> int:
        """The rules that have an indexed condition on `name`."""
        tested = {*self._intervals.get(name, ()), *(position for position, _ in self._members.get(name, ()))}
        return sum(1 << position for position in tested)

    def by_number(self, name: str) -> tuple[list[float], list[int]]:
        """Thresholds in order, and the rules allowed below the first, between each two and from the last."""
        flips: dict[float, list[int]] = defaultdict(list)
        for position, (low, high) in self._intervals[name].items():
            if low < high:
                flips[low].append(position)
                flips[high].append(position)
        cuts = sorted(flips.keys() - EVERYWHERE)
        changes = (sum(1 << position for position in flips[cut]) for cut in [-math.inf, *cuts])
        masks = islice(accumulate(changes, xor, initial=self.everything ^ self.testing(name)), 1, None)
        kept = cuts[self._stride - 1 :: self._stride]
        return kept, [reduce(or_, islice(masks, self._stride)) for _ in range(len(kept) + 1)]

    def by_category(self, name: str) -> dict[Fact, int]:
        """The rules allowed by each category, and by None for "no conclusion"."""
        declared = self._declared[name]
        assert not isinstance(declared, Let)
        allowed: dict[int, set[Value]] = {}
        barred: dict[Value | None, int] = defaultdict(int)
        for position, member in self._members[name]:
            if member.negated:
                for value in member.values:
                    barred[value] |= 1 << position
            else:
                allowed[position] = allowed.get(position, set(member.values)) & set(member.values)
        unlisted = self.everything ^ sum(1 << position for position in allowed)
        masks: dict[Value | None, int] = defaultdict(lambda: unlisted)
        for position, values in allowed.items():
            for value in values:
                masks[value] |= 1 << position
        return {value: masks[value] & ~barred[value] for value in (*declared.categories, None)}
