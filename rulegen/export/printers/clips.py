"""A CLIPS program in which each step is a fact, and each rule of the rulebase a defrule."""

from collections.abc import Iterator
from itertools import count, groupby
from types import MappingProxyType

from rulegen.errors import ExportError
from rulegen.export.lowering import lower
from rulegen.export.lowering.builder import Names
from rulegen.export.lowering.facts import described
from rulegen.export.lowering.steps import TRUE, UNUSUAL, Cell, Program, Ref, Step, Term, sources
from rulegen.export.printers.printer import Printer, heading, refuse_text, template
from rulegen.model import Rulebase
from rulegen.model.text import quoted

SALIENCES = 10_000  # below zero
NAMES = {
    "+": "plus", "-": "minus", "*": "times", "/": "over", "^": "raised",
    "abs": "size", "ln": "ln", "exp": "e-to", "sqrt": "root", "whole": "whole", "call": "{name}",
    "=": "equals", "!=": "differs", "<": "below", "<=": "at-most", ">": "above", ">=": "at-least",
    "in": "one-of", "not in": "none-of", "numeric": "floatp",
    "join": "joined", "rest": "from-second", "replace": "replaced", "starts with": "starts-with",
    **{name: name for name in ("largest", "instant", "zoned", "contains", "unusual")},
    **{name: name for name in ("and", "or", "missing", "known", "absent", "finite", "nonzero", "day", "text", "fold")},
    "number": "as-number",
}  # fmt: skip


class Clips(Printer):
    """Writes terms in CLIPS. A missing value is the symbol nil, which the functions of the template allow for."""

    forms = {"nothing": "nil", "date": '(day "{1}")'} | {key: f"({name} {{all}})" for key, name in NAMES.items()}
    separators = MappingProxyType({})
    comma = " "
    is_infix = False

    def __init__(self, program: Program) -> None:
        names = Names(["id"])
        self.slots = {each.name: names.fresh(each.name) for each in program.inputs}
        self.saliences = count(-1, -1)  # below all other steps, so a rule never fires while one above it is waiting

    def ref(self, name: str) -> str:
        return f"?{name}" if name[0].isascii() else f"?v-{name}"

    def cell(self, name: str) -> str:
        return f"?cell-{self.slots[name]}"

    def text(self, text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    def number(self, number: float) -> str:
        return repr(float(number) + 0.0)

    def rules(self, step: Step) -> Iterator[str]:
        def concluding(value: Term) -> str:
            return f"(assert ({step.name} ?id {self(value)}))"

        if not step.is_rules:
            actions = [f"(if {self(test)} then {concluding(value)} (return))" for test, value in step.branches]
            yield self.rule(step.name, self.patterns(*step.terms), [*actions, concluding(step.default)])
            return
        for at, (test, value) in enumerate([*step.branches, (TRUE, step.default)], 1):
            salience = f"(declare (salience {next(self.saliences)}))"
            tested = [] if test == TRUE else [f"(test {self(test)})"]
            conditions = [*self.patterns(test), *tested, f"(not ({step.name} ?id ?))"]
            yield self.rule(f"{step.name}-{at}", [salience, *conditions], [concluding(value)])

    def function(self, function: Step) -> str:
        parameters = " ".join(map(self.ref, function.parameters))
        choices = [f"(if {self(test)} then (return {self(value)}))" for test, value in function.branches]
        return "\n  ".join([f"(deffunction {function.name} ({parameters})", *choices, self(function.default)]) + ")"

    def patterns(self, *terms: Term) -> list[str]:
        read = sources(*terms)
        slots = "".join(f" ({self.slots[each.name]} {self(each)})" for each in read if isinstance(each, Cell))
        steps = [f"({each.name} ?id {self(each)})" for each in read if isinstance(each, Ref)]
        return [f"(case (id ?id){slots})"] * (bool(slots) or not steps) + steps

    def rule(self, name: str, conditions: list[str], actions: list[str]) -> str:
        return "\n  ".join([f"(defrule {name}", *conditions, "=>", *actions]) + ")"


def to_clips(rulebase: Rulebase) -> str:
    refuse_text(rulebase, r"[\x00\x08\r]", "CLIPS cannot read a NUL, a backspace or a carriage return")
    if len(rulebase.rules) + len(rulebase.outputs) > SALIENCES:
        raise ExportError(f"CLIPS has no salience left for {described(rulebase.rules[-1])}. Export fewer rules.")
    program = lower(rulebase)
    write = Clips(program)
    rules = [*map(write.function, program.functions), *(rule for step in program.steps for rule in write.rules(step))]
    for at, (output, group) in enumerate(groupby(program.results, lambda result: result.output), 1):
        terms = {result.field: result.term for result in group}
        slots = " ".join(f"({field} {write(term)})" for field, term in terms.items())
        action = f"(assert (conclusion (id ?id) (output {write.text(output)}) {slots}))"
        rules.append(write.rule(f"conclusion-{at}", write.patterns(*terms.values()), [action]))
    slots = "".join(f"\n  (slot {slot}){f'  ; {quoted(name)}' * (slot != name)}" for name, slot in write.slots.items())
    return template("clips.txt").format(
        heading=heading(rulebase, mark="; "), slots=slots, rules="\n\n".join(rules), unusual=UNUSUAL
    )
