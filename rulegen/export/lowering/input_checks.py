"""The steps that check an input: what `rulegen.values.reading` does for the engine.

They know fewer spellings than it does. Any other spelling is invalid here, so it can cost an answer but not change one.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from rulegen.export.lowering.builder import Builder, opposite
from rulegen.export.lowering.comparisons import constant, is_known, is_missing, one_of
from rulegen.export.lowering.steps import MISSING, Cell, Fixed, Term, WhenThen, all_of, any_of, call
from rulegen.export.lowering.texts import caseless_text, spellings, ticked_boxes
from rulegen.model import Input, Rulebase
from rulegen.model.text import number_text
from rulegen.values.categories import categories_of
from rulegen.values.markers import SODIUM
from rulegen.values.numbers import DECIMAL
from rulegen.values.reading import Reader, readers
from rulegen.values.spelling import caseless

LONGEST_CODE = 1e15  # a double keeps shorter ones apart


class CheckedInput(NamedTuple):
    given: Term  # for guesses: the value, even where it is out of range
    valid: Term
    absent: Term  # a flag: null, NaN or a marker, as against invalid
    boxes: Mapping[str, Term] = {}  # of a set: 1 if ticked, 0 if not, or else missing


def checked_inputs(builder: Builder, rulebase: Rulebase) -> dict[str, CheckedInput]:
    checked = {name: InputSteps(builder, reader).checked(rulebase) for name, reader in readers(rulebase).items()}
    times = {each.name: checked[each.name] for each in rulebase.inputs if each.kind == "time"}
    return checked | (_on_one_clock(builder, times) if len(times) > 1 else {})


def _on_one_clock(builder: Builder, times: dict[str, CheckedInput]) -> dict[str, CheckedInput]:
    """The times, with each that has no UTC offset made invalid beside one that has."""
    zoned = {name: all_of([is_known(time.given), call("zoned", Cell(name))]) for name, time in times.items()}
    none_zoned = opposite(builder.flag("times", "zoned", zoned.values()))
    return {
        name: time._replace(
            valid=builder.step(name, "instant", "number", [(any_of([none_zoned, zoned[name]]), time.valid)])
        )
        for name, time in times.items()
    }


class InputSteps:
    def __init__(self, builder: Builder, reader: Reader) -> None:
        self.builder = builder
        self.reader = reader
        self.declared: Input = reader.declared
        self.name = name = reader.declared.name
        self.cell = Cell(name)
        self.text = builder.value(name, "text", call("text", self.cell), "text")
        self.folded = builder.value(name, "folded", call("fold", self.text), "text")

    def checked(self, rulebase: Rulebase) -> CheckedInput:
        marked = self._marked()
        if self.declared.kind == "category":
            category = self.builder.step(self.name, "value", "text", self._matches())
            absent = self.builder.flag(self.name, "absent", [all_of([marked, is_missing(category)])])
            return CheckedInput(category, category, absent)
        if self.declared.kind == "text":
            is_no_text = any_of([marked, call("numeric", self.cell)])
            text = caseless_text(self.builder, rulebase, self.name, self.text, is_no_text)
            return CheckedInput(text, text, marked)
        if self.declared.kind == "set":
            declared = [key for box in self.declared.categories if self._means(box, box) for key in spellings(box)]
            branches = [(one_of(self.folded, declared), Fixed(0)), (marked, Fixed(1))]
            is_absent = call("=", self.builder.step(self.name, "absent", "integer", branches, Fixed(0)), Fixed(1))
            listing, boxes = ticked_boxes(self.builder, self.declared, self.folded, is_absent)
            return CheckedInput(listing, listing, is_absent, boxes)
        return self._measured(marked)

    def _marked(self) -> Term:
        """A flag for a cell that is null, NaN or a marker."""
        markers = self.reader.markers
        words = {key for marker in ("", *markers.given) for key in spellings(marker)}
        branches: list[WhenThen] = [(call("absent", self.cell), Fixed(1))]
        if SODIUM.lower() in words and SODIUM not in markers:
            is_sodium = all_of([one_of(self.folded, [SODIUM.lower()]), call("contains", self.text, Fixed(SODIUM))])
            branches.append((is_sodium, Fixed(0)))
        branches.append((one_of(self.folded, sorted(words)), Fixed(1)))
        branches.append((one_of(self._read("number"), sorted(markers.numbers)), Fixed(1)))
        if self.declared.kind in ("date", "time"):
            branches.append((one_of(self._read("day"), sorted(markers.days)), Fixed(1)))
        return call("=", self.builder.step(self.name, "marked", "integer", branches, Fixed(0)), Fixed(1))

    def _read(self, reading: str) -> Term:
        return self.builder.value(self.name, reading, call(reading, self.cell))

    def _measured(self, marked: Term) -> CheckedInput:
        """A number, a date or a time. A word is invalid anyway, so only other markers need to be looked for."""
        markers = self.reader.markers
        given = self._read({"number": "number", "date": "day", "time": "instant"}[self.declared.kind])
        if self.declared.kind == "number":
            given = self._unless(one_of(given, sorted(markers.numbers)), given)
        elif markers.days:
            given = self._unless(marked, given)
        if not self.declared.range:
            return CheckedInput(given, given, marked)
        low, high = map(constant, self.declared.range)
        valid = self.builder.step(self.name, "value", "number", [(all_of([given >= low, given <= high]), given)])
        return CheckedInput(given, valid, marked)

    def _unless(self, is_marker: Term, value: Term) -> Term:
        return self.builder.step(self.name, "given", "number", [(is_marker, MISSING)], value)

    def _matches(self) -> list[WhenThen]:
        """The branches that find a cell's category: by its value if it is a number, else by its closest spelling."""
        categories = self.declared.categories
        alike = Counter(caseless(each.strip()) for each in categories)
        # NaN is not the text "NaN".
        branches: list[WhenThen] = [(call("absent", self.cell), MISSING)] if "nan" in alike else []
        branches += self._by_value()
        loosely: list[WhenThen] = []
        synonyms = categories_of(categories).synonyms
        for each in categories:
            keys = [key for key in [*spellings(each), *_as_numbers(each), *synonyms] if self._means(key, each)]
            is_distinct = alike[caseless(each.strip())] == 1
            # Consumers agree on how to fold only plain text, so any other is first looked for as it is declared.
            if not (is_distinct and keys and each.isascii() and each.isprintable()) and self._means(each, each):
                branches.append((one_of(self.text, [each]), Fixed(each)))
            if is_distinct:
                loosely.append((one_of(self.folded, list(dict.fromkeys(keys))), Fixed(each)))
        return branches + loosely

    def _by_value(self) -> list[WhenThen]:
        codes = {float(each) for each in self.declared.categories if _as_numbers(each)}
        if not codes:
            return []
        code = self.builder.step(self.name, "code", "number", [(call("numeric", self.cell), self._read("number"))])
        meant = {number: self.reader.read(number).value for number in sorted(codes)}
        branches: list[WhenThen] = [
            (one_of(code, [number]), Fixed(each)) for number, each in meant.items() if isinstance(each, str)
        ]
        return [*branches, (abs(code) < LONGEST_CODE, MISSING)]

    def _means(self, text: str, category: str) -> bool:
        return self.reader.read(text).value in (category, (category,))


def _as_numbers(category: str) -> list[str]:
    """How programs write a code that they took for a number."""
    if not DECIMAL.fullmatch(category) or abs(float(category)) >= LONGEST_CODE:
        return []
    return [number_text(float(category)), repr(float(category))]
