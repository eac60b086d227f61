"""Where the order of two rules that disagree decides real cases."""

from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.checks.findings import Finding, rule_name
from rulegen.engine.table import Decisions, TableEngine
from rulegen.model import Constant, Output, Rule, Rulebase
from rulegen.model.text import conclusion_text, name_text, plural
from rulegen.values.categories import match_category

MOST_OVERLAPS = 10


class RuleOverlap(NamedTuple):
    """`winner`, at `position` among its output's rules, decides so many `cases` that `loser` covers too."""

    cases: int
    output: Output
    position: int
    winner: Rule
    loser: Rule


def overlaps(rulebase: Rulebase, frame: pl.DataFrame) -> list[Finding]:
    """The pairs of rules with the most cases that the first decides and the second would decide otherwise."""
    decisions = TableEngine(rulebase).decide(frame)
    lists = (output for output in rulebase.outputs if not output.adds)
    found = (overlap for output in lists for overlap in _overlaps(rulebase, output, decisions))
    largest = nlargest(MOST_OVERLAPS, found, key=lambda overlap: overlap.cases)
    return [_finding(overlap, frame, decisions) for overlap in largest]


def _overlaps(rulebase: Rulebase, output: Output, decisions: Decisions) -> Iterator[RuleOverlap]:
    rules = rulebase.rules_for[output.name]
    deciding = decisions[output.name].rule_index
    for rule in rules:
        if not rule.is_otherwise:
            counts = np.bincount(deciding[decisions.holds(rule.conditions)])
            for position in np.flatnonzero(counts).tolist():
                if rules[position].conclusion != rule.conclusion:
                    yield RuleOverlap(int(counts[position]), output, position, rules[position], rule)


def _finding(overlap: RuleOverlap, frame: pl.DataFrame, decisions: Decisions) -> Finding:
    cases, output, position, winner, loser = overlap
    first, second = (f"{rule_name(rule.id)} ({conclusion_text(rule)})" for rule in (winner, loser))
    message = f"{first} overrides {second} in {plural(cases, 'case')}"
    verdict = ""
    if output.categories and output.name in frame:
        rows = decisions.holds(loser.conditions) & (decisions[output.name].rule_index == position)
        outcomes = frame[output.name].filter(rows)
        won, lost = (_right(rule, output, outcomes) for rule in (winner, loser))
        verdict = f"Of those, {name_text(winner.id)} is right for {won:,}"
        verdict += f" and {name_text(loser.id)} would be right for {lost:,}."
    return Finding(message, loser.span, verdict, kind="overlap", names=(loser.id, winner.id), count=cases)


def _right(rule: Rule, output: Output, outcomes: pl.Series) -> int:
    """How many of the outcomes are the rule's conclusion, however they are spelled."""
    assert isinstance(rule.conclusion, Constant)
    counts = outcomes.drop_nulls().rename("outcome").value_counts().iter_rows()
    return sum(count for cell, count in counts if match_category(output.categories, cell) == rule.conclusion.value)
