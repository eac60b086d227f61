"""Adding up one output's rules with all the rows at once, where every rule that applies adds."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from rulegen.engine.blocks import Bands, Block
from rulegen.engine.bounds import ANY_NUMBER
from rulegen.engine.functions import steps_bounds
from rulegen.engine.logic import Fact, output_fault_text
from rulegen.engine.table import arithmetic
from rulegen.engine.table.columns import NumberColumn, SetColumn
from rulegen.engine.table.facts import TableFacts
from rulegen.engine.table.lists import constant
from rulegen.engine.table.rows import Floats, Rows, Truths, include, pack, union, unpack
from rulegen.engine.table.verdicts import Verdict
from rulegen.model import Constant, Expression, Name, Output, Rule, Steps, names_in


class RunningTotal:
    """A running total for each row. Whole numbers add exactly in binary, and so can skip the rounding to paper."""

    def __init__(self, height: int, is_whole: bool) -> None:
        self._values = np.zeros(height)
        self._is_whole = is_whole
        self._infinite: Floats | float = 0.0  # kept apart, since arithmetic on paper has no infinity

    def add_constant(self, amount: float, rows: Rows) -> None:
        if amount and rows.any():
            self._add(np.multiply(unpack(rows, len(self._values)), amount))

    def add_column(self, amounts: Floats) -> None:
        if (is_infinite := np.isinf(amounts)).any():
            self._infinite = np.where(is_infinite, amounts, self._infinite)
            amounts = np.where(is_infinite, 0.0, amounts)
        self._add(amounts)

    def values(self, least: float | None) -> Floats:
        """The totals, held to at least `least`, and NaN where one has overflowed."""
        finite = np.where(np.isinf(self._values), np.nan, self._values)
        return np.maximum(finite + self._infinite, -np.inf if least is None else least)

    def _add(self, amounts: Floats) -> None:
        if self._is_whole:
            with np.errstate(all="ignore"):
                self._values += amounts
        else:
            self._values = arithmetic.add(self._values, amounts)

    def copy(self) -> "RunningTotal":
        other = RunningTotal(0, self._is_whole)
        other._values = self._values.copy()
        other._infinite = self._infinite
        return other


class SumVerdict(Verdict):
    """A sum's bounds. The bands of an unknown name are bounded together. Any other unknown rule may or may not add."""

    def __init__(
        self, facts: TableFacts, output: Output, rules: Sequence[Rule], bands: Iterable[Bands], is_whole: bool
    ) -> None:
        super().__init__(facts)
        self.applied: list[Rows] = []  # by rule, where it is true
        self._low = self._high = RunningTotal(facts.height, is_whole)  # one object, until some row is in doubt
        singly: dict[int, Rows] = {}  # for each rule of some bands, the rows in which it counts by itself
        for each in bands:
            self._add_together(each)
            singly |= dict.fromkeys(map(id, each.rules), facts.columns[each.name].known)
        for rule in rules:
            rows = singly.get(id(rule), facts.everyone)
            true, false = self.judge(rule.conditions, rows)
            self.applied.append(true)
            self._add(rule.amount, Truths(true & rows, false | ~rows))
        low = self._low.values(output.least)
        high = low if self.is_certain else self._high.values(output.least)
        overflowed = np.isnan(low) | np.isnan(high)
        include(self.faults, output_fault_text(output), pack(overflowed))
        self.column = self._total = NumberColumn.between(low, high)
        self.settled = self.column.known

    @property
    def is_certain(self) -> bool:
        """Whether every rule and every amount that counts is known in every row."""
        return self._low is self._high

    def ends(self) -> tuple[Floats, Floats]:
        return self._total.low, self._total.high

    def _add_together(self, bands: Bands) -> None:
        """Add the least and the most of some bands, in the rows where their name has no single value."""
        facts = self.facts
        name = bands.name
        column = facts.columns[name]
        if np.array_equal(column.known, facts.everyone):
            return
        self._part_bounds()
        for missing, rows in zip((True, None), facts.blank_and_invalid(name), strict=True):
            least, most = bands.between(missing=missing)
            self._low.add_constant(least, rows)
            self._high.add_constant(most, rows)
            self.wait_on((name,) if least < most else (), rows)
        if isinstance(column, NumberColumn) and column.open is not None:
            asked = facts.ask(Name(name), [column], column.open, lambda row: row.added_if_unknown(bands))
            lows, highs = (asked.put(ends, np.zeros(facts.height)) for ends in zip(*asked.replies, strict=True))
            self._low.add_column(lows)
            self._high.add_column(highs)
            self.wait_on((name,), pack(lows < highs))

    def _add(self, amount: Expression, truths: Truths) -> None:
        live = self.facts.everyone & ~truths.false
        unknown = live & ~truths.true
        if isinstance(amount, Constant) and isinstance(number := amount.value, float | int):
            if unknown.any():
                self._part_bounds()
            self._low.add_constant(number, live if number < 0 else truths.true)
            if not self.is_certain:
                self._high.add_constant(number, live if number > 0 else truths.true)
            return
        column = self.facts.amount(amount)
        self.keep_faults(live)
        self.wait_on(names_in(amount), live)
        if (unknown | (live & ~column.known)).any():
            self._part_bounds()
        is_live, is_true = (unpack(rows, self.facts.height) for rows in (live, truths.true))
        if self.is_certain:
            self._low.add_column(np.where(is_live, column.values, 0.0))
            return
        least, most = self._extent(amount, column)
        self._low.add_column(np.where(is_true | (is_live & (least < 0)), least, 0.0))
        self._high.add_column(np.where(is_true | (is_live & (most > 0)), most, 0.0))

    def _part_bounds(self) -> None:
        if self.is_certain:
            self._high = self._low.copy()

    def _extent(self, amount: Expression, column: NumberColumn) -> tuple[Floats, Floats]:
        """An amount's least and most. A missing one may be any number or, for a stepped item, any count of steps."""
        least, most = self.facts.ends(amount, column)
        blank = steps_bounds(amount, ANY_NUMBER) if isinstance(amount, Steps) else ANY_NUMBER
        return np.where(np.isnan(least), blank.low, least), np.where(np.isnan(most), blank.high, most)


def guessed_blanks(facts: TableFacts, blocks: Iterable[Block]) -> tuple[list[tuple[float, Rows]], dict[int, Rows]]:
    """Each guess in the file with the rows that count it, and by each rule's `id` the rows where one replaces it."""
    counted = []
    replaced: dict[int, Rows] = {}
    for block in blocks:
        if block.guess is not None:
            blank, invalid = facts.blank_and_invalid(block.name)
            either = blank | invalid
            replaced |= dict.fromkeys(map(id, block.rules), invalid)
            replaced |= dict.fromkeys(map(id, block.undecided_if_blank), either)
            counted.append((block.guess, either if block.undecided_if_blank else invalid))
    return counted, replaced


def guessed_total(
    guesses: TableFacts, output: Output, applied: Sequence[Rows], blanks: Iterable[tuple[float, Rows]], is_whole: bool
) -> NumberColumn:
    """The points for the blanks, and what the rules that applied add. Missing amounts are passed over."""
    total = RunningTotal(guesses.height, is_whole)
    for points, rows in blanks:
        total.add_constant(points, rows)
    for rule, rows in zip(guesses.rulebase.rules_for[output.name], applied, strict=True):
        if isinstance(number := constant(rule.amount), float):
            total.add_constant(number, rows)
        else:
            amounts = guesses.evaluate(rule.amount)
            total.add_column(np.where(unpack(rows & amounts.known, guesses.height), amounts.values, 0.0))
    return NumberColumn.of(total.values(output.least))


def reasons_by_row(
    facts: TableFacts, score: str, blocks: Sequence[Block], count: int, is_whole: bool
) -> Iterator[tuple[pl.Series, pl.Series]]:
    """For the first reason, the second and so on: each row's input, and its points above that input's least."""
    blocks = [block for block in blocks if block.names]
    most = np.zeros((count, facts.height))
    owners = np.full((count, facts.height), len(blocks), np.uint32)
    for position, block in enumerate(blocks):
        added = SumVerdict(facts, Output(score, "number", adds=True), block.rules, block.bands, is_whole)
        points = arithmetic.subtract(added.ends()[0], block.baseline)
        owner = np.full(facts.height, position, np.uint32)
        has_entered = np.zeros(facts.height, np.bool_)
        for place in range(min(count, position + 1)):  # it pushes down all that are less
            has_entered |= points > most[place]
            most[place], points = np.where(has_entered, [points, most[place]], [most[place], points])
            owners[place], owner = np.where(has_entered, [owner, owners[place]], [owners[place], owner])
    names = pl.Series([*(block.name for block in blocks), None], dtype=pl.String)
    for owner, points in zip(owners, most, strict=True):
        yield names[owner], pl.Series(np.where(points > 0, points, np.nan), nan_to_null=True)


class SetVerdict(Verdict):
    """A set's sure and possible members. It is decided where the unknown rules could add nothing new."""

    def __init__(self, facts: TableFacts, output: Output) -> None:
        super().__init__(facts)
        self.applied: list[Rows] = []
        sure: dict[Fact, Rows] = {}
        possible: dict[Fact, Rows] = {}
        for rule in facts.rulebase.rules_for[output.name]:
            true, false = self.judge(rule.conditions, facts.everyone)
            self.applied.append(true)
            include(sure, constant(rule.conclusion), true)
            include(possible, constant(rule.conclusion), facts.everyone & ~false)
        self.settled = facts.everyone & ~union((possible[member] ^ sure[member] for member in sure), facts.everyone)
        self.column = SetColumn(sure, possible, self.settled, facts.everyone)


def guessed_members(guesses: TableFacts, output: Output, applied: Sequence[Rows]) -> SetColumn:
    members: dict[Fact, Rows] = {}
    for rule, rows in zip(guesses.rulebase.rules_for[output.name], applied, strict=True):
        include(members, constant(rule.conclusion), rows)
    return SetColumn(members, members, guesses.everyone, guesses.everyone)
