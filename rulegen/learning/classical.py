"""ID3, C4.5 and CART as settings of the one grower, and a tree's leaves as rules."""

import numpy as np

from rulegen.errors import OptionError
from rulegen.learning.binning import grid_for
from rulegen.learning.columns import Draft
from rulegen.learning.kernels import Array
from rulegen.learning.problem import ABSOLUTE_ERROR, SQUARED_ERROR, Problem
from rulegen.learning.pruning import cost_complexity_curve, pessimistically_pruned
from rulegen.learning.settings import Settings
from rulegen.learning.simplifying import JUDGES, Simplifier, count_bits, error_bound
from rulegen.learning.splitting import ABSOLUTE, ENTROPY, GAIN_RATIO, GINI, MAJORITY, PURE, SQUARED, Style
from rulegen.learning.tree import Tree, cases_for, tree_on
from rulegen.learning.tuned import first_style, tuned_grid

STYLES = {
    "tuned": Style(ENTROPY),
    "id3": Style(ENTROPY, multiway=True),
    "c45": Style(GAIN_RATIO, multiway=True, least_leaf=2.0),
    "cart": Style(GINI, most_enumerated=7),
}
CRITERIA = {"entropy": ENTROPY, "gain-ratio": GAIN_RATIO, "gini": GINI, "pure": PURE, "majority": MAJORITY}


def style_for(problem: Problem, settings: Settings) -> Style:
    style = STYLES[settings.method]
    criterion = CRITERIA[settings.criterion] if settings.criterion else style.criterion
    names = [column.name for column in problem.columns]
    return style._replace(
        criterion={SQUARED_ERROR: SQUARED, ABSOLUTE_ERROR: ABSOLUTE}.get(problem.power, criterion),
        least_leaf=float(settings.min_leaf or style.least_leaf),
        most_depth=int(settings.max_depth or style.most_depth),
        first=names.index(settings.first) if settings.first in names else -1,
    )


class Grower:
    """Grows one method's tree. For the default learner, that is its first tree."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings, style = problem, settings, style_for(problem, settings)
        if settings.method == "tuned":
            self.grid, self.style = tuned_grid(problem, first_style(style, len(problem)))
        else:
            self.grid, self.style = grid_for(problem), style
        self.cases = cases_for(self.grid, problem.truth, problem.stakes, len(problem.classes), problem.power)

    def grown_on(self, rows: Array) -> Tree:
        """The unpruned tree on a mask of rows."""
        return tree_on(self.grid, self.cases._replace(weight=self.cases.weight * rows), self.style)

    def pruned_tree(self) -> Tree:
        pruning, forced = self.settings.method if self.settings.prune else None, self.settings.first is not None
        if pruning == "cart":
            return cost_complexity_curve(self.problem, self.grown_on).pruned(forced)
        tree = self.grown_on(np.ones(len(self.problem), bool))
        return pessimistically_pruned(tree, forced) if pruning == "c45" else tree


def rules_from(tree: Tree, problem: Problem, simplify: str) -> list[Draft]:
    """One rule a leaf, simplified; then an `otherwise` for the cases whose missing values kept them from a leaf."""
    values = tree.conclusions(problem).tolist()
    drafts = [Draft(tree.path(leaf), values[leaf], tree.path(leaf)) for leaf in tree.leaves if leaf]
    if simplify != "none":
        drafts = _simplified(drafts, Simplifier(problem, JUDGES[simplify]), by_doubt=simplify != "exact")
    stranded = np.ones(len(problem), bool)
    for leaf in tree.leaves:
        stranded[tree.rows_at(leaf)] = False
    return [*drafts, Draft((), problem.best_value(stranded) if stranded.any() else values[0])]


def _simplified(drafts: list[Draft], simplifier: Simplifier, by_doubt: bool) -> list[Draft]:
    """Rules that let counter-examples in may disagree, so the surest go first. Those left with no case to decide go."""

    def doubt(draft: Draft) -> float:
        cover = simplifier.cover(draft)
        return float(error_bound(count_bits(cover), count_bits(cover & simplifier.wrong(draft.value))))

    simpler = [simplifier.simplified(draft, simplifier.everyone) for draft in drafts]
    reach, kept = simplifier.everyone, []
    for draft in sorted(simpler, key=doubt) if by_doubt else simpler:
        if (reach & simplifier.cover(draft)).any():
            kept.append(draft)
            reach = reach & ~simplifier.possible(draft)
    return kept


def require_first(tree: Tree | None, settings: Settings) -> None:
    if settings.first is not None and (tree is None or not tree.children(0)):
        raise OptionError(f"--first cannot split the cases on {settings.first!r}. Choose another, or lower --min-leaf.")
