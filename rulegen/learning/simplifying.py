"""The one simplifier: drop each condition that a judge finds the data can do without."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from math import exp, lgamma
from statistics import NormalDist

import numpy as np

from rulegen.learning.columns import Draft, Test
from rulegen.learning.kernels import Array
from rulegen.learning.problem import Problem

CONFIDENCE = 0.25  # C4.5's level for its pessimistic error
SIGNIFICANCE = 0.05

# From a rule's cases and errors, then the same without each of its conditions: how free each is to go, if 0 or more.
Judge = Callable[[int, int, Array, Array], Array]


def exact(cases: int, errors: int, cases_without: Array, errors_without: Array) -> Array:
    """No counter-example may come in. The condition that holds back the most cases goes first."""
    return np.where(errors_without == errors, cases_without - cases, -1)


def pessimistic(cases: int, errors: int, cases_without: Array, errors_without: Array) -> Array:
    """The upper bound on the error rate may not rise (Quinlan, C4.5, chapter 5)."""
    return np.asarray(error_bound(np.array(cases), np.array(errors)) - error_bound(cases_without, errors_without))


def fisher(cases: int, errors: int, cases_without: Array, errors_without: Array) -> Array:
    """Fisher's exact test must fail to show that the condition makes the rule right more often."""
    tables = zip(cases_without.tolist(), errors_without.tolist(), strict=True)
    return np.array([_chance_of_so_few(errors, cases, *table) - SIGNIFICANCE for table in tables])


JUDGES: dict[str, Judge] = {"exact": exact, "fisher": fisher, "pessimistic": pessimistic}


def error_bound(cases: Array, errors: Array) -> Array:
    """The upper confidence limit of an error rate: exact for no errors, else Wilson's with a continuity correction."""
    z, cases = NormalDist().inv_cdf(1 - CONFIDENCE), np.maximum(cases, 1e-9)
    seen = np.minimum(errors + 0.5, cases)
    wilson = (seen + z * z / 2 + z * np.sqrt(seen * (1 - seen / cases) + z * z / 4)) / (cases + z * z)
    return np.where(errors < 1e-9, 1 - CONFIDENCE ** (1 / cases), wilson)


def _chance_of_so_few(errors: int, drawn: int, cases: int, all_errors: int) -> float:
    """The hypergeometric chance of at most `errors` among `drawn` of the cases."""

    def log_ways(total: int, chosen: int) -> float:
        return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)

    possible = range(max(0, drawn - (cases - all_errors)), errors + 1)
    ways = (log_ways(all_errors, wrong) + log_ways(cases - all_errors, drawn - wrong) for wrong in possible)
    return sum(exp(each - log_ways(cases, drawn)) for each in ways)


def bits_of(flags: Array) -> Array:
    return np.packbits(np.append(flags, np.zeros(-len(flags) % 64, bool))).view(np.uint64)


def count_bits(bits: Array) -> Array:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=int))


class Simplifier:
    def __init__(self, problem: Problem, judge: Judge) -> None:
        self.judge, self.everyone = judge, bits_of(np.ones(len(problem), bool))
        self.passing: Callable[[Test], Array] = lru_cache(2048)(lambda test: bits_of(test.passes(problem.columns)))
        self.wrong: Callable[[float], Array] = lru_cache(2048)(lambda value: bits_of(problem.truth != value))
        self.blank = cache(lambda column: bits_of(np.isnan(problem.columns[column].values)))

    def cover(self, draft: Draft) -> Array:
        return np.asarray(np.bitwise_and.reduce([self.everyone, *map(self.passing, draft.tests)]))

    def possible(self, draft: Draft) -> Array:
        """The rows that a rule covers, or might if their blanks were filled in."""
        return np.asarray(np.bitwise_and.reduce([self.passing(test) | self.blank(test.column) for test in draft.tests]))

    def simplified(self, draft: Draft, among: Array) -> Draft:
        """Drop conditions one at a time, the freest first, judging by the rows `among`. The last one stays."""
        tests, wrong = list(draft.tests), self.wrong(draft.value)
        while len(tests) > 1:
            passing = np.array([among, *map(self.passing, tests), among])
            before, after = np.bitwise_and.accumulate(passing), np.bitwise_and.accumulate(passing[::-1])[::-1]
            covered, without = before[-1], before[:-2] & after[2:]
            cases, errors = int(count_bits(covered)), int(count_bits(covered & wrong))
            freedom = self.judge(cases, errors, count_bits(without), count_bits(without & wrong))
            if not cases or freedom.max() < 0:
                break
            del tests[freedom.argmax()]
        return replace(draft, tests=tuple(tests))
