"""`rulegen export`: a rulebase in another format."""

from pathlib import Path

import click

import rulegen.export as formats
from rulegen.cli.options import rules_argument
from rulegen.cli.output import deliver, output_options, say
from rulegen.errors import OptionError
from rulegen.files import atomic_file
from rulegen.language import form_of, load


@click.command()
@rules_argument
@click.option("--to", type=click.Choice(formats.FORMATS, False), required=True, help="The format to write.")
@click.option("--dialect", type=click.Choice(formats.DIALECTS, False), help="For sql: the database.  [default: sqlite]")
@click.option("--table", metavar="NAME", help="For sql: the table that the query reads.  [default: cases]")
@click.option("--keep", metavar="COLUMN", multiple=True, help="For sql: also return this column, such as an id.")
@click.option("--reasons", type=int, default=0, metavar="N", help="For sql: the N inputs that add most to a score.")
@output_options("the export")
def export(
    rules: Path,
    to: str,
    dialect: str | None,
    table: str | None,
    keep: tuple[str, ...],
    reasons: int,
    output: Path | None,
) -> None:
    """Write RULES in another format.

    sql, python, clips, pmml and dmn run elsewhere, and give the same answer, guess and rule as rulegen does.
    markdown and xlsx are decision tables to read.
    """
    is_named_as_rules = output is not None and output.suffix.lower() in (".rules", ".yaml", ".yml")
    if output and is_named_as_rules and to in ("rules", "yaml") and form_of(output) != to:
        raise OptionError(f"{output} would be loaded as {form_of(output)}, not as {to}. End its name in .{to}.")
    written = formats.export(load(rules), to, dialect=dialect, table=table, keep=keep, reasons=reasons)
    if isinstance(written, str):
        deliver(written, output)
    elif output is None:
        raise OptionError("a workbook cannot be shown as text. Name a file for it, as in: -o rules.xlsx")
    else:
        with atomic_file(output) as file:
            file.write(written)
    if to == "sql" and dialect is None:
        others = "|".join(formats.DIALECTS[1:])
        say(f"This query is for SQLite. For another database, add --dialect {others}.", err=True)
