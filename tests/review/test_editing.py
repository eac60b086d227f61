import random
import re
from dataclasses import replace

import polars as pl
import pytest

import rulegen
from rulegen.errors import FileError, RulegenError
from rulegen.evaluation.evidence import tree_path, with_evidence
from rulegen.evaluation.metrics import evaluate
from rulegen.language import dumps, load, save
from rulegen.model import Origin, Tally
from rulegen.model.seals import is_approved, stale_rules
from rulegen.model.text import conditions_text, logic_text
from rulegen.review.editing.actions import UnconfirmedError
from rulegen.review.editing.session import Session
from rulegen.review.keys import key
from rulegen.review.page.page import Page
from rulegen.tables.guards import fingerprint
from tests.evaluation.ward import RULES
from tests.review.helpers import again, do, open_session, patients, retype


def second(session):
    return session.rulebase.rules[1]


def test_saving_keeps_comments_and_recounts(session):
    do(session, "move_threshold", "r1", threshold=0, value=7)
    do(session, "save")
    saved = load(session.path)
    assert saved.rules[0].comments == ("Most are cleared here.",)
    assert saved.rules[0].evidence.decides == Tally(4, 3) and not stale_rules(saved) and not session.unsaved


def test_a_yaml_file_stays_yaml(session):
    save(session.rulebase, path := session.path.with_suffix(".yaml"))
    session = Session(path, session.current.table.source)
    retype(session, "tsh <= 6", "tsh <= 7")
    do(session, "save")
    assert "- tsh <= 7" in path.read_text()


def test_restoring_declares_the_input_and_dropping_again_keeps_the_path(session):
    path = set(tree_path(second(session)))
    do(session, "restore_condition", "r2", condition="ward = north")
    assert conditions_text(second(session).conditions) == "age > 50 and sex = f and ward = north"
    assert session.rulebase.declared["ward"].categories == ("north", "south")
    do(session, "drop_condition", "r2", condition="sex = f")
    do(session, "move_threshold", "r2", threshold=0, value=60)
    do(session, "move_threshold", "r2", threshold=0, value=65)
    do(session, "save")
    assert set(tree_path(load(session.path).rules[1])) == path and len(second(session).evidence.changes) == 2


def test_a_column_brought_into_use_gets_a_range_that_catches_codes(session):
    pl.read_csv(session.current.table.source).with_columns(pulse=pl.Series([70, 80, 70, 75, 80] * 2)).write_csv(
        session.current.table.source
    )
    session = Session(session.path, session.current.table.source)
    do(session, "add_condition", "r2", input="pulse", comparison=">", value=72)
    assert session.rulebase.declared["pulse"].range == (40, 110)


def test_a_renamed_rule_keeps_its_evidence(session):
    evidence = second(session).evidence
    retype(session, "rule r2", "rule older")
    assert second(session).evidence == evidence


def test_a_rule_that_leaves_its_path_claims_none(session):
    do(session, "add_condition", "r2", input="tsh", comparison="<", value=25)
    assert second(session).evidence.changes == ()


def test_either_side_of_a_range_and_a_nested_threshold_can_be_edited(session):
    retype(session, "age > 50 and sex = f", "50 < age <= 80 and (tsh > 9 or sex = f)")
    do(session, "move_threshold", "r2", threshold=1, value=85)
    do(session, "move_threshold", "r2", threshold=2, value=10)
    assert conditions_text(second(session).conditions) == "50 < age <= 85 and (tsh > 10 or sex = f)"
    do(session, "drop_condition", "r2", condition="age > 50")
    assert conditions_text(second(session).conditions) == "age <= 85 and (tsh > 10 or sex = f)"


def test_a_threshold_written_constant_first_is_drawn_and_moved(session):
    retype(session, "age > 50 and sex = f", "50 < age and tsh < 45 <= age")
    drawn = tuple(test for card in Page(session).cards["diagnosis"] for test, _ in card.thresholds.values())
    assert conditions_text(drawn) == "tsh <= 6 and age > 50 and tsh < 45 and age >= 45"
    do(session, "move_threshold", "r2", threshold=0, value=60)
    do(session, "move_threshold", "r2", threshold=1, value=25)
    assert conditions_text(second(session).conditions) == "age > 60 and (tsh < 25 and 45 <= age)"
    do(session, "approve", name="Reviewer A")
    assert is_approved(load(session.path))


def test_a_rule_that_the_table_cannot_score_is_given_no_counts(session):
    retype(session, "# Most are", "output old: number\nrule r9: if age > 65 then old = 1\n# Most are")
    retype(session, "age > 65", "age > 70")
    do(session, "save")
    saved = load(session.path)
    assert saved.rules_for["old"][0].evidence is None and not stale_rules(saved)


def test_adding_moving_and_removing_rules_and_undoing_it_all(session):
    opened = session.rulebase
    rule = {"input": "sex", "comparison": "=", "value": "M ", "conclusion": "ill"}
    do(session, "add_rule", output=key("diagnosis"), position=2, **rule)
    do(session, "move_rule", "r3", position=0)
    do(session, "remove_rule", "r1")
    do(session, "conclude", "otherwise", conclusion="ill")
    assert list(map(logic_text, session.rulebase.rules)) == [
        "if sex = m then diagnosis = ill",
        "if age > 50 and sex = f then diagnosis = ill",
        "otherwise diagnosis = ill",
    ]
    for _ in range(4):
        do(session, "undo")
    assert session.rulebase == opened and not session.unsaved


@pytest.mark.parametrize(
    ("action", "fields", "words"),
    [
        ("drop_condition", {"condition": "tsh <= 6"}, "at least one condition"),
        ("move_threshold", {"threshold": 0, "value": "nan"}, "not a number"),
        ("move_threshold", {"threshold": 0, "value": "7 mg"}, "not a number in mU/L"),
        ("move_threshold", {"threshold": 0, "value": "1,500"}, "could be"),
        ("move_threshold", {"threshold": 0, "value": "<5"}, "one plain value"),
        ("move_rule", {"position": -1}, "position is not there"),
        ("add_condition", {"input": "sex", "comparison": ">", "value": "f"}, "is a category"),
        ("add_condition", {"input": "sex", "comparison": "=", "value": "x"}, "not one of f, m"),
        ("add_condition", {"input": "diagnosis", "comparison": "=", "value": "ill"}, "circle"),
        ("rewrite", {"text": "input x: number\noutput diagnosis: number\notherwise diagnosis = x"}, "x"),
        ("approve", {"name": " "}, "your name"),
        ("undo", {}, "nothing to undo"),
    ],
)
def test_a_refused_edit_changes_nothing(session, action, fields, words):
    with pytest.raises(RulegenError, match=words):
        do(session, action, "r1", **fields)
    assert not session.unsaved and session.version == 0


def test_an_approval_survives_a_note_but_not_an_edit(session):
    do(session, "approve", name="Reviewer A")
    do(session, "note", "r1", note="Agreed.")
    do(session, "save")
    assert is_approved(load(session.path))
    retype(session, "tsh <= 6", "tsh <= 7")
    do(session, "save")
    assert load(session.path).approval.name == "Reviewer A" and not is_approved(load(session.path))


def test_a_file_changed_on_disk_is_never_saved_over(session):
    do(session, "note", "r1", note="Mine.")
    session.path.write_text(theirs := session.path.read_text() + "# Theirs.\n")
    for action in ("save", "approve"):
        with pytest.raises(FileError, match="changed on disk"):
            do(session, action, name="Reviewer A")
    assert session.path.read_text() == theirs
    do(session, "reopen")
    assert session.rulebase.closing_comments == ("Theirs.",)
    assert session.rulebase.rules[0].note == "Mine."


def test_new_cases_stay_a_fair_test_until_they_guide_an_edit(session, tmp_path):
    training, learned = session.current.table.source, session.rulebase
    pl.read_csv(training).head(8).write_csv(new := tmp_path / "new.csv")
    session = Session(session.path, str(new))
    do(session, "approve", name="Reviewer A")
    assert load(session.path).rules == learned.rules and evaluate(load(session.path), new).training_data is False
    do(session, "move_threshold", "r1", threshold=0, value=7)
    do(session, "save")
    saved = load(session.path)
    assert saved.origin.rows == 8 == sum(rule.evidence.decides.cases for rule in saved.rules)
    assert evaluate(saved, new).training_data and evaluate(saved, training).training_data


def test_the_table_is_read_again_when_its_markers_change(session):
    retype(session, "format 1", 'format 1\n@missing {"9.0"}')
    assert session.current.evaluation["diagnosis"].needs == {"tsh": 2}


@pytest.mark.parametrize(
    "steps",
    [
        [("move_threshold", "r1", {"threshold": 0, "value": value}) for value in (7, 6)],
        [("drop_condition", "r2", {"condition": "age > 50"}), ("restore_condition", "r2", {"condition": "age > 50"})],
        [(action, "r2", {"condition": "ward = north"}) for action in ("restore_condition", "drop_condition")],
        [
            ("add_condition", "r2", {"input": "tsh", "comparison": "<", "value": 25}),
            ("drop_condition", "r2", {"condition": "tsh < 25"}),
        ],
        [("move_rule", "r1", {"position": position}) for position in (1, 0)],
        [("conclude", "r1", {"conclusion": name}) for name in ("ill", "well")],
        [("remove_rule", "r2", {}), ("undo", None, {})],
    ],
)
@pytest.mark.parametrize("saves_between", [False, True])
def test_an_edit_that_is_taken_back_leaves_the_file_as_it_was(session, tmp_path, steps, saves_between):
    pl.read_csv(session.current.table.source).head(8).write_csv(tmp_path / "other.csv")
    session = Session(session.path, str(tmp_path / "other.csv"))
    do(session, "approve", name="Reviewer A")
    original = session.path.read_bytes()
    for action, rule, fields in steps:
        if saves_between:
            do(session, "save")
        do(session, action, rule, **fields)
    assert session.unsaved == saves_between
    do(session, "save")
    assert session.path.read_bytes() == original and not list(tmp_path.glob(".*"))


def weighted_session(folder, frame):
    origin = Origin(frame.height, ("tsh", "diagnosis"), fingerprint(frame, ("tsh", "diagnosis")), weight="w")
    session = open_session(folder, RULES, frame)
    save(with_evidence(replace(session.rulebase, origin=origin), frame, frame["w"]), session.path)
    return again(session)


def test_saving_keeps_the_weights_in_the_shares(tmp_path):
    frame = patients().with_columns(w=pl.when(diagnosis="ill").then(10).otherwise(1))
    do(session := weighted_session(tmp_path, frame), "move_threshold", "r1", threshold=0, value=7)
    do(session, "save")
    low = frame.filter(pl.col("tsh") <= 7)
    by_weight = low.filter(diagnosis="ill")["w"].sum() / low["w"].sum()
    assert dict(load(session.path).rules[0].evidence.shares)["ill"] == pytest.approx(by_weight, abs=0.01)


def test_a_table_without_the_weights_leaves_the_shares_alone(tmp_path):
    frame = patients().with_columns(w=pl.when(diagnosis="ill").then(10).otherwise(1))
    learned = weighted_session(tmp_path, frame).rulebase
    frame.drop("w").write_csv(tmp_path / "a.csv")
    do(session := Session(tmp_path / "a.rules", str(tmp_path / "a.csv")), "move_threshold", "r1", threshold=0, value=7)
    do(session, "save")
    saved = load(session.path)
    assert [rule.evidence.shares for rule in saved.rules] == [rule.evidence.shares for rule in learned.rules]
    assert stale_rules(saved) and saved.origin.weight == "w" and "has no column" in Page(session).render("body.html")


def test_a_colleagues_changes_are_merged_with_mine_though_the_ids_changed(session):
    colleague = again(session)
    retype(colleague, "rule r2", "rule older")
    do(colleague, "note", "older", note="Theirs.")
    do(colleague, "move_threshold", "r1", threshold=0, value=5)
    do(colleague, "save")
    do(session, "note", "r2", note="Mine.")
    do(session, "move_threshold", "r2", threshold=0, value=60)
    do(session, "reopen")
    first, merged, _ = session.rulebase.rules
    assert (merged.id, merged.note) == ("older", "Theirs.\nMine.")
    assert conditions_text(first.conditions + merged.conditions) == "tsh <= 5 and age > 60 and sex = f"


def test_a_change_that_clashes_with_a_colleagues_is_given_up_only_when_asked(session):
    do(colleague := again(session), "move_threshold", "r1", threshold=0, value=5)
    do(colleague, "save")
    do(session, "move_threshold", "r1", threshold=0, value=7)
    do(session, "note", "r1", note="Mine.")
    with pytest.raises(UnconfirmedError, match="changes to r1 clash"):
        do(session, "reopen")
    assert conditions_text(session.rulebase.rules[0].conditions) == "tsh <= 7"
    do(session, "reopen", consenting=True)
    assert (conditions_text(session.rulebase.rules[0].conditions), session.rulebase.rules[0].note) == (
        "tsh <= 5",
        "Mine.",
    )


def test_a_note_goes_with_its_rule_only_when_asked(session):
    do(session, "note", "r2", note="Keep this.")
    retype(session, "Keep this.", "Keep that.")
    for losing in (lambda: do(session, "remove_rule", "r2"), lambda: retype(session, '@note "Keep that."', "")):
        with pytest.raises(UnconfirmedError, match="what was noted on r2"):
            losing()
    do(session, "remove_rule", "r2", consenting=True)
    do(session, "undo")
    assert second(session).note == "Keep that."


def test_a_learned_file_comes_back_whole_after_an_edit_is_saved_and_undone(tmp_path):
    patients().write_csv(data := tmp_path / "a.csv")
    save(rulegen.learn(data, target="diagnosis", task="classification"), path := tmp_path / "a.rules")
    original = path.read_bytes()
    session = Session(path, str(data))
    assert "@seen" in path.read_text() and "@seen" not in Page(session).text
    do(session, "move_threshold", "r1", threshold=0, value=9)
    do(session, "save")
    assert path.read_text().count("@seen") == original.decode().count("@seen")
    do(session, "undo")
    do(session, "save")
    assert path.read_bytes() == original


@pytest.mark.parametrize("seed", range(4))
def test_two_reviewers_of_one_file_lose_no_note_or_approval(session, seed):
    """They agree to give up a threshold that clashes, and to nothing else."""
    draw = random.Random(seed)
    written = {session: [], again(session): []}
    on_file = []
    approval = None
    for step in range(50):
        reviewer = draw.choice(list(written))
        rule = draw.choice(reviewer.rulebase.rules)
        action = draw.choice(["note", "move_threshold", "undo", "save", "approve", "reopen"])
        fields = {"note": f"{rule.note or ''} <{step}>", "value": draw.randint(4, 9), "name": "Reviewer A"}
        try:
            if action == "move_threshold":
                do(reviewer, action, "r1", threshold=0, **fields)
            else:
                do(reviewer, action, rule.id, consenting=action == "reopen", **fields)
        except RulegenError:
            continue
        written[reviewer] += [f"<{step}>"] * (action == "note")
        assert all(words in dumps(each.rulebase) for each, own in written.items() for words in own)
        text = session.path.read_text()
        assert all(words in text for words in on_file) and (approval is None or load(session.path).approval)
        on_file = re.findall(r"<\d+>", text)
        approval = load(session.path).approval
    assert on_file and approval
