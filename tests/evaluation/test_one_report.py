"""The terminal, JSON, a notebook, the page and the report file give the same figures, for each kind of outcome."""

import html
import json
import re

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.review.editing.session import Session
from rulegen.review.page.page import Page, report
from tests.evaluation import cardiac

CASES = cardiac.patients(600)
CASES = CASES.with_columns(
    age=pl.when(pl.int_range(600) % 9 > 0).then("age"),
    price=cardiac.points(CASES) + CASES["days"] / 500,
    signs=np.where(CASES["death"] == "yes", "pain; shock", "pain"),
)
HEAD = "format 2\ninput age: number\n"
TIMED_CUT = (
    "output status: one of {alive, dead}\nrule cut: if death_score >= 2 then status = dead\notherwise status = alive"
)
RULES = {
    "classes": HEAD + "output death: one of {no, yes}\nrule a: if age > 75 then death = yes\notherwise death = no",
    "number": HEAD + "output price: number\nrule a: if age > 70 then price = 4\notherwise price = 2",
    "set": HEAD + "output signs: any of {pain, shock}\nrule a: signs += pain\nrule b: if age > 75 then signs += shock",
    "risk": cardiac.RULES,
    "survival": cardiac.TIMED_RULES + TIMED_CUT,
}


def tiles(page):
    found = re.findall(r'<div class="tile">\s*<dt>(.*?)</dt>\s*<dd>\s*<strong>(.*?)</strong>', page)
    return [(html.unescape(name), html.unescape(value)) for name, value in found]


@pytest.mark.parametrize("kind", RULES)
def test_every_view_has_the_same_figures(cli, tmp_path, kind):
    (tmp_path / "own.rules").write_text(RULES[kind])
    CASES.write_csv("cases.csv")
    evaluation = rulegen.evaluate(rulegen.load("own.rules"), "cases.csv")
    (shown,) = evaluation.shown
    figures = shown.scores.figures()
    expected = [(figure.name, figure.value_text) for figure in figures]
    assert len(expected) > 1 and figures[1].of_answers

    terminal = dict(re.findall(r"(?m)^  ([^:\n]+): +([^\s,;]+)", cli("evaluate", "own.rules", "cases.csv").stdout))
    assert [(name, terminal[name]) for name, _ in expected] == expected
    data = json.loads(cli("evaluate", "own.rules", "cases.csv", "--json").stdout)["outputs"][shown.output.name]
    assert [(each["name"], each["value"]) for each in data["scores"]["figures"]] == [
        (figure.name, figure.value) for figure in figures
    ]
    session = Session(tmp_path / "own.rules", "cases.csv")
    for page in evaluation._repr_html_(), Page(session).render("body.html"), report(session):
        assert tiles(page) == expected


def test_a_cut_is_judged_within_the_horizon_by_every_figure():
    evaluation = rulegen.evaluate(rulegen.loads(RULES["survival"]), CASES)
    of_risk, of_class = evaluation["death_risk"].scores.chosen, evaluation["status"].scores.of_class("dead")
    assert of_class.sensitivity.cases == ((CASES["status"] == "dead") & (CASES["days"] <= 365)).sum()
    assert of_class.sensitivity.value == pytest.approx(of_risk.sensitivity.value)
    assert of_class.specificity.value == pytest.approx(of_risk.specificity.value)


def test_a_study_is_short_at_a_prompt_and_whole_in_a_notebook():
    found = rulegen.study(CASES.select("age", "infarct", "death"), target="death", task="risk", folds=5)
    assert len(repr(found)) < 200 and "AUC" in repr(found)
    assert ("AUC", f"{found.held_out.scores.auc.value:.3f}") in tiles(found._repr_html_())
    assert len(repr(rulegen.evaluate(found.rulebase, CASES))) < 200
