"""The cases that each threshold of a rule is drawn from."""

import datetime
from collections.abc import Callable

import numpy as np

from rulegen.model import Arithmetic, Call, Compare, Constant, Expression, Name, Rule, Rulebase
from rulegen.plots.threshold import Histogram, ThresholdPlot
from rulegen.report.canvas import percent_text
from rulegen.review.editing.edits import conditions_beside
from rulegen.review.editing.revision import Revision
from rulegen.review.editing.risks import risks_of
from rulegen.review.page.privacy import Privacy
from rulegen.values.reading import EPOCH, as_number


def threshold_plot(
    revision: Revision, rule: Rule, position: int, test: Compare, privacy: Privacy
) -> ThresholdPlot | None:
    """A threshold matters only to the cases that get as far as its rule and meet the rule's other conditions.

    A rule early in a chain is drawn against the first outcome that depends on it. An unknown value is not drawn.
    """
    trial = revision.trial
    served = (name for name in (rule.output, *revision.scored) if rule.output in trial.rulebase.behind(name))
    scored = next((trial.scored[name] for name in served if name in revision.scored), None)
    if scored is None or test.comparator in ("=", "!="):
        return None
    subject, cut, label = _on_number_line(test, trial.rulebase)
    values = trial.values(subject)
    rows = trial.reaching(rule.output, position) & trial.holds(conditions_beside(rule, test))
    rows = rows & scored.known & np.isfinite(values)
    cut_is_left = test.comparator in ("<=", ">")
    histogram = Histogram.about(cut, values[rows], cut_is_left, privacy.least, may_log=subject is test.left)
    if histogram is None:
        return None
    is_own = scored.output.name == rule.output
    concluded = rule.conclusion.value if is_own and isinstance(rule.conclusion, Constant) else None
    if groups := scored.outcomes.two_groups(concluded, scored.known & trial.holds(rule.conditions), privacy):
        upper = histogram.counts(groups.words_above, groups.above[rows])
        lower = histogram.counts(groups.words_below, ~groups.above[rows])
    else:
        upper = histogram.averages(f"Average {scored.output.name}", scored.outcomes.truth[rows])
        lower = histogram.counts("Cases")
    return ThresholdPlot(histogram, upper, lower, "<" in test.comparator, label)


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
