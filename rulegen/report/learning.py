"""The summary of `learn`: the rules, how they did on unseen cases, the table, and what to check."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rulegen.advice.events import event_text
from rulegen.language import dumps
from rulegen.model import count_conditions, names_in
from rulegen.model.links import base_and_factor
from rulegen.model.text import logic_text, node_text, plural
from rulegen.report.cautions import cautions_of
from rulegen.report.json import plain
from rulegen.report.parts import Figure, FigureTable, Heading, Note, Part, caution
from rulegen.report.rules import checklist_table, counted_card, formula_parts, items_table
from rulegen.report.wording import amount, counts_text, decimals, percent, some_of, without_quoted_numbers

if TYPE_CHECKING:
    from rulegen.evaluation.trial import ScoredOutput
    from rulegen.learning.preparation import Job
    from rulegen.learning.studies import Study

MOST_LISTED = 12
INPUT_KINDS = {
    "number": "Numbers",
    "category": "Categories",
    "ordered": "Ordered categories",
    "date": "Dates",
    "time": "Times",
    "tick": "Ticked boxes",
}


def learning_report(found: Study) -> Iterator[Part]:
    yield from map(caution, found.urgent)
    yield Note(found.job.outcomes.question_text())
    if found.job.form == "checklist":
        yield from _checklist_parts(found)
    else:
        yield from _score_parts(found) if found.main.scale else _direct_parts(found)
    if found.sizes:
        yield _sizes_table(found)
    if cautions := [each for each in cautions_of(found) if each not in found.urgent]:
        yield Heading("Check before use", "caution")
        yield from map(caution, cautions)
    yield Heading("The table")
    yield from map(Note, _table_lines(found.job))


def learning_data(found: Study) -> dict[str, Any]:
    """What `learn --json` prints."""
    job = found.job
    summary = {
        "target": job.target,
        "question": job.outcomes.question_text(),
        "task": job.outcomes.task,
        "form": job.form,
        "reason": found.reason,
        "rows": len(job.frame),
        "patients": job.outcomes.patients,
        "held_out": found.held_out,
        "held_out_rules": found.held_out_rules,
        "teacher": found.teacher,
        "stability": found.stability,
        "items": [
            {"rule": rule, "stability": rule.evidence and rule.evidence.stability} for rule in found.rulebase.rules
        ],
        "training": found.training,
        "sizes": found.sizes,
        "left_out": job.left_out,
        "notes": job.notes,
        "cautions": cautions_of(found),
        "rulebase": dumps(found.rulebase),
    }
    return dict(plain(summary))


def _score_parts(found: Study) -> Iterator[Part]:
    """The summary of rules that rank the cases, by points or in groups, and say what each rank means."""
    main = found.main
    assert main.scale
    if not found.rulebase.uses[main.scale.name]:
        yield Heading(f"Found nothing that foretells {main.outcomes.subject}")
        same = main.outcomes.result_text(main.predictions.guess[0])
        yield Note(f"No input does better than luck would, so all cases get {same}.")
        return
    yield Heading("The point score" if found.job.form == "sum" else "The risk groups")
    if found.reason:
        yield Note(found.reason)
    is_for_a_lender = bool(found.job.options.scaling)
    counted = counted_card(main.trial.scored[main.scale.name], by_step=False)
    yield counted.table(with_weights=is_for_a_lender) if counted else items_table(found.training[main.scale.name])
    yield from map(Note, _closing_lines(main))
    yield from _cost_notes(main)
    yield from _held_out_parts(found)
    yield from main.outcomes.learned_tables(main.predictions)


def _closing_lines(main: ScoredOutput) -> Iterator[str]:
    """What else the rules conclude from the score."""
    rulebase = main.trial.rulebase
    for rule in rulebase.rules_for.get(main.outcomes.column.name, ()):
        if rule.conditions:
            yield f"The cut, which you can edit: {without_quoted_numbers(logic_text(rule))}."
    if main.scale and (multiplied := base_and_factor(rulebase, main.scale.name)):
        yield f"{main.output.name} is {amount(multiplied[0])}, times the factor of each line."
    for output in rulebase.outputs:
        if output.risk and output.risk != main.output.risk:
            yield f"Also concluded: {output.name}, the risk of {event_text(output.risk)}."


def _checklist_parts(found: Study) -> Iterator[Part]:
    main = found.main
    if not main.catches:
        yield Heading(f"Found no checklist for {main.outcomes.subject}")
        same = node_text(main.rules[-1].conclusion)
        yield Note(
            f"No rule serves the aim better than one conclusion does, so all cases get {main.output.name} = {same}."
        )
        return
    yield Heading("The checklist, in the cases that it was learned from")
    yield checklist_table(main.catches, "")
    if not found.held_out:
        yield Note(_own_text(found), "Together")
    yield from _cost_notes(main)
    yield from _held_out_parts(found)
    if found.held_out_rules:
        yield checklist_table(found.held_out_rules, "Each rule held out, by the folds that learned one like it")
    like = {each.rule for each in found.held_out_rules}
    if found.held_out and (unlike := [each.rule.id for each in main.catches if each.rule not in like]):
        yield caution(
            f"No fold learned a rule like {some_of(unlike, MOST_LISTED)}, so other cases may not bear it out."
        )


def _direct_parts(found: Study) -> Iterator[Part]:
    """The summary of rules that conclude the target itself."""
    yield Heading("The formula" if found.job.form == "sum" else "The rules")
    if found.reason:
        yield Note(found.reason)
    is_sum = found.job.form == "sum"
    yield from map(Note, _formula_lines(found) if is_sum else _list_lines(found))
    yield from _cost_notes(found.main)
    if is_sum:
        yield from formula_parts(found.main)
    elif found.main.rules[1:]:
        yield from _first_rules(found)
    yield from _held_out_parts(found)


def _first_rules(found: Study) -> Iterator[Part]:
    table = items_table(found.training[found.main.output.name])
    yield replace(table, rows=table.rows[:MOST_LISTED])
    if later := len(table.rows[MOST_LISTED:]):
        yield Note(f"The rulebase has {plural(later, 'more rule')}.")


def _cost_notes(main: ScoredOutput) -> Iterator[Note]:
    if main.mean_cost is not None:
        yield Note(f"Mean test cost a case: {amount(main.mean_cost)}.")


def _formula_lines(found: Study) -> Iterator[str]:
    rules = found.main.rules
    terms = sum(not rule.conditions and bool(names_in(rule.conclusion)) for rule in rules)
    adjusting = [rule for rule in rules if rule.conditions]
    conditions = plural(sum(count_conditions(*rule.conditions) for rule in adjusting), "condition")
    if terms or adjusting:
        adjustments = f", adjusted by {plural(len(adjusting), 'rule')} with {conditions}" if adjusting else ""
        yield f"A base formula of {plural(terms, 'term')}{adjustments}."
    else:
        yield "No input improves on one number for all by more than luck would."


def _list_lines(found: Study) -> Iterator[str]:
    selects = found.job.options.selects
    tree = found.fitted.tree
    learned = found.fitted.paths
    if tree:
        tests = plural(int(tree.nodes.depth[tree.leaves].sum()), "condition")
        yield f"The {'first ' * selects}tree has {plural(len(tree.leaves), 'path')} with {tests}."
    if learned and selects:
        tests = plural(found.fitted.path_conditions, "condition")
        yield f"Chosen from it and further trees: {plural(learned, 'path')} with {tests}."
    rules, conditions = found.size
    kept = f", with the {rules - learned:,} kept as written" * (rules > learned)
    yield f"After simplifying{kept}: {plural(rules, 'rule')} with {plural(conditions, 'condition')}, and an otherwise."
    if not learned and tree:
        advice = " To look for a rare class, add --task risk or --balance." * bool(found.main.output.categories)
        yield f"No condition improves on one conclusion for all by more than luck would.{advice}"


def _held_out_parts(found: Study) -> Iterator[Part]:
    if (held_out := found.held_out) is None:
        return
    yield Heading(f"On cases that the rules had not seen ({held_out.method})")
    figures = [figure for figure in held_out.scores.figures() if figure.role != "context" or not found.main.scale]
    figures = [each if each.role == "key" else replace(each, of_answers=None) for each in figures]
    if found.teacher:  # right under the rules' own figure, to show what simplicity cost
        figures.insert(2, Figure("A complex model's", found.teacher, decimals(3), remark="from all the inputs"))
    yield from figures
    yield Note(_own_text(found), "Saved rules, own rows")
    yield from held_out.scores.notes()
    if shares := sorted(found.stability.items(), key=lambda pair: -pair[1]):
        listed = [f"{name} {percent(share, 0)}" for name, share in shares]
        yield Note(some_of(listed, MOST_LISTED), "Chosen in resamples")
    options = found.job.options
    if options.balance or options.error_cost or options.sensitivity:
        yield from held_out.scores.cost_notes(sought=options.sensitivity)
    yield from held_out.centres.parts() if held_out.centres else held_out.scores.held_out_tables(found.main.overall)


def _own_text(found: Study) -> str:
    """The saved rules' own figures, since their cut or their classes may fall elsewhere than the folds' did."""
    scores = found.main.overall
    usual = scores.size_figures(sought=())
    sought = scores.size_figures(found.job.options.sensitivity)[len(usual) :]
    figures = [*(each for each in usual[1:] if each.role == "key"), *sought]
    return ", ".join(f"{each.name} {each.value_text}" for each in figures)


def _sizes_table(found: Study) -> FigureTable:
    figures = [each.scores.size_figures(sought=found.job.options.sensitivity) for each in found.sizes]
    names = [figure.name for figure in figures[-1]]
    by_rules = found.job.form == "checklist"
    option = "--max-rules" if by_rules else "--max-conditions"
    rows: list[list[str | int]] = []
    for size, own in zip(found.sizes, figures, strict=True):
        texts = {figure.name: figure.value_text for figure in own}
        limit = (size.max_rules if by_rules else size.max_conditions) or "none"
        rows.append([limit, size.rules, size.conditions, *(texts.get(name, "–") for name in names)])
    return FigureTable("Size against held-out accuracy", [option, "Rules", "Conditions", *names], rows, 0)


def _table_lines(job: Job) -> Iterator[str]:
    inputs = [each for each in job.data.columns if each.name in job.frame.columns and each.kind in INPUT_KINDS]
    for kind, label in INPUT_KINDS.items():
        if names := list(dict.fromkeys(column.name for column in inputs if column.kind == kind)):
            yield f"{label}: {some_of(names, 2 * MOST_LISTED)}."
    if blanks := {column.name: count for column in inputs if (count := job.frame[column.name].null_count())}:
        yield f"Missing: {counts_text(dict(sorted(blanks.items(), key=lambda pair: -pair[1])), MOST_LISTED)}."
    by_reason: dict[str, list[str]] = {}
    for name, reason in job.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        which = "which" if len(names) == 1 else "each of which"
        yield f"Left out: {some_of(names, 2 * MOST_LISTED)}, {which} {reason.rstrip('.')}."
    yield from job.notes
