"""What the commands that run cases share: reading `--set`, the state of the approval, and cautions."""

from collections.abc import Collection, Iterable

from rulegen.cli.output import say
from rulegen.engine import Result
from rulegen.engine.case.outliers import outlier_cautions
from rulegen.errors import OptionError, suggest
from rulegen.model import Rulebase
from rulegen.model.fits import outdated_risks
from rulegen.model.seals import is_approved


def split_pair(pair: str, names: Collection[str]) -> tuple[str, str | None]:
    """`NAME=VALUE`, where either may hold an equals sign itself. The value is None if there is no sign to split at."""
    if pair.strip() in names or "=" not in pair:
        return pair.strip(), None
    splits = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == "="]
    known = ((name, value) for typed, value in reversed(splits) for name in (typed, typed.strip()) if name in names)
    return next(known, (splits[0][0].strip(), splits[0][1]))


def parse_settings(settings: Iterable[str], rulebase: Rulebase) -> dict[str, object]:
    """The case that `--set` options give. `NAME=` leaves an input missing."""
    inputs, case = [each.name for each in rulebase.inputs], dict[str, object]()
    for setting in settings:
        name, value = split_pair(setting, inputs)
        if value is None:
            raise OptionError(f"--set {setting} gives no value. Write --set NAME=VALUE.")
        if name in rulebase.uses:
            raise OptionError(f"{name!r} is worked out by the rules, so it cannot be set. Set the inputs behind it.")
        if name not in inputs:
            raise OptionError(f"there is no input {name!r}. {suggest(name, inputs)}")
        if name in case:
            raise OptionError(f"{name!r} is set twice. Keep one of them.")
        case[name] = value if value.strip() else None
    return case


def say_outliers(result: Result) -> None:
    for caution in outlier_cautions(result):
        say(caution, err=True, fg="yellow")


def say_approval(rulebase: Rulebase) -> None:
    """Say who approved the rules, and warn of a void approval or a risk that is out of date."""
    for risk in outdated_risks(rulebase):
        outdated = f"{risk} is out of date: the rules were edited after it was fitted. Fit it again with rulegen refit."
        say(outdated, err=True, fg="yellow")
    if approval := rulebase.approval:
        if is_approved(rulebase):
            say(f"Approved by {approval.name} on {approval.date}.", err=True)
        else:
            void = f"The approval by {approval.name} on {approval.date} is void: the rules have changed since."
            say(void, err=True, fg="yellow")
