"""The limits that the learner of one form of rulebase is given, and what it hands back."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from rulegen.learning.kernels import Array
from rulegen.model import Output, Rule
from rulegen.statistics import Cohort


class TeacherPredictions(NamedTuple):
    """How the teacher of a risk ranked the rows that it had not seen."""

    held_out: Array  # [row of the cohort]
    cohort: Cohort


@dataclass(frozen=True)
class Learned:
    """Assembly numbers the rules whose id is empty. Neighbours with the same conditions get the same number."""

    outputs: tuple[Output, ...]
    rules: tuple[Rule, ...]
    paths: int = 0  # the tree paths that the rules descend from
    path_conditions: int = 0  # before any were dropped
    notes: tuple[str, ...] = ()
    teacher: TeacherPredictions | None = None
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)  # by input: those that rules test as numbers
    cautions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    """The user's limits on the rules to be learned, as they are left once an expert's rules have been counted."""

    rules: float = inf
    conditions: float = inf
    inputs: float = inf
    min_cases: int = 0  # the fewest rows that a rule may rest on
    depth: float = inf  # the most tests in a rule
