"""The same conditions, with evidence, risks and amounts fitted to new cases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Unpack

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.declaring import usual_range
from rulegen.evaluation.evidence import with_evidence
from rulegen.evaluation.metrics import scores_by_output
from rulegen.evaluation.seen import with_seen
from rulegen.evaluation.trial import Trial, trial_of
from rulegen.learning.sums.refitting import refit_amounts, refit_risks
from rulegen.model import Design, Input, Name, Origin, Output, Rulebase
from rulegen.model.links import is_link
from rulegen.outcomes import StudyQuestion
from rulegen.tables import ReadOptions, read_table
from rulegen.tables.guards import fingerprint
from rulegen.tables.table import ReadKeywords


def refit(
    rulebase: Rulebase,
    data: object,
    *,
    amounts: bool = False,
    loss: Literal["squared", "absolute"] | None = None,
    time: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    entry: str | None = None,
    censored: object = None,
    competing: str | None = None,
    weight: str | None = None,
    counts: str | None = None,
    group: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> Rulebase:
    """Recount the evidence on new cases, and recalibrate the risks and rates. No condition changes.

    An approval becomes void if an answer could change. Typed rules that have no outcomes in the table only get a
    record of the cases, for `monitor`.

    Args:
        rulebase: The rules to refit.
        data: The new cases with their outcomes: a path, a database URL, or a polars, pandas or Arrow table.
        amounts: Also refit the points of a score and the amounts of a sum.
        loss: "squared" to fit a number to its mean, or "absolute" to its median. By default it is as it was learned.
        time: The column of the follow-up, or two of dates, if that is not the one that the rules name.
        time_unit: The follow-up's unit, if it is not that of the rules and the table does not give it.
        entry: The column of the times from which the rows were at risk.
        censored: Further values of the outcome that mean no event. The rulebase keeps them.
        competing: A column that flags a competing event, perhaps as `COLUMN=VALUE`.
        counts: A column of how many identical cases each row stands for.
        weight: A column of sampling weights. By default it is the one that the rules were learned with, if any.
        group: A column that names the patient, where one has several rows. By default, an identifier that repeats.
        reading: How to read the table, as for `read_table`.
    """
    follow_up = {"time": time, "time_unit": time_unit, "entry": entry, "censored": censored, "competing": competing}
    question = StudyQuestion.asked(None, **follow_up, weight=weight, counts=counts, group=group)
    return refitted(trial_of(rulebase, read_table(data, ReadOptions(**reading), rulebase), question), amounts, loss)


def refitted(trial: Trial, amounts: bool, loss: str | None) -> Rulebase:
    rulebase = trial.rulebase
    frame = trial.frame
    if loss not in (None, "squared", "absolute") or (loss and not amounts):
        raise OptionError("--loss is squared or absolute, and applies to --amounts. Add that, or leave it out.")
    is_fitted = any(rule.evidence for rule in rulebase.rules) or any(map(is_link, rulebase.outputs))
    if not (trial.scored or is_fitted or amounts):
        return with_seen(rulebase, frame, trial.question.group)
    scores_by_output(trial)  # refuses a table with no outcomes
    rulebase = replace(rulebase, outputs=tuple(_with_design(output, trial) for output in rulebase.outputs))
    if amounts:
        rulebase = replace(rulebase, outputs=tuple(_with_loss(output, trial, loss) for output in rulebase.outputs))
        rulebase = refit_amounts(rulebase, trial)
    elif any(is_link(each.output) for each in trial.scored.values()):
        rulebase = refit_risks(rulebase, trial)
    rulebase = with_seen(with_evidence(rulebase, frame, trial.weight, trial.question), frame, trial.question.group)
    inputs = tuple(_with_usual(given, trial) for given in rulebase.inputs)
    return replace(rulebase, inputs=inputs, origin=_origin(trial))


def _with_design(output: Output, trial: Trial) -> Output:
    """A risk whose design also has this table's words for no event, and its columns of patients and follow-up."""
    if not (output.risk and (scored := trial.scored.get(output.name))):
        return output
    old, new = output.design or Design(), scored.outcomes.question.design or Design()
    design = replace(old, no_event=tuple(dict.fromkeys([*old.no_event, *new.no_event])), patient=new.patient)
    design = replace(design, entry=new.entry or old.entry, competing_column=new.competing_column)
    asked = trial.question
    is_told_more = asked.censored or asked.entry or asked.competing_column or new.patient
    return replace(output, design=design) if is_told_more else output


def _with_loss(output: Output, trial: Trial, loss: str | None) -> Output:
    """A plain number that records the loss which it is about to be fitted by."""
    if output.kind != "number" or output.name not in trial.scored or trial.scored[output.name].scale:
        return output
    design = output.design or Design()
    return replace(output, design=replace(design, loss=loss or design.loss or "squared"))


def _with_usual(given: Input, trial: Trial) -> Input:
    """An input with its usual range in the new cases, so that `run` no longer warns of the change."""
    if given.usual is None:
        return given
    values = trial.values(Name(given.name))
    return replace(given, usual=usual_range(values[~np.isnan(values)]) or given.usual)


def _origin(trial: Trial) -> Origin:
    """The origin with this table added. Both tables shaped the rules, so neither is a fair test of them."""
    frame = trial.table
    old = trial.rulebase.origin
    if old and set(old.columns) <= set(frame.columns):
        digests = dict.fromkeys([*old.fingerprint.split(), fingerprint(frame, old.columns)])
        return Origin(frame.height, old.columns, " ".join(digests), trial.question.weight)
    inputs = (given.name for given in trial.rulebase.inputs if given.name in frame.columns)
    columns = tuple(dict.fromkeys([*inputs, *(each.outcomes.column.name for each in trial.scored.values())]))
    return Origin(frame.height, columns, fingerprint(frame, columns), trial.question.weight)
