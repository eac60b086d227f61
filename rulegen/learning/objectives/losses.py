"""The losses of rules that add. Each is a link and two derivatives, which is all that a search or a teacher needs."""

from abc import ABC, abstractmethod
from math import log

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.curves import logistic, logit, softplus
from rulegen.learning.objectives.row_losses import weighted_means, weighted_medians
from rulegen.learning.tuning import CORNER, WILD_ERRORS, WILD_MARGIN

LEAST_RATE = 1e-6  # so that an intercept is finite where no row has the event
LEAST_HESSIAN = 1e-6
MOST_LOG_RATE = 30.0  # beyond this, a trial step would only overflow


class Loss(ABC):
    """`raw` is what the rules add up to in each row, such as a log odds. A dataset's outcome may be a soft label."""

    longest_step = np.inf  # in `raw`, beyond which a Newton step is not to be trusted
    newton_steps = 1  # that a refit takes from near the optimum
    dispersion: float | None = None  # where the likelihood fixes it; otherwise it is estimated from the residuals

    @abstractmethod
    def expected(self, data: Dataset, raw: Array) -> Array:
        """[row]: the outcome that it is expected to have, by the inverse of the link."""

    @abstractmethod
    def intercept(self, data: Dataset) -> float:
        """The one `raw` that suits all rows best."""

    @abstractmethod
    def losses(self, data: Dataset, raw: Array) -> Array:
        """[row]: its loss, times its weight."""

    @abstractmethod
    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        """[row]: the gradient and the hessian of its loss, times its weight."""


class LogLoss(Loss):
    """The outcome is 1 for an event, and `raw` is its log odds."""

    longest_step = 3.0
    newton_steps = 2
    dispersion = 1.0

    def expected(self, data: Dataset, raw: Array) -> Array:
        return logistic(raw)

    def intercept(self, data: Dataset) -> float:
        return logit(float(np.clip(np.average(data.outcome, weights=data.weight), LEAST_RATE, 1 - LEAST_RATE)))

    def losses(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(data.weight * (softplus(raw) - data.outcome * raw))

    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        risk = logistic(raw)
        return data.weight * (risk - data.outcome), data.weight * np.maximum(risk * (1 - risk), LEAST_HESSIAN)


class PoissonLoss(Loss):
    """The outcome is a count of events, and `raw` is the log of their rate for each unit of the row's exposure."""

    longest_step = 3.0
    newton_steps = 2
    dispersion: float | None = 1.0

    def expected(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(exposure_of(data) * np.exp(np.minimum(raw, MOST_LOG_RATE)))

    def intercept(self, data: Dataset) -> float:
        return log((data.weight @ data.outcome + LEAST_RATE) / (data.weight @ exposure_of(data) + LEAST_RATE))

    def losses(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(data.weight * (self.expected(data, raw) - data.outcome * raw))

    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        expected = self.expected(data, raw)
        return data.weight * (expected - data.outcome), data.weight * np.maximum(expected, LEAST_HESSIAN)


class HuberLoss(Loss):
    """Squared error, but the few wildest errors count by their size, so that no formula bends to an outlier."""

    def expected(self, data: Dataset, raw: Array) -> Array:
        return raw

    def intercept(self, data: Dataset) -> float:
        return float(weighted_means(np.zeros(len(data), int), 1, data.outcome, data.weight)[0])

    def losses(self, data: Dataset, raw: Array) -> Array:
        errors = np.abs(raw - data.outcome)
        held = np.minimum(errors, self._corner(errors))
        return np.asarray(data.weight * held * (errors - held / 2))

    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        """By reweighted least squares."""
        errors = raw - data.outcome
        sizes = np.abs(errors)
        corner = self._corner(sizes)
        hessians = data.weight * corner / np.maximum(sizes, corner)
        return hessians * errors, hessians

    def _corner(self, errors: Array) -> float:
        """The size beyond which an error is wild."""
        place = max(len(errors) - 1 - WILD_ERRORS - len(errors) // 1000, len(errors) // 2)
        return WILD_MARGIN * float(np.partition(errors, place)[place]) + TINY


class AbsoluteLoss(Loss):
    newton_steps = 3

    def expected(self, data: Dataset, raw: Array) -> Array:
        return raw

    def intercept(self, data: Dataset) -> float:
        return float(weighted_medians(np.zeros(len(data), int), 1, data.outcome, data.weight)[0])

    def losses(self, data: Dataset, raw: Array) -> Array:
        return np.asarray(data.weight * np.abs(data.outcome - raw))

    def derivatives(self, data: Dataset, raw: Array) -> tuple[Array, Array]:
        """By reweighted least squares, scaled to hessians of about 1, like those of squared error."""
        errors = raw - data.outcome
        sizes = np.abs(errors)
        least = max(CORNER * float(np.median(sizes)), 0.1 * CORNER * float(sizes.mean()), TINY)
        inverses = 1 / np.maximum(sizes, least)
        hessians = data.weight * inverses / inverses.mean()
        return hessians * errors, hessians


def exposure_of(data: Dataset) -> Array:
    assert data.exposure is not None, "call with_exposure first"
    return data.exposure
