"""The kernels of the search for a list, beside naive versions."""

from itertools import combinations

import numpy as np
import pytest

from rulegen.engine.table.rows import pack, unpack
from rulegen.learning.data.conditions import Cut, Draft, Subset, deciding_rules
from rulegen.learning.data.learned import Limits
from rulegen.learning.lists.buffer import RuleBuffer, decoded, lay_path
from rulegen.learning.lists.constraints import Constraints
from rulegen.learning.lists.refitting import NO_RULE, refit
from rulegen.learning.lists.rule_list import ListedRule, RuleList
from rulegen.learning.lists.search import Search
from rulegen.learning.lists.state import binned_rows
from rulegen.learning.objectives.row_losses import Deviances
from rulegen.learning.objectives.targets import ENTROPY
from rulegen.learning.teachers.forest import labels_of
from rulegen.learning.trees.arrays import TreeSettings
from rulegen.learning.trees.tree import grow_tree
from tests.learning.helpers import CLASSES, MEDIAN, NUMBER, RISK, SURVIVAL, small_dataset

OBJECTIVES = pytest.mark.parametrize(
    "objective", [CLASSES, NUMBER, MEDIAN, RISK, SURVIVAL], ids=lambda each: type(each).__name__
)


class Searched:
    """A small table, one tree, and the list that the search makes of its paths."""

    def __init__(self, objective, seed=3, penalty=1.0):
        self.objective = objective
        penalty *= 0.2 if objective.task == "risk" else 1  # whose soft labels differ little
        self.data, self.binned, targets = small_dataset(seed, 333, objective)
        labels = labels_of(self.data, objective) if objective.classes else self.data.outcome[:, None]
        self.losses = objective.row_losses(self.data, labels, self.data.weight)
        self.rows = binned_rows(self.binned, self.binned.bins, self.losses)
        self.tree = grow_tree(self.binned, targets, TreeSettings(objective.criterion(ENTROPY), max_depth=8))
        constraints = Constraints(Limits(), self.binned)
        self.rules = Search(self.rows, self.losses, constraints, lambda *_: self.tree, lambda _: penalty).run(rounds=3)
        self.drafts = [Draft(self.tests(entry.tests), entry.value) for entry in self.rules.entries]
        self.buffer = RuleBuffer.empty(self.rows, len(self.drafts))
        self.nodes = np.flatnonzero(self.tree.on_a_path)[1:].tolist()

    def tests(self, encoded):
        return tuple(decoded(test, self.binned) for test in encoded)

    def cover(self, tests):
        return np.logical_and.reduce([test.passes(self.data.columns) for test in tests])

    def loss(self, drafts):
        values = np.array([draft.value for draft in drafts])
        predicted = values[deciding_rules(drafts, self.data.columns, len(self.data))]
        return self.objective.losses(self.data, predicted).sum()

    def gain(self, draft, position, without=NO_RULE):
        above = [each for place, each in enumerate(self.drafts) if place < position and place != without]
        below = [each for place, each in enumerate(self.drafts) if place >= position and place != without]
        return self.loss([*above, *below]) - self.loss([*above, draft, *below])

    def refitted(self, node, without=NO_RULE, penalty=0.0, passes=3):
        value = float(self.losses.node_values(self.tree.nodes.tally, self.tree.sums)[node])
        count = lay_path(node, self.tree.nodes, self.rows, self.buffer)
        gain, _, count, position, _ = refit(
            count, value, without, penalty, passes, self.rows, self.rules.state, self.buffer
        )
        return Draft(self.tests(self.buffer.tests[:count]), value), gain, position


@OBJECTIVES
def test_a_searched_list_loses_what_running_it_loses(objective):
    found = Searched(objective)
    least = found.losses.table[2].sum() if isinstance(found.losses, Deviances) else 0
    assert len(found.drafts) > 2
    assert found.rules.loss == pytest.approx(found.loss(found.drafts) - least)
    for place in range(len(found.drafts) - 1):
        without = found.drafts[:place] + found.drafts[place + 1 :]
        assert found.rules.state.savings[place] == pytest.approx(found.loss(without) - found.loss(found.drafts))


@pytest.mark.parametrize("seed", range(3))
def test_a_laid_path_has_one_test_a_side_and_covers_the_rows_of_its_node(seed):
    found = Searched(CLASSES, seed)
    merged = 0
    for node in found.nodes:
        count = lay_path(node, found.tree.nodes, found.rows, found.buffer)
        laid = found.tests(found.buffer.tests[:count])
        assert [test.side for test in laid] == [test.side for test in found.tree.path(node)]
        assert np.flatnonzero(found.cover(laid)).tolist() == sorted(found.tree.rows_at(node))
        merged += count < found.tree.nodes.depth[node]
    assert merged > 10


@OBJECTIVES
@pytest.mark.parametrize("without", [NO_RULE, 1])
def test_a_refitted_rule_gains_what_it_says_and_stands_in_its_best_position(objective, without):
    found = Searched(objective, penalty=3.0)
    assert len(found.drafts) > 2
    for node in found.nodes[::4]:
        draft, gain, position = found.refitted(node, without, penalty=0.5)
        by_position = [found.gain(draft, place, without) for place in range(len(found.drafts))]
        assert gain == pytest.approx(by_position[position], abs=1e-7) == pytest.approx(max(by_position), abs=1e-7)
        assert (unpack(found.buffer.cover.view(np.uint64), len(found.data)) == found.cover(draft.tests)).all()


@OBJECTIVES
def test_a_test_moves_to_the_best_of_all_its_places(objective):
    found = Searched(objective, penalty=8.0)
    kinds = set()
    for first in range(3):
        settings = TreeSettings(objective.criterion(ENTROPY), first=first)
        found.tree = grow_tree(found.binned, objective.tree_targets(found.data), settings)
        for node in found.tree.children(0):
            laid, _, position = found.refitted(node, passes=0)
            moved, _, _ = found.refitted(node, passes=1)
            gains = [found.gain(Draft((test,), laid.value), position) for test in places(*laid.tests, found.data)]
            assert found.gain(moved, position) == pytest.approx(max(gains), abs=1e-7)
            kinds.add(type(laid.tests[0]))
    assert kinds == {Cut, Subset}


def places(test, data):
    """Every test that one may move to. A set keeps at least one of its categories, and never takes them all."""
    column = data.columns[test.column]
    seen = np.unique(column.values[~np.isnan(column.values)])
    if isinstance(test, Cut):
        return [Cut(test.column, test.above, threshold) for threshold in seen[:-1]]
    sets = (frozenset(each) for size in range(1, len(seen)) for each in combinations(range(len(seen)), size))
    return [Subset(test.column, each) for each in sets if each & test.listed]


def test_a_test_that_does_not_earn_its_penalty_is_dropped():
    found = Searched(CLASSES, penalty=8.0)
    deep = [node for node in found.nodes if len(found.tree.path(node)) > 2]
    assert deep
    assert {len(found.refitted(node, penalty=1e6)[0].tests) for node in deep} == {1}
    assert max(len(found.refitted(node, penalty=0.0)[0].tests) for node in deep) > 2


def test_a_rule_goes_with_the_rule_that_shielded_it():
    searched = Searched(CLASSES)
    outcome = searched.data.outcome

    def rule(rows, value):
        return ListedRule(searched.rules.entries[0].tests, value, 1.0, pack(rows).view(np.int64))

    exact = rule(outcome == 2, 2.0)
    shield = rule(outcome == 0, 0.0)
    too_wide = rule(outcome <= 1, 1.0)
    rules = RuleList(searched.rows, [exact, shield, too_wide, searched.rules.entries[-1]])
    assert rules.falling_back_on(0.0, penalty=1.0).state.values.tolist() == [2.0, 0.0]
