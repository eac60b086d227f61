"""Proportional hazards: Cox's model or, where events compete, that of Fine and Gray (1999)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rulegen.statistics.cohort import Cohort, Floats, Positions, distinct
from rulegen.statistics.survival import Attrition

MOST_TIE_STEPS = 100  # more events at one time leave in this many equal parts, which changes only the fifth figure


class RiskSets:
    """The rows that could have had each event up to a horizon. A `ratio` is each row's hazard ratio.

    A row that ended in a competing event stays in them, weighted by its chance of still being observed (Geskus, 2011).
    Tied events leave their risk set a share at a time, in one step for each (Efron, 1977).
    A condensed cohort needs the `ties` of the rows that it stands for.
    """

    def __init__(self, cohort: Cohort, horizon: float | None = None, ties: Positions | None = None) -> None:
        self._cohort = cohort
        self.times, self._moment = cohort.timeline
        self._weight = cohort.weights
        self._event = cohort.seen_by(horizon)
        self._observed = None if cohort.competing is None else Attrition.of(cohort).observed
        events = np.bincount(self._moment, self._weight * self._event)
        ties = np.where(events > 0, tied_events(cohort) if ties is None else ties, 0)
        steps = np.minimum(ties, MOST_TIE_STEPS)
        self._at = at = np.repeat(np.arange(len(steps)), steps)  # [step]: its moment
        place = np.arange(len(at)) - (steps.cumsum() - steps)[at]
        self._gone = (place + 0.5) / steps[at] - 0.5 / ties[at]  # [step]: the share of the tied that has left
        self._events = events[at] / steps[at]  # [step]

    def baseline(self, ratio: Floats, horizons: ArrayLike) -> Floats:
        """The cumulative hazard by each horizon, for a ratio of 1."""
        cumulative = np.append(0, np.cumsum(self._events / self._sums(ratio)))
        return np.asarray(cumulative[np.searchsorted(self.times[self._at], np.asarray(horizons), "right")])

    def exposure(self, ratio: Floats) -> Floats:
        """[row]: the baseline hazard that it was exposed to."""
        return np.maximum(self._accrued(self._events / self._sums(ratio)), 0)

    def likelihood(self, predictor: Floats, slope: float) -> tuple[float, Floats, float]:
        """The log partial likelihood of a slope, each row's share of its gradient, and the information."""
        ratio = np.exp(slope * predictor)
        total = self._sums(ratio)
        mean = self._sums(ratio * predictor) / total
        variance = self._sums(ratio * predictor**2) / total - mean**2
        hazard = self._events / total
        events = self._by_moment(self._events)
        usual = self._by_moment(self._events * mean) / np.where(events > 0, events, 1)
        seen = self._event * (predictor - usual[self._moment])
        expected = ratio * (predictor * self._accrued(hazard) - self._accrued(hazard * mean))
        fit = slope * (self._weight * self._event * predictor).sum() - (self._events * np.log(total)).sum()
        return float(fit), self._weight * (seen - expected), float((self._events * variance).sum())

    def _sums(self, values: Floats) -> Floats:
        """[step]: the weighted sum of the rows' values over its risk set."""
        values = self._weight * values
        sums = self._cohort.at_risk(values)
        if self._observed is not None:
            assert self._cohort.competing is not None
            staying = np.bincount(self._moment, values * self._cohort.competing) / self._observed
            sums[1:] += self._observed[1:] * staying.cumsum()[:-1]
        tied = np.bincount(self._moment, values * self._event)
        return np.asarray(sums[self._at] - self._gone * tied[self._at])

    def _accrued(self, amounts: Floats) -> Floats:
        """[row]: the sum of the steps' amounts, each by the share that the row had in its risk set."""
        by_moment = self._by_moment(amounts)
        before = np.append(0, by_moment.cumsum())
        accrued = before[1:][self._moment] - self._event * self._by_moment(amounts * self._gone)[self._moment]
        if self._cohort.entry is not None:
            accrued -= before[self._cohort.first_moment]
        if self._observed is not None:
            later = np.append((by_moment * self._observed)[:0:-1].cumsum()[::-1], 0)
            accrued += self._cohort.competing * (later / self._observed)[self._moment]
        return np.asarray(accrued)

    def _by_moment(self, amounts: Floats) -> Floats:
        return np.bincount(self._at, amounts, len(self.times)).astype(float)


def tied_events(cohort: Cohort) -> Positions:
    """[moment]: how many patients had the event then."""
    times, moment = cohort.timeline
    moment = moment[cohort.event]
    if cohort.group is not None:
        moment = moment[distinct(cohort.group[cohort.event].astype(np.intp) * len(times) + moment)[0]]
    return np.bincount(moment, minlength=len(times))


def coverage(cohort: Cohort, groups: Sequence[Positions], ratio: Floats, horizon: float | None) -> Floats:
    """[group]: the share of the baseline hazard up to the horizon that fell while any of its rows was at risk.

    With late entry, a group's own curve misses the rest: nobody starts in a state that takes a year to reach.
    """
    if cohort.entry is None or not cohort.weights[cohort.seen_by(horizon)].any():
        return np.ones(len(groups))
    risk_sets = RiskSets(cohort, horizon)
    hazard = np.diff(risk_sets.baseline(ratio, risk_sets.times), prepend=0)
    at_risk = (cohort.at_risk(np.bincount(rows, minlength=len(cohort)).astype(float)) for rows in groups)
    return np.array([hazard[each > 0].sum() / hazard.sum() for each in at_risk])
