"""`rulegen monitor`"""

from pathlib import Path
from typing import Any

import click

from rulegen.cli.options import read_options, rules_argument, scoring_options
from rulegen.cli.output import progress, say_json, say_report
from rulegen.tables import ReadOptions


@click.command()
@rules_argument
@click.argument("data")
@click.option("--by", metavar="COLUMN", help="Also compare each value of this column, or each month if it is a date.")
@click.option("--json", "as_json", is_flag=True, help="Print every comparison as JSON.")
@scoring_options
@read_options
def monitor(
    rules: Path, data: str, by: str | None, as_json: bool, scoring: dict[str, Any], reading: ReadOptions
) -> None:
    """Compare new cases with those that a rulebase was learned from.

    Outcomes are not needed. The exit status is 1 if something has moved by more than chance and by enough to matter.
    """
    from rulegen.language import load
    from rulegen.monitoring.monitor import monitor as compare
    from rulegen.report.monitoring import monitoring_report

    with progress("Comparing the cases"):
        found = compare(load(rules), data, by=by, **scoring, **vars(reading))
    if as_json:
        say_json(found.to_dict())
    else:
        say_report(monitoring_report(found))
    if found.moved:
        raise click.exceptions.Exit(1)
