"""`rulegen learn`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulegen.cli.learning_options import learning_options
from rulegen.cli.output import deliver, output_options, progress, say, say_json, say_report
from rulegen.cli.reading import read_options

if TYPE_CHECKING:
    from rulegen.tables import ReadOptions


@click.command(context_settings={"default_map": {"folds": 5}})
@learning_options()
@output_options("the rulebase (.rules or .yaml)")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, with the rulebase's text in it.")
@read_options
def learn(data: str, target: str, output: Path | None, as_json: bool, reading: "ReadOptions", **options: Any) -> None:
    """Learn a short rulebase from a table of cases.

    DATA is a file, - for standard input, or a database URL. The summary goes to standard error.
    """
    from rulegen.language import dumps, save
    from rulegen.learning.studies import study
    from rulegen.report.learning import learning_data

    with progress("Reading the table") as update:
        found = study(data, target=target, progress=update, **vars(reading), **options)
    if output is not None:
        save(found.rulebase, output)
    if as_json:
        say_json(learning_data(found))
        return
    if output is None:
        deliver(dumps(found.rulebase), None)
    say_report(found.report(), err=True)
    if output is not None:
        say(f"\nWrote {output}.", err=True)
