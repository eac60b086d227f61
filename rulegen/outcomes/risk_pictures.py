"""The pictures of a risk, pooled so that no mark rests on too few cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen import statistics
from rulegen.advice.events import time_unit
from rulegen.model import Output, Risk
from rulegen.outcomes.risk_scores import STEADY_GROUP, RiskScores, level_text, observed_name
from rulegen.report.canvas import Axis
from rulegen.report.charts import RiskCurve, calibration_plot, decision_plot, roc_plot, survival_plot
from rulegen.report.parts import Disclosure, Note, Picture
from rulegen.statistics import Cohort, CutScores, Floats, Mask
from rulegen.statistics.bands import band_of, band_starts, runs_of
from rulegen.statistics.cohort import Positions

CURVE_POINTS = 100


@dataclass(frozen=True)
class RiskPictures:
    """The pictures count a case with no answer by its guess, as the figures beside them do."""

    cohort: Cohort
    score: Floats
    risk: Floats | None
    against: Risk
    scale: Output
    disclosure: Disclosure

    def all(self, scores: RiskScores) -> Iterator[Picture | Note]:
        if not len(self.cohort) or scores.observed is None or self._rarer_outcomes < self.disclosure.least:
            yield Note("There are too few cases with the event, or too few without it, to draw any curve.")
            return
        yield self._roc(scores.chosen)
        if self.risk is not None:
            yield self._calibration(self.risk)
            yield self._decision(self.risk)
        if self.cohort.time is not None and self.against.horizon is not None:
            yield self._survival(self.cohort.time, self.against.horizon)

    @cached_property
    def _by_horizon(self) -> tuple[Mask, Cohort]:
        return statistics.at_horizon(self.cohort, self.against.horizon)

    @property
    def _rarer_outcomes(self) -> int:
        events = self._by_horizon[1].event
        return min(int(events.sum()), int((~events).sum()))

    @cached_property
    def _fine_bands(self) -> Positions:
        """The band of each case whose outcome by the horizon is known."""
        score = self.score[self._by_horizon[0]]
        return band_of(score, band_starts(score, CURVE_POINTS, CURVE_POINTS, self.disclosure.least))

    def _roc(self, cut: CutScores | None) -> Picture:
        false_positives, sensitivities, _ = statistics.roc_curve(self._fine_bands.astype(float), self._by_horizon[1])
        point = None
        if (
            cut
            and min(cut.positive_predictive_value.cases, cut.negative_predictive_value.cases) >= self.disclosure.least
        ):
            point = cut.specificity.rest.value or 0, cut.sensitivity.value or 0
        caption = "The nearer to the top left corner, the better the rules tell apart those who have the event."
        return Picture("ROC curve", roc_plot(false_positives, sensitivities, point), caption)

    def _calibration(self, risk: Floats) -> Picture:
        svg = banded_calibration(self.score, self.cohort, risk, self.against.horizon, self.disclosure)
        return Picture("Calibration", svg, "Above the line, the predicted risks are too low; below it, too high.")

    def _decision(self, risk: Floats) -> Picture:
        known, outcomes = self._by_horizon
        band = self._fine_bands
        pooled = (np.bincount(band, risk[known]) / np.bincount(band))[band]
        highest = min(max(1.2 * float(np.quantile(pooled, 0.98)), 0.05), 0.95)
        curve = statistics.decision_curve(pooled, outcomes, np.linspace(0, highest, CURVE_POINTS))
        caption = "The rules help where their line is the highest: more events caught, after allowing for false alarms."
        return Picture("Decision curve", decision_plot(curve), caption)

    def _survival(self, times: Floats, horizon: float) -> Picture:
        least = self.disclosure.least
        starts = band_starts(self.score, 6, 4, max(least, min(STEADY_GROUP // 3, len(times))))
        band = band_of(self.score, starts)
        longest = float(np.sort(times)[-max(least, len(times) // 50)])
        title = self.against.time or ""
        axis = Axis.between(self.against.unit or time_unit(title) or title, 0, float(f"{longest:.2g}") or 1)
        members = [np.flatnonzero(band == place) for place in range(len(starts))]
        curves = [
            risk_curve(self._band_name(members, place), self.cohort[rows], axis, horizon, self.disclosure)
            for place, rows in enumerate(members)
        ]
        caption = "The dotted upright marks the time by which the risks are given, and each dot is the risk by then."
        if not self.disclosure.with_cases:
            caption += " Events are pooled in fives, so the curves are smoothed, and a group with fewer has none."
        title = f"{observed_name(self.cohort)} curves"
        svg = survival_plot(title, curves[::-1], axis, horizon)
        return Picture(f"{title}, by {self.scale.name}", svg, caption, is_wide=True)

    def _band_name(self, members: list[Positions], place: int) -> str:
        inside = self.score[members[place]]
        low, high = (level_text(float(end), self.scale, self.disclosure) for end in (inside.min(), inside.max()))
        if low == high:
            return low
        if len(members) == 1:
            return "all cases"
        if place == 0:  # the ends are some one patient's
            return f"up to {high}"
        return f"{low} or more" if place == len(members) - 1 else f"{low} to {high}"


def banded_calibration(
    score: Floats, cohort: Cohort, risk: Floats, horizon: float | None, disclosure: Disclosure
) -> str:
    """A plot of observed against predicted risk, in bands of the score that are large enough to show."""
    least = max(disclosure.least, min(STEADY_GROUP, len(risk) // 8))
    band = band_of(score, band_starts(score, 12, 10, least)).astype(float)
    return calibration_plot(statistics.risk_groups(band, cohort, risk, horizon))


def risk_curve(label: str, cohort: Cohort, time: Axis, horizon: float, disclosure: Disclosure) -> RiskCurve:
    """A group's risk while enough cases are followed, with a point at the horizon and whenever enough events gather."""
    assert cohort.time is not None
    least = disclosure.least
    curve = statistics.incidence_curve(cohort)
    times = np.union1d(np.linspace(0, time.high, 2 * CURVE_POINTS + 1), min(horizon, time.high))
    times = times[np.append(curve.at_risk, 0)[np.searchsorted(curve.time, times)] >= least]
    events = np.diff(np.searchsorted(np.sort(cohort.time[cohort.event]), times, "right"), prepend=0)
    risks = np.append(0, curve.risk)[np.searchsorted(curve.time, times, "right")]
    at_horizon = float(risks[times == horizon][0]) if horizon in times else None
    if not disclosure.with_cases:
        points = _pooled_points(events, int((times <= horizon).sum()), least)
        times, risks = times[points], risks[points]
    followed = (curve.followed_to(tick) for tick, _ in time.ticks)
    at_risk = [f"<{least}" if 0 < number < least else f"{number:,}" for number in followed]
    return RiskCurve(label, times, risks, at_risk, at_horizon)


def _pooled_points(events: Positions, by_horizon: int, least: int) -> list[int]:
    """The places that end runs of enough events, up to the horizon and then after it. A few events end the line."""
    points: list[int] = []
    for start, own in (0, events[:by_horizon]), (by_horizon, events[by_horizon:]):
        if not len(own) or 0 < own.sum() < least:
            break
        points += [start + run.stop - 1 for run in runs_of(own.tolist(), least)] or [start + len(own) - 1]
    return points
