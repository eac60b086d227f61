"""Outcomes that are any number of ticked boxes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from rulegen.engine.table import Decisions
from rulegen.model import Input, Output, Rulebase, Tally
from rulegen.outcomes.base import ALL, Outcomes, Predictions, Rows, TwoGroups, row_roles
from rulegen.outcomes.classes import ClassScores, SetScores, score_codes
from rulegen.outcomes.question import StudyQuestion
from rulegen.report.parts import Disclosure
from rulegen.statistics import Floats, Mask
from rulegen.values.reading import Reader


@dataclass(frozen=True, eq=False, kw_only=True)
class SetOutcomes(Outcomes):
    """A set is a row of flags, one for each of the question's classes. Its cells are read as those of an input are."""

    task = "classification"

    @classmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        roles = row_roles(frame, question)
        column = roles["column"]
        reader = Reader(Input(column.name, "set", question.classes), question.markers)
        cells = column.drop_nulls().unique()
        readings = [reader.read(cell) for cell in cells.to_list()]
        numbered = cells.to_frame("cell").with_row_index()
        places = column.to_frame("cell").join(numbered, "cell", "left", maintain_order="left")
        place = places["index"].fill_null(len(cells)).to_numpy()
        ticked: list[Any] = [*(reading.value for reading in readings), None]
        return cls(
            **roles,
            truth=np.array([[name in (boxes or ()) for name in question.classes] for boxes in ticked])[place],
            known=np.array([boxes is not None for boxes in ticked])[place],
            undeclared=np.array([*(bool(each.problem) for each in readings), False])[place],
        )

    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        decision = decisions[output.name]
        flags = [decision.guess.list.contains(name).fill_null(False) for name in self.question.classes]
        return Predictions(output, np.column_stack(flags), decision.settled)

    def scores(self, predictions: Predictions, rows: Rows = ALL) -> SetScores:
        rows = self.known_among(rows)
        truth, guess = self.truth[rows], predictions.guess[rows]

        def scored(actual: Mask, called: Mask, name: str = "") -> ClassScores:
            codes = actual.astype(np.intp), called.astype(np.intp)
            return score_codes(*codes, predictions.answered[rows], ["", name], *self.weighting(rows))

        whole = scored(np.ones(len(truth), bool), (truth == guess).all(axis=1))
        values = [scored(*each) for each in zip(truth.T, guess.T, self.question.classes, strict=True)]
        return SetScores(
            whole.cases,
            whole.answered,
            whole.accuracy,
            whole.accuracy_answered,
            classes=tuple(each.classes[1] for each in values),
            classes_answered=tuple(each.classes_answered[1] for each in values),
        )

    def marks(self, concluded: Any) -> Mask:
        return self.truth[:, self.question.classes.index(concluded)]

    @staticmethod
    def tally(cases: int, total: float) -> Tally:
        return Tally(cases, right=int(total))

    def losses(self, predictions: Predictions) -> Floats:
        return np.asarray((self.truth != predictions.guess).any(axis=1), float)

    def two_groups(self, concluded: object, fitting: Mask, disclosure: Disclosure) -> TwoGroups:
        name = self.column.name
        box = concluded if isinstance(concluded, str) else self.question.classes[0]
        shown = disclosure.category(name, box)
        return TwoGroups(self.marks(box), f"True {name}: {shown}", f"True {name}: not {shown}")
