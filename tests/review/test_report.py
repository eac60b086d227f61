import datetime
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rulegen import refit
from rulegen.language import loads, parse_conditions
from rulegen.report.rule_words import Words
from rulegen.review.editing.session import Session
from rulegen.review.keys import key
from rulegen.review.page.page import Page, View, report
from tests.evaluation.ward import RULES
from tests.review.helpers import do, open_session, patients
from tests.review.scores import SCORE, admissions

SVG_NAMESPACE = 'xmlns="http://www.w3.org/2000/svg"'


def test_the_report_does_not_depend_on_how_extreme_one_patient_is(tmp_path):
    reports = [report(open_session(tmp_path, RULES, patients(extreme))) for extreme in (87.3, 543.2)]
    assert reports[0] == reports[1] and "below the cut" in reports[0]


def test_cases_are_listed_only_when_asked_for_and_never_by_name(tmp_path):
    session = open_session(tmp_path, RULES, patients(99))
    private, full = report(session), report(session, with_cases=True)
    assert "gets wrong" not in private and "from 0 to 600" not in private
    assert "gets wrong" in full and "Patient" not in private + full


def test_no_bar_rests_on_fewer_than_five_cases(tmp_path):
    page = Page(open_session(tmp_path, RULES, frame := patients(99)), live=False, with_cases=False)
    ((_, chart),) = page.cards["diagnosis"][0].thresholds.values()
    sides = [frame.filter(pl.col("tsh") <= 6), frame.filter(pl.col("tsh") > 6)]
    for half, outcome in ((chart.upper, "well"), (chart.lower, "ill")):
        totals = [side.filter(diagnosis=outcome).height for side in sides]
        assert [half.left, half.right] == [f"{total} cases" for total in totals]
        areas = np.array([(bar.end - bar.start) * bar.height for bar in half.bars])
        assert (areas / areas.sum() * sum(totals)).min() > 4.999


def test_the_report_is_one_inert_file(cli, session):
    assert cli("review", session.path, session.current.table.source, "-o", "report.html", "--by", "ward").exit_code == 0
    html = Path("report.html").read_text(encoding="utf-8")
    assert (
        not re.search(r"<script|<form|https?:|src=", html.replace(SVG_NAMESPACE, ""))
        and str(session.path.parent) not in html
    )
    assert "optimistic" in html and "<del><var>ward</var> is <b>north</b></del>" in html
    assert "exists already" in cli("review", session.path, session.current.table.source, "-o", "report.html").stderr
    assert (
        "would replace"
        in cli("review", session.path, session.current.table.source, "-o", session.path, "--force").stderr
    )
    assert (
        "Did you mean 'ward'"
        in cli("review", session.path, session.current.table.source, "-o", "b.html", "--by", "wart").stderr
    )


def test_a_column_that_gives_the_outcome_away_is_named(tmp_path):
    frame = patients(99).with_columns(treated=pl.col("diagnosis").replace({"ill": "yes", "well": "no"}))
    assert "<var>treated</var> gives diagnosis away" in report(open_session(tmp_path, RULES, frame))


def test_part_of_the_training_table_is_not_called_new(session, tmp_path):
    pl.read_csv(session.current.table.source).head(8).write_csv(part := tmp_path / "part.csv")
    html = report(Session(session.path, str(part)))
    assert "may share cases" in html and "New data" not in html


def test_invalid_values_are_quoted_only_where_cases_may_be(tmp_path):
    session = open_session(tmp_path, RULES, patients(9876))
    assert "Row 201: check tsh: 9876" in report(session, with_cases=True) and "9876" not in report(session)


def test_a_range_set_by_an_unsaved_edit_stays_out_of_the_report(tmp_path):
    (tmp_path / "a.rules").write_text(RULES)
    patients(99).with_columns(pulse=pl.Series([61, 71] * 100)).write_csv(tmp_path / "a.csv")
    session = Session(tmp_path / "a.rules", str(tmp_path / "a.csv"))
    do(session, "add_condition", "r2", input="pulse", comparison=">", value=65)
    ends = "{:g} to {:g}".format(*session.rulebase.declared["pulse"].range)
    assert ends in report(session, with_cases=True) and ends not in report(session)


def test_a_rule_that_only_guesses_can_still_never_apply(session):
    session.edit(loads(RULES.replace("age > 50 and sex = f", "tsh > 25").replace("0 to 600", "0 to 25")))
    card = Page(session).cards["diagnosis"][1]
    assert card.score.decides.cases and "Can never apply" in dict(card.cautions)


def test_logic_that_could_not_be_checked_is_named_before_approval(session):
    session.edit(loads(RULES.replace("age > 50 and sex = f", "age > tsh and tsh > age * 1 and age > 0")))
    assert "Could not finish checking rule r2" in report(session)


def test_cautions(session):
    cards = Page(session).cards["diagnosis"]
    assert [heading for heading, _ in cards[0].cautions] == ["Thin support"]
    session.edit(loads(RULES.replace("age > 50 and sex = f", "age > 20").replace("tsh <= 6", "tsh <= 8")))
    assert "Relies on the rules above" in dict(Page(session).cards["diagnosis"][1].cautions)


def test_faults_in_the_logic_are_shown_before_approval(session):
    session.edit(
        loads(RULES.replace("age > 50 and sex = f", "tsh < 2") + 'example "raised": tsh = 50 expect diagnosis = ill')
    )
    assert "Can never apply" in dict(Page(session).cards["diagnosis"][1].cautions)
    assert "expects diagnosis = ill, but gets well" in report(session)


@pytest.mark.parametrize("cut", ["1e308", "-1e308", "5e-324", "0", "1e17"])
def test_any_threshold_can_be_shown(tmp_path, cut):
    session = open_session(tmp_path, RULES.replace("<= 6", f"<= {cut}").replace("> 50", f"> {cut}"), patients(99))
    assert not re.search(r"\b(nan|inf)\b", report(session) + report(session, with_cases=True))


def test_dates_lets_and_numbers_are_drawn(tmp_path):
    text = """
        input seen: date
        input x: number
        output y: number
        let half = x / 2
        rule a: if seen < date "2024-03-01" and half > 10 then y = x
        otherwise y = 0
    """
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(day) for day in range(200)]
    frame = pl.DataFrame({"seen": days, "x": np.arange(200) % 50, "y": np.arange(200) % 7})
    charts = [chart for _, chart in Page(open_session(tmp_path, text, frame)).cards["y"][0].thresholds.values()]
    assert [(chart.lower.left, chart.lower.right) for chart in charts] == [
        ("29 cases", "87 cases"),
        ("31 cases", "29 cases"),
    ]
    assert ">2024-0" in charts[0].svg()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 < tsh <= 6", "tsh is above 1 mU/L and is at most 6 mU/L"),
        ("6 < tsh", "tsh is above 6 mU/L"),
        ("sex not in {f, m}", "sex is neither f nor m"),
        (
            "not (age is missing or age >= 2 * (tsh + 1))",
            "it is not so that (either age is missing or age is at least 2 × (tsh + 1))",
        ),
    ],
)
def test_conditions_in_words(text, words):
    rulebase = loads(RULES)
    assert Words(rulebase).joined(parse_conditions(text, rulebase)).striptags() == words


def test_the_report_names_no_category_that_few_cases_have(tmp_path):
    text = """
        input referrer: one of {clinic, "Quill 555 0100", "Unseen 555 0199"}
        input tsh: number
        output diagnosis: one of {well, ill, "Zebra fever"}
        rule r1: if referrer = "Quill 555 0100" and tsh > 1 then diagnosis = "Zebra fever"
        rule r2: if referrer in {"Unseen 555 0199", clinic} and tsh > 6 then diagnosis = ill
        otherwise diagnosis = well
        example "fails": referrer = "Quill 555 0100", tsh = 9 expect diagnosis = well
    """
    few = pl.int_range(200) < 4
    frame = patients().with_columns(
        referrer=pl.when(few).then(pl.lit("Quill 555 0100")).otherwise(pl.lit("clinic")),
        diagnosis=pl.when(few).then(pl.lit("Zebra fever")).otherwise("diagnosis"),
    )
    session = open_session(tmp_path, text, frame)
    do(session, "move_threshold", "r1", threshold=0, value=7)
    private = report(session, key("referrer"))
    assert not re.search("Quill|Unseen|Zebra", private) and "clinic" in private and "(rare value 1)" in private
    assert all(word in report(session, with_cases=True) for word in ("Quill", "Unseen", "Zebra"))


@pytest.mark.parametrize("holders", [0, 2])
def test_a_card_names_each_category_that_has_points(tmp_path, holders):
    frame = admissions(200).with_columns(
        infarct=pl.when(pl.int_range(200) < holders).then(pl.lit("other")).otherwise(pl.lit("inferior"))
    )
    private = report(open_session(tmp_path, SCORE, frame))
    assert "rare value" not in private and "<b>other</b>" in private and "<b>anterior</b>" in private


def private_page(session, by=None):
    return Page(session, View(by=by and key(by)), live=False, with_cases=False)


@pytest.mark.parametrize("rule", ["sex = m", "sex = f", "age > 50 and tsh > 6"])
def test_the_outcome_of_one_man_among_99_women_cannot_be_worked_out(tmp_path, rule):
    frame = patients().head(100).with_columns(sex=pl.Series(["m"] + ["f"] * 99))
    text = f"""input sex: one of {{f, m}} input age: number input tsh: number output diagnosis: one of {{well, ill}}
        rule r1: if {rule} then diagnosis = ill
        otherwise diagnosis = well"""
    session = open_session(tmp_path, text, frame)
    page = private_page(session, "sex")
    assert page.summaries[0].subgroups == []
    shown = [card.score.decides.right is not None for card in page.cards["diagnosis"]]
    assert shown == ["sex" not in rule] * 2
    assert bool(re.search(r"\d right ·", report(session))) == all(shown) and "right ·" in report(session, None, True)


@pytest.mark.parametrize(
    ("text", "column", "rare", "usual", "heading"),
    [(RULES, "diagnosis", "ill", "well", "Sensitivity, ill"), (SCORE, "death", "yes", "no", "AUC")],
)
def test_no_figure_of_a_subgroup_rests_on_one_case_or_gives_it_away(tmp_path, text, column, rare, usual, heading):
    frame = admissions(200) if column == "death" else patients()
    site = ["a"] * 20 + ["b"] * 60 + ["c"] * 120
    frame = frame.with_columns(
        pl.Series(column, [rare] + [usual] * 19 + frame[column][20:].to_list()), site=pl.Series(site)
    )
    session = open_session(tmp_path, text, frame)

    def dashes(page):
        table = next(table for table in page.summaries[0].subgroups if heading in table.headings)
        return [row[0] for row in table.rows if str(row[table.headings.index(heading)]) == "–"]

    assert dashes(private_page(session, "site")) == ["a", "b"]
    assert dashes(Page(session, View(by=key("site")))) == []


@pytest.mark.parametrize(("known", "changes"), [(1, False), (29, False), (30, True)])
def test_a_refit_records_usual_values_only_of_many_patients(known, changes):
    rulebase = loads(RULES)
    inputs = tuple(replace(given, usual=(1.0, 2.0)) if given.name == "age" else given for given in rulebase.inputs)
    frame = patients().with_columns(pl.when(pl.int_range(200) < known).then("age"))
    assert (refit(replace(rulebase, inputs=inputs), frame).declared["age"].usual != (1, 2)) == changes
