"""Kernels that hold one rule's tests, and move each to where its cases gain most.

A test is a row of `BINS` integers: its column, then for each other bin whether a case there passes.
A missing value passes no test.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learning.growing import Nodes, branch_of
from rulegen.learning.kernels import BINS, TINY, Array, kernel, step
from rulegen.learning.standing import Ground

COLUMN = 0  # where a test holds its column
MOST_TESTS = 32  # so no deeper path is offered


class Desk(NamedTuple):
    """Scratch space for refitting one rule, which also holds the refitted tests and the rows that they cover."""

    tests: Array
    passing: Array  # [test, word]
    cover: Array
    by_rule: Array
    by_bin: Array


def new_desk(ground: Ground, rules: int) -> Desk:
    words, tests = len(ground.everyone), np.zeros((MOST_TESTS, BINS), np.int32)
    return Desk(tests, np.empty((MOST_TESTS, words), int), np.empty(words, int), np.empty((2, rules)), np.empty(BINS))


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
        unordered, test = ground.unordered[column], count
        for earlier in range(count):  # a cut's first bin passes if it is branch 0
            if desk.tests[earlier, COLUMN] == column and (unordered or desk.tests[earlier, 1] != branch):
                test = earlier
        for place in range(1, ground.offsets[column + 1] - ground.offsets[column]):
            passes = branch_of(split, place, unordered, nodes) == branch
            desk.tests[test, place] = passes and (test == count or desk.tests[test, place] == 1)
        desk.tests[test, COLUMN], count = column, max(count, test + 1)
    return count


@step
def find_passing(test: Array, ground: Ground, passing: Array) -> None:
    """Each run of passing bins is the difference between the sets of rows up to its two ends."""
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
    """Cover the rows that pass all the tests but one."""
    cover = desk.cover
    for word in range(len(cover)):
        cover[word] = among[word]
    for test in range(count):
        if test != left_out:
            passing = desk.passing[test]
            for word in range(len(cover)):
                cover[word] &= passing[word]


@step
def remove_test(test: int, count: int, desk: Desk) -> None:
    for later in range(test + 1, count):
        for place in range(BINS):
            desk.tests[later - 1, place] = desk.tests[later, place]
        for word in range(len(desk.cover)):
            desk.passing[later - 1, word] = desk.passing[later, word]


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
    """List the categories that are in, or those that are out. Return the gain of the rows that pass, and the length.

    The best category that passed still passes, so that the test is moved and never turned round.
    """
    best = worst = 0
    for place in range(1, len(gains)):
        if test[place] and (best == 0 or gains[place] > gains[best]):
            best = place
    for place in range(1, len(gains)):
        if place != best and place != unnamed and (worst == 0 or gains[place] < gains[worst]):
            worst = place
    gain_in, gain_out, length_in, length_out = 0.0, 0.0, 0, 0
    for place in range(1, len(gains)):
        is_in = place != unnamed and (place == best or gains[place] > value_price)
        is_out = place != unnamed and place != best and (place == worst or gains[place] < -value_price)
        gain_in, length_in = gain_in + gains[place] * is_in, length_in + is_in
        gain_out, length_out = gain_out + gains[place] * (not is_out), length_out + is_out
        test[place] = is_in + 2 * (not is_out)  # a bit for each way, until one is chosen
    lead = gain_out - gain_in - value_price * (length_out - length_in)
    out = length_in == 0 or (length_out > 0 and lead > TINY)
    for place in range(1, len(gains)):
        test[place] = test[place] >> 1 if out else test[place] & 1
    return (gain_out, length_out) if out else (gain_in, length_in)
