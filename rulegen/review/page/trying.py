"""A case that the reviewer has typed in, and how its answers come about."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from rulegen.engine import CaseEngine
from rulegen.engine.blocks import Block
from rulegen.engine.bounds import OPERATIONS, Bounds, point
from rulegen.engine.case.outliers import outlier_cautions
from rulegen.engine.case.why import Attempt, Derivation, explain
from rulegen.engine.case.wording import bounds_shown, estimate_shown
from rulegen.engine.logic import MISSING
from rulegen.model import Input, Output, Rulebase
from rulegen.report.rule_words import signed
from rulegen.review.keys import key


class Addition(NamedTuple):
    """What a block adds, and the total so far, in words. One that `is_open` waits on a missing value."""

    block: Block
    amount: str
    total: str
    is_open: bool


class TriedCase:
    """`typed` holds the fields of the form. A set has one for each ticked box, and its own for "none of these"."""

    def __init__(self, rulebase: Rulebase, typed: Mapping[str, str]) -> None:
        self._rulebase = rulebase
        self._case = {given.name: _given(given, typed) for given in rulebase.inputs}
        self.result = CaseEngine(rulebase).run(self._case)
        self.cautions = list(outlier_cautions(self.result))
        self.why = explain(self.result)

    @cached_property
    def needs(self) -> list[str]:
        return list(dict.fromkeys(name for outcome in self.result.values() for name in outcome.needs))

    def attempts(self, step: Derivation) -> Iterator[tuple[Attempt, str]]:
        """Each rule that is not ruled out, with how it stands. In a list, an undecided rule puts all below in doubt."""
        declared = self._rulebase.declared[step.name]
        is_list = isinstance(declared, Output) and not declared.adds
        in_doubt = False
        for attempt in step.rules:
            if attempt.truth is None:
                yield attempt, "may apply"
                in_doubt = is_list
            elif attempt.truth:
                yield attempt, "fits, but applies only if no rule above does" if in_doubt else "applies"

    def additions(self, output: Output) -> Iterator[Addition]:
        """The blocks of a sum in turn. A blank can be in only one band of its block, so that bounds what it adds."""
        total = point(0.0)
        for block, (low, high) in self.result.facts.added_by_block(output.name).items():
            total = OPERATIONS["+"](total, Bounds(low, high))
            amount = bounds_shown(low, high, signed)
            if low != high and block.guess is not None and self.result.state.values[block.name] is MISSING:
                amount = estimate_shown(signed(block.guess), amount, ())
            yield Addition(block, amount, bounds_shown(total.low, total.high), low != high)


def _given(declared: Input, typed: Mapping[str, str]) -> object:
    if declared.kind != "set":
        return typed.get(key(declared.name), "").strip() or None
    ticked = [box for box in declared.categories if key(declared.name, box) in typed]
    return ticked if ticked or key(declared.name) in typed else None
