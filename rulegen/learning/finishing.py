"""From rules fitted to bins and soft labels to rules that stand on the real values of all the rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulegen.learning.binning import Binning, Grid, threshold_between
from rulegen.learning.columns import Column, Cut, Draft
from rulegen.learning.kernels import Array
from rulegen.learning.problem import Problem
from rulegen.learning.simplifying import Simplifier, exact


def finished(drafts: list[Draft], problem: Problem, grid: Grid) -> list[Draft]:
    """Where errors differ in cost, the margin that the forest left round the costly cases is not trimmed away."""
    drafts = _with_conclusions(drafts, problem)
    if not problem.power and problem.costs is None:
        drafts = list(_without_idle_conditions(drafts, problem))
    return _with_conclusions(_refitted_upwards(drafts, problem, grid), problem)


def _refitted_upwards(drafts: list[Draft], problem: Problem, grid: Grid) -> list[Draft]:
    """Walk up the list, knowing which rows reach each rule and what they would lose further down."""
    owner, binnings = owners(drafts, problem), dict(zip(grid.places, grid.binnings, strict=True))
    done, below = [drafts[-1]], problem.losses(drafts[-1].value)
    for place in reversed(range(len(drafts) - 1)):
        reach, own = owner >= place, problem.losses(drafts[place].value)
        gains = below - own
        draft, covered = _with_raw_thresholds(drafts[place], problem, binnings, reach, gains)
        decided = gains[covered & reach]
        if decided.sum() > 0 or (problem.costs is not None and decided.any()):
            done.append(draft)
            below = np.where(covered, own, below)
    return done[::-1]


def _without_idle_conditions(drafts: list[Draft], problem: Problem) -> Iterator[Draft]:
    """Drop what only made-up cases asked for: conditions that keep no real counter-example out."""
    simplifier = Simplifier(problem, exact)
    reach = simplifier.everyone
    for draft in drafts:
        yield (simpler := simplifier.simplified(draft, reach))
        reach = reach & ~simplifier.cover(simpler)


def owners(drafts: list[Draft], problem: Problem) -> Array:
    """The place of the first rule that applies to each row."""
    owner, undecided = np.zeros(len(problem), np.int32), np.ones(len(problem), bool)
    for draft in drafts[:-1]:
        undecided &= ~np.logical_and.reduce([test.passes(problem.columns) for test in draft.tests])
        owner += undecided
    return owner


def _with_conclusions(drafts: list[Draft], problem: Problem) -> list[Draft]:
    """Each rule concludes what is best for the real cases that it decides, and goes if there are none."""
    owner, kept = owners(drafts, problem), []
    for place, draft in enumerate(drafts):
        if len(rows := np.flatnonzero(owner == place)):
            best = problem.best_value(rows)
            better = problem.power or problem.losses(best, rows).sum() < problem.losses(draft.value, rows).sum()
            kept.append(replace(draft, value=best) if better and problem.costs is None else draft)
    return [*kept[:-1], Draft((), kept[-1].value)]


def _with_raw_thresholds(
    draft: Draft, problem: Problem, binnings: dict[int, Binning], reach: Array, gains: Array
) -> tuple[Draft, Array]:
    tests, path = list(draft.tests), list(draft.path)
    passing = [test.passes(problem.columns) for test in tests]
    for place, test in enumerate(draft.tests):
        if isinstance(test, Cut) and binnings[test.column].coarse:
            rows = np.flatnonzero(np.logical_and.reduce([reach, *passing[:place], *passing[place + 1 :]]))
            tests[place] = _refitted(test, problem.columns[test.column].at(rows), binnings[test.column], gains[rows])
            before, passing[place] = passing[place], tests[place].passes(problem.columns)
            if test in path and np.array_equal(before, passing[place]):
                path[path.index(test)] = tests[place]  # the same split, more plainly written, is no move
    return Draft(tuple(tests), draft.value, tuple(path)), np.logical_and.reduce(passing)


def _refitted(cut: Cut, column: Column, binning: Binning, gains: Array) -> Cut:
    """The best threshold within a bin of the present one, as the shortest decimal that makes that split."""
    values = column.values
    lower = int(np.searchsorted(binning.tops, cut.threshold, "right")) - 1
    low, high = binning.bottoms[lower], binning.tops[lower + 1]
    near = (values > low) & (values < high)
    edges, places = np.unique(np.append(values[near], [low, high]), return_inverse=True)
    saved = np.cumsum(np.bincount(places[:-2], gains[near], len(edges)))[:-1] * (-1 if cut.above else 1)
    distance = np.abs(np.arange(len(saved)) - (np.searchsorted(edges, cut.threshold, "right") - 1))
    best = np.where(saved >= saved.max() - 1e-9 * np.abs(saved).max(), distance, np.inf).argmin()
    return replace(cut, threshold=threshold_between(column, edges[best], edges[best + 1]))
