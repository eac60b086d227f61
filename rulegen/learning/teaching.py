"""A random forest that teaches the rules, and is then thrown away.

Rules fitted to raw labels chase noise. The forest softens each label with what the trees that never saw the
case believe, and labels made-up cases between the real ones, which show where a threshold belongs.
"""

from dataclasses import dataclass, replace

import numpy as np

from rulegen.learning.binning import Grid
from rulegen.learning.growing import add_beliefs
from rulegen.learning.kernels import MISSING, Array
from rulegen.learning.problem import CLASSES, SQUARED_ERROR, Problem, draws
from rulegen.learning.splitting import ENTROPY, SQUARED, Style
from rulegen.learning.threads import in_parallel
from rulegen.learning.tree import Tree, cases_for, standardised, tree_on

BLEND = 0.35  # the forest's part in a real case's label
MADE_UP_WEIGHT = 2.0  # of all the made-up cases together, at most, as a multiple of the real ones
NEIGHBOURS = 30  # a made-up case mixes a real one with another this near it in a tree's order
SWAPPED = 0.35  # the share of its values that come from the other
JITTER = 0.05  # and its ordered values move by about this share of their column's bins
TRUSTED_ROWS = 100  # with fewer, the forest knows less than the cases themselves say


@dataclass(frozen=True)
class Lesson:
    """The real cases, then the made-up ones."""

    bins: Array
    beliefs: Array  # [row, class], or one column of standardised numbers
    weight: Array
    misses: Array | None = None  # by real row: the forest's loss when it had not seen the case
    suspicion: float = 1.0  # that there is nothing to learn; it multiplies the price of a condition


def plain_lesson(problem: Problem, grid: Grid) -> Lesson:
    """The real cases with their own labels."""
    labels = standardised(problem.truth)[:, None] if problem.power else np.eye(len(problem.classes))[problem.truth]
    return Lesson(grid.bins, labels, problem.weight)


class Forest:
    def __init__(self, problem: Problem, grid: Grid, size: int, tried: int | None = None) -> None:
        self.problem, self.grid = problem, grid
        self.trust = min(1, len(problem) / TRUSTED_ROWS)
        columns, numeric = len(grid.columns), problem.power != CLASSES
        tried = tried or max(2, round(columns / 3 if numeric else columns**0.5))
        least_leaf = max(3.0 if numeric else 1.0, len(problem) // 1000 // max(len(problem.classes), 1))
        style = Style(SQUARED if numeric else ENTROPY, least_leaf=float(least_leaf), tried=tried, blanks_go_on=True)
        power = SQUARED_ERROR if numeric else CLASSES
        cases = cases_for(grid, problem.truth, problem.weight, len(problem.classes), power)

        def grow_one(seed: int) -> tuple[Tree, Array]:
            drawn = resampled(problem.weight, len(problem), 1 + seed)
            tree = tree_on(grid, cases._replace(weight=drawn), style._replace(seed=seed))
            tally = tree.nodes.tally
            return tree, tally[:, 1:] / tally[:, :1]

        self.members = in_parallel(grow_one, range(size))

    def beliefs(self, bins: Array, unseen_only: bool = False) -> tuple[Array, Array]:
        """The sum of the trees' beliefs about each row, and how many trees were asked."""

        def ask(members: list[tuple[Tree, Array]]) -> tuple[Array, Array]:
            total, asked = np.zeros((bins.shape[1], members[0][1].shape[1])), np.zeros(bins.shape[1])
            for tree, values in members:
                wanted = np.ones(bins.shape[1], bool)
                if unseen_only:
                    wanted[tree.rows] = False
                add_beliefs(tree.nodes, bins, self.grid.unordered, wanted, values, total)
                asked += wanted
            return total, asked

        totals, asked = zip(*in_parallel(ask, [self.members[::2], self.members[1::2]]), strict=True)
        return np.sum(totals, axis=0), np.sum(asked, axis=0)

    def lesson(self, made_up: int) -> Lesson:
        problem, bins = self.problem, self.grid.bins
        labels = plain_lesson(problem, self.grid).beliefs
        total, asked = self.beliefs(bins, unseen_only=True)
        unbiased = np.where(asked[:, None] > 0, total / asked.clip(1)[:, None], labels)
        if problem.power:
            misses = problem.weight * np.abs(unbiased - labels)[:, 0] ** problem.power
        else:
            misses = problem.losses(problem.expected_costs(unbiased).argmin(axis=1))
        suspicion = 1 + self.trust**2 * (2 / max(_skill(unbiased, labels), 0.7)) ** 2
        lesson = Lesson(bins, labels + BLEND * self.trust * (unbiased - labels), problem.weight, misses, suspicion)
        return self._with_made_up(lesson, made_up) if made_up else lesson

    def _with_made_up(self, lesson: Lesson, count: int) -> Lesson:
        draw, rows = draws(), len(lesson.weight)
        pairs = []
        for tree, _ in self.members:
            places = draw.integers(len(tree.rows), size=count // len(self.members) + 1)
            steps = draw.integers(-NEIGHBOURS, NEIGHBOURS + 1, size=len(places))
            pairs.append(tree.rows[[places, (places + steps).clip(0, len(tree.rows) - 1)]])
        own, other = np.concatenate(pairs, axis=1)
        swapped = draw.integers(256, size=(len(lesson.bins), len(own)), dtype=np.uint8) < 256 * SWAPPED
        bins = np.ascontiguousarray(np.where(swapped, lesson.bins.take(other, axis=1), lesson.bins.take(own, axis=1)))
        for column in np.flatnonzero(~self.grid.unordered):
            last = self.grid.binnings[column].size - 1
            shifted = (bins[column] + draw.normal(size=len(own)) * JITTER * last).round().clip(1, last)
            bins[column] = np.where(bins[column] == MISSING, MISSING, shifted)
        total, asked = self.beliefs(bins)
        share = self.trust * min(MADE_UP_WEIGHT, len(own) / rows)
        weight = np.append(lesson.weight, lesson.weight[own] * share * rows / lesson.weight[own].sum()) / (1 + share)
        beliefs = np.vstack([lesson.beliefs, total / asked[:, None]])
        return replace(lesson, bins=np.hstack([lesson.bins, bins]), beliefs=beliefs, weight=weight)


def _skill(beliefs: Array, labels: Array) -> float:
    """How far beliefs about unseen cases go with their labels, in standard errors: about 0 where all is noise."""
    beliefs, labels = beliefs - beliefs.mean(axis=0), labels - labels.mean(axis=0)
    by_chance = np.sqrt(((beliefs.T @ beliefs) * (labels.T @ labels)).sum() / len(labels))
    return float((beliefs * labels).sum() / (by_chance or 1))


def resampled(weight: Array, size: int, stream: int) -> Array:
    """How often each row is drawn, in `size` draws by weight. Whole counts keep entropy in its look-up table."""
    running, spacings = np.cumsum(weight), np.cumsum(draws(stream).standard_exponential(size + 1))
    drawn = np.searchsorted(running, spacings[:-1] * (running[-1] / spacings[-1]))
    return np.bincount(drawn, minlength=len(weight)).astype(float)
