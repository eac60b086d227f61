import json
from pathlib import Path

import polars as pl
import pytest

from rulegen.evaluation.diff import diff
from rulegen.language import loads
from rulegen.report.diff import flips_table
from rulegen.statistics import Share
from tests.evaluation import cardiac
from tests.evaluation.ward import CASES, RULES

FIRST, SECOND = (line for line in RULES.splitlines(keepends=True) if line.startswith("rule"))


def changes(old, new):
    found = diff(loads(RULES), loads(RULES.replace(old, new)))
    return [(change.kind, (change.new or change.old).id) for change in found.rules]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("rule r2: if age > 50 and sex = f", "# Renamed.\nrule older: if sex = f and age > 50", []),
        ("tsh <= 6", "6 >= tsh", []),
        ("age > 50 and sex = f", "(age > 50 and sex = f)", []),
        ("tsh <= 6", "tsh <= 7", [("changed", "r1")]),
        (FIRST, "", [("removed", "r1")]),
        (FIRST + SECOND, SECOND + FIRST, [("moved", "r1")]),
        (FIRST, "rule r1: if age < 1 then diagnosis = ill\n" + FIRST.replace("r1", "r9"), [("added", "r1")]),
        ("otherwise diagnosis = well", "otherwise diagnosis = ill", [("changed", "otherwise")]),
    ],
)
def test_rule_changes(old, new, expected):
    assert changes(old, new) == expected


def test_a_narrower_range_takes_answers_away():
    found = diff(loads(RULES), loads(RULES.replace("0 to 600", "0 to 10")), CASES)
    assert [new for _, new in found.declarations] == ['input tsh: number, unit "mU/L", range 0 to 10']
    assert found.flips["diagnosis"].select("row", "old_answer", "new_answer").rows() == [(5, "ill", None)]


def test_flips_and_figures():
    found = diff(loads(RULES), loads(RULES.replace("tsh <= 6", "tsh <= 7")), CASES)
    assert found.flips["diagnosis"].select("row", "truth", "old_rule", "new_rule").rows() == [(6, "well", "r2", "r1")]
    assert found.figures["diagnosis"]["Specificity, ill"] == (Share(4, 5), Share(5, 5))


def test_flips_need_no_outcomes():
    found = diff(loads(RULES), loads(RULES.replace("tsh <= 6", "tsh <= 7")), CASES.drop("diagnosis"))
    assert (found.flips["diagnosis"]["row"].to_list(), found.figures) == ([6], {})


def test_a_case_counts_once_however_many_outputs_change():
    rules = RULES + "output refer: one of {no, yes}\nrule r3: if diagnosis = ill then refer = yes\notherwise refer = no"
    assert diff(loads(rules), loads(rules.replace("tsh <= 6", "tsh <= 7")), CASES).cases_changed == 1


def test_the_kinds_of_flip_add_up_to_all_the_cases():
    old, new = (loads(f"input x: number\noutput y: number\notherwise y = x + {more}") for more in (1, 2))
    kinds = flips_table(diff(old, new, pl.DataFrame({"x": range(40)})).flips["y"]).rows
    assert len(kinds) < 40 == sum(cases for *_, cases in kinds)


def test_the_command(cli):
    Path("old.rules").write_text(RULES)
    Path("new.rules").write_text(RULES.replace("tsh <= 6", "tsh <= 7"))
    CASES.write_csv("cases.csv")
    assert "The logic is the same" in cli("diff", "old.rules", "old.rules").stdout
    shown = cli("diff", "old.rules", "new.rules", "cases.csv").stdout
    assert "+ rule r1: if tsh <= 7" in shown and "first case as 1: 6" in shown and "+10.0 points" in shown
    found = json.loads(cli("diff", "old.rules", "new.rules", "cases.csv", "--json").stdout)
    assert found["flips"]["diagnosis"][0]["new_answer"] == "well"


def test_changed_points_are_listed_together_and_outdate_the_risk(cli):
    Path("old.rules").write_text(cardiac.RULES)
    Path("new.rules").write_text(cardiac.RULES.replace("+= 2", "+= 5").replace("-= 1", "-= 2"))
    shown = cli("diff", "old.rules", "new.rules").stdout
    assert shown.count("Changed") == 1 and "+= 5  # up by 3" in shown and "-= 2  # down by 1" in shown
    assert "rulegen refit" in shown
    Path("new.rules").write_text(cardiac.RULES.replace("+= 2", "+= 5").replace("0.6", "0.5"))
    assert "rulegen refit" not in cli("diff", "old.rules", "new.rules").stdout
