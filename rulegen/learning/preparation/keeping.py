"""An expert's rules, which stay as written at the top while the rest is learned round them."""

from dataclasses import replace
from math import inf

import numpy as np
import polars as pl

from rulegen.engine.table import TableEngine
from rulegen.errors import DataError, OptionError, suggest
from rulegen.learning.data.learned import Limits
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.cuts import CUT_OPTIONS, is_cut
from rulegen.learning.objectives.risk import outputs_of_risk
from rulegen.learning.options import Options
from rulegen.model import Input, Let, Output, Rule, Rulebase, as_written, count_conditions, names_in, names_read
from rulegen.model.text import set_text
from rulegen.outcomes.declared import sum_behind
from rulegen.values.reading import read_value
from rulegen.values.spelling import folded


def kept_rulebase(options: Options) -> Rulebase:
    """The rules to keep, without any approval, and without the target's `otherwise`, which is learned anew."""
    kept = options.keep
    if kept is None:
        return Rulebase()
    if not isinstance(kept, Rulebase):
        from rulegen.language import load

        kept = load(kept)
    outputs = {name for name in kept.rules_for if folded(name) == folded(options.target)}
    outputs |= set(outputs_of_risk(kept, options.target))
    if not outputs:
        raise OptionError(
            f"the rules to keep have no output {options.target!r}, nor {options.target + '_score'!r}. "
            f"{suggest(options.target, kept.rules_for)}"
        )
    moves_cut = any(getattr(options, name) for name in CUT_OPTIONS)

    risks = {each.name for each in kept.outputs if each.risk}

    def gives_way(rule: Rule) -> bool:
        is_of_the_total = sum_behind(kept, rule.output) and rule.output in risks  # whose points are about to change
        return rule.output in outputs and (
            rule.is_otherwise or bool(is_of_the_total) or bool(moves_cut and is_cut(rule))
        )

    rules = tuple(rule for rule in kept.rules if not gives_way(rule))
    return replace(kept, rules=rules, approval=None, origin=None)


def size_of(rulebase: Rulebase, target: str) -> tuple[int, int]:
    """The rules for a target, and their conditions and terms. An `otherwise`, a base and a cut do not count."""
    for_risk = outputs_of_risk(rulebase, target)
    outputs = {target, *for_risk}
    rules = [written[0] for written in as_written(rule for rule in rulebase.rules if rule.output in outputs)]
    sizes = [
        count_conditions(*rule.conditions) + (0 if rule.sign == "=" else len(names_in(rule.conclusion)))
        for rule in rules
        if not (for_risk and is_cut(rule))
    ]
    return sum(map(bool, sizes)), sum(sizes)


def inputs_of(rulebase: Rulebase) -> list[str]:
    """The inputs and calculations that its rules name, in the order of their first use."""
    return [name for name in names_read(*rulebase.rules) if not isinstance(rulebase.declared[name], Output)]


def limits_after(kept: Rulebase, options: Options) -> Limits:
    """What the user's limits leave for the learned rules."""

    def left(what: str, most: int | None, size: int) -> float:
        if most is not None and size > most:
            raise OptionError(f"--keep brings {size} {what}, more than --max-{what} {most}. Raise the limit.")
        return (most or inf) - size

    rules, conditions = size_of(kept, options.target)
    return Limits(
        rules=left("rules", options.max_rules, rules),
        conditions=left("conditions", options.max_conditions, conditions),
        inputs=left("inputs", options.max_inputs, len(inputs_of(kept))),
        min_cases=options.min_cases or 0,
        depth=options.max_depth or inf,
    )


def input_costs(options: Options, kept: Rulebase) -> dict[str, float]:
    return {each.name: each.cost for each in kept.inputs if each.cost is not None} | dict(options.test_cost)


def reconciled(frame: pl.DataFrame, kept: Rulebase, target: str) -> tuple[pl.DataFrame, Rulebase, list[str]]:
    """The table in the expert's terms, the expert's declarations with the categories that it adds, and notes."""
    declared = dict(kept.declared)
    notes = []
    for name, each in kept.declared.items():
        if isinstance(each, Let) or name not in frame.columns or (isinstance(each, Output) and name != target):
            continue
        if each.kind in ("set", "text"):
            continue
        cells = _respelled(frame[name], each) if each.categories else _within_range(frame[name], each)
        if each.categories and (added := tuple(sorted(set(cells.drop_nulls().unique()) - set(each.categories)))):
            notes.append(f"Added to the kept values of {name}: {set_text(added[:12])}.")
            declared[name] = replace(each, categories=each.categories + added)
        if outside := cells.null_count() - frame[name].null_count():
            notes.append(f"{name} is outside its kept range in {outside:,} of the rows, and taken as missing.")
        frame = frame.with_columns(cells)
    inputs = tuple(each for each in declared.values() if isinstance(each, Input))
    outputs = tuple(each for each in declared.values() if isinstance(each, Output))
    return frame, replace(kept, inputs=inputs, outputs=outputs), notes


def _respelled(cells: pl.Series, declared: Input | Output) -> pl.Series:
    """Categories match regardless of case, so the table's `Yes` is the expert's `yes`."""
    cells = cells.cast(pl.String)
    spelling = {folded(each): each for each in declared.categories}
    seen = tuple(cells.drop_nulls().unique().sort())
    if seen and not any(folded(cell) in spelling for cell in seen):
        raise OptionError(
            f"the rules to keep give {cells.name!r} the values {set_text(declared.categories[:6])}, "
            f"and the table has {set_text(seen[:6])}. Spell them the same way."
        )
    changes = {cell: spelling.get(folded(cell), cell) for cell in seen if cell not in declared.categories}
    return cells.replace(changes) if changes else cells


def _within_range(cells: pl.Series, declared: Input | Output) -> pl.Series:
    if cells.dtype == pl.String and isinstance(declared, Input) and declared.kind == "number":
        cells = _with_limits_as_numbers(cells, declared)
    if cells.count() and not (cells.dtype.is_numeric() if declared.kind == "number" else cells.dtype.is_temporal()):
        raise DataError(
            f"the rules to keep take {cells.name!r} as a {declared.kind}, and not every cell is. Mend either. If the "
            'cells have a unit, declare it, as in `input age: number, unit "years"`.'
        )
    if cells.count() and isinstance(declared, Input) and declared.range:
        return pl.select(pl.when(cells.is_between(*declared.range)).then(cells)).to_series()
    return cells


def _with_limits_as_numbers(cells: pl.Series, declared: Input) -> pl.Series:
    """A column comes as text if it has a laboratory's limits, such as `<0.01`. With other text, it stays so."""
    numbers = {cell: read_value(declared, cell, missing=()).as_given for cell in cells.drop_nulls().unique()}
    return cells if None in numbers.values() else cells.replace_strict(numbers, return_dtype=pl.Float64)


def undecided_rows(kept: Rulebase, frame: pl.DataFrame, output: str) -> Array:
    """[row]: whether the learned rules of an output have a say in it, as in a sum they always do."""
    if not any(rule.sign == "=" for rule in kept.rules_for.get(output, ())):
        return np.ones(len(frame), bool)
    return TableEngine(kept).decide(frame)[output].rule_index < 0


def kept_totals(kept: Rulebase, frame: pl.DataFrame, output: str) -> Array | None:
    """[row]: what the kept rules add to the output, if it is a sum."""
    if not any(rule.sign != "=" for rule in kept.rules_for.get(output, ())):
        return None
    return TableEngine(kept).decide(frame)[output].guess.cast(pl.Float64).fill_null(0).to_numpy()
