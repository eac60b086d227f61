"""How well a risk, or any score, foretells an event."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rulegen import statistics
from rulegen.statistics import Cohort, CutScores, Estimate, Floats, Group, Mask, Share
from rulegen.statistics.calibration import MOST_GROUPS


@dataclass(frozen=True, slots=True)
class Calibration:
    """`brier_of_one_risk` is the Brier score of giving every case the overall risk."""

    brier: float
    brier_of_one_risk: float
    slope: Estimate | None
    observed_over_expected: Estimate | None


@dataclass(frozen=True, slots=True)
class RiskScores:
    """Figures count a case with no answer by its guess, but for those named `…_answered`, and for `groups`, which
    leave such cases to `undecided`.

    With follow-up times, `concordance` is Harrell's C over all of them, and every other figure is for the `horizon`.
    Without, it is the `auc`. `calibration` is `None` for a score that gives no risks.
    `cuts` has one for each group but the lowest, and `chosen` is the cut that the rules themselves make.
    """

    cases: int
    patients: int | None
    events: int
    horizon: float | None
    answered: Share
    unscored: int  # cases without even a guess, which are in no figure but `answered`
    observed: Estimate | None = None
    auc: Estimate | None = None
    concordance: Estimate | None = None
    concordance_answered: Estimate | None = None
    calibration: Calibration | None = None
    calibration_answered: Calibration | None = None
    groups: tuple[Group, ...] = ()
    undecided: Group | None = None
    cuts: tuple[CutScores, ...] = ()
    chosen: CutScores | None = None

    @property
    def measure(self) -> str:
        """What `concordance` is called."""
        return "AUC" if self.horizon is None else "Harrell's C"


def score_risks(
    cohort: Cohort,
    *,
    risk: ArrayLike | None = None,
    score: ArrayLike | None = None,
    answered: ArrayLike = True,
    horizon: float | None = None,
    flagged: ArrayLike | None = None,
    most_groups: int = MOST_GROUPS,
) -> RiskScores:
    """Give each row's `risk`, its `score`, or both, with NaN for none. Cases are grouped and cut by the score.

    A cohort with follow-up times needs a `horizon`. `flagged` marks the rows that the rules' own cut picks out.
    """
    risks = None if risk is None else np.asarray(risk, float)
    scores = np.asarray(risk if score is None else score, float)
    scored = np.isfinite(scores) & np.isfinite(scores if risks is None else risks)
    sure = scored & np.asarray(answered, bool)
    by_answer = cohort.totals(sure, 2)
    answers = Share.of(by_answer[1], by_answer.sum(axis=0))
    counted = RiskScores(len(cohort), cohort.patients, int(cohort.event.sum()), horizon, answers, int((~scored).sum()))
    if not scored.any():
        return counted
    found = _with_figures(counted, scores[scored], _at(risks, scored), sure[scored], cohort[scored], most_groups)
    if flagged is None:
        return found
    rate = found.observed.value if found.observed else None
    return replace(found, chosen=statistics.cut_of(np.asarray(flagged, bool), cohort, rate, horizon))


def _with_figures(
    counted: RiskScores, score: Floats, risk: Floats | None, sure: Mask, cohort: Cohort, most_groups: int
) -> RiskScores:
    horizon = counted.horizon
    order = score if risk is None else risk
    concordance = statistics.concordance(order, cohort)
    calibration = _calibration(risk, cohort, horizon)
    known, outcomes = statistics.at_horizon(cohort, horizon)
    groups = statistics.risk_groups(score[sure], cohort[sure], _at(risk, sure), horizon, most_groups)
    lows = [group.low for group in groups[1:]]
    thresholds = [_threshold(group, score, risk) for group in groups[1:]]
    return replace(
        counted,
        observed=statistics.observed_risk(cohort, horizon),
        auc=concordance if horizon is None else statistics.concordance(order[known], outcomes),
        concordance=concordance,
        concordance_answered=concordance if sure.all() else statistics.concordance(order[sure], cohort[sure]),
        calibration=calibration,
        calibration_answered=calibration if sure.all() else _calibration(_at(risk, sure), cohort[sure], horizon),
        groups=tuple(groups),
        undecided=None if sure.all() else Group.of(score[~sure], cohort[~sure], _at(risk, ~sure), horizon),
        cuts=tuple(statistics.cuts(score, cohort, lows, thresholds, horizon)),
    )


def _at(risk: Floats | None, rows: Mask) -> Floats | None:
    return None if risk is None else risk[rows]


def _threshold(group: Group, score: Floats, risk: Floats | None) -> float | None:
    """The risk from which one acts by cutting at a group: as it is predicted or, failing that, as it was observed."""
    if risk is not None:
        return float(risk[score == group.low].min())
    return group.observed.value if group.observed else None


def _calibration(risk: Floats | None, cohort: Cohort, horizon: float | None) -> Calibration | None:
    if risk is None or (overall := statistics.observed_risk(cohort, horizon)) is None:
        return None
    return Calibration(
        brier=statistics.brier(risk, cohort, horizon),
        brier_of_one_risk=overall.value * (1 - overall.value),
        slope=statistics.calibration_slope(risk, cohort, horizon),
        observed_over_expected=statistics.observed_over_expected(risk, cohort, horizon),
    )
