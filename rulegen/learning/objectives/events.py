"""The objective of a risk: its event, its follow-up, its cut and the names of its outputs, from the options."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl

from rulegen import model
from rulegen.advice.outcomes import EVENT_WORDS
from rulegen.errors import OptionError
from rulegen.learning.objectives.classes import class_place, error_costs
from rulegen.learning.objectives.cuts import CutChoice
from rulegen.learning.objectives.risk import RISK_ENDINGS, SCORE_ENDINGS, Risk, outputs_of_risk
from rulegen.learning.objectives.survival import Survival
from rulegen.learning.options import Options, flag
from rulegen.model import Output, Rulebase
from rulegen.outcomes.event_columns import Events, check_horizon, default_horizon, read_events
from rulegen.values.spelling import folded

CUT_OPTIONS = "cut", "sensitivity", "error_cost", "balance"


def events_for(frame: pl.DataFrame, classes: tuple[str, ...], options: Options, kept: Rulebase) -> Events:
    """What the options leave open is taken from the kept rules."""
    declared = next(iter(_kept_risks(kept, options.target)), None)
    event = options.event or (declared.event if declared else None)
    if event is None and options.prevalence is not None:  # in a case-control sample, the cases need not be the fewer
        event = next((name for name in classes if folded(name) in EVENT_WORDS and classes != ("1", "2")), None)
    return read_events(frame, options.target, event, options.time or (declared.time if declared else None))


def risk_objective(
    events: Events, classes: tuple[str, ...], options: Options, kept: Rulebase, columns: Collection[str]
) -> Risk:
    """`columns` are those of the table, whose names no output may take."""
    target = options.target
    taken = set(columns) - set(options.ignore) - set(kept.declared)
    own = [kept.declared[name] for name in outputs_of_risk(kept, target)]
    kept_score = next((each.name for each in own if isinstance(each, Output) and each.is_sum), None)
    kept_risk = next((each.name for each in own if isinstance(each, Output) and each.risk), None)
    risk = Risk(
        target=target,
        event=events.event,
        score_name=kept_score or _free_name(target, SCORE_ENDINGS, taken),
        risk_name=kept_risk or _free_name(target, RISK_ENDINGS, taken),
        cut=_cut_choice(events, classes, options, kept),
        prevalence=options.prevalence,
    )
    if events.time_name is not None:
        if options.prevalence is not None:
            raise OptionError(
                "--prevalence cannot correct risks that come from follow-up times. Use --weight for that."
            )
        risk = Survival(**vars(risk), time=events.time_name, horizons=_horizons(events, options, kept))
    elif options.horizon:
        raise OptionError("--horizon needs the follow-up times. Name their column with --time.")
    if (risks := _kept_risks(kept, target)) and any(each.risk not in risks for each in risk.risk_outputs[: len(risks)]):
        raise OptionError(
            f"the rules to keep declare {risk.risk_name} for another event, follow-up or horizon. "
            "Leave out --event, --time and --horizon, or change that declaration."
        )
    return risk


def _kept_risks(kept: Rulebase, target: str) -> list[model.Risk]:
    return [each.risk for each in kept.outputs if each.risk and each.risk.column == target]


def _free_name(target: str, endings: tuple[str, ...], taken: set[str]) -> str:
    names = (f"{target}_{ending}{number if number > 1 else ''}" for number in count(1) for ending in endings)
    return next(name for name in names if name not in taken)


def _horizons(events: Events, options: Options, kept: Rulebase) -> tuple[float, ...]:
    cohort = events.cohort()
    declared = [risk.horizon for risk in _kept_risks(kept, options.target) if risk.horizon]
    horizons = tuple(dict.fromkeys(map(float, options.horizon or declared)))
    for horizon in horizons:
        check_horizon(cohort, horizon)
    return horizons or (default_horizon(cohort, events.time_name or ""),)


def _cut_choice(events: Events, classes: tuple[str, ...], options: Options, kept: Rulebase) -> CutChoice | None:
    """Two classes keep their output. With follow-up times, or more classes, there is one only if a cut is asked for."""
    asked = [flag(name) for name in CUT_OPTIONS if getattr(options, name)]
    if options.cut is not None and len(asked) > 1:
        raise OptionError(f"--cut and {asked[1]} would each set the cut. Leave out one of them.")
    declared = kept.declared.get(options.target)
    if not (asked or declared) and (events.time is not None or len(classes) > 2):
        return None
    event = events.event
    others = [name for name in classes if name != event]
    other = others[0] if len(others) == 1 else f"not {event}"
    pair = classes if set(classes) == {event, other} else (other, event)
    if isinstance(declared, Output) and not set(pair) <= set(declared.categories):
        raise OptionError(f"a risk is cut into {pair[0]!r} and {pair[1]!r}. Declare those in the rules to keep.")
    choice = CutChoice(Output(options.target, "category", pair), event, other, options.cut, balance=options.balance)
    for name, share in options.sensitivity.items():
        is_event = pair[class_place(name, pair, "--sensitivity")] == event
        choice = replace(choice, sensitivity=share) if is_event else replace(choice, specificity=share)
    if options.error_cost:
        costs = np.sum(error_costs(pair, options.error_cost, None), axis=1)
        choice = replace(choice, miss_cost=float(costs[pair.index(event)] / costs[pair.index(other)]))
    return choice
