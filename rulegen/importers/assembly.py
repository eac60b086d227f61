"""From a draft to a rulebase: what each hit policy means in the rulebase language."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rulegen.importers.draft import (
    ADDING,
    LISTS,
    PLACEHOLDER,
    TOTALS,
    DecisionTable,
    ImportDraft,
    OutputColumn,
    Piece,
    TableRow,
    loaded,
    mistake,
)
from rulegen.importers.overlaps import OverlapFinder
from rulegen.language import dumps, loads
from rulegen.model import Constant, Negative, Rule, Rulebase, Steps
from rulegen.model.expressions import conjuncts
from rulegen.model.text import name_text, quoted, set_text
from rulegen.values.numbers import DECIMAL

NO_VALUE = "0 / 0"
NO_VALUE_NOTE = "No rule applies, so there is no value. Other rules read this output, which needs an otherwise."
MOST_TOLD = 5  # overlaps of each table


class Imported(NamedTuple):
    rulebase: Rulebase
    notes: list[str]


def assembled(draft: ImportDraft) -> Imported:
    """The draft's rulebase, with notes on overlaps and on rules that were left out."""
    for table in draft.tables:
        _put_in_order(table)
        if table.policy not in ADDING:
            _take_catch_all(table, draft.notes)
    _name_apart(draft.tables)
    overlaps = OverlapFinder(_loaded(draft, is_probe=True))
    for table in draft.tables:
        if table.policy in ("UNIQUE", "ANY"):
            draft.notes += _keep_apart(table, overlaps)
        elif table.policy in LISTS and not all(column.is_declared for column in table.columns):
            draft.notes += _keep_paired(table, overlaps)
            draft.notes += _out_of_order(table, overlaps) if table.policy == "RULE ORDER" else []
        elif table.is_policy_assumed:
            draft.notes += [f"{each}. The upper one decides." for each in overlaps.among(table, _disagree, MOST_TOLD)]
        if table.policy not in ADDING:
            _leave_blanks_blank(table, overlaps)
        draft.statements += _keep_to_allowed(table)
    rulebase = _loaded(draft)
    return Imported(loads(dumps(replace(rulebase, rules=tuple(map(_as_typed, rulebase.rules))))), draft.notes)


def _as_typed(rule: Rule) -> Rule:
    """The rule without the brackets that kept its cells apart, and with `-=` for an amount that is taken away."""
    rule = replace(rule, conditions=tuple(conjuncts(rule.conditions)))
    if rule.sign != "+=":
        return rule
    match rule.conclusion:
        case Negative(amount):
            return replace(rule, conclusion=amount, sign="-=")
        case Constant(float() as points) | Steps(points) if points < 0:
            return rule.with_points(points)
    return rule


def _put_in_order(table: DecisionTable) -> None:
    """Sort the rows of a policy that chooses by value, so that the first decides. For COUNT, make each add 1."""
    if table.policy in (*TOTALS, "MIN", "MAX") and len(table.columns) > 1:
        raise mistake(table.place, f"{table.policy} has several output columns", "Give each a table of its own.")
    if table.policy in ("PRIORITY", "OUTPUT ORDER"):
        if not any(column.ranking for column in table.columns):
            cause = f"{table.policy} needs the output's values in order"
            raise mistake(table.place, cause, "List them, highest first.")
        table.rows.sort(key=lambda row: list(map(_rank, table.columns, row.entries)))
    elif table.policy == "COUNT":
        table.rows = [replace(row, entries=[Piece("1", row.place)]) for row in table.rows]
    elif table.policy in ("MIN", "MAX"):
        table.rows = sorted((row for row in table.rows if row.entries[0]), key=_amount, reverse=table.policy == "MAX")


def _rank(column: OutputColumn, entry: Piece | None) -> int:
    if entry and column.ranking and entry.text not in column.ranking:
        raise mistake(entry.place, f"{entry.text} has no priority", "Add it to the output's values.")
    return column.ranking.index(entry.text) if entry and column.ranking else len(column.ranking)


def _amount(row: TableRow) -> float:
    (entry,) = row.entries
    if entry is None or not DECIMAL.fullmatch(entry.text):
        raise mistake(row.place, "the least or the greatest is kept only of plain numbers", "Use the hit policy FIRST.")
    return float(entry.text)


def _take_catch_all(table: DecisionTable, notes: list[str]) -> None:
    """Make the first rule without conditions the table's default, which becomes its `otherwise`."""
    at = next((at for at, row in enumerate(table.rows) if not row.conditions), None)
    if at is None:
        return
    catch_all = table.rows.pop(at)
    if table.policy not in ("UNIQUE", "ANY"):
        notes += [f"{row.place} can never decide, so it is left out." for row in table.rows[at:]]
        del table.rows[at:]
    elif rival := next((row for row in table.rows if _disagree(row, catch_all)), None):
        cause = f"it applies to every case, so it overlaps {rival.place}, which {table.policy} forbids"
        raise mistake(catch_all.place, cause, "Put it last, and use the hit policy FIRST.")
    elif table.rows and table.policy == "UNIQUE":
        notes.append(f"{catch_all.place} overlaps every other rule, which UNIQUE forbids. They agree.")
    table.default = catch_all


def _leave_blanks_blank(table: DecisionTable, overlaps: OverlapFinder) -> None:
    """Where a rule leaves an output blank, make the later rules exclude its cases. No rule can conclude nothing."""

    def steps_in(earlier: TableRow, later: TableRow) -> bool:
        return any(theirs and not mine for mine, theirs in zip(earlier.entries, later.entries, strict=True))

    blank = [row for row in table.rows if not all(row.entries)]
    pairs = overlaps.among(table, steps_in) if blank and table.policy not in ("UNIQUE", "ANY") else []
    guards = [(later, _unless(earlier)) for earlier, later, _ in pairs]
    if default := table.default:
        guards += [(default, _unless(row)) for row in blank if steps_in(row, default)]
    for row, guard in guards:
        row.conditions.append(guard)


def _keep_to_allowed(table: DecisionTable) -> list[Piece]:
    """Make every rule need the table's allowed values, and return the calculation that states them."""
    if not table.allowed:
        return []
    name = name_text(f"inputs of {table.columns[0].name} are allowed")
    for row in table.rows_and_default:
        row.conditions.append(Piece(name, table.place))
    if table.policy in TOTALS:
        unless = [Piece(f"not {name}", table.place)]
        table.rows.append(TableRow(f"no {table.columns[0].name}", table.place, unless, [Piece(NO_VALUE, table.place)]))
    return [Piece(f"let {name} = {' and '.join(f'({each.text})' for each in table.allowed)}", table.allowed[0].place)]


def _name_apart(tables: list[DecisionTable]) -> None:
    taken = {"otherwise"}
    for table in tables:
        for row in table.rows_and_default:
            while row.id in taken:
                row.id += "_" + re.sub(r"\W+", "_", table.columns[0].name)
            taken.add(row.id)


def _texts(row: TableRow) -> list[str | None]:
    return [entry and entry.text for entry in row.entries]


def _disagree(first: TableRow, second: TableRow) -> bool:
    return _texts(first) != _texts(second)


def _keep_apart(table: DecisionTable, overlaps: OverlapFinder) -> list[str]:
    """Make rules that overlap and disagree exclude each other, as the table has no result there. Returns notes."""
    conflicts = overlaps.among(table, _disagree)
    notes = [f"{each}, which {table.policy} forbids. They disagree, so there is no answer there." for each in conflicts]
    if table.policy == "UNIQUE":
        alike = overlaps.among(table, lambda *rows: not _disagree(*rows), MOST_TOLD)
        notes += [f"{each}, which UNIQUE forbids. They agree, so their answer stands." for each in alike if each.case]
    guards = [(row, _unless(rival)) for a, b, _ in conflicts for row, rival in ((a, b), (b, a))]
    if table.default:
        guards += [(table.default, _unless(first, second)) for first, second, _ in conflicts]
    for row, guard in guards:
        row.conditions.append(guard)
    return notes[:MOST_TOLD] + [f"{table.place} has more overlaps."] * (len(notes) > MOST_TOLD)


def _unless(*rows: TableRow) -> Piece:
    return Piece(f"not ({' and '.join(f'({each.text})' for row in rows for each in row.conditions)})", rows[0].place)


def _keep_paired(table: DecisionTable, overlaps: OverlapFinder) -> list[str]:
    """Add an output that lists whole rows, if columns could fall out of step as sets drop repeats. Returns notes."""

    def share_a_value(first: TableRow, second: TableRow) -> bool:
        return any(mine == theirs for mine, theirs in zip(_texts(first), _texts(second), strict=True))

    repeats = overlaps.among(table, share_a_value, most=1)
    notes = [f"{each} and give the same value, which is listed once." for each in repeats]
    if len(table.columns) == 1 or (not repeats and all(all(row.entries) for row in table.rows)):
        return notes
    names = " and ".join(column.name for column in table.columns)
    joined = []
    for row in table.rows_and_default:
        values = ("-" if text is None else text if re.search(r"[,\\]", text) else text[1:-1] for text in _texts(row))
        joined.append(", ".join(values))
        row.entries.append(Piece(quoted(joined[-1]), row.place))
    table.columns.append(OutputColumn(table.name or names, joined))
    added = name_text(table.name or names)
    return [*notes, f"So that {names} stay paired, {added} lists the results of each rule together."]


def _out_of_order(table: DecisionTable, overlaps: OverlapFinder) -> list[str]:
    """A note if two rules that apply together are listed in another order, since a still earlier rule names a value."""
    first_named: dict[str | None, int] = {}
    place = {row.id: first_named.setdefault(_texts(row)[-1], at) for at, row in enumerate(table.rows)}
    swapped = overlaps.among(table, lambda earlier, later: place[later.id] < place[earlier.id], most=1)
    return [f"{each}, and are listed in the order in which the table first names their values." for each in swapped]


def _loaded(draft: ImportDraft, is_probe: bool = False) -> Rulebase:
    pieces = [*draft.statements, *(piece for table in draft.tables for piece in _statements(table))]
    if is_probe:  # a rule that concludes nothing has overlaps too
        pieces.append(Piece(f"output {PLACEHOLDER}: sum", ""))
        for row in (row for table in draft.tables for row in table.rows if not any(row.entries)):
            pieces += _rule(row, [Piece(f"{PLACEHOLDER} += 1", row.place)])
    return loaded(pieces)


def _statements(table: DecisionTable) -> Iterator[Piece]:
    adds = table.policy in ADDING
    for column in table.columns:
        if not column.is_declared:
            unit = f", unit {quoted(column.unit)}" if column.unit and column.categories is None else ""
            yield Piece(f"output {name_text(column.name)}: {_type(table, column)}{unit}", table.place)
    rows, default = list(table.rows), table.default
    if default and adds and all(row.conditions for row in rows):
        rows.append(replace(default, conditions=[*default.conditions, *map(_unless, rows)]))
    elif default and not adds and default.conditions:
        rows.append(default)
    for row in rows:
        results = zip(table.columns, row.entries, strict=True)
        sign = "+=" if adds else "="
        conclusions = [
            Piece(f"{name_text(each.name)} {sign} {entry.text}", entry.place) for each, entry in results if entry
        ]
        yield from _rule(row, conclusions) if conclusions else ()
    for at, column in enumerate([] if adds else table.columns):
        if default and not default.conditions and (entry := default.entries[at]):
            yield Piece(f"otherwise {name_text(column.name)} = {entry.text}", entry.place)
            yield from _note(default)
        elif column.is_read and column.categories is None:
            yield Piece(f"otherwise {name_text(column.name)} = {NO_VALUE} @note {quoted(NO_VALUE_NOTE)}", table.place)


def _type(table: DecisionTable, column: OutputColumn) -> str:
    if table.policy in TOTALS:
        return "sum"
    if column.categories is None:
        return "number"
    return f"{'any' if table.policy in LISTS else 'one'} of {set_text(tuple(dict.fromkeys(column.categories)))}"


def _rule(row: TableRow, conclusions: list[Piece]) -> Iterator[Piece]:
    yield Piece(f"rule {name_text(row.id)}:", row.place)
    for at, condition in enumerate(row.conditions):
        yield Piece(f"{'and' if at else 'if'} ({condition.text})", condition.place)
    for at, conclusion in enumerate(conclusions):
        yield Piece(f"{'and' if at else 'then' * bool(row.conditions)} {conclusion.text}", conclusion.place)
    yield from _note(row)


def _note(row: TableRow) -> Iterator[Piece]:
    if row.note:
        yield Piece(f"@note {quoted(row.note)}", row.place)
