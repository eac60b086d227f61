"""The statistics of validation, as plain functions on arrays. They know nothing of rulebases or tables."""

from rulegen.statistics.calibration import (
    Group,
    brier,
    calibration_slope,
    observed_over_expected,
    risk_groups,
)
from rulegen.statistics.cohort import Cohort, Floats, Mask
from rulegen.statistics.cuts import CutScores, DecisionCurve, cut_of, cuts, decision_curve, roc_curve
from rulegen.statistics.discrimination import concordance, concordance_change
from rulegen.statistics.estimates import Z_95, Estimate, Share, wilson
from rulegen.statistics.survival import KaplanMeier, at_horizon, kaplan_meier, observed_risk

__all__ = [
    "Z_95",
    "Cohort",
    "CutScores",
    "DecisionCurve",
    "Estimate",
    "Floats",
    "Group",
    "KaplanMeier",
    "Mask",
    "Share",
    "at_horizon",
    "brier",
    "calibration_slope",
    "concordance",
    "concordance_change",
    "cut_of",
    "cuts",
    "decision_curve",
    "kaplan_meier",
    "observed_over_expected",
    "observed_risk",
    "risk_groups",
    "roc_curve",
    "wilson",
]
