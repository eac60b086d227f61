"""Examples that do not get the answers that they expect."""

from collections.abc import Iterator

from rulegen.checks.findings import Finding
from rulegen.checks.wording import rule_name
from rulegen.engine import CaseEngine, Outcome
from rulegen.engine.bounds import Bounds
from rulegen.model.text import name_text, quoted, value_text

DIGITS = 12  # to which numbers must agree


def failed_examples(engine: CaseEngine) -> Iterator[Finding]:
    for example in engine.rulebase.examples:
        case = dict(example.given)
        result = engine.run(case)
        for output, expected in example.expected:
            if _comparable(result[output].answer) != _comparable(expected):
                wanted = "undecided" if expected is None else f"= {value_text(expected)}"
                message = f"example {quoted(example.title)} expects {name_text(output)} {wanted}"
                message = "; ".join([f"{message}, but gets {_got(result[output])}", *result.problems])
                remedy = "Correct the rules or the example."
                yield Finding(message, example.span, remedy, kind="example", names=(example.title, output), case=case)


def _comparable(answer: object) -> object:
    """The answer in a form that ignores the order of a set and the last digits of a number."""
    if isinstance(answer, tuple):
        return frozenset(answer)
    return float(f"{answer:.{DIGITS}g}") if isinstance(answer, float) else answer


def _got(outcome: Outcome) -> str:
    """The answer in words, with a number in full and the rule that gave it."""
    if outcome.answer is None or isinstance(outcome.answer, Bounds):
        return str(outcome) if outcome.settled else f"no answer ({outcome})"
    source = f" by {rule_name(outcome.rule)}" if isinstance(outcome.rule, str) else ""
    return value_text(outcome.answer) + source
