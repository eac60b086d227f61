"""Carrying the record of each risk's fit over an edit, and what refitting the risks would change."""

from collections.abc import Sequence

from rulegen.advice.events import horizon_text
from rulegen.engine.case.cuts import RiskCut, risk_beside, risk_cut
from rulegen.engine.case.facts import CompiledRulebase
from rulegen.evaluation.trial import Trial
from rulegen.model import FitRecord, Rulebase
from rulegen.model.fits import fits_of, with_fit_records
from rulegen.model.seals import fit_seal, numbers_seal
from rulegen.model.text import plural

FEW_EVENTS = 50  # with fewer, chance alone can move all the risks by over a quarter
MOST_CASES = 0.8  # a refit on a smaller share of the cases is asked about


def risks_of(rulebase: Rulebase) -> list[str]:
    return [output.name for output in rulebase.outputs if output.risk and rulebase.rules_for[output.name]]


def risk_cuts(rulebase: Rulebase) -> dict[str, RiskCut]:
    """The risk at which each class that is cut from one changes. A cut on a total moves whenever the risks do."""
    pairs = ((output, risk) for output in rulebase.outputs if (risk := risk_beside(rulebase, output)))
    cuts = {output.name: risk_cut(CompiledRulebase(rulebase), output, risk) for output, risk in pairs}
    return {name: found for name, found in cuts.items() if found}


def refit_concerns(saved: Rulebase, refitted: Rulebase, trial: Trial) -> list[str]:
    """Sentences on the first risk, if any, whose refit would rest on few events, or on fewer than the file's fit."""
    for risk in filter(trial.risks.__contains__, risks_of(refitted)):
        scored = trial.risks[risk]
        concerns = []
        known = int(scored.known.sum())
        answered = int((scored.known & scored.predictions.answered).sum())
        earlier = fits_of(saved).get(risk)
        if answered < MOST_CASES * min(known, (earlier and earlier.cases) or known):
            concerns.append(f"Only {answered:,} of the {known:,} cases have every value that {risk} now needs.")
        events = int((scored.outcomes.truth & scored.known).sum())
        before = sum(rule.evidence.decides.events or 0 for rule in saved.rules_for.get(risk, ()) if rule.evidence)
        usable = int((scored.outcomes.truth & scored.known & scored.predictions.answered).sum())
        if concerns or events < before or usable < FEW_EVENTS:
            counted = f"{plural(usable, 'event')} {horizon_text(scored.outcomes.against)}".rstrip()
            concerns.append(f"The refit would rest on {counted}.")
        if events < before:
            concerns.append(f"The risks that it would replace rest on {before:,}: refit on their table instead.")
        if usable < FEW_EVENTS:
            concerns.append("Risks that are fitted to so few can be far out.")
        if concerns:
            return concerns
    return []


def with_fits_from(edited: Rulebase, versions: Sequence[Rulebase], opened: Rulebase) -> Rulebase:
    """The edited rulebase with a record of each risk's fit: its own or an earlier version's, by choice one that holds.

    A record that the `opened` file only implied is left out while it is still implied, so the file keeps its format.
    """
    bare = with_fit_records(edited, dict.fromkeys(edited.rules_for))
    implied = {name: fit.seal for name, fit in fits_of(bare).items()}
    written = written_fits(opened)
    unwritten = {name: fit for name, fit in fits_of(opened).items() if not written[name]}
    chosen = {}
    for name, own in written_fits(edited).items():
        fits = [own] if own else []
        fits += [fit for version in versions for fit in _earlier_fits(version, edited, name)]
        if not fits:
            continue
        seal = fit_seal(edited, name)
        fit = next((fit for fit in fits if fit.seal == seal), fits[0])
        if fit != unwritten.get(name) or fit.seal != implied.get(name):
            chosen[name] = fit
    return with_fit_records(bare, chosen)


def written_fits(rulebase: Rulebase) -> dict[str, FitRecord | None]:
    return {output.name: output.fitted for output in rulebase.outputs}


def _earlier_fits(version: Rulebase, edited: Rulebase, name: str) -> list[FitRecord]:
    """An output's record in an earlier version. A new risk has those of any that it may be a renaming or a copy of."""
    fits = fits_of(version)
    if name in version.declared or name not in risks_of(edited):
        return [fits[name]] if name in fits else []
    numbers = numbers_seal(edited, name)
    return [fit for old, fit in fits.items() if old not in edited.declared or numbers_seal(version, old) == numbers]
