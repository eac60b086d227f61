"""DMN 1.3, with a decision for each step. An output's rules are a decision table with the hit policy FIRST."""

import math
import re
from collections import Counter
from decimal import Decimal
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rulegen.export.lowering import lower
from rulegen.export.lowering.builder import Names
from rulegen.export.lowering.functions import ENDLESS, FAR, FUNCTIONS
from rulegen.export.lowering.steps import (
    TRUE,
    UNUSUAL,
    Cell,
    Operation,
    Program,
    Ref,
    Step,
    Term,
    all_of,
    operations,
    parts_of,
    sources,
)
from rulegen.export.printers.printer import INFIX, NOT_IN_XML, Printer, heading, refuse_text
from rulegen.model import Rulebase
from rulegen.model.text import number_text, quoted

NAMESPACE = "https://www.omg.org/spec/DMN/20191111/MODEL/"
DIAGRAM_NAMESPACES = {
    "xmlns:dmndi": "https://www.omg.org/spec/DMN/20191111/DMNDI/",
    "xmlns:dc": "http://www.omg.org/spec/DMN/20180521/DC/",
    "xmlns:di": "http://www.omg.org/spec/DMN/20180521/DI/",
}
WIDTH, HEIGHT, GAP = 180, 80, 60  # of the boxes in the diagram
TYPES = {"number": "number", "integer": "number", "text": "string"}
RESERVED = (  # FEEL's keywords, and the functions that the forms use
    "and between else every external false for function if in instance null of or return satisfies some then true "
    "not number string date time duration list range context matches replace substring abs exp floor max "
    "log sqrt contains"
)
WITHOUT_ID = ("text", "requiredInput", "requiredDecision", "requiredKnowledge")
UNARY = {
    **{sign: f"{sign} {{all}}" for sign in ("<", "<=", ">", ">=")},
    **dict.fromkeys(["=", "in"], "{all}"),
    **dict.fromkeys(["!=", "not in"], "not(null, {all})"),
}
TRIMMED = r'replace(string({0}), "^[\\s\u00a0]+|[\\s\u00a0]+$", "")'
NUMERAL = r'"^[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?$"'
DAY = r'"^\\d{{4}}-\\d\\d-\\d\\d([ T]\\d.*)?$"'
TIME = r'"^\\d{{4}}-\\d\\d-\\d\\d[ T]([01]\\d|2[0-3]):\\d\\d(:\\d\\d(\\.\\d+)?)?(Z|[-+]\\d\\d:\\d\\d)?$"'
ZONE = r'":\\d\\d[.\\d]*[-+Z]"'
# Engines differ on fractions of a second, and on the parts of a negative duration.
SECONDS = (
    "{{written: replace(replace(" + TRIMMED + r', " ", "T"), "^(.{{16}})([^:]|$)", "$1:00$2"), '
    r'gap: date and time(replace(written, "\\.\\d+", "") + (if matches(written, ' + ZONE + ') then "" else "Z")) '
    '- date and time("1000-01-01T00:00:00Z"), '
    r'fraction: if contains(written, ".") then number(replace(written, "^.*(\\.\\d+).*$", "0$1"), null, ".") else 0, '
    "total: (((gap.days - 354285) * 24 + gap.hours) * 60 + gap.minutes) * 60 + gap.seconds + fraction}}.total"
)


class Feel(Printer):
    """Writes terms in FEEL. It has no NaN or infinity, gives null for a division by zero, and its null equals null."""

    forms = INFIX | {
        "nothing": "null",
        "date": "{0} /* {1} */",
        "=": "({0} != null and {0} = {1})",
        "!=": "({0} != null and {1} != null and {0} != {1})",
        "in": "list contains([{rest}], {0})",
        "not in": "({0} != null and not(list contains([{rest}], {0})))",
        **dict.fromkeys(["missing", "absent"], "{0} = null"),
        "known": "{0} != null",
        "finite": "({0})",
        "nonzero": "({0})",
        "^": "(({0}) ** ({1}))",
        "largest": "max({all})",
        "ln": "log({0})",
        "whole": "floor({0} + 0.5)",
        **dict.fromkeys(["call", "abs", "exp", "sqrt"], "{name}({all})"),
        "numeric": "{0} instance of number",
        "number": f"(if {{0}} instance of number then {{0}} else if matches({TRIMMED}, {NUMERAL}) "
        f'then number({TRIMMED}, null, ".") else null)',
        "day": f'(if matches({TRIMMED}, {DAY}) then (date(substring({TRIMMED}, 1, 10)) - date("1970-01-01"))'
        ".days + 719163 else null)",
        "zoned": f"matches({TRIMMED}, {ZONE})",
        "instant": f"(if matches({TRIMMED}, {TIME}) then {SECONDS} else null)",
        "rest": "substring({0}, 2)",
        "unusual": f'matches({{0}}, "[{UNUSUAL}]")',
        **dict.fromkeys(["replace", "contains", "starts with"], "{name}({all})"),
        "text": "(if {0} = null then null else string({0}))",
        "fold": f"(if {{0}} = null then null else lower case({TRIMMED}))",
    }

    separators = MappingProxyType({**Printer.separators, "join": " + "})
    take_patterns = ("replace",)

    def __init__(self, program: Program, outputs: list[str]) -> None:
        names = Names([*RESERVED.split(), *(step.name for step in (*program.functions, *program.steps))])
        self.variables = {name: names.fresh(name) for name in [*(each.name for each in program.inputs), *outputs]}

    def cell(self, name: str) -> str:
        return self.variables[name]

    def text(self, text: str) -> str:
        return '"' + re.sub(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029]', lambda match: quoted(match[0])[1:-1], text) + '"'

    def pattern(self, text: str) -> str:
        return re.sub(r"[\\.\[\]{}()*+?^$|]", r"\\\g<0>", text)

    def number(self, number: float) -> str:
        """A number with no exponent, which DMN 1.3 lacks in its numerals."""
        if abs(number) in (FAR, ENDLESS):
            return f"({math.copysign(1, number):g} * 10 ** {math.log10(abs(number)):.0f})"
        return f"{Decimal(number_text(number)):f}"

    def cells(self, condition: Term) -> dict[tuple[str, int], str]:
        """A row of a table: up to two tests of each step against constants, and all else in the column `true`."""
        cells, rest, seen = {}, [], Counter[str]()
        for part in parts_of(condition, "and"):
            match part:
                case Operation(sign, (Ref(name), *others)) if sign in UNARY and not sources(*others) and seen[name] < 2:
                    seen[name] += 1
                    cells[name, seen[name]] = UNARY[sign].format(all=", ".join(map(self, others)))
                case _:
                    rest.append(part)
        return cells | ({("true", 1): self.truth(all_of(rest))} if rest else {})

    def choice(self, step: Step) -> str:
        ifs = "".join(f"if {self(condition)} then {self(value)} else " for condition, value in step.branches)
        return ifs + self(step.default)

    def truth(self, condition: Term) -> str:
        return f"({self(condition)}) = true"


def to_dmn(rulebase: Rulebase) -> str:
    refuse_text(rulebase, NOT_IN_XML, "XML cannot hold a control character")
    program = lower(rulebase)
    write = Feel(program, [output.name for output in rulebase.outputs])
    root = Element(
        "definitions", xmlns=NAMESPACE, id="rulegen-model", name="rulebase", namespace="urn:rulegen:rulebase"
    )
    SubElement(root, "description").text = heading(rulebase, "Each output is a decision.")
    for each in program.inputs:
        _element(root, "inputData", write.cell(each.name), "Any").set("label", each.name)
    for function in program.functions:
        _knowledge(root, write, function)
    for step in program.steps:
        _logic(_decision(root, write, step.name, TYPES[step.kind], step.terms), write, step)
    for output, group in groupby(program.results, lambda result: result.output):
        terms = {result.field: result.term for result in group}
        decision = _decision(root, write, write.cell(output), "Any", list(terms.values()))
        decision.set("label", output)
        _text(decision, "literalExpression", "{" + ", ".join(f"{key}: {write(terms[key])}" for key in terms) + "}")
    _identify(root)
    _add_diagram(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _element(root: Element, tag: str, name: str, kind: str) -> Element:
    element = SubElement(root, tag, id=_id(name), name=name)
    SubElement(element, "variable", name=name, typeRef=kind)
    return element


def _decision(root: Element, write: Feel, name: str, kind: str, terms: list[Term]) -> Element:
    decision = _element(root, "decision", name, kind)
    for source in sources(*terms):
        tag = "requiredInput" if isinstance(source, Cell) else "requiredDecision"
        SubElement(SubElement(decision, "informationRequirement"), tag, href=f"#{_id(write(source))}")
    _require_knowledge(decision, terms)
    return decision


def _knowledge(root: Element, write: Feel, function: Step) -> None:
    model = _element(root, "businessKnowledgeModel", function.name, "Any")
    logic = SubElement(model, "encapsulatedLogic")
    for name in function.parameters:
        SubElement(logic, "formalParameter", name=name, typeRef="number")
    _text(logic, "literalExpression", write.choice(function))
    _require_knowledge(model, function.terms)


def _require_knowledge(element: Element, terms: list[Term]) -> None:
    for name in sorted(operations(*terms) & FUNCTIONS.keys()):
        SubElement(SubElement(element, "knowledgeRequirement"), "requiredKnowledge", href=f"#{name}")


def _logic(decision: Element, write: Feel, step: Step) -> None:
    if len(step.branches) <= 1 and not step.is_rules:
        _text(decision, "literalExpression", write.choice(step))
        return
    # A column for each input reads best, but would make the long tables that only work out the answer much larger.
    spread = step.is_rules or len(sources(*step.terms)) <= 2
    rows = [write.cells(test) if spread else {("true", 1): write.truth(test)} for test, _ in step.branches]
    columns = dict.fromkeys(column for row in rows for column in row)
    table = SubElement(decision, "decisionTable", hitPolicy="FIRST")
    for expression, _ in columns:
        _text(SubElement(table, "input", label=expression), "inputExpression", expression)
    SubElement(table, "output", label=step.name)
    for row, (_, value) in zip([*rows, {}], [*step.branches, (TRUE, step.default)], strict=True):
        rule = SubElement(table, "rule")
        for column in columns:
            _text(rule, "inputEntry", row.get(column, "-"))
        _text(rule, "outputEntry", write(value))


def _text(parent: Element, tag: str, text: str) -> None:
    SubElement(SubElement(parent, tag), "text").text = text


def _identify(root: Element) -> None:
    """Give an id to each part, by which a modeller tells columns, rules and cells apart. No name holds a full stop."""
    for element in root:
        parts = (part for part in element.iterfind(".//*") if part.tag not in WITHOUT_ID)
        for at, part in enumerate(parts, 1):
            part.set("id", f"{element.get('id')}.{at}")


def _id(name: str) -> str:
    """The name in ASCII, which is all that some tools take in an id."""
    return name.encode("ascii", "backslashreplace").decode().replace("\\", "-")


class Corner(NamedTuple):
    x: int
    y: int


def _add_diagram(model: Element) -> None:
    """Draw each decision above all that it reads. Without a diagram, a modeller shows an empty canvas."""
    model.attrib.update(DIAGRAM_NAMESPACES)
    corners = _corners(model)
    diagram = SubElement(SubElement(model, "dmndi:DMNDI"), "dmndi:DMNDiagram", id="rulegen-diagram")
    for element, corner in corners.items():
        shape = SubElement(diagram, "dmndi:DMNShape", id=f"{element}.shape", dmnElementRef=element)
        SubElement(shape, "dc:Bounds", x=str(corner.x), y=str(corner.y), width=str(WIDTH), height=str(HEIGHT))
    for decision in model.iterfind("*[@name]"):
        head = corners[decision.attrib["id"]]
        for requirement, source in _requirements(decision).items():
            tail = corners[source]
            edge = SubElement(diagram, "dmndi:DMNEdge", id=f"{requirement}.edge", dmnElementRef=requirement)
            SubElement(edge, "di:waypoint", x=str(tail.x + WIDTH // 2), y=str(tail.y))
            SubElement(edge, "di:waypoint", x=str(head.x + WIDTH // 2), y=str(head.y + HEIGHT))


def _corners(model: Element) -> dict[str, Corner]:
    """The top left corner of each input, decision and function, by its id."""
    levels: dict[str, int] = {}
    for node in model.iterfind("*[@name]"):
        below = (levels[source] for source in _requirements(node).values())
        levels[node.attrib["id"]] = 1 + max(below, default=-1)
    top = max(levels.values())
    placed = Counter[int]()
    corners = {}
    for element, level in levels.items():
        corners[element] = Corner(GAP + placed[level] * (WIDTH + GAP), GAP + (top - level) * (HEIGHT + GAP))
        placed[level] += 1
    return corners


def _requirements(decision: Element) -> dict[str, str]:
    """The id of what the decision reads, by the id of the requirement."""
    return {each.attrib["id"]: each[0].attrib["href"][1:] for each in decision if each.tag.endswith("Requirement")}
