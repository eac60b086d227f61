"""The tables of a score: its card, the risk at each total, and each cut."""

from collections.abc import Sequence

from rulegen.advice.events import horizon_text
from rulegen.cli.output import say_table
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.wording import (
    CLASS_MEASURES,
    group_text,
    percent,
    predicted_text,
    score_text,
    share_text,
    tally_text,
    without_quoted_numbers,
)
from rulegen.model import Constant, Output, Risk, Rule, Steps, Tally
from rulegen.model.text import PRODUCT, conditions_text, node_text, number_text
from rulegen.statistics import CutScores, Estimate, Group


def say_card(
    output: Output, rules: Sequence[Rule], tallies: Sequence[Tally], against: Risk | None, *, err: bool = False
) -> None:
    """A line for each item of a sum, or each group of a list, with the cases that it applies to."""
    with_stability = any(rule.evidence and rule.evidence.stability is not None for rule in rules)
    rows = [
        [rule.id, *item_text(rule, output), tally_text(tally), *[_stability(rule)] * with_stability]
        for rule, tally in zip(rules, tallies, strict=True)
    ]
    concluded = "Adds" if output.adds else "Risk" if output.risk else "Concludes"
    applies = f"Applies to (events {horizon})" if (horizon := horizon_text(against)) else "Applies to"
    say_table(["Rule", "Item", concluded, applies, *["Stability"] * with_stability], rows, left=2, err=err)


def item_text(rule: Rule, output: Output) -> tuple[str, str]:
    """When a rule applies, and what it gives."""
    when = without_quoted_numbers(conditions_text(rule.conditions)) or ("always" if output.adds else "all others")
    match rule.amount:
        case Steps() as steps:
            each = node_text(steps).partition(" for ")[2]
            return f"{when}: {each}" if rule.conditions else each, _signed(steps.amount)
        case Constant(float() as number) if output.adds:
            return when, _signed(number)
        case Constant(float() as number) if output.risk:
            return when, percent(number)
    if output.is_sum:
        return when, rule.sign[0] + node_text(rule.conclusion, PRODUCT)
    return when, node_text(rule.conclusion)


def _signed(number: float) -> str:
    return f"{'+' if number >= 0 else ''}{number_text(number)}"


def _stability(rule: Rule) -> str:
    return "" if rule.evidence is None or rule.evidence.stability is None else percent(rule.evidence.stability, 0)


def say_groups(scores: RiskScores, scale: Output, *, err: bool = False) -> None:
    """`scale` is the output that the cases are grouped by."""
    labelled = [(group_text(group, scale), group) for group in scores.groups]
    if scores.undecided:
        labelled.append(("undecided", scores.undecided))
    has_risks = any(group.predicted is not None for _, group in labelled)

    def row(label: str, group: Group) -> list[str]:
        predicted = "–" if group is scores.undecided else predicted_text(group.predicted)
        return [label, f"{group.cases:,}", f"{group.events:,}", *[predicted] * has_risks, share_text(group.observed)]

    observed = "Observed (95% interval)" if scores.horizon is None else "Kaplan-Meier (95% interval)"
    events = "Events" if scores.horizon is None else "Events by then"
    headings = [scale.name, "Cases", events, *["Predicted"] * has_risks, observed]
    say_table(headings, (row(*each) for each in labelled), err=err)


def say_cuts(cuts: Sequence[CutScores], scale: Output) -> None:
    def ratio(estimate: Estimate | None) -> str:
        return "–" if estimate is None else f"{estimate.value:.2f}"

    def row(cut: CutScores) -> list[str]:
        shares = [cut.flagged, *(getattr(cut, measure) for measure in CLASS_MEASURES)]
        return [
            score_text(cut.at_least or 0, scale),
            *(percent(share.value) for share in shares),
            ratio(cut.positive_likelihood_ratio),
            ratio(cut.negative_likelihood_ratio),
            "–" if cut.lift is None else f"{cut.lift:.2f}",
            "–" if cut.net_benefit is None else f"{cut.net_benefit:z.3f} at {percent(cut.threshold, 0)}",
        ]

    say_table(["From", "Flagged", "Sens.", "Spec.", "PPV", "NPV", "LR+", "LR−", "Lift", "Net benefit"], map(row, cuts))
