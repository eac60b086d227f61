"""A point score as a card."""

import io
import math

import polars as pl
import pytest

import rulegen
from rulegen import Engine, loads
from rulegen.evaluation.trial import Trial
from rulegen.export import export
from rulegen.importers import import_rules
from rulegen.report.card import points_card
from tests.review.scores import CARD, admissions

HEAD = """format 3
input x: number, range 0 to 100
input code: number, range -9 to 100
input ward: one of {east, north, south}
input size: one of {small, medium, large}
input signs: any of {cough, fever}
output score: sum
"""
BLOCKS = {
    "bands": (["1 <= x < 2 : 2", "x >= 2 : 5"], {"under 1": "0", "1 to under 2": "2", "2 or more": "5"}),
    "a gap": (["x <= 1 : 2", "3 < x : 1"], {"1 or less": "2", "over 1, up to 3": "0", "over 3": "1"}),
    "overlaps": (["x > 0 : 1", "x > 5 : 2"], {"0": "0", "over 0, up to 5": "1", "over 5": "3"}),
    "both ends": (["x < 2 or x > 9 : -1"], {"under 2": "−1", "2 to 9": "0", "over 9": "−1"}),
    "values": (["x = 1 : 1", "x in {2, 3} : 2"], {"1": "1", "2 or 3": "2", "any other value": "0"}),
    "a value at an edge": (["x = 0 : 1", "x > 0 : 2"], {"over 0": "2", "0": "1"}),
    "steps": (
        [": 1 for each 10 of x over 40 up to 80"],
        {"each full 10 over 40, up to 80": "1 each, at most 4", "no full step (under 50)": "0"},
    ),
    "a code among the steps": (
        ["code != 9 : 1 for each 10 of code under 60 down to 40", "code = 9 : 5"],
        {"each full 10 under 60, down to 40, but not 9": "1 each, at most 2", "no full step (over 50)": "0", "9": "5"},
    ),
    "two ladders": (
        [": 1 for each 1 of x over 0 up to 2", ": 2 for each 5 of x over 0 up to 5"],
        {"under 1": "0", "1 to under 2": "1", "2 to under 5": "2", "5 or more": "4"},
    ),
    "findings": (
        ["code is known and code != -7 and code < 5 : 2", "code is missing : 3"],
        {"under 5, but not −7": "2", "5 or more": "0", "−7": "0", "not known": "3"},
    ),
    "categories": (["ward = east : 2"], {"north or south": "0", "east": "2"}),
    "ordered": (["size = small : 2", "size = medium : 1"], {"small": "2", "medium": "1", "large": "0"}),
    "a pair": (["x > 5 and ward = east : 2"], {"x is above 5 and ward is east": "2", "otherwise": "0"}),
}


def score_of(items):
    pairs = (item.partition(":") for item in items)
    rules = (f"{f'if {when} then' * bool(when)} score += {adds}".replace("+=  -", "-= ") for when, _, adds in pairs)
    return loads(HEAD + "".join(f"rule r{n}: {rule}\n" for n, rule in enumerate(rules)))


@pytest.mark.parametrize(("items", "lines"), BLOCKS.values(), ids=BLOCKS)
def test_a_block_has_a_line_for_every_case_in_a_clinicians_words(items, lines):
    rulebase = score_of(items)
    (block,) = points_card(rulebase, rulebase.outputs[0]).blocks
    assert [(line.words, line.points_text) for line in block.lines] == list(lines.items())


@pytest.mark.parametrize("items", [items for items, _ in BLOCKS.values()], ids=BLOCKS)
def test_a_case_finds_one_line_and_it_has_the_points_that_the_engine_gives(items):
    rulebase = score_of(items)
    numbers = [0, 0.5, 1, 2, 3, 4, 5, 6, 9, 10, 50, 59.9, 60, 80, 100]
    columns = {
        "ward": ["east", "north", "south"] * 5,
        "size": ["small", "medium", "large"] * 5,
        "signs": ["cough"] * 15,
    }
    frame = pl.DataFrame({"x": numbers, "code": [None, -7, *numbers[2:]], **columns}, strict=False)
    trial = Trial(rulebase, frame)
    (block,) = points_card(rulebase, rulebase.outputs[0], by_step=True).blocks
    for row, case in enumerate(frame.to_dicts()):
        found = [line.points for line in block.lines if trial.holds(line.conditions)[row]]
        answer = Engine(rulebase).run(case)["score"].answer
        assert found == ([] if answer is None else [answer])


def test_rules_that_are_no_bands_are_said_to_add_up():
    rulebase = score_of(["signs has cough : 1", "signs has fever : 2"])
    assert [cells for *_, cells in points_card(rulebase, rulebase.outputs[0]).rows()] == [
        ["signs: add each that applies", "includes cough", "1"],
        ["", "includes fever", "2"],
    ]


def test_points_that_multiply_a_rate_are_shown_as_factors():
    text = HEAD + "output rate: number\nrule r1: if x < 25 then score += 2\notherwise rate = 0.01 * 1.55 ^ score"
    assert "| x | under 25 | 2 | × 2.4 |\n|  | 25 or more | 0 | × 1 |" in export(loads(text), "markdown")


def test_each_line_has_its_cases_event_rate_and_weight_of_evidence():
    table = admissions()
    counts = rulegen.evaluate(loads(CARD), table).to_dict()["outputs"]["death_score"]["card"]
    (oldest,) = (line for line in counts if line["value"] == "80 or more")
    bad, good = (table.filter(death=value) for value in ("yes", "no"))
    bad_here, good_here = ((each["age"] >= 80).sum() for each in (bad, good))
    assert oldest["cases"] == bad_here + good_here
    assert oldest["rate"] == pytest.approx(bad_here / oldest["cases"])
    assert oldest["weight_of_evidence"] == pytest.approx(math.log(good_here / len(good) / (bad_here / len(bad))))
    assert sum(line["cases"] for line in counts) == 3 * len(table)


def test_a_workbook_opens_on_its_card_and_an_edit_there_is_not_lost_in_silence(tmp_path):
    book = pytest.importorskip("openpyxl").load_workbook(io.BytesIO(export(loads(CARD), "xlsx")))
    assert book.active.protection.sheet and [cell.value for cell in book.active[6]] == [None, "60 to under 70", "1"]
    book.save(path := tmp_path / "card.xlsx")
    assert "card is not" not in " ".join(import_rules(path).notes)
    book.active["C6"] = "3"
    book.save(path)
    rulebase, notes = import_rules(path)
    assert rulebase.rules_for == loads(CARD).rules_for and "row 6: the card is not what the rules give" in " ".join(
        notes
    )


def test_a_lenders_card_is_exported_with_the_counts_that_its_file_records():
    table = admissions().select("age", "infarct", "death")
    rulebase = rulegen.learn(table, target="death", task="risk", scaling="600,50,20")
    exported = export(rulebase, "markdown")
    lines = [line for line in rulegen.evaluate(rulebase, table)["death_score"].card.lines if line.cases]
    assert len(lines) > 2
    for line in lines:
        assert f"| {line.cases} | {line.rate:.1%} | {line.weight_of_evidence:z.2f} |" in exported
    edited = export(loads(rulegen.dumps(rulebase).replace("+= 0", "+= 1", 1)), "markdown")
    assert "| 1 |  |  |\n" in edited and "Weight of evidence" not in edited
