"""Reading and editing on the live page."""

import polars as pl
from playwright.sync_api import expect

from rulegen.language import load, loads, save
from rulegen.model.seals import is_approved
from rulegen.model.text import quoted
from rulegen.review.editing.session import Session
from rulegen.review.page.page import report
from rulegen.review.server import Server
from tests.review.browser.driving import opened, press

MARKUP = """</textarea></title>"'><img src=x onerror=alert(1)><i id=planted>"""


def accuracy(page):
    return page.locator(".tile", has_text="Accuracy")


def test_edit_rescore_undo_save_and_reload(page, session):
    expect(accuracy(page)).to_contain_text("7 of 10")
    card = opened(page, 0)
    card.get_by_label("tsh is at most").fill("7")
    press(card, "Move")
    expect(accuracy(page)).to_contain_text("8 of 10")
    expect(page.get_by_role("region", name="Cases whose result changed").locator("tbody th")).to_have_text(["7"])
    press(page, "Undo")
    expect(accuracy(page)).to_contain_text("7 of 10")
    expect(card.get_by_label("tsh is at most")).to_have_value("6")
    press(opened(page, 1), "Restore")
    assert "ward" not in load(session.path).declared
    press(page.locator(".bar"), "Save")
    assert "sex = f and ward = north" in session.path.read_text()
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
    page.locator("#to-overview").focus()
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.opener')"):
            break
    page.keyboard.press("Enter")
    expect(page.locator(".detail")).to_be_visible()
    for key in ("Tab", "7", "Enter"):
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
    expect(verdict).to_have_class("outdated")
    expect(verdict).to_contain_text("out of range")
    form.get_by_label("tsh").fill("9")
    press(form, "Get the answer")
    expect(verdict.locator(".answer")).to_have_text("diagnosis: ill")
    expect(verdict).to_contain_text("r2")


def test_subgroups(page):
    page.get_by_label("Subgroups by").select_option(label="ward")
    expect(page.locator(".subgroups tbody").first.locator("th")).to_have_text(["north", "south"])


def test_approving_saves_a_typed_note_and_an_edit_voids_it(page, session):
    card = opened(page, 1)
    card.get_by_label("Your note").fill("Agreed.")
    page.get_by_label("Your name").fill("Reviewer A")
    press(page, "Approve and save")
    expect(page.locator("#sign-off")).to_contain_text("Approved by Reviewer A")
    assert is_approved(load(session.path)) and load(session.path).rules[1].note == "Agreed."
    press(card, "Drop")
    expect(page.locator(".standing")).to_have_text("Approval is void")


def test_a_file_changed_meanwhile_is_not_saved_over(page, session):
    press(opened(page, 1), "Drop")
    session.path.write_text(theirs := session.path.read_text().replace("Ward", "Another ward"))
    press(page.locator(".bar"), "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed on disk")
    assert session.path.read_text() == theirs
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
    session = Session(tmp_path / "a.rules", str(tmp_path / "a.parquet"))
    with Server(session) as server:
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
    (tmp_path / "report.html").write_text(report(session, with_cases=True), encoding="utf-8")
    tab.goto((tmp_path / "report.html").as_uri())
    expect(tab.locator("h1")).to_have_text(MARKUP)
    expect(tab.locator("td.note")).to_have_text(MARKUP)
    assert not tab.locator("img, #planted").count()
