"""The user's own measures, from `--let` and from the lets of kept rules, which are offered to the learner as inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from rulegen.engine.table import TableEngine
from rulegen.errors import OptionError
from rulegen.evaluation.declaring import input_for
from rulegen.language import parse_let
from rulegen.learning.options import Options
from rulegen.model import Let, Name, Rulebase, kind_of
from rulegen.tables.table import listed_columns


def may_be_read(columns: Iterable[str], options: Options) -> set[str]:
    """The columns whose names occur in a `let`. They keep their types even if they are no inputs themselves."""
    return {column for column in columns if any(column in text for text in options.let.values())}


def unread_columns(options: Options) -> Sequence[str]:
    ignored = listed_columns(options.ignore, ())
    read = may_be_read(ignored, options)
    return [name for name in ignored if name not in read] if read else options.ignore


def calculations_of(frame: pl.DataFrame, kept: Rulebase, options: Options) -> Rulebase:
    """A rulebase with no rules: the lets that can be offered, and the inputs that they read."""
    undeclared = (column for column in frame if options.let and column.name not in kept.declared)
    scope = replace(kept, inputs=(*kept.inputs, *map(input_for, undeclared)))
    for name, text in options.let.items():
        scope = replace(scope, lets=(*scope.lets, _number_let(name, text, scope, options)))

    barred = dict.fromkeys([*options.increasing, *options.decreasing], "may only move the result one way")
    barred = {name: reason for name, reason in barred.items() if name in frame}
    barred |= {each.name: "the table lacks" for each in scope.inputs if each.name not in frame}
    outcome = [options.target, *listed_columns([options.time or ""], frame.columns), *kept.rules_for]
    barred |= dict.fromkeys(outcome, "is not known beforehand")
    for name in options.let:
        if read := min(scope.behind(name).intersection(barred), default=None):
            raise OptionError(f"--let {name} reads {read!r}, which {barred[read]}. Calculate it from other columns.")
    lets = tuple(let for let in scope.lets if scope.behind(let.name).isdisjoint(barred))
    numbers = {let.name for let in lets if scope.kinds[let.name] == "number"}
    for name in {*options.ignore, *options.increasing, *options.decreasing} - {*frame.columns, *numbers}:
        raise OptionError(f"the kept let {name!r} is not offered as an input, so no option can name it. Drop it.")
    used = scope.behind(*(let.name for let in lets))
    return Rulebase(inputs=tuple(each for each in scope.inputs if each.name in used), lets=lets, missing=())


def _number_let(name: str, text: str, scope: Rulebase, options: Options) -> Let:
    if name in scope.declared:
        raise OptionError(f"--let cannot define {name!r}, which the table or the kept rules have. Choose another name.")
    if name in options.informative_missing:
        raise OptionError(f"no rule can test whether {name!r} is missing. Name the columns that it reads instead.")
    let = parse_let(name, text, scope)
    if (kind := kind_of(let.expression, scope.kinds)) != "number":
        raise OptionError(f"--let {name} is a {kind}. Calculate a number, and its thresholds are learned.")
    return let


def offered(calculations: Rulebase) -> list[str]:
    return [let.name for let in calculations.lets if calculations.kinds[let.name] == "number"]


def with_calculated(frame: pl.DataFrame, calculations: Rulebase) -> pl.DataFrame:
    """The table with a column for each offered number, blank wherever the engine has none."""
    if not calculations.lets:
        return frame
    numbers = TableEngine(calculations).decide(frame).numbers
    return frame.with_columns(pl.Series(name, numbers(Name(name)), nan_to_null=True) for name in offered(calculations))
