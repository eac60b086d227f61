"""Decision tables in a workbook: one on each sheet, with a rule in each row.

`grid` gives the text of the cells, `layouts` what each column is for, and `cell_tests` what a cell says.
`column_reader` puts that in the rulebase language, and `tables` gathers the rows. `exported` reads an export's extras.
"""

from collections.abc import Sequence
from pathlib import Path

from rulegen.errors import OptionError, RulebaseError, suggest
from rulegen.importers.assembly import Imported, assembled
from rulegen.importers.draft import LISTS, ImportDraft, Piece, mistake
from rulegen.importers.workbook import exported
from rulegen.importers.workbook.column_reader import ColumnReader
from rulegen.importers.workbook.grid import grids
from rulegen.importers.workbook.layouts import MARK_OUTPUTS, SheetLayout, assign_columns, find_table
from rulegen.importers.workbook.tables import Readers, add_conditions, table_with_conclusions
from rulegen.model import Output
from rulegen.model.text import name_text, plural, set_text
from rulegen.values.markers import USUAL_MISSING, Markers
from rulegen.values.spelling import folded


def import_workbook(path: Path, sheets: Sequence[str], then: Sequence[str]) -> Imported:
    draft = ImportDraft()
    layouts = []
    for grid in grids(path, sheets):
        if layout := find_table(grid):
            layouts.append(layout)
        elif any(map(any, grid.rows)):
            draft.notes.append(f"The {grid.place} has no table, so it was passed over.")
    draft.statements, declared = exported.declarations(layouts)
    totals = [each for each in layouts if exported.shows(each, "total") in declared]
    cards = [each for each in layouts if exported.shows(each, "card") in declared]
    tables = [each for each in layouts if not exported.declares(each) and each not in totals + cards]
    if not tables:
        raise mistake(str(path), "it has no decision table", "Give it a row of headings, and one rule in each row.")
    headings = [heading.text for layout in tables for heading in layout.headings.values() if heading.text]
    for name in then:
        if folded(name) not in map(folded, headings):
            raise OptionError(f"the workbook has no column {name!r}. {suggest(name, headings)}")
    for layout in tables:
        assign_columns(layout, declared, set(map(folded, then)))
        if layout.is_plain and len(tables) > 1 and not sheets:
            remedy = f"{MARK_OUTPUTS}, or name the sheets that hold rules with --sheet."
            raise mistake(layout.grid.place, "no heading marks an output, so it may not hold rules", remedy)
        if hidden := layout.grid.hidden_rows.intersection(layout.body):
            draft.notes.append(f"The {layout.grid.place} has {plural(len(hidden), 'hidden row')}, read like the rest.")
    if "output" not in map(exported.declares, layouts):
        return _imported(draft, tables, declared)
    try:
        exported.refuse_undeclared(tables, declared)
        rulebase, notes = _imported(draft, tables, declared)
    except RulebaseError as error:
        raise RulebaseError(*map(exported.with_where_to_declare, error.diagnostics)) from None
    notes += [note for layout in totals for note in exported.notes_on_totals(layout, rulebase, draft.tables)]
    notes += [note for layout in cards for note in exported.notes_on_card(layout, rulebase, draft.tables)]
    return Imported(rulebase, [*notes, *exported.cut_notes(rulebase, draft.tables), *exported.left_behind(rulebase)])


def _imported(draft: ImportDraft, layouts: list[SheetLayout], declared: exported.Declarations) -> Imported:
    readers: Readers = {name: ColumnReader(name, "", None, each) for name, each in declared.items()}
    spellings: dict[str, str] = {}
    for layout, columns in [*((each, each.outputs) for each in layouts), *((each, each.inputs) for each in layouts)]:
        for at, heading in columns.items():
            name = columns[at] = heading if heading in declared else spellings.setdefault(folded(heading), heading)
            kind = "word" if layout.policy in LISTS and columns is layout.outputs else layout.kinds.get(at)
            readers.setdefault(name, ColumnReader(name, layout.headings[at].place, kind))
    draft.tables = [table_with_conclusions(layout, readers) for layout in layouts]
    tested = {name for layout in layouts for name in layout.inputs.values()}
    for table in draft.tables:
        for column in (column for column in table.columns if not column.is_declared):
            column.is_read = column.name in tested
            output = Output(column.name, "number", unit=column.unit)
            if column.categories is not None and table.policy != "COUNT":
                output = Output(column.name, "set" if table.policy in LISTS else "category", tuple(column.categories))
            readers[column.name] = ColumnReader(column.name, table.place, None, output)
    for table, layout in zip(draft.tables, layouts, strict=True):
        draft.statements += add_conditions(table, layout, readers)
    inputs = [each for name, each in readers.items() if name not in declared and not each.declared]
    draft.statements += [
        Piece(f"input {name_text(each.name)}: {each.type}", each.place) for each in inputs if each.is_tested
    ]
    # A table that tests for "NA" means something by it, so there it is no marker of a missing value.
    named = Markers(word for each in inputs for word in each.words)
    if (kept := tuple(marker for marker in USUAL_MISSING if marker not in named)) != USUAL_MISSING:
        draft.statements.insert(0, Piece(f"@missing {set_text(kept)}", "the workbook"))
    return assembled(draft)
