"""Finding the regions in which formulas hold, or proving that there are none.

The search narrows a region as far as the formulas force, then tries each way of meeting one of the choices
that are left (the method of Davis, Putnam, Logemann and Loveland). A sum is given up as soon as none of the totals
that it can still reach will do.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rulegen.solver.budget import Budget
from rulegen.solver.cell_formulas import AllOf, AnyOf, Atom, Formula, Later, Sum, evident_truth
from rulegen.solver.translation import Translator
from rulegen.solver.variables import Region
from rulegen.solver.witness import Witness

STEPS_A_BRANCH = 60
STEPS_AN_ADDEND = 4
TOTALS_A_STEP = 2_000  # for each addend

SearchBranch = tuple[Region, list[Formula]]
Choice = AnyOf | Sum


class Solution(NamedTuple):
    """The formulas hold throughout `region`. Unless `witness.is_found`, arithmetic may yet leave it empty."""

    region: Region
    witness: Witness


def solutions(translator: Translator, formulas: Iterable[Formula], budget: Budget) -> Iterator[Solution]:
    """Regions that cover every case which meets all the formulas. Raises `TooHardError` once the budget is spent."""
    branches: list[Iterator[SearchBranch]] = [iter([({}, [*formulas])])]
    while branches:
        if (branch := next(branches[-1], None)) is None:
            branches.pop()
            continue
        region, goals = branch
        budget.spend(STEPS_A_BRANCH + len(region))
        if (choices := _narrow(region, goals, budget)) is None:
            continue
        witness = Witness(translator, region, budget)
        if not witness.is_plausible():
            continue
        alternatives = [choice for choice in choices if isinstance(choice, AnyOf)]
        sums = [choice for choice in choices if isinstance(choice, Sum)]
        if alternatives:
            branches.append(_by_alternative(region, alternatives, sums, budget))
        elif unmet := [each for each in sums if each.reach & ~region[each.variable]]:
            branches.append(_by_addend(region, unmet[0], [each for each in sums if each is not unmet[0]]))
        elif witness.search() is not False:
            yield Solution(region, witness)


def is_impossible(translator: Translator, formulas: Iterable[Formula], budget: Budget) -> bool:
    """True only with a proof that no case meets all the formulas."""
    return next(solutions(translator, formulas, budget), None) is None


def _narrow(region: Region, goals: list[Formula], budget: Budget) -> list[Choice] | None:
    """Narrow a region as the goals force. Returns the choices that remain, or None at a contradiction."""
    choices: list[Choice] = []
    stale = 0  # so many of the choices were looked at before the region last changed
    while goals:
        goal = goals.pop()
        if isinstance(goal, AnyOf):
            budget.spend(len(goal.parts))
            if (ways := _open_ways(goal, region)) is None:
                pass
            elif len(ways) > 1:
                choices.append(goal if len(ways) == len(goal.parts) else AnyOf(tuple(ways), goal.picks_rule))
            elif ways:
                goals += ways
            else:
                return None
        elif isinstance(goal, AllOf):
            goals += goal.parts
        elif isinstance(goal, Later):
            goals.append(goal.build(budget))
        elif isinstance(goal, Sum):  # it stays a choice, since a later goal may narrow its totals further
            budget.spend(len(goal.addends) * (STEPS_AN_ADDEND + goal.variable.domain.bit_length() // TOTALS_A_STEP))
            choices.append(narrowed := goal.within(region))
            if not narrowed.reach & region[goal.variable]:
                return None
        elif (found := evident_truth(goal, region)) is False:
            return None
        elif found is None:
            is_in_force = isinstance(goal.because, Sum) and goal.variable in region
            if goal.because and not is_in_force:
                goals.append(goal.because)
            if not goal.some:
                region[goal.variable] = region.get(goal.variable, -1) & goal.cells
                stale = len(choices)
        if stale and not goals:
            goals = [*choices[:stale]]
            del choices[:stale]
            stale = 0
    return choices


def _open_ways(choice: AnyOf, region: Region) -> list[Formula] | None:
    """The alternatives that a region has not ruled out, or None if one of them holds already."""
    ways = []
    for part in choice.parts:
        if found := evident_truth(part, region):
            return None
        if found is None:
            ways.append(part)
    return ways


def _greedily(region: Region, choices: list[AnyOf], budget: Budget) -> Region | None:
    """Meet every choice in the first simple way that is open. With many loose rules, this saves most of the search."""
    region = dict(region)
    for choice in choices:
        budget.spend(len(choice.parts))
        if (ways := _open_ways(choice, region)) is not None:
            if not (way := next((way for way in ways if isinstance(way, Atom) and way.is_plain), None)):
                return None
            region[way.variable] = region.get(way.variable, -1) & way.cells
    return region


def _by_alternative(region: Region, choices: list[AnyOf], sums: list[Sum], budget: Budget) -> Iterator[SearchBranch]:
    """Each way of meeting one choice. Rules are picked first, since they narrow a region most."""
    choices.sort(key=lambda choice: (not choice.picks_rule, len(choice.parts)))
    if lucky := _greedily(region, choices, budget):
        yield lucky, [*sums]
    rest: list[Formula] = [*sums, *choices[1:]]
    for way in choices[0].parts:
        yield dict(region), [*rest, way]
        if isinstance(way, Atom) and way.is_plain:  # later branches need not look there again
            rest.append(Atom(way.variable, way.variable.domain & ~way.cells))


def _by_addend(region: Region, unmet: Sum, others: list[Sum]) -> Iterator[SearchBranch]:
    """Each option of the addend that matters most, beginning at the end towards which the wanted totals lie."""
    addend = max(unmet.addends, key=lambda options: options[-1].points - options[0].points)
    rest = tuple(each for each in unmet.addends if each is not addend)
    is_highest_wanted = region[unmet.variable] >> (unmet.reach.bit_length() - 1) & 1
    for points, formula in reversed(addend) if is_highest_wanted else addend:
        yield dict(region), [*others, Sum(unmet.variable, unmet.start + points, rest), formula]
