"""The engine for one case at a time, and what each total of a score leads to."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial, reduce
from operator import and_, or_
from typing import Any

from rulegen.engine.blocks import reason_stems
from rulegen.engine.case.calculations import MOST_REMEMBERED
from rulegen.engine.case.case_reader import NOT_ASKED
from rulegen.engine.case.facts import CompiledRulebase
from rulegen.engine.case.quick_sum import QuickSum, UnsuitedError
from rulegen.engine.case.result import IndexedResult, Result
from rulegen.engine.case.state import Held
from rulegen.engine.fixed_tests import first_beyond
from rulegen.engine.logic import MISSING, Fact, as_fact, only
from rulegen.files import without_collecting
from rulegen.model import Constant, Input, Output, Rulebase
from rulegen.values.reading import LARGEST, as_number

FEW_RULES = 16  # trying each of so many is quicker than asking the index, unless that gives the answers too
_LIMIT = -1  # in place of the rules that are unknown, where the index cannot tell which those are


class CaseEngine:
    """Runs a rulebase on cases. No case affects the result of another, so threads can share it."""

    @without_collecting()
    def __init__(self, rulebase: Rulebase) -> None:
        if not isinstance(rulebase, Rulebase):
            raise TypeError(f"expected a rulebase, not {type(rulebase).__name__}. Read a file with rulegen.load(path).")
        self.rulebase = rulebase
        self._program = CompiledRulebase(rulebase)
        self._inputs = self._program.inputs
        self._index = index = self._program.index
        self._uses_index = index.complete or len(index.rules) > FEW_RULES
        tested = [each for each in rulebase.inputs if index.testing(each.name)]
        self._numbers = [self._number_lookup(each) for each in tested if each.kind != "category"]
        self._categories = [self._category_lookup(each) for each in tested if each.kind == "category"]
        self._outputs = [
            (name, span, index.by_category(name) if index.testing(name) else None) for name, span in index.spans.items()
        ]
        is_chained = any(index.testing(name) for name in index.spans)
        is_all_screened = len(tested) == len(rulebase.inputs) and not rulebase.lets  # which may have faults
        self._kind_if_valid = IndexedResult if is_all_screened and not is_chained else Result
        conclusions = (rule and rule.conclusion for rule in index.rules)
        self._conclusions = [as_fact(each.value) if isinstance(each, Constant) else None for each in conclusions]

    def _number_lookup(self, declared: Input) -> tuple[str, type | None, list[float], list[int], int]:
        """An input's name, the type that needs no reading, its thresholds, the masks between them, and its rules.

        NaN and every other invalid value land where the mask is 0.
        """
        cuts, masks = self._index.by_number(declared.name)
        low, high = map(as_number, declared.range or (-LARGEST, LARGEST))
        first = bisect(cuts, low)
        last = bisect(cuts, high)
        cuts = [low, *cuts[first:last], first_beyond(high)]
        masks = [0, *masks[first : last + 1], 0]
        ready = float if declared.kind == "number" else None
        for marker in self._inputs.readers[declared.name].markers.numbers if ready else ():
            at = bisect(cuts, marker)
            cuts[at:at] = marker, math.nextafter(marker, math.inf)
            masks[at:at] = masks[at], 0
        return declared.name, ready, cuts, masks, self._index.testing(declared.name)

    def _category_lookup(self, declared: Input) -> tuple[str, dict[Fact, int], int]:
        masks = self._index.by_category(declared.name)
        del masks[None]
        return declared.name, masks, self._index.testing(declared.name)

    def run(self, case: Mapping[str, object], reasons: int = 0) -> Result:
        """Decide a case, which gives values by the names of inputs. Each sum's result can give so many `reasons`."""
        if reasons and reason_stems(self.rulebase, reasons):
            result = self.run(case)
            result.most_reasons = reasons
            return result
        given = self._inputs.flat(case)
        if self._quick and (total := self._quick.total(given)) is not None:
            return Result(self._program, given, None, self._answers_at(total))
        candidates = None
        if self._uses_index:
            candidates, unknown = self._screen(given)
            if self._index.complete and unknown != _LIMIT:
                kind = Result if unknown else self._kind_if_valid
                return kind(self._program, given, candidates, self._look_up(candidates, unknown))
        state = self._program.run(given, candidates)
        return Result(self._program, given, candidates, state.values, state)

    @cached_property
    def _quick(self) -> QuickSum | None:
        """The short way to a total, if the rulebase is one card or linear formula, and outputs that read only that."""
        rulebase = self.rulebase
        sums = [output for output in rulebase.outputs if output.is_sum]
        if len(sums) != 1:
            return None
        following = {sums[0].name}
        for name in rulebase.order:
            if following.issuperset(rulebase.uses[name]):
                following.add(name)
        if not following.issuperset(rulebase.rules_for):
            return None
        try:
            return QuickSum(rulebase, sums[0], self._inputs.readers)
        except UnsuitedError:
            return None

    @cached_property
    def _answers_at(self) -> Callable[[float], dict[str, Held]]:
        """A function from the total to every output, like the table of risks under a printed card."""
        (score,) = self._program.blocks
        if len(self.rulebase.outputs) == 1:
            return lambda total: {score: total}
        return lru_cache(MOST_REMEMBERED)(partial(self._program.after_total, score))

    def _screen(self, case: dict[str, Any]) -> tuple[int, int]:
        """Masks of the rules that no input makes false, and of those that test an input which has no valid value."""
        candidates = self._index.everything
        unknown = 0
        get = case.get
        value: Any
        for name, ready, cuts, masks, testing in self._numbers:
            value = get(name)
            if type(value) is not ready:
                if value is None:
                    value = MISSING
                elif not ready or type(value) is not int:
                    reading = self._inputs.read(name, value)
                    value = as_fact(reading.value)
                    unknown |= _LIMIT if reading.limit else 0
            if mask := masks[bisect(cuts, value)]:
                candidates &= mask
            else:
                unknown |= testing
        for name, by_category, testing in self._categories:
            value = get(name)
            if type(value) is not str or value not in by_category:
                value = None if value is None else self._inputs.read(name, value).value
            if value is None:
                unknown |= testing
            else:
                candidates &= by_category[value]
        return candidates, unknown

    def _look_up(self, candidates: int, unknown: int) -> dict[str, Fact]:
        """Each output's answer, found from the index's masks without running any rule."""
        answers: dict[str, Fact] = {}
        undecided: dict[str, list[int]] = {}  # by output, the rules that each possible conclusion allows
        divided = 0  # the rules that only some of them do
        for output, span, masks in self._outputs:
            mine = candidates & span
            first = mine & -mine
            if not first & (unknown | divided):
                answers[output] = answer = self._conclusions[first.bit_length() - 1]
                if masks:
                    candidates &= masks[answer]
                continue
            if mine & divided:
                possible = self._possible_by_cells(output, mine, unknown, undecided)
            else:
                possible = self._possible(mine, unknown)
            answers[output] = only(possible)
            if masks:
                left = undecided[output] = [masks[value] for value in possible]
                candidates &= reduce(or_, left)
                divided |= _disputed(left)
        return answers

    def _possible(self, rules: int, unknown: int) -> set[Fact]:
        possible = set()
        while True:
            first = rules & -rules
            possible.add(self._conclusions[first.bit_length() - 1])
            if not first & unknown:
                return possible
            rules ^= first

    def _possible_by_cells(self, output: str, rules: int, unknown: int, undecided: dict[str, list[int]]) -> set[Fact]:
        """An output's possible conclusions. The undecided outputs that it splits are taken one value at a time."""
        taken = [split.name for split in self._program.splits[output]]
        scenarios = {rules}
        for name, masks in undecided.items():
            if name in taken:
                scenarios = {scenario & mask for scenario in scenarios for mask in masks}
            else:
                unknown |= _disputed(masks)
        return {value for scenario in scenarios for value in self._possible(scenario, unknown)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rulebase,)


def outputs_from(rulebase: Rulebase, score: str) -> tuple[Output, ...]:
    """The outputs that rest on a score and on nothing else."""
    return tuple(output for output in rulebase.outputs if rulebase.uses[output.name] == (score,))


def results_by_total(rulebase: Rulebase, score: str, totals: Iterable[float]) -> Iterator[Result]:
    """For each total, the result of the outputs that rest on the score alone."""
    outputs = outputs_from(rulebase, score)
    rules = tuple(rule for output in outputs for rule in rulebase.rules_for[output.name])
    engine = CaseEngine(Rulebase(inputs=(Input(score, "number"),), outputs=outputs, rules=rules))
    return (engine.run({score: total}) for total in totals)


def reach(rulebase: Rulebase, score: str) -> tuple[float, float] | None:
    """The bounds of a score while nothing at all is known."""
    nothing = dict.fromkeys((given.name for given in rulebase.inputs), NOT_ASKED)
    return CaseEngine(rulebase).run(nothing)[score].bounds


def _disputed(masks: list[int]) -> int:
    """The rules that are in some of the masks, but not in all."""
    disputed: int = reduce(or_, masks) ^ reduce(and_, masks)
    return disputed
