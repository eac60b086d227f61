"""A rulebase run on a table whose outcomes may be known: what every figure is counted from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.table import Decisions, TableEngine
from rulegen.errors import OptionError
from rulegen.model import Condition, Constant, Output, Rule, Rulebase, Tally, names_in, names_read
from rulegen.outcomes import AS_DECLARED, Outcomes, Scores, StudyQuestion, question_for, read_outcomes
from rulegen.outcomes.checklists import RuleCatch
from rulegen.outcomes.question import column_of
from rulegen.statistics import Floats, Mask
from rulegen.tables import Table

CACHE_BYTES = 100_000_000
TINY = 1e-300


class Trial:
    """Rules share conditions and inputs, so each `mask` and each column of `values` is remembered, within a bound on
    memory. A mask goes by the guesses of earlier outputs, as the rule that decides a case does.
    """

    def __init__(self, rulebase: Rulebase, frame: pl.DataFrame, question: StudyQuestion = AS_DECLARED) -> None:
        self.rulebase = rulebase
        self.table = frame  # as it was given
        self.frame = frame = question.one_row_a_case(frame)
        self.question = question
        self.weight = question.weights(frame)
        self.group = question.groups(frame)
        self.decisions = TableEngine(rulebase).decide(frame)
        masks_kept = CACHE_BYTES // (frame.height + 1)
        self.mask = lru_cache(masks_kept)(partial(_mask, rulebase, set(frame.columns), self.decisions))
        self.values = lru_cache(masks_kept // 8)(self.decisions.numbers)

    @cached_property
    def scored(self) -> dict[str, "ScoredOutput"]:
        """Every output that the table can score, in the order that they are declared."""
        read = cache(partial(read_outcomes, self.frame))  # a risk and its sum have the same outcomes
        return {
            output.name: ScoredOutput(self, output, read(question))
            for output in self.rulebase.outputs
            if (question := question_for(self.rulebase, output, self.question, self.frame.columns))
        }

    @property
    def risks(self) -> dict[str, "ScoredOutput"]:
        """The scored outputs that are held against an event."""
        return {name: each for name, each in self.scored.items() if each.outcomes.against}

    def figures_for(self, scored: "ScoredOutput") -> "ScoredOutput":
        """Where an output's figures come from: a sum has those of the first output that is worked out from it."""
        from_it = (each for each in self.scored.values() if each is not scored and each.scale == scored.output)
        return next(from_it, scored)

    def holds(self, conditions: Iterable[Condition]) -> Mask:
        """The rows where all are true."""
        return self.decisions.holds(conditions)

    def adds(self, rule: Rule) -> Mask | bool:
        """The rows that a rule would add to if its conditions held: those with its amount known, or with a step."""
        if rule.sign == "=" or isinstance(rule.conclusion, Constant):
            return True
        return self.decisions.adding(rule.amount)

    def applying(self, output: str) -> Iterable[Mask]:
        """For each of an output's rules, the rows that it adds to or, in a list, is the first to fit."""
        for position, rule in enumerate(self.rulebase.rules_for[output]):
            if rule.sign == "=":
                yield self.decisions[output].rule_index == position
            else:
                holds = self.holds(rule.conditions)
                adds = self.adds(rule)
                yield holds if adds is True else holds & adds

    def reaching(self, output: str, position: int) -> Mask:
        """The rows that no earlier rule of the output decides, which is all of them where rules add."""
        if self.rulebase.rules_for[output][position].sign != "=":
            return np.ones(self.frame.height, bool)
        decided_at = self.decisions[output].rule_index
        return (decided_at >= position) | (decided_at < 0)


class ScoredOutput:
    """An output's results beside the outcomes, with the tally of each of its rules."""

    def __init__(self, trial: Trial, output: Output, outcomes: Outcomes) -> None:
        self.trial = trial
        self.output = output
        self.outcomes = outcomes
        self.rules = trial.rulebase.rules_for[output.name]
        self.decision = trial.decisions[output.name]
        self.predictions = outcomes.predictions(trial.rulebase, trial.decisions, output)
        self.scale = self.predictions.scale
        self.known = outcomes.known
        self.unanswered = outcomes.known & ~self.predictions.answered

    @cached_property
    def overall(self) -> Scores:
        return self.outcomes.scores(self.predictions)

    def by_rule(self, rows: Mask, weights: NDArray[Any] | None = None) -> NDArray[Any]:
        """How many of the rows each rule decides or adds to, or the sum of their weights."""
        if self.output.adds:
            counted = rows if weights is None else np.where(rows, weights, 0)
            return np.array([counted[applies].sum() for applies in self.trial.applying(self.output.name)])
        chosen = None if weights is None else weights[rows]
        return np.bincount(self.decision.rule_index[rows] + 1, chosen, len(self.rules) + 1)[1:]

    @cached_property
    def decided(self) -> list[Tally]:
        """Each rule's tally in its place."""
        if self.output.adds:
            applying = zip(self.rules, self.trial.applying(self.output.name), strict=True)
            return [self._tallier(rule)(rows) for rule, rows in applying]
        marks = self.outcomes.marks(self.predictions.guess)
        counted = self.known & np.isfinite(marks)
        cases = self.by_rule(counted)
        if (weight := self._error_weights(marks)) is None:
            totals = self.by_rule(counted, marks)
        else:
            totals = self.by_rule(counted, marks * weight) * cases / np.maximum(self.by_rule(counted, weight), TINY)
        return list(map(self.outcomes.tally, cases.tolist(), totals.tolist()))

    def _error_weights(self, marks: NDArray[Any]) -> Floats | None:
        """Counts are never weighted, but a mean error is, as it is among the figures."""
        return None if marks.dtype == bool else self.trial.weight

    @cached_property
    def alone(self) -> list[Tally | None]:
        """Each rule's tally when it is read alone. That means nothing for an `otherwise`, or where rules add."""
        fits = self.trial.decisions.fits
        return [self._tallier(rule)(fits(rule.conditions)) if is_read_alone(rule) else None for rule in self.rules]

    @cached_property
    def catches(self) -> tuple[RuleCatch, ...]:
        """The figures of each rule, where the output is a checklist."""
        return self.outcomes.catches(self.trial.rulebase, self.trial.decisions, self.output)

    def alone_by_stage(self, rule: Rule, stages: list[tuple[Condition, ...]]) -> Iterator[Tally | None]:
        """A rule read alone with each set of conditions in place of its own; `None` where the table lacks a column."""
        tests = {id(test): test for stage in stages for test in stage}  # hashing each anew would take most of the time
        masks = {key: self.trial.mask(test) for key, test in tests.items()}
        tally = self._tallier(rule)
        everyone = self.known & self.trial.adds(rule)
        for stage in stages:
            found = [mask for test in stage if (mask := masks[id(test)]) is not None]
            yield tally(reduce(np.logical_and, found, everyone)) if len(found) == len(stage) else None

    def _tallier(self, rule: Rule) -> Callable[[Mask], Tally]:
        """A function from some rows to how the rule does on them. An item of a sum is judged by the whole sum."""
        if self.output.is_sum:
            marks = self._marks_of_guesses
        elif isinstance(rule.conclusion, Constant):
            marks = self.outcomes.marks(rule.conclusion.value)
        else:
            marks = self.outcomes.marks(self.trial.values(rule.conclusion))
        is_flag = marks.dtype == bool  # which are several times quicker to count than to sum
        counted = self.known if is_flag else self.known & np.isfinite(marks)
        weight = self._error_weights(marks)

        def tally(rows: Mask) -> Tally:
            rows = rows & counted
            total = np.count_nonzero(rows & marks) if is_flag else marks[rows].sum()
            if weight is not None and weight[rows].any():
                total = np.count_nonzero(rows) * np.average(marks[rows], weights=weight[rows])
            return self.outcomes.tally(int(np.count_nonzero(rows)), float(total))

        return tally

    @cached_property
    def _marks_of_guesses(self) -> NDArray[Any]:
        return self.outcomes.marks(self.predictions.guess)

    @cached_property
    def needs(self) -> dict[str, int]:
        """For each input, the known rows that it leaves with no answer."""
        decision = self.decision
        if not (self.known | decision.settled).all():
            decision = TableEngine(self.trial.rulebase).decide(self.trial.frame.filter(self.known))[self.output.name]
        return dict(Counter(decision.needing()).most_common())

    @cached_property
    def mean_cost(self) -> float | None:
        """The cost of the inputs looked at going down the list until a rule decides, each paid once."""
        rulebase = self.trial.rulebase
        behind = rulebase.behind(self.output.name)
        costs = {given.name: given.cost for given in rulebase.inputs if given.cost is not None and given.name in behind}
        if not costs:
            return None
        looked_at = {name: np.zeros_like(self.known) for name in behind} | {self.output.name: self.known}
        for reader in (name for name in reversed(rulebase.order) if name in behind):
            for name, position in self._first_uses(reader).items():
                looked_at[name] |= looked_at[reader] & (self.trial.reaching(reader, position) if position else True)
        return float(sum(cost * looked_at[name].sum() for name, cost in costs.items()) / self.known.sum())

    def _first_uses(self, reader: str) -> dict[str, int]:
        """The position of the first rule that mentions each name which an output reads. A `let` reads all at once."""
        first = dict.fromkeys(self.trial.rulebase.uses[reader], 0)
        for position, rule in reversed(list(enumerate(self.trial.rulebase.rules_for.get(reader, ())))):
            first |= dict.fromkeys(names_read(rule), position)
        return first


def trial_of(rulebase: Rulebase, table: Table, asked: StudyQuestion, by: str | None = None) -> Trial:
    """A trial as a user asks for one: with the defaults that the table suggests, and no option passed over.

    The codes of centres, or of the subgroups that `by` makes, repeat as patients' do, but are not taken for those.
    """
    frame = table.frame
    others = [name for name in frame.columns if name not in (centre_of(rulebase), by and column_of(frame, by).name)]
    question = asked.with_defaults(rulebase, frame, table.units)
    if question.group not in (None, *others):
        question = replace(question, group=asked.with_defaults(rulebase, frame[others], {}).group)
    trial = Trial(rulebase, frame, question)
    if trial.scored and not trial.risks:
        if asked.column is not None:
            raise OptionError("no output is a score to hold against that outcome. Leave out --outcome.")
        if asked.time or asked.entry or asked.horizon is not None:
            raise OptionError("--time, --entry and --horizon are for an event. Name it, as in --outcome died=yes.")
    return trial


def centre_of(rulebase: Rulebase) -> str | None:
    """The column whose centres were held out in learning."""
    return next((each.design.centre for each in rulebase.outputs if each.design and each.design.centre), None)


def is_read_alone(rule: Rule) -> bool:
    return rule.sign == "=" and not rule.is_otherwise


def _mask(rulebase: Rulebase, columns: set[str], decisions: Decisions, condition: Condition) -> Mask | None:
    """The rows that a condition fits, or `None` if the table lacks an input behind it."""
    inputs = (name for name in rulebase.behind(*names_in(condition)) if name not in rulebase.uses)
    return decisions.fits((condition,)) if all(name in columns for name in inputs) else None
