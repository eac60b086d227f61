"""Forward chaining: a rulebase made ready to run, and all that follows from it for one case."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, cast

from rulegen.engine.blocks import Bands, Block, blocks_by_sum
from rulegen.engine.case.adding import SumRules, added_if_unknown
from rulegen.engine.case.calculations import Calculation, Calculations
from rulegen.engine.case.case_reader import CaseReader
from rulegen.engine.case.concluding import Clause, ListRules, SetRules, as_risk
from rulegen.engine.case.conditions import Conditions
from rulegen.engine.case.index import Index
from rulegen.engine.case.state import Held, State, possibilities
from rulegen.engine.logic import (
    MISSING,
    Fact,
    Truth,
    all_of,
    fault_text,
    is_outside_domain,
    is_settled,
    only,
    output_fault_text,
)
from rulegen.engine.names import NearMisses
from rulegen.engine.spacing import whole_numbers
from rulegen.engine.splits import Split, splits
from rulegen.model import (
    And,
    Arithmetic,
    Call,
    Compare,
    Condition,
    Expression,
    Let,
    Node,
    Not,
    Or,
    Output,
    Rule,
    Rulebase,
    children,
    names_in,
    walk,
)


class FallibleStep(NamedTuple):
    node: Arithmetic | Call
    result: Calculation
    operands: list[Calculation]

    def fault(self, state: State) -> str | None:
        """Why the step has no result, unless that is for want of its operands."""
        numbers = [only(possibilities(operand(state))) for operand in self.operands]
        by_zero = isinstance(self.node, Arithmetic) and self.node.operator == "/" and numbers[1] == 0
        if by_zero or (None not in numbers and MISSING in possibilities(self.result(state))):
            return fault_text(self.node, by_zero or is_outside_domain(self.node, cast(list[float], numbers)))
        return None


class Fallible(NamedTuple):
    in_tests: list[FallibleStep]
    in_value: list[FallibleStep]  # none of these has failed if the value is known


class CompiledRulebase:
    """A rulebase as functions, ready to run on any case. Each part is made when it is first needed."""

    def __init__(self, rulebase: Rulebase) -> None:
        self.rulebase = rulebase
        self.inputs = CaseReader(rulebase)
        self.index = Index(rulebase)
        self.adding = {output.name for output in rulebase.outputs if output.adds}
        self._compiled: dict[Node, Callable[[State], Any]] = {}
        self._parts: dict[int, list[tuple[Node, tuple[str, ...]]]] = {}

    def run(self, case: dict[str, Any], candidates: int | None, guessing: State | None = None) -> State:
        """The state of the answers; or, given that as `guessing`, the state of the guesses."""
        state = self.inputs.state(case, candidates, guessing is not None)
        if guessing:
            state.guessing = guessing
        values = state.values
        for name, work_out in self._steps:
            values[name] = work_out(state)
        return state

    def after_total(self, score: str, total: float) -> dict[str, Held]:
        """The value of each output that follows from a sum's total alone."""
        state = State({score: total})
        for name, work_out in self._steps:
            if name != score and all(read in state.values for read in self.rulebase.uses[name]):
                state.values[name] = work_out(state)
        return state.values

    def compiled(self, node: Node) -> Callable[[State], Any]:
        """The function for any condition or expression."""
        if (found := self._compiled.get(node)) is None:
            found = self.conditions.test(node) if isinstance(node, Condition) else self._calculations.whole(node)
            self._compiled[node] = found
        return found

    def parts(self, rule: Rule) -> list[tuple[Node, tuple[str, ...]]]:
        """Each condition of one of the rules, and its conclusion, with the names in it."""
        if (found := self._parts.get(id(rule))) is None:
            found = self._parts[id(rule)] = [(node, names_in(node)) for node in rule.nodes]
        return found

    @cached_property
    def near_misses(self) -> NearMisses:
        return NearMisses(self.rulebase)

    @cached_property
    def splits(self) -> dict[str, tuple[Split, ...]]:
        return splits(self.rulebase)

    @cached_property
    def blocks(self) -> dict[str, tuple[Block, ...]]:
        return blocks_by_sum(self.rulebase)

    @cached_property
    def sums(self) -> dict[str, SumRules]:
        whole = whole_numbers(self.rulebase)
        return {
            output.name: SumRules(output, self._clauses(output), self.blocks[output.name], output.name in whole)
            for output in self.rulebase.outputs
            if output.is_sum
        }

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.rulebase, self._calculations)

    @cached_property
    def can_fail(self) -> bool:
        return bool(self.fallible) or any(output.is_sum or output.risk for output in self.rulebase.outputs)

    @cached_property
    def fallible(self) -> dict[int, Fallible]:
        """By the `id` of each rule and let that has any, the steps that can fail."""
        found = {id(rule): self._fallible(*rule.nodes) for rule in self.rulebase.rules}
        found |= {id(let): self._fallible(let.expression) for let in self.rulebase.lets}
        return {key: steps for key, steps in found.items() if any(steps)}

    def _fallible(self, *nodes: Node) -> Fallible:
        found = Fallible([], [])
        for top in nodes:
            steps = found.in_value if isinstance(top, Expression) else found.in_tests
            for node in walk(top):
                if isinstance(node, Arithmetic | Call):
                    operands = [self.compiled(each) for each in children(node)]
                    steps.append(FallibleStep(node, self.compiled(node), operands))
        return found

    @cached_property
    def _calculations(self) -> Calculations:
        return Calculations(self.rulebase)

    @cached_property
    def _steps(self) -> list[tuple[str, Calculation]]:
        declarations = map(self.rulebase.declared.__getitem__, self.rulebase.order)
        return [
            (each.name, self.compiled(each.expression) if isinstance(each, Let) else self._concluder(each))
            for each in declarations
            if isinstance(each, Let | Output)
        ]

    def _clauses(self, output: Output) -> list[Clause]:
        rules = self.rulebase.rules_for[output.name]
        return [Clause(rule, self.conditions.all_of(rule.conditions), self.compiled(rule.amount)) for rule in rules]

    def _concluder(self, output: Output) -> Calculation:
        if output.is_sum:
            return self.sums[output.name].conclude
        clauses = self._clauses(output)
        if output.adds:
            return SetRules(output, clauses).conclude
        taken = self.splits[output.name]
        named = self._named_conditions(output.name) if taken else {}
        conclude = ListRules(output, clauses, self.index.starts[output.name], taken, named).conclude
        return as_risk(conclude) if output.risk else conclude

    def _named_conditions(self, output: str) -> dict[str, Callable[[State], Any]]:
        behind = self.rulebase.behind(output)
        return {name: self.compiled(each) for name, each in self.rulebase.named_conditions.items() if name in behind}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rulebase,)


class Facts:
    """Every name's possible values for one case, and the truth of any condition on them."""

    def __init__(self, program: CompiledRulebase, state: State) -> None:
        self.rulebase = program.rulebase
        self.live: Mapping[str, list[Rule]] = state.live  # the rules that may bear on each output
        self._program = program
        self._state = state

    @cached_property
    def possible(self) -> dict[str, frozenset[Fact]]:
        """The possible values of each name. A named condition's one possibility is its truth."""
        return {name: possibilities(held) for name, held in self._state.values.items()}

    @cached_property
    def invalid(self) -> set[str]:
        """The inputs that had a value which could not be used, or that were not asked for."""
        return set(filter(self._state.is_invalid, self._state.unusual))

    def truth(self, condition: Condition) -> Truth:
        truth: Truth = self._program.compiled(condition)(self._state)
        return truth

    def holds(self, rule: Rule) -> Truth:
        return all_of(map(self.truth, rule.conditions))

    def values(self, expression: Expression) -> frozenset[Any]:
        return possibilities(self._program.compiled(expression)(self._state))

    def added_if_unknown(self, bands: Bands) -> tuple[float, float] | None:
        return added_if_unknown(bands, self._state)

    def added_by_block(self, score: str) -> dict[Block, tuple[float, float]]:
        """The least and the most that each block of a sum adds."""
        return {block: self._program.sums[score].added_by(block, self._state) for block in self._program.blocks[score]}

    def needs(self, node: Node) -> set[str]:
        """The inputs that leave a condition unknown, or an expression without one value."""
        return self._needed_by(node, self._needs)

    def needs_of(self, name: str) -> tuple[str, ...]:
        """The inputs that leave a name undecided, in their declared order."""
        needed = self._needs.get(name, ())
        return tuple(each for each in self._needs if each in needed)

    @cached_property
    def _needs(self) -> dict[str, set[str]]:
        """The inputs that each undecided name waits on. The inputs themselves come first."""
        values = self._state.values
        needs = {name: {name} for name in self._program.inputs.readers if _is_open(values[name])}
        for name in self.rulebase.order:
            if isinstance(let := self.rulebase.declared[name], Let):
                needed = self._needed_by(let.expression, needs)
            else:
                needed = self._needed_by_rules(self._unsettled_rules(name), needs) if _is_open(values[name]) else set()
            if needed:
                needs[name] = needed
        return needs

    def _unsettled_rules(self, output: str) -> list[Rule]:
        """The live rules, less those in bands that add the same whatever their name stands for."""
        settled: set[int] = set()
        for bands in (bands for block in self._program.blocks.get(output, ()) for bands in block.bands):
            if (ends := self.added_if_unknown(bands)) and ends[0] == ends[1]:
                settled.update(map(id, bands.rules))
        return [rule for rule in self.live[output] if id(rule) not in settled]

    def _needed_by_rules(self, rules: list[Rule], needs: dict[str, set[str]]) -> set[str]:
        needed: set[str] = set()
        for rule in rules:
            for node, names in self._program.parts(rule):
                if lacking := [needs[name] for name in names if name in needs]:
                    # A name that is simply missing leaves any comparison of it unknown.
                    is_plain = node is rule.conclusion or (type(node) is Compare and self._are_missing(names))
                    needed.update(*lacking if is_plain else [self._needed_by(node, needs)])
        return needed

    def _are_missing(self, names: tuple[str, ...]) -> bool:
        return all(self._state.values[name] is MISSING for name in names)

    def _needed_by(self, node: Node, needs: dict[str, set[str]]) -> set[str]:
        return set().union(*(needs.get(name, ()) for name in names_in(*self.unknown_parts(node))))

    def unknown_parts(self, node: Node) -> list[Node]:
        """The tests that keep a condition unknown, or the whole of an expression."""
        if isinstance(node, Condition) and self.truth(node) is not None:
            return []
        if isinstance(node, And | Or | Not):
            return [inner for part in children(node) for inner in self.unknown_parts(part)]
        return [node]

    def faults(self) -> list[str]:
        """The steps that have no result, in the lets and in the rules that bear on a conclusion."""
        found: set[str | None] = set()
        fallible = self._program.fallible
        for name in self.rulebase.order:
            declared = self.rulebase.declared[name]
            is_open = _is_open(self._state.values[name])
            for statement in ([declared] if isinstance(declared, Let) else self.live[name]) if fallible else ():
                if steps := fallible.get(id(statement)):
                    found.update(step.fault(self._state) for step in steps.in_tests)
                    if is_open and steps.in_value and self._may_have_failed(steps.in_value[0]):
                        found.update(step.fault(self._state) for step in steps.in_value)
            if is_open and isinstance(declared, Output) and self._is_faulty(declared):
                found.add(output_fault_text(declared))
        return sorted(filter(None, found))

    def _may_have_failed(self, outermost: FallibleStep) -> bool:
        return MISSING in possibilities(outermost.result(self._state))

    def _is_faulty(self, output: Output) -> bool:
        """Whether a sum has overflowed, or a rule gives a risk one number that is outside 0 to 1."""
        if output.risk is None:
            return output.is_sum and self._state.values[output.name] is MISSING
        given = (self.values(rule.conclusion) for rule in self.live[output.name])
        return any(is_settled(values) and not 0 <= min(values) <= 1 for values in given)


def _is_open(held: Held) -> bool:
    return held is MISSING or type(held) is frozenset
