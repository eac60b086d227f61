"""`rulegen causes`"""

from pathlib import Path

import click

from rulegen.cli.cases import parse_settings, split_pair
from rulegen.cli.options import effort_option, rules_argument, set_option
from rulegen.cli.output import progress, say, say_json
from rulegen.engine.case.wording import bounds_shown
from rulegen.errors import OptionError
from rulegen.explain import causes as abduction
from rulegen.model.text import name_text, number_text, value_text


@click.command()
@rules_argument
@click.argument("conclusion", metavar="OUTPUT=VALUE")
@set_option
@click.option("--limit", type=click.IntRange(1), default=10, metavar="N", help="Show at most N causes, not 10.")
@effort_option
@click.option("--json", "as_json", is_flag=True, help="Print the causes as JSON, each with an example.")
def causes(rules: Path, conclusion: str, settings: tuple[str, ...], limit: int, effort: int, as_json: bool) -> None:
    """List the smallest sets of facts that would lead to a conclusion."""
    from rulegen.language import load

    rulebase = load(rules)
    output, value = split_pair(conclusion, rulebase.rules_for)
    if value is None:
        raise OptionError(f"{conclusion} names no conclusion. Write OUTPUT=VALUE.")
    given = parse_settings(settings, rulebase)
    with progress("Looking for causes"):
        found = abduction.causes(rulebase, output, value, given, limit=limit, effort=effort)
    if as_json:
        say_json(found.to_dict())
    else:
        verb = "has" if rulebase.kinds[found.output] == "set" else "="
        goal = f"{name_text(found.output)} {verb} {value_text(found.value)}"
        _say_causes(found, goal, " with the values given" if given else "")


def _say_causes(found: abduction.Causes, conclusion: str, proviso: str) -> None:
    if not found:
        say(f"No {'case leads' if found.complete else 'cause was found that leads'} to {conclusion}{proviso}.")
    elif not found.shortest[0].conditions:
        say(f"{conclusion} follows{proviso}, whatever the other inputs are.")
    else:
        for name, (low, high) in found.totals.items():
            say(f"{conclusion} needs {name_text(name)} to be {bounds_shown(low, high, number_text)}.")
        say(f"{conclusion} follows{proviso} from {'any one of these' if len(found) > 1 else 'this'}:", bold=True)
        for number, cause in enumerate(found, 1):
            say(f"{number:>3}. {cause}")
    if not found.complete:
        remedy = "Narrow it with --set, or raise --effort."
        say(f"The search was cut short, so there may be other causes, or shorter ones. {remedy}", fg="yellow")
    elif found.more:
        say("There are more, none shorter. A higher --limit shows them.")
