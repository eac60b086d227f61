"""The questions that checks put to the solver, within one budget."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TypeVar

from rulegen.checks.findings import Finding
from rulegen.engine import CaseEngine, Result
from rulegen.engine.bounds import Bounds
from rulegen.engine.cells import runs_of_ones
from rulegen.model import Condition, Output, Rule, as_written
from rulegen.solver.budget import Budget, TooHardError
from rulegen.solver.cell_formulas import Formula
from rulegen.solver.search import Solution, solutions
from rulegen.solver.space import Space
from rulegen.solver.translation import Translator
from rulegen.solver.witness import Case

STEPS = 40_000_000
STEPS_A_PROOF = 400_000
PROOFS_A_SEARCH = 10  # looking for a case is one question about all of an output's rules, so it gets more steps
MOST_TRIES = 20  # at regions whose arithmetic gives no case

Item = TypeVar("Item")
Subject = TypeVar("Subject", Rule, Output)


class Prover:
    """Puts questions to the solver. `unfinished` holds the rules and outputs about which one stayed open.

    `conclusions` gives all that a rule concludes, by the identity of the first. `goals` are as for a `Space`.
    """

    def __init__(self, engine: CaseEngine, effort: float, goals: Iterable[Condition]) -> None:
        self.engine = engine
        self.rulebase = engine.rulebase
        self.space = Space(self.rulebase, goals=goals)
        self.conclusions = {id(written[0]): written for written in as_written(self.rulebase.rules)}
        self.translator = Translator(self.space)
        self.unfinished: dict[int, Rule | Output] = {}
        self._budget = Budget(STEPS * effort)
        self._steps_a_proof = STEPS_A_PROOF * effort
        self._is_in_doubt = False
        self._positions = {id(rule): at for rules in self.rulebase.rules_for.values() for at, rule in enumerate(rules)}

    @cached_property
    def unrestricted(self) -> Translator:
        """A translator for all cases, those with blanks and with values out of range included."""
        return Translator(Space(self.rulebase, valid_only=False))

    def ask(self, question: Callable[["Prover", Subject], Iterator[Finding]], subject: Subject) -> list[Finding]:
        """What a check finds about a rule or an output, before its budget runs out."""
        findings = []
        self._is_in_doubt = False
        try:
            for finding in question(self, subject):
                findings.append(finding)
        except TooHardError:
            self._is_in_doubt = True
        if self._is_in_doubt:
            self.unfinished[id(subject)] = subject
        return findings

    def budget(self, proofs: int = 1) -> Budget:
        return self._budget.share(proofs * self._steps_a_proof)

    def passing_above(self, rule: Rule) -> list[Formula]:
        """For each rule that is tried before this one, the formula that it does not surely apply."""
        if rule.sign != "=":
            return []
        return self.translator.each_rule(rule.output, False, False)[: self._positions[id(rule)]]

    def sums_read(self, output: str) -> list[str]:
        return [name for name in self.rulebase.uses[output] if name in self.space.scores or name in self.space.formulas]

    def stretches(self, name: str) -> list[Bounds]:
        """Where the totals of a sum lie."""
        if not (score := self.space.scores.get(name)):
            return [self.space.limits[name]]
        reached = self.translator.totals(name).low.variable.domain
        return [score.bounds(first, end - 1) for first, end in runs_of_ones(reached)]

    def never(self, *formulas: Formula, budget: Budget | None = None) -> bool:
        """True only with a proof that no case meets all the formulas."""
        is_proved = True
        for solution in self._solutions(formulas, budget or self.budget()):
            if solution.witness.is_found:
                return False
            is_proved = False
        self._is_in_doubt |= not is_proved
        return is_proved

    def counterexample(
        self, formulas: Sequence[Formula], output: str, shows_fault: Callable[[Result], bool]
    ) -> Case | None:
        """A case that meets the formulas, and whose result the engine confirms to show a fault in an output."""
        is_proved = True
        for solution in self._solutions(formulas, self.budget(PROOFS_A_SEARCH)):
            cases = [*solution.witness.cases(output)]
            for case in reversed(cases) if self.sums_read(output) else cases:  # only a whole case has one total
                if shows_fault(self.engine.run(case)):
                    return case
            is_proved = False
        self._is_in_doubt |= not is_proved
        return None

    def _solutions(self, formulas: Sequence[Formula], budget: Budget) -> Iterator[Solution]:
        return islice(solutions(self.translator, formulas, budget), MOST_TRIES)


def fewest(items: Sequence[Item], are_enough: Callable[[list[Item]], bool]) -> list[Item]:
    """Few of the items that are still enough. Halves are left out, then quarters and so on, the later ones first."""
    kept = list(items)
    size = len(kept)
    with suppress(TooHardError):
        while size > 1:
            size = (size + 1) // 2
            for start in reversed(range(0, len(kept), size)):
                fewer = kept[:start] + kept[start + size :]
                if are_enough(fewer):
                    kept = fewer
    return kept
