"""The objective of a checklist, and the options that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import ALL, Conclusions, ListObjective, Rows
from rulegen.learning.objectives.classes import class_place
from rulegen.learning.objectives.cuts import CUT_OPTIONS, CutChoice
from rulegen.learning.objectives.risk import outputs_of_risk
from rulegen.learning.options import Options, flag
from rulegen.learning.tuning import GROUP_CASES, MOST_GROUPS
from rulegen.model import Constant, Output, Rulebase
from rulegen.outcomes.declared import checklist_rules

CLEARED, FLAGGED = 0.0, 1.0  # the values of drafts, and the outcomes of a dataset
FOLLOW_UP_OPTIONS = "time", "entry", "competing", "time_unit", "horizon"
PENALTY = 0.002  # the share of what is at stake that a condition must earn
LUCK = 0.2  # and this more over the square root of the events, if nothing explains them


@dataclass(frozen=True, eq=False, kw_only=True)
class Checklist(ListObjective):
    task = "classification"
    forms = ("checklist",)

    cut: CutChoice

    def losses(self, data: Dataset, predicted: Array | float, rows: Rows = ALL) -> Array:
        return np.asarray(data.weight[rows] * (data.outcome[rows] - predicted) ** 2)

    def list_penalty(self, data: Dataset, noise: Array) -> float:
        """What a condition must earn, as a share of what is at stake."""
        spread = self.losses(data, self.best_constant(data)).sum()
        return PENALTY + LUCK * float(np.sqrt(noise.sum()) / spread)

    def usual_support(self, data: Dataset) -> int:
        flagged = (self.cut.budget or 1) * len(data)
        return int(min(GROUP_CASES, len(data) / MOST_GROUPS, data.outcome.sum() / 2, flagged / 2))

    def list_conclusions(self, data: Dataset, drafts: Sequence[Draft]) -> Conclusions:
        cut = self.cut
        return Conclusions((cut.output,), {self.target: [cut.event if each.value else cut.other for each in drafts]})


def is_checklist(options: Options, kept: Rulebase) -> bool:
    """Whether one is asked for, or is to be added to."""
    if options.form is None and options.target in kept.declared:
        return bool(checklist_rules(kept, options.target))
    return options.form == "checklist"


def as_risk_options(options: Options, kept: Rulebase, classes: tuple[str, ...]) -> Options:
    """The options under which a checklist's event and aim are read, as those of a risk and its cut would be."""
    names = *FOLLOW_UP_OPTIONS, "prevalence", "scaling", "exposure", "loss", "power", "criterion"
    misfits = [flag(name) for name in names if getattr(options, name)]
    if not options.selects or options.first:
        misfits.append("--method, --simplify or --first")
    if options.task in ("regression", "ordinal"):
        misfits.append(f"--task {options.task}")
    if misfits:
        raise OptionError(f"a checklist flags one class, and cannot take {misfits[0]}. Leave out that or --form.")
    rules = kept.rules_for.get(options.target, ())
    concluded = {str(rule.conclusion.value) for rule in rules if isinstance(rule.conclusion, Constant)}
    sought = [classes[class_place(name, classes, "--sensitivity")] for name in options.sensitivity]
    event = options.event or next(iter([*sorted(concluded), *sought]), None)
    declared = kept.declared.get(options.target)
    has_two_classes = isinstance(declared, Output) and len(declared.categories) == 2
    if outputs_of_risk(kept, options.target) or (declared and not has_two_classes):
        raise OptionError(
            f"a checklist has two classes and no score, unlike the rules to keep for {options.target!r}. "
            "Leave out --form or --keep."
        )
    if concluded and concluded != {classes[class_place(str(event), classes, "--event")]}:
        raise OptionError(
            f"every rule of a checklist concludes its event, here {event!r}, and some of the rules to keep do not. "
            "Remove those, or use --form list."
        )
    is_aimed = any(getattr(options, name) for name in CUT_OPTIONS)
    return replace(options, task="risk", event=event, balance=options.balance or not is_aimed)
