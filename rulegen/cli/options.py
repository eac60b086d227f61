"""The arguments and options that several commands share."""

from collections.abc import Collection
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from rulegen.cli.output import Command

SCORING_OPTIONS: dict[str, dict[str, Any]] = {
    "outcome": {"metavar": "COLUMN=VALUE", "help": "Hold each score against this event, such as died=yes."},
    "time": {"metavar": "COLUMN", "help": "The follow-up time, or two columns of dates as START,END."},
    "time_unit": {"metavar": "UNIT", "help": "The follow-up's unit, such as months, if the table does not give it."},
    "entry": {"metavar": "COLUMN", "help": "The time from which each row was at risk."},
    "censored": {"metavar": "VALUE", "multiple": True, "help": "A further value of the outcome that means no event."},
    "competing": {"metavar": "COLUMN[=VALUE]", "help": "A column that flags a competing event."},
    "horizon": {"metavar": "TIME", "type": float, "help": "The time by which risks are observed."},
    "weight": {"metavar": "COLUMN", "help": "Weigh each row by this column."},
    "counts": {"metavar": "COLUMN", "help": "A column of how many identical cases each row stands for."},
    "group": {"metavar": "COLUMN", "help": "A column that tells whose row it is, where one has several."},
}
rules_argument = click.argument("rules", type=click.Path(path_type=Path))
effort_option = click.option(
    "--effort", type=click.IntRange(1, 1000), default=1, metavar="N", help="Search up to N times as long."
)
set_option = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="The value of an input. Repeat for more."
)
reasons_option = click.option(
    "--reasons", type=int, default=0, metavar="N", help="Also give the N inputs that add most to a score."
)


def _types(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(
            f"{malformed[0]!r} has no type. Write COLUMN=number, category, date, time, text or set."
        )
    return {name: kind for name, _, kind in (pair.rpartition("=") for pair in pairs)}


READ_OPTIONS = (
    click.option(
        "--missing",
        multiple=True,
        metavar="MARKER",
        callback=lambda _context, _option, markers: markers or None,
        help="A cell that means missing, in place of NA, NULL, ? and the like. Repeat for more; '' for blanks only. "
        "COLUMN=MARKER adds one for that column alone.",
    ),
    click.option(
        "--type",
        "types",
        multiple=True,
        metavar="COLUMN=TYPE",
        callback=_types,
        help="Read a column as a number, category, date, time, text or set (of ticked boxes), "
        "and keep it even if it looks like an identifier.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option("--table", metavar="NAME", help="The table to read, where DATA is a database."),
    click.option("--query", metavar="SQL", help="The query to read, where DATA is a database."),
    click.option(
        "--header", type=click.IntRange(1), metavar="ROW", help="The row of column names, if it is not found."
    ),
    click.option("--encoding", metavar="NAME", help="The encoding, if not UTF-8, UTF-16 or Windows-1252."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, if a file leaves doubt."),
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="Day or month first, if a file leaves doubt."),
)


def read_options(command: Command) -> Command:
    """Add the options, and pass them to the command as `reading: ReadOptions`."""

    @wraps(command)
    def with_reading(**named: Any) -> Any:
        from rulegen.tables.table import ReadOptions

        reading = ReadOptions(**{field.name: named.pop(field.name) for field in fields(ReadOptions)})
        return command(reading=reading, **named)

    for option in reversed(READ_OPTIONS):
        with_reading = option(with_reading)
    return with_reading


def scoring_options(command: Command, without: Collection[str] = ()) -> Command:
    """Add the options, and pass them to the command as `scoring`, a dict of the keywords of `rulegen.evaluate`."""
    names = [name for name in SCORING_OPTIONS if name not in without]

    @wraps(command)
    def with_scoring(**named: Any) -> Any:
        scoring = {name: named.pop(name) for name in names}
        return command(scoring=scoring, **named)

    for name in reversed(names):
        with_scoring = click.option(f"--{name.replace('_', '-')}", **SCORING_OPTIONS[name])(with_scoring)
    return with_scoring
