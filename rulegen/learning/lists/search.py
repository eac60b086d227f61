"""The search for the ordered list of tree paths that minimises loss + penalty × conditions."""

import heapq
from collections.abc import Callable
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from rulegen.learning.data.sampling import random_stream
from rulegen.learning.kernels import Array
from rulegen.learning.lists.buffer import RuleBuffer, lay_path
from rulegen.learning.lists.constraints import Constraints
from rulegen.learning.lists.refitting import NO_RULE, appraise_paths, is_promising, refit
from rulegen.learning.lists.rule_list import ListedRule, RuleList, TreePath
from rulegen.learning.lists.state import BinnedRows
from rulegen.learning.objectives.row_losses import RowLosses
from rulegen.learning.threads import in_parallel
from rulegen.learning.trees.tree import Tree
from rulegen.learning.tuning import (
    BUILT,
    FALL,
    FIRST_PENALTY,
    MOST_KNOCKED_OUT,
    NEAR_ENOUGH,
    POLISH_PASSES,
    REFIT_PASSES,
    SHORT_LIST,
    THOROUGH,
    TOLERANCE,
    TREES_A_ROUND,
    Effort,
)

WORTHWHILE = 1e-6  # a smaller profit is rounding
THREADS_PAY = 40  # words of rows

# Given its number, and the loss that each row could still be spared, a tree that attends to that loss.
TreeSource = Callable[[int, Array], Tree]
# The penalty for a condition. It may depend on the noise that the best list so far leaves.
PenaltyFor = Callable[[RuleList], float]


class OfferedPath(NamedTuple):
    """A path on offer. The best sorts first."""

    negative_profit: float
    tree_number: int
    node: int
    value: float
    tree: Tree


class Move(NamedTuple):
    """Putting a refitted rule into the list, perhaps in place of another."""

    profit: float
    without: int
    position: int
    entry: ListedRule
    rival: int


class Search:
    """`run` builds a list, builds it again round another `otherwise`, and then improves it by local search."""

    def __init__(
        self,
        rows: BinnedRows,
        losses: RowLosses,
        constraints: Constraints,
        trees: TreeSource,
        penalty_for: PenaltyFor,
        effort: Effort = THOROUGH,
    ) -> None:
        self.rows = rows
        self.losses = losses
        self.constraints = constraints
        self.trees = trees
        self.penalty_for = penalty_for
        self.effort = effort
        self.least_loss = losses.least()
        self.buffer = RuleBuffer.empty(rows, 1)
        self.tree_numbers = count()
        self.crowded_at = 0.0  # the highest penalty at which a rule that would pay has found no room

    def run(self, rounds: int, rebuilds: int = 1) -> RuleList:
        empty = RuleList.empty(self.rows, self.losses)
        first_penalty = empty.loss / FIRST_PENALTY
        best = self.built(empty, first_penalty)
        for _ in range(rebuilds):
            best = self.rebuilt(best, first_penalty / FALL)
        return self.improved(best, rounds)

    def built(self, rules: RuleList, penalty: float) -> RuleList:
        """Add to a list at falling penalties, so that the best rules are chosen first."""
        while True:
            penalty = max(penalty, self.penalty_for(rules))
            rules = self.polished(self.extended(rules, penalty), penalty)
            if penalty <= BUILT * self.penalty_for(rules):
                return rules
            penalty /= FALL

    def rebuilt(self, best: RuleList, first_penalty: float) -> RuleList:
        """Rules for the class that is left over only hold cases back. Taken early, they force many patches."""
        if len(best.rules) > SHORT_LIST:
            return best
        penalty = self.penalty_for(best)
        for default in self.losses.likely_defaults(best.state.deciding, best.state.values):
            if any(entry.value == default for entry in best.rules):
                fresh = self.built(best.falling_back_on(default, penalty), first_penalty)
                if fresh.cost(penalty) < best.cost(penalty):
                    return fresh
        return best

    def improved(self, best: RuleList, rounds: int) -> RuleList:
        """Iterated local search: each round knocks a few rules out, and lets new trees fill the gap."""
        random = random_stream()
        current = best
        idle_rounds = 0
        for _ in range(rounds):
            penalty = self.penalty_for(best)
            # A lower penalty lets in rules that pay only together. Where room is short, a higher one rations it.
            furthest = FALL * max(self.crowded_at / penalty, 1) if self.crowded_at else self.effort.lowest_trial
            trial_penalty = penalty * furthest ** random.random()
            trial = self.extended(self.knocked_out(current, random), trial_penalty)
            trial = self.polished(trial, max(trial_penalty, penalty))
            if trial.cost(penalty) < current.cost(penalty) + TOLERANCE * penalty:
                current = trial
            gain = best.cost(penalty) - current.cost(penalty)
            if gain > 0:
                best = current
            idle_rounds = 0 if gain > penalty else idle_rounds + 1
            if idle_rounds == self.effort.patience and not self.crowded_at:
                break
        return best

    def knocked_out(self, rules: RuleList, random: np.random.Generator) -> RuleList:
        gone = random.choice(len(rules.entries), 1 + random.integers(MOST_KNOCKED_OUT))
        kept = [entry for place, entry in enumerate(rules.rules) if place not in gone]
        return RuleList(self.rows, [*kept, rules.entries[-1]])

    def extended(self, rules: RuleList, penalty: float) -> RuleList:
        """Add each path of some new trees that pays, best first. A path is judged again only when its turn comes."""
        numbers = list(islice(self.tree_numbers, TREES_A_ROUND))
        large = len(self.rows.everyone) > THREADS_PAY
        queue = sorted(chain(*in_parallel(lambda number: self._candidates(rules, number, penalty), numbers, large)))
        while queue:
            candidate = heapq.heappop(queue)
            if self.effort.skips_overtaken and self._is_overtaken(rules, candidate, penalty):
                continue
            move = self._best_use(rules, candidate, penalty)
            if move and queue and move.profit < -NEAR_ENOUGH * queue[0].negative_profit:
                heapq.heappush(queue, candidate._replace(negative_profit=-move.profit))
            elif move:
                rules = self._after(rules, move)
        return rules

    def polished(self, rules: RuleList, penalty: float) -> RuleList:
        """Walk the list from the bottom, refitting, moving or deleting each rule."""
        for _ in range(POLISH_PASSES):
            cost_before = rules.cost(penalty)
            rules = self.revalued(rules)
            is_short = len(rules.entries) <= SHORT_LIST
            for place in reversed(range(len(rules.rules))):
                entry = rules.entries[place]
                self.buffer.tests[: len(entry.tests)] = entry.tests
                move = self._refitted(rules, len(entry.tests), entry.value, entry.source, place, penalty)
                if -rules.worth(place, penalty) >= max(move.profit, 0):
                    rules = rules.edited(place)
                elif move.profit > WORTHWHILE or (is_short and _is_free_change(move, entry)):
                    rules = self._after(rules, move)
            if rules.cost(penalty) > cost_before - WORTHWHILE:
                break
        return rules

    def revalued(self, rules: RuleList) -> RuleList:
        """With each rule concluding what is best for the rows that it decides."""
        values = self.losses.best_values(rules.state.deciding, rules.state.values)
        return rules.with_values(self.constraints.directed(rules, values))

    def _after(self, rules: RuleList, move: Move) -> RuleList:
        """The list after a move, unless the constraints forbid the result."""
        moved = rules.edited(move.without, move.position, move.entry)
        return moved if self.constraints.allow(moved) else rules

    def _candidates(self, rules: RuleList, number: int, penalty: float) -> list[OfferedPath]:
        """The paths of a new tree, to inner nodes as well as to leaves, that would pay as things stand."""
        tree = self.trees(number, rules.state.loss - self.least_loss)
        values = self.losses.node_values(tree.nodes.tally, tree.sums_of_all)  # a draw favours some outcomes
        profits = np.zeros(len(values))
        buffer = RuleBuffer.empty(self.rows, len(rules.entries))
        appraise_paths(tree.nodes, tree.rows, values, penalty, self.rows, rules.state, buffer, profits)
        tree = tree.without_outcomes()  # the rules keep it, to tell their paths
        paying = np.flatnonzero(profits > WORTHWHILE).tolist()
        return [OfferedPath(-float(profits[node]), number, node, float(values[node]), tree) for node in paying]

    def _is_overtaken(self, rules: RuleList, candidate: OfferedPath, penalty: float) -> bool:
        """Whether the rules that were taken since a path was offered have put its own rows right."""
        own_rows = candidate.tree.rows_at(candidate.node)
        losses = self.losses
        return not is_promising(own_rows, candidate.value, penalty, rules.state.loss, losses.table, losses.formula)

    def _best_use(self, rules: RuleList, candidate: OfferedPath, penalty: float) -> Move | None:
        """A path as a new rule, or in place of its rival: whichever has room and pays more."""
        source = TreePath(candidate.tree, candidate.node)

        def use(without: int) -> Move:
            length = lay_path(candidate.node, candidate.tree.nodes, self.rows, self.buffer)
            return self._refitted(rules, length, candidate.value, source, without, penalty)

        moves = [use(NO_RULE)]
        if moves[0].rival != NO_RULE:
            moves.append(use(moves[0].rival))
        for move in sorted(moves, key=lambda move: -move.profit):
            if move.profit > WORTHWHILE:
                if self.constraints.have_room(rules, move.without, move.entry):
                    return move
                self.crowded_at = max(self.crowded_at, penalty)
        return None

    def _refitted(
        self, rules: RuleList, length: int, value: float, source: TreePath | None, without: int, penalty: float
    ) -> Move:
        """The rule whose `length` tests are in the buffer, refitted."""
        if len(rules.entries) > len(self.buffer.gains_by_rule):
            self.buffer = RuleBuffer.empty(self.rows, 2 * len(rules.entries))._replace(tests=self.buffer.tests)
        buffer = self.buffer
        gain, size, length, position, rival = refit(
            length, value, without, penalty, REFIT_PASSES, self.rows, rules.state, buffer
        )
        entry = ListedRule(buffer.tests[:length].copy(), value, size, buffer.cover.copy(), source)
        return Move(gain - penalty * size - rules.worth(without, penalty), without, position, entry, rival)


def _is_free_change(move: Move, entry: ListedRule) -> bool:
    """A change that costs nothing is taken too: later rules and central thresholds leave more room to simplify."""
    if move.profit <= -WORTHWHILE:
        return False
    return move.position - move.without not in (0, 1) or move.entry.cover.tobytes() != entry.cover.tobytes()
