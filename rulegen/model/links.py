"""What a card's total is turned into, where that is not one risk: a rate, or the risks of ordered grades."""

from rulegen.model.evidence import Design
from rulegen.model.expressions import Arithmetic, Compare, Constant, Name
from rulegen.model.rulebase import Rulebase
from rulegen.model.statements import Output

TWEEDIE_POWERS = {"poisson": 1.0, "tweedie": 1.5, "gamma": 2.0}  # of each loss whose points multiply, by default


def rate_design(output: Output) -> Design | None:
    """How the output was learned, if it is a rate or an amount that a card's points multiply."""
    return output.design if output.design and output.design.loss in TWEEDIE_POWERS else None


def is_link(output: Output) -> bool:
    """Whether an output is a risk or a rate, whose numbers are fitted to the cases."""
    return bool(output.risk or rate_design(output))


def has_range(output: Output) -> bool:
    """Whether a table of results gives the least and the most that the output could be."""
    return output.is_sum or is_link(output)


def rate_of(rulebase: Rulebase, column: str) -> Output | None:
    """The output that is a rate or a multiplied amount of that outcome."""
    rates = (each for each in rulebase.outputs if (own := rate_design(each)) and (own.outcome or each.name) == column)
    return next(rates, None)


def base_and_factor(rulebase: Rulebase, score: str) -> tuple[float, float] | None:
    """The result at a total of 0 and what each point multiplies it by, if some output is `base * factor ^ score`."""
    for rule in rulebase.rules:
        match rule.conclusion:
            case Arithmetic(Constant(float(base)), "*", Arithmetic(Constant(float(factor)), "^", Name(name))):
                if name == score and factor > 0 and len(rulebase.rules_for[rule.output]) == 1:
                    return base, factor
    return None


def grade_events(grades: tuple[str, ...]) -> list[str]:
    """The events that ordered grades have risks of, such as `dependent or higher` and `dead`."""
    return [*(f"{grade} or higher" for grade in grades[1:-1]), *grades[1:][-1:]]


def grade_risks(rulebase: Rulebase, name: str) -> list[Output]:
    """The risk of each grade but the lowest, if that name is an output of ordered grades and all are declared."""
    output = rulebase.declared.get(name)
    if not (isinstance(output, Output) and output.design and {*output.design.grades} == {*output.categories}):
        return []
    risks = {each.risk.event: each for each in rulebase.outputs if each.risk and each.risk.column == name}
    events = grade_events(output.design.grades)
    return [risks[event] for event in events] if risks.keys() >= set(events) else []


def median_cut(risk: Output) -> Compare:
    """The test that the risk of some grade is high enough for the median to reach it."""
    return Compare(Name(risk.name), ">=", Constant(0.5))


def is_median(rulebase: Rulebase, name: str) -> bool:
    """Whether an output of grades is concluded by nothing but the median's cuts."""
    cuts = [(median_cut(risk),) for risk in reversed(grade_risks(rulebase, name))]
    return bool(cuts) and [rule.conditions for rule in rulebase.rules_for[name]] == [*cuts, ()]
