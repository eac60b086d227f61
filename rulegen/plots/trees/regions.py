"""The regions that a tree on two columns carves out, drawn over the points."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import cos, pi, sin

import numpy as np

from rulegen.errors import OptionError
from rulegen.learning.data.conditions import Cut
from rulegen.learning.kernels import Array
from rulegen.plots.trees.nodes import Grown
from rulegen.report.canvas import INK, Axis, Chart, Svg, colour, printable, tick_text
from rulegen.report.wording import amount

ACROSS, UP = range(2)  # the places of the two columns
MOST_POINTS = 2000
CORNERS = (16, 3, 4, 5, 6)  # of each class's mark: shapes differ too, for those who miss colours
COLUMNS = 72  # of the picture in a terminal
LINES = 24
SHADES = 5


@dataclass(frozen=True)
class Regions:
    """The leaves of a tree that was grown on two ordered columns."""

    grown: Grown
    target: str

    def __post_init__(self) -> None:
        for column in self.grown.learner.data.columns:
            if column.kind not in ("number", "date"):
                raise OptionError(
                    f"--regions needs numbers or dates, and {column.name!r} holds categories or times. Choose another."
                )

    def axis(self, place: int) -> Axis:
        column = self.grown.learner.data.columns[place]
        low = float(np.nanmin(column.values))
        high = float(np.nanmax(column.values))
        if not high - low < 1e300:
            raise OptionError(f"{column.name!r} spans too much to draw. Choose another column.")
        label = (lambda day: str(column.bound(min(max(day, low), high)))) if column.kind == "date" else tick_text
        return Axis.between(column.name, low - (high - low) / 25, high + (high - low) / 25, label)

    def boxes(self) -> Iterator[tuple[float, float, float, float, float]]:
        """Each leaf's left, right, bottom and top, and its conclusion."""
        for leaf in self.grown.tree.leaves:
            cuts = {test.side: self._border(test) for test in self.grown.tree.path(leaf) if isinstance(test, Cut)}
            left, bottom = (cuts.get((place, True), -np.inf) for place in (ACROSS, UP))
            right, top = (cuts.get((place, False), np.inf) for place in (ACROSS, UP))
            yield left, right, bottom, top, float(self.grown.values[leaf])

    def _border(self, cut: Cut) -> float:
        """The number midway between the values on a cut's two sides. The threshold itself often runs through points."""
        values = self.grown.learner.data.columns[cut.column].values
        return float(values[values <= cut.threshold].max() / 2 + values[values > cut.threshold].min() / 2)

    def points(self) -> Array:
        """Rows of x, y and outcome; an even sample where there are many."""
        data = self.grown.learner.data
        points = np.column_stack([data.columns[ACROSS].values, data.columns[UP].values, data.outcome])
        points = points[~np.isnan(points).any(axis=1)]
        return np.asarray(points[:: len(points) // MOST_POINTS + 1])

    def _height(self, value: float) -> float:
        truth = self.grown.learner.data.outcome
        return float((value - truth.min()) / (np.ptp(truth) or 1))

    def _legend(self) -> dict[str, float]:
        if classes := self.grown.learner.objective.classes:
            return {name: place for place, name in enumerate(classes)}
        outcome = self.grown.learner.data.outcome
        return {amount(step): step for step in np.linspace(outcome.min(), outcome.max(), SHADES).tolist()}

    def svg(self) -> Svg:
        classes = self.grown.learner.objective.classes
        legend = self._legend()
        chart = Chart(f"Regions of the tree for {self.target}", self.axis(ACROSS), self.axis(UP), len(legend))

        def paint(value: float, strength: float) -> dict[str, float | str]:
            if classes:
                return {"fill": colour(int(value)), "fill_opacity": strength}
            return {"fill": colour(0), "fill_opacity": 0.03 + 0.9 * self._height(value)}

        def mark(x: float, y: float, value: float) -> None:
            corners = CORNERS[int(value) % len(CORNERS) if classes else 0]
            turns = (2 * pi * corner / corners for corner in range(corners))
            outline = " ".join(f"{x + 4 * sin(turn):.1f},{y - 4 * cos(turn):.1f}" for turn in turns)
            if not classes:
                chart.add("circle", cx=x, cy=y, r=4, fill="white")
            edge = "white" if classes else INK
            chart.add("polygon", points=outline, stroke=edge, stroke_width=0.5, **paint(value, 0.9))

        for left, right, bottom, top, value in self.boxes():
            x = chart.x(left)
            y = chart.y(top)
            size = {"width": chart.x(right) - x, "height": chart.y(bottom) - y}
            chart.add("rect", x=x, y=y, **size, stroke=INK, stroke_width=0.5, **paint(value, 0.16))
        for x, y, value in self.points().tolist():
            mark(chart.x(x), chart.y(y), value)
        for line, (name, value) in enumerate(legend.items()):
            mark(*chart.key(line, name), value)
        return chart.svg()

    def _repr_svg_(self) -> str:
        return self.svg()

    def text(self) -> str:
        """A character for each patch of the plane: lower case for a region, upper case for a case."""
        across = self.axis(ACROSS)
        up = self.axis(UP)
        classes = self.grown.learner.objective.classes
        x = across.scale(0, COLUMNS - 1e-6)
        y = up.scale(LINES - 1e-6, 0)

        def letter(value: float) -> str:
            return chr(ord("a") + (int(value) if classes else round(self._height(value) * (SHADES - 1))) % 26)

        patches = np.full((LINES, COLUMNS), " ")
        for left, right, bottom, top, value in self.boxes():
            patches[round(y(top)) : round(y(bottom)), round(x(left)) : round(x(right))] = letter(value)
        for point_x, point_y, value in self.points()[:: len(self.points()) // 150 + 1].tolist():
            patches[int(y(point_y)), int(x(point_x))] = letter(value).upper()
        beside = {int(y(value)): label for value, label in up.ticks}
        below = ""
        for value, label in across.ticks:
            below = below.ljust(int(x(value))) + label + " "
        key = ", ".join(f"{letter(value)} = {printable(name)}" for name, value in self._legend().items())
        rows = (f"{beside.get(line, ''):>10} │{''.join(row)}" for line, row in enumerate(patches))
        footing = [" " * 11 + "└" + "─" * COLUMNS, " " * 12 + below, " " * 12 + printable(across.title)]
        legend = f"{printable(self.target)}: {key}. Capitals are cases."
        return "\n".join([printable(up.title), *rows, *footing, legend, ""])
