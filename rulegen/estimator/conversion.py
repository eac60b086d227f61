"""A fitted scikit-learn model as a short rulebase."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

from rulegen.errors import DataError, OptionError
from rulegen.estimator.arrays import as_frame, unused_name
from rulegen.estimator.foreign_trees import adopted, trees_of
from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.objectives.base import for_lists
from rulegen.learning.options import label_text
from rulegen.learning.options.signatures import options_from
from rulegen.learning.preparation import prepare
from rulegen.learning.studies import study_of, with_warnings
from rulegen.learning.trees.tree import Tree
from rulegen.model import Rulebase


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
