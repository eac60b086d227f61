"""The formulas that turn a score into a risk, with coefficients as short as a rulebase writes them."""

from dataclasses import dataclass
from math import exp, log
from typing import Self

import numpy as np

from rulegen.learning.data.decimals import significant
from rulegen.learning.kernels import Array
from rulegen.model import Arithmetic, Call, Constant, Expression

FIGURES = 3  # of a risk, or of its complement if that is smaller
PRECISION = 1e-6  # of an intercept


def logistic(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 700))))  # a greater power would overflow


def softplus(log_odds: Array) -> Array:
    """log(1 + exp(x)) without overflow, and several times as quick as by `log1p`."""
    return np.asarray(np.maximum(log_odds, 0) + np.log(1 + np.exp(-np.abs(log_odds))))


def logit(risk: float) -> float:
    return log(risk / (1 - risk))


def intercept_for(rate: float, log_odds: Array, weight: Array) -> float:
    """What to add to some log odds for their mean risk to be the rate.

    It lies between what would give that rate to the highest of them, and to the lowest.
    """
    low, high = logit(rate) - float(log_odds.max()), logit(rate) - float(log_odds.min())
    while high - low > PRECISION:
        middle = (low + high) / 2
        too_high = np.average(logistic(middle + log_odds), weights=weight) > rate
        low, high = (low, middle) if too_high else (middle, high)
    return low


def short_risk(risk: float) -> float:
    return significant(risk, FIGURES) if risk < 0.5 else round(1 - significant(1 - risk, FIGURES), 15)


@dataclass(frozen=True)
class LogisticCurve:
    intercept: float
    slope: float

    def risk(self, score: Array) -> Array:
        return logistic(self.intercept + self.slope * score)

    def score_at(self, risk: float) -> float:
        return (logit(risk) - self.intercept) / self.slope

    def expression(self, score: Expression) -> Expression:
        if not self.slope:
            return Constant(short_risk(float(self.risk(np.zeros(())))))
        term = Arithmetic(Constant(abs(self.slope)), "*", score)
        return Call("logistic", (Arithmetic(Constant(self.intercept), "+" if self.slope > 0 else "-", term),))


@dataclass(frozen=True)
class SurvivalCurve:
    """Proportional hazards. `baseline` is the chance that a case with a score of `centre` is free of the event."""

    baseline: float
    slope: float
    centre: float = 0.0

    @classmethod
    def of_hazard(cls, cumulative_hazard: float, slope: float, centre: float) -> Self:
        return cls(short_risk(exp(-cumulative_hazard)), slope, centre)

    def risk(self, score: Array) -> Array:
        return np.asarray(1 - self.baseline ** np.exp(self.slope * (score - self.centre)))

    def score_at(self, risk: float) -> float:
        return self.centre + log(log(1 - risk) / log(self.baseline)) / self.slope

    def expression(self, score: Expression) -> Expression:
        if not self.slope:
            return Constant(short_risk(1 - self.baseline))
        points = score
        if self.centre:
            points = Arithmetic(points, "-" if self.centre > 0 else "+", Constant(abs(self.centre)))
        ratio = Call("exp", (Arithmetic(Constant(self.slope), "*", points),))
        return Arithmetic(Constant(1.0), "-", Arithmetic(Constant(self.baseline), "^", ratio))


Curve = LogisticCurve | SurvivalCurve
