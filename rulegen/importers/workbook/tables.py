"""The decision table on a sheet, once its layout is known."""

from rulegen.importers.draft import ADDING, DecisionTable, OutputColumn, Piece, TableRow, mistake
from rulegen.importers.workbook.cell_tests import CellTests, items_in, unquoted
from rulegen.importers.workbook.column_reader import IN_QUOTES, ColumnReader
from rulegen.importers.workbook.layouts import SheetLayout
from rulegen.model import Output
from rulegen.model.text import name_text, quoted
from rulegen.values.categories import match_category
from rulegen.values.spelling import folded

ANYTHING = ("", "-", "*", "any", "all", "n/a")
OTHERWISE = ("otherwise", "else")
DASHES = ("-", "–", "—")

Readers = dict[str, ColumnReader]


def table_with_conclusions(layout: SheetLayout, readers: Readers) -> DecisionTable:
    """A sheet's table with its outputs, and a row for each rule, still without conditions."""
    table = DecisionTable(layout.grid.place, layout.policy or "FIRST", [], [])
    for number, position in enumerate(layout.body, 1):
        cells = layout.grid.rows[position]
        label = "" if layout.id is None else cells[layout.id]
        rule_id = f"r{label or number}" if label.isdecimal() or not label else label
        note = " ".join(filter(None, (cells[at] for at in layout.notes)))
        table.rows.append(TableRow(rule_id, f"{table.place}, row {position + 1}", [], [], note))
    for at, name in layout.outputs.items():
        reader = readers[name]
        for row, cell in zip(table.rows, layout.column(at), strict=True):
            # Where every rule adds, a dash adds nothing. A blank could stand for the cell above.
            if not cell.text or (cell.text in DASHES and not (layout.adds or table.policy in ADDING)):
                raise mistake(cell.place, f"it gives {name_text(name)} no value", "Fill it in, or delete the row.")
            row.entries.append(None if cell.text in DASHES else Piece(reader.conclusion(cell, readers), cell.place))
        table.columns.append(_output(layout, at, reader))
    if layout.adds and not layout.policy:
        table.policy = "SUM" if table.columns[0].categories is None else "COLLECT"
    table.is_policy_assumed = not (layout.policy or layout.adds or table.columns[0].is_declared)
    return table


def _output(layout: SheetLayout, at: int, reader: ColumnReader) -> OutputColumn:
    column = OutputColumn(reader.name, unit=reader.unit or "", is_declared=reader.declared is not None)
    listed = layout.allowed.get(at)
    items = items_in(listed.text) if listed and (reader.kind == "word" or layout.policy == "PRIORITY") else ()
    column.ranking = [reader.conclusion(listed._replace(text=item), ()) for item in items if listed]
    if reader.kind == "word":
        column.categories = list(dict.fromkeys(reader.categories or map(unquoted, column.ranking)) or reader.words)
        column.ranking = column.ranking or list(map(quoted, reader.categories))
        values = set(map(folded, reader.words))
        for cell in layout.column(at):
            if len(parts := [*items_in(cell.text.replace("/", ","))]) > 1 and values.intersection(map(folded, parts)):
                remedy = f"If this row lists the allowed values, delete it. {IN_QUOTES}"
                raise cell.refusal("could be one value or several", remedy)
    return column


def add_conditions(table: DecisionTable, layout: SheetLayout, readers: Readers) -> list[Piece]:
    """Give the table's rows their conditions, set its default apart, and return the calculations that they need."""
    is_declared = table.columns[0].is_declared  # an export may have a rule called else
    labelled = {
        row.place for row in table.rows if row.id == "otherwise" or (folded(row.id) in OTHERWISE and not is_declared)
    }
    lets = []
    for at, name in layout.inputs.items():
        lets += _add_column(table, layout, at, readers[name], labelled)
    for at in layout.whole_conditions:
        for row, cell in zip(table.rows, layout.column(at), strict=True):
            row.conditions += [Piece(*cell)] if cell.text not in ("", "-") else []
    rows, table.rows = table.rows, []
    for number, row in enumerate(rows, 1):
        is_labelled = row.place in labelled
        if row.conditions and is_labelled:
            raise mistake(row.place, "it says otherwise, but has conditions", "Write a dash, a test or a name instead.")
        if row.conditions or not (is_labelled or table.policy in ("FIRST", "UNIQUE", "ANY")):
            table.rows.append(row)
        elif table.default is None and (is_labelled or number == len(rows)):
            row.id = f"r{number}" if folded(row.id) in OTHERWISE else row.id
            table.default = row
        else:
            remedy = "Fill in its conditions, even if they are those of the row above. Only the last row may have none."
            raise mistake(row.place, "it applies to every case, so no row below it could decide", remedy)
    return lets


def _add_column(
    table: DecisionTable, layout: SheetLayout, at: int, reader: ColumnReader, labelled: set[str]
) -> list[Piece]:
    """Add one column's conditions, and the places of rows that say otherwise. Return any calculation for `other`."""
    name, place = name_text(reader.name), layout.headings[at].place
    if cell := layout.allowed.get(at):
        allowed = reader.condition(reader.tests(cell))
        is_output = isinstance(reader.declared, Output)
        table.allowed.append(Piece(allowed if is_output else f"{name} is missing or {allowed}", cell.place))
    named, others = [], []
    reader.is_open |= table.policy in ADDING  # there a value may rightly meet no rule
    for row, position, cell in zip(table.rows, layout.body, layout.column(at), strict=True):
        word = None if cell.text and match_category(reader.categories, cell.text) else folded(cell.text)
        if word in (*ANYTHING, *OTHERWISE, "other"):
            reader.is_open = True
            others += [row] * (word == "other")
            labelled.update([row.place] * (word in OTHERWISE))
        elif word in ("default", "others"):
            raise cell.refusal("could be a value, or any that is left", f"Write other or otherwise. {IN_QUOTES}")
        elif (position, at) in layout.grid.merged_across:
            raise cell.refusal("is merged across columns, and could test one or all", "Unmerge it.")
        else:
            named.append(reader.tests(cell))
            row.conditions.append(Piece(reader.condition(named[-1]), cell.place))
    reader.refuse_doubts(layout.column(at))
    if not others:
        return []
    if reader.kind != "word" or not named or any(tests.negation for tests in named):
        raise mistake(others[0].place, f"it is unclear what other leaves out of {name}", "Write the test instead.")
    rest = reader.condition(CellTests([way for tests in named for way in tests.ways], "not"))
    # A calculation states it once, however many rows say it.
    let = name_text(f"{reader.name} is other, for {table.columns[0].name}")
    for row in others:
        row.conditions.append(Piece(let if len(others) > 1 else rest, place))
    return [Piece(f"let {let} = {rest}", place)] if len(others) > 1 else []
