"""The form in a real browser, on the screen of a small phone."""

import re
import shutil

import pytest

from tests.review.scores import CARD
from tests.service.test_reloading import until

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
AGE = "How old is the patient?"
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def served(serve, clinic):
    return serve(clinic)


@pytest.fixture
def page(browser, served):
    errors = []
    with browser.new_page(viewport=PHONE) as page:
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(served.address)
        yield page
    assert not errors


def decide(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Decide").click()
    return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))


def test_each_kind_of_input_has_a_control_that_keeps_its_value(page):
    page.get_by_label(AGE).fill("71")
    page.locator('select[name="<tsh"]').select_option("<")
    page.get_by_label("tsh", exact=True).fill("0,1")
    page.get_by_role("radio", name="yes").check()
    page.get_by_label("ward").select_option("day unit")
    page.locator("[type=date]").fill("1950-02-01")
    page.locator("[type=datetime-local]").fill("2024-01-31T14:30")
    page.get_by_label("icd").fill("e11.9")
    page.get_by_role("checkbox", name="cough").check()
    page.get_by_role("checkbox", name="fever").check()
    shown = decide(page)
    assert (shown["score"], shown["risk"]) == ("4", "12%")
    assert shown["band"].startswith("high")
    assert shown["reasons"] == "adult, suppressed, coded, feverish, day"
    assert decide(page) == shown
    page.get_by_text("Reasons", exact=True).click()
    expect(page.locator("#reasons")).to_contain_text("Adds 2 diabetes: yes if diabetes is yes")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("link", name="New case").click()
    expect(page.get_by_label("icd")).to_have_value("")


def test_what_is_left_out_is_needed_and_never_guessed(page):
    page.get_by_label(AGE).fill("65")
    shown = decide(page)
    assert shown["band"].startswith("cannot decide between low and high")
    assert {"diabetes", "symptoms"} <= set(page.locator("#needs a").all_inner_texts())
    page.get_by_role("checkbox", name="None of these").check()
    decide(page)
    assert "symptoms" not in page.locator("#needs a").all_inner_texts()


def test_a_negative_number_needs_no_minus_on_the_keypad(page):
    page.locator('select[name="<tsh"]').select_option("-")
    page.get_by_label("tsh", exact=True).fill("5")
    assert decide(page)["reasons"].startswith("suppressed")


def test_an_invalid_value_is_marked_and_users_text_stays_text(page):
    page.get_by_label(AGE).fill('"><i id=planted>')
    decide(page)
    expect(page.locator(".invalid")).to_contain_text("is not a number")
    expect(page.locator("h1")).to_have_text("Clinic <b>triage</b>")
    expect(page.locator("#planted")).to_have_count(0)


def test_a_far_out_value_is_answered_with_a_caution_in_view(page):
    page.get_by_label(AGE).fill("71")
    decide(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label(AGE).fill("7")
    assert "score" in decide(page)
    expect(page.get_by_role("alert")).to_contain_text("Check age: 7 is far below the usual 45 to 85 years.")
    expect(page.get_by_role("alert")).to_be_in_viewport()


@pytest.fixture(params=[True, False], ids=["script", "no script"])
def audited(request, browser, serve, clinic, tmp_path):
    """A page with an age filled in, the service of a copy of the rules, and its audit file."""
    (audit := tmp_path / "logs" / "audit.jsonl").parent.mkdir()
    served = serve(shutil.copy(clinic, tmp_path), "--audit", audit)
    with browser.new_page(viewport=PHONE, java_script_enabled=request.param) as page:
        page.goto(served.address)
        page.get_by_label(AGE).fill("71")
        yield page, served, audit
    served.stop()


@pytest.mark.parametrize(
    ("typed", "readings"),
    [
        ("1.500", ("1.5", "1500")),
        ("3,000", ("3", "3000")),
        ("<12.250", ("12.25", "12250")),
        ("1.025", ("1.0250", "1025")),
    ],
)
def test_a_number_with_two_readings_is_queried_and_each_can_be_written(page, typed, readings):
    page.get_by_label("tsh", exact=True).fill(typed)
    assert decide(page) == {}
    expect(page.locator(".invalid")).to_contain_text(f"{typed} could be {' or '.join(readings)}.")
    for reading in *readings, "0.125", "1.500,5":
        page.get_by_label("tsh", exact=True).fill(reading)
        assert "score" in decide(page)
        expect(page.locator(".invalid")).to_have_count(0)


def test_neither_reload_nor_back_brings_a_case_again(audited):
    page, _, audit = audited
    decide(page)
    page.reload()
    expect(page.get_by_label(AGE)).to_have_value("")
    page.get_by_label(AGE).fill("83")
    decide(page)
    page.locator("#needs a").first.click()
    page.get_by_role("link", name="New case").click()
    for _ in range(2):
        try:
            page.go_back()
        except sync_api.Error:  # the browser has not kept the page, and offers to send its form again
            page.wait_for_url(re.compile("chrome-error"), timeout=5000)
            page.reload()
        assert page.locator("#result").count() == 0
        assert not any(each.input_value() for each in page.get_by_label(AGE).all())
    assert len(audit.read_text().splitlines()) == 2


def test_an_answer_goes_once_a_value_changes(audited):
    page, *_ = audited
    for change in lambda: page.get_by_label(AGE).press("1"), page.get_by_role("radio", name="yes").check:
        decide(page)
        expect(page.locator("dd").first).to_be_visible()
        expect(page.get_by_text("A value has changed")).to_be_hidden()
        change()
        page.keyboard.press("Tab")
        expect(page.locator("dd").first).to_be_hidden()
        expect(page.get_by_text("A value has changed")).to_be_visible()


def test_a_failure_of_the_audit_keeps_the_values(audited):
    page, _, audit = audited
    shutil.rmtree(audit.parent)
    assert decide(page) == {}
    expect(page.get_by_role("alert")).to_contain_text("The audit file cannot be written")
    audit.parent.mkdir()
    assert decide(page)["score"] == "2 to 4"


def test_a_failure_of_the_network_keeps_the_values(browser, served):
    with browser.new_page() as page:
        page.goto(served.address)
        page.get_by_label(AGE).fill("71")
        for failure in lambda route: route.abort(), lambda route: route.fulfill(status=502, body="<main>Down</main>"):
            assert decide(page)["score"] == "2 to 4"
            page.route("**/*", failure, times=1)
            assert decide(page) == {}
            expect(page.get_by_role("alert")).to_contain_text("The service did not answer")


def test_none_of_these_excludes_the_other_boxes(page, served):
    none, cough = (page.get_by_role("checkbox", name=name) for name in ("None of these", "cough"))
    for ticked, other in (none, cough), (cough, none), (none, cough):
        ticked.check()
        expect(other).not_to_be_checked()
    html = served.ask("POST", "/", "symptoms=cough&symptoms=").text
    assert "is ticked with another box" in html
    assert 'id="result"' not in html


def test_a_unit_that_the_rules_lack_is_to_be_left_off(page):
    page.get_by_label("tsh", exact=True).fill("3.1 mU/L")
    decide(page)
    expect(page.locator(".invalid")).to_contain_text("if they mean mU/L, leave the unit off")


def test_a_number_has_its_usual_values_and_its_unit(page):
    expect(page.locator("#field-1")).to_contain_text("Usual in the data: 45 to 85 years")


def test_reasons_are_in_words_with_few_digits(page, serve, rulebases):
    page.goto(serve(rulebases / "kidney.rules").address)
    for name, value in {"born": "1969-03-01", "creatinine": "1.3", "sampled": "2024-03-01T07:30"}.items():
        page.fill(f'input[name="{name}"]', value)
    page.get_by_role("radio", name="female").check()
    decide(page)
    page.get_by_text("Reasons", exact=True).click()
    reasons = page.locator("#reasons").inner_text()
    assert "female_curve: ≈0.4758" in reasons
    assert "if age is at least 18 and sex is female" in reasons
    assert not re.search(r"\.\d{5}|[`^*=]", reasons)


def test_a_risk_that_belongs_to_other_points_is_called_out_of_date(page, serve, rulebases, tmp_path):
    (edited := tmp_path / "liver.rules").write_text((rulebases / "liver.rules").read_text().replace("+= 1", "+= 3"))
    served = serve(edited)
    assert served.decide({}).json["rulebase"]["outdated"] == ["failed_risk"]
    page.goto(served.address)
    decide(page)
    expect(page.get_by_role("alert")).to_contain_text("failed_risk is out of date")


def test_the_form_says_what_changed_in_the_rules(audited, tmp_path):
    page, served, audit = audited
    rules = tmp_path / "clinic.rules"
    rules.write_text(rules.read_text().replace('unit "years"', 'unit "months"').replace("score >= 3", "score >= 4"))
    until(lambda: served.ask("GET", "/health").json["rulebase"]["seal"] not in page.locator("footer").inner_text())
    assert decide(page) == {}
    assert page.locator("#edits li").all_inner_texts()[:4] == [
        "Before: age: number, in years, from 0 to 120",
        "Now: age: number, in months, from 0 to 120",
        "Before: band is high if score is at least 3",
        "Now: band is high if score is at least 4",
    ]
    expect(page.locator(".invalid input")).to_have_value("71")
    assert not audit.read_text()
    assert "score" in decide(page)


def test_a_form_for_rules_that_have_since_changed_gets_no_answer(served):
    html = served.ask("POST", "/?seal=older", "age=71").text
    assert "The rules have changed" in html
    assert 'value="71"' in html
    assert 'id="result"' not in html


def test_a_browser_gives_the_token_as_a_password(browser, serve, clinic):
    with browser.new_page(http_credentials={"username": "doctor", "password": "sésame"}) as page:
        page.goto(serve(clinic, token="sésame").address)
        assert "score" in decide(page)


def test_a_guess_is_shown_as_an_estimate_beside_its_range(browser, serve, tmp_path):
    (rules := tmp_path / "card.rules").write_text(CARD)
    with browser.new_page(viewport=PHONE) as page:
        page.goto(serve(rules).address)
        page.get_by_label("systolic", exact=True).fill("105")
        page.get_by_role("radio", name="anterior").check()
        assert decide(page) == {
            "death_risk": "about 38% (12% to 51% until age is known)",
            "death_score": "about 6 (3 to 7)",
        }
