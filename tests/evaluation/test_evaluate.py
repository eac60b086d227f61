import json
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from rulegen.errors import DataError
from rulegen.evaluation.metrics import evaluate
from rulegen.language import loads
from rulegen.model import Origin, Tally
from rulegen.statistics import Share
from rulegen.tables.guards import fingerprint
from tests.evaluation.ward import CASES, RULES

WARD = loads(RULES)
CHAINED = loads(RULES + "output refer: one of {no, yes}\nrule r3: if diagnosis = ill then refer = yes\n")


def test_figures_worked_by_hand():
    scored = evaluate(WARD, CASES)["diagnosis"]
    scores = scored.scores
    assert (scores.accuracy, scores.answered, scores.accuracy_answered) == (Share(7, 10), Share(9, 10), Share(6, 9))
    assert [score.guessed for score in scores.classes] == [(4, 1, 0), (2, 3, 0)]
    assert scored.needs == {"tsh": 1}
    assert [(score.decides, score.alone, score.unanswered) for score in scored.rules] == [
        (Tally(3, 2), Tally(3, 2), 0),
        (Tally(4, 3), Tally(6, 4), 1),
        (Tally(3, 2), None, 0),
    ]


def test_each_test_is_paid_for_once_and_only_when_reached():
    assert evaluate(WARD, CASES)["diagnosis"].mean_cost == pytest.approx(12 + 0.7)
    assert evaluate(CHAINED, CASES.with_columns(refer=pl.lit("yes")))["refer"].mean_cost == pytest.approx(12 + 0.7)


def test_only_outputs_with_a_column_are_scored():
    assert list(evaluate(CHAINED, CASES).outputs) == ["diagnosis"]
    referred = evaluate(CHAINED, CASES.with_columns(refer=pl.lit("yes")))["refer"]
    assert (referred.no_conclusion, referred.needs, referred.scores.answered) == (6, {"tsh": 1}, Share(3, 10))


def test_blank_outcomes_are_left_out_and_undeclared_ones_are_wrong():
    outcomes = pl.Series("diagnosis", [" WELL", None, "dying", *CASES["diagnosis"][3:]])
    scored = evaluate(WARD, CASES.with_columns(outcomes))["diagnosis"]
    assert (scored.blank, scored.undeclared, scored.scores.accuracy) == (1, {"dying": 1}, Share(6, 9))


def test_classes_coded_as_numbers_match():
    rulebase = loads('input x: number\noutput y: one of {"0", "1"}\nrule a: if x > 0 then y = "1"\notherwise y = "0"')
    frame = pl.DataFrame({"x": [1, -1, 1], "y": [1.0, 0.0, float("nan")]})
    assert evaluate(rulebase, frame)["y"].scores.accuracy == Share(2, 2)


def test_a_calculated_conclusion_is_scored_alone_too():
    rulebase = loads("input x: number\noutput y: number\nrule a: if x > 2 then y = 9\nrule b: if x > 0 then y = 2 * x")
    scored = evaluate(rulebase, pl.DataFrame({"x": [1, 2, 3, 0], "y": [2, 5, 9, 0]}))["y"]
    assert (scored.rules[1].decides, scored.rules[1].alone) == (Tally(2, error=0.5), Tally(3, error=4 / 3))
    assert scored.scores.answered == Share(3, 4)


def test_the_training_table_is_recognised():
    learned = replace(WARD, origin=Origin(10, tuple(CASES.columns), fingerprint(CASES, CASES.columns)))
    assert [evaluate(learned, cases).training_data for cases in (CASES.reverse(), CASES.head(9))] == [True, False]
    assert evaluate(WARD, CASES).training_data is None
    assert evaluate(replace(learned, origin=Origin(10, ("ward",), "0")), CASES).training_data is None


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (CASES.rename({"diagnosis": "diagnosys"}), "Did you mean 'diagnosys'"),
        (CASES.with_columns(diagnosis=pl.lit(None, pl.String)), "no outcomes"),
        (CASES.with_columns(diagnosis=pl.lit("0")), "Recode it as 'well', 'ill'"),
    ],
)
def test_nothing_to_score_is_refused(frame, words):
    with pytest.raises(DataError, match=words):
        evaluate(WARD, frame)


def test_the_command(cli):
    Path("ward.rules").write_text(RULES)
    CASES.write_csv("cases.csv")
    shown = cli("evaluate", "ward.rules", "cases.csv").stdout
    assert "90.0%, 9 of 10" in shown and "tsh (1)" in shown and "60.0% (23.1–88.2%)" in shown
    figures = json.loads(cli("evaluate", "ward.rules", "cases.csv", "--json").stdout)
    assert figures["outputs"]["diagnosis"]["scores"]["accuracy"]["value"] == 0.7
