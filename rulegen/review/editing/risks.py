"""Whether a rulebase's risks still belong to its points and groups, and what refitting them would change."""

from dataclasses import replace

from rulegen.advice.events import horizon_text
from rulegen.engine.case.cuts import Cut, cut, risk_beside
from rulegen.engine.case.facts import CompiledRulebase
from rulegen.evaluation.trial import Trial
from rulegen.model import Evidence, Rule, Rulebase, Tally
from rulegen.model.seals import rule_seals, stale_rules
from rulegen.model.text import plural

FEW_EVENTS = 50  # with fewer, chance alone can move all the risks by over a quarter
NEVER_FITTED = "unfitted"  # in place of a seal, so that it matches no logic


def risks_of(rulebase: Rulebase) -> list[str]:
    return [output.name for output in rulebase.outputs if output.risk and rulebase.rules_for[output.name]]


def risk_cuts(rulebase: Rulebase) -> dict[str, Cut]:
    """The risk at which each class that is cut from one changes. A cut on a total moves whenever the risks do."""
    pairs = ((output, risk) for output in rulebase.outputs if (risk := risk_beside(rulebase, output)))
    cuts = {output.name: cut(CompiledRulebase(rulebase), output, risk) for output, risk in pairs}
    return {name: found for name, found in cuts.items() if found}


def refit_concerns(saved: Rulebase, trial: Trial) -> list[str]:
    """The first risk, if any, for which the table has few events, or fewer than its saved evidence counts."""
    for risk in filter(trial.risks.__contains__, risks_of(trial.rulebase)):
        scored = trial.risks[risk]
        events = int((scored.truth & scored.known).sum())
        before = sum(rule.evidence.decides.events or 0 for rule in saved.rules_for.get(risk, ()) if rule.evidence)
        if events < max(before, FEW_EVENTS):
            here = f"{plural(events, 'event')} {horizon_text(scored.against)}".rstrip()
            concerns = [f"This table has only {here}."]
            if events < before:
                concerns.append(f"The risks that it would replace rest on {before:,}: refit on their table instead.")
            if events < FEW_EVENTS:
                concerns.append("Risks that are fitted to so few can be far out.")
            return concerns
    return []


class FittedRisks:
    """The states of the logic in which each risk is up to date: as it was opened, refitted, or typed by hand."""

    def __init__(self) -> None:
        self._seals: set[str] = set()

    def out_of_date(self, rulebase: Rulebase) -> list[str]:
        return [risk for risk in risks_of(rulebase) if _seal(rulebase, risk) not in self._seals]

    def accept(self, rulebase: Rulebase) -> None:
        self._seals |= {_seal(rulebase, risk) for risk in risks_of(rulebase)}

    def accept_file(self, rulebase: Rulebase) -> None:
        """A file marks a risk as out of date by its stale evidence."""
        stale = {rule.output for rule in stale_rules(rulebase)}
        self._seals |= {_seal(rulebase, risk) for risk in risks_of(rulebase) if risk not in stale}

    def accept_typed(self, before: Rulebase, after: Rulebase) -> None:
        """Risks are the reviewer's own if all of them are new, or if the edit changed nothing else."""
        was_fitted = set(risks_of(before)).difference(self.out_of_date(before))
        for risk in risks_of(after):
            old = before.rules_for.get(risk, ())
            new = after.rules_for[risk]
            are_all_new = not {rule.conclusion for rule in old} & {rule.conclusion for rule in new}
            if are_all_new or (risk in was_fitted and _seal(_with_risks_of(old, after), risk) == _seal(before, risk)):
                self._seals.add(_seal(after, risk))

    def marked(self, counted: Rulebase, uncounted: Rulebase) -> Rulebase:
        """Keep risks that are out of date from a fresh seal, so that the file still shows them to be so.

        Stale evidence that could not be counted again is dropped from the others, which it would mark too.
        """
        out_of_date = self.out_of_date(counted)
        risks = risks_of(counted)
        stale = {id(rule) for rule in stale_rules(counted) if rule.output in risks}

        def mark(rule: Rule, old: Rule) -> Rule:
            if rule.output not in out_of_date:
                return replace(rule, evidence=None) if id(rule) in stale else rule
            return replace(
                rule, evidence=old.evidence or replace(rule.evidence or Evidence(Tally(0)), seal=NEVER_FITTED)
            )

        return replace(counted, rules=tuple(map(mark, counted.rules, uncounted.rules)))


def _seal(rulebase: Rulebase, risk: str) -> str:
    """The last rule's seal covers all the rules of the risk, and all that they read."""
    return rule_seals(rulebase, risk)[-1]


def _with_risks_of(old: tuple[Rule, ...], rulebase: Rulebase) -> Rulebase:
    conclusions = {(rule.output, rule.id): rule.conclusion for rule in old}
    rules = (
        replace(rule, conclusion=conclusions.get((rule.output, rule.id), rule.conclusion)) for rule in rulebase.rules
    )
    return replace(rulebase, rules=tuple(rules))
