"""rulegen inside scikit-learn, and scikit-learn's trees inside rulegen."""

from rulegen.files import require

require("sklearn", "sklearn")

from rulegen.estimator.estimators import RuleClassifier, RuleRegressor  # noqa: E402
from rulegen.estimator.foreign_trees import from_sklearn  # noqa: E402

__all__ = ["RuleClassifier", "RuleRegressor", "from_sklearn"]
