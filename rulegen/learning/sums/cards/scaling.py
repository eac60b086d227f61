"""A card in a lender's points, such as 600 at odds of 50 to 1, with 20 more for twice those odds.

The card's own points still rise with the risk, so that reasons and cuts read as for any card. They are taken off a
base to give the credit score.
"""

from math import log
from typing import NamedTuple

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import Conclusions
from rulegen.learning.objectives.risk import RiskObjective
from rulegen.model import OTHERWISE, Arithmetic, Constant, Name, Output, Rule


class Scaling(NamedTuple):
    points: float
    odds: float  # against the event, at those points
    doubling: float  # the further points at which the odds are twice as long

    @property
    def unit(self) -> float:
        """The log odds of one point."""
        return log(2) / self.doubling


def scaled_conclusions(objective: RiskObjective, data: Dataset, totals: Array, scaling: Scaling) -> Conclusions:
    """The card's outputs with the risk held to the scaling's slope, and the credit score beside them."""
    slope = objective.slope(data, totals)
    shrinkage = scaling.unit / slope if slope else 1.0
    conclusions = objective.score_conclusions(data, totals, shrinkage)
    (curve,) = objective.curves(data, totals, shrinkage)
    if slope:
        base = scaling.points + curve.score_at(1 / (1 + scaling.odds))
    else:
        risk = float(curve.risk(totals[:1])[0])
        base = scaling.points + log((1 - risk) / risk / scaling.odds) / scaling.unit + totals[0]
    name = f"{objective.score_name}_scaled"
    rule = Rule(OTHERWISE, (), name, Arithmetic(Constant(float(round(base))), "-", Name(objective.score_name)))
    outputs = (*conclusions.outputs, Output(name, "number"))
    return conclusions._replace(outputs=outputs, closing=(*conclusions.closing, rule))
