"""`evaluate --by`, and the same figures on the review page."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn import metrics

import rulegen
from rulegen.cli import main
from rulegen.report.html import as_html
from rulegen.review.page.page import Page, View, key
from tests.review.helpers import open_session

RULES = """
input x: number
output score: sum
output died_risk: risk of died = yes
output died: one of {no, yes}
rule r1: score += 1 for each 1 of x over 0 up to 80
otherwise died_risk = logistic(-4 + 0.07 * score)
rule cut: if score >= 50 then died = yes
otherwise died = no
"""


def cases(count=3000, **columns):
    random = np.random.default_rng(0)
    x = random.integers(0, 80, count)
    died = np.where(random.random(count) < 1 / (1 + np.exp(4 - 0.07 * x)), "yes", "no")
    return pl.DataFrame({"x": x, "died": died, **columns})


def subgroups(frame, by, **options):
    return rulegen.evaluate(rulegen.loads(RULES), frame, by=by, **options)["died_risk"].subgroups


def test_each_group_has_the_figures_of_its_own_rows():
    frame = cases().with_columns(sex=pl.when(pl.int_range(3000) % 80 < pl.col("x")).then(pl.lit("m")).otherwise(None))
    found = subgroups(frame, "SEX")
    parts = {"m": frame.drop_nulls(), "(blank)": frame.filter(pl.col("sex").is_null())}
    for label, rows in parts.items():
        own = rulegen.evaluate(rulegen.loads(RULES), rows)["died_risk"].scores
        assert all(found.groups[label][each.name].measure == each.measure for each in own.figures())
        assert found.groups[label]["AUC"].value == pytest.approx(metrics.roc_auc_score(rows["died"], rows["x"]))
    men, others = ((rows["x"] >= 50).mean() for rows in parts.values())
    assert found.flagged["(blank)"]["Flagged: ratio"].value == pytest.approx(others / men)
    assert found.flagged["m"]["Not flagged: ratio"].value == pytest.approx((1 - men) / (1 - others))


@pytest.mark.parametrize("codes", [range(1, 13), range(101, 161), [262, 9201, 581477, 8717, 5, 44, 38004, 32]])
@pytest.mark.parametrize("name", ["hospital_id", "Klinik"])
def test_codes_stay_codes_and_are_not_taken_for_patients(codes, name):
    random = np.random.default_rng(1)
    sizes = random.uniform(1, 4, len(codes))
    frame = cases(**{name: random.choice(codes, 3000, p=sizes / sizes.sum())})
    evaluation = rulegen.evaluate(rulegen.loads(RULES), frame, by=name)
    assert list(evaluation["died_risk"].subgroups.groups) == [str(code) for code in sorted(codes)]
    assert evaluation.group is None


def test_measurements_are_split_into_quarters():
    random = np.random.default_rng(2)
    frame = cases(age=random.normal(60, 12, 3000).round(), income=random.integers(0, 10**5, 3000))
    for name in ("age", "income", "x"):
        groups = subgroups(frame, name).groups
        assert len(groups) == 4 and sum(each["Cases"].value for each in groups.values()) == 3000


def test_the_command_prints_intervals_and_keeps_a_code_s_zeros(tmp_path):
    cases(ward=["007", "012", "120"] * 1000).write_csv(tmp_path / "cases.csv")
    (tmp_path / "score.rules").write_text(RULES)
    command = ["evaluate", str(tmp_path / "score.rules"), str(tmp_path / "cases.csv"), "--by", "ward"]
    groups = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)["outputs"]["died_risk"]["subgroups"]
    assert list(groups["groups"]) == ["007", "012", "120"]
    low, high = groups["groups"]["007"]["AUC"]["interval"]
    assert f"({low:.3f}–{high:.3f})" in CliRunner().invoke(main, command).stdout
    assert "no column 'wadr'" in CliRunner().invoke(main, [*command[:-1], "wadr"]).stderr


def page_tables(tmp_path, frame, with_cases):
    page = Page(open_session(tmp_path, RULES, frame), View(by=key("ward")), live=False, with_cases=with_cases)
    return page.summaries[0].subgroups


def test_the_page_has_the_same_figures(tmp_path):
    frame = cases(ward=[1, 2, 3, 4, 5, 6, 7, 8, 9, 10] * 300)
    assert as_html(page_tables(tmp_path, frame, True)) == as_html(subgroups(frame, "ward").parts())


def test_no_case_follows_from_a_report_by_subtraction(tmp_path):
    assert not page_tables(tmp_path, cases(100, ward=["a"] * 99 + ["b"]), False)
    first, *_ = page_tables(tmp_path, cases(600, ward=["a"] * 400 + ["b"] * 199 + ["c"]), False)
    assert [(row[0], row[1].value) for row in first.rows] == [("a", 400), ("(all others)", 200)]


def test_a_subgroup_of_no_ticked_boxes_has_a_label():
    frame = cases(40, signs=[[], ["rash", "fever"], ["fever", "rash"], None] * 10)
    assert list(subgroups(frame, "signs").groups) == ["(none ticked)", "fever; rash", "(blank)"]


def test_every_total_is_a_cut_and_the_rules_own_cut_has_class_figures():
    frame = cases()
    scores = rulegen.evaluate(rulegen.loads(RULES), frame)["died_risk"].scores
    assert [cut.at_least for cut in scores.cuts] == list(range(1, 80)) and len(scores.groups) < 20
    assert scores.accuracy.value == ((frame["x"] >= 50) == (frame["died"] == "yes")).mean()
    assert {each.name: each.sensitivity for each in scores.classes}["yes"] == scores.chosen.sensitivity
