"""The default learner of lists: paths from many trees, selected and refitted at a penalty for each condition."""

from math import inf
from typing import NamedTuple

from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Limits, TeacherPredictions
from rulegen.learning.data.sampling import strata_of, stratified_sample, winsorised
from rulegen.learning.lists.buffer import decoded
from rulegen.learning.lists.candidates import boosted, in_turn, starting_with
from rulegen.learning.lists.constraints import Constraints
from rulegen.learning.lists.finishing import finished_on_real_rows, with_round_thresholds
from rulegen.learning.lists.rule_list import ListedRule
from rulegen.learning.lists.search import PenaltyFor, Search, TreeSource
from rulegen.learning.lists.state import binned_rows
from rulegen.learning.objectives.base import ListObjective
from rulegen.learning.objectives.row_losses import RowLosses
from rulegen.learning.options import Options
from rulegen.learning.teachers.base import SoftLabels
from rulegen.learning.teachers.ensemble import ensemble_labels
from rulegen.learning.teachers.forest import forest_labels, screened
from rulegen.learning.trees.methods import binned_for, for_offering_paths, tree_settings
from rulegen.learning.trees.tree import GivenTrees, Tree, grow_tree
from rulegen.learning.tuning import (
    ALL_SEARCHED,
    BRISK,
    FEWEST_ROUNDS,
    FULL_ROUNDS_CELLS,
    LEAVES_A_CLASS,
    LEAVES_A_CLASS_WITHOUT_FOREST,
    MOST_CELLS,
    MOST_COLUMNS,
    MOST_ORDERED_BINS,
    NO_FOREST,
    ROUNDING,
    ROUNDS,
    SAMPLE_GROWTH,
    THOROUGH,
)

TEACHERS = {"forest": forest_labels, "boosting": ensemble_labels}


class LearnedList(NamedTuple):
    drafts: list[Draft]
    first_tree: Tree | None = None
    teacher: TeacherPredictions | None = None
    notes: tuple[str, ...] = ()


def learn_list(
    data: Dataset, objective: ListObjective, options: Options, limits: Limits, given: GivenTrees | None = None
) -> LearnedList:
    """With `given` trees, only their paths are on offer."""
    sample = _sample(data, objective)
    binned = binned_for(sample, objective, "tuned") if given else searched_columns(sample, objective, options)
    trees = given(sample, binned) if given else []

    soft = TEACHERS[objective.teacher](sample, binned, objective)
    if soft.penalty_factor == inf:
        first = trees[0] if trees else _first_tree(sample, binned, objective, options)
        return LearnedList([Draft((), objective.best_constant(data))], first, soft.teacher)
    losses = objective.row_losses(sample, soft.labels, soft.weight)
    penalty_for = _penalty(sample, objective, soft)

    if trees:
        first, source = trees[0], in_turn(trees)
    else:
        first, source = _grown_trees(sample, binned, objective, options, soft, losses)
    constraints = Constraints(limits, binned, sampled_share=len(sample) / len(data))
    effort = BRISK if soft.noise is None else THOROUGH
    search = Search(binned_rows(binned, soft.bins, losses), losses, constraints, source, penalty_for, effort)
    rounds = max(FEWEST_ROUNDS, round(ROUNDS / max(1, len(objective.classes) * len(sample) / FULL_ROUNDS_CELLS)))
    rebuilds = 1 if len(sample) <= ALL_SEARCHED else 2  # the more rows, the more patches can pay
    best = search.run(rounds, rebuilds)

    drafts = [draft_of(entry, binned) for entry in best.entries]
    if soft.softened is None:
        drafts = finished_on_real_rows(drafts, data, objective, binned)
    else:
        drafts = with_round_thresholds(drafts, soft.softened, objective, ROUNDING * penalty_for(best))
    return LearnedList(drafts, first, soft.teacher, _notes(objective))


def _penalty(data: Dataset, objective: ListObjective, soft: SoftLabels) -> PenaltyFor:
    """With so many rows that there is no teacher, the rules cannot overfit much, and their own loss is the noise."""
    if soft.noise is None:
        return lambda rules: objective.list_penalty(data, rules.state.loss)
    penalty = objective.list_penalty(data, soft.noise) * soft.penalty_factor
    return lambda _rules: penalty


def searched_rows(data: Dataset, objective: ListObjective) -> float:
    """About how many rows the search looks at, if there are as many."""
    by_rows = ALL_SEARCHED * (len(data) / ALL_SEARCHED) ** SAMPLE_GROWTH
    return float(min(by_rows, MOST_CELLS / max(len(objective.classes), 1)))


def searched_columns(data: Dataset, objective: ListObjective, options: Options) -> BinnedColumns:
    """All the columns in bins or, of very many, those that a few trees find useful."""
    binned = binned_for(data, objective, "tuned")
    if len(binned.columns) <= MOST_COLUMNS:
        return binned
    return screened(data, objective, _first_tree(data, binned, objective, options))


def _sample(data: Dataset, objective: ListObjective) -> Dataset:
    sample = stratified_sample(data, strata_of(data, objective.is_discrete), searched_rows(data, objective))
    return sample if objective.is_discrete else winsorised(sample)


def _grown_trees(
    data: Dataset,
    binned: BinnedColumns,
    objective: ListObjective,
    options: Options,
    soft: SoftLabels,
    losses: RowLosses,
) -> tuple[Tree, TreeSource]:
    """The first tree, and all of them. It serves only the highest penalty, so a draw of a large table will do."""
    leaves = LEAVES_A_CLASS_WITHOUT_FOREST if objective.classes and len(data) >= NO_FOREST else LEAVES_A_CLASS
    drawn = boosted(binned, soft.bins, losses.tree_targets(), tree_settings(binned, objective, options), leaves)
    if soft.noise is None and not options.first:
        first = drawn(0, objective.losses(data, objective.best_constant(data)))
    else:
        first = _first_tree(data, binned, objective, options)
    return first, starting_with(first, drawn)


def _first_tree(data: Dataset, binned: BinnedColumns, objective: ListObjective, options: Options) -> Tree:
    """The plain tree of the real rows, whose paths are the first on offer."""
    settings = for_offering_paths(tree_settings(binned, objective, options), len(data))
    return grow_tree(binned, objective.tree_targets(data), settings)


def draft_of(entry: ListedRule, binned: BinnedColumns) -> Draft:
    path = entry.source.tree.path(entry.source.node) if entry.source else ()
    return Draft(tuple(decoded(test, binned) for test in entry.tests), entry.value, path)


def _notes(objective: ListObjective) -> tuple[str, ...]:
    if len(objective.classes) <= MOST_ORDERED_BINS:
        return ()
    return (
        f"Rules tell at most {MOST_ORDERED_BINS} parts of one input apart, so {len(objective.classes):,} classes take "
        "several inputs. If one input decides them all, use --method cart.",
    )
