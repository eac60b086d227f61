"""Scoring a rulebase on labelled cases, overall and rule by rule."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import polars as pl

from rulegen.errors import DataError, suggest
from rulegen.evaluation.subgroups import subgroups_of
from rulegen.evaluation.trial import ScoredOutput, Trial, trial_of
from rulegen.model import Origin, Output, Risk, Rule, Rulebase, Tally
from rulegen.outcomes import Scores
from rulegen.outcomes.checklists import RuleCatch
from rulegen.outcomes.follow_up import time_columns
from rulegen.outcomes.question import QuestionKeywords, column_of, split_options
from rulegen.report.evaluation import evaluation_report
from rulegen.report.html import Reported
from rulegen.report.json import plain
from rulegen.report.parts import Part
from rulegen.report.rules import CountedCard, counted_card
from rulegen.report.subgroups import Subgroups
from rulegen.tables import read_table
from rulegen.tables.guards import drifted_inputs, fingerprint
from rulegen.tables.table import Table
from rulegen.values.categories import match_category


@dataclass(frozen=True, slots=True)
class RuleScore:
    """`unanswered` counts the cases that the rule guesses for, but that a missing value could overturn."""

    rule: Rule
    decides: Tally
    alone: Tally | None
    unanswered: int


@dataclass(frozen=True, slots=True)
class OutputScores:
    """One output's figures, over the rows whose outcome is known.

    `needs` counts, for each input, the cases that it leaves with no answer; `no_conclusion`, those that no rule fits.
    `undeclared` counts the outcomes that the output cannot take: as classes they are wrong, and else left out.
    A risk or a score is held `against` an event, and its groups and cuts are by the output that `scale` names.
    `subgroups` are there where a column was named for them.
    """

    output: Output
    scores: Scores
    rules: tuple[RuleScore, ...]
    needs: dict[str, int]
    no_conclusion: int
    blank: int
    undeclared: dict[str, int]
    mean_cost: float | None
    against: Risk | None = None
    scale: str | None = None
    notes: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()  # the outputs that are told of with this one
    subgroups: Subgroups | None = None
    card: CountedCard | None = None
    checklist: tuple[RuleCatch, ...] = ()

    def __repr__(self) -> str:
        return f"{self.output.name}: {self.scores.brief}"


@dataclass(frozen=True, repr=False)
class Evaluation(Reported):
    """`training_data` is `None` where it cannot be told. `weight`, `counts` and `group` name the columns so used."""

    rows: int
    training_data: bool | None
    rows_with_problems: int
    drifted: dict[str, str]
    outputs: dict[str, OutputScores]
    weight: str | None = None
    group: str | None = None
    counts: str | None = None

    def __getitem__(self, output: str) -> OutputScores:
        return self.outputs[output]

    def __repr__(self) -> str:
        return f"<Evaluation of {self.rows:,} rows: {'; '.join(map(repr, self.shown))}>"

    @property
    def shown(self) -> list[OutputScores]:
        """The outputs that a report tells of. The sum behind a risk, and the class cut from it, are told of with it."""
        parts = {name for each in self.outputs.values() for name in each.covers}
        return [each for name, each in self.outputs.items() if name not in parts]

    def scale_of(self, scored: OutputScores) -> OutputScores:
        """The output that another's cases are grouped by, which may be itself."""
        return self[scored.scale or scored.output.name]

    def report(self) -> Iterator[Part]:
        return evaluation_report(self)

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def evaluate(
    rulebase: Rulebase, data: object, *, by: str | None = None, **options: Unpack[QuestionKeywords]
) -> Evaluation:
    """Score each output that has a column in `data`, and each risk whose event has one.

    Args:
        rulebase: The rules to score.
        data: A path, a database URL, or a polars, pandas or Arrow table.
        by: A column for each of whose values, or quarters, the figures are given too. It need not be an input.
        outcome: An event to hold every score against, such as `{"died": "yes"}`. With a column's name alone, the
            event is its rarer value or, with `time`, the usual spelling of an event.
        time: The column of follow-up times, or two columns of dates, for an event that some cases have not had yet.
        time_unit: Its unit, where neither its cells nor its name give one. Times are converted to that of the rules.
        entry: The column of times from which each row was at risk. By default it is the one learned with, if any.
        censored: Further values of the outcome that mean no event.
        competing: A column that flags a competing event, as `COLUMN` or `COLUMN=VALUE`.
        horizon: The time by which risks are observed. By default it is the risk's own, or else a round time.
        weight: A column of sampling weights. By default it is the one that the rules were learned with, if any.
        counts: A column of how many identical cases each row stands for, with the same default.
        group: A column that names the patient, where one has several rows. By default, an identifier that repeats.
        options: The others say how to read the table, as for `read_table`.
    """
    question, reading = split_options(options)
    return evaluation_of(trial_of(rulebase, read_table(data, reading, rulebase), question, by), by)


def evaluation_of(trial: Trial, by: str | None = None) -> Evaluation:
    outputs = scores_by_output(trial)
    if by is not None:
        column = column_of(trial.frame, by).name
        figured = {name: trial.figures_for(trial.scored[name]) for name in outputs}
        subgroups = {each: subgroups_of(each, column) for each in set(figured.values())}
        outputs = {name: replace(each, subgroups=subgroups[figured[name]]) for name, each in outputs.items()}
    return Evaluation(
        rows=trial.frame.height,
        training_data=is_training_data(trial.rulebase.origin, trial.table),
        rows_with_problems=trial.decisions.problems.count(),
        drifted=drifted_inputs(trial.frame, trial.rulebase),
        outputs=outputs,
        weight=trial.question.weight,
        counts=trial.question.counts,
        group=trial.question.group,
    )


def reading_notes(table: Table, trial: Trial, *also_used: str | None) -> list[str]:
    """The notes on how a table was read, less those on a column that nothing uses."""
    used = {*trial.rulebase.declared, trial.question.weight, trial.question.counts, trial.question.group, *also_used}
    used.update(name for scored in trial.scored.values() for name in scored.outcomes.columns)
    unused = tuple(f"{name}: " for name in table.frame.columns if name not in used)
    return [note for note in table.notes if not note.startswith(unused)]


def is_training_data(origin: Origin | None, frame: pl.DataFrame) -> bool | None:
    """An origin has a further fingerprint for each table that the rules were edited on."""
    if origin is None:
        return None
    if not set(origin.columns) <= set(frame.columns):  # it may be that table, less a column
        return None if frame.height == origin.rows else False
    return fingerprint(frame, origin.columns) in origin.fingerprint.split()


def scores_by_output(trial: Trial) -> dict[str, OutputScores]:
    if not trial.scored:
        raise DataError(_no_column(trial.rulebase, trial.frame.columns))
    filled = [scored for scored in trial.scored.values() if scored.known.any()] or trial.scored.values()
    return {scored.output.name: _output_scores(scored, trial.figures_for(scored)) for scored in filled}


def _no_column(rulebase: Rulebase, columns: list[str]) -> str:
    wanted = _outcome_columns(rulebase, columns)
    lacking = (name for name in wanted if name in rulebase.declared or not match_category(tuple(columns), name))
    name = next((name for name in lacking if name not in columns), "outcome")
    has_scores = any(output.kind == "number" for output in rulebase.outputs)
    option = " To hold a score against an event, name it, as in --outcome died=yes." if has_scores else ""
    if any(name in time_columns(each.risk.time, columns) for each in rulebase.outputs if each.risk and each.risk.time):
        option = " Name the follow-up with --time."
    return f"the table has no column {name!r} to score against. {suggest(name, columns)}{option}"


def _outcome_columns(rulebase: Rulebase, columns: list[str]) -> Iterator[str]:
    for risk in (output.risk for output in rulebase.outputs if output.risk):
        yield risk.column
        yield from time_columns(risk.time, columns) if risk.time else ()
    yield from (output.name for output in rulebase.outputs)


def _output_scores(scored: ScoredOutput, figured: ScoredOutput) -> OutputScores:
    outcomes = scored.outcomes
    undeclared = dict(Counter(map(str, outcomes.column.filter(outcomes.undeclared).to_list())).most_common())
    if not (outcomes.known & ~outcomes.undeclared).any():
        raise DataError(_nothing_to_score(scored.output, list(undeclared)))
    guessed = scored.by_rule(scored.unanswered).tolist()
    return OutputScores(
        output=scored.output,
        scores=figured.overall,
        rules=tuple(map(RuleScore, scored.rules, scored.decided, scored.alone, guessed)),
        needs=scored.needs,
        no_conclusion=int((scored.unanswered & scored.decision.settled).sum()),
        blank=int((~outcomes.known & ~outcomes.undeclared).sum()),
        undeclared=undeclared,
        mean_cost=scored.mean_cost,
        against=outcomes.against,
        scale=scored.scale.name if scored.scale else None,
        notes=outcomes.notes,
        card=counted_card(scored),
        covers=scored.predictions.covers,
        checklist=scored.catches,
    )


def _nothing_to_score(output: Output, found: list[str]) -> str:
    if not found:
        return f"the column {output.name!r} has no outcomes to score against. Use a table where they are filled in."
    expected = ", ".join(map(repr, output.categories[:6])) or "numbers"
    return f"the column {output.name!r} holds {', '.join(map(repr, found[:6]))}. Recode it as {expected}."
