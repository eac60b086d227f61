"""The search for the ordered list of tree paths that minimises loss + price × conditions."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import BINS, Array
from rulegen.learning.problem import CLASSES
from rulegen.learning.refitting import MOST_TESTS, NOBODY, Desk, appraise, lay_path, refit
from rulegen.learning.rule_list import Entry, RuleList
from rulegen.learning.standing import Ground
from rulegen.learning.threads import in_parallel
from rulegen.learning.tree import Tree

WORTHWHILE = 1e-6
REFIT_PASSES = 3
FIRST_PRICE = 16  # times the real one: rules that pay even then are chosen first
PROMISE = 0.5
SHORT_LIST = 100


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
    """`next_tree` is given the loss that each row could still be spared, and grows a tree that attends to it."""

    def __init__(self, ground: Ground, room: Room, next_tree: Callable[[Array], Tree]) -> None:
        self.ground, self.room, self.next_tree = ground, room, next_tree
        self.least_loss = ground.losses.min(axis=0) if ground.power == CLASSES else 0.0
        self.desk = self._new_desk(1)
        self.crowded = False  # whether a rule that would pay has found no room

    def run(self, price: float, rounds: int) -> RuleList:
        """Build a list at falling prices; then, each round, knock a few rules out and let a new tree fill the gap."""
        draw, rules = np.random.default_rng(0), RuleList.empty(self.ground)
        asking = price * FIRST_PRICE if self.room == Room() else max(rules.loss / 8, price)
        binding = asking  # the lowest price at which all that paid had room
        while True:
            rules = self.polished(self.offered(rules, asking), asking)
            binding = binding if self.crowded else asking
            if asking <= price:
                break
            asking = max(asking / 2, price)
        best = rules
        for _ in range(rounds):
            asking = price / 2 * (2 * binding / price) ** draw.random() * (2 if self.crowded else 1)
            trial = self.polished(self.offered(self.shaken(rules, draw), asking), max(asking, price))
            if trial.cost(price) < rules.cost(price) + price / 2:
                rules = trial
            best = min(best, rules, key=lambda each: each.cost(price))
        return best

    def shaken(self, rules: RuleList, draw: np.random.Generator) -> RuleList:
        """Without a few of its rules; or, now and then, with another class as its `otherwise`."""
        if not rules.rules:
            return rules
        chosen = draw.integers(len(rules.rules), size=draw.integers(1, 4))
        if self.ground.power == CLASSES and draw.random() < 0.1:
            value = rules.entries[chosen[0]].value
            others = [entry for entry in rules.rules if entry.value != value]
            return RuleList(self.ground, [*others, rules.entries[-1]._replace(value=value)])
        return RuleList(self.ground, [entry for place, entry in enumerate(rules.entries) if place not in chosen])

    def offered(self, rules: RuleList, price: float) -> RuleList:
        """Add each path of a new tree that pays, best first. A path is judged again only when its turn comes."""
        avoidable = rules.standing.loss - self.least_loss
        tree = self.next_tree(avoidable)
        tally = tree.nodes.tally
        values = tally[:, 1:].argmax(axis=1).astype(float) if self.ground.power == CLASSES else self._means(tree)
        promising = (tree.sums(avoidable) >= PROMISE * price) & (tree.nodes.depth <= MOST_TESTS)
        nodes = np.flatnonzero(promising[1:]) + 1
        profits = self._appraised(rules, tree, nodes, values[nodes], price)
        queue = sorted(
            zip((-profits[profits > WORTHWHILE]).tolist(), nodes[profits > WORTHWHILE].tolist(), strict=True)
        )
        while queue:
            _, node = heapq.heappop(queue)
            move = self._best_use(rules, tree, node, values[node], price)
            if move and queue and move.profit < -0.8 * queue[0][0]:
                heapq.heappush(queue, (-move.profit, node))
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

    def _means(self, tree: Tree) -> Array:
        outcome, weight = self.ground.losses
        return tree.sums(outcome * weight) / tree.sums(weight).clip(1e-300)  # type: ignore[no-any-return]

    def _appraised(self, rules: RuleList, tree: Tree, nodes: Array, values: Array, price: float) -> Array:
        profits = np.empty(len(nodes))

        def appraise_part(part: slice) -> None:
            desk, lot = self._new_desk(len(rules.entries)), (nodes[part], values[part], tree.nodes)
            appraise(*lot, price, rules.sizes, self.ground, rules.standing, desk, profits[part])

        size = max(16, 2**21 // self.ground.bins.shape[1])
        parts = [slice(start, start + size) for start in range(0, len(nodes), size)]
        in_parallel(appraise_part, parts, worth_it=len(parts) > 1)
        return profits

    def _best_use(self, rules: RuleList, tree: Tree, node: int, value: float, price: float) -> Move | None:
        """A path as a new rule, or in place of its rival: whichever has room and pays more."""

        def use(without: int) -> Move:
            count = lay_path(node, tree.nodes, self.ground, self.desk)
            return self._refitted(rules, count, value, (tree, node), without, price)

        moves = [use(NOBODY)]
        if moves[0].rival != NOBODY:
            moves.append(use(moves[0].rival))
        for move in sorted(moves, key=lambda move: -move.profit):
            if move.profit > WORTHWHILE:
                if self.room.allows(rules, move):
                    return move
                self.crowded = True
        return None

    def _refitted(
        self, rules: RuleList, count: int, value: float, source: tuple[Tree, int] | None, without: int, price: float
    ) -> Move:
        if len(rules.entries) > self.desk.by_rule.shape[1]:
            self.desk = self.desk._replace(by_rule=np.empty((2, 2 * len(rules.entries))))
        desk, standing = self.desk, rules.standing
        gain, size, count, position, rival = refit(
            count, value, without, price, REFIT_PASSES, self.ground, standing, desk
        )
        entry = Entry(desk.tests[:count].copy(), value, size, desk.cover.copy(), source)
        return Move(gain - price * size - rules.worth(without, price), without, position, entry, rival)

    def _new_desk(self, rules: int) -> Desk:
        words, tests = len(self.ground.everyone), np.zeros((MOST_TESTS, BINS), np.int32)
        return Desk(
            tests, np.empty((MOST_TESTS, words), int), np.empty(words, int), np.empty((2, rules)), np.empty(BINS)
        )


def _differs(move: Move, entry: Entry) -> bool:
    """A change that costs nothing is taken too: later rules and central thresholds leave more room to simplify."""
    return move.position - move.without not in (0, 1) or move.entry.cover.tobytes() != entry.cover.tobytes()
