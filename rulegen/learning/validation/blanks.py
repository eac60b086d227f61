"""What a card would gain if blanks and codes counted as findings."""

from dataclasses import dataclass, replace

import numpy as np

from rulegen.engine.table import TableEngine
from rulegen.learning.fitting import fit
from rulegen.learning.objectives.risk import RiskObjective
from rulegen.learning.preparation import Job, prepare
from rulegen.model import Compare, IsMissing, Rulebase, names_in
from rulegen.outcomes.risk_scores import concordance_name
from rulegen.statistics import concordance

FEWEST_BLANKS = 20  # in some column
LEAST_GAIN = 0.005  # of the AUC
LEAST_MORE_ANSWERED = 0.05  # of the cases


@dataclass(frozen=True)
class BlankHint:
    """Each pair of figures is of the card as it is, and of one with informative blanks, on the rows learned from."""

    inputs: tuple[str, ...]  # whose blanks or codes would have lines of their own
    answered: tuple[float, float]  # shares of the cases
    concordance: tuple[float, float]  # of the guesses
    statistic: str  # what that is called

    def __str__(self) -> str:
        answered, concordance = self.answered, self.concordance
        return (
            f"If blanks in {', '.join(self.inputs)} will mean the same in use as they do here, add "
            f"--informative-missing '*': {answered[1]:.0%} of these cases would get an answer in place of "
            f"{answered[0]:.0%}, and their {self.statistic} would go from {concordance[0]:.3f} to {concordance[1]:.3f}."
        )


def blank_hint(job: Job, rulebase: Rulebase) -> BlankHint | None:
    """The figures of a card for a risk beside those of one learned with `informative_missing="*"`, if that helps."""
    objective = job.objective
    most_blanks = max((np.isnan(column.values).sum() for column in job.data.columns), default=0)
    if not isinstance(objective, RiskObjective) or job.form != "sum" or job.options.informative_missing:
        return None
    if most_blanks < FEWEST_BLANKS or job.calendar:
        return None
    informed = prepare(job.table, replace(job.options, informative_missing="*"))
    other = fit(informed).rulebase
    numbers = {each.name for each in other.inputs if each.kind == "number" and each.range != (0, 1)}
    tests = [condition for rule in other.rules_for[objective.score_name] for condition in rule.conditions]
    coded = [each for each in tests if isinstance(each, Compare) and each.comparator in ("=", "!=")]
    names = [
        *names_in(*(each for each in tests if isinstance(each, IsMissing))),
        *numbers.intersection(names_in(*coded)),
    ]

    def figures(rules: Rulebase, of: Job) -> tuple[float, float]:
        risk = TableEngine(rules).decide(of.frame)[objective.risk_name]
        ranking = concordance(risk.guess.to_numpy(), objective.cohort(of.data))
        return float(np.average(risk.settled, weights=of.data.weight)), ranking.value if ranking else 0.5

    answered, ranked = zip(figures(rulebase, job), figures(other, informed), strict=True)
    helps = ranked[1] - ranked[0] >= LEAST_GAIN or answered[1] - answered[0] >= LEAST_MORE_ANSWERED
    inputs = tuple(each.name for each in other.inputs if each.name in names)
    if not (inputs and helps):
        return None
    statistic = concordance_name(objective.cohort(job.data))
    return BlankHint(inputs, (answered[0], answered[1]), (ranked[0], ranked[1]), statistic)
