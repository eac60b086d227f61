"""The outcomes of a checklist: one class, the event, against all the others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen.engine.table import Decisions
from rulegen.model import Output, Risk, Rule, Rulebase
from rulegen.model.text import plural
from rulegen.outcomes.base import ALL, Predictions, Rows, Scores, answered_figure, row_roles
from rulegen.outcomes.classes import ClassOutcomes, ClassScores
from rulegen.outcomes.declared import checklist_event, checklist_rules
from rulegen.outcomes.question import StudyQuestion
from rulegen.outcomes.status import read_status
from rulegen.report.parts import Disclosure, Figure, FigureTable, Note
from rulegen.report.wording import attained, percent
from rulegen.statistics import Cohort, Floats, Mask, Share, cut_of
from rulegen.statistics.cuts import CutScores


@dataclass(frozen=True, slots=True)
class RuleCatch:
    """What one rule of a checklist flags, whatever the others do.

    `only_events` is the share of all events that no other rule flags, and `only_cases` that of all cases.
    Held out, the figures are those of the like rule in each of so many `folds`.
    """

    rule: Rule
    flagged: Share
    precision: Share
    only_events: Share
    only_cases: Share
    folds: int | None = None


@dataclass(frozen=True)
class ChecklistScores(ClassScores):
    """`chosen` counts a case with no answer as not flagged. A case is `cleared` only if every rule is known to fail."""

    chosen: CutScores
    rate: Share
    cleared: Share
    events_among_cleared: Share

    def figures(self) -> list[Figure]:
        cut = self.chosen
        among_all = f"{percent(self.rate.value)} of all cases have the event"
        return [
            answered_figure(self.answered),
            Figure("Flagged", cut.flagged, percent, role="key"),
            Figure(
                "Precision", cut.positive_predictive_value, percent, remark=among_all, role="key", pooled_on="logit"
            ),
            Figure("Sensitivity", cut.sensitivity, attained, role="key", pooled_on="logit"),
            Figure("Specificity", cut.specificity, percent, pooled_on="logit"),
            Figure("Cleared", self.cleared, percent, remark="every rule is known to be false"),
            Figure("Events if cleared", self.events_among_cleared, percent),
        ]

    def at_the_cut(self) -> CutScores:
        return self.chosen

    def may_be_chance(self, has_costs: bool) -> bool:
        return self.chosen.sensitivity.interval[0] <= self.chosen.specificity.rest.interval[1]

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterator[FigureTable]:
        """Only the matrix, since the figures are those of the event already."""
        return islice(super().tables(scale, disclosure), 1)

    def by_group(self, output: Output, disclosure: Disclosure) -> list[Figure]:
        return self.figures()[1:]

    def held_out_tables(self, saved: Self) -> Iterator[FigureTable]:
        return iter(())

    def compared(self, guesses_apart: bool) -> dict[str, Share | float | None]:
        return Scores.compared(self, guesses_apart=False)

    def size_figures(self, sought: Collection[str]) -> list[Figure]:
        return self.figures()[:5]

    def notes(self) -> Iterator[Note]:
        if unanswered := self.answered.rest.count:
            events = self.chosen.sensitivity.rest.count - self.events_among_cleared.count
            text = f"{plural(unanswered, 'case')}, {events:,} with the event; they count above as not flagged"
            yield Note(text, "No answer")

    def cost_notes(self, sought: Collection[str]) -> Iterator[Note]:
        return iter(())


@dataclass(frozen=True, eq=False, kw_only=True)
class ChecklistOutcomes(ClassOutcomes):
    @classmethod
    def declared(cls, rulebase: Rulebase, output: Output, asked: StudyQuestion) -> StudyQuestion:
        """The question that a checklist in a rulebase puts to a table."""
        event = checklist_event(rulebase, output)
        assert event and output.design
        censored = (*output.design.no_event, *asked.censored)
        question = replace(asked, column=output.name, kind="checklist", classes=output.categories, censored=censored)
        return replace(question, event=event, declared=Risk(output.name, event))

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        """The column is read as for a risk. Each word for no event is the class that is not the event."""
        roles = row_roles(frame, question)
        status = read_status(roles["column"], question)
        event = question.classes.index(str(question.event))
        roles["question"] = replace(
            question, censored=tuple(dict.fromkeys([question.classes[1 - event], *status.censored]))
        )
        truth = np.select([status.happened, status.known], [event, 1 - event], -1)
        undeclared = np.zeros_like(status.known)
        return cls(
            **roles,
            truth=truth,
            known=status.known,
            undeclared=undeclared,
            notes=status.notes,
            classes=question.classes,
        )

    def labels(self) -> dict[str, Any]:
        return {"outcome": (self.truth == self.event).astype(float)}

    def question_text(self) -> str:
        events = self.cases_in(self.truth == self.event)
        counts = f"{events:,} had {self.subject}, and {self.cases_in(self.known) - events:,} did not"
        return f"{self.size_text}: {counts}. Learned: a checklist, in which any one rule flags {self.subject}."

    @property
    def event(self) -> int:
        return self.classes.index(str(self.question.event))

    @property
    def subject(self) -> str:
        return f"{self.column.name} = {self.question.event}"

    def scores(self, predictions: Predictions, rows: Rows = ALL) -> ChecklistScores:
        known = self.known_among(rows)
        is_event = self.truth == self.event
        flagged = predictions.guess == self.event
        cleared = predictions.answered & ~flagged
        return ChecklistScores(
            **vars(super().scores(predictions, rows)),
            chosen=cut_of(flagged[known], Cohort(is_event[known], None, *self.weighting(known))),
            rate=self.share(is_event, known),
            cleared=self.share(cleared, known),
            events_among_cleared=self.share(is_event, known[cleared[known]]),
        )

    def catches(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> tuple[RuleCatch, ...]:
        rules = checklist_rules(rulebase, output.name)
        masks = each_and_others([decisions.holds(rule.conditions) for rule in rules])
        return tuple(self.catch(rule, *rows) for rule, rows in zip(rules, masks, strict=True))

    def catch(self, rule: Rule, holds: Mask, others_hold: Mask) -> RuleCatch:
        """A rule's figures, from the rows where it is true and those where any other is."""
        is_event = self.truth == self.event
        only = holds & ~others_hold
        return RuleCatch(
            rule,
            flagged=self.share(holds, self.known),
            precision=self.share(is_event, self.known & holds),
            only_events=self.share(only, is_event),
            only_cases=self.share(only, self.known),
        )

    def losses(self, predictions: Predictions) -> Floats:
        """Each row's error, with the classes balanced, or else flagging no case would be hard to beat."""
        is_event = self.truth == self.event
        return np.asarray(super().losses(predictions) / np.where(is_event, is_event.mean(), 1 - is_event.mean()))


def each_and_others(masks: Sequence[Mask]) -> list[tuple[Mask, Mask]]:
    """For each rule's rows, those and the rows of all the other rules."""
    counts = np.sum(masks, axis=0)
    return [(rows, counts > rows) for rows in masks]
