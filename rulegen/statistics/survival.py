"""The risk of an event by a given time, where some cases were last seen before it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulegen.statistics.cohort import Cohort, Floats, Mask
from rulegen.statistics.estimates import Z_95, Estimate, Share, wilson


@dataclass(frozen=True)
class KaplanMeier:
    """Each array has an entry for each distinct time, in order: the risk of the event up to and including that time,
    its 95% interval, and the rows still followed then.
    """

    time: Floats
    risk: Floats
    low: Floats
    high: Floats
    at_risk: NDArray[np.intp]

    def risk_by(self, horizon: float) -> Estimate | None:
        """`None` past the end of the follow-up, unless every case has had the event by then."""
        if not len(self.time) or (horizon > self.time[-1] and self.risk[-1] < 1):
            return None
        last = int(np.searchsorted(self.time, horizon, "right")) - 1
        if last < 0:
            return Estimate(0.0, wilson(0, int(self.at_risk[0])))
        return Estimate(float(self.risk[last]), (float(self.low[last]), float(self.high[last])))

    def followed_to(self, time: float) -> int:
        """The number at risk at any time."""
        return int(np.append(self.at_risk, 0)[np.searchsorted(self.time, time)])


def kaplan_meier(cohort: Cohort) -> KaplanMeier:
    """The product-limit estimate, with Greenwood's variance on the log-log scale.

    That has no width at a risk of 0 or 1, where Wilson's interval is given instead.
    """
    times, moment = cohort.timeline
    ending = cohort.totals(moment, len(times))
    rows, weight, squared = ending[::-1].cumsum(axis=0)[::-1].T
    hazard = cohort.totals(moment * 2 + cohort.event, 2 * len(times))[1::2, 1] / weight
    effective = weight**2 / squared
    survival = np.cumprod(1 - hazard)
    with np.errstate(divide="ignore", invalid="ignore"):
        greenwood = np.cumsum(hazard / (1 - hazard) / effective)
        stretch = np.exp(Z_95 * np.sqrt(greenwood) / -np.log(survival))
        low, high = 1 - survival ** (1 / stretch), 1 - survival**stretch
    unproved = Z_95**2 / (effective + Z_95**2)
    low = np.where(survival == 0, 1 - unproved[:1], low)
    high = np.where(survival == 1, unproved, np.where(survival == 0, 1, high))
    return KaplanMeier(times, 1 - survival, low, high, rows.astype(np.intp))


def observed_risk(cohort: Cohort, horizon: float | None = None) -> Estimate | None:
    """The share with the event or, with follow-up times, the Kaplan-Meier risk by the horizon."""
    if cohort.time is not None:
        assert horizon is not None
        return kaplan_meier(cohort).risk_by(horizon)
    by_outcome = cohort.totals(cohort.event, 2)
    share = Share.of(by_outcome[1], by_outcome.sum(axis=0))
    return None if share.value is None else Estimate(share.value, share.interval)


def at_horizon(cohort: Cohort, horizon: float | None) -> tuple[Mask, Cohort]:
    """The rows whose outcome by the horizon is known, and those rows as a cohort with no times.

    They stand in for the rows that were lost earlier, each weighted by the inverse of its chance of having been
    followed so long (Graf and others, 1999). Any statistic of a plain event then holds for the horizon.
    """
    if cohort.time is None:
        return np.ones(len(cohort), bool), cohort
    assert horizon is not None
    times, moment = cohort.timeline
    weight = cohort.weights
    lost = np.bincount(moment, weight * ~cohort.event)
    later = np.append(np.bincount(moment, weight)[:0:-1].cumsum()[::-1], 0)
    staying = np.divide(later, later + lost, out=np.ones(len(lost)), where=lost > 0)
    followed = np.append(1, staying.cumprod())[np.minimum(moment, np.searchsorted(times, horizon))]
    event = cohort.seen_by(horizon)
    known = event | (cohort.time >= horizon)
    return known, Cohort(event, None, weight / followed, cohort.group)[known]
