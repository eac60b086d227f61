"""Editing a score card on the page."""

import pytest
from playwright.sync_api import expect

from rulegen.language import load
from tests.review.browser.driving import alerts, press, save
from tests.review.browser.printing import printed
from tests.review.helpers import open_session
from tests.review.scores import CARD, admissions


@pytest.fixture
def session(tmp_path):
    return open_session(tmp_path, CARD, admissions(300))


def block(page, name):
    return page.locator(".items > tbody", has=page.locator("th var", has_text=name))


def test_an_edge_is_moved_and_bands_are_split_and_merged(page, session):
    press(age := block(page, "age"), "Edit")
    age.get_by_label("Lower edge of 70 to under 80").fill("85")
    press(age, "Change")
    alerts(page, "from 85 to 80")
    age.get_by_label("Lower edge of 70 to under 80").fill("72,5 years")
    press(age, "Change")
    expect(page.locator(".score-card")).to_contain_text("The risks are out of date")
    age.get_by_label("Split a band at").fill("50")
    press(age, "Split")
    age.get_by_label("Band to merge").select_option(label="80 or more")
    age.get_by_label("Band whose points it takes").select_option(label="72.5 to under 80")
    press(age, "Merge")
    lines = ["under 50", "50 to under 60", "60 to under 72.5", "72.5 or more", "not known: guess"]
    expect(age.locator(".line")).to_have_text(lines)
    expect(age.locator(".amount")).to_have_text(["0", "0", "1", "2", "2"])
    press(page, "Refit the risks")
    if page.get_by_role("alert").count():
        press(page, "Refit on this table all the same")
    save(page)
    assert "if age >= 72.5 then death_score += 2" in str(load(session.path))


def test_an_input_is_added_and_a_category_gets_a_line(page, session):
    page.get_by_text("Add an input").click()
    form = page.locator(".input-adder")
    expect(form.get_by_label("Input").locator("option", has_text="systolic")).to_have_count(0)
    form.get_by_label("Input").select_option(label="diabetes")
    form.get_by_label("Value").fill("yes")
    form.get_by_label("Points").fill("2")
    press(form, "Add the input")
    expect(block(page, "diabetes").locator(".line")).to_have_text(["no", "yes"])
    press(infarct := block(page, "infarct"), "Edit")
    infarct.get_by_label("Category for a line").select_option("anterior")
    press(infarct, "Split")
    infarct.get_by_label("Points for anterior").fill("3")
    press(page.locator(".bar"), "Save")
    alerts(page, "has not been applied")
    press(page, "Apply it")
    expect(infarct.locator(".line")).to_have_text(["other", "inferior", "anterior"])
    expect(infarct.locator(".amount")).to_have_text(["0", "1", "3"])


def test_a_guess_is_an_estimate_beside_its_range(page):
    form = page.locator("#case")
    form.get_by_label("systolic").fill("105")
    form.get_by_label("infarct").select_option("anterior")
    expect(page.locator(".running td:nth-child(2)")).to_have_text(["about +3 (0 to +4)", "+2", "+1"])
    expect(page.locator(".running td:last-child").last).to_have_text("3 to 7")
    expect(page.locator("#verdict .answer").last).to_contain_text("about 38% (12% to 51% until age is known)")
    assert "not known: guess 3 (0 to 4)" in " ".join(printed(page)[0][0].split())


def test_a_card_of_twelve_inputs_prints_on_one_page(show, tmp_path):
    names = [f"test{n}" for n in range(12)]
    text = "format 3\n" + "".join(f'input {name}: number, unit "mg/dL"\n' for name in names)
    text += "output score: sum, " + ", ".join(f"guess 1 if {name} is missing" for name in names)
    text += "\noutput death_risk: risk of death = yes\notherwise death_risk = logistic(-4 + 0.2 * score)\n"
    for name in names:
        bands = f"1 <= {name} < 2", f"2 <= {name} < 3", f"3 <= {name} < 4", f"{name} >= 4"
        text += "".join(f"rule {name}_{n}: if {band} then score += {n}\n" for n, band in enumerate(bands, 1))
    table = admissions(200).with_columns(**{name: admissions(200)["age"] / (20 + n) for n, name in enumerate(names)})
    (first, *_), smallest = printed(show(open_session(tmp_path, text, table)))
    assert all(words in first for words in ("test11", "add up the points", "Observed in a.csv")) and smallest >= 6
