from dataclasses import replace

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rulegen.evaluation.evidence import class_shares, count_evidence, from_counts, tree_path, with_evidence
from rulegen.language import dumps, loads, parse_conditions
from rulegen.model import Change, Evidence, Tally
from rulegen.model.seals import stale_rules
from tests.evaluation.ward import CASES, RULES

WIDE = loads(RULES + "input ward: one of {north, south}")
OLD = Tally(99, 98)
ON_WARDS = CASES.with_columns(ward=pl.Series(["north", "south"] * 5))


def condition(text):
    return parse_conditions(text, WIDE)[0]


def simplified():
    """Its second rule was `ward = north and 60 < age <= 80`."""
    changes = (
        Change(condition("ward = north"), None, OLD, OLD),
        Change(condition("age > 60"), condition("age > 50"), OLD, OLD),
    )
    rulebase = loads(RULES.replace("age > 50 and sex = f", "50 < age <= 80"))
    first, second, last = rulebase.rules
    return replace(rulebase, rules=(first, replace(second, evidence=Evidence(OLD, OLD, changes=changes)), last))


def tallies(rulebase):
    return [(change.before, change.after) for change in rulebase.rules[1].evidence.changes]


def test_undoing_the_changes_gives_the_path():
    assert tree_path(simplified().rules[1]) == parse_conditions("age > 60 and age <= 80 and ward = north", WIDE)


def test_changes_are_counted_even_on_undeclared_columns():
    counted = with_evidence(simplified(), ON_WARDS)
    assert tallies(counted) == [(Tally(1, 1), Tally(3, 3)), (Tally(3, 3), Tally(6, 4))]
    assert counted.inputs == simplified().inputs and not stale_rules(counted)
    assert loads(dumps(counted)) == counted


def test_a_change_keeps_its_tallies_if_its_column_is_absent():
    assert tallies(with_evidence(simplified(), CASES)) == [(OLD, OLD), (Tally(3, 3), Tally(6, 4))]


def test_a_table_without_outcomes_changes_nothing():
    assert with_evidence(simplified(), CASES.drop("diagnosis")) == simplified()


def test_weights_move_the_shares_and_not_the_counts():
    plain = with_evidence(loads(RULES), CASES).rules[0].evidence
    weighted = with_evidence(loads(RULES), CASES, np.where(CASES["diagnosis"] == "ill", 9, 1)).rules[0].evidence
    assert plain.decides == weighted.decides == Tally(3, 2)
    assert dict(plain.shares)["ill"] == 0.375 < 0.8 < dict(weighted.shares)["ill"]


def test_the_counts_of_parts_add_up():
    parts = [count_evidence(simplified(), part) for part in (ON_WARDS[:3], ON_WARDS[3:])]
    assert from_counts(simplified(), sum(parts)) == with_evidence(simplified(), ON_WARDS)


@given(st.lists(st.sampled_from([0, 0, 1, 2, 7, 10**6]), min_size=2, max_size=70), st.data())
def test_a_commonest_conclusion_has_the_greatest_share(counts, data):
    classes = tuple(map(str, range(len(counts))))
    conclusion = data.draw(st.sampled_from([at for at, count in enumerate(counts) if count == max(counts)]))
    elsewhere = [10**5, *[0] * (len(counts) - 1)]
    shares = dict(class_shares(classes, np.array([counts, elsewhere], float), [sum(counts), 10**5], [conclusion, 0])[0])
    left_off = (1 - sum(shares.values())) / (len(classes) - len(shares) or 1)
    leader = shares.pop(str(conclusion))
    assert leader > max([left_off, *shares.values()]) and all(shares.values()) and left_off > -1e-9
