"""How well guesses match the truth, always beside the share of cases that got an answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.statistics import Floats, Share
from rulegen.statistics.cohort import Codes, scaled, totals

Flags = pl.Series | NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class ClassScore:
    """One class against all the others. `guessed` is its row of the confusion matrix, ending with "no conclusion"."""

    name: str
    guessed: tuple[int, ...]
    answered: Share
    sensitivity: Share
    specificity: Share
    positive_predictive_value: Share
    negative_predictive_value: Share


@dataclass(frozen=True, slots=True)
class ClassScores:
    """`commonest` is the accuracy of always guessing the commonest class."""

    cases: int
    answered: Share
    accuracy: Share
    accuracy_answered: Share
    commonest: Share
    classes: tuple[ClassScore, ...]


@dataclass(frozen=True, slots=True)
class Fit:
    """The errors over the `cases` that have a number. R² is `None` where the truth does not vary.

    `error_range` holds nine in ten of the errors, each of which is the truth less the guess. `bias` is their mean.
    """

    cases: int
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    error_range: tuple[float, float] | None = None
    bias: float | None = None


@dataclass(frozen=True, slots=True)
class NumberScores:
    """`fit` is over the cases that have a guess, and `fit_answered` over those that have an answer."""

    cases: int
    answered: Share
    fit: Fit
    fit_answered: Fit


@dataclass(frozen=True, slots=True)
class SetScores:
    """A guess is right only if it is the whole set. Each of `classes` is one value, held against its absence."""

    cases: int
    answered: Share
    accuracy: Share
    accuracy_answered: Share
    classes: tuple[ClassScore, ...]


Scores = ClassScores | NumberScores


def score_classes(
    truth: pl.Series,
    guess: pl.Series,
    answered: Flags,
    classes: Sequence[str] = (),
    weight: Floats | None = None,
    group: Codes | None = None,
) -> ClassScores:
    """Rows with no truth are left out, and no guess is a wrong guess. `classes` sets the order.

    Rows with one `group` are one patient's, and narrow an interval no more than a single row would.
    """
    truth, guess = truth.cast(pl.String), guess.cast(pl.String)
    seen = {*truth.drop_nulls().unique(), *guess.drop_nulls().unique()}
    names = [*classes, *sorted(seen - set(classes))]
    answered = np.asarray(answered, bool)
    return score_codes(class_codes(truth, names), class_codes(guess, names), answered, names, weight, group)


def class_codes(values: pl.Series, names: Sequence[str]) -> NDArray[np.int32]:
    """Each value's position in `names`, or -1."""
    return values.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def score_codes(
    truth: Codes,
    guess: Codes,
    answered: NDArray[np.bool_],
    names: Sequence[str],
    weight: Floats | None = None,
    group: Codes | None = None,
) -> ClassScores:
    """`score_classes` on positions in `names`, with -1 for none."""
    size = len(names) + 1
    cells = (truth.astype(np.intp) % size * size + guess % size) * 2 + (answered & (guess >= 0))
    by_cell = totals(cells, 2 * size * size, weight, group).reshape(size, size, 2, 3)[:-1]
    confusion = by_cell.sum(axis=2)  # truth, guess, totals
    sure = by_cell[:, :, 1]
    actual = confusion.sum(axis=1)
    called = confusion.sum(axis=0)
    everyone = actual.sum(axis=0)

    def score(code: int) -> ClassScore:
        hits = confusion[code, code]
        cleared = everyone - actual[code] - called[code] + hits
        return ClassScore(
            names[code],
            guessed=tuple(confusion[code, :, 0].astype(int).tolist()),
            answered=Share.of(sure[code].sum(axis=0), actual[code]),
            sensitivity=Share.of(hits, actual[code]),
            specificity=Share.of(cleared, everyone - actual[code]),
            positive_predictive_value=Share.of(hits, called[code]),
            negative_predictive_value=Share.of(cleared, everyone - called[code]),
        )

    return ClassScores(
        int(everyone[0]),
        answered=Share.of(sure.sum(axis=(0, 1)), everyone),
        accuracy=Share.of(confusion.trace(), everyone),
        accuracy_answered=Share.of(sure.trace(), sure.sum(axis=(0, 1))),
        commonest=Share.of(max(actual, key=lambda each: each[1], default=everyone), everyone),
        classes=tuple(map(score, range(len(names)))),
    )


def score_sets(
    truth: NDArray[np.bool_],
    guess: NDArray[np.bool_],
    answered: NDArray[np.bool_],
    names: Sequence[str],
    weight: Floats | None = None,
    group: Codes | None = None,
) -> SetScores:
    """`truth` and `guess` have a row for each case, and a column for each of `names`."""

    def scored(actual: NDArray[np.bool_], called: NDArray[np.bool_], name: str = "") -> ClassScores:
        return score_codes(actual.astype(np.intp), called.astype(np.intp), answered, ["", name], weight, group)

    whole = scored(np.ones(len(truth), bool), (truth == guess).all(axis=1))
    values = tuple(scored(*each).classes[1] for each in zip(truth.T, guess.T, names, strict=True))
    return SetScores(whole.cases, whole.answered, whole.accuracy, whole.accuracy_answered, values)


def score_numbers(
    truth: pl.Series | NDArray[Any],
    guess: pl.Series | NDArray[Any],
    answered: Flags,
    weight: Floats | None = None,
    group: Codes | None = None,
) -> NumberScores:
    """Rows with no truth are left out."""
    actual, guessed = (pl.Series(values).cast(pl.Float64).to_numpy() for values in (truth, guess))
    known = np.isfinite(actual)
    scored = known & np.isfinite(guessed)
    sure = scored & np.asarray(answered, bool)
    _, unanswered, answers = totals(known.astype(np.intp) + sure, 3, weight, group)
    weights = scaled(weight, len(known))
    fit, fit_answered = (_fit(actual[rows], guessed[rows], weights[rows]) for rows in (scored, sure))
    return NumberScores(int(known.sum()), Share.of(answers, unanswered + answers), fit, fit_answered)


def _fit(truth: Floats, guess: Floats, weight: Floats) -> Fit:
    if not weight.any():
        return Fit(0)
    errors = truth - guess
    squared = float(np.average(np.square(errors), weights=weight))
    spread = float(np.average(np.square(truth - np.average(truth, weights=weight)), weights=weight))
    r2 = 1 - squared / spread if truth.min() < truth.max() and spread else None
    low, high = np.quantile(errors, [0.05, 0.95], weights=weight, method="inverted_cdf").tolist()
    mae = float(np.average(np.abs(errors), weights=weight))
    return Fit(len(truth), r2, sqrt(squared), mae, (low, high), float(np.average(errors, weights=weight)))
