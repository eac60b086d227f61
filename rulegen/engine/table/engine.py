"""The engine for tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from rulegen.engine.blocks import blocks_by_sum
from rulegen.engine.case import CaseEngine
from rulegen.engine.case.facts import Facts
from rulegen.engine.fixed_tests import EVERYWHERE, as_interval
from rulegen.engine.spacing import whole_numbers
from rulegen.engine.splits import splits
from rulegen.engine.table.checked_columns import CheckedColumn, check_column, without_mixed_times
from rulegen.engine.table.columns import Column
from rulegen.engine.table.decision import AddedDecision, Decision, ListDecision, Needs
from rulegen.engine.table.facts import TableFacts
from rulegen.engine.table.lists import ListVerdict, concluded, first_true
from rulegen.engine.table.rows import Flags, Floats, Rows, Texts, include, joined, nulls, positions_of, unpack
from rulegen.engine.table.sums import (
    SetVerdict,
    SumVerdict,
    guessed_blanks,
    guessed_members,
    guessed_total,
    reasons_by_row,
)
from rulegen.engine.table.verdicts import Doubts, Verdict
from rulegen.errors import DataError, nearest
from rulegen.model import Condition, Expression, Let, Output, Rule, Rulebase
from rulegen.tables.frames import unnested
from rulegen.values.reading import readers


class TableEngine:
    """Gives each row of a table what `CaseEngine` would give it."""

    def __init__(self, rulebase: Rulebase) -> None:
        self.rulebase = rulebase
        self.splits = splits(rulebase)
        self.blocks = blocks_by_sum(rulebase)
        self.whole = whole_numbers(rulebase)
        self.has_whole_guesses = not any(points % 1 for output in rulebase.outputs for _, points in output.guesses)
        self._readers = readers(rulebase)
        self._cuts: dict[str, set[float]] = defaultdict(set)
        for rule in rulebase.rules:
            for name, interval in filter(None, map(as_interval, rule.conditions)):
                self._cuts[name].update(interval)

    def decide(self, frame: pl.DataFrame) -> "Decisions":
        if any("." in name for name in self._readers):  # such as patient.age, which may be a field of a column
            frame = unnested(frame, keep=self._readers)
        self._refuse_absent(frame.columns)
        columns = {column.name: column for column in frame}
        blank = nulls(frame.height, pl.Null())
        checked = [
            check_column(reader, columns.get(name, blank), self._cuts.get(name, set()).difference(EVERYWHERE))
            for name, reader in self._readers.items()
        ]
        return Decisions(self, frame.height, dict(zip(self._readers, without_mixed_times(checked), strict=True)))

    @cached_property
    def single_cases(self) -> CaseEngine:
        return CaseEngine(self.rulebase)

    def _refuse_absent(self, columns: list[str]) -> None:
        present = set(columns)
        used = self.rulebase.behind(*self.rulebase.rules_for)
        if absent := [each.name for each in self.rulebase.inputs if each.name in used and each.name not in present]:
            others = f" (nor {', '.join(map(repr, absent[1:6]))}{', …' * (len(absent) > 6)})" if absent[1:] else ""
            meant = nearest(absent[0], (column for column in columns if column not in self.rulebase.declared))
            remedy = f"Did you mean {meant!r}? Rename it." if meant else "Add it, blank where it is not known."
            raise DataError(f"the rules use {absent[0]!r}, but the table has no such column{others}. {remedy}")


class Decisions(Mapping[str, Decision]):
    """Each output's `Decision` by name, found by forward chaining twice over: for answers, and for guesses."""

    def __init__(self, engine: TableEngine, height: int, inputs: dict[str, CheckedColumn]) -> None:
        self._engine = engine
        self.rulebase = rulebase = engine.rulebase
        self._height = height
        self._inputs = inputs
        facts_of = _single_rows(engine, inputs)
        self._facts = TableFacts(rulebase, height, facts_of, {name: each.invalid for name, each in inputs.items()})
        self._guesses = TableFacts(rulebase, height, facts_of, self._facts.invalid)
        self._guessed: set[str] = set()  # the names whose guesses may differ from what is known of them
        self._needs: dict[str, dict[str, Rows]] = {}  # by name, the rows in which it needs each input
        self._last_needs: Needs | None = None
        self._faults: dict[str, Rows] = {}
        self._decisions: dict[str, Decision] = {}
        for name, checked in inputs.items():
            self._take_input(name, checked)
        for name in rulebase.order:
            if self._guessed.intersection(rulebase.uses[name]):
                self._guessed.add(name)
            declared = rulebase.declared[name]
            if isinstance(declared, Let):
                self._work_out(declared)
            elif isinstance(declared, Output):
                self._conclude(declared)

    def _take_input(self, name: str, checked: CheckedColumn) -> None:
        self._facts.add(name, checked.column)
        self._guesses.add(name, checked.as_given)
        if name in self.rulebase.calendar_times:
            self._facts.days[name] = self._guesses.days[name] = checked.days()
        self._needs[name] = {name: self._facts.everyone ^ checked.column.known}
        if checked.column is not checked.as_given:
            self._guessed.add(name)

    def _work_out(self, let: Let) -> None:
        facts = self._facts
        doubts = Doubts(facts)
        facts.work_out(let)
        doubts.keep_faults(facts.everyone)
        if isinstance(let.expression, Condition):
            doubts.judge((let.expression,), facts.everyone)
        else:
            doubts.wait_on(self.rulebase.uses[let.name], facts.everyone)
        self._keep(let.name, doubts, facts.everyone)
        if let.name in self._guessed:
            self._guesses.work_out(let)
        else:
            self._guesses.take_from(facts, let.name)

    def _conclude(self, output: Output) -> None:
        decide = self._add_up if output.is_sum else self._collect if output.adds else self._go_down
        self._decisions[output.name] = decision = decide(output)
        self._facts.faults.clear()
        if not decision.settled.all():
            self._guessed.add(output.name)

    def _go_down(self, output: Output) -> Decision:
        verdict = ListVerdict(self._facts, output, self._engine.splits[output.name])
        rules = self.rulebase.rules_for[output.name]
        chosen = first_true(self._guesses, rules) if output.name in self._guessed else verdict.first_true
        is_known = output.kind == "number" and np.array_equal(verdict.column.known, self._facts.everyone)
        is_plain = is_known and output.name not in self._guessed
        guesses = verdict.column if is_plain else concluded(self._guesses, output, chosen)
        chosen = verdict.overruled(chosen, guesses)
        return ListDecision(output, verdict, guesses, self._record(output, verdict, guesses), chosen)

    def _add_up(self, output: Output) -> Decision:
        rules = self.rulebase.rules_for[output.name]
        blocks = self._engine.blocks[output.name]
        is_whole = output.name in self._engine.whole
        verdict = SumVerdict(self._facts, output, rules, (each for block in blocks for each in block.bands), is_whole)
        applied = self._applied_in_guess(output, verdict.applied)
        guesses = verdict.column
        if output.name in self._guessed or not verdict.is_certain:
            self._guessed.add(output.name)
            blanks, replaced = guessed_blanks(self._facts, blocks)
            pairs = zip(map(id, rules), applied, strict=True)
            applied = [rows & ~replaced[rule] if rule in replaced else rows for rule, rows in pairs]
            guesses = guessed_total(self._guesses, output, applied, blanks, is_whole and self._engine.has_whole_guesses)
        return AddedDecision(output, verdict, guesses, self._record(output, verdict, guesses), applied)

    def _collect(self, output: Output) -> Decision:
        verdict = SetVerdict(self._facts, output)
        applied = self._applied_in_guess(output, verdict.applied)
        guesses = guessed_members(self._guesses, output, applied)
        return AddedDecision(output, verdict, guesses, self._record(output, verdict, guesses), applied)

    def _applied_in_guess(self, output: Output, known_to_apply: list[Rows]) -> list[Rows]:
        if output.name not in self._guessed:
            return known_to_apply
        return [self._guesses.all_of(rule.conditions).true for rule in self.rulebase.rules_for[output.name]]

    def _record(self, output: Output, verdict: Verdict, guesses: Column) -> Needs:
        """Make an output known to later rules, and give the rows that need each input, in their declared order."""
        self._facts.add(output.name, verdict.column)
        self._guesses.add(output.name, guesses)
        self._keep(output.name, verdict, ~verdict.settled)
        needs = self._needs[output.name]
        needs = {name: needs[name] for name in self._inputs if name in needs}
        if not (self._last_needs and self._last_needs.are(needs)):
            self._last_needs = Needs(needs, self._height)
        return self._last_needs

    def _keep(self, name: str, doubts: Doubts, undecided: Rows) -> None:
        """A name needs whatever is needed by those that it waits on."""
        needs: dict[str, Rows] = {}
        for source, waiting in doubts.waiting_on.items():
            for needed, rows in self._needs[source].items():
                include(needs, needed, rows & waiting & undecided)
        self._needs[name] = {needed: rows for needed, rows in needs.items() if rows.any()}
        for text, rows in doubts.faults.items():
            include(self._faults, text, rows)

    def __getitem__(self, output: str) -> Decision:
        return self._decisions[output]

    def __iter__(self) -> Iterator[str]:
        return iter(self.rulebase.rules_for)

    def __len__(self) -> int:
        return len(self._decisions)

    def reasons(self, score: str, count: int) -> Iterator[tuple[pl.Series, pl.Series]]:
        """For each of a sum's first reasons, a column of inputs and a column of points."""
        return reasons_by_row(self._facts, score, self._engine.blocks[score], count, score in self._engine.whole)

    def holds(self, conditions: Iterable[Condition]) -> Flags:
        """The rows in which all the conditions are known to be true."""
        return unpack(self._facts.all_of(conditions).true, self._height)

    def fits(self, conditions: Iterable[Condition]) -> Flags:
        """The rows in which they are all true for a guess, which goes by the guesses of earlier outputs."""
        return unpack(self._guesses.all_of(conditions).true, self._height)

    def numbers(self, expression: Expression) -> Floats:
        """An expression's number in each row, and NaN where that is missing or undecided."""
        return self._facts.evaluate(expression).values

    def added(self, rules: Iterable[Rule]) -> Floats:
        """What some rules of a sum are known to add to each row."""
        amounts = (np.nan_to_num(self.numbers(rule.amount)) * self.holds(rule.conditions) for rule in rules)
        return sum(amounts, np.zeros(self._height))

    def adding(self, amount: Expression) -> Flags:
        """The rows in which a rule's amount is known or, for a stepped item, gives a step."""
        return unpack(self._facts.adding(amount), self._height)

    @cached_property
    def problems(self) -> pl.Series:
        """Each row's problems joined by semicolons, and null where it has none."""
        return joined(self.problems_by_cause.values(), "; ", self._height)

    @cached_property
    def problems_by_cause(self) -> dict[str, Texts]:
        """A cause is an input or a calculation."""
        invalid = {name: each.problems() for name, each in self._inputs.items() if each.invalid.any()}
        faults = sorted(text for text, rows in self._faults.items() if rows.any())
        return invalid | {text: Texts(positions_of(self._faults[text], self._height), [text]) for text in faults}


def _single_rows(engine: TableEngine, inputs: dict[str, CheckedColumn]) -> Callable[[int], Facts]:
    """A function from a row's position to its facts, as a single case."""

    @lru_cache(maxsize=4096)
    def facts_of(row: int) -> Facts:
        return engine.single_cases.run({name: each.cells[row] for name, each in inputs.items()}).facts

    return facts_of
