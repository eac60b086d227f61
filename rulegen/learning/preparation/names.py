"""The columns that options name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rulegen.errors import OptionError, suggest
from rulegen.learning.options import Options, flag
from rulegen.learning.options.declaration import EVERY_COLUMN, declarations
from rulegen.tables.table import listed_columns
from rulegen.values.spelling import folded


def with_table_names(options: Options, columns: list[str], lets: Sequence[str] = ()) -> Options:
    """The options, with each column spelled as in the table. Letter case may differ, where only one column fits."""

    def found(name: str, option: str) -> str:
        fitting = [name] if name in columns else [each for each in columns if folded(each) == folded(str(name))]
        if len(fitting) != 1:
            raise OptionError(f"the table has no column {name!r} for {flag(option)}. {suggest(str(name), columns)}")
        return fitting[0]

    target = found(options.target, "target")
    columns = list(dict.fromkeys([*columns, *lets, *options.let]))

    def an_input(name: str, option: str) -> str:
        if (name, option) == (EVERY_COLUMN, "informative_missing"):
            return name
        if (column := found(name, option)) == target and option != "ordered":
            raise OptionError(f"{name!r} is the target, so it cannot be named in {flag(option)} too. Name an input.")
        return column

    respelled: dict[str, Any] = {}
    for option, declaration in declarations().items():
        value = getattr(options, option)
        if not value or not declaration.reader.names_columns:
            continue
        if isinstance(value, str):
            respelled[option] = an_input(value, option)
        elif isinstance(value, Mapping):
            respelled[option] = {an_input(name, option): item for name, item in value.items()}
        else:
            respelled[option] = [an_input(name, option) for name in listed_columns(value, columns)]
    return replace(options, target=target, **respelled)
