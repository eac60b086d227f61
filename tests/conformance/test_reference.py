"""The reference itself: it meets the pinned examples, and no way of filling in blanks escapes what it allows."""

import random
from itertools import product
from pathlib import Path

import pytest

import rulegen
from tests import reference, strategies
from tests.exact import ends, exact

EVERYTHING = rulegen.load(Path(__file__).parents[1] / "language" / "format2" / "everything.rules")


@pytest.mark.parametrize("example", EVERYTHING.examples, ids=lambda example: example.title)
def test_the_examples_of_every_construct(example):
    results = reference.run(EVERYTHING, dict(example.given))
    assert {name: results[name].answer for name, _ in example.expected} == dict(example.expected)


def fillings(rulebase, case):
    """Each way to give valid values for what is blank or only a limit, if there are few."""
    choices = {}
    for declared in rulebase.inputs:
        state, value = reference.read(declared, case.get(declared.name))
        if state != "valid":
            choices[declared.name] = strategies.valid_values(declared)
        elif isinstance(value, reference.Span):
            low, high = ends(value)
            choices[declared.name] = [each for each in strategies.valid_values(declared) if low <= exact(each) <= high]
    if 1 <= len(choices) <= 2:
        yield from (case | dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


@pytest.mark.parametrize("seed", range(60))
def test_no_way_of_filling_in_blanks_changes_an_answer_or_leaves_the_bounds(seed):
    draw = random.Random(seed)
    rulebase = strategies.random_rulebase(draw, strategies.EVERYTHING - {"is missing"}, most_inputs=4)
    case = strategies.random_case(draw, rulebase, missing=0.3, typed=True, limits=0.2)
    before = reference.run(rulebase, case)
    for filled in fillings(rulebase, case):
        for name, after in reference.run(rulebase, filled).items():
            if before[name].settled:
                assert after.answer == before[name].answer
            elif before[name].bounds and after.answer is not None:
                assert before[name].bounds[0] <= after.answer <= before[name].bounds[1]
