"""What the user demands of a list during the search: its size, each rule's support, and directions.

As an `--increasing` or `--decreasing` input moves in its direction, a case can only come to pass a test that faces that
way, and so leave a later rule for this one; or come to fail a test that faces the other way, and so leave this rule for
a later one. So the prediction keeps its direction if a rule of the first kind concludes at least as much as every rule
below it, and a rule of the second kind at most as much.
"""

from collections.abc import Iterable, Sequence
from math import inf

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut, Test
from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import Array
from rulegen.learning.lists.buffer import COLUMN
from rulegen.learning.lists.rule_list import ListedRule, RuleList

RAISES = 1
LOWERS = -1
Facings = frozenset[int]  # of a rule's tests on directed inputs: RAISES, LOWERS, both or neither


class Constraints:
    def __init__(self, limits: Limits, binned: BinnedColumns, sampled_share: float = 1.0) -> None:
        """`binned` holds the real rows of the search, which are that share of all the rows."""
        self.limits = limits
        self.real_rows = binned.bins.shape[1]
        self.min_rows = limits.min_cases * sampled_share
        self.directions = [column.direction for column in binned.columns]
        self.is_directed = any(self.directions)

    def have_room(self, rules: RuleList, without: int, entry: ListedRule) -> bool:
        """Whether a rule may join the list, less its rule `without`."""
        if len(entry.tests) > self.limits.depth:
            return False
        if self.limits.rules == self.limits.conditions == inf:
            return True
        lengths = [len(each.tests) for place, each in enumerate(rules.rules) if place != without]
        return len(lengths) < self.limits.rules and sum(lengths) + len(entry.tests) <= self.limits.conditions

    def allow(self, rules: RuleList) -> bool:
        return self._is_supported(rules) and self._keeps_directions(rules)

    def directed(self, rules: RuleList, values: Array) -> Array:
        """New conclusions for a list, moved as far as the directions demand."""
        if not self.is_directed:
            return values
        return np.array(held_to_directions(values.tolist(), [self._facings(entry) for entry in rules.entries]))

    def _is_supported(self, rules: RuleList) -> bool:
        """A rule that decides no row at all is about to be dropped."""
        if self.min_rows <= 1:
            return True
        decided = np.bincount(rules.state.deciding[: self.real_rows])
        return not ((decided > 0) & (decided < self.min_rows)).any()

    def _keeps_directions(self, rules: RuleList) -> bool:
        if not self.is_directed:
            return True
        if any(len(self._facings(entry)) > 1 for entry in rules.rules):
            return False
        return np.array_equal(self.directed(rules, rules.state.values), rules.state.values)

    def _facings(self, entry: ListedRule) -> Facings:
        """A cut whose first bin passes faces downwards."""
        return frozenset(self.directions[test[COLUMN]] * (-1 if test[1] else 1) for test in entry.tests) - {0}


def facings_of(tests: Iterable[Test], columns: list[Column]) -> Facings:
    cuts = (test for test in tests if isinstance(test, Cut))
    return frozenset(columns[cut.column].direction * (1 if cut.above else -1) for cut in cuts) - {0}


def held_to_directions(values: Sequence[float], facings: Sequence[Facings]) -> list[float]:
    """The conclusions of a list, each moved as far as it must be. No rule may face both ways."""
    held = []
    lowest = inf
    highest = -inf
    for value, facing in zip(reversed(values), reversed(facings), strict=True):
        if RAISES in facing:
            value = max(value, highest)
        elif LOWERS in facing:
            value = min(value, lowest)
        lowest = min(lowest, value)
        highest = max(highest, value)
        held.append(value)
    return held[::-1]
