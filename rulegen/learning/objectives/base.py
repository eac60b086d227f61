"""What an objective must provide for each form of rulebase that it takes."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from rulegen.errors import OptionError
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.cuts import CutChoice
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import FREE, fitted_weights
from rulegen.learning.objectives.row_losses import MeanLosses, RowLosses, weighted_means
from rulegen.learning.objectives.targets import SQUARED, TreeTargets, standardised
from rulegen.learning.tuning import RARE_STRATA_SHARE
from rulegen.model import Output, Rule, Rulebase
from rulegen.outcomes import Outcomes, Predictions, StudyQuestion
from rulegen.statistics import Cohort

Rows = Array | slice
ALL = slice(None)
SLOPE_RIDGE = 0.05  # for a slope across the spread of the scores: it only keeps a perfect score's risks off 0 and 1


class Conclusions(NamedTuple):
    """What the rules of a list conclude."""

    outputs: tuple[Output, ...]
    by_output: dict[str, Sequence[str | float]]  # a value for each rule
    closing: tuple[Rule, ...] = ()  # rules that follow the list, such as the cut of a risk


@dataclass(frozen=True, eq=False, kw_only=True)
class Objective(ABC):
    """What is to be learned. It holds no rows: they come in a `Dataset`."""

    task: ClassVar[str]
    forms: ClassVar[tuple[str, ...]]  # the default first
    is_discrete: ClassVar[bool] = True  # whether outcomes are a few whole numbers, of which samples keep the rare ones
    rare_share: ClassVar[float] = RARE_STRATA_SHARE

    target: str
    classes: tuple[str, ...] = ()  # where a rule concludes one
    unit: str | None = None
    cut: CutChoice | None = None  # where a class is concluded by an aim, such as a sensitivity

    @property
    def main_output(self) -> str:
        """The output that answers the question, and is scored."""
        return self.target

    def learned_output(self, form: str) -> str:
        """The output that the learned rules conclude, or add to."""
        return self.target

    def costed(self, outcomes: Outcomes, predictions: Predictions) -> Array:
        """[row]: the loss of a finished rulebase's predictions, with whatever the user said that errors cost."""
        return outcomes.losses(predictions)

    def cohort(self, data: Dataset) -> Cohort | None:
        """The rows as cases with an event or without it, if that is the outcome."""
        return None

    def cautions(self, data: Dataset) -> list[str]:
        """What makes these rows too thin to learn from."""
        return []

    def list_cut(self, data: Dataset, results: Array) -> tuple[Rule, ...]:
        """The rules that conclude a class from a list's result for each row, if there is to be one."""
        return ()

    def with_exposure(self, data: Dataset) -> Dataset:
        """The rows, with whatever the loss needs that depends on all of them together."""
        return data


@dataclass(frozen=True, eq=False, kw_only=True)
class CardObjective(Objective):
    """One that is learned as whole points, and a formula of their total. The search knows only its `loss`."""

    usual_sum_penalty: ClassVar[float]  # the loss that a condition must save, on the soft labels of 200 events

    score_name: str

    @property
    @abstractmethod
    def loss(self) -> Loss: ...

    def learned_output(self, form: str) -> str:
        return self.score_name

    @abstractmethod
    def events(self, data: Dataset) -> float:
        """How much there is to learn from, as the number of rare events that would tell as much."""

    @abstractmethod
    def score_conclusions(self, data: Dataset, score: Array, shrinkage: float) -> Conclusions:
        """The outputs, and the rules that follow the items, fitted to each row's total with the slope shrunk."""

    def slope(self, data: Dataset, score: Array) -> float:
        """What one point adds to `raw`, where that is fitted to the totals of the rows."""
        if not (spread := float(score.std())):
            return 0.0
        design = np.array([np.ones(len(score)), (score - score.mean()) / spread])
        start = np.array([self.loss.intercept(data), 0])
        return float(fitted_weights(self.loss, data, design, np.array([FREE, SLOPE_RIDGE]), start)[1] / spread)


@dataclass(frozen=True, eq=False, kw_only=True)
class DesignedCard(CardObjective):
    """A card whose question is kept in a `@design`. From that alone it is learned, and later refitted."""

    forms = ("sum",)
    usual_sum_penalty = 0.27

    @staticmethod
    @abstractmethod
    def asked(
        cells: pl.Series, order: Sequence[str], question: StudyQuestion, task: str | None
    ) -> StudyQuestion | None:
        """The settled question, if this card is wanted for a target with these cells, declared in that `order`."""

    @classmethod
    @abstractmethod
    def of(cls, outcomes: Outcomes, data: Dataset, score_name: str, kept: Rulebase, taken: Collection[str]) -> Self:
        """The objective for these outcomes. An output that is not `kept` gets a name that is not `taken`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ListObjective(Objective):
    """One that is learned as a tree or a list. The defaults suit any outcome that is summed up by its mean."""

    teacher: ClassVar[str] = "forest"  # whose soft labels a list is fitted to
    power: ClassVar[int | None] = None  # that an error is raised to, where the outcome is an amount

    @property
    def loss_name(self) -> str:
        return "mean loss"

    @abstractmethod
    def losses(self, data: Dataset, predicted: Array | float, rows: Rows = ALL) -> Array:
        """[row]: the weighted loss of a prediction, which is a place among the classes or a mean."""

    def best_constants(self, data: Dataset, group: Array, count: int, rows: Rows = ALL) -> Array:
        """[count]: the prediction that loses least in each group. `group` has a number for each of the `rows`."""
        return weighted_means(group, count, data.outcome[rows], data.weight[rows])

    def best_constant(self, data: Dataset, rows: Rows = ALL) -> float:
        return float(self.best_constants(data, np.zeros(len(data.outcome[rows]), int), 1, rows)[0])

    # Trees

    def criterion(self, for_classes: int) -> int:
        """How splits are scored, given how the method would score classes."""
        return SQUARED

    def tree_targets(self, data: Dataset) -> TreeTargets:
        return TreeTargets.of_numbers(data.outcome, data.weight)

    def constants_from_tallies(self, tallies: Array) -> Array | None:
        """[node]: the best constants, where a tree's tallies give them without a pass over its rows."""
        return None

    def losses_from_tallies(self, tallies: Array) -> Array | None:
        """[node]: the loss of the best constants, likewise."""
        return None

    # Lists

    def label_losses(self, data: Dataset, soft_labels: Array) -> Array:
        """[row]: the loss of predicting by a forest's soft labels, on the scale of `row_losses`."""
        return np.asarray(data.weight * (soft_labels[:, 0] - standardised(data.outcome)) ** 2)

    def row_losses(self, data: Dataset, soft_labels: Array, weight: Array) -> RowLosses:
        """The loss that the search lowers. Labels and weights are of the rows of `data`, then of synthetic ones."""
        return MeanLosses(soft_labels[:, 0], weight)

    @abstractmethod
    def list_penalty(self, data: Dataset, noise: Array) -> float:
        """What a condition must save. `noise` is each row's loss under a good model: the more, the more luck saves."""

    def usual_support(self, data: Dataset) -> int:
        """The fewest rows that a selected rule decides, unless the user says otherwise."""
        return 0

    @property
    def counts_errors(self) -> bool:
        """Whether each row is simply right or wrong, so that a condition can be judged by its counter-examples."""
        return False

    @property
    def keeps_margins(self) -> bool:
        """Whether what the teacher asked for stays, even where no real row bears it out."""
        return False

    def final_value(self, data: Dataset, rows: Array, searched: float) -> float:
        """A rule's conclusion, from the real rows that it decides and the value that the search gave it."""
        return self.best_constant(data, rows)

    @abstractmethod
    def list_conclusions(self, data: Dataset, drafts: Sequence[Draft]) -> Conclusions:
        """The outputs of a finished list, and what each of its rules concludes for them."""


def dataset_of(outcomes: Outcomes) -> Dataset:
    """The rows of some outcomes, with no columns yet."""
    rows = len(outcomes.known)
    weight = np.ones(rows) if outcomes.weight is None else outcomes.weight / outcomes.weight.mean()
    groups = np.arange(rows) if outcomes.group is None else outcomes.group
    return Dataset([], weight=weight, groups=groups, **outcomes.labels())


def free_name(target: str, endings: tuple[str, ...], taken: Collection[str]) -> str:
    """The first name for an output that is not taken, such as `died_risk`."""
    names = (f"{target}_{ending}{number if number > 1 else ''}" for number in count(1) for ending in endings)
    return next(name for name in names if name not in taken)


def forest_targets(data: Dataset, objective: Objective) -> TreeTargets:
    """Targets whose tallies count each class, whatever its errors cost, or else sum the standardised outcomes."""
    if objective.classes:
        return TreeTargets.of_classes(data.outcome, data.weight, len(objective.classes))
    return TreeTargets.of_numbers(data.outcome, data.weight)


def for_lists(objective: Objective) -> ListObjective:
    """The same objective, if a tree or a list can be learned for it."""
    if not isinstance(objective, ListObjective):
        raise OptionError(f"{objective.target!r} is learned as a point score, which has no tree. Name another --task.")
    return objective
