"""Checking the names and values that a question about a rulebase is put in."""

import datetime
from collections.abc import Mapping

from rulegen.engine.facts import read_value
from rulegen.errors import DataError, OptionError, suggest
from rulegen.model import Input, Output, Rulebase, Value


def read_givens(rulebase: Rulebase, given: Mapping[str, object]) -> dict[str, Value | None]:
    """Valid values by name, with None for a missing one. Anything else is refused."""
    values = {}
    for name, raw in given.items():
        if not isinstance(declared := rulebase.declared.get(name), Input):
            raise DataError(
                f"there is no input {name!r}. {suggest(str(name), (each.name for each in rulebase.inputs))}"
            )
        reading = read_value(declared, raw)
        if reading.problem:
            raise DataError(reading.problem)
        values[name] = reading.value
    return values


def read_output(rulebase: Rulebase, name: str) -> Output:
    if not isinstance(declared := rulebase.declared.get(name), Output):
        raise OptionError(f"there is no output {name!r}. {suggest(name, rulebase.rules_for)}")
    return declared


def read_conclusion(rulebase: Rulebase, output: str, raw: object) -> Value:
    declared = read_output(rulebase, output)
    if (value := read_value(Input(output, declared.kind, declared.categories), raw).value) is None:
        remedy = suggest(str(raw), declared.categories) if declared.categories else "Give a number."
        raise OptionError(f"{output} cannot be {raw!r}. {remedy}")
    return value


def plain(case: Mapping[str, Value | None]) -> dict[str, float | str | None]:
    """A case that JSON can hold."""
    return {name: value.isoformat() if isinstance(value, datetime.date) else value for name, value in case.items()}
