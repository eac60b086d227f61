"""Decision tables for people to read: Markdown, and an Excel workbook."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rulegen.errors import ExportError
from rulegen.model import Compare, Condition, Input, IsMissing, Member, Name, Rule, Rulebase, names_in
from rulegen.model.seals import stale_rules
from rulegen.model.text import NOT, OR, name_text, node_text, set_text, value_text

HOW_TO_READ = (
    "Read each table of rules from the top: the first rule whose conditions all hold decides. "
    "If a missing or invalid value leaves an earlier rule open, and it concludes otherwise, there is no answer."
)
LONGEST_CELL, MOST_COLUMNS = 32_767, 16_384  # Excel's
Row = list[str | float]


class Sheet(NamedTuple):
    title: str
    headings: list[str]
    rows: list[Row]


def to_markdown(rulebase: Rulebase) -> str:
    blocks = [f"# {_markdown(rulebase.title or 'Rulebase')}", HOW_TO_READ]
    for sheet in _sheets(rulebase):
        rows = [map(_markdown, sheet.headings), ["---"] * len(sheet.headings), *(map(_markdown, r) for r in sheet.rows)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        blocks += [f"## {_markdown(sheet.title)}", table]
    return "\n\n".join(blocks) + "\n"


def _markdown(cell: str | float) -> str:
    """A `<` before a space or `=`, and a `_` inside a word, mean nothing and are left as they are."""
    marked = re.sub(r"[\\`*\[\]|&~$#]|<(?![ =])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", str(cell))
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", marked)


def to_xlsx(rulebase: Rulebase) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        for at, sheet in enumerate(_sheets(rulebase), 1):
            _refuse_size(sheet)
            page = book.add_worksheet(f"{at} " + re.sub(r"[^\w -]|[^\x00-\uffff]", " ", sheet.title)[:25].strip())
            page.write_string(0, 0, " – ".join(filter(None, [rulebase.title, sheet.title])), bold)
            page.write_string(1, 0, HOW_TO_READ if at <= len(rulebase.outputs) else "")
            page.freeze_panes(4, 1)
            for column, cells in enumerate(zip(sheet.headings, *sheet.rows, strict=True)):
                page.set_column(column, column, min(60, 2 + max(len(str(cell)) for cell in cells)))
                for row, cell in enumerate(cells, 3):
                    if cell != "":  # plain `write` would take "= yes" for a formula
                        write = page.write_string if isinstance(cell, str) else page.write_number
                        write(row, column, cell, bold if row == 3 else wrapped)
    return file.getvalue()


def _refuse_size(sheet: Sheet) -> None:
    for row in sheet.rows:
        if len(row) > MOST_COLUMNS or any(len(str(cell)) > LONGEST_CELL for cell in row):
            raise ExportError(f"the row of {row[0]} is more than an Excel sheet can hold. Export to markdown instead.")


def _sheets(rulebase: Rulebase) -> Iterator[Sheet]:
    stale = set(map(id, stale_rules(rulebase)))
    for output in rulebase.outputs:
        rules = rulebase.rules_for[output.name]
        tests = _columns([_tests(rule) for rule in rules])
        evidence = _columns([_evidence(rule, id(rule) in stale) for rule in rules])
        unit = f" ({output.unit})" if output.unit else ""
        columns: list[tuple[str, Row]] = [
            ("Rule", [rule.id for rule in rules]),
            *tests,
            (f"Then {output.name}{unit}", [node_text(rule.conclusion) for rule in rules]),
            *evidence,
        ]
        yield _sheet(output.name, columns)
    if rulebase.lets:
        rows: list[Row] = [[let.name, node_text(let.expression)] for let in rulebase.lets]
        yield Sheet("Calculations", ["Name", "Formula"], rows)
    if rulebase.inputs:
        yield _sheet("Inputs", _columns(list(map(_input, rulebase.inputs))))


def _sheet(title: str, columns: list[tuple[str, Row]]) -> Sheet:
    headings, cells = zip(*columns, strict=True)
    return Sheet(title, list(headings), list(map(list, zip(*cells, strict=True))))


def _columns(rows: list[dict[str, str | float]]) -> list[tuple[str, Row]]:
    """The columns in which any row has something."""
    headings = dict.fromkeys(heading for row in rows for heading, cell in row.items() if cell != "")
    return [(heading, [row.get(heading, "") for row in rows]) for heading in headings]


def _tests(rule: Rule) -> dict[str, str | float]:
    cells = defaultdict(list)
    for condition in rule.conditions:
        names = names_in(condition)
        text = node_text(condition, NOT if len(rule.conditions) > 1 else OR)
        if len(names) == 1 and _starts_with_name(condition):
            text = text.removeprefix(f"{name_text(names[0])} ")
        cells[names[0] if len(names) == 1 else "Other conditions"].append(text)
    return {heading: " and ".join(texts) for heading, texts in cells.items()}


def _starts_with_name(condition: Condition) -> bool:
    return isinstance(condition, Member | IsMissing) or (
        isinstance(condition, Compare) and isinstance(condition.left, Name)
    )


def _evidence(rule: Rule, is_stale: bool) -> dict[str, str | float]:
    if rule.evidence is None or is_stale:
        return {"Cases": "out of date" * is_stale, "Note": rule.note or ""}
    tally = rule.evidence.decides
    figures = {"Cases": tally.cases, "Right": tally.right, "Mean error": tally.error, "Note": rule.note}
    return {heading: figure for heading, figure in figures.items() if figure is not None}


def _input(declared: Input) -> dict[str, str | float]:
    limits = " from " + " to ".join(map(value_text, declared.range)) if declared.range else ""
    values = f"one of {set_text(declared.categories)}" if declared.categories else f"a {declared.kind}{limits}"
    return {
        "Input": declared.name,
        "Values": values,
        "Unit": declared.unit or "",
        "Question": declared.ask or "",
    }
