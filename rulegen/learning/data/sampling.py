"""Seeded samples of rows, and how much each row matters to a sample or to the bins."""

from dataclasses import replace

import numpy as np

from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.tuning import FEWEST_TO_WINSORISE, RARE_STRATA_SHARE, WINSORISED_SHARE, WINSORISED_SPANS


def random_stream(number: int = 0) -> np.random.Generator:
    """The same draws every time, but not those of a usual seed, which may have made the table itself."""
    return np.random.default_rng([int.from_bytes(b"rule"), number])


def resampled(weight: Array, size: int, stream: int) -> Array:
    """[row]: how often each is drawn, in `size` draws by weight. Whole counts keep entropy in its look-up table."""
    running_weight = np.cumsum(weight)
    sorted_draws = np.cumsum(random_stream(stream).standard_exponential(size + 1))  # uniform, once scaled
    drawn = np.searchsorted(running_weight, sorted_draws[:-1] * (running_weight[-1] / sorted_draws[-1]))
    return np.bincount(drawn, minlength=len(weight)).astype(float)


def bootstrap(data: Dataset, stream: int) -> Array:
    """[row]: its weight in one bootstrap sample. A patient is drawn with all of their rows, or with none."""
    if not data.is_grouped:
        return resampled(data.weight, len(data), stream)
    present = np.bincount(data.groups) > 0
    return np.asarray(resampled(present * 1.0, int(present.sum()), stream)[data.groups] * data.weight)


def strata_of(data: Dataset, is_discrete: bool) -> Array:
    """[row]: its outcome, where those are a few whole numbers; otherwise whether it is more than nothing."""
    return (data.outcome if is_discrete else data.outcome != 0).astype(int)


def resolution_of(data: Dataset, is_discrete: bool) -> Array:
    """[row]: how fine the bins should be round it. Unusual outcomes get the finest."""
    if is_discrete:
        strata = strata_of(data, is_discrete)
        return np.asarray(1 / np.bincount(strata)[strata])
    distance = np.abs(data.outcome - np.median(data.outcome))
    return np.asarray(distance + distance.mean())


def winsorised(data: Dataset) -> Dataset:
    """The rows with wild numbers among their outcomes pulled in, so that a few cannot hide the pattern in the rest."""
    wild = max(len(data) // WINSORISED_SHARE, int(len(data) >= FEWEST_TO_WINSORISE))
    low, high = np.sort(data.outcome)[[wild, -1 - wild]]
    if low == high:
        return data
    margin = WINSORISED_SPANS * (high - low)
    return replace(data, outcome=data.outcome.clip(low - margin, high + margin))


def stratified_rows(strata: Array, most: float, rare_share: float = RARE_STRATA_SHARE) -> tuple[Array, Array]:
    """About `most` rows, with rare strata kept whole, and the chance that each had of being drawn."""
    counts = np.bincount(strata).clip(1)
    even_share = rare_share * most / len(counts)
    chance = np.clip(even_share / counts, most / len(strata), 1)[strata]
    rows = np.flatnonzero(random_stream().random(len(strata)) < chance)
    return rows, chance[rows]


def stratified_sample(data: Dataset, strata: Array, most: float) -> Dataset:
    """About `most` rows, with weights that restore the shares of the strata."""
    if len(data) <= most:
        return data
    rows, chances = stratified_rows(strata, most)
    return data.at(rows).weighted(data.weight[rows] / chances)
