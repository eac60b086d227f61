"""The figures of each output that the table can score, overall and by subgroup."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from rulegen.evaluation.diff import Compared
from rulegen.evaluation.metrics import OutputScores
from rulegen.evaluation.trial import ScoredOutput
from rulegen.model import Output
from rulegen.report.evaluation import output_figures
from rulegen.report.parts import FigureTable, Part, withheld
from rulegen.report.words import value_words
from rulegen.review.editing.revision import Revision
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Mask, Share

MOST_GROUPS = 12
FEW_NUMBERS = 6


@dataclass(frozen=True)
class Summary:
    """`by` is the column that makes the subgroups."""

    scored: ScoredOutput
    figures: OutputScores
    privacy: Privacy
    by: str | None

    @property
    def output(self) -> Output:
        return self.scored.output

    @property
    def parts(self) -> Iterator[Part]:
        scores = self.figures.scores
        yield from output_figures(self.figures, self.privacy)
        yield from self.scored.outcomes.pictures(self.scored.predictions, scores, self.privacy)
        yield from scores.tables(self.scored.scale or self.output, self.privacy)

    @property
    def subgroups(self) -> FigureTable | None:
        if self.by is None:
            return None
        groups = subgroups(self.scored.trial.frame[self.by], self.scored.known, self.privacy.least_subgroup)
        return self.scored.outcomes.subgroup_table(self.scored.predictions, groups, self.privacy) if groups else None

    def watched(self, changes: Mapping[str, tuple[Compared, Compared]]) -> list[str]:
        """The few figures to keep in sight while editing. Accuracy can rise while one class is missed more often."""
        key = {figure.name for figure in self.figures.scores.figures()[1:] if figure.role == "key"}
        falls = {
            label: (old.value or 0) - (new.value or 0)
            for label, (old, new) in changes.items()
            if label.startswith("Sensitivity, ") and isinstance(old, Share) and isinstance(new, Share)
        }
        worst = [label for label in sorted(falls, key=falls.__getitem__)[-1:] if falls[label] > 0]
        answered = ["Answered"] if changes["Answered"][0] != changes["Answered"][1] else []
        return [*answered, *(label for label in changes if label.removesuffix(" of all guesses") in key), *worst]


def summaries(revision: Revision, privacy: Privacy, by: str | None) -> list[Summary]:
    """Scores and risks come first, then the last conclusions."""
    shown = revision.evaluation.shown if revision.evaluation else []
    order = revision.rulebase.order
    shown.sort(key=lambda each: (not each.scale or each.output.kind != "number", -order.index(each.output.name)))
    return [Summary(revision.trial.scored[each.output.name], each, privacy, by) for each in shown]


def subgroups(column: pl.Series, counted: Mask, least: int) -> dict[str, Mask]:
    """The `counted` rows by a column's commonest values, or its quarters, less those that `least` withholds."""
    column = column.list.sort().list.join("; ").replace("", "(none ticked)") if column.dtype == pl.List else column
    is_ordered = column.dtype.is_numeric() or column.dtype.is_temporal()
    is_spread = is_ordered and column.drop_nulls().n_unique() > FEW_NUMBERS
    groups = [*(_quarters(column) if is_spread else _values(column)), ("(blank)", column.is_null())]
    masks = {label: rows.fill_null(False).to_numpy() & counted for label, rows in groups}
    hidden = withheld({label: int(np.count_nonzero(rows)) for label, rows in masks.items()}, least)
    return {label: rows for label, rows in masks.items() if rows.any() and label not in hidden}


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
