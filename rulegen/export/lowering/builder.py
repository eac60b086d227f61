"""Collecting steps, and giving them names that every format accepts."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from rulegen.export.lowering.functions import FUNCTIONS, GIVE_WHOLE_NUMBERS
from rulegen.export.lowering.steps import (
    FALSE,
    MISSING,
    TRUE,
    Cell,
    Fixed,
    Operation,
    Program,
    Ref,
    ResultColumn,
    Step,
    StepKind,
    Term,
    WhenThen,
    call,
    operations,
    sources,
)
from rulegen.model import Input

LONGEST_NAME = 56  # bytes, which leaves room for a number within PostgreSQL's 63


class Names:
    """Hands out names of letters, digits and underscores that differ in more than letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}
        self._tries = Counter[str]()

    def fresh(self, wanted: str, role: str = "") -> str:
        letters = unicodedata.normalize("NFKC", wanted)
        words = "".join(c if c in "0123456789" or (c.isalpha() and c.isidentifier()) else " " for c in letters).split()
        stem = "_".join(words if words and words[0][0].isalpha() else ["x", *words])
        name = stem = stem.encode()[: LONGEST_NAME - len(role)].decode(errors="ignore") + role
        while name.casefold() in self._taken:
            self._tries[stem] += 1
            name = f"{stem}_{self._tries[stem] + 1}"
        self._taken.add(name.casefold())
        return name


class Builder:
    """Steps that would be equal are made once. Those with more than `most_branches` are made in parts.

    For a format without functions, `inline` writes each call out as steps.
    """

    def __init__(self, taken: Iterable[str], most_branches: int | None, inline: bool) -> None:
        self._names = Names([*taken, *FUNCTIONS])
        self._most_branches = most_branches
        self._inline = inline
        self._steps: dict[tuple[StepKind, tuple[WhenThen, ...], Term], Step] = {}
        self._flags: set[Term] = set()
        self._whole: set[str] = set()  # the steps that hold only whole numbers
        self._sure: set[str] = set()  # those that are never missing

    def step(
        self, stem: str, role: str, kind: StepKind, branches: Iterable[WhenThen] = (), default: Term = MISSING
    ) -> Term:
        """A term for the value of the first branch that holds."""
        live = []
        for condition, value in branches:
            if condition == TRUE:
                default = value
                break
            if condition != FALSE:
                live.append((condition, value))
        while live and live[-1][1] == default:
            live.pop()
        size = self._most_branches or len(live) or 1
        for start in reversed(range(size, len(live), size)):
            default = self._named(stem, f"{role}_rest", kind, tuple(live[start : start + size]), default)
        return self._named(stem, role, kind, tuple(live[:size]), default)

    def value(self, stem: str, role: str, term: Term, kind: StepKind = "number") -> Term:
        return self._named(stem, role, kind, (), self._finite(term))

    def or_else(self, stem: str, role: str, number: Term, default: Term) -> Term:
        """A number, or the default where it is missing."""
        number = self.value(stem, "part", number)
        if self.is_sure(number) or number == MISSING:
            return default if number == MISSING else number
        return self.step(stem, role, "number", [(call("known", number), number)], default)

    def _finite(self, term: Term) -> Term:
        """The term, checked for overflow if it is a product of whole numbers, which are multiplied in plain binary."""
        return call("finite", term) if self.is_whole(term) and "*" in operations(term) else term

    def flag(self, stem: str, role: str, conditions: Iterable[Term]) -> Term:
        """A condition that holds if any of these does. It is kept as 1 or 0, since SQL Server has no truth values."""
        conditions = [condition for condition in conditions if condition != FALSE]
        if len(conditions) == 1 and conditions[0] in self._flags:
            return conditions[0]
        flag = self.step(stem, role, "integer", [(condition, Fixed(1)) for condition in conditions], Fixed(0))
        self._flags.add(call("=", flag, Fixed(1)))
        return call("=", flag, Fixed(1)) if isinstance(flag, Ref) else TRUE if flag == Fixed(1) else FALSE

    def apply(self, stem: str, function: str, *arguments: Term) -> Term:
        """A call of one of `FUNCTIONS`."""
        if not self._inline:
            return call(function, *arguments)
        term = self._written_out(stem, function, FUNCTIONS[function], arguments)
        if function in GIVE_WHOLE_NUMBERS and isinstance(term, Ref):
            self._whole.add(term.name)
        return term

    def _written_out(self, stem: str, role: str, function: Step, arguments: Iterable[Term]) -> Term:
        """A call as steps. A function that only calls another lends its name to that one's result."""
        pairs = zip(function.parameters, arguments, strict=True)
        given = {Ref(name): self.value(stem, name, argument) for name, argument in pairs}
        put = partial(self._put, stem, given)
        if not function.branches and isinstance(last := function.default, Operation) and last.operation in FUNCTIONS:
            return self._written_out(stem, role, FUNCTIONS[last.operation], map(put, last.parts))
        branches = [(put(test), put(value)) for test, value in function.branches]
        return self.step(stem, role, "number", branches, put(function.default))

    def _put(self, stem: str, given: Mapping[Ref, Term], term: Term) -> Term:
        """Part of a function's body, with the arguments in place of its parameters."""
        if not isinstance(term, Operation):
            return given[term] if isinstance(term, Ref) else term
        parts = tuple(self._put(stem, given, part) for part in term.parts)
        if term.operation in FUNCTIONS:
            return self.apply(stem, term.operation, *parts)
        return Operation(term.operation, parts)

    def is_whole(self, term: Term) -> bool:
        """Whether a number is sure to be whole, if it is not missing. Binary arithmetic on such numbers is exact."""
        match term:
            case Fixed(float(number)):
                return number.is_integer()
            case Ref(name):
                return name in self._whole
            case Operation("+" | "-" | "*" | "abs" | "finite" | "least" | "greatest" | "clip" | "near", parts):
                return all(map(self.is_whole, parts))
            case Operation(operation):
                return operation in ("day", "whole", *GIVE_WHOLE_NUMBERS)
        return isinstance(term, Fixed)

    def is_sure(self, term: Term) -> bool:
        """Whether a value is sure not to be missing."""
        if isinstance(term, Operation):
            return term.operation in ("+", "-", "least", "greatest") and all(map(self.is_sure, term.parts))
        return term.name in self._sure if isinstance(term, Ref) else isinstance(term, Fixed) and term != MISSING

    def _named(self, stem: str, role: str, kind: StepKind, branches: tuple[WhenThen, ...], default: Term) -> Term:
        if not branches and not isinstance(default, Operation):
            return default
        if (step := self._steps.get((kind, branches, default))) is None:
            name = self._names.fresh(stem, f"_{role}")
            step = self._steps[kind, branches, default] = Step(name, kind, branches, default, is_rules=role == "rule")
            if all(map(self.is_whole, [*(value for _, value in branches), default])):
                self._whole.add(name)
            if all(self.is_sure(value) or when == call("known", value) for when, value in [*branches, (TRUE, default)]):
                self._sure.add(name)
        return Ref(step.name)

    def program(self, inputs: Iterable[Input], results: list[ResultColumn]) -> Program:
        """The program, with only the inputs and steps that bear on the results."""
        needed = set(sources(*(result.term for result in results)))
        steps = []
        for step in reversed(self._steps.values()):
            if Ref(step.name) in needed:
                needed.update(sources(*step.terms))
                steps.append(step)
        read = tuple(each for each in inputs if Cell(each.name) in needed)
        return Program(read, _functions_in(steps), tuple(steps[::-1]), tuple(results))


def _functions_in(steps: list[Step]) -> tuple[Step, ...]:
    called = operations(*(term for step in steps for term in step.terms))
    for function in reversed(FUNCTIONS.values()):
        if function.name in called:
            called |= operations(*function.terms)
    return tuple(function for function in FUNCTIONS.values() if function.name in called)


def opposite(condition: Term) -> Term:
    """The negation of a condition that is made only of flags."""
    assert isinstance(condition, Operation)
    if condition.operation == "=":
        return call("=", condition.parts[0], Fixed(int(condition.parts[1] == Fixed(0))))
    return Operation("or" if condition.operation == "and" else "and", tuple(map(opposite, condition.parts)))
