"""Conditions, which have three truth values, as plain formulas about cells.

Each is translated as "surely true", "surely false", "perhaps true" or "perhaps false", so no formula needs a `not`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import groupby, islice, product

from rulegen.engine import logic
from rulegen.engine.bounds import Bounds
from rulegen.engine.splits import Split, splits
from rulegen.model import (
    And,
    Arithmetic,
    Call,
    Compare,
    Condition,
    Constant,
    Expression,
    Has,
    Holds,
    IsMissing,
    Member,
    Name,
    Negative,
    Not,
    Or,
    Output,
    Rule,
    Same,
    TextTest,
    names_in,
    walk,
)
from rulegen.solver.budget import TooHardError
from rulegen.solver.cell_formulas import FALSE, TRUE, Formula, Later, all_of, any_of, atom
from rulegen.solver.space import PROBABLE, RAISED, Space
from rulegen.solver.totals import Stretch, Totals
from rulegen.solver.variables import MISSING, Edges, Term, as_flag

LARGEST_TERM = 400  # parts, once its lets are written out
MOST_STRETCHES = 2_000  # of totals that a test tells apart
STEPS_A_RULE = 8

Tests = tuple[tuple[Expression, Edges], ...]  # terms that must each lie in a set of numbers
Supposed = frozenset[tuple[Condition, bool]]  # tests whose truth is taken as given
Fits = Callable[[Expression], Formula]  # what it takes for some tests to come out as wanted, given one name's value


class Translator:
    """Translates the conditions of one rulebase, and remembers what it has translated."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.rulebase = space.rulebase
        self.each_rule = cache(self._each_rule)
        self.totals = cache(self._totals)
        self._lies = cache(self._translate_test)
        self._named = cache(self._translate_named)

    def condition(
        self, condition: Condition, truth: bool = True, surely: bool = True, supposed: Supposed = frozenset()
    ) -> Formula:
        """The formula that a condition has this truth value; or, if not `surely`, that it has it or is unknown."""
        match condition:
            case Not(part):
                return self.condition(part, not truth, surely, supposed)
            case And(parts) | Or(parts):
                join = all_of if isinstance(condition, And) == truth else any_of
                return join(self.condition(part, truth, surely, supposed) for part in parts)
            case IsMissing(name, negated):
                if name == self.space.unasked:
                    return FALSE if surely else TRUE
                return atom(self.space.variable(Name(name)), MISSING if truth != negated else ~MISSING)
            case Holds(name):
                return self._named(name, truth, surely, supposed)
            case Same(left, right, negated):
                return self.condition(self._same(left, right), truth != negated, surely)
            case Has(name, value) if name in self.rulebase.rules_for:
                adding = [rule for rule in self.rulebase.rules_for[name] if rule.conclusion == Constant(value)]
                either = Or(tuple(And(rule.conditions) for rule in adding))
                return Later(lambda: self.condition(either, truth, surely), STEPS_A_RULE * len(adding))
            case Has() | TextTest():
                flag, is_alike = as_flag(condition)
                return self._lies(flag, RAISED, truth == is_alike, surely)
        for outcome in (True, False) if supposed else ():
            if (condition, outcome) in supposed:
                return TRUE if outcome == truth else FALSE
        return self._jointly(self.space.tests(condition), truth, surely)

    def rule(self, rule: Rule, truth: bool = True, surely: bool = True, supposed: Supposed = frozenset()) -> Formula:
        return self.condition(And(rule.conditions), truth, surely, supposed)

    def _each_rule(self, output: str, truth: bool, surely: bool, supposed: Supposed = frozenset()) -> list[Formula]:
        """A formula for each of an output's rules, and one more that stands for its having no conclusion."""
        formulas = [self.rule(rule, truth, surely, supposed) for rule in self.rulebase.rules_for[output]]
        return [*formulas, TRUE if truth else FALSE]

    def _translate_named(self, name: str, truth: bool, surely: bool, supposed: Supposed) -> Formula:
        """A named condition's formula. One that names others is put off, as writing out could double at each level."""
        condition = self.rulebase.named_conditions[name]
        if any(isinstance(node, Holds) for node in walk(condition)):
            return Later(lambda: self.condition(condition, truth, surely, supposed), STEPS_A_RULE)
        return self.condition(condition, truth, surely, supposed)

    def _same(self, left: Name, right: Name) -> Condition:
        """The condition that two categories are equal. Membership of no values makes it unknown for a blank."""
        first, second = (getattr(self.rulebase.declared[side.name], "categories", ()) for side in (left, right))
        shared = [Constant(label) for label in first if label in set(second)]
        if left == right:
            return Member(left.name, first)
        matches = (And((Compare(left, "=", label), Compare(right, "=", label))) for label in shared)
        return Or((*matches, Member(left.name, ()), Member(right.name, ())))

    def _jointly(self, tests: Tests, truth: bool, surely: bool) -> Formula:
        """The formula for tests that must all hold. Both sides of a range test the same conclusion of an output."""
        names = names_in(*(term for term, _ in tests)) if len(tests) > 1 else ()
        if any(name in self.space.derived and name in self.space.doubtful for name in names):
            return self._through_rules(tests, truth, surely)
        return (all_of if truth else any_of)(self._lies(term, edges, truth, surely) for term, edges in tests)

    def _translate_test(self, term: Term, edges: Edges, truth: bool, surely: bool) -> Formula:
        space = self.space
        if isinstance(term, Constant):
            return TRUE if _verdict(space.bounds(term), edges) == truth else FALSE
        variable = space.variable(term)
        cells = variable.cells(edges) if truth else ~variable.cells(edges) & ~MISSING
        cells |= 0 if surely else MISSING
        if variable.derived:
            assert isinstance(term, Expression)
            is_doubtful = not space.doubtful.isdisjoint(variable.behind)
            because = self._through_rules(((term, edges),), truth, surely)
            return atom(variable, cells, because, some=is_doubtful and not surely)
        if space.vague.isdisjoint(names_in(term)):
            return atom(variable, cells)
        if space.is_given(variable.behind):
            is_met = not variable.domain & ~cells if surely else variable.domain & cells
            return TRUE if is_met else FALSE
        return atom(variable, cells, some=not surely)

    def _through_rules(self, tests: Tests, truth: bool, surely: bool) -> Later:
        """The same tests, with their first derived name replaced by each value that its rules can give it."""
        terms = [term for term, _ in tests]
        name = next(name for name in names_in(*terms) if name in self.space.derived)
        declared = self.rulebase.declared[name]

        @cache
        def fits(value: Expression) -> Formula:
            if next(islice(walk(*terms), LARGEST_TERM, None), None):
                raise TooHardError
            replaced = tuple((self._replaced(term, name, value), edges) for term, edges in tests)
            fitting = self._jointly(replaced, truth, surely)
            if isinstance(declared, Output) and declared.risk:  # a risk that is no probability is missing
                return (all_of if surely else any_of)((fitting, self._lies(value, PROBABLE, surely, surely)))
            return fitting

        def unfold() -> Formula:
            if name in self.rulebase.calculations:
                return fits(self.rulebase.calculations[name])
            if name in self.space.scores:
                return self.totals(name).fitting(self._stretches(name, tests, truth, fits), surely)
            return self._concluding(name, [*map(fits, self.space.conclusions(name))], surely)

        size = len(self.rulebase.rules_for.get(name, ())) + sum(1 for _ in walk(*terms))
        return Later(unfold, STEPS_A_RULE * size)

    def _concluding(self, output: str, fitting: list[Formula], surely: bool) -> Formula:
        """The formula that a list's conclusion fits, for each value of the undecided names that it splits."""
        doubtful = [split for split in self._splits[output] if split.name in self.space.doubtful]
        if not surely:  # a name that turns out to be missing is not split, which leaves more open
            doubtful = [split for split in doubtful if not self.space.limits[split.name].may_fail]
        ways = []
        for cells in product(*([*self._cells(split)] for split in doubtful)):
            supposed = frozenset(outcome for _, _, outcomes in cells for outcome in outcomes)
            there = [self._lies(name, edges, not surely, surely) for name, edges, _ in cells]
            ways.append((any_of if surely else all_of)((*there, self._deciding(output, fitting, surely, supposed))))
        return (all_of if surely else any_of)(ways) if doubtful else ways[0]

    @cached_property
    def _splits(self) -> dict[str, tuple[Split, ...]]:
        return splits(self.rulebase)

    def _cells(self, split: Split) -> Iterator[tuple[Name, Edges, Supposed]]:
        """Each set of a name's values that its tests do not tell apart, and how the tests come out there."""
        variable = self.space.variable(name := Name(split.name))
        parts: dict[Supposed, int] = {frozenset(): variable.domain & ~MISSING}
        for test in split.tests:
            term, edges = self.space.tests(test)[0]
            if term == name:
                sides = {True: variable.cells(edges), False: ~variable.cells(edges)}
                parts = {
                    supposed | {(test, outcome)}: cells & side
                    for supposed, cells in parts.items()
                    for outcome, side in sides.items()
                    if cells & side
                }
        return ((name, variable.edges(cells), supposed) for supposed, cells in parts.items())

    def _deciding(self, output: str, fitting: list[Formula], surely: bool, supposed: Supposed) -> Formula:
        """The formula that some rule holds and its conclusion fits, and each rule above it fails or fits as well."""
        holding = self.each_rule(output, True, surely, supposed)
        failing = self.each_rule(output, False, surely, supposed)
        harmless = [any_of(pair) for pair in zip(failing, fitting, strict=False)]

        def decides(position: int) -> Formula:
            unhindered = Later(lambda: all_of(harmless[:position]), position)
            return all_of((unhindered, holding[position], fitting[position]))

        return any_of(map(decides, range(len(fitting))), picks_rule=True)

    def _totals(self, name: str) -> Totals:
        return Totals(name, self.space, self.condition)

    def _stretches(self, name: str, tests: Tests, truth: bool, fits: Fits) -> Iterator[Stretch]:
        """A score's totals, halved until the tests come out alike throughout each part."""
        score = self.space.scores[name]

        def halves(first: int, last: int) -> Iterator[Stretch]:
            totals = score.bounds(first, last)
            limits = ChainMap({name: totals}, self.space.limits)
            verdict = logic.all_of(_verdict(self.space.terms.bounds(term, limits), edges) for term, edges in tests)
            if verdict is not None:
                yield Stretch(first, last, TRUE if verdict == truth else FALSE)
            elif totals.is_point:
                yield Stretch(first, last, fits(Constant(totals.low)))
            elif first == last:
                raise TooHardError
            else:
                yield from halves(first, (first + last) // 2)
                yield from halves((first + last) // 2 + 1, last)

        parts = [*islice(halves(1, score.size), MOST_STRETCHES)]
        if parts[-1].last < score.size:
            raise TooHardError
        for formula, alike in groupby(parts, lambda part: part.fits):
            adjoining = [*alike]
            yield Stretch(adjoining[0].first, adjoining[-1].last, formula)

    def _replaced(self, term: Expression, name: str, value: Expression) -> Expression:
        """The term with a value in place of a name. Constants are worked out, so equal subtotals share formulas."""
        match term:
            case Name() if term.name == name:
                return value
            case Negative(operand):
                term = Negative(self._replaced(operand, name, value))
            case Arithmetic(left, sign, right):
                term = Arithmetic(self._replaced(left, name, value), sign, self._replaced(right, name, value))
            case Call(function, arguments):
                term = Call(function, tuple(self._replaced(argument, name, value) for argument in arguments))
        limits = self.space.bounds(term)
        return Constant(limits.low) if limits.is_point and self.space.terms.kind(term) == "number" else term


def _verdict(bounds: Bounds, edges: Edges) -> bool | None:
    """Whether some numbers all lie in a set, or all outside it."""
    passed = bisect_right(edges, bounds.low)
    is_alike = passed == len(edges) or bounds.high < edges[passed] or edges[passed] == float("inf")
    return passed % 2 == 1 if is_alike and not bounds.may_fail else None
