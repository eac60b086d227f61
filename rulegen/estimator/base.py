"""What the estimators share. `predict` gives guesses; `answered` says which of them are answers."""

import math
from inspect import signature
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from rulegen.engine import CaseEngine
from rulegen.engine.table import Decision, TableEngine
from rulegen.engine.table.few_rows import FEW_ROWS
from rulegen.estimator.arrays import array_columns, as_frame, is_structured, unused_name
from rulegen.learning.data.sampling import random_stream
from rulegen.learning.options import Options
from rulegen.learning.preparation import prepare
from rulegen.learning.studies import study_of, with_warnings
from rulegen.model import Rulebase
from rulegen.model.links import rate_of
from rulegen.tables import read_table

PERMUTED_ROWS = 4000  # drawn from a table of any size; enough for two digits


class RuleEstimator(BaseEstimator):  # type: ignore[misc]
    def _store(self, given: dict[str, Any]) -> None:
        """Keep each parameter as it came, as scikit-learn requires."""
        parameters = signature(type(self)).bind(**given)
        parameters.apply_defaults()
        for name, value in parameters.arguments.items():
            setattr(self, name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def answered(self, X: Any) -> NDArray[np.bool_]:
        """For each row, whether its prediction is an answer that no missing or invalid value could overturn."""
        return self._decision(X).answer.is_not_null().to_numpy()

    def _learn(self, inputs: pl.DataFrame, outcomes: list[pl.Series], sample_weight: Any, **fixed: Any) -> Self:
        """The first of the `outcomes` is the target. The `fixed` options override the parameters."""
        check_consistent_length(inputs, *outcomes, sample_weight)
        options = self.get_params(deep=False) | fixed
        if not hasattr(self, "feature_names_in_"):  # an array holds measurements, and no identifiers or codes
            options["types"] = {
                column.name: "number" for column in inputs.select(pl.selectors.numeric()) if column.n_unique() > 1
            }
        frame = inputs.with_columns(outcomes)
        if sample_weight is not None:
            options["weight"] = unused_name(None, frame, "weight")
            weights = column_or_1d(check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"))
            frame = frame.with_columns(pl.Series(options["weight"], weights))
        self.target_ = outcomes[0].name
        self.rulebase_ = with_warnings(study_of(prepare(frame, Options(self.target_, **options), may_ask=False)))
        self._single_cases = CaseEngine(self.rulebase_)
        finest = next(iter(self._risks), self._predicted)
        self.feature_importances_ = permutation_importances(self.rulebase_, inputs, finest)
        return self

    @property
    def _risks(self) -> list[str]:
        return [each.name for each in self.rulebase_.outputs if each.risk and each.risk.column == self.target_]

    @property
    def _predicted(self) -> str:
        """The output that `predict` gives."""
        rate = rate_of(self.rulebase_, self.target_)
        return rate.name if rate else self.target_

    def _inputs(self, X: Any, reset: bool) -> pl.DataFrame:
        if not hasattr(X, "columns"):
            X = check_array(X, dtype=float, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return as_frame(X, getattr(self, "feature_names_in_", None))

    def _targets(self, y: Any, dtype: type | None) -> NDArray[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if is_structured(y):
            raise ValueError(f"y holds events and times, which {type(self).__name__} cannot take. Use RuleSurvival.")
        return np.asarray(check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y"))

    def _cases(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        return read_table(self._inputs(X, reset=False), rulebase=self.rulebase_).frame

    def _decision(self, X: Any) -> Decision:
        cases = self._cases(X)
        return TableEngine(self.rulebase_).decide(cases)[self._predicted]

    def _guesses(self, X: Any) -> list[Any] | pl.Series:
        if (cases := self._few_cases(X)) is None:
            return self._decision(X).guess
        return [self._single_cases.run(case)[self._predicted].guess for case in cases]

    def _few_cases(self, X: Any) -> list[dict[str, float]] | None:
        """The rows of a small array that scikit-learn's slow checks would pass as it is, and else None."""
        engine = getattr(self, "_single_cases", None)
        if engine is None or engine.rulebase is not self.rulebase_ or hasattr(self, "feature_names_in_"):
            return None
        if type(X) is not np.ndarray or X.dtype != float or X.shape[1:] != (self.n_features_in_,):
            return None
        if not 0 < len(X) <= FEW_ROWS:
            return None
        rows = X.tolist()
        if any(math.inf in row or -math.inf in row for row in rows):
            return None
        names = array_columns(self.n_features_in_)
        return [dict(zip(names, row, strict=True)) for row in rows]


def permutation_importances(rulebase: Rulebase, inputs: pl.DataFrame, output: str) -> NDArray[np.float64]:
    """For each column, how far the guesses move when it takes other rows' values. They add up to 1, or are all 0."""
    own, other = random_stream().integers(len(inputs), size=(2, PERMUTED_ROWS))
    cases = read_table(inputs[own], rulebase=rulebase).frame
    donors = read_table(inputs[other], rulebase=rulebase).frame
    engine = TableEngine(rulebase)
    before = engine.decide(cases)[output].guess

    def movement(name: str) -> float:
        after = engine.decide(cases.with_columns(donors[name]))[output].guess
        moved = (after - before).abs() if before.dtype.is_numeric() else after.ne_missing(before)
        return float(moved.sum())

    used = {each.name for each in rulebase.inputs}
    movements = np.array([movement(name) if name in used else 0.0 for name in inputs.columns])
    return np.asarray(movements / (movements.sum() or 1))
