"""An exported workbook that a colleague edits and sends back."""

import io
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from rulegen import dumps, load, loads
from rulegen.errors import RulegenError
from rulegen.export import export
from rulegen.importers import import_rules
from rulegen.model.fits import outdated_risks, with_fit
from tests.evaluation.cardiac import RULES

SCORE, BY_TOTAL, RISK, CLASS, INPUTS = range(5)


@pytest.fixture
def edited(tmp_path):
    def run(sheet=SCORE, rules=RULES, **cells):
        (path := tmp_path / "rules.xlsx").write_bytes(export(loads(rules), "xlsx"))
        book = openpyxl.load_workbook(path)
        for cell, value in cells.items():
            book.worksheets[sheet][cell] = value
        book.save(path)
        return import_rules(path)

    return run


def test_the_same_rules_come_back_with_one_note_on_what_does_not(edited):
    rules = RULES + "rule r4: death_score -= 2 * (age - 50)\nrule r5: death_score -= 1 for each 5 of age over 90"
    assert edited(rules=rules).rulebase.rules_for == loads(rules).rules_for
    (note,) = edited().notes
    assert "`monitor`" in note and "rulegen refit" in note


@pytest.mark.parametrize(
    ("sheet", "cells", "words"),
    [
        (SCORE, {"C6": 3}, "it ran from -1 to 6, and now from -1 to 7. Fit death_risk"),
        (BY_TOTAL, {"C8": "no", "C9": "no"}, "cell C8 (and 1 more cell): it has no at a total of 2"),
        (BY_TOTAL, {"C8": "no"}, 'death is set on sheet "4 death"'),
        (BY_TOTAL, {"B5": "50%"}, 'death_risk is set on sheet "3 death_risk"'),
        (CLASS, {"B5": 2}, 'sheet "4 death": death is yes where death_score is 2, but not where it is 3'),
    ],
)
def test_an_edit_that_is_lost_or_leaves_a_fault_gets_a_note(edited, sheet, cells, words):
    assert words in "\n".join(edited(sheet, **cells).notes)


@pytest.mark.parametrize("condition", ["weight > 90", "infarct = lateral"])
def test_what_is_new_is_declared_on_its_own_sheet(edited, condition):
    with pytest.raises(RulegenError, match=r"cell B6: .* on the Inputs"):
        edited(B6=condition)


@pytest.mark.parametrize(
    ("sheet", "cells", "message"),
    [
        (SCORE, {"C4": "Add to death score"}, "cell C4: 'death score' is not declared. Did you mean 'death_score'"),
        (SCORE, {"C4": "Points"}, 'sheet "1 death_score": no heading marks an output'),
        (SCORE, {"C4": "Then death_score"}, "cell C4: .* Begin it with Add to"),
        (CLASS, {"C4": "Then died"}, "cell C4: 'died' is not declared"),
        (CLASS, {"C4": "Add to death"}, "cell C4: .* Begin it with Then"),
        (CLASS, {"B4": "total"}, "cell B4: 'total' is not declared"),
        (CLASS, {"B5": ">= 2%"}, "cell B5: .* is in %"),
        (SCORE, {"C6": "2-3"}, "cell C6: .* not one number"),
        (SCORE, {"C6": "(2)"}, "cell C6"),
        (SCORE, {"C6": "1,5"}, "cell C6"),
        (INPUTS, {"H4": "Range", "H5": "0 to 9"}, "cell H4: .* no heading of this sheet"),
    ],
)
def test_a_slip_in_a_heading_or_a_cell_is_refused(edited, sheet, cells, message):
    with pytest.raises(RulegenError, match=message):
        edited(sheet, **cells)


def test_guesses_the_design_and_the_fit_come_back(edited):
    rulebase = load(Path(__file__).parents[1] / "language/format3/everything.rules")
    back = edited(rules=dumps(rulebase)).rulebase
    assert back.outputs == tuple(replace(each, seen=None) for each in rulebase.outputs)
    assert outdated_risks(back) == outdated_risks(rulebase)


def test_any_edit_to_the_points_outdates_a_fitted_risk(edited):
    rules = dumps(with_fit(loads(RULES), "death_risk", 300))
    assert outdated_risks(edited(rules=rules).rulebase) == []
    rulebase, notes = edited(rules=rules, B6="age >= 70")
    assert outdated_risks(rulebase) == ["death_risk"]
    assert "Out of date" in "".join(notes)


def test_headings_may_change_their_letter_case_and_their_order(edited):
    page = openpyxl.load_workbook(io.BytesIO(export(loads(RULES), "xlsx"))).worksheets[SCORE]
    rows = page.iter_rows(min_row=4, max_col=3, values_only=True)
    cells = {f"{column}{at}": cell for at, row in enumerate(rows, 4) for column, cell in zip("CBA", row, strict=True)}
    cells["A4"] = cells["A4"].upper()
    assert edited(**cells).rulebase.rules_for == loads(RULES).rules_for


def test_an_output_whose_sheet_was_emptied_is_refused(edited):
    with pytest.raises(RulegenError, match="no sheet has the rules of 'death'"):
        edited(CLASS, **{f"{column}{row}": None for column in "ABCD" for row in range(1, 8)})
