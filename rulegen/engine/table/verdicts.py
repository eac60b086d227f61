"""What the rules of one output leave possible in each row: the parts that every kind of output shares."""

from functools import reduce

import numpy as np

from rulegen.engine.table.columns import Column
from rulegen.engine.table.facts import TableFacts
from rulegen.engine.table.rows import Floats, Rows, Truths, both, include
from rulegen.model import And, Compare, Condition, Constant, Name, Not, Or, children, names_in


class Doubts:
    """Why a `let` or an output may be left open: the names that it waits on, and the steps that have no result."""

    def __init__(self, facts: TableFacts) -> None:
        self.facts = facts
        self.waiting_on: dict[str, Rows] = {}
        self.faults: dict[str, Rows] = {}

    def judge(self, conditions: tuple[Condition, ...], reached: Rows) -> Truths:
        """The truth of all the conditions, with a note of what leaves it unknown in the rows that reach them."""
        parts = list(map(self.facts.truths, conditions))
        whole = reduce(both, parts) if parts else self.facts.all_of(())
        live = reached & ~whole.false
        if np.count_nonzero(unknown := live & ~whole.true):
            for condition, truths in zip(conditions, parts, strict=True):
                self._blame(condition, truths, unknown)
        self.keep_faults(live)
        return whole

    def wait_on(self, names: tuple[str, ...], rows: Rows) -> None:
        for name in names:
            include(self.waiting_on, name, rows)

    def keep_faults(self, live: Rows) -> None:
        """Take over the faults of the calculations just done, in the rows where their rule is live."""
        while self.facts.faults:
            text, rows = self.facts.faults.popitem()
            include(self.faults, text, rows & live)

    def _blame(self, condition: Condition, truths: Truths, rows: Rows) -> None:
        if name := self._compared_input(condition):  # which is needed in just the rows where this is unknown
            include(self.waiting_on, name, rows)
            return
        rows = rows & ~(truths.true | truths.false)
        if isinstance(condition, And | Or | Not):
            for part in children(condition):
                assert isinstance(part, Condition)
                self._blame(part, self.facts.truths(part), rows)
        else:
            self.wait_on(names_in(condition), rows)

    def _compared_input(self, test: Condition) -> str | None:
        if not (isinstance(test, Compare) and isinstance(test.left, Name) and isinstance(test.right, Constant)):
            return None
        name = test.left.name
        has_limits = getattr(self.facts.columns[name], "open", None) is not None
        return name if name in self.facts.invalid and not has_limits else None


class Verdict(Doubts):
    """What an output's rules leave possible. Later rules see `column`, and `settled` rows have one conclusion."""

    column: Column
    settled: Rows

    def ends(self) -> tuple[Floats, Floats]:
        """The least and the greatest number that each row may conclude: NaN where it may be missing, or has none."""
        nothing = np.full(self.facts.height, np.nan)
        return nothing, nothing
