"""Every case of a small rulebase, for brute force. The engine runs them, and is itself held to the naive reference."""

import datetime
from itertools import product

from rulegen.engine import CaseEngine
from rulegen.model import And, IsMissing, walk
from tests import strategies

seeds = strategies.seeded(lambda draw: draw)
# With just these features, the values below fall in every cell.
EXACT = strategies.FEATURES - {"arithmetic"} | {"sums", "sets", "named conditions", "two categories", "cards"}
# Arithmetic on a number that is known only by its bounds is looser in the engine than in the solver.
WITHOUT_BLANKS = strategies.EVERYTHING - {"is missing"}
WITHOUT_ARITHMETIC = strategies.EVERYTHING - {"arithmetic"}
DAYS = [strategies.DAYS[0] + datetime.timedelta(days) for days in range(-1, len(strategies.DAYS) + 1)]


def small_rulebases(features=None):
    if features is None:
        return (
            small_rulebases(strategies.FEATURES) | small_rulebases(WITHOUT_BLANKS) | small_rulebases(WITHOUT_ARITHMETIC)
        )
    return strategies.rulebases(features, most_inputs=3, most_outputs=3, most_rules=5)


def optional_inputs(rulebase):
    conditions = (condition for rule in rulebase.rules for condition in rule.conditions)
    nodes = walk(*conditions, *(let.expression for let in rulebase.lets))
    return {node.name for node in nodes if isinstance(node, IsMissing)}


def values_of(declared):
    return DAYS if declared.kind == "date" and not declared.range else strategies.valid_values(declared)


def all_cases(rulebase, given=None):
    """Each input has a valid value, or is missing if some rule asks whether it is."""
    optional = optional_inputs(rulebase)
    choices = {each.name: [*values_of(each), *[None] * (each.name in optional)] for each in rulebase.inputs}
    choices |= {name: [value] for name, value in (given or {}).items()}
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def all_results(rulebase, given=None):
    return [*map(CaseEngine(rulebase).run, all_cases(rulebase, given))]


def holds(result, *conditions):
    return result.facts.truth(And(conditions)) is True
