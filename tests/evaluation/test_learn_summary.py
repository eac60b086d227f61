"""What `rulegen learn` says of each task."""

import json

import numpy as np
import polars as pl
import pytest

from rulegen import loads
from rulegen.cli.output import say_report
from rulegen.evaluation.trial import Trial
from rulegen.report.rules import formula_parts
from tests.evaluation.cardiac import patients, points
from tests.learning.sums.tables import ward

CASES = patients(900)
TABLES = {
    "risk": CASES.drop("status", "days"),
    "survival": CASES.drop("death"),
    "number": CASES.select("age", "infarct", cost=points(CASES) + CASES["age"] / 10 + CASES["days"] % 3),
}


@pytest.mark.parametrize(
    ("table", "options", "shown"),
    [
        (
            "risk",
            "death --task risk",
            [
                "Learned: the chance of death = yes.",
                "The point score",
                "The cut",
                "AUC:",
                "A complex model",
                "Predicted",
            ],
        ),
        ("risk", "death --task risk --form list", ["risk groups", "all others", "Calibration slope"]),
        ("risk", "death --prevalence 2%", ["a prevalence of 2.0%"]),
        (
            "survival",
            "status --time days --horizon 365",
            ["of them by then", "Risk within 365 days", "Harrell's C:", "Kaplan-Meier"],
        ),
        ("number", "cost", ["A base formula", "infarct = other", "* (clip(age", "Nine in ten errors"]),
    ],
)
def test_the_summary_has_what_matters_for_the_task(cli, table, options, shown):
    TABLES[table].write_csv("cases.csv")
    summary = cli("learn", "cases.csv", "--target", *options.split()).stderr
    assert [words for words in shown if words not in summary] == []
    card = summary.partition(" Points ")[2].partition("\n\n")[0]
    assert summary.count("\n") - card.count("\n") < 45 and card.count("\n") < 25


def test_json_has_the_figures_and_the_rulebase_and_counts_patients(cli):
    TABLES["risk"].with_row_index("patient_id")[np.repeat(np.arange(400), 3)].write_csv("visits.csv")
    done = cli("learn", "visits.csv", "--target", "death", "--task", "risk", "--json")
    summary = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (summary["task"], summary["form"], summary["rows"], summary["patients"]) == ("risk", "sum", 1200, 400)
    low, high = summary["held_out"]["scores"]["auc"]["interval"]
    assert 0.5 < low < summary["teacher"]["value"] < high
    assert sum(total["cases"] for total in summary["training"]["death_risk"]["scores"]["groups"]) == 1200
    assert set(summary["stability"]) >= {given.name for given in loads(summary["rulebase"]).inputs}


def test_noise_is_said_to_hold_nothing(cli):
    draw = np.random.default_rng(0)
    pl.DataFrame({"a": draw.normal(size=400), "y": draw.choice(["no", "yes"], 400)}).write_csv("noise.csv")
    summary = cli("learn", "noise.csv", "--target", "y").stderr
    assert "Found nothing" in summary
    assert "A risk was learned" not in summary


def test_a_cut_may_be_a_percentage_and_its_class_is_shown_without_quotes(cli):
    TABLES["risk"].with_columns((pl.col("death") == "yes").cast(int)).write_csv("cases.csv")
    as_share, as_percentage = (cli("learn", "cases.csv", "--target", "death", "--cut", cut) for cut in ("0.3", "30%"))
    assert as_share.stdout == as_percentage.stdout
    assert "then death = 1." in as_percentage.stderr


def test_chance_and_many_unanswered_cases_are_among_the_things_to_check(cli):
    draw = np.random.default_rng(0)
    noise = pl.Series(draw.normal(size=120)).scatter(np.arange(30), None)
    table = pl.DataFrame({"a": noise, "y": draw.choice(["no", "yes"], 120), "loan": np.arange(120) // 2})
    table.write_csv("noise.csv")
    words = ["learn", "noise.csv", "--target", "y", "--method", "cart", "--no-prune", "--group", "loan"]
    figures, _, checks = cli(*words).stderr.partition("Check before use")
    assert "120 rows in 60 groups by loan" in figures and "may be chance" not in figures
    for cautions in (checks, " ".join(json.loads(cli(*words, "--json").stdout)["cautions"])):
        assert "may be chance" in cautions and "30 of 120 cases (25.0%) get no answer, for want of a (30)" in cautions


def test_a_long_formula_is_shown_by_its_base_and_its_largest_items(capsys):
    items = "".join(f"rule r{size}: days += {size} * age\n" for size in range(1, 15))
    rulebase = loads(f"format 2\ninput age: number\noutput days: sum\nrule base: days += 1\n{items}")
    say_report(formula_parts(Trial(rulebase, CASES).scored["days"]), err=True)
    shown = capsys.readouterr().err
    assert all(words in shown for words in ("base", "+4 * age", "3 smaller items")) and "+3 * age" not in shown


def test_a_few_unanswered_cases_are_a_caution_if_their_risk_differs(cli):
    table, _ = ward()
    unasked = pl.Series(np.random.default_rng(1).random(len(table)) < np.where(table["died"] == "yes", 0.15, 0.02))
    table.with_columns(age=pl.when(~unasked).then("age")).write_csv("ward.csv")
    checks = cli("learn", "ward.csv", "--target", "died", "--task", "risk", "--folds", "0").stderr.partition("Check")[2]
    assert "of them had the event, against" in checks and "--informative-missing" in checks
