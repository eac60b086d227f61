"""The user's limits on the rules to be learned."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Limits:
    """What is left once an expert's rules have been counted."""

    rules: float = inf
    conditions: float = inf
    inputs: float = inf
    min_cases: int = 0  # the fewest rows that a rule may rest on
    depth: float = inf  # the most tests in a rule
