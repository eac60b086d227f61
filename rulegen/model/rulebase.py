"""A rulebase and its statements."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Literal

from rulegen.errors import Span
from rulegen.model.evidence import Approval, Evidence, Origin
from rulegen.model.expressions import Condition, Expression, Value, names_in

if TYPE_CHECKING:
    import polars as pl

FORMAT = 1
OTHERWISE = "otherwise"

Kind = Literal["number", "category", "date"]
Bound = float | datetime.date


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """Comments are kept without their `#`: those above the statement, and one at the end of its line."""

    comments: tuple[str, ...] = ()
    remark: str | None = None
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Input(Statement):
    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    unit: str | None = None
    range: tuple[Bound, Bound] | None = None  # both ends are valid
    cost: float | None = None
    ask: str | None = None
    usual: tuple[float, float] | None = None  # where the middle 80% of the training values lay


@dataclass(frozen=True, slots=True)
class Output(Statement):
    name: str
    kind: Literal["number", "category"]
    categories: tuple[str, ...] = ()
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class Let(Statement):
    """A named number or date."""

    name: str
    expression: Expression


@dataclass(frozen=True, slots=True)
class Rule(Statement):
    """All of `conditions` must hold. An `otherwise` is a rule with that id and no conditions."""

    id: str
    conditions: tuple[Condition, ...]
    output: str
    conclusion: Expression
    evidence: Evidence | None = None
    note: str | None = None

    @property
    def is_otherwise(self) -> bool:
        return not self.conditions


@dataclass(frozen=True, slots=True)
class Example(Statement):
    """A case, and the answers that it must get."""

    title: str
    given: tuple[tuple[str, Value], ...]
    expected: tuple[tuple[str, Value], ...]


@dataclass(frozen=True)
class Rulebase:
    inputs: tuple[Input, ...] = ()
    outputs: tuple[Output, ...] = ()
    lets: tuple[Let, ...] = ()
    rules: tuple[Rule, ...] = ()  # as written, each `otherwise` included
    examples: tuple[Example, ...] = ()
    title: str | None = None
    missing: tuple[str, ...] | None = None  # the markers of a missing cell in files, if not the usual ones
    origin: Origin | None = None
    approval: Approval | None = None
    comments: tuple[str, ...] = ()  # at the top of the file
    closing_comments: tuple[str, ...] = ()

    @cached_property
    def declared(self) -> dict[str, Input | Let | Output]:
        declarations: tuple[Input | Let | Output, ...] = (*self.inputs, *self.lets, *self.outputs)
        return {declaration.name: declaration for declaration in declarations}

    @cached_property
    def rules_for(self) -> dict[str, tuple[Rule, ...]]:
        """Each output's rules in the order that they are tried, so its `otherwise`, if any, comes last."""
        groups: dict[str, list[Rule]] = {output.name: [] for output in self.outputs}
        for rule in sorted(self.rules, key=lambda rule: rule.is_otherwise):
            groups.setdefault(rule.output, []).append(rule)
        return {output: tuple(rules) for output, rules in groups.items()}

    @cached_property
    def uses(self) -> dict[str, tuple[str, ...]]:
        """The names that each `let` and output reads directly."""
        uses = {let.name: names_in(let.expression) for let in self.lets}
        for output, rules in self.rules_for.items():
            uses[output] = names_in(*(node for rule in rules for node in (*rule.conditions, rule.conclusion)))
        return uses

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The lets and outputs, each after all that it reads. Raises `graphlib.CycleError` for a circle."""
        return tuple(name for name in TopologicalSorter(self.uses).static_order() if name in self.uses)

    def __str__(self) -> str:
        from rulegen.model.text import rule_text

        return "\n".join(rule_text(rule) for rules in self.rules_for.values() for rule in rules)

    def _repr_html_(self) -> str:
        from rulegen.model.listing import rules_html

        return rules_html(self)

    def to_frame(self) -> pl.DataFrame:
        """A row for each rule, with its evidence."""
        import polars as pl

        from rulegen.model.listing import rule_records

        return pl.DataFrame(rule_records(self), infer_schema_length=None)

    def behind(self, *names: str) -> set[str]:
        """The names themselves, and all that they read at any depth."""
        found, pending = set(names), list(names)
        while pending:
            fresh = set(self.uses.get(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found
