"""The cases that each threshold of a rule is drawn from."""

import datetime
from collections.abc import Callable

import numpy as np

from rulegen.advice.events import event_text
from rulegen.evaluation.trial import ScoredOutput, ScoredRisk, class_of
from rulegen.model import Arithmetic, Call, Compare, Constant, Expression, Name, Rule, Rulebase
from rulegen.plots.threshold import Histogram, ThresholdPlot
from rulegen.report.axes import percent_text
from rulegen.review.editing.edits import conditions_beside
from rulegen.review.editing.revision import Revision
from rulegen.review.editing.risks import risks_of
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Mask
from rulegen.values.reading import EPOCH, as_number


def threshold_plot(
    revision: Revision, rule: Rule, position: int, test: Compare, privacy: Privacy
) -> ThresholdPlot | None:
    """A threshold matters only to the cases that get as far as its rule and meet the rule's other conditions.

    A rule early in a chain is drawn against the first outcome that depends on it. An unknown value is not drawn.
    """
    trial = revision.trial
    served = (name for name in (rule.output, *revision.scored) if rule.output in trial.rulebase.behind(name))
    outcome = next((trial.scored[name] for name in served if name in revision.scored), None)
    if outcome is None or test.comparator in ("=", "!="):
        return None
    subject, cut, label = _on_number_line(test, trial.rulebase)
    values = trial.values(subject)
    rows = trial.reaching(rule.output, position) & trial.holds(conditions_beside(rule, test))
    rows = rows & outcome.known & np.isfinite(values)
    cut_is_left = test.comparator in ("<=", ">")
    histogram = Histogram.about(cut, values[rows], cut_is_left, privacy.least, may_log=subject is test.left)
    if histogram is None:
        return None
    if outcome.is_number:
        upper = histogram.averages(f"Average {outcome.output.name}", outcome.truth[rows])
        lower = histogram.counts("Cases")
    else:
        is_focus, focus, rest = _two_groups(outcome, rule, privacy)
        upper = histogram.counts(focus, is_focus[rows])
        lower = histogram.counts(rest, ~is_focus[rows])
    return ThresholdPlot(histogram, upper, lower, "<" in test.comparator, label)


def _two_groups(outcome: ScoredOutput, rule: Rule, privacy: Privacy) -> tuple[Mask, str, str]:
    """The rows that are drawn above the axis, and the words for them and for the rest."""
    name = outcome.output.name
    if isinstance(outcome, ScoredRisk):
        rest = "No event" if outcome.horizon is None else "No event seen by then"
        return outcome.truth, event_text(outcome.against), rest
    classes = [privacy.category(name, each) for each in outcome.classes]
    if outcome.output.kind == "set":
        focus = class_of(rule, outcome.classes) if rule.output == name else 0
        return outcome.truth[:, focus], f"True {name}: {classes[focus]}", f"True {name}: not {classes[focus]}"
    focus = _focus(outcome, rule)
    rest = classes[1 - focus] if len(classes) == 2 else f"not {classes[focus]}"
    return outcome.truth == focus, f"True {name}: {classes[focus]}", f"True {name}: {rest}"


def _on_number_line(test: Compare, rulebase: Rulebase) -> tuple[Expression, float, Callable[[float], str]]:
    """A comparison's subject and threshold as numbers, and the words for a tick."""
    assert isinstance(test.right, Constant) and not isinstance(test.right.value, str)
    cut = test.right.value
    if isinstance(cut, datetime.datetime):
        return Call("hours_between", (Constant(EPOCH), test.left)), as_number(cut) / 3600, _hour_text
    if isinstance(cut, datetime.date):
        return Arithmetic(test.left, "-", Constant(EPOCH.date())), (cut - EPOCH.date()).days, _day_text
    is_risk = isinstance(test.left, Name) and test.left.name in risks_of(rulebase)
    return test.left, cut, percent_text if is_risk else "{:,.10g}".format


def _day_text(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def _hour_text(hours: float) -> str:
    return str(np.datetime64(round(hours * 60), "m")).replace("T", " ")


def _focus(outcome: ScoredOutput, rule: Rule) -> int:
    """The class that the rule concludes, or for a rule earlier in a chain the one that it most points to."""
    if outcome.output.name == rule.output:
        return class_of(rule, outcome.classes)
    fitting, everyone = (
        np.bincount(outcome.truth[rows], minlength=len(outcome.classes))
        for rows in (outcome.known & outcome.trial.holds(rule.conditions), outcome.known)
    )
    return int((fitting / np.maximum(everyone, 1)).argmax())
