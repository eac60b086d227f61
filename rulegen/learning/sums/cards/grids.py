"""The edges at which a card may cut each input. They are round from the start, so none has to be moved afterwards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.learning.data.binning import BinnedColumns, Binning
from rulegen.learning.data.columns import Column, bands_in_order
from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.decimals import round_numbers, tidy
from rulegen.learning.kernels import MISSING, Array
from rulegen.learning.sums.cards import tuning
from rulegen.learning.sums.cards.blanks import BlankLines

MOST_FIGURES = 12  # of an edge; one that would need more is a value as it stands


@dataclass(frozen=True, eq=False)
class Grid:
    """One input in bins: that of the blanks, then one for each code that is a finding, then those of its values."""

    place: int  # of its column
    column: Column
    findings: BlankLines
    bins: Array  # [row]
    size: int  # the number of bins
    edges: list[Cut]  # between the bins of its values, each passed by those above; none for unordered categories
    figures: Array  # [edge]: how many more it takes to write than the roundest
    listed: Array  # [bin of a value]: the categories that a rule lists to name it, where they have no order
    in_order: int  # how many bins of its values come in an order, before any that have none
    is_for_lender: bool = False  # whose card has only bands, and a rule for each, even at no points

    @property
    def first(self) -> int:
        """The first bin of its values."""
        return 1 + len(self.findings.codes)

    @property
    def conditions_a_band(self) -> int:
        """A band must also say that the value is known, and is no code, where those have their own lines."""
        return 1 + self.findings.blank + bool(self.findings.codes)

    def size_with(self, edges: int) -> tuple[int, int]:
        """The most rules and conditions that a block with so many edges takes. A band with two ends counts twice."""
        second_ends = max(edges - 1, 0) * (self.column.kind in ("number", "date", "time"))
        rules = edges + self.findings.lines
        conditions = edges * self.conditions_a_band + second_ends + self.findings.conditions
        if self.findings.codes or self.is_for_lender:  # the line with no points has a rule too
            return rules + 1, conditions + self.conditions_a_band
        return rules, conditions + self.findings.blank * bool(edges)

    def edge_costs(self, penalty: float, noise: float) -> Array:
        """[edge]: the loss that it must save."""
        a_figure = max(tuning.FIGURE_COST * penalty, tuning.LEAST_FIGURE_LOSS * noise)
        return np.asarray(tuning.BAND_COST * penalty + a_figure * self.figures)

    @cached_property
    def sizes(self) -> list[tuple[int, int]]:
        """[edges]: its `size_with` so many."""
        return [self.size_with(edges) for edges in range(tuning.MOST_EDGES + 1)]

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.bins, minlength=self.size)

    @cached_property
    def ranks(self) -> Array:
        """[bin]: the share of the values below its middle, less a half; and 0 for a blank."""
        counts = self.counts[self.first :]
        return np.append(np.zeros(self.first), (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5)

    @cached_property
    def knots(self) -> Array | None:
        """[bin of a value]: its mean, if the input is a number that may have a slope."""
        if self.column.kind != "number" or self.is_for_lender or len(self.edges) < 2:
            return None
        lowest, highest = self.edges[0].threshold, self.edges[-1].threshold
        margin = (highest - lowest) / 2  # beyond which an outlier moves no mean
        held = np.nan_to_num(self.column.values.clip(lowest - margin, highest + margin))
        return np.asarray(np.bincount(self.bins, held)[self.first :] / self.counts[self.first :])


def grid_of(binned: BinnedColumns, place: int, findings: BlankLines) -> Grid:
    column, binning, bins = binned.columns[place], binned.binnings[place], binned.bins[place]
    values = binning.size - 1
    edges: list[Cut] = []
    figures = np.zeros(values - 1)
    listed = np.zeros(values)
    in_order = values
    if column.unordered:
        sizes = binned.bin_sizes[binned.offsets[place] + 1 : binned.offsets[place + 1]].copy()
        if binning.unnamed:
            sizes[-1] = max(len(column.categories) - len(binning.tops), 1)
        in_order = 0 if column.pooling else int((binning.tops < len(bands_in_order(column.categories))).sum())
        listed = sizes * (not in_order)
    elif column.kind == "number" and values > 2:
        edges, figures = _round_edges(place, binning)
        figures -= figures.min()
        lowest_above = [each.threshold if each.ties_above else np.nextafter(each.threshold, np.inf) for each in edges]
        bins = np.where(bins == MISSING, MISSING, 1 + np.searchsorted(lowest_above, column.values, "right"))
    else:
        edges = [binned.cut(place, True, below, below + 1) for below in range(1, values)]
    bins = np.where(bins == MISSING, MISSING, bins.astype(np.uint16) + len(findings.codes)).astype(np.uint16)
    for number, code in enumerate(findings.codes, 1):
        bins[column.missing_codes == code] = number
    size = binning.size + len(findings.codes)
    return Grid(place, column, findings, bins, size, edges, figures, listed, in_order)


def _round_edges(place: int, binning: Binning) -> tuple[list[Cut], Array]:
    """The roundest number between the least values of each two bins, and the figures that it takes."""
    lows, highs = binning.bottoms[:-1, None], binning.bottoms[1:, None]
    sizes = np.abs(binning.bottoms[binning.bottoms != 0])
    finest = max(float(np.min(highs - lows)) / 10, float(sizes.min()) / 10**MOST_FIGURES, 1e-300)
    units = np.array(round_numbers(finest, min(10 * float(sizes.max()), 1e300), leading=(1, 5))[::-1])
    with np.errstate(over="ignore"):
        counts = np.floor(highs / units + 1e-9)
        coarsest = (counts * units > lows + 1e-9 * units).argmax(axis=1)
    counts = counts[np.arange(len(counts)), coarsest]
    edges = []
    for low, high, number in zip(lows.ravel(), highs.ravel(), counts * units[coarsest], strict=True):
        threshold = tidy(number)
        edges.append(Cut(place, True, threshold if low < threshold <= high else float(high), ties_above=True))
    figures = np.log10(np.abs(counts).clip(1, 10**MOST_FIGURES))
    if binning.bottoms[0] == binning.tops[0] == 0 and binning.bottoms[1] != 1:  # none, against any amount
        edges[0] = Cut(place, True, 0.0)
        figures[0] = 0
    return edges, figures
