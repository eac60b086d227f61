"""What every command needs to show or write its result."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rulegen.files import write_text

if TYPE_CHECKING:
    from rich.console import Console

Command = TypeVar("Command", bound=Callable[..., Any])
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def output_options(what: str) -> Callable[[Command], Command]:
    """Add `-o FILE` and `--force`."""
    output = click.option("-o", "--output", type=click.Path(path_type=Path, dir_okay=False), help=f"Write {what} here.")
    force = click.option("--force", is_flag=True, help="Replace the file if it exists.")
    return lambda command: output(force(command))


def deliver(text: str, output: Path | None) -> None:
    """Write a document to its file, or else to standard output, as UTF-8 either way."""
    if output is None:
        click.echo(text.encode(), nl=False)
    else:
        write_text(output, text)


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
