"""The few lines that sum up an output's scores."""

from rulegen.cli.output import say
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import ClassScores, NumberScores, Scores, SetScores
from rulegen.evaluation.wording import amount, estimate_text, interval_text, percent, share_text
from rulegen.statistics import CutScores, Estimate, Share


def say_figures(lines: dict[str, str], *, err: bool = False) -> None:
    for label, text in lines.items():
        say(f"  {label + ':':<24} {text}", err=err)


def headline_lines(scores: Scores | SetScores | RiskScores) -> dict[str, str]:
    """The share answered, and how right the answers and the guesses are."""
    answered = {"Answered": _counted(scores.answered)}
    if isinstance(scores, RiskScores):
        return answered | _risk_lines(scores)
    return answered | (_number_lines(scores) if isinstance(scores, NumberScores) else _class_lines(scores))


def _counted(share: Share) -> str:
    is_weighted = share.weighted is not None and abs(share.weighted - share.count / share.cases) > 1e-9
    return f"{percent(share.value)}{' by weight' * is_weighted}, {share.count:,} of {share.cases:,}"


def _class_lines(scores: ClassScores | SetScores) -> dict[str, str]:
    shares = {"Accuracy": scores.accuracy}
    if scores.answered.rest.count:
        shares = {"Accuracy of the answers": scores.accuracy_answered, "Accuracy of all guesses": scores.accuracy}
    lines = {
        label: f"{_counted(share)} (95% interval {interval_text(share)})"
        for label, share in shares.items()
        if share.cases
    }
    if isinstance(scores, ClassScores):
        lines["Always the commonest"] = percent(scores.commonest.value)
    return lines


def _number_lines(scores: NumberScores) -> dict[str, str]:
    fits = {"Fit": scores.fit}
    if scores.answered.rest.count:
        fits = {"Fit of the answers": scores.fit_answered, "Fit of all guesses": scores.fit}
    lines = {
        label: f"R² {'–' if fit.r2 is None else f'{fit.r2:z.3f}'}, RMSE {amount(fit.rmse)}, MAE {amount(fit.mae)}"
        for label, fit in fits.items()
    }
    if scores.fit.error_range:
        low, high = (f"{'+' if error >= 0 else '−'}{amount(abs(error))}" for error in scores.fit.error_range)
        lines["Nine in ten errors"] = f"the truth lies within {low} to {high} of the result"
    return lines


def _risk_lines(scores: RiskScores) -> dict[str, str]:
    def both(guesses: Estimate | None, answers: Estimate | None, digits: int) -> str:
        if not scores.answered.rest.count:
            return estimate_text(guesses, digits)
        return f"{estimate_text(guesses, digits)} with guesses; {estimate_text(answers, digits)} among the answers"

    lines = {scores.measure: both(scores.concordance, scores.concordance_answered, 3)}
    if guesses := scores.calibration:
        answers = scores.calibration_answered
        slope = answers.slope if answers else None
        ratio = answers.observed_over_expected if answers else None
        lines["Calibration slope"] = both(guesses.slope, slope, 2) + _verdict(slope, "too extreme", "too cautious")
        lines["Observed over expected"] = both(guesses.observed_over_expected, ratio, 2) + _verdict(
            ratio, "too high", "too low"
        )
        lines["Brier score"] = f"{guesses.brier:.4f}; one risk for all gets {guesses.brier_of_one_risk:.4f}"
    if scores.chosen:
        lines |= _cut_lines(scores.chosen)
    return lines


def _verdict(figure: Estimate | None, if_below: str, if_above: str) -> str:
    """What it means where a figure that should be 1 is clearly not."""
    if figure is None or figure.interval[0] <= 1 <= figure.interval[1]:
        return ""
    return f": the risks are {if_below if figure.value < 1 else if_above}"


def _cut_lines(cut: CutScores) -> dict[str, str]:
    return {
        "At the cut": f"sensitivity {share_text(cut.sensitivity)}, specificity {share_text(cut.specificity)}",
        "Flagged": f"{percent(cut.flagged.value)}, of whom {share_text(cut.positive_predictive_value)} have the event",
    }
