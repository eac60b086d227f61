"""A risk, a score or a scale of bands, held against an event."""

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.evaluation.events import check_horizon, default_horizon, read_events
from rulegen.evaluation.risks import RiskScores, score_risks
from rulegen.evaluation.scores import class_codes
from rulegen.evaluation.trial.outcomes import ALL, Rows, ScoredOutput, Tallier
from rulegen.evaluation.trial.run import Run
from rulegen.evaluation.trial.scoring import Endpoint
from rulegen.model import Output, Risk, Rule, Rulebase, Tally
from rulegen.statistics import Cohort, Floats, Mask
from rulegen.statistics.calibration import MOST_GROUPS
from rulegen.values.categories import match_category


def sum_behind(rulebase: Rulebase, risk: str) -> str | None:
    """The sum that a risk is worked out from, if it rests on nothing else."""
    sums = [each.name for each in rulebase.outputs if each.is_sum]
    return next((name for name in sums if rulebase.uses[risk] == (name,)), None)


def risks_behind(rulebase: Rulebase) -> dict[str, Risk]:
    """What each risk is of, and so what the sum behind it foretells. A sum with several risks takes the first."""
    found = {output.name: output.risk for output in rulebase.outputs if output.risk}
    for name, risk in list(found.items()):
        if total := sum_behind(rulebase, name):
            found.setdefault(total, risk)
    return found


class ScoredRisk(ScoredOutput):
    """`against` is what the output is held against, and `truth` whether that event was seen by the `horizon`.

    `risk` is `None` unless the output is declared as a risk for that horizon. `score` is what cases are grouped by:
    the sum behind a risk, which `scale` names, or else the output itself. Bands score as their places in `classes`.
    """

    def __init__(self, trial: Run, output: Output, endpoint: Endpoint) -> None:
        self.events = read_events(trial.frame, endpoint.column, endpoint.event, endpoint.time, trial.scoring.part)
        super().__init__(trial, output, endpoint.column)
        self.known = self.events.known if trial.weight is None else self.events.known & (trial.weight > 0)
        self.cohort = Cohort(self.events.happened, self.events.time, trial.weight, trial.group)
        self.horizon = self._horizon(endpoint.horizon)
        self.against = Risk(endpoint.column, self.events.event, self.events.time_name, self.horizon)
        self.truth = self.cohort.seen_by(self.horizon)
        self.classes = output.categories
        self.guess = self._numbers(output.name)
        self.answered = np.isfinite(self.guess) & self.decision.settled
        self.risk = self.guess if output.risk and output.risk.horizon == self.horizon else None
        self.scale = self._scale()
        self.score = self._numbers(self.scale)

    def _horizon(self, asked: float | None) -> float | None:
        if self.events.time_name is None:
            if asked is not None:
                raise OptionError("a horizon needs follow-up times. Name their column with --time.")
            return None
        if self.trial.scoring.part:
            return asked
        if not self.known.any():
            raise DataError(f"no row has both an outcome and a follow-up in {self.events.time_name!r}. Fill them in.")
        if asked is None:
            return default_horizon(self.cohort[self.known], self.events.time_name)
        if self.trial.scoring.horizon is not None:  # past a declared one, what can be told still is
            check_horizon(self.cohort[self.known], asked)
        return asked

    def _numbers(self, output: str) -> Floats:
        guess = self.trial.decisions[output].guess
        if not self.classes:
            return guess.cast(pl.Float64).to_numpy()
        places = class_codes(guess, self.classes)
        return np.where(places < 0, np.nan, places)

    def _scale(self) -> str:
        total = sum_behind(self.trial.rulebase, self.output.name) if self.output.risk else None
        if total is None:
            return self.output.name
        totals = self._numbers(total)
        rises = not (np.diff(self.guess[np.argsort(totals)]) < 0).any()
        return total if rises else self.output.name

    @property
    def cut_output(self) -> str | None:
        """The class output that says whether the event is expected."""
        risk = self.output.risk
        return risk.column if risk and risk.column in cuts_of(self.trial.rulebase) else None

    def _flagged(self) -> Mask | None:
        if self.cut_output is None or self.output.risk is None:
            return None
        guess = self.trial.decisions[self.cut_output].guess
        return (guess.str.to_lowercase() == self.output.risk.event.lower()).fill_null(False).to_numpy()

    def scores(self, rows: Rows = ALL, most_groups: int = MOST_GROUPS) -> RiskScores:
        rows = np.arange(len(self.known))[rows][self.known[rows]]
        flagged = self._flagged()
        return score_risks(
            self.cohort[rows],
            risk=None if self.risk is None else self.risk[rows],
            score=self.score[rows],
            answered=self.answered[rows],
            horizon=self.horizon,
            flagged=None if flagged is None else flagged[rows],
            most_groups=most_groups,
        )

    def tallier(self, rule: Rule) -> Tallier:
        return lambda rows: Tally(int(np.count_nonzero(rows)), events=int(np.count_nonzero(rows & self.truth)))


def cuts_of(rulebase: Rulebase) -> dict[str, str]:
    """Each class output that flags the cases at high risk, with the class that it gives them."""
    risks = (output.risk for output in rulebase.outputs if output.risk)
    classes = {output.name: output.categories for output in rulebase.outputs if output.kind == "category"}
    found = {risk.column: match_category(classes[risk.column], risk.event) for risk in risks if risk.column in classes}
    return {name: event for name, event in found.items() if event is not None}
