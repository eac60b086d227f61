"""Ordered grades: a card's total moves the log odds of reaching every grade alike (McCullagh, 1980)."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from rulegen.errors import OptionError
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import SLOPE_RIDGE, Conclusions, DesignedCard, free_name
from rulegen.learning.objectives.curves import LogisticCurve, intercept_for, logistic, softplus
from rulegen.learning.objectives.cuts import CUT
from rulegen.learning.objectives.losses import LEAST_HESSIAN, LogLoss, Loss
from rulegen.learning.objectives.newton import FREE, fitted_weights
from rulegen.learning.objectives.risk import short_slope
from rulegen.model import OTHERWISE, Constant, Name, Output, Risk, Rule, Rulebase
from rulegen.model.links import grade_events, grade_risks, median_cut
from rulegen.model.text import number_text
from rulegen.outcomes import Outcomes, StudyQuestion
from rulegen.values.spelling import folded

MOST_GRADES = 20


@dataclass(frozen=True, eq=False)
class GradeLoss(Loss):
    """The sum of the log losses of reaching each grade but the lowest, whose log odds are `raw` and an offset.

    The outcome is a grade's place. The loss is linear in that, so a mean place serves as a soft label.
    """

    longest_step = 3.0
    newton_steps = 2

    offsets: Array  # [event]

    def _risks(self, raw: Array) -> Array:
        return logistic(raw + self.offsets[:, None])

    def expected(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(self._risks(raw).sum(axis=0))

    def intercept(self, data: Dataset) -> float:
        mean = float(np.average(data.outcome, weights=data.weight)) / len(self.offsets)
        return intercept_for(float(np.clip(mean, FREE, 1 - FREE)), self.offsets, np.ones(len(self.offsets)))

    def losses(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(data.weight * (softplus(raw + self.offsets[:, None]).sum(axis=0) - data.outcome * raw))

    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        risks = self._risks(raw)
        hessians = np.maximum((risks * (1 - risks)).sum(axis=0), LEAST_HESSIAN)
        return data.weight * (risks.sum(axis=0) - data.outcome), data.weight * hessians


@dataclass(frozen=True, eq=False, kw_only=True)
class Grades(DesignedCard):
    """A dataset's outcome is a place among the `classes`, which run from the lowest grade."""

    task = "ordinal"

    offsets: Array  # [risk]: its log odds among all the rows
    risks: tuple[Output, ...]

    @staticmethod
    def asked(
        cells: pl.Series, order: Sequence[str], question: StudyQuestion, task: str | None
    ) -> StudyQuestion | None:
        """The question of ordered grades, or `None`. Two values are grades only if that is asked for."""
        order = order or question.grades
        if task != "ordinal" and (task or not (question.grades or 2 < len(order) <= MOST_GRADES)):
            return None
        if not (order or cells.dtype.is_numeric()):
            raise OptionError(
                f"the grades of {cells.name!r} have no order. Give it with --ordered {cells.name}=LOW,…,HIGH."
            )
        order = order or [number_text(float(each)) for each in cells.unique().sort().head(MOST_GRADES + 1)]
        if len({*map(folded, order)}) < len(order):
            raise OptionError(f"--ordered lists a grade of {cells.name!r} twice. List each once, from low to high.")
        if not 2 <= len(order) <= MOST_GRADES:
            raise OptionError(f"--task ordinal needs 2 to {MOST_GRADES} grades in {cells.name!r}. Name another --task.")
        return replace(question, kind="grade", grades=tuple(order))

    @classmethod
    def of(cls, outcomes: Outcomes, data: Dataset, score_name: str, kept: Rulebase, taken: Collection[str]) -> Self:
        target, grades = outcomes.column.name, outcomes.question.grades
        risks = grade_risks(kept, target)
        for grade, event in list(zip(grades[1:], grade_events(grades), strict=True))[len(risks) :]:
            name = free_name(target, (re.sub(r"\W+", "_", f"risk {grade}"),), {*taken, *(each.name for each in risks)})
            risks.append(Output(name, "number", risk=Risk(target, event)))
        shares = _shares_reaching(data, len(risks))
        offsets = np.log(shares / (1 - shares))
        return cls(target=target, classes=grades, score_name=score_name, offsets=offsets, risks=tuple(risks))

    @property
    def loss(self) -> Loss:
        return GradeLoss(self.offsets)

    def events(self, data: Dataset) -> float:
        """Whitehead's (1993) effective size, which for two grades is about the number with the rarer one."""
        shares = np.bincount(data.outcome.astype(int), data.weight) / data.weight.sum()
        return float(data.weight.sum() * (1 - np.sum(shares**3)) / 3)

    def curves(self, data: Dataset, score: Array, shrinkage: float) -> list[LogisticCurve]:
        """A curve for each grade's risk, with the mean that was seen. They share a slope, and so never cross."""
        scores, level = np.unique(score, return_inverse=True)
        weight = np.bincount(level, data.weight)
        shares = _shares_reaching(data, len(self.risks))
        slope = 0.0
        if spread := float(score.std()):
            reached = [np.bincount(level, data.weight * (data.outcome > at)) / weight for at in range(len(shares))]
            stacked = Dataset([], np.ravel(reached), np.tile(weight, len(shares)), np.arange(np.size(reached)))
            own_intercepts = np.eye(len(shares)).repeat(len(scores), axis=1)
            design = np.vstack([own_intercepts, np.tile((scores - score.mean()) / spread, len(shares))])
            ridges = np.append(np.full(len(shares), FREE), SLOPE_RIDGE)
            fitted = fitted_weights(LogLoss(), stacked, design, ridges, np.append(np.log(shares / (1 - shares)), 0))
            slope = short_slope(shrinkage * float(fitted[-1]) / spread, scores)
        return [LogisticCurve(round(intercept_for(share, slope * scores, weight), 2), slope) for share in shares]

    def score_conclusions(self, data: Dataset, score: Array, shrinkage: float) -> Conclusions:
        curves = self.curves(data, score, shrinkage)
        grade = Output(self.target, "category", self.classes)
        formulas = (
            Rule(OTHERWISE, (), risk.name, curve.expression(Name(self.score_name)))
            for risk, curve in zip(self.risks, curves, strict=True)
        )
        outputs = Output(self.score_name, "number", adds=True), grade, *self.risks
        return Conclusions(outputs, {}, (*formulas, *self._cuts(curves)))

    def _cuts(self, curves: list[LogisticCurve]) -> Iterator[Rule]:
        """Rules for the median grade, from the highest down. They test the risks, so they outlast a refit."""
        is_constant = not curves[0].slope
        for place, risk in reversed(list(enumerate(self.risks * (not is_constant), 1))):
            yield Rule(f"{CUT}{place}", (median_cut(risk),), self.target, Constant(self.classes[place]))
        lowest = sum(curve.intercept >= 0 for curve in curves) if is_constant else 0
        yield Rule(OTHERWISE, (), self.target, Constant(self.classes[lowest]))


def _shares_reaching(data: Dataset, events: int) -> Array:
    """[event]: the share of the rows that had it, held half a row from 0 and from 1."""
    shares = [np.average(data.outcome > place, weights=data.weight) for place in range(events)]
    return np.asarray(np.clip(shares, 0.5 / (len(data) + 1), 1 - 0.5 / (len(data) + 1)))
