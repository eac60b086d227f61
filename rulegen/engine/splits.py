"""Taking an undecided name one possible value at a time, at a cost that does not grow with its values.

Tests against constants cannot tell most values apart, so a few boundary values round the constants stand for them all.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from rulegen.engine.fixed_tests import FixedTest, boundary_values, predicate, samples, tested_name
from rulegen.engine.logic import MISSING, Fact
from rulegen.engine.spacing import spacings
from rulegen.model import And, Holds, Let, Node, Not, Or, Rulebase, children, names_in

MOST_CELLS = 64  # the combinations that one output's rules are tried in
MOST_TESTS = 500  # that differ, of one name; splitting costs the square of this


@dataclass(frozen=True)
class Split:
    """A name, and the tests that an output's rules make of it. The values that pass the same tests are a cell."""

    name: str
    tests: tuple[FixedTest, ...]
    boundary_values: tuple[Fact, ...]  # values that the name can have, with at least one in each stretch of each cell

    def cell(self, value: Fact) -> tuple[bool, ...]:
        return tuple([meets(value) for meets in self._predicates])

    @cached_property
    def _predicates(self) -> list[Callable[[Any], bool]]:
        return list(map(predicate, self.tests))

    def cells_of(self, possible: Collection[Fact]) -> dict[tuple[bool, ...], Fact] | None:
        """The cells that the name can be in, each with one of its values; or None if it may be missing."""
        if MISSING in possible:
            return None
        return {self.cell(value): value for value in samples(possible, self.boundary_values)}

    @property
    def cells(self) -> set[tuple[bool, ...]]:
        return set(map(self.cell, self.boundary_values))


def splits(rulebase: Rulebase) -> dict[str, tuple[Split, ...]]:
    """For each output whose first true rule decides, the names that it takes one cell at a time."""
    concluded = _resting_on_outputs(rulebase)
    spacing_of = spacings(rulebase)
    found = {}
    for output in rulebase.outputs:
        tests: dict[str, list[FixedTest]] = defaultdict(list)
        if not output.adds and concluded.intersection(rulebase.uses[output.name]):
            conditions = (each for rule in rulebase.rules_for[output.name] for each in rule.conditions)
            for name, test in _fixed_tests(conditions, rulebase, defaultdict(int)):
                tests[name].append(test)
        names = [name for name in tests if name in concluded and len(tests[name]) > 1]
        names = [name for name in names if len(set(tests[name])) <= MOST_TESTS]
        if names and not _has_rule_on_outputs_alone(rulebase, output.name):
            names = [name for name in names if rulebase.kinds[name] != "category"]
        candidates = [_split(rulebase, name, tests[name], spacing_of.get(name)) for name in names]
        found[output.name] = _within_limit(candidates)
    return found


def _has_rule_on_outputs_alone(rulebase: Rulebase, output: str) -> bool:
    """Whether some rule reads no input. Only then are categories split, which spares long chains of rules the cost."""
    named = (names_in(*rule.conditions) for rule in rulebase.rules_for[output] if rule.conditions)
    return any(all(name in rulebase.uses for name in names) for names in named)


def _resting_on_outputs(rulebase: Rulebase) -> set[str]:
    found = set(rulebase.rules_for)
    for name in rulebase.order:
        if found.intersection(rulebase.uses[name]):
            found.add(name)
    return found


def _fixed_tests(nodes: Iterable[Node], rulebase: Rulebase, visits: dict[str, int]) -> Iterator[tuple[str, FixedTest]]:
    """Each fixed test, with its name. A named condition is opened at most twice, which shows what is tested twice."""
    for node in nodes:
        if isinstance(node, And | Or | Not):
            yield from _fixed_tests(children(node), rulebase, visits)
        elif isinstance(node, Holds):
            visits[node.name] += 1
            if visits[node.name] <= 2:
                yield from _fixed_tests([rulebase.named_conditions[node.name]], rulebase, visits)
        elif isinstance(node, FixedTest) and (name := tested_name(node)) is not None:
            yield name, node


def _split(rulebase: Rulebase, name: str, tests: list[FixedTest], spacing: Fraction | None) -> Split:
    declared = rulebase.declared[name]
    distinct = tuple(dict.fromkeys(tests))
    if isinstance(declared, Let) or declared.kind != "category":
        return Split(name, distinct, boundary_values(distinct, spacing))
    is_closed = any(rule.is_otherwise for rule in rulebase.rules_for[name])
    return Split(name, distinct, declared.categories if is_closed else (*declared.categories, None))


def _within_limit(candidates: list[Split]) -> tuple[Split, ...]:
    """The first of the splits, and each later one that keeps the combinations of cells within the limit."""
    if len(candidates) < 2:
        return tuple(candidates)
    taken: list[Split] = []
    combinations = 1
    for split in candidates:
        cells = len(split.cells)
        if not taken or combinations * cells <= MOST_CELLS:
            taken.append(split)
            combinations *= cells
    return tuple(taken)
