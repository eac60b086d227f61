"""Tables on which a learner would mislead, lose a pattern or give a secret away, at the default settings."""

import datetime
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rulegen
from tests.learning.helpers import accuracy, guesses, inputs, screening, size


def coded(rows, codes, seed=0, noise=0.0):
    """A third of the codes mean illness."""
    draw = np.random.default_rng(seed)
    code = draw.integers(codes, size=rows)
    ill = (code * 7 % 3 == 0) ^ (draw.random(rows) < noise)
    return pl.DataFrame({"icd": [f"K{each}x" for each in code], "age": draw.integers(20, 90, rows), "y": ill})


@pytest.mark.parametrize(("rows", "codes"), [(100_000, 1000), (40_000, 3000), (3000, 300)])
def test_many_codes_that_decide_the_outcome_are_learned(rows, codes):
    rulebase = rulegen.learn(coded(rows, codes), target="y")
    assert size(rulebase) == (1, 1)
    assert accuracy(rulebase, coded(5000, codes, seed=1)) > 0.995


def test_many_codes_are_learned_through_noise_and_beside_another_input():
    def table(seed, noise):
        return coded(60_000, 600, seed, noise).with_columns(y=pl.col("y") & (pl.col("age") > 40))

    assert accuracy(rulegen.learn(table(0, 0.05), target="y", task="classification"), table(1, 0)) > 0.98


def test_many_codes_are_learned_for_a_number():
    table = coded(20_000, 800).with_columns(y=pl.col("y") * 10.5 + np.sin(np.arange(20_000)))
    assert (guesses(rulegen.learn(table, target="y", form="list"), table) - table["y"]).std() < 0.8


def test_codes_that_cannot_be_named_are_told():
    table = coded(6000, 600).with_columns(y=pl.col("age") > 60)
    assert "Rules cannot name the rarest 346 of the 600 categories of icd" in " ".join(
        rulegen.study(table, "y").job.notes
    )


def visits(signal, patients=375, each=16, seed=0):
    """The outcome and the inputs belong to the patient, and the inputs differ a little between visits."""
    draw = np.random.default_rng(seed)
    traits = draw.normal(size=(4, patients))
    ill = signal * traits[0] + draw.normal(size=patients) > 0
    patient = draw.permutation(np.repeat(np.arange(patients), each))
    columns = {
        f"x{at}": (trait[patient] + draw.normal(size=len(patient)) / 50).round(3) for at, trait in enumerate(traits)
    }
    return pl.DataFrame({"patient_id": patient + 1001, **columns, "y": ill[patient]})


def test_repeat_visits_are_grouped_so_the_reported_accuracy_is_true():
    found = rulegen.study(visits(1.5), "y", folds=3)
    on_new_patients = accuracy(found.rulebase, visits(1.5, patients=3000, each=1, seed=1))
    assert found.job.group == "patient_id"
    first_visits = found.job.frame.unique("patient_id", keep="first", maintain_order=True)
    assert size(found.rulebase)[1] <= size(rulegen.learn(first_visits, target="y"))[1] + 2
    assert found.held_out.scores.accuracy.value == pytest.approx(on_new_patients, abs=0.05)
    assert np.ptp(found.held_out.scores.accuracy.interval) > 0.05  # as for 375 cases, not 6,000


@pytest.mark.parametrize("each", [4, 40])
def test_noise_in_repeat_visits_gets_next_to_no_rules(each):
    assert size(rulegen.learn(visits(0, each=each), target="y", task="classification"))[1] <= 2


def test_a_numeric_outcome_of_repeat_visits_is_not_memorised():
    table = visits(0).with_columns(y=(pl.col("patient_id").hash() % 1000).cast(pl.Float64))
    assert size(rulegen.learn(table, target="y", form="list"))[1] <= 2


def days(count):
    return pl.date_range(
        datetime.date(2021, 1, 1), datetime.date(2021, 1, 1) + datetime.timedelta(count - 1), eager=True
    )


def sales(wave):
    draw = np.random.default_rng(0)
    promotion = draw.random(1000) < 0.3
    return pl.DataFrame(
        {"day": days(1000), "promotion": promotion, "sales": wave + 8 * promotion + draw.normal(size=1000)}
    )


@pytest.mark.parametrize("kind", [pl.Date, pl.Datetime])
def test_dates_that_only_memorise_the_past_are_left_out(kind):
    table = sales(20 * np.sin(np.arange(1000) / 31.8 + 1)).with_columns(pl.col("day").cast(kind) + pl.duration(hours=5))
    found = rulegen.study(table, "sales", form="list", folds=5)
    assert "day" not in inputs(found.rulebase) and "latest rows" in found.job.left_out["day"]
    assert (found.held_out.latest, found.held_out.scores.cases) == ("day", 200)
    assert found.held_out.scores.fit.r2 < 0.3


def test_the_task_is_chosen_without_a_date_that_only_memorises():
    table = pl.DataFrame({"day": days(1000), "x": np.arange(1000) % 7, "y": np.arange(1000) // 50 % 4 == 1})
    found = rulegen.study(table, "y")
    assert "day" in found.job.left_out and found.reason.startswith("A risk was learned")


def test_a_date_that_helps_on_the_latest_rows_stays():
    found = rulegen.study(sales(30.0 * (np.arange(1000) > 400)), "sales", form="list", folds=5)
    assert 'date "2022-02-05"' in str(found.rulebase)
    assert found.held_out.latest == "day" and found.held_out.scores.fit.r2 > 0.8


@pytest.mark.parametrize(("name", "options"), [("date_of_birth", {}), ("day", {"types": {"day": "date"}})])
def test_a_date_of_birth_or_a_date_that_was_asked_for_stays(name, options):
    table = pl.DataFrame({name: days(500 * 20)[::20], "y": np.arange(500) < 200})
    assert inputs(rulegen.learn(table, target="y", **options)) == {name}


def test_the_births_of_a_study_of_the_newborn_are_calendar_dates():
    table = pl.DataFrame({"date_of_birth": days(1000), "x": np.arange(1000) % 7, "y": np.arange(1000) // 50 % 4 == 1})
    assert "date_of_birth" in rulegen.study(table, "y").job.left_out


@pytest.mark.parametrize("seed", range(2))
def test_a_sensitivity_is_reported_only_for_rules_like_those_that_earned_it(seed):
    found = rulegen.study(
        screening(150, seed).with_columns(pl.col("a", "b").shuffle(seed)),
        "state",
        sensitivity="ill=0.9",
        task="classification",
        folds=3,
    )
    if found.held_out is None:
        assert "No sensitivity can be given" in found.cautions[0]
    else:
        assert len({size(each) == (0, 0) for each in (found.rulebase, *found.held_out.rulebases)}) == 1


@pytest.mark.parametrize("method", ["tuned", "id3", "cart"])
@pytest.mark.parametrize("rows", [1, 12])
def test_what_one_person_alone_has_is_nowhere_in_the_file(method, rows):
    referrer = ["GP", "ward", "clinic"] * 100 + ["Dr Example, 555 0100"] * rows
    patient = [*range(300), *[300] * rows]
    table = pl.DataFrame({"referrer": referrer, "who": patient, "y": [each not in ("GP", "ward") for each in referrer]})
    rulebase = rulegen.learn(table, target="y", method=method, group="who")
    assert inputs(rulebase) == {"referrer"} and "Example" not in rulegen.dumps(rulebase)
    assert rulegen.Engine(rulebase).run({"referrer": referrer[-1]})["y"].answer is None


def test_no_number_in_the_file_gives_an_extreme_away():
    def declared(most):
        x = np.append(np.linspace(3.17, 400, 299).round(2), most)
        return rulegen.learn(pl.DataFrame({"x": x, "y": x > 200}), target="y").inputs[0]

    assert declared(471.3).range == declared(488.9).range == (0, 2000)
    assert declared(471.3).usual == (40, 370)


@pytest.mark.parametrize("options", [{"form": "list"}, {"form": "list", "loss": "absolute"}])
def test_no_rule_concludes_one_rows_own_number(options):
    x = np.arange(200.0)
    table = pl.DataFrame({"x": x / 7, "y": np.append(x[1:] > 100, 3.4321)})
    assert min(rule.evidence.decides.cases for rule in rulegen.learn(table, target="y", **options).rules) > 1


def glucose(blank):
    level = np.random.default_rng(0).integers(60, 212, 600)
    return pl.DataFrame(
        {"glucose": np.where(np.arange(600) % 25, level, blank), "y": np.where(level > 140, "ill", "well")}
    )


@pytest.mark.parametrize(("code", "options"), [(-999, {}), (9999, {}), (0, {"missing": "glucose=0"})])
def test_a_code_for_missing_is_written_into_the_file_and_gets_no_answer(code, options):
    rulebase = rulegen.loads(rulegen.dumps(rulegen.learn(glucose(code), target="y", **options)))
    assert rulebase.inputs[0].missing == (str(code),) and rulebase.inputs[0].range == (0, 700)
    answers = [rulegen.Engine(rulebase).run({"glucose": level})["y"].answer for level in (code, 70, 600)]
    assert answers == [None, "well", "ill"]


def test_an_order_may_hold_signs_of_comparison():
    table = pl.DataFrame({"size": ["<=20", "20-50", ">50"] * 20, "y": list("abb") * 20})
    assert rulegen.learn(table, target="y", ordered="size=<=20,20-50,>50").inputs[0].categories == (
        "<=20",
        "20-50",
        ">50",
    )


def test_columns_may_be_named_in_any_case_where_only_one_fits():
    table = screening(200).rename(str.upper)
    rulebase = rulegen.learn(table, target="state", ignore="b", test_cost="a=3", task="classification")
    assert (rulebase.outputs[0].name, inputs(rulebase) - {"A"}) == ("STATE", set())
    with pytest.raises(rulegen.RulegenError, match="no column 'state'"):
        rulegen.learn(table.with_columns(State=1), target="state")


@pytest.mark.parametrize(("target", "options"), [("diagnosis", {}), ("max HR", {"form": "list"})])
def test_the_order_of_the_columns_changes_no_byte(rulebases, target, options):
    table = pl.read_csv(rulebases / "heart.csv").with_columns(twin=pl.col("thal"))
    texts = {rulegen.dumps(rulegen.learn(each, target=target, **options)) for each in (table, table[:, ::-1])}
    assert len(texts) == 1


def test_many_classes_take_little_memory():
    table = pl.DataFrame({"x": np.arange(1500) // 5 / 2, "y": [f"c{row // 5}" for row in range(1500)]})
    tracemalloc.start()
    found = rulegen.study(table, target="y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6 and accuracy(found.rulebase, table) > 0.4
    assert "300 classes" in found.job.notes[-1]


@pytest.mark.parametrize("unit", [1e-320, 1e300, 5e307])
def test_only_the_ratios_of_weights_matter(unit):
    table = screening(300, ill_from=0).with_columns(w=pl.Series([1.0, 2.0] * 150))
    plain, scaled = (
        rulegen.learn(table.with_columns(pl.col("w") * by), target="state", weight="w") for by in (1, unit)
    )
    assert plain == scaled and plain.origin.weight == "w"


def test_weights_that_drown_the_other_rows_are_refused():
    with pytest.raises(rulegen.RulegenError, match="run from 1 to 1e\\+308"):
        rulegen.learn(screening(50).with_columns(w=pl.Series([1e308] + [1.0] * 49)), target="state", weight="w")


KERNEL = """
from rulegen.learning.kernels import kernel
from steps import added

@kernel
def outer(x):
    return added(x)

print(outer(1))
"""


def test_a_kernel_is_compiled_afresh_when_its_cache_is_stale_or_cut(tmp_path):
    def run(amount):
        steps = f"from rulegen.learning.kernels import step\n@step\ndef added(x):\n    return x + {amount}\n"
        (tmp_path / "steps.py").write_text(steps)
        places = {"PYTHONPATH": str(Path(rulegen.__file__).parent.parent), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-B", tmp_path / "main.py"], env=os.environ | places, capture_output=True
        )
        return done.stdout.decode().strip() or done.stderr

    (tmp_path / "main.py").write_text(KERNEL)
    assert (run(1), run(2)) == ("2", "3")
    for pattern, share in (("*.nbc", 0.5), ("*.nbi", 0)):
        (file,) = (tmp_path / "cache").rglob(pattern)
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
        assert run(2) == "3"
