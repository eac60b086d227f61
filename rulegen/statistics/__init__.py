"""The statistics of validation, as plain functions on arrays. They know nothing of rulebases or tables."""

from rulegen.statistics.calibration import (
    Group,
    brier,
    calibration_slope,
    expected_risk,
    observed_over_expected,
    risk_groups,
)
from rulegen.statistics.cohort import Cohort, Floats, Mask
from rulegen.statistics.cuts import CutScores, DecisionCurve, cut_of, cuts, decision_curve, roc_curve
from rulegen.statistics.discrimination import concordance, concordance_change
from rulegen.statistics.estimates import Z_95, Estimate, Share, wilson
from rulegen.statistics.risk_sets import RiskSets, coverage
from rulegen.statistics.survival import IncidenceCurve, at_horizon, incidence_curve, observed_risk

__all__ = [
    "Z_95",
    "Cohort",
    "CutScores",
    "DecisionCurve",
    "Estimate",
    "Floats",
    "Group",
    "IncidenceCurve",
    "Mask",
    "RiskSets",
    "Share",
    "at_horizon",
    "brier",
    "calibration_slope",
    "concordance",
    "concordance_change",
    "coverage",
    "cut_of",
    "cuts",
    "decision_curve",
    "expected_risk",
    "incidence_curve",
    "observed_over_expected",
    "observed_risk",
    "risk_groups",
    "roc_curve",
    "wilson",
]
