"""The picture of a threshold: how the outcome is spread along an input, either side of the cut."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.model.text import plural
from rulegen.report.canvas import FAINT, INK, LETTER_WIDTH, Axis, Canvas, Svg, colour, printable, round_step
from rulegen.report.wording import amount

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Positions = NDArray[np.intp]

LARGEST_DRAWN = 1e100
TAIL = 0.02  # the share of cases at each end that is gathered into the end bar
WIDTH = 420
HEIGHT = 216
UPPER_BASE = 104  # the bars of the upper half stand on this line
LOWER_BASE = 124  # and those of the lower half hang from this one
REACH = 54  # the length of the longest bar
SHADE = "#e9f1f8"


class Bar(NamedTuple):
    """It covers the bins from `start` to before `end`. Heights run from 0 to 1."""

    start: int
    end: int
    height: float


@dataclass(frozen=True)
class Half:
    """The bars above or below the axis, with what they come to on each side of the cut."""

    label: str
    bars: list[Bar]
    left: str
    right: str
    marks_averages: bool = False


@dataclass(frozen=True)
class Histogram:
    """Bins of one width, of which the first `split` lie left of the cut. The end bins are open-ended.

    `bins` holds each case's bin. No bar, count or end of the axis rests on fewer than `least` cases.
    """

    start: float
    step: float
    size: int
    split: int
    is_log: bool
    bins: Positions
    least: int

    @classmethod
    def about(cls, cut: float, values: Floats, cut_is_left: bool, least: int, may_log: bool) -> "Histogram | None":
        """Bins on both sides of a cut, or None if there is too little to draw. `cut_is_left` places equal values."""
        if len(values) < 4 * least or max(abs(cut), np.abs(values).max()) > LARGEST_DRAWN:
            return None
        is_left = values <= cut if cut_is_left else values < cut
        tail = max(least - 1, int(TAIL * len(values)))
        low, middle, high = np.sort(values)[[tail, len(values) // 2, -1 - tail]].tolist()
        low = min(low, cut)
        high = max(high, cut)
        is_log = may_log and low > 0 and high > 30 * low and high - middle > 5 * (middle - low)
        if is_log:
            low, cut, high = map(math.log10, (low, cut, high))
            values = np.log10(np.maximum(values, 1 / LARGEST_DRAWN))
        most_bins = 24 if len(values) < 2000 else 48
        step = round_step(max((high - low or 1) / most_bins, abs(cut) * 1e-9, 1 / LARGEST_DRAWN))
        if not is_log and (values == np.rint(values)).all():  # each whole number must sit inside a bar
            step = max(step, 1)
            cut = math.floor(cut) + 0.5 if cut_is_left else math.ceil(cut) - 0.5
        split = max(1, math.ceil((cut - low) / step))
        size = split + max(1, math.ceil((high - cut) / step))
        start = cut - split * step
        found = np.floor((values - start) / step)
        bins = np.where(is_left, found.clip(0, split - 1), found.clip(split, size - 1)).astype(np.intp)
        return cls(start, step, size, split, is_log, bins, least)

    def axis(self, label: Callable[[float], str]) -> Axis:
        end = self.start + self.step * self.size
        if self.is_log:
            return Axis.logarithmic("", self.start, end, label)
        return Axis.between("", self.start, end, label, least_step=self.step)

    def counts(self, label: str, rows: Flags | slice = slice(None)) -> Half:
        counts = np.bincount(self.bins[rows], minlength=self.size)
        heights = {(start, end): float(counts[start:end].mean()) for start, end in self._pools(counts)}
        peak = max([*heights.values(), 4])  # a stray case or two must not fill the height
        bars = [Bar(start, end, height / peak) for (start, end), height in heights.items()]
        totals = (int(side.sum()) for side in np.split(counts, [self.split]))
        left, right = (
            f"under {self.least} cases" if 0 < total < self.least else plural(total, "case") for total in totals
        )
        return Half(label, bars, left, right)

    def averages(self, label: str, outcomes: Floats) -> Half:
        counts = np.bincount(self.bins, minlength=self.size)
        sums = np.bincount(self.bins, outcomes, self.size)

        def mean(start: int, end: int) -> float | None:
            cases = counts[start:end].sum()
            return float(sums[start:end].sum() / cases) if cases >= self.least else None

        means = {pool: mean(*pool) or 0.0 for pool in self._pools(counts)}
        low = min(means.values())
        high = max(means.values())
        bars = [Bar(start, end, (level - low) / (high - low or 1)) for (start, end), level in means.items()]
        sides = mean(0, self.split), mean(self.split, self.size)
        left, right = ("no average" if level is None else amount(level) for level in sides)
        return Half(f"{label} (from {amount(low)} to {amount(high)})", bars, left, right, marks_averages=True)

    def _pools(self, counts: Positions) -> Iterator[tuple[int, int]]:
        """Runs of bins with enough cases each, gathered outwards from the cut and never across it."""
        for outwards in (range(self.split - 1, -1, -1), range(self.split, self.size)):
            runs: list[list[int]] = [[]]
            for position in outwards:
                runs[-1].append(position)
                if self.least == 1 or counts[runs[-1]].sum() >= self.least:
                    runs.append([])
            leftover = runs.pop()
            if runs and counts[leftover].any():
                runs[-1] += leftover
            yield from ((min(run), max(run) + 1) for run in runs if counts[run].any())


@dataclass(frozen=True)
class ThresholdPlot:
    """Two histograms about a cut, shaded on the side where the condition holds. `label` gives a tick's words."""

    histogram: Histogram
    upper: Half
    lower: Half
    holds_left: bool
    label: Callable[[float], str]

    def svg(self) -> Svg:
        sides = (f"{half.label}: {half.left} below the cut, {half.right} above." for half in (self.upper, self.lower))
        canvas = Canvas(WIDTH, HEIGHT, " ".join(sides))
        cut = self._edge(self.histogram.split)
        top = UPPER_BASE - REACH - 12
        bottom = LOWER_BASE + REACH + 2
        start, end = (0, cut) if self.holds_left else (cut, WIDTH)
        canvas.add("rect", x=start, y=top, width=end - start, height=bottom - top, fill=SHADE)
        self._bars(canvas, self.upper, UPPER_BASE, rises=True)
        self._bars(canvas, self.lower, LOWER_BASE, rises=False)
        for ends in ((top, UPPER_BASE + 3), (LOWER_BASE - 3, bottom)):
            canvas.line([(cut, y) for y in ends], INK, stroke_width=2, stroke_dasharray="4 2")
        self._ticks(canvas)
        self._words(canvas, self.upper, label_at=13, figures_at=31)
        self._words(canvas, self.lower, label_at=HEIGHT - 4, figures_at=HEIGHT - 21)
        return canvas.svg()

    def _edge(self, position: int) -> float:
        return WIDTH * position / self.histogram.size

    def _bars(self, canvas: Canvas, half: Half, base: int, rises: bool) -> None:
        canvas.line([(0, base), (WIDTH, base)], stroke_width=0.5)
        for bar in half.bars:
            length = max(REACH * bar.height, 6 if half.marks_averages else 1.5)
            canvas.add(
                "rect",
                x=self._edge(bar.start),
                y=base - length if rises else base,
                width=self._edge(bar.end - bar.start),
                height=4 if half.marks_averages else length,
                fill=colour(0) if rises else FAINT,
                stroke="white",
                stroke_width=0.6,
            )

    def _ticks(self, canvas: Canvas) -> None:
        """Draw the ticks, but for those whose labels would run off an end, or into the one before."""
        axis = self.histogram.axis(self.label)
        place = axis.scale(0, WIDTH)
        taken = 0.0
        for value, words in axis.ticks:
            half_width = LETTER_WIDTH * len(words) / 2 + 2
            if taken <= place(value) - half_width and place(value) + half_width <= WIDTH:
                canvas.text(place(value), UPPER_BASE + 14, words)
                taken = place(value) + half_width

    def _words(self, canvas: Canvas, half: Half, label_at: int, figures_at: int) -> None:
        canvas.text(0, label_at, printable(half.label, 56), "start", font_weight="bold")
        canvas.text(0, figures_at, f"{half.left} below the cut", "start")
        canvas.text(WIDTH, figures_at, f"{half.right} above", "end")
