"""`rulegen import`: a DMN or Excel decision table as a rulebase."""

from pathlib import Path

import click

from rulegen.cli.output import deliver, output_options, progress, say
from rulegen.importers import import_rules
from rulegen.language import dumps, form_of
from rulegen.model.statements import as_written
from rulegen.model.text import name_text, plural


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--sheet", metavar="NAME", multiple=True, help="For a workbook: a sheet to read.  [default: all]")
@click.option("--then", metavar="COLUMN", multiple=True, help="For a workbook: an output column.  [default: the last]")
@output_options("the rulebase")
def import_(file: Path, sheet: tuple[str, ...], then: tuple[str, ...], output: Path | None) -> None:
    """Turn the decision tables in FILE into a rulebase.

    FILE is a DMN model, or a workbook with a rule in each row. Whatever would not keep its meaning is refused.
    """
    with progress(f"Importing {file.name}"):
        rulebase, notes = import_rules(file, sheet=sheet, then=then)
    deliver(dumps(rulebase, form_of(output or "")), output)
    inputs = ", ".join(name_text(each.name) for each in rulebase.inputs) or "no input"
    outputs = ", ".join(name_text(each.name) for each in rulebase.outputs)
    count = sum(not rules[0].is_otherwise for rules in as_written(rulebase.rules))
    say(f"Imported {plural(count, 'rule')}, from {inputs} to {outputs}.", err=True)
    for note in notes:
        say(note, err=True, fg="yellow")
