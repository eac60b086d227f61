"""Editing the bands of a card."""

import math
import random

import pytest

from rulegen import Engine, load, loads, save
from rulegen.errors import OptionError
from rulegen.model.fits import outdated_risks
from rulegen.report.card import points_card
from rulegen.review.editing.actions import UnconfirmedError
from rulegen.review.editing.session import Session
from rulegen.review.keys import band_key, block_key
from rulegen.review.page.page import Page, View, report
from tests.review.helpers import do, open_session
from tests.review.scores import CARD, admissions

CODED = """
format 3
input age: number, range -9 to 300
output score: sum
rule r1: if age is known and age != -7 and age < 40 then score += 2
rule r2: if age is known and age >= 70 then score += 3
rule r3: if age is known and age = -7 then score += 1
rule r4: if age is missing then score += 5
"""
LADDER = """
format 2
input age: number
output score: sum
rule r1: if age > 40 then score += 1
rule r2: if age > 70 then score += 2
rule r3: score += 1 for each 10 of age over 50 up to 80
"""


def opened(folder, text=CARD):
    save(loads(text), folder / "a.rules")
    return Session(folder / "a.rules")


def block_of(session, name="age"):
    card = points_card(session.rulebase, session.rulebase.outputs[0])
    return next(block for block in card.blocks if block.name == name)


def lines(session, name="age"):
    return {line.words: line.points for line in block_of(session, name).lines}


def edit(session, action, name="age", edges=None, points=None, **fields):
    """Bands are named by their words."""
    block = block_of(session, name)
    keys = {block.partition.words(band): band_key(block.partition, band) for band in block.partition.bands}
    fields = {field: keys[value] if field in ("band", "neighbour") else value for field, value in fields.items()}
    fields |= {f"edge-{keys[words]}": edge for words, edge in (edges or {}).items()}
    fields |= {f"points-{keys[words]}": each for words, each in (points or {}).items()}
    do(session, action, block=block_key(block.block), **fields)


def test_an_edge_moves_for_both_its_bands_and_outdates_the_risk(tmp_path):
    session = open_session(tmp_path, CARD, admissions(150))
    edit(session, "change_bands", edges={"70 to under 80": 75, "80 or more": 90})
    assert list(lines(session))[1:4] == ["60 to under 75", "75 to under 90", "90 or more"]
    assert outdated_risks(session.rulebase) == ["death_risk"]
    edit(session, "change_bands", edges={"75 to under 90": 70, "90 or more": 80})
    assert not session.unsaved


def test_a_threshold_that_is_moved_in_one_rule_moves_in_the_next_band_too(tmp_path):
    do(session := opened(tmp_path), "move_threshold", "r1", threshold=1, value=75)
    assert list(lines(session).items())[1:3] == [("60 to under 75", 1), ("75 to under 80", 2)]


@pytest.mark.parametrize(
    ("at", "upper", "lower"), [(50, "50 to under 60", "under 50"), (90, "90 or more", "80 to under 90")]
)
def test_a_split_that_is_merged_again_leaves_the_file_as_it_was(tmp_path, at, upper, lower):
    edit(session := opened(tmp_path), "split_band", at=at)
    assert lines(session)[upper] == lines(session)[lower]
    edit(session, "merge_bands", band=upper, neighbour=lower)
    assert not session.unsaved


def test_a_guess_stays_within_its_block_and_comes_back_with_the_points(tmp_path):
    edit(session := opened(tmp_path), "change_bands", points={"80 or more": 2})
    assert lines(session)["not known: guess"] == 2
    do(session, "conclude", "r3", conclusion=4)
    assert not session.unsaved
    edit(session, "remove_block")
    assert not session.rulebase.outputs[0].guesses


@pytest.mark.parametrize(
    ("action", "fields", "message"),
    [
        ("change_bands", {"edges": {"70 to under 80": 60}}, "from 60 to 60"),
        ("change_bands", {"edges": {"80 or more": 800}}, "300"),
        ("change_bands", {"points": {"80 or more": ""}}, "give one plain value"),
        ("split_band", {"at": 70}, "parted there already"),
        ("split_band", {"at": "old"}, "old"),
        ("merge_bands", {"band": "under 60", "neighbour": "80 or more"}, "not neighbours"),
        ("merge_bands", {"band": "under 60", "neighbour": "under 60"}, "same band"),
        ("merge_bands", {"name": "infarct", "band": "other", "neighbour": "anterior or inferior"}, "one band left"),
    ],
)
def test_an_edit_that_would_spoil_a_block_is_refused(tmp_path, action, fields, message):
    with pytest.raises(OptionError, match=message):
        edit(session := opened(tmp_path), action, **fields)
    assert not session.unsaved


def test_a_merge_asks_before_it_takes_a_note_away(tmp_path):
    do(session := opened(tmp_path), "note", "r3", note="From the guideline.")
    with pytest.raises(UnconfirmedError, match="noted on r3"):
        edit(session, "merge_bands", band="80 or more", neighbour="70 to under 80")


def test_steps_can_be_written_as_bands(tmp_path):
    edit(session := opened(tmp_path), "write_as_bands", "systolic")
    assert lines(session, "systolic") == {"90 or less": 4, "over 90, up to 110": 2, "over 110": 0}


@pytest.mark.parametrize("text", [CARD, CODED, LADDER], ids=["plain", "coded", "ladder"])
def test_after_any_edits_a_value_meets_one_rule_at_most_and_gets_the_points_asked_for(tmp_path, text):
    session, draw = opened(tmp_path, text), random.Random(0)
    score = session.rulebase.outputs[0].name
    ages = [0, 39, *range(40, 100, 5), 200, *[-7, None] * (text == CODED)]

    def totals():
        engine = Engine(session.rulebase)
        return [engine.run({"age": age, "systolic": 150, "infarct": "other"})[score].answer for age in ages]

    for _ in range(25):
        before, partition = totals(), block_of(session).partition
        lower, upper = partition.stretches[(at := draw.randrange(len(partition.stretches) - 1)) : at + 2]
        low, high = (edge.value if edge else end for edge, end in ((lower.low, 0), (upper.high, 120)))
        value = math.floor(draw.uniform(low, high) * 64 + 1) / 64
        action = draw.choice(["split_band", "change_bands", *["merge_bands"] * (len(partition.stretches) > 2)])
        words = partition.words(upper)
        edit(session, action, at=value, edges={words: value}, band=words, neighbour=partition.words(lower))
        assert totals() == before or action != "split_band"
        after = block_of(session).partition
        assert len(after.bands) - len(partition.bands) == {"split_band": 1, "merge_bands": -1}.get(action, 0)
        assert all(len(band.rules) <= 1 for band in after.bands)
        assert totals()[15:] == before[15:]
        edit(session, "change_bands", points={after.words(draw.choice(after.stretches)): draw.randrange(3)})
    assert "Lower edge" in Page(session, View([block_key(block_of(session).block)])).render("body.html")
    do(session, "save")
    assert load(session.path).rules == session.rulebase.rules


def test_a_report_names_no_rare_category_on_the_line_of_no_points(tmp_path):
    table = admissions(150)
    table[0, "infarct"] = "Dr Rare's"
    session = open_session(tmp_path, CARD.replace("other}", 'other, "Dr Rare\'s"}'), table)
    assert "Dr Rare" not in report(session) and "any other" in report(session)
    assert "other or Dr Rare" in report(session, with_cases=True)
