"""One tree by a classical method, and its leaves as rules."""

import numpy as np

from rulegen.errors import OptionError
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import ListObjective, Objective, for_lists
from rulegen.learning.options import Options
from rulegen.learning.trees.methods import binned_for, for_offering_paths, tree_settings
from rulegen.learning.trees.pruning import PruningCurve, cost_complexity_curve, pessimistically_pruned
from rulegen.learning.trees.simplifying import JUDGES, Simplifier
from rulegen.learning.trees.tree import Tree, grow_tree

MOST_RULES = 20_000


class TreeLearner:
    """Grows and prunes one method's tree. For the default learner, that is its first tree."""

    def __init__(self, data: Dataset, objective: Objective, options: Options) -> None:
        self.data = data
        self.objective = objective = for_lists(objective)
        self.options = options
        self.binned = binned_for(data, objective, options.method)
        self.targets = objective.tree_targets(data)
        self.settings = tree_settings(self.binned, objective, options)
        if options.method == "tuned":
            self.settings = for_offering_paths(self.settings, len(data))

    def grown_on(self, rows: Array) -> Tree:
        """The unpruned tree on a mask of rows."""
        return grow_tree(self.binned, self.targets._replace(weight=self.targets.weight * rows), self.settings)

    def curve(self) -> PruningCurve:
        return cost_complexity_curve(self.data, self.objective, self.grown_on)

    def pruned_tree(self) -> Tree:
        pruning = self.options.method if self.options.prune else None
        keep_root = self.options.first is not None
        if pruning == "cart":
            return self.curve().pruned(keep_root)
        tree = self.grown_on(np.ones(len(self.data), bool))
        return pessimistically_pruned(tree, keep_root) if pruning == "c45" else tree


def leaf_rules(tree: Tree, data: Dataset, objective: ListObjective, simplify: str) -> list[Draft]:
    """One rule a leaf, simplified; then an `otherwise` for the rows whose missing values kept them from a leaf."""
    if len(tree.leaves) > MOST_RULES:
        raise OptionError(
            f"the tree has {len(tree.leaves):,} leaves, and the limit is {MOST_RULES:,} rules. "
            "Limit it with --min-leaf or --max-depth, or use the default learner."
        )
    values = tree.conclusions(data, objective).tolist()
    drafts = [Draft(tree.path(leaf), values[leaf], tree.path(leaf)) for leaf in tree.leaves if leaf]
    if simplify != "none":
        drafts = _simplified(drafts, Simplifier(data, JUDGES[simplify]), may_disagree=simplify != "exact")
    left_over = np.ones(len(data), bool)
    for leaf in tree.leaves:
        left_over[tree.rows_at(leaf)] = False
    return [*drafts, Draft((), objective.best_constant(data, left_over) if left_over.any() else values[0])]


def _simplified(drafts: list[Draft], simplifier: Simplifier, may_disagree: bool) -> list[Draft]:
    """Rules that let counter-examples in may disagree, so the surest go first. Those left with no row to decide go."""
    simpler = [simplifier.simplified(draft, simplifier.all_rows) for draft in drafts]
    if may_disagree:
        simpler.sort(key=simplifier.pessimistic_error)
    undecided = simplifier.all_rows
    kept = []
    for draft in simpler:
        if (undecided & simplifier.cover(draft)).any():
            kept.append(draft)
            undecided = undecided & ~simplifier.possible(draft)
    return kept


def require_first(tree: Tree | None, options: Options) -> None:
    if options.first is not None and (tree is None or not tree.children(0)):
        raise OptionError(f"--first cannot split the cases on {options.first!r}. Choose another, or lower --min-leaf.")
