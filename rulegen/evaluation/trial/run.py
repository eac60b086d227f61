"""A rulebase run on a table, ready for questions about its rules and conditions."""

from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np
import polars as pl

from rulegen.engine.table import Decisions, TableEngine
from rulegen.evaluation.trial.scoring import AS_DECLARED, Scoring
from rulegen.model import Condition, Constant, Rule, Rulebase, names_in
from rulegen.statistics import Mask

CACHE_BYTES = 100_000_000


class Run:
    """Rules share conditions and inputs, so each `mask` and each column of `values` is remembered, within a bound on
    memory. Both go by what is known of a case, and never by a guess.
    """

    def __init__(self, rulebase: Rulebase, frame: pl.DataFrame, scoring: Scoring = AS_DECLARED) -> None:
        self.rulebase = rulebase
        self.frame = frame
        self.table = frame  # as it was given, where `frame` repeats the rows that have a count
        self.scoring = scoring
        self.weight = scoring.weights(frame)
        self.group = scoring.groups(frame)
        self.decisions = TableEngine(rulebase).decide(frame)
        masks_kept = CACHE_BYTES // (frame.height + 1)
        self.mask = lru_cache(masks_kept)(partial(_mask, rulebase, set(frame.columns), self.decisions))
        self.values = lru_cache(masks_kept // 8)(self.decisions.numbers)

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


def inputs_behind(rulebase: Rulebase, names: Iterable[str]) -> list[str]:
    """The inputs that some names rest on, as they are declared."""
    behind = rulebase.behind(*names)
    return [given.name for given in rulebase.inputs if given.name in behind]


def _mask(rulebase: Rulebase, columns: set[str], decisions: Decisions, condition: Condition) -> Mask | None:
    """The rows where a condition is true, or `None` if the table lacks an input behind it."""
    inputs = (name for name in rulebase.behind(*names_in(condition)) if name not in rulebase.uses)
    return decisions.holds((condition,)) if all(name in columns for name in inputs) else None
