"""`rulegen gather`"""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulegen.cli.options import read_options
from rulegen.cli.output import Command, output_options, progress, say, say_table
from rulegen.errors import OptionError
from rulegen.files import new_file
from rulegen.model.text import plural
from rulegen.tables import ReadOptions

if TYPE_CHECKING:
    from rulegen.gathering.cases import Gathered


def _columns(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, multiple=True, metavar="COLUMN", help=help)


@click.command()
@click.argument("data", nargs=-1, required=True)
@_columns("--per", "The column that tells the cases apart. Give several if a case needs them all.")
@_columns("--when", "Each record's date, time, number or visit. Give several if the tables differ.")
@click.option("--from", "from_", metavar="COLUMN", help="The index time, or a number. Else the case's first record.")
@click.option("--within", metavar="SPAN", help="How far the window runs after it: 24h, 30d, 1y, all, or a visit.")
@click.option("--before", metavar="SPAN", help="How far it runs before. With neither, all up to the index time counts.")
@click.option("--take", multiple=True, help="Any of first, last, min, max, mean, sum, count and change. Else last.")
@_columns("--names", "The column that names each record's measure.")
@_columns("--values", "The column of that measure's value.")
@_columns("--events", "A column of events, such as diagnoses, to become ticked boxes.")
@click.option("--target", metavar="COLUMN", help="The outcome, which is carried over whenever it was recorded.")
@_columns("--time", "The length of follow-up, or the date of its end. It is counted anew from the window's end.")
@_columns("--ignore", "A column or a measure to leave out.")
@click.option("--save-recipe", metavar="FILE", help="Write how the records were gathered, for --recipe.")
@click.option("--recipe", type=click.Path(path_type=Path), help="Gather later records in the same way.")
@output_options("the cases (.csv, .xlsx, .parquet or .jsonl)")
@read_options
def gather(
    data: tuple[str, ...], output: Path | None, save_recipe: str | None, reading: ReadOptions, **options: Any
) -> None:
    """Make a row for each case from tables with a row for each record.

    The first of DATA names the cases, and the others are joined to it. No input comes from after the window.
    Repeat --sheet, --table or --query to read several. The summary goes to standard error.
    """
    from rulegen.gathering.cases import gather as gather_cases
    from rulegen.tables import Table, write_batches

    if save_recipe and Path(save_recipe).resolve() in {Path(name).resolve() for name in (*data, output or "")}:
        raise OptionError(f"the recipe would replace {save_recipe}. Choose another name.")
    with new_file("" if click.get_current_context().params["force"] else save_recipe or ""):
        with progress("Gathering the records"):
            found = gather_cases(*data, **options, **vars(reading))
            is_typed = output is not None and output.suffix.lower() in (".parquet", ".pq")  # where text is no number
            write_batches([Table(found.frame, found.frame) if is_typed else found], output)
        if save_recipe:
            found.recipe.save(save_recipe)
    _say_summary(found, output)


for _option in gather.params:
    _option.multiple |= _option.name in ("sheet", "table", "query")


def _say_summary(found: "Gathered", output: Path | None) -> None:
    frame = found.frame
    say(f"Gathered {plural(frame.height, 'case')}, with {plural(frame.width, 'column')}\n", err=True, bold=True)
    headings = ["Table", "Records", "Of no case", "With no time", "In the window", "Cases with none"]
    counts = [[*vars(each).values()] for each in found.tables]
    say_table(headings, ([name, *("" if n is None else f"{n:,}" for n in rest)] for name, *rest in counts), err=True)
    say(err=True)
    blanks = ([each.name, found.units.get(each.name, ""), _share(each.null_count(), frame.height)] for each in frame)
    say_table(["Column", "Unit", "Blank"], blanks, left=2, err=True)
    say(err=True)
    for note in found.notes:
        say(note, err=True)
    if output and "target" in found.outcome:
        options = (word for role, name in found.outcome.items() for word in (f"--{role}", name))
        say(f"Next: {shlex.join(['rulegen', 'learn', str(output), *options])}", err=True)


def _share(count: int, of: int) -> str:
    """A percentage that is 0% or 100% only if it is so exactly."""
    return f"{count / of:.0%}" if count in (0, of) else f"{min(max(count / of, 0.001), 0.999):.1%}"
