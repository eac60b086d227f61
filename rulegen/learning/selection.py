"""The search for the ordered list of tree paths that minimises loss + price × conditions."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from rulegen.learning.desk import lay_path, new_desk
from rulegen.learning.kernels import TINY, Array
from rulegen.learning.problem import CLASSES, draws
from rulegen.learning.refitting import NOBODY, appraise, refit
from rulegen.learning.rule_list import Entry, RuleList
from rulegen.learning.standing import Ground
from rulegen.learning.threads import in_parallel
from rulegen.learning.tree import Tree

WORTHWHILE = 1e-6  # a smaller profit is rounding
REFIT_PASSES = 3
FALL = 3  # the asking price falls by this factor at each step of building a list
NEAR_ENOUGH = 0.8  # an offer is taken at once if its profit is this share of the next one's, or more
MOST_KNOCKED_OUT = 5
PATIENCE = 4  # rounds that gain less than one condition's price, before the search ends
SHORT_LIST = 100  # in a longer one, changes that gain nothing take too much time


# Given its number, and the loss that each row could still be spared, a tree that attends to that loss.
TreeSource = Callable[[int, Array], Tree]


class Offer(NamedTuple):
    loss: float  # its profit, negated so that the best sorts first
    number: int
    node: int
    value: float
    tree: Tree


class Move(NamedTuple):
    profit: float
    without: int
    position: int
    entry: Entry
    rival: int


@dataclass(frozen=True)
class Room:
    rules: float = np.inf
    conditions: float = np.inf

    def allows(self, rules: RuleList, move: Move) -> bool:
        if self.rules == self.conditions == np.inf:
            return True
        counts = [len(entry.tests) for place, entry in enumerate(rules.rules) if place != move.without]
        return len(counts) < self.rules and sum(counts) + len(move.entry.tests) <= self.conditions


class Search:
    def __init__(self, ground: Ground, room: Room, source: TreeSource) -> None:
        self.ground, self.room, self.source = ground, room, source
        self.least_loss = ground.losses.min(axis=0) if ground.power == CLASSES else 0.0
        self.desk, self.tree_numbers = new_desk(self.ground, 1), count()
        self.crowded_at = 0.0  # the highest price at which a rule that would pay has found no room

    def run(self, price_for: Callable[[RuleList], float], rounds: int, rebuilds: int = 1) -> RuleList:
        """Build a list; then, each round, knock a few rules out and let new trees fill the gap."""
        empty, draw = RuleList.empty(self.ground), draws()
        best = self.built(empty, empty.loss / 32, price_for)
        for _ in range(rebuilds):
            best = self.rebuilt(best, empty.loss / 32 / FALL, price_for)
        rules, idle = best, 0
        for _ in range(rounds):
            price = price_for(best)
            # A lower price lets in rules that pay only together. Where room is short, a higher one rations it.
            asking = price * (FALL * max(self.crowded_at / price, 1) if self.crowded_at else 1 / 2) ** draw.random()
            trial = self.polished(self.offered(self.shaken(rules, draw), asking), max(asking, price))
            if trial.cost(price) < rules.cost(price) + price / 2:  # a slightly worse list may lead to a better one
                rules = trial
            gain = best.cost(price) - rules.cost(price)
            best, idle = rules if gain > 0 else best, 0 if gain > price else idle + 1
            if idle == PATIENCE and not self.crowded_at:
                break
        return best

    def built(self, rules: RuleList, asking: float, price_for: Callable[[RuleList], float]) -> RuleList:
        """Add to a list at falling prices, so that the best rules are chosen first."""
        while True:
            asking = max(asking, price_for(rules))
            rules = self.polished(self.offered(rules, asking), asking)
            if asking <= 1.3 * price_for(rules):
                return rules
            asking /= FALL

    def rebuilt(self, best: RuleList, asking: float, price_for: Callable[[RuleList], float]) -> RuleList:
        """Rules for the class that is left over only hold cases back. Taken early, they force many patches."""
        for leftover in best.leftovers() if len(best.rules) <= SHORT_LIST else ():
            if any(entry.value == leftover for entry in best.rules):
                fresh, price = self.built(best.falling_back_on(leftover), asking, price_for), price_for(best)
                if fresh.cost(price) < best.cost(price):
                    return fresh
        return best

    def shaken(self, rules: RuleList, draw: np.random.Generator) -> RuleList:
        gone = draw.choice(len(rules.entries), 1 + draw.integers(MOST_KNOCKED_OUT))
        kept = [entry for place, entry in enumerate(rules.rules) if place not in gone]
        return RuleList(self.ground, [*kept, rules.entries[-1]])

    def offered(self, rules: RuleList, price: float) -> RuleList:
        """Add each path of two new trees that pays, best first. A path is judged again only when its turn comes."""
        numbers, large = list(islice(self.tree_numbers, 2)), len(self.ground.everyone) > 40
        queue = sorted(chain(*in_parallel(lambda number: self._offers(rules, number, price), numbers, large)))
        while queue:
            offer = heapq.heappop(queue)
            move = self._best_use(rules, offer, price)
            if move and queue and move.profit < -NEAR_ENOUGH * queue[0].loss:
                heapq.heappush(queue, offer._replace(loss=-move.profit))
            elif move:
                rules = rules.edited(move.without, move.position, move.entry)
        return rules

    def polished(self, rules: RuleList, price: float, passes: int = 2) -> RuleList:
        """Walk the list from the bottom, refitting, moving or deleting each rule."""
        for _ in range(passes):
            before, rules, short = rules.cost(price), rules.revalued(), len(rules.entries) <= SHORT_LIST
            for place in reversed(range(len(rules.rules))):
                entry = rules.entries[place]
                self.desk.tests[: len(entry.tests)] = entry.tests
                move = self._refitted(rules, len(entry.tests), entry.value, entry.source, place, price)
                if -rules.worth(place, price) >= max(move.profit, 0):
                    rules = rules.edited(place)
                elif move.profit > WORTHWHILE or (move.profit > -WORTHWHILE and short and _differs(move, entry)):
                    rules = rules.edited(place, move.position, move.entry)
            if rules.cost(price) > before - WORTHWHILE:
                break
        return rules

    def _offers(self, rules: RuleList, number: int, price: float) -> list[Offer]:
        """The paths of a new tree, to inner nodes as well as to leaves, that would pay as things stand."""
        avoidable = rules.standing.loss - self.least_loss
        tree = self.source(number, avoidable)
        if self.ground.power == CLASSES:
            values = tree.nodes.tally[:, 1:].argmax(axis=1).astype(float)
        else:
            outcome, weight = self.ground.losses
            values = tree.sums(outcome * weight) / tree.sums(weight).clip(TINY)
        profits, desk = np.zeros(len(values)), new_desk(self.ground, len(rules.entries))
        appraise(tree.nodes, tree.rows, values, price, self.ground, rules.standing, desk, profits)
        paying = np.flatnonzero(profits > WORTHWHILE).tolist()
        return [Offer(-float(profits[node]), number, node, float(values[node]), tree) for node in paying]

    def _best_use(self, rules: RuleList, offer: Offer, price: float) -> Move | None:
        """A path as a new rule, or in place of its rival: whichever has room and pays more."""

        def use(without: int) -> Move:
            length = lay_path(offer.node, offer.tree.nodes, self.ground, self.desk)
            return self._refitted(rules, length, offer.value, (offer.tree, offer.node), without, price)

        moves = [use(NOBODY)]
        if moves[0].rival != NOBODY:
            moves.append(use(moves[0].rival))
        for move in sorted(moves, key=lambda move: -move.profit):
            if move.profit > WORTHWHILE:
                if self.room.allows(rules, move):
                    return move
                self.crowded_at = max(self.crowded_at, price)
        return None

    def _refitted(
        self, rules: RuleList, length: int, value: float, source: tuple[Tree, int] | None, without: int, price: float
    ) -> Move:
        if len(rules.entries) > self.desk.by_rule.shape[1]:
            self.desk = self.desk._replace(by_rule=np.empty((2, 2 * len(rules.entries))))
        desk, standing = self.desk, rules.standing
        gain, size, length, position, rival = refit(
            length, value, without, price, REFIT_PASSES, self.ground, standing, desk
        )
        entry = Entry(desk.tests[:length].copy(), value, size, desk.cover.copy(), source)
        return Move(gain - price * size - rules.worth(without, price), without, position, entry, rival)


def _differs(move: Move, entry: Entry) -> bool:
    """A change that costs nothing is taken too: later rules and central thresholds leave more room to simplify."""
    return move.position - move.without not in (0, 1) or move.entry.cover.tobytes() != entry.cover.tobytes()
