"""An expert's rules, which stay as written at the top while the rest is learned round them."""

from dataclasses import replace

import polars as pl

from rulegen.batch import TableEngine
from rulegen.errors import OptionError, suggest
from rulegen.files import StrPath
from rulegen.learning.kernels import Array
from rulegen.model import Input, Output, Rulebase, count_conditions


def kept_rulebase(keep: StrPath | Rulebase | None, target: str) -> Rulebase:
    """Without the target's `otherwise`, whose place the learned rules take, and without any sign-off."""
    if keep is None:
        return Rulebase()
    if not isinstance(keep, Rulebase):
        from rulegen.language import load

        keep = load(keep)
    if target not in keep.rules_for:
        raise OptionError(f"the rules to keep have no output {target!r}. {suggest(target, keep.rules_for)}")
    rules = tuple(rule for rule in keep.rules if not (rule.is_otherwise and rule.output == target))
    return replace(keep, rules=rules, approval=None, origin=None)


def size_of(kept: Rulebase, target: str) -> tuple[int, int]:
    rules = kept.rules_for.get(target, ())
    return len(rules), sum(count_conditions(*rule.conditions) for rule in rules)


def in_declared_spelling(frame: pl.DataFrame, kept: Rulebase) -> pl.DataFrame:
    """Categories match regardless of case, so the table's `Yes` is the expert's `yes`."""
    for name, declared in kept.declared.items():
        if isinstance(declared, Input | Output) and declared.categories and frame.schema.get(name) == pl.String:
            spelling = {category.strip().casefold(): category for category in declared.categories}
            unlisted = set(frame[name].drop_nulls().unique()) - set(declared.categories)
            changes = {cell: spelling.get(cell.strip().casefold(), cell) for cell in unlisted}
            frame = frame.with_columns(pl.col(name).replace(changes)) if changes else frame
    return frame


def undecided_rows(kept: Rulebase, frame: pl.DataFrame, target: str) -> Array:
    return TableEngine(kept).decide(frame)[target].rule_index < 0
