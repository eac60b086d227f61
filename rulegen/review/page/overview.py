"""The figures of each output that the table can score, overall and by subgroup."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from rulegen.evaluation.diff import Figure
from rulegen.evaluation.metrics import OutputScores
from rulegen.evaluation.risks import RiskScores
from rulegen.evaluation.scores import ClassScores, Scores, SetScores
from rulegen.evaluation.trial import ScoredOutput, ScoredRisk
from rulegen.evaluation.trial.risk import cuts_of
from rulegen.explain.words import value_words
from rulegen.model import Output
from rulegen.report.canvas import Svg
from rulegen.review.editing.revision import Revision
from rulegen.review.page.figures import RiskFigures, RiskSubgroup, predicted_against_actual
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Mask, Share

HEADLINES = ("Accuracy", "MAE", "AUC", "Harrell's C")
MOST_GROUPS = 12
FEW_NUMBERS = 6
CONFUSIONS_LISTED = 20
LARGEST_MATRIX = 40  # classes
MATRIX_LETTERS = 60  # as many as fit across a tablet or a sheet of paper, beside the names


@dataclass(frozen=True)
class Summary:
    """`by` is the column that makes the subgroups."""

    outcome: ScoredOutput
    scored: OutputScores
    privacy: Privacy
    by: str | None

    @property
    def output(self) -> Output:
        return self.outcome.output

    @property
    def kind(self) -> str:
        """Which template shows it."""
        if isinstance(self.outcome, ScoredRisk):
            return "risk"
        if self.outcome.is_number:
            return "number"
        return "classes" if self.event is None else "cut"

    @property
    def event(self) -> str | None:
        """The class that is given to the cases at high risk, if the output is a risk's cut."""
        return cuts_of(self.outcome.trial.rulebase).get(self.output.name)

    def watched(self, figures: Mapping[str, tuple[Figure, Figure]]) -> list[str]:
        """The few figures to keep in sight while editing. Accuracy can rise while one class is missed more often."""
        if self.event is not None:
            return [f"{measure}, {self.event}" for measure in ("Sensitivity", "Specificity")]
        falls = {
            label: (old.value or 0) - (new.value or 0)
            for label, (old, new) in figures.items()
            if label.startswith("Sensitivity") and isinstance(old, Share) and isinstance(new, Share)
        }
        worst = [label for label in sorted(falls, key=falls.__getitem__)[-1:] if falls[label] > 0]
        answered = ["Answered"] if figures["Answered"][0] != figures["Answered"][1] else []
        headlines = (label for label in figures if label.removesuffix(" of all guesses") in HEADLINES)
        return [*answered, *headlines, *worst]

    def named(self, category: str) -> str:
        return self.privacy.category(self.output.name, category) if category in self.output.categories else category

    @cached_property
    def of_answers(self) -> Scores | SetScores | RiskScores:
        """The figures without the cases that have only a guess."""
        return self.outcome.scores(self.outcome.answered)

    @property
    def has_matrix(self) -> bool:
        return len(self.outcome.classes) <= LARGEST_MATRIX

    @property
    def matrix_columns(self) -> int:
        assert isinstance(self.scored.scores, ClassScores)
        largest = max(max(score.guessed) for score in self.scored.scores.classes)
        return MATRIX_LETTERS // max(len(f"{largest:,}"), 3)

    @property
    def confusions(self) -> list[tuple[int, str, str]]:
        """The commonest wrong guesses, for a matrix too large to read: cases, the truth and the guess."""
        assert isinstance(self.scored.scores, ClassScores)
        classes = self.scored.scores.classes
        wrong = (
            (cases, actual.name, guessed.name)
            for actual in classes
            for guessed, cases in zip(classes, actual.guessed, strict=False)
            if cases and guessed is not actual
        )
        return sorted(wrong, key=lambda confusion: -confusion[0])[:CONFUSIONS_LISTED]

    @cached_property
    def figures(self) -> RiskFigures:
        assert isinstance(self.outcome, ScoredRisk) and isinstance(self.scored.scores, RiskScores)
        return RiskFigures(self.outcome, self.scored.scores, self.privacy)

    @property
    def scatter(self) -> Svg | None:
        return predicted_against_actual(self.outcome, self.privacy)

    @property
    def subgroups(self) -> dict[str, Scores | SetScores | RiskScores | RiskSubgroup]:
        if self.by is None:
            return {}
        groups = subgroups(self.outcome.trial.frame[self.by], self.outcome.known, self.privacy.least_subgroup)
        if isinstance(self.outcome, ScoredRisk):
            return {label: RiskSubgroup.of(self.outcome, rows) for label, rows in groups.items()}
        return {label: self.outcome.scores(rows) for label, rows in groups.items()}


def summaries(revision: Revision, privacy: Privacy, by: str | None) -> list[Summary]:
    """Risks come first, then the last conclusions. A score is passed over where a number made from it is shown."""
    trial = revision.trial
    rulebase = revision.rulebase
    made_from = {used for name in trial.risks if rulebase.kinds[name] == "number" for used in rulebase.uses[name]}
    passed_over = {output.name for output in rulebase.outputs if output.name in made_from and not output.risk}
    names = [name for name in reversed(rulebase.order) if name in revision.scored]
    shown = [name for name in names if name not in trial.risks or name not in passed_over]
    shown.sort(key=lambda name: name not in trial.risks or rulebase.kinds[name] != "number")
    return [Summary(trial.scored[name], revision.scored[name], privacy, by) for name in shown]


def subgroups(column: pl.Series, counted: Mask, least: int) -> dict[str, Mask]:
    """The `counted` rows by a column's commonest values, or its quarters, less groups of fewer than `least`."""
    column = column.list.join("; ") if column.dtype == pl.List else column
    is_ordered = column.dtype.is_numeric() or column.dtype.is_temporal()
    is_spread = is_ordered and column.drop_nulls().n_unique() > FEW_NUMBERS
    groups = [*(_quarters(column) if is_spread else _values(column)), ("(blank)", column.is_null())]
    masks = {label: rows.fill_null(False).to_numpy() & counted for label, rows in groups}
    return {label: rows for label, rows in masks.items() if np.count_nonzero(rows) >= least}


def _values(column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    counts = column.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
    commonest = counts["value"].head(MOST_GROUPS).sort()
    yield from ((value_words(value), column == value) for value in commonest)
    yield "(all others)", ~column.is_in(commonest.implode())


def _quarters(column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    ordered = column.drop_nulls().sort()
    cuts = [ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3)]
    cuts = sorted({float(f"{cut:.3g}") if isinstance(cut, float) else cut for cut in cuts})
    yield f"up to {value_words(cuts[0])}", column <= cuts[0]
    for low, high in pairwise(cuts):
        yield f"over {value_words(low)}, up to {value_words(high)}", (column > low) & (column <= high)
    yield f"over {value_words(cuts[-1])}", column > cuts[-1]
