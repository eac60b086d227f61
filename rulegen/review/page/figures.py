"""The cases behind each picture of a risk or a number, pooled so that no mark rests on too few."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen import statistics
from rulegen.advice.events import time_unit
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.trial import ScoredOutput, ScoredRisk
from rulegen.evaluation.wording import score_text
from rulegen.model import Output
from rulegen.report.axes import Axis
from rulegen.report.canvas import Svg
from rulegen.report.charts import (
    RiskCurve,
    Spread,
    calibration_plot,
    decision_plot,
    prediction_plot,
    roc_plot,
    survival_plot,
)
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Cohort, CutScores, Estimate, Floats, Mask, Share
from rulegen.statistics.cohort import bands

CURVE_POINTS = 100
STEADY_GROUP = 30  # cases, where there are enough: in a smaller group the observed risk is mostly noise
MOST_DOTS = 600


def band_starts(score: Floats, most: int, pooled: int, least: int) -> Floats:
    """The lowest score of each of `statistics.bands`, where a band of under `least` cases joins its neighbour."""
    lows = np.array([low for low, _ in bands(score, most, pooled)])
    sizes = np.diff(np.searchsorted(np.sort(score), lows), append=len(score))
    return lows[[run.start for run in runs_of(sizes.tolist(), least)]]


def band_of(score: Floats, starts: Floats) -> NDArray[np.intp]:
    return np.searchsorted(starts, score, "right") - 1


def runs_of(sizes: list[int], least: int) -> list[range]:
    """Neighbouring positions, joined until each run holds at least `least`. What is left over joins the last."""
    runs: list[range] = []
    start = held = 0
    for end, size in enumerate(sizes, 1):
        held += size
        if held >= least:
            runs.append(range(start, end))
            start = end
            held = 0
    return [*runs[:-1], range(runs[-1].start, len(sizes))] if runs else []


class RiskSubgroup(NamedTuple):
    """The few of a risk's figures that are given by subgroup. The others would make each edit wait."""

    cases: int
    answered: Share
    events: int
    observed: Estimate | None = None
    concordance: Estimate | None = None
    observed_over_expected: Estimate | None = None

    @classmethod
    def of(cls, outcome: ScoredRisk, rows: Mask) -> "RiskSubgroup":
        cohort = outcome.cohort[rows]
        by_answer = cohort.totals(outcome.answered[rows], 2)
        counted = cls(len(cohort), Share.of(by_answer[1], by_answer.sum(axis=0)), int(cohort.event.sum()))
        guessed = np.flatnonzero(rows & np.isfinite(outcome.guess))
        if not len(guessed):
            return counted
        cohort = outcome.cohort[guessed]
        guess = outcome.guess[guessed]
        ratio = None if outcome.risk is None else statistics.observed_over_expected(guess, cohort, outcome.horizon)
        return counted._replace(
            observed=statistics.observed_risk(cohort, outcome.horizon),
            concordance=statistics.concordance(guess, cohort),
            observed_over_expected=ratio,
        )


@dataclass(frozen=True)
class RiskFigures:
    """The pictures count a case with no answer by its guess, as the figures beside them do."""

    outcome: ScoredRisk
    scores: RiskScores
    privacy: Privacy

    @cached_property
    def _rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.outcome.known & np.isfinite(self.outcome.guess) & np.isfinite(self.outcome.score))

    @cached_property
    def _score(self) -> Floats:
        return self.outcome.score[self._rows]

    @cached_property
    def _cohort(self) -> Cohort:
        return self.outcome.cohort[self._rows]

    @cached_property
    def _by_horizon(self) -> tuple[Mask, Cohort]:
        return statistics.at_horizon(self._cohort, self.outcome.horizon)

    @cached_property
    def _fine_bands(self) -> NDArray[np.intp]:
        """The band of each case whose outcome by the horizon is known."""
        score = self._score[self._by_horizon[0]]
        return band_of(score, band_starts(score, CURVE_POINTS, CURVE_POINTS, self.privacy.least))

    @property
    def can_draw(self) -> bool:
        """There must be enough cases with the event, and enough without."""
        if not len(self._rows) or self.scores.observed is None:
            return False
        events = self._by_horizon[1].event
        return min(int(events.sum()), int((~events).sum())) >= self.privacy.least

    def roc(self) -> Svg:
        false_positives, sensitivities, _ = statistics.roc_curve(self._fine_bands.astype(float), self._by_horizon[1])
        cut = self.scores.chosen
        if (
            cut is None
            or min(cut.positive_predictive_value.cases, cut.negative_predictive_value.cases) < self.privacy.least
        ):
            return roc_plot(false_positives, sensitivities, None)
        return roc_plot(false_positives, sensitivities, (cut.specificity.rest.value or 0, cut.sensitivity.value or 0))

    def calibration(self) -> Svg | None:
        if self.outcome.risk is None:
            return None
        least = max(self.privacy.least, min(STEADY_GROUP, len(self._rows) // 8))
        band = band_of(self._score, band_starts(self._score, 12, 10, least)).astype(float)
        risk = self.outcome.risk[self._rows]
        return calibration_plot(statistics.risk_groups(band, self._cohort, risk, self.outcome.horizon))

    def decision(self) -> Svg | None:
        if self.outcome.risk is None:
            return None
        known, outcomes = self._by_horizon
        band = self._fine_bands
        means = np.bincount(band, self.outcome.risk[self._rows][known]) / np.bincount(band)
        risk = means[band]
        highest = min(max(1.2 * float(np.quantile(risk, 0.98)), 0.05), 0.95)
        return decision_plot(statistics.decision_curve(risk, outcomes, np.linspace(0, highest, CURVE_POINTS)))

    def survival(self) -> Svg | None:
        cohort = self._cohort
        if cohort.time is None or self.outcome.horizon is None:
            return None
        starts = band_starts(self._score, 6, 4, max(self.privacy.least, min(STEADY_GROUP // 3, len(cohort))))
        band = band_of(self._score, starts)
        longest = float(np.sort(cohort.time)[-max(self.privacy.least, len(cohort) // 50)])
        title = self.outcome.against.time or ""
        time = Axis.between(time_unit(title) or title, 0, float(f"{longest:.2g}") or 1)
        members = [np.flatnonzero(band == place) for place in range(len(starts))]
        curves = [self.risk_curve(self._band_name(members, at), cohort[rows], time) for at, rows in enumerate(members)]
        return survival_plot(curves[::-1], time, self.outcome.horizon)

    def risk_curve(self, label: str, cohort: Cohort, time: Axis) -> RiskCurve:
        """It lasts while enough cases are followed, and has a point each time that enough events have gathered."""
        assert cohort.time is not None
        least = self.privacy.least
        curve = statistics.kaplan_meier(cohort)
        times = np.linspace(0, time.high, 2 * CURVE_POINTS + 1)
        times = times[np.append(curve.at_risk, 0)[np.searchsorted(curve.time, times)] >= least]
        events = np.diff(np.searchsorted(np.sort(cohort.time[cohort.event]), times, "right"), prepend=0)
        if not self.privacy.with_cases:
            times = times[[run.stop - 1 for run in runs_of(events.tolist(), least)] or [-1]]
        risks = np.append(0, curve.risk)[np.searchsorted(curve.time, times, "right")]
        followed = (curve.followed_to(tick) for tick, _ in time.ticks)
        at_risk = [f"<{least}" if 0 < number < least else f"{number:,}" for number in followed]
        return RiskCurve(label, times, risks, at_risk)

    @cached_property
    def cuts(self) -> list[CutScores]:
        known, _ = self._by_horizon
        starts = band_starts(self._score[known], 50, 10, self.privacy.least)[1:].tolist()
        return statistics.cuts(self._score, self._cohort, starts, [None] * len(starts), self.outcome.horizon)

    def level(self, score: float) -> str:
        """A score as people know it: a band's name, a risk, or a number."""
        scale = self.outcome.trial.rulebase.declared[self.outcome.scale]
        assert isinstance(scale, Output)
        words = score_text(score, scale)
        return self.privacy.category(scale.name, words) if scale.categories else words

    def _band_name(self, members: list[NDArray[np.intp]], place: int) -> str:
        inside = self._score[members[place]]
        low, high = (self.level(float(end)) for end in (inside.min(), inside.max()))
        if low == high:
            return low
        if len(members) == 1:
            return "all cases"
        if place == 0:  # the ends are some one patient's
            return f"up to {high}"
        return f"{low} or more" if place == len(members) - 1 else f"{low} to {high}"


def predicted_against_actual(outcome: ScoredOutput, privacy: Privacy) -> Svg | None:
    """Each case is a dot only where the cases may be shown."""
    rows = np.flatnonzero(outcome.known & np.isfinite(outcome.guess))
    predicted = outcome.guess[rows]
    actual = outcome.truth[rows]
    if len(rows) < privacy.least or max(np.abs(predicted).max(), np.abs(actual).max()) > 1e100:
        return None
    least = max(privacy.least, min(STEADY_GROUP // 3, len(rows)))
    band = band_of(predicted, band_starts(predicted, 20, 10, least))
    members = (band == place for place in range(band.max() + 1))
    groups = [Spread(predicted[inside].mean(), actual[inside].mean(), actual[inside].std()) for inside in members]
    dots = slice(None, None, len(rows) // MOST_DOTS + 1) if privacy.with_cases else slice(0)
    return prediction_plot(outcome.output.name, groups, predicted[dots], actual[dots])
