"""One Python file that needs only the standard library."""

from collections.abc import Iterator
from itertools import groupby

from rulegen.export.lowering import lower
from rulegen.export.lowering.steps import Step
from rulegen.export.printers.printer import INFIX, Printer, heading, template
from rulegen.model import Rulebase

MOST_BRANCHES = 500  # the compiler recurses for each `elif`


class Python(Printer):
    """Writes terms in Python. A missing value is NaN, which already fails every comparison but `!=`."""

    forms = INFIX | {
        "nothing": "MISSING",
        "date": "day({1!r})",
        "=": "{0} == {1}",
        "!=": "differs({0}, {1})",
        "in": "{0} in {{{rest}}}",
        "not in": "(known({0}) and {0} not in {{{rest}}})",
        "missing": "not known({0})",
        "absent": "not given({0})",
        "join": "join({all})",
        "rest": "{0}[1:]",
        "contains": "(known({0}) and {1} in {0})",
        "starts with": "(known({0}) and {0}.startswith({1}))",
        "unusual": "False",  # `fold` knows them all
        **dict.fromkeys(["numeric", "instant", "zoned", "replace"], "{name}({all})"),
        "nonzero": "({0} or MISSING)",
        "^": "math.pow({0}, {1})",
        "largest": "max({all})",
        "ln": "math.log({0})",
        **dict.fromkeys(["exp", "sqrt"], "math.{name}({0})"),
        **dict.fromkeys(["call", "known", "number", "day", "text", "fold", "finite", "abs", "whole"], "{name}({all})"),
    }

    def cell(self, name: str) -> str:
        return f"case.get({name!r})"

    def text(self, text: str) -> str:
        return repr(text)

    def number(self, number: float) -> str:
        return repr(number)

    def lines(self, step: Step) -> Iterator[str]:
        if len(step.branches) <= 1:
            choice = "".join(f"{self(value)} if {self(condition)} else " for condition, value in step.branches)
            yield f"{step.name} = {choice}{self(step.default)}"
            return
        for at, (condition, value) in enumerate(step.branches):
            yield from (f"{'elif' if at else 'if'} {self(condition)}:", f"    {step.name} = {self(value)}")
        yield from ("else:", f"    {step.name} = {self(step.default)}", "")

    def function(self, function: Step) -> str:
        lines = [f"def {function.name}({', '.join(function.parameters)}):"]
        for condition, value in function.branches:
            lines += [f"    if {self(condition)}:", f"        return {self(value)}"]
        return "\n".join([*lines, f"    return {self(function.default)}"])


def to_python(rulebase: Rulebase) -> str:
    program, write = lower(rulebase, MOST_BRANCHES), Python()
    lines = [line for step in program.steps for line in write.lines(step)]
    lines.append("return {")
    for output, results in groupby(program.results, lambda result: result.output):
        fields = ", ".join(f"{result.field}={write(result.term)}" for result in results)
        lines.append(f"    {output!r}: result({fields}),")
    body = "\n".join(f"    {line}".rstrip() for line in [*lines, "}"])
    functions = "".join(f"\n\n{write.function(each)}\n" for each in program.functions)
    return template("python.txt").format(heading=heading(rulebase, mark="# "), body=body, functions=functions)
