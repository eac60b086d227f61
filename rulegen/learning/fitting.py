"""One fit of a job's rows, by the learner that its options name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import inf
from operator import call
from typing import Any, cast

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.evidence import with_evidence_and_seen
from rulegen.learning.assembly import assembled
from rulegen.learning.checklists.learner import learn_checklist
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Learned, TeacherPredictions
from rulegen.learning.kernels import Array
from rulegen.learning.lists.finishing import with_support, written_list
from rulegen.learning.lists.learner import LearnedList, learn_list
from rulegen.learning.objectives.base import CardObjective, for_lists
from rulegen.learning.objectives.checklist import Checklist
from rulegen.learning.objectives.number import Number
from rulegen.learning.preparation import Job
from rulegen.learning.preparation.codes import as_read_by
from rulegen.learning.preparation.keeping import inputs_of, limits_after
from rulegen.learning.preparation.pooling import with_pools
from rulegen.learning.preparation.privacy import fewest_cases, without_unique_classes
from rulegen.learning.sums.cards.learner import learn_card
from rulegen.learning.sums.cards.scaling import Scaling
from rulegen.learning.sums.formulas import learn_formula
from rulegen.learning.threads import in_parallel, in_processes
from rulegen.learning.trees.classical import TreeLearner, leaf_rules, require_first
from rulegen.learning.trees.tree import Tree
from rulegen.model import Origin, Rulebase, names_read
from rulegen.model.fits import with_learned_fits
from rulegen.tables.guards import fingerprint

THREADS_PAY = 15_000  # rows
MANY_CLASSES = 100  # with more, each fit takes too much memory for several to run at once


@dataclass(frozen=True)
class Fitted:
    """A rulebase whose evidence is still to be counted, and where it came from."""

    rulebase: Rulebase
    tree: Tree | None  # the only one, or the first of many
    paths: int  # those that became rules
    path_conditions: int  # before any were dropped
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    teacher: TeacherPredictions | None


def fit(job: Job, rows: Array | None = None) -> Fitted:
    """Learn from the `rows` of a mask, or from all."""
    return _fitted(job, rows, *_learned_from(job, rows))


def fits(job: Job, parts: Sequence[Array | None], purpose: str) -> list[Fitted]:
    """A fit to each of the `parts`, side by side. The user is told the `purpose`, and how many are done."""
    done = count()

    def tell() -> None:
        job.options.progress(f"{purpose}: {next(done)} of {len(parts)} done")

    def learned(rows: Array | None) -> tuple[Learned, Tree | None]:
        found, tree = _learned_from(job, rows)
        return (found, tree) if rows is None else (replace(found, teacher=None), None)  # which are large

    tell()
    results = in_processes(learned, parts, tell, worth_it=len(job.objective.classes) <= MANY_CLASSES)
    return [_fitted(job, rows, *result) for rows, result in zip(parts, results, strict=True)]


def _learned_from(job: Job, rows: Array | None) -> tuple[Learned, Tree | None]:
    seen = job.data if rows is None else job.data.at(rows)
    open_rows = job.open_rows if rows is None else job.open_rows[rows]
    data = seen if job.form == "checklist" else _left_to_learn(seen, open_rows)  # whose aim is for all the rows
    data, notes = with_pools(data, job.objective)
    learned, tree = _learned(job, data, rows)
    return replace(learned, notes=(*notes, *learned.notes)), tree


def _fitted(job: Job, rows: Array | None, learned: Learned, tree: Tree | None) -> Fitted:
    if rows is None:
        require_first(tree, job.options)
    columns = job.data.columns if rows is None else job.data.at(rows).columns
    rulebase = assembled(job, columns, learned)
    if not (job.open_rows if rows is None else job.open_rows[rows]).all():
        rulebase = assembled(job, columns, _with_cut_for_all(job, learned, rulebase, rows))
    return Fitted(
        rulebase, tree, learned.paths, learned.path_conditions, learned.notes, learned.cautions, learned.teacher
    )


def _with_cut_for_all(job: Job, learned: Learned, rulebase: Rulebase, rows: Array | None) -> Learned:
    """The learned rules with any cut placed among all the rows, including those that kept rules decide."""
    rows = np.ones(len(job.frame), bool) if rows is None else rows
    if not (cut := job.objective.list_cut(job.data.at(rows), job.predictions(rulebase, rows).guess)):
        return learned
    return replace(learned, rules=(*(rule for rule in learned.rules if rule.output != job.target), *cut))


def _left_to_learn(data: Dataset, open_rows: Array) -> Dataset:
    """The rows that no kept rule decides. If there are none, only the `otherwise` is learned."""
    if not open_rows.any():
        return replace(data, columns=[])
    left = data if open_rows.all() else data.at(open_rows)
    return left.weighted(left.weight)


def _learned(job: Job, data: Dataset, rows: Array | None) -> tuple[Learned, Tree | None]:
    """A card keeps to `max_inputs` as it searches. Any other form is learned again, from the inputs that led it."""
    if job.options.scaling and (job.form != "sum" or data.follow_up is not None or job.kept_totals is not None):
        raise OptionError("--scaling is for a new point score of a plain risk. Leave out --form, --time and --keep.")
    learned, tree = (_learned_sum(job, data, rows), None) if job.form == "sum" else _learned_list(job, data, rows)
    names = {column.name for column in data.columns} - set(inputs_of(job.kept))
    used = [name for name in names_read(*learned.rules) if name in names]
    if len(used) <= (most := limits_after(job.kept, job.options).inputs if job.options.max_inputs else inf):
        return learned, tree
    left_out = names - set(used[: int(most)])
    return _learned(job, replace(data, columns=[each for each in data.columns if each.name not in left_out]), rows)


def _learned_sum(job: Job, data: Dataset, rows: Array | None) -> Learned:
    kept = job.kept_totals if rows is None or job.kept_totals is None else job.kept_totals[rows]
    limits = limits_after(job.kept, job.options)
    limits = replace(limits, min_cases=max(limits.min_cases, job.options.min_leaf or 0))
    if isinstance(job.objective, CardObjective):
        scaling = Scaling(*job.options.scaling) if job.options.scaling else None
        return learn_card(data, job.objective, limits, kept, scaling)
    assert isinstance(job.objective, Number)
    return learn_formula(data, job.objective, limits, kept)


def _learned_list(job: Job, data: Dataset, rows: Array | None) -> tuple[Learned, Tree | None]:
    objective = for_lists(job.objective)
    data = objective.with_exposure(data)
    options = job.options
    given = job.given_trees
    limits = limits_after(job.kept, options)
    if options.selects and not limits.min_cases:
        limits = replace(limits, min_cases=objective.usual_support(data))
    if isinstance(objective, Checklist):
        flagged = ~(job.open_rows if rows is None else job.open_rows[rows])
        return written_list(learn_checklist(data, objective, options, limits, flagged), data, objective), None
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
    """Whether the rows differ in their outcomes or, if all had the event, could differ in its time."""
    return bool(np.ptp(data.outcome) or (data.follow_up is not None and data.outcome.any()))


def evidenced(rulebase: Rulebase, job: Job) -> Rulebase:
    """The rulebase with each rule's evidence, each input's spread, and a fingerprint of the table."""
    rulebase = without_unique_classes(rulebase, job.data, job.objective, job.kept)
    rulebase = with_learned_fits(rulebase, job.kept, len(job.frame))
    columns = (*(each.name for each in rulebase.inputs if each.name in job.frame.columns), job.target)
    weights = job.data.weight if np.ptp(job.data.weight) or job.options.weight else None
    tasks: list[Callable[[], Any]] = [
        partial(with_evidence_and_seen, rulebase, job.frame, weights, job.group),
        partial(fingerprint, as_read_by(rulebase, job.table.frame), columns),
    ]
    counted, digest = in_parallel(call, tasks, worth_it=len(job.frame) > THREADS_PAY)
    return replace(cast(Rulebase, counted), origin=Origin(len(job.frame), columns, digest, job.options.weight))
