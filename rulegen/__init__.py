"""Learn short IF-THEN rulebases from a table of cases, review them and run them."""

from importlib import import_module
from typing import Any

# Names load on first use, so that running one case never pays for numpy, polars or numba.
_HOMES = {
    "Consultation": "rulegen.explain.consultation",
    "RuleClassifier": "rulegen.estimator",
    "RuleRegressor": "rulegen.estimator",
    "causes": "rulegen.explain.causes",
    "check": "rulegen.analysis.checks",
    "diff": "rulegen.analysis.diff",
    "dumps": "rulegen.language",
    "evaluate": "rulegen.analysis.metrics",
    "from_sklearn": "rulegen.estimator",
    "loads": "rulegen.language",
    "tree": "rulegen.trees",
    "Engine": "rulegen.runner",
    "Rulebase": "rulegen.model",
    "RulegenError": "rulegen.errors",
    "learn": "rulegen.learning",
    "load": "rulegen.language",
    "study": "rulegen.learning",
    "save": "rulegen.language",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rulegen' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
