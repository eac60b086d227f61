"""No note, approval or edit is lost or changed without a word."""

import random

import polars as pl
import pytest
from playwright.sync_api import expect

from rulegen.checks.check import check
from rulegen.language import dumps, form_of, load
from rulegen.model.seals import is_approved
from rulegen.review.editing.session import Session
from tests.review.browser.driving import alerts, approve, keep_note, move, opened, press, save, settle
from tests.review.helpers import again, do, restarted, retype


def notes(rulebase):
    return [rule.note for rule in rulebase.rules]


def test_a_note_being_written_outlasts_an_edit_in_another_tab(page, other, session):
    card = opened(page, 1)
    card.get_by_label("Your note").fill("Mine.")
    move(other, "7")
    press(card, "Examine and edit")
    alerts(page, "another window")
    expect(card.get_by_label("Your note")).to_have_value("Mine.")
    press(card, "Examine and edit")
    assert notes(session.rulebase) == [None, "Mine.", None]


def test_two_tabs_notes_on_one_rule_are_both_kept(page, other, session):
    opened(page, 1).get_by_label("Your note").fill("First tab.")
    keep_note(other, 1, "Second tab.")
    opened(page, 0)
    alerts(page, "another window")
    press(opened(page, 1), "Keep the note")
    assert notes(session.rulebase)[1] == "Second tab.\nFirst tab."


def test_a_note_on_a_rule_that_another_tab_removed_is_handed_back(page, other):
    opened(page, 1).get_by_label("Your note").fill("Hard to write.")
    press(opened(other, 1), "Remove the rule")
    press(page, "Keep the note")
    expect(page.locator("#strays")).to_contain_text("Hard to write.")


def test_another_tabs_note_is_undone_only_when_asked(page, other, session):
    move(page, "7")
    keep_note(other, 1, "Second tab.")
    for words in ("that was not done", "made in another window"):
        press(page, "Undo")
        expect(page.get_by_role("alert")).to_contain_text(words, ignore_case=True)
    assert notes(session.rulebase)[1] == "Second tab."


def test_rules_changed_in_another_tab_are_not_approved_unseen(page, other, session):
    opened(page, 1).get_by_label("Your note").fill("Agreed.")
    move(other, "60")
    approve(page)
    alerts(page, "another window")
    assert load(session.path).approval is None


def test_undo_takes_back_only_my_own_edits(page, session):
    move(page, "7")
    do(colleague := again(session), "note", "r2", note="Theirs.")
    do(colleague, "approve", name="Reviewer B")
    theirs = session.path.read_bytes()
    save(page)
    press(page, "Open the file afresh")
    expect(page.locator(".bar")).to_contain_text("Saving voids the approval by Reviewer B")
    press(page, "Undo")
    press(page, "Undo it anyway")
    assert not page.locator(".bar").count() and not session.unsaved
    assert session.path.read_bytes() == theirs and notes(session.rulebase)[1] == "Theirs."


def test_the_save_bar_shows_whenever_the_page_and_the_file_differ(page, session):
    original = session.path.read_bytes()
    move(page, "7")
    save(page)
    press(page, "Undo")
    expect(page.locator(".bar")).to_contain_text("Not saved")
    save(page)
    assert session.path.read_bytes() == original


def test_an_approval_is_withdrawn_only_on_purpose(page, session):
    move(page, "7")
    approve(page)
    press(page, "Undo")
    alerts(page, "voids the approval")
    press(page, "Cancel")
    assert is_approved(session.rulebase) and not session.unsaved
    press(page, "Withdraw the approval")
    assert is_approved(load(session.path))
    press(page, "Withdraw it")
    assert load(session.path).approval is None


def test_a_typed_threshold_is_asked_about_before_closing_or_approving(page, session):
    card = opened(page, 0)
    card.get_by_label("tsh is at most").fill("7")
    press(card, "Examine and edit")
    alerts(page, "has not been applied")
    approve(page)
    alerts(page, "Nothing was saved")
    assert load(session.path).approval is None
    press(page, "Apply it")
    press(page, "Approve and save")
    assert is_approved(load(session.path)) and "if tsh <= 7" in session.path.read_text()


def test_a_chosen_conclusion_is_asked_about_before_approving(page, session):
    opened(page, 0).get_by_label("Conclusion").select_option("ill")
    approve(page)
    alerts(page, "Nothing was saved")
    press(page, "Discard it")
    press(page, "Approve and save")
    assert is_approved(load(session.path)) and load(session.path).rules[0].conclusion.value == "well"


def test_edits_that_are_taken_back_by_hand_leave_the_file_as_it_was(show, session, tmp_path):
    do(session, "approve", name="Reviewer A")
    original = session.path.read_bytes()
    pl.read_csv(session.current.table.source).head(8).write_csv(tmp_path / "other.csv")
    page = show(Session(session.path, str(tmp_path / "other.csv")))
    move(page, "7")
    move(page, "6")
    page.get_by_text("Add a rule for").click()
    form = page.locator("form", has_text="Add the rule")
    form.get_by_label("Input").select_option(label="ward")
    form.get_by_label("Value").fill("north")
    form.get_by_label("Place").select_option(label="last")
    press(form, "Add the rule")
    press(opened(page, 2), "Remove the rule")
    expect(page.locator(".bar")).to_contain_text("Nothing to save")
    expect(page.locator(".standing")).to_have_text("✓ Approved")
    save(page)
    assert session.path.read_bytes() == original


def test_a_double_click_drops_one_condition(show, session):
    retype(session, "age > 50 and sex = f", "age > 50 and age < 95 and sex = f and tsh < 50")
    page = show(session)
    opened(page, 1).get_by_role("button", name="Drop").first.hover()
    page.mouse.down()
    page.mouse.up()
    settle(page)
    opened(page, 1).get_by_role("button", name="Drop").first.dispatch_event("click", {"detail": 2})
    settle(page)
    assert len(session.rulebase.rules[1].conditions) == 3
    opened(page, 1).get_by_role("button", name="Drop").first.dblclick()
    settle(page)
    assert len(session.rulebase.rules[1].conditions) == 2


def test_a_value_in_the_closed_add_panel_is_shown_on_saving(page, session):
    move(page, "7")
    page.get_by_text("Add a rule for").click()
    page.locator("form", has_text="Add the rule").get_by_label("Value").fill("3")
    page.get_by_text("Add a rule for").click()
    save(page)
    expect(page.get_by_role("alert")).to_be_in_viewport()
    press(page, "Discard it")
    save(page)
    assert "if tsh <= 7" in session.path.read_text()


def test_renumbering_keeps_the_tree_paths(page, session):
    evidence = [rule.evidence for rule in session.rulebase.rules]
    area = page.locator("#rewrite-text")
    area.fill(area.input_value().replace("rule r2", "rule r3").replace("rule r1", "rule r2"))
    press(page, "Apply the text")
    save(page)
    assert [(rule.id, rule.evidence) for rule in load(session.path).rules] == list(
        zip(["r2", "r3", "otherwise"], evidence, strict=True)
    )


def test_text_typed_before_an_edit_does_not_take_it_back(page):
    area = page.locator("#rewrite-text")
    area.fill(area.input_value().replace("tsh <= 6", "tsh <= 7"))
    press(opened(page, 1), "Drop")
    press(page, "Apply the text")
    expect(page.locator(".logic")).to_contain_text(["tsh is at most 7", "Else if sex is f then"])


def test_unsaved_edits_are_offered_at_the_next_start(show, page, session, tmp_path):
    move(page, "7")
    keep_note(page, 1, "Not yet saved.")
    (left,) = tmp_path.glob(".*")
    assert left.stat().st_mode & 0o077 == 0 and "south" not in left.read_text()
    assert not show(again(session)).locator(".recovery").count()  # the first review is still open
    press(show(restarted(session)), "Restore them")
    press(page, "Undo")
    alerts(page, "all the unsaved changes")
    press(page, "Cancel")
    save(page)
    assert "if tsh <= 7" in session.path.read_text() and notes(load(session.path))[1] == "Not yet saved."
    assert not list(tmp_path.glob(".*"))


def test_approving_while_an_example_fails_is_asked_about(show, session):
    retype(
        session,
        "otherwise diagnosis = well",
        'otherwise diagnosis = well\nexample "low": tsh = 1 expect diagnosis = ill',
    )
    approve(page := show(session))
    alerts(page, "expects diagnosis = ill")
    assert load(session.path).approval is None
    press(page, "Approve anyway")
    assert is_approved(load(session.path))


def test_stale_evidence_can_be_recounted(show, session):
    session.path.write_text(session.path.read_text().replace("tsh <= 6", "tsh <= 7"))
    assert "stale" in [finding.kind for finding in check(load(session.path))]
    press(show(again(session)), "Recount and save")
    assert "stale" not in [finding.kind for finding in check(load(session.path))]


@pytest.mark.parametrize("seed", [0])
def test_a_random_walk_in_two_tabs_loses_no_note_or_approval(page, other, session, seed):
    """No question is ever answered with yes, so nothing may go."""
    draw = random.Random(seed)
    written = []
    typed = {page: [], other: []}

    def write(tab):
        area = opened(tab, 1).get_by_label("Your note")
        written.append(f"<{len(written)}>")
        typed[tab].append(written[-1])
        area.fill(area.input_value() + written[-1])

    def click(tab, name):
        if (found := tab.get_by_role("button", name=name, exact=True)).count() and found.first.is_enabled():
            found.first.click()
            settle(tab)

    steps = [write, write, lambda tab: move(tab, str(draw.randint(4, 9)))]
    steps += [lambda tab, name=name: click(tab, name) for name in ("Keep the note", "Undo", "Save", "Approve and save")]
    approver = None
    for tab in (page, other):
        tab.get_by_label("Your name").fill("Reviewer A")
    for _ in range(40):
        draw.choice(steps)(draw.choice([page, other]))
        for tab, own in typed.items():
            in_view = "".join(tab.locator(".note-form textarea").evaluate_all("areas => areas.map(area => area.value)"))
            assert all(words in in_view + (notes(session.rulebase)[1] or "") for words in own)
        assert approver is None or (load(session.path).approval and session.rulebase.approval)
        approver = load(session.path).approval
    for tab in (page, other, page):
        tab.locator("form.edit:not(.note-form)").evaluate_all("forms => forms.forEach(form => form.reset())")
        for _ in range(2):  # the first may be refused, as the other tab has moved on
            press(opened(tab, 1), "Keep the note")
    save(page)
    assert written and approver and all(words in notes(load(session.path))[1] for words in written)


@pytest.mark.parametrize("name", ["ward.rules", "ward.yaml"])
def test_saving_keeps_line_endings_and_the_comment_above_a_removed_rule(show, session, name):
    path = session.path.with_name(name)
    path.write_text(dumps(session.rulebase, form_of(path)), newline="\r\n")
    page = show(Session(path, session.current.table.source))
    for _ in range(2):
        press(opened(page, 0), "Remove the rule")
        save(page)
    saved = path.read_bytes()
    assert [rule.id for rule in load(path).rules] == ["otherwise"]
    assert b"# Most are cleared here.\r\n" in saved and saved.count(b"\n") == saved.count(b"\r\n")


def test_the_text_may_use_a_column_without_declaring_it(page, session):
    area = page.locator("#rewrite-text")
    area.fill(area.input_value().replace("sex = f then", "wrd = north then"))
    press(page, "Apply the text")
    alerts(page, "Did you mean 'ward'")
    area.fill(area.input_value().replace("wrd", "ward"))
    press(page, "Apply the text")
    assert session.rulebase.declared["ward"].categories == ("north", "south")


@pytest.mark.parametrize("name", ["Drop", "Restore", "Move up"])
def test_the_focus_stays_in_sight(page, name):
    page.set_viewport_size({"width": 900, "height": 450})
    opened(page, 0)
    opened(page, 1).get_by_role("button", name=name).first.press("Enter")
    settle(page)
    assert page.locator(".rule :focus").evaluate(
        """focused => {
            const { x, y, width, height } = focused.getBoundingClientRect();
            return focused.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )
