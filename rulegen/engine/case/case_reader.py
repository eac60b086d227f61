"""From a case as it was given, perhaps in JSON, to the value of each input."""

import datetime
import json
from collections.abc import Iterator, Mapping
from typing import Any

from rulegen.engine.bounds import ANY_NUMBER, Bounds
from rulegen.engine.case.state import Held, State, from_bounds, gathered
from rulegen.engine.logic import MISSING, as_fact, mixed_times_text
from rulegen.errors import DataError
from rulegen.model import Input, Rulebase
from rulegen.values.numbers import Limit
from rulegen.values.reading import JSON_DECODER, LARGEST, Reading, readers
from rulegen.values.spelling import caseless

# In place of a value: nothing is known of it, not even whether it is missing, and that is no problem.
NOT_ASKED = object()


class CaseReader:
    """Reads a case's values. Plain numbers and declared categories are taken as they are, without their Reader."""

    def __init__(self, rulebase: Rulebase) -> None:
        self.readers = readers(rulebase)
        self._numbers = [
            (each.name, *(each.range or (-LARGEST, LARGEST)), self.readers[each.name].markers.numbers)
            for each in rulebase.inputs
            if each.kind == "number"
        ]
        self._others = [
            (each.name, frozenset(each.categories if each.kind == "category" else ()))
            for each in rulebase.inputs
            if each.kind != "number"
        ]
        self._times = [each.name for each in rulebase.inputs if each.kind == "time"]
        self._parents = {name[:at] for name in self.readers for at, letter in enumerate(name) if letter == "."}

    def flat(self, case: Any) -> dict[str, Any]:
        """A copy of the case, in which `{"patient": {"age": 70}}` gives `patient.age` unless that is given too."""
        if type(case) is dict and not self._parents:
            return case.copy()
        if not hasattr(case, "keys") or hasattr(case, "columns"):
            kind = type(case).__name__
            raise DataError(f"a case is a dict of values by name, not a {kind}. For a table, use run_table.")
        found = dict(case)
        if self._parents:
            for name, value in list(self._nested(found, "")):
                found.setdefault(name, value)
        return found

    def _nested(self, case: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, inner in case.items():
            if (parent := f"{prefix}{key}") in self._parents and isinstance(inner, Mapping):
                yield from ((f"{parent}.{name}", value) for name, value in inner.items())
                yield from self._nested(inner, f"{parent}.")

    def state(self, case: dict[str, Any], candidates: int | None, guessing: bool = False) -> State:
        """The state before any rule runs. A guess takes a value that is out of range, and a limit's nearest number."""
        values: dict[str, Held] = {}
        state = State(values, candidates)
        get = case.get
        raw: Any
        low: Any
        high: Any
        for name, low, high, markers in self._numbers:
            raw = get(name)
            if (type(raw) is float or type(raw) is int) and low <= raw <= high and not (markers and raw in markers):
                values[name] = raw + 0.0
            else:
                values[name] = MISSING if raw is None else self._held(state, name, self.read(name, raw), guessing)
        if self._times:
            state.moments = self._moments(case)
        for name, categories in self._others:
            raw = get(name)
            if type(raw) is str and raw in categories:
                values[name] = raw
            elif raw is None:
                values[name] = MISSING
            else:
                values[name] = self._held(state, name, state.moments.get(name) or self.read(name, raw), guessing)
        return state

    def read(self, name: str, raw: object) -> Reading:
        return Reading(problem="") if raw is NOT_ASKED else self.readers[name].read(raw)

    def readings(self, case: dict[str, Any]) -> dict[str, Reading]:
        return {name: self.read(name, case.get(name)) for name in self.readers} | self._moments(case)

    def _moments(self, case: dict[str, Any]) -> dict[str, Reading]:
        """The reading of each time. One with no UTC offset is invalid beside one that has an offset."""
        found = {name: self.read(name, case.get(name)) for name in self._times}
        has_offset = {
            name: reading.value.tzinfo is not None
            for name, reading in found.items()
            if isinstance(reading.value, datetime.datetime)
        }
        if any(has_offset.values()):
            for name in (name for name in has_offset if not has_offset[name]):
                found[name] = Reading(None, mixed_times_text(name), found[name].value)
        return found

    def _held(self, state: State, name: str, reading: Reading, guessing: bool) -> Held:
        declared = self.readers[name].declared
        value = reading.as_given if guessing else reading.value
        if reading.limit is not None:
            state.unusual = {**state.unusual, name: reading}
            compared, calculated = limit_views(declared, reading.limit, guessing)
            state.limits = {**state.limits, name: compared}
            return calculated
        if value is None and reading.problem is not None:
            state.unusual = {**state.unusual, name: reading}
        return caseless(value) if declared.kind == "text" and isinstance(value, str) else as_fact(value)


def limit_views(declared: Input, limit: Limit, guessing: bool) -> tuple[Held, Held]:
    """What a comparison sees of a limit, and what arithmetic does: only the first leaves out the number of `<0.01`.

    Both are sets, even of one number, since a bare number is compared without a look at the limits.
    """
    declared_range: Any = declared.range or ANY_NUMBER[:2]
    least, most = map(float, declared_range)
    views = []
    for edge in limit.nearest, limit.number:
        near = min(max(edge, least), most)
        far = near if guessing else least if limit.comparator[0] == "<" else most
        views.append(frozenset([from_bounds(Bounds(min(near, far), max(near, far)))]))
    compared, calculated = views
    return compared, calculated if guessing else gathered(calculated)


def parse_json(data: bytes) -> Any:
    try:
        return JSON_DECODER.decode(data.decode(json.detect_encoding(data), "surrogatepass"))
    except DataError:
        raise
    except (ValueError, RecursionError) as error:
        raise DataError(f'this is not JSON ({error}). Write a case as {{"NAME": VALUE, …}}.') from error


def as_case(parsed: object) -> dict[str, object]:
    if not isinstance(parsed, dict):
        raise DataError('a case must be a JSON object. Write it as {"NAME": VALUE, …}.')
    return parsed
