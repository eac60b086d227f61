"""What the page and its print show is right, and all there."""

from itertools import combinations

import polars as pl
import pytest
from playwright.sync_api import expect

from rulegen.review.editing.session import Session
from rulegen.review.keys import key
from rulegen.review.page.page import report
from tests.evaluation.ward import RULES
from tests.review.browser.driving import alerts, move, opened
from tests.review.browser.printing import printed
from tests.review.helpers import open_session, patients

TABLET = {"width": 768, "height": 1024}


def open_report(tab, session, **options):
    path = session.path.with_name("report.html")
    path.write_text(report(session, **options), encoding="utf-8")
    tab.goto(path.as_uri())
    return tab


def many_classes(folder, classes, cases=20):
    names = [f"long-name-of-disease-{number}" for number in range(classes)]
    rules = [f'rule r{number}: if x <= {number} then y = "{name}"' for number, name in enumerate(names)]
    text = "\n".join(
        ["input x: number", f"output y: one of {{{', '.join(f'{chr(34)}{name}{chr(34)}' for name in names)}}}", *rules]
    )
    frame = pl.DataFrame({"x": [*range(classes)] * cases, "y": names * cases})
    return open_session(folder, text, frame, counted=False)


def test_a_subgroup_is_sized_by_the_cases_that_have_an_outcome(tab, tmp_path):
    row = pl.int_range(200)
    frame = patients().with_columns(
        site=pl.when(row < 12).then(pl.lit("annexe")).when(row < 60).then(pl.lit("east")).otherwise(pl.lit("main")),
        diagnosis=pl.when(row >= 11).then("diagnosis"),
    )
    open_report(tab, open_session(tmp_path, RULES, frame), by=key("site"))
    expect(tab.locator(".subgroups tbody").first.locator("th")).to_have_text(["main", "(all others)"])


def test_an_undecided_link_of_a_chain_is_counted_by_its_guess_and_not_drawn(show, tmp_path):
    text = """
        input tsh: number
        output point: number
        output diagnosis: one of {well, ill}
        rule raised: if tsh > 6 then point = 1
        otherwise point = 0
        rule clear: if point < 1 then diagnosis = well
        otherwise diagnosis = ill
    """
    frame = patients().with_columns(tsh=pl.when(pl.int_range(200) >= 50).then("tsh"))
    page = show(open_session(tmp_path, text, frame))
    expect(page.locator(".rule").nth(1)).to_contain_text("For 50 cases it is only a guess")
    expect(opened(page, 2).locator("figcaption")).to_contain_text("The 150 cases")
    expect(page.locator(".rule").nth(2)).to_contain_text(f"Decides {(frame['tsh'] <= 6).sum() + 50} cases")
    expect(page.locator(".rule").nth(2)).not_to_contain_text("Read alone, fits")


def test_a_rule_below_an_undecided_one_is_not_said_to_apply(page):
    form = page.locator("#case")
    form.get_by_label("age").fill("70")
    form.get_by_label("sex").select_option("f")
    expect(page.locator("#verdict")).to_contain_text("Rule r2 fits, but applies only if no rule above does")


def test_row_numbers_are_the_spreadsheets(show, session, tmp_path):
    lines = (tmp_path / "cases.csv").read_text().splitlines()
    (tmp_path / "gaps.csv").write_text("\n".join([*lines[:2], ",,,,", "", *lines[2:], "9000,1,f,well,north"]))
    page = show(Session(session.path, str(tmp_path / "gaps.csv")))
    expect(opened(page, 0).locator(".cases tbody th")).to_have_text(["6"])
    expect(page.locator("#overview")).to_contain_text("Row 14: check tsh")


def test_sensitivity_is_given_for_the_answers_alone(page):
    guesses, answers = (page.locator(".measures").nth(place).locator("tr", has_text="ill") for place in (0, 1))
    expect(answers.locator("td b").first).to_have_text("50.0%")
    expect(guesses.locator("td b").first).to_have_text("60.0%")


@pytest.mark.parametrize("cases", [777, 7777])
def test_nineteen_classes_fit_a_tablet_and_the_paper(tab, tmp_path, cases):
    open_report(tab, many_classes(tmp_path, 19, cases)).set_viewport_size(TABLET)
    assert TABLET["width"] >= tab.evaluate("document.documentElement.scrollWidth")
    pages, smallest = printed(tab)
    matrix = "".join(pages).partition("against the truth (rows)")[2].partition("Each class")[0]
    assert matrix.count(f"{cases:,}") == 19 and smallest >= 6


def test_print_has_the_details_of_every_rule(tab, tmp_path):
    open_report(tab, many_classes(tmp_path, 32))
    tab.locator("summary.opener").first.click()
    pages, _ = printed(tab)
    assert "".join(pages).count("leaving out unknown values") == 32


def test_print_has_every_column_of_a_wide_table_at_a_readable_size(show, tmp_path):
    frame = patients().head(30).with_columns(**{f"measurement_{n}": pl.lit(f"wide-value-{n}!") for n in range(20)})
    page = show(open_session(tmp_path, RULES, frame))
    opened(page, 2)
    pages, smallest = printed(page)
    assert "wide-value-19!" in "".join(pages) and smallest >= 6


def test_no_labels_of_a_threshold_overprint_on_a_tablet(show, tmp_path):
    page = show(open_session(tmp_path, RULES.replace("age > 50", "tsh < 20 and age > 50"), patients()))
    page.set_viewport_size(TABLET)
    boxes = opened(page, 1).locator("figure text").evaluate_all("all => all.map(one => one.getBoundingClientRect())")
    assert len(boxes) > 12 and min(box["height"] for box in boxes) >= 10
    for one, other in combinations(boxes, 2):
        is_apart = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert is_apart or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]


def test_the_answer_to_a_case_comes_into_sight(show, tmp_path):
    inputs = "".join(f"input spare{number}: number\n" for number in range(60))
    page = show(open_session(tmp_path, RULES + inputs, patients()))
    page.set_viewport_size(TABLET)
    page.locator("#case").get_by_label("tsh").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict .answer")).to_be_in_viewport(ratio=1)


def test_a_decimal_comma_and_the_unit_may_be_typed(page):
    move(page, "7,5 mU/L")
    expect(page.locator(".logic").first).to_contain_text("at most 7.5")
    move(page, "7 mg")
    alerts(page, '"7 mg" is not a number in mU/L')
    page.locator("#case").get_by_label("tsh").fill("2,5")
    expect(page.locator("#verdict .answer")).to_have_text("diagnosis: well")
    page.locator("#case").get_by_label("tsh").fill("1,250")
    expect(page.locator("#verdict")).to_contain_text("could be")
