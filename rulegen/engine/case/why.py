"""How a conclusion followed from a case, and why another did not. An explanation never rests on a guess."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from rulegen.engine.bounds import Bounds
from rulegen.engine.case.adding import share
from rulegen.engine.case.result import Outcome, Result
from rulegen.engine.case.state import as_bounds
from rulegen.engine.case.wording import bounds_shown, conclusion_shown, in_order, listed, number_shown, output_shown
from rulegen.engine.fixed_tests import as_member
from rulegen.engine.logic import MISSING, Fact, Truth, as_fact, is_settled
from rulegen.engine.names import find_conclusion, find_output
from rulegen.model import OTHERWISE, Condition, Constant, Has, Holds, Input, Let, Output, Rule, names_in
from rulegen.model.text import conclusion_text, node_text
from rulegen.values.reading import EPOCH, MOST_LISTED, shown

MOST_RULES_SHOWN = 12  # that do not apply, for each output; the data has them all
VERBS = ("is in fact", "may still be", "is not")
TRUTHS = {True: "true", False: "false", None: "unknown"}


@dataclass(frozen=True)
class Known:
    """A name's value if it has just one, with dates and times as ISO text, and the words for it in any case."""

    value: Fact | bool
    text: str


@dataclass(frozen=True)
class Check:
    condition: str
    truth: Truth
    reads: tuple[str, ...]


@dataclass(frozen=True)
class Attempt:
    """How one rule fared. If it is false, `checks` has only those that fail. It is not `reached` if others decide."""

    rule: str
    conclusion: str
    truth: Truth
    reached: bool
    checks: tuple[Check, ...]
    reads: tuple[str, ...]  # in calculating the conclusion
    adds: str | None = None  # to a sum, if it applies


@dataclass(frozen=True)
class Derivation:
    """An output with the rules that bear on it, or a `let` with its formula."""

    name: str
    outcome: str
    rules: tuple[Attempt, ...] = ()
    formula: str | None = None
    reads: tuple[str, ...] = ()
    total: str | None = None  # a sum, item by item
    all_apply: bool = False  # whether every true rule counts, and not just the first


@dataclass(frozen=True)
class Explanation:
    """Steps for the outputs asked about, then for all that those rest on. `facts` has each name that they mention."""

    verdict: str | None  # the reply to "why not?"
    steps: tuple[Derivation, ...]
    facts: dict[str, Known]
    problems: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        blocks = [self.verdict, *("\n".join(self._step_lines(step)) for step in self.steps), "\n".join(self.problems)]
        return "\n\n".join(filter(None, blocks))

    def _step_lines(self, step: Derivation) -> Iterator[str]:
        yield f"{step.name}: {step.outcome}"
        if step.formula:
            yield f"  calculated as {step.formula}{self._where(step.reads)}"
        failed = 0
        in_doubt = False
        # What adds nothing is no reason for a total, though it is one why the total is not another.
        idle = [attempt for attempt in step.rules if attempt.adds == "0" and self.verdict is None]
        for attempt in (each for each in step.rules if each not in idle):
            failed += attempt.truth is False
            if attempt.truth is not False or failed <= MOST_RULES_SHOWN:
                yield from self._attempt_lines(attempt, in_doubt)
            in_doubt |= attempt.truth is None and not step.all_apply
        if failed > MOST_RULES_SHOWN:
            yield f"  {failed - MOST_RULES_SHOWN} more rules do not apply"
        if idle:
            reads = tuple(dict.fromkeys(name for attempt in idle for name in attempt.reads))
            yield f"  nothing is added by {listed([attempt.rule for attempt in idle])}{self._where(reads)}"
        if step.total:
            yield f"  total: {step.total}"
        if not step.formula and not step.rules:
            yield "  no rule applies"

    def _attempt_lines(self, attempt: Attempt, in_doubt: bool) -> Iterator[str]:
        if attempt.truth is False:
            status = "does not apply"
        elif not attempt.reached:
            status = (
                f"is not reached, as {'one of the earlier rules must apply' if in_doubt else 'an earlier rule applies'}"
            )
        elif attempt.adds:
            status = f"{'adds' if attempt.truth else 'may add'} {attempt.adds}"
        elif attempt.truth is None:
            status = "may apply"
        else:
            status = "applies unless an earlier rule does" if in_doubt else "applies"
        title = attempt.rule if attempt.rule == OTHERWISE and not attempt.checks else f"rule {attempt.rule}"
        yield f"  {title} ({attempt.conclusion}) {status}{self._where(attempt.reads)}"
        for check in attempt.checks:
            yield f"    {TRUTHS[check.truth] + ':':8} {check.condition}{self._where(check.reads)}"

    def _where(self, names: tuple[str, ...]) -> str:
        return f"  [{'; '.join(f'{name}: {self.facts[name].text}' for name in names)}]" if names else ""


def explain(result: Result, output: str | None = None) -> Explanation:
    outputs = result if output is None else [find_output(result.rulebase, output).name]
    return _Tracer(result, {name: set() for name in outputs}).explanation(None)


def why_not(result: Result, output: str, value: object) -> Explanation:
    """What keeps an output from having this value or, for a set, this member."""
    declared = find_output(result.rulebase, output)
    wanted = as_fact(find_conclusion(declared, value))
    outcome = result[declared.name]
    words = output_shown(declared, wanted)
    is_so, may_be, is_not = ("in fact has", "may still have", "does not have") if declared.kind == "set" else VERBS
    truth = _concludes(result, outcome, wanted)
    if truth:
        return _Tracer(result, {output: set()}).explanation(f"{output} {is_so} {words}.")
    if truth is None:
        verdict = f"{output} {may_be} {words}" + (f": needs {listed(outcome.needs)}" if outcome.needs else "")
    elif declared.is_sum or any(_may_give(rule, {wanted}) for rule in result.rulebase.rules_for[output]):
        verdict = f"{output} {is_not} {words}"
    else:
        verdict = f"{output} {is_not} {words}: no rule concludes that"
    return _Tracer(result, {output: {wanted}}).explanation(f"{verdict}.")


def _concludes(result: Result, outcome: Outcome, wanted: Any) -> Truth:
    if result.rulebase.kinds[outcome.name] == "set":
        return result.facts.truth(Has(outcome.name, wanted))
    if outcome.answer == wanted:
        return True
    low, high = outcome.bounds or (-math.inf, math.inf)
    return None if wanted in outcome.possible or (MISSING in outcome.possible and low <= wanted <= high) else False


def _may_give(rule: Rule, values: set[Fact]) -> bool:
    return not isinstance(rule.conclusion, Constant) or rule.conclusion.value in values


class _Tracer:
    """Builds an explanation, down from the names in `asked`. Each has the conclusions that "why not?" is asked of."""

    def __init__(self, result: Result, asked: dict[str, set[Fact]]) -> None:
        self._result = result
        self._facts = result.facts
        self._rulebase = result.rulebase
        self._asked = asked
        self._asking_why_not = any(asked.values())

    def explanation(self, verdict: str | None) -> Explanation:
        found = {name: self._step(name) for name in reversed(self._rulebase.order) if name in self._asked}
        steps = tuple(found[name] for name in self._asked if name in found)
        return Explanation(verdict, steps, {name: self._known(name) for name in self._asked}, self._result.problems)

    def _ask(self, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            self._asked.setdefault(name, set())
        return names

    def _step(self, name: str) -> Derivation:
        declared = self._rulebase.declared[name]
        if isinstance(declared, Let):
            reads = self._ask(names_in(declared.expression))
            return Derivation(name, self._known(name).text, formula=node_text(declared.expression), reads=reads)
        assert isinstance(declared, Output)
        attempts = tuple(self._adding(declared) if declared.adds else self._deciding(name))
        total = self._total(declared) if declared.is_sum else None
        return Derivation(name, str(self._result[name]), attempts, total=total, all_apply=declared.adds)

    def _deciding(self, output: str) -> Iterator[Attempt]:
        """The rules down to the first that is true; or, if something was hoped for, those that would give it."""
        hoped = self._asked[output]
        live = set(map(id, self._facts.live[output]))
        is_open = True
        for rule in self._rulebase.rules_for[output]:
            truth = self._facts.holds(rule)
            if (is_open and (truth is not False or not hoped)) or (hoped and _may_give(rule, hoped)):
                yield self._attempt(rule, truth, reached=is_open if truth is False else id(rule) in live)
            is_open = is_open and not truth

    def _adding(self, output: Output) -> Iterator[Attempt]:
        hoped = self._asked[output.name]
        for rule in self._rulebase.rules_for[output.name]:
            truth = self._facts.holds(rule)
            if output.is_sum and truth is not False:
                low, high = share(self._facts.values(rule.amount), certain=True)
                adds = "an unknown amount" if math.isinf(low) and math.isinf(high) else bounds_shown(low, high)
                yield replace(self._attempt(rule, truth, reached=True), adds=adds)
            elif output.is_sum or not hoped or _may_give(rule, hoped):
                yield self._attempt(rule, truth, reached=True)

    def _total(self, output: Output) -> str:
        """The sum in figures, such as "2 + (0 to 2) - 1 = 1 to 3", with one term for the bands of an unknown name."""
        terms: dict[object, tuple[float, float]] = {}
        blocks = self._result.program.blocks[output.name]
        bands_of = {id(rule): bands for block in blocks for bands in block.bands for rule in bands.rules}
        for rule in self._facts.live[output.name]:
            if (bands := bands_of.get(id(rule))) and (together := self._facts.added_if_unknown(bands)):
                terms[bands] = together
            else:
                terms[id(rule)] = share(self._facts.values(rule.amount), certain=bool(self._facts.holds(rule)))
        adding = (ends for ends in terms.values() if any(ends))
        items = [number_shown(low) if low == high else f"({bounds_shown(low, high)})" for low, high in adding]
        (total,) = self._facts.possible[output.name]
        words = " + ".join(items).replace("+ -", "- ") or "0"
        if output.least is not None and as_bounds(total).low == output.least:
            return f"{words}, held to at least {number_shown(output.least)}: {conclusion_shown(total)}"
        return f"{words} = {conclusion_shown(total)}" if len(items) > 1 else conclusion_shown(total)

    def _attempt(self, rule: Rule, truth: Truth, reached: bool) -> Attempt:
        checks = []
        for condition in rule.conditions:
            holds = self._facts.truth(condition)
            if truth is not False or holds is False:
                checks.append(Check(node_text(condition), holds, self._ask(names_in(condition))))
            if self._asking_why_not and holds is False:
                self._hope_for(condition)
        reads = self._ask(names_in(rule.conclusion)) if reached and truth is not False else ()
        return Attempt(rule.id, conclusion_text(rule), truth, reached, tuple(checks), reads)

    def _hope_for(self, condition: Condition) -> None:
        if isinstance(condition, Has):
            self._asked[condition.name].add(condition.value)
        elif (member := as_member(condition)) and not member.negated:
            self._asked[member.name].update(map(as_fact, member.values))

    def _known(self, name: str) -> Known:
        declared = self._rulebase.declared[name]
        if isinstance(declared, Input):
            return self._given(declared)
        kind = self._rulebase.kinds[name]
        if kind == "condition":
            truth = self._facts.truth(Holds(name))
            return Known(truth, TRUTHS[truth])
        values = in_order(self._facts.possible[name], () if isinstance(declared, Let) else declared.categories)
        if isinstance(declared, Output):
            words = [output_shown(declared, value) for value in values]
        else:
            values = tuple(_as_moment(value, kind) for value in values)
            words = list(map(conclusion_shown, values))
        if kind == "set" and len(values) > 1:
            words = [f"from {{{', '.join(values[0])}}} to {{{', '.join(values[1])}}}"]
        text = "unknown" if MISSING in values else listed(words, "or", MOST_LISTED)
        return Known(values[0] if is_settled(self._facts.possible[name]) else None, text)

    def _given(self, declared: Input) -> Known:
        reading = self._result.readings[declared.name]
        given = reading.value if reading.limit is None else str(reading.limit)
        if given is None:
            return Known(None, "missing" if reading.is_missing else "invalid" if reading.problem else "not asked")
        value = given.isoformat() if isinstance(given, datetime.date) else given
        return Known(value, f"{shown(given)} {declared.unit or ''}".rstrip())


def _as_moment(value: Fact, kind: str) -> Fact:
    """A date or a time as ISO text, if the calendar has it."""
    if kind == "number" or value is MISSING:
        return value
    if isinstance(value, Bounds):
        return bounds_shown(value.low, value.high, lambda end: conclusion_shown(_as_moment(end, kind)))
    assert isinstance(value, float)
    if kind == "time":
        return (EPOCH + datetime.timedelta(seconds=value)).isoformat()
    return datetime.date.fromordinal(int(value)).isoformat() if 1 <= value <= datetime.date.max.toordinal() else value
