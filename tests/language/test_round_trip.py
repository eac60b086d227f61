from dataclasses import replace

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rulegen.errors import OptionError, RulebaseError
from rulegen.language import FORMS, dumps, load, loads, save
from rulegen.language.forms import yaml_nodes
from rulegen.model import Constant
from tests.language.models import rulebases as any_rulebase

UNSHRUNK = [Phase.generate]  # shrinking so large a model takes minutes


@settings(max_examples=60, phases=UNSHRUNK)
@given(any_rulebase())
def test_every_field_survives_both_forms(tmp_path_factory, rulebase):
    for form in FORMS:
        path = tmp_path_factory.getbasetemp() / f"saved.{form}"
        save(rulebase, path)
        assert load(path) == rulebase


@settings(max_examples=15, phases=UNSHRUNK)
@given(any_rulebase())
def test_other_programs_read_the_same_text_from_our_yaml(rulebase):
    document = yaml.safe_load(dumps(rulebase, "yaml"))
    assert [one["name"] for one in document["inputs"]] == [one.name for one in rulebase.inputs]
    assert [tuple(one.get("values", ())) for one in document["inputs"]] == [one.categories for one in rulebase.inputs]
    assert [one.get("cost") for one in document["inputs"]] == [one.cost for one in rulebase.inputs]
    # Unwrapped: a line that starts with a minus sign looks like a misplaced item, and is refused.
    rewritten = loads(yaml.safe_dump(document, sort_keys=False, width=float("inf")), "yaml")
    assert [replace(rule, comments=(), remark=None) for rule in rulebase.rules] == list(rewritten.rules)


def test_yaml_reads_alike_without_libyaml(rulebases, monkeypatch):
    rulebase = load(rulebases / "curb65.rules")
    monkeypatch.setattr(yaml_nodes, "LOADER", yaml.BaseLoader)
    assert loads(dumps(rulebase, "yaml"), "yaml") == rulebase


names = st.sampled_from(["x", "x", "x", "c", "date", "a", "X"])
literals = st.sampled_from(["1", "-2.5", ".5", "5.", "1e3", "1e999", "1_0", "٣", "inf", "a", "010", "-1", "x", "not"])
plain_tests = st.tuples(names, st.sampled_from(["=", "=", "!=", "<", ">="]), literals).map(" ".join)


@settings(max_examples=400)
@given(st.sampled_from(["r", "r", "r", "rule"]), st.lists(plain_tests, min_size=1, max_size=3), literals)
def test_a_rule_reads_alike_whole_and_in_remembered_phrases(label, tests, value):
    def outcome(rule):
        declared = 'input x: number input `date`: number input c: one of {a, "010", "-1", "not"} output y: number\n'
        try:
            return loads(declared + rule)
        except RulebaseError:
            return None

    rule = f"rule {label}: if {' and '.join(tests)} then y = {value}"
    assert outcome(rule) == outcome(rule.replace(" ", "  "))


@pytest.mark.parametrize("form", FORMS)
def test_save_refuses_what_would_not_load(rulebases, tmp_path, form):
    rulebase, path = load(rulebases / "animals.rules"), tmp_path / f"animals.{form}"
    path.write_text("as it was")
    wrong = replace(rulebase.rules[0], conclusion=Constant("fish"))
    for unsound in [replace(rulebase, rules=(wrong,)), replace(rulebase, title="\ud800")]:
        with pytest.raises(RulebaseError, match="was not written"):
            save(unsound, path)
    assert path.read_text() == "as it was"


@pytest.mark.parametrize("form", FORMS)
def test_a_comment_cannot_become_a_statement(rulebases, form):
    rulebase = load(rulebases / "animals.rules")
    commented = replace(rulebase, comments=("a\ninput b: number", "c\rd\u2028e\0f"))
    assert loads(dumps(commented, form), form) == replace(rulebase, comments=("a", "input b: number", "c d e f"))


def test_an_unknown_form_is_refused():
    with pytest.raises(OptionError, match="'yaml'"):
        loads("", "yml")
