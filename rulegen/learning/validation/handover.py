"""Holding the finished rulebase to what its folds found, and recording in it how it was made."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

from rulegen.evaluation.seen import FEWEST_CASES
from rulegen.learning.data.sampling import random_stream
from rulegen.learning.objectives.base import CardObjective
from rulegen.learning.options import Options
from rulegen.learning.options.declaration import declarations
from rulegen.learning.preparation import Job
from rulegen.learning.validation.held_out import MANY_ROWS, HeldOut, has_rules
from rulegen.model import Design, Provenance, Rulebase
from rulegen.model.fits import with_performance
from rulegen.model.seals import logic_seal
from rulegen.model.text import number_text
from rulegen.outcomes import Scores
from rulegen.report.parts import PUBLIC, Figure
from rulegen.report.performance import recorded
from rulegen.report.wording import percent

CLEARLY_LOWER = 0.02  # beyond the interval, for a figure such as the AUC
CLEARLY_HIGHER = 1.05  # times its end, for an error
FEWER_ANSWERS = 0.2  # of the cases
UNRECORDED = ("folds", "sizes")  # which change no rule


class OwnCheck(NamedTuple):
    """A clause on how rules do worse on their own rows than their folds did, and one on how far off they are."""

    shortfall: str | None = None
    misfit: str | None = None
    cautions: tuple[str, ...] = ()

    @property
    def failures(self) -> tuple[str, ...]:
        worse = f"Do not rely on the held-out figures, which are not saved: {self.shortfall}."
        advice = "Try --informative-missing for an input that is often blank, --let for a ratio, or --form list."
        far_off = f"The rules are far from calibrated, even on their own rows: {self.misfit}. {advice}"
        return (worse,) * bool(self.shortfall) + (far_off,) * bool(self.misfit)


def unlike_its_folds(job: Job, rulebase: Rulebase, trial: HeldOut) -> str | None:
    """A caution, if the folds' figures are of rulebases too unlike this one to be given for it."""
    with_rules = sum(has_rules(each, job) for each in trial.rulebases)
    if has_rules(rulebase, job):
        if 2 * with_rules >= trial.folds:
            return None
        found = "most folds gave no rules, so these may be chance"
    elif with_rules:
        found = "some folds gave rules, but the whole table gave none"
    else:
        return None
    return f"There are no held-out figures: {found}. It needs more cases or better inputs."


def checked_on_own_rows(job: Job, rulebase: Rulebase, trial: HeldOut | None) -> OwnCheck:
    """What running the finished rules shows. With no folds to hold them to, only a risk is run, and on a sample."""
    if not (trial or isinstance(job.objective, CardObjective)):
        return OwnCheck()
    rows = random_stream().random(len(job.frame)) < (1 if trial else MANY_ROWS / len(job.frame))
    predictions = job.predictions(rulebase, rows)
    own = job.outcomes.at(rows).scores(predictions)
    misfits = own.misfits(predictions.scale or predictions.output)
    shortfall = next(shortfalls(own, trial.scores), None) if trial else None
    return OwnCheck(shortfall, next(iter(misfits), None), tuple(own.cautions()))


def shortfalls(own: Scores, held_out: Scores) -> Iterator[str]:
    """A clause on each figure in which rules do clearly worse on their `own` rows than the folds' did on others."""
    if (own.answered.value or 0) < (held_out.answered.value or 0) - FEWER_ANSWERS:
        mine, theirs = percent(own.answered.value, 0), percent(held_out.answered.value, 0)
        yield f"the saved rules answer {mine} of the cases, where the folds' rules, on other inputs, answered {theirs}"
    saved = {figure.name: figure for figure in own.figures()}
    for figure in held_out.figures():
        if figure.name in saved and _is_clearly_worse(saved[figure.name].value, figure):
            mine = f"the saved rules' {figure.name} is {saved[figure.name].value_text} on their own rows"
            yield f"{mine}, where the folds' rules had {figure} on unseen ones"


def _is_clearly_worse(value: float | None, than: Figure) -> bool:
    if value is None or than.better is None or than.interval is None:
        return False
    low, high = than.interval
    return value < low - CLEARLY_LOWER if than.better == "higher" else value > high * CLEARLY_HIGHER


def with_history(rulebase: Rulebase, job: Job, trial: HeldOut | None) -> Rulebase:
    """The rulebase with the version, the options and, unless they are of too few cases, the held-out figures."""
    options = tuple(_options_given(job))
    outputs = list(rulebase.outputs)
    place = [each.name for each in outputs].index(job.objective.main_output)
    if (centre := job.options.centre) is not None:
        outputs[place] = replace(outputs[place], design=replace(outputs[place].design or Design(), centre=centre))
    rulebase = replace(rulebase, outputs=tuple(outputs), provenance=Provenance(_version(), options), performance=None)
    if trial is None or trial.scores.answered.size < FEWEST_CASES:
        return rulebase
    figures = [*trial.scores.counts(), *trial.scores.by_group(outputs[place], PUBLIC)]
    return with_performance(rulebase, f"{trial.method} ({outputs[place].name})", recorded(figures, trial.centres))


def _options_given(job: Job) -> Iterator[tuple[str, str]]:
    """The options that are not the default, and the settled task and form. No path or column order shows."""
    defaults = Options(job.target)
    settled = vars(job.options) | {"task": job.outcomes.task, "form": job.form, "event": job.outcomes.question.event}
    yield "target", job.target
    for name, declaration in declarations().items():
        value = settled[name]
        if name in UNRECORDED or value == getattr(defaults, name) or value in ([], ()):
            continue
        if name == "keep":
            value = f"the rules sealed {logic_seal(job.kept)[:8]}"
        elif declaration.reader.names_columns and isinstance(value, tuple | list):
            value = sorted(value)
        yield name, _option_text(value)


def _option_text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return number_text(value)
        case Mapping():
            return "; ".join(f"{name}={_option_text(item)}" for name, item in sorted(value.items()))
        case tuple() | list():
            return ",".join(map(_option_text, value))
    return str(value)


@cache
def _version() -> str:
    return version("rulegen")
