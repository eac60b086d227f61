"""A checklist on the review page."""

import polars as pl
import pytest
from playwright.sync_api import expect

from rulegen.language import load
from rulegen.review.editing.actions import Request, perform
from rulegen.review.keys import key
from rulegen.review.page.page import report
from tests.review.browser.driving import press, save
from tests.review.browser.printing import printed
from tests.review.helpers import do, open_session, patients, retype

CHECKLIST = """\
input tsh: number, unit "mU/L"
input age: number
input sex: one of {f, m}
output diagnosis: one of {well, ill}
    @design no event {well}

rule r1: if tsh > 8 then diagnosis = ill
# From the old protocol.
rule r2: if age >= 70 then diagnosis = ill
rule r3: if sex = f and tsh > 5 then diagnosis = ill
otherwise diagnosis = well
"""


@pytest.fixture
def session(tmp_path):
    return open_session(tmp_path, CHECKLIST, patients())


def test_switching_a_rule_off_shows_what_is_lost_and_switching_it_on_restores_the_file(page, session):
    others = (pl.col("tsh") > 8) | ((pl.col("sex") == "f") & (pl.col("tsh") > 5))
    only = patients().filter(pl.col("age") >= 70, ~others)
    events = only.filter(diagnosis="ill").height
    line = page.locator(".checklist tbody tr").nth(1)
    expect(line).to_contain_text(f"{events} in {only.height} cases")

    press(page, "Switch off r2")
    expect(line).to_contain_text(f"{events} more events missed, and {only.height} fewer cases flagged")
    expect(page.locator(".bar")).to_contain_text("Sensitivity")
    expect(page.get_by_role("button", name="Switch on r2")).to_be_focused()
    sheet = printed(page)[0][0]
    assert "r3" in sheet and "r2" not in sheet

    press(page, "Switch on r2")
    assert not session.unsaved
    for name in ("r1", "r3", "r2"):
        press(page, f"Switch off {name}")
    press(page, "Switch on r3")
    save(page)
    assert [rule.id for rule in load(session.path).rules] == ["r3", "otherwise"]
    expect(page.locator(".checklist .off")).to_have_count(2)


def test_a_long_checklist_prints_on_one_page(show, tmp_path):
    more = "".join(f"rule s{n}: if age > {n + 40} and tsh > {n} and sex = m then diagnosis = ill\n" for n in range(22))
    page = show(open_session(tmp_path, CHECKLIST.replace("otherwise", more + "otherwise"), patients()))
    (first, second, *_), smallest = printed(page)
    assert "if any one of these holds" in first and "s21" in first and "Together" in first and smallest >= 6
    assert "fair test" in second and "Switch" not in first


def test_a_rule_comes_back_as_it_was_last_edited(session):
    retype(session, "age >= 70", "age >= 75")
    edited = session.rulebase
    do(session, "remove_rule", "r2")
    perform(session, Request({"action": "switch_on", "rule": key("diagnosis", "r2")}, "", session.version))
    assert str(session.rulebase) == str(edited)


def test_rules_whose_order_matters_are_not_shown_as_a_checklist(session):
    assert "any one of these" in report(session) and "Mostly wrong" not in report(session)
    retype(session, "age >= 70 then diagnosis = ill", "age >= 70 then diagnosis = well")
    assert "any one of these" not in report(session)
