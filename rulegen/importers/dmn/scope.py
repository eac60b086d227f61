"""The names of a DMN model, and their types."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from rulegen.importers.dmn.feel import FeelCell, FeelTree, FeelVariable, literal, name_pattern, shape
from rulegen.importers.draft import KINDS, Piece, mistake, words_type
from rulegen.model import Value
from rulegen.model.text import name_text, quoted, value_text
from rulegen.values.reading import as_number

PLAIN_NAME = re.compile(r"(?!.*\b(and|or|not|in|if|between|instance|true|false|null)\b)[^\W\d][\w .]*")
NO_LIMIT = 1e308
DEEPEST = 8  # structures within structures, which may hold themselves


def text_in(element: Element | None, path: str = ".") -> str:
    """The FEEL of an expression or a cell."""
    return "" if element is None else (element.findtext(f"{path}/{{*}}text") or "").strip()


def name_of(element: Element) -> str:
    return " ".join(element.get("name", element.get("id", "")).split())


def type_of(element: Element | None) -> str:
    """The name of an element's type, without the namespace that DMN 1.1 puts before it."""
    written = "" if element is None else element.get("typeRef") or element.findtext("{*}typeRef") or ""
    return written.strip().rpartition(":")[2]


class FeelScope:
    def __init__(self, model: Element) -> None:
        self._types = {name_of(each): each for each in model.iterfind("{*}itemDefinition")}
        self._unusable: dict[str, str] = {}  # inputs, with what they are
        self._places: dict[str, str] = {}  # where each input was first read
        self.outputs: dict[str, FeelVariable] = {}  # by each name that it goes by
        self.inputs: dict[str, FeelVariable] = {}
        self._names = name_pattern(())
        for each in model.iterfind("{*}inputData"):
            self._add_input(name_of(each), each.find("{*}variable"))
        self._declares_inputs = bool(self.inputs)

    def _add_input(self, name: str, typed: Element | None) -> None:
        """Add an input or, for a structure, one for each of its parts."""
        self.inputs[name] = FeelVariable(name)
        definitions = list(self.definitions(typed))
        parts = [part for each in definitions for part in each.iterfind("{*}itemComponent")]
        if any(each.get("isCollection") == "true" for each in definitions):
            self._unusable[name] = "a list"
        elif parts:
            self._unusable[name] = "a whole structure"
            for part in parts if name.count(".") < DEEPEST and len(self.inputs) < 10_000 else ():
                self._add_input(f"{name}.{name_of(part)}", part)
        else:
            self.inputs[name].has_own_constraint = bool(self.constrain(self.inputs[name], typed))
            if definitions and (last := type_of(definitions[-1])) not in KINDS:
                self._unusable[name] = f"of the type {quoted(last)}"

    def definitions(self, typed: Element | None) -> Iterator[Element]:
        """An element that has a type, then that type's definition, and so on."""
        for _ in range(DEEPEST):
            if typed is not None:
                yield typed
                typed = self._types.get(type_of(typed))

    def constrain(self, variable: FeelVariable, typed: Element | None, allowed: str = "") -> list[FeelTree]:
        """Take in a type, and return the tests for the values that it or a column allows."""
        for each in self.definitions(typed):
            variable.kind = variable.kind or KINDS.get(type_of(each))
            allowed = allowed or text_in(each, "{*}allowedValues") or text_in(each, "{*}typeConstraint")
        tests = self.cell(f"the values of {name_text(variable.name)}").parsed_tests(allowed)
        tests = [test for test in tests if test.data != "null"]
        variable.constraints += [tests] if tests else []
        return tests

    def settle_names(self, input_expressions: list[str]) -> None:
        """Fix the names that cells may read, once the outputs are known. Some tools name inputs only in headings."""
        for name in (" ".join(text.split()) for text in input_expressions):
            if PLAIN_NAME.fullmatch(name) and name not in self.outputs:
                self.inputs.setdefault(name, FeelVariable(name))
        # Within a context, a step goes by the end of its name.
        ends = {name[match.end() :] for name in self.outputs for match in re.finditer(r"^|\.", name)}
        self._names = name_pattern({*self.inputs, *ends})

    def cell(self, place: str, variable: Callable[[str, str], FeelVariable] | None = None) -> FeelCell:
        return FeelCell(place, self._names, variable or self.variable)

    def variable(self, name: str, place: str) -> FeelVariable:
        if name in self.outputs:
            self.outputs[name].is_read = True
            return self.outputs[name]
        if name in self._unusable:
            remedy = "Test a number, a string, a boolean or a date."
            raise mistake(place, f"{name_text(name)} is {self._unusable[name]}", remedy)
        if name not in self.inputs and self._declares_inputs and name.partition(".")[0] not in self.inputs:
            raise mistake(place, f"{name_text(name)} is no input or decision", "Declare it, or put a string in quotes.")
        self._places.setdefault(name, place)
        return self.inputs.setdefault(name, FeelVariable(name))

    def share_types(self) -> list[str]:
        """Give inputs the type of what they are compared with, and return notes on the strings among them."""
        notes = []
        done: set[FeelVariable] = set()
        for first in (each for each in self.inputs.values() if each.peers and each not in done):
            group = [first]
            for each in group:
                group += [peer for peer in dict.fromkeys(each.peers) if peer not in group]
            done.update(group)
            words = [word for each in group for word in [*each.allowed, *each.mentioned] if isinstance(word, str)]
            kind = "string" if words else next((each.kind for each in group if each.kind), None)
            place, pair = self._places[first.name], f"{name_text(first.name)} and {name_text(first.peers[0].name)}"
            if kind is None and not any(each.is_amount for each in group):
                raise mistake(place, f"{pair} are compared, but have no type", "Give one of them a type.")
            if kind == "string" and not any(each.allowed or each.name in self.outputs for each in group):
                cause = f"{pair} are strings, which are compared only if their values are known"
                raise mistake(place, cause, "List the allowed values of one of them.")
            for each in (each for each in group if each.name in self.inputs):
                each.kind = each.kind or kind
                each.mentioned = words
                if kind == "string" and not each.allowed:
                    notes.append(
                        f"{name_text(each.name)} is compared with a string, so it takes only the model's values."
                    )
        return notes

    def is_enforced(self, variable: FeelVariable, tests: list[FeelTree]) -> bool:
        """Whether an input's declaration admits just the values that these tests allow."""
        if variable.kind == "boolean":
            return True
        if self._type(variable).startswith("one of"):
            return {*variable.allowed, *variable.mentioned} == set(map(literal, tests))
        is_closed = [part for part in tests[0].children if isinstance(part, str)] in (["[", "]"], [">="], ["<="])
        return len(tests) == 1 and is_closed and _range(variable.constraints) == _range([tests]) is not None

    def declarations(self) -> list[Piece]:
        """The statements that declare the inputs that were read."""
        read = [each for each in self.inputs.values() if each.name in self._places]
        inputs = [Piece(f"input {name_text(each.name)}: {self._type(each)}", self._places[each.name]) for each in read]
        # To FEEL, "NA" and "NULL" are strings like any other.
        return [Piece("@missing {}", "the inputs")] * any(map(_is_string, read)) + inputs

    def _type(self, variable: FeelVariable) -> str:
        if variable.kind == "boolean":
            return "one of {false, true}"
        if _is_string(variable):
            strings = [each for each in variable.allowed if isinstance(each, str)]
            place, is_closed = self._places[variable.name], bool(strings or variable.peers)
            return words_type(place, [*strings, *variable.mentioned], variable.searched, is_closed)
        ends = _range(variable.constraints)
        limits = f", range {' to '.join(map(value_text, ends))}" if ends else ""
        return f"{variable.kind or 'number'}{limits}"


def _is_string(variable: FeelVariable) -> bool:
    return variable.kind == "string" or any(isinstance(each, str) for each in variable.allowed)


def _range(constraints: list[list[FeelTree]]) -> tuple[Value, Value] | None:
    """The least range that holds every allowed value, if its ends are constants of one type."""
    ends = [end for tests in constraints for test in tests for end in _ends(test)]
    values = [end for end in ends if end is not None and not isinstance(end, str)]
    if len(values) < len(ends) or len(set(map(type, values))) != 1:
        return None
    low, high = min(values, key=as_number), max(values, key=as_number)
    return None if low == high or (low, high) == (-NO_LIMIT, NO_LIMIT) else (low, high)


def _ends(test: FeelTree) -> list[Value | None]:
    match shape(test):
        case "interval", [_, low, high, _]:
            return [literal(low), literal(high)]
        case "bound", [">" | ">=" | "<" | "<=" as comparator, end]:
            return [literal(end), NO_LIMIT if comparator[0] == ">" else -NO_LIMIT]
    return [literal(test)]
