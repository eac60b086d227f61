"""A point score as the card that a clinician knows: its items, and a table from each total to its risk."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rulegen.engine import CaseEngine
from rulegen.engine.case.wording import output_shown
from rulegen.evaluation.trial import ScoredOutput
from rulegen.model import Condition, Constant, Input, Let, Member, Name, Output, Rule, Rulebase, Steps, names_in, walk
from rulegen.outcomes.declared import cuts_of
from rulegen.review.editing.revision import Revision
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Group
from rulegen.statistics.pooling import band_of, runs_of

MOST_ROWS = 44  # as many as print on one page
MOST_ITEMS = 30
MOST_TOTALS = 2000
RAREST = 0.001  # no table of cases can vouch for a risk nearer to 0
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


def is_point_score(revision: Revision, output: Output) -> bool:
    """A sum of fixed or stepped amounts, unless it is held against a number of its own, as a price is."""
    items = revision.rulebase.rules_for[output.name]
    are_points = all(isinstance(item.conclusion, Constant | Steps) for item in items)
    scored = revision.trial.scored.get(output.name)
    is_quantity = (scored and not scored.scale) or output.unit not in (None, "point", "points")
    return output.is_sum and are_points and not is_quantity and 0 < len(items) <= MOST_ITEMS


def most_steps(steps: Steps) -> int | None:
    return None if steps.limit is None else math.floor(round(abs(steps.limit - steps.start) / steps.step, 9))


@dataclass(frozen=True)
class ScoreCard:
    revision: Revision
    output: Output
    privacy: Privacy

    @property
    def items(self) -> tuple[Rule, ...]:
        return self.revision.rulebase.rules_for[self.output.name]

    @property
    def lets(self) -> list[Let]:
        """Those that the items need, so that the card stands by itself."""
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
        return self.revision.trial.scored[self.output.name] if self.output.name in self.revision.scored else None

    @property
    def is_open_ended(self) -> bool:
        return any(isinstance(item.conclusion, Steps) and item.conclusion.limit is None for item in self.items)

    @cached_property
    def totals(self) -> list[float]:
        """Those that a case can reach, in order. Items on one input, such as bands of age, are taken together."""
        by_input: dict[object, list[Rule]] = defaultdict(list)
        for item in self.items:
            names = names_in(*item.conditions, item.conclusion)
            by_input[names[0] if len(names) == 1 else id(item)].append(item)
        totals = {0.0}
        for items in by_input.values():
            for amounts in self._choices(items):
                totals = _thinned({round(total + amount, 9) for total in totals for amount in amounts})
        if self.outcome:  # an item with no last step can take a case further
            totals.update(np.unique(self.outcome.predictions.guess[self.outcome.predictions.answered]).tolist())
        floor = -math.inf if self.output.least is None else self.output.least
        return sorted({max(total, floor) for total in totals})

    def _choices(self, items: list[Rule]) -> Iterator[set[float]]:
        """Sets of amounts, from each of which a case gets one."""
        subject = self.revision.testable[names_in(*items[0].conditions, items[0].conclusion)[0]] if items[1:] else None
        if subject and subject.kind in ("number", "category") and all(map(_is_on_its_input, items)):
            engine = CaseEngine(Rulebase((subject,), (replace(self.output, least=None),), rules=tuple(items)))
            results = (engine.run({subject.name: value}) for value in subject.categories or _landmarks(items))
            yield {total for result in results if isinstance(total := result[self.output.name].answer, float)} or {0.0}
        else:
            yield from map(_amounts, items)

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
        """No band lies across a cut."""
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
            return "<0.1%" if answer < RAREST else ">99%"
        return output_shown(output, answer)

    def _with_observed(self, rows: list[Row]) -> list[Row]:
        """A case whose total a missing value leaves open is in no row."""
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
    return Row(
        rows[0].low, rows[-1].high, tuple(first if first == last else f"{first} to {last}" for first, last in ends)
    )


def _thinned(totals: set[float]) -> set[float]:
    ordered = sorted(totals)
    return {*ordered[:: len(ordered) // MOST_TOTALS + 1], ordered[-1]}


def _step_counts(steps: Steps) -> Sequence[int]:
    most = OPEN_STEPS if (last := most_steps(steps)) is None else last
    return [*range(0, most, most // 200 + 1), most]


def _amounts(item: Rule) -> set[float]:
    match item.amount:
        case Steps() as steps:
            return {steps.amount * count for count in _step_counts(steps)}
        case Constant(float(points)):
            return {points, 0.0} if item.conditions else {points}
    return {0.0}


def _is_on_its_input(item: Rule) -> bool:
    """Whether the item holds its input itself against constants, and does no arithmetic on it."""
    nodes = walk(*item.conditions, item.conclusion)
    return all(isinstance(node, Name | Constant | Steps | Condition) for node in nodes)


def _landmarks(items: list[Rule]) -> set[float]:
    """Values of a number between which the items add nothing new."""
    marks: set[float] = set()
    for node in walk(*(node for item in items for node in (*item.conditions, item.conclusion))):
        if isinstance(node, Steps):
            stride = node.step if node.direction == "over" else -node.step
            marks.update(round(node.start + stride * count, 9) for count in _step_counts(node))
        elif isinstance(node, Constant | Member):
            values = node.values if isinstance(node, Member) else (node.value,)
            marks.update(value for value in values if isinstance(value, float))
    return {mark + side * 1e-6 * (abs(mark) or 1) for mark in marks for side in (-1, 0, 1)}
