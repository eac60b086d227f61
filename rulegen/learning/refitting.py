"""Kernels that judge a rule by what it would do in a list, and refit it to do better.

A test is a row of `BINS` integers: its column, then for each other bin whether a case there passes.
A missing value passes no test.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learning.growing import Nodes, branch_of
from rulegen.learning.kernels import MISSING, TINY, Array, kernel, lowest_bit, step, whole
from rulegen.learning.standing import Ground, Standing, loss_of

COLUMN = 0  # where a test holds its column
NOBODY, FIRST, ONE_PASS = whole(-1), whole(0), whole(1)
MOST_TESTS = 32  # so no tree that offers its paths may be deeper


class Desk(NamedTuple):
    """Scratch space for refitting one rule, which also holds the refitted tests and the rows that they cover."""

    tests: Array
    passing: Array  # [test, word]
    cover: Array
    by_rule: Array
    by_bin: Array


@step
def find_passing(test: Array, ground: Ground, passing: Array) -> None:
    start, end = ground.offsets[test[COLUMN]], ground.offsets[test[COLUMN] + 1]
    for word in range(len(passing)):
        passing[word] = 0
    for place in range(1, end - start):
        if test[place] != (test[place + 1] if start + place + 1 < end else 0):
            edge = ground.up_to[start + place]
            for word in range(len(passing)):
                passing[word] ^= edge[word]


@step
def intersect(count: int, left_out: int, among: Array, desk: Desk) -> None:
    cover = desk.cover
    for word in range(len(cover)):
        cover[word] = among[word]
    for test in range(count):
        if test != left_out:
            passing = desk.passing[test]
            for word in range(len(cover)):
                cover[word] &= passing[word]


@step
def best_position(value: float, without: int, ground: Ground, standing: Standing, desk: Desk) -> tuple[float, int, int]:
    """Where the covered rows gain most, as late as possible; and the like rule that owns most of them."""
    gains, taken, cover = desk.by_rule[0], desk.by_rule[1], desk.cover
    for rule in range(len(standing.values)):
        gains[rule] = taken[rule] = 0.0
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            row, rows = 64 * word + lowest_bit(rows), rows & (rows - 1)
            owner, loss = standing.owner[row], standing.loss[row]
            if owner == without:
                owner, loss = standing.heir[row], standing.fallback[row]
            own = loss_of(row, value, ground.losses, ground.power)
            gains[owner] += loss - own
            taken[owner] += standing.fallback[row] - own
    gain, best_gain, position, rival, most = 0.0, -np.inf, 0, NOBODY, 0.0
    for rule in range(len(standing.values) - 1, -1, -1):
        gain += gains[rule]
        if gain > best_gain + TINY:
            best_gain, position = gain, rule
        if rule < len(standing.values) - 1 and (ground.power or standing.values[rule] == value):
            share = taken[rule] / (abs(standing.savings[rule]) + TINY)
            if share > most:
                rival, most = rule, share
    return best_gain, position, rival if most > 0.3 else NOBODY


@step
def add_up_by_bin(
    gains: Array, bins: Array, value: float, position: int, without: int, ground: Ground, standing: Standing, desk: Desk
) -> None:
    for place in range(len(gains)):
        gains[place] = 0.0
    for word in range(len(desk.cover)):
        rows = desk.cover[word] & standing.reach[position if without < 0 else min(position, without), word]
        while rows:
            row, rows = 64 * word + lowest_bit(rows), rows & (rows - 1)
            owner, loss = standing.owner[row], standing.loss[row]
            if owner == without:
                owner, loss = standing.heir[row], standing.fallback[row]
            if owner >= position:
                gains[bins[row]] += loss - loss_of(row, value, ground.losses, ground.power)


@step
def refit_cut(test: Array, gains: Array) -> float:
    """Move a threshold to the middle of its best stretch, and return the gain of the rows that then pass."""
    at_most, gain, best_gain, first, last = test[1], 0.0, -np.inf, 0, 0
    for passed in range(1, len(gains) - 1):
        gain += gains[passed if at_most else len(gains) - passed]
        if gain > best_gain + TINY:
            best_gain, first, last = gain, passed, passed
        elif gain > best_gain - TINY and last == passed - 1:
            last = passed
    for passed in range(1, len(gains)):
        test[passed if at_most else len(gains) - passed] = passed <= (first + last) // 2
    return best_gain


@step
def refit_set(test: Array, gains: Array, unnamed: int, value_price: float) -> tuple[float, int]:
    """Choose the categories to list as in, or as out. Return the gain of the rows that pass, and the list's length.

    The best category that passed still passes, so that the test is moved and never turned round.
    """
    best_gain, best_listed, anchor, worst = -np.inf, 0, 0, 0
    for place in range(1, len(gains)):
        if test[place] and (anchor == 0 or gains[place] > gains[anchor]):
            anchor = place
    for place in range(1, len(gains)):
        if place != anchor and place != unnamed and (worst == 0 or gains[place] < gains[worst]):
            worst = place
    for sign in (1, -1):
        gain, listed = 0.0, 0
        for writing in (False, True):
            for place in range(1, len(gains)):
                lists = place != unnamed and (sign > 0 if place == anchor else sign * gains[place] > value_price)
                lists |= place == worst and sign < 0
                if writing:
                    test[place] = lists == (sign > 0)
                else:
                    gain, listed = gain + gains[place] * (lists == (sign > 0)), listed + lists
            if writing or not listed or gain - value_price * listed < best_gain - value_price * best_listed + TINY:
                break
            best_gain, best_listed = gain, listed
    return best_gain, best_listed


@step
def move_test(source: int, target: int, desk: Desk) -> None:
    for place in range(desk.tests.shape[1]):
        desk.tests[target, place] = desk.tests[source, place]
    for word in range(len(desk.cover)):
        desk.passing[target, word] = desk.passing[source, word]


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
            dearness, known = ground.dearness[column], 0.0
            if ground.unordered[column]:
                kept, listed = refit_set(
                    desk.tests[test], gains, ground.unnamed[column], price * ground.value_price[column]
                )
                dearness += ground.value_price[column] * (listed - 1)
            else:
                kept = refit_cut(desk.tests[test], gains)
            for place in range(1, len(gains)):
                known += gains[place]
            # A test must earn part of its price on known values, or it would be `is known` in disguise.
            earned = min(kept - known - gains[MISSING], 4 * (kept - known))
            if count > 1 and earned < price * dearness + TINY:
                count -= 1
                for later in range(test, count):
                    move_test(later + 1, later, desk)
                continue
            find_passing(desk.tests[test], ground, desk.passing[test])
            size += dearness if kept - known > TINY else 1e12
            test += 1
    return gain, size, count, position, rival


@kernel
def lay_path(node: int, nodes: Nodes, ground: Ground, desk: Desk) -> int:
    """Put the path to a node on the desk, merging tests on one side of one column, and count its tests."""
    count = 0
    for depth in range(nodes.depth[node], 0, -1):
        child = node
        for _ in range(depth - 1):
            child = nodes.parent[child]
        split = nodes.parent[child]
        column, branch = nodes.column[split], child - nodes.first_child[split]
        unordered, test = ground.unordered[column], 0
        while test < count and not (
            desk.tests[test, COLUMN] == column and (unordered or desk.tests[test, 1] != branch)
        ):
            test += 1
        for place in range(1, ground.offsets[column + 1] - ground.offsets[column]):
            passes = branch_of(split, place, unordered, nodes) == branch
            desk.tests[test, place] = passes and (test == count or desk.tests[test, place] == 1)
        desk.tests[test, COLUMN], count = column, max(count, test + 1)
    return count


@kernel
def appraise(
    nodes: Nodes,
    rows: Array,
    values: Array,
    price: float,
    promise: float,
    ground: Ground,
    standing: Standing,
    desk: Desk,
    profits: Array,
) -> None:
    """For each node, the best profit of its refitted path: as a new rule, or in place of its rival.

    To save time, a node is passed over unless it would put right some of its own rows.
    """
    for node in range(1, len(values)):
        without, value, spared = NOBODY, values[node], 0.0
        for row in rows[nodes.start[node] : nodes.end[node]]:
            spared += max(0.0, standing.loss[row] - loss_of(row, value, ground.losses, ground.power))
        if spared < promise * price or nodes.depth[node] > MOST_TESTS:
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
