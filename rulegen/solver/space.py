"""The space of all cases: where each name can lie, and the variables that conditions are about."""

from __future__ import annotations

import copy
import datetime
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from rulegen.engine import CaseEngine
from rulegen.engine.blocks import blocks_by_sum
from rulegen.engine.bounds import ANY_NUMBER, NOTHING, Bounds, hull, point
from rulegen.engine.fixed_tests import interval
from rulegen.engine.spacing import round_up
from rulegen.errors import DataError, suggest
from rulegen.model import (
    Arithmetic,
    Between,
    Call,
    Comparator,
    Compare,
    Condition,
    Constant,
    Expression,
    Input,
    IsMissing,
    Let,
    Member,
    Name,
    Node,
    Output,
    Rulebase,
    Value,
    names_in,
    walk,
)
from rulegen.model.expressions import MIRRORED
from rulegen.solver.scores import Score, as_score
from rulegen.solver.terms import WHOLE, Terms
from rulegen.solver.variables import MISSING, Edges, Flag, Term, Variable, after, is_raised
from rulegen.values.reading import Given, readers

NO_CONCLUSION = Constant(-sys.float_info.max)  # it equals no value
RAISED = (1.0, 2.0)  # the edges of a flag that is true
PROBABLE = (0.0, after(1.0))  # the edges of what a risk can be
CALENDAR: dict[str, tuple[Value, ...]] = {
    "date": (datetime.date.min, datetime.date.max),
    "time": (datetime.datetime.min, datetime.datetime.max.replace(microsecond=0)),
}

EdgeTest = tuple[Term, Edges]  # a term, and the numbers for which the test is true
KnownValues = dict[str, Given | None]  # None is missing for good, and a laboratory's limit is its text


def edges_of(comparator: Comparator, number: float) -> Edges:
    return (-math.inf, *interval("=", number), math.inf) if comparator == "!=" else interval(comparator, number)


def read_givens(engine: CaseEngine, given: Mapping[str, object]) -> KnownValues:
    """The given values by name, as the engine reads them. An unknown name or an invalid value is refused."""
    rulebase = engine.rulebase
    for name in given:
        if not isinstance(rulebase.declared.get(name), Input):
            remedy = suggest(str(name), (each.name for each in rulebase.inputs))
            raise DataError(f"there is no input {name!r}. {remedy}")
    readings = engine.run(given).readings
    known: KnownValues = {}
    for name in given:
        reading = readings[name]
        if reading.problem:
            raise DataError(reading.problem)
        known[name] = str(reading.limit) if reading.limit else reading.value
    return known


class Space:
    """The cases that agree with what is `known`. `goals` are the conditions that will be asked beside the rules' own.

    Any other input has a valid value, or may be missing too if some rule asks whether it is. Unless `valid_only`, any
    input may be missing or out of range.

    Names are of four sorts, which overlap:

    - `derived` ones follow from rules that a search unfolds: a list's, or the items of one of the `scores`.
    - `formulas` are the other sums, which are left to arithmetic.
    - `doubtful` ones can be reached by a blank, a limit or a failure of arithmetic, and so be left undecided.
    - `vague` ones are numbers that are not derived, and yet may be known only by their bounds.
    """

    def __init__(
        self,
        rulebase: Rulebase,
        known: KnownValues | None = None,
        goals: Iterable[Condition] = (),
        *,
        valid_only: bool = True,
    ) -> None:
        self.rulebase = rulebase
        self.terms = Terms(rulebase)
        self.readers = readers(rulebase)
        self.known = {name: self.readers[name].read(value) for name, value in (known or {}).items()}
        self.unasked: str | None = None
        self._parent: Space | None = None
        self._valid_only = valid_only
        nodes = {name: [*walk(*rulebase.nodes_of(name))] for name in rulebase.order}
        self._optional = {node.name for node in chain(*nodes.values()) if isinstance(node, IsMissing)}
        self._calculations = {
            name: [node for node in found if isinstance(node, Arithmetic | Call)] for name, found in nodes.items()
        }
        self._blocks = blocks_by_sum(rulebase)
        self.scores: dict[str, Score] = {}
        self._measure()
        steps = (item.conditions[-1] for score in self.scores.values() for item in score.items)
        self._cut(chain(walk(*goals), steps, *nodes.values()))

    def without(self, name: str) -> Space:
        """The same cases, as they look before one input is asked for."""
        twin = copy.copy(self)
        twin.known = self.known | {name: self.readers[name].read(None)}
        twin.unasked = name
        twin._parent = self
        twin._measure()
        return twin

    def _measure(self) -> None:
        self._variables: dict[Term, Variable] = {}
        self.limits = {declared.name: self._input_limits(declared) for declared in self.rulebase.inputs}
        self.derived: set[str] = set()
        self.formulas: set[str] = set()
        self.vague = {name for name, reading in self.known.items() if reading.limit}
        self.doubtful = self.vague | {name for name, limits in self.limits.items() if limits.may_fail}
        for name in self.rulebase.order:
            reads = self.rulebase.uses[name]
            steps = self._calculations[name]
            if self.doubtful.intersection(reads) or any(self.bounds(each).may_fail for each in steps):
                self.doubtful.add(name)
            if isinstance(declared := self.rulebase.declared[name], Output):
                self._measure_output(declared)
            elif isinstance(declared, Let) and isinstance(declared.expression, Expression):
                self.limits[name] = self.bounds(declared.expression)
                for sort in self.derived, self.vague:
                    if sort.intersection(reads):
                        sort.add(name)

    def _measure_output(self, output: Output) -> None:
        name = output.name
        rules = self.rulebase.rules_for[name]
        if output.is_sum:
            amounts = ((rule.amount, not rule.conditions) for rule in rules)
            self.limits[name] = self.terms.total(output, amounts, self.limits)
            if not self._parent and (score := as_score(output, rules, self._blocks[name], self.terms, self.limits)):
                self.scores[name] = score
        elif not output.adds:
            limits = self.limits[name] = hull(map(self.bounds, self.conclusions(name)))
            if output.risk and (limits.low < 0 or limits.high > 1):
                self.limits[name] = Bounds(max(limits.low, 0.0), min(limits.high, 1.0), may_fail=True)
                self.doubtful.add(name)
        if not output.is_sum or name in self.scores:
            self.derived.add(name)
            return
        self.formulas.add(name)
        if name in self.doubtful:
            self.vague.add(name)

    def _input_limits(self, declared: Input) -> Bounds:
        """Where an input can lie. All the values of a text or a set are 0, and only its flags tell them apart."""
        limits = ANY_NUMBER
        if declared.kind in ("text", "set"):
            limits = point(0.0)
        elif ends := declared.categories or (self._valid_only and declared.range) or CALENDAR.get(declared.kind):
            limits = hull(point(self.terms.number(end)) for end in ends)
        if (reading := self.known.get(declared.name)) is None:
            return limits._replace(may_fail=declared.name in self._optional or not self._valid_only)
        if reading.limit:
            low, high = reading.limit.bounds
            return Bounds(max(low, limits.low), min(high, limits.high))
        if reading.value is None:
            return NOTHING
        if isinstance(reading.value, tuple) or declared.kind == "text":
            return limits
        return point(self.terms.number(reading.value))

    def _cut(self, nodes: Iterable[Node]) -> None:
        """Gather the edges at which each term is cut. Those under None are cut in every term."""
        self._cuts: dict[Term | None, set[float]] = defaultdict(set)
        if any(output.risk for output in self.rulebase.outputs):
            self._cuts[None].update(PROBABLE)
        for node in nodes:
            if isinstance(node, Compare | Between | Member):
                for term, edges in self.tests(node):
                    self._cuts[None if self._passes_on(term) else term].update(edges)

    def _passes_on(self, term: Term) -> bool:
        """Whether the term reads a derived number, so that a test of it becomes a test of what its rules conclude."""
        if isinstance(term, Name):
            return term.name in self.derived and self.rulebase.kinds[term.name] != "category"
        return not self.derived.isdisjoint(names_in(term))

    def is_given(self, names: Iterable[str]) -> bool:
        """Whether all the inputs among some names are known, and none is an output. No reply can then narrow them."""
        return all(name in self.known or isinstance(self.rulebase.declared[name], Let) for name in names)

    def bounds(self, term: Term) -> Bounds:
        if not isinstance(term, Flag):
            return self.terms.bounds(term, self.limits)
        if (reading := self.known.get(term.name)) is None:
            return self.limits[term.name]._replace(high=1.0)
        return NOTHING if reading.is_missing else point(float(is_raised(term, reading.value)))

    def conclusions(self, output: str) -> list[Expression]:
        """Each rule's conclusion; then, without an `otherwise`, one that equals no value."""
        rules = self.rulebase.rules_for[output]
        none = [] if rules and rules[-1].is_otherwise else [NO_CONCLUSION]
        return [*(rule.conclusion for rule in rules), *none]

    def tests(self, condition: Compare | Between | Member) -> tuple[tuple[Expression, Edges], ...]:
        """One test, or two for a range whose ends are not fixed."""
        if not isinstance(condition, Between):
            return (self._test(condition),)
        above, below = map(self._test, condition.sides)
        if above[0] is below[0] is condition.subject:
            low = above[1][0]
            high = below[1][-1]
            return ((condition.subject, (low, max(low, high))),)
        return above, below

    def _test(self, test: Compare | Member) -> tuple[Expression, Edges]:
        if isinstance(test, Member):
            edges = sorted(edge for value in set(test.values) for edge in edges_of("=", self.terms.number(value)))
            return Name(test.name), (-math.inf, *edges, math.inf) if test.negated else tuple(edges)
        left, comparator, right = test.left, test.comparator, test.right
        if (limit := self.bounds(right)).is_point:
            return left, edges_of(comparator, limit.low)
        if (limit := self.bounds(left)).is_point:
            return right, edges_of(MIRRORED[comparator], limit.low)
        if names_in(right) < names_in(left):  # so that `a < b` and `b > a` are one variable
            left, comparator, right = right, MIRRORED[comparator], left
        if self.terms.kind(left) == "time":
            return Call("hours_between", (right, left)), edges_of(comparator, 0.0)
        return Arithmetic(left, "-", right), edges_of(comparator, 0.0)

    def variable(self, term: Term) -> Variable:
        if (found := self._variables.get(term)) is None:
            found = self._variables[term] = self._new_variable(term)
        return found

    def _new_variable(self, term: Term) -> Variable:
        names = names_in(term)
        behind = self.rulebase.behind(*names)
        if self._parent and self.unasked not in behind:
            return self._parent.variable(term)
        named = self.rulebase.declared[term.name] if isinstance(term, Name) else None
        declared = named if isinstance(named, Input) else None
        limits = self.bounds(term)
        members = self._members(named)
        markers = self._markers(declared)
        spacing = WHOLE if isinstance(term, Flag) else self.terms.spacing(term)
        cuts = chain(self._cuts[term], self._cuts[None], members, markers, (limits.low, after(limits.high)))
        if isinstance(term, Flag):
            cuts = chain(cuts, RAISED)
        starts = sorted({-math.inf, *(round_up(cut, spacing) for cut in cuts if math.isfinite(cut))})
        variable = Variable(term, starts, behind, not self.derived.isdisjoint(names), declared, spacing)
        possible = variable.touched(limits._replace(low=round_up(limits.low, spacing)))
        variable.markers = possible & variable.cells(markers)
        allowed = variable.cells(members) | MISSING if declared and members else -1
        variable.domain = possible & ~variable.markers & allowed
        return variable

    def _members(self, declared: Input | Let | Output | None) -> Edges:
        labels = declared.categories if isinstance(declared, Input | Output) and declared.kind == "category" else ()
        return tuple(edge for label in labels for edge in edges_of("=", self.terms.number(label)))

    def _markers(self, declared: Input | None) -> Edges:
        """The numbers or days that an input cannot have, since they mean that it is missing."""
        if not declared or declared.kind not in ("number", "date"):
            return ()
        markers = self.readers[declared.name].markers
        values: Iterable[Value] = markers.days if declared.kind == "date" else markers.numbers
        return tuple(edge for value in values for edge in edges_of("=", self.terms.number(value)))
