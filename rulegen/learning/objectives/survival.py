"""Time to an event: rules conclude a hazard ratio, and lose the Poisson form of Cox's likelihood.

A row's exposure is the baseline hazard that accrued while it was at risk. Given the exposures, proportional
hazards are a Poisson regression of the events (Laird and Olivier, 1981; LeBlanc and Crowley, 1992).
Where events compete the hazard is Fine and Gray's, so that a risk is a cumulative incidence.
"""

from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.base import ALL, Rows
from rulegen.learning.objectives.curves import Curve, SurvivalCurve
from rulegen.learning.objectives.losses import PoissonLoss, exposure_of
from rulegen.learning.objectives.risk import RiskObjective, pooled_by_score, short_slope
from rulegen.learning.objectives.row_losses import POISSON_LOSS, Deviances, RowLosses, weighted_means
from rulegen.learning.objectives.targets import TreeTargets
from rulegen.learning.tuning import SURVIVAL_LIST_PENALTY
from rulegen.model import Output, Risk
from rulegen.model.text import number_text
from rulegen.statistics import Cohort, RiskSets

LEAST_EXPOSURE = 0.05  # of the mean, added for a tree, which would otherwise chase each of the earliest events
MOST_ALTERNATIONS = 40  # between the baseline and the slope, which converge to Cox's estimate
ROUGH_ROUNDS, ROUGH_BANDS, ROUGH_PRIOR = 20, 8, 10.0  # the prior is in events, and holds a band to its hazard so far
FEWEST_EARLY_EVENTS = 30  # by the horizon, for them to show a slope of their own
LEAST_EVENTS = 0.5  # counted by a horizon, so that no risk is 0
MOST_HAZARD = 20.0  # cumulative, so that no risk is 1
READABLE_HAZARD = 1e-5, 5.0  # at a score of 0; outside these, the formula is centred on a usual score


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(RiskObjective):
    """`raw` is a log hazard ratio. The first of the `horizons` is that of the main risk, and of any cut."""

    loss = PoissonLoss()
    loss_name = "Poisson loss"
    usual_list_penalty = SURVIVAL_LIST_PENALTY
    usual_sum_penalty = 0.175  # which gives scores as long as those of a plain risk

    time: str
    horizons: tuple[float, ...]

    def with_exposure(self, data: Dataset) -> Dataset:
        """The rows with their exposure to the baseline hazard, which with late entry is that of a rough model.

        Those who enter late, or have grown sicker, would otherwise have their hazard put down to the time.
        """
        risk_sets = RiskSets(self.cohort(data))
        exposure = risk_sets.exposure(np.ones(len(data))) + TINY
        if data.entry is None or not data.columns or not data.outcome.any():
            return replace(data, exposure=exposure)
        exposure = _adjusted_exposure(data, risk_sets, exposure)
        return replace(data, exposure=exposure * self.events(data) / (data.weight @ exposure))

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
        risks = (Risk(self.target, self.event, self.time, horizon) for horizon in self.horizons)
        return tuple(Output(name, "number", risk=risk) for name, risk in zip(names, risks, strict=True))

    def curves(self, data: Dataset, score: Array, shrinkage: float = 1.0) -> list[Curve]:
        """Cox's slope, shrunk by a factor, with the baseline at each horizon. One slope keeps them in order."""
        cohort = self.cohort(data)
        risk_sets = RiskSets(cohort)
        usual = float(np.round(np.median(score)))
        slope = 0.0
        for _ in range(MOST_ALTERNATIONS):
            exposure = risk_sets.exposure(np.exp(slope * (score - usual))) + TINY
            scores, pooled = pooled_by_score(replace(data, exposure=exposure), score)
            slope, previous = self.slope(pooled, scores), slope
            if abs(slope - previous) <= 1e-3 * abs(slope):
                break
        slope += _early_departure(cohort, risk_sets, score - usual, slope, max(self.horizons))
        slope = short_slope(shrinkage * slope, scores)
        ratios = np.exp(slope * (score - usual))
        hazards = risk_sets.baseline(ratios, self.horizons).clip(LEAST_EVENTS / (data.weight @ ratios))
        at_zero = np.log(hazards) - slope * usual
        centre = 0.0 if log(READABLE_HAZARD[0]) < at_zero.min() and at_zero.max() < log(READABLE_HAZARD[1]) else usual
        ratio = exp(slope * (centre - usual))
        return [SurvivalCurve.of_hazard(min(hazard * ratio, MOST_HAZARD), slope, centre) for hazard in hazards]


def _early_departure(cohort: Cohort, risk_sets: RiskSets, score: Array, slope: float, horizon: float) -> float:
    """How much steeper the slope is up to the horizon than over all the follow-up, less what chance explains.

    Later events steady the slope, but hazards are often not proportional for so long.
    """
    early = cohort.seen_by(horizon)
    if not slope or not FEWEST_EARLY_EVENTS <= early.sum() < cohort.event.sum():
        return 0.0
    _, early_gradients, early_information = RiskSets(cohort, horizon).likelihood(score, slope)
    _, gradients, information = risk_sets.likelihood(score, slope)
    if not early_information > TINY:
        return 0.0
    moves = early_gradients / early_information - gradients / information
    departure, by_chance = float(moves.sum()), cohort.standard_error(moves)
    if abs(departure) <= by_chance:
        return 0.0
    return float(np.clip(departure - by_chance**2 / departure, -abs(slope) / 2, abs(slope)))  # James and Stein's


def _adjusted_exposure(data: Dataset, risk_sets: RiskSets, exposure: Array) -> Array:
    """[row]: by the baseline of a model that, in each round, refits the bands of the column that it fits worst."""
    places = np.linspace(0, len(data) - 1, ROUGH_BANDS).astype(int)
    banded = [np.searchsorted(np.sort(each.values)[places], each.values).astype(np.uint8) for each in data.columns]
    seen = np.array([np.bincount(band, data.weight * data.outcome, ROUGH_BANDS) for band in banded]) + ROUGH_PRIOR
    ratio = np.ones(len(data))
    for _ in range(ROUGH_ROUNDS):
        by_row = data.weight * ratio * exposure
        expected = np.array([np.bincount(band, by_row, ROUGH_BANDS) for band in banded]) + ROUGH_PRIOR
        worst = int(((seen - expected) ** 2 / expected).sum(axis=1).argmax())
        ratio *= (seen[worst] / expected[worst])[banded[worst]]
        exposure = risk_sets.exposure(ratio) + TINY
    return exposure
