"""The names in `rulegen`, then those in its `export`, `importers` and `tables`, and the results that they return."""

from rulegen import (
    Consultation,
    Engine,
    Rulebase,
    RuleClassifier,
    RulegenError,
    RuleRegressor,
    RuleSurvival,
    causes,
    check,
    diff,
    dumps,
    evaluate,
    from_sklearn,
    gather,
    learn,
    load,
    loads,
    monitor,
    refit,
    save,
    study,
    tree,
)
from rulegen.export import export
from rulegen.importers import import_rules
from rulegen.tables import read_table

# isort: split
from rulegen.checks.findings import Finding, Findings
from rulegen.engine.case.result import Outcome, Result
from rulegen.engine.case.why import Explanation
from rulegen.evaluation.diff import Diff, RuleChange
from rulegen.evaluation.metrics import Evaluation, OutputScores
from rulegen.explain.causes import Cause, Causes
from rulegen.explain.consultation import Question
from rulegen.gathering.cases import Gathered
from rulegen.gathering.recipe import Recipe
from rulegen.learning.studies import Study
from rulegen.learning.validation.held_out import HeldOut
from rulegen.monitoring.monitor import Monitoring, Part
from rulegen.outcomes.classes import ClassScore, ClassScores, SetScores
from rulegen.outcomes.drift import Comparison
from rulegen.outcomes.numbers import Fit, NumberScores
from rulegen.outcomes.risk_scores import RiskScores
from rulegen.plots.trees.nodes import Node
from rulegen.plots.trees.view import TreeView
from rulegen.report.performance import Centres
from rulegen.report.subgroups import Subgroups
from rulegen.statistics.estimates import Estimate
from rulegen.tables import Table

__all__ = [name for name in globals() if not name.startswith("_")]
