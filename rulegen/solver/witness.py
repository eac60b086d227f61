"""Finding an actual case inside a region. Cells alone cannot show whether its arithmetic and its flags leave it any."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, count

from rulegen.engine.bounds import Bounds
from rulegen.model import Expression, Has, Name, TextTest
from rulegen.solver.boxes import BoxSearch, box_of, point_in
from rulegen.solver.budget import Budget
from rulegen.solver.space import RAISED
from rulegen.solver.translation import Translator
from rulegen.solver.variables import MISSING, Flag, Region, Variable, is_raised
from rulegen.values.reading import Given, Reader
from rulegen.values.spelling import caseless

STEPS_A_FLAG = 12
Case = dict[str, Given]
TextOrSet = str | tuple[str, ...]


class Witness:
    """Looks for one case inside a region: values for its arithmetic, and texts or sets for its flags."""

    def __init__(self, translator: Translator, region: Region, budget: Budget) -> None:
        self._space = translator.space
        self._region = region
        self._budget = budget
        self._flags: dict[str, dict[Flag, Variable]] = defaultdict(dict)  # by the input that they are about
        terms: dict[Variable, Expression] = {}
        for variable in region:
            if isinstance(variable.term, Flag):
                self._flags[variable.term.name][variable.term] = variable
            elif not variable.input and not variable.derived:
                terms[variable] = variable.term
        self._searches = [BoxSearch(group, region, translator, budget) for group in self._independent(terms)]

    def _independent(self, terms: dict[Variable, Expression]) -> list[dict[Variable, Expression]]:
        """The terms in groups that share no open input. Each group is far easier to solve alone."""
        groups: list[tuple[set[str], dict[Variable, Expression]]] = []
        for variable, term in terms.items():
            names = variable.behind.difference(self._space.known)
            members = {variable: term}
            for group in [group for group in groups if group[0] & names]:
                groups.remove(group)
                names |= group[0]
                members |= group[1]
            groups.append((names, members))
        return [members for _, members in groups]

    @property
    def is_found(self) -> bool:
        return all(search.found is not None for search in self._searches)

    def is_plausible(self) -> bool:
        has_words = all(self._words(name) is not None or self._may_be_blank(name) for name in self._flags)
        return has_words and all(search.is_plausible() for search in self._searches)

    def search(self) -> bool | None:
        """Look for a case, and return whether the region holds one, or None where that stays open."""
        if any(search.run() is False for search in self._searches):
            return False
        return self.is_found or None

    def cases(self, output: str) -> Iterator[Case]:
        """The case, if one was found: with just the inputs that the region names, then with all behind an output.

        It leaves out what is known already.
        """
        if not self.is_found:
            return
        space = self._space
        named = {variable.input.name for variable in self._region if variable.input} | set(self._flags)
        for names in named, named | space.rulebase.behind(output).difference(space.rulebase.uses):
            box = point_in(box_of(self._region, names, space), space)
            for search in self._searches:
                box |= search.found or {}
            inputs = (each.name for each in space.rulebase.inputs if each.name in box and each.name not in space.known)
            values = {name: self._value(name, box[name][0]) for name in inputs}
            yield {name: value for name, value in values.items() if value is not None}

    def _value(self, name: str, at: Bounds) -> Given | None:
        kind = self._space.rulebase.kinds[name]
        if kind in ("text", "set"):
            return self._words(name)
        value = None if at.is_empty else self._space.terms.value(kind, at.low)
        if isinstance(value, datetime.datetime):  # beside a time with an offset, one without is invalid
            zones = (getattr(reading.value, "tzinfo", None) for reading in self._space.known.values())
            return value.replace(tzinfo=next(filter(None, zones), None))
        return value

    def _words(self, name: str) -> TextOrSet | None:
        """A value for a text or a set, if the region allows it one."""
        wanted = {}
        for flag, variable in self._flags.get(name, {}).items():
            if not (cells := self._region[variable] & ~MISSING):
                return None
            if cells != variable.domain & ~MISSING:
                wanted[flag] = bool(cells & variable.cells(RAISED))
        self._budget.spend(STEPS_A_FLAG * len(wanted))
        return words_for(self._space.readers[name], wanted) if self._cells(name) & ~MISSING else None

    def _may_be_blank(self, name: str) -> bool:
        flags = self._flags[name].values()
        return bool(self._cells(name) & MISSING) and all(self._region[flag] & MISSING for flag in flags)

    def _cells(self, name: str) -> int:
        variable = self._space.variable(Name(name))
        return self._region.get(variable, variable.domain)


def case_as_json(case: Mapping[str, Given | None]) -> dict[str, object]:
    """A case that JSON can hold."""
    return {name: _as_json(value) for name, value in case.items()}


def _as_json(value: Given | None) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value


def words_for(reader: Reader, wanted: Mapping[Flag, bool]) -> TextOrSet | None:
    """A valid value that raises just the flags that are wanted. None is a proof that there is none."""
    raised = [flag for flag, is_wanted in wanted.items() if is_wanted]
    if reader.declared.kind == "set":
        ticked = {flag.value for flag in raised if isinstance(flag, Has)}
        return tuple(box for box in reader.declared.categories if box in ticked)
    for text in _candidates([flag for flag in raised if isinstance(flag, TextTest)], wanted):
        if reader.read(text).value == text and all(is_raised(flag, text) == wanted[flag] for flag in wanted):
            return text
    return None


def _candidates(raised: list[TextTest], flags: Mapping[Flag, bool]) -> Iterator[str]:
    """Texts that may raise just these flags. If any does, the last does: an unused letter keeps its parts apart."""
    if lists := [flag.values for flag in raised if flag.comparator in ("=", "in")]:
        yield from min(lists, key=len)
        return
    start = max((flag.values[0] for flag in raised if flag.comparator == "starts with"), key=len, default="")
    parts = [start, *(flag.values[0] for flag in raised if flag.comparator == "contains")]
    yield "".join(parts)
    used = {letter for flag in flags if isinstance(flag, TextTest) for letter in caseless("".join(flag.values))}
    spare = next(letter for letter in chain("xz_~", map(chr, count(0x4E00))) if letter not in used)
    yield spare.join(parts) + spare
