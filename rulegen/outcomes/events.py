"""Outcomes that are an event, perhaps within a follow-up; and the classes that are cut from its risk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen import statistics
from rulegen.advice.events import event_text
from rulegen.engine.table import Decisions
from rulegen.errors import DataError, OptionError
from rulegen.model import Output, Risk, Rulebase, Tally
from rulegen.model.text import plural
from rulegen.outcomes.base import ALL, Outcomes, Predictions, Rows, Scores, TwoGroups, row_roles
from rulegen.outcomes.classes import ClassOutcomes, class_codes
from rulegen.outcomes.declared import cuts_of, sum_behind
from rulegen.outcomes.drift import Comparison, RecordedFit
from rulegen.outcomes.event_columns import check_horizon, default_horizon, read_events
from rulegen.outcomes.question import StudyQuestion
from rulegen.outcomes.risk_drift import risk_comparisons
from rulegen.outcomes.risk_pictures import RiskPictures
from rulegen.outcomes.risk_scores import RiskScores, concordance_name, score_risks
from rulegen.report.parts import Disclosure, Figure, Heading, Note, Part, Picture
from rulegen.report.wording import decimals, percent
from rulegen.statistics import Cohort, Floats, Group, Mask, wilson
from rulegen.statistics.calibration import MOST_GROUPS
from rulegen.statistics.cohort import Positions
from rulegen.values.categories import match_category

SUMMARY_GROUPS = 8  # of totals or groups, so that the summary fits a screen


@dataclass(frozen=True, eq=False, kw_only=True)
class EventOutcomes(Outcomes):
    """`happened` is whether the event was seen at any time, and `truth` whether it was by the question's horizon.

    A guess is a number that rises with the risk. A band counts as its place among the output's categories.
    """

    task = "risk"

    happened: Mask
    time: Floats | None
    sources: tuple[str, ...]

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        roles = row_roles(frame, question)
        events = read_events(frame, roles["column"].name, question.event, question.time, question.is_part)
        known = events.known if roles["weight"] is None else events.known & (roles["weight"] > 0)
        cohort = Cohort(events.happened, events.time, roles["weight"])
        horizon = _horizon(question, cohort[known], events.time_name)
        roles["question"] = replace(question, event=events.event, time=events.time_name, horizon=horizon)
        if question.prevalence is not None:
            roles["weight"] = weights_for_prevalence(cohort.event, cohort.weights, question.prevalence)
        return cls(
            **roles,
            truth=cohort.seen_by(horizon),
            known=known,
            undeclared=np.zeros_like(known),
            notes=events.notes,
            happened=events.happened,
            time=events.time,
            sources=events.columns,
        )

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort(self.happened, self.time, self.weight, self.group)

    @property
    def horizon(self) -> float | None:
        return self.question.horizon

    @property
    def columns(self) -> tuple[str, ...]:
        return self.sources

    @property
    def against(self) -> Risk:
        question = self.question
        return Risk(
            str(question.column), str(question.event), str(question.time) if question.time else None, self.horizon
        )

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        guess = _numbers(decisions, output)
        scale, score = output, guess
        if output.risk and (name := sum_behind(rulebase, output.name)):
            total = next(each for each in rulebase.outputs if each.name == name)
            totals = _numbers(decisions, total)
            if not (np.diff(guess[np.argsort(totals)]) < 0).any():
                scale, score = total, totals
        flagged = classes = None
        if output.risk and (flag := cuts_of(rulebase).get(output.risk.column)):
            flagged = decisions[output.risk.column].guess.eq_missing(flag).to_numpy()
            cut = next(each for each in rulebase.outputs if each.name == output.risk.column)
            classes = " or ".join(name for name in cut.categories if name != flag), flag
        answered = np.isfinite(guess) & decisions[output.name].settled
        return Predictions(output, guess, answered, scale, score, flagged, classes)

    def risks(self, predictions: Predictions) -> Floats | None:
        """The guesses, if they are declared as risks by this horizon."""
        declared = predictions.output.risk
        return predictions.guess if declared and declared.horizon == self.horizon else None

    def scores(self, predictions: Predictions, rows: Rows = ALL, most_groups: int = MOST_GROUPS) -> RiskScores:
        rows = np.arange(len(self.known))[rows][self.known[rows]]
        risk = self.risks(predictions)
        return score_risks(
            self.cohort[rows],
            risk=None if risk is None else risk[rows],
            score=(predictions.guess if predictions.score is None else predictions.score)[rows],
            answered=predictions.answered[rows],
            horizon=self.horizon,
            flagged=None if predictions.flagged is None else predictions.flagged[rows],
            most_groups=most_groups,
            classes=predictions.classes,
        )

    def marks(self, concluded: Any) -> Mask:
        return self.truth

    @staticmethod
    def tally(cases: int, total: float) -> Tally:
        return Tally(cases, events=int(total))

    def losses(self, predictions: Predictions) -> Floats:
        """Brier's, and 0 for a case that was last seen before the horizon."""
        known, _ = statistics.at_horizon(self.cohort, self.horizon)
        return np.where(known, np.square(predictions.guess - self.truth), 0)

    @property
    def subject(self) -> str:
        return event_text(self.against)

    @property
    def size_text(self) -> str:
        text = f"{super().size_text} with {plural(int(self.happened.sum()), 'event')}"
        return text if self.horizon is None else f"{text}, {int(self.truth.sum()):,} of them by then"

    def description(self) -> Iterator[str]:
        if (prevalence := self.question.prevalence) is not None:
            yield f"Risks and figures are for a prevalence of {percent(prevalence)}. Counts are those of the table."

    def result_text(self, guess: float) -> str:
        return f"the risk {percent(guess)}"

    def learned_tables(self, predictions: Predictions) -> Iterator[Part]:
        yield Heading("Risks in the cases that were learned from (`rulegen evaluate` has every total and cut)")
        scores = self.scores(predictions, most_groups=SUMMARY_GROUPS)
        yield replace(scores.groups_table(predictions.scale or predictions.output), title="")

    def contrast_text(self, rows: Mask) -> str:
        events = [self.truth[self.known & each] for each in (rows, ~rows)]
        if self.horizon is not None or not all(map(len, events)):
            return ""
        intervals = sorted(wilson(each.sum(), len(each)) for each in events)
        if intervals[0][1] >= intervals[1][0]:
            return ""
        these, others = (percent(each.mean(), 0) for each in events)
        return f"{these} of them had the event, against {others} of the others. "

    def pictures(self, predictions: Predictions, scores: Scores, disclosure: Disclosure) -> Iterator[Picture | Note]:
        assert isinstance(scores, RiskScores) and predictions.score is not None
        rows = np.flatnonzero(self.known & np.isfinite(predictions.guess) & np.isfinite(predictions.score))
        risk = self.risks(predictions)
        scale = predictions.scale or predictions.output
        taken = self.cohort[rows], predictions.score[rows], None if risk is None else risk[rows]
        return RiskPictures(*taken, self.against, scale, disclosure).all(scores)

    def subgroup_scores(self, predictions: Predictions, rows: Rows) -> RiskScores:
        return self.scores(predictions, rows, most_groups=1)

    def two_groups(self, concluded: object, fitting: Mask, disclosure: Disclosure) -> TwoGroups:
        return TwoGroups(self.truth, self.subject, "No event" if self.horizon is None else "No event seen by then")

    def observed(self, rows: Positions, score: Floats) -> Group:
        return Group.of(score[rows], self.cohort[rows], None, self.horizon)

    def ranking_change(self, old: Predictions, new: Predictions, rows: Mask) -> Figure | None:
        rows = rows & np.isfinite(old.guess) & np.isfinite(new.guess)
        change = statistics.concordance_change(old.guess[rows], new.guess[rows], self.cohort[rows])
        return Figure(concordance_name(self.horizon), change, decimals(3)) if change else None

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterator[Comparison]:
        if (risk := self.risks(predictions)) is None:
            return
        rows = self.known & predictions.answered  # a guess is no promise
        inflation = 1 + self.patients_in(rows) / recorded.cases if recorded.cases else 1
        scores = self.scores(predictions, rows)
        yield from risk_comparisons(predictions.output.name, risk[rows], self.cohort[rows], scores, inflation)


@dataclass(frozen=True, eq=False, kw_only=True)
class CutOutcomes(ClassOutcomes):
    """The two classes that a risk is cut into. They are judged as the risk is: by what happened within its horizon."""

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        events = EventOutcomes.read(frame, question)
        flag = question.classes.index(match_category(question.classes, question.event) or "")
        known = events.known.copy()
        weight = events.weight
        if events.time is not None:
            known[known], followed = statistics.at_horizon(events.cohort[events.known], events.horizon)
            weight = np.zeros(len(known))
            weight[known] = followed.weights
        return cls(
            question=events.question,
            column=events.column,
            weight=weight,
            group=events.group,
            truth=np.where(known, np.where(events.truth, flag, 1 - flag), -1),
            known=known,
            undeclared=events.undeclared,
            classes=question.classes,
        )

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterator[Comparison]:
        """None, since a cut is set to flag cases, and not to be right."""
        yield from ()


def _horizon(question: StudyQuestion, cohort: Cohort, time_name: str | None) -> float | None:
    if time_name is None:
        if question.horizon is not None:
            raise OptionError("a horizon needs follow-up times. Name their column with --time.")
        return None
    if not (len(cohort) or question.is_part):
        raise DataError(f"no row has both an outcome and a follow-up in {time_name!r}. Fill them in.")
    if question.horizon is None:
        return question.declared_horizon or default_horizon(cohort, time_name)
    if not question.is_part:
        check_horizon(cohort, question.horizon)
    return question.horizon


def weights_for_prevalence(event: Mask, weight: Floats, prevalence: float) -> Floats:
    """The weights that give a case-control sample the event's true rate."""
    rate = np.average(event, weights=weight)
    return weight if rate in (0, 1) else weight * np.where(event, prevalence / rate, (1 - prevalence) / (1 - rate))


def _numbers(decisions: Decisions, output: Output) -> Floats:
    guess = decisions[output.name].guess
    if not output.categories:
        return guess.cast(pl.Float64).to_numpy()
    places = class_codes(guess, output.categories)
    return np.where(places < 0, np.nan, places)
