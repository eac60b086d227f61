"""`rulegen refit`"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rulegen.cli.options import read_options, rules_argument, scoring_options
from rulegen.cli.output import deliver, output_options, progress, say, say_report
from rulegen.tables import ReadOptions


@click.command()
@rules_argument
@click.argument("data")
@output_options("the refitted rulebase")
@click.option("--amounts", is_flag=True, help="Also refit the points of a score and the amounts of a sum.")
@click.option(
    "--loss", type=click.Choice(["squared", "absolute"]), help="Fit the amounts of a number to its mean or median."
)
@partial(scoring_options, without=("outcome", "horizon"))  # which the rules declare
@read_options
def refit(
    rules: Path,
    data: str,
    output: Path | None,
    amounts: bool,
    loss: str | None,
    reading: ReadOptions,
    scoring: dict[str, Any],
) -> None:
    """Fit a rulebase's evidence and risks to new cases, keeping its conditions.

    Points and a formula's amounts are kept, unless --amounts is given. What changed goes to standard error.
    """
    from rulegen.evaluation.diff import diff_of
    from rulegen.evaluation.metrics import reading_notes
    from rulegen.evaluation.trial import Trial, trial_of
    from rulegen.language import dumps, load, save
    from rulegen.monitoring.refit import refitted
    from rulegen.outcomes import StudyQuestion
    from rulegen.report.diff import refit_report
    from rulegen.tables import read_table

    rulebase = load(rules)
    with progress("Refitting"):
        table = read_table(data, reading, rulebase)
        before = trial_of(rulebase, table, StudyQuestion.asked(**scoring))
        after = Trial(refitted(before, amounts, loss), before.frame, before.question)
    if output is None:
        deliver(dumps(after.rulebase), None)
    else:
        save(after.rulebase, output)
    for note in reading_notes(table, before):
        say(note, err=True)
    say_report(refit_report(before, after, diff_of(before, after), amounts), err=True)
    if output is not None:
        say(f"\nWrote {output}.", err=True)
