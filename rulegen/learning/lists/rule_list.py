"""An ordered list of rules during the search, and what it costs."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import BINS, Array
from rulegen.learning.lists.refitting import NO_RULE
from rulegen.learning.lists.state import BinnedRows, ListState, run_list
from rulegen.learning.objectives.row_losses import RowLosses
from rulegen.learning.trees.tree import Tree


class TreePath(NamedTuple):
    tree: Tree
    node: int


class ListedRule(NamedTuple):
    """A rule as the search holds it, in bins. It becomes a `Draft` when the search is over."""

    tests: Array  # [test, BINS], as in a `RuleBuffer`
    value: float
    size: float  # in conditions, with costly columns and long lists of categories counting for more
    cover: Array  # [word]
    source: TreePath | None = None  # what it descends from


class RuleList:
    """Immutable. The last entry is the `otherwise`."""

    def __init__(self, rows: BinnedRows, entries: list[ListedRule]) -> None:
        self.rows = rows
        self.entries = entries
        covers = np.concatenate([entry.cover for entry in entries]).reshape(len(entries), -1)
        height = rows.bins.shape[1]
        self.state = ListState(
            values=np.array([entry.value for entry in entries]),
            sizes=np.array([entry.size for entry in entries]),
            covers=covers,
            reach=np.empty_like(covers),
            savings=np.zeros(len(entries)),
            deciding=np.empty(height, np.uint32),
            loss=np.empty(height),
            fallback=np.empty(height, np.uint32),
            fallback_loss=np.zeros(height),
        )
        once, twice = np.zeros((2, len(rows.everyone)), np.int64)
        self.loss = run_list(rows, self.state, once, twice)

    @classmethod
    def empty(cls, rows: BinnedRows, losses: RowLosses) -> "RuleList":
        value = losses.best_values(np.zeros(rows.bins.shape[1], int), np.zeros(1))[0]
        return cls(rows, [ListedRule(np.zeros((0, BINS), np.int32), float(value), 0.0, rows.everyone)])

    @property
    def rules(self) -> list[ListedRule]:
        return self.entries[:-1]

    def cost(self, penalty: float) -> float:
        return self.loss + penalty * float(self.state.sizes.sum())

    def worth(self, rule: int, penalty: float) -> float:
        """How much the cost would grow without a rule."""
        return 0.0 if rule == NO_RULE else float(self.state.savings[rule] - penalty * self.state.sizes[rule])

    def edited(self, without: int, position: int = 0, entry: ListedRule | None = None) -> "RuleList":
        """With `entry` put before the rule at `position`, and the rule at `without` taken out."""
        entries: list[ListedRule | None] = list(self.entries)
        if without != NO_RULE:
            entries[without] = None
        entries.insert(position, entry)
        return RuleList(self.rows, [each for each in entries if each])

    def falling_back_on(self, value: float, penalty: float) -> "RuleList":
        """With this as the `otherwise`, and so without the rules that conclude it, or those that they shielded.

        A shielded rule is too wide: it loses more than `penalty` on the rows that it inherits. If it stayed, its shield
        would be the best rule to add, and the narrower rule that needs none would never be tried.
        """
        otherwise = self.entries[-1]._replace(value=value)
        rest = RuleList(self.rows, [*(entry for entry in self.rules if entry.value != value), otherwise])
        harms = np.bincount(rest.state.deciding, rest.state.loss - self.state.loss, len(rest.entries))
        unharmed = [entry for entry, harm in zip(rest.rules, harms[:-1], strict=True) if harm <= penalty]
        return RuleList(self.rows, [*unharmed, otherwise])

    def with_values(self, values: Array) -> "RuleList":
        if np.array_equal(values, self.state.values):
            return self
        pairs = zip(self.entries, values.tolist(), strict=True)
        return RuleList(self.rows, [entry._replace(value=value) for entry, value in pairs])
