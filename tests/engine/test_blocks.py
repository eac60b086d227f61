"""The rules of a sum on one input count together: in its bounds, its guess and its reasons."""

import pickle
from pathlib import Path

import polars as pl
import pytest

import rulegen
from rulegen.engine.blocks import blocks
from rulegen.engine.table import TableEngine

LIVER = rulegen.load(Path(__file__).with_name("ladders.rules"))
CARD = rulegen.load(Path(__file__).parents[1] / "conformance" / "card.rules")
WELL = {"bilirubin": 0.2, "prothrombin": 9, "stage": 1, "albumin": 4, "edema": "none", "age": 30, "sex": "female"}
PLAIN = {"bilirubin": 0, "eyes": "open", "pulse": 70, "systolic": 120, "months": 12, "note": "well"}


def outcome(rulebase, case, output):
    """The result of one case, which a table must give too."""
    found = rulegen.Engine(rulebase).run(case)[output]
    in_table = TableEngine(rulebase).decide(pl.DataFrame([case]))[output]
    assert (in_table.answer[0], in_table.guess[0]) == (found.answer, found.guess)
    assert (in_table.low[0], in_table.high[0]) == (found.bounds or (None, None))
    return found


@pytest.mark.parametrize(
    ("change", "bounds", "needs"),
    [
        ({"edema": None}, (0, 2), ("edema",)),
        ({"bilirubin": "<0.5"}, (0, 0), ()),
        ({"bilirubin": "<=0.5"}, (0, 1), ("bilirubin",)),
        ({"albumin": ">3.5"}, (0, 0), ()),
        ({"bilirubin": "<0.5", "sex": None}, (0, 1), ("sex",)),
    ],
)
def test_the_liver_score_has_only_the_totals_that_can_occur(change, bounds, needs):
    found = outcome(LIVER, WELL | change, "failed_score")
    assert (found.bounds, found.needs) == (bounds, needs)


@pytest.mark.parametrize(
    ("change", "bounds", "guess"),
    [
        ({"bilirubin": None}, (1, 4), 2.5),
        ({"bilirubin": 99}, (1, 4), 2.5),
        ({"pulse": None}, (1, 3), 1),
        ({"months": None}, (4, 4), 4),
        ({"months": "soon"}, (1, 4), 2),
        ({"note": None}, (1, 2), 1.5),
        ({"eyes": None}, (1, 4), 0),
    ],
)
def test_bounds_and_guesses_of_a_card(change, bounds, guess):
    found = outcome(CARD, PLAIN | change, "score")
    assert (found.bounds, found.guess) == (bounds, guess)


def test_a_limit_takes_no_step_that_it_lies_short_of_even_in_steps_without_end():
    rulebase = rulegen.loads("format 2 input x: number output s: sum rule r: s += 1 for each 0.1 of x over 0")
    assert outcome(rulebase, {"x": "<0.3"}, "s").bounds == (0, 2)


def test_an_answer_overrules_a_guess_that_no_value_could_give():
    rulebase = rulegen.loads("""format 2
    input x: number
    output s: sum
    output y: one of {no, yes}
    rule low: if x < 5 then s += 1
    rule high: if x >= 5 then s += 2
    rule cut: if s >= 1 then y = yes
    otherwise y = no""")
    found = outcome(rulebase, {"x": None}, "y")
    assert (found.answer, found.guess, found.rule) == ("yes", "yes", "cut")


def test_the_total_is_explained_with_one_term_for_a_blank():
    explanation = rulegen.Engine(LIVER).explain(WELL | {"edema": None, "sex": "male"}, "failed_score")
    assert "total: (0 to 2) + 1 = 1 to 3" in str(explanation)


def test_a_consultation_stops_once_the_blocks_left_cannot_change_the_class():
    rulebase = rulegen.loads("""format 2
    input edema: one of {none, mild, severe}
    input age: number
    output s: sum
    output y: one of {no, yes}
    rule mild: if edema = mild then s += 1
    rule severe: if edema = severe then s += 2
    rule old: if age > 60 then s += 1
    rule cut: if s >= 3 then y = yes
    otherwise y = no""")
    consultation = rulegen.Consultation(rulebase, given={"edema": None})
    assert consultation.question.name == "age"
    consultation.answer(30)
    assert consultation.result["y"].answer == "no"
    assert list(map(str, rulegen.causes(rulebase, "y", "no", {"edema": None}))) == ["age <= 60"]


def test_each_block_knows_its_least_and_its_most():
    found = [(block.name, block.least, block.most, block.guess) for block in blocks(CARD, "score")]
    assert found == [
        ("bilirubin", 0, 3, 1.5),
        ("eyes", 1, 4, None),
        ("shock", 0, 2, None),
        ("months", 0, 3, 1),
        ("note", 0, 1, 0.5),
    ]


def test_the_order_of_a_set_does_not_depend_on_which_rules_apply():
    rulebase = rulegen.loads("""format 2
    input x: number
    input y: number
    output flags: any of {b, a}
    rule r1: if x > 0 then flags += a
    rule r2: if y > 0 then flags += b
    rule r3: if y > 1 then flags += a""")
    assert {rulegen.Engine(rulebase).run({"x": x, "y": 2})["flags"].answer for x in (None, 0, 1)} == {("a", "b")}


def test_a_guess_from_the_file_is_read_as_an_estimate_beside_its_range():
    engine = rulegen.Engine(CARD)
    result = engine.run(PLAIN | {"bilirubin": None})
    assert str(result["score"]) == "about 2.5 (1 to 4)"
    assert str(result["risk"]) == result["risk"].estimate == "about 12% (7% to 20% until bilirubin is known)"
    two_blanks = engine.run(PLAIN | {"bilirubin": None, "note": None})
    assert str(two_blanks["risk"]).endswith("until bilirubin and note are known)")


def test_no_estimate_rests_on_a_blank_that_the_file_has_no_guess_for():
    risk = rulegen.Engine(CARD).run(PLAIN | {"bilirubin": None, "pulse": None})["risk"]
    assert (risk.estimate, str(risk)) == (None, "7% to 35%, needs bilirubin and pulse")


LOAN = rulegen.loads("""format 2
input income: number
input owner: one of {no, yes}
input late: number
output score: sum
rule base: score += 10
rule income: score -= 1 for each 10 of income over 0 up to 50
rule owner: if owner = yes then score -= 3
rule late: if late >= 1 then score += 3""")


def test_points_that_were_not_taken_off_are_reasons_too():
    case = {"income": 12, "owner": "no", "late": 2}
    engine = rulegen.Engine(LOAN)
    assert engine.run(case)["score"].reasons == (("income", 4), ("owner", 3), ("late", 3))
    result = engine.run(case, reasons=2)
    assert str(result) == "score: 12\nreasons for score: income (+4); owner (+3)"
    assert result.to_dict()["outputs"]["score"]["reasons"][1:] == [{"input": "owner", "points": 3}]
    assert pickle.loads(pickle.dumps(result)) == result
    table = engine.run_table(pl.DataFrame([case, {"income": None, "owner": "yes", "late": 1}]), reasons=2)
    assert table.select("^reason_.*$").rows() == [("income", 4, "owner", 3), ("late", 3, None, None)]


@pytest.mark.parametrize("reasons", [-1, 1000, 2.5, "3"])
def test_a_number_of_reasons_that_makes_no_sense_is_refused(reasons):
    with pytest.raises(rulegen.RulegenError, match="no number of reasons"):
        rulegen.Engine(LOAN).run({}, reasons=reasons)


def test_reasons_are_refused_without_a_sum():
    engine = rulegen.Engine(rulegen.loads("input x: number output y: number otherwise y = x"))
    with pytest.raises(rulegen.RulegenError, match="no output is one"):
        engine.run_table(pl.DataFrame({"x": [1]}), reasons=1)


@pytest.mark.parametrize("rows", [1, 200])
def test_the_columns_that_matter_come_first(rows):
    table = rulegen.Engine(LIVER).run_table(pl.DataFrame([WELL] * rows)).drop(WELL)
    first = ["score_answer", "risk_answer", "risk_low", "risk_high", "risk_needs"]
    assert table.columns[:6] == [*(f"failed_{name}" for name in first), "rulegen_problems"]
    assert table.width == 13
