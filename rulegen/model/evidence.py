"""What a rulebase records about the data behind it, and about its review."""

import datetime
from dataclasses import dataclass

from rulegen.model.expressions import Condition

DESIGN_COLUMNS = ("competing_column", "entry", "patient", "counts", "centre", "outcome", "exposure")  # each names one


@dataclass(frozen=True, slots=True)
class Tally:
    """Cases, always unweighted: with those right for a class, a number's mean absolute error, or a risk's events."""

    cases: int
    right: int | None = None
    error: float | None = None
    events: int | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """One step from a tree path to its rule: `old` was dropped, or moved to `new`.

    The tallies are those of the rule read alone, before and after the step.
    """

    old: Condition
    new: Condition | None
    before: Tally
    after: Tally


@dataclass(frozen=True, slots=True)
class Evidence:
    """How a rule did on the data. It is stale once `seal` no longer matches the logic: see `seals`."""

    decides: Tally
    alone: Tally | None = None  # None for an `otherwise`
    shares: tuple[tuple[str, float], ...] = ()  # smoothed; classes left off share the remainder equally
    changes: tuple[Change, ...] = ()
    seal: str = ""
    stability: float | None = None  # the share of resamples in which the learner chose this rule again


@dataclass(frozen=True, slots=True)
class Seen:
    """How the values of an input or an output were spread, for monitoring. A patient with many rows is one case.

    `blank` is the share with no value. `shares` are of the others, by category or by a band such as "<=45".
    """

    cases: int
    blank: float
    shares: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Design:
    """How the table that an output was learned from put the question, so that later tables are read alike."""

    no_event: tuple[str, ...] = ()  # the outcome's words for no event, or for censoring; "" is a blank
    competing: tuple[str, ...] = ()  # its words for events that rule out the one of interest
    competing_column: str | None = None  # the column of those words, where it is not the outcome's
    entry: str | None = None  # the column of the time from which a row was at risk
    patient: str | None = None  # the column that says whose row it is
    counts: str | None = None  # the column of how many cases a row stands for
    centre: str | None = None
    outcome: str | None = None  # the column that a rate foretells, where the output has another name
    exposure: str | None = None
    loss: str | None = None
    power: float | None = None  # of the Tweedie loss
    grades: tuple[str, ...] = ()  # from the lowest to the highest


@dataclass(frozen=True, slots=True)
class FitRecord:
    """What an output's numbers were fitted to. `cases` is None where they were typed, and a reviewer confirmed them."""

    cases: int | None
    seal: str


@dataclass(frozen=True, slots=True)
class Provenance:
    """The version of rulegen that learned a rulebase, and the options that it was given."""

    version: str
    options: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class HeldOutFigure:
    name: str
    value: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Performance:
    """How the rules did on cases that were held out by `method`. It is stale once `seal` no longer matches them."""

    method: str
    figures: tuple[HeldOutFigure, ...]
    seal: str


@dataclass(frozen=True, slots=True)
class Origin:
    """The table that a rulebase was learned from. `fingerprint` is a digest of its `columns`.

    Each table that the rules were later edited on adds its digest, after a space.
    """

    rows: int
    columns: tuple[str, ...]
    fingerprint: str
    weight: str | None = None  # the column by which the cases were weighted


@dataclass(frozen=True, slots=True)
class Approval:
    """A sign-off, which holds only while `seal` matches the logic."""

    name: str
    date: datetime.date
    seal: str
