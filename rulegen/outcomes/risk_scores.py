"""How well a risk, or any score, foretells an event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rulegen import statistics
from rulegen.model import Output
from rulegen.model.text import plural
from rulegen.outcomes.base import Scores, answered_figure, ranking_figure
from rulegen.outcomes.classes import ClassScore, ClassScores, measure_cells, score_codes
from rulegen.report.parts import (
    EVERYTHING,
    Cell,
    Disclosure,
    Figure,
    FigureTable,
    Note,
    caution,
    count_figure,
    share_cell,
)
from rulegen.report.wording import attained, decimals, percent, predicted_text, score_text, share_text
from rulegen.statistics import Cohort, CutScores, Estimate, Floats, Group, Mask, Share
from rulegen.statistics.calibration import MOST_GROUPS, calibration_intercept
from rulegen.statistics.meta_analysis import Scale

MOST_CUTS = 500
STEADY_GROUP = 30  # cases; in a smaller group the observed risk is mostly noise
FAR_ODDS = 2  # how many times the odds must be out, even at the near end of their interval, for a risk to be far off
FAR_RISK = 0.03  # and by how much the risk must be
FAR_OVERALL = 1.15  # or observed over expected, for all the cases together
CALIBRATION: tuple[tuple[str, str, int, Scale | None, tuple[str, str]], ...] = (
    ("slope", "Calibration slope", 1, "plain", ("too extreme", "too cautious")),
    ("intercept", "Calibration intercept", 0, None, ("too high", "too low")),
    ("observed_over_expected", "Observed over expected", 1, "log", ("too high", "too low")),
)


@dataclass(frozen=True, slots=True)
class Calibration:
    """`brier_of_one_risk` is the Brier score of giving every case the overall risk."""

    brier: float
    brier_of_one_risk: float
    slope: Estimate | None
    observed_over_expected: Estimate | None
    intercept: Estimate | None


@dataclass(frozen=True)
class RiskScores(Scores):
    """Figures count a case with no answer by its guess, but for those named `…_answered`, and for `groups`, which
    leave such cases to `undecided`.

    With follow-up times, `concordance` is Harrell's C over all of them, and every other figure is for the `horizon`.
    Without, it is the `auc`. `calibration` is `None` for a score that gives no risks.
    `cuts` has one at each score but the lowest or, past `MOST_CUTS`, at each group. `chosen` is the cut that the rules
    themselves make, and `as_classes` scores it as class rules are scored.
    """

    cases: int
    patients: int | None
    events: int
    horizon: float | None
    answered: Share
    unscored: int  # cases without even a guess, which are in no figure but `answered`
    events_by_then: int = 0
    competing_by_then: int | None = None
    lost_by_then: int | None = None  # cases last seen before the horizon, with no event of any kind
    method: str = "Observed"  # of the observed risks
    measure: str = "AUC"  # what `concordance` is called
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
    as_classes: ClassScores | None = None

    @property
    def accuracy(self) -> Share | None:
        return self.as_classes.accuracy if self.as_classes else None

    @property
    def accuracy_answered(self) -> Share | None:
        return self.as_classes.accuracy_answered if self.as_classes else None

    @property
    def classes(self) -> tuple[ClassScore, ...]:
        return self.as_classes.classes if self.as_classes else ()

    def figures(self) -> list[Figure]:
        ranking = ranking_figure(self.measure, self.concordance)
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
        for key, name, ideal, scale, verdicts in CALIBRATION:
            of_answers = getattr(answers, key, None)
            remark = _verdict(of_answers, ideal, *verdicts)
            figure = Figure(name, getattr(guesses, key), decimals(2), remark=remark, pooled_on=scale)
            yield self.twinned(figure, of_answers)
        remark = f"one risk for all gets {guesses.brier_of_one_risk:.4f}"
        yield self.twinned(
            Figure("Brier score", guesses.brier, decimals(4), remark=remark), answers.brier if answers else None
        )

    def counts(self) -> list[Figure]:
        counts = {
            "Events" if self.horizon is None else "Events by then": self.events_by_then,
            "Competing events by then": self.competing_by_then,
            "Censored before then": self.lost_by_then,
        }
        return [*super().counts(), *(count_figure(name, count) for name, count in counts.items() if count is not None)]

    def by_group(self, output: Output, disclosure: Disclosure) -> list[Figure]:
        """The figures for a subgroup. For privacy, each that is no share rests on the rarer outcome's cases."""
        answered, *figures = (replace(each, of_answers=None) for each in self.figures())
        rarer = min(self.events_by_then, self.cases - self.events_by_then)
        figures.sort(key=lambda each: each.role != "context")
        figures = [each if isinstance(each.measure, Share) else replace(each, rests_on=rarer) for each in figures]
        return [replace(self.counts()[1], rests_on=rarer), answered, *figures]

    def flagged(self, output: Output, disclosure: Disclosure) -> dict[str, Share]:
        return {"Flagged": self.chosen.flagged, "Not flagged": self.chosen.flagged.rest} if self.chosen else {}

    def misfits(self, scale: Output) -> Iterator[str]:
        for group in sorted(filter(_is_far_off, self.groups), key=lambda group: -group.cases):
            cases = f"the {group.cases:,} cases with {scale.name} {_group_text(group, scale)}"
            yield f"{cases} are given {predicted_text(group.predicted)}, but {share_text(group.observed)} had the event"
        ratio = self.calibration.observed_over_expected if self.calibration else None
        if ratio and (ratio.interval[0] > FAR_OVERALL or ratio.interval[1] < 1 / FAR_OVERALL):
            yield f"with guesses, observed over expected is {Figure('', ratio, decimals(2))}"

    def methods(self) -> Iterator[str]:
        if self.horizon is None:
            yield "Discrimination is the area under the ROC curve (AUC), with DeLong's interval. Shares have Wilson's."
            slope, link = "logistic", "logit"
        else:
            yield (
                f"Discrimination is {self.measure} over all follow-up, with the infinitesimal jackknife's interval. "
                f"Other figures are for the horizon, by which observed risks are {self.method} estimates. The Brier "
                "score and a cut's figures weigh each case by the inverse of its chance of being followed so long."
            )
            slope, link = "Cox" if self.method == "Kaplan-Meier" else "Fine-Gray", "complementary log-log"
        if self.calibration:
            yield (
                f"The calibration slope is the coefficient of the risks' {link} in a {slope} regression, with a robust "
                f"interval. The intercept is what must be added to that {link} for the mean risk to be right."
            )

    def at_the_cut(self) -> CutScores | None:
        return self.chosen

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
        observed = f"{self.method} (95% interval)"
        events = "Events" if self.horizon is None else "Events by then"
        headings = [scale.name, "Cases", events, *["Predicted"] * has_risks, observed]
        return FigureTable("Risks that were observed", headings, rows, style="detail")

    def _cuts_table(self, cuts: list[CutScores], scale: Output, disclosure: Disclosure) -> FigureTable:
        rows: list[list[Cell]] = []
        for cut in cuts:
            is_chosen = self.chosen is not None and self.chosen.flagged.count == cut.flagged.count
            level = level_text(cut.at_least or 0, scale, disclosure) + " (the cut)" * is_chosen
            shares = measure_cells(cut)
            ratios = cut.positive_likelihood_ratio, cut.negative_likelihood_ratio, cut.lift
            benefit = "–" if cut.net_benefit is None else f"{cut.net_benefit:z.3f} at {percent(cut.threshold, 0)}"
            further = (Figure("", ratio, decimals(2), with_interval=False) for ratio in ratios)
            rows.append([level, percent(cut.flagged.value), *shares, *further, benefit])
        title = f"What each cut of {scale.name} would do" + ", from guesses" * bool(self.answered.rest.count)
        headings = ["From", "Flagged", "Sens.", "Spec.", "PPV", "NPV", "LR+", "LR−", "Lift", "Net benefit"]
        return FigureTable(title, headings, rows, style="detail")


def concordance_name(cohort: Cohort) -> str:
    if cohort.time is None:
        return "AUC"
    return "Harrell's C" if cohort.competing is None else "Wolbers' C"


def observed_name(cohort: Cohort) -> str:
    """How observed risks are estimated."""
    if cohort.time is None:
        return "Observed"
    return "Kaplan-Meier" if cohort.competing is None else "Aalen-Johansen"


def cut_figures(cut: CutScores) -> list[Figure]:
    flagged = f"{percent(cut.flagged.value)} of all cases are flagged"
    return [
        Figure("Sensitivity at the cut", cut.sensitivity, attained, role="key"),
        Figure("Specificity at the cut", cut.specificity, attained, role="key"),
        Figure("Flagged with the event", cut.positive_predictive_value, attained, remark=flagged),
    ]


def level_text(score: float, scale: Output, disclosure: Disclosure = EVERYTHING) -> str:
    """A score as people know it: a band's name, a risk, or a number."""
    words = score_text(score, scale)
    return disclosure.category(scale.name, words) if scale.categories else words


def _group_text(group: Group, scale: Output) -> str:
    return " to ".join(dict.fromkeys(level_text(end, scale) for end in (group.low, group.high)))


def _verdict(figure: Estimate | None, ideal: int, if_below: str, if_above: str) -> str:
    """What it means where a figure is clearly not the ideal one."""
    if figure is None or figure.interval[0] <= ideal <= figure.interval[1]:
        return f"{ideal} is ideal"
    return f"the risks are {if_below if figure.value < ideal else if_above}"


def _is_far_off(group: Group) -> bool:
    if group.predicted is None or group.observed is None or group.cases < STEADY_GROUP:
        return False
    low, high = group.observed.interval
    lesser, greater = sorted((group.predicted, min(max(group.predicted, low), high)))
    return greater - lesser > FAR_RISK and greater * (1 - lesser) > FAR_ODDS * lesser * (1 - greater)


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
    classes: tuple[str, str] | None = None,
) -> RiskScores:
    """Give each row's `risk`, its `score`, or both, with NaN for none. Cases are grouped and cut by the score.

    A cohort with follow-up times needs a `horizon`. `flagged` marks the rows that the rules' own cut picks out, which
    get the second of its `classes`.
    """
    risks = None if risk is None else np.asarray(risk, float)
    scores = np.asarray(risk if score is None else score, float)
    scored = np.isfinite(scores) & np.isfinite(scores if risks is None else risks)
    sure = scored & np.asarray(answered, bool)
    answers = Share.marked(sure, cohort.weight, cohort.group)
    counted = RiskScores(len(cohort), cohort.patients, int(cohort.event.sum()), horizon, answers, int((~scored).sum()))
    counted = replace(counted, events_by_then=int(cohort.seen_by(horizon).sum()))
    counted = replace(counted, method=observed_name(cohort), measure=concordance_name(cohort))
    if cohort.time is not None and horizon is not None:
        competed = None if cohort.competing is None else int((cohort.competing & (cohort.time <= horizon)).sum())
        counted = replace(counted, competing_by_then=competed, lost_by_then=cohort.lost_before(horizon))
    if not scored.any():
        return counted
    found = _with_figures(counted, scores[scored], _at(risks, scored), sure[scored], cohort[scored], most_groups)
    if flagged is None:
        return found
    rate = found.observed.value if found.observed else None
    flags = np.asarray(flagged, bool)
    chosen = statistics.cut_of(flags, cohort, rate, horizon)
    of_answers = chosen if sure.all() else statistics.cut_of(flags[sure], cohort[sure], rate, horizon)
    known, seen = statistics.at_horizon(cohort, horizon)
    codes = seen.event.astype(np.intp), flags[known].astype(np.intp)
    as_classes = score_codes(*codes, sure[known], classes or ("no", "yes"), seen.weight, seen.group)
    return replace(found, chosen=chosen, chosen_answered=of_answers, as_classes=as_classes)


def _with_figures(
    counted: RiskScores, score: Floats, risk: Floats | None, sure: Mask, cohort: Cohort, most_groups: int
) -> RiskScores:
    horizon = counted.horizon
    order = score if risk is None else risk
    concordance = statistics.concordance(order, cohort)
    calibration = _calibration(risk, cohort, horizon)
    known, outcomes = statistics.at_horizon(cohort, horizon)
    groups = statistics.risk_groups(score[sure], cohort[sure], _at(risk, sure), horizon, most_groups)
    levels = np.unique(score[sure]) if most_groups == MOST_GROUPS else None
    lows = [group.low for group in groups[1:]] if levels is None or len(levels) > MOST_CUTS else levels[1:].tolist()
    thresholds = _thresholds(lows, groups, score, risk)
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


def _thresholds(lows: list[float], groups: list[Group], score: Floats, risk: Floats | None) -> list[float | None]:
    """The risk from which one acts by cutting at each score: as predicted, or else as observed in its group."""
    if risk is not None:
        return [float(risk[score == low].min()) for low in lows]
    observed = (next(group.observed for group in groups if low <= group.high) for low in lows)
    return [each.value if each else None for each in observed]


def _calibration(risk: Floats | None, cohort: Cohort, horizon: float | None) -> Calibration | None:
    if risk is None or (overall := statistics.observed_risk(cohort, horizon)) is None:
        return None
    return Calibration(
        brier=statistics.brier(risk, cohort, horizon),
        brier_of_one_risk=overall.value * (1 - overall.value),
        slope=statistics.calibration_slope(risk, cohort, horizon),
        observed_over_expected=statistics.observed_over_expected(risk, cohort, horizon),
        intercept=calibration_intercept(risk, cohort, horizon),
    )
