"""What must hold of the figures for any rulebase, drawn at random from all of the language."""

import json
from dataclasses import replace

import polars as pl
from hypothesis import given, settings

from rulegen import diff, dumps, loads, monitor
from rulegen.cli.output import say_report
from rulegen.engine.table import TableEngine
from rulegen.evaluation.evidence import count_evidence, from_counts, with_evidence
from rulegen.evaluation.metrics import evaluation_of
from rulegen.evaluation.seen import with_seen
from rulegen.evaluation.trial import Trial
from rulegen.report.diff import diff_report
from rulegen.report.monitoring import monitoring_report
from tests import strategies

ROWS = 40


def with_own_guesses(rulebase, cases):
    """The cases, with outcomes that the rules would guess, and any events in turn."""
    frame = strategies.as_frame(rulebase, cases)
    guesses = {name: decision.guess for name, decision in TableEngine(rulebase).decide(frame).items()}
    for risk in (output.risk for output in rulebase.outputs if output.risk):
        guesses.setdefault(risk.column, pl.Series([risk.event, "none"] * (ROWS // 2)))
        guesses |= {risk.time: pl.Series(range(ROWS)) * risk.horizon / 20} if risk.time else {}
    return frame.with_columns(**guesses)


@settings(max_examples=12)
@given(strategies.rulebases_with_cases(ROWS, strategies.FEATURES | strategies.FORMAT_2, typed=True))
def test_a_rulebase_agrees_with_itself(drawn):
    rulebase, frame = drawn[0], with_own_guesses(*drawn)
    trial = Trial(rulebase, frame)
    if not any(outcome.known.any() for outcome in trial.scored.values()):
        return
    evaluation = evaluation_of(trial)
    for name, scored in evaluation.outputs.items():
        outcome = trial.figures_for(trial.scored[name])
        answers = outcome.decision.answer.filter(outcome.known).count()
        assert scored.scores.answered.count == answers
        assert scored.output.kind == "number" or scored.scores.accuracy.value == 1
    json.dumps(evaluation.to_dict(), allow_nan=False)
    say_report(evaluation.report())
    evaluation._repr_html_()

    counted = with_evidence(rulebase, frame)
    halves = from_counts(rulebase, count_evidence(rulebase, frame[:9]) + count_evidence(rulebase, frame[9:]))
    assert loads(dumps(counted)).rules == loads(dumps(halves)).rules
    watched = monitor(loads(dumps(with_seen(counted, frame))), frame)
    assert {each.kind for each in watched.overall.moved} <= {"risk"}
    json.dumps(watched.to_dict(), allow_nan=False)
    say_report(monitoring_report(watched))

    shorter = replace(rulebase, rules=rulebase.rules[bool(rulebase.rules[0].conditions) :])
    changes = diff(shorter, rulebase, frame)
    assert [change.kind for change in changes.rules] == ["added"] * (shorter != rulebase)
    say_report(diff_report(changes, rulebase))
