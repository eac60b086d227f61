"""The options of every command that scores a rulebase on cases."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

OPTIONS: dict[str, dict[str, Any]] = {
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


def scoring_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass them to the command as `scoring`, a dict of the keywords of `rulegen.evaluate`."""

    @wraps(command)
    def with_scoring(**named: Any) -> Any:
        scoring = {name: named.pop(name) for name in OPTIONS}
        return command(scoring=scoring, **named)

    for name, settings in reversed(OPTIONS.items()):
        with_scoring = click.option(f"--{name.replace('_', '-')}", **settings)(with_scoring)
    return with_scoring
