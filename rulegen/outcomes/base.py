"""What every kind of outcome provides. Methods with a default are for the kinds that have more to say."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.engine.table import Decisions
from rulegen.model import Output, Risk, Rulebase, Tally
from rulegen.model.text import plural
from rulegen.outcomes.drift import Comparison, RecordedFit
from rulegen.outcomes.question import StudyQuestion, column_of, is_the_patients, patient_weights
from rulegen.report.parts import Disclosure, Figure, FigureTable, Note, Part, Picture, count_figure
from rulegen.report.wording import amount, decimals, percent
from rulegen.statistics import CutScores, Estimate, Floats, Group, Mask, Share
from rulegen.statistics.cohort import Codes, Positions, patients_in

if TYPE_CHECKING:
    from rulegen.outcomes.checklists import RuleCatch

Rows = Mask | Positions | slice
ALL = slice(None)


@dataclass(frozen=True)
class Predictions:
    """What the rules for an `output` make of each row. A `guess` is coded as the truth is.

    Where the output ranks the cases, `scale` is the output to group them by, such as the sum behind a risk, and
    `score` has its values. `flagged` marks the rows that the rules' own cut picks out, which get the second of
    its `classes`. Ordered grades have `chances` [row, grade] of being reached, and `points` from each input.
    A report that tells of the output `covers` those others with it.
    """

    output: Output
    guess: NDArray[Any]
    answered: Mask
    scale: Output | None = None
    score: Floats | None = None
    flagged: Mask | None = None
    classes: tuple[str, str] | None = None
    chances: Floats | None = None
    points: Mapping[str, Floats] = field(default_factory=dict)
    covers: tuple[str, ...] = ()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Several rulebases' predictions, each for its own rows, end to end. Their totals do not compare."""
        names = (name for name in ("guess", "answered", "flagged", "chances") if getattr(parts[0], name) is not None)
        arrays: dict[str, Any] = {name: np.concatenate([getattr(each, name) for each in parts]) for name in names}
        return cls(parts[0].output, classes=parts[0].classes, **arrays)


class Scores(ABC):
    """How well an output's guesses match the outcomes, always beside the share of cases that got an answer."""

    cases: int
    answered: Share

    @abstractmethod
    def figures(self) -> list[Figure]:
        """The figures that sum them up, beginning with `answered_figure`."""

    @abstractmethod
    def may_be_chance(self, has_costs: bool) -> bool:
        """Whether one conclusion for all might do as well. `has_costs` says that accuracy was not the aim."""

    @property
    def brief(self) -> str:
        """The key figures in a line."""
        return ", ".join(f"{figure.name} {figure.value_text}" for figure in self.figures() if figure.role == "key")

    def at_the_cut(self) -> CutScores | None:
        """The figures of the cases that the rules flag, if they flag any."""
        return None

    def notes(self) -> Iterable[Note]:
        """What belongs with the figures, but is no single number."""
        return ()

    def tables(self, scale: Output, disclosure: Disclosure) -> Iterable[FigureTable]:
        """The detail behind the figures. `scale` is the output that cases are grouped by, or else the one scored."""
        return ()

    def by_group(self, output: Output, disclosure: Disclosure) -> list[Figure]:
        """The figures that are given for each subgroup or centre."""
        return [figure for figure in self.figures() if figure.role != "context"]

    def flagged(self, output: Output, disclosure: Disclosure) -> dict[str, Share]:
        """The share of the cases that get each conclusion, for a fairness review to compare between groups."""
        return {}

    def counts(self) -> list[Figure]:
        """The size of the sample, as a paper states it."""
        return [count_figure("Cases", self.cases)]

    def methods(self) -> Iterable[str]:
        """Sentences for a paper, on how the figures are worked out."""
        return ()

    def misfits(self, scale: Output) -> Iterable[str]:
        """A clause on each way in which the results are far from what happened, even for rules that rank well."""
        return ()

    def cautions(self) -> Iterable[str]:
        """Sentences on where the form of the rules does not suit the cases."""
        return ()

    def held_out_tables(self, saved: Self) -> Iterable[FigureTable]:
        """What the summary of learning adds to held-out figures. `saved` are the finished rules' on their own rows."""
        return ()

    def compared(self, guesses_apart: bool) -> dict[str, Share | float | None]:
        """The figures to set beside another rulebase's, by name: twice if `guesses_apart`, for answers and guesses."""
        found: dict[str, Share | float | None] = {"Answered": self.answered}
        figures = [figure for figure in self.figures()[1:] if figure.role != "context"]
        if not guesses_apart:
            return found | {figure.name: _compared(figure) for figure in figures}
        found |= {f"{figure.name} of the answers": _compared(figure.of_answers or figure) for figure in figures}
        return found | {f"{figure.name} of all guesses": _compared(figure) for figure in figures}

    def size_figures(self, sought: Collection[str]) -> list[Figure]:
        """The figures by which to choose a size. `sought` has the class that a sensitivity was asked of, if any."""
        return [figure for figure in self.figures() if figure.role != "context"]

    def cost_notes(self, sought: Collection[str]) -> Iterable[Note]:
        """What to add to held-out figures where errors differ in cost."""
        return ()

    def bias_text(self) -> str:
        """How far the truth lies from the answers on average, where refitting the amounts would mend that."""
        return ""

    def twinned(self, of_guesses: Figure, of_answers: Share | Estimate | float | None) -> Figure:
        """The figure, with that of the answers alone if some cases have only a guess."""
        if not self.answered.rest.count:
            return of_guesses
        return replace(of_guesses, of_answers=replace(of_guesses, measure=of_answers))


def answered_figure(answered: Share) -> Figure:
    return Figure("Answered", answered, percent, role="key", with_interval=False)


def ranking_figure(name: str, concordance: Estimate | None) -> Figure:
    return Figure(
        name, concordance, decimals(3), remark="0.5 is chance", role="key", better="higher", pooled_on="logit"
    )


def _compared(figure: Figure) -> Share | float | None:
    """A figure's value to compare. One with no unit is rounded, so that a change too small to see is none."""
    if isinstance(figure.measure, Share):
        return figure.measure
    return figure.value if figure.value is None or figure.style is amount else round(figure.value, 4)


class TwoGroups(NamedTuple):
    """The rows that a histogram draws above its axis, and the words for them and for the rest."""

    above: Mask
    words_above: str
    words_below: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcomes(ABC):
    """What happened to each row of a table. Every array has an entry for each row, and `truth` one for each `known`."""

    task: ClassVar[str]  # as `--task` names it

    question: StudyQuestion
    column: pl.Series
    weight: Floats | None
    group: Codes | None  # a number that the rows of one patient share
    truth: NDArray[Any]
    known: Mask
    undeclared: Mask  # the cells that are neither blank nor a value of the output
    notes: tuple[str, ...] = ()  # on how the cells were read

    @classmethod
    @abstractmethod
    def read(cls, frame: pl.DataFrame, question: StudyQuestion) -> Self:
        """The outcomes in a table, with whatever the question left open settled."""

    @abstractmethod
    def predictions(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> Predictions:
        """An output's results on the same rows."""

    @abstractmethod
    def scores(self, predictions: Predictions, rows: Rows = ALL) -> Scores: ...

    @abstractmethod
    def marks(self, concluded: Any) -> NDArray[Any]:
        """What each row adds to the tally of a rule that concludes this for it: a flag, or a number or NaN."""

    @staticmethod
    @abstractmethod
    def tally(cases: int, total: float) -> Tally:
        """A rule's evidence, from the total of the `marks` of its cases."""

    @abstractmethod
    def losses(self, predictions: Predictions) -> Floats:
        """Each row's loss, by which two rulebases are compared on the same cases."""

    def catches(self, rulebase: Rulebase, decisions: Decisions, output: Output) -> tuple["RuleCatch", ...]:
        """The figures of each rule by itself, where any one rule flags the event."""
        return ()

    def labels(self) -> dict[str, Any]:
        """The arrays that the learner fits, by their names in its `Dataset`."""
        return {"outcome": self.truth}

    def at(self, rows: Mask | Positions) -> Self:
        """The outcomes of some of the rows."""
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        taken: dict[str, Any] = {
            name: value[places] for name, value in values.items() if isinstance(value, np.ndarray | pl.Series)
        }
        return replace(self, **taken)

    def weighting(self, rows: Rows) -> tuple[Floats | None, Codes | None]:
        """The weights and the groups of some rows."""
        return None if self.weight is None else self.weight[rows], None if self.group is None else self.group[rows]

    def known_among(self, rows: Rows) -> Positions:
        """The places of those of some rows that have an outcome."""
        return np.arange(len(self.known))[rows][self.known[rows]]

    def share(self, part: Mask, among: Rows) -> Share:
        """The weighted share of some rows that are in a `part` of the table."""
        return Share.marked(part[among], *self.weighting(among))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the outcomes were read from."""
        return (self.column.name,)

    @property
    def against(self) -> Risk | None:
        """The event that outputs are held against, if they are."""
        return None

    @cached_property
    def patients(self) -> int | None:
        return None if self.group is None else len(np.unique(self.group))

    def patients_in(self, rows: Mask) -> int:
        return patients_in(rows, self.group)

    # In a summary of learning

    @property
    def subject(self) -> str:
        """What is foretold, such as `died = yes within 5 years`."""
        return self.column.name

    @cached_property
    def is_the_patients(self) -> bool:
        """Whether a patient's rows have one outcome between them. If not, each row is a case."""
        return is_the_patients(np.unique(self.truth, return_inverse=True, axis=0)[1], self.group)

    def cases_in(self, rows: Mask) -> int:
        return self.patients_in(rows) if self.group is not None and self.is_the_patients else int(rows.sum())

    @property
    def size_text(self) -> str:
        cases = plural(self.cases_in(self.known), "case")
        if self.patients is None:
            return cases
        if self.is_the_patients:
            return f"{cases} by {self.question.group}, in {plural(len(self.known), 'row')}"
        return f"{plural(len(self.known), 'row')} in {plural(self.patients, 'group')} by {self.question.group}"

    def question_text(self) -> str:
        """Who the cases are, what happened to them, and what is learned: the first sentences of a summary."""
        return f"{self.size_text}. Learned: {self.subject}."

    def result_text(self, guess: float) -> str:
        """A result in words, such as `the risk 14%`."""
        return amount(guess)

    def learned_tables(self, predictions: Predictions) -> Iterable[Part]:
        """What each total means, in the cases that were learned from."""
        return ()

    def contrast_text(self, rows: Mask) -> str:
        """A sentence, if the outcomes of these rows are plainly unlike the others."""
        return ""

    # On the review page

    def pictures(self, predictions: Predictions, scores: Scores, disclosure: Disclosure) -> Iterable[Picture | Note]:
        return ()

    def subgroup_scores(self, predictions: Predictions, rows: Rows) -> Scores:
        """As `scores`, but they need not have the detail for `tables`."""
        return self.scores(predictions, rows)

    def two_groups(self, concluded: object, fitting: Mask, disclosure: Disclosure) -> TwoGroups | None:
        """How to draw the cases about a threshold of a rule, given the rows that it fits. `None` draws their means."""
        return None

    def misses(self, predictions: Predictions, rows: Mask) -> Positions | None:
        """Those of a rule's rows that show where it goes wrong, if a single guess can be wrong."""
        return None

    def observed(self, rows: Positions, score: Floats) -> Group | None:
        """What happened to some rows that are ranked together, such as those with one total."""
        return None

    # In `diff` and `monitor`

    def ranking_change(self, old: Predictions, new: Predictions, rows: Mask) -> Figure | None:
        """How much better the new predictions rank the rows, with a paired interval."""
        return None

    def drift(self, predictions: Predictions, recorded: RecordedFit) -> Iterable[Comparison]:
        """The figures that a rulebase leads one to expect, each beside what these rows show."""
        return ()


def row_roles(frame: pl.DataFrame, question: StudyQuestion) -> dict[str, Any]:
    """The fields of `Outcomes` that every kind reads alike."""
    assert question.column is not None
    column = column_of(frame, question.column)
    group = question.groups(frame)
    weight = patient_weights(column, question.weights(frame), group)
    return {"question": question, "column": column, "weight": weight, "group": group}
