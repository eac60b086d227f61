"""Reading an option's value, as Python would give it or as text in the command's own spelling."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import isfinite, nan
from numbers import Integral
from typing import Any

from rulegen.errors import OptionError, suggest


@dataclass(frozen=True)
class OptionReader:
    read: Callable[[str, Any], Any]  # from the option's flag and its value; reading twice changes nothing
    form: str = ""  # as --help shows it; a switch has none
    repeats: bool = False
    choices: tuple[str, ...] = ()

    @property
    def names_columns(self) -> bool:
        return self.form.partition("=")[0] == "COLUMN"


@dataclass(frozen=True)
class NumberRange:
    """The numbers that an option allows."""

    allows: Callable[[float], bool]
    remedy: str

    def read(self, what: str, amount: Any) -> float:
        try:
            number = float(amount[:-1]) / 100 if str(amount).endswith("%") else float(amount)
        except (TypeError, ValueError):
            number = nan
        if not (isfinite(number) and self.allows(number)):
            raise OptionError(f"{what} cannot be {amount}. Give {self.remedy}.")
        return number


POSITIVE = NumberRange(lambda number: number > 0, "a number above 0")
NOT_NEGATIVE = NumberRange(lambda number: number >= 0, "a number of 0 or more")
SHARE = NumberRange(lambda number: 0 < number <= 1, "a share above 0 and up to 1, such as 0.97")
CHANCE = NumberRange(lambda number: 0 < number < 1, "a share between 0 and 1, such as 0.1")
BETWEEN_1_AND_2 = NumberRange(lambda number: 1 < number < 2, "a number between 1 and 2, such as 1.5")


def label_text(value: object) -> str:
    """A class or category given in Python, as the rulebase spells it."""
    if isinstance(value, str):
        return value
    text = str(value)
    return text.lower() if text in ("True", "False") else text.removesuffix(".0")


def as_given(form: str) -> OptionReader:
    return OptionReader(lambda _flag, value: value, form)


def choice(*choices: str) -> OptionReader:
    def read(flag: str, value: Any) -> str:
        if value not in choices:
            raise OptionError(f"{flag} cannot be {value!r}. {suggest(str(value), choices)}")
        return str(value)

    return OptionReader(read, "|".join(choices), choices=choices)


def count(least: int) -> OptionReader:
    def read(flag: str, value: Any) -> int:
        is_whole = value.isdecimal() if isinstance(value, str) else isinstance(value, Integral)
        if not is_whole or int(value) < least:
            raise OptionError(f"{flag} cannot be {value}. Give a whole number of {least} or more.")
        return int(value)

    return OptionReader(read, "N")


def number(form: str, amounts: NumberRange) -> OptionReader:
    return OptionReader(amounts.read, form)


def numbers(form: str, amounts: NumberRange) -> OptionReader:
    """Commas part them only where the `form` shows that, since elsewhere 1,000 may be one number."""

    def read(flag: str, value: Any) -> tuple[float, ...]:
        parts = [part for each in _several(value) for part in (str(each).split(",") if "," in form else [each])]
        return tuple(amounts.read(flag, part) for part in parts)

    return OptionReader(read, form, repeats=True)


def named_numbers(form: str, amounts: NumberRange) -> OptionReader:
    def read(flag: str, value: Any) -> dict[str, float]:
        pairs = _pairs(flag, value, "NAME=NUMBER", lambda text: text.rpartition("="))
        return {name: amounts.read(f"{flag} of {name}", amount) for name, amount in pairs}

    return OptionReader(read, form, repeats=True)


def _orders(flag: str, value: Any) -> dict[str, tuple[str, ...]]:
    """A category may hold `=`, as `<=20` does, so the column's name ends at the first."""
    pairs = _pairs(flag, value, "COLUMN=LOW,MIDDLE,HIGH", lambda text: text.partition("="))
    return {
        name: tuple(map(str.strip, order.split(",")) if isinstance(order, str) else map(label_text, _several(order)))
        for name, order in pairs
    }


def _lets(flag: str, value: Any) -> dict[str, str]:
    pairs = _pairs(flag, value, "NAME=CALCULATION", lambda text: text.partition("="))
    return {name.strip("`"): str(text).strip() for name, text in pairs}


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _pairs(flag: str, value: Any, form: str, split: Callable[[str], tuple[str, str, str]]) -> list[tuple[str, Any]]:
    """From a mapping, whose keys may be pairs of classes, or from texts."""
    if isinstance(value, Mapping):
        return [(":".join(map(label_text, _several(key))), item) for key, item in value.items()]
    pairs = []
    for text in map(str, _several(value)):
        name, equals, item = split(text)
        if not (name and equals):
            raise OptionError(f"{flag} cannot be {text!r}. Write it as {form}.")
        pairs.append((name.strip(), item))
    return pairs


SWITCH = OptionReader(lambda _flag, value: bool(value))
LABEL = OptionReader(lambda _flag, value: label_text(value), "VALUE")
LABELS = OptionReader(lambda _flag, value: tuple(map(label_text, _several(value))), "VALUE", repeats=True)
COLUMN = OptionReader(lambda _flag, value: str(value), "COLUMN")
COLUMNS = OptionReader(lambda _flag, value: tuple(map(str, _several(value))), "COLUMN", repeats=True)
LETS = OptionReader(_lets, "NAME=CALCULATION", repeats=True)
ORDERS = OptionReader(_orders, "COLUMN=LOW,…,HIGH", repeats=True)
FOLLOW_UP = OptionReader(lambda _flag, value: ",".join(map(str, _several(value))), "COLUMN|START,END")
