"""Scoring a rulebase on labelled cases, overall and rule by rule."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Unpack

import polars as pl

from rulegen.errors import DataError, OptionError, suggest
from rulegen.evaluation.events import time_columns
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import Scores, SetScores
from rulegen.evaluation.trial import ScoredOutput, ScoredRisk, Scoring, Trial
from rulegen.evaluation.trial.counts import one_row_a_case
from rulegen.model import Origin, Output, Risk, Rule, Rulebase, Tally
from rulegen.model.text import logic_text
from rulegen.statistics import Share
from rulegen.tables import ReadOptions, read_table
from rulegen.tables.guards import drifted_inputs, fingerprint
from rulegen.tables.table import ReadKeywords, Table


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
    """

    output: Output
    scores: Scores | SetScores | RiskScores
    rules: tuple[RuleScore, ...]
    needs: dict[str, int]
    no_conclusion: int
    blank: int
    undeclared: dict[str, int]
    mean_cost: float | None
    against: Risk | None = None
    scale: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`training_data` is `None` where it cannot be told. `weight` and `group` name the columns that were so used."""

    rows: int
    training_data: bool | None
    rows_with_problems: int
    drifted: dict[str, str]
    outputs: dict[str, OutputScores]
    weight: str | None = None
    group: str | None = None
    weight_is_count: bool = False

    def __getitem__(self, output: str) -> OutputScores:
        return self.outputs[output]

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def evaluate(
    rulebase: Rulebase,
    data: object,
    *,
    outcome: Mapping[str, object] | str | None = None,
    time: str | Sequence[str] | None = None,
    horizon: float | None = None,
    weight: str | None = None,
    group: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> Evaluation:
    """Score each output that has a column in `data`, and each risk whose event has one.

    Args:
        rulebase: The rules to score.
        data: A path, a database URL, or a polars, pandas or Arrow table.
        outcome: An event to hold every score against, such as `{"died": "yes"}`. With a column's name alone, the
            event is its rarer value or, with `time`, the usual spelling of an event.
        time: The column of follow-up times, or two columns of dates, for an event that some cases have not had yet.
        horizon: The time by which risks are observed. By default it is the risk's own, or else a round time.
        weight: A column of weights or counts. By default it is the one that the rules were learned with, if any.
        group: A column that names the patient, where one has several rows. By default, an identifier that repeats.
        reading: How to read the table, as for `read_table`.
    """
    frame = read_table(data, ReadOptions(**reading), rulebase).frame
    return evaluation_of(trial_of(rulebase, frame, Scoring(outcome, time, horizon, weight, group)))


def trial_of(rulebase: Rulebase, frame: pl.DataFrame, scoring: Scoring) -> Trial:
    """A trial as a user asks for one: with the defaults that the table suggests, and no option passed over."""
    settled = scoring.with_defaults(rulebase, frame)
    counts = settled.counts(frame)
    trial = Trial(rulebase, frame if counts is None else one_row_a_case(frame, counts.name), settled)
    trial.table = frame
    if trial.scored and not trial.risks:
        if scoring.outcome is not None:
            raise OptionError("no output is a score to hold against that outcome. Leave out --outcome.")
        if scoring.time or scoring.horizon is not None:
            raise OptionError("--time and --horizon are for an event. Name it, as in --outcome died=yes.")
    return trial


def evaluation_of(trial: Trial) -> Evaluation:
    return Evaluation(
        rows=trial.frame.height,
        training_data=is_training_data(trial.rulebase.origin, trial.table),
        rows_with_problems=trial.decisions.problems.count(),
        drifted=drifted_inputs(trial.frame, trial.rulebase),
        outputs=scores_by_output(trial),
        weight=trial.scoring.weight,
        weight_is_count=trial.scoring.counts(trial.frame) is not None,
        group=trial.scoring.group,
    )


def reading_notes(table: Table, trial: Trial, *also_used: str | None) -> list[str]:
    """The notes on how a table was read, less those on a column that nothing uses."""
    columns = table.frame.columns
    used = {*trial.rulebase.declared, trial.scoring.weight, trial.scoring.group, *also_used}
    for outcome in trial.risks.values():
        used.add(outcome.column.name)
        used.update(time_columns(outcome.against.time, columns) if outcome.against.time else ())
    unused = tuple(f"{name}: " for name in columns if name not in used)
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
    filled = [outcome for outcome in trial.scored.values() if outcome.known.any()] or trial.scored.values()
    return {outcome.output.name: _output_scores(outcome, trial.figures_for(outcome)) for outcome in filled}


def _no_column(rulebase: Rulebase, columns: list[str]) -> str:
    name = next((name for name in _outcome_columns(rulebase, columns) if name not in columns), "outcome")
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


def _output_scores(outcome: ScoredOutput, figured: ScoredOutput) -> OutputScores:
    undeclared = dict(Counter(map(str, outcome.undeclared.to_list())).most_common())
    left_out = 0 if outcome.output.kind == "category" else len(outcome.undeclared)
    blank = int((~outcome.known).sum()) - left_out
    if blank + len(outcome.undeclared) == len(outcome.column):
        raise DataError(_nothing_to_score(outcome.output, list(undeclared)))
    unanswered = outcome.known & ~outcome.answered
    risk = outcome if isinstance(outcome, ScoredRisk) else None
    return OutputScores(
        output=outcome.output,
        scores=figured.overall,
        rules=tuple(
            map(RuleScore, outcome.rules, outcome.decided, outcome.alone, outcome.by_rule(unanswered).tolist())
        ),
        needs=outcome.needs,
        no_conclusion=int((unanswered & outcome.decision.settled).sum()),
        blank=blank,
        undeclared=undeclared,
        mean_cost=outcome.mean_cost,
        against=risk.against if risk else None,
        scale=risk.scale if risk else None,
        notes=risk.events.notes if risk else (),
    )


def _nothing_to_score(output: Output, found: list[str]) -> str:
    if not found:
        return f"the column {output.name!r} has no outcomes to score against. Use a table where they are filled in."
    expected = ", ".join(map(repr, output.categories[:6])) or "numbers"
    return f"the column {output.name!r} holds {', '.join(map(repr, found[:6]))}. Recode it as {expected}."


def plain(value: Any) -> Any:
    """Figures as JSON holds them."""
    match value:
        case Share():
            interval = list(value.interval) if value.cases else None
            return {"count": value.count, "cases": value.cases, "value": value.value, "interval": interval}
        case Rule():
            return {"id": value.id, "text": logic_text(value)}
        case Output():
            return value.name
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case tuple() | list():
            return list(map(plain, value))
        case pl.DataFrame():
            return plain(value.to_dicts())
    return {field.name: plain(getattr(value, field.name)) for field in fields(value)} if is_dataclass(value) else value
