"""`learn` on a table of records says so, and prints a command that works."""

import re
import shlex

import numpy as np
import polars as pl
import pytest

import rulegen

PATIENTS = 80


@pytest.fixture
def draws():
    """Six draws for each patient, of which those who die have higher values."""
    draw = np.random.default_rng(0)
    died = draw.random(PATIENTS) < 0.4
    patient = np.repeat(np.arange(PATIENTS), 6)
    sizes = {"crp": 60, "sodium": 140, "lactate": 4}
    values = {name: (size * draw.normal(1 + 0.2 * died[patient], 0.1)).round(1) for name, size in sizes.items()}
    hour = np.tile(np.arange(6) * 8, PATIENTS)
    return pl.DataFrame(
        {"patient_id": patient + 500, "hour": hour, **values, "died": np.where(died[patient], "yes", "no")}
    )


def learned(cli, table, *options):
    table.write_csv("my records.csv")
    return cli("learn", "my records.csv", "--target", "died", "--folds", 2, *options)


def gathered_as_printed(cli, result):
    words = shlex.split(re.search(r"rulegen (gather .*)", result.stderr)[1])
    assert cli(*words).exit_code == 0
    return pl.read_csv("cases.csv")


def as_exported(draws, event="redcap_event_name", names=("baseline_arm_1", "discharge_arm_1")):
    first = draws.filter(hour=0).drop("hour")
    rows = [
        part.with_columns(pl.lit(name).alias(event))
        for part, name in zip([first.drop("died"), first.select("patient_id", "died")], names, strict=True)
    ]
    return pl.concat(rows, how="diagonal").sort("patient_id", maintain_order=True)


@pytest.mark.parametrize(
    "export",
    [
        as_exported,
        lambda draws: as_exported(draws, "Zeitpunkt", ("Aufnahme", "Entlassung")).rename({"patient_id": "Kennung"}),
        lambda draws: as_exported(draws, "t", (0, 30)).sort("t", maintain_order=True),
        lambda draws: as_exported(draws).drop("redcap_event_name"),
        lambda draws: as_exported(draws).with_columns(pl.when(pl.col("died").is_null()).then("patient_id")),
    ],
)
def test_inputs_on_one_row_and_the_outcome_on_another(cli, draws, export):
    result = learned(cli, export(draws))
    assert result.exit_code == 1 and "has died on one row, and inputs such as crp on others" in result.stderr
    cases = gathered_as_printed(cli, result)
    assert cases.select("crp", "died").equals(draws.filter(hour=0).select("crp", "died"))


def test_draws_that_each_measure_one_thing_are_refused_unless_the_group_is_stated(cli, draws):
    turn = pl.col("hour") // 8 % 3
    sparse = draws.with_columns(pl.when(turn == at).then(name) for at, name in enumerate(["crp", "sodium", "lactate"]))
    result = learned(cli, sparse)
    assert result.exit_code == 1 and "most measures are blank" in result.stderr
    assert gathered_as_printed(cli, result).height == PATIENTS
    assert learned(cli, sparse, "--group", "patient_id").exit_code == 0


def test_names_and_values_are_refused(cli, draws):
    result = learned(cli, draws.unpivot(index=["patient_id", "hour", "died"]).sort("patient_id", "hour"))
    assert result.exit_code == 1
    assert gathered_as_printed(cli, result).columns == ["patient_id", "crp_last", "lactate_last", "sodium_last", "died"]


def test_visits_that_share_one_follow_up_are_refused(cli, rulebases):
    result = cli("learn", rulebases / "liver-visits.csv", "--target", "failed", "--time", "days_followed")
    assert result.exit_code == 1
    assert gathered_as_printed(cli, result).height == 312


def test_full_rows_that_share_an_outcome_are_learned_from_with_a_caution(draws):
    (caution,) = [each for each in rulegen.study(draws, target="died").cautions if "gather" in each]
    assert "rulegen gather FILE --per patient_id --when hour --target died" in caution


@pytest.mark.parametrize(
    "table",
    [
        lambda draws: draws.filter(hour=0),
        lambda draws: draws.drop("hour"),  # such as both eyes: no row is later than another
        lambda draws: draws.with_columns(died=pl.col("crp") > 65),  # each visit has its own outcome
        lambda draws: draws.with_columns(pl.when(pl.col("hour") == 8).then("died")),  # the rest are unlabelled
        lambda draws: draws.with_columns(
            died=pl.when(pl.col("hour") < 20).then(pl.col("crp") > 65),
            why_lost=pl.when(pl.col("hour") > 20).then(pl.lit("moved")),
        ),
    ],
)
def test_other_tables_get_no_question(draws, table):
    cautions = rulegen.study(table(draws), target="died").cautions
    assert not [each for each in cautions if "gather" in each]
