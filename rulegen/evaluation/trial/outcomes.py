"""An output's guesses beside the truth: what all kinds share, then classes, numbers and sets."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.table import TableEngine
from rulegen.evaluation.events import column_of
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import Scores, SetScores, class_codes, score_codes, score_numbers, score_sets
from rulegen.evaluation.trial.run import Run
from rulegen.model import Condition, Constant, Input, Output, Rule, Tally, names_in
from rulegen.statistics import Floats, Mask
from rulegen.values.categories import match_category
from rulegen.values.reading import Reader

Rows = Mask | NDArray[np.intp] | slice
Tallier = Callable[[Mask], Tally]
ALL = slice(None)
UNDECLARED = "(other)"


class ScoredOutput(ABC):
    """`truth` and `guess` have an entry for each row of the table. The truth is there in the rows that are `known`."""

    is_number = False
    classes: tuple[str, ...] = ()
    truth: NDArray[Any]
    guess: NDArray[Any]
    known: Mask
    answered: Mask

    def __init__(self, trial: Run, output: Output, column: str) -> None:
        self.trial = trial
        self.output = output
        self.rules = trial.rulebase.rules_for[output.name]
        self.decision = trial.decisions[output.name]
        self.column = column_of(trial.frame, column)
        self.undeclared = self.column.clear()  # the outcomes that are neither blank nor a value of the output

    @abstractmethod
    def scores(self, rows: Rows = ALL) -> Scores | SetScores | RiskScores: ...

    @abstractmethod
    def tallier(self, rule: Rule) -> Tallier:
        """A function from some known rows to how the rule does on them."""

    @cached_property
    def overall(self) -> Scores | SetScores | RiskScores:
        return self.scores()

    def _weighting(self, rows: Rows) -> dict[str, Any]:
        given = {"weight": self.trial.weight, "group": self.trial.group}
        return {name: each[rows] for name, each in given.items() if each is not None}

    def by_rule(self, rows: Mask, weights: NDArray[Any] | None = None) -> NDArray[Any]:
        """How many of the rows each rule decides or adds to, or the sum of their weights."""
        if self.output.adds:
            applying = self.trial.applying(self.output.name)
            if weights is None:
                return np.array([np.count_nonzero(rows & applies) for applies in applying])
            counted = np.where(rows, weights, 0)
            return np.array([counted[applies].sum() for applies in applying])
        chosen = None if weights is None else weights[rows]
        return np.bincount(self.decision.rule_index[rows] + 1, chosen, len(self.rules) + 1)[1:]

    @cached_property
    def decided(self) -> list[Tally]:
        """Each rule's tally in its place."""
        return self._decided()

    def _decided(self) -> list[Tally]:
        applying = zip(self.rules, self.trial.applying(self.output.name), strict=True)
        return [self.tallier(rule)(rows & self.known) for rule, rows in applying]

    @cached_property
    def alone(self) -> list[Tally | None]:
        """Each rule's tally when it is read alone. That means nothing for an `otherwise`, or where rules add."""
        return [
            self.tallier(rule)(self.trial.holds(rule.conditions) & self.known) if is_read_alone(rule) else None
            for rule in self.rules
        ]

    def alone_by_stage(self, rule: Rule, stages: list[tuple[Condition, ...]]) -> Iterator[Tally | None]:
        """A rule read alone with each set of conditions in place of its own; `None` where the table lacks a column."""
        tests = {id(test): test for stage in stages for test in stage}  # hashing each anew would take most of the time
        masks = {key: self.trial.mask(test) for key, test in tests.items()}
        tally = self.tallier(rule)
        everyone = self.known & self.trial.adds(rule)
        for stage in stages:
            found = [mask for test in stage if (mask := masks[id(test)]) is not None]
            yield tally(reduce(np.logical_and, found, everyone)) if len(found) == len(stage) else None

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
            first |= dict.fromkeys(names_in(*rule.conditions, rule.conclusion), position)
        return first


class ScoredClass(ScoredOutput):
    """Classes are positions in `classes`, with -1 for none.

    An outcome that the rulebase does not declare is a class of its own, so it counts as a wrong guess.
    """

    def __init__(self, trial: Run, output: Output) -> None:
        super().__init__(trial, output, output.name)
        declared = output.categories
        self.truth = _class_positions(self.column, declared)
        self.known = self.truth >= 0
        self.undeclared = self.column.filter(self.truth == len(declared))
        self.classes = (*declared, UNDECLARED * (1 + (UNDECLARED in declared))) if len(self.undeclared) else declared
        concluded = np.array([*(class_of(rule, declared) for rule in self.rules), -1], np.int32)
        self.guess = concluded[self.decision.rule_index]
        self.answered = (self.guess >= 0) & self.decision.settled

    def scores(self, rows: Rows = ALL) -> Scores:
        return score_codes(
            self.truth[rows], self.guess[rows], self.answered[rows], self.classes, **self._weighting(rows)
        )

    def class_counts(self, weights: Floats | None = None) -> NDArray[Any]:
        """The cases of each class (columns) that each rule (rows) decides."""
        height, width = len(self.rules) + 1, len(self.classes) + 1
        cells = (self.decision.rule_index.astype(np.intp) + 1) * width + (self.truth + 1)
        return np.bincount(cells, weights, height * width).reshape(height, width)[1:, 1:]

    def _decided(self) -> list[Tally]:
        rows = zip(self.rules, self.class_counts(), strict=True)
        return [Tally(int(counts.sum()), int(counts[class_of(rule, self.classes)])) for rule, counts in rows]

    def tallier(self, rule: Rule) -> Tallier:
        return _right_in(self.truth == class_of(rule, self.classes))


class ScoredNumber(ScoredOutput):
    """Numbers are floats, with NaN for none. A rule that adds is judged by the error of the whole sum."""

    is_number = True

    def __init__(self, trial: Run, output: Output) -> None:
        super().__init__(trial, output, output.name)
        self.truth = self.column.cast(pl.Float64, strict=False).to_numpy()
        self.known = np.isfinite(self.truth)
        self.undeclared = self.column.filter(~self.known).drop_nulls().drop_nans()
        self.guess = self.decision.guess.cast(pl.Float64).to_numpy()
        self.answered = np.isfinite(self.guess) & self.decision.settled

    def scores(self, rows: Rows = ALL) -> Scores:
        return score_numbers(self.truth[rows], self.guess[rows], self.answered[rows], **self._weighting(rows))

    def _decided(self) -> list[Tally]:
        errors = np.abs(self.guess - self.truth)
        scored = np.isfinite(errors)
        sums = zip(self.by_rule(scored).tolist(), self.by_rule(scored, errors).tolist(), strict=True)
        return [Tally(cases, error=total / (cases or 1)) for cases, total in sums]

    def tallier(self, rule: Rule) -> Tallier:
        def tally(rows: Mask) -> Tally:
            errors = np.abs(self.truth[rows] - self._concluded(rule, rows))
            errors = errors[np.isfinite(errors)]
            return Tally(len(errors), error=float(errors.sum()) / (len(errors) or 1))

        return tally

    def _concluded(self, rule: Rule, rows: Mask) -> Any:
        """The number that a rule would conclude for each of the rows."""
        if self.output.adds:
            return self.guess[rows]
        if isinstance(rule.conclusion, Constant):
            return rule.conclusion.value
        return self.trial.values(rule.conclusion)[rows]


class ScoredSet(ScoredOutput):
    """A set is a row of flags, one for each of `classes`. Its cells are read as those of an input are."""

    def __init__(self, trial: Run, output: Output) -> None:
        super().__init__(trial, output, output.name)
        self.classes = output.categories
        reader = Reader(Input(output.name, "set", output.categories), trial.rulebase.missing)
        cells = self.column.drop_nulls().unique()
        readings = [reader.read(cell) for cell in cells.to_list()]
        places = self.column.to_frame("cell").join(
            cells.to_frame("cell").with_row_index(), "cell", "left", maintain_order="left"
        )
        place = places["index"].fill_null(len(cells)).to_numpy()
        ticked: list[Any] = [*(reading.value for reading in readings), None]
        self.truth = np.array([[name in (boxes or ()) for name in self.classes] for boxes in ticked])[place]
        self.known = np.array([boxes is not None for boxes in ticked])[place]
        self.undeclared = self.column.filter(np.array([*(bool(each.problem) for each in readings), False])[place])
        self.guess = np.column_stack(
            [self.decision.guess.list.contains(name).fill_null(False) for name in self.classes]
        )
        self.answered = self.decision.settled

    def scores(self, rows: Rows = ALL) -> SetScores:
        rows = np.arange(len(self.known))[rows][self.known[rows]]
        return score_sets(
            self.truth[rows], self.guess[rows], self.answered[rows], self.classes, **self._weighting(rows)
        )

    def tallier(self, rule: Rule) -> Tallier:
        return _right_in(self.truth[:, class_of(rule, self.classes)])


def is_read_alone(rule: Rule) -> bool:
    return rule.sign == "=" and not rule.is_otherwise


def class_of(rule: Rule, classes: tuple[str, ...]) -> int:
    assert isinstance(rule.conclusion, Constant)
    return classes.index(str(rule.conclusion.value))


def _right_in(is_right: Mask) -> Tallier:
    return lambda rows: Tally(int(np.count_nonzero(rows)), int(np.count_nonzero(rows & is_right)))


def _class_positions(column: pl.Series, declared: tuple[str, ...]) -> NDArray[np.int32]:
    """With -1 for a blank, and one past the end for no class."""
    codes = class_codes(column, declared) if column.dtype == pl.String else np.full(len(column), -1)
    unmatched = column.filter(codes < 0).drop_nulls().unique()
    if unmatched.is_empty():
        return codes
    found = [_class_position(cell, declared) for cell in unmatched]
    respelled = column.replace_strict(unmatched, found, default=-1, return_dtype=pl.Int32)
    return np.where(codes < 0, respelled.to_numpy(), codes)


def _class_position(cell: object, declared: tuple[str, ...]) -> int:
    if (match := match_category(declared, cell)) is not None:
        return declared.index(match)
    return -1 if cell != cell else len(declared)
