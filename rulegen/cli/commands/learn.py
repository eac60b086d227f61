"""`rulegen learn`, and the learner's options, which `rulegen tree` takes too."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rulegen.cli.options import read_options
from rulegen.cli.output import Command, deliver, output_options, progress, say, say_json, say_report
from rulegen.learning.options.declaration import Declaration, Options, declarations, flag
from rulegen.learning.options.readers import COLUMNS
from rulegen.tables import ReadOptions


def learning_options(taker: str | None = None) -> Callable[[Command], Command]:
    """Add DATA, --target and the options that `taker` declares, or else all. Their texts are passed on as typed."""
    decorators = [
        click.argument("data"),
        click.option("--target", required=True, metavar="COLUMN", help="The outcome to predict."),
        *(_option(name, declaration) for name, declaration in declarations(taker).items()),
    ]

    def add(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add


def _option(name: str, declaration: Declaration) -> Callable[[Command], Command]:
    reader = declaration.reader
    if reader.choices:
        return click.option(flag(name), type=click.Choice(reader.choices, case_sensitive=False), help=declaration.help)
    if reader.repeats:
        more = "Repeat for more, or join them with commas." if reader is COLUMNS else "Repeat for more."
        return click.option(flag(name), multiple=True, metavar=reader.form, help=f"{declaration.help} {more}")
    if reader.form:
        kind = click.Path() if reader.form == "RULES" else None  # by which -o knows not to write over it
        return click.option(flag(name), type=kind, metavar=reader.form, help=declaration.help)
    if getattr(Options, name):
        return click.option(f"{flag(name)}/{flag('no_' + name)}", default=True, help=declaration.help)
    return click.option(flag(name), is_flag=True, help=declaration.help)


@click.command(context_settings={"default_map": {"folds": 5}})
@learning_options()
@output_options("the rulebase (.rules or .yaml)")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, with the rulebase's text in it.")
@read_options
def learn(data: str, target: str, output: Path | None, as_json: bool, reading: ReadOptions, **options: Any) -> None:
    """Learn a short rulebase from a table of cases.

    DATA is a file, - for standard input, or a database URL. The summary goes to standard error.
    """
    from rulegen.language import dumps, save
    from rulegen.learning.studies import study
    from rulegen.learning.threads import forking
    from rulegen.report.learning import learning_data

    gc.freeze()  # what was imported is no garbage, and need never be looked through
    with forking(), progress("Reading the table") as update:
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
