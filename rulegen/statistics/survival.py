"""The risk of an event by a given time, where some cases were last seen before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rulegen.statistics.cohort import Cohort, Floats, Mask, distinct
from rulegen.statistics.estimates import Z_95, Estimate, Share, t_95, wilson

ROUNDING = 1e-9  # of a sum of weights, from which those of late entries were taken away


@dataclass(frozen=True)
class Attrition:
    """For each distinct time: the weight at risk, the share of it that then had an event of any kind, and the chance
    of having had none before.
    """

    at_risk: Floats
    hazard: Floats
    survival: Floats

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        weight = None if cohort.weight is None else cohort.weights
        ending = np.bincount(cohort.timeline[1], cohort.ended if weight is None else weight * cohort.ended)
        at_risk = np.maximum(cohort.at_risk(weight), ending)
        if cohort.entry is not None:
            # Those who enter later prove that some survive, so a risk set that dies out is given one survivor.
            dies_out = np.append(ending[:-1] > (1 - ROUNDING) * at_risk[:-1], False)
            at_risk += dies_out * at_risk / cohort.at_risk()
        at_risk[at_risk == 0] = ROUNDING
        hazard = ending / at_risk
        return cls(at_risk, hazard, np.append(1, np.cumprod(1 - hazard))[:-1])

    @property
    def observed(self) -> Floats:
        """For each time, a multiple of the chance of having entered by then, and not yet been lost."""
        return self.at_risk / np.maximum(self.survival, ROUNDING)


@dataclass(frozen=True)
class IncidenceCurve:
    """For each distinct `time`, in order: the risk of the event up to and including it, its 95% interval, and the rows
    at risk then. It `is_complete` if no case is left free of every event.
    """

    time: Floats
    risk: Floats
    low: Floats
    high: Floats
    at_risk: NDArray[np.intp]
    is_complete: bool
    cohort: Cohort

    def risk_by(self, horizon: float) -> Estimate | None:
        """`None` past the end of the follow-up, unless the curve is complete, and where no outcome by then is known."""
        if not len(self.time) or (horizon > self.time[-1] and not self.is_complete):
            return None
        if self.cohort.entry is not None and not at_horizon(self.cohort, horizon)[0].any():
            return None
        last = int(np.searchsorted(self.time, horizon, "right")) - 1
        if last < 0:
            return Estimate(0.0, wilson(0, self.followed_to(horizon)))
        return Estimate(float(self.risk[last]), (float(self.low[last]), float(self.high[last])))

    def followed_to(self, time: float) -> int:
        """The number at risk at any time. At 0, it is those who were followed from the start."""
        return int(_at_risk_at(self.cohort, time).sum())


def _at_risk_at(cohort: Cohort, time: float) -> Mask:
    assert cohort.time is not None
    entered = True if cohort.entry is None else (cohort.entry < time) | (cohort.entry == 0)
    return (cohort.time >= time) & entered


def incidence_curve(cohort: Cohort) -> IncidenceCurve:
    """The Aalen-Johansen estimate, which is Kaplan and Meier's where nothing competes.

    The interval is on the log-log scale. That has no width at a risk of 0 or 1, where Wilson's is given instead.
    """
    times, moment = cohort.timeline
    attrition = Attrition.of(cohort)
    hazard = among_spared = attrition.hazard
    if cohort.competing is not None:
        hazard = np.bincount(moment, cohort.weights * cohort.event) / attrition.at_risk
        competed = np.append(0, np.cumsum(attrition.survival * (attrition.hazard - hazard)))[:-1]
        among_spared = hazard * (attrition.survival / (attrition.survival + competed))
    spared = np.cumprod(1 - among_spared, dtype=float)
    rows = cohort.at_risk()
    effective = _effective_at_risk(cohort, rows, hazard)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(_variance(spared, hazard, attrition, effective))
        stretch = np.exp(np.minimum(Z_95 * error / spared / -np.log(spared), 700))
        low, high = 1 - spared ** (1 / stretch), 1 - spared**stretch
    unproved = Z_95**2 / (effective + Z_95**2)
    low = np.where(spared == 1, 0, np.where(spared == 0, 1 - unproved.min(initial=1), low))
    high = np.where(spared == 1, unproved, np.where(spared == 0, 1, high))
    return IncidenceCurve(times, 1 - spared, low, high, rows.astype(np.intp), 1 in attrition.hazard, cohort)


def _effective_at_risk(cohort: Cohort, rows: Floats, hazard: Floats) -> Floats:
    """[moment]: how many independent cases the `rows` at risk are worth (Kish, 1965).

    A patient's rows are worth fewer as they are more alike, but intervals follow one another, and so share nothing.
    """
    if cohort.weight is None and cohort.group is None:
        return rows
    weight = of_patient = cohort.weights
    if cohort.group is not None:
        first = cohort.first_interval
        beginning = np.bincount(cohort.group, weight * (first == np.arange(len(cohort))))
        others = beginning[cohort.group] - weight[first]
        of_patient = weight + others * (_likeness(cohort, hazard) if others.any() else 0)
    squared = cohort.at_risk(weight * of_patient)
    return np.divide(cohort.at_risk(weight) ** 2, squared, out=np.ones(len(rows)), where=squared > 0).clip(1)


def _likeness(cohort: Cohort, hazard: Floats) -> float:
    """The correlation between a patient's follow-ups in their events less those expected, from 0 to 1."""
    assert cohort.group is not None
    accrued = np.append(0, hazard.cumsum())
    expected = accrued[cohort.timeline[1] + 1] - (0 if cohort.entry is None else accrued[cohort.first_moment])
    first, follow_up = distinct(cohort.first_interval)
    residual = np.bincount(follow_up, cohort.event - expected)
    patient = cohort.group[first]
    others = np.bincount(patient)[patient] - 1
    together = residual @ (np.bincount(patient, residual)[patient] - residual)
    at_most = np.square(residual) @ others
    patients = len(np.unique(patient))
    if patients < 2 or not at_most > 0:
        return 1.0
    # The design effect is widened as Student's t would be, since few patients show their likeness poorly.
    alone = np.square(residual).sum()
    spread = (alone + together) * patients / (patients - 1) * (t_95(patients - 1) / Z_95) ** 2
    return float(np.clip((spread - alone) / at_most, 0, 1))


def _variance(spared: Floats, hazard: Floats, attrition: Attrition, cases: Floats) -> Floats:
    """[moment]: that of the risk, by the delta method. Where nothing competes it is Greenwood's.

    Each earlier moment adds a quadratic in the risk that has accrued since, so the sums are kept by power.
    """
    square = np.where(attrition.hazard < 1, attrition.hazard / (1 - attrition.hazard), 0) / cases
    linear = attrition.survival * hazard / cases
    constant = attrition.survival * (1 - hazard) * linear
    variance = spared**2 * square.cumsum() + 2 * spared * (linear - square * spared).cumsum()
    variance += (square * spared**2 - 2 * linear * spared + constant).cumsum()
    return np.asarray(variance.clip(0))


def observed_risk(cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """The share with the event or, with follow-up times, its cumulative incidence by the horizon."""
    if cohort.time is not None:
        assert horizon is not None
        return incidence_curve(cohort).risk_by(horizon)
    share = Share.marked(cohort.event, cohort.weight, cohort.group)
    return None if share.value is None else Estimate(share.value, share.interval)


def at_horizon(cohort: Cohort, horizon: float | None) -> tuple[Mask, Cohort]:
    """The rows whose outcome by the horizon is known, and those rows as a cohort with no times.

    They stand in for the rows that were lost earlier or entered later, each weighted by the inverse of its chance of
    having been observed (Graf and others, 1999). Any statistic of a plain event then holds for the horizon.
    After a competing event, the event is known not to happen. A patient's intervals are stood for by the first, so
    that an outcome is set against what was known at entry.
    """
    if cohort.time is None:
        return np.ones(len(cohort), bool), cohort
    assert horizon is not None
    times, moment = cohort.timeline
    attrition = Attrition.of(cohort)
    ended = cohort.ended & (cohort.time <= horizon)
    surviving = _at_risk_at(cohort, horizon) & ~ended
    survival = np.prod(1 - attrition.hazard[times <= horizon])
    weight = cohort.weights
    weight *= np.where(ended, 1 / attrition.observed[moment], survival / (weight[surviving].sum() or 1))
    known = ended | surviving
    outcomes = Cohort(cohort.seen_by(horizon), None, weight, cohort.group)
    if cohort.entry is None:
        return known, outcomes[known]
    last = np.full(len(cohort), -1)
    last[cohort.first_interval[known]] = np.flatnonzero(known)
    return last >= 0, outcomes[last[last >= 0]]
