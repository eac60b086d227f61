"""Time to an event: rules conclude a hazard ratio, and lose the Poisson form of Cox's likelihood.

A row's exposure is the cumulative baseline hazard at the end of its follow-up. Given the exposures, proportional
hazards are a Poisson regression of the events (Laird and Olivier, 1981; LeBlanc and Crowley, 1992).
"""

from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from rulegen import model
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.base import ALL, Rows
from rulegen.learning.objectives.curves import Curve, SurvivalCurve
from rulegen.learning.objectives.losses import PoissonLoss, exposure_of
from rulegen.learning.objectives.risk import Risk, pooled_by_score, short_slope
from rulegen.learning.objectives.row_losses import POISSON_LOSS, Deviances, RowLosses, weighted_means
from rulegen.learning.objectives.targets import TreeTargets
from rulegen.learning.tuning import SURVIVAL_LIST_PENALTY
from rulegen.model import Output
from rulegen.model.text import number_text

LEAST_EXPOSURE = 0.05  # of the mean, added for a tree, which would otherwise chase each of the earliest events
MOST_ALTERNATIONS = 40  # between the baseline and the slope, which converge to Cox's estimate
LEAST_EVENTS = 0.5  # counted by a horizon, so that no risk is 0
MOST_HAZARD = 20.0  # cumulative, so that no risk is 1
READABLE_HAZARD = 1e-5, 5.0  # at a score of 0; outside these, the formula is centred on a usual score


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Risk):
    """`raw` is a log hazard ratio. The first of the `horizons` is that of the main risk, and of any cut."""

    loss = PoissonLoss()
    usual_list_penalty = SURVIVAL_LIST_PENALTY
    usual_sum_penalty = 0.175  # which gives scores as long as those of a plain risk

    time: str
    horizons: tuple[float, ...]

    @property
    def loss_name(self) -> str:
        return "Poisson loss"

    def with_exposure(self, data: Dataset) -> Dataset:
        """By the Nelson-Aalen estimate."""
        baseline = Baseline(data)
        return replace(data, exposure=baseline.exposure(np.ones(len(data))))

    def losses(self, data: Dataset, predicted: Array | float, rows: Rows = ALL) -> Array:
        ratio = np.maximum(predicted, TINY)
        return np.asarray(data.weight[rows] * (exposure_of(data)[rows] * ratio - data.outcome[rows] * np.log(ratio)))

    def best_constants(self, data: Dataset, group: Array, count: int, rows: Rows = ALL) -> Array:
        exposure = exposure_of(data)[rows]
        return weighted_means(group, count, data.outcome[rows] / exposure, data.weight[rows] * exposure)

    def row_losses(self, data: Dataset, soft_labels: Array, weight: Array) -> RowLosses:
        soft = replace(data, outcome=soft_labels[:, 0], weight=weight)
        ratios = soft.outcome / exposure_of(data)
        return Deviances(ratios, weight * exposure_of(data), POISSON_LOSS, least=self.losses(soft, ratios))

    def tree_targets(self, data: Dataset) -> TreeTargets:
        """The weighted mean of a node is its hazard ratio."""
        exposure = exposure_of(data) + LEAST_EXPOSURE * exposure_of(data).mean()
        return TreeTargets.of_numbers(data.outcome / exposure, data.weight * exposure / exposure.mean())

    def risks_of_values(self, data: Dataset, values: Array, overall: float) -> Array:
        return np.asarray(1 - (1 - overall) ** values)

    def events(self, data: Dataset) -> float:
        return float(data.weight @ data.outcome)

    @property
    def horizon(self) -> float:
        return self.horizons[0]

    @property
    def risk_outputs(self) -> tuple[Output, ...]:
        names = [self.risk_name, *(f"{self.risk_name}_{number_text(each)}" for each in self.horizons[1:])]
        risks = (model.Risk(self.target, self.event, self.time, horizon) for horizon in self.horizons)
        return tuple(Output(name, "number", risk=risk) for name, risk in zip(names, risks, strict=True))

    def curves(self, data: Dataset, score: Array, shrinkage: float = 1.0) -> list[Curve]:
        """Cox's slope, shrunk by a factor, with Breslow's baseline at each horizon. One slope keeps them in order."""
        baseline = Baseline(data)
        usual = float(np.round(np.median(score)))
        slope = 0.0
        for _ in range(MOST_ALTERNATIONS):
            exposure = baseline.exposure(np.exp(slope * (score - usual)))
            scores, pooled = pooled_by_score(replace(data, exposure=exposure), score)
            slope, previous = self.slope(pooled, scores), slope
            if abs(slope - previous) <= 1e-3 * abs(slope):
                break
        slope = short_slope(shrinkage * slope, scores)
        hazards = baseline.hazards(np.exp(slope * (score - usual)), self.horizons)
        at_zero = np.log(hazards) - slope * usual
        centre = 0.0 if log(READABLE_HAZARD[0]) < at_zero.min() and at_zero.max() < log(READABLE_HAZARD[1]) else usual
        ratio = exp(slope * (centre - usual))
        return [SurvivalCurve.of_hazard(min(hazard * ratio, MOST_HAZARD), slope, centre) for hazard in hazards]


class Baseline:
    """Breslow's estimate of the cumulative baseline hazard, given each row's hazard ratio. Ties share one risk set."""

    def __init__(self, data: Dataset) -> None:
        assert data.follow_up is not None
        self._weight = data.weight
        self._times, self._moment = np.unique(data.follow_up, return_inverse=True)
        self._events = np.bincount(self._moment, data.weight * data.outcome)

    def _at_risk(self, ratios: Array) -> Array:
        return np.cumsum(np.bincount(self._moment, self._weight * ratios)[::-1])[::-1]

    def exposure(self, ratios: Array) -> Array:
        """[row]: the hazard by the end of its follow-up."""
        return np.asarray(np.cumsum(self._events / self._at_risk(ratios))[self._moment] + TINY)

    def hazards(self, ratios: Array, horizons: tuple[float, ...]) -> Array:
        at_risk = self._at_risk(ratios)
        by_time = np.append(0, np.cumsum(self._events / at_risk))
        return np.asarray(by_time[np.searchsorted(self._times, horizons, "right")].clip(LEAST_EVENTS / at_risk[0]))
