"""The figures of `learn` are those of the saved file: its own check, its centres, its history and its report."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.special import expit

import rulegen
from rulegen.cli import main
from rulegen.learning import fitting, studies
from rulegen.learning.validation import held_out as validation
from rulegen.model.seals import has_stale_performance
from rulegen.outcomes import AS_DECLARED
from rulegen.outcomes.risk_pictures import risk_curve
from rulegen.report.canvas import Axis
from rulegen.report.parts import PUBLIC
from rulegen.review.editing.session import Session
from rulegen.review.page.page import report
from rulegen.statistics import Cohort
from rulegen.tables import ReadOptions

RISK = {"target": "died", "task": "risk", "event": "yes"}


def admissions(count=2400, hospitals=8, seed=0):
    """The hospitals differ in how often their patients die, which no input shows."""
    random = np.random.default_rng(seed)
    hospital = 101 + np.arange(count) % hospitals
    age, urea = random.normal(65, 12, count).round(), random.lognormal(2, 0.5, count).round(1)
    logit = -1.5 + (age - 65) / 12 + 1.5 * (np.log(urea) - 2) + np.linspace(-0.9, 0.9, hospitals)[hospital - 101]
    died = np.where(random.random(count) < expit(logit), "yes", "no")
    sex = random.choice(["f", "m"], count)
    return pl.DataFrame({"hospital_id": hospital, "age": age, "urea": urea, "sex": sex, "died": died})


@pytest.fixture(scope="module")
def by_centre():
    return rulegen.study(admissions(), **RISK, centre="hospital_id")


def page_of(tmp_path, rulebase, frame):
    rulegen.save(rulebase, tmp_path / "a.rules")
    frame.write_csv(tmp_path / "a.csv")
    return report(Session(tmp_path / "a.rules", str(tmp_path / "a.csv"), ReadOptions(), AS_DECLARED))


def test_each_centre_is_scored_by_the_rules_of_the_others(by_centre):
    frame = admissions()
    assert "hospital_id" not in by_centre.rulebase.declared and by_centre.job.outcomes.patients is None
    is_last = pl.col("hospital_id") == 108
    others = rulegen.learn(frame.filter(~is_last).drop("hospital_id"), **RISK)
    expected = rulegen.evaluate(others, frame.filter(is_last).drop("hospital_id"))["died_risk"].scores
    found = by_centre.held_out.centres.each.groups["108"]
    assert found["AUC"].measure == expected.concordance
    assert found["Observed over expected"].measure == expected.calibration.observed_over_expected


def test_the_range_at_a_new_centre_shows_what_the_overall_figure_hides(by_centre):
    assert by_centre.held_out.scores.calibration.observed_over_expected.value == pytest.approx(1, abs=0.05)
    low, high = by_centre.held_out.centres.pooled["Observed over expected"].new
    assert low < 0.6 and high > 1.5


def test_the_report_draws_the_centres_from_the_file(by_centre, tmp_path):
    page = page_of(tmp_path, by_centre.rulebase, admissions())
    (plot,) = re.findall(r"<title>AUC, by centre</title>.*?</svg>", page, re.DOTALL)
    assert all(f">{label}<" in plot for label in (*range(101, 109), "Pooled", "At a new centre"))
    assert "Subgroups by hospital_id" in page and "Out of date." not in page


def test_a_tiny_centre_is_not_in_the_file_and_a_patient_is_never_on_both_sides():
    frame = admissions(600, 3).with_columns(
        hospital_id=pl.when(pl.int_range(600) < 2).then(pl.lit("Dr Who")).otherwise(pl.col("hospital_id").cast(str)),
        patient=pl.int_range(600) // 2,
    )
    found = rulegen.study(frame, target="died", task="classification", centre="hospital_id", group="patient")
    assert "Dr Who" in found.held_out.centres.each.groups and "Dr Who" not in rulegen.dumps(found.rulebase)
    for fold in validation.centre_folds(found.job, "hospital_id"):
        assert not set(frame["patient"].filter(fold.training)) & set(frame["patient"].filter(fold.held_out))


def test_many_centres_are_dealt_into_folds_and_one_is_refused(monkeypatch):
    monkeypatch.setattr(validation, "MOST_CENTRE_FOLDS", 3)
    found = rulegen.study(admissions(400).drop("died"), target="urea", centre="hospital_id").held_out
    assert (found.folds, len(found.centres.each.groups), found.scores.cases) == (3, 8, 400)
    with pytest.raises(rulegen.RulegenError, match="two centres"):
        rulegen.learn(admissions(100, 1), **RISK, centre="hospital_id")


def test_the_command_gives_each_centre(tmp_path):
    admissions(600, 3).write_csv(tmp_path / "a.csv")
    command = [
        "learn",
        str(tmp_path / "a.csv"),
        "--target",
        "died",
        "--task",
        "classification",
        "--centre",
        "HOSPITAL_ID",
    ]
    summary = CliRunner().invoke(main, command).stderr
    assert "holding out each hospital_id in turn" in summary and "To expect at a new one" in summary
    held_out = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)["held_out"]
    assert list(held_out["centres"]["each"]["groups"]) == ["101", "102", "103"]


def test_the_file_says_how_it_was_made_whatever_the_order_of_the_columns(tmp_path):
    frame = admissions(500)
    options = {"target": "died", "task": "classification", "folds": 3, "error_cost": {"yes": 2}}
    found = rulegen.study(frame, **options, ignore=["sex", "hospital_id"])
    turned = rulegen.learn(frame[frame.columns[::-1]], **options, ignore=["hospital_id", "sex"])
    assert rulegen.dumps(turned) == rulegen.dumps(found.rulebase)
    saved = rulegen.loads(rulegen.dumps(turned))
    given = {
        "target": "died",
        "task": "classification",
        "form": "list",
        "error_cost": "yes=2",
        "ignore": "hospital_id,sex",
    }
    assert dict(saved.provenance.options) == given
    figures = {each.name: each for each in saved.performance.figures}
    assert figures["Accuracy"].interval == pytest.approx(found.held_out.scores.accuracy.interval, abs=1e-3)
    edited = replace(saved, rules=saved.rules[1:])
    assert has_stale_performance(edited) and "Out of date." in page_of(tmp_path, edited, frame)
    rulegen.save(saved, tmp_path / "kept.rules")
    again = rulegen.learn(frame, target="died", keep=tmp_path / "kept.rules")
    assert again.performance is None and "kept.rules" not in rulegen.dumps(again)


def with_last_fit(monkeypatch, change):
    """The fit of all the rows goes wrong, as the folds' do not."""
    fitted = fitting._fitted

    def changed(job, rows, *learned):
        found = fitted(job, rows, *learned)
        return replace(found, rulebase=change(found.rulebase)) if rows is None else found

    monkeypatch.setattr(fitting, "_fitted", changed)


def test_rules_that_do_worse_than_their_folds_say_so_first(monkeypatch):
    with_last_fit(monkeypatch, lambda rulebase: rulegen.loads(re.sub(r"\+=", "-=", rulegen.dumps(rulebase))))
    found = rulegen.study(admissions(600).drop("hospital_id"), **RISK, folds=3)
    first, second, *_ = found.report()
    assert "saved rules' AUC is 0.2" in first.text and "far from calibrated" in second.text
    assert found.rulebase.performance is None
    with pytest.warns(UserWarning, match="far from calibrated"):
        rulegen.learn(admissions(600).drop("hospital_id"), **RISK)


def test_the_held_out_cut_is_the_saved_one_wherever_the_folds_fell(monkeypatch):
    def with_a_high_cut(rulebase):
        text = rulegen.dumps(rulebase)
        return rulegen.loads(
            re.sub(r"died_score >= (\d+)", lambda cut: f"died_score >= {round(1.4 * int(cut[1]))}", text)
        )

    with_last_fit(monkeypatch, with_a_high_cut)
    found = rulegen.study(admissions().drop("hospital_id"), **RISK, folds=3)
    later = rulegen.evaluate(found.rulebase, admissions(20_000, seed=1).drop("hospital_id"))["died_risk"].scores.chosen
    assert later.sensitivity.value < 0.4
    for measure in ("sensitivity", "specificity"):
        low, high = getattr(found.held_out.scores.chosen, measure).interval
        assert low < getattr(later, measure).value < high


def test_rules_that_answer_far_fewer_cases_than_their_folds_say_so(monkeypatch):
    frame = (
        admissions(900)
        .drop("hospital_id")
        .with_columns(rare=pl.when(pl.int_range(900) % 3 == 0).then(pl.col("sex") == "m").cast(int))
    )
    further = "input rare: number\nrule more: if rare = 1 then died_score += 1\n"
    with_last_fit(monkeypatch, lambda rulebase: rulegen.loads(rulegen.dumps(rulebase) + further))
    assert "the saved rules answer 33% of the cases" in rulegen.study(frame, **RISK, folds=3).cautions[0]


def test_there_are_no_figures_of_rules_that_were_not_saved(monkeypatch):
    with_last_fit(monkeypatch, lambda rulebase: replace(rulebase, rules=rulebase.rules[-1:]))
    found = rulegen.study(admissions(900).drop("hospital_id"), target="died", task="classification", folds=3)
    assert found.held_out is None and found.rulebase.performance is None
    assert any("the whole table gave none" in each for each in found.cautions)


def test_the_complex_model_finds_what_hangs_on_a_ratio():
    random = np.random.default_rng(3)
    quantity, price = random.lognormal(5, 2, 3000), random.lognormal(0, 0.5, 3000)
    died = np.where(random.random(3000) < expit(8 * np.abs(np.log(price)) - 6), "yes", "no")
    frame = pl.DataFrame({"quantity": quantity, "value": quantity * price, "died": died})
    job = rulegen.study(frame, **RISK)
    assert studies.yardstick(job.job, job.fitted.teacher).value > 0.85


def test_a_report_holds_what_a_paper_needs_and_no_small_count(by_centre, tmp_path):
    frame = admissions().with_columns(
        sex=pl.when(pl.int_range(2400) < 2).then(pl.lit("intersex")).otherwise("sex"),
        died=pl.when(pl.int_range(2400) < 2390).then("died"),
        admitted=1991 + pl.int_range(2400) % 7,
    )
    paper = re.sub(
        r"\s+", " ", re.sub(r"<[^>]+>", " ", page_of(tmp_path, by_centre.rulebase, frame).split('id="paper"')[1])
    )
    age = frame.drop_nulls()["age"]
    quartiles = f"age {age.median():g} ({age.quantile(0.25):g} to {age.quantile(0.75):g})"
    wanted = (
        "Rows in the table 2,400",
        "Analysed 2,390",
        quartiles,
        "admitted 1994 (1992 to 1996)",
        "centre = hospital_id",
        "DeLong",
        "Ethical approval",
    )
    assert [text for text in wanted if text not in paper] == [] and "intersex" not in paper


def test_a_curve_is_true_at_the_horizon_and_one_event_draws_none():
    time = np.r_[9.0, np.full(14, 10.0)]
    curve = risk_curve("", Cohort(time < 10, time), Axis.between("", 0, 9.5), 5, PUBLIC)
    assert curve.at_horizon == 0 and not curve.risks.any()
    curve = risk_curve("", Cohort(time < 10, time), Axis.between("", 0, 9.5), 9.2, PUBLIC)
    assert curve.at_horizon == pytest.approx(1 / 15) and not len(curve.times)
    time = np.r_[np.arange(1, 15) * 0.7, np.full(26, 12.0)]
    curve = risk_curve("", Cohort(time < 12, time), Axis.between("", 0, 11), 5, PUBLIC)
    assert np.interp(5, curve.times, curve.risks) == pytest.approx(7 / 40)


@pytest.mark.parametrize("form", ["sum", "list"])
def test_a_weighted_error_is_the_same_in_the_evidence_and_in_evaluate(form):
    random = np.random.default_rng(4)
    weight = random.choice([0.2, 3.1], 600)
    x = random.uniform(0, 10, 600)
    frame = pl.DataFrame({"x": x, "w": weight, "y": 30 * (x > 5) + 2 * x + random.normal(0, 4 / weight)})
    rulebase = rulegen.learn(frame, target="y", weight="w", form=form)
    scored = rulegen.evaluate(rulebase, frame)["y"]
    for each in scored.rules:
        assert each.rule.evidence.decides.error == pytest.approx(each.decides.error, rel=1e-3)
    errors = [each.decides.error for each in scored.rules]
    assert min(errors) - 1e-9 <= scored.scores.fit.mae <= max(errors) + 1e-9
    assert not rulegen.monitor(rulebase, frame).moved


def test_a_chained_rule_fits_every_case_that_it_decides():
    rulebase = rulegen.loads("""input t: number output fever: one of {no, yes} output ill: one of {no, yes}
        rule r1: if t > 38 then fever = yes otherwise fever = no
        rule r2: if fever = no then ill = no otherwise ill = yes""")
    frame = pl.DataFrame({"t": [37, 39, None, None, 36], "ill": ["no", "yes", "no", "yes", "no"]})
    first = rulegen.evaluate(rulebase, frame)["ill"].rules[0]
    assert first.alone == first.decides and (first.decides.cases, first.unanswered) == (4, 2)
