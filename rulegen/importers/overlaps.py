"""Finding the rules of a table that apply to the same case."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property, reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from rulegen.checks.findings import case_text
from rulegen.importers.draft import DecisionTable, TableRow, mistake
from rulegen.model import Holds, Rulebase, TextTest
from rulegen.model.expressions import conjuncts
from rulegen.solver.budget import Budget, TooHardError
from rulegen.solver.cell_formulas import AllOf, Atom, Formula, any_of
from rulegen.solver.search import solutions
from rulegen.solver.space import Space
from rulegen.solver.translation import Translator
from rulegen.solver.variables import Variable
from rulegen.values.spelling import caseless

STEPS_A_QUESTION = 400_000
MOST_TRIES = 20  # at regions whose arithmetic gives no case
MOST_OVERLAPS = 500


class RowOverlap(NamedTuple):
    first: TableRow
    second: TableRow
    case: str  # empty where the solver could neither find one nor rule one out

    def __str__(self) -> str:
        pair = f"{self.first.place} and {self.second.place.rpartition(', ')[2]}"
        return f"{pair} overlap (as for {self.case})" if self.case else f"{pair} may overlap"


class OverlapFinder:
    def __init__(self, rulebase: Rulebase) -> None:
        self._rules = {rule.id: rule for rule in rulebase.rules}
        self._rulebase = rulebase

    @cached_property
    def _translator(self) -> Translator:
        return Translator(Space(self._rulebase))

    def among(
        self, table: DecisionTable, matters: Callable[[TableRow, TableRow], bool], most: int | None = None
    ) -> list[RowOverlap]:
        """The pairs that matter and may overlap: the first `most`, or else all."""
        rows = table.rows
        if most:  # of many rules that are the same, two are enough to tell of
            alike: dict[object, list[TableRow]] = defaultdict(list)
            for row in rows:
                alike[tuple(each and each.text for each in (*row.conditions, None, *row.entries))].append(row)
            kept = {id(row) for same in alike.values() for row in same[:2]}
            rows = [row for row in rows if id(row) in kept]
        formulas = [self._translator.rule(self._rules[row.id]) for row in rows]
        found: list[RowOverlap] = []
        for at, (row, suspects) in enumerate(zip(rows, _suspects(formulas, self._text_cells(rows)), strict=True)):
            earlier = [(rows[place], formulas[place]) for place in _bits(suspects) if matters(rows[place], row)]
            found += [RowOverlap(other, row, case) for other, case in self._meeting(row, formulas[at], earlier)]
            if most and len(found) >= most:
                return found[:most]
            if len(found) > MOST_OVERLAPS:
                cause = f"over {MOST_OVERLAPS} pairs of rules overlap, which cannot be kept apart: {found[0]}"
                raise mistake(table.place, cause, "Use the policy FIRST, and give every rule a value for each output.")
        return found

    def _text_cells(self, rows: list[TableRow]) -> list[dict[int, int]]:
        """For each text that rules compare with whole values, the values that each rule allows, as bits."""
        bits: dict[str, dict[str, int]] = defaultdict(dict)  # the lowest stands for any value that no rule names
        tests: dict[str, dict[int, TextTest]] = defaultdict(dict)
        for at, row in enumerate(rows):
            for condition in conjuncts(self._rules[row.id].conditions):
                test = self._rulebase.named_conditions[condition.name] if isinstance(condition, Holds) else condition
                if isinstance(test, TextTest) and test.comparator in ("=", "in", "!=", "not in"):
                    tests[test.name][at] = test

        @cache
        def named(test: TextTest) -> int:
            known = bits[test.name]
            return reduce(or_, (known.setdefault(caseless(value), 2 << len(known)) for value in test.values))

        columns = []
        for name, column in tests.items():
            cells = {at: named(test) for at, test in column.items()}
            every = (2 << len(bits[name])) - 1
            columns.append({at: cells[at] ^ every * test.negated for at, test in column.items()})
        return columns

    def _meeting(
        self, row: TableRow, formula: Formula, others: list[tuple[TableRow, Formula]]
    ) -> list[tuple[TableRow, str]]:
        """The others that overlap the row, each with a case. Most do not, so all are tried at once, then halves."""
        case = self._case(row, formula, any_of(each for _, each in others)) if others else None
        if case is None:
            return []
        if len(others) == 1:
            return [(others[0][0], case)]
        half = len(others) // 2
        return self._meeting(row, formula, others[:half]) + self._meeting(row, formula, others[half:])

    def _case(self, row: TableRow, *formulas: Formula) -> str | None:
        """A case that meets the formulas, "" if the solver cannot tell, and None if there is none."""
        case = None
        try:
            for solution in islice(solutions(self._translator, formulas, Budget(STEPS_A_QUESTION)), MOST_TRIES):
                for found in solution.witness.cases(self._rules[row.id].output):
                    return case_text(found)
                case = ""
        except TooHardError:
            return ""
        return case


def _suspects(formulas: list[Formula], texts: list[dict[int, int]]) -> list[int]:
    """For each rule, the earlier ones that no single column keeps apart from it, as the bits of a number."""
    columns: dict[Variable, dict[int, int]] = defaultdict(dict)  # the cells that each rule allows
    for at, formula in enumerate(formulas):
        for part in formula.parts if isinstance(formula, AllOf) else [formula]:
            if isinstance(part, Atom) and part.is_plain:
                columns[part.variable][at] = part.cells & columns[part.variable].get(at, -1)
    suspects = [(1 << at) - 1 for at in range(len(formulas))]
    for column in [*columns.values(), *texts]:
        alike: dict[int, int] = defaultdict(int)  # the rules that allow just these cells
        for at, cells in column.items():
            alike[cells] |= 1 << at
        allowing: dict[int, int] = defaultdict(int)  # the rules that allow each cell
        for cells, rules in alike.items():
            for cell in _bits(cells):
                allowing[cell] |= rules
        silent = ~sum(alike.values())
        for cells, rules in alike.items():
            sharing = reduce(or_, (allowing[cell] for cell in _bits(cells)), silent)
            for at in _bits(rules):
                suspects[at] &= sharing
    return suspects


def _bits(number: int) -> Iterator[int]:
    return (match.start() for match in re.finditer("1", f"{number:b}"[::-1]))
