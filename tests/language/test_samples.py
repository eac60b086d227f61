"""The rulebases that come with the project: hand-written, in the manual, and kept from each format."""

import re
from pathlib import Path

import pytest

from rulegen.engine import CaseEngine
from rulegen.errors import RulebaseError
from rulegen.language import dumps, form_of, formatted, limits, load, loads
from rulegen.model.fits import outdated_risks
from rulegen.model.seals import has_stale_performance, is_approved, logic_seal, rule_seals, stale_rules
from rulegen.model.text import KEYWORDS

ROOT = Path(__file__).parents[2]
FORMAT_1 = sorted((Path(__file__).parent / "format1").iterdir())
FORMAT_2 = sorted((Path(__file__).parent / "format2").iterdir())
FORMAT_3 = sorted((Path(__file__).parent / "format3").iterdir())
MANUAL = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def assert_examples_hold(rulebase):
    engine = CaseEngine(rulebase)
    for example in rulebase.examples:
        result = engine.run(dict(example.given))
        assert not result.problems
        assert tuple((name, result[name].answer) for name, _ in example.expected) == example.expected, example.title


@pytest.mark.parametrize("name", ["animals.rules", "curb65.rules", "kidney.rules", "loan.rules"])
def test_hand_written_rulebases(rulebases, name):
    rulebase = load(rulebases / name)
    assert rulebase.examples
    assert_examples_hold(rulebase)
    assert dumps(rulebase) == (rulebases / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("form", "text"), [block for block in BLOCKS if block[0] in ("rules", "yaml")], ids=lambda _: ""
)
def test_samples_in_the_manual(form, text):
    rulebase = loads(text, form)
    assert_examples_hold(rulebase)
    assert dumps(rulebase, form) == text


def test_the_manual_shows_the_real_report_words_and_limits():
    blocks = dict(BLOCKS)
    with pytest.raises(RulebaseError) as caught:
        loads(blocks["mistake"], file="risk.rules")
    assert f"{caught.value}\n" == blocks["report"]
    assert set(blocks["reserved"].split()) == KEYWORDS
    stated = re.findall(r"\| ([\d,]+) \|$", MANUAL, re.MULTILINE)
    assert stated == [f"{limit:,}" for name, limit in vars(limits).items() if name.startswith("MAX_")]


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.name)
def test_format_1_keeps_its_answers_and_seals(path):
    rulebase = load(path)
    assert rulebase == load(FORMAT_1[0])
    assert_examples_hold(rulebase)
    assert logic_seal(rulebase) == "ccd0569f1b4b5ff8cd23ad15910fc861"
    assert is_approved(rulebase)
    seals = {output.name: " ".join(rule_seals(rulebase, output.name)) for output in rulebase.outputs}
    assert seals == {
        "diagnosis": "d3c48b9d 94ed6961 a6a627df 87fedbc8",
        "dose": "833d2541 d0b3bb72",
        "refer": "087962c9",
    }
    assert [rule.id for rule in stale_rules(rulebase)] == ["otherwise"]
    undecided = CaseEngine(rulebase).run({"tsh": 30, "t4u": 1, "note": "010"})["diagnosis"]
    assert set(undecided.possible) == {"primary", "compensated"}
    assert (undecided.answer, undecided.guess, undecided.rule) == (None, "compensated", "otherwise")


@pytest.mark.parametrize("path", FORMAT_2, ids=lambda path: path.name)
def test_format_2_keeps_its_answers_and_seals(path):
    rulebase = load(path)
    assert rulebase == load(FORMAT_2[0])
    assert_examples_hold(rulebase)
    assert logic_seal(rulebase) == "2bc19e31d16d90c07b1745bdc2bef5e3"
    seals = {output.name: " ".join(rule_seals(rulebase, output.name)) for output in rulebase.outputs}
    assert seals == {
        "score": "73e647a5 dd74c590 3a2f4962 31a2af1e",
        "death_risk": "6f5ae942",
        "year_risk": "edfef72d",
        "death": "62614881 c78d1d5e",
        "price": "d507f996 e4c4c3d1 6c157d9c",
        "reasons": "983b7105 acf6ca91 e6bbaf79 81e04699 71b07b4e",
        "priority": "5b87b1e9 3f8beb61",
        "formula": "882126b2",
    }
    result = CaseEngine(rulebase).run({"age": 71, "infarct": "anterior", "area": 400})
    assert result["score"].bounds == (4, 8)
    assert result["death_risk"].bounds == pytest.approx((0.1171, 0.5150), abs=1e-4)
    assert result["year_risk"].bounds == pytest.approx((0.1831, 0.6327), abs=1e-4)
    assert result["death"].answer == "yes"


@pytest.mark.parametrize("path", FORMAT_3, ids=lambda path: path.name)
def test_format_3_keeps_its_answers_and_seals(path):
    rulebase = load(path)
    assert rulebase == load(FORMAT_3[0])
    assert_examples_hold(rulebase)
    assert is_approved(rulebase)
    assert rulebase.performance and not has_stale_performance(rulebase)
    assert [output.name for output in rulebase.outputs if output.fitted] == ["death_risk", "typed_risk", "rate"]
    assert outdated_risks(rulebase) == ["rate"]


@pytest.mark.parametrize("path", [*FORMAT_1, *FORMAT_2, *FORMAT_3], ids=lambda path: f"{path.parent.name}/{path.name}")
def test_formatting_leaves_the_bytes_of_each_format_alone(path):
    text = path.read_text(encoding="utf-8")
    assert formatted(text, form_of(path)) == text
