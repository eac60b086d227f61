"""The one pass that a table makes on its way to the learner."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rulegen.engine.table import TableEngine
from rulegen.errors import DataError
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.folds import Fold
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import Objective
from rulegen.learning.objectives.choice import choose_objective, sample_weights
from rulegen.learning.options import Options
from rulegen.learning.preparation.calculations import (
    calculations_of,
    may_be_read,
    offered,
    unread_columns,
    with_calculated,
)
from rulegen.learning.preparation.codes import with_informative_codes
from rulegen.learning.preparation.cohorts import stray_follow_up, too_few_events
from rulegen.learning.preparation.inputs import columns_left_out, input_columns
from rulegen.learning.preparation.keeping import kept_rulebase, kept_totals, reconciled, undecided_rows
from rulegen.learning.preparation.layouts import record_cautions, refuse_outcome_apart
from rulegen.learning.preparation.names import with_table_names
from rulegen.learning.trees.tree import GivenTrees
from rulegen.model import Rulebase
from rulegen.outcomes import Outcomes, Predictions, StudyQuestion, read_outcomes
from rulegen.outcomes.question import holds_counts, one_row_a_case
from rulegen.tables import Table, read_table
from rulegen.tables.frames import plain
from rulegen.tables.guards import repeating_identifier, with_codes_as_categories, without_codes

WIDEST_WEIGHTS = 1e15  # the heaviest over the lightest; beyond this, adding the lightest changes no float


@dataclass(frozen=True)
class Job:
    """`frame` and `data` hold the same rows: those with an outcome and some weight."""

    options: Options
    table: Table
    frame: pl.DataFrame
    data: Dataset
    question: StudyQuestion
    objective: Objective
    form: str
    kept: Rulebase  # an expert's rules
    open_rows: Array  # [row]: whether no kept rule decides it
    group: str | None  # the column that tells whose row it is
    left_out: dict[str, str]  # columns, with the reason
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    kept_totals: Array | None  # [row]: what the kept rules of a sum add up to
    calculations: Rulebase  # the user's lets, which `frame` has as columns
    calendar: tuple[str, ...] = ()  # the dates that rules came to test, and that were tried on the latest rows
    latest_rows: Fold | None = None  # by the first of those; from then on, these are what is held out
    given_trees: GivenTrees | None = None  # whose paths alone may become rules

    @property
    def target(self) -> str:
        return self.options.target

    @cached_property
    def outcomes(self) -> Outcomes:
        return read_outcomes(self.frame, self.question)

    def predictions(self, rulebase: Rulebase, rows: Array) -> Predictions:
        """What a rulebase that was fitted to this job makes of the rows of a mask."""
        output = next(each for each in rulebase.outputs if each.name == self.objective.main_output)
        return self.outcomes.predictions(rulebase, TableEngine(rulebase).decide(self.frame.filter(rows)), output)


def prepare(source: object, options: Options) -> Job:
    """Read the table, choose the objective, leave out what no rule may test, and turn the rest into arrays."""
    kept = kept_rulebase(options)
    table = read_table(source, options, kept if kept.outputs else None, unread_columns(options))
    options = with_table_names(options, table.frame.columns, [let.name for let in kept.lets])
    unread = unread_columns(options)
    roles = [name for name in (options.weight, options.group) if name]
    table = without_codes(table, skip={*roles, *unread, *kept.declared}, target=options.target)
    amounts = {*options.types, *options.increasing, *options.decreasing, options.target, options.time or ""}
    amounts |= may_be_read(table.frame.columns, options)
    table = with_codes_as_categories(table, skip={*roles, *amounts, *options.ignore, *kept.declared})
    calculated_with = {*may_be_read(table.frame.columns, options), *kept.declared}
    table = with_informative_codes(table, options, {*roles, *calculated_with, options.target, options.time or ""})
    frame, kept, kept_notes = reconciled(table.frame, kept, options.target)
    refuse_outcome_apart(frame, source, options)
    calculations = calculations_of(frame, kept, options)
    frame = with_calculated(frame, calculations)
    frame, row_notes = _usable_rows(frame, options)
    chosen = choose_objective(frame, table, options, kept)
    frame = chosen.frame
    output = chosen.objective.learned_output(chosen.form)
    follow_up, follow_up_cautions = stray_follow_up(frame, chosen, options, kept)
    used_up = {**follow_up, **chosen.used_up}
    left_out = columns_left_out(frame, table, options, kept, used_up, offered(calculations))
    group = options.group or repeating_identifier(frame, among=left_out.keys() - {options.weight, *used_up})
    layout_cautions = record_cautions(frame, group, source, options)
    groups = _groups(frame, group)
    inputs = frame.drop(pl.selectors.by_name(options.target, *left_out))
    columns, input_notes = input_columns(inputs, groups, table, options, kept, calculations)
    data = Dataset(columns, chosen.outcome, sample_weights(frame, options), groups, chosen.follow_up)
    return Job(
        options,
        table,
        frame,
        data,
        replace(chosen.question, weight=options.weight, group=group),
        chosen.objective,
        chosen.form,
        kept,
        open_rows=undecided_rows(kept, frame, output),
        group=group,
        left_out=left_out,
        notes=(*table.notes, *kept_notes, *row_notes, *chosen.notes, *input_notes),
        cautions=(*layout_cautions, *follow_up_cautions, *too_few_events(data, chosen.objective)),
        kept_totals=kept_totals(kept, frame, output),
        calculations=calculations,
    )


def _usable_rows(frame: pl.DataFrame, options: Options) -> tuple[pl.DataFrame, list[str]]:
    """The rows with an outcome and some weight, and notes on the others."""
    notes = []
    if frame[options.target].dtype.is_nested():  # each combination of ticked boxes is a class
        frame = frame.with_columns(plain(frame[options.target]))
    outcomes = frame[options.target]
    known = outcomes.is_finite().fill_null(False) if outcomes.dtype.is_float() else outcomes.is_not_null()
    if not known.all():
        frame = frame.filter(known)
        notes.append(f"Skipped {(~known).sum():,} of the rows, where {options.target} is blank.")
    if options.weight is not None:
        weights = frame[options.weight]
        if not weights.dtype.is_numeric() or weights.has_nulls() or not (weights.is_finite() & (weights >= 0)).all():
            raise DataError(
                f"the weights in {options.weight!r} must all be numbers of zero or more. Fill in or mend the others."
            )
        if (weightless := weights == 0).any():
            frame = frame.filter(~weightless)
            notes.append(f"Skipped {weightless.sum():,} of the rows, where the weight is zero.")
        if holds_counts(frame[options.weight]):
            notes.append(f"{options.weight} is taken as a count, so each row was repeated that many times.")
            frame = one_row_a_case(frame, options.weight)
        frame = _with_plain_weights(frame, options.weight)
    if frame.is_empty():
        lacking = f"a value of {options.target!r}" + (" and a weight above zero" if options.weight else "")
        raise DataError(f"no row has {lacking}, so there is nothing to learn from. Check the table and the target.")
    return frame, notes


def _with_plain_weights(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """Only their ratios matter, so weights that would overflow or vanish when summed are scaled."""
    weights = frame[name].cast(pl.Float64).to_numpy()
    if not len(weights):
        return frame
    if weights.min() < weights.max() / WIDEST_WEIGHTS:
        raise DataError(
            f"the weights in {name!r} run from {weights.min():g} to {weights.max():g}, so the light rows would count "
            "for nothing. Check them, or give those rows a weight of 0."
        )
    return frame.with_columns(pl.Series(name, weights / weights.max()))


def _groups(frame: pl.DataFrame, group: str | None) -> Array:
    """[row]: a number for each group. A row with no group is one on its own."""
    if group is None:
        return np.arange(len(frame))
    ranks = frame[group].rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return np.where(ranks > 0, ranks, ranks.max() + np.cumsum(ranks == 0))
