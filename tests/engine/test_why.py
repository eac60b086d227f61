import json

import pytest
from hypothesis import given, settings

from rulegen import Engine, RulegenError
from tests import strategies
from tests.engine.samples import ILL, THYROID, engine_for


def test_an_explanation_goes_down_to_the_given_facts():
    assert str(THYROID.explain(ILL, "refer")).splitlines() == [
        "refer: yes",
        "  rule r4 (refer = yes) applies",
        "    true:    diagnosis != negative  [diagnosis: primary]",
        "",
        "diagnosis: primary",
        "  rule r1 (diagnosis = negative) does not apply",
        "    false:   tsh <= 6  [tsh: 30 mU/L]",
        "  rule r2 (diagnosis = primary) applies",
        "    true:    fti <= 64  [fti: 40]",
        '    true:    source in {"GP clinic"}  [source: GP clinic]',
        "",
        "fti: 40",
        "  calculated as tt4 / t4u  [tt4: 40; t4u: 1]",
    ]


def test_a_true_rule_below_an_unknown_one_is_not_said_to_decide():
    text = str(THYROID.explain(ILL | {"tsh": 9000}, "diagnosis"))
    assert "unknown: tsh <= 6  [tsh: invalid]" in text
    assert "rule r2 (diagnosis = primary) applies unless an earlier rule does" in text
    assert text.endswith("check tsh: 9000 is out of range (0 to 600)")


def test_why_not_names_the_failed_condition_and_the_actual_value():
    explanation = THYROID.why_not(ILL | {"tt4": 100}, "diagnosis", "Primary")
    assert explanation.verdict == "diagnosis is not primary."
    assert [check.condition for check in explanation.steps[0].rules[0].checks] == ["fti <= 64"]
    assert explanation.facts["fti"].value == 100


def test_why_not_shows_the_rule_that_came_first():
    first, wanted = THYROID.why_not(ILL | {"tsh": 1}, "diagnosis", "primary").steps[0].rules
    assert (first.rule, first.reached, wanted.rule, wanted.truth, wanted.reached) == ("r1", True, "r2", True, False)


def test_why_not_follows_a_conclusion_that_was_wanted_on_the_way():
    engine = engine_for("""
        input seen: date
        output stage: one of {early, late}
        output act: one of {no, yes}
        let due = seen + 30
        rule soon: if seen > date "2024-01-01" then stage = early
        rule overdue: if due < date "2023-01-01" then stage = late
        rule call: if stage = late then act = yes
    """)
    text = str(engine.why_not({"seen": "2024-02-01"}, "act", "yes"))
    assert 'false:   due < date "2023-01-01"  [due: 2024-03-02]' in text
    assert engine.why_not({}, "act", "no").verdict == "act is not no: no rule concludes that."


def test_why_not_when_it_is_or_may_be_so():
    assert THYROID.why_not(ILL, "refer", "yes").verdict == "refer is in fact yes."
    assert THYROID.why_not(ILL | {"tsh": None}, "refer", "no").verdict == "refer may still be no: needs tsh."


@pytest.mark.parametrize(("output", "value"), [("diagnoses", "primary"), ("diagnosis", "primery")])
def test_a_mistyped_question_gets_the_nearest_name(output, value):
    with pytest.raises(RulegenError, match="Did you mean"):
        THYROID.why_not(ILL, output, value)


@settings(max_examples=60)
@given(strategies.rulebases_with_cases(3))
def test_any_case_can_be_explained(drawn):
    rulebase, cases = drawn
    engine, output = Engine(rulebase), rulebase.outputs[0]
    for case in cases:
        for explanation in engine.explain(case), engine.why_not(case, output.name, (*output.categories, 1)[0]):
            data = json.loads(json.dumps(explanation.to_dict(), allow_nan=False))
            assert data["facts"][output.name]["value"] == engine.run(case)[output.name].answer
            assert f"{output.name}: {engine.run(case)[output.name]}" in str(explanation).splitlines()
