"""Learn short IF-THEN rulebases from a table of cases, review them and run them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulegen import export as export
    from rulegen import importers as importers
    from rulegen.checks.check import check as check
    from rulegen.engine import Engine as Engine
    from rulegen.errors import RulegenError as RulegenError
    from rulegen.estimator import RuleClassifier as RuleClassifier
    from rulegen.estimator import RuleRegressor as RuleRegressor
    from rulegen.estimator import RuleSurvival as RuleSurvival
    from rulegen.estimator import from_sklearn as from_sklearn
    from rulegen.evaluation.diff import diff as diff
    from rulegen.evaluation.metrics import evaluate as evaluate
    from rulegen.explain.causes import causes as causes
    from rulegen.explain.consultation import Consultation as Consultation
    from rulegen.gathering.cases import gather as gather
    from rulegen.language import dumps as dumps
    from rulegen.language import load as load
    from rulegen.language import loads as loads
    from rulegen.language import save as save
    from rulegen.learning.studies import learn as learn
    from rulegen.learning.studies import study as study
    from rulegen.model import Rulebase as Rulebase
    from rulegen.monitoring.monitor import monitor as monitor
    from rulegen.monitoring.refit import refit as refit
    from rulegen.plots.trees import tree as tree

# Names load on first use, so that running one case never pays for numpy, polars or numba.
_HOMES = {
    "Consultation": "rulegen.explain.consultation",
    "Engine": "rulegen.engine",
    "RuleClassifier": "rulegen.estimator",
    "RuleRegressor": "rulegen.estimator",
    "RuleSurvival": "rulegen.estimator",
    "Rulebase": "rulegen.model",
    "RulegenError": "rulegen.errors",
    "causes": "rulegen.explain.causes",
    "check": "rulegen.checks.check",
    "diff": "rulegen.evaluation.diff",
    "dumps": "rulegen.language",
    "evaluate": "rulegen.evaluation.metrics",
    "from_sklearn": "rulegen.estimator",
    "gather": "rulegen.gathering.cases",
    "learn": "rulegen.learning.studies",
    "load": "rulegen.language",
    "loads": "rulegen.language",
    "monitor": "rulegen.monitoring.monitor",
    "refit": "rulegen.monitoring.refit",
    "save": "rulegen.language",
    "study": "rulegen.learning.studies",
    "tree": "rulegen.plots.trees",
}


def __getattr__(name: str) -> Any:
    if name in ("export", "importers"):
        return import_module(f"rulegen.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'rulegen' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
