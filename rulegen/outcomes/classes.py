"""Outcomes that are one of a few classes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.table import Decisions
from rulegen.model import Constant, Output, Rule, Rulebase, Tally
from rulegen.model.text import plural
from rulegen.outcomes.base import ALL, Outcomes, Predictions, Rows, Scores, TwoGroups, answered_figure, row_roles
from rulegen.outcomes.drift import Comparison, RecordedFit, shares_differ, with_rest
from rulegen.outcomes.question import StudyQuestion
from rulegen.report.parts import Cell, Disclosure, Figure, FigureTable, Note
from rulegen.report.wording import attained, counts_text, percent, share_text
from rulegen.statistics import CutScores, Floats, Mask, Share
from rulegen.statistics.cohort import Codes, Positions, totals
from rulegen.statistics.shifts import homogeneity
from rulegen.values.categories import match_category

UNDECLARED = "(other)"
MOST_LISTED = 12
FEW_CLASSES = 4  # each of which has its own figures by subgroup
LARGEST_MATRIX = 40  # classes
MATRIX_LETTERS = 60  # as many as fit across a tablet or a sheet of paper, beside the names
CONFUSIONS_LISTED = 20
MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
}


@dataclass(frozen=True, slots=True)
class ClassScore:
    """One class against all the others. `guessed` is its row of the confusion matrix, ending with "no conclusion"."""

    name: str
    guessed: tuple[int, ...]
    answered: Share
    given: Share  # of all cases
    sensitivity: Share
    specificity: Share
    positive_predictive_value: Share
    negative_predictive_value: Share


@dataclass(frozen=True)
class SetScores(Scores):
    """A guess is right only if it is the whole set. Each of `classes` is one value, held against its absence.

    `classes_answered` has the same for the cases with an answer.
    """

    cases: int
    answered: Share
    accuracy: Share
    accuracy_answered: Share
    classes: tuple[ClassScore, ...]
    classes_answered: tuple[ClassScore, ...]

    def figures(self) -> list[Figure]:
        accuracy = Figure("Accuracy", self.accuracy, percent, role="key", better="higher", pooled_on="logit")
        return [answered_figure(self.answered), self.twinned(accuracy, self.accuracy_answered)]

    def may_be_chance(self, has_costs: bool) -> bool:
        return False

    def methods(self) -> Iterator[str]:
        yield "Each class is held against all the others. Every share has Wilson's interval."

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterator[FigureTable]:
        sources = {"all cases": self.classes}
        if self.answered.rest.count:
            sources = {"all guesses": self.classes, "the answers alone": self.classes_answered}
        for source, classes in sources.items():
            rows: list[list[Cell]] = [[_named(each.name, scale, disclosure), *measure_cells(each)] for each in classes]
            title = f"Each class against the rest, from {source}, with 95% intervals"
            yield FigureTable(title, ["Class", *MEASURES.values()], rows)

    def compared(self, guesses_apart: bool) -> dict[str, Share | float | None]:
        by_class = {
            f"{label}, {each.name}": getattr(each, key) for each in self.classes for key, label in MEASURES.items()
        }
        return super().compared(True) | by_class


@dataclass(frozen=True)
class ClassScores(SetScores):
    """Each of `classes` is held against all the others. `commonest` is the accuracy of always guessing one class."""

    commonest: Share

    def figures(self) -> list[Figure]:
        return [*super().figures(), Figure("Always the commonest", self.commonest.value, percent, role="context")]

    def may_be_chance(self, has_costs: bool) -> bool:
        return not has_costs and self.accuracy.interval[0] <= (self.commonest.value or 0)

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterator[FigureTable]:
        names = [_named(each.name, scale, disclosure) for each in self.classes]
        yield from self._matrices(names) if len(names) <= LARGEST_MATRIX else [self._confusions(names)]
        yield from super().tables(scale, disclosure)

    def by_group(self, output: Output, disclosure: Disclosure) -> list[Figure]:
        figures = super().by_group(output, disclosure)
        for name, each in self._few_classes(output, disclosure).items():
            figures.append(Figure(f"Sensitivity, {name}", each.sensitivity, attained, pooled_on="logit"))
            figures.append(Figure(f"PPV, {name}", each.positive_predictive_value, attained))
        return figures

    def flagged(self, output: Output, disclosure: Disclosure) -> dict[str, Share]:
        return {f"Given {name}": each.given for name, each in self._few_classes(output, disclosure).items()}

    def _few_classes(self, output: Output, disclosure: Disclosure) -> dict[str, ClassScore]:
        few = self.classes[: len(output.categories)] if len(output.categories) <= FEW_CLASSES else ()
        return {_named(each.name, output, disclosure): each for each in few}

    def held_out_tables(self, saved: Self) -> Iterator[FigureTable]:
        """Each class's held-out precision and recall, unless the saved rules never conclude it."""
        pairs = sorted(zip(self.classes, saved.classes, strict=True), key=lambda pair: -pair[0].sensitivity.cases)
        rows: list[list[Cell]] = []
        for each, own in pairs[:MOST_LISTED]:
            recall, _, precision, _ = measure_cells(each)
            figures: list[Cell] = [precision, recall] if own.given.count else ["never concluded", "0%"]
            rows.append([each.name, each.sensitivity.cases, *figures])
        title = f"The {MOST_LISTED} commonest classes" * (len(pairs) > MOST_LISTED)
        yield FigureTable(title, ["Class", "Cases", "Precision (PPV)", "Recall (sensitivity)"], rows)

    def _matrices(self, names: list[str]) -> Iterator[FigureTable]:
        """The confusion matrix. If it would not fit across a page, its columns are numbered and it is split."""
        is_numbered = len(names) > 2 and sum(len(name) + 2 for name in names) > MATRIX_LETTERS
        labels = [f"{place} {name}" if is_numbered else name for place, name in enumerate(names, 1)]
        headings = [str(place) if is_numbered else name for place, name in enumerate(names, 1)]
        if any(each.guessed[-1] for each in self.classes):
            headings.append("no conclusion")
        largest = max(max(each.guessed) for each in self.classes)
        width = MATRIX_LETTERS // max(len(f"{largest:,}"), 3)
        for start in range(0, len(headings), width):
            shown = slice(start, min(start + width, len(headings)))
            rows: list[list[Cell]] = [
                [label, *each.guessed[shown]] for label, each in zip(labels, self.classes, strict=True)
            ]
            hits = {(place, place - start + 1) for place in range(shown.start, shown.stop)}
            title = "Guesses (columns) against the truth (rows)"
            yield FigureTable(title, ["Truly", *headings[shown]], rows, marked=hits, style="matrix")

    def _confusions(self, names: list[str]) -> FigureTable:
        wrong = [
            (names[actual], names[guessed], cases)
            for actual, each in enumerate(self.classes)
            for guessed, cases in enumerate(each.guessed[:-1])
            if cases and guessed != actual
        ]
        commonest = sorted(wrong, key=lambda confusion: -confusion[2])[:CONFUSIONS_LISTED]
        return FigureTable("The commonest wrong guesses", ["Truly", "The rules guess", "Cases"], commonest, left=2)

    def of_class(self, name: str) -> ClassScore:
        """The scores of a class, which may be named in any letter case."""
        names = tuple(each.name for each in self.classes)
        return self.classes[names.index(match_category(names, name) or name)]

    def size_figures(self, sought: Collection[str]) -> list[Figure]:
        figures = super().size_figures(sought)
        for each in map(self.of_class, sought):
            figures += (
                Figure("Sensitivity", each.sensitivity, attained),
                Figure("Specificity", each.specificity, attained),
            )
        return figures

    def cost_notes(self, sought: Collection[str]) -> Iterator[Note]:
        for each in map(self.of_class, sought) if sought else self.classes[:MOST_LISTED]:
            sensitivity, specificity = share_text(each.sensitivity), share_text(each.specificity)
            yield Note(f"For {each.name}: sensitivity {sensitivity}, specificity {specificity}.")
            if sought:
                cases = f"{plural(self.answered.rest.count, 'case')}, {each.answered.rest.count:,} of them {each.name}"
                yield Note(f"Left unanswered, and counted by their guess: {cases}.")
                yield Note("The setting was chosen on these same folds, so confirm it on new cases.")


def measure_cells(scores: ClassScore | CutScores) -> list[Figure]:
    return [Figure(name, getattr(scores, key), attained) for key, name in MEASURES.items()]


def _named(name: str, output: Output, disclosure: Disclosure) -> str:
    return disclosure.category(output.name, name) if name in output.categories else name


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassOutcomes(Outcomes):
    """A class is its place in `classes`, or -1 for none.

    An outcome that the rulebase does not declare is a class of its own, so it counts as a wrong guess.
    """

    task = "classification"

    classes: tuple[str, ...]

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        roles = row_roles(frame, question)
        classes = question.classes
        truth = _class_places(roles["column"], classes)
        undeclared = truth == len(classes)
        if undeclared.any():
            classes = (*classes, UNDECLARED * (1 + (UNDECLARED in classes)))
        return cls(**roles, truth=truth, known=truth >= 0, undeclared=undeclared, classes=classes)

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        decision = decisions[output.name]
        places = {name: place for place, name in enumerate(self.classes)}
        concluded = [places.get(_concluded(rule), -1) for rule in rulebase.rules_for[output.name]]
        guess = np.array([*concluded, -1], np.int32)[decision.rule_index]
        return Predictions(output, guess, (guess >= 0) & decision.settled)

    def scores(self, predictions: Predictions, rows: Rows = ALL) -> ClassScores:
        guess, answered = predictions.guess[rows], predictions.answered[rows]
        return score_codes(self.truth[rows], guess, answered, self.classes, *self.weighting(rows))

    def labels(self) -> dict[str, Any]:
        return {"outcome": self.truth.astype(int)}

    def marks(self, concluded: Any) -> Mask:
        return np.asarray(self.truth == (self.classes.index(concluded) if isinstance(concluded, str) else concluded))

    @staticmethod
    def tally(cases: int, total: float) -> Tally:
        return Tally(cases, right=int(total))

    def losses(self, predictions: Predictions) -> Floats:
        return np.asarray(self.truth != predictions.guess, float)

    def question_text(self) -> str:
        counts = {name: self.cases_in(self.truth == place) for place, name in enumerate(self.classes)}
        listed = counts_text(dict(sorted(counts.items(), key=lambda pair: -pair[1])), MOST_LISTED)
        return f"{self.size_text}: {listed}. Learned: which class of {self.subject} a case has."

    def two_groups(self, concluded: object, fitting: Mask, disclosure: Disclosure) -> TwoGroups:
        """The class that the rule concludes, or for a rule earlier in a chain the one that it most points to."""
        if isinstance(concluded, str):
            focus = self.classes.index(concluded)
        else:
            counts = [np.bincount(self.truth[rows], minlength=len(self.classes)) for rows in (fitting, self.known)]
            focus = int((counts[0] / np.maximum(counts[1], 1)).argmax())
        name = self.column.name
        classes = [disclosure.category(name, each) for each in self.classes]
        rest = classes[1 - focus] if len(classes) == 2 else f"not {classes[focus]}"
        return TwoGroups(self.truth == focus, f"True {name}: {classes[focus]}", f"True {name}: {rest}")

    def misses(self, predictions: Predictions, rows: Mask) -> Positions:
        return np.flatnonzero(rows & (predictions.guess != self.truth))

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterator[Comparison]:
        if not recorded.rows:
            return
        right = sum(tally.right or 0 for tally in recorded.tallies) / recorded.rows
        accuracy = self.scores(predictions).accuracy
        expected = with_rest([max(right - recorded.optimism, 0)])
        found = with_rest([accuracy.value or 0])
        p_value = homogeneity(expected * recorded.cases, found * accuracy.size)
        is_worse = bool(found[0] < expected[0]) and shares_differ(expected, found)
        name = predictions.output.name
        yield Comparison("outcome", name, "accuracy", float(expected[0]), float(found[0]), p_value, is_worse)


def class_of(rule: Rule, classes: tuple[str, ...]) -> int:
    return classes.index(_concluded(rule))


def _concluded(rule: Rule) -> str:
    assert isinstance(rule.conclusion, Constant)
    return str(rule.conclusion.value)


def class_codes(values: pl.Series, names: Sequence[str]) -> NDArray[np.int32]:
    """Each value's position in `names`, or -1."""
    return values.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def _class_places(column: pl.Series, declared: tuple[str, ...]) -> NDArray[np.int32]:
    """Each cell's place among the classes, with -1 for a blank and one past the end for no class."""
    codes = class_codes(column, declared) if column.dtype == pl.String else np.full(len(column), -1)
    unmatched = column.filter(codes < 0).drop_nulls().unique()
    if unmatched.is_empty():
        return codes
    found = [_class_place(cell, declared) for cell in unmatched]
    respelled = column.replace_strict(unmatched, found, default=-1, return_dtype=pl.Int32)
    return np.where(codes < 0, respelled.to_numpy(), codes)


def _class_place(cell: object, declared: tuple[str, ...]) -> int:
    if (match := match_category(declared, cell)) is not None:
        return declared.index(match)
    return -1 if cell != cell else len(declared)


def score_codes(
    truth: Codes,
    guess: Codes,
    answered: Mask,
    names: Sequence[str],
    weight: Floats | None = None,
    group: Codes | None = None,
) -> ClassScores:
    """The scores of classes given as positions in `names`. A truth of -1 is left out, and a guess of -1 is wrong."""
    size = len(names) + 1
    cells = (truth.astype(np.intp) % size * size + guess % size) * 2 + (answered & (guess >= 0))
    by_cell = totals(cells, 2 * size * size, weight, group).reshape(size, size, 2, -1)[:-1]
    confusion = by_cell.sum(axis=2)  # truth, guess, totals
    sure = by_cell[:, :, 1]
    actual = confusion.sum(axis=1)
    everyone = actual.sum(axis=0)
    return ClassScores(
        int(everyone[0]),
        answered=Share.of(sure.sum(axis=(0, 1)), everyone),
        accuracy=Share.of(confusion.trace(), everyone),
        accuracy_answered=Share.of(sure.trace(), sure.sum(axis=(0, 1))),
        commonest=Share.of(max(actual, key=lambda each: each[1], default=everyone), everyone),
        classes=tuple(_class_scores(names, confusion, sure)),
        classes_answered=tuple(_class_scores(names, sure, sure)),
    )


def _class_scores(names: Sequence[str], confusion: Floats, sure: Floats) -> Iterator[ClassScore]:
    actual = confusion.sum(axis=1)
    called = confusion.sum(axis=0)
    everyone = actual.sum(axis=0)
    for code, name in enumerate(names):
        hits = confusion[code, code]
        cleared = everyone - actual[code] - called[code] + hits
        yield ClassScore(
            name,
            guessed=tuple(confusion[code, :, 0].astype(int).tolist()),
            answered=Share.of(sure[code].sum(axis=0), actual[code]),
            given=Share.of(called[code], everyone),
            sensitivity=Share.of(hits, actual[code]),
            specificity=Share.of(cleared, everyone - actual[code]),
            positive_predictive_value=Share.of(hits, called[code]),
            negative_predictive_value=Share.of(cleared, everyone - called[code]),
        )
