"""The summary that `rulegen learn` ends with: the rules, how they did on unseen cases, the table, and what to check."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from rulegen.advice.events import event_text
from rulegen.cli.output import say, say_table
from rulegen.cli.reports.cautions import cautions_of
from rulegen.cli.reports.formula import say_formula
from rulegen.cli.reports.headline import headline_lines, say_figures
from rulegen.cli.reports.risks import say_card, say_groups
from rulegen.cli.reports.training import data_lines, patients, size_text
from rulegen.evaluation.metrics import plain, scores_by_output
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import ClassScore, ClassScores, Scores
from rulegen.evaluation.trial import ScoredRisk, Scoring, Trial
from rulegen.evaluation.wording import (
    amount,
    estimate_text,
    figure_text,
    headline,
    percent,
    share_text,
    without_quoted_numbers,
)
from rulegen.language import dumps
from rulegen.learning.objectives.classes import class_place
from rulegen.learning.objectives.risk import Risk
from rulegen.learning.preparation import Job
from rulegen.learning.preparation.keeping import size_of
from rulegen.learning.studies import Study
from rulegen.model import count_conditions, names_in
from rulegen.model.text import logic_text, plural

MOST_LISTED = 12
MOST_BANDS = 8  # of totals or groups, so that the summary fits a screen
WEIGHT = "rulegen_weight"
tell = partial(say, err=True)


def summary_data(found: Study) -> dict[str, Any]:
    """What `--json` prints."""
    job = found.job
    trial = _training_trial(found)
    summary = {
        "target": job.target,
        "task": job.objective.task,
        "form": job.form,
        "reason": found.reason,
        "rows": len(job.frame),
        "patients": patients(job),
        "held_out": found.held_out,
        "teacher": found.teacher,
        "stability": found.stability,
        "items": [
            {"rule": rule, "stability": rule.evidence and rule.evidence.stability} for rule in found.rulebase.rules
        ],
        "training": scores_by_output(trial),
        "sizes": found.sizes,
        "left_out": job.left_out,
        "notes": job.notes,
        "cautions": cautions_of(found, trial),
        "rulebase": dumps(found.rulebase),
    }
    return dict(plain(summary))


def _training_trial(found: Study) -> Trial:
    job = found.job
    weight = job.objective.cohort(job.data).weight if isinstance(job.objective, Risk) else job.data.weight
    frame = job.frame.with_columns(pl.Series(WEIGHT, weight))  # which allow for --prevalence too
    return Trial(found.rulebase, frame, Scoring(weight=WEIGHT, group=job.group))


def say_summary(found: Study, output: Path | None) -> None:
    job = found.job
    trial = _training_trial(found)
    if isinstance(job.objective, Risk):
        _say_risk(found, trial, job.objective.risk_name)
    else:
        tell(f"Learned {job.target} from {size_text(job)}", bold=True)
        _tell_lines(found.reason, *_rule_lines(found, trial))
        if job.form == "sum":
            say_formula(trial, job.target)
        _say_held_out(found)
    if found.sizes:
        _say_sizes(found)
    tell("\nThe table", bold=True)
    _tell_lines(*data_lines(job))
    if cautions := cautions_of(found, trial):
        tell("\nCheck before use", bold=True, fg="yellow")
        _tell_lines(*cautions, fg="yellow")
    if output is not None:
        tell(f"\nWrote {output}.")


def _tell_lines(*lines: str | None, **style: Any) -> None:
    for line in filter(None, lines):
        tell(f"  {line}", **style)


def _say_risk(found: Study, trial: Trial, name: str) -> None:
    risk = trial.risks[name]
    scale = trial.risks[risk.scale].output
    source = f"{size_text(found.job)} with {plural(int(risk.cohort.event.sum()), 'event')}"
    if risk.horizon is not None:
        source += f", {int(risk.truth.sum()):,} of them by then"
    if not found.rulebase.uses[risk.scale]:
        tell(f"Found nothing that foretells {event_text(risk.against)}, in {source}", bold=True)
        _tell_lines(f"No input does better than luck would, so all cases get the risk {percent(risk.guess[0])}.")
        return
    form = "a point score" if found.job.form == "sum" else "risk groups"
    tell(f"Learned {form} for {event_text(risk.against)}, from {source}", bold=True)
    _tell_lines(found.reason, _prevalence_line(found.job.options.prevalence))
    tell()
    rules = found.rulebase.rules_for[risk.scale]
    say_card(scale, rules, [rule.evidence.decides for rule in rules if rule.evidence], risk.against, err=True)
    _tell_lines(*_cut_lines(risk), *_horizon_lines(risk), _cost_line(risk.mean_cost))
    _say_held_out(found)
    tell("\nRisks in the cases that were learned from (`rulegen evaluate` has every total and cut)", bold=True)
    say_groups(risk.scores(most_groups=MOST_BANDS), scale, err=True)


def _prevalence_line(prevalence: float | None) -> str | None:
    if prevalence is None:
        return None
    return f"Risks and figures are for a prevalence of {percent(prevalence)}. Counts are those of the table."


def _cut_lines(risk: ScoredRisk) -> Iterator[str]:
    for rule in risk.trial.rulebase.rules_for.get(risk.cut_output or "", ()):
        if rule.conditions:
            yield f"The cut, which you can edit: {without_quoted_numbers(logic_text(rule))}."


def _horizon_lines(first: ScoredRisk) -> Iterator[str]:
    for output in first.trial.rulebase.outputs:
        if output.risk and output.risk != first.output.risk:
            yield f"Also concluded: {output.name}, the risk of {event_text(output.risk)}."


def _cost_line(cost: float | None) -> str | None:
    return None if cost is None else f"Mean test cost a case: {amount(cost)}."


def _rule_lines(found: Study, trial: Trial) -> Iterator[str | None]:
    yield from _sum_lines(found) if found.job.form == "sum" else _list_lines(found)
    if any(each.cost is not None for each in found.rulebase.inputs):
        yield _cost_line(trial.scored[found.job.target].mean_cost)


def _sum_lines(found: Study) -> Iterator[str]:
    rules = found.rulebase.rules_for[found.job.target]
    terms = sum(not rule.conditions and bool(names_in(rule.conclusion)) for rule in rules)
    adjusting = [rule for rule in rules if rule.conditions]
    conditions = plural(sum(count_conditions(*rule.conditions) for rule in adjusting), "condition")
    if terms or adjusting:
        adjustments = f", adjusted by {plural(len(adjusting), 'rule')} with {conditions}" if adjusting else ""
        yield f"A base formula of {plural(terms, 'term')}{adjustments}."
    else:
        yield "No input improves on one number for all by more than luck would."


def _list_lines(found: Study) -> Iterator[str]:
    job = found.job
    tree = found.fitted.tree
    learned = found.fitted.paths
    if tree:
        tests = plural(int(tree.nodes.depth[tree.leaves].sum()), "condition")
        yield f"The {'first ' * job.options.selects}tree has {plural(len(tree.leaves), 'path')} with {tests}."
    if learned and job.options.selects:
        tests = plural(found.fitted.path_conditions, "condition")
        yield f"Chosen from it and further trees: {plural(learned, 'path')} with {tests}."
    rules, conditions = size_of(found.rulebase, job.target)
    kept = f", with the {rules - learned:,} kept as written" * (rules > learned)
    yield f"After simplifying{kept}: {plural(rules, 'rule')} with {plural(conditions, 'condition')}, and an otherwise."
    if not learned and tree:
        advice = " To look for a rare class, add --task risk or --balance." * bool(job.objective.classes)
        yield f"No condition improves on one conclusion for all by more than luck would.{advice}"


def _say_held_out(found: Study) -> None:
    if (held_out := found.held_out) is None:
        return
    scores = held_out.scores
    method = f"{held_out.folds}-fold cross-validation"
    if held_out.folds == 1:
        rows = plural(scores.cases, "row")
        method = f"the latest {rows} by {held_out.latest}" if held_out.latest else f"{rows} held out"
    tell(f"\nOn cases that the rules had not seen ({method})", bold=True)
    say_figures(_with_teacher(headline_lines(scores), found) | _stability_lines(found), err=True)
    options = found.job.options
    if isinstance(scores, ClassScores) and (options.balance or options.error_cost):
        _tell_lines(*map(_class_line, scores.classes[:MOST_LISTED]))
    for score in _sought(found.job, scores):
        unanswered = f"{plural(scores.answered.rest.count, 'case')}, {score.answered.rest.count:,} of them {score.name}"
        _tell_lines(_class_line(score), f"Left unanswered, and counted by their guess: {unanswered}.")
        _tell_lines("The setting was chosen on these same folds, so confirm it on new cases.")


def _with_teacher(lines: dict[str, str], found: Study) -> dict[str, str]:
    """Its figure goes right under that of the rules, to show what simplicity cost."""
    if found.teacher is None:
        return lines
    teacher = {"A complex model's": f"{estimate_text(found.teacher)}, from all the inputs"}
    return dict(list(lines.items())[:2]) | teacher | lines


def _stability_lines(found: Study) -> dict[str, str]:
    shares = sorted(found.stability.items(), key=lambda pair: -pair[1])
    listed = ", ".join(f"{name} {percent(share, 0)}" for name, share in shares[:MOST_LISTED])
    return {"Chosen in resamples": listed + ", …" * (len(shares) > MOST_LISTED)} if shares else {}


def _class_line(score: ClassScore) -> str:
    return (
        f"For {score.name}: sensitivity {share_text(score.sensitivity)}, specificity {share_text(score.specificity)}."
    )


def _say_sizes(found: Study) -> None:
    def figures(scores: Scores | RiskScores) -> dict[str, str]:
        shown = headline(scores)
        for score in _sought(found.job, scores):
            shown |= {"Sensitivity": score.sensitivity, "Specificity": score.specificity}
        return {name: figure_text(figure) for name, figure in shown.items()}

    tell("\nSize against held-out accuracy", bold=True)
    names = list(figures(found.sizes[-1].scores))
    rows = (
        [
            each.max_conditions or "none",
            each.rules,
            each.conditions,
            *(figures(each.scores).get(name, "–") for name in names),
        ]
        for each in found.sizes
    )
    say_table(["--max-conditions", "Rules", "Conditions", *names], rows, left=0, err=True)


def _sought(job: Job, scores: Scores | RiskScores) -> list[ClassScore]:
    """The scores of the class that --sensitivity names, if any."""
    if not isinstance(scores, ClassScores):
        return []
    return [
        scores.classes[class_place(name, job.objective.classes, "--sensitivity")] for name in job.options.sensitivity
    ]
