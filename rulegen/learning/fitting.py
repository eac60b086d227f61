"""One fit of a job's rows, by whichever method its settings name."""

from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.learning.assembly import assembled
from rulegen.learning.classical import Grower, require_first, rules_from, style_for
from rulegen.learning.columns import Draft
from rulegen.learning.keeping import size_of
from rulegen.learning.kernels import Array
from rulegen.learning.preparation import Job
from rulegen.learning.selection import Room
from rulegen.learning.tree import Tree
from rulegen.learning.tuned import Given, select_rules
from rulegen.model import Rulebase

MOST_LEAVES = 20_000


@dataclass(frozen=True)
class Fit:
    """The rulebase, whose evidence is still to be counted; its learned rules as drafts; and the (first) tree."""

    rulebase: Rulebase
    drafts: list[Draft]
    tree: Tree | None = None


def fit(job: Job, rows: Array | None = None, given: Given | None = None) -> Fit:
    """Learn from the `rows` of a mask, or from all. With `given` trees, only their paths become rules."""
    settings, seen = job.settings, job.problem if rows is None else job.problem.at(rows)
    open_rows = job.open_rows if rows is None else job.open_rows[rows]
    problem = seen if open_rows.all() or not open_rows.any() else seen.at(open_rows)
    problem, tree = replace(problem, weight=problem.weight / problem.weight.mean()), None
    if not (open_rows.any() and problem.columns and np.ptp(problem.truth)):
        drafts = [Draft((), problem.best_value())]
    elif settings.selects:
        kept_rules, kept_conditions = size_of(job.kept, job.target)
        room = Room((settings.max_rules or np.inf) - kept_rules, (settings.max_conditions or np.inf) - kept_conditions)
        drafts, tree = select_rules(problem, style_for(problem, settings), room, given)
    else:
        grower = Grower(problem, settings)
        tree = given(problem, grower.grid)[0] if given else grower.pruned_tree()
        if len(tree.leaves) > MOST_LEAVES:
            raise OptionError(
                f"the tree has {len(tree.leaves):,} leaves, and the limit is {MOST_LEAVES:,} rules. "
                "Limit it with --min-leaf or --max-depth, or use the default learner."
            )
        drafts = rules_from(tree, problem, settings.simplify or "none")
    if rows is None:
        require_first(tree, settings)
    return Fit(assembled(job, seen, drafts), drafts, tree)
