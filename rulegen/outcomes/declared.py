"""What a rulebase declares of its risks, the sums behind them, and the classes that are cut from them."""

from rulegen.model import Output, Rulebase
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
