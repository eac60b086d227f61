"""Choosing the objective from the target column and the options, and reading the outcomes for it."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.learning.objectives.base import DesignedCard, Objective, dataset_of
from rulegen.learning.objectives.checklist import FOLLOW_UP_OPTIONS, Checklist, as_risk_options, is_checklist
from rulegen.learning.objectives.classes import Classes, class_place, error_costs
from rulegen.learning.objectives.events import risk_objective
from rulegen.learning.objectives.grades import Grades
from rulegen.learning.objectives.number import Median, Number
from rulegen.learning.objectives.rates import Rate
from rulegen.learning.objectives.risk import outputs_of_risk, score_name
from rulegen.learning.options import Options, flag
from rulegen.model import Output, Rulebase
from rulegen.model.text import number_text
from rulegen.outcomes import Outcomes, StudyQuestion, read_outcomes
from rulegen.outcomes.events import EventOutcomes
from rulegen.tables import Table
from rulegen.tables.limits import check_classes

FEW_VALUES = 10  # a whole-number target with no more than these means classes
LARGEST_NUMBER = 1e50  # so that the square of a squared error neither overflows nor vanishes
TASKS_OF_KIND = {"category": ("classification", "risk"), "number": ("regression",)}
RISK_OPTIONS = "event", "censored", *FOLLOW_UP_OPTIONS, "cut", "budget", "precision", "prevalence", "scaling"
NOT_FOR_CARDS = *RISK_OPTIONS, "sensitivity", "error_cost", "balance", "criterion", "simplify", "first"
DESIGNED_CARDS: dict[str, type[DesignedCard]] = {"rate": Rate, "grade": Grades}  # by the kind of their outcomes


@dataclass(frozen=True)
class ChosenObjective:
    """An objective, with the rows to learn from. Their target is spelled as in the rulebase."""

    objective: Objective
    frame: pl.DataFrame
    outcomes: Outcomes
    notes: tuple[str, ...] = ()
    form: str = "list"


def choose_objective(
    frame: pl.DataFrame, table: Table, question: StudyQuestion, options: Options, kept: Rulebase
) -> ChosenObjective:
    """`frame` holds the rows of the `table` that have an outcome and some weight."""
    if is_checklist(options, kept):
        return _checklist(frame, table, question, options, kept)
    if card := _designed_card(frame, table, question, options, kept):
        return card
    match _task(frame[options.target], options, kept):
        case "classification":
            chosen = _classes(frame, table, question, options)
        case "risk":
            chosen = _risk(frame, table, question, options, kept)
        case _:
            chosen = _number(frame, table, question, options)
    return replace(chosen, form=_form(chosen.objective, options, kept))


def _designed_card(
    frame: pl.DataFrame, table: Table, question: StudyQuestion, options: Options, kept: Rulebase
) -> ChosenObjective | None:
    """A card of grades or of a rate, if one is wanted. An order alone gives way to the options of any other task."""
    target = options.target
    misfits = [flag(name) for name in NOT_FOR_CARDS if getattr(options, name)]
    misfits += ["--method"] * (options.method != "tuned") + ["--form"] * (options.form not in (None, "sum"))
    order = options.ordered.get(target) or table.orders.get(target, ())
    if (misfits or question.loss or target in kept.declared) and options.task is None:
        order = ()
    questions = (card.asked(frame[target], order, question, options.task) for card in DESIGNED_CARDS.values())
    if (asked := next(filter(None, questions), None)) is None:
        return None
    if misfits := misfits + ["--loss"] * bool(options.loss and asked.grades):
        raise OptionError(f"{misfits[0]} does not apply to the card that is learned for {target!r}. Leave it out.")
    outcomes = read_outcomes(frame, asked)
    if not outcomes.known.any():
        raise DataError(f"no row has a value of {' and of '.join(outcomes.columns)} to learn from. Fill them in.")
    frame, outcomes = frame.filter(outcomes.known), outcomes.at(outcomes.known)
    taken = set(frame.columns) - set(options.ignore) | set(kept.declared)
    card = DESIGNED_CARDS[str(asked.kind)].of(
        outcomes, dataset_of(outcomes), score_name(target, kept, taken), kept, taken
    )
    return ChosenObjective(card, frame, outcomes, outcomes.notes, "sum")


def _task(cells: pl.Series, options: Options, kept: Rulebase) -> str:
    """The task that the options, the kept rules and the cells call for. Two classes may later become a risk."""
    if cells.dtype.is_temporal():
        raise DataError(f"the target {cells.name!r} holds dates. Predict a number of days, or a class, in its place.")
    task = options.task
    for_risk = [flag(name) for name in RISK_OPTIONS if getattr(options, name)]
    if for_risk and task not in (None, "risk"):
        raise OptionError(f"{for_risk[0]} applies to a risk, not to {task}. Leave out one of it and --task.")
    if for_risk or (task is None and outputs_of_risk(kept, cells.name)):
        task = "risk"
    declared = next((each for each in kept.outputs if each.name == cells.name), None)
    if declared and task not in (None, *TASKS_OF_KIND.get(declared.kind, ())):
        raise OptionError(f"the rules to keep declare {cells.name!r} as a {declared.kind}. Leave out --task.")
    if task:
        return task
    if declared.kind == "number" if declared else options.loss or not _looks_like_classes(cells):
        return "regression"
    needs_order = options.form == "sum" or options.increasing or options.decreasing
    if needs_order and cells.n_unique() == 2:
        return "risk"
    return "regression" if needs_order and cells.dtype.is_numeric() and not declared else "classification"


def _form(objective: Objective, options: Options, kept: Rulebase) -> str:
    """The objective's default, unless the options or the kept rules allow only one."""
    if options.form is not None and options.form not in objective.forms:
        raise OptionError(
            f"--form {options.form} needs a risk or a number, and {options.target!r} is taken as classes. "
            "Name one of them with --event to learn its risk, or leave out --form."
        )
    needed = None
    if not options.selects or options.first:
        needed = "list", "--method, --simplify and --first make"
    for form in objective.forms if len(objective.forms) > 1 else ():
        name = objective.learned_output(form)
        declared = kept.declared.get(name)
        if isinstance(declared, Output) and (declared.is_sum or kept.rules_for[name] or name == options.target):
            needed = ("sum" if declared.is_sum else "list"), f"the rules to keep make {name}"
            break
    if needed is None:
        return options.form or objective.forms[0]
    form, cause = needed
    if options.form not in (None, form) or (form == "sum" and (not options.selects or options.first)):
        raise OptionError(f"{cause} a {form}. Leave out --form, --method, --simplify and --first, or change the rules.")
    return form


def _looks_like_classes(cells: pl.Series) -> bool:
    if not cells.dtype.is_numeric():
        return True
    if cells.head(1000).n_unique() > FEW_VALUES:  # which spares counting a long column
        return False
    return cells.n_unique() <= FEW_VALUES and bool((cells % 1 == 0).all())


def _classes(frame: pl.DataFrame, table: Table, question: StudyQuestion, options: Options) -> ChosenObjective:
    if options.loss:
        raise OptionError("--loss applies to a predicted number, not to classes. Leave it out, or --task.")
    if options.increasing or options.decreasing:
        raise OptionError(
            "--increasing and --decreasing apply to a risk or a number, not to classes. "
            "Name a class with --event to learn its risk, or leave them out."
        )
    target = options.target
    cells, classes = as_classes(frame[target], table.orders.get(target))
    is_coded = frame[target].dtype.is_numeric()
    frame = frame.with_columns(cells)
    outcomes = read_outcomes(frame, replace(question, kind="category", classes=classes))
    for name in options.sensitivity:
        class_place(name, classes, "--sensitivity")
    costs = None
    if options.error_cost or options.balance:
        class_weights = np.bincount(outcomes.truth, outcomes.weight) if options.balance else None
        costs = error_costs(classes, options.error_cost, class_weights)
    objective = Classes(
        target=target, classes=classes, unit=table.units.get(target), costs=costs if len(classes) > 1 else None
    )
    notes = []
    if is_coded:
        notes.append(f"{target} is taken as {len(classes)} classes. For a predicted number, add --task regression.")
    return ChosenObjective(objective, frame, outcomes, tuple(notes))


def _risk(
    frame: pl.DataFrame, table: Table, question: StudyQuestion, options: Options, kept: Rulebase
) -> ChosenObjective:
    if options.loss:
        raise OptionError("--loss applies to a predicted number, not to a risk. Leave it out.")
    _refuse_class_options(options, "a risk", ("criterion",))
    target = options.target
    if not _looks_like_classes(frame[target]):
        raise OptionError(
            f"a risk needs a target that says whether the event happened, and {target!r} holds many numbers. "
            "Name that column as the target. If this one is the follow-up, name it with --time."
        )
    cells, classes = as_classes(frame[target], table.orders.get(target))
    frame = frame.with_columns(cells)
    events = EventOutcomes.read(frame, replace(question, kind="event"))
    notes = list(events.notes)
    if not events.known.all():
        notes.append(f"Skipped {(~events.known).sum():,} of the rows, which have no known outcome or no time at risk.")
        frame, events = frame.filter(events.known), events.at(events.known)
        classes = as_classes(frame[target], table.orders.get(target))[1]
    return ChosenObjective(risk_objective(events, classes, options, kept, frame.columns), frame, events, tuple(notes))


def _checklist(
    frame: pl.DataFrame, table: Table, question: StudyQuestion, options: Options, kept: Rulebase
) -> ChosenObjective:
    """The objective of a checklist, whose event and aim are read as those of a risk and its cut are."""
    target = options.target
    if not _looks_like_classes(frame[target]):
        raise OptionError(f"a checklist flags one class, and {target!r} holds many numbers. Name another target.")
    options = as_risk_options(options, kept, as_classes(frame[target], table.orders.get(target))[1])
    chosen = _risk(frame, table, replace(question, event=options.event), options, kept)
    cut = chosen.objective.cut
    assert cut
    question = replace(chosen.outcomes.question, kind="checklist", classes=cut.output.categories)
    outcomes = read_outcomes(chosen.frame, question)
    return replace(chosen, objective=Checklist(target=target, cut=cut), outcomes=outcomes, form="checklist")


def as_classes(cells: pl.Series, order: tuple[str, ...] | None) -> tuple[pl.Series, tuple[str, ...]]:
    """A column as text, and its classes in order."""
    seen = cells.drop_nulls().unique().sort()
    check_classes(len(seen))
    classes = [number_text(each) if isinstance(each, float) else str(each) for each in seen]
    if cells.dtype.is_numeric():
        cells = cells.replace_strict(seen, classes, default=None, return_dtype=pl.String)
    elif order and set(classes) <= set(order):
        classes.sort(key=order.index)
    return cells, tuple(classes)


def _number(frame: pl.DataFrame, table: Table, question: StudyQuestion, options: Options) -> ChosenObjective:
    target = options.target
    if not frame[target].dtype.is_numeric():
        raise OptionError(f"regression needs numbers, and {target!r} holds text. Leave out --task and --loss.")
    outcome = frame[target].cast(pl.Float64).to_numpy()
    size = np.abs(outcome).max()
    if size and not 1 / LARGEST_NUMBER <= size <= LARGEST_NUMBER:
        raise DataError(f"{target!r} holds numbers of size {size:g}. Check them, or use another unit.")
    _refuse_class_options(options, "a number", ("sensitivity", "error_cost", "balance", "criterion"))
    kind = Median if options.loss == "absolute" else Number
    outcomes = read_outcomes(frame, replace(question, kind="number", loss=options.loss or "squared"))
    return ChosenObjective(kind(target=target, unit=table.units.get(target)), frame, outcomes)


def _refuse_class_options(options: Options, learned: str, names: tuple[str, ...]) -> None:
    """The named options, and the methods that count errors."""
    misfits = [flag(name) for name in names if getattr(options, name)]
    if options.method in ("id3", "c45"):
        misfits.append(f"--method {options.method}")
    if options.simplify in ("fisher", "pessimistic"):
        misfits.append(f"--simplify {options.simplify}")
    if misfits:
        remedy = "Use --method cart" if misfits[0].startswith("--method") else "Leave it out"
        raise OptionError(
            f"{misfits[0]} needs classes, and {learned} is learned for {options.target!r}. "
            f"{remedy}, or use --task classification."
        )
