"""`rulegen export`: a rulebase in another format."""

from pathlib import Path

import click

from rulegen.cli.output import deliver, output_options
from rulegen.files import refuse_existing
from rulegen.language import dumps, load


@click.command()
@click.argument("rules", type=click.Path(path_type=Path))
@click.option("--to", type=click.Choice(["rules", "yaml"]), required=True, help="The format to write.")
@output_options("the export")
def export(rules: Path, to: str, output: Path | None, force: bool) -> None:
    """Write RULES in another format."""
    refuse_existing(output, force)
    deliver(dumps(load(rules), to), output)
