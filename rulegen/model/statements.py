"""The statements that a rulebase is made of."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from rulegen.errors import Span
from rulegen.model.evidence import Design, Evidence, FitRecord, Seen
from rulegen.model.expressions import (
    Arithmetic,
    Condition,
    Constant,
    Expression,
    Kind,
    Negative,
    Node,
    Steps,
    Value,
    names_in,
)

OTHERWISE = "otherwise"

Bound = float | datetime.date
Sign = Literal["=", "+=", "-="]


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """Comments are kept without their `#`: those above the statement, and one at the end of its line."""

    comments: tuple[str, ...] = ()
    remark: str | None = None
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Input(Statement):
    """A "category" is one of its `categories`, and a "set" is any of them."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    unit: str | None = None
    range: tuple[Bound, Bound] | None = None  # both ends are valid
    cost: float | None = None
    ask: str | None = None
    usual: tuple[float, float] | None = None  # where the middle 80% of the training values lay
    missing: tuple[str, ...] = ()  # markers of a missing value in this input alone, beside those of the rulebase
    seen: Seen | None = None


@dataclass(frozen=True, slots=True)
class Risk:
    """What a risk is of: that the data's `column` holds `event` or, with follow-up, does so by `time = horizon`."""

    column: str
    event: str
    time: str | None = None
    horizon: float | None = None
    unit: str | None = None  # of the follow-up and the horizon


@dataclass(frozen=True, slots=True)
class Output(Statement):
    """`kind` is the type of the value, so a sum and a risk are both numbers."""

    name: str
    kind: Literal["number", "category", "set"]
    categories: tuple[str, ...] = ()
    unit: str | None = None
    adds: bool = False  # in a sum or a set, every rule that applies adds; else the first decides
    risk: Risk | None = None
    least: float | None = None  # a sum whose total is lower concludes this instead
    seen: Seen | None = None
    guesses: tuple[tuple[str, float], ...] = ()  # for an input of a sum, the points that a guess counts for a blank
    design: Design | None = None
    fitted: FitRecord | None = None

    @property
    def is_sum(self) -> bool:
        return self.adds and self.kind == "number"


@dataclass(frozen=True, slots=True)
class Let(Statement):
    """A named number, date, time or condition."""

    name: str
    expression: Node


@dataclass(frozen=True, slots=True)
class Rule(Statement):
    """All of `conditions` must hold. An `otherwise` has that id and none; a rule that adds may have none too.

    A rule that is written with several conclusions is one `Rule` for each, side by side and with the same id. The
    first of them has the comments, the note and the evidence.
    """

    id: str
    conditions: tuple[Condition, ...]
    output: str
    conclusion: Expression
    evidence: Evidence | None = None
    note: str | None = None
    sign: Sign = "="

    @property
    def is_otherwise(self) -> bool:
        return not self.conditions and self.sign == "="

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The conditions, and then the conclusion."""
        return *self.conditions, self.conclusion

    @property
    def amount(self) -> Expression:
        """What the rule adds to a sum, with the sign of a `-=` taken in."""
        if self.sign != "-=":
            return self.conclusion
        match self.conclusion:
            case Constant(float() | int() as number):
                return Constant(-number)
            case Steps() as steps:
                return replace(steps, amount=-steps.amount)
        return Negative(self.conclusion)

    @property
    def points(self) -> float | None:
        """The number that leads what the rule adds, with its sign: its points, its points a step or its coefficient."""
        match self.conclusion:
            case Constant(float() as size) | Steps(size) | Arithmetic(Constant(float() as size), "*"):
                return -size if self.sign == "-=" else size
        return None

    def with_points(self, points: float) -> "Rule":
        conclusion: Expression = Constant(abs(points))
        if isinstance(self.conclusion, Steps):
            conclusion = replace(self.conclusion, amount=abs(points))
        elif isinstance(self.conclusion, Arithmetic):
            conclusion = replace(self.conclusion, left=conclusion)
        return replace(self, conclusion=conclusion, sign="-=" if points < 0 else "+=")


@dataclass(frozen=True, slots=True)
class Example(Statement):
    """A case, and the answers that it must get.

    A set is a tuple, and a laboratory's limit is its text. Outputs that must be undecided come last, with None.
    """

    title: str
    given: tuple[tuple[str, Value | tuple[str, ...]], ...]
    expected: tuple[tuple[str, Value | tuple[str, ...] | None], ...]


def as_written(rules: Iterable[Rule]) -> list[tuple[Rule, ...]]:
    """The rules as a file has them, with the conclusions of each together."""
    written: list[list[Rule]] = []
    for rule in rules:
        last = written[-1][-1] if written else None
        if last and last.id == rule.id and last.conditions == rule.conditions and not rule.is_otherwise:
            written[-1].append(rule)
        else:
            written.append([rule])
    return list(map(tuple, written))


def names_read(*rules: Rule) -> tuple[str, ...]:
    """The names in some rules' conditions and conclusions, in the order of their first use."""
    return names_in(*(node for rule in rules for node in rule.nodes))
