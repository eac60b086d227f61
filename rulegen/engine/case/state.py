"""What is known of one case while it runs.

A name that has one value holds it bare, so that the usual case costs least. Any other holds a set of them.
"""

import math
from collections.abc import Iterable, Mapping
from copy import copy
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from rulegen.engine.bounds import Bounds, hull, point
from rulegen.engine.logic import MISSING, Fact
from rulegen.values.reading import Reading

Held = Any  # a Fact other than Bounds, a frozenset of Facts, or the Truth of a named condition
_NONE: Mapping[str, Any] = MappingProxyType({})


class State:
    """The values so far. `candidates` has a bit for each rule that the index allows, or is None if it was not asked."""

    unusual: Mapping[str, Reading] = _NONE  # the inputs that are invalid, not asked for, or only a limit
    limits: Mapping[str, Held] = _NONE  # each limit without its open end, as a comparison sees it
    moments: Mapping[str, Reading] = _NONE  # the times as they were written, with their UTC offsets
    supposed: Mapping[str, Fact] = _NONE  # the undecided names that are being taken one value at a time
    guessing: "State | None" = None  # in a guess, which passes over unknown rules, the state of the answers
    in_doubt = False  # whether a rule or an amount was unknown, so that the guess may differ

    def __init__(self, values: dict[str, Held], candidates: int | None = None) -> None:
        self.values = values
        self.candidates = candidates
        self.live: dict[str, Any] = {}  # the rules that may bear on each output

    def is_invalid(self, name: str) -> bool:
        return name in self.unusual and name not in self.limits

    def branch(self, values: Mapping[str, Held] = _NONE) -> "State":
        """A copy in which to try something out."""
        other = copy(self)
        other.values = {**self.values, **values}
        return other


def possibilities(held: Held) -> frozenset[Any]:
    return held if type(held) is frozenset else frozenset([held])


def gathered(facts: Iterable[Fact]) -> Held:
    found = frozenset(facts)
    if len(found) == 1 and not isinstance(only := next(iter(found)), Bounds):
        return only
    return found


def as_bounds(fact: Any) -> Bounds:
    return fact if isinstance(fact, Bounds) else point(fact)


def from_bounds(bounds: Bounds) -> Fact:
    """Bounds as a fact: one number if they are a point, and missing if there may be no result."""
    return MISSING if bounds.may_fail else bounds.low if bounds.is_point else bounds


@lru_cache(1024)  # the same few come again and again, such as the range of a stepped item
def extent(held: Held) -> tuple[float, float]:
    """The least and the greatest that a number can be. A missing one can be anything."""
    if held is MISSING:
        return -math.inf, math.inf
    found = hull(map(as_bounds, possibilities(held)))
    return (-math.inf, math.inf) if found.may_fail else (found.low, found.high)
