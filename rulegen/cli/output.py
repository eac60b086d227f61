"""What every command needs to show or write its result."""

import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import click

from rulegen.errors import OptionError
from rulegen.files import new_file, write_text

if TYPE_CHECKING:
    from rich.console import Console

    from rulegen.report.parts import Figure, FigureTable, Part

Command = Callable[..., Any]
SQLITE_URL = re.compile(r"sqlite[\w+]*:///(?:file:)?([^?]*)")
COLOURS = {"plain": None, "caution": "yellow", "removed": "red", "added": "green"}
MOST_WITH_INTERVALS = 6  # columns of a table, beyond which a terminal has no room for the intervals
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def output_options(what: str) -> Callable[[Command], Command]:
    """Add `-o FILE` and `--force`, and guard the file. The command gets `output`, and writes it through `files.py`."""
    output = click.option("-o", "--output", type=click.Path(path_type=Path, dir_okay=False), help=f"Write {what} here.")
    force = click.option("--force", is_flag=True, help="Replace the file if it exists.")

    def guarded(command: Command) -> Command:
        @wraps(command)
        def run(*, output: Path | None, force: bool, **others: Any) -> Any:
            _refuse_own_input(output)
            with nullcontext() if force or output is None else new_file(output):
                return command(output=output, **others)

        return output(force(run))

    return guarded


def _refuse_own_input(output: Path | None) -> None:
    """Refuse to write over a file that the command reads, whatever link, spelling or redirection leads to it."""
    written = _identity(output or sys.stdout)
    for source in _sources(click.get_current_context()):
        if written and written == _identity(source):
            raise OptionError(
                f"the result would replace {output or 'a file'}, which it is made from. Choose another name."
            )


def _sources(context: click.Context) -> Iterator[Any]:
    """The files that a command reads: its arguments, and the options that are paths."""
    for parameter in context.command.params:
        is_file = isinstance(parameter, click.Argument) or isinstance(parameter.type, click.Path)
        if is_file and parameter.name != "output" and (given := context.params.get(str(parameter.name))):
            for source in given if isinstance(given, tuple) else [given]:
                database = SQLITE_URL.match(str(source))
                yield unquote(database[1]) if database else source
    yield sys.stdin


def _identity(file: Any) -> tuple[int, int] | None:
    """The device and number of an ordinary file, given by name or open."""
    try:
        found = os.stat(file if isinstance(file, str | Path) else file.fileno())  # noqa: PTH116
    except (OSError, ValueError, AttributeError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def deliver(text: str, output: Path | None) -> None:
    """Write a document to its file, or else to standard output, as UTF-8 either way."""
    if output is None:
        click.echo(text.encode(), nl=False)
    else:
        write_text(output, text)


def say_json(data: object) -> None:
    deliver(json.dumps(data, indent=2, default=str) + "\n", None)


def inert(text: str) -> str:
    """Users' text with the characters that a terminal would obey spelled out."""
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.secho(inert(text), err=err, **style)


def console(*, err: bool = False) -> "Console":
    from rich.console import Console

    shown = Console(stderr=err, markup=False, highlight=False, emoji=False)
    if not shown.is_terminal:
        shown.width = 200  # a log or a pipe has no edge to wrap at
    return shown


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1, err: bool = False) -> None:
    """A table whose first `left` columns are text and whose others are figures."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(inert(heading), justify="left" if position < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(inert(str(cell)) for cell in row))
    console(err=err).print(table)


def say_report(parts: "Iterable[Part]", *, err: bool = False) -> None:
    """Draw a report. A terminal has no pictures."""
    from rulegen.report.parts import Figure, FigureTable, Heading, Note

    indent = ""
    for place, part in enumerate(parts):
        gap = "\n" * bool(place)
        match part:
            case Heading():
                say(gap + part.text, err=err, bold=True, fg=COLOURS[part.tone])
                indent = "  "
            case Figure():
                say(f"{indent}{part.name + ':':<24} {_figure_line(part)}", err=err)
            case Note():
                label = f"{part.label + ':':<24} " if part.label else ""
                say(indent + label + part.text, err=err, fg=COLOURS[part.tone])
            case FigureTable():
                say(gap + part.title if part.title else "", err=err)
                say_table(part.headings, _table_cells(part), left=part.left, err=err)


def _figure_line(figure: "Figure") -> str:
    text = ", ".join(filter(None, (str(figure), figure.count_text)))
    if figure.of_answers:
        text += f" with guesses; {figure.of_answers} among the answers"
    return f"{text}; {figure.remark}" if figure.remark else text


def _table_cells(table: "FigureTable") -> Iterator[list[str]]:
    def text(cell: "str | int | Figure") -> str:
        if isinstance(cell, str | int):
            return cell if isinstance(cell, str) else f"{cell:,}"
        return str(cell) if len(table.headings) <= MOST_WITH_INTERVALS else cell.value_text

    return (list(map(text, row)) for row in table.rows)


@contextmanager
def progress(first: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner on a terminal, and yield a function that changes its words."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    with console(err=True).status("") as status:
        from rich.text import Text

        status.update(Text(inert(first)))
        yield lambda words: status.update(Text(inert(words)))
