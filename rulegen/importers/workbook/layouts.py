"""The layouts that a sheet may have: rulegen's own, the DMN standard's, and the two of Camunda's converter.

Each says where the headings and the rules are, which columns are outputs, and perhaps the hit policy.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import get_args

from rulegen.importers.draft import ADDING, KINDS, Policy, mistake
from rulegen.importers.workbook.cell_tests import comparisons, unquoted
from rulegen.importers.workbook.grid import SheetCell, SheetGrid
from rulegen.values.spelling import folded

POLICIES: dict[str, Policy] = {
    "u": "UNIQUE", "a": "ANY", "f": "FIRST", "p": "PRIORITY", "r": "RULE ORDER", "o": "OUTPUT ORDER", "c": "COLLECT",
    "c+": "SUM", "c#": "COUNT", "c<": "MIN", "c>": "MAX", **{policy.lower(): policy for policy in get_args(Policy)},
}  # fmt: skip
HIT_POLICY = re.compile(r".*?\bhit ?policy\W*(.*?)[\s)]*", re.IGNORECASE | re.DOTALL)

# Headings, once folded
IDS = re.compile(r"#|rule( ?(#|no|number|id|name))?|no|nr|id")
NOTES = re.compile(r"(\w+ )?(note|comment|description|annotation|remark)s?")
EVIDENCE = ("cases", "right", "events", "mean absolute error", "mean error")  # the last as 0.1.0 wrote it
WHOLE_CONDITIONS = ("if", "other conditions")
ROLE = re.compile(r"(if|when|and|then|(input|condition|output|action|result|annotation)s?):?|")
NO_NAME = re.compile(r".*[<>≤≥].*|[\[(].*\d.*|[-–\d.,% ]+\+?|rule ?\d+|r\d+")
MAY_BE_LIMIT = re.compile(r"(min|max|minimum|maximum|from|to)([._ ].*)?|.+[ _(](min|max|from|to)\)?")
TEST = re.compile(r'[<>=≠"]|!=|(contains|starts with) ', re.IGNORECASE)
MARKED = re.compile(r"(if|then|add to|output:) +(.+)", re.IGNORECASE | re.DOTALL)

# An export puts in backticks any name that is spelled like one of its own headings.
OWN_HEADINGS = re.compile(r"Rule|If|Other conditions|Cases|Right|Events|Mean (absolute )?error|Note|(Then|Add to) .*")

ONE_RULE_A_ROW = "Give the table one row of names, and below it one rule in each row."
MARK_OUTPUTS = 'Begin the heading of each output with "Then"'


@dataclass
class SheetLayout:
    """Where the parts of a sheet's table are. Rows and columns are known by their positions."""

    grid: SheetGrid
    headings: dict[int, SheetCell]
    body: list[int]
    policy: Policy | None = None
    is_plain: bool = False  # nothing marks it as a decision table
    adds: bool = False
    id: int | None = None
    notes: list[int] = field(default_factory=list)
    whole_conditions: list[int] = field(default_factory=list)
    inputs: dict[int, str] = field(default_factory=dict)
    outputs: dict[int, str] = field(default_factory=dict)
    kinds: dict[int, str | None] = field(default_factory=dict)  # where the sheet states them
    allowed: dict[int, SheetCell] = field(default_factory=dict)  # the values that a column allows

    def column(self, position: int) -> list[SheetCell]:
        return [self.grid.cell(row, position) for row in self.body]

    def under(self, row: int) -> dict[int, SheetCell]:
        """The filled cells of a row below the headings, less any heading that is merged down into it."""
        cells = {at: self.grid.cell(row, at) for at in self.headings}
        return {at: cell for at, cell in cells.items() if cell.text not in ("", self.headings[at].text)}


def find_table(grid: SheetGrid) -> SheetLayout | None:
    """A sheet's table, if any, headed by its first row of several cells. Titles and remarks are left out."""
    filled = {row: texts for row, cells in enumerate(grid.rows) if (texts := list(filter(None, cells)))}
    _refuse_drools(grid, filled)
    top = next((row for row, texts in filled.items() if len(texts) > 1 + _is_label(texts)), None)
    if top is None:
        return None
    used = [at for at in range(len(grid.rows[top])) if any(cells[at] for cells in grid.rows[top:])]
    end = max(row for row in filled if any(grid.rows[row][used[0] + 1 :]))
    while end + 1 in filled:
        end += 1
    body = [row for row in filled if top < row <= end and grid.rows[row] != grid.rows[top]]
    layout = SheetLayout(grid, {at: grid.cell(top, at) for at in used}, body)
    for row in range(top):
        if match := HIT_POLICY.fullmatch(" ".join(grid.rows[row])):
            layout.policy = _policy(SheetCell(match[1], f"{grid.place}, row {row + 1}"))
    return layout


def _is_label(texts: list[str]) -> bool:
    """Whether a row begins with a label such as "Owner:", which one more cell may follow."""
    return texts[0].endswith(":") or bool(HIT_POLICY.fullmatch(texts[0]))


def _refuse_drools(grid: SheetGrid, filled: dict[int, list[str]]) -> None:
    for row, texts in filled.items():
        place = f"{grid.place}, row {row + 1}"
        if "RuleSet" in texts or {"CONDITION", "ACTION"} <= set(texts):
            raise mistake(place, "this is a Drools decision table, whose cells are parts of code", ONE_RULE_A_ROW)


def _policy(cell: SheetCell) -> Policy:
    word = re.sub(r"^collect\W*(?=\w)|[()]", "", folded(cell.text).replace("_", " "))
    if word not in POLICIES:
        raise cell.refusal("is no hit policy", f"Write one of {', '.join(get_args(Policy))}.")
    return POLICIES[word]


def assign_columns(layout: SheetLayout, declared: Collection[str], then: Collection[str]) -> None:
    """Fill in what each column is for. `then` has the folded headings that the user names as outputs."""
    words = [folded(heading.text) for heading in layout.headings.values()]
    if {"input", "output"} <= set(words) and all(map(ROLE.fullmatch, words[1:-1])) and _read_camunda_head(layout):
        return
    if all(map(ROLE.fullmatch, words)):
        cause = "its first row says what the columns are for, not their names"
        raise mistake(layout.grid.place, cause, f"Delete it. {MARK_OUTPUTS}.")
    _read_standard_head(layout)
    for at, heading in layout.headings.items():
        if at != layout.id and at not in layout.outputs:
            _assign(layout, at, heading, declared, then)
    if not layout.outputs and layout.inputs:
        layout.is_plain = layout.policy is None
        last, name = layout.inputs.popitem()
        layout.outputs[last] = name
    if not layout.outputs or not (layout.body or set(layout.outputs.values()) & set(declared)):
        raise mistake(layout.grid.place, "it has no output, or headings but no rule", ONE_RULE_A_ROW)
    _refuse_doubtful_columns(layout, declared, then)
    if not any(name in declared for name in layout.outputs.values()):
        _refuse_doubtful_rows(layout)


def _read_camunda_head(layout: SheetLayout) -> bool:
    """Read the label, language, name and type below each Input or Output. False if there is no row of types."""
    roles = {"input": layout.inputs, "output": layout.outputs}
    columns = {at: roles[role] for at, each in layout.headings.items() if (role := folded(each.text)) in roles}
    typed = (
        row for row in layout.body[1:4] if all((layout.grid.rows[row][at].lower() or None) in KINDS for at in columns)
    )
    if (types := next(typed, None)) is None:
        return False
    names = max(row for row in layout.body if row < types)
    layout.body = [row for row in layout.body if row > types]
    for at in layout.headings:
        name, kind = layout.grid.cell(names, at), layout.grid.cell(types, at)
        if at in columns:
            if not re.fullmatch(r"[^\W\d][\w .]*", name.text):
                raise name.refusal("is no plain name", "Calculate it beforehand, and name the result here.")
            columns[at][at] = name.text
            if kind.text.lower() != "date":  # which to Camunda is also a date with a time
                layout.kinds[at] = KINDS[kind.text.lower()]
        elif at == min(layout.headings) and kind.text:
            layout.policy = _policy(kind)
        elif at == max(layout.headings):
            layout.notes.append(at)
    layout.policy = layout.policy or "UNIQUE"
    return True


def _read_standard_head(layout: SheetLayout) -> None:
    """Read the DMN standard's head, if the sheet has it: the hit policy above the rules' numbers.

    The rows above the first number may name several outputs, and list the allowed values.
    """
    first = min(layout.headings)
    corner = layout.headings[first]
    start = next((at for at, row in enumerate(layout.body) if first in layout.under(row)), 0)
    numbers = [cell.text for cell in layout.column(first)[start:]]
    if folded(corner.text) not in ("", *POLICIES) or not numbers or not all(map(str.isdecimal, numbers)):
        return
    if list(map(int, numbers)) != list(range(1, len(numbers) + 1)):
        raise corner.refusal("heads numbers that do not run 1, 2, 3", 'Number the rules, or head it "If" and a name.')
    layout.id = first
    layout.policy = _policy(corner) if corner.text else layout.policy
    head, layout.body = layout.body[:start], layout.body[start:]
    names = layout.under(head[0]) if head else {}
    if any(not layout.headings[at].text for at in names):
        if label := next((layout.headings[at] for at in list(names)[1:] if layout.headings[at].text), None):
            raise label.refusal("has a second row of headings, as only the outputs' label may", ONE_RULE_A_ROW)
        layout.headings |= names
        layout.outputs = {at: cell.text for at, cell in names.items()}
        del head[0]
    if len(head) > 1:
        raise mistake(layout.grid.cell(head[1], first).place, "this row has no rule number", "Number it, or delete it.")
    layout.allowed = {at: cell for row in head for at, cell in layout.under(row).items() if cell.text != "-"}


def _assign(layout: SheetLayout, at: int, heading: SheetCell, declared: Collection[str], then: Collection[str]) -> None:
    word = folded(heading.text)
    mark, rest = match.groups() if (match := MARKED.fullmatch(heading.text)) else ("", heading.text)
    if not word:
        if stray := next((cell for cell in layout.column(at) if cell.text), None):
            raise mistake(stray.place, "its column has no heading", "Give it one, such as Note.")
    elif heading.text in declared and not OWN_HEADINGS.fullmatch(heading.text) and word not in then:
        layout.inputs[at] = heading.text
    elif word in then or mark.lower() not in ("", "if"):
        layout.outputs[at] = _name(rest, declared)
        layout.adds |= mark.lower() == "add to"
    elif word in WHOLE_CONDITIONS:
        layout.whole_conditions.append(at)
    elif layout.id is None and (word == "rule" or (at == min(layout.headings) and IDS.fullmatch(word))):
        layout.id = at
    elif NOTES.fullmatch(word) and not mark:
        layout.notes.append(at)
    elif not (word in EVIDENCE and layout.outputs and declared):
        layout.inputs[at] = _name(rest, declared)


def _name(heading: str, declared: Collection[str]) -> str:
    """The name in a heading, as it is declared if it is, and so without the unit that may follow it."""
    starts = [heading, *(heading[: match.start()] for match in re.finditer(r" \(", heading))]
    names = [unquoted(start, "`") if start[0] == "`" else " ".join(start.split()) for start in starts]
    exact = (name for name in names if name in declared)
    alike = (each for name in names for each in declared if folded(each) == folded(name))
    return next(chain(exact, alike, names))


def _refuse_doubtful_columns(layout: SheetLayout, declared: Collection[str], then: Collection[str]) -> None:
    counts = Counter((layout.inputs | layout.outputs).values())
    for at, name in (layout.inputs | layout.outputs).items():
        heading = layout.headings[at]
        is_stated = name in declared or MARKED.fullmatch(heading.text)
        if not is_stated and NO_NAME.fullmatch(folded(name)):
            raise heading.refusal("is no name for a column", ONE_RULE_A_ROW)
        if counts[name] > 1 or (not is_stated and at in layout.inputs and MAY_BE_LIMIT.fullmatch(folded(name))):
            remedy = "Give each input one column, with ranges such as 18 to 64. If this is a name, put If before it."
            raise heading.refusal("could head one end of a range", remedy)
        if not (is_stated or then) and at in layout.inputs and min(layout.inputs) < min(layout.outputs) < at:
            remedy = "Begin it with If or Then, or call it Note."
            raise mistake(heading.place, "it could be a condition or an output", remedy)
    for at in layout.notes:
        heading = layout.headings[at]
        has_tests = any(TEST.match(cell.text) or comparisons(cell.text, cell) for cell in layout.column(at))
        if folded(heading.text) != "note" and (at < min(layout.outputs) or has_tests):
            raise heading.refusal("could head notes or conditions", "Head it Note, or put If before it.")


def _refuse_doubtful_rows(layout: SheetLayout) -> None:
    """Refuse rows that may be no rules, and blanks that may stand for the cell above."""
    rows, top = layout.grid.rows, layout.body[0]
    if all(rows[top][at].lower() in KINDS for at in layout.inputs | layout.outputs):
        raise mistake(f"{layout.grid.place}, row {top + 1}", "it holds types, and no rule", "Delete it.")
    if layout.id is not None and not rows[top][layout.id] and any(cell.text for cell in layout.column(layout.id)):
        raise mistake(layout.grid.cell(top, layout.id).place, "this row may be no rule", "Number it, or delete it.")
    if layout.is_plain and re.fullmatch(r"[UAFPROC][+#<>]? 1 2( \d+)*", " ".join(filter(None, rows[layout.body[-1]]))):
        raise mistake(layout.grid.place, "its last row numbers rules that stand in columns", ONE_RULE_A_ROW)
    first, second, *_ = *layout.inputs, *layout.outputs, None
    last = max((row for row in layout.body if rows[row][first] not in ("", "-")), default=0)
    for above, row in pairwise(layout.body):
        cell = layout.grid.cell(row, first)
        has_headings = layout.is_plain or any(MARKED.fullmatch(rows[row][at]) for at in layout.outputs)
        if row > above + 1 and cell.text and has_headings:
            raise cell.refusal("could begin another table", "Delete the gap above it, or give it a sheet of its own.")
        is_outline = second in layout.inputs and rows[above][first] and rows[above][second] and rows[row][second]
        if is_outline and not cell.text and row < last and layout.policy not in ADDING and not layout.adds:
            raise mistake(cell.place, "this blank could mean anything, or as above", "Write -, or repeat that cell.")
