"""Pooling cases into bands, so that no figure rests on too few."""

import numpy as np
from numpy.typing import NDArray

from rulegen.statistics.cohort import Codes, Floats, Mask, bands


def patients_in(rows: Mask, group: Codes | None) -> int:
    """How many patients some rows belong to."""
    return int(np.count_nonzero(rows if group is None else np.bincount(group[rows])))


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
