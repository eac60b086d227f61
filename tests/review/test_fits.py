"""Whether a risk is up to date follows from the file alone, and edited items are written as `learn` writes them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from rulegen import check, load, refit, save
from rulegen.errors import OptionError
from rulegen.model.fits import outdated_risks, with_fit_records
from rulegen.model.seals import is_approved
from rulegen.outcomes import StudyQuestion
from rulegen.review.editing.actions import UnconfirmedError
from rulegen.review.editing.session import Session
from rulegen.review.keys import key
from tests.review.helpers import again, do, restarted, retype
from tests.review.scores import SCORE, SURVIVAL_SCORE, admissions, fitted_session

GUESSING = SCORE.replace("format 2", "format 3").replace(
    "death_score: sum", "death_score: sum, guess 1 if systolic is missing"
)


@pytest.fixture(params=[2, 3], ids=["format 2", "format 3"])
def session(request, tmp_path):
    session = fitted_session(tmp_path, SURVIVAL_SCORE)
    if request.param == 2:
        save(with_fit_records(session.rulebase, {"death_risk": None}), session.path)
    return again(session)


def restore(session):
    session = restarted(session)
    do(session, "recover", edits=key(session.recoverable[0].path.name))
    return session


def edit_on_disk(session, old, new):
    text = session.path.read_text()
    assert old in text
    session.path.write_text(text.replace(old, new))


def assert_out_of_date(session):
    for action in ("approve", "keep_risks"):
        with pytest.raises(OptionError, match="Refit"):
            do(session, action, consenting=True, name="Reviewer A")
    do(session, "save")
    assert outdated_risks(load(session.path)) == ["death_risk"]


@pytest.mark.parametrize("changed_again", [False, True])
@pytest.mark.parametrize("route", ["restore", "reopen"])
def test_a_refit_holds_over_a_restart_only_for_its_own_points(session, route, changed_again):
    do(session, "conclude", "r3", conclusion=5)
    do(session, "refit")
    if changed_again:
        do(session, "conclude", "r3", conclusion=9)
    if route == "restore":
        session = restore(session)
    else:
        edit_on_disk(session, "rule r4", "# A colleague's.\nrule r4")
        do(session, "reopen")
    if changed_again:
        assert_out_of_date(session)
    else:
        do(session, "approve", name="Reviewer A")
        assert load(session.path).declared["death_risk"].fitted.cases > 550


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("by days = 365", "by days = 730"),
        ("by days = 365", "by days = 365 (weeks)"),
        ("status = dead", "status = alive"),
        ("death_score: sum", "death_score: sum, at least 2"),
        ("10 of age", "10 of systolic"),
    ],
)
def test_another_question_or_item_in_the_text_outdates_the_risk(session, old, new):
    original = session.path.read_bytes()
    retype(session, old, new)
    assert_out_of_date(session)
    assert_out_of_date(again(session))
    do(session, "undo")
    do(session, "save")
    assert session.path.read_bytes() == original


def test_renaming_a_risk_does_not_bring_it_up_to_date(session):
    do(session, "conclude", "r3", conclusion=9)
    retype(session, "death_risk", "chance")
    assert outdated_risks(session.rulebase) == ["chance"]


def test_points_edited_on_disk_stay_marked_when_the_evidence_is_recounted(cli, session):
    edit_on_disk(session, "death_score -= 1", "death_score -= 4")
    assert_out_of_date(again(session))
    assert [finding.kind for finding in check(load(session.path))] == ["outdated-risk"]
    assert "death_risk is out of date" in cli("run", session.path, "--set", "age=70").stderr
    assert cli("refit", session.path, session.current.table.source, "-o", "new.rules").exit_code == 0
    assert "out of date" not in cli("run", "new.rules", "--set", "age=70").stderr


def test_a_retyped_risk_is_signed_only_once_it_is_confirmed(session):
    retype(session, "exp(", "exp(0.1 + ")
    with pytest.raises(OptionError, match="out of date"):
        do(session, "approve", name="Reviewer A")
    with pytest.raises(UnconfirmedError):
        do(session, "keep_risks")
    do(session, "keep_risks", consenting=True)
    do(session := restore(session), "approve", name="Reviewer A")
    assert is_approved(load(session.path)) and "@confirmed seal" in session.path.read_text()
    edit_on_disk(session, "death_score -= 1", "death_score -= 4")
    assert outdated_risks(load(session.path)) == ["death_risk"]


def test_a_refit_on_the_few_cases_that_have_a_new_item_is_asked_about_and_recorded(tmp_path):
    lactate = pl.Series(np.where(np.arange(600) % 10 == 1, np.arange(600) % 7, np.nan)).fill_nan(None)
    session = fitted_session(tmp_path, SCORE, admissions().with_columns(lactate=lactate))
    retype(session, "rule r4", "rule r5: if lactate > 3 then death_score += 2\nrule r4")
    with pytest.raises(UnconfirmedError, match="Only 60 of the 600 cases"):
        do(session, "refit")
    do(session, "refit", consenting=True)
    do(session, "save")
    assert "@fitted to 60 cases" in session.path.read_text()


@pytest.mark.parametrize("declared", ["", "input bill: number\n"])
def test_an_item_that_moves_to_another_column_is_written_as_a_learned_one(tmp_path, declared):
    session = fitted_session(tmp_path, GUESSING)
    stable = (replace(rule, evidence=replace(rule.evidence, stability=0.9)) for rule in session.rulebase.rules[:4])
    save(replace(session.rulebase, rules=(*stable, *session.rulebase.rules[4:])), session.path)
    original = session.path.read_bytes()
    session = again(session)
    moved = "rule r2: death_score += 2 for each 20 of {}"
    retype(session, moved.format("systolic"), declared + moved.format("bill"))
    do(session, "save")
    saved = load(session.path)
    bill = saved.declared["bill"]
    assert bill.usual and bill.seen and (declared or bill.range)
    assert "systolic" not in saved.declared and "systolic" not in dict(saved.declared["death_score"].guesses)
    assert [rule.evidence.stability for rule in saved.rules[:3]] == [0.9, None, 0.9]
    retype(session, moved.format("bill"), moved.format("systolic"))
    do(session, "save")
    assert session.path.read_bytes() == original


def test_a_removed_item_takes_its_input_only_from_a_learned_file(tmp_path):
    session = fitted_session(tmp_path, GUESSING)
    do(session, "remove_rule", "r2")
    assert "systolic" not in session.rulebase.declared
    save(replace(session.saved.rulebase, origin=None), session.path)
    do(session := Session(session.path), "remove_rule", "r2")
    assert "systolic" in session.rulebase.declared
    assert "systolic" not in dict(session.rulebase.declared["death_score"].guesses)


@pytest.mark.parametrize("asked", [{}, {"horizon": 100}, {"outcome": "death=yes"}], ids=str)
def test_a_refit_is_to_the_declared_question_in_its_own_unit(tmp_path, asked):
    fitted = fitted_session(tmp_path, SURVIVAL_SCORE)
    fitted.close()
    admissions().with_columns(days=pl.format("{} hours", pl.col("days") * 24)).write_csv(tmp_path / "hours.csv")
    session = Session(fitted.path, str(tmp_path / "hours.csv"), question=StudyQuestion.asked(**asked))
    do(session, "conclude", "r3", conclusion=5)
    do(session, "refit", consenting=True)
    assert session.current.recounted.rules == refit(session.rulebase, admissions()).rules
