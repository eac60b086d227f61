"""One output's results for every row of a table. The Series are built when they are first asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.logic import members_in_order
from rulegen.engine.table.columns import Column, NumberColumn, SetColumn
from rulegen.engine.table.lists import Descent, constant
from rulegen.engine.table.rows import Positions, Rows, distinct, include, looked_up, names_by_row, nulls, unpack
from rulegen.engine.table.verdicts import Verdict
from rulegen.model import Output


class Needs:
    """The rows that need each input. A score and its risk share one, so that its texts are built once."""

    def __init__(self, rows: dict[str, Rows], height: int) -> None:
        self.rows = rows
        self._height = height

    def are(self, rows: dict[str, Rows]) -> bool:
        return rows.keys() == self.rows.keys() and all(np.array_equal(rows[name], self.rows[name]) for name in rows)

    @cached_property
    def names(self) -> pl.Series:
        return names_by_row(self.rows, self._height)


class Decision(ABC):
    def __init__(self, output: Output, verdict: Verdict, guesses: Column, needs: Needs) -> None:
        self.output = output
        self.settled = unpack(verdict.settled, verdict.facts.height)
        self._rules = verdict.facts.rulebase.rules_for[output.name]
        self._verdict = verdict
        self._guesses = guesses
        self._needs = needs

    @property
    @abstractmethod
    def rule_index(self) -> Positions:
        """The position among the output's rules of the first that is true for the guess, or -1."""

    @property
    @abstractmethod
    def rule(self) -> pl.Series:
        """The id of the rule behind the guess or, where rules add, the ids of all that applied, joined by commas."""

    @abstractmethod
    def _guessed_categories(self) -> pl.Series: ...

    @property
    def guessed_numbers(self) -> NDArray[np.float64]:
        """The guesses of a number, with NaN for none."""
        return self.guess.cast(pl.Float64).to_numpy()

    @cached_property
    def guess(self) -> pl.Series:
        if not isinstance(self._guesses, NumberColumn):
            return self._guessed_categories()
        answers = self._verdict.column
        assert isinstance(answers, NumberColumn)
        return pl.Series(np.where(self.settled, answers.values, self._guesses.values), nan_to_null=True)

    @cached_property
    def answer(self) -> pl.Series:
        return self.guess.zip_with(pl.Series(self.settled), nulls(1, self.guess.dtype))

    @property
    def needs(self) -> pl.Series:
        """Names joined by commas, and null where nothing is needed."""
        return self._needs.names

    @property
    def low(self) -> pl.Series:
        """The least that a number can be. It is infinite at an end that has no bound, and null if neither has."""
        return self._bounds[0]

    @property
    def high(self) -> pl.Series:
        return self._bounds[1]

    def needing(self) -> dict[str, int]:
        """How many rows need each input."""
        return {name: int(np.bitwise_count(rows).sum()) for name, rows in self._needs.rows.items()}

    @cached_property
    def _bounds(self) -> list[pl.Series]:
        low, high = self._verdict.ends()
        is_bounded = (low <= high) & ~(np.isinf(low) & np.isinf(high))
        return [pl.Series(np.where(is_bounded, end, np.nan), nan_to_null=True) for end in (low, high)]


class ListDecision(Decision):
    """The decision of a list. `chosen` is the position of each row's first true rule, or else the number of rules."""

    def __init__(self, output: Output, verdict: Verdict, guesses: Column, needs: Needs, chosen: Positions) -> None:
        super().__init__(output, verdict, guesses, needs)
        self._chosen = chosen

    @cached_property
    def rule_index(self) -> Positions:
        return _or_none(self._chosen, len(self._rules))

    @cached_property
    def rule(self) -> pl.Series:
        return self._by_rule(rule.id for rule in self._rules)

    def _guessed_categories(self) -> pl.Series:
        return self._by_rule(constant(rule.conclusion) for rule in self._rules)

    def _by_rule(self, texts: Iterable[object]) -> pl.Series:
        return looked_up([*texts, None], self._chosen)


class AddedDecision(Decision):
    """The decision of a sum or a set. `applied` holds, for each rule, the rows in which it is true for the guess."""

    def __init__(self, output: Output, verdict: Verdict, guesses: Column, needs: Needs, applied: list[Rows]) -> None:
        super().__init__(output, verdict, guesses, needs)
        self._applied = applied

    @cached_property
    def rule_index(self) -> Positions:
        descent = Descent(self._verdict.facts)
        for rows in self._applied:
            descent.step(rows)
        return _or_none(descent.passed(), len(self._rules))

    @cached_property
    def rule(self) -> pl.Series:
        by_id: dict[str, Rows] = {}
        for rule, rows in zip(self._rules, self._applied, strict=True):
            include(by_id, rule.id, rows)
        return names_by_row(by_id, len(self.settled))

    def _guessed_categories(self) -> pl.Series:
        """A list for each row: the answer if there is one, and else the members that the guess adds."""
        verdict = self._verdict
        answers, guesses = verdict.column, self._guesses
        assert isinstance(answers, SetColumn) and isinstance(guesses, SetColumn)
        members = members_in_order(self._rules)
        having = {
            str(place): (answers.sure[member] & verdict.settled) | (guesses.sure[member] & ~verdict.settled)
            for place, member in enumerate(members)
        }
        places = names_by_row(having, len(self.settled))
        firsts, groups = distinct(places.to_frame())
        lists = [[members[int(place)] for place in text.split(",")] if text else [] for text in places.gather(firsts)]
        return pl.Series(lists, dtype=pl.List(pl.String)).gather(groups)


def _or_none(passed: Positions, rules: int) -> Positions:
    return np.where(passed.astype(np.intp) == rules, np.intp(-1), passed)
