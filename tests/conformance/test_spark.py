"""Running, sampling and counting on Spark give what they give on one machine."""

import datetime
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.errors import DataError
from rulegen.evaluation.evidence import with_evidence
from rulegen.export import export
from rulegen.language import loads
from rulegen.model.seals import stale_rules
from tests.benchmarks.harness import clinic_table
from tests.conformance.corpus import awkward_table, named
from tests.conformance.local_spark import spark, uses_java  # noqa: F401
from tests.learning.helpers import cohort

pytestmark = uses_java

RULES = """format 1
input test_0: number, range 60 to 130
input smoker: one of {no, yes}
input ward: one of {east}
output risk: one of {low, medium, high}
rule r1: if test_0 > 120 and smoker = yes then risk = high
rule r2: if ward = east and test_0 <= 55 then risk = medium
otherwise risk = low
"""


@pytest.fixture
def on_spark(spark):  # noqa: F811
    return lambda frame: spark.createDataFrame(frame.to_arrow())


@pytest.fixture
def helpers(on_spark):
    from rulegen.learning import spark as module

    return module


def test_a_table_comes_back_with_the_local_columns_and_its_own_untouched(on_spark):
    engine = rulegen.Engine(named("hostile.rules"))
    frame = awkward_table(engine.rulebase, 60).fill_nan(None)
    frame = frame.with_columns(tags=pl.lit(["a", "b"]), ID=pl.int_range(60, dtype=pl.Int16))
    found = pl.DataFrame(engine.run_table(on_spark(frame), prefix="new.").toArrow())
    wanted = engine.run_table(frame, prefix="new.")
    assert found.to_dicts() == wanted.to_dicts()
    assert found.schema["ID"] == pl.Int16
    assert wanted["new.rulegen_problems"].count() > 0


@pytest.mark.parametrize("name", ["loan.rules", "curb65.rules"])
def test_sums_and_sets_come_back_as_they_do_locally(on_spark, name):
    engine = rulegen.Engine(named(name))
    frame = awkward_table(engine.rulebase, 40).fill_nan(None)
    assert pl.DataFrame(engine.run_table(on_spark(frame)).toArrow()).to_dicts() == engine.run_table(frame).to_dicts()


def test_a_field_of_a_struct_feeds_its_input(on_spark):
    engine = rulegen.Engine(loads("input `patient.age`: number\noutput old: sum\nrule r: old += `patient.age`"))
    found = engine.run_table(on_spark(pl.DataFrame({"patient": [{"age": 70}]})))
    assert found.first().old_answer == 70


def test_running_a_table_starts_no_job(on_spark):
    frame = on_spark(clinic_table(50, tests=4))
    context = frame.sparkSession.sparkContext
    context.setJobGroup("lazy", "")
    result = rulegen.Engine(loads(RULES)).run_table(frame)
    assert not context.statusTracker().getJobIdsForGroup("lazy")
    assert len(result.collect()) == 50
    assert context.statusTracker().getJobIdsForGroup("lazy")


def test_absent_and_clashing_columns_are_refused_at_once(on_spark):
    engine, frame = rulegen.Engine(loads(RULES)), clinic_table(5, tests=4)
    with pytest.raises(DataError, match="smokr"):
        engine.run_table(on_spark(frame.rename({"smoker": "smokr"})))
    with pytest.raises(DataError, match="prefix"):
        engine.run_table(on_spark(frame.with_columns(risk_answer=1)))


def test_the_query_of_a_chained_rulebase_can_be_filtered(on_spark):
    """Spark would otherwise copy every step into the filter, until it ran out of memory."""
    rulebase = named("curb65.rules")
    cases = on_spark(frame := awkward_table(rulebase, 40))
    cases.createOrReplaceTempView("cases")
    found = cases.sparkSession.sql(export(rulebase, "sql", dialect="spark")).where("risk_answer IS NULL")
    assert found.count() == rulegen.Engine(rulebase).run_table(frame)["risk_answer"].null_count() > 0


def test_a_sample_keeps_rare_classes_and_its_weights_restore_their_shares(on_spark, helpers):
    labels = [0] * 18_000 + [1] * 1_990 + [2] * 7 + [None] * 3
    frame = on_spark(pl.DataFrame({"row": range(20_000), "a.b": labels}))
    sample, weights = helpers.stratified_sample(frame, "a.b", 500)
    assert 400 < sample.height < 650
    assert (sample["a.b"] == 2).sum() == 7
    assert weights.mean() == pytest.approx(1)
    assert weights[sample["a.b"].eq_missing(1).to_numpy()].sum() / weights.sum() == pytest.approx(1_990 / 20_000)
    assert helpers.stratified_sample(frame, "a.b", 500)[0].equals(sample)


def test_a_sample_of_patients_has_all_the_rows_of_each(on_spark, helpers):
    visits = pl.DataFrame({"patient": np.arange(6000) // 4, "pulse": np.arange(6000) % 90})
    sample = helpers.sample_of_patients(on_spark(visits), "patient", 1000)
    assert 800 < sample.height < 1200
    assert set(sample["patient"].unique_counts()) == {4}


def test_a_numeric_target_is_sampled_plainly(on_spark, helpers):
    sample, weights = helpers.stratified_sample(on_spark(pl.DataFrame({"y": np.arange(5000) / 2})), "y", 500)
    assert 400 < sample.height < 600
    assert np.allclose(weights, 1)


def test_evidence_is_counted_on_all_rows_which_the_inputs_then_cover(on_spark, helpers):
    frame = clinic_table(3000, tests=4).with_columns(seen=datetime.date(2024, 1, 31))
    counted = helpers.with_evidence(loads(RULES), on_spark(frame).repartition(3))
    low, high = counted.declared["test_0"].range
    assert low <= frame["test_0"].min() < frame["test_0"].max() <= high
    assert set(counted.declared["ward"].categories) == set(frame["ward"])
    assert counted == with_evidence(replace(loads(RULES), inputs=counted.inputs), frame)
    assert helpers.with_evidence(loads(RULES), on_spark(frame), fixed=["test_0"]).declared["test_0"].range == (60, 130)


@pytest.mark.parametrize("target", ["risk", "smokes", "cost"])
def test_learning_from_a_sample_counts_every_row(on_spark, monkeypatch, target):
    monkeypatch.setattr("rulegen.learning.spark.SAMPLE_ROWS", 1500)
    frame = clinic_table(6000, tests=5).with_columns(smokes=pl.col("test_1") > 90, cost=pl.col("test_0") * 2)
    frame = frame.drop({"risk", "smokes", "cost"} - {target}).cast({"test_1": pl.Decimal(6, 1), "test_4": pl.Float32})
    rulebase = rulegen.learn(on_spark(frame), target=target)
    assert len(rulebase.rules) > 1
    deciding = [rule for rule in rulebase.rules if rule.sign == "="] or rulebase.rules[:1]  # a formula's base
    assert sum(rule.evidence.decides.cases for rule in deciding) == 6000
    assert not stale_rules(rulebase)
    assert rulebase.rules == with_evidence(rulebase, frame).rules
    assert not any(rulegen.Engine(rulebase).run_table(frame)["rulegen_problems"])


@pytest.mark.filterwarnings("ignore:There are too few events")
@pytest.mark.parametrize(
    "options", [{"task": "risk", "ignore": "days"}, {"time": "days"}, {"time": "days", "form": "list"}], ids=str
)
def test_risks_are_learned_from_a_sample_with_the_rates_and_counts_of_all_rows(on_spark, monkeypatch, options):
    monkeypatch.setattr("rulegen.learning.spark.SAMPLE_ROWS", 2000)
    frame, truth = cohort(8000)
    frame = frame.with_columns(age=frame["age"].clone().scatter(range(0, 8000, 50), -999).scatter(1, 4321.5))
    rulebase = rulegen.learn(on_spark(frame), target="died", **options)
    assert rulebase.rules == with_evidence(rulebase, frame).rules
    assert sum(rule.evidence.decides.cases for rule in rulebase.rules_for["died_risk"]) == 8000
    assert rulebase.declared["age"].range == (0, 20_000) and rulebase.declared["age"].missing == ("-999",)
    assert rulegen.evaluate(rulebase, frame)["died_risk"].scores.concordance.value > 0.75
    risks = rulegen.Engine(rulebase).run_table(frame)["died_risk_guess"]
    assert risks.mean() == pytest.approx(truth.mean(), abs=0.025)
