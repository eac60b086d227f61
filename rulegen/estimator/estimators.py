"""Thin scikit-learn estimators. Their parameters are options of `rulegen.learn`, and their rules are in `rulebase_`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.multiclass import check_classification_targets

from rulegen.engine import Engine
from rulegen.engine.table import TableEngine
from rulegen.errors import OptionError
from rulegen.estimator.arrays import follow_up_fields, order_of, unused_name
from rulegen.estimator.base import RuleEstimator
from rulegen.learning.options import label_text
from rulegen.learning.options.declaration import CLASSIFIER, REGRESSOR, SURVIVAL, declarations
from rulegen.learning.options.signatures import describe
from rulegen.outcomes.classes import class_codes
from rulegen.outcomes.intervals import after_entry
from rulegen.statistics import Cohort, concordance
from rulegen.statistics.risk_sets import RiskSets


class RuleClassifier(ClassifierMixin, RuleEstimator):  # type: ignore[misc]
    """A short list of IF-THEN rules for classes, a checklist or, with `task="risk"` or `"ordinal"`, a point score."""

    def __init__(self, **options: Any) -> None:
        self._store(options)

    describe(__init__, declarations(CLASSIFIER))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn `rulebase_` for the classes in `y`."""
        inputs = self._inputs(X, reset=True)
        targets = self._targets(y, None)
        check_classification_targets(targets)
        self.classes_, codes = np.unique(targets, return_inverse=True)
        task = self.task or "classification"
        if task == "regression":
            raise OptionError("RuleClassifier predicts classes. For a number, use RuleRegressor.")
        if task == "risk" and len(self.classes_) != 2:
            raise OptionError(f'task="risk" needs two classes, and y has {len(self.classes_)}. Leave the task out.')
        if self.form == "checklist" and len(self.classes_) != 2:
            raise OptionError(f'form="checklist" needs two classes, and y has {len(self.classes_)}. Pass y == event.')
        labels = pl.Series(unused_name(getattr(y, "name", None), inputs, "target"), self._labels).gather(codes)
        if task == "ordinal" and (order := order_of(y, self.classes_)):
            labels = labels.cast(pl.Enum(map(label_text, order)))
        return self._learn(inputs, [labels], sample_weight, task=task)

    @property
    def _labels(self) -> list[str]:
        return [label_text(each) for each in self.classes_.tolist()]

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's guess. `answered` says which of them no missing value could overturn."""
        guesses = self._guesses(X)
        labels = self._labels
        return self.classes_[
            list(map(labels.index, guesses)) if isinstance(guesses, list) else class_codes(guesses, labels)
        ]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The risk, or the smoothed class shares of the rule behind each guess."""
        cases = self._cases(X)
        shares = Engine(self.rulebase_).probabilities(cases, self.target_)
        unseen = np.zeros(len(cases))  # a class whose cases all had no weight
        return np.column_stack([shares[label] if label in shares.columns else unseen for label in self._labels])


class RuleRegressor(RegressorMixin, RuleEstimator):  # type: ignore[misc]
    """A base formula and rules that adjust it or, with `form="list"`, a list of rules that conclude constants."""

    def __init__(self, **options: Any) -> None:
        self._store(options)

    describe(__init__, declarations(REGRESSOR))

    def fit(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> Self:
        """Learn `rulebase_` for the numbers in `y`. With each row's `exposure`, it predicts their rate."""
        inputs = self._inputs(X, reset=True)
        numbers = pl.Series(unused_name(getattr(y, "name", None), inputs, "target"), self._targets(y, float))
        if exposure is None:
            return self._learn(inputs, [numbers], sample_weight, task="regression")
        name = unused_name(getattr(exposure, "name", None), inputs, "exposure")
        sizes = pl.Series(name, self._targets(exposure, float))
        return self._learn(inputs, [numbers, sizes], sample_weight, task="regression", exposure=name)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's guess. `answered` says which of them no missing value could overturn."""
        return np.array(self._guesses(X), float)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R². A rate is judged by the amounts that it expects over each row's `exposure`."""
        predicted = self.predict(X)
        if exposure is None and any(each.design and each.design.exposure for each in self.rulebase_.outputs):
            raise OptionError("these rules predict a rate, so `score` needs each row's `exposure`, as `fit` did.")
        expected = predicted if exposure is None else predicted * np.asarray(exposure, float)
        return float(r2_score(y, expected, sample_weight=sample_weight))


class RuleSurvival(RuleEstimator):
    """A point score or, with `form="list"`, risk groups, for the time to an event.

    `y` is as scikit-survival takes it: a structured array of whether the event was seen, and the time. A
    status of 2 or more is a competing event, and a third field is the time from which a row was at risk.
    """

    def __init__(self, **options: Any) -> None:
        self._store(options)

    describe(__init__, declarations(SURVIVAL))

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn `rulebase_` for the events and times in `y`. `groups` name each row's patient, if one has several."""
        inputs = self._inputs(X, reset=True)
        roles = dict(zip(("event", "time", "entry"), follow_up_fields(y), strict=False))
        if groups is not None:
            roles["group"] = pl.Series(np.asarray(groups))
        columns = [column.alias(unused_name(column.name, inputs, role)) for role, column in roles.items()]
        options = {role: column.name for role, column in zip(roles, columns, strict=True)}
        self._learn(inputs, columns, sample_weight, **options | {"event": "1", "censored": "0"})
        self.horizons_ = np.array([each.risk.horizon for each in self.rulebase_.outputs if each.risk])
        risk_sets = RiskSets(_cohort(y, sample_weight))
        ratios = -np.log1p(-self.predict(X).clip(1e-9, 1 - 1e-9))
        self.unique_times_ = risk_sets.times
        by_horizon = risk_sets.baseline(ratios, self.horizons_[:1])[0] or 1
        self._hazard_shares = risk_sets.baseline(ratios, self.unique_times_) / by_horizon
        return self

    @property
    def _predicted(self) -> str:
        return self._risks[0]

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The risk by the first horizon. As in scikit-survival, the higher it is, the sooner the event is expected."""
        return np.array(self._guesses(X), float)

    def predict_risks(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `horizons_`."""
        cases = self._cases(X)
        decisions = TableEngine(self.rulebase_).decide(cases)
        return np.column_stack([decisions[name].guess for name in self._risks])

    def predict_survival_function(self, X: Any, return_array: bool = False) -> NDArray[Any]:
        """Each row's chance of being free of the event, as a function of time or at each of `unique_times_`.

        It passes through the rules' risk at the first horizon, and has the shape of the training cases' hazard.
        """
        chances = (1 - self.predict(X))[:, None] ** self._hazard_shares
        return chances if return_array else np.array([StepFunction(self.unique_times_, row) for row in chances])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C, which is NaN if no two cases can be compared."""
        found = concordance(self.predict(X), _cohort(y, sample_weight))
        return found.value if found else np.nan


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A survival curve, as in scikit-survival: it is 1 at first, and `y` from each of the times `x`."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]

    def __call__(self, times: Any) -> Any:
        return np.append(1, self.y)[np.searchsorted(self.x, times, "right")]


def _cohort(y: Any, sample_weight: Any) -> Cohort:
    status, time, *entry = (field.to_numpy() for field in follow_up_fields(y))
    weight = None if sample_weight is None else np.asarray(sample_weight, float)
    start = entry[0] if entry else None
    time = time if start is None else after_entry(time, start)
    return Cohort(status == 1, time, weight, entry=start, competing=status > 1 if status.max() > 1 else None)
