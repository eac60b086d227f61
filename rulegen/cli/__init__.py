"""The `rulegen` command: the only place that prints or exits."""

import atexit
import gc
import io
import keyword
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from rulegen.errors import RulegenError

# Each is a function in the module of the same name, in `commands`.
COMMANDS = (
    "gather",
    "learn",
    "tree",
    "run",
    "consult",
    "causes",
    "evaluate",
    "check",
    "fmt",
    "review",
    "diff",
    "export",
    "import",
    "serve",
    "monitor",
    "refit",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"rulegen.cli.commands.{name}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, words)
        return name, command, words

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RulegenError as error:
            raise click.ClickException(str(error)) from error
        except click.UsageError as error:
            if error.ctx and error.message.startswith("Got unexpected extra argument"):
                raise click.UsageError(f"{error.message}. {_one_value(error.ctx.command)}", error.ctx) from error
            raise


def _refuse_repeats(command: click.Command, words: list[str]) -> None:
    """Click would keep only the last of two values, where `--event late --event lost` seems to name both."""
    parser = command.make_parser(click.Context(command, resilient_parsing=True))
    _, _, given = parser.parse_args(list(words))
    for option in given:
        if isinstance(option, click.Option) and given.count(option) > 1 and not (option.multiple or option.is_flag):
            raise click.UsageError(f"{max(option.opts, key=len)} takes one value, and was given several. Give it once.")


def _one_value(command: click.Command) -> str:
    advice = "Put a name that has spaces in quotes, and repeat an option for each further value."
    takes_columns = any(parameter.name == "ignore" for parameter in command.params)
    return advice + ' Columns can be joined with commas, as in --ignore "sex,heart rate".' * takes_columns


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rulegen")
def main() -> None:
    """Learn short IF-THEN rulebases from a table of cases, review them and run them."""


def command() -> None:
    """Run the installed command. Garbage is seldom collected, as that would take a fifth of a short run."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _unwind_when_stopped()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main(prog_name="rulegen")
    except OSError as error:  # files report their own, which leaves standard output and the like
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail again on what is left, as it exits
        failed = f"use {error.filename}" if error.filename else "write the output"
        sys.exit(f"Error: cannot {failed}: {error.strerror or error}.")


def _unwind_when_stopped() -> None:
    """Make a request to stop remove scratch files, as Ctrl+C does. One that is ignored, as under nohup, stays so."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _frame: sys.exit(128 + received))
