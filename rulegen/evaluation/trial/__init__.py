"""A rulebase run on cases whose outcomes are known: what every figure is counted from."""

from collections.abc import Callable

import polars as pl

from rulegen.evaluation.trial.outcomes import ScoredClass, ScoredNumber, ScoredOutput, ScoredSet, class_of
from rulegen.evaluation.trial.risk import ScoredRisk, risks_behind, sum_behind
from rulegen.evaluation.trial.run import Run, inputs_behind
from rulegen.evaluation.trial.scoring import AS_DECLARED, Scoring
from rulegen.model import Output, Rulebase
from rulegen.statistics import Mask

__all__ = [
    "AS_DECLARED",
    "Mask",
    "ScoredOutput",
    "ScoredRisk",
    "Scoring",
    "Trial",
    "class_of",
    "inputs_behind",
    "risks_behind",
    "sum_behind",
]

SCORED_AS: dict[str, Callable[[Run, Output], ScoredOutput]] = {
    "category": ScoredClass,
    "number": ScoredNumber,
    "set": ScoredSet,
}


class Trial(Run):
    """`scored` has every output that the table can score, as they are declared.

    `risks` has those that are held against an event, and `outcomes` the classes and numbers with a column of their own.
    """

    def __init__(self, rulebase: Rulebase, frame: pl.DataFrame, scoring: Scoring = AS_DECLARED) -> None:
        super().__init__(rulebase, frame, scoring)
        self.scored: dict[str, ScoredOutput] = {}
        declared_risks = risks_behind(rulebase)
        for output in rulebase.outputs:
            declared = declared_risks.get(output.name)
            if endpoint := scoring.endpoint_for(output, declared, frame.columns):
                self.scored[output.name] = ScoredRisk(self, output, endpoint)
            elif output.name in frame.columns and not declared:
                self.scored[output.name] = SCORED_AS[output.kind](self, output)
        self.risks = {name: each for name, each in self.scored.items() if isinstance(each, ScoredRisk)}
        self.outcomes = {
            name: each for name, each in self.scored.items() if isinstance(each, ScoredClass | ScoredNumber)
        }

    def figures_for(self, outcome: ScoredOutput) -> ScoredOutput:
        """Where an output's figures come from: a sum has those of the first risk that is worked out from it."""
        from_it = (each for each in self.risks.values() if each.scale == outcome.output.name and each.output.risk)
        return next(from_it, outcome)
