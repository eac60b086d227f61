"""The `rulegen` command: the only place that prints or exits."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from rulegen.errors import RulegenError

# Each is a function in the module of the same name, imported only when it is called for.
COMMANDS = ("learn", "tree", "run", "consult", "causes", "evaluate", "check", "fmt", "review", "diff", "export")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"rulegen.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RulegenError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rulegen")
def main() -> None:
    """Learn short IF-THEN rulebases from a table of cases, review them and run them."""


def command() -> None:
    """The installed command. Looking for garbage among the libraries' objects would take a fifth of a short run."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="rulegen")
