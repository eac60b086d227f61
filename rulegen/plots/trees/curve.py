"""Training and held-out loss against the size of a tree, which shows overfitting."""

from dataclasses import dataclass

import numpy as np

from rulegen.learning.trees.pruning import PruningCurve
from rulegen.report.canvas import INK, Axis, Chart, Svg, colour
from rulegen.report.wording import amount

MOST_LINES = 24


@dataclass(frozen=True)
class SizeCurve(PruningCurve):
    loss: str

    def text(self) -> str:
        spaced = np.searchsorted(-self.leaves, -np.geomspace(1, self.leaves[0], MOST_LINES)).clip(
            max=len(self.leaves) - 1
        )
        lines = [f"The {self.loss}, by the size of the tree", f"{'Leaves':>8}{'Training':>12}{'Held out':>12}"]
        for place in sorted({0, self.chosen, *spaced.tolist()}, reverse=True):
            losses = "".join(f"{amount(float(each[place])):>12}" for each in (self.training_loss, self.held_out_loss))
            mark = "  ← the smallest within a standard error of the best" * (place == self.chosen)
            lines.append(f"{self.leaves[place]:>8,}{losses}{mark}")
        return "\n".join([*lines, ""])

    def svg(self) -> Svg:
        sizes = np.log10(self.leaves)
        highest = float(max(self.held_out_loss.max(), self.training_loss.max()))
        chart = Chart(
            "Loss against the size of the tree",
            Axis.logarithmic("leaves", 0, sizes[0]),
            Axis.between(self.loss, 0, 1.05 * highest),
        )
        series = {"held-out cases": (self.held_out_loss, "none"), "training cases": (self.training_loss, "6 4")}
        for line, (name, (losses, dashes)) in enumerate(series.items()):
            x, y = chart.key(line, name)
            points = list(zip(map(chart.x, sizes), map(chart.y, losses), strict=True))
            for stroke in (points, [(x - 12, y), (x + 12, y)]):
                chart.line(stroke, colour(line), stroke_width=2, stroke_dasharray=dashes)
        chosen = chart.x(sizes[self.chosen]), chart.y(self.held_out_loss[self.chosen])
        for x, y in (chosen, chart.key(2, f"enough: {self.leaves[self.chosen]:,} leaves")):
            chart.add("circle", cx=x, cy=y, r=5, fill="white", stroke=INK, stroke_width=2)
        return chart.svg()

    def _repr_svg_(self) -> str:
        return self.svg()
