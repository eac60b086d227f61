"""Whether risks and held-out figures still belong to a rulebase's logic, which follows from the file alone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import isfinite

from rulegen.model.evidence import FitRecord, HeldOutFigure, Performance
from rulegen.model.rulebase import Rulebase
from rulegen.model.seals import fit_seal, numbers_seal, performance_seal, rule_seals

LOST_SEAL = "unknown"  # of points that were edited before anything recorded them


def outdated_risks(rulebase: Rulebase) -> list[str]:
    """The risks, and other fitted outputs, whose items, event, horizon or numbers were edited after their fit."""
    return [name for name, fit in fits_of(rulebase).items() if fit.seal != fit_seal(rulebase, name)]


def fits_of(rulebase: Rulebase) -> dict[str, FitRecord]:
    """The record of each output that has one, and the record that the file implies for any other risk."""
    return {
        output.name: output.fitted or _implied_fit(rulebase, output.name)
        for output in rulebase.outputs
        if output.fitted or output.risk
    }


def _implied_fit(rulebase: Rulebase, risk: str) -> FitRecord:
    """A record that holds unless the risk's evidence is stale. Only a learned rulebase's risks count as fitted."""
    sealed = zip(rulebase.rules_for[risk], rule_seals(rulebase, risk), strict=True)
    counted = [(rule.evidence, seal) for rule, seal in sealed if rule.evidence]
    cases = sum(evidence.decides.cases for evidence, _ in counted) if counted and rulebase.origin else None
    if any(evidence.seal != seal for evidence, seal in counted):
        return FitRecord(cases, LOST_SEAL + numbers_seal(rulebase, risk))
    return FitRecord(cases, fit_seal(rulebase, risk))


def is_typed(rulebase: Rulebase, output: str) -> bool:
    """Whether a risk's numbers are somebody's own: they were never fitted, or have been retyped since."""
    fit = fits_of(rulebase)[output]
    return fit.cases is None or not fit.seal.endswith(numbers_seal(rulebase, output))


def with_fit(rulebase: Rulebase, output: str, cases: int | None) -> Rulebase:
    """The rulebase with a record that the output, as it now stands, was fitted to so many cases."""
    return with_fit_records(rulebase, {output: FitRecord(cases, fit_seal(rulebase, output))})


def with_fit_records(rulebase: Rulebase, fits: Mapping[str, FitRecord | None]) -> Rulebase:
    outputs = (replace(output, fitted=fits.get(output.name, output.fitted)) for output in rulebase.outputs)
    return replace(rulebase, outputs=tuple(outputs))


def with_learned_fits(rulebase: Rulebase, kept: Rulebase, cases: int) -> Rulebase:
    """The rulebase with a record for each risk, or other number made from a sum, that learning has added rules to.

    A risk that was `kept` whole has its earlier record, so it is out of date if its score has gained items.
    """
    outdated = {name: fit for name, fit in fits_of(kept).items() if fit.seal != fit_seal(rulebase, name)}
    rulebase = with_fit_records(rulebase, outdated)
    sums = {output.name for output in rulebase.outputs if output.is_sum}
    for output in rulebase.outputs:
        name = output.name
        is_link = output.kind == "number" and not output.adds and not sums.isdisjoint(rulebase.uses[name])
        if (output.risk or is_link) and len(rulebase.rules_for[name]) > len(kept.rules_for.get(name, ())):
            rulebase = with_fit(rulebase, name, cases)
    return rulebase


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
