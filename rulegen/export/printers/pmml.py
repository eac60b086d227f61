"""PMML 4.4, with a derived field for each step and an output field for each result.

PMML's own rule set passes over a rule that a missing value leaves unknown, so it could give only the guess.
"""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from xml.sax.saxutils import escape, quoteattr

from rulegen.engine.functions import DAY
from rulegen.errors import ExportError
from rulegen.export.lowering import lower
from rulegen.export.lowering.steps import UNUSUAL, Cell, Operation, Program, Step, Term, call
from rulegen.export.printers.printer import NOT_IN_XML, Printer, heading, refuse_text, template
from rulegen.model import Rulebase
from rulegen.model.text import quoted

MOST_BRANCHES = 50  # each nests inside the one before
TYPES = {
    "number": 'optype="continuous" dataType="double"',
    "integer": 'optype="continuous" dataType="double"',
    "date": 'optype="continuous" dataType="double"',  # days since 1970, since consumers disagree on PMML's date types
    "time": 'optype="continuous" dataType="double"',  # seconds since 1970
    "set": 'optype="categorical" dataType="string"',
    "category": 'optype="categorical" dataType="string"',
    "text": 'optype="categorical" dataType="string"',
}
# JPMML throws where these get a missing value. Each has the kind of its arguments and result, and how many it takes.
GUARDED = {**dict.fromkeys(["abs", "ln", "exp", "sqrt"], ("number", 1)), "pow": ("number", 2), "replace": ("text", 3)}
READS = {"number": ("number",), "day": ("date", "time"), "text": ("category", "text", "set")}
COMPARISONS = {
    "=": "equal", "!=": "notEqual", "<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual",
    "in": "isIn", "not in": "isNotIn",
}  # fmt: skip


def _apply(function: str, *parts: str, more: str = "") -> str:
    return f'<Apply function="{function}"{more}>{"".join(parts)}</Apply>'


def _test(sign: str, *parts: str) -> str:
    return _apply(COMPARISONS[sign], *parts, more=' mapMissingTo="false"')


def _constant(text: str, kind: str = "double") -> str:
    return f'<Constant dataType="{kind}">{text}</Constant>'


def _matches(pattern: str) -> str:
    return _apply("matches", "{0}", pattern, more=' mapMissingTo="false"')


LARGEST = "1.7976931348623157e308"
ROUNDER = _constant("6755399441055744")  # it leaves no room for a fraction, and `round` may give a 32-bit integer
# PMML4S takes an empty constant for a missing value.
EMPTY = _apply("replace", *(_constant(each, "string") for each in ("x", "x()", "$1")))
IS_FINITE = _apply("and", _test(">=", "{0}", _constant(f"-{LARGEST}")), _test("<=", "{0}", _constant(LARGEST)))


class Pmml(Printer):
    """Writes terms in PMML, whose consumer has converted each cell to its field's type already."""

    forms: Mapping[str, str] = {
        **{sign: _apply(sign, "{all}") for sign in ("+", "-", "*", "/", "and", "or")},
        **{name: _apply(f"guarded_{name}", "{all}") for name in ("abs", "ln", "exp", "sqrt", "replace")},
        "largest": _apply("max", "{all}"),
        "^": _apply("guarded_pow", "{all}"),
        "call": _apply("{name}", "{all}"),
        "whole": _apply("-", _apply("+", "{0}", ROUNDER), ROUNDER),
        **{sign: _test(sign, "{all}") for sign in COMPARISONS},
        **dict.fromkeys(["missing", "absent"], _apply("isMissing", "{0}")),
        **dict.fromkeys(["number", "instant", "finite"], _apply("if", IS_FINITE, "{0}")),
        "known": _apply("isNotMissing", "{0}"),
        "nonzero": _apply("if", _test("!=", "{0}", _constant("0")), "{0}"),
        "day": _apply("+", "{0}", _constant("719163")),
        "fold": _apply("if", _apply("isNotMissing", "{0}"), _apply("lowercase", _apply("trimBlanks", "{0}"))),
        **dict.fromkeys(["numeric", "zoned"], _constant("false", "boolean")),
        "join": _apply("concat", "{all}", EMPTY),
        "rest": _apply("guarded_replace", "{0}", _constant("^.", "string"), EMPTY),
        "contains": _matches("{1}"),
        "starts with": _matches(_apply("concat", _constant("^", "string"), "{1}")),
        "unusual": _matches(_constant(f"[{UNUSUAL}]", "string")),
        "nothing": '<Constant missing="true"/>',
        "date": "{0}",
        "text": "{0}",
    }
    separators = MappingProxyType({})
    comma = ""
    is_infix = False
    take_patterns = ("replace", "contains", "starts with")

    def __init__(self, program: Program) -> None:
        self.kinds = {each.name: each.kind for each in program.inputs}

    def __call__(self, term: Term, context: int = 0) -> str:
        """The term in PMML. A field has one type, so reading it as any other gives a missing value."""
        match term:
            case Operation(reading, (Cell(name),)) if reading in READS and self.kinds[name] not in READS[reading]:
                return self.forms["nothing"]
            case Operation("day", (Cell(name) as cell,)) if self.kinds[name] == "time":
                return super().__call__(call("day", call("whole", cell / DAY - 0.499999)))
        return super().__call__(term, context)

    def ref(self, name: str) -> str:
        return self.cell(_field(name))

    def cell(self, name: str) -> str:
        return f"<FieldRef field={quoteattr(name)}/>"

    def text(self, text: str) -> str:
        """A constant text. Each entity is a constant of its own, as PMML4S keeps only what follows the last."""
        if not text:
            return EMPTY
        pieces = [_constant(escape(each, {"\r": "&#13;"}), "string") for each in re.split(r"([&<>\r])", text) if each]
        return pieces[0] if len(pieces) == 1 else _apply("concat", *pieces)

    def pattern(self, text: str) -> str:
        """A pattern for the text, with signs by their codes: PMML4S gives some a meaning even after a backslash."""
        return "".join(f"\\x{ord(each):02x}" if each.isascii() and not each.isalnum() else each for each in text)

    def number(self, number: float) -> str:
        return _constant(super().number(number))

    def lines(self, step: Step) -> Iterator[str]:
        tag, name = ("DefineFunction", step.name) if step.parameters else ("DerivedField", _field(step.name))
        yield f"<{tag} name={quoteattr(name)} {TYPES[step.kind]}>"
        yield from (f'  <ParameterField name="{_field(each)}" {TYPES["number"]}/>' for each in step.parameters)
        yield from (f'  <Apply function="if">{self(test)}{self(value)}' for test, value in step.branches)
        yield f"  {self(step.default)}{'</Apply>' * len(step.branches)}"
        yield f"</{tag}>"


def to_pmml(rulebase: Rulebase) -> str:
    refuse_text(rulebase, NOT_IN_XML, "XML cannot hold a control character")
    refuse_text(rulebase, r"\A\s*\Z", "PMML takes a blank text for a missing one")
    program = lower(rulebase, MOST_BRANCHES)
    write = Pmml(program)
    _refuse_clashes(program)
    inputs = {quoteattr(each.name): TYPES[each.kind] for each in program.inputs or rulebase.inputs}
    parts = {
        "data": [f"<DataField name={name} {kind}/>" for name, kind in inputs.items()],
        "steps": [*_guards(), *(line for step in (*program.functions, *program.steps) for line in write.lines(step))],
        "schema": [f'  <MiningField name={name} invalidValueTreatment="asIs"/>' for name in inputs],
        "results": [
            f'  <OutputField name={quoteattr(each.column)} {TYPES[each.kind]} feature="transformedValue">'
            f"{write(each.term)}</OutputField>"
            for each in program.results
        ],
    }
    indented = {key: "".join(f"\n    {line}" for line in lines) for key, lines in parts.items()}
    return template("pmml.xml").format(heading=escape(heading(rulebase)), **indented)


def _guards() -> Iterator[str]:
    """For each function in GUARDED, the definition of one that gives a missing value where it gets one."""
    for function, (kind, count) in GUARDED.items():
        names = [_field(str(at)) for at in range(count)]
        fields = [f'<FieldRef field="{name}"/>' for name in names]
        are_known = _apply("and", _constant("true", "boolean"), *(_apply("isNotMissing", each) for each in fields))
        yield f'<DefineFunction name="guarded_{function}" {TYPES[kind]}>'
        yield from (f'  <ParameterField name="{name}" {TYPES[kind]}/>' for name in names)
        yield f"  {_apply('if', are_known, _apply(function, *fields))}"
        yield "</DefineFunction>"


def _field(step: str) -> str:
    return f"step({step})"


def _refuse_clashes(program: Program) -> None:
    made = {result.column for result in program.results} | {_field(step.name) for step in program.steps}
    for each in program.inputs:
        if each.name in made:
            raise ExportError(f"the input {quoted(each.name)} has the name of a field that PMML needs. Rename it.")
