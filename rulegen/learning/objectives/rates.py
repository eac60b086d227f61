"""Counts and skewed amounts: a card's points multiply a base rate, and lose Tweedie's deviance."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import expm1, log
from typing import Self

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import significant, tidy
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.base import Conclusions, DesignedCard, free_name
from rulegen.learning.objectives.losses import Loss, exposure_of
from rulegen.learning.objectives.newton import dispersion, null_derivatives
from rulegen.model import OTHERWISE, Arithmetic, Constant, Name, Output, Rule, Rulebase
from rulegen.model.links import TWEEDIE_POWERS, rate_of
from rulegen.outcomes import Outcomes, StudyQuestion
from rulegen.outcomes.rates import RateOutcomes

MOST_LOG_RATIO = 20.0  # of a rate to the overall one; beyond this, a trial step would only overflow
CAP_QUANTILE, CAP_MULTIPLE = 0.95, 3  # of the amounts above 0
FEWEST_EVENTS = 0.5  # counted where some rows have none, so that no rate is 0


@dataclass(frozen=True)
class TweedieLoss(Loss):
    """The variance grows as this `power` of the mean: 1 is Poisson's, and 2 the gamma's.

    `raw` is the log of a row's rate over the `usual` one, and losses are in units of `noise`, so that the search and
    its ridges meet the same numbers whatever the units of the outcome and of the exposure.
    """

    longest_step = 3.0
    newton_steps = 2

    power: float
    usual: float
    noise: float = 1.0

    def expected(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(self.usual * exposure_of(data) * _ratios(raw))

    def intercept(self, data: Dataset) -> float:
        return log(max(data.weight @ data.outcome / (self.usual * data.weight @ exposure_of(data)), TINY))

    def losses(self, data: Dataset, raw: Array) -> Array:
        """Half the deviance, less what does not depend on `raw`."""
        raw = raw.clip(-MOST_LOG_RATIO, MOST_LOG_RATIO)

        def integral(power: float) -> Array:
            return np.expm1(power * raw) / power if power else raw

        halves = exposure_of(data) * integral(2 - self.power) - data.outcome / self.usual * integral(1 - self.power)
        return np.asarray(data.weight * halves / self.noise)

    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        """With the expected hessian, which no outcome can make vanish."""
        ratios = _ratios(raw)
        scale = data.weight * ratios ** (1 - self.power) / self.noise
        expected = exposure_of(data) * ratios
        return scale * (expected - data.outcome / self.usual), scale * expected


def _ratios(raw: Array) -> Array:
    return np.asarray(np.exp(raw.clip(-MOST_LOG_RATIO, MOST_LOG_RATIO)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rate(DesignedCard):
    """A dataset's outcome is a row's count or amount over its whole exposure."""

    task = "regression"
    is_discrete = False
    rare_share = 0.4  # claims are mostly luck, so a sample needs nearly all that there are

    deviance: TweedieLoss
    rate_name: str

    @staticmethod
    def asked(
        cells: pl.Series, order: Sequence[str], question: StudyQuestion, task: str | None
    ) -> StudyQuestion | None:
        loss = question.loss or (question.exposure and "poisson")
        if question.power and loss != "tweedie":
            raise OptionError("--power is that of Tweedie's loss. Add --loss tweedie, or leave it out.")
        if question.exposure and (loss not in TWEEDIE_POWERS or task not in (None, "regression")):
            raise OptionError(
                "--exposure is for a rate. Leave out --task, and name no --loss but poisson, gamma or tweedie."
            )
        if loss not in TWEEDIE_POWERS or task not in (None, "regression"):
            return None
        if not cells.dtype.is_numeric():
            raise OptionError(f"a count or an amount is a number, and {cells.name!r} holds text. Name another target.")
        power = question.power or TWEEDIE_POWERS[loss] if loss == "tweedie" else None
        return replace(question, kind="rate", loss=loss, power=power)

    @classmethod
    def of(cls, outcomes: Outcomes, data: Dataset, score_name: str, kept: Rulebase, taken: Collection[str]) -> Self:
        assert isinstance(outcomes, RateOutcomes)
        target = outcomes.column.name
        if not data.outcome.any():
            raise DataError(f"{target!r} is 0 in every row, so there is no rate to fit. Use more rows.")
        seen = capped(data)
        loss = TweedieLoss(outcomes.power, float(seen.weight @ seen.outcome / (seen.weight @ exposure_of(seen))))
        noise = max(dispersion(loss, seen, np.zeros(len(seen))), float(exposure_of(seen).mean()))
        own = rate_of(kept, target)
        name = own.name if own else free_name(target, ("rate",), taken) if outcomes.question.exposure else target
        return cls(target=target, score_name=score_name, deviance=replace(loss, noise=noise), rate_name=name)

    @property
    def loss(self) -> Loss:
        return self.deviance

    @property
    def main_output(self) -> str:
        return self.rate_name

    def with_exposure(self, data: Dataset) -> Dataset:
        return capped(data)

    def events(self, data: Dataset) -> float:
        """The number of events that would tell as much as these amounts, which is at most half of the rows."""
        return float(min(null_derivatives(self.loss, data)[1].sum(), data.weight.sum() / 2))

    def score_conclusions(self, data: Dataset, score: Array, shrinkage: float) -> Conclusions:
        """The base is set last, so that the rates add up to the outcomes whatever was capped or rounded."""
        rough = self.slope(capped(data), score)
        slope = self.slope(capped(data, _ratios(rough * (score - score.mean()))), score)
        factor = tidy(1 + significant(expm1(shrinkage * slope), 2))
        total = float(data.weight @ data.outcome) or FEWEST_EVENTS
        rate = Constant(significant(total / float(data.weight @ (exposure_of(data) * factor**score)), 4))
        formula = Arithmetic(rate, "*", Arithmetic(Constant(factor), "^", Name(self.score_name)))
        rule = Rule(OTHERWISE, (), self.rate_name, rate if factor == 1 else formula)
        return Conclusions(
            (Output(self.score_name, "number", adds=True), Output(self.rate_name, "number")), {}, (rule,)
        )


def capped(data: Dataset, ratios: Array | float = 1.0) -> Dataset:
    """The rows with their largest amounts cut down, so that the luck of a few neither hides a factor nor makes one.

    Such an amount is large in itself, and also for its exposure and the `ratios` by which the row's rate is raised.
    """
    if not (positive := data.outcome > 0).any():
        return data
    due = exposure_of(data) * ratios
    large, large_for_due = np.quantile(np.array([data.outcome, data.outcome / due])[:, positive], CAP_QUANTILE, axis=1)
    return replace(data, outcome=np.minimum(data.outcome, CAP_MULTIPLE * np.maximum(large, large_for_due * due)))
