"""Held-out figures, overall and by centre: as the summary shows them, as a file records them, and read back from it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from rulegen.model import HeldOutFigure, Performance
from rulegen.model.text import plural
from rulegen.report.charts import forest_plot
from rulegen.report.parts import PUBLIC, Cell, Figure, FigureTable, Note, Part, Picture
from rulegen.report.subgroups import WIDEST, Subgroups
from rulegen.report.wording import Style, amount, range_text
from rulegen.statistics import Estimate, Share
from rulegen.statistics.meta_analysis import Pooled, pooled

MOST_LISTED = 12  # centres in a summary
MOST_RECORDED = 40
AT_CENTRE, POOLED, AT_NEW = " at centre ", " pooled", " at a new centre"  # how the name of a recorded figure goes on
POOLING = (
    "Centres are pooled by random effects: Paule and Mandel's variance, Hartung and Knapp's interval, and the logit or "
    "log scale for shares, concordance and ratios. The range at a new centre is a 95% prediction interval."
)


@dataclass(frozen=True)
class Centres:
    """Each centre's held-out figures, and by name those that are pooled across them."""

    each: Subgroups
    pooled: dict[str, Pooled]

    @classmethod
    def of(cls, centres: Subgroups) -> Self:
        scales = {name: each.pooled_on for own in centres.groups.values() for name, each in own.items()}
        found = {}
        for name, scale in scales.items():
            measures = [each.measure for each in centres.named(name).values() if each.value is not None]
            if scale and (whole := pooled([each for each in measures if isinstance(each, Share | Estimate)], scale)):
                found[name] = whole
        return cls(centres, found)

    def largest(self, most: int) -> list[str]:
        sizes = self.each.named("Cases")
        chosen = set(sorted(sizes, key=lambda label: -(sizes[label].value or 0))[:most])
        return [label for label in sizes if label in chosen]

    def parts(self) -> Iterator[Part]:
        shown = dict(islice(self.pooled.items(), WIDEST - 1))
        names = ["Cases", *shown]
        labels = self.largest(MOST_LISTED)
        rows: list[list[Cell]] = [
            [label, *(self.each.groups[label].get(name, "–") for name in names)] for label in labels
        ]
        styles = {name: self._style(name) for name in shown}
        rows.append(["Pooled", "", *(Figure(name, each.average, styles[name]) for name, each in shown.items())])
        ranges = (range_text(each.new, styles[name]) if each.new else "–" for name, each in shown.items())
        rows.append(["To expect at a new one", "", *ranges])
        yield FigureTable("", [self.each.by, *names], rows)
        if others := len(self.each.groups) - len(labels):
            yield Note(f"The pooled figures also rest on {plural(others, 'smaller centre')}, which --json lists.")

    def recorded(self) -> Iterator[HeldOutFigure]:
        """The figures to record of each centre and of all together, less any that rest on too few cases."""
        sizes = self.each.named("Cases")
        labels = [label for label in self.largest(MOST_RECORDED) if (sizes[label].value or 0) >= PUBLIC.least_subgroup]
        for name, whole in self.pooled.items():
            own = ((label, self.each.groups[label].get(name)) for label in labels)
            yield from recorded(replace(each, name=name + AT_CENTRE + label) for label, each in own if each)
            style = self._style(name)
            yield _rounded(Figure(name + POOLED, whole.average, style))
            if whole.new:
                yield _rounded(Figure(name + AT_NEW, Estimate(whole.average.value, whole.new), style))

    def _style(self, name: str) -> Style:
        return next(iter(self.each.named(name).values())).style


def recorded(figures: Iterable[Figure], centres: Centres | None = None) -> list[HeldOutFigure]:
    """What a file may keep of some figures."""
    by_name = {each.name: each for each in figures if each.value is not None and not 0 < each.basis < PUBLIC.least}
    return [*map(_rounded, by_name.values()), *(centres.recorded() if centres else ())]


def _rounded(figure: Figure) -> HeldOutFigure:
    """A figure to record, with the fewest digits, from three, at which each number still prints as it did."""

    def short(number: float) -> float:
        roundings = (float(f"{round(number, 12):z.{digits}g}") for digits in range(3, 16))
        return next((each for each in roundings if figure.style(each) == figure.style(number)), number)

    interval = figure.interval and (short(figure.interval[0]), short(figure.interval[1]))
    return HeldOutFigure(figure.name, short(figure.value or 0), interval)


def performance_parts(performance: Performance, styles: Mapping[str, Style]) -> Iterator[Part]:
    """A file's held-out figures, with a forest plot of each that was pooled. `styles` are by the name of a figure."""
    by_name = {each.name: each for each in performance.figures}

    def figure(label: str, name: str, found: HeldOutFigure) -> Figure:
        measure = Estimate(found.value, found.interval) if found.interval else found.value
        return Figure(label, measure, styles.get(name, amount))

    for name, found in by_name.items():
        if not (AT_CENTRE in name or name.endswith((POOLED, AT_NEW))):
            yield figure(name, name, found)
    plotted = [name.removesuffix(POOLED) for name in by_name if name.endswith(POOLED)]
    for name in plotted:
        start = name + AT_CENTRE
        lines = [figure(key.removeprefix(start), name, each) for key, each in by_name.items() if key.startswith(start)]
        closing = {"Pooled": name + POOLED, "At a new centre": name + AT_NEW}
        overall = [figure(label, name, by_name[key]) for label, key in closing.items() if key in by_name]
        caption = "Each centre was scored by rules learned from the others. Lines are 95% intervals."
        yield Picture(f"{name}, by centre", forest_plot(name, lines, overall), caption, is_wide=True)
    if plotted:
        yield Note(f"{POOLING} Centres with very few cases or events are pooled, but not drawn.")
