"""The report of `monitor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rulegen.model.text import plural
from rulegen.report.parts import FigureTable, Heading, Note, Part
from rulegen.report.wording import amount, percent, some_of

if TYPE_CHECKING:
    from rulegen.monitoring.monitor import Monitoring
    from rulegen.outcomes.drift import Comparison

MOST_NAMED = 4


def monitoring_report(found: Monitoring) -> Iterator[Part]:
    rows = plural(found.overall.rows, "row")
    if found.moved:
        where = rows if found.overall.moved else f"some parts of these {rows} by {found.by}"
        yield Heading(f"In {where}, something has moved by more than chance and by enough to matter.", "caution")
    else:
        yield Heading(f"In {rows}, nothing has moved both by more than chance and by enough to matter.")
    yield from map(Note, found.notes)
    shown = [each for each in found.overall.comparisons if each.expected or each.found]
    shown.sort(key=lambda each: not each.moved)
    yield FigureTable("", ["", "Name", "Figure", "Expected", "Found", ""], list(map(_row, shown)), left=3)
    if found.parts:
        yield _parts_table(found, shown)
    if found.moved:
        remedy = "rulegen refit" + " --amounts" * any(each.is_of_level for each in found.overall.moved)
        yield Note(f"Look first for a new unit or coding. If the cases have truly changed, see `{remedy}`.")


def _figure(comparison: Comparison, value: float) -> str:
    return percent(value) if comparison.is_share else f"{value:.3f}" if comparison.kind == "risk" else amount(value)


def _row(each: Comparison) -> list[str]:
    verdict = "MOVED" if each.moved else "may be chance" if each.matters else ""
    return [each.kind, each.name, each.figure, _figure(each, each.expected), _figure(each, each.found), verdict]


def _parts_table(found: Monitoring, shown: list[Comparison]) -> FigureTable:
    """A line for each month or value, with the share answered and the figures of the outcomes."""
    followed = [each for each in shown if each.is_of_outcomes or (each.kind, each.figure) == ("output", "answered")]
    names = {each.figure: each.name for each in reversed(followed)}  # of the first output that has each figure
    figures = list(dict.fromkeys(each.figure for each in followed))
    rows: list[list[str | int]] = []
    for label, part in found.parts.items():
        values = {(each.name, each.figure): _figure(each, each.found) for each in part.comparisons}
        moved = list(dict.fromkeys(each.figure if each.is_of_outcomes else each.name for each in part.moved))
        cells = (values.get((names[figure], figure), "–") for figure in figures)
        rows.append([label, some_of(moved, MOST_NAMED), part.rows, *cells])
    headings = [str(found.by), "Moved", "Rows", *(figure[0].upper() + figure[1:] for figure in figures)]
    return FigureTable("", headings, rows, left=2)
