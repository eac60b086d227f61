"""A point score on the page: its card, and a table from each total to its risk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rulegen.engine import CaseEngine
from rulegen.engine.case.wording import output_shown
from rulegen.evaluation.trial import ScoredOutput
from rulegen.model import Input, Let, Output, Rulebase
from rulegen.outcomes.declared import cuts_of
from rulegen.report.card import CardBlock, CardLine, PointsCard, is_point_score, points_card
from rulegen.report.parts import FigureTable
from rulegen.review.editing.revision import Revision
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Group
from rulegen.statistics.bands import band_of, runs_of

MOST_ROWS = 44  # as many as print on one page
MOST_RULES = 150
MOST_TOTALS = 2000
RAREST = 0.001  # no table of cases can vouch for a risk nearer to 0
LEAST_RISK, MOST_RISK = "<0.1%", ">99%"
OPEN_STEPS = 20  # how far an item that has no last step is followed


class Row(NamedTuple):
    """The totals from `low` to `high`, with what each of the card's `readings` is for them.

    `observed` is for this row and those below that it `spans`. A row that is covered from above spans none.
    """

    low: float
    high: float
    readings: tuple[str, ...]
    observed: Group | None = None
    spans: int = 1


def has_card(revision: Revision, output: Output) -> bool:
    """Whether an output is a point score of a size to add up by hand, and is not held against a number of its own."""
    scored = revision.trial.scored.get(output.name)
    is_short = len(revision.rulebase.rules_for[output.name]) <= MOST_RULES
    return is_point_score(revision.rulebase, output) and is_short and not (scored and not scored.scale)


@dataclass(frozen=True)
class ScoreCard:
    revision: Revision
    output: Output
    privacy: Privacy

    @cached_property
    def card(self) -> PointsCard:
        return points_card(self.revision.rulebase, self.output, self.privacy.categories)

    @property
    def lines(self) -> list[CardLine]:
        return [line for block in self.card.blocks for line in block.lines]

    @property
    def counts(self) -> FigureTable | None:
        """The cases and events on each line."""
        scores = self.revision.scored.get(self.output.name)
        if not (scores and scores.card):
            return None
        card = points_card(self.revision.rulebase, self.output, self.privacy.categories, by_step=True)
        return replace(scores.card, card=card).table(
            f"Cases{' and events' * bool(scores.against)} on each line of the card", self.privacy
        )

    @property
    def lets(self) -> list[Let]:
        """The lets that the items need, so that the card stands by itself."""
        behind = self.revision.rulebase.behind(self.output.name)
        return [let for let in self.revision.rulebase.lets if let.name in behind]

    @cached_property
    def _from_total(self) -> Rulebase:
        """The part of the rulebase that rests on the total alone, with the total as its one input."""
        rulebase = self.revision.rulebase
        names = {self.output.name}
        for name in rulebase.order:
            if rulebase.uses[name] and names.issuperset(rulebase.uses[name]):
                names.add(name)
        names.remove(self.output.name)
        return Rulebase(
            inputs=(Input(self.output.name, "number"),),
            outputs=tuple(output for output in rulebase.outputs if output.name in names),
            lets=tuple(let for let in rulebase.lets if let.name in names),
            rules=tuple(rule for rule in rulebase.rules if rule.output in names),
        )

    @property
    def readings(self) -> tuple[Output, ...]:
        """The outputs that can be read off from the total."""
        return self._from_total.outputs

    def flag(self, output: Output) -> str | None:
        """The class of those at high risk, if the output is a cut between two. It may well be spelled 0 or no."""
        return cuts_of(self.revision.rulebase).get(output.name) if len(output.categories) == 2 else None

    @property
    def outcome(self) -> ScoredOutput | None:
        """The totals beside the event that was observed, if they are held against one."""
        return self.revision.trial.risks.get(self.output.name) if self.output.name in self.revision.scored else None

    @property
    def is_open_ended(self) -> bool:
        return any(line.steps and line.most is None for line in self.lines)

    @cached_property
    def totals(self) -> list[float]:
        """The totals that a case can reach, in order."""
        totals = {0.0}
        for block in self.card.blocks:
            for amounts in _choices(block):
                totals = _thinned({round(total + amount, 9) for total in totals for amount in amounts})
        if self.outcome:  # an item with no last step can take a case further
            totals.update(np.unique(self.outcome.predictions.guess[self.outcome.predictions.answered]).tolist())
        floor = -math.inf if self.output.least is None else self.output.least
        return sorted({max(total, floor) for total in totals})

    @cached_property
    def rows(self) -> list[Row]:
        """Totals that read alike at either end share a row, and past a page's worth so do neighbours."""
        engine = CaseEngine(self._from_total)
        rows = []
        for total in self.totals:
            result = engine.run({self.output.name: total})
            rows.append(
                Row(total, total, tuple(self._reading(each, result[each.name].answer) for each in self.readings))
            )
        if len(rows) > MOST_ROWS // 2 and any(each.risk for each in self.readings):
            alike = [list(run) for _, run in groupby(rows, lambda row: row.readings)]
            rows = [_joined(alike[0]), *(row for run in alike[1:-1] for row in run), *map(_joined, alike[1:][-1:])]
        if len(rows) > MOST_ROWS:
            rows = self._banded(rows)
        return self._with_observed(rows) if self.outcome else rows

    def _banded(self, rows: list[Row]) -> list[Row]:
        """The rows, joined into enough bands to fill a page. No band lies across a cut."""
        classes = [place for place, each in enumerate(self.readings) if each.kind != "number"]
        runs = [list(run) for _, run in groupby(rows, lambda row: [row.readings[place] for place in classes])]
        size = math.ceil(len(rows) / max(MOST_ROWS - len(runs), 1))
        return [_joined(run[start : start + size]) for run in runs for start in range(0, len(run), size)]

    def _reading(self, output: Output, answer: object) -> str:
        if answer is None:
            return "–"
        if flag := self.flag(output):
            return "yes" if answer == flag else "no"
        if isinstance(answer, str):
            return self.privacy.category(output.name, answer)
        if output.risk and isinstance(answer, float) and not RAREST <= answer <= 1 - 10 * RAREST:
            return LEAST_RISK if answer < RAREST else MOST_RISK
        return output_shown(output, answer)

    def _with_observed(self, rows: list[Row]) -> list[Row]:
        """The rows with what was observed in each. A case whose total a blank leaves open is in none."""
        outcome = self.outcome
        assert outcome
        counted = np.flatnonzero(outcome.known & outcome.predictions.answered)
        row_of = band_of(outcome.predictions.guess[counted], np.array([-math.inf, *(row.low for row in rows[1:])]))
        sizes = np.bincount(row_of, minlength=len(rows)).tolist()
        singly = [range(place, place + 1) for place, size in enumerate(sizes) if size]
        rows = list(rows)
        for run in singly if self.privacy.with_cases else runs_of(sizes, self.privacy.least):
            inside = counted[(row_of >= run.start) & (row_of < run.stop)]
            group = outcome.outcomes.observed(inside, outcome.predictions.guess)
            rows[run.start : run.stop] = (rows[place]._replace(spans=0) for place in run)
            rows[run.start] = rows[run.start]._replace(observed=group, spans=len(run))
        return rows


def _joined(rows: Sequence[Row]) -> Row:
    ends = zip(rows[0].readings, rows[-1].readings, strict=True)
    return Row(rows[0].low, rows[-1].high, tuple(_from_to(first, last) for first, last in ends))


def _from_to(first: str, last: str) -> str:
    if first == last:
        return first
    if first == LEAST_RISK:
        return f"up to {last}"
    return f"{first} or more" if last == MOST_RISK else f"{first} to {last}"


def _thinned(totals: set[float]) -> set[float]:
    ordered = sorted(totals)
    return {*ordered[:: len(ordered) // MOST_TOTALS + 1], ordered[-1]}


def _choices(block: CardBlock) -> list[set[float]]:
    """Sets of amounts, from each of which a case gets one."""
    lines = [line for line in block.lines if not line.guessed_between]
    if block.add_up:
        return [_amounts(line) | ({0.0} if line.conditions else set()) for line in lines]
    return [set().union(*map(_amounts, lines))]


def _amounts(line: CardLine) -> set[float]:
    if not (line.steps and line.points):
        return {line.points}
    last = OPEN_STEPS if line.most is None else round(line.most / line.points)
    return {line.points * count for count in (*range(0, last, last // 200 + 1), last)}
