"""How well a risk, or any score, foretells an event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rulegen import statistics
from rulegen.model import Output
from rulegen.model.text import plural
from rulegen.outcomes.base import Scores, answered_figure
from rulegen.outcomes.classes import MEASURES
from rulegen.report.parts import EVERYTHING, Cell, Disclosure, Figure, FigureTable, Note, caution, share_cell
from rulegen.report.wording import decimals, percent, predicted_text, score_text
from rulegen.statistics import Cohort, CutScores, Estimate, Floats, Group, Mask, Share
from rulegen.statistics.calibration import MOST_GROUPS


@dataclass(frozen=True, slots=True)
class Calibration:
    """`brier_of_one_risk` is the Brier score of giving every case the overall risk."""

    brier: float
    brier_of_one_risk: float
    slope: Estimate | None
    observed_over_expected: Estimate | None


@dataclass(frozen=True)
class RiskScores(Scores):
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
    chosen_answered: CutScores | None = None

    @property
    def measure(self) -> str:
        """What `concordance` is called."""
        return concordance_name(self.horizon)

    def figures(self) -> list[Figure]:
        ranking = Figure(self.measure, self.concordance, decimals(3), remark="0.5 is chance", role="key")
        figures = [answered_figure(self.answered), self.twinned(ranking, self.concordance_answered)]
        if self.calibration:
            figures += self._calibration_figures(self.calibration, self.calibration_answered)
        events = plural(self.events, "event")
        name, remark = ("Observed risk", events) if self.horizon is None else ("Risk by then", f"{events} at any time")
        figures.append(Figure(name, self.observed, percent, remark=remark, role="context"))
        if self.chosen:
            of_answers = cut_figures(self.chosen_answered or self.chosen)
            figures += map(self.twinned, cut_figures(self.chosen), (each.measure for each in of_answers))
        return figures

    def _calibration_figures(self, guesses: Calibration, answers: Calibration | None) -> Iterator[Figure]:
        slope = answers.slope if answers else None
        remark = _verdict(slope, "too extreme", "too cautious")
        yield self.twinned(Figure("Calibration slope", guesses.slope, decimals(2), remark=remark), slope)
        ratio = answers.observed_over_expected if answers else None
        remark = _verdict(ratio, "too high", "too low")
        observed = Figure("Observed over expected", guesses.observed_over_expected, decimals(2), remark=remark)
        yield self.twinned(observed, ratio)
        remark = f"one risk for all gets {guesses.brier_of_one_risk:.4f}"
        yield self.twinned(
            Figure("Brier score", guesses.brier, decimals(4), remark=remark), answers.brier if answers else None
        )

    def may_be_chance(self, has_costs: bool) -> bool:
        return self.concordance is None or self.concordance.interval[0] <= 0.5

    def notes(self) -> Iterator[Note]:
        if self.unscored:
            cases = plural(self.unscored, "case")
            yield caution(f"Left out of all but the share answered: {cases} with not even a guess.")
        if self.observed is None and self.horizon is not None:
            yield caution("No case was followed as far as the horizon, so the risk by then cannot be observed.")
        elif self.concordance is None:
            yield caution("It takes cases with the event and cases without it to show how well they are told apart.")
        elif self.concordance.interval[1] < 0.5:
            yield caution(
                "It is the lower scores that go with this event. If that is meant, score the opposite outcome."
            )

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterator[FigureTable]:
        if disclosure.with_cases:  # the ends of a group are some one patient's
            yield self.groups_table(scale)
        if cuts := _far_apart(self.cuts, disclosure.least):
            yield self._cuts_table(cuts, scale, disclosure)

    def groups_table(self, scale: Output) -> FigureTable:
        """Predicted against observed risk, for each total or group."""
        labelled = [(_group_text(group, scale), group) for group in self.groups]
        if self.undecided:
            labelled.append(("undecided", self.undecided))
        has_risks = any(group.predicted is not None for _, group in labelled)
        rows: list[list[Cell]] = []
        for label, group in labelled:
            predicted = ["–" if group is self.undecided else predicted_text(group.predicted)] * has_risks
            rows.append([label, group.cases, group.events, *predicted, share_cell(group.observed)])
        observed = "Observed (95% interval)" if self.horizon is None else "Kaplan-Meier (95% interval)"
        events = "Events" if self.horizon is None else "Events by then"
        headings = [scale.name, "Cases", events, *["Predicted"] * has_risks, observed]
        return FigureTable("Risks that were observed", headings, rows, style="detail")

    def _cuts_table(self, cuts: list[CutScores], scale: Output, disclosure: Disclosure) -> FigureTable:
        rows: list[list[Cell]] = []
        for cut in cuts:
            is_chosen = self.chosen is not None and self.chosen.flagged.count == cut.flagged.count
            level = level_text(cut.at_least or 0, scale, disclosure) + " (the cut)" * is_chosen
            shares = (share_cell(getattr(cut, measure)) for measure in MEASURES)
            ratios = cut.positive_likelihood_ratio, cut.negative_likelihood_ratio, cut.lift
            benefit = "–" if cut.net_benefit is None else f"{cut.net_benefit:z.3f} at {percent(cut.threshold, 0)}"
            further = (Figure("", ratio, decimals(2), with_interval=False) for ratio in ratios)
            rows.append([level, percent(cut.flagged.value), *shares, *further, benefit])
        title = f"What each cut of {scale.name} would do" + ", from guesses" * bool(self.answered.rest.count)
        headings = ["From", "Flagged", "Sens.", "Spec.", "PPV", "NPV", "LR+", "LR−", "Lift", "Net benefit"]
        return FigureTable(title, headings, rows, style="detail")


def concordance_name(horizon: float | None) -> str:
    return "AUC" if horizon is None else "Harrell's C"


def cut_figures(cut: CutScores) -> list[Figure]:
    flagged = f"{percent(cut.flagged.value)} of all cases are flagged"
    return [
        Figure("Sensitivity at the cut", cut.sensitivity, percent, role="key"),
        Figure("Specificity at the cut", cut.specificity, percent, role="key"),
        Figure("Flagged with the event", cut.positive_predictive_value, percent, remark=flagged),
    ]


def level_text(score: float, scale: Output, disclosure: Disclosure = EVERYTHING) -> str:
    """A score as people know it: a band's name, a risk, or a number."""
    words = score_text(score, scale)
    return disclosure.category(scale.name, words) if scale.categories else words


def _group_text(group: Group, scale: Output) -> str:
    return " to ".join(dict.fromkeys(level_text(end, scale) for end in (group.low, group.high)))


def _verdict(figure: Estimate | None, if_below: str, if_above: str) -> str:
    """What it means where a figure that should be 1 is clearly not."""
    if figure is None or figure.interval[0] <= 1 <= figure.interval[1]:
        return "1 is ideal"
    return f"the risks are {if_below if figure.value < 1 else if_above}"


def _far_apart(cuts: tuple[CutScores, ...], least: int) -> list[CutScores]:
    """The cuts that have at least so many cases with a known outcome on either side, and between each and the last."""
    if least <= 1:
        return list(cuts)
    kept: list[CutScores] = []
    for cut in cuts:
        passed = cut.negative_predictive_value.cases - (kept[-1].negative_predictive_value.cases if kept else 0)
        if min(passed, cut.positive_predictive_value.cases) >= least:
            kept.append(cut)
    return kept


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
    flags = np.asarray(flagged, bool)
    chosen = statistics.cut_of(flags, cohort, rate, horizon)
    of_answers = chosen if sure.all() else statistics.cut_of(flags[sure], cohort[sure], rate, horizon)
    return replace(found, chosen=chosen, chosen_answered=of_answers)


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
