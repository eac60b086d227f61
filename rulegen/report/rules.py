"""Rules as a table, each with what it gives and the cases that it applies to."""

from __future__ import annotations

from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from rulegen.advice.events import horizon_text
from rulegen.model import Constant, Output, Rule, Steps, names_in
from rulegen.model.text import PRODUCT, conditions_text, node_text, number_text, plural
from rulegen.report.parts import FigureTable, Note, Part
from rulegen.report.wording import percent, tally_text, without_quoted_numbers

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import OutputScores
    from rulegen.evaluation.trial import ScoredOutput

MOST_ITEMS = 12
WIDEST_CONDITION = 60


def items_table(scored: OutputScores, title: str = "") -> FigureTable:
    """A line for each item of a sum, or each group of a list."""
    output = scored.output
    concluded = "Adds" if output.adds else "Risk" if output.risk else "Concludes"
    applies = f"Applies to (events {horizon})" if (horizon := horizon_text(scored.against)) else "Applies to"
    headings = ["Rule", "Item", concluded, applies]
    rows = [[each.rule.id, *_item_text(each.rule, output), tally_text(each.decides)] for each in scored.rules]
    stabilities = [each.rule.evidence.stability if each.rule.evidence else None for each in scored.rules]
    if any(share is not None for share in stabilities):
        headings.append("Stability")
        for row, share in zip(rows, stabilities, strict=True):
            row.append("" if share is None else percent(share, 0))
    return FigureTable(title, headings, rows, left=2)


def list_table(scored: OutputScores, title: str) -> FigureTable:
    """A line for each rule of a list, in its place and read alone."""
    rows: list[list[str | int]] = []
    for each in scored.rules:
        alone = tally_text(each.alone) if each.alone else ""
        rows.append([each.rule.id, node_text(each.rule.conclusion), tally_text(each.decides), each.unanswered, alone])
    return FigureTable(title, ["Rule", "Concludes", "Decides", "Only guessed", "Read alone"], rows, left=2)


def formula_parts(scored: ScoredOutput) -> list[Part]:
    """A formula's base, and the items that make the most difference between the cases."""
    decisions = scored.trial.decisions

    def spread(rule: Rule) -> float:
        if not names_in(*rule.conditions, rule.conclusion):
            return np.inf
        added = np.nan_to_num(decisions.numbers(rule.amount)) * decisions.holds(rule.conditions)
        return float(added.std())

    def row(rule: Rule) -> list[str]:
        when, adds = _item_text(rule, scored.output)
        return [rule.id, shorten(when, WIDEST_CONDITION, placeholder=" …"), adds]

    largest = sorted(scored.rules, key=spread, reverse=True)[:MOST_ITEMS]
    table = FigureTable("", ["Rule", "When", "Adds"], [row(rule) for rule in scored.rules if rule in largest], left=3)
    smaller = len(scored.rules) - len(largest)
    return [table, Note(f"The rulebase also has {plural(smaller, 'smaller item')}.")] if smaller else [table]


def _item_text(rule: Rule, output: Output) -> tuple[str, str]:
    """When a rule applies, and what it gives."""
    when = without_quoted_numbers(conditions_text(rule.conditions)) or ("always" if output.adds else "all others")
    match rule.amount:
        case Steps() as steps:
            each = node_text(steps).partition(" for ")[2]
            return f"{when}: {each}" if rule.conditions else each, _signed(steps.amount)
        case Constant(float() as number) if output.adds:
            return when, _signed(number)
        case Constant(float() as number) if output.risk:
            return when, percent(number)
    if output.is_sum:
        return when, rule.sign[0] + node_text(rule.conclusion, PRODUCT)
    return when, node_text(rule.conclusion)


def _signed(number: float) -> str:
    return f"{'+' if number >= 0 else ''}{number_text(number)}"
