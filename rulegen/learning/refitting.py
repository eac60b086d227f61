"""Kernels that judge a rule by what it would do in a list, and refit it to do better."""

import numpy as np

from rulegen.learning.desk import (
    COLUMN,
    MOST_TESTS,
    Desk,
    find_passing,
    intersect,
    lay_path,
    refit_cut,
    refit_set,
    remove_test,
)
from rulegen.learning.growing import Nodes, is_stranded
from rulegen.learning.kernels import MISSING, TINY, Array, inlined, kernel, lowest_bit, step, whole
from rulegen.learning.standing import Ground, Standing, loss_of

NOBODY, FIRST, ONE_PASS = whole(-1), whole(0), whole(1)
PROMISE = 0.5  # the share of a condition's price that a node must save on its own rows to be looked at
RIVALRY = 0.3  # the share of a rule's savings that a path must take over to be tried in its place
UNAFFORDABLE = 1e12


@inlined
def fate(row: int, without: int, standing: Standing) -> tuple[int, float]:
    """The rule that decides a row, and the row's loss, once the rule `without` is gone."""
    if standing.owner[row] == without:
        return standing.heir[row], standing.fallback[row]
    return standing.owner[row], standing.loss[row]


@step
def best_position(value: float, without: int, ground: Ground, standing: Standing, desk: Desk) -> tuple[float, int, int]:
    """The gain at the best position, which is as late as can be; and the like rule that would lose most to it."""
    gains, taken, cover = desk.by_rule[0], desk.by_rule[1], desk.cover
    for rule in range(len(standing.values)):
        gains[rule] = taken[rule] = 0.0
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            row, rows = 64 * word + lowest_bit(rows), rows & (rows - 1)
            owner, loss = fate(row, without, standing)
            own = loss_of(row, value, ground.losses, ground.power)
            gains[owner] += loss - own
            taken[owner] += standing.fallback[row] - own
    gain, best_gain, position, rival, most = 0.0, -np.inf, 0, NOBODY, RIVALRY
    for rule in range(len(standing.values) - 1, -1, -1):
        gain += gains[rule]
        if gain > best_gain + TINY:
            best_gain, position = gain, rule
        if rule < len(standing.values) - 1 and (ground.power or standing.values[rule] == value):
            share = taken[rule] / (abs(standing.savings[rule]) + TINY)
            if share > most:
                rival, most = rule, share
    return best_gain, position, rival


@step
def add_up_by_bin(
    gains: Array, bins: Array, value: float, position: int, without: int, ground: Ground, standing: Standing, desk: Desk
) -> None:
    """What the covered rows that reach a position would gain there, by their bin in one column."""
    for place in range(len(gains)):
        gains[place] = 0.0
    for word in range(len(desk.cover)):
        rows = desk.cover[word] & standing.reach[position if without < 0 else min(position, without), word]
        while rows:
            row, rows = 64 * word + lowest_bit(rows), rows & (rows - 1)
            owner, loss = fate(row, without, standing)
            if owner >= position:
                gains[bins[row]] += loss - loss_of(row, value, ground.losses, ground.power)


@step
def refit_test(test: Array, gains: Array, price: float, ground: Ground) -> tuple[float, float]:
    """Move a test to its best place. Return what it then earns, and how many conditions it counts for."""
    column, known = test[COLUMN], 0.0
    size = ground.dearness[column]
    if ground.unordered[column]:
        kept, length = refit_set(test, gains, ground.unnamed[column], price * ground.value_price[column])
        size += ground.value_price[column] * (length - 1)
    else:
        kept = refit_cut(test, gains)
    for place in range(1, len(gains)):
        known += gains[place]
    # A test must earn a quarter of its price on known values, or it would be `is known` in disguise.
    return min(kept - known - gains[MISSING], 4 * (kept - known)), size if kept - known > TINY else UNAFFORDABLE


@kernel
def refit(
    count: int, value: float, without: int, price: float, passes: int, ground: Ground, standing: Standing, desk: Desk
) -> tuple[float, float, int, int, int]:
    """Refit the rule whose `count` tests are on the desk, as an addition to the list less its rule `without`.

    Each test in turn is moved to its best place, or dropped if even there it does not earn its price.
    Returns the loss saved, the price of the tests in conditions, their count, the rule's position and its rival.
    """
    for test in range(count):
        find_passing(desk.tests[test], ground, desk.passing[test])
    best, size = -np.inf, float(count)
    for turn in range(passes + 1):
        intersect(count, NOBODY, ground.everyone, desk)
        gain, position, rival = best_position(value, without, ground, standing, desk)
        if turn == passes or (turn and gain - price * size < best + TINY):
            break
        best, size, test = gain - price * size if turn else best, 0.0, FIRST
        while test < count:
            column = desk.tests[test, COLUMN]
            intersect(count, test, ground.everyone, desk)
            gains = desk.by_bin[: ground.offsets[column + 1] - ground.offsets[column]]
            add_up_by_bin(gains, ground.bins[column], value, position, without, ground, standing, desk)
            earned, test_size = refit_test(desk.tests[test], gains, price, ground)
            if count > 1 and earned < price * test_size + TINY:
                remove_test(test, count, desk)
                count -= 1
            else:
                find_passing(desk.tests[test], ground, desk.passing[test])
                size, test = size + test_size, test + 1
    return gain, size, count, position, rival


@kernel
def appraise(
    nodes: Nodes,
    rows: Array,
    values: Array,
    price: float,
    ground: Ground,
    standing: Standing,
    desk: Desk,
    profits: Array,
) -> None:
    """For each node, the best profit of its refitted path: as a new rule, or in place of its rival."""
    for node in range(1, len(values)):
        without, value, spared = NOBODY, values[node], 0.0
        for row in rows[nodes.start[node] : nodes.end[node]]:
            spared += max(0.0, standing.loss[row] - loss_of(row, value, ground.losses, ground.power))
        if spared < PROMISE * price or nodes.depth[node] > MOST_TESTS or is_stranded(node, nodes):
            continue
        for _ in range(2):
            count = lay_path(node, nodes, ground, desk)
            gain, size, _, _, rival = refit(count, value, without, price, ONE_PASS, ground, standing, desk)
            if without >= 0:
                gain -= standing.savings[without] - price * standing.sizes[without]
            profits[node] = max(profits[node], gain - price * size)
            if rival < 0:
                break
            without = rival
