"""Figures and cautions in words, the same in a terminal and on a page."""

import re
from collections.abc import Iterator

import polars as pl

from rulegen.engine.case import wording
from rulegen.evaluation.metrics import OutputScores
from rulegen.evaluation.risks import Calibration, RiskScores
from rulegen.evaluation.scores import ClassScores, Fit, NumberScores, Scores, SetScores
from rulegen.model import Output, Tally
from rulegen.model.text import plural
from rulegen.statistics import Estimate, Group, Share

MOST_FLIP_KINDS = 12
CLASS_MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
}


def percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else wording.percent(value, digits)


def predicted_text(risk: float | None) -> str:
    """Unlike a share that was observed, a predicted risk never reads as certain."""
    return percent(risk and min(risk, wording.NEARLY_CERTAIN))


def interval_text(share: Share | Estimate, digits: int = 1) -> str:
    low, high = (percent(end, digits) for end in share.interval)
    return f"{low[:-1]}–{high}" if share.value is not None else ""


def share_text(share: Share | Estimate | None) -> str:
    """`84.2% (79.6–87.8%)`"""
    return f"{percent(share.value)} ({interval_text(share)})" if share and share.value is not None else "–"


def estimate_text(estimate: Estimate | None, digits: int = 3) -> str:
    """`0.812 (0.771–0.853)`, with "to" where a dash would look like a sign."""
    if estimate is None:
        return "–"
    value, low, high = (f"{number:z.{digits}f}" for number in (estimate.value, *estimate.interval))
    return f"{value} ({low}{' to ' if estimate.interval[0] < 0 else '–'}{high})"


def without_quoted_numbers(logic: str) -> str:
    """A rulebase quotes a category that is a numeral, as in `chf = "1"`. A reader has no need of that."""
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda text: text[0][1:-1] if text[0][1:-1].isdigit() else text[0], logic)


def score_text(score: float, output: Output) -> str:
    """A value of the output that cases are grouped by."""
    if output.categories:
        return output.categories[int(score)]
    return predicted_text(score) if output.risk else amount(score)


def group_text(group: Group, output: Output) -> str:
    return " to ".join(dict.fromkeys(score_text(end, output) for end in (group.low, group.high)))


def amount(value: float | None) -> str:
    """A measured number, to about four figures."""
    return "–" if value is None else f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def tally_text(tally: Tally) -> str:
    if not tally.cases:
        return "no cases"
    if tally.events is not None:
        return f"{plural(tally.cases, 'case')}, {plural(tally.events, 'event')}"
    if tally.right is None:
        return f"{plural(tally.cases, 'case')}, off by {amount(tally.error)} on average"
    return f"{tally.right:,} of {tally.cases:,} right"


def bias_text(bias: float) -> str:
    return f"on average the truth is {amount(abs(bias))} {'below' if bias < 0 else 'above'} the answer"


def figure_text(figure: Share | float | None) -> str:
    return percent(figure.value) if isinstance(figure, Share) else amount(figure)


def headline(scores: Scores | SetScores | RiskScores) -> dict[str, Share | float | None]:
    """The figures that sum up an output."""
    if isinstance(scores, RiskScores):
        return {"Answered": scores.answered, **_risk_figures(scores.measure, scores.concordance, scores.calibration)}
    if not isinstance(scores, NumberScores):
        rest = {"Accuracy of the answers": scores.accuracy_answered, "Accuracy of all guesses": scores.accuracy}
        return {"Answered": scores.answered, **rest}
    return {"Answered": scores.answered, **_fit_figures(scores.fit)}


def _fit_figures(fit: Fit) -> dict[str, float | None]:
    return {"R²": None if fit.r2 is None else round(fit.r2, 3), "RMSE": fit.rmse, "MAE": fit.mae}


def _risk_figures(
    measure: str, concordance: Estimate | None, calibration: Calibration | None
) -> dict[str, float | None]:
    def value(estimate: Estimate | None) -> float | None:
        return None if estimate is None else round(estimate.value, 3)

    figures = {measure: value(concordance)}
    if calibration:
        figures["Brier score"] = round(calibration.brier, 4)
        figures["Calibration slope"] = value(calibration.slope)
        figures["Observed over expected"] = value(calibration.observed_over_expected)
    return figures


def source_text(training_data: bool | None) -> str:
    if training_data is None:
        return "Nothing shows whether these cases shaped the rules. If they did, the figures are optimistic."
    if training_data:
        return "The rules were learned from these cases, or edited on them, so the figures are optimistic."
    return (
        "This table differs from the one that the rules were learned from, but may share cases with it. "
        "If it does, the figures are optimistic."
    )


def counts_text(counts: dict[str, int], most: int = 8) -> str:
    listed = ", ".join(f"{name} ({count:,})" for name, count in list(counts.items())[:most])
    return f"{listed} and {len(counts) - most:,} more" if len(counts) > most else listed


def outcome_notes(scored: OutputScores, quote_cells: bool = True) -> Iterator[str]:
    """Sentences on the rows that could not be scored in the usual way."""
    name = scored.output.name
    if scored.blank:
        lacking = " or ".join(filter(None, (scored.against.column, scored.against.time))) if scored.against else name
        yield f"Left out: {plural(scored.blank, 'row')} with a blank {lacking}."
    if quote_cells:
        yield from scored.notes
    if isinstance(scored.scores, RiskScores):
        yield from risk_notes(scored.scores)
    if scored.undeclared:
        fate = "Counted as wrong" if scored.output.kind == "category" else "Left out"
        rows = plural(sum(scored.undeclared.values()), "row")
        cells = f": {counts_text(scored.undeclared)}" if quote_cells else ""
        yield f"{fate}: {rows} whose {name} is none that the rules could give{cells}."


def risk_notes(scores: RiskScores) -> Iterator[str]:
    if scores.unscored:
        yield f"Left out of all but the share answered: {plural(scores.unscored, 'case')} with not even a guess."
    if scores.observed is None and scores.horizon is not None:
        yield "No case was followed as far as the horizon, so the risk by then cannot be observed."
    elif scores.concordance is None:
        yield "It takes cases with the event and cases without it to show how well they are told apart."
    elif scores.concordance.interval[1] < 0.5:
        yield "It is the lower scores that go with this event. If that is meant, score the opposite outcome."


def figures(scored: OutputScores, guesses_apart: bool) -> dict[str, Share | float | None]:
    """All of an output's figures by name, for setting beside those of another rulebase.

    With `guesses_apart`, a risk or a number has each figure twice: of the answers, and of all guesses.
    """
    found: dict[str, Share | float | None] = {"Answered": scored.scores.answered}
    if not isinstance(scored.scores, RiskScores | NumberScores):
        found = headline(scored.scores)
    elif guesses_apart:
        answers, guesses = _answers_and_guesses(scored.scores)
        found |= {f"{name} of the answers": figure for name, figure in answers.items()}
        found |= {f"{name} of all guesses": figure for name, figure in guesses.items()}
    else:
        found |= _answers_and_guesses(scored.scores)[0]
    for score in scored.scores.classes if isinstance(scored.scores, ClassScores | SetScores) else ():
        found |= {f"{label}, {score.name}": getattr(score, key) for key, label in CLASS_MEASURES.items()}
    return found if scored.mean_cost is None else found | {"Mean test cost a case": scored.mean_cost}


def _answers_and_guesses(scores: RiskScores | NumberScores) -> list[dict[str, float | None]]:
    if isinstance(scores, NumberScores):
        return [_fit_figures(fit) | {"Bias": fit.bias} for fit in (scores.fit_answered, scores.fit)]
    return [
        _risk_figures(scores.measure, scores.concordance_answered, scores.calibration_answered),
        _risk_figures(scores.measure, scores.concordance, scores.calibration),
    ]


def figure_label(label: str, output: str) -> str:
    """One of `figures`, where it stands by itself: `Sensitivity, 0` would not say what is 0."""
    return label.replace(", ", f" for {output} = ", 1)


def change_text(old: Share | float | None, new: Share | float | None) -> str:
    before, after = (figure.value if isinstance(figure, Share) else figure for figure in (old, new))
    if before is None or after is None or before == after:
        return ""
    size = f"{percent(abs(after - before))[:-1]} points" if isinstance(new, Share) else amount(abs(after - before))
    return f"{'+' if after > before else '−'}{size}"


def result_text(answer: str | float | None, guess: str | float | None, is_risk: bool = False) -> str:
    if guess is None:
        return "no answer"
    shown = (guess or "none") if isinstance(guess, str) else predicted_text(guess) if is_risk else amount(guess)
    return shown if answer is not None else f"no answer (guess: {shown})"


def flip_counts(flips: pl.DataFrame, is_risk: bool = False) -> list[tuple[str, str, str, int]]:
    """Each kind of flip as its old result, new result, true class (or "–") and cases. The rarest are pooled."""
    truth = pl.col("truth") if flips.schema.get("truth") == pl.String else pl.lit(None, pl.String).alias("truth")
    kinds = flips.group_by("old_answer", "old_guess", "new_answer", "new_guess", truth, maintain_order=True).len()
    commonest = kinds.sort("len", descending=True, maintain_order=True).head(MOST_FLIP_KINDS)
    listed = [
        (result_text(row[0], row[1], is_risk), result_text(row[2], row[3], is_risk), row[4] or "–", row[5])
        for row in commonest.rows()
    ]
    others = flips.height - int(commonest["len"].sum())
    return [*listed, ("(all others)", "", "", others)] if others else listed
