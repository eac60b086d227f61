"""An interview that works back from its goals, and asks only what can still change the answer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from rulegen.engine import NOT_ASKED, CaseEngine, Result
from rulegen.engine.case.facts import Facts
from rulegen.engine.case.why import Explanation, explain
from rulegen.engine.names import find_output
from rulegen.errors import DataError
from rulegen.model import And, Bound, Compare, Constant, Input, Kind, Let, Name, Rule, Rulebase, names_in
from rulegen.solver.budget import Budget, TooHardError
from rulegen.solver.search import is_impossible
from rulegen.solver.space import NO_CONCLUSION, KnownValues, Space, read_givens
from rulegen.solver.translation import Translator

Trail = tuple[Rule | Let, ...]
STEPS = 300_000  # for choosing one question
MOST_RULES = 1_000  # that may still apply; with more, a proof would not fit in those steps


@dataclass(frozen=True, slots=True)
class Question:
    """The input to ask for next. `why` leads from the rule or let that reads it up to a rule for a goal."""

    name: str
    prompt: str
    kind: Kind
    unit: str | None
    range: tuple[Bound, Bound] | None
    choices: tuple[str, ...]
    cost: float | None
    why: Trail


class Consultation:
    """Put `question` to the user, pass on the reply, and repeat until it is None. Then show `result`.

    The goals are by default the outputs that no other output reads. In `given`, None means "don't know".
    """

    def __init__(
        self, rulebase: Rulebase, goals: str | Iterable[str] = (), given: Mapping[str, object] | None = None
    ) -> None:
        self._engine = CaseEngine(rulebase)
        self.rulebase = rulebase
        names = [goals] if isinstance(goals, str) else dict.fromkeys(goals)
        self.goals = tuple(find_output(rulebase, name).name for name in names) or final_outputs(rulebase)
        self._turns = [_Turn(self._engine, self.goals, read_givens(self._engine, given or {}))]

    @property
    def question(self) -> Question | None:
        """The next question, or None once no reply could settle a goal that is still open."""
        return self._turns[-1].question

    @property
    def replies(self) -> KnownValues:
        """All that was given or answered, in order. A laboratory's limit is its text."""
        return dict(self._turns[-1].known)

    @property
    def result(self) -> Result:
        """What follows so far. An input that was not asked for is neither missing nor known."""
        return self._turns[-1].result

    def explanation(self, output: str) -> Explanation:
        """How an output follows from the replies so far."""
        return explain(self.result, output)

    def answer(self, value: object) -> None:
        """Reply to the question. An invalid value raises `DataError`, and the question stands."""
        if self.question is None:
            raise DataError("there is no question to answer: the consultation is over. Read its result, or go back.")
        known = read_givens(self._engine, {**self.replies, self.question.name: value})
        self._turns.append(_Turn(self._engine, self.goals, known))

    def dont_know(self) -> None:
        """Reply that the input is missing. It is not asked for again."""
        self.answer(None)

    def back(self) -> bool:
        """Take back the last reply, if there is one."""
        return len(self._turns) > 1 and bool(self._turns.pop())


def final_outputs(rulebase: Rulebase) -> tuple[str, ...]:
    """The outputs that no other is concluded from."""
    read = rulebase.behind(*(name for output in rulebase.rules_for for name in rulebase.uses[output]))
    return tuple(output for output in rulebase.rules_for if output not in read)


@dataclass
class _Turn:
    engine: CaseEngine
    goals: tuple[str, ...]
    known: KnownValues

    @cached_property
    def result(self) -> Result:
        inputs = self.engine.rulebase.inputs
        return self.engine.run({each.name: self.known.get(each.name, NOT_ASKED) for each in inputs})

    @cached_property
    def question(self) -> Question | None:
        """The cheapest input that could decide a goal, and of equally cheap ones the first that the rules read."""
        goals = [goal for goal in self.goals if not self.result[goal].settled]
        candidates = [
            (goal, question) for goal in goals for question in _questions(goal, self.result.facts, self.known)
        ]
        if not candidates:
            return None
        prospects = Prospects(self.result.facts, goals, self.known)
        hopeful = [goal for goal in goals if prospects.can_settle(goal)]
        ranked = sorted((each for each in candidates if each[0] in hopeful), key=lambda each: each[1].cost or 0)
        deciding = (question for goal, question in ranked if prospects.can_settle(goal, only_with=question.name))
        # Where either of two inputs would do, neither is indispensable.
        return next(deciding, ranked[0][1] if ranked else None)


def _questions(goal: str, facts: Facts, known: KnownValues) -> Iterator[Question]:
    """Backward chaining: depth first through the conditions that are unknown, down to the inputs."""
    pending: list[tuple[str, Trail]] = [(goal, ())]
    seen = set(known)
    while pending:
        name, trail = pending.pop()
        if name in seen or not facts.needs(Name(name)):
            continue
        seen.add(name)
        each = facts.rulebase.declared[name]
        if isinstance(each, Input):
            prompt = each.ask or (f"Which of these apply, for {name}?" if each.kind == "set" else f"What is {name}?")
            yield Question(name, prompt, each.kind, each.unit, each.range, each.categories, each.cost, trail)
        elif isinstance(each, Let):
            pending += [(read, (each, *trail)) for read in reversed(names_in(*facts.unknown_parts(each.expression)))]
        else:
            for rule in reversed(facts.live[name]):
                reads = names_in(*facts.unknown_parts(And(rule.conditions)), rule.conclusion)
                pending += [(read, (rule, *trail)) for read in reversed(reads)]


class Prospects:
    """What further replies could achieve. Where the solver cannot tell, a question is worth asking."""

    def __init__(self, facts: Facts, goals: list[str], known: KnownValues) -> None:
        live = tuple(rule for rules in facts.live.values() for rule in rules)
        self._endings = {goal: _endings(goal, facts) for goal in goals if len(live) <= MOST_RULES}
        self._budget = Budget(STEPS)
        if endings := [ending for found in self._endings.values() for ending in found]:
            self._translator = Translator(Space(replace(facts.rulebase, rules=live), known, endings))

    def can_settle(self, goal: str, only_with: str | None = None) -> bool:
        """Whether some replies would settle a goal; and, if an input is named, would not without that one."""
        if not (endings := self._endings.get(goal)) or self._budget.steps < 0:
            return True
        blind = Translator(self._translator.space.without(only_with)) if only_with else None
        try:
            for ending in endings:
                unsettled = [blind.condition(ending, False, surely=False)] if blind else []
                if not is_impossible(self._translator, [*unsettled, self._translator.condition(ending)], self._budget):
                    return True
        except TooHardError:
            return True
        return False


def _endings(goal: str, facts: Facts) -> list[Compare]:
    """The ways in which a goal could be settled. A sum, a set or a calculation has none: each reply narrows it."""
    rules = facts.live[goal]
    if not all(rule.sign == "=" and isinstance(rule.conclusion, Constant) for rule in rules):
        return []
    conclusions = [rule.conclusion for rule in rules] + [NO_CONCLUSION] * (None in facts.possible[goal])
    return [Compare(Name(goal), "=", conclusion) for conclusion in dict.fromkeys(conclusions)]
