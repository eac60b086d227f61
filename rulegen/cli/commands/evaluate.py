"""`rulegen evaluate`"""

from pathlib import Path
from typing import Any

import click

from rulegen.cli.options import read_options, rules_argument, scoring_options
from rulegen.cli.output import progress, say, say_json, say_report
from rulegen.tables import ReadOptions


@click.command()
@rules_argument
@click.argument("data")
@click.option("--by", metavar="COLUMN", help="Also give the figures for each value of this column.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@scoring_options
@read_options
def evaluate(
    rules: Path, data: str, by: str | None, as_json: bool, scoring: dict[str, Any], reading: ReadOptions
) -> None:
    """Score a rulebase on cases whose outcomes are known."""
    from rulegen.evaluation.metrics import evaluation_of, reading_notes
    from rulegen.evaluation.trial import trial_of
    from rulegen.language import load
    from rulegen.outcomes import StudyQuestion
    from rulegen.tables import read_table

    rulebase = load(rules)
    with progress("Scoring the cases"):
        table = read_table(data, reading, rulebase)
        trial = trial_of(rulebase, table, StudyQuestion.asked(**scoring), by)
        evaluation = evaluation_of(trial, by)
    for note in reading_notes(table, trial, by):
        say(note, err=True)
    if as_json:
        say_json(evaluation.to_dict())
    else:
        say_report(evaluation.report())
