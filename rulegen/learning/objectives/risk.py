"""Risk: rules conclude the chance of an event, and lose its log loss."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import ClassVar

import numpy as np

from rulegen.learning.data.conditions import Draft, deciding_rules
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import significant
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.objectives.base import ALL, CardObjective, Conclusions, ListObjective, Rows, free_name
from rulegen.learning.objectives.curves import Curve, LogisticCurve, intercept_for, logistic, logit, short_risk
from rulegen.learning.objectives.cuts import CutChoice
from rulegen.learning.objectives.losses import LogLoss, Loss
from rulegen.learning.objectives.newton import FREE, independent
from rulegen.learning.objectives.row_losses import LOG_LOSS, Deviances, RowLosses
from rulegen.learning.tuning import GROUP_CASES, MOST_GROUPS, RISK_LIST_PENALTY, RISK_LIST_PENALTY_GROWTH, USUAL_EVENTS
from rulegen.model import OTHERWISE, Name, Output, Risk, Rule, Rulebase
from rulegen.model.links import rate_of
from rulegen.model.text import plural
from rulegen.outcomes.events import weights_for_prevalence
from rulegen.statistics import Cohort, at_horizon, coverage, observed_risk
from rulegen.values.spelling import folded

SCORE_ENDINGS = "score", "points"  # of the outputs' names; the second is for where a column has the first
RISK_ENDINGS = "risk", "chance"
EVENTS_AN_INPUT = 10  # Peduzzi and others, 1996
FITTED_PRIOR = 10.0  # the events at which a group's own rate counts as much as the value fitted to its soft labels
GROUP_PRIOR = 1.0  # cases at the overall rate that are added to a group, so that none has a risk of 0 or 1


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskObjective(CardObjective, ListObjective):
    """A dataset's outcome is 1 for the `event`, and `raw` is its log odds."""

    task = "risk"
    forms = ("sum", "list")
    teacher = "boosting"
    loss: ClassVar[Loss] = LogLoss()
    loss_name = "log loss"
    usual_sum_penalty = 0.27
    usual_list_penalty = RISK_LIST_PENALTY

    event: str
    risk_name: str
    prevalence: float | None = None  # the event's true rate, where the rows are a case-control sample

    @property
    def main_output(self) -> str:
        return self.risk_name

    def learned_output(self, form: str) -> str:
        return self.score_name if form == "sum" else self.risk_name

    def cautions(self, data: Dataset) -> list[str]:
        seen = int(data.outcome.sum())
        rarer = seen if data.follow_up is not None else min(seen, len(data) - seen)
        worth = round(rarer / data.design_effect)
        inputs = len({column.name for column in data.columns})
        if worth >= EVENTS_AN_INPUT * inputs:
            return []
        counted = plural(rarer, "event") if rarer == seen else f"{plural(rarer, 'case')} without the event"
        if worth < rarer:
            counted += f", worth about {worth:,} independent ones,"
        return [
            f"There are too few events to choose among so many inputs: {counted} for {plural(inputs, 'input')}, where "
            f"{EVENTS_AN_INPUT} an input is the usual least. Other cases would give other rules. Add cases, or "
            "--ignore the inputs that are unlikely to matter."
        ]

    # The loss

    def losses(self, data: Dataset, predicted: Array | float, rows: Rows = ALL) -> Array:
        risk = np.clip(predicted, TINY, 1 - TINY)
        outcome = data.outcome[rows]
        return np.asarray(-data.weight[rows] * (outcome * np.log(risk) + (1 - outcome) * np.log1p(-risk)))

    def events(self, data: Dataset) -> float:
        """How many cases there are to learn from: those of the rarer outcome."""
        return float(min(data.weight @ data.outcome, data.weight @ (1 - data.outcome)))

    def row_losses(self, data: Dataset, soft_labels: Array, weight: Array) -> RowLosses:
        soft = replace(data, outcome=soft_labels[:, 0], weight=weight)
        return Deviances(soft.outcome, weight, LOG_LOSS, least=self.losses(soft, soft.outcome))

    def list_penalty(self, data: Dataset, noise: Array) -> float:
        events = max(self.events(independent(self.loss, data)), 1)
        return float(self.usual_list_penalty * (events / USUAL_EVENTS) ** RISK_LIST_PENALTY_GROWTH)

    def usual_support(self, data: Dataset) -> int:
        """The fewest cases in a risk group, which is never more than half of the events."""
        return min(GROUP_CASES, len(data) // MOST_GROUPS, int(data.outcome.sum()) // 2)

    # From a score or a group to its risk

    @property
    def horizon(self) -> float | None:
        return None

    @property
    def risk_outputs(self) -> tuple[Output, ...]:
        return (Output(self.risk_name, "number", risk=Risk(self.target, self.event)),)

    def cohort(self, data: Dataset) -> Cohort:
        """The rows, weighted to the prevalence if one is given."""
        event = data.outcome > 0
        weight = data.weight if self.prevalence is None else weights_for_prevalence(event, data.weight, self.prevalence)
        return Cohort(event, data.follow_up, weight, data.groups, entry=data.entry, competing=data.competing)

    def curves(self, data: Dataset, score: Array, shrinkage: float = 1.0) -> list[Curve]:
        """A curve for each risk output. Its slope is shrunk by a factor, and its mean is the rate that was seen."""
        scores, pooled = pooled_by_score(data, score)
        slope = short_slope(shrinkage * self.slope(pooled, scores), scores)
        rate = float(logistic(np.array(self.loss.intercept(pooled))))
        if not slope and self.prevalence is None:
            events = float(pooled.weight @ pooled.outcome)
            return [LogisticCurve(logit(rate if 0 < events < len(data) else (events + 0.5) / (len(data) + 1)), 0.0)]
        intercept = intercept_for(rate, slope * scores, pooled.weight)
        correction = 0 if self.prevalence is None else logit(self.prevalence) - logit(rate)
        return [LogisticCurve(round(intercept + correction, 2) if slope else intercept + correction, slope)]

    def group_risks(self, data: Dataset, group: Array, values: Array) -> list[list[float]]:
        """[risk output][group]: the share with the event, or the cumulative incidence by each horizon.

        A group was chosen for standing out, partly by luck. So a small one is drawn towards its fitted `value`.
        """
        cohort = self.cohort(data)
        members = [np.flatnonzero(group == place) for place in range(len(values))]
        groups = [cohort[rows] for rows in members]
        horizons = [output.risk.horizon for output in self.risk_outputs if output.risk]
        risks = {}
        earlier = np.zeros(len(values))
        for horizon in sorted(horizons, key=lambda each: each or 0):
            overall = np.clip(observed(cohort, horizon), 0.5 / len(data), 1 - 0.5 / len(data))
            covered = coverage(cohort, members, values[group] + TINY, horizon)
            seen = np.array([observed(each, horizon) for each in groups])
            seen = np.where(covered < 1, 1 - (1 - seen) ** (1 / (covered + TINY)), seen)
            cases = covered * [_cases_known(each, horizon) for each in groups] / data.design_effect
            fitted = (cases * self.risks_of_values(data, values, overall) + GROUP_PRIOR * overall) / (
                cases + GROUP_PRIOR
            )
            prior_cases = FITTED_PRIOR / (fitted * (1 - fitted))
            earlier = np.maximum(earlier, (cases * seen + prior_cases * fitted) / (cases + prior_cases))
            risks[horizon] = [short_risk(risk) for risk in earlier.tolist()]
        return [risks[horizon] for horizon in horizons]

    def risks_of_values(self, data: Dataset, values: Array, overall: float) -> Array:
        """The risks that a list's values stand for, where that of all the rows together is `overall`."""
        rate = np.clip(self.best_constant(data), TINY, 1 - TINY)
        events = values * overall / rate
        return np.asarray(events / (events + (1 - values) * (1 - overall) / (1 - rate)))

    def score_conclusions(self, data: Dataset, score: Array, shrinkage: float) -> Conclusions:
        """The outputs of a point score, and the rules that follow its items: the risks, and the cut."""
        curves = self.curves(data, score, shrinkage)
        outputs = (Output(self.score_name, "number", adds=True), *self.risk_outputs)
        rules = [
            Rule(OTHERWISE, (), output.name, curve.expression(Name(self.score_name)))
            for output, curve in zip(self.risk_outputs, curves, strict=True)
        ]
        if self.cut is None:
            return Conclusions(outputs, {}, tuple(rules))
        risks = curves[0].risk(score)
        if curves[0].slope > 0:
            least = curves[0].score_at(float(np.clip(self._threshold(self.cut, data, risks), TINY, 1 - TINY)))
            places = 1 if np.array_equal(score, score.round()) else 100
            rules += self.cut.rules(self.score_name, ceil(least * places - FREE) / places)
        else:
            rules += self.cut.rules_for_one_risk(float(risks.mean()))
        return Conclusions((*outputs, self.cut.output), {}, tuple(rules))

    def list_conclusions(self, data: Dataset, drafts: Sequence[Draft]) -> Conclusions:
        group = deciding_rules(drafts, data.columns, len(data))
        risks = self.group_risks(data, group, np.array([draft.value for draft in drafts]))
        by_output: dict[str, Sequence[str | float]] = {
            output.name: own for output, own in zip(self.risk_outputs, risks, strict=True)
        }
        if self.cut is None:
            return Conclusions(self.risk_outputs, by_output)
        return Conclusions(
            (*self.risk_outputs, self.cut.output), by_output, self.list_cut(data, np.array(risks[0])[group])
        )

    def list_cut(self, data: Dataset, results: Array) -> tuple[Rule, ...]:
        if self.cut is None:
            return ()
        if not np.ptp(results):
            return self.cut.rules_for_one_risk(float(results[0]))
        threshold = self._threshold(self.cut, data, results)
        return self.cut.rules(self.risk_name, threshold if self.cut.risk else short_risk(threshold))

    def _threshold(self, cut: CutChoice, data: Dataset, risks: Array) -> float:
        cohort = self.cohort(data)
        known, outcomes = at_horizon(cohort, self.horizon)
        return cut.threshold(risks[known], outcomes, float(np.clip(observed(cohort, self.horizon), TINY, 1 - TINY)))


def outputs_of_risk(rulebase: Rulebase, target: str) -> list[str]:
    """A rulebase's point score for the target, and then its risks or rate of it.

    The score is the sum behind those, or the one named after the target, or else the rulebase's only sum.
    """
    risks = [each.name for each in rulebase.outputs if each.risk and folded(each.risk.column) == folded(target)]
    risks += [rate.name] if (rate := rate_of(rulebase, target)) else []
    sums = [each.name for each in rulebase.outputs if each.is_sum]
    named = {folded(f"{target}_{ending}") for ending in SCORE_ENDINGS}
    scores = [name for name in sums if folded(name) in named or any(rulebase.uses[risk] == (name,) for risk in risks)]
    is_unconcerned = not (risks or scores) and folded(target) not in map(folded, rulebase.declared)
    return sums if is_unconcerned and len(sums) == 1 else [*scores, *risks]


def score_name(target: str, kept: Rulebase, taken: Collection[str]) -> str:
    """The name of the kept point score for the target, or else a new name."""
    sums = (each.name for each in kept.outputs if each.is_sum and each.name in outputs_of_risk(kept, target))
    return next(sums, None) or free_name(target, SCORE_ENDINGS, taken)


def pooled_by_score(data: Dataset, score: Array) -> tuple[Array, Dataset]:
    """The distinct scores, and one row for each that loses what its rows do together."""
    scores, level = np.unique(score, return_inverse=True)
    weight = np.bincount(level, data.weight)
    pooled = Dataset([], np.bincount(level, data.weight * data.outcome) / weight, weight, np.arange(len(scores)))
    if data.exposure is None:
        return scores, pooled
    return scores, replace(pooled, exposure=np.bincount(level, data.weight * data.exposure) / weight)


def short_slope(slope: float, scores: Array) -> float:
    """A slope rounded to two figures, or three where the scores span so much that the third matters."""
    return significant(slope, 2 if abs(slope) * np.ptp(scores) < 6 else 3)


def _cases_known(cohort: Cohort, horizon: float | None) -> int:
    """The number of cases whose outcome by the horizon is known."""
    if cohort.time is None or horizon is None:
        return len(cohort)
    entered = True if cohort.entry is None else cohort.entry < horizon
    return cohort[entered & (cohort.ended | (cohort.time >= horizon))].cases


def observed(cohort: Cohort, horizon: float | None) -> float:
    """A group's risk by the horizon or, if it was not followed so long, by the end of its follow-up."""
    if not len(cohort):
        return 0.0
    if cohort.time is not None and horizon is not None:
        horizon = min(horizon, float(cohort.time.max()))
    estimate = observed_risk(cohort, horizon)
    return estimate.value if estimate else 0.0
