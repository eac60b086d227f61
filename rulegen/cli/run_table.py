"""The part of `rulegen run` that takes a table, a batch at a time, and sums up how it went."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from rulegen.cli.cases import split_pair
from rulegen.cli.output import progress, say
from rulegen.engine.case.wording import percent
from rulegen.engine.table import Decisions, TableEngine
from rulegen.engine.table.results import ranked, result_columns, risk_columns
from rulegen.model import Rulebase
from rulegen.model.text import plural
from rulegen.tables import ReadOptions, Table, read_batches, read_table, write_batches
from rulegen.tables.guards import drifted_inputs

SAMPLED = 2000  # rows of a full batch, for noticing drift
MOST_LISTED = 8


def run_table(
    rulebase: Rulebase,
    data: str,
    reading: ReadOptions,
    output: Path | None,
    *,
    form: str | None,
    prefix: str,
    rank: str | None,
    reasons: int,
) -> None:
    engine = TableEngine(rulebase)
    summary = RunSummary(rulebase)
    risks = tuple(prefix + name for name in risk_columns(rulebase))

    def decided(show: Callable[[str], None]) -> Iterator[Table]:
        for read in [read_table(data, reading, rulebase)] if rank else read_batches(data, reading, rulebase):
            batch = replace(read, risks=risks)
            decisions = engine.decide(batch.frame)
            summary.add(batch, decisions)
            show(f"Running the rules: {summary.rows:,} rows so far")
            if rank:
                columns, order = ranked(rulebase, decisions, *split_pair(rank, rulebase.rules_for))
                *_, ranks = columns.values()
                summary.add_ranks(ranks)
                whole = batch.with_columns(result_columns(decisions, batch.cells.columns, prefix, columns, reasons))
                yield replace(whole, cells=whole.cells[order])
            else:
                yield batch.with_columns(result_columns(decisions, batch.cells.columns, prefix, reasons=reasons))

    if output is None:  # a spinner would get in among the rows
        write_batches(decided(lambda _: None), None, form)
    else:
        with progress("Reading the table") as show:
            write_batches(decided(show), output, form)
    for line in summary.lines():
        say(line, err=True)


class RunSummary:
    """Counts over all the batches, in memory that hardly grows with them."""

    def __init__(self, rulebase: Rulebase) -> None:
        self._rulebase = rulebase
        self.rows = 0
        self._troubled = 0
        self._stride = 0  # between the rows that are sampled
        self._undecided = Counter[str]()
        self._answered = Counter[str]()
        self._problems = Counter[str]()
        self._closing: list[str] = []
        self._needs = {output: Counter[str]() for output in rulebase.rules_for}
        self._examples: dict[str, str] = {}
        self._notes: dict[str, None] = {}
        self._samples: list[pl.DataFrame] = []

    def add(self, batch: Table, decisions: Decisions) -> None:
        for output, decision in decisions.items():
            self._answered[output] += decision.answer.count()
            self._undecided[output] += int((~decision.settled).sum())
            self._needs[output].update(decision.needing())
        for cause, (positions, texts, _) in decisions.problems_by_cause.items():
            self._problems[cause] += len(positions)
            row = self.rows + positions[0] + 1 if batch.row_numbers is None else batch.row_numbers[int(positions[0])]
            self._examples.setdefault(cause, f"row {row:,}: {texts[0]}")
        self._troubled += decisions.problems.count()
        self.rows += batch.frame.height
        self._notes |= dict.fromkeys(batch.notes)
        self._stride = self._stride or 1 + batch.frame.height // SAMPLED
        watched = [each.name for each in self._rulebase.inputs if each.usual and each.name in batch.frame.columns]
        self._samples.append(batch.frame[:: self._stride].select(pl.selectors.by_name(watched)).rechunk())

    def add_ranks(self, ranks: pl.Series) -> None:
        if ranks.count() > 1 and ranks.max() == 1:
            self._closing.append("Nothing tells the ranked rows apart: the rules give them all the same result.")
        if ranks.has_nulls() and any(self._undecided.values()):
            self._closing.append("Undecided rows have no rank and come first: any of them might belong at the top.")

    def lines(self) -> Iterator[str]:
        yield from self._notes
        for output, needs in self._needs.items():
            answered, undecided = self._answered[output], self._undecided[output]
            share = f" ({percent(answered / self.rows, 1)})" if self.rows else ""
            yield f"{output}: answered {answered:,} of {plural(self.rows, 'row')}{share}"
            if unconcluded := self.rows - answered - undecided:
                yield f"  no rule applies to {plural(unconcluded, 'row')}"
            if undecided:
                wanted = ", ".join(f"{name} ({count:,})" for name, count in needs.most_common(MOST_LISTED))
                yield f"  cannot decide {plural(undecided, 'row')}" + (f": needs {wanted}" if wanted else "")
        if self._troubled:
            yield f"Problems in {plural(self._troubled, 'row')}:"
        for cause, count in self._problems.most_common(MOST_LISTED):
            yield f"  {self._examples[cause]}" + (f"; and {count - 1:,} more there" if count > 1 else "")
        for name, reason in drifted_inputs(pl.concat(self._samples, how="vertical_relaxed"), self._rulebase).items():
            yield f"Warning: {name} {reason}."
        yield from self._closing
