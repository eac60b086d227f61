"""Figures and cautions in words, the same in a terminal and on a page."""

from collections.abc import Iterator

from rulegen.analysis.metrics import OutputScores
from rulegen.analysis.scores import ClassScores, Scores, Share
from rulegen.model import Tally

CLASS_MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(value: float | None, digits: int = 1) -> str:
    """Only all or none reads as 100% or 0%."""
    if value is None:
        return "–"
    least = 10.0**-digits
    return f"{100 * value:.0f}%" if value in (0, 1) else f"{min(max(100 * value, least), 100 - least):.{digits}f}%"


def interval_text(share: Share, digits: int = 1) -> str:
    low, high = (percent(end, digits) for end in share.interval)
    return f"{low[:-1]}–{high}" if share.cases else ""


def share_text(share: Share) -> str:
    """`84.2% (79.6–87.8%)`"""
    return f"{percent(share.value)} ({interval_text(share)})" if share.cases else "–"


def amount(value: float | None) -> str:
    """A measured number, to about four figures."""
    return "–" if value is None else f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def tally_text(tally: Tally) -> str:
    if not tally.cases:
        return "no cases"
    if tally.right is None:
        return f"{plural(tally.cases, 'case')}, off by {amount(tally.error)} on average"
    return f"{tally.right:,} of {tally.cases:,} right"


def figure_text(figure: Share | float | None) -> str:
    return percent(figure.value) if isinstance(figure, Share) else amount(figure)


def headline(scores: Scores) -> dict[str, Share | float | None]:
    """The figures that sum up an output."""
    if isinstance(scores, ClassScores):
        rest = {"Accuracy of the answers": scores.accuracy_answered, "Accuracy of all guesses": scores.accuracy}
        return {"Answered": scores.answered, **rest}
    r2 = None if scores.fit.r2 is None else round(scores.fit.r2, 3)
    return {"Answered": scores.answered, "R²": r2, "RMSE": scores.fit.rmse, "MAE": scores.fit.mae}


def source_text(training_data: bool | None) -> str:
    if training_data is None:
        return "The rulebase does not say which cases it came from. If these shaped it, the figures are optimistic."
    if training_data:
        return "These are the cases that the rules were learned from, so the figures are optimistic."
    return "This is not the table that the rules were learned from. The figures are fair if no case is in both."


def counts_text(counts: dict[str, int], most: int = 8) -> str:
    listed = ", ".join(f"{name} ({count:,})" for name, count in list(counts.items())[:most])
    return f"{listed} and {len(counts) - most:,} more" if len(counts) > most else listed


def outcome_notes(scored: OutputScores) -> Iterator[str]:
    """Sentences on the rows that could not be scored in the usual way."""
    name = scored.output.name
    if scored.blank:
        yield f"Left out: {plural(scored.blank, 'row')} with a blank {name}."
    if scored.undeclared:
        fate = "Left out" if scored.output.kind == "number" else "Counted as wrong"
        rows = plural(sum(scored.undeclared.values()), "row")
        yield f"{fate}: {rows} with a {name} that the rules cannot give: {counts_text(scored.undeclared)}."
