import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.stats import chi2_contingency

import rulegen
from rulegen import dumps, loads, monitor
from rulegen.errors import RulegenError
from rulegen.evaluation.evidence import with_evidence
from rulegen.evaluation.seen import with_seen
from rulegen.statistics.shifts import homogeneity
from tests.evaluation.cardiac import RULES, TIMED_RULES, patients

LEARNED_FROM = patients(2000)
FRESH = patients(2000, seed=1)


def recorded(rules, cases=LEARNED_FROM, group=None):
    return loads(dumps(with_seen(with_evidence(loads(rules), cases), cases, group)))


def moved(rulebase, cases, **options):
    return {(each.name, each.figure) for each in monitor(rulebase, cases, **options).overall.moved}


@pytest.mark.parametrize("cells", [2, 3, 4, 5])
def test_the_test_of_homogeneity_is_scipys_g_test(cells):
    counts = np.array([[5000, 3000, 1000, 2000, 900], [5100, 2900, 1100, 1900, 950]])[:, :cells]
    expected = chi2_contingency(counts, correction=False, lambda_="log-likelihood").pvalue
    assert homogeneity(*counts) == approx(expected, rel=0.01)


@pytest.mark.parametrize("rules", [RULES, TIMED_RULES], ids=["risk", "survival"])
@pytest.mark.parametrize("rows", [1, 25, 500, 50_000])
def test_a_fresh_sample_of_any_size_raises_no_alarm(rules, rows):
    assert not monitor(recorded(rules), patients(rows, seed=rows)).moved


def test_older_patients_move_the_input_its_rule_and_the_score_but_not_the_calibration():
    names = {name for name, _ in moved(recorded(RULES), patients(2000, seed=1, mean_age=73))}
    assert {"age", "r1 (death_score)", "death_score"} <= names and not {"infarct", "r3 (death_score)"} & names
    assert not {figure for _, figure in moved(recorded(RULES), patients(2000, seed=1, mean_age=73))} & {
        "event rate",
        "AUC",
    }


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        (FRESH.with_columns(pl.when(pl.col("days") % 5 > 0).then("age")), ("death_score", "answered")),
        (FRESH.with_columns(pl.col("infarct").replace("other", "lateral")), ("infarct", "blank or invalid")),
        (FRESH.with_columns(pl.col("diabetes").replace({"no": "yes", "yes": "no"})), ("diabetes", "no")),
        (patients(2000, seed=1, intercept=-1.8), ("death_risk", "event rate")),
        (patients(2000, seed=1, intercept=-1.7, slope=0.1), ("death_risk", "AUC")),
    ],
)
def test_each_kind_of_change_is_named(cases, expected):
    assert expected in moved(recorded(RULES), cases)


def test_a_change_that_is_certain_but_slight_is_no_alarm():
    found = monitor(recorded(RULES, patients(50_000)), patients(50_000, seed=1, mean_age=66))
    assert min(each.p_value for each in found.overall.comparisons) < 1e-9 and not found.moved


def test_classes_and_numbers_are_held_to_their_evidence():
    rules = "input age: number\noutput old: one of {no, yes}\noutput months: number\n"
    rules += "rule r1: if age > 65 then old = yes\notherwise old = no\notherwise months = 12 * age"

    def cases(table, noise):
        blurred = table["age"] + np.random.default_rng(noise).normal(0, noise, len(table))
        return table.with_columns(old=np.where(blurred > 65, "yes", "no"), months=12 * blurred)

    rulebase = recorded(rules, cases(LEARNED_FROM, 2))
    assert moved(rulebase, cases(FRESH, 2)) == moved(rulebase, cases(FRESH, 1)) == set()
    assert moved(rulebase, cases(FRESH, 7)) == {("old", "accuracy"), ("months", "mean absolute error")}


@pytest.mark.parametrize("centre", [np.mean, np.median])
def test_a_number_is_held_to_its_level_whether_it_was_fitted_to_the_mean_or_the_median(centre):
    def cases(table, seed, shift=0):
        skewed = np.random.default_rng(seed).exponential(10, len(table))
        return table.with_columns(price=table["age"] + skewed - centre(skewed) + shift)

    rulebase = recorded("input age: number\noutput price: number\notherwise price = age", cases(LEARNED_FROM, 0))
    assert moved(rulebase, cases(FRESH, 1)) == moved(rulebase, cases(FRESH, 1, shift=1)) == set()
    assert all(("price", "mean") in moved(rulebase, cases(FRESH, 1, shift)) for shift in (-6, 6))
    assert not monitor(rulebase, cases(FRESH, 1, shift=6).head(2)).moved


def test_many_rows_of_a_few_patients_are_no_evidence_of_change():
    visits = patients(20, seed=3).with_row_index("patient_id")[np.repeat(np.arange(20), 100)]
    assert not monitor(recorded(RULES), visits, group="patient_id").moved


def test_the_record_names_no_few_patients_and_no_exact_value():
    cases = LEARNED_FROM.with_columns(age=pl.col("age") + 0.123, infarct=pl.col("infarct").replace("other", "inferior"))
    cases = pl.concat([cases, cases.head(1).with_columns(infarct=pl.lit("other"))[[0] * 200]])
    cases = cases.with_columns(patient=pl.int_range(pl.len()).clip(0, 2000))
    age, infarct, _ = (given.seen for given in recorded(RULES, cases, "patient").inputs)
    assert [label for label, _ in infarct.shares] == ["anterior", "inferior"]
    assert all(label.lstrip("<=>").isdigit() and share >= 0.05 for label, share in age.shares)
    assert "@seen" not in dumps(recorded(RULES, cases.head(29)))


def test_edited_rules_are_not_held_to_their_old_results():
    edited = loads(dumps(recorded(RULES)).replace("death_score += 2", "death_score += 5"))
    found = monitor(edited, FRESH.drop("death"))
    assert not found.moved and any("were edited" in note for note in found.notes)
    assert not monitor(with_evidence(edited, LEARNED_FROM), FRESH.drop("death")).moved


def test_parts_by_an_input_differ_by_design_so_only_their_risks_are_judged():
    assert not monitor(recorded(RULES), FRESH, by="infarct").moved
    worse = FRESH.with_columns(
        death=pl.when((pl.col("infarct") == "other") & (pl.col("days") % 4 == 0)).then(pl.lit("yes")).otherwise("death")
    )
    assert [name for name, part in monitor(recorded(RULES), worse, by="infarct").parts.items() if part.moved] == [
        "other"
    ]


@pytest.mark.parametrize("cases", [FRESH, FRESH.drop("death")], ids=["outcomes", "none"])
def test_a_rulebase_that_records_nothing_cannot_pass_and_says_how_to_begin(cases):
    with pytest.raises(RulegenError, match="rulegen refit"):
        monitor(loads(RULES), cases)


def test_only_columns_that_are_used_get_notes_on_their_reading(tmp_path):
    FRESH.with_columns(job=np.resize(["nurse", "nurse", "Nurse", "cook"], len(FRESH))).write_csv(tmp_path / "new.csv")
    assert not monitor(recorded(RULES), tmp_path / "new.csv").notes
    assert "were merged" in monitor(recorded(RULES), tmp_path / "new.csv", by="job").notes[0]


def test_the_command_finds_the_month(cli):
    rulegen.save(recorded(RULES), "score.rules")
    months = [patients(300, seed=month, mean_age=78 if month == 3 else 65) for month in range(1, 7)]
    dated = (each.with_columns(seen=date(2025, 1, 15) + timedelta(30 * at)) for at, each in enumerate(months))
    pl.concat(dated).write_csv("year.csv")
    FRESH.with_columns(death=None).write_csv("fresh.csv")
    assert cli("monitor", "score.rules", "fresh.csv").exit_code == 0
    shown = cli("monitor", "score.rules", "year.csv", "--by", "seen")
    assert shown.exit_code == 1 and "2025-03   age" in shown.stdout
    parts = json.loads(cli("monitor", "score.rules", "year.csv", "--by", "seen", "--json").stdout)["parts"]
    assert [month for month, part in parts.items() if any(each["moved"] for each in part["comparisons"])] == ["2025-03"]


@pytest.mark.parametrize(("name", "task"), [("thyroid-train.csv", None), ("risk/caravan.parquet", "risk")])
def test_a_real_table_is_quiet_until_it_is_shifted(shared_data, name, task):
    table = rulegen.tables.read_table(shared_data / name).frame.sample(fraction=1, shuffle=True, seed=0).head(3000)
    rulebase = rulegen.learn(table[::2], target=table.columns[-1], task=task)
    assert not monitor(rulebase, table[1::2]).moved
    first = rulebase.inputs[0].name
    lopsided = table[1::2].sort(first, nulls_last=True).head(500)
    assert first in {name for name, _ in moved(rulebase, lopsided)}


def test_the_record_is_written_as_it_always_has_been():
    text = 'format 2\n\ninput x: number\n    @seen 80 cases, blank 0.05: "<=4" = 0.3, ">4" = 0.7\n'
    text += "output y: number\n    @seen 80 cases, blank 0\n\notherwise y = x\n"
    yaml = "format: 2\n\ninputs:\n  - name: x\n    type: number\n"
    yaml += "    seen: {cases: 80, blank: 0.05, shares: {'<=4': 0.3, '>4': 0.7}}\n"
    assert dumps(loads(text)) == text
    assert dumps(loads(text), "yaml").startswith(yaml)
