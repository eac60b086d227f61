"""What a case gets back. All but the answers is worked out when it is first asked for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from rulegen.advice.events import is_plain, with_event
from rulegen.engine import arithmetic
from rulegen.engine.bounds import ANY_NUMBER, Bounds
from rulegen.engine.case.cuts import risk_beside, risk_cut
from rulegen.engine.case.facts import CompiledRulebase, Facts
from rulegen.engine.case.state import Held, State, extent, possibilities
from rulegen.engine.case.wording import (
    NO_CONCLUSION,
    bounds_shown,
    estimate_shown,
    in_order,
    listed,
    number_shown,
    output_shown,
    places_to_tell_apart,
    risk_shown,
)
from rulegen.engine.logic import MISSING, Fact, is_settled
from rulegen.model import Output, Rulebase
from rulegen.values.reading import MOST_LISTED, Reading

MOST_TOTALS_LISTED = 100
DIGITS_ESTIMATED = 3  # that are shown of a number which is calculated from a guess


class ScoreReason(NamedTuple):
    """An input, and the points that it surely adds to a sum above the least that it can add."""

    input: str
    points: float


class Outcome:
    """One output's result. `answer` is the conclusion if only one is possible, and else None."""

    __slots__ = ("_result", "answer", "name")

    def __init__(self, result: Result, name: str, answer: Fact) -> None:
        self._result = result
        self.name = name
        self.answer = answer

    @property
    def possible(self) -> tuple[Fact, ...]:
        """The conclusions that are still possible. An undecided set gives the least that it can hold, and the most.

        None stands for "no conclusion", and NaN for a number that is not known, though it may have `bounds`.
        """
        if self.answer is not None:
            return (self.answer,)
        return in_order({value for fact in self._facts for value in self._listed(fact)}, self._declared.categories)

    def _listed(self, fact: Fact) -> list[Fact]:
        if not isinstance(fact, Bounds):
            return [fact]
        spacing = float(self._result.program.conditions.spacings.get(self.name, 0))
        steps = arithmetic.divide(arithmetic.subtract(fact.high, fact.low), spacing)
        if not steps < MOST_TOTALS_LISTED:
            return [MISSING]
        return [arithmetic.add(fact.low, arithmetic.multiply(count, spacing)) for count in range(round(steps) + 1)]

    @property
    def settled(self) -> bool:
        """Whether only one conclusion is possible, even if that is "no conclusion"."""
        return self.answer is not None or is_settled(self._facts)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """Limits that a number cannot lie outside. One may be infinite. None if nothing limits it."""
        if self.answer is not None:
            return (self.answer, self.answer) if isinstance(self.answer, float) else None
        if self._declared.kind != "number" or not (numbers := self._facts - {None}):
            return None
        ends = extent(numbers)
        return None if ends == ANY_NUMBER[:2] else ends

    @property
    def needs(self) -> tuple[str, ...]:
        return () if self.answer is not None else self._result.facts.needs_of(self.name)

    @property
    def guess(self) -> Fact:
        return self.answer if self.settled else _answer(self._result.guesses.values[self.name])

    @property
    def rule(self) -> str | tuple[str, ...] | None:
        """The id of the rule behind the guess. For a sum or a set, those of all the rules that applied."""
        return self._result.rule_of(self.name)

    @property
    def reasons(self) -> tuple[ScoreReason, ...]:
        """For a sum, the inputs that put it above its least points, from the most: all, or the number asked for."""
        if not self._declared.is_sum:
            return ()
        added = self._result.facts.added_by_block(self.name).items()
        above = (ScoreReason(block.name, arithmetic.subtract(low, block.baseline)) for block, (low, _) in added)
        found = sorted((each for each in above if each.input and each.points > 0), key=lambda each: -each.points)
        return tuple(found[: self._result.most_reasons or None])

    @property
    def estimate(self) -> str | None:
        """The guess beside its range, in words, if the file says what to guess for each blank that is needed."""
        return self._estimate(self.needs)

    def _estimate(self, until: tuple[str, ...]) -> str | None:
        guess = self.guess
        if self.settled or not isinstance(guess, float) or None in self._facts or not self._has_fair_guess():
            return None
        bounds = Bounds(*self.bounds) if self.bounds else ANY_NUMBER
        if not bounds.low <= guess <= bounds.high:
            return None
        declared = self._declared
        is_exact = declared.risk or declared.is_sum
        about = self._shown(guess if is_exact else float(f"{guess:.{DIGITS_ESTIMATED}g}"))
        return estimate_shown(about, output_shown(declared, bounds) if self.bounds else "anything", until)

    def _has_fair_guess(self) -> bool:
        """Whether the needs are blanks that have a guess in the file, and perhaps laboratory limits besides."""
        rulebase = self._result.rulebase
        behind = rulebase.behind(self.name)
        guessed = {name for output in rulebase.outputs if output.name in behind for name, _ in output.guesses}
        blanks = set(self.needs).difference(self._result.state.limits)
        is_blank = blanks or any(self._result.state.values[name] is MISSING for name in guessed)  # as is 1 / 0
        return bool(is_blank) and blanks <= rulebase.behind(*guessed)

    @property
    def _facts(self) -> frozenset[Any]:
        return possibilities(self._result.state.values[self.name])

    @property
    def _declared(self) -> Output:
        return self._result.rulebase.output(self.name)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, in which a number that is not known is "unknown", and an end that has no limit is null."""
        answer = self.answer
        if type(answer) is str:  # the usual outcome, the short way
            return {
                "answer": answer,
                "possible": [answer],
                "bounds": None,
                "needs": [],
                "guess": answer,
                "rule": self.rule,
            }
        bounds = self.bounds
        fields = {
            "answer": _as_json(answer),
            "possible": [*map(_as_json, self.possible)],
            "bounds": bounds and [None if math.isinf(end) else end for end in bounds],
            "needs": list(self.needs),
            "guess": _as_json(self.guess),
            "rule": _as_json(self.rule),
        }
        if self._result.most_reasons and self._declared.is_sum:
            fields["reasons"] = [reason._asdict() for reason in self.reasons]
        return fields

    def __str__(self) -> str:
        if self.settled:
            return self._shown(self.answer) + self._risk_note()
        needs = listed(self.needs)
        is_told_elsewhere = self._has_risk_with_same_needs()
        if estimate := self._estimate(() if is_told_elsewhere else self.needs):
            return estimate
        if stretch := self._stretch():
            return f"{stretch}, needs {needs}" if needs and not is_told_elsewhere else stretch
        words = [output_shown(self._declared, value) for value in self.possible]
        choice = f"cannot decide between {listed(words, most=MOST_LISTED)}"
        verdict = (choice if len(words) > 1 else "cannot be calculated") + self._risk_note()
        return f"{verdict}: needs {needs}" if needs else verdict

    def _shown(self, value: Fact) -> str:
        words = output_shown(self._declared, value)
        return words if value is None else with_event(words, self._declared.risk)

    def _stretch(self) -> str | None:
        """An undecided set, sum or risk, from the least that it can be to the most."""
        declared = self._declared
        if declared.kind == "set":
            least, most = in_order(self._facts)
            perhaps = f"perhaps {', '.join(each for each in most if each not in least)}"
            return f"{', '.join(least)} (and {perhaps})" if least else perhaps
        if self.bounds is None or not (declared.risk or Bounds in map(type, self._facts)):
            return None
        return self._shown(Bounds(*self.bounds)) + f" or {NO_CONCLUSION}" * (None in self._facts)

    def _has_risk_with_same_needs(self) -> bool:
        """Whether a risk that reads this output needs the same inputs, so that only the risk need name them."""
        rulebase = self._result.rulebase
        risks = (each.name for each in rulebase.outputs if each.risk and self.name in rulebase.uses[each.name])
        return any(self._result[risk].needs == self.needs for risk in risks)

    def _risk_note(self) -> str:
        """The risk to show beside a class that is cut from it, in brackets. For any other output it is empty."""
        risk = risk_beside(self._result.rulebase, self._declared)
        if risk is None or (ends := self._result[risk.name].bounds) is None:
            return ""
        found = risk_cut(self._result.program, self._declared, risk)
        places = max(places_to_tell_apart([end, found.at]) for end in ends) if found else 0
        assert risk.risk
        share = bounds_shown(*ends, lambda end: risk_shown(end, places))
        note = f"risk {share}" if is_plain(risk.risk) else with_event(share, risk.risk)
        if found:
            is_event = (self.name, found.above) == (risk.risk.column, risk.risk.event)
            above = "flagged" if is_event and not is_plain(risk.risk) else found.above
            note += f"; {above} {found.shown(places)}"
        return f" ({note})"

    def __repr__(self) -> str:
        return f"<{self.name}: {self}>"


class Result(Mapping[str, Outcome]):
    """Each output's `Outcome` by name, and the case's `problems`."""

    most_reasons = 0  # that its text and its JSON give for each sum

    def __init__(
        self,
        program: CompiledRulebase,
        case: dict[str, Any],
        candidates: int | None,
        answers: dict[str, Held],
        state: State | None = None,
    ) -> None:
        """Where the index or a quick sum gave the answers, there is no state yet."""
        self.program = program
        self.rulebase = program.rulebase
        self._case = case
        self._candidates = candidates
        self._answers = answers
        self._state = state

    def __getitem__(self, output: str) -> Outcome:
        if output not in self.rulebase.rules_for:
            raise KeyError(output)
        return Outcome(self, output, _answer(self._answers[output]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.rulebase.rules_for)

    def __len__(self) -> int:
        return len(self.rulebase.rules_for)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_again, (self.program, self._case), {"most_reasons": self.most_reasons}

    @property
    def state(self) -> State:
        if self._state is None:
            self._state = self.program.run(self._case, self._candidates)
        return self._state

    @property
    def guesses(self) -> State:
        state = self.state
        return self._guesses if state.in_doubt or state.unusual else state

    @cached_property
    def _guesses(self) -> State:
        return self.program.run(self._case, self._candidates, guessing=self.state)

    def rule_of(self, output: str) -> str | tuple[str, ...] | None:
        rules = self.guesses.live[output]
        if output in self.program.adding:
            return tuple({rule.id: None for rule in rules})
        known = self.state.values[output]
        if known != self.guesses.values[output] and is_settled(possibilities(known)):  # the answer overrules the guess
            rules = self.state.live[output]
        return rules[0].id if rules else None

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return self.program.inputs.readings(self._case)

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.program, self.state)

    @property
    def problems(self) -> tuple[str, ...]:
        """Invalid values, misspelt names and failed arithmetic, each as a sentence."""
        unusual = self.state.unusual
        invalid = _problems_of(unusual, self.rulebase) if unusual else ()
        faults = self.facts.faults() if self.program.can_fail else ()
        return *invalid, *self.program.near_misses.problems(self._case), *faults

    def to_dict(self) -> dict[str, Any]:
        outputs = {name: self[name].to_dict() for name in self.rulebase.rules_for}
        return {"outputs": outputs, "problems": list(self.problems)}

    def __str__(self) -> str:
        outcomes = (f"{name}: {outcome}" for name, outcome in self.items())
        return "\n".join([*outcomes, *self.reason_lines(), *self.problems])

    def reason_lines(self) -> Iterator[str]:
        """A line for each sum, if reasons were asked for."""
        for score in self.program.blocks if self.most_reasons else ():
            words = [f"{name} (+{number_shown(points)})" for name, points in self[score].reasons]
            yield f"reasons for {score}: {'; '.join(words) or 'no input is known to add more than its least points'}"

    __repr__ = __str__


class IndexedResult(Result):
    """The result of a case whose inputs the index found all valid, so that its rules and problems need no state."""

    def rule_of(self, output: str) -> str | None:
        index = self.program.index
        candidates = index.spans[output] & (self._candidates or 0)
        rule = index.rules[(candidates & -candidates).bit_length() - 1]
        return rule.id if rule else None

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(self.program.near_misses.problems(self._case))


def _problems_of(readings: Mapping[str, Reading], rulebase: Rulebase) -> list[str]:
    """The problems of some readings, in the order of the inputs."""
    return list(filter(None, (readings[each.name].problem for each in rulebase.inputs if each.name in readings)))


def _run_again(program: CompiledRulebase, case: dict[str, Any]) -> Result:
    state = program.run(case, None)
    return Result(program, case, None, state.values, state)


def _answer(held: Held) -> Fact:
    answer: Fact = None if held is MISSING or type(held) is frozenset else held
    return answer


def _as_json(value: Any) -> Any:
    return "unknown" if value is MISSING else list(value) if type(value) is tuple else value
