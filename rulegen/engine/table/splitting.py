"""Taking undecided names one cell at a time (see `engine.splits`), with an axis of the sets of rows for each name."""

from collections.abc import Sequence

import numpy as np

from rulegen.engine.splits import Split
from rulegen.engine.table.columns import NumberColumn
from rulegen.engine.table.facts import Cell, Supposed, TableFacts, rows_by_cell
from rulegen.engine.table.rows import Rows, Truths, include, pack, union
from rulegen.model import Condition, Holds, Let, Name, Rule

EVERY_BIT = ~np.uint64(0)


def reach_by_cell(facts: TableFacts, rules: Sequence[Rule], splits: tuple[Split, ...]) -> list[Rows] | None:
    """For each rule, the rows that reach it in a cell where it is not false; and last, those that may pass them all.

    None if no name that is split is undecided anywhere.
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
    return (
        column.open is not None
        if isinstance(column, NumberColumn)
        else not np.array_equal(column.known, facts.everyone)
    )


def _cells(facts: TableFacts, split: Split) -> dict[Cell, Rows]:
    """The rows in which the name may be in each cell. Where it may be missing, its tests are all unknown."""
    column = facts.columns[split.name]
    if not isinstance(column, NumberColumn):
        cells: dict[Cell, Rows] = {}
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
        let = facts.rulebase.declared[name]
        assert isinstance(let, Let) and isinstance(let.expression, Condition)
        supposed[Holds(name)] = facts.truths(let.expression, supposed)


def _in_any_cell(rows: Rows) -> Rows:
    found: Rows = np.bitwise_or.reduce(rows.reshape(-1, rows.shape[-1]))
    return found
