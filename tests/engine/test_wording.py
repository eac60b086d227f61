"""What people read of a risk: of what, by when, and for what reasons."""

import pytest

from rulegen import Engine, loads
from rulegen.advice.events import horizon_text
from rulegen.engine.case.wording import risk_shown
from rulegen.model import Risk
from tests.evaluation.cardiac import RULES, TIMED_RULES

CASE = {"age": 72, "infarct": "inferior", "diabetes": "no"}


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("Months to recurrence", "within 5 months"),
        ("years to death", "within 5 years"),
        ("Follow-up (months)", "within 5 months"),
        ("fuYrs", "within 5 years"),
        ("days from year of entry to last seen", "within 5 days"),
        ("time", "by time = 5"),
        ("time to death", "by `time to death` = 5"),
        ("time_to_visit_6_months", "by time_to_visit_6_months = 5"),
        ("days or weeks", "by `days or weeks` = 5"),
    ],
)
def test_a_horizon_has_a_unit_only_if_its_column_states_one(time, words):
    assert horizon_text(Risk("died", "yes", time, 5)) == words


def test_a_risk_says_by_when():
    rules = TIMED_RULES.replace("status = dead by days = 365", "death = yes by years = 1")
    assert str(Engine(loads(rules)).run(CASE)["death_risk"]) == "25% within 1 year"
    assert str(Engine(loads(rules)).run({})["death_risk"]).startswith("6% to 88% within 1 year, needs age")


def test_a_risk_of_anything_but_a_plain_yes_says_what_it_is_of():
    rules = RULES.replace("death: one of {no, yes}", 'death: one of {"0", "1"}').replace("death = yes", 'death = "0"')
    result = Engine(loads(rules.replace("death = no", 'death = "1"').replace("death", "alive"))).run(CASE)
    assert str(result["alive_risk"]) == "21% risk of alive = 0"
    assert str(result["alive"]) == "0 (21% risk of alive = 0; flagged from 21%)"


def test_no_risk_reads_as_certain():
    assert [risk_shown(risk, 2) for risk in (0.1, 0.105, 0.99999, 1.0)] == ["10%", "10.5%", ">99.99%", ">99.99%"]


def test_an_item_that_adds_nothing_is_given_as_no_reason():
    engine = Engine(loads(RULES))
    case = CASE | {"age": 55, "infarct": "other"}
    explained = str(engine.explain(case, "death_score"))
    assert "rule r1" not in explained and "nothing is added by r1  [age: 55]\n  total: -1" in explained
    assert "up to 90) adds 0" in str(engine.why_not(case, "death", "yes"))
    assert engine.run(case)["death_score"].rule == ("r1", "r3")
