"""The search for lists, held to rules that flag, and run at the price that meets the aim."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from rulegen.learning.checklists.aims import Aim
from rulegen.learning.checklists.thresholds import Finished, Finisher
from rulegen.learning.checklists.tuning import (
    FIRST_PENALTY,
    HEAD_ROOMS,
    LEAD_IN,
    LEAVES,
    MOST_TESTS,
    PATH_DEPTH,
    PRICE_STEP,
    PRICES,
    ROUNDS,
)
from rulegen.learning.data.binning import BinnedColumns
from rulegen.learning.data.conditions import Draft
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Limits
from rulegen.learning.data.sampling import strata_of, stratified_rows
from rulegen.learning.kernels import BINS, TINY, Array
from rulegen.learning.lists.candidates import boosted
from rulegen.learning.lists.constraints import Constraints
from rulegen.learning.lists.learner import draft_of, searched_columns, searched_rows
from rulegen.learning.lists.rule_list import ListedRule, RuleList
from rulegen.learning.lists.search import Search
from rulegen.learning.lists.state import binned_rows
from rulegen.learning.objectives.checklist import CLEARED, FLAGGED, Checklist
from rulegen.learning.objectives.curves import logistic, logit
from rulegen.learning.objectives.losses import LogLoss
from rulegen.learning.objectives.newton import independent
from rulegen.learning.objectives.row_losses import ClassLosses, NodeSums
from rulegen.learning.options import Options
from rulegen.learning.teachers.ensemble import teach
from rulegen.learning.trees.methods import tree_settings


def learn_checklist(data: Dataset, objective: Checklist, options: Options, limits: Limits, kept: Array) -> list[Draft]:
    """The rules to add to an expert's, which flag the `kept` rows. Those that catch most come first."""
    cut = objective.cut
    if not np.ptp(data.outcome):
        return [Draft((), float(data.outcome[0]))]
    if not data.columns:
        return [Draft((), float(cut.flags_all(objective.best_constant(data))))]
    rows, chances = stratified_rows(strata_of(data, is_discrete=True), searched_rows(data, objective))
    sample = independent(LogLoss(), data.at(rows).weighted(data.weight[rows] / chances))
    binned = searched_columns(sample, objective, options)
    teaching = teach(sample, binned, LogLoss())
    amounts = sample.weight * np.array([np.ones(len(sample)), teaching.soft.outcome, sample.outcome])
    aim = Aim(cut, amounts, objective.list_penalty(sample, objective.losses(sample, logistic(teaching.held_out))))
    constraints = Constraints(replace(limits, depth=MOST_TESTS), binned, len(sample) / len(data))
    finisher = Finisher(sample.columns, binned, aim, kept[rows], constraints.min_rows)

    best = finisher.finished([])
    if teaching.beats_chance:
        search = PricedSearch(teaching.soft, binned, objective, options, constraints, kept[rows])
        for head_room in HEAD_ROOMS:
            best = max(best, *_finished_by_price(search, finisher, aim, head_room), key=lambda each: each.worth)
    if cut.flags_all(aim.rate) and (best.worth <= TINY or cut.precision):
        return [Draft((), FLAGGED)]
    drafts = sorted(best.drafts, key=lambda draft: -aim.amounts[2] @ finisher.flagged([draft]))
    drafts = [each for each in drafts if _flagged_rows(each, data) >= limits.min_cases]  # a sample may have misled
    return [*drafts, Draft((), CLEARED)]


def _flagged_rows(draft: Draft, data: Dataset) -> int:
    return int(np.logical_and.reduce([test.passes(data.columns) for test in draft.tests]).sum())


def _finished_by_price(search: "PricedSearch", finisher: Finisher, aim: Aim, head_room: float) -> Iterator[Finished]:
    """A checklist for each price tried: first the teacher's own, and then others that close in on the aim."""
    log_odds = logit(aim.ideal[0])
    entries: list[ListedRule] = []
    for higher in np.linspace(max(log_odds, logit(aim.rate)) + head_room, log_odds, LEAD_IN, endpoint=False):
        entries = search.run(higher, aim.penalty, entries) or entries
    step = PRICE_STEP / 2
    directions = set()
    for _ in range(PRICES):
        found = search.run(log_odds, aim.penalty, entries)
        drafts = [draft_of(entry, search.binned) for entry in found]
        yield finisher.finished(drafts)
        is_too_cheap = not found and log_odds < logit(aim.rate)  # to flag everyone, which no rule can
        direction = 1 if is_too_cheap else -int(np.sign(aim.room(aim.amounts @ finisher.flagged(drafts))))
        directions.add(direction)
        step *= 2 if len(directions) == 1 else 0.5
        log_odds += direction * step
        entries = found or entries


class FlagLosses(ClassLosses):
    """Every rule flags, and the `otherwise` clears."""

    def best_values(self, deciding: Array, values: Array) -> Array:
        return values

    def node_values(self, tallies: Array, sums: NodeSums) -> Array:
        return np.full(len(tallies), FLAGGED)


class PricedSearch:
    """Flagging a row gains its soft label less the price. A `kept` row is flagged already."""

    def __init__(
        self,
        soft: Dataset,
        binned: BinnedColumns,
        objective: Checklist,
        options: Options,
        constraints: Constraints,
        kept: Array,
    ) -> None:
        self.soft = soft = replace(soft, weight=soft.weight * ~kept)
        self.binned = binned
        self.constraints = constraints
        self.rows = binned_rows(binned, binned.bins, FlagLosses(np.zeros((2, len(soft)))))
        settings = tree_settings(binned, objective, options)
        settings = settings._replace(max_depth=min(settings.max_depth, PATH_DEPTH))
        self.trees = boosted(binned, binned.bins, objective.tree_targets(soft), settings, LEAVES)
        self.tree_numbers = count()

    def run(self, log_odds: float, penalty_share: float, entries: list[ListedRule]) -> list[ListedRule]:
        """The best rules at the price with these log odds, starting from the `entries` of another."""
        gains = self.soft.weight * (self.soft.outcome - logistic(np.array(log_odds)))
        losses = FlagLosses(np.array([gains.clip(0), (-gains).clip(0)]))
        at_stake = float(losses.table.sum(axis=1).min())
        if at_stake < TINY:
            return []
        penalty = penalty_share * at_stake
        rows = self.rows._replace(losses=losses.table)
        search = Search(rows, losses, self.constraints, self.trees, lambda _rules: penalty)
        search.tree_numbers = self.tree_numbers  # so that each price sees new trees
        otherwise = ListedRule(np.zeros((0, BINS), np.int32), CLEARED, 0.0, rows.everyone)
        built = search.built(RuleList(rows, [*entries, otherwise]), penalty if entries else FIRST_PENALTY * at_stake)
        return search.improved(built, ROUNDS).rules
