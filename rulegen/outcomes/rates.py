"""Outcomes that are counts or skewed amounts, perhaps over an exposure. A guess is the mean for one unit of that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp, log, sqrt
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from rulegen.engine.table import Decisions
from rulegen.errors import DataError
from rulegen.model import Output, Rulebase, Tally
from rulegen.model.links import TWEEDIE_POWERS, rate_design
from rulegen.model.text import plural
from rulegen.outcomes.base import ALL, Outcomes, Predictions, Rows, Scores, answered_figure, row_roles
from rulegen.outcomes.declared import sum_behind
from rulegen.outcomes.drift import LEAST_RATIO, LEVEL, Comparison, RecordedFit
from rulegen.outcomes.question import StudyQuestion, column_of
from rulegen.report.charts import Spread, prediction_plot
from rulegen.report.parts import EVERYTHING, Cell, Disclosure, Figure, FigureTable, Heading, Part, Picture
from rulegen.report.wording import amount, decimals, percent
from rulegen.statistics import Z_95, Cohort, Estimate, Floats, Mask, Share
from rulegen.statistics.estimates import ratio_of_means
from rulegen.statistics.shifts import normal_tail

LEAST_GINI_FALL = 0.1  # which is that of 0.05 in an AUC
FEWEST_EVENTS = 10  # cases above 0, for a Gini coefficient to have a normal error
LEAST_RATE = 1e-12  # as which an edited rate of 0 or less is scored


@dataclass(frozen=True)
class Experience:
    """What some cases came to, beside the `rate` that was foretold for each. `cohort` has their weights and groups."""

    actual: Floats
    exposure: Floats
    rate: Floats
    cohort: Cohort

    def __getitem__(self, rows: Mask) -> "Experience":
        return Experience(self.actual[rows], self.exposure[rows], self.rate[rows], self.cohort[rows])

    @property
    def expected(self) -> Floats:
        return self.rate * self.exposure

    def per_unit(self, amounts: Floats) -> float:
        return float(np.sum(self.cohort.weights * amounts) / np.sum(self.cohort.weights * self.exposure))

    def deviances(self, power: float) -> Floats:
        """[row]: Tweedie's unit deviance of its own rate from the foretold one, times its exposure."""
        seen, rate = self.actual / self.exposure, self.rate
        if power == 1:
            halves = seen * np.log(np.where(seen > 0, seen / rate, 1)) - seen + rate
        elif power == 2:
            halves = np.log(rate / seen) + seen / rate - 1
        else:
            halves = seen ** (2 - power) / ((1 - power) * (2 - power))
            halves += rate ** (2 - power) / (2 - power) - seen * rate ** (1 - power) / (1 - power)
        return np.asarray(2 * self.exposure * halves.clip(0))

    def deviance_explained(self, power: float) -> Estimate | None:
        """The share of the deviance of one rate for all that the rules remove. `None` if there is none to remove."""
        if not (self.actual.any() and np.ptp(self.actual / self.exposure)):
            return None
        one_rate = replace(self, rate=np.full(len(self.rate), self.per_unit(self.actual)))
        left = self._ratio(self.deviances(power), one_rate.deviances(power))
        return Estimate(1 - left.value, (1 - left.interval[1], 1 - left.interval[0]))

    def actual_over_expected(self) -> Estimate | None:
        """The total that happened over the total foretold. If nothing happened, the interval is a count's."""
        if not len(self.actual):
            return None
        if not self.actual.any():
            return Estimate(0.0, (0.0, -log(0.025) / float(self.expected.sum())))
        return self._ratio(self.actual, self.expected)

    def _ratio(self, above: Floats, below: Floats) -> Estimate:
        return ratio_of_means(above, below, self.cohort.weights, self.cohort.group)

    def gini(self) -> Estimate | None:
        """Twice the area between the diagonal and the Lorenz curve of the outcomes, by exposure in order of rate."""
        if not self.actual.any():
            return None
        value, influence = self.gini_with_influence()
        return Estimate.normal(value, self.cohort.standard_error(influence))

    def gini_with_influence(self) -> tuple[float, Floats]:
        """The coefficient, and how far each row moves it."""
        (actual, actual_below), (exposure, exposure_below) = map(self._shares, (self.actual, self.exposure))
        value = float(np.sum(actual * (2 * exposure_below - 1)))
        return value, actual * (2 * exposure_below - 1 - value) + exposure * (1 - 2 * actual_below - value)

    def _shares(self, amounts: Floats) -> tuple[Floats, Floats]:
        """[row]: its share of the total, and that of the rows with a lower rate. An equal rate counts a half."""
        shares = self.cohort.weights * amounts / np.sum(self.cohort.weights * amounts)
        level = np.unique(self.rate, return_inverse=True)[1]
        by_level = np.bincount(level, shares)
        return shares, (by_level.cumsum() - by_level / 2)[level]

    def tenths(self) -> Iterator["Tenth"]:
        """The tenths of the exposure, from the lowest rate. Cases with one rate stay together, so some merge."""
        tenth = np.minimum(10 * self._shares(self.exposure)[1], 9).astype(int)
        for part in (self[tenth == each] for each in np.unique(tenth)):
            rates = part.per_unit(part.expected), part.per_unit(part.actual)
            yield Tenth(len(part.rate), int(np.count_nonzero(part.actual)), *rates, part.actual_over_expected())


@dataclass(frozen=True, slots=True)
class Tenth:
    """`events` counts the cases above 0. What was `expected`, and the `actual`, are for one unit of exposure."""

    cases: int
    events: int
    expected: float
    actual: float
    actual_over_expected: Estimate | None


class RateFit(NamedTuple):
    deviance_explained: Estimate | None
    gini: Estimate | None
    actual_over_expected: Estimate | None


@dataclass(frozen=True)
class RateScores(Scores):
    """`fit` and `tenths` are of the cases that have a guess, and `fit_answered` of those that have an answer."""

    cases: int
    answered: Share
    loss: str
    fit: RateFit
    fit_answered: RateFit
    tenths: tuple[Tenth, ...]

    def figures(self) -> list[Figure]:
        explained, gini, ratio = self.fit
        own = (
            Figure("Deviance explained", explained, percent, remark=f"{self.loss} loss", better="higher"),
            Figure("Gini coefficient", gini, decimals(3), remark="0 is chance", better="higher", pooled_on="plain"),
            Figure("Actual over expected", ratio, decimals(2), remark="1 is ideal", pooled_on="log"),
        )
        events = sum(each.events for each in self.tenths)
        keyed = (replace(figure, role="key", rests_on=events or 1) for figure in own)
        return [answered_figure(self.answered), *map(self.twinned, keyed, self.fit_answered)]

    def methods(self) -> Iterator[str]:
        yield (
            f"The {self.loss} deviance is set against that of one rate for all these cases. The Gini coefficient is "
            "that of the Lorenz curve of the outcome against the exposure, with cases in order of their rate. "
            "Intervals are by the delta method, and assume no distribution."
        )

    def may_be_chance(self, has_costs: bool) -> bool:
        return self.fit.gini is None or self.fit.gini.interval[0] <= 0

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterator[FigureTable]:
        rows: list[list[Cell]] = []
        for each in self.shown_tenths(disclosure):
            ratio = Figure("", each.actual_over_expected, decimals(2))
            rows.append([each.cases, each.events, amount(each.expected), amount(each.actual), ratio])
        headings = ["Cases", "Above 0", "Expected", "Actual", "Actual over expected (95% interval)"]
        if rows:
            yield FigureTable("By tenth, from the lowest result to the highest", headings, rows, left=0)

    def shown_tenths(self, disclosure: Disclosure) -> list[Tenth]:
        """The tenths, or none if one would give away what a few cases came to, even by subtraction."""
        is_safe = disclosure.with_cases or all(each.events >= disclosure.least for each in self.tenths)
        return list(self.tenths) if is_safe else []


@dataclass(frozen=True, eq=False, kw_only=True)
class RateOutcomes(Outcomes):
    """`truth` is what a row came to over its whole `exposure`, which is 1 where the question names none."""

    task = "regression"

    exposure: Floats

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        roles = row_roles(frame, question)
        column = roles["column"]
        truth = _amounts(column)
        exposure = _amounts(column_of(frame, question.exposure)) if question.exposure else np.ones(len(frame))
        known = np.isfinite(truth) & (True if roles["weight"] is None else roles["weight"] > 0)
        unexposed = known & ~(exposure > 0)
        known &= ~unexposed
        if question.loss == "gamma" and (zeros := int(np.sum(truth[known] == 0))):
            raise DataError(
                f"the gamma loss is for amounts above 0, and {column.name!r} is 0 in {plural(zeros, 'row')}. "
                "Leave those rows out, or learn with --loss tweedie."
            )
        notes = []
        if unexposed.any():
            rows = f"{plural(int(unexposed.sum()), 'row')} whose {question.exposure} is 0 or blank"
            notes.append(f"Left out: {rows}, in which {column.name} adds up to {amount(truth[unexposed].sum())}.")
        undeclared = np.isnan(truth) & column.is_not_null().to_numpy()
        return cls(**roles, truth=truth, known=known, undeclared=undeclared, notes=tuple(notes), exposure=exposure)

    @staticmethod
    def declared(rulebase: Rulebase, output: Output, asked: StudyQuestion) -> StudyQuestion | None:
        """The question of a rate, or of the sum behind one. `None` for any other output."""
        for rate in rulebase.outputs:
            if (design := rate_design(rate)) and output.name in (rate.name, sum_behind(rulebase, rate.name)):
                question = replace(asked, kind="rate", column=design.outcome or rate.name)
                return replace(question, exposure=design.exposure, loss=design.loss, power=design.power)
        return None

    def labels(self) -> dict[str, Any]:
        return {"outcome": self.truth, "exposure": self.exposure}

    @property
    def power(self) -> float:
        return self.question.power or TWEEDIE_POWERS[str(self.question.loss)]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.column.name, self.question.exposure)))

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        """The results of a rate or of the sum behind one, which is what the cases are grouped by."""
        guess = decisions[output.name].guessed_numbers
        answered = np.isfinite(guess) & decisions[output.name].settled
        total = rulebase.output(sum_behind(rulebase, output.name) or output.name)
        score = decisions[total.name].guessed_numbers
        return Predictions(output, guess, answered, total, score, covers=(total.name,) * (total != output))

    def experience(self, predictions: Predictions, rows: Mask) -> Experience:
        """The outcomes, exposures and rates of those of the rows that have an outcome and a guess."""
        rows = rows & self.known & np.isfinite(predictions.guess)
        cohort = Cohort(self.truth[rows] > 0, None, *self.weighting(rows))
        return Experience(self.truth[rows], self.exposure[rows], predictions.guess[rows].clip(LEAST_RATE), cohort)

    def scores(self, predictions: Predictions, rows: Rows = ALL) -> RateScores:
        counted = np.zeros_like(self.known)
        counted[rows] = self.known[rows]
        guesses, answers = (self.experience(predictions, counted & among) for among in (True, predictions.answered))
        fit, fit_answered = (
            RateFit(each.deviance_explained(self.power), each.gini(), each.actual_over_expected())
            for each in (guesses, answers)
        )
        answered = self.share(predictions.answered, counted)
        tenths = tuple(guesses.tenths()) if len(guesses.rate) else ()
        return RateScores(int(counted.sum()), answered, str(self.question.loss), fit, fit_answered, tenths)

    def marks(self, concluded: Any) -> Mask:
        return self.known

    @staticmethod
    def tally(cases: int, total: float) -> Tally:
        """Only the cases, since the error of a single count says nothing of its rate."""
        return Tally(cases)

    def losses(self, predictions: Predictions) -> Floats:
        scored = self.known & np.isfinite(predictions.guess)
        losses = np.full(len(scored), np.nan)
        losses[scored] = self.experience(predictions, scored).deviances(self.power)
        return losses

    @property
    def subject(self) -> str:
        return " per unit of ".join(self.columns)

    def question_text(self) -> str:
        over = f" in {amount(self.exposure.sum())} of {self.question.exposure}" * bool(self.question.exposure)
        total = f"{self.column.name} adds up to {amount(self.truth.sum())}{over}"
        return f"{self.size_text}, whose {total}. Learned: the mean {self.subject}, by the {self.question.loss} loss."

    def learned_tables(self, predictions: Predictions) -> Iterator[Part]:
        yield Heading(f"By tenth, {self.subject} in the cases that were learned from")
        yield from (replace(each, title="") for each in self.scores(predictions).tables(predictions.output, EVERYTHING))

    def pictures(self, predictions: Predictions, scores: Scores, disclosure: Disclosure) -> Iterator[Picture]:
        assert isinstance(scores, RateScores)
        groups = [
            Spread(each.expected, each.actual, each.expected * (ratio.value - ratio.interval[0]))
            for each in scores.shown_tenths(disclosure)
            if (ratio := each.actual_over_expected)
        ]
        if groups:
            svg = prediction_plot(self.subject, groups, np.zeros(0), np.zeros(0), "A tenth, with its margin of error")
            yield Picture("Predicted against actual", svg, "Above the line, the rules predict too little.")

    def ranking_change(self, old: Predictions, new: Predictions, rows: Mask) -> Figure | None:
        rows = rows & np.isfinite(old.guess) & np.isfinite(new.guess)
        before, after = self.experience(old, rows), self.experience(new, rows)
        if not after.actual.any():
            return None
        (was, moved_was), (now, moved_now) = before.gini_with_influence(), after.gini_with_influence()
        change = Estimate.normal(now - was, after.cohort.standard_error(moved_now - moved_was))
        return Figure("Gini coefficient", change, decimals(3))

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterator[Comparison]:
        """A rate is held to what it says, in the cases that it answers: their total, and how far it ranks them."""
        cases = self.experience(predictions, predictions.answered)
        if not (rate_design(predictions.output) and (ratio := cases.actual_over_expected())):
            return
        name = predictions.output.name
        inflation = sqrt(1 + self.patients_in(self.known) / recorded.cases) if recorded.cases else 1
        expected = cases.per_unit(cases.expected)
        if ratio.value:
            p_value = normal_tail(log(ratio.value), log(ratio.interval[1] / ratio.value) / Z_95 * inflation)
        else:
            p_value = exp(-float(cases.expected.sum())) if self.power == 1 else 1.0
        is_off = not 1 / LEAST_RATIO < ratio.value < LEAST_RATIO
        yield Comparison("outcome", name, LEVEL, expected, expected * ratio.value, p_value, is_off, False)
        promised, found = replace(cases, actual=cases.expected).gini(), cases.gini()
        if promised and found and np.count_nonzero(cases.actual) >= FEWEST_EVENTS:
            p_value = normal_tail(found.value - promised.value, (found.interval[1] - found.value) / Z_95 * inflation)
            has_fallen = found.value <= promised.value - LEAST_GINI_FALL
            yield Comparison("risk", name, "Gini coefficient", promised.value, found.value, p_value, has_fallen, False)


def _amounts(column: pl.Series) -> Floats:
    """A column as floats, with NaN for a cell that is no finite number. One below 0 is refused."""
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    if negative := int(np.sum(numbers < 0)):
        raise DataError(
            f"{column.name!r} is below 0 in {plural(negative, 'row')}, as no count, exposure or amount that points "
            "multiply can be. Mend those rows, or leave them out."
        )
    return np.where(np.isfinite(numbers), numbers, np.nan)
