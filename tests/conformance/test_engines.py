"""Both engines against the naive reference, on random chained rulebases."""

import random
from itertools import product

import polars as pl
import pytest
from hypothesis import given, settings
from polars.testing import assert_frame_equal

from rulegen.engine import CaseEngine
from rulegen.engine.case import index
from rulegen.engine.table import TableEngine, columns
from rulegen.engine.table.few_rows import case_by_case, is_few_rows
from rulegen.engine.table.results import result_columns
from rulegen.model import And
from tests import reference, strategies
from tests.conformance.test_one_case import MIXES, check_cases

PLAIN = {"dates", "gaps"}  # all that the index covers alone
SCORES = {"arithmetic", "numeric outputs", "numeric chains"}


def check_table(rulebase, frame):
    decisions, cases, engine = TableEngine(rulebase).decide(frame), frame.to_dicts(), CaseEngine(rulebase)
    expected = [reference.run(rulebase, case, with_reasons=True) for case in cases]
    for output, rules in rulebase.rules_for.items():
        found, wanted = decisions[output], [each[output] for each in expected]
        assert reference.alike(found.answer.to_list(), [each.answer for each in wanted])
        assert reference.alike(found.guess.to_list(), [each.guess for each in wanted])
        ids = [each.rule if found.output.adds else (each.rule,) * bool(each.rule) for each in wanted]
        assert found.rule.to_list() == [",".join(each) or None for each in ids]
        assert [(rules[at].id,) if at >= 0 else () for at in found.rule_index] == [each[:1] for each in ids]
        assert found.settled.tolist() == [each.settled for each in wanted]
        assert found.needs.to_list() == [",".join(each.needs) or None for each in wanted]
        bounds = list(zip(found.low, found.high, strict=True))
        assert reference.alike(bounds, [each.bounds or (None, None) for each in wanted])
        for place, pair in enumerate(decisions.reasons(output, 3) if found.output.is_sum else ()):
            reasons = [(*each.reasons, *[(None, None)] * 3)[place] for each in wanted]
            assert reference.alike(list(zip(*pair, strict=True)), reasons)
    assert decisions.problems.to_list() == ["; ".join(engine.run(case).problems) or None for case in cases]
    if is_few_rows(rulebase, frame):
        assert_frame_equal(pl.DataFrame(case_by_case(engine, frame)), result_columns(decisions, ()), check_exact=True)
    conditions = rulebase.rules[0].conditions
    held = [reference.Facts(rulebase, case).truth(And(conditions)) is True for case in cases]
    assert decisions.holds(conditions).tolist() == held


@settings(max_examples=60)
@given(strategies.rulebases_with_cases(20, SCORES, typed=True, missing=0.3))
def test_arithmetic_on_undecided_outputs(drawn):
    check_cases(*drawn)
    check_table(drawn[0], strategies.as_frame(*drawn))


@settings(max_examples=80)
@given(strategies.rulebases_with_cases(20, typed=True))
def test_table(drawn):
    check_table(drawn[0], strategies.as_frame(*drawn))


@pytest.mark.parametrize("seed", range(40))
def test_table_with_every_construct(seed):
    draw = random.Random(seed)
    rulebase = strategies.random_rulebase(draw, strategies.EVERYTHING)
    cases = [strategies.random_case(draw, rulebase, typed=True, limits=0.2 * (seed % 2)) for _ in range(12)]
    check_table(rulebase, strategies.as_frame(rulebase, cases))


@pytest.mark.parametrize("seed", range(40))
def test_table_of_cards(seed):
    draw = random.Random(seed)
    rulebase = strategies.random_rulebase(draw, MIXES["cards"], most_inputs=3)
    cases = [strategies.random_case(draw, rulebase, typed=True, limits=0.2 * (seed % 2)) for _ in range(12)]
    check_table(rulebase, strategies.as_frame(rulebase, cases))


@pytest.mark.parametrize("dtype", [pl.Object, pl.String], ids=str)
@settings(max_examples=40)
@given(strategies.rulebases_with_cases(20))
def test_table_of_untyped_cells(dtype, drawn):
    rulebase, cases = drawn
    cells = {each.name: [case.get(each.name) for case in cases] for each in rulebase.inputs}
    if dtype == pl.String:
        cells = {name: [None if v is None or v != v else str(v) for v in column] for name, column in cells.items()}
    check_table(rulebase, pl.DataFrame([pl.Series(name, column, dtype) for name, column in cells.items()]))


@pytest.mark.parametrize("seed", range(25))
def test_the_ways_of_handling_very_many_thresholds(seed, monkeypatch):
    monkeypatch.setattr(index, "MOST_BITS", 200)
    monkeypatch.setattr(columns, "FEW_THRESHOLDS", 1)
    draw = random.Random(seed)
    rulebase = strategies.random_rulebase(draw, PLAIN, most_rules=12)
    cases = [strategies.random_case(draw, rulebase, typed=True) for _ in range(20)]
    check_cases(rulebase, cases)
    check_table(rulebase, strategies.as_frame(rulebase, cases))


@settings(max_examples=150)
@given(strategies.rulebases_with_cases(4, strategies.FEATURES - {"is missing"}, missing=0.25, awkward=0.1))
def test_no_way_of_filling_in_missing_values_changes_an_answer(drawn):
    rulebase, cases = drawn
    engine = CaseEngine(rulebase)
    for case in cases:
        answers = {name: each.answer for name, each in engine.run(case).items() if each.settled}
        blank = [each for each in rulebase.inputs if reference.read(each, case.get(each.name))[0] != "valid"]
        if answers and len(blank) <= 3:
            for values in product(*map(strategies.valid_values, blank)):
                filled = engine.run(case | {each.name: value for each, value in zip(blank, values, strict=True)})
                assert {name: filled[name].answer for name in answers} == answers
