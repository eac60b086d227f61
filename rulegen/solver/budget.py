"""Limits on reasoning. Work is counted in steps and not in seconds, so results are the same on every machine."""

from __future__ import annotations

from dataclasses import dataclass


class TooHardError(Exception):
    """A question is beyond its budget. Callers catch this, and say what was left undecided."""


@dataclass(slots=True)
class Budget:
    """The steps that are left, each about one look at one condition. They are taken from the `whole` budget too."""

    steps: float
    whole: Budget | None = None

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.whole:
            self.whole.spend(steps)
        if self.steps < 0:
            raise TooHardError

    def share(self, steps: float) -> Budget:
        """A budget for one question, so that a hard one leaves something for the rest."""
        return Budget(steps, self)
