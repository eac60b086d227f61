"""What a rulebase declares of its risks, the sums behind them, and the classes that are cut from them."""

from rulegen.model import Constant, Output, Rule, Rulebase
from rulegen.values.categories import match_category


def sum_behind(rulebase: Rulebase, risk: str) -> str | None:
    """The sum that a risk is worked out from, if it rests on nothing else."""
    sums = [each.name for each in rulebase.outputs if each.is_sum]
    return next((name for name in sums if rulebase.uses[risk] == (name,)), None)


def risks_behind(rulebase: Rulebase) -> dict[str, Output]:
    """Each risk by its own name, and by that of the sum behind it. A sum with several risks has the first."""
    found = {output.name: output for output in rulebase.outputs if output.risk}
    for name, risk in list(found.items()):
        if total := sum_behind(rulebase, name):
            found.setdefault(total, risk)
    return found


def cuts_of(rulebase: Rulebase) -> dict[str, str]:
    """Each class output that flags the cases at high risk, with the class that it gives them."""
    risks = (output.risk for output in rulebase.outputs if output.risk)
    classes = {output.name: output.categories for output in rulebase.outputs if output.kind == "category"}
    found = {risk.column: match_category(classes[risk.column], risk.event) for risk in risks if risk.column in classes}
    return {name: event for name, event in found.items() if event is not None}


def checklist_event(rulebase: Rulebase, output: Output) -> str | None:
    """The class that a checklist flags: the one of its two that `@design` does not list as no event."""
    no_event = output.design.no_event if output.design else ()
    events = [name for name in output.categories if name not in no_event]
    is_checklist = output.kind == "category" and len(output.categories) == 2 and output.name not in cuts_of(rulebase)
    return events[0] if is_checklist and len(events) == 1 else None


def checklist_rules(rulebase: Rulebase, name: str) -> list[Rule]:
    """The rules of an output, if it is a checklist that each of them flags by itself. Otherwise none."""
    output = rulebase.declared[name]
    event = checklist_event(rulebase, output) if isinstance(output, Output) else None
    rules = rulebase.rules_for.get(name, ())
    is_checklist = event and all((rule.conclusion == Constant(event)) != rule.is_otherwise for rule in rules)
    return [rule for rule in rules if is_checklist and not rule.is_otherwise]
