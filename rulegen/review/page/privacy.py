"""What a report that lists no cases may show of the table."""

import re
from collections import Counter
from functools import cached_property

import polars as pl

from rulegen.model import Compare, Constant, Has, Let, Member, Name, Tally, walk
from rulegen.model.text import quoted
from rulegen.report.parts import PUBLIC, Disclosure
from rulegen.review.editing.revision import Revision
from rulegen.values.categories import match_category


class Privacy(Disclosure):
    """What a page may show of its table. Where it lists the cases themselves, nothing is hidden."""

    def __init__(self, revision: Revision, with_cases: bool) -> None:
        self._rulebase = revision.rulebase
        self._frame = revision.frame
        self._stand_ins: dict[str, dict[str, str]] = {}
        self._counted: dict[str, Counter[str]] = {}
        self.with_cases = with_cases
        self.least = 1 if with_cases else PUBLIC.least
        self.least_subgroup = 1 if with_cases else PUBLIC.least_subgroup

    @cached_property
    def is_from_data(self) -> bool:
        """Whether the declarations came from some table's cases, so that they could give one of them away."""
        return bool(self._rulebase.origin or any(rule.evidence for rule in self._rulebase.rules))

    def category(self, name: str, value: str) -> str:
        """The category, or a stand-in if few cases have it: a rare one may be a patient's name or telephone number."""
        if self.with_cases:
            return value
        known = self._stand_ins.setdefault(name, {})
        if value not in known:
            hidden = sum(shown != category for category, shown in known.items())
            known[value] = f"(rare value {hidden + 1})" if self._is_rare(name, value) else value
        return known[value]

    def categories(self, name: str, values: tuple[str, ...]) -> list[str]:
        """The categories that may be listed. With no column to count, they are those that the rules name."""
        if self.with_cases:
            return list(values)
        if name not in self._frame and self.is_from_data:
            return [value for value in values if value in self._named or (name, value) in self._public]
        return [value for value in values if not self._is_rare(name, value)]

    def tally(self, tally: Tally, other: int) -> Tally:
        """The tally, or only its cases where they are too few, or too few more or less than those of an `other`."""
        is_telling = any(0 < cases < self.least for cases in (tally.cases, abs(other - tally.cases)))
        return Tally(tally.cases) if is_telling else tally

    def text(self, message: str) -> str:
        """A message of the checks, which may quote any category."""
        if self.with_cases:
            return message
        for name, declared in self._rulebase.declared.items():
            values = () if isinstance(declared, Let) else declared.categories
            hidden = set(values).difference(self.categories(name, values))
            for value in sorted(hidden, key=len, reverse=True):
                if value in message or quoted(value) in message:
                    spellings = rf"{re.escape(quoted(value))}|(?<!\w){re.escape(value)}(?!\w)"
                    message = re.sub(spellings, "(a rare value)", message)
        return message

    def _is_rare(self, name: str, value: str) -> bool:
        if name not in self._frame or (name, value) in self._public:
            return False
        cases = self._counts(name)[value]
        return cases < self.least and (cases > 0 or self.is_from_data)

    @cached_property
    def _public(self) -> set[tuple[str, object]]:
        """Categories to name however few have them here: those that a card needs, or that many had in training."""
        rulebase = self._rulebase
        declared = rulebase.inputs + rulebase.outputs
        public: set[tuple[str, object]] = {
            (each.name, category) for each in declared if each.seen for category, _ in each.seen.shares
        }
        sums = [output.name for output in rulebase.outputs if output.is_sum]
        behind = rulebase.behind(*sums)
        tests = [test for name in sums for rule in rulebase.rules_for[name] for test in rule.conditions]
        for node in walk(*tests, *(let.expression for let in rulebase.lets if let.name in behind)):
            match node:
                case Compare(Name(name), _, Constant(value)) | Has(name, value):
                    public.add((name, value))
                case Member(name, values):
                    public.update((name, value) for value in values)
        return public

    def _counts(self, name: str) -> Counter[str]:
        if name not in self._counted:
            column = self._frame[name]
            cells = (column.explode() if column.dtype == pl.List else column).drop_nulls().alias("cell")
            declared = self._rulebase.declared.get(name)
            categories = () if declared is None or isinstance(declared, Let) else declared.categories
            counts = self._counted[name] = Counter()
            for cell, cases in cells.value_counts().rows():
                counts[match_category(categories, cell) or str(cell)] += cases
        return self._counted[name]

    @cached_property
    def _named(self) -> set[object]:
        named: set[object] = set()
        for node in walk(*(node for rule in self._rulebase.rules for node in rule.nodes)):
            if isinstance(node, Constant | Has):
                named.add(node.value)
            elif isinstance(node, Member):
                named.update(node.values)
        return named
