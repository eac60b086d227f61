"""A rulebase's three-valued meaning as two-valued steps. This is the only place where the exports know it.

A condition becomes two: that it is surely true, and that it is possibly true. A number becomes its two bounds.
"""

from collections.abc import Iterable

from rulegen.engine.blocks import blocks_by_sum, reason_stems
from rulegen.engine.splits import splits
from rulegen.export.lowering.builder import Builder
from rulegen.export.lowering.facts import LoweredFacts
from rulegen.export.lowering.input_checks import checked_inputs
from rulegen.export.lowering.outputs import ListSteps, SetSteps, SumSteps
from rulegen.export.lowering.steps import Program, ResultColumn
from rulegen.model import Output, Rulebase


def lower(
    rulebase: Rulebase,
    most_branches: int | None = None,
    taken: Iterable[str] = (),
    inline: bool = False,
    reasons: int = 0,
) -> Program:
    """The rulebase as steps. None gets a name in `taken`, nor an input's. With `inline`, there are no functions."""
    stems = reason_stems(rulebase, reasons)
    builder = Builder([*taken, *(each.name for each in rulebase.inputs)], most_branches, inline)
    inputs = checked_inputs(builder, rulebase)
    guesses = LoweredFacts(rulebase, builder, inputs)
    facts = LoweredFacts(rulebase, builder, inputs, guesses)
    read = {name for names in rulebase.uses.values() for name in names}
    splits_for = splits(rulebase)
    blocks = blocks_by_sum(rulebase)
    fields = {}
    for name in rulebase.order:
        if not isinstance(output := rulebase.declared[name], Output):
            continue
        if output.is_sum:
            fields[name] = SumSteps(output, guesses, facts).fields(blocks[name])
        elif output.adds:
            fields[name] = SetSteps(output, guesses, facts).fields()
        else:
            fields[name] = ListSteps(output, guesses, facts).fields(splits_for[name], is_read=name in read)
    results = [
        ResultColumn(output.name, field, "number" if output.kind == "number" and field != "rule" else "text", term)
        for output in rulebase.outputs
        for field, term in fields[output.name].items()
    ]
    for output in rulebase.outputs:
        if stem := stems.get(output.name):
            ranked = SumSteps(output, guesses, facts).reasons(blocks[output.name], reasons)
            for place, (reason, points) in enumerate(ranked, 1):
                results.append(ResultColumn(stem, str(place), "text", reason))
                results.append(ResultColumn(stem, f"{place}_points", "number", points))
    return builder.program(rulebase.inputs, results)
