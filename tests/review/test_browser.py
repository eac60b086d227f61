"""The live page in real Chromium."""

import shutil

import polars as pl
import pytest

from rulegen.language import load, loads, save
from rulegen.model.seals import is_approved
from rulegen.model.text import quoted
from rulegen.review.desk import Desk
from rulegen.review.page import report
from rulegen.review.server import Server

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=20_000)

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = """</textarea></title>"'><img src=x onerror=alert(1)><i id=planted>"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE, "--disable-gpu", "--no-first-run"])


@pytest.fixture
def tab(browser):
    """Any error in the script, and any breach of the content policy, fails the test."""
    errors = []
    with browser.new_page() as tab:
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        yield tab
    assert not errors


@pytest.fixture
def page(tab, desk):
    with Server(desk) as server:
        tab.goto(server.address)
        yield tab


def settle(page):
    expect(page.locator("#page[aria-busy]")).to_have_count(0)


def press(within, name):
    within.get_by_role("button", name=name).first.click()
    settle(getattr(within, "page", within))


def opened(page, rule):
    card = page.locator(".rule").nth(rule)
    press(card, "Examine and edit")
    return card


def accuracy(page):
    return page.locator(".tile", has_text="Right, with guesses")


def test_edit_rescore_undo_save_and_reload(page, desk):
    expect(accuracy(page)).to_contain_text("7 of 10")
    card = opened(page, 0)
    card.get_by_label("tsh is at most").fill("7")
    press(card, "Move")
    expect(accuracy(page)).to_contain_text("8 of 10")
    expect(page.get_by_role("region", name="Cases whose result changed").locator("tbody th")).to_have_text(["6"])
    press(page, "Undo")
    expect(accuracy(page)).to_contain_text("7 of 10")
    expect(card.get_by_label("tsh is at most")).to_have_value("6")
    press(opened(page, 1), "Restore")
    assert "ward" not in load(desk.path).declared
    press(page.locator(".bar"), "Save")
    assert "sex = f and ward = north" in desk.path.read_text()
    page.reload()
    expect(page.locator(".logic").nth(1)).to_contain_text("ward is north")


def test_adding_reordering_and_removing_a_rule(page):
    page.get_by_text("Add a rule for").click()
    form = page.locator("form", has_text="Add the rule")
    form.get_by_label("Input").select_option(label="sex")
    expect(form.get_by_label("Comparison").locator("option:enabled")).to_have_text(["is", "is not"])
    form.get_by_label("Value").fill("m")
    press(form, "Add the rule")
    press(opened(page, 0), "Move down")
    expect(page.locator(".rule-id")).to_have_text(["r1", "r3", "r2", "otherwise"])
    press(page, "Remove the rule")
    expect(page.locator(".rule-id")).to_have_text(["r1", "r2", "otherwise"])


def test_it_works_by_keyboard_and_keeps_the_focus(page):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator(".opener:focus").count():
            break
    page.keyboard.press("Enter")
    expect(page.locator(".detail")).to_be_visible()
    for key in ("Tab", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("Moved a threshold of r1.")
    expect(page.get_by_label("tsh is at most")).to_be_focused()
    expect(page.get_by_label("tsh is at most")).to_be_in_viewport()
    expect(accuracy(page)).to_contain_text("8 of 10")


def test_a_mistake_in_the_text_is_shown_in_place_and_the_typing_is_kept(page):
    area = page.locator("#rewrite-text")
    area.fill(typed := area.input_value().replace("if age >", "if agee >"))
    press(page, "Apply the text")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean")
    expect(area).to_have_value(typed)
    assert area.evaluate("area => area.value.slice(area.selectionStart, area.selectionEnd)") == "agee"
    area.fill(typed.replace("agee > 50", "age > 51"))
    press(page, "Apply the text")
    expect(accuracy(page)).to_contain_text("8 of 10")


def test_trying_a_case(page):
    form, verdict = page.locator("#case"), page.locator("#verdict")
    form.get_by_label("age").fill("70")
    form.get_by_label("sex").select_option("f")
    press(form, "Get the answer")
    expect(verdict).to_contain_text("cannot decide between well and ill: needs tsh")
    form.get_by_label("tsh").fill("9000")
    expect(verdict).not_to_contain_text("cannot decide")
    press(form, "Get the answer")
    expect(verdict).to_contain_text("out of range")
    form.get_by_label("tsh").fill("9")
    press(form, "Get the answer")
    expect(verdict.locator(".answer")).to_have_text("diagnosis: ill")
    expect(verdict).to_contain_text("r2")


def test_subgroups(page):
    page.get_by_label("Subgroups by").select_option(label="ward")
    expect(page.locator(".subgroups tbody th")).to_have_text(["north", "south"])


def test_approving_saves_a_typed_note_and_an_edit_voids_it(page, desk):
    card = opened(page, 1)
    card.get_by_label("Your note").fill("Agreed.")
    page.get_by_label("Your name").fill("Reviewer A")
    press(page, "Approve and save")
    expect(page.locator("#sign-off")).to_contain_text("Approved by Reviewer A")
    assert is_approved(load(desk.path)) and load(desk.path).rules[1].note == "Agreed."
    press(card, "Drop")
    expect(page.locator(".standing")).to_have_text("Approval is void")


def test_nothing_is_approved_while_a_typed_threshold_is_not_applied(page, desk):
    opened(page, 0).get_by_label("tsh is at most").fill("7")
    page.get_by_label("Your name").fill("Reviewer A")
    press(page, "Approve and save")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    assert load(desk.path).approval is None


def test_nothing_is_approved_while_a_chosen_conclusion_is_not_applied(page, desk):
    opened(page, 0).get_by_label("Conclusion").select_option("ill")
    page.get_by_label("Your name").fill("Reviewer A")
    press(page, "Approve and save")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    assert load(desk.path).approval is None


def test_rules_changed_in_another_window_are_not_approved_unseen(page, desk):
    opened(page, 1).get_by_label("Your note").fill("Agreed.")
    desk.edit(loads(desk.path.read_text().replace("tsh <= 6", "tsh <= 60")))
    page.get_by_label("Your name").fill("Reviewer A")
    press(page, "Approve and save")
    expect(page.get_by_role("alert")).to_contain_text("another window")
    opened(page, 0)  # so that any request still waiting has had its turn
    assert load(desk.path).approval is None


def test_text_typed_before_an_edit_does_not_silently_take_it_back(page, desk):
    area = page.locator("#rewrite-text")
    area.fill(area.input_value().replace("tsh <= 6", "tsh <= 7"))
    press(opened(page, 1), "Drop")
    press(page, "Apply the text")
    expect(page.get_by_role("alert")).to_contain_text("lacks the changes")
    assert len(desk.rulebase.rules[1].conditions) == 1
    press(page, "Apply the text")
    expect(page.locator(".logic").first).to_contain_text("tsh is at most 7")


def test_a_file_changed_meanwhile_is_not_saved_over(page, desk):
    press(opened(page, 1), "Drop")
    desk.path.write_text(theirs := desk.path.read_text().replace("Ward", "Another ward"))
    press(page.locator(".bar"), "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed on disk")
    assert desk.path.read_text() == theirs
    press(page, "Open the file afresh")
    expect(page.locator("h1")).to_have_text("Another ward")


def test_without_the_token_there_is_no_page(page):
    assert page.goto(page.url.rsplit("/", 2)[0]).status == 403
    expect(page.locator("body")).not_to_contain_text("tsh")


def test_markup_stays_text(tab, tmp_path):
    name, output, text = quoted(MARKUP, "`"), quoted(f"y{MARKUP}", "`"), quoted(MARKUP)
    rules = f"""
        title {text}
        input {name}: one of {{{text}, b}}, ask {text}
        input x: number, unit {text}
        output {output}: one of {{{text}, b}}
        # {MARKUP}
        rule {name}: if {name} = {text} and x > 5 then {output} = {text}
        otherwise {output} = b
    """
    save(loads(rules), tmp_path / "a.rules")
    cases = {MARKUP: [MARKUP, "b"] * 30, "x": [n % 11 for n in range(60)], f"y{MARKUP}": [MARKUP, "b", "b"] * 20}
    pl.DataFrame(cases).write_parquet(tmp_path / "a.parquet")
    desk = Desk(tmp_path / "a.rules", str(tmp_path / "a.parquet"))
    with Server(desk) as server:
        tab.goto(server.address)
        card = opened(tab, 0)
        card.get_by_label("Your note").fill(MARKUP)
        tab.get_by_label("Your name").fill(MARKUP)
        press(tab, "Approve and save")
        tab.locator("#case input[type=text]").fill(MARKUP)
        press(tab, "Get the answer")
        press(card, "Drop")
        tab.locator("#rewrite-text").fill(MARKUP)
        press(tab, "Apply the text")
        expect(tab.get_by_role("alert")).to_contain_text("<img")
        assert not tab.locator("img, #planted").count()
    (tmp_path / "report.html").write_text(report(desk, with_cases=True), encoding="utf-8")
    tab.goto((tmp_path / "report.html").as_uri())
    expect(tab.locator("h1")).to_have_text(MARKUP)
    expect(tab.locator("td.note")).to_have_text(MARKUP)
    assert not tab.locator("img, #planted").count()
