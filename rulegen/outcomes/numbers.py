"""Outcomes that are amounts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from math import log, sqrt
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen.engine.table import Decisions
from rulegen.model import Output, Rulebase, Tally
from rulegen.outcomes.base import ALL, Outcomes, Predictions, Rows, Scores, answered_figure, row_roles
from rulegen.outcomes.drift import LEAST_RATIO, LEVEL, Comparison, RecordedFit
from rulegen.outcomes.question import StudyQuestion
from rulegen.report.charts import Spread, prediction_plot
from rulegen.report.parts import Disclosure, Figure, Note, Picture
from rulegen.report.wording import amount, decimals
from rulegen.statistics import Estimate, Floats, Mask, Share
from rulegen.statistics.bands import band_of, band_starts
from rulegen.statistics.cohort import Codes, Positions, scaled, totals
from rulegen.statistics.estimates import mean_of, ratio_of_means
from rulegen.statistics.shifts import normal_tail

WORST_LISTED = 10
STEADY_GROUP = 10  # cases, where there are enough
MOST_DOTS = 600
LEAST_BIAS = 0.25  # of the mean absolute error, which for normal errors is a Cohen's d of 0.2
NORMAL_VARIATION = 0.76  # of the size of normal errors about its mean; a few errors may seem to vary less
NORMAL_SPREAD = 1.25  # the standard deviation of normal errors over their mean size


@dataclass(frozen=True, slots=True)
class Fit:
    """The errors over the `cases` that have a number. R² is `None` where the truth does not vary.

    `error_range` holds nine in ten of the errors, each of which is the truth less the guess. `bias` is their mean.
    `intervals` are by the name of the field.
    """

    cases: int
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    error_range: tuple[float, float] | None = None
    bias: float | None = None
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, truth: Floats, guess: Floats, weight: Floats, group: Codes | None = None) -> Self:
        if not weight.any():
            return cls(0)
        errors = truth - guess
        ones = np.ones(len(errors))
        found = {
            "rmse": _through(sqrt, ratio_of_means(np.square(errors), ones, weight, group)),
            "mae": ratio_of_means(np.abs(errors), ones, weight, group),
            "bias": mean_of(errors, weight, group),
        }
        spread = np.square(truth - np.average(truth, weights=weight))
        if truth.min() < truth.max() and np.average(spread, weights=weight):
            found["r2"] = _through(lambda left: 1 - left, ratio_of_means(np.square(errors), spread, weight, group))
        low, high = np.quantile(errors, [0.05, 0.95], weights=weight, method="inverted_cdf").tolist()
        values = {name: each.value for name, each in found.items()}
        intervals = {name: each.interval for name, each in found.items() if each.interval[0] < each.interval[1]}
        return cls(len(truth), error_range=(low, high), intervals=intervals, **values)

    def measure(self, name: str) -> Estimate | float | None:
        value: float | None = getattr(self, name)
        return Estimate(value, self.intervals[name]) if value is not None and name in self.intervals else value


def _through(function: Callable[[float], float], found: Estimate) -> Estimate:
    low, high = sorted(map(function, found.interval))
    return Estimate(function(found.value), (low, high))


@dataclass(frozen=True)
class NumberScores(Scores):
    """`fit` is over the cases that have a guess, and `fit_answered` over those that have an answer."""

    cases: int
    answered: Share
    fit: Fit
    fit_answered: Fit

    def figures(self) -> list[Figure]:
        figures = {
            "r2": Figure("R²", None, decimals(3), remark="variation explained", role="key", better="higher"),
            "rmse": Figure("RMSE", None, remark="root mean square error", role="key", pooled_on="log"),
            "mae": Figure("MAE", None, remark="average error", role="key", pooled_on="log"),
            "bias": Figure("Bias", None, remark=self.bias_text(), pooled_on="plain"),
        }
        twins = (
            self.twinned(replace(figure, measure=self.fit.measure(name)), self.fit_answered.measure(name))
            for name, figure in figures.items()
        )
        return [answered_figure(self.answered), *twins]

    def methods(self) -> Iterator[str]:
        yield (
            "Errors are the truth less the result, and the bias is their mean. Its interval is Student's. Those of the "
            "RMSE, the MAE and R² are by the delta method, on the log scale."
        )

    def may_be_chance(self, has_costs: bool) -> bool:
        return (self.fit.r2 or 0) <= 0

    def notes(self) -> Iterator[Note]:
        if self.fit.error_range:
            low, high = (f"{'+' if error >= 0 else '−'}{amount(abs(error))}" for error in self.fit.error_range)
            yield Note(f"the truth lies within {low} to {high} of the result", "Nine in ten errors")

    def bias_text(self) -> str:
        if (bias := self.fit_answered.bias) is None:
            return ""
        return f"on average the truth is {amount(abs(bias))} {'below' if bias < 0 else 'above'} the answer"


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberOutcomes(Outcomes):
    """Numbers are floats, with NaN for none."""

    task = "regression"

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        roles = row_roles(frame, question)
        numbers = roles["column"].cast(pl.Float64, strict=False)
        truth = numbers.to_numpy()
        is_text = (numbers.is_null() & roles["column"].is_not_null()).to_numpy()
        return cls(**roles, truth=truth, known=np.isfinite(truth), undeclared=is_text | np.isinf(truth))

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        decision = decisions[output.name]
        guess = decision.guessed_numbers
        return Predictions(output, guess, np.isfinite(guess) & decision.settled)

    def scores(self, predictions: Predictions, rows: Rows = ALL) -> NumberScores:
        truth, guess, known = self.truth[rows], predictions.guess[rows], self.known[rows]
        weight, group = self.weighting(rows)
        scored = known & np.isfinite(guess)
        sure = scored & predictions.answered[rows]
        _, unanswered, answers = totals(known.astype(np.intp) + sure, 3, weight, group)
        weights = scaled(weight, len(known))
        fit, fit_answered = (
            Fit.of(truth[each], guess[each], weights[each], None if group is None else group[each])
            for each in (scored, sure)
        )
        return NumberScores(int(known.sum()), Share.of(answers, unanswered + answers), fit, fit_answered)

    def marks(self, concluded: Any) -> Floats:
        return np.asarray(np.abs(self.truth - concluded))

    @staticmethod
    def tally(cases: int, total: float) -> Tally:
        return Tally(cases, error=total / (cases or 1))

    def losses(self, predictions: Predictions) -> Floats:
        return self.marks(predictions.guess) ** 2

    def question_text(self) -> str:
        spread = f"from {amount(self.truth.min())} to {amount(self.truth.max())}"
        return f"{self.size_text}, with {self.subject} {spread}. Learned: how much it is."

    def pictures(self, predictions: Predictions, scores: Scores, disclosure: Disclosure) -> Iterator[Picture]:
        """Each case is a dot only where the cases may be shown."""
        rows = np.flatnonzero(self.known & np.isfinite(predictions.guess))
        predicted, actual = predictions.guess[rows], self.truth[rows]
        if len(rows) < disclosure.least or max(np.abs(predicted).max(), np.abs(actual).max()) > 1e100:
            return
        band = band_of(predicted, band_starts(predicted, 20, 10, max(disclosure.least, min(STEADY_GROUP, len(rows)))))
        members = (band == place for place in range(band.max() + 1))
        groups = [Spread(predicted[inside].mean(), actual[inside].mean(), actual[inside].std()) for inside in members]
        dots = slice(None, None, len(rows) // MOST_DOTS + 1) if disclosure.with_cases else slice(0)
        caption = "Cases are grouped by their prediction. Above the line, the rules predict too little."
        caption += " Grey dots are cases, or a sample of them." * disclosure.with_cases
        key = "A group's mean and standard deviation"
        svg = prediction_plot(self.column.name, groups, predicted[dots], actual[dots], key)
        yield Picture("Predicted against actual", svg, caption)

    def misses(self, predictions: Predictions, rows: Mask) -> Positions:
        places = np.flatnonzero(rows & (predictions.guess != self.truth))
        return places[np.argsort(-self.marks(predictions.guess)[places], kind="stable")[:WORST_LISTED]]

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterator[Comparison]:
        errors = self.marks(predictions.guess)
        if not (recorded.rows and (scored := np.isfinite(errors)).any()):
            return
        usual = sum((tally.error or 0) * tally.cases for tally in recorded.tallies) / recorded.rows
        usual *= (1 + recorded.optimism) / (1 - recorded.optimism)
        mean = self._as_recorded(errors, predictions, scored)
        variation = max(float(errors[scored].std()) / (mean or 1), NORMAL_VARIATION)
        standard_error = variation * sqrt(1 / self.patients_in(scored) + 1 / recorded.cases)  # of the ratio's log
        p_value = normal_tail(log(mean / usual), standard_error) if mean and usual else float(mean == usual)
        name = predictions.output.name
        yield Comparison(
            "outcome", name, "mean absolute error", usual, mean, p_value, mean > LEAST_RATIO * usual, False
        )
        yield from self._level(predictions, usual, recorded.cases)

    def _as_recorded(self, errors: Floats, predictions: Predictions, rows: Mask) -> float:
        """The mean error as the evidence gives it: weighted within each rule of a list, and by cases between them."""
        weights = scaled(self.weight, len(rows))[rows]
        rule = np.unique(predictions.guess[rows] * (not predictions.output.adds), return_inverse=True)[1]
        by_rule = np.bincount(rule, weights * errors[rows]) / np.maximum(np.bincount(rule, weights), 1e-300)
        return float(by_rule[rule].mean())

    def _level(self, predictions: Predictions, usual_error: float, recorded: int) -> Iterator[Comparison]:
        """The mean outcome beside the mean answer.

        Rules that were learned as means are held to the mean. Others may be fitted to a median, and skewed errors set
        the two apart. Of those, only the shift that the mean error and the median error both show is judged.
        """
        rows = self.known & predictions.answered  # a guess is no promise
        weights = scaled(self.weight, len(rows))[rows]
        if not weights.any():
            return
        expected = float(np.average(predictions.guess[rows], weights=weights))
        errors = self.truth[rows] - predictions.guess[rows]
        bias = float(np.average(errors, weights=weights))
        median = float(np.quantile(errors, 0.5, weights=weights, method="inverted_cdf"))
        is_mean = self.question.loss == "squared"
        shift = abs(bias) if is_mean else min(abs(bias), abs(median)) if bias * median > 0 else 0.0
        spread = max(sqrt(np.average((errors - bias) ** 2, weights=weights)), NORMAL_SPREAD * usual_error)
        standard_error = spread * sqrt(1 / self.scores(predictions, rows).answered.size + 1 / recorded)
        p_value = normal_tail(shift, standard_error)
        is_off = shift > LEAST_BIAS * usual_error
        if is_mean and self.truth[rows].min() >= 0:  # where most amounts are 0, the usual error dwarfs their mean
            is_off |= not expected / LEAST_RATIO <= expected + bias <= expected * LEAST_RATIO
        yield Comparison("outcome", predictions.output.name, LEVEL, expected, expected + bias, p_value, is_off, False)
