"""An ordered list of rules during the search, and what it costs."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import BINS, TINY, Array
from rulegen.learning.problem import CLASSES, centres
from rulegen.learning.refitting import NOBODY
from rulegen.learning.standing import Ground, Standing, settle
from rulegen.learning.tree import Tree


class Entry(NamedTuple):
    tests: Array
    value: float
    size: float  # in conditions, with dear columns and long lists counting for more
    cover: Array
    source: tuple[Tree, int] | None = None  # the node whose path it descends from


class RuleList:
    """Immutable. The last entry is the `otherwise`."""

    def __init__(self, ground: Ground, entries: list[Entry]) -> None:
        self.ground, self.entries = ground, entries
        _, values, sizes, covers, _ = zip(*entries, strict=True)
        self.sizes = np.array(sizes)
        stacked, rows = np.concatenate(covers).reshape(len(entries), -1), ground.bins.shape[1]
        self.standing = Standing(
            np.array(values), self.sizes, stacked, np.empty_like(stacked), np.zeros(len(entries)),
            *np.empty((2, rows), np.int32), *np.empty((2, rows)),
        )  # fmt: skip
        self.loss = settle(ground, self.standing, *np.zeros((2, stacked.shape[1]), int))

    @classmethod
    def empty(cls, ground: Ground) -> "RuleList":
        return cls(ground, [Entry(np.zeros((0, BINS), np.int32), 0.0, 0.0, ground.everyone)]).revalued()

    @property
    def rules(self) -> list[Entry]:
        return self.entries[:-1]

    def cost(self, price: float) -> float:
        return self.loss + price * float(self.sizes.sum())

    def worth(self, rule: int, price: float) -> float:
        """How much the cost would grow without a rule."""
        return 0.0 if rule == NOBODY else float(self.standing.savings[rule] - price * self.sizes[rule])

    def edited(self, without: int, position: int = 0, entry: Entry | None = None) -> "RuleList":
        """With `entry` put before the rule at `position`, and the rule at `without` taken out."""
        entries: list[Entry | None] = list(self.entries)
        if without != NOBODY:
            entries[without] = None
        entries.insert(position, entry)
        return RuleList(self.ground, [each for each in entries if each])

    def leftovers(self) -> list[float]:
        """The classes that might best be the `otherwise`: the one that most rows get low in the list, and its own."""
        if self.ground.power != CLASSES:
            return []
        owner, values = self.standing.owner, self.standing.values
        low = np.bincount(values[owner[owner >= len(values) // 2]].astype(int), minlength=1)
        return list(dict.fromkeys([float(low.argmax()), float(values[-1])]))

    def falling_back_on(self, value: float) -> "RuleList":
        """With this as the `otherwise`, and so without the rules that conclude it."""
        others = [entry for entry in self.rules if entry.value != value]
        return RuleList(self.ground, [*others, self.entries[-1]._replace(value=value)])

    def revalued(self) -> "RuleList":
        """With each rule concluding what is best for the rows that it decides."""
        losses, owner, old = self.ground.losses, self.standing.owner, self.standing.values
        count = len(old)
        if self.ground.power == CLASSES:
            by_class = np.array([np.bincount(owner, class_losses, count) for class_losses in losses])
            better = by_class.min(axis=0) < by_class[old.astype(int), np.arange(count)] - TINY
            new = np.where(better, by_class.argmin(axis=0), old)
        else:
            new = centres(owner, count, losses[0], losses[1], self.ground.power)
        if np.array_equal(new, old):
            return self
        return RuleList(
            self.ground, [each._replace(value=v) for each, v in zip(self.entries, new.tolist(), strict=True)]
        )
