"""Outcomes that are an event, perhaps within a follow-up; and the classes that are cut from its risk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen import statistics
from rulegen.advice.events import event_text, stated_unit
from rulegen.engine.table import Decisions
from rulegen.errors import DataError, OptionError
from rulegen.model import Output, Risk, Rulebase, Tally
from rulegen.outcomes.base import ALL, Outcomes, Predictions, Rows, Scores, TwoGroups, row_roles
from rulegen.outcomes.classes import ClassOutcomes, class_codes
from rulegen.outcomes.declared import cuts_of, sum_behind
from rulegen.outcomes.drift import Comparison, RecordedFit
from rulegen.outcomes.follow_up import check_horizon, default_horizon, read_follow_up, time_columns
from rulegen.outcomes.intervals import at_risk
from rulegen.outcomes.question import StudyQuestion, column_and_value, column_of, is_the_patients
from rulegen.outcomes.risk_drift import risk_comparisons
from rulegen.outcomes.risk_pictures import RiskPictures
from rulegen.outcomes.risk_scores import RiskScores, concordance_name, score_risks
from rulegen.outcomes.status import read_status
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
    sources: tuple[str, ...]
    time: Floats | None = None
    entry: Floats | None = None
    competed: Mask | None = None

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        roles = row_roles(frame, question)
        status = read_status(roles["column"], question)
        settled = replace(question, event=status.event, censored=status.censored)
        if question.competing_column is None:
            settled = replace(settled, competing=status.competing)
        roles["question"] = settled
        outcomes = cls(
            **roles,
            happened=status.happened,
            truth=status.happened,
            known=status.known if roles["weight"] is None else status.known & (roles["weight"] > 0),
            undeclared=np.zeros_like(status.known),
            notes=status.notes,
            sources=(roles["column"].name,),
        )
        if question.time is not None:
            return outcomes._with_competing(frame, status.competed)._with_follow_up(frame)
        if question.horizon is not None or question.entry or question.competing_column or question.time_unit:
            raise OptionError(
                "--horizon, --entry, --competing and --time-unit need follow-up times. Add --time COLUMN."
            )
        if question.prevalence is None:
            return outcomes
        return replace(
            outcomes, weight=weights_for_prevalence(status.happened, outcomes.cohort.weights, question.prevalence)
        )

    def _with_competing(self, frame: pl.DataFrame, competed: Mask) -> Self:
        """The outcomes with their competing events: those of the status itself, and of any column of their own."""
        question = self.question
        if question.competing_column is None:
            return replace(self, competed=competed if competed.any() else None)
        name, value = column_and_value(question.competing_column, frame.columns)
        column = column_of(frame, name)
        event = value or next(iter(question.competing), None)
        other = read_status(column, StudyQuestion(event=event, time=question.time, is_part=question.is_part))
        return replace(
            self,
            question=replace(question, competing_column=column.name, competing=(other.event,)),
            competed=competed | (other.happened & ~self.happened),
            sources=(*self.sources, column.name),
        )

    def _with_follow_up(self, frame: pl.DataFrame) -> Self:
        question = self.question
        assert question.time is not None
        last = column_of(frame, time_columns(question.time, frame.columns)[-1]).name
        stated = question.time_unit or stated_unit(dict(question.units).get(last, ""))
        follow_up = read_follow_up(frame, replace(question, time_unit=stated), self.happened, self.known)
        rows = Cohort(self.happened, follow_up.time, None, self.group, entry=follow_up.entry, competing=self.competed)
        cohort, known, notes = at_risk(rows, self.known & ~np.isnan(follow_up.time), question.group)
        if not (known.any() or question.is_part):
            raise DataError(f"no row has both an outcome and a follow-up in {follow_up.name!r}. Fill them in.")
        if question.horizon is None:
            horizon = (question.declared and question.declared.horizon) or default_horizon(cohort[known])
        else:
            horizon = round(question.horizon * follow_up.scale, 9)
            if not question.is_part:
                check_horizon(cohort[known], horizon)
        return replace(
            self,
            question=replace(question, time=follow_up.name, time_unit=follow_up.unit, horizon=horizon),
            weight=self.weight if cohort.entry is None else question.weights(frame),  # intervals count by their time
            happened=cohort.event,
            truth=cohort.seen_by(horizon),
            known=known,
            time=cohort.time,
            entry=cohort.entry,
            competed=cohort.competing,
            notes=(*self.notes, *follow_up.notes, *notes),
            sources=(*self.sources, *follow_up.columns),
        )

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort(self.happened, self.time, self.weight, self.group, entry=self.entry, competing=self.competed)

    @property
    def horizon(self) -> float | None:
        return self.question.horizon

    @property
    def columns(self) -> tuple[str, ...]:
        return self.sources

    @property
    def against(self) -> Risk:
        question = self.question
        time = str(question.time) if question.time else None
        return Risk(str(question.column), str(question.event), time, self.horizon, question.time_unit if time else None)

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        guess = _numbers(decisions, output)
        scale, score = output, guess
        if output.risk and (name := sum_behind(rulebase, output.name)):
            total = rulebase.output(name)
            totals = _numbers(decisions, total)
            if not (np.diff(guess[np.argsort(totals)]) < 0).any():
                scale, score = total, totals
        flagged = classes = None
        if output.risk and (flag := cuts_of(rulebase).get(output.risk.column)):
            flagged = decisions[output.risk.column].guess.eq_missing(flag).to_numpy()
            cut = rulebase.output(output.risk.column)
            classes = " or ".join(name for name in cut.categories if name != flag), flag
        answered = np.isfinite(guess) & decisions[output.name].settled
        covers = (scale.name,) * (scale != output) + ((output.risk.column,) if output.risk else ())
        return Predictions(output, guess, answered, scale, score, flagged, classes, covers=covers)

    def risks(self, predictions: Predictions) -> Floats | None:
        """The guesses, if they are declared as risks by this horizon."""
        declared = predictions.output.risk
        return predictions.guess if declared and declared.horizon == self.horizon else None

    def scores(self, predictions: Predictions, rows: Rows = ALL, most_groups: int = MOST_GROUPS) -> RiskScores:
        rows = self.known_among(rows)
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

    def labels(self) -> dict[str, Any]:
        outcome = self.happened.astype(float)
        return {"outcome": outcome, "follow_up": self.time, "entry": self.entry, "competing": self.competed}

    def marks(self, concluded: Any) -> Mask:
        return self.truth

    @staticmethod
    def tally(cases: int, total: float) -> Tally:
        return Tally(cases, events=int(total))

    def losses(self, predictions: Predictions) -> Floats:
        """Brier's, and 0 for a case that was last seen before the horizon."""
        known, followed = statistics.at_horizon(self.cohort, self.horizon)
        losses = np.zeros(len(known))
        losses[known] = np.square(predictions.guess[known] - followed.event)
        return losses

    @property
    def subject(self) -> str:
        return event_text(self.against)

    @cached_property
    def is_the_patients(self) -> bool:
        return self.cohort.cases < len(self.cohort) or is_the_patients(self.cohort.ended.astype(np.intp), self.group)

    def question_text(self) -> str:
        question = self.question
        events = f"{self.cases_in(self.happened):,} had {question.column} = {question.event}"
        rest = self.cases_in(self.known) - self.cases_in(self.cohort.ended)
        learned = f"Learned: the chance of {self.subject}"
        if self.time is None:
            prevalence = f", at a prevalence of {percent(question.prevalence)}" if question.prevalence else ""
            return f"{self.size_text}. {events}, and {rest:,} did not. {learned}{prevalence}."
        events += f" ({self.cases_in(self.truth):,} of them by then)"
        if self.competed is not None:
            rival = f"{question.competing_column or question.column} = {' or '.join(question.competing)}"
            events += f", {self.cases_in(self.competed):,} had {rival} first"
        if self.entry is not None and (start := float(self.entry.min())) > 0:
            learned += f", for a case that is at risk from {start:g}"
        return f"{self.size_text}. {events}, and {rest:,} were censored. {learned}."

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
        return Figure(concordance_name(self.cohort), change, decimals(3)) if change else None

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
        weight, happened = events.weight, events.truth.copy()
        if events.time is not None and known.any():
            known[known], followed = statistics.at_horizon(events.cohort[events.known], events.horizon)
            weight = np.zeros(len(known))
            weight[known], happened[known] = followed.weights, followed.event
        return cls(
            question=events.question,
            column=events.column,
            weight=weight,
            group=events.group,
            truth=np.where(known, np.where(happened, flag, 1 - flag), -1),
            known=known,
            undeclared=events.undeclared,
            classes=question.classes,
        )

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterator[Comparison]:
        """No comparisons, since a cut is set to flag cases, and not to be right."""
        yield from ()


def weights_for_prevalence(event: Mask, weight: Floats, prevalence: float) -> Floats:
    """The weights that give a case-control sample the event's true rate."""
    rate = np.average(event, weights=weight)
    return weight if rate in (0, 1) else weight * np.where(event, prevalence / rate, (1 - prevalence) / (1 - rate))


def _numbers(decisions: Decisions, output: Output) -> Floats:
    decision = decisions[output.name]
    if not output.categories:
        return decision.guessed_numbers
    places = class_codes(decision.guess, output.categories)
    return np.where(places < 0, np.nan, places)
