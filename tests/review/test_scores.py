"""The card, the pictures and the edits of format 2 rulebases."""

import re

import numpy as np
import polars as pl
import pytest

from rulegen.errors import OptionError
from rulegen.language import load, loads, save
from rulegen.model.fits import outdated_risks
from rulegen.model.seals import is_approved, stale_rules
from rulegen.model.text import rule_text
from rulegen.outcomes import StudyQuestion
from rulegen.outcomes.risk_pictures import risk_curve
from rulegen.report.canvas import Axis
from rulegen.review.editing.actions import Request, UnconfirmedError, perform
from rulegen.review.editing.session import Session
from rulegen.review.keys import key, keyed_rules
from rulegen.review.page.page import Page, View, report
from tests.review.helpers import again, do, open_session
from tests.review.scores import FORMULA, ITEMS, RISK_GROUPS, SCORE, SURVIVAL_SCORE, admissions

KINDS = {"score": SCORE, "survival": SURVIVAL_SCORE, "groups": RISK_GROUPS, "formula": FORMULA, "items": ITEMS}


def without_data(folder, text):
    save(loads(text), folder / "a.rules")
    return Session(folder / "a.rules")


def draws_whole(session):
    rules = keyed_rules(session.rulebase.rules)
    for html in (Page(session, View(rules, case={})).render("page.html"), report(session)):
        assert html.count('<li class="rule"') == len(rules) and not re.findall(r".{0,60}\b(?:nan|inf|None)\b", html)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_opens_with_any_table_or_none(tmp_path, kind):
    frame = admissions(120)
    outcomeless = frame.drop("death", "status", "days", "bill")
    eventless = frame.with_columns(death=pl.lit("no"), status=pl.lit("alive"))
    for table in (frame, frame.head(3), outcomeless, eventless):
        draws_whole(session := open_session(tmp_path, KINDS[kind], table))
    draws_whole(Session(session.path))


def test_every_bundled_rulebase_opens_without_a_table(rulebases):
    for path in [*rulebases.glob("*.rules"), rulebases.parent / "tests/language/format2/everything.rules"]:
        draws_whole(Session(path))


def test_a_typed_score_is_held_against_a_named_outcome(cli, tmp_path):
    session = open_session(tmp_path, ITEMS, admissions())
    assert cli("review", session.path, tmp_path / "a.csv", "--outcome", "death=yes", "-o", "a.html").exit_code == 0
    assert all(words in (tmp_path / "a.html").read_text() for words in ("ROC curve", "(95% interval)"))
    assert "for a table" in cli("review", session.path, "--outcome", "death=yes").stderr
    session = open_session(tmp_path, ITEMS, admissions(), question=StudyQuestion("death=yes"))
    do(session, "drop_condition", "r3", condition="diabetes = yes")
    do(session, "save")
    assert not any(rule.evidence for rule in load(session.path).rules)


def test_the_card_lists_only_totals_that_a_case_can_reach(tmp_path):
    text = """
        format 2
        input age: number
        input stroke: one of {no, yes}
        output score: sum
        rule older: if 65 <= age < 75 then score += 1
        rule oldest: if age >= 75 then score += 2
        rule stroke: if stroke = yes then score += 4
    """
    assert Page(without_data(tmp_path, text)).score_cards[0].totals == [0, 1, 2, 4, 5, 6]


def test_a_long_scale_is_banded_to_one_page_but_never_across_the_cut(tmp_path):
    text = SCORE.replace("1 for each 10", "1 for each 0.25").replace("0.52", "0.03").replace(">= 4", ">= 71")
    rows = Page(without_data(tmp_path, text)).score_cards[0].rows
    assert len(rows) <= 44 and (rows[0].low, rows[-1].high) == (-1, 166)
    assert [row.readings[1] for row in rows] == ["yes" if row.low >= 71 else "no" for row in rows]


@pytest.mark.parametrize("kind", ["score", "survival"])
def test_no_mark_in_a_report_rests_on_fewer_than_five_cases(tmp_path, kind):
    page = Page(open_session(tmp_path, KINDS[kind], admissions(150)), live=False, with_cases=False)
    groups = [row.observed for row in page.score_cards[0].rows if row.observed]
    assert min(group.cases for group in groups) >= 5 and len(groups) < len(page.score_cards[0].rows)
    assert sum(group.cases for group in groups) == page.revision.scored["death_score"].scores.answered.count
    parts = {getattr(part, "title", "")[:9]: part for part in page.summaries[0].parts}
    flagged = [row[4].measure.cases for row in parts["What each"].rows]
    assert -np.diff([150, *flagged, 0]).max() >= 5
    assert re.search(r'points="([^"]*)"[^>]*stroke-width="2"', parts["ROC curve"].svg)[1].count(",") == len(flagged) + 2


def test_a_private_survival_curve_steps_by_five_events_or_more(tmp_path):
    page = Page(open_session(tmp_path, SURVIVAL_SCORE, admissions(150)), live=False, with_cases=False)
    cohort = page.summaries[0].scored.outcomes.cohort
    curve = risk_curve("", cohort, Axis.between("", 0, 1200), 365, page.privacy)
    events = [np.count_nonzero(cohort.event & (cohort.time <= time)) for time in curve.times]
    assert np.diff([0, *events]).min() >= 5 and np.count_nonzero(cohort.time >= curve.times[-1]) >= 5
    assert not {"1", "2", "3", "4"} & set(curve.at_risk)


def test_only_a_page_with_cases_has_a_dot_for_each(tmp_path):
    session = open_session(tmp_path, FORMULA, admissions(200))
    assert (report(session).count('r="1.8"'), report(session, with_cases=True).count('r="1.8"')) == (0, 200)


def test_points_that_are_put_back_need_no_refit(tmp_path):
    session = open_session(tmp_path, SCORE, admissions())
    do(session, "conclude", "r4", conclusion=3)
    assert outdated_risks(session.rulebase) == ["death_risk"]
    do(session, "conclude", "r4", conclusion="−1")
    assert not session.unsaved and not outdated_risks(session.rulebase)


def test_risk_groups_are_refitted_after_a_threshold_moves(tmp_path):
    session = open_session(tmp_path, RISK_GROUPS, frame := admissions())
    do(session, "conclude", "r2", conclusion="25%")
    assert session.rulebase.rules[1].conclusion.value == 0.25
    do(session, "move_threshold", "r2", threshold=0, value=50)
    do(session, "refit")
    do(session, "approve", name="Reviewer A")
    young = frame.filter(pl.col("age") <= 50)
    assert session.rulebase.rules[2].conclusion.value == pytest.approx((young["death"] == "yes").mean(), abs=0.02)
    assert not stale_rules(load(session.path))


def test_without_a_table_edited_points_stay_marked_until_the_risks_are_vouched_for(tmp_path):
    do(session := without_data(tmp_path, SCORE), "conclude", "r3", conclusion=3)
    do(session, "save")
    with pytest.raises(OptionError, match="out of date"):
        do(session := again(session), "approve", name="Reviewer A")
    do(session, "keep_risks", consenting=True)
    do(session, "approve", name="Reviewer A")
    assert is_approved(saved := load(session.path)) and not any(rule.evidence for rule in saved.rules)


def test_a_coefficient_can_be_edited(tmp_path):
    do(session := without_data(tmp_path, FORMULA), "conclude", "r1", conclusion="-70")
    assert rule_text(session.rulebase.rules[1]) == "rule r1: bill -= 70 * (clip(age, 30, 95) - 65)"


def test_a_rule_with_several_conclusions_is_edited_as_one(tmp_path):
    text = """
        format 2
        input hours: number
        input icd: text
        input symptoms: any of {cough, fever}
        output reasons: any of {late, other}
        output priority: one of {low, high}
        rule r1: if hours < 1 then priority = low
        rule r2: if hours > 4 then reasons += late and priority = high
    """
    session = without_data(tmp_path, text)
    second = {"rule": key("priority", "r2")}
    do(session, "add_condition", "r2", input="symptoms", comparison="lacks", value="Fever")
    do(session, "add_condition", "r2", input="icd", comparison="starts with", value="E11")
    for action, fields in (("note", {"note": "Both."}), ("move_rule", {"position": "0"})):
        perform(session, Request(second | fields | {"action": action}, "", session.version))
    assert session.rulebase.rules[0].note == "Both."
    assert rule_text(*session.rulebase.rules[:2]) == (
        'rule r2: if hours > 4 and not symptoms has fever and icd starts with "E11" '
        "then reasons += late and priority = high"
    )
    do(session, "remove_rule", "r2", consenting=True)
    assert [rule.id for rule in session.rulebase.rules] == ["r1"]


@pytest.mark.parametrize("kind", ["score", "survival"])
def test_a_report_does_not_depend_on_how_extreme_one_patient_is(tmp_path, kind):
    def with_extreme(age, days):
        frame = admissions(150)
        frame[0, "age"], frame[0, "days"] = age, days
        return report(open_session(tmp_path, KINDS[kind], frame))

    assert with_extreme(104, 2000) == with_extreme(117, 9000)


@pytest.mark.parametrize(("time", "unit"), [("Months to death", "months"), ("time to death", None)])
def test_the_page_names_no_unit_of_time_that_is_not_known(tmp_path, time, unit):
    html = report(
        open_session(
            tmp_path, SURVIVAL_SCORE.replace("by days", f"by `{time}`"), admissions(150).rename({"days": time})
        )
    )
    assert "days" not in html and f">{unit or time}</text>" in html
    assert ("events within 365 months" in html) == bool(unit)


def test_an_event_that_is_coded_0_is_named_on_the_card_and_the_bar(tmp_path):
    text = SCORE.replace("death: one of {no, yes}", 'death: one of {"0", "1"}').replace("death = yes", 'death = "0"')
    frame = admissions(150).with_columns((pl.col("death") == "no").cast(int))
    session = open_session(tmp_path, text.replace("death = no", 'death = "1"'), frame)
    do(session, "conclude", "r3", conclusion=3)
    page = Page(session)
    assert [row.readings[1] for row in page.score_cards[0].rows if row.low in (3, 4)] == ["no", "yes"]
    assert page.watched_figures["Sensitivity at the cut of all guesses"][1].cases == (frame["death"] == 0).sum()
    assert "Risk of death = 0" in page.render("page.html")


def test_a_refit_that_moves_the_risk_at_the_cut_says_so_until_the_sign_off(tmp_path):
    session = open_session(tmp_path, SCORE, admissions())
    assert "The cut gives death = yes from 27% risk." in report(session)
    do(session, "conclude", "r3", conclusion=9)
    do(session, "refit")
    moved = r"The cut now gives death = yes from \d+% risk. It was from 27%."
    assert re.search(moved, Page(session).render("bar.html"))
    do(session, "save")
    assert all(re.search(moved, Page(session).render(part)) for part in ("rules/score_card.html", "sign_off.html"))


@pytest.mark.parametrize(("rows", "counted", "concern"), [(450, True, "would replace rest on"), (80, False, "so few")])
def test_a_refit_on_few_events_or_fewer_than_before_is_asked_about(tmp_path, rows, counted, concern):
    first = open_session(tmp_path, SCORE, admissions(), counted)
    admissions().head(rows).write_csv(tmp_path / "a.csv")
    do(session := again(first), "remove_rule", "r4")
    with pytest.raises(UnconfirmedError, match=concern):
        do(session, "refit")
    assert outdated_risks(session.rulebase)
    do(session, "refit", consenting=True)
    assert not outdated_risks(session.rulebase)


def test_a_tried_value_that_is_far_out_is_remarked_on(tmp_path):
    session = without_data(tmp_path, SCORE.replace("range 0 to 700", "range 0 to 700\n@usual 90 to 174"))
    assert "12 is far below" in Page(session, View(case={key("systolic"): "12"})).render("case/verdict.html")


def test_the_bar_keeps_the_auc_in_sight_where_some_cases_have_only_a_guess(tmp_path):
    do(session := open_session(tmp_path, SCORE, admissions(150)), "conclude", "r3", conclusion=3)
    assert "AUC of all guesses" in Page(session).watched_figures
