"""Keeping a rulebase's inputs and guesses in step with its edited rules, declared as `learn` would declare them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from rulegen.engine.blocks import Block, blocks_by_sum
from rulegen.errors import OptionError
from rulegen.evaluation.declaring import ranged_input_for, usual_range
from rulegen.model import Input, Output, Rulebase
from rulegen.review.editing.revision import Revision


def spare_inputs(revision: Revision, filed: Sequence[Rulebase]) -> dict[str, Input]:
    """What an edit may use without declaring it: the inputs that the file has had, and the table's columns."""
    return {name: _for_column(name, revision) for name in revision.table.declarations} | _filed_inputs(filed)


def with_inputs_in_use(edited: Rulebase, revision: Revision, filed: Sequence[Rulebase]) -> Rulebase:
    """The edited rulebase with an input for each column that it brings into use, and none that it has stopped using.

    An input that a typed file was opened with always stays.
    """
    before = revision.rulebase
    known = _filed_inputs(filed)
    unused = _used(before) - _used(edited)
    if filed[0].origin is None:
        unused -= filed[0].declared.keys()
    inputs = [given for given in edited.inputs if given.name not in unused]
    inputs += [known.get(name) or _for_column(name, revision) for name in _undeclared(edited)]
    inputs = [given if given.name in {*before.declared, *known} else _as_learned(given, revision) for given in inputs]
    if any(given.name in known and given.name not in before.declared for given in inputs):  # one has come back
        places = {name: place for place, name in enumerate(known)}
        inputs.sort(key=lambda given: places.get(given.name, len(places)))
    outputs = tuple(_with_guesses_in_use(output, edited, before, filed) for output in edited.outputs)
    return replace(edited, inputs=tuple(inputs), outputs=outputs)


def _filed_inputs(filed: Sequence[Rulebase]) -> dict[str, Input]:
    return {given.name: given for rulebase in filed for given in rulebase.inputs}


def _used(rulebase: Rulebase) -> set[str]:
    given = (name for example in rulebase.examples for name, _ in example.given)
    return {*chain.from_iterable(rulebase.uses.values()), *given}


def _undeclared(rulebase: Rulebase) -> list[str]:
    return [name for name in dict.fromkeys(chain(*rulebase.uses.values())) if name not in rulebase.declared]


def _for_column(name: str, revision: Revision) -> Input:
    if name not in revision.frame:
        raise OptionError(f"{name!r} is neither an input nor a column of a table. Declare it in the text first.")
    return ranged_input_for(revision.frame[name])


def _as_learned(given: Input, revision: Revision) -> Input:
    """A new input with its column's unit and usual values, if the rulebase was learned and it has none of its own."""
    if given.name not in revision.frame:
        return given
    column = revision.frame[given.name]
    if given.kind != "number" or not column.dtype.is_numeric() or revision.rulebase.origin is None:
        return given
    usual = given.usual or usual_range(column.cast(pl.Float64).drop_nulls().drop_nans().to_numpy())
    return replace(given, unit=given.unit or revision.table.units.get(given.name), usual=usual)


def _with_guesses_in_use(output: Output, edited: Rulebase, before: Rulebase, filed: Sequence[Rulebase]) -> Output:
    """A sum loses its guess for an input with its last item on that input, and gets it back with the first."""
    if not output.is_sum:
        return output
    reads = edited.behind(output.name)
    read = before.behind(output.name)
    on_file = {
        name: points
        for rulebase in filed
        for earlier in rulebase.outputs
        for name, points in earlier.guesses
        if earlier.name == output.name
    }
    guesses = {name: points for name, points in output.guesses if name in reads or name not in read}
    if returned := {name: points for name, points in on_file.items() if name in reads - read}:
        guesses = returned | guesses
        guesses = {name: guesses[name] for name in on_file | guesses if name in guesses}  # in the file's order
    return replace(output, guesses=tuple(guesses.items()))


def with_guesses_within_blocks(edited: Rulebase, before: Rulebase, saved: Rulebase) -> Rulebase:
    """The edited rulebase with each guess held between its block's least and most points, unless the edit typed it.

    A guess that was held in goes back to the saved one once its block allows. It goes when its block does.
    """
    if not any(output.guesses for output in edited.outputs):
        return edited
    now, earlier, on_file = map(_guessed_blocks, (edited, before, saved))

    def guesses(output: Output) -> Iterator[tuple[str, float]]:
        for name, points in output.guesses:
            new, old, filed = (each.get((output.name, name)) for each in (now, earlier, on_file))
            if old is None or old.guess != points or (new and (new.least, new.most) == (old.least, old.most)):
                yield name, points
            elif new:
                first = filed.guess if filed and filed.guess is not None else points
                yield name, _held(first if _held(first, old) == points else points, new)

    return replace(edited, outputs=tuple(replace(each, guesses=tuple(guesses(each))) for each in edited.outputs))


def _guessed_blocks(rulebase: Rulebase) -> dict[tuple[str, str], Block]:
    sums = blocks_by_sum(rulebase).items()
    return {(score, block.name): block for score, its in sums for block in its if block.guess is not None}


def _held(points: float, block: Block) -> float:
    return min(max(points, block.least), block.most)
