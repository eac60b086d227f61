"""Outcomes that are ordered grades; and the events, such as `dependent or higher`, that they have risks of."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from rulegen import statistics
from rulegen.engine.blocks import blocks
from rulegen.engine.table import Decisions
from rulegen.errors import DataError
from rulegen.model import Output, Rulebase
from rulegen.model.links import grade_events, grade_risks
from rulegen.model.text import set_text
from rulegen.outcomes.base import ALL, Predictions, Rows, Scores, ranking_figure
from rulegen.outcomes.classes import ClassOutcomes, ClassScores
from rulegen.outcomes.declared import risks_behind, sum_behind
from rulegen.outcomes.events import SUMMARY_GROUPS, EventOutcomes
from rulegen.outcomes.question import StudyQuestion
from rulegen.outcomes.risk_pictures import banded_calibration
from rulegen.report.parts import Cell, Disclosure, Figure, FigureTable, Heading, Note, Part, Picture, caution
from rulegen.report.wording import amount, counts_text, decimals, percent, predicted_text, share_text
from rulegen.statistics import Cohort, Estimate, Floats, Group, Mask, Share

LEAST_MISFIT = 0.4  # between an input's log odds ratios for two grades: one is half as large again as the other
SURE_MISFIT = 3.5  # standard errors, since every input is tried with every pair of grades
LEAST_VARIANCE = 5  # of a count of cases, for it to be about normal
LOWER = "a lower grade"


@dataclass(frozen=True, slots=True)
class GradeRisk:
    """How the risk of one grade or a higher one did, `overall` and in the `groups` of some totals."""

    event: str
    overall: Group
    auc: Estimate | None
    observed_over_expected: Estimate | None
    groups: tuple[Group, ...]


@dataclass(frozen=True)
class GradeScores(ClassScores):
    """The figures of the class, which is the median grade, and those of the `risks`.

    A median is not meant to find the rare grades, so no grade's sensitivity is reported.
    Of the pairs of cases with unequal grades, `concordance` is the share that the risks put in the right order.
    `uneven` has a sentence on each input that tells more of some grades than of others.
    """

    concordance: Estimate | None = None
    concordance_answered: Estimate | None = None
    risks: tuple[GradeRisk, ...] = ()
    uneven: tuple[str, ...] = ()

    def figures(self) -> list[Figure]:
        ranking = ranking_figure("Concordance", self.concordance)
        answered, *of_class = super().figures()
        return [answered, self.twinned(ranking, self.concordance_answered), *of_class]

    def by_group(self, output: Output, disclosure: Disclosure) -> list[Figure]:
        """The figures for a subgroup, including the calibration of each risk."""
        figures = Scores.by_group(self, output, disclosure)
        for each in self.risks:
            name = f"Observed over expected, {disclosure.text(each.event)}"
            rarer = min(each.overall.events, self.cases - each.overall.events) or 1
            figures.append(Figure(name, each.observed_over_expected, decimals(2), pooled_on="log", rests_on=rarer))
        return figures

    def compared(self, guesses_apart: bool) -> dict[str, Share | float | None]:
        return Scores.compared(self, guesses_apart)

    def methods(self) -> Iterator[str]:
        yield (
            "The risks are of each grade or higher, with proportional odds. Concordance is the share of the pairs "
            "of cases with unequal grades that they put in order, with the infinitesimal jackknife's interval."
        )

    def held_out_tables(self, saved: Self) -> Iterator[FigureTable]:
        return iter(())

    def cautions(self) -> Iterable[str]:
        return self.uneven

    def may_be_chance(self, has_costs: bool) -> bool:
        return self.concordance is None or self.concordance.interval[0] <= 0.5

    def notes(self) -> Iterator[Note]:
        for each in self.risks:
            text = f"{predicted_text(each.overall.predicted)} predicted, {share_text(each.overall.observed)} observed"
            yield Note(f"{text}; AUC {Figure('', each.auc, decimals(2)).value_text}", f"Risk of {each.event}")
        yield from map(caution, self.uneven)

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterator[FigureTable]:
        if disclosure.with_cases and self.risks:  # the ends of a group are some one patient's
            yield self.groups_table(scale)
        yield next(super().tables(scale, disclosure))  # the guesses against the truth

    def groups_table(self, scale: Output) -> FigureTable:
        rows: list[list[Cell]] = []
        for groups in zip(*(each.groups for each in self.risks), strict=True):
            label = " to ".join(dict.fromkeys(map(amount, (groups[0].low, groups[0].high))))
            shares = ((each.predicted, each.observed and each.observed.value) for each in groups)
            cells = (f"{percent(predicted, 0)} / {percent(observed, 0)}" for predicted, observed in shares)
            rows.append([label, groups[0].cases, *cells])
        headings = [scale.name, "Cases", *(each.event for each in self.risks)]
        return FigureTable("Predicted / observed risks, by total", headings, rows, style="detail")


@dataclass(frozen=True, eq=False, kw_only=True)
class GradeOutcomes(ClassOutcomes):
    """The classes are the question's grades, from the lowest to the highest."""

    task = "ordinal"

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        """A word that is no grade is refused: with its rows left out, every risk would be wrong."""
        found = super().read(frame, replace(question, classes=question.grades))
        if found.undeclared.any():
            raise DataError(
                f"{found.column.name!r} holds {found.column.filter(found.undeclared)[0]!r}, which is none of the "
                f"grades {set_text(question.grades)}. Recode it, or learn with an --ordered that lists every grade."
            )
        return found

    @staticmethod
    def declared(rulebase: Rulebase, output: Output, asked: StudyQuestion) -> StudyQuestion | None:
        """The question of an output of grades, of one of its risks, or of their sum. `None` for any other output."""
        risk = risks_behind(rulebase).get(output.name, output).risk
        graded = rulebase.declared.get(risk.column if risk else output.name)
        if not (isinstance(graded, Output) and graded.design and grade_risks(rulebase, graded.name)):
            return None
        question = replace(asked, kind="grade", column=graded.name, grades=graded.design.grades)
        if risk is None:
            return question
        is_of_a_grade = risk.event in grade_events(question.grades)
        return replace(question, kind="grade event", event=risk.event) if is_of_a_grade else None

    @property
    def events(self) -> list[str]:
        return grade_events(self.classes)

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        risks = [each.name for each in grade_risks(rulebase, output.name)]
        chances = np.column_stack([decisions[name].guessed_numbers for name in risks])
        found = replace(super().predictions(rulebase, decisions, output), chances=chances, covers=tuple(risks))
        if (name := sum_behind(rulebase, risks[0])) is None:
            return replace(found, scale=output)
        added = {block.name: decisions.added(block.rules) for block in blocks(rulebase, name)}
        total = rulebase.output(name)
        score = decisions[name].guessed_numbers
        return replace(found, scale=total, score=score, points=added, covers=(name, *risks))

    def _graded(self, predictions: Predictions, rows: Rows) -> tuple[Mask, Floats]:
        """Those of the rows that have a grade and risks, and [row, event] those risks."""
        assert predictions.chances is not None
        chosen = np.zeros_like(self.known)
        chosen[rows] = (self.known & np.isfinite(predictions.chances).all(axis=1))[rows]
        return chosen, predictions.chances[chosen]

    def _ranked(self, rows: Mask) -> Cohort:
        """A cohort in which a higher grade is an earlier event, so that Harrell's C compares unequal grades."""
        return Cohort(rows[rows], -self.truth[rows].astype(float), *self.weighting(rows))

    def _reaching(self, rows: Mask) -> list[Cohort]:
        """For each of the `events`, the rows with whether they had it."""
        return [Cohort(self.truth[rows] > place, None, *self.weighting(rows)) for place in range(len(self.events))]

    def scores(self, predictions: Predictions, rows: Rows = ALL) -> GradeScores:
        found = GradeScores(**vars(super().scores(predictions, rows)))
        graded, chances = self._graded(predictions, rows)
        if not graded.any():
            return found
        order, ranked, sure = chances.sum(axis=1), self._ranked(graded), predictions.answered[graded]
        score = order if predictions.score is None else predictions.score[graded]
        cohorts = self._reaching(graded)
        risks = (
            GradeRisk(
                event,
                Group.of(score, cohort, risk, None),
                statistics.concordance(risk, cohort),
                statistics.observed_over_expected(risk, cohort),
                tuple(statistics.risk_groups(score, cohort, risk, most=SUMMARY_GROUPS)),
            )
            for event, cohort, risk in zip(self.events, cohorts, chances.T, strict=True)
        )
        points = {name: each[graded] for name, each in predictions.points.items()}
        return replace(
            found,
            concordance=statistics.concordance(order, ranked),
            concordance_answered=statistics.concordance(order[sure], ranked[sure]),
            risks=tuple(risks),
            uneven=tuple(_uneven_inputs(points, dict(zip(self.events, cohorts, strict=True)), chances)),
        )

    def losses(self, predictions: Predictions) -> Floats:
        """The ranked probability score, which is the sum of the risks' Brier scores."""
        reached = self.truth[:, None] > np.arange(len(self.events))
        return np.asarray(np.square(reached - np.asarray(predictions.chances)).sum(axis=1))

    @property
    def subject(self) -> str:
        return f"the grade of {self.column.name}"

    def question_text(self) -> str:
        counts = {name: self.patients_in(self.truth == place) for place, name in enumerate(self.classes)}
        return (
            f"{self.size_text}, from the lowest grade: {counts_text(counts, len(counts))}. Learned: the risk of each "
            "grade or a higher one. For classes with no order, use --task classification."
        )

    def result_text(self, guess: float) -> str:
        return f"the grade {self.classes[int(guess)]}"

    def learned_tables(self, predictions: Predictions) -> Iterator[Part]:
        scores = self.scores(predictions)
        yield Heading("Predicted / observed risks in the cases that were learned from")
        yield replace(scores.groups_table(predictions.scale or predictions.output), title="")

    def pictures(self, predictions: Predictions, scores: Scores, disclosure: Disclosure) -> Iterator[Picture]:
        graded, chances = self._graded(predictions, ALL)
        for event, cohort, risk in zip(self.events, self._reaching(graded), chances.T, strict=True):
            if min(cohort.event.sum(), (~cohort.event).sum()) >= disclosure.least:
                svg = banded_calibration(risk, cohort, risk, None, disclosure)
                yield Picture(f"Calibration: {disclosure.text(event)}", svg, "Above the line, the risks are too low.")

    def ranking_change(self, old: Predictions, new: Predictions, rows: Mask) -> Figure | None:
        if old.chances is None or new.chances is None:
            return None
        rows = self._graded(old, rows)[0] & self._graded(new, rows)[0]
        before, after = (chances[rows].sum(axis=1) for chances in (old.chances, new.chances))
        change = statistics.concordance_change(before, after, self._ranked(rows))
        return Figure("Concordance", change, decimals(3)) if change else None


@dataclass(frozen=True, eq=False, kw_only=True)
class GradeEventOutcomes(EventOutcomes):
    """Whether each row reached the grade that the question's event starts from."""

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        grades = GradeOutcomes.read(frame, question)
        event = str(question.event)
        reached = np.where(grades.truth > grades.events.index(event), event, LOWER)
        words = pl.Series(grades.column.name, reached).set(pl.Series(~grades.known), None)
        return super().read(frame.with_columns(words), replace(question, censored=(LOWER,), is_part=True))

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        """A risk's predictions with no flags, since the cuts only find the median grade."""
        return replace(super().predictions(rulebase, decisions, output), flagged=None, classes=None, covers=())


def _uneven_inputs(points: Mapping[str, Floats], cohorts: Mapping[str, Cohort], chances: Floats) -> Iterator[str]:
    """Brant's (1990) test of proportional odds, as a score test on the cases to which an input gives most points."""
    for name, added in points.items():
        errors = {
            event: error
            for (event, cohort), risk in zip(cohorts.items(), chances.T, strict=True)
            if (error := _odds_ratio_error(added > added.mean(), cohort, risk)) is not None
        }
        gaps = []
        for (low, below), (high, above) in combinations(sorted(errors.items(), key=lambda each: each[1][0]), 2):
            gap = above[0] - below[0]
            if gap > max(LEAST_MISFIT, SURE_MISFIT * cohorts[low].standard_error(above[1] - below[1])):
                gaps.append((gap, low, high))
        if gaps:
            _, low, high = max(gaps)
            yield (
                f"One card does not suit all the grades: {name} tells more of the risk of {high} than of {low}, "
                "but has the same points for both. Compare --task classification."
            )


def _odds_ratio_error(chosen: Mask, cohort: Cohort, risk: Floats) -> tuple[float, Floats] | None:
    """What the log odds ratio of some rows to the others lacks, and how far each row moves that. `None` if too few."""
    weights = cohort.weights / cohort.weights.mean()
    variances = np.bincount(chosen, weights * risk * (1 - risk), 2)
    if variances.min() < LEAST_VARIANCE:
        return None
    influence = weights * (cohort.event - risk) * np.where(chosen, 1 / variances[1], -1 / variances[0])
    return float(influence.sum()), influence
