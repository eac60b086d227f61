"""The options that clinicians steer the learner with."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learning.data.folds import fold_numbers
from tests.benchmarks.harness import clinic_table
from tests.learning.helpers import accuracy, guesses, inputs, screening, size


def found(rulebase, table):
    return (guesses(rulebase, table.filter(state="ill")) == "ill").mean()


@pytest.mark.parametrize("most", [1, 2, 3, 5])
def test_size_limits_are_never_exceeded_and_are_put_to_use(most):
    table = clinic_table(1500, tests=5)
    by_rules, by_conditions = (
        rulegen.learn(table, target="risk", **{limit: most}) for limit in ("max_rules", "max_conditions")
    )
    assert min(most, 4) <= size(by_rules)[0] <= most
    assert most - 1 <= size(by_conditions)[1] <= most
    assert accuracy(by_conditions, table) > (table["risk"] == "low").mean()


def test_the_size_table_shows_what_each_limit_gives():
    table = clinic_table(600, tests=4)
    sizes = rulegen.study(table, "risk", sizes=True, folds=2).sizes
    assert [each.max_conditions for each in sizes[:3]] == [1, 2, 3]
    assert sizes[-1].scores.accuracy.value > sizes[0].scores.accuracy.value + 0.1
    assert (sizes[2].rules, sizes[2].conditions) == size(rulegen.learn(table, target="risk", max_conditions=3))


@pytest.mark.parametrize(
    "options",
    [
        {"balance": True},
        {"error_cost": "ill=10"},
        {"error_cost": {("ill", "well"): 10}},
        {"balance": True, "method": "cart"},
    ],
)
def test_costs_find_more_of_a_rare_class(options):
    table, fresh = screening(), screening(seed=1)
    assert (
        found(rulegen.learn(table, target="state", task="classification", **options), fresh)
        > found(rulegen.learn(table, target="state", task="classification"), fresh) + 0.15
    )


def test_weights_change_the_rules_but_not_the_counts():
    table = screening().with_columns(w=pl.when(state="ill").then(10).otherwise(1))
    rulebase = rulegen.learn(table, target="state", weight="w")
    assert found(rulebase, screening(seed=1)) > 0.75
    assert "w" not in inputs(rulebase)
    assert sum(rule.evidence.decides.cases for rule in rulebase.rules) == len(table)


def test_a_sensitivity_is_reached_on_held_out_cases():
    study = rulegen.study(screening(2500, ill_from=1), "state", task="classification", sensitivity="ill=0.95", folds=3)
    ill = study.held_out.scores.classes[0]
    assert ill.sensitivity.value >= 0.95
    assert ill.specificity.value > 0.5
    assert found(study.rulebase, screening(seed=1, ill_from=1)) > 0.9


def test_too_few_events_are_said_plainly():
    with pytest.warns(UserWarning, match="too few events"):
        rulegen.learn(screening(200), target="state", sensitivity={"ill": 0.97}, folds=2)


def test_the_cheaper_of_two_equal_tests_is_used():
    x = np.random.default_rng(0).integers(0, 50, 400)
    table = pl.DataFrame({"scan": x, "swab": 2 * x, "y": x > 30})
    for dear, cheap in (("scan", "swab"), ("swab", "scan")):
        rulebase = rulegen.learn(table, target="y", test_cost={dear: 90, cheap: 5})
        assert [(each.name, each.cost) for each in rulebase.inputs] == [(cheap, 5)]


def test_ordered_categories_are_cut_only_between_neighbours():
    stage = np.random.default_rng(0).choice(["I", "II", "III", "IV"], 300)
    table = pl.DataFrame({"stage": stage, "y": np.isin(stage, ["II", "IV"])})
    assert size(rulegen.learn(table, target="y")) == (1, 1)
    ordered = rulegen.learn(table, target="y", ordered="stage=I,II,III,IV")
    assert "{II, IV}" not in str(ordered) and "{I, III}" not in str(ordered)
    assert accuracy(ordered, table) == 1


def test_a_group_stays_in_one_fold():
    patient = np.random.default_rng(0).integers(0, 80, 500)
    job = rulegen.study(screening(500).with_columns(patient=patient), "state", group="patient").job
    folds = pl.DataFrame({"patient": patient, "fold": fold_numbers(job.data, 5)})
    assert folds.n_unique() == 80 and folds["fold"].n_unique() == 5
    assert "patient" in job.left_out


EXPERT = """format 1
input smoker: one of {No, Yes}, cost 2
input test_4: number
output risk: one of {high, low}
output refer: one of {no, yes}
# Agreed at the ward meeting.
rule r1: if smoker = Yes and test_4 > 120 then risk = high
otherwise risk = low
rule referral: if risk = high then refer = yes
otherwise refer = no
"""


def test_kept_rules_stay_as_written_at_the_top(tmp_path):
    expert, table = rulegen.loads(EXPERT), clinic_table(2000, tests=5)
    rulegen.save(rulegen.learn(table, target="risk", keep=expert, max_rules=5), tmp_path / "r.rules")
    rulebase = rulegen.load(tmp_path / "r.rules")
    first = rulebase.rules_for["risk"][0]
    assert (first.id, first.conditions, first.comments) == ("r1", expert.rules[0].conditions, expert.rules[0].comments)
    assert len(rulebase.rules_for["risk"]) == 6
    assert replace(rulebase.declared["smoker"], seen=None) == expert.declared["smoker"]
    assert accuracy(rulebase, table.filter(pl.col("test_4") <= 120)) > 0.93
    assert rulegen.Engine(rulebase).run({"smoker": "yes", "test_4": 130})["refer"].answer == "yes"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_rule": 3}, "max_rules"),
        ({"max_rules": 0}, "whole number"),
        ({"ignore": "wad"}, "Did you mean 'ward'"),
        ({"ignore": "risk"}, "is the target"),
        ({"ignore": "ward", "first": "ward"}, "another option tests it"),
        ({"sensitivity": "high=97"}, "up to 1"),
        ({"sensitivity": "hihg=0.9"}, "Did you mean 'high'"),
        ({"sensitivity": "high=0.9", "balance": True}, "sets the costs"),
        ({"error_cost": "high:high=3"}, "is no error"),
        ({"error_cost": "high"}, "NAME=NUMBER"),
        ({"test_cost": "ward=-1"}, "0 or more"),
        ({"weight": "ward"}, "blank, negative or no number"),
        ({"ordered": "ward=north,south"}, "does not place"),
        ({"task": "regression"}, "needs numbers"),
        ({"task": "classification", "loss": "absolute"}, "predicted number"),
        ({"method": "id3", "max_rules": 3}, "default learner"),
        ({"keep": rulegen.loads(EXPERT), "max_conditions": 1}, "brings 2 conditions"),
        ({"folds": 1}, "2 to 100"),
    ],
)
def test_impossible_options_are_refused(options, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        rulegen.learn(clinic_table(50, tests=5), target="risk", **options)


@pytest.mark.parametrize("options", [{"method": "id3"}, {"method": "c45"}, {"balance": True}, {"simplify": "fisher"}])
def test_options_for_classes_are_refused_for_a_number(options):
    with pytest.raises(rulegen.RulegenError, match="needs classes"):
        rulegen.learn(clinic_table(50, tests=5), target="test_1", **options)


def keeping(declarations, rule="", output="{ill, well}"):
    return rulegen.loads(f"format 1\n{declarations}\noutput state: one of {output}\n{rule}\n")


def test_rules_are_learned_within_what_the_expert_declared():
    table = screening(600).with_columns(c=pl.Series(["yes", "no", "Maybe"] * 200))
    rule = 'rule odd: if c != yes and c != no then state = ill\nexample "old": c = no, a = 0 expect state = ill'
    found = rulegen.study(
        table, "state", keep=keeping("input a: number, range -9 to 1\ninput c: one of {yes, no}", rule)
    )
    assert not [each for each in rulegen.check(found.rulebase) if each.kind != "example"]
    assert "outside its kept range" in " ".join(found.job.notes) and "{Maybe}" in " ".join(found.job.notes)
    assert 'example "old"' in found.cautions[0]


@pytest.mark.parametrize(
    ("expert", "words"),
    [(keeping("input c: number"), "not every cell"), (keeping("", output="{sick, healthy}"), "Spell them the same")],
)
def test_an_expert_file_that_does_not_fit_the_table_is_refused(expert, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        rulegen.learn(screening(50).with_columns(c=pl.lit("text")), target="state", keep=expert)


@pytest.mark.parametrize("options", [{}, {"method": "cart", "simplify": "pessimistic"}, {"method": "id3"}])
def test_every_rule_decides_at_least_min_cases(rulebases, options):
    table = pl.read_csv(rulebases / "heart.csv")
    rulebase = rulegen.learn(table, target="diagnosis", min_cases=45, **options)
    assert min(rule.evidence.decides.cases for rule in rulebase.rules) >= 45
    assert accuracy(rulebase, table) > 0.72


@pytest.mark.parametrize("seed", range(3))
def test_a_list_keeps_to_its_directions_against_the_data(seed):
    draw = np.random.default_rng(seed)
    a, b, c = draw.integers(0, 12, (3, 1500))
    y = a + 3 * np.sin(a) - b + 4 * (b == 6) + 5 * (c % 4 == 0) + draw.normal(size=1500)
    grid = pl.DataFrame(np.indices((12, 12, 12)).reshape(3, -1).T, ["a", "b", "c"])

    def surface(**options):
        rulebase = rulegen.learn(pl.DataFrame({"a": a, "b": b, "c": c, "y": y}), target="y", form="list", **options)
        return guesses(rulebase, grid).to_numpy().reshape(12, 12, 12)

    held = surface(increasing="a", decreasing="b")
    assert np.diff(held, axis=0).min() == 0 == np.diff(held, axis=1).max()
    assert np.corrcoef(held[a, b, c], y)[0, 1] ** 2 > 0.75
    assert np.diff(surface(), axis=0).min() < 0
