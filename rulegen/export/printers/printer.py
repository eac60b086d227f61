"""What the printers share: terms through a table of forms, and the refusal of text that a format cannot hold."""

import datetime
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from types import MappingProxyType

from rulegen.errors import ExportError
from rulegen.export.lowering.facts import described
from rulegen.export.lowering.functions import FUNCTIONS
from rulegen.export.lowering.steps import Cell, Fixed, Operation, Ref, Term
from rulegen.model import Input, Output, Rulebase, names_read
from rulegen.model.text import name_text, number_text, quoted
from rulegen.values.reading import as_number

WIDEST = 50  # parsers nest a chain of `and` or `or`, to a limited depth, and limit a function's arguments
BINDING = {"or": 1, "and": 2, "+": 4, "-": 4, "*": 5, "/": 5, "join": 4}
INFIX = {sign: f"{{0}} {sign} {{1}}" for sign in ("+", "-", "*", "/", "=", "<", "<=", ">", ">=")}
NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
GUIDE = """\
Written by rulegen. To change it, edit the rulebase and export it again.

Each output has an answer, a guess and the rule behind the guess. Act on the answer. There is none where a missing or
invalid value could change the conclusion. The guess passes over the rules that such values leave unknown.

The steps are named after what they hold:
  _value       an input if it is valid, or a calculation, which is moved to the decimal that it would be on paper
  _rule        the first rule that applies, and _guess its conclusion
  _first_sure  the position of the first rule that applies whatever the missing values are
  _possible    1 if that conclusion is still possible
  _answer      the guess, unless a rule up to the first sure one could conclude otherwise
  _adds        what a rule adds to a sum's guess, and _adds_least and _adds_most to its bounds, _low and _high"""


class Printer:
    """Writes a term in one language, by filling in the form of each operation.

    A form has `{0}` and `{1}` for the operation's parts, `{rest}` for all but the first, `{all}` and `{name}`.
    """

    forms: Mapping[str, str]
    separators: Mapping[str, str] = MappingProxyType({"and": " and ", "or": " or "})
    comma = ", "
    is_infix = True
    take_patterns: tuple[str, ...] = ()  # the operations that look for a regular expression, not a text

    def __call__(self, term: Term, context: int = 0) -> str:
        match term:
            case Ref(name):
                return self.ref(name)
            case Cell(name):
                return self.cell(name)
            case Operation(operation, (subject, Fixed(str(text)), *others)) if operation in self.take_patterns:
                return self.call(operation, [self(subject), self.text(self.pattern(text)), *map(self, others)])
            case Fixed(None):
                return self.forms["nothing"]
            case Fixed(str(text)):
                return self.text(text)
            case Fixed(datetime.date() as date):
                return self.forms["date"].format(self.number(as_number(date)), date.isoformat())
            case Fixed(float() | int() as number):
                return self.number(number)
        assert isinstance(term, Operation)
        binding = BINDING.get(term.operation, 0)
        parts = [self(part, binding and binding + bool(at)) for at, part in enumerate(term.parts)]
        text = self.call(term.operation, parts)
        return f"({text})" if self.is_infix and 0 < binding < context else text

    def call(self, operation: str, parts: list[str]) -> str:
        if (operation in self.separators or operation == "largest") and len(parts) > WIDEST:
            groups = [self.call(operation, parts[at : at + WIDEST]) for at in range(0, len(parts), WIDEST)]
            return self.call(operation, [f"({group})" for group in groups] if self.is_infix else groups)
        if operation == "largest" and len(parts) == 1:
            return parts[0]
        separator = self.separators.get(operation, self.comma)
        form = self.forms["call"] if operation in FUNCTIONS else self.forms.get(operation, "{all}")
        return form.format(*parts, name=operation, rest=separator.join(parts[1:]), all=separator.join(parts))

    def ref(self, name: str) -> str:
        return name

    def cell(self, name: str) -> str:
        raise NotImplementedError

    def text(self, text: str) -> str:
        raise NotImplementedError

    def pattern(self, text: str) -> str:
        """A regular expression for just this text."""
        raise NotImplementedError

    def number(self, number: float) -> str:
        return number_text(number)


def template(name: str) -> str:
    return files("rulegen.export.printers").joinpath("templates", name).read_text("utf-8")


def heading(rulebase: Rulebase, more: str = "", mark: str = "") -> str:
    """The title and a guide to the file, with `mark` before each line."""
    text = "\n\n".join(filter(None, [rulebase.title and quoted(rulebase.title), GUIDE, more]))
    return "\n".join(f"{mark}{line}".rstrip() for line in text.split("\n"))


def refuse_text(rulebase: Rulebase, pattern: str, reason: str) -> None:
    """Refuse a rule's id, a category, or the name of an input or output in which `pattern` is found."""
    for text, owner in _texts(rulebase):
        if re.search(pattern, text):
            raise ExportError(f"cannot export {owner}: {reason}, as in {quoted(text)}. Rename it in the rulebase.")


def _texts(rulebase: Rulebase) -> Iterator[tuple[str, str]]:
    """Each text that an executable format may hold, with the first rule that needs it."""
    seen: set[str] = set()
    for rule in rulebase.rules:
        yield rule.id, described(rule)
        fresh = rulebase.behind(*set(names_read(rule)) - seen) - seen
        for name in sorted(fresh | {rule.output} - seen):
            if isinstance(declared := rulebase.declared[name], Input | Output):
                texts = (name, *declared.categories)
                yield from ((text, f"{described(rule)}, which uses {name_text(name)}") for text in texts)
        seen |= fresh | {rule.output}
