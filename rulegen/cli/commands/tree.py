"""`rulegen tree`"""

from pathlib import Path
from typing import Any

import click

from rulegen.cli.commands.learn import learning_options
from rulegen.cli.options import read_options
from rulegen.cli.output import deliver, output_options, progress, say
from rulegen.errors import OptionError
from rulegen.learning.options.declaration import TREE
from rulegen.tables import ReadOptions

FORMS = {"": "text", ".txt": "text", ".svg": "svg", ".dot": "dot", ".gv": "dot"}


@click.command()
@learning_options(TREE)
@output_options("the tree (.txt, .svg or .dot)")
@click.option("--to", type=click.Choice(["text", "svg", "dot"]), help="The format, if not that of the file's name.")
@click.option("--work", is_flag=True, help="Show every candidate test at each node, with its counts and its score.")
@click.option("--regions", nargs=2, metavar="X Y", help="Draw the regions of a tree on two columns, over the points.")
@click.option("--curve", is_flag=True, help="Show training and held-out loss against the size of the tree.")
@click.option("--show-depth", type=click.IntRange(1), metavar="N", help="How deep to show a large tree.")
@read_options
def tree(
    data: str,
    target: str,
    output: Path | None,
    to: str | None,
    work: bool,
    regions: tuple[str, str] | None,
    curve: bool,
    show_depth: int | None,
    reading: ReadOptions,
    **options: Any,
) -> None:
    """Show the tree, and the work behind each split.

    For the default learner this is its first tree, grown on all the rows.
    """
    form = to or FORMS.get(output.suffix.lower() if output else "")
    if form is None:
        raise OptionError(f"{output} is no format that a tree is written in. End the name with .txt, .svg or .dot.")
    if work + curve + bool(regions) > 1:
        raise OptionError("--work, --regions and --curve each make a view of their own. Ask for one at a time.")
    if (work and form != "text") or ((regions or curve) and form == "dot"):
        raise OptionError(f"that view cannot be written as {form}. --work is text; the others are text or SVG.")
    from rulegen.plots import trees

    with progress("Growing the tree"):
        grown = trees.tree(data, target, **vars(reading), **options)
        if regions or curve:
            picture = grown.regions(*regions) if regions else grown.curve()
            shown = picture.svg() if form == "svg" else picture.text()
        else:
            shown = getattr(grown, form)(show_depth) + (grown.work(show_depth) if work else "")
    for note in (*(f"Left out: {name}, which {why}." for name, why in grown.job.left_out.items()), *grown.job.notes):
        say(note, err=True)
    deliver(shown, output)
