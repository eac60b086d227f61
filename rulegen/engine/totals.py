"""What each total of a score leads to."""

from collections.abc import Iterable, Iterator

from rulegen.engine import NOT_ASKED, CaseEngine, Result
from rulegen.model import Input, Output, Rulebase


def outputs_from(rulebase: Rulebase, score: str) -> tuple[Output, ...]:
    """The outputs that rest on a score and on nothing else."""
    return tuple(output for output in rulebase.outputs if rulebase.uses[output.name] == (score,))


def results_by_total(rulebase: Rulebase, score: str, totals: Iterable[float]) -> Iterator[Result]:
    """For each total, the result of the outputs that rest on the score alone."""
    outputs = outputs_from(rulebase, score)
    rules = tuple(rule for output in outputs for rule in rulebase.rules_for[output.name])
    engine = CaseEngine(Rulebase(inputs=(Input(score, "number"),), outputs=outputs, rules=rules))
    return (engine.run({score: total}) for total in totals)


def reach(rulebase: Rulebase, score: str) -> tuple[float, float] | None:
    """The bounds of a score while nothing at all is known."""
    nothing = dict.fromkeys((given.name for given in rulebase.inputs), NOT_ASKED)
    return CaseEngine(rulebase).run(nothing)[score].bounds
