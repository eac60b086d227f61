"""Pooling cases into bands, so that no figure rests on too few."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rulegen.statistics.cohort import Floats


def band_starts(score: Floats, most: int, pooled: int, least: int) -> Floats:
    """The lowest score of each of `bands`, where a band of under `least` cases joins its neighbour."""
    lows = np.array([low for low, _ in bands(score, most, pooled)])
    sizes = np.diff(np.searchsorted(np.sort(score), lows), append=len(score))
    return lows[[run.start for run in runs_of(sizes.tolist(), least)]]


def band_of(score: Floats, starts: Floats) -> NDArray[np.intp]:
    return np.searchsorted(starts, score, "right") - 1


def runs_of(sizes: list[int], least: int) -> list[range]:
    """Neighbouring positions, joined until each run holds at least `least`. What is left over joins the last."""
    runs: list[range] = []
    start = held = 0
    for end, size in enumerate(sizes, 1):
        held += size
        if held >= least:
            runs.append(range(start, end))
            start = end
            held = 0
    return [*runs[:-1], range(runs[-1].start, len(sizes))] if runs else []


def bands(score: Floats, most: int, pooled: int) -> Iterator[tuple[float, float]]:
    """The least and greatest score of each band: each score alone, or past `most` of them, `pooled` equal shares."""
    score = np.sort(score)  # which makes short work of the quantiles
    levels = np.unique(score)
    starts = np.arange(len(levels))
    if len(levels) > most:
        lowest = np.quantile(score, np.arange(pooled) / pooled, method="higher")
        common = lowest[1:][lowest[1:] == lowest[:-1]]  # a score that fills a share gets a band to itself
        starts = np.union1d(np.searchsorted(levels, lowest), np.searchsorted(levels[:-1], common, "right"))
    ends = np.append(starts, len(levels))[1:] - 1
    return zip(levels[starts].tolist(), levels[ends].tolist(), strict=True)
