"""The objective of a risk: its event, its follow-up, its cut and the names of its outputs, from the options."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rulegen.advice.events import time_unit
from rulegen.errors import DataError, OptionError
from rulegen.learning.objectives.base import free_name
from rulegen.learning.objectives.classes import class_place, error_costs
from rulegen.learning.objectives.cuts import CUT_OPTIONS, CutChoice
from rulegen.learning.objectives.risk import RISK_ENDINGS, RiskObjective, outputs_of_risk, score_name
from rulegen.learning.objectives.survival import Survival
from rulegen.learning.options import Options, flag
from rulegen.model import Output, Risk, Rulebase
from rulegen.outcomes.events import EventOutcomes
from rulegen.outcomes.follow_up import check_horizon


def risk_objective(
    events: EventOutcomes, classes: tuple[str, ...], options: Options, kept: Rulebase, columns: Collection[str]
) -> RiskObjective:
    """`columns` are those of the table, whose names no output may take."""
    target = options.target
    taken = set(columns) - set(options.ignore) - set(kept.declared)
    own = [kept.declared[name] for name in outputs_of_risk(kept, target)]
    kept_risk = next((each.name for each in own if isinstance(each, Output) and each.risk), None)
    risk = RiskObjective(
        target=target,
        event=events.against.event,
        score_name=score_name(target, kept, taken),
        risk_name=kept_risk or free_name(target, RISK_ENDINGS, taken),
        cut=_cut_choice(events, classes, options, kept),
        prevalence=options.prevalence,
    )
    if (time := events.against.time) is not None:
        if options.prevalence is not None:
            raise OptionError(
                "--prevalence cannot correct risks that come from follow-up times. Use --weight for that."
            )
        _check_unit(events, kept)
        risk = Survival(**vars(risk), time=time, horizons=_horizons(events, options, kept))
    if (risks := _kept_risks(kept, target)) and any(each.risk not in risks for each in risk.risk_outputs[: len(risks)]):
        raise OptionError(
            f"the rules to keep declare {risk.risk_name} for another event, follow-up or horizon. "
            "Leave out --event, --time and --horizon, or change that declaration."
        )
    return risk


def _kept_risks(kept: Rulebase, target: str) -> list[Risk]:
    return [replace(each.risk, unit=None) for each in kept.outputs if each.risk and each.risk.column == target]


def _check_unit(events: EventOutcomes, kept: Rulebase) -> None:
    """The kept rules' horizon is a number, which would mean another time in another unit."""
    name, unit = events.question.time, events.question.time_unit
    for risk in (each.risk for each in kept.outputs if each.risk and each.risk.time == name):
        if unit and (declared := risk.unit or time_unit(str(name))) not in (None, unit):
            raise DataError(f"the rules to keep count {name} in {declared}, and the table has {unit}. Convert it.")


def _horizons(events: EventOutcomes, options: Options, kept: Rulebase) -> tuple[float, ...]:
    declared = [risk.horizon for risk in _kept_risks(kept, options.target) if risk.horizon]
    horizons = tuple(dict.fromkeys(map(float, options.horizon or declared or [events.horizon or 0])))
    for horizon in horizons:
        check_horizon(events.cohort, horizon)
    return horizons


def _cut_choice(events: EventOutcomes, classes: tuple[str, ...], options: Options, kept: Rulebase) -> CutChoice | None:
    """Two classes keep their output. With follow-up times, or more classes, there is one only if a cut is asked for."""
    asked = [flag(name) for name in CUT_OPTIONS if getattr(options, name)]
    if len(asked) > 1 and asked[0] != "--error-cost":
        raise OptionError(f"{asked[0]} and {asked[1]} would each set the cut. Leave out one of them.")
    declared = kept.declared.get(options.target)
    if not (asked or declared) and (events.time is not None or len(classes) > 2):
        return None
    event = events.against.event
    others = [name for name in classes if name != event]
    other = others[0] if len(others) == 1 else f"not {event}"
    pair = classes if set(classes) == {event, other} else (other, event)
    if isinstance(declared, Output) and not set(pair) <= set(declared.categories):
        raise OptionError(f"a risk is cut into {pair[0]!r} and {pair[1]!r}. Declare those in the rules to keep.")
    choice = CutChoice(Output(options.target, "category", pair), event, other, options.cut, balance=options.balance)
    choice = replace(choice, budget=options.budget, precision=options.precision)
    for name, share in options.sensitivity.items():
        is_event = pair[class_place(name, pair, "--sensitivity")] == event
        choice = replace(choice, sensitivity=share) if is_event else replace(choice, specificity=share)
    if options.error_cost:
        costs = np.sum(error_costs(pair, options.error_cost, None), axis=1)
        choice = replace(choice, miss_cost=float(costs[pair.index(event)] / costs[pair.index(other)]))
    return choice
