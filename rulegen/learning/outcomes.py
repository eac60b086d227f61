"""The target column as classes or numbers, and what each kind of error costs."""

import numpy as np
import polars as pl

from rulegen.errors import DataError, OptionError, suggest
from rulegen.learning.kernels import Array
from rulegen.learning.problem import ABSOLUTE_ERROR, CLASSES, SQUARED_ERROR, Problem
from rulegen.learning.settings import Settings, flag
from rulegen.model.text import number_text
from rulegen.tables.limits import check_classes

FEW_VALUES = 10  # a whole-number target with no more than these means classes
LARGEST_NUMBER = 1e50  # so that the square of a squared error neither overflows nor vanishes


def power_for(target: pl.Series, settings: Settings, declared: str | None) -> int:
    """`declared` is the output's kind in the rules to keep."""
    if target.dtype.is_temporal():
        raise DataError(f"the target {target.name!r} holds dates. Predict a number of days, or a class, in its place.")
    task = {"category": "classification", "number": "regression"}.get(declared or "", settings.task)
    if settings.task not in (None, task):
        raise OptionError(f"the rules to keep declare {target.name!r} as a {declared}. Leave out --task.")
    task = task or ("regression" if settings.loss or not _looks_like_classes(target) else "classification")
    if task == "classification":
        if settings.loss:
            raise OptionError("--loss applies to a predicted number, not to classes. Leave it out, or --task.")
        return CLASSES
    if not target.dtype.is_numeric():
        raise OptionError(f"regression needs numbers, and {target.name!r} holds text. Leave out --task and --loss.")
    size = np.abs(target.to_numpy()).max()
    if size and not 1 / LARGEST_NUMBER <= size <= LARGEST_NUMBER:
        raise DataError(f"{target.name!r} holds numbers of size {size:g}. Check them, or use another unit.")
    _refuse_class_options(target.name, settings)
    return ABSOLUTE_ERROR if settings.loss == "absolute" else SQUARED_ERROR


def _looks_like_classes(target: pl.Series) -> bool:
    if not target.dtype.is_numeric():
        return True
    return target.head(1000).n_unique() <= FEW_VALUES >= target.n_unique() and bool((target % 1 == 0).all())


def _refuse_class_options(target: str, settings: Settings) -> None:
    misfits = [flag(name) for name in ("sensitivity", "error_cost", "balance", "criterion") if getattr(settings, name)]
    misfits += [f"--method {settings.method}"] * (settings.method in ("id3", "c45"))
    misfits += [f"--simplify {settings.simplify}"] * (settings.simplify in ("fisher", "pessimistic"))
    if misfits:
        remedy = "Use --method cart" if misfits[0].startswith("--method") else "Leave it out"
        raise OptionError(
            f"{misfits[0]} needs classes, and {target!r} is a number. {remedy}, or add --task classification."
        )


def as_outcomes(
    target: pl.Series, power: int, order: tuple[str, ...] | None
) -> tuple[pl.Series, Array, tuple[str, ...]]:
    """The target as the rulebase will conclude it, the same as numbers, and its classes."""
    if power != CLASSES:
        return target, target.cast(pl.Float64).to_numpy(), ()
    seen = target.unique().sort()
    check_classes(len(seen))
    classes = [number_text(each) if isinstance(each, float) else str(each) for each in seen]
    if target.dtype.is_numeric():
        target = target.replace_strict(seen, classes, return_dtype=pl.String)
    elif order and set(classes) <= set(order):
        classes.sort(key=order.index)
    return target, target.cast(pl.Enum(classes)).to_physical().to_numpy().astype(int), tuple(classes)


def class_place(name: str, classes: tuple[str, ...], option: str) -> int:
    folded = [each.casefold() for each in classes]
    if name in classes or folded.count(name.casefold()) == 1:
        return classes.index(name) if name in classes else folded.index(name.casefold())
    raise OptionError(f"the target has no class {name!r} for {option}. {suggest(name, classes)}")


def error_costs(problem: Problem, settings: Settings) -> Array | None:
    """[truth, guess], or `None` where all errors cost the same."""
    classes, costs = problem.classes, problem.error_costs
    for name in settings.sensitivity:
        class_place(name, classes, "--sensitivity")
    for key, cost in sorted(settings.error_cost.items(), key=lambda item: item[0] not in classes and ":" in item[0]):
        truth, guess = _truth_and_guess(key, classes)
        if guess == truth:
            raise OptionError(
                f"--error-cost {key} is no error. Name the true class, then the one guessed in its place."
            )
        costs[truth, slice(None) if guess is None else guess] = cost
        costs[truth, truth] = 0
    if settings.balance:
        costs *= len(problem) / len(classes) / np.bincount(problem.truth, problem.weight)[:, None]
    return costs if len(classes) > 1 and (settings.error_cost or settings.balance) else None


def _truth_and_guess(key: str, classes: tuple[str, ...]) -> tuple[int, int | None]:
    """`TRUTH` or `TRUTH:GUESS`, where a class may hold a colon itself."""
    splits = [(key[:at], key[at + 1 :]) for at, letter in enumerate(key) if letter == ":"]
    if key in classes or not splits:
        return class_place(key, classes, "--error-cost"), None
    truth, guess = next((pair for pair in splits if set(pair) <= set(classes)), splits[0])
    return class_place(truth, classes, "--error-cost"), class_place(guess, classes, "--error-cost")
