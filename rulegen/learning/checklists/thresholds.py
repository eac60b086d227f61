"""Finishing a checklist on the values themselves: round thresholds, that meet the aim."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulegen.learning.checklists.aims import Aim
from rulegen.learning.checklists.tuning import FIGURE
from rulegen.learning.data.binning import BinnedColumns, threshold_between
from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut, Draft, Subset, Test, narrowed
from rulegen.learning.data.decimals import shortest_between
from rulegen.learning.kernels import TINY, Array

MOST_MOVES = 50


class Ladder(NamedTuple):
    """The cuts that a column offers on one side, from the lowest."""

    cuts: list[Cut]
    sizes: Array  # [cut]: how many conditions each counts for
    rungs: Array  # [row]: how many of the cuts its value lies above, or one more than all of them if it is blank


class Finished(NamedTuple):
    worth: float
    drafts: list[Draft]


class Finisher:
    """Moves or drops a test, or drops or merges a rule: whichever adds most to the merit less the penalties."""

    def __init__(self, columns: list[Column], binned: BinnedColumns, aim: Aim, kept: Array, fewest: float) -> None:
        """`kept` marks the rows that an expert's rules flag. A rule flags at least the `fewest` rows."""
        self.columns = columns
        self.binned = binned
        self.aim = aim
        self.kept = kept
        self.fewest = max(fewest, 1)
        self._ladders: dict[tuple[int, bool], Ladder] = {}
        self._passing: dict[Test, Array] = {}

    def finished(self, drafts: list[Draft]) -> Finished:
        best = self._judged(drafts)
        for _ in range(MOST_MOVES):
            moved = max(self._moves(best.drafts), key=lambda move: move.worth, default=best)
            if moved.worth <= best.worth + TINY:
                break
            best = moved
        return best._replace(drafts=list(map(self._with_path_reworded, best.drafts)))

    def flagged(self, drafts: list[Draft]) -> Array:
        return reduce(np.logical_or, (self._cover(draft.tests) for draft in drafts), self.kept)

    def _moves(self, drafts: list[Draft]) -> Iterator[Finished]:
        amounts = self.aim.amounts
        for place, draft in enumerate(drafts):
            others = [*drafts[:place], *drafts[place + 1 :]]
            flagged = self.flagged(others)
            catch = amounts @ flagged
            yield self._judged(others)
            for at, test in enumerate(draft.tests):
                wider = replace(draft, tests=draft.tests[:at] + draft.tests[at + 1 :])
                size = self._size([*others, wider])
                cover = self._cover(wider.tests)
                rows = np.flatnonzero(cover & ~flagged)
                if wider.tests:
                    yield self._judged([*others, wider])
                if isinstance(test, Subset):
                    for merged in _merged(draft, test, others):
                        yield self._judged(merged)
                else:
                    cuts, sizes, rungs = self._ladder(test)
                    added = np.array([_passed(test, len(cuts), rungs[rows], amount[rows]) for amount in amounts])
                    worths = self._worth(catch[:, None] + added, size + sizes)
                    worths[_passed(test, len(cuts), rungs[cover]) < self.fewest] = -np.inf
                    tests = (*draft.tests[:at], cuts[worths.argmax()], *draft.tests[at + 1 :])
                    yield Finished(worths.max(), [*others, replace(draft, tests=tests)])

    def _judged(self, drafts: list[Draft]) -> Finished:
        return Finished(self._worth(self.aim.amounts @ self.flagged(drafts), self._size(drafts)).item(), drafts)

    def _worth(self, catch: Array, size: Array | float) -> Array:
        return np.asarray(self.aim.merit(catch) / self.aim.ideal[1] - self.aim.penalty * size)

    def _size(self, drafts: list[Draft]) -> float:
        return sum(self._test_size(test) for draft in drafts for test in draft.tests)

    def _test_size(self, test: Test) -> float:
        at = self.binned.places.index(test.column)
        size = float(self.binned.test_sizes[at])
        if not isinstance(test, Cut):
            return size + float(self.binned.category_sizes[at]) * (len(test.listed) - 1)
        return size + FIGURE * _further_figures(test.threshold) * (self.columns[test.column].kind == "number")

    def _cover(self, tests: tuple[Test, ...]) -> Array:
        for test in tests:
            if test not in self._passing:
                self._passing[test] = test.passes(self.columns)
        return reduce(np.logical_and, (self._passing[test] for test in tests), np.ones_like(self.kept))

    def _ladder(self, cut: Cut) -> Ladder:
        """Each border between two bins, and for a number also the roundest threshold within each bin."""
        if cut.side not in self._ladders:
            column = self.columns[cut.column]
            binning = self.binned.binnings[self.binned.places.index(cut.column)]
            borders = zip(binning.tops[:-1].tolist(), binning.bottoms[1:].tolist(), strict=True)
            ways = {(threshold_between(column, low, high), False) for low, high in borders}
            for low, high in pairwise(binning.tops.tolist()) if column.kind == "number" else ():
                ways |= {(shortest_between(low, high), False), (0 - shortest_between(-high, -low), True)}
            edges = {np.nextafter(at, -np.inf) if ties else at: (at, ties) for at, ties in ways}
            cuts = [Cut(cut.column, cut.above, *edges[edge]) for edge in sorted(edges)]
            rungs = np.searchsorted([*sorted(edges), np.inf], column.values)
            self._ladders[cut.side] = Ladder(cuts, np.array(list(map(self._test_size, cuts))), rungs)
        return self._ladders[cut.side]

    def _with_path_reworded(self, draft: Draft) -> Draft:
        """The same split, more plainly written, is no move to record."""
        final = {test.side: test for test in draft.tests}
        pairs = ((test, final.get(test.side, test)) for test in draft.path)
        path = (new if np.array_equal(self._cover((old,)), self._cover((new,))) else old for old, new in pairs)
        return replace(draft, path=tuple(path))


def _merged(draft: Draft, test: Subset, others: list[Draft]) -> Iterator[list[Draft]]:
    """The checklist with the rule widened to the categories that another has in this column, and that one gone."""
    for other in others:
        for rival in (each for each in other.tests if each.side == test.side):
            either = narrowed(test.opposite(), rival.opposite()).opposite()
            tests = tuple(either if each == test else each for each in draft.tests)
            if isinstance(either, Subset) and either.listed:
                yield [*(each for each in others if each is not other), replace(draft, tests=tests)]


def _passed(cut: Cut, count: int, rungs: Array, amount: Array | None = None) -> Array:
    """[cut]: the rows, or their `amount`, that pass each of the `count` cuts of a ladder."""
    below = np.bincount(rungs, amount, count + 1).cumsum()
    return np.asarray(below[count] - below[:count] if cut.above else below[:count])


def _further_figures(number: float) -> float:
    """The significant figures after the first, with a last 5 as half of one."""
    digits = Decimal(repr(float(number))).normalize().as_tuple().digits
    return max(len(digits) - 1 - (digits[-1] == 5) / 2, 0)
