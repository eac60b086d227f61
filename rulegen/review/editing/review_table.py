"""The table that a review is run on."""

from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import polars as pl

from rulegen.evaluation.declaring import input_for
from rulegen.evaluation.trial import trial_of
from rulegen.model import Input, Rulebase
from rulegen.outcomes import StudyQuestion
from rulegen.review.editing.records import without_records
from rulegen.tables import ReadOptions, Table, read_table
from rulegen.tables.guards import giveaway_columns, unusable_columns


class ReviewTable:
    """A table as one rulebase reads it, with the findings that no edit can change. With no `source` it has no rows."""

    def __init__(self, source: str | None, reading: ReadOptions, question: StudyQuestion, rulebase: Rulebase) -> None:
        self.source = source
        self._asked = question
        self._reading = reading
        self._rulebase = rulebase
        table = Table(pl.DataFrame(), pl.DataFrame()) if source is None else read_table(source, reading, rulebase)
        self.frame = table.frame
        self.notes = table.notes
        self.units = table.units
        self._row_numbers = table.row_numbers
        trial = trial_of(rulebase, replace(table, frame=self.frame_for(rulebase)), question)
        self._rows = trial.question.row_of_each_case(self.frame)
        self.question = trial.question  # with the weights and groups that the table suggests
        self._outcome_columns = [each.outcomes.columns for each in trial.scored.values()]

    @property
    def name(self) -> str | None:
        """The table's name, without a database's address or a folder, which may hold a password or a person's name."""
        if self.source is None:
            return None
        if "://" in self.source:
            return "a database"
        return "standard input" if self.source == "-" else Path(self.source).name

    def read_by(self, rulebase: Rulebase) -> "ReviewTable":
        """The table as another rulebase reads it. It is read again only if that would make a difference."""
        known = without_records(self._rulebase)
        other = without_records(rulebase)
        fresh = [given for given in other.inputs if given not in known.inputs and given.name in self.frame]
        is_typed_alike = all(input_for(self.frame[given.name]).kind == given.kind for given in fresh)
        if is_typed_alike and _markers(other) == _markers(known) and other.outputs == known.outputs:
            return self
        return ReviewTable(self.source, self._reading, self._asked, rulebase)

    def frame_for(self, rulebase: Rulebase) -> pl.DataFrame:
        if self.source is None:
            return pl.DataFrame(schema={given.name: pl.Null for given in rulebase.inputs})
        return self.frame

    def row_number(self, position: int) -> int:
        """The number that a spreadsheet shows beside the row at this position from 0."""
        if self._rows is not None:
            position = int(self._rows[position])
        return position + 1 if self._row_numbers is None else int(self._row_numbers[position])

    @cached_property
    def giveaways(self) -> dict[str, str]:
        outcomes = set(chain.from_iterable(self._outcome_columns))
        targets = dict.fromkeys(name for name, *_ in self._outcome_columns if self.frame[name].dtype != pl.List)
        found = (giveaway_columns(self.frame, target).items() for target in targets)
        return {name: reason for pairs in found for name, reason in pairs if name not in outcomes}

    @cached_property
    def declarations(self) -> dict[str, Input]:
        """The columns that are neither outcomes nor identifiers, as each would be declared if an edit used it."""
        if self.frame.is_empty():
            return {}
        outcomes = list(chain.from_iterable(self._outcome_columns))
        unusable = {*outcomes, *unusable_columns(self.frame, next(iter(outcomes), ""))}
        return {column.name: input_for(column) for column in self.frame if column.name not in unusable}


def _markers(rulebase: Rulebase) -> object:
    return rulebase.missing, {given.name: given.missing for given in rulebase.inputs if given.missing}
