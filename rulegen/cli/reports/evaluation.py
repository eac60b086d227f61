"""What `rulegen evaluate` prints."""

from rulegen.advice.events import event_text, horizon_text
from rulegen.cli.output import say, say_table
from rulegen.cli.reports.headline import headline_lines, say_figures
from rulegen.cli.reports.risks import say_card, say_cuts, say_groups
from rulegen.evaluation.metrics import Evaluation, OutputScores
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import ClassScores, NumberScores, Scores, SetScores
from rulegen.evaluation.wording import (
    CLASS_MEASURES,
    amount,
    bias_text,
    counts_text,
    outcome_notes,
    percent,
    share_text,
    source_text,
    tally_text,
)
from rulegen.model.text import node_text, plural

WIDEST_MATRIX = 12


def say_evaluation(evaluation: Evaluation) -> None:
    say(source_text(evaluation.training_data))
    if evaluation.weight_is_count:
        say(f"Each row counts as {evaluation.weight} cases.")
    elif evaluation.weight:
        say(f"Figures are weighted by {evaluation.weight}. Counts are not.")
    if evaluation.group:
        say(f"Intervals take the rows with one {evaluation.group} as one case.")
    for name, reason in evaluation.drifted.items():
        say(f"Check {name}: {reason}", fg="yellow")
    if evaluation.rows_with_problems:
        rows = plural(evaluation.rows_with_problems, "row")
        say(f"Invalid values in {rows} can affect guesses, but no answer; `rulegen run` lists them.", fg="yellow")
    told_with_a_risk = _parts_of_risks(evaluation)
    for name, scored in evaluation.outputs.items():
        if name not in told_with_a_risk:
            _say_output(scored, evaluation)


def _parts_of_risks(evaluation: Evaluation) -> set[str]:
    """The sums behind the risks, and the classes that are cut from them."""
    parts = {scored.scale for name, scored in evaluation.outputs.items() if scored.scale and scored.scale != name}
    for scored in evaluation.outputs.values():
        if scored.output.risk and isinstance(scored.scores, RiskScores) and scored.scores.chosen:
            parts.add(scored.output.risk.column)
    return parts


def _say_output(scored: OutputScores, evaluation: Evaluation) -> None:
    scores = scored.scores
    against = f", against {event_text(scored.against)}" if scored.against else ""
    say(f"\n{scored.output.name}{against}: {plural(scores.cases, 'case')}", bold=True)
    for note in outcome_notes(scored):
        say(note, fg="yellow")
    if isinstance(scores, RiskScores):
        events = _event_lines(scores, horizon_text(scored.against), evaluation.group)
        say_figures(events | headline_lines(scores) | _reasons(scored))
        _say_risks(scores, evaluation[scored.scale or scored.output.name])
        return
    say_figures(headline_lines(scores) | _bias_line(scores) | _reasons(scored))
    if isinstance(scores, ClassScores) and len(scores.classes) <= WIDEST_MATRIX:
        _say_matrix(scores)
    if isinstance(scores, ClassScores | SetScores):
        _say_classes(scores)
    _say_rules(scored)


def _event_lines(scores: RiskScores, horizon: str, group: str | None) -> dict[str, str]:
    groups = {} if scores.patients is None else {"Groups": f"{scores.patients:,}, by {group}"}
    risk = f" in all the follow-up; risk {horizon}" if horizon else "; risk"
    return groups | {"Events": f"{scores.events:,}{risk} {share_text(scores.observed)}"}


def _bias_line(scores: Scores | SetScores) -> dict[str, str]:
    if not isinstance(scores, NumberScores) or scores.fit_answered.bias is None:
        return {}
    return {"Bias": bias_text(scores.fit_answered.bias)}


def _reasons(scored: OutputScores) -> dict[str, str]:
    lines = {}
    if scored.needs:
        lines["No answer for want of"] = counts_text(scored.needs)
    if scored.no_conclusion:
        lines["No rule applies"] = plural(scored.no_conclusion, "case")
    if scored.mean_cost is not None:
        lines["Mean test cost a case"] = amount(scored.mean_cost)
    return lines


def _say_risks(scores: RiskScores, scale: OutputScores) -> None:
    say()
    say_groups(scores, scale.output)
    if scores.cuts:
        guesses = ", from guesses" * bool(scores.answered.rest.count)
        say(f"\nEach cut of {scale.output.name}{guesses}; --json has the intervals")
        say_cuts(scores.cuts, scale.output)
    say("\nRule by rule")
    say_card(scale.output, [each.rule for each in scale.rules], [each.decides for each in scale.rules], scale.against)


def _say_classes(scores: ClassScores | SetScores) -> None:
    say("\nEach class against the rest, from guesses, with 95% intervals")
    rows = (
        [score.name, percent(score.answered.value), *(share_text(getattr(score, key)) for key in CLASS_MEASURES)]
        for score in scores.classes
    )
    say_table(["Class", "Answered", "Sensitivity", "Specificity", "PPV", "NPV"], rows)


def _say_matrix(scores: ClassScores) -> None:
    say("\nGuesses (columns) against the truth (rows)")
    names = [score.name for score in scores.classes]
    if any(score.guessed[-1] for score in scores.classes):
        names.append("no conclusion")
    rows = ([score.name, *(f"{count:,}" for count in score.guessed[: len(names)])] for score in scores.classes)
    say_table(["Truly", *names], rows)


def _say_rules(scored: OutputScores) -> None:
    say("\nRule by rule")
    if scored.output.adds:
        say_card(
            scored.output, [each.rule for each in scored.rules], [each.decides for each in scored.rules], scored.against
        )
        return
    rows = (
        [
            score.rule.id,
            node_text(score.rule.conclusion),
            tally_text(score.decides),
            f"{score.unanswered:,}",
            tally_text(score.alone) if score.alone else "",
        ]
        for score in scored.rules
    )
    say_table(["Rule", "Concludes", "Decides", "Only guessed", "Read alone"], rows, left=2)
