"""Point scores, risks and the other rulebases of format 2."""

import math
import re

import polars as pl
import pytest
from playwright.sync_api import expect

from rulegen.language import load
from rulegen.model.seals import is_approved
from rulegen.review.editing.session import Session
from tests.review.browser.driving import alerts, approve, opened, press, save
from tests.review.browser.printing import printed
from tests.review.helpers import again, open_session
from tests.review.scores import FORMULA, SCORE, SURVIVAL_SCORE, admissions


@pytest.fixture
def session(tmp_path):
    return open_session(tmp_path, SCORE, admissions())


def test_the_card_gives_each_totals_risk_beside_that_observed_on_one_page(page):
    expect(page.locator(".items .amount b")).to_have_text(["1", "0", "2", "0", "2", "0", "−1", "0"])
    expect(page.locator(".totals tbody th")).to_have_text(["−1", *map(str, range(11))])
    lowest = admissions().filter(pl.col("age") < 60, pl.col("systolic") > 110, infarct="other")
    events = lowest.filter(death="yes").height
    cells = page.locator(".totals tbody tr").first.locator("td")
    risk = f"{1 / (1 + math.exp(3.1 + 0.52)):.0%}"
    expect(cells).to_contain_text([risk, "no", f"{events / lowest.height:.0%}", str(events), str(lowest.height)])
    first, second, *_ = printed(page)[0]
    assert (
        "each full 10 over 50, up to 90" in " ".join(first.split())
        and "Observed in a.csv" in first
        and "fair test" in second
    )


def test_the_longest_card_prints_whole_on_one_page(show, tmp_path):
    items = "".join(f"rule s{n}: death_score -= 1 for each 25 of age under {80 + n} down to 30\n" for n in range(16))
    page = show(open_session(tmp_path, SCORE.replace("0.52", "0.1") + items, admissions()))
    assert page.locator(".totals tbody tr").count() >= 40
    (first, *_), smallest = printed(page)
    assert "under 95, down to 30" in " ".join(first.split()) and "Observed in a.csv" in first and smallest >= 6


def test_editing_points_marks_the_risks_until_one_click_refits_them(show, page, session):
    before = page.locator(".tile", has_text="AUC").inner_text()
    press(page.locator(".items"), "Edit infarct, diabetes")
    page.locator(".items").get_by_role("link", name="r3").press("Enter")
    expect(page.locator("#rules").get_by_label("Points", exact=True)).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("-5")
    page.keyboard.press("Enter")
    expect(page.locator(".items .amount b").nth(4)).to_have_text("−5")
    assert page.locator(".tile", has_text="AUC").inner_text() != before
    expect(page.locator(".score-card")).to_contain_text("The risks are out of date")
    approve(page)
    alerts(page, "Refit the risks first")
    save(page)
    expect(show(again(session)).locator("#sign-off")).to_contain_text("The risks are out of date")
    press(page, "Refit the risks")
    expect(page.locator("main")).not_to_contain_text("out of date")
    expect(page.locator(".tile", has_text="Calibration slope").locator("strong")).to_have_text(
        re.compile(r"1\.0\d|0\.9\d")
    )
    approve(page)
    assert is_approved(load(session.path)) and "-3.1 + 0.52" not in session.path.read_text()


def test_steps_and_the_cut_can_be_edited(page, session):
    card = page.locator(".rule", has_text="death_score is at least")
    press(card, "Examine and edit")
    card.get_by_label("death_score is at least").fill("3")
    press(card.locator("figure"), "Move")
    expect(page.locator("main")).not_to_contain_text("out of date")
    card = opened(page, 0)
    card.get_by_label("Step", exact=True).fill("5 years")
    card.get_by_label("End of the steps").fill("80")
    press(card, "Change")
    expect(page.locator(".items tbody").first).to_contain_text("at most 6")
    save(page)
    assert all(words in session.path.read_text() for words in ("each 5 of age over 50 up to 80", "death_score >= 3"))


def test_a_case_shows_its_running_total_and_the_range_of_its_risk(page):
    form = page.locator("#case")
    form.get_by_label("age").fill("71")
    form.get_by_label("systolic").fill("105")
    form.get_by_label("infarct").select_option("anterior")
    expect(page.locator(".running td:last-child")).to_have_text(["2", "4", "4 to 6"])
    expect(page.locator("#verdict summary").first).to_have_text("1 input added nothing")
    expect(page.locator("#verdict .answer")).to_contain_text(["4 to 6", "27% to 50%", "yes"])
    expect(form.locator("label", has=page.locator(".needed:visible"))).to_contain_text(["diabetes"])


def test_a_survival_score_has_curves_with_numbers_at_risk(show, tmp_path):
    page = show(open_session(tmp_path, SURVIVAL_SCORE, admissions()))
    expect(page.locator(".figures h5")).to_contain_text(["ROC", "Calibration", "Decision curve", "Kaplan-Meier"])
    texts = page.locator(".figures .wide text").evaluate_all(
        "all => all.map(one => [one.getAttribute('x'), one.textContent])"
    )
    start = next(x for x, words in texts if words == "0")
    assert sum(int(words) for x, words in texts if x == start) == 600
    expect(page.locator(".subgroups")).to_contain_text("Harrell's C")


def test_every_kind_of_input_has_a_fitting_control(show, rulebases):
    page = show(Session(rulebases.parent / "tests" / "language" / "format2" / "everything.rules"))
    form = page.locator("#case")
    form.get_by_label("born").fill("1990-01-01")
    form.get_by_label("admitted").fill("2024-03-01T08:00")
    form.get_by_label(re.compile(r"^\s*time")).fill("2024-03-01T12:30")
    form.get_by_label("icd").fill("e11.9")
    form.get_by_label("tsh").fill("<0.01")
    for name in ("infarct", "before"):
        form.get_by_label(name).select_option("inferior")
    reasons = page.locator("#verdict .answer", has_text="reasons:")
    expect(reasons).to_contain_text("needs symptoms")
    form.get_by_label("fever").check()
    expect(reasons).to_have_text("reasons: late test, diabetic, feverish, repeat")
    form.get_by_label("none of these").check()
    expect(reasons).to_have_text("reasons: late test, diabetic, repeat")
    press(form, "Clear")
    expect(page.locator("#verdict .answer")).to_have_count(0)


def test_the_keyboard_reaches_every_control(page):
    opened(page, 0)
    page.evaluate("document.querySelectorAll('details').forEach(panel => panel.open = true)")
    page.evaluate("addEventListener('focusin', event => event.target.dataset.reached = true)")
    controls = page.locator(":is(a, button, input, select, textarea, summary, .scroller):visible:not(:disabled)")
    page.locator("#to-score").focus()
    for _ in range(controls.count() - 1):
        page.keyboard.press("Tab")
    assert controls.evaluate_all("all => all.filter(one => !one.dataset.reached).map(one => one.outerHTML)") == []


def test_a_long_coefficient_is_in_sight_whole(show, tmp_path):
    page = show(open_session(tmp_path, FORMULA.replace("+= 68", "-= 0.000471234"), admissions()))
    field = opened(page, 1).get_by_label("Amount")
    expect(field).to_have_value("-0.000471234")
    assert field.evaluate("field => field.scrollWidth <= field.clientWidth")
