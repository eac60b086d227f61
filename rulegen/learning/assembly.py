"""From learned rules to a rulebase: its declarations, its numbering, and an expert's rules at the top."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby

import numpy as np

from rulegen.evaluation.declaring import usual_range, widened_range
from rulegen.learning.data.columns import Column, number_column
from rulegen.learning.data.learned import Learned
from rulegen.learning.objectives.cuts import is_cut
from rulegen.learning.preparation import Job
from rulegen.learning.preparation.keeping import input_costs
from rulegen.model import Input, Kind, Output, Rule, Rulebase, names_in, names_read
from rulegen.values.markers import Markers


def assembled(job: Job, columns: list[Column], learned: Learned) -> Rulebase:
    """`columns` hold the rows that were learned from. The evidence is still to be counted."""
    kept = job.kept
    used = dict.fromkeys(names_read(*learned.rules))
    by_name = {column.name: column for column in reversed(columns)}  # an input's own column comes before its presence
    read = job.calculations.behind(*used)
    lets = tuple(let for let in job.calculations.lets if let.name in read and let.name not in kept.declared)
    operands = [
        name for name in names_in(*(let.expression for let in lets)) if name not in by_name and name in job.frame
    ]
    by_name |= {name: number_column(job.frame[name]) for name in operands}  # which rules may not test themselves
    used |= dict.fromkeys(names_in(*(let.expression for let in lets)))
    declared = {*kept.declared, *(let.name for let in lets)}
    # In the order of their first use, which does not depend on that of the table's columns.
    fresh_inputs = [
        _input(job, by_name[name], learned.codes.get(name, ()))
        for name in used
        if name in by_name and name not in declared
    ]
    has_cut = any(is_cut(rule) and rule.output == job.target for rule in kept.rules)
    rules = tuple(rule for rule in learned.rules if not (has_cut and is_cut(rule)))
    costs = input_costs(job.options, kept)

    # A code that a card tests is no marker of its input. If it was one for all inputs, it stays one for each other.
    tested = {code for codes in learned.codes.values() for code in codes}
    demoted = [marker for marker in job.table.missing or () if Markers([marker]).numbers & tested]

    def with_options(declared: Input) -> Input:
        given = dict.fromkeys([*declared.missing, *job.table.markers.get(declared.name, ()), *demoted])
        own_codes = learned.codes.get(declared.name, ())
        markers = tuple(marker for marker in given if Markers([marker]).numbers.isdisjoint(own_codes))
        return replace(declared, cost=costs.get(declared.name), missing=markers)

    outputs = {each.name: each for each in kept.outputs}
    for output in learned.outputs:
        earlier = outputs.get(output.name, replace(output, guesses=()))
        guesses = dict(earlier.guesses)
        for name, points in output.guesses:
            sources = job.calculations.inputs_behind(name)
            blank = sources[0] if len(sources) == 1 else name  # a let on one input is in that input's block
            guesses[blank] = guesses.get(blank, 0) + points
        outputs[output.name] = replace(earlier, guesses=tuple(guesses.items()))

    def with_question(output: Output) -> Output:
        if output.risk and output.risk.column == job.target != job.objective.main_output:
            output = replace(output, risk=replace(output.risk, unit=output.risk.unit or job.question.time_unit))
        elif output.name != job.objective.main_output:
            return output
        return replace(output, design=job.question.design)

    return replace(
        kept,
        inputs=tuple(map(with_options, (*kept.inputs, *fresh_inputs))),
        lets=(*kept.lets, *lets),
        outputs=tuple(map(with_question, outputs.values())),
        rules=(*kept.rules, *_numbered(rules, taken={rule.id for rule in kept.rules})),
        missing=job.table.missing and tuple(each for each in job.table.missing if each not in demoted),
    )


def _numbered(rules: tuple[Rule, ...], taken: set[str]) -> Iterator[Rule]:
    """Neighbours with the same conditions, which conclude different outputs, are one rule."""
    ids = (name for number in count(1) if (name := f"r{number}") not in taken)
    for _, alike in groupby(rules, key=lambda rule: rule.conditions):
        concluded: set[str] = set()
        for rule in alike:
            if rule.id and (rule.is_otherwise or rule.id not in taken):
                yield rule
                continue
            if not concluded or rule.output in concluded:
                number = next(ids)
                concluded.clear()
            concluded.add(rule.output)
            yield replace(rule, id=number)


def _input(job: Job, column: Column, codes: tuple[float, ...]) -> Input:
    """The declaration of a column as an input. Its range includes the `codes` that rules test."""
    name = column.name
    plain = Input(name, "number", ask=job.table.labels.get(name))
    if column.kind in ("category", "ordered", "tick", "presence"):
        kind: Kind = "set" if column.kind == "tick" else "category"
        return replace(plain, kind=kind if column.categories else "text", categories=column.categories)
    if column.is_flag:  # so that a 2, from a table that is coded 1 and 2, is reported as invalid
        return replace(plain, range=(min([0.0, *codes]), max([1.0, *codes])))
    known = column.values[~np.isnan(column.values)]
    if column.kind == "number" and not codes and np.isin(known, (1, 2)).all():  # and likewise a 0 among those
        return replace(plain, range=(1.0, 2.0), unit=job.table.units.get(name))
    bounds = widened_range(column.bound(known.min()), column.bound(known.max())) if len(known) else None
    if column.kind == "date" or column.kind == "time":
        return replace(plain, kind=column.kind, range=bounds)
    if bounds and codes:
        bounds = min(bounds[0], *codes), max(bounds[1], *codes)
    return replace(plain, range=bounds, unit=job.table.units.get(name), usual=usual_range(known))
