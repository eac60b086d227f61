"""From rules fitted to bins to rules that stand on the values themselves."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import UNCOUNTED, Cut, Draft, deciding_rules, written
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Learned
from rulegen.learning.data.rounding import rounder_cut, sharper_cut
from rulegen.learning.kernels import Array
from rulegen.learning.lists.constraints import facings_of, held_to_directions
from rulegen.learning.objectives.base import ListObjective
from rulegen.learning.trees.simplifying import Simplifier, exact
from rulegen.model import OTHERWISE, Constant, Evidence, Rule

# Given a cut, its column at the rows that it decides, and what each of those gains by passing: a better cut.
MoveCut = Callable[[Cut, Column, Array], Cut]
Gains = Callable[[Array], Array]  # what each of the listed rows gains by passing


def finished_on_real_rows(
    drafts: list[Draft], data: Dataset, objective: ListObjective, binned: BinnedColumns
) -> list[Draft]:
    coarse = {place: each for place, each in zip(binned.places, binned.binnings, strict=True) if each.coarse}

    def move(cut: Cut, column: Column, gains: Array) -> Cut:
        return sharper_cut(cut, column, coarse[cut.column], gains)

    drafts = _with_conclusions(drafts, data, objective)
    if objective.counts_errors:
        drafts = list(_without_idle_conditions(drafts, data))
    drafts = _refitted_upwards(drafts, data, objective, coarse.keys(), move)
    return _with_conclusions(drafts, data, objective)


def with_round_thresholds(
    drafts: list[Draft], soft: Dataset, objective: ListObjective, allowed_loss: float
) -> list[Draft]:
    """For risks, which change smoothly. The exact threshold that suits the real rows best would be mostly luck."""
    numbers = {place for place, column in enumerate(soft.columns) if column.kind == "number"}

    def move(cut: Cut, column: Column, gains: Array) -> Cut:
        if cut.threshold == column.first_code:
            return cut
        return rounder_cut(cut, column.values, gains, allowed_loss, fewest=1)

    drafts = _refitted_upwards(_with_conclusions(drafts, soft, objective), soft, objective, numbers, move)
    return _with_conclusions(drafts, soft, objective)


def with_support(drafts: list[Draft], data: Dataset, objective: ListObjective, min_cases: int) -> list[Draft]:
    """Without the rules that decide too few rows. The highest goes first, since the rules below inherit its rows."""
    while min_cases > 1 and len(drafts) > 1:
        decided = np.bincount(deciding_rules(drafts, data.columns, len(data)), minlength=len(drafts))
        if decided.min() >= min_cases:
            break
        thin = min(int(np.flatnonzero(decided < min_cases)[0]), len(drafts) - 2)  # the last rule, for the `otherwise`
        drafts = _with_conclusions([*drafts[:thin], *drafts[thin + 1 :]], data, objective)
    return drafts


def _with_conclusions(drafts: list[Draft], data: Dataset, objective: ListObjective) -> list[Draft]:
    """Each rule concludes what is best for the real rows that it decides, and goes if there are none."""
    deciding = deciding_rules(drafts, data.columns, len(data))
    kept = []
    for place, draft in enumerate(drafts):
        rows = np.flatnonzero(deciding == place)
        if len(rows):
            kept.append(replace(draft, value=objective.final_value(data, rows, draft.value)))
    return [*kept[:-1], Draft((), kept[-1].value)]


def _without_idle_conditions(drafts: list[Draft], data: Dataset) -> Iterator[Draft]:
    """Drop what only synthetic rows asked for: conditions that keep no real counter-example out."""
    simplifier = Simplifier(data, exact)
    reach = simplifier.all_rows
    for draft in drafts:
        simpler = simplifier.simplified(draft, reach)
        reach = reach & ~simplifier.cover(simpler)
        yield simpler


def _refitted_upwards(
    drafts: list[Draft], data: Dataset, objective: ListObjective, movable: Container[int], move: MoveCut
) -> list[Draft]:
    """Walk up the list, knowing which rows reach each rule and what they would lose further down.

    The cuts on `movable` columns are moved, and a rule that then gains nothing goes.
    """
    deciding = deciding_rules(drafts, data.columns, len(data))
    done = [drafts[-1]]
    loss_below = objective.losses(data, drafts[-1].value)

    def gains(value: float, rows: Array) -> Array:
        return np.asarray(loss_below[rows] - objective.losses(data, value, rows))

    for place in reversed(range(len(drafts) - 1)):
        value = drafts[place].value
        reach = deciding >= place
        draft, covered = _with_cuts_moved(drafts[place], data.columns, movable, move, reach, partial(gains, value))
        realised = gains(value, np.flatnonzero(covered & reach))
        if realised.sum() > 0 or (objective.keeps_margins and realised.any()):
            done.append(draft)
            rows = np.flatnonzero(covered)
            loss_below[rows] = objective.losses(data, value, rows)
    return done[::-1]


def _with_cuts_moved(
    draft: Draft, columns: list[Column], movable: Container[int], move: MoveCut, reach: Array, gains: Gains
) -> tuple[Draft, Array]:
    """The rule with its thresholds refitted to the rows that `reach` it, and the rows that it then covers."""
    tests = list(draft.tests)
    path = list(draft.path)
    passing = [test.passes(columns) for test in tests]
    for place, test in enumerate(draft.tests):
        if isinstance(test, Cut) and test.column in movable:
            rows = np.flatnonzero(reduce(np.logical_and, [*passing[:place], *passing[place + 1 :]], reach))
            tests[place] = move(test, columns[test.column].at(rows), gains(rows))
            passed_before = passing[place]
            passing[place] = tests[place].passes(columns)
            if test in path and np.array_equal(passed_before, passing[place]):
                path[path.index(test)] = tests[place]  # the same split, more plainly written, is no move
    return Draft(tuple(tests), draft.value, tuple(path)), np.logical_and.reduce(passing)


def written_list(drafts: list[Draft], data: Dataset, objective: ListObjective) -> Learned:
    conclusions = objective.list_conclusions(data, drafts)
    facings = [facings_of(draft.tests, data.columns) for draft in drafts]
    by_output = dict(conclusions.by_output)
    if any(facings):
        by_output = {name: held_to_directions([*map(float, each)], facings) for name, each in by_output.items()}
    rules = []
    for place, draft in enumerate(drafts):
        conditions, changes = written(draft, data.columns)
        evidence = Evidence(UNCOUNTED, changes=changes)
        for output, values in by_output.items():
            rules.append(Rule("" if draft.tests else OTHERWISE, conditions, output, Constant(values[place]), evidence))
    return Learned(
        conclusions.outputs,
        (*rules, *conclusions.closing),
        paths=len(drafts) - 1,
        path_conditions=sum(len(draft.path) for draft in drafts),
    )
