"""What follows from the derivatives of any loss: fitted weights, the dispersion, and the effective number of rows."""

from dataclasses import replace

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.losses import Loss

MOST_HALVINGS = 12  # of a Newton step that overshoots
CONVERGED = 1e-3  # a step that promises to save less loss than this is the last
FREE = 1e-6  # the ridge of a weight that needs none, such as an intercept; it keeps the equations solvable


def raw_of(weights: Array, design: Array) -> Array:
    """[row]: the weighted sum of a `design` [input, row] of either precision."""
    return np.asarray(weights.astype(design.dtype) @ design, float)


def null_derivatives(loss: Loss, data: Dataset) -> tuple[Array, Array]:
    """[row]: the gradient and the hessian where every row is given the intercept."""
    return loss.derivatives(data, np.full(len(data), loss.intercept(data)))


def independent(loss: Loss, data: Dataset) -> Dataset:
    """The rows, with weights that add up to the number of independent rows that would tell as much.

    Uneven weights and repeat visits both lower it, so penalties and ridges need allow for neither.
    """
    gradients, _ = null_derivatives(loss, data)
    by_group = np.bincount(data.groups, gradients)
    variance = max(by_group @ by_group, gradients @ gradients)
    return replace(data, weight=data.weight * (gradients @ (gradients / data.weight)) / variance) if variance else data


def dispersion(loss: Loss, data: Dataset, raw: Array) -> float:
    """The noise that a fit leaves, such as the variance of a number's errors."""
    if loss.dispersion is not None:
        return loss.dispersion
    gradients, hessians = loss.derivatives(data, raw)
    return float((gradients**2 / data.weight).sum() / hessians.sum())


def fitted_weights(
    loss: Loss, data: Dataset, design: Array, ridges: Array, start: Array, most_steps: int = 30
) -> Array:
    """The weights of `design` [input, row] with the least loss under a ridge, by Newton's method."""

    def cost(weights: Array, raw: Array) -> float:
        return float(loss.losses(data, raw).sum() + ridges @ weights**2 / 2)

    weights = start
    raw = raw_of(weights, design)
    before = cost(weights, raw)
    for _ in range(most_steps):
        gradients, hessians = loss.derivatives(data, raw)
        scaled = design * np.sqrt(hessians).astype(design.dtype)
        slope = design @ gradients.astype(design.dtype) + ridges * weights
        curvature = (scaled @ scaled.T).astype(float)
        curvature.flat[:: len(curvature) + 1] += ridges + 10 * np.finfo(design.dtype).eps * curvature.diagonal()
        step = np.linalg.solve(curvature, slope)
        for _ in range(MOST_HALVINGS):
            raw = raw_of(weights - step, design)
            if (after := cost(weights - step, raw)) <= before:
                break
            step /= 2
        else:
            break
        weights, before = weights - step, after
        if slope @ step < CONVERGED:
            break
    return weights
