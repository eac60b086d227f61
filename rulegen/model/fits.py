"""Whether risks and held-out figures still belong to a rulebase's logic, which follows from the file alone."""

from collections.abc import Iterable
from dataclasses import replace
from math import isfinite

from rulegen.model.evidence import FitRecord, HeldOutFigure, Performance
from rulegen.model.rulebase import Rulebase
from rulegen.model.seals import fit_seal, has_stale_fit, performance_seal, rule_seals
from rulegen.model.statements import Output


def outdated_risks(rulebase: Rulebase) -> list[str]:
    """The risks, and other fitted outputs, whose items, event, horizon or numbers were edited after their fit.

    A risk with no record of a fit is judged by the seals of its evidence. One with neither is taken as typed.
    """
    return [
        output.name
        for output in rulebase.outputs
        if has_stale_fit(rulebase, output) or _is_unrecorded_and_stale(rulebase, output)
    ]


def _is_unrecorded_and_stale(rulebase: Rulebase, output: Output) -> bool:
    if output.fitted or not output.risk:
        return False
    sealed = zip(rulebase.rules_for[output.name], rule_seals(rulebase, output.name), strict=True)
    return any(rule.evidence and rule.evidence.seal != seal for rule, seal in sealed)


def with_fit(rulebase: Rulebase, output: str, cases: int | None) -> Rulebase:
    """The rulebase with a record that the output, as it now stands, was fitted to so many cases."""
    fitted = FitRecord(cases, fit_seal(rulebase, output))
    outputs = (replace(each, fitted=fitted) if each.name == output else each for each in rulebase.outputs)
    return replace(rulebase, outputs=tuple(outputs))


def with_risks_confirmed(rulebase: Rulebase) -> Rulebase:
    """The rulebase with a record that a reviewer wants each outdated risk as it is typed."""
    for output in outdated_risks(rulebase):
        rulebase = with_fit(rulebase, output, None)
    return rulebase


def with_performance(rulebase: Rulebase, method: str, figures: Iterable[HeldOutFigure]) -> Rulebase:
    """The rulebase with held-out figures, sealed to its rules. A value or interval that is not finite is left out."""
    kept = (
        figure if all(map(isfinite, figure.interval or ())) else replace(figure, interval=None)
        for figure in figures
        if isfinite(figure.value)
    )
    return replace(rulebase, performance=Performance(method, tuple(kept), performance_seal(rulebase)))
