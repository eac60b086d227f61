"""A column's cells in the rulebase language. All the columns of one name have one type and one unit."""

import datetime
import re
from collections.abc import Collection

from rulegen.importers.draft import words_type
from rulegen.importers.workbook.cell_tests import (
    QUOTED,
    CellTest,
    CellTests,
    comparisons,
    extent,
    items_in,
    tests_in,
    unquoted,
)
from rulegen.importers.workbook.grid import SheetCell
from rulegen.model import Input, Output, Value
from rulegen.model.text import name_text, quoted, value_text
from rulegen.values.categories import match_category
from rulegen.values.spelling import folded

VALUE_KINDS = {str: "word", float: "number", datetime.date: "date", datetime.datetime: "time"}
OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true", "y": "n", "n": "y"}
IN_QUOTES = 'If it is a word, put it in "double quotes".'


class ColumnReader:
    """Reads the cells of one input or output, and learns its type from them unless it is declared."""

    def __init__(self, name: str, place: str, kind: str | None = None, declared: Input | Output | None = None) -> None:
        kind = declared.kind if declared else kind
        self.name = name
        self.place = place
        self.declared = declared
        self.categories = declared.categories if declared else ()
        self.kind = kind if kind in (None, "number", "date", "time") else "word"
        self.unit = declared.unit or "" if declared else None
        self.words: list[str] = []
        self.is_tested = False
        self.is_open = False  # some rule takes values that no cell names
        self._is_given_as_words = self.kind == "word"
        self._searched: list[str] = []
        self._spellings: dict[str, str] = {}
        self._doubts: dict[str, SheetCell] = {}  # cells that are in doubt unless another names this word

    def tests(self, cell: SheetCell) -> CellTests:
        """The tests in a cell, with their words as the column spells them."""
        self.is_tested = True
        ways, negation = tests_in(self._without_unit(cell), self.name, self._is_given_as_words, self.categories)
        for way in ways:
            if len(way) > 1 and extent(way)[0] > extent(way)[1] and not (self.declared and " and " in cell.text):
                raise cell.refusal("is met by no value", 'Put the lower end first, or join the tests with "or".')
            way[:] = [self._taken_in(term, cell) for term in way]
        if negation == "not" and ways[0][0].is_bare and not self.categories:
            self._doubts[str(ways[0][0].value)] = cell
        self.is_open |= bool(negation)
        return CellTests(ways, negation)

    def _without_unit(self, cell: SheetCell) -> SheetCell:
        if self._is_given_as_words or not (self.declared and self.unit):
            return cell
        return cell._replace(text=re.sub(rf"(?<=\d)\s*{re.escape(self.unit)}(?![\w-])", "", cell.text))

    def _taken_in(self, term: CellTest, cell: SheetCell) -> CellTest:
        operator, value, is_bare = term
        if value is None:
            return term
        self._keep_to_type(value, cell)
        if not isinstance(value, str):
            return term
        if operator in ("starts with", "contains"):
            self._searched.append(value)
            return term
        is_set = self.declared is not None and self.declared.kind == "set"
        if operator == "has" and not is_set:
            raise cell.refusal("could be a test of ticked boxes or a word", IN_QUOTES)
        return CellTest("has" if is_set else operator, self._spelled(value, is_bare), is_bare)

    def _keep_to_type(self, value: Value, cell: SheetCell) -> None:
        kind = VALUE_KINDS[type(value)]
        if kind != (self.kind or kind):
            raise cell.refusal(f"is a {kind}, in a column of {self.kind}s", f"Type it again. {IN_QUOTES}")
        self.kind = kind
        if kind == "number" and value:
            unit = next(iter(re.findall("[$€£¥%]", cell.text)), "")
            may_differ = not unit if self.declared else "%" not in (unit, self.unit) and not (unit and self.unit)
            if self.unit not in (None, unit) and not may_differ:
                units = [f"in {each}" if each else "without a unit" for each in (unit, self.unit)]
                raise cell.refusal(f"is {units[0]}, and its column {units[1]}", "Write them alike.")
            self.unit = self.unit or unit

    def _spelled(self, word: str, is_bare: bool) -> str:
        """The declared category, or for a bare word the column's first spelling of it."""
        if self.categories:
            return word if word in self.categories else match_category(self.categories, word) or word
        first = self._spellings.setdefault(folded(word), word)
        self.words.append(first if is_bare else word)
        return self.words[-1]

    def condition(self, tests: CellTests) -> str:
        name, (ways, negation) = name_text(self.name), tests
        if all(len(way) == 1 and way[0].operator == "=" for way in ways):
            values = list(dict.fromkeys(_text(way[0].value) for way in ways))
            if len(values) == 1:
                return f"{name} {'!=' if negation else '='} {values[0]}"
            return f"{name} {'not in' if negation else 'in'} {{{', '.join(values)}}}"
        if negation and ways == [[CellTest("is missing")]]:
            return f"{name} is known"
        text = " or ".join(_all_of(name, way) for way in ways)
        return f"not ({text})" if negation else text

    def conclusion(self, cell: SheetCell, names: Collection[str]) -> str:
        """What an output's cell concludes: a word, a number, or a formula that reads some of `names`."""
        text = self._without_unit(cell).text
        if not self._is_given_as_words and not re.fullmatch(QUOTED, text):
            is_numeral = re.fullmatch(r"(?!0\d+$)[-+−($€£¥]*\d[\d.,]*(e[-+]?\d+|[-–][\d.,]*|\s?[)$€£¥%])?", text)
            if is_numeral and (self.kind == "number" or len(comparisons(text, cell)) < 2):
                match self.tests(cell).ways:
                    case [[CellTest("=", float() as number)]]:
                        return value_text(number)
                raise cell.refusal("is not one number", IN_QUOTES)
            words = [*re.findall(r"\w+", text), *re.findall(r"`(.*?)`", text)]
            if self.declared or (re.search(r"[*/^+]| - | for each ", text) and any(word in names for word in words)):
                self._keep_to_type(0.0, cell)
                return text
        self._keep_to_type(text, cell)
        return quoted(self._spelled(unquoted(text), text == unquoted(text)))

    def refuse_doubts(self, cells: list[SheetCell]) -> None:
        """Refuse those of a column's cells to which the others give a second reading."""
        named = {folded(unquoted(item)) for cell in cells for item in items_in(cell.text)}
        for cell in cells if self.kind == "word" and not self.categories else ():
            parts = re.split(r"\s+and\s+|\s*[&+]\s*", re.sub(QUOTED, "", cell.text))
            if len(parts) > 1 and any(folded(part) in named for part in parts):
                raise cell.refusal("could be one word or several", f"Write a list with commas. {IN_QUOTES}")
        has_dash_ranges = any(re.fullmatch(r"[\d.]+\s*[-–]\s*[\d.]+", cell.text) for cell in cells)
        for cell in cells if has_dash_ranges else ():
            if re.fullmatch(r"-\s*[\d.]+", cell.text):
                remedy = f"Write = {cell.text} or <= {cell.text[1:]}."
                raise cell.refusal("could be a negative number or a limit", remedy)
        for word, cell in self._doubts.items():
            if folded(word) not in named:
                raise cell.refusal("could be a test or a value's name", f"Write <> {word}. {IN_QUOTES}")

    @property
    def type(self) -> str:
        """The type that an input's cells imply."""
        if self.kind != "word":
            return f"{self.kind or 'number'}{f', unit {quoted(self.unit)}' if self.unit else ''}"
        first = self.words[0] if self.words else ""
        opposite = OPPOSITES.get(folded(first))
        if opposite and set(map(folded, self.words)) <= {folded(first), opposite}:
            opposite = opposite.upper() if first.isupper() else opposite.title() if first.istitle() else opposite
            both = [*self.words, self._spellings.get(folded(opposite), opposite)]
            return words_type(self.place, both, self._searched, is_closed=True)
        return words_type(self.place, self.words, self._searched, is_closed=not self.is_open)


def _text(value: Value | None) -> str:
    return "" if value is None else quoted(value) if isinstance(value, str) else value_text(value)


def _all_of(name: str, way: list[CellTest]) -> str:
    match way:
        case [CellTest(">=" | ">" as above, low), CellTest("<=" | "<" as below, high)]:
            return f"{_text(low)} {above.replace('>', '<')} {name} {below} {_text(high)}"
    return " and ".join(f"{name} {operator} {_text(value)}" for operator, value, _ in way)
