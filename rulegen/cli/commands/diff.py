"""`rulegen diff`"""

from pathlib import Path
from typing import Any

import click

from rulegen.cli.options import read_options, scoring_options
from rulegen.cli.output import progress, say_json, say_report
from rulegen.tables import ReadOptions


@click.command()
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.argument("data", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON, with every case that flips.")
@scoring_options
@read_options
def diff(old: Path, new: Path, data: str | None, as_json: bool, scoring: dict[str, Any], reading: ReadOptions) -> None:
    """Show what changed between two rulebases, and for whom."""
    from rulegen.evaluation.diff import diff as compare
    from rulegen.language import load
    from rulegen.report.diff import diff_report

    before, after = load(old), load(new)
    with progress("Comparing"):
        found = compare(before, after, data, **scoring, **vars(reading))
    if as_json:
        say_json(found.to_dict())
    else:
        say_report(diff_report(found, after))
