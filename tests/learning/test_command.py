import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rulegen
from tests.learning.helpers import inputs, screening


def test_the_rulebase_goes_to_standard_output_and_the_summary_to_standard_error(cli, rulebases):
    result = cli("learn", rulebases / "heart.csv", "--target", "diagnosis")
    assert result.stdout == rulegen.dumps(rulegen.learn(rulebases / "heart.csv", target="diagnosis", folds=5))
    for words in (
        "303 cases",
        "thal (2)",
        "After simplifying",
        "5-fold cross-validation",
        "Always the commonest:    54.1%",
    ):
        assert words in result.stderr


@pytest.mark.parametrize(("name", "target"), [("heart", "diagnosis"), ("vampire", "vampire")])
def test_the_example_rulebases_fit_their_tables(rulebases, name, target):
    evaluation = rulegen.evaluate(rulegen.load(rulebases / f"{name}.rules"), rulebases / f"{name}.csv")
    assert evaluation.training_data
    assert all(score.decides == score.rule.evidence.decides for score in evaluation[target].rules)


def test_the_summary_names_what_was_left_out_skipped_or_suspect(cli, tmp_path):
    table = screening(300).sort("state")
    outcome = (table["state"] == "ill").cast(int).scatter([0, 1], None)
    table = table.with_columns(patient=np.arange(300) + 1000, site=pl.lit("x"), treated=outcome * 5, state=outcome)
    table.write_csv(tmp_path / "t.csv")
    summary = cli("learn", "t.csv", "--target", "state", "-o", "t.yaml").stderr
    assert "Left out: patient" in summary and "Left out: site" in summary
    assert "Skipped 2 of the rows" in summary and "taken as 2 classes" in summary
    assert summary.startswith("treated gives state away")
    assert "patient" not in inputs(rulegen.load(tmp_path / "t.yaml"))


def test_controls_report_their_figures(cli, tmp_path):
    screening(300).write_csv(tmp_path / "t.csv")
    options = [
        "--task",
        "classification",
        "--sensitivity",
        "ill=0.8",
        "--test-cost",
        "a=3",
        "--test-cost",
        "b=4",
        "--sizes",
        "--folds",
        2,
    ]
    summary = cli("learn", "t.csv", "--target", "state", *options).stderr
    for words in ("For ill: sensitivity", "Left unanswered", "Mean test cost a case", "Size against held-out accuracy"):
        assert words in summary


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        (None, ["--force"], "cannot read"),
        ("", ["--force"], "empty"),
        ("x,y\n", ["--force"], "no row"),
        ("x,yy\n1,a\n", ["--force"], "Did you mean 'yy'"),
        ("x,y\n1,\n2,\n", ["--force"], "no row has a value"),
        ("x,y\n1,a\n2,b\n", [], "--force"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_files_alone(cli, tmp_path, content, words, cause):
    if content is not None:
        (tmp_path / "t.csv").write_text(content)
    (tmp_path / "old.rules").write_text("precious")
    result = cli("learn", "t.csv", "--target", "y", "-o", "old.rules", *words)
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert (tmp_path / "old.rules").read_text() == "precious"


def test_an_option_that_takes_one_value_is_not_given_twice(cli, rulebases):
    result = cli("learn", rulebases / "heart.csv", "--target", "thal", "--event", "normal", "--event", "fixed defect")
    assert result.exit_code == 2 and "--event takes one value" in result.stderr


def test_columns_can_be_joined_with_commas_unless_one_has_that_name(cli):
    Path("a.csv").write_text('a,b,"a,b",c d,y\n' + '1,2,3,"1,234",no\n2,1,4,"5,678",yes\n' * 10)

    def ignored(names):
        done = cli("learn", "a.csv", "--target", "y", "--ignore", names, "--ignore", "c d,", "--folds", 0, "--json")
        return {name for name, reason in json.loads(done.stdout)["left_out"].items() if "--ignore" in reason}

    assert (ignored("b, A"), ignored("a,b")) == ({"a", "b", "c d"}, {"a,b", "c d"})
    assert "no column 'e'" in cli("learn", "a.csv", "--target", "y", "--ignore", "c d,e").stderr
    assert "joined with commas" in cli("learn", "a.csv", "--target", "y", "--ignore", "a", "b").stderr
