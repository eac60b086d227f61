"""Going down one output's rules with all the rows at once, where the first rule that applies decides."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.blocks import rests_on_a_sum
from rulegen.engine.logic import Fact, as_fact, output_fault_text
from rulegen.engine.splits import Split
from rulegen.engine.table.columns import CategoryColumn, Column, ConclusionColumn, NumberColumn
from rulegen.engine.table.facts import SplitTruths, Supposed, TableFacts, rows_by_cell
from rulegen.engine.table.rows import (
    Floats,
    Positions,
    Rows,
    Truths,
    in_only_one,
    include,
    pack,
    positions_of,
    union,
    unpack,
)
from rulegen.engine.table.verdicts import Verdict
from rulegen.model import Constant, Expression, Holds, Name, Output, Rule, names_in

EVERY_BIT = ~np.uint64(0)


class Descent:
    """The rows that no rule has yet been true for, and how many rules each row has passed.

    The counts are kept in Gray code, a set of rows for each bit, since then a step changes only one bit.
    """

    def __init__(self, facts: TableFacts) -> None:
        self.left = facts.everyone
        self._height = facts.height
        self._steps = 0
        self._bits: list[Rows] = []

    def step(self, true: Rows) -> None:
        self.left = self.left & ~true
        self._steps += 1
        bit = (self._steps & -self._steps).bit_length() - 1
        if bit == len(self._bits):
            self._bits.append(self.left)
        else:
            self._bits[bit] = self._bits[bit] ^ self.left

    def passed(self) -> Positions:
        counts = np.zeros(self._height, np.min_scalar_type(self._steps + 1))
        binary = np.zeros_like(self.left)
        for gray in reversed(self._bits):
            binary = binary ^ gray
            counts += counts
            counts += unpack(binary, self._height).view(np.uint8)
        return counts


def first_true(facts: TableFacts, rules: Sequence[Rule]) -> Positions:
    """The position of each row's first true rule, or the number of rules if it has none."""
    descent = Descent(facts)
    for rule in rules:
        descent.step(facts.all_of(rule.conditions).true)
    return descent.passed()


def constant(conclusion: Expression) -> Fact:
    return as_fact(conclusion.value) if isinstance(conclusion, Constant) else None


def concluded(facts: TableFacts, output: Output, chosen: Positions) -> Column:
    """The conclusions of the rules at the positions `chosen`."""
    rules = facts.rulebase.rules_for[output.name]
    constants = [*(constant(rule.conclusion) for rule in rules), None]
    if output.kind == "category":
        code_of = {value: code for code, value in enumerate(dict.fromkeys(constants))}
        codes = np.array([code_of[value] for value in constants], np.min_scalar_type(len(code_of)))
        return CategoryColumn(codes[chosen], tuple(code_of))
    values = np.array(constants, np.float64).take(chosen)
    for position, rule in enumerate(rules):
        if constants[position] is None:
            np.copyto(values, facts.evaluate(rule.conclusion).values, where=chosen == position)
    return NumberColumn.of(_checked(output, values, values)[0])


def _checked(output: Output, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The bounds, with NaN in the rows where a risk may lie outside 0 to 1."""
    if not output.risk:
        return low, high
    is_outside = (low < 0) | (high > 1)
    return np.where(is_outside, np.nan, low), np.where(is_outside, np.nan, high)


class ListVerdict(Verdict):
    """What a list of rules leaves possible. A rule is live in the rows where it is reached and is not false."""

    def __init__(self, facts: TableFacts, output: Output, splits: tuple[Split, ...]) -> None:
        super().__init__(facts)
        self._output = output
        self._live: dict[Expression, Rows] = {}  # by conclusion
        rules = facts.rulebase.rules_for[output.name]
        by_cell = reach_by_cell(facts, rules, splits)
        descent = Descent(facts)
        self._first_live = Descent(facts) if rests_on_a_sum(facts.rulebase, output.name) else None
        for position, rule in enumerate(rules):
            reached = by_cell[position] if by_cell else descent.left
            true, false = self.judge(rule.conditions, reached)
            include(self._live, rule.conclusion, reached & ~false)
            descent.step(true)
            if self._first_live:
                self._first_live.step(reached & ~false)
            if not np.count_nonzero(descent.left):
                break
        self.first_true = descent.passed()
        self._fallen = by_cell[-1] if by_cell else descent.left  # the rows that may have no conclusion
        self.column, self.settled = self._categories() if output.kind == "category" else self._numbers()

    def overruled(self, chosen: Positions, guesses: Column) -> Positions:
        """The rules chosen for the guesses, but the first live rule wherever an answer differs from its guess."""
        if self._first_live is None:
            return chosen
        if isinstance(guesses, NumberColumn) and isinstance(self.column, NumberColumn):
            agrees = pack(guesses.values == self.column.values)
        else:
            assert isinstance(guesses, CategoryColumn) and isinstance(self.column, ConclusionColumn)
            possible = self.column.possible
            agreeing = (rows & possible[value] for value, rows in guesses.possible.items() if value in possible)
            agrees = union(agreeing, self.settled)
        differs = self.settled & ~agrees
        if not differs.any():
            return chosen
        return np.where(unpack(differs, self.facts.height), self._first_live.passed(), chosen)

    def ends(self) -> tuple[Floats, Floats]:
        if not isinstance(self.column, NumberColumn):
            return super().ends()
        low, high = self.column.low, self.column.high
        if not self.column.intricate.any():
            return low, high
        intricate = unpack(self.column.intricate, len(low))
        low = np.where(intricate, np.inf, low)
        high = np.where(intricate, -np.inf, high)
        for conclusion, live in self._live.items():
            at = unpack(live & self.column.intricate, len(low))
            least, most = _checked(self._output, *self.facts.ends(conclusion, self.facts.evaluate(conclusion)))
            np.minimum(low, least, out=low, where=at)
            np.maximum(high, most, out=high, where=at)
        return low, high

    def _categories(self) -> tuple[Column, Rows]:
        possible = {constant(conclusion): rows for conclusion, rows in self._live.items()} | {None: self._fallen}
        settled = in_only_one(possible.values(), self._fallen)
        return ConclusionColumn(possible, settled), settled

    def _numbers(self) -> tuple[Column, Rows]:
        """The column of numbers, and the settled rows. A row keeps its bounds if all its live conclusions agree."""
        height = self.facts.height
        low = np.full(height, np.nan)
        high = np.full(height, np.nan)
        seen = unpack(self._fallen, height)
        alone = in_only_one([*self._live.values(), self._fallen], self._fallen)
        intricate = [self.facts.everyone & ~alone]
        keys: list[NDArray[Any]] = list(self._live.values())
        for conclusion, live in self._live.items():
            given = self._conclusion(conclusion, live)
            at = positions_of(live, height)
            least, most = _checked(self._output, given.low[at], given.high[at])
            agrees = ~seen[at] | ((low[at] == least) & (high[at] == most))
            low[at] = np.where(agrees, least, np.nan)
            high[at] = np.where(agrees, most, np.nan)
            seen[at] = True
            intricate.append(given.intricate & live)
            if not isinstance(conclusion, Constant):
                keys += given.low, given.high, *given.keys
        column = NumberColumn.between(low, high, union(intricate, alone) & pack(np.isnan(low)), tuple(keys))
        return column, column.known | (alone & self._fallen)

    def _conclusion(self, conclusion: Expression, live: Rows) -> NumberColumn:
        given = self.facts.evaluate(conclusion)
        self.keep_faults(live)
        self.wait_on(names_in(conclusion), live)
        if self._output.risk:
            include(self.faults, output_fault_text(self._output), live & pack((given.values < 0) | (given.values > 1)))
        return given


def reach_by_cell(facts: TableFacts, rules: Sequence[Rule], splits: tuple[Split, ...]) -> list[Rows] | None:
    """For each rule, the rows that reach it in a cell where it is not false; and last, those that may pass them all.

    Each undecided name of the `splits` is taken one cell at a time, along an axis of its own. None if there is no such
    name.
    """
    undecided = [split for split in splits if _is_undecided(facts, split.name)]
    if not undecided:
        return None
    supposed: Supposed = {}
    left = facts.everyone  # [cell of the first name, cell of the second, …, word]
    for axis, split in enumerate(undecided):
        shape = [-1 if each == axis else 1 for each in range(len(undecided))]
        cells = {cell: rows for cell, rows in _cells(facts, split).items() if rows.any()}
        left = left & np.array(list(cells.values())).reshape(*shape, len(facts.everyone))
        for place, test in enumerate(split.tests):
            true, false = (EVERY_BIT * np.array([cell[place] is truth for cell in cells]) for truth in (True, False))
            supposed[test] = Truths(true.reshape(*shape, 1), false.reshape(*shape, 1))
    _suppose_named_conditions(facts, rules[0].output, supposed)
    reach = []
    for rule in rules:
        true, false = facts.all_of(rule.conditions, supposed)
        reach.append(_in_any_cell(left & ~false))
        left &= ~true
    facts.faults.clear()  # they are found again, where it is known which rules are live
    return [*reach, _in_any_cell(left)]


def _is_undecided(facts: TableFacts, name: str) -> bool:
    column = facts.columns[name]
    if isinstance(column, NumberColumn):
        return column.open is not None
    return not np.array_equal(column.known, facts.everyone)


def _cells(facts: TableFacts, split: Split) -> dict[SplitTruths, Rows]:
    """The rows in which the name may be in each cell. Where it may be missing, its tests are all unknown."""
    column = facts.columns[split.name]
    if not isinstance(column, NumberColumn):
        cells: dict[SplitTruths, Rows] = {}
        for value, rows in facts.categories(split.name).possible.items():
            include(cells, split.cell(value), rows)
        return cells
    cells = rows_by_cell(split, column)
    if column.intricate.any():
        name = split.name
        asked = facts.ask(Name(name), [column], column.intricate, lambda row: split.cells_of(row.possible[name]) or {})
        for cell in set().union(*asked.replies):
            flags = asked.put((cell in reply for reply in asked.replies), np.zeros(facts.height, np.bool_))
            include(cells, cell, pack(flags))
    return cells | {(None,) * len(split.tests): facts.everyone & ~union(cells.values(), facts.everyone)}


def _suppose_named_conditions(facts: TableFacts, output: str, supposed: Supposed) -> None:
    behind = facts.rulebase.behind(output)
    for name in (name for name in facts.named if name in behind):
        supposed[Holds(name)] = facts.truths(facts.rulebase.named_conditions[name], supposed)


def _in_any_cell(rows: Rows) -> Rows:
    found: Rows = np.bitwise_or.reduce(rows.reshape(-1, rows.shape[-1]))
    return found
