"""One fit of a job's rows, by the learner that its options name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any, cast

import numpy as np

from rulegen.evaluation.evidence import with_evidence_and_seen
from rulegen.learning.assembly import assembled
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Learned, TeacherPredictions
from rulegen.learning.kernels import Array
from rulegen.learning.lists.finishing import with_support, written_list
from rulegen.learning.lists.learner import LearnedList, learn_list
from rulegen.learning.objectives.base import CardObjective, for_lists
from rulegen.learning.objectives.number import Number
from rulegen.learning.preparation import Job
from rulegen.learning.preparation.keeping import limits_after
from rulegen.learning.preparation.pooling import with_pools
from rulegen.learning.preparation.privacy import fewest_cases
from rulegen.learning.sums.formulas import learn_formula
from rulegen.learning.sums.scores.learner import learn_score
from rulegen.learning.threads import in_parallel
from rulegen.learning.trees.classical import TreeLearner, leaf_rules, require_first
from rulegen.learning.trees.tree import Tree
from rulegen.model import Origin, Rulebase
from rulegen.tables.guards import fingerprint

THREADS_PAY = 15_000  # rows


@dataclass(frozen=True)
class Fitted:
    """A rulebase whose evidence is still to be counted, and where it came from."""

    rulebase: Rulebase
    tree: Tree | None  # the only one, or the first of many
    paths: int  # those that became rules
    path_conditions: int  # before any were dropped
    notes: tuple[str, ...]
    teacher: TeacherPredictions | None


def fit(job: Job, rows: Array | None = None) -> Fitted:
    """Learn from the `rows` of a mask, or from all."""
    seen = job.data if rows is None else job.data.at(rows)
    open_rows = job.open_rows if rows is None else job.open_rows[rows]
    data = _left_to_learn(seen, open_rows)
    data, notes = with_pools(data, job.objective)
    learned, tree = (_learned_sum(job, data, rows), None) if job.form == "sum" else _learned_list(job, data)
    if rows is None:
        require_first(tree, job.options)
    rulebase = assembled(job, seen.columns, learned)
    return Fitted(rulebase, tree, learned.paths, learned.path_conditions, (*notes, *learned.notes), learned.teacher)


def _left_to_learn(data: Dataset, open_rows: Array) -> Dataset:
    """The rows that no kept rule decides. If there are none, only the `otherwise` is learned."""
    if not open_rows.any():
        return replace(data, columns=[])
    left = data if open_rows.all() else data.at(open_rows)
    return left.weighted(left.weight)


def _learned_sum(job: Job, data: Dataset, rows: Array | None) -> Learned:
    kept = job.kept_totals if rows is None or job.kept_totals is None else job.kept_totals[rows]
    limits = limits_after(job.kept, job.options)
    limits = replace(limits, min_cases=max(limits.min_cases, job.options.min_leaf or 0))
    if isinstance(job.objective, CardObjective):
        return learn_score(data, job.objective, limits, kept)
    assert isinstance(job.objective, Number)
    return learn_formula(data, job.objective, limits, kept)


def _learned_list(job: Job, data: Dataset) -> tuple[Learned, Tree | None]:
    objective = for_lists(job.objective)
    data = objective.with_exposure(data)
    options = job.options
    given = job.given_trees
    limits = limits_after(job.kept, options)
    if options.selects and not limits.min_cases:
        limits = replace(limits, min_cases=objective.usual_support(data))
    if not data.columns or not _outcomes_differ(data):
        found = LearnedList([Draft((), objective.best_constant(data))])
    elif options.selects:
        found = learn_list(data, objective, options, limits, given)
    else:
        learner = TreeLearner(data, objective, options)
        tree = given(data, learner.binned)[0] if given else learner.pruned_tree()
        found = LearnedList(leaf_rules(tree, data, objective, options.simplify or "none"), tree)
    drafts = with_support(found.drafts, data, objective, max(limits.min_cases, fewest_cases(data, objective, options)))
    return replace(written_list(drafts, data, objective), teacher=found.teacher, notes=found.notes), found.first_tree


def _outcomes_differ(data: Dataset) -> bool:
    """Where every case had the event, some still had it sooner."""
    return bool(np.ptp(data.outcome) or (data.follow_up is not None and data.outcome.any()))


def evidenced(rulebase: Rulebase, job: Job) -> Rulebase:
    """With each rule's evidence, each input's spread, and a fingerprint by which the table can be known again."""
    columns = (*(each.name for each in rulebase.inputs if each.name in job.frame.columns), job.target)
    weights = None if job.options.weight is None else job.data.weight
    tasks: list[Callable[[], Any]] = [
        partial(with_evidence_and_seen, rulebase, job.frame, weights, job.group),
        partial(fingerprint, job.table.frame, columns),
    ]
    counted, digest = in_parallel(call, tasks, worth_it=len(job.frame) > THREADS_PAY)
    return replace(cast(Rulebase, counted), origin=Origin(len(job.frame), columns, digest, job.options.weight))
