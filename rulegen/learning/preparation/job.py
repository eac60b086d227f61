"""The one pass that a table makes on its way to the learner."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from rulegen.engine.table import TableEngine
from rulegen.errors import OptionError
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.folds import Fold
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import Objective, dataset_of
from rulegen.learning.objectives.choice import choose_objective
from rulegen.learning.options import Options
from rulegen.learning.preparation.asking import (
    asked_question,
    question_cautions,
    record_cautions,
    refuse_outcome_apart,
    usable_rows,
    with_table_names,
)
from rulegen.learning.preparation.calculations import (
    calculations_of,
    may_be_read,
    offered,
    unread_columns,
    with_calculated,
)
from rulegen.learning.preparation.codes import with_informative_codes
from rulegen.learning.preparation.inputs import columns_left_out, input_columns, wanted_columns
from rulegen.learning.preparation.keeping import kept_rulebase, kept_totals, reconciled, undecided_rows
from rulegen.learning.trees.tree import GivenTrees
from rulegen.model import Rulebase
from rulegen.outcomes import Outcomes, Predictions, StudyQuestion, read_outcomes
from rulegen.outcomes.doubts import screened
from rulegen.outcomes.question import column_of
from rulegen.outcomes.reading import outcome_columns
from rulegen.tables import Table, read_table
from rulegen.tables.guards import repeating_identifier, with_codes_as_categories, without_codes

MOST_QUESTIONS = 5  # that are asked at once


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
    left_out: dict[str, str]  # columns, with the reason
    suspects: dict[str, str]  # inputs that may give the outcome away, with the reason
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

    @property
    def group(self) -> str | None:
        return self.question.group

    @cached_property
    def outcomes(self) -> Outcomes:
        return read_outcomes(self.frame, self.question)

    def predictions(self, rulebase: Rulebase, rows: Array) -> Predictions:
        """What a rulebase that was fitted to this job makes of the rows of a mask."""
        output = rulebase.output(self.objective.main_output)
        return self.outcomes.predictions(rulebase, TableEngine(rulebase).decide(self.frame.filter(rows)), output)


def prepare(source: object, options: Options, may_ask: bool = True) -> Job:
    """Read the table, choose the objective, leave out what no rule may test, and turn the rest into arrays.

    Unless it `may_ask`, the caller vouches for the inputs, and a doubt about one is only a caution.
    """
    kept = kept_rulebase(options)
    table = read_table(source, options, kept if kept.outputs else None, unread_columns(options))
    options = with_table_names(options, table.frame.columns, [let.name for let in kept.lets])
    question = asked_question(options, kept, table)
    named = options.weight, options.counts, options.group, options.entry, options.centre, question.exposure
    roles = [name for name in named if name]
    table = _with_codes_read(table, options, question, roles={*roles, *kept.declared})

    frame, kept, kept_notes = reconciled(table.frame, kept, options.target)
    refuse_outcome_apart(frame, source, options)
    calculations = calculations_of(frame, kept, options)
    frame = with_calculated(frame, calculations)
    frame, row_notes = usable_rows(frame, question, options)
    follow_up = (column_of(frame, name).name for name in outcome_columns(question, frame.columns))
    used_up = dict.fromkeys(follow_up, "tells of the follow-up")
    used_up |= {question.exposure: "holds the exposure"} if question.exposure else {}
    left_out = columns_left_out(frame, table, options, kept, used_up, offered(calculations))
    group = options.group or repeating_identifier(frame, among=left_out.keys() - {*roles, *used_up})
    frame = question.one_row_a_case(frame)  # only now, or each row's number would repeat as a patient's does
    chosen = choose_objective(frame, table, replace(question, group=group), options, kept)
    frame = chosen.frame
    layout_cautions = [] if options.entry else record_cautions(frame, group, source, options)
    inputs = frame.drop(pl.selectors.by_name(options.target, *left_out))
    unspoken_of = inputs.drop(wanted_columns(options, kept), strict=False)
    is_event_named = question.event is not None or bool(question.censored)
    screening = screened(chosen.outcomes, unspoken_of, is_event_named, is_task_named=bool(options.task or options.loss))
    if screening.questions and may_ask:
        raise OptionError("\n\n".join(screening.questions[:MOST_QUESTIONS]))
    data = dataset_of(chosen.outcomes)
    inputs = inputs.drop(list(screening.left_out))
    columns, input_notes = input_columns(inputs, data.groups, table, options, kept, calculations)
    data = replace(data, columns=columns)
    output = chosen.objective.learned_output(chosen.form)
    return Job(
        options,
        table,
        frame,
        data,
        replace(chosen.outcomes.question, prevalence=options.prevalence),
        chosen.objective,
        chosen.form,
        kept,
        open_rows=undecided_rows(kept, frame, output),
        left_out=left_out | screening.left_out,
        suspects=screening.suspects,
        notes=(*table.notes, *kept_notes, *row_notes, *chosen.notes, *input_notes),
        cautions=(
            *screening.questions,
            *layout_cautions,
            *question_cautions(question),
            *chosen.objective.cautions(data),
        ),
        kept_totals=kept_totals(kept, frame, output),
        calculations=calculations,
    )


def _with_codes_read(table: Table, options: Options, question: StudyQuestion, roles: set[str]) -> Table:
    """The table with its numeric codes as blanks, as categories or as findings. Columns with `roles` stay as read."""
    table = without_codes(table, skip={*roles, *unread_columns(options)}, target=options.target)
    columns = table.frame.columns
    amounts = {*roles, options.target, *outcome_columns(question, columns), *may_be_read(columns, options)}
    spoken_of = {*options.types, *options.increasing, *options.decreasing, *options.ignore}
    table = with_codes_as_categories(table, skip=amounts | spoken_of)
    return with_informative_codes(table, options, skip=amounts)
