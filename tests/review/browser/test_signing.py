"""No route through the page signs a risk that belongs to other points."""

import random
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

from rulegen import Engine, load
from rulegen.model.seals import is_approved
from tests.review.browser.driving import alerts, approve, opened, press, settle
from tests.review.helpers import restarted
from tests.review.scores import SCORE, admissions, fitted_session

CASES = admissions(400).drop_nulls()
CASES = CASES.with_columns(
    relapse=np.where(np.random.default_rng(1).random(CASES.height) < CASES["age"].to_numpy() / 110, "yes", "no")
)


def largest_error(rulebase):
    """How far the file's risks lie from those of scikit-learn's regression on its totals."""
    results = Engine(rulebase).run_table(CASES.drop("death"))
    totals = results["death_score_answer"].to_numpy()[:, None]
    happened = CASES[rulebase.declared["death_risk"].risk.column] == "yes"
    fitted = LogisticRegression(C=1e6).fit(totals, happened).predict_proba(totals)[:, 1]
    return np.abs(fitted - results["death_risk_answer"].to_numpy()).max()


def change_points(page, points):
    card = opened(page, 2)
    card.get_by_label("Points").fill(str(points))
    press(card, "Change what is added")


def test_a_typed_risk_is_confirmed_on_purpose(show, tmp_path):
    page = show(session := fitted_session(tmp_path, SCORE, CASES))
    change_points(page, 9)
    assert not page.get_by_role("button", name="They are right as they stand").count()
    area = page.locator("#rewrite-text")
    area.fill(re.sub(r"logistic\(.*\)", "logistic(-3 + 0.3 * death_score)", area.input_value()))
    press(page, "Apply the text")
    approve(page)
    alerts(page, "out of date")
    press(page.locator("#sign-off"), "They are right as they stand")
    press(page, "They were")
    approve(page)
    expect(page.locator("main")).not_to_contain_text("out of date")
    assert is_approved(load(session.path))


@pytest.mark.parametrize("seed", [0])
def test_a_random_walk_with_restarts_and_edits_on_disk_signs_no_wrong_risk(show, tmp_path, seed):
    """The reviewer agrees to all that is asked, and tries to sign after every step."""
    draw = random.Random(seed)
    session = fitted_session(tmp_path, SCORE, CASES)
    page = show(session)

    def click(name):
        found = page.get_by_role("button", name=name, exact=True)
        if found.count() and found.first.is_enabled():
            found.first.click()
            settle(page)
            if page.get_by_role("button", name="Cancel").count():
                page.locator(".reply button").first.click()
                settle(page)

    def restart():
        nonlocal session
        show(session := restarted(session))
        click(draw.choice(["Restore them", "Restore them", "Discard them"]))

    def edit_on_disk():
        text = re.sub(r"death_score -= \d+", f"death_score -= {draw.randint(1, 9)}", session.path.read_text())
        session.path.write_text(text)
        page.reload()
        click("Open the file afresh")

    def change_event():
        area = page.locator("#rewrite-text")
        area.fill(re.sub(r"risk of \w+", f"risk of {draw.choice(['death', 'relapse'])}", area.input_value()))
        click("Apply the text")

    steps = [restart, edit_on_disk, change_event, lambda: change_points(page, draw.randint(1, 12))]
    steps += [lambda name=name: click(name) for name in ("Refit the risks", "Refit the risks", "Undo", "Save")]
    signed = set()
    for _ in range(3):
        for step in draw.sample(steps, len(steps)):
            step()
            if draw.random() < 0.6 and page.get_by_label("Your name").count():
                page.get_by_label("Your name").fill("Reviewer A")
                click("Approve and save")
            if is_approved(saved := load(session.path)):
                assert largest_error(saved) < 0.03
                signed.add(saved.approval.seal)
    assert signed
