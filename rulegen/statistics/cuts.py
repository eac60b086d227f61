"""What follows from acting on the cases whose score reaches a cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log, sqrt

import numpy as np

from rulegen.statistics.cohort import Cohort, Floats, Mask
from rulegen.statistics.estimates import Estimate, Share
from rulegen.statistics.survival import at_horizon


@dataclass(frozen=True, slots=True)
class CutScores:
    """The figures for flagging the cases that score `at_least` so much, which is `None` if it is not known.

    `flagged` is a share of all the cases, however briefly they were followed.
    `lift` is how many times commoner the event is among the flagged than among all.
    `net_benefit` is true alarms less false ones, per case, for one who would act from a risk of `threshold`.
    """

    at_least: float | None
    flagged: Share
    sensitivity: Share
    specificity: Share
    positive_predictive_value: Share
    negative_predictive_value: Share
    positive_likelihood_ratio: Estimate | None
    negative_likelihood_ratio: Estimate | None
    lift: float | None
    threshold: float | None
    net_benefit: float | None


@dataclass(frozen=True)
class DecisionCurve:
    """At each `threshold`, the net benefit of acting by the risks and of acting on every case. Doing nothing has 0."""

    threshold: Floats
    net_benefit: Floats
    treat_all: Floats


def cuts(
    score: Floats, cohort: Cohort, at: Sequence[float], thresholds: Sequence[float | None], horizon: float | None = None
) -> list[CutScores]:
    """A cut at each of the rising scores `at`, each with the risk at which its net benefit is reckoned."""
    known, outcomes = at_horizon(cohort, horizon)
    band = np.searchsorted(at, score, "right")
    cases = cohort.totals(band, len(at) + 1)
    by_band = outcomes.totals(2 * band[known] + outcomes.event, 2 * len(at) + 2).reshape(len(at) + 1, 2, -1)
    return [
        _cut(
            least,
            Share.of(cases[first:].sum(axis=0), cases.sum(axis=0)),
            by_band[:first].sum(axis=0),
            by_band[first:].sum(axis=0),
            threshold,
        )
        for first, (least, threshold) in enumerate(zip(at, thresholds, strict=True), 1)
    ]


def cut_of(flagged: Mask, cohort: Cohort, threshold: float | None = None, horizon: float | None = None) -> CutScores:
    """The figures of a cut for cases that were flagged in any way."""
    known, outcomes = at_horizon(cohort, horizon)
    passed, caught = outcomes.totals(2 * flagged[known] + outcomes.event, 4).reshape(2, 2, -1)
    return _cut(None, Share.marked(flagged, cohort.weight, cohort.group), passed, caught, threshold)


def _cut(at_least: float | None, share: Share, passed: Floats, flagged: Floats, threshold: float | None) -> CutScores:
    """`passed` and `flagged` hold the `totals` of the cases without the event, then of those with it."""
    true_negative, false_negative = passed
    false_positive, true_positive = flagged
    everyone = passed.sum(axis=0) + flagged.sum(axis=0)
    sensitivity = Share.of(true_positive, true_positive + false_negative)
    specificity = Share.of(true_negative, true_negative + false_positive)
    precision = Share.of(true_positive, true_positive + false_positive)
    rate = Share.of(true_positive + false_negative, everyone).value
    benefit = None
    if threshold is not None and threshold < 1 and everyone[1]:
        benefit = float(true_positive[1] - false_positive[1] * threshold / (1 - threshold)) / float(everyone[1])
    return CutScores(
        at_least,
        flagged=share,
        sensitivity=sensitivity,
        specificity=specificity,
        positive_predictive_value=precision,
        negative_predictive_value=Share.of(true_negative, true_negative + false_negative),
        positive_likelihood_ratio=share_ratio(sensitivity, specificity.rest),
        negative_likelihood_ratio=share_ratio(sensitivity.rest, specificity),
        lift=precision.value / rate if rate and precision.value is not None else None,
        threshold=threshold,
        net_benefit=benefit,
    )


def share_ratio(above: Share, below: Share) -> Estimate | None:
    """The ratio of two shares, with the interval of Simel and others (1991). `None` if it would be infinite."""
    if above.value is None or not below.value:
        return None
    if not above.value:
        return Estimate(0.0, (0.0, above.interval[1] / below.value))
    variance = (1 / above.value - 1) / above.size + (1 / below.value - 1) / below.size
    ratio = above.value / below.value
    low, high = Estimate.normal(log(ratio), sqrt(variance)).interval
    return Estimate(ratio, (exp(low), exp(min(high, 700))))


def roc_curve(score: Floats, cohort: Cohort) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, the sensitivity and the cut at each point, from (0, 0) at infinity to (1, 1)."""
    scores, false, true = _flagged_from(score, cohort)
    return false[::-1] / (false[0] or 1), true[::-1] / (true[0] or 1), np.append(scores, np.inf)[::-1]


def decision_curve(risk: Floats, cohort: Cohort, thresholds: Floats) -> DecisionCurve:
    """The net benefit at each threshold below 1, after Vickers and Elkin (2006)."""
    risks, false, true = _flagged_from(risk, cohort)
    first = np.searchsorted(risks, thresholds)
    odds = thresholds / (1 - thresholds)
    return DecisionCurve(thresholds, true[first] - false[first] * odds, true[0] - false[0] * odds)


def _flagged_from(score: Floats, cohort: Cohort) -> tuple[Floats, Floats, Floats]:
    """The distinct scores; then the false and the true positives, as shares of all cases, from each and from none."""
    assert cohort.time is None, "call at_horizon first"
    scores, rank = np.unique(score, return_inverse=True)
    weight = np.bincount(2 * rank + cohort.event, cohort.weights, 2 * len(scores) + 2).reshape(-1, 2)
    false, true = weight[::-1].cumsum(axis=0)[::-1].T / (weight.sum() or 1)
    return scores, false, true
