"""The tree as Python users get it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import OptionError, suggest
from rulegen.learning.data.columns import Column
from rulegen.learning.options import Options
from rulegen.learning.options.declaration import TREE, declarations
from rulegen.learning.options.signatures import options_from
from rulegen.learning.preparation import Job, prepare
from rulegen.learning.trees.classical import TreeLearner, require_first
from rulegen.learning.trees.pruning import PruningCurve
from rulegen.plots.trees.diagram import tree_dot, tree_svg
from rulegen.plots.trees.nodes import Grown, Node
from rulegen.plots.trees.regions import Regions
from rulegen.plots.trees.text import tree_lines, work_lines
from rulegen.report.canvas import INK, Axis, Chart, Svg, colour
from rulegen.report.wording import amount

# Nodes, unless a depth is asked for
MOST_IN_TEXT = 200
MOST_IN_PICTURE = 48
MOST_WORKED = 64

MOST_LINES = 24


def tree(data: object, target: str, **options: Any) -> "TreeView":
    """Grow the tree of `rulegen tree`. It takes the options of `learn` that bear on one tree."""
    for_rules = declarations().keys() - declarations(TREE).keys()
    if misfits := [name for name, value in options.items() if name in for_rules and value]:
        raise OptionError(f"{misfits[0]} applies to rules, not to one tree. Leave it out, or call learn.")
    if options.get("task") == "risk":
        raise OptionError("one tree shows classes or a number. For groups with their risks, use learn --form list.")
    if not (options.get("task") or options.get("loss")):  # so that an ordered target is classes, and no card
        options["form"] = "list"
    return TreeView(prepare(data, options_from(target, options)))


class TreeView:
    """Where a `depth` is left out, a large tree is shown only as deep as can be read."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._grown = _grown(job, job.data.columns, job.options)

    @cached_property
    def root(self) -> Node:
        return self._grown.node(0)

    @property
    def leaves(self) -> list[Node]:
        return [node for node in self.root.walk() if not node.children]

    def text(self, depth: int | None = None) -> str:
        return "\n".join([*tree_lines(self.root, self.job.target, depth or self._depth_within(MOST_IN_TEXT)), ""])

    def work(self, depth: int | None = None) -> str:
        """At each node, every candidate test with its branches and its score."""
        return "\n".join([*work_lines(self.root, depth or self._depth_within(MOST_WORKED)), ""])

    def svg(self, depth: int | None = None) -> Svg:
        return tree_svg(self.root, self.job.target, depth or self._depth_within(MOST_IN_PICTURE))

    def dot(self, depth: int | None = None) -> str:
        return tree_dot(self.root, depth or len(self._grown.tree.levels))

    def regions(self, x: str, y: str) -> Regions:
        """The regions of a tree that is grown the same way on these two columns alone."""
        columns = {column.name: column for column in self.job.data.columns if column.kind != "presence"}
        for name in (x, y):
            if name not in columns:
                raise OptionError(f"there is no input {name!r} for --regions. {suggest(name, columns)}")
        if x == y:
            raise OptionError(f"--regions names {x!r} twice. Name two columns.")
        options = self.job.options if self.job.options.first in (x, y) else replace(self.job.options, first=None)
        return Regions(_grown(self.job, [columns[x], columns[y]], options), self.job.target)

    def curve(self) -> "SizeCurve":
        """Training and held-out loss for each size that the unpruned tree can be cut back to."""
        return SizeCurve(**vars(self._grown.learner.curve()), loss=self._grown.learner.objective.loss_name)

    def _depth_within(self, most: int) -> int:
        level = [0]
        count = 1
        depth = 0
        while level := [child for node in level for child in self._grown.tree.children(node)]:
            count += len(level)
            if count > most:
                break
            depth += 1
        return max(depth, 1)

    def __str__(self) -> str:
        return self.text()

    def _repr_svg_(self) -> str:
        return self.svg()


def _grown(job: Job, columns: list[Column], options: Options) -> Grown:
    learner = TreeLearner(replace(job.data, columns=columns), job.objective, options)
    pruned = learner.pruned_tree()
    require_first(pruned, options)
    return Grown(pruned, learner)


@dataclass(frozen=True)
class SizeCurve(PruningCurve):
    """Training and held-out loss against the size of a tree, which shows overfitting."""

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
