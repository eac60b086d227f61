"""A case that the reviewer has typed in, and how its answers come about."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from rulegen.engine import CaseEngine
from rulegen.engine.bounds import OPERATIONS, Bounds, point
from rulegen.engine.case.outliers import outlier_cautions
from rulegen.engine.case.why import Attempt, Derivation, explain
from rulegen.engine.case.wording import bounds_shown
from rulegen.model import Input, Output, Rule, Rulebase
from rulegen.report.words import signed
from rulegen.review.keys import key


class Addition(NamedTuple):
    """What an item adds, and the total so far, in words. An item that `is_open` waits on a missing value."""

    rule: Rule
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
        """The engine tells what each item adds, when that item is run as a sum of its own."""
        rulebase = self._rulebase
        items = {f"{output.name} <{place}>": rule for place, rule in enumerate(rulebase.rules_for[output.name])}
        apart = replace(
            rulebase,
            outputs=(*rulebase.outputs, *(Output(name, "number", adds=True) for name in items)),
            rules=(*rulebase.rules, *(replace(rule, id=name, output=name) for name, rule in items.items())),
        )
        result = CaseEngine(apart).run(self._case)
        total = point(0.0)
        for name, rule in items.items():
            low, high = result[name].bounds or (-math.inf, math.inf)
            total = OPERATIONS["+"](total, Bounds(low, high))
            yield Addition(rule, bounds_shown(low, high, signed), bounds_shown(total.low, total.high), low != high)


def _given(declared: Input, typed: Mapping[str, str]) -> object:
    if declared.kind != "set":
        return typed.get(key(declared.name), "").strip() or None
    ticked = [box for box in declared.categories if key(declared.name, box) in typed]
    return ticked if ticked or key(declared.name) in typed else None
