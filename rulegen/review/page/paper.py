"""What a paper must say of a model's cases and methods, as far as the rulebase and the table can tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rulegen.evaluation.seen import has_value, members
from rulegen.evaluation.subgroups import is_amount, subgroup_rows
from rulegen.learning.data.decimals import short
from rulegen.model import Input
from rulegen.model.text import number_text
from rulegen.report.parts import Cell, FigureTable, withheld
from rulegen.report.wording import amount, percent
from rulegen.review.editing.revision import Revision
from rulegen.review.page.overview import Summary
from rulegen.review.page.privacy import Privacy
from rulegen.statistics.cohort import Positions
from rulegen.tables.guards import holds_years

MOST_COLUMNS = 40  # besides the inputs
MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Paper:
    """`summary` is that of the main output."""

    revision: Revision
    summary: Summary
    privacy: Privacy

    @property
    def flow(self) -> FigureTable:
        scored, figures = self.summary.scored, self.summary.figures
        answered = figures.scores.answered
        counts = {
            "Rows in the table": len(scored.known),
            "Left out, for want of a usable outcome": int((~scored.known).sum()),
            "Analysed": figures.scores.cases,
            "Patients among those": None
            if scored.outcomes.group is None
            else scored.outcomes.patients_in(scored.known),
            **{each.name: int(each.value or 0) for each in figures.scores.counts()[1:]},
            "With an answer": answered.count,
            "With only a guess, or no result": answered.rest.count,
        }
        rows: list[list[Cell]] = [[step, count] for step, count in counts.items() if count is not None]
        return FigureTable("The flow of rows", ["", "Number"], rows)

    @cached_property
    def candidates(self) -> list[str]:
        """The columns that could have been inputs."""
        provenance = self.revision.rulebase.provenance
        ignored = dict(provenance.options if provenance else ())
        question = self.summary.scored.outcomes.question
        roles = {question.weight, question.group, ignored.get("centre"), *ignored.get("ignore", "").split(",")}
        return [name for name in self.revision.table.declarations if name not in roles]

    @cached_property
    def _strata(self) -> dict[str, Positions]:
        """All the cases, and then those of each outcome if there are enough of both."""
        scored = self.summary.scored
        strata = {"All": np.flatnonzero(scored.known)}
        if two := scored.outcomes.two_groups(None, scored.known, self.privacy):
            sides = {two.words_above: scored.known & two.above, two.words_below: scored.known & ~two.above}
            if min(map(scored.outcomes.patients_in, sides.values())) >= self.privacy.least_subgroup:
                strata |= {words: np.flatnonzero(rows) for words, rows in sides.items()}
        return strata

    @property
    def characteristics(self) -> FigureTable:
        frame = self.summary.scored.trial.frame
        inputs = [each.name for each in self.revision.rulebase.inputs if each.name in frame]
        names = dict.fromkeys([*inputs, *self.candidates[:MOST_COLUMNS], *self.summary.scored.outcomes.columns[1:]])
        described = (frame[name] for name in names if not frame[name].dtype.is_temporal())
        rows = [row for column in described for row in self._described(column)]
        headings = [f"{words} ({len(each):,})" for words, each in self._strata.items()]
        title = "The cases: median (quartiles) or number (share of those known), without weights"
        return FigureTable(title, ["", *headings, "Blank"], rows)

    def _described(self, column: pl.Series) -> Iterator[list[Cell]]:
        declared = self.revision.rulebase.declared.get(column.name)
        unit = declared.unit if isinstance(declared, Input) else self.revision.table.units.get(column.name)
        label = f"{column.name} ({unit})" if unit else column.name
        blanks = column[self._strata["All"]].null_count()
        blank = f"{blanks:,} ({percent(blanks / len(self._strata['All']))})" if blanks else "0"
        if is_amount(column, is_input=True):
            yield [label, *(self._quartiles(column[rows].drop_nulls()) for rows in self._strata.values()), blank]
            return
        yield [label, *[""] * len(self._strata), blank]
        groups = subgroup_rows(column, self.summary.scored.outcomes, self.privacy.least, most=MOST_CATEGORIES)
        counts = [
            {value: int(np.isin(own, rows).sum()) for value, own in groups.items()} for rows in self._strata.values()
        ]
        hidden = {value for each in counts for value in withheld(each, self.privacy.least)}
        known = [column[rows].count() or 1 for rows in self._strata.values()]
        for value in (value for value in groups if value != "(blank)"):
            cells = [
                f"{each[value]:,} ({percent(each[value] / total)})" for each, total in zip(counts, known, strict=True)
            ]
            yield [f"\N{EM SPACE}{value}", cells[0], *("–" if value in hidden else cell for cell in cells[1:]), ""]

    def _quartiles(self, known: pl.Series) -> str:
        """The median and the quartiles, rounded, since each may be some one patient's value."""
        if len(known) < 4 * self.privacy.least:
            return "–"
        quartiles = np.quantile(known.to_numpy(), (0.25, 0.5, 0.75))
        shown = (short(float(each), float(np.ptp(quartiles)) / 10, fewest=3) for each in quartiles)
        low, median, high = map(number_text if holds_years(known) else amount, shown)
        return f"{median} ({low} to {high})"

    @property
    def against_development(self) -> FigureTable | None:
        """How the inputs were spread in the cases that were learned from, beside how they are here."""
        trial = self.summary.scored.trial
        rows: list[list[Cell]] = []
        for given in self.revision.rulebase.inputs:
            if given.seen and given.name in trial.frame:
                then = dict(given.seen.shares)
                known = int(has_value(trial, given).sum())
                now = {label: int(each.sum()) for label, each in zip(then, members(trial, given, [*then]), strict=True)}
                hidden = withheld(now, self.privacy.least)
                for label, share in then.items():
                    here = "–" if label in hidden or not known else percent(now[label] / known, 0)
                    rows.append([given.name, label, percent(share, 0), here])
                rows.append(
                    [given.name, "blank", percent(given.seen.blank, 0), percent(1 - known / len(trial.frame), 0)]
                )
        title = "These cases beside those that were learned from (each band starts where the last one ends)"
        return FigureTable(title, ["Input", "Value", "Learned from", "Here"], rows, left=2) if rows else None
