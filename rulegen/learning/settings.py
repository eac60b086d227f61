"""The learner's options, each named as on the command line, and the checks that need no data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from math import isfinite
from numbers import Integral
from typing import Any

from rulegen.errors import OptionError, suggest
from rulegen.files import StrPath
from rulegen.model import Rulebase

CHOICES = {
    "method": ("tuned", "id3", "c45", "cart"),
    "task": ("classification", "regression"),
    "loss": ("squared", "absolute"),
    "criterion": ("entropy", "gain-ratio", "gini", "pure", "majority"),
    "simplify": ("none", "exact", "fisher", "pessimistic"),
}
LEAST = {"max_rules": 1, "max_conditions": 1, "max_depth": 1, "min_leaf": 1, "folds": 0}
MOST_FOLDS = 100


@dataclass(frozen=True, kw_only=True)
class Settings:
    task: str | None = None
    loss: str | None = None
    max_rules: int | None = None
    max_conditions: int | None = None

    sensitivity: Mapping[str, float] = field(default_factory=dict)
    error_cost: Mapping[str, float] = field(default_factory=dict)  # by "TRUTH", or by "TRUTH:GUESS"
    balance: bool = False
    weight: str | None = None
    test_cost: Mapping[str, float] = field(default_factory=dict)

    ignore: tuple[str, ...] = ()
    ordered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    group: str | None = None
    informative_missing: tuple[str, ...] = ()
    keep: StrPath | Rulebase | None = None

    method: str = "tuned"
    criterion: str | None = None
    simplify: str | None = None
    prune: bool = True
    max_depth: int | None = None
    min_leaf: int | None = None
    first: str | None = None

    folds: int = 0
    sizes: bool = False

    @property
    def selects(self) -> bool:
        """Whether rules are selected from many trees, and not simply read off one."""
        return self.method == "tuned" and self.simplify is None


def settings_from(options: Mapping[str, Any]) -> Settings:
    """Take each option as Python would give it, or as text in the command's own spelling."""
    names = [each.name for each in fields(Settings)]
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in names:
            raise OptionError(f"there is no option {name!r}. {suggest(name, names)}")
        if name in ("sensitivity", "error_cost", "test_cost"):
            given[name] = {key: _number(name, key, amount) for key, amount in _pairs(name, value, "NAME=NUMBER")}
        elif name == "ordered":
            given[name] = {key: _order(order) for key, order in _pairs(name, value, "COLUMN=LOW,MIDDLE,HIGH")}
        elif name in ("ignore", "informative_missing"):
            given[name] = tuple(map(str, _several(value)))
        elif name in CHOICES and value not in CHOICES[name]:
            raise OptionError(f"{flag(name)} cannot be {value!r}. {suggest(str(value), CHOICES[name])}")
        elif name in LEAST and not (isinstance(value, Integral) and int(value) >= LEAST[name]):
            raise OptionError(f"{flag(name)} cannot be {value!r}. Give a whole number of {LEAST[name]} or more.")
    settings = Settings(**given)
    _refuse_contradictions(settings)
    return settings


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def label_text(value: object) -> str:
    """A class or category given in Python, as the rulebase spells it."""
    if isinstance(value, str):
        return value
    text = str(value)
    return text.lower() if text in ("True", "False") else text.removesuffix(".0")


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _pairs(name: str, value: Any, form: str) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return [(":".join(map(label_text, _several(key))), item) for key, item in value.items()]
    pairs = [str(text).rpartition("=") for text in _several(value)]
    for key, _, item in pairs:
        if not key:
            raise OptionError(f"{flag(name)} cannot be {item!r}. Write it as {form}.")
    return [(key.strip(), item) for key, _, item in pairs]


def _number(name: str, key: str, amount: Any) -> float:
    try:
        number = float(amount)
    except (TypeError, ValueError):
        number = float("nan")
    if name == "sensitivity" and not 0 < number <= 1:
        raise OptionError(f"--sensitivity of {key} cannot be {amount}. Give a share above 0 and up to 1, such as 0.97.")
    if not isfinite(number) or number < 0 or (name == "error_cost" and number == 0):
        least = "above 0" if name == "error_cost" else "of 0 or more"
        raise OptionError(f"{flag(name)} of {key} cannot be {amount}. Give a number {least}.")
    return number


def _order(order: Any) -> tuple[str, ...]:
    return tuple(map(str.strip, order.split(",")) if isinstance(order, str) else map(label_text, _several(order)))


def _refuse_contradictions(settings: Settings) -> None:
    if len(settings.sensitivity) > 1:
        raise OptionError("--sensitivity can be asked of one class only. For several, use --error-cost.")
    if settings.sensitivity and (settings.error_cost or settings.balance):
        raise OptionError("--sensitivity sets the costs of errors itself. Leave out --error-cost and --balance.")
    if settings.folds == 1 or settings.folds > MOST_FOLDS:
        raise OptionError(f"--folds cannot be {settings.folds}. Give 2 to {MOST_FOLDS}, or 0 for no validation.")
    if not settings.selects and (settings.max_rules or settings.max_conditions or settings.sizes):
        raise OptionError(
            "--max-rules, --max-conditions and --sizes need the default learner, which selects among rules. "
            "Leave out --method and --simplify, or limit the tree with --max-depth or --min-leaf."
        )
    if not settings.prune and settings.method == "tuned":
        raise OptionError("--no-prune applies to the classical methods. Add --method c45 or --method cart.")
    roles = {"--weight": settings.weight, "--group": settings.group}
    used = {*settings.ordered, *settings.informative_missing, *settings.test_cost, settings.first}
    for role, name in [*roles.items(), *(("--ignore", name) for name in settings.ignore)]:
        if name is not None and name in used:
            raise OptionError(f"{role} keeps {name!r} out of the rules, but another option tests it. Drop one of them.")
