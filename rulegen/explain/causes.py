"""Abduction: the least that would have to be true of a case for it to reach a conclusion."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rulegen.engine import CaseEngine
from rulegen.engine.names import find_conclusion, find_output
from rulegen.explain.implicants import ImplicantSearch
from rulegen.explain.region_conditions import conditions_of
from rulegen.model import Compare, Condition, Constant, Has, Name, Rulebase, Value, count_conditions
from rulegen.model.text import conditions_text, node_text
from rulegen.solver.budget import Budget
from rulegen.solver.space import KnownValues, Space, read_givens
from rulegen.solver.translation import Translator
from rulegen.solver.variables import Region
from rulegen.solver.witness import Witness, case_as_json


@dataclass(frozen=True, slots=True)
class Cause:
    """Every case that meets the conditions gets the conclusion. The engine confirmed it for `example`, by `rule`.

    For a sum or a set, `rule` has all the rules that applied.
    """

    conditions: tuple[Condition, ...]
    example: KnownValues
    rule: str | tuple[str, ...]

    def __str__(self) -> str:
        return conditions_text(self.conditions) if self.conditions else "whatever the other inputs are"

    def to_dict(self) -> dict[str, Any]:
        rule = self.rule if isinstance(self.rule, str) else list(self.rule)
        return {"conditions": [*map(node_text, self.conditions)], "example": case_as_json(self.example), "rule": rule}


@dataclass(frozen=True, slots=True)
class Causes:
    """The shortest causes, and whether there are `more`, none of them shorter.

    Unless `complete`, the search was cut short: there may be other causes, or shorter ones. `totals` has the bounds
    within which each score must lie, where the conclusion narrows them.
    """

    output: str
    value: Value
    shortest: tuple[Cause, ...]
    more: bool
    complete: bool
    totals: dict[str, tuple[float, float]]

    def __iter__(self) -> Iterator[Cause]:
        return iter(self.shortest)

    def __len__(self) -> int:
        return len(self.shortest)

    def to_dict(self) -> dict[str, Any]:
        found = {"causes": [cause.to_dict() for cause in self], "more": self.more, "complete": self.complete}
        totals = {name: [None if math.isinf(end) else end for end in ends] for name, ends in self.totals.items()}
        return {"output": self.output, "value": self.value, **found, "totals": totals}


def causes(
    rulebase: Rulebase,
    output: str,
    value: object,
    given: Mapping[str, object] | None = None,
    *,
    limit: int = 10,
    effort: float = 1,
) -> Causes:
    """The minimal sets of conditions on the inputs that make `value` the answer, or put it in an `any of` output.

    They come on top of what is `given`, in which None is missing for good. At most `limit` are returned. `effort`
    multiplies the budget for the search.
    """
    engine = CaseEngine(rulebase)
    goal, conclusion = _goal(rulebase, output, value)
    known = read_givens(engine, given or {})
    translator = Translator(Space(rulebase, known, [goal]))
    search = ImplicantSearch(translator, goal, limit, effort)
    confirmed = [_confirmed(engine, translator, region, output, goal, known) for region in search.run()]
    found = sorted(filter(None, confirmed), key=lambda each: (len(each.conditions), count_conditions(*each.conditions)))
    is_complete = search.is_complete and len(found) == len(confirmed)
    totals = {name: bounds for name, bounds in search.totals.items() if name != output}
    return Causes(output, conclusion, tuple(found[:limit]), len(found) > limit, is_complete, totals)


def _goal(rulebase: Rulebase, name: str, value: object) -> tuple[Condition, Value]:
    output = find_output(rulebase, name)
    if output.kind == "set":
        member = find_conclusion(replace(output, kind="category"), value)
        return Has(name, str(member)), member
    conclusion = find_conclusion(output, value)
    return Compare(Name(name), "=", Constant(conclusion)), conclusion


def _confirmed(
    engine: CaseEngine, translator: Translator, region: Region, output: str, goal: Condition, known: KnownValues
) -> Cause | None:
    """The region as a cause, if the engine confirms an example: of just the inputs that it names, if possible."""
    witness = Witness(translator, region, Budget(math.inf))
    for case in witness.cases(output) if witness.search() else ():
        example = known | case
        result = engine.run(example)
        if result.facts.truth(goal) and (rule := result[output].rule) is not None:
            return Cause(conditions_of(region, translator.space), example, rule)
    return None
