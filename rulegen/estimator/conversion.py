"""A fitted scikit-learn model as a short rulebase. Its trees are laid over the learner's own rows and bins."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.tree import BaseDecisionTree

from rulegen.errors import DataError, OptionError
from rulegen.estimator.arrays import as_frame, unused_name
from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.conditions import Cut, Test
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import shortest_between
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import ListObjective, for_lists
from rulegen.learning.options import label_text
from rulegen.learning.options.signatures import options_from
from rulegen.learning.preparation import prepare
from rulegen.learning.studies import study_of, with_warnings
from rulegen.learning.trees.arrays import LEAF, Nodes
from rulegen.learning.trees.tree import Tree
from rulegen.model import Rulebase
from rulegen.outcomes.classes import class_codes

HISTOGRAM_BOOSTING = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor
MOST_TREES = 64  # the search asks for no more


class ForeignTree(NamedTuple):
    """Arrays by node, numbered as scikit-learn does."""

    children: Array  # [node, side], and -1 for a leaf
    feature: Array
    threshold: Array  # a value up to it goes left
    missing_goes_left: Array
    precision: type  # in which values are compared with it
    predictions: Array | None = None  # a class as text, or a number; only where the tree is the whole model


def trees_of(model: Any) -> list[ForeignTree]:
    if isinstance(model, BaseDecisionTree) and hasattr(model, "tree_"):
        values = model.tree_.value[:, 0]
        labels = np.array([label_text(each) for each in model.classes_.tolist()]) if is_classifier(model) else None
        predictions = values[:, 0] if labels is None else labels[values.argmax(axis=1)]
        return [_plain_tree(model.tree_)._replace(predictions=predictions)]
    if isinstance(model, HISTOGRAM_BOOSTING) and hasattr(model, "n_iter_"):
        if model.is_categorical_ is not None:
            raise OptionError("from_sklearn cannot read categorical features. Encode them as numbers, and fit again.")
        # scikit-learn has no public name for these trees.
        return [_histogram_tree(tree.nodes) for iteration in model._predictors for tree in iteration][:MOST_TREES]
    members = np.ravel(np.array(getattr(model, "estimators_", ()), object))
    whole_rows = len(members) and not hasattr(model, "estimators_features_")  # bagging renumbers the columns
    if not whole_rows or not all(isinstance(member, BaseDecisionTree) for member in members):
        raise OptionError("from_sklearn needs a decision tree, a forest or boosted trees, fitted. Pass one of those.")
    return [_plain_tree(member.tree_) for member in members[:MOST_TREES]]


def _plain_tree(tree: Any) -> ForeignTree:
    children = np.column_stack([tree.children_left, tree.children_right])
    return ForeignTree(children, tree.feature, tree.threshold, tree.missing_go_to_left, np.float32)


def _histogram_tree(nodes: Array) -> ForeignTree:
    children = np.where(nodes["is_leaf"][:, None], -1, np.column_stack([nodes["left"], nodes["right"]]).astype(int))
    return ForeignTree(children, nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"], np.float64)


@dataclass(frozen=True, kw_only=True)
class AdoptedTree(Tree):
    """Its paths keep the foreign tree's own thresholds, which the bins only come near."""

    foreign: ForeignTree = field(repr=False)
    originals: list[int]  # [node]: its number in the foreign tree

    def conclusions(self, data: Dataset, objective: ListObjective) -> Array:
        if self.foreign.predictions is None or objective.main_output != objective.target:  # a class is no risk
            return super().conclusions(data, objective)
        predictions = self.foreign.predictions[self.originals]
        if objective.classes:
            return np.asarray(class_codes(pl.Series(predictions), objective.classes).clip(0), float)
        return np.asarray(predictions)

    def test(self, node: int) -> Test:
        split = self.nodes.parent[node]
        column = int(self.nodes.column[split])
        above = bool(node - self.nodes.first_child[split])
        values = self.binned.columns[column].values
        left = values.astype(self.foreign.precision) <= self.foreign.threshold[self.originals[split]]
        right = ~left & ~np.isnan(values)
        if not (left.any() and right.any()):
            return super().test(node)
        return Cut(self.binned.places[column], above, shortest_between(values[left].max(), values[right].min()))


def adopted(
    foreign: ForeignTree, names: list[str], data: Dataset, binned: BinnedColumns, objective: ListObjective
) -> Tree:
    """Lay the nodes out level by level, with their rows, as the grower would have. `names` are of the features."""
    places = {column.name: place for place, column in enumerate(binned.columns) if column.kind == "number"}
    targets = objective.tree_targets(data)
    amounts = targets.weight * targets.amount
    rows = np.arange(len(data), dtype=np.uint32)
    nodes = Nodes.empty(len(foreign.children), targets.width)
    nodes.parent[0] = -1
    nodes.end[0] = len(rows)
    nodes.column[:] = LEAF
    nodes.branches[:] = 2
    originals = [0]
    for node, original in enumerate(originals):
        here = rows[nodes.start[node] : nodes.end[node]]
        nodes.tally[node] = np.bincount(targets.slot[here], amounts[here], targets.width)
        place = places.get(names[foreign.feature[original]]) if foreign.children[original, 0] >= 0 else None
        if place is None or len(tops := binned.binnings[place].tops) < 2:
            continue

        threshold = foreign.threshold[original]
        nodes.column[node] = place
        nodes.low[node] = np.searchsorted(tops.astype(foreign.precision), threshold, "right").clip(1, len(tops) - 1)
        nodes.high[node] = nodes.low[node] + 1
        nodes.missing_branch[node] = not foreign.missing_goes_left[original]

        values: Array = binned.columns[place].values[here].astype(foreign.precision)
        right = np.where(np.isnan(values), nodes.missing_branch[node], values > threshold).astype(bool)
        here[:] = np.concatenate([here[~right], here[right]])
        middle = nodes.end[node] - right.sum()
        nodes.first_child[node] = len(originals)
        pair = slice(len(originals), len(originals) + 2)
        nodes.parent[pair] = node
        nodes.depth[pair] = nodes.depth[node] + 1
        nodes.start[pair] = nodes.start[node], middle
        nodes.end[pair] = middle, nodes.end[node]
        originals += foreign.children[original].tolist()
    return AdoptedTree(binned, nodes.head(len(originals)), rows, foreign=foreign, originals=originals)


def from_sklearn(model: Any, X: Any, y: Any, *, target: str | None = None, **options: Any) -> Rulebase:
    """A short list of rules from the paths of a fitted tree, forest or boosted trees, simplified on its training data.

    It takes the options of `learn`. With `simplify`, each leaf of a single tree becomes a rule.
    """
    if getattr(model, "n_outputs_", 1) > 1:
        raise OptionError("from_sklearn takes a model of one outcome. Fit one for each.")
    trees = trees_of(model)
    if options.get("method") or options.get("form") == "sum" or (len(trees) > 1 and options.get("simplify")):
        raise OptionError("from_sklearn makes a list, with no `method`, and takes `simplify` only with a single tree.")
    inputs = _training_frame(model, X)
    outcomes = np.ravel(y).tolist()
    if len(outcomes) != len(inputs):
        raise DataError(f"X has {len(inputs):,} rows and y has {len(outcomes):,}. Pass the model's training data.")
    target = unused_name(target or getattr(y, "name", None), inputs, "target")
    frame = inputs.with_columns(pl.Series(target, list(map(label_text if is_classifier(model) else float, outcomes))))
    task = options.get("task") or ("classification" if is_classifier(model) else "regression")
    fixed = {"task": task, "form": "list", "types": dict.fromkeys(inputs.columns, "number")}
    job = prepare(frame, options_from(target, options | fixed))

    def adopt(data: Dataset, binned: BinnedColumns) -> list[Tree]:
        return [adopted(tree, inputs.columns, data, binned, for_lists(job.objective)) for tree in trees]

    return with_warnings(study_of(replace(job, given_trees=adopt)))


def _training_frame(model: Any, X: Any) -> pl.DataFrame:
    frame = as_frame(X, None)
    names = getattr(model, "feature_names_in_", None)
    given = list(map(str, getattr(X, "column_names", getattr(X, "columns", ()))))
    if frame.width != model.n_features_in_ or (given and names is not None and given != list(names)):
        raise DataError("X does not have the columns that the model was fitted on. Pass its training data.")
    if not all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes):
        raise DataError("X holds text, which scikit-learn's trees cannot split. Pass the numbers that the model saw.")
    return as_frame(frame.cast(pl.Float64), names if names is not None else given or None)
