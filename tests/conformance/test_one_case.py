"""The one-case engine against the naive reference, on random rulebases that use every construct."""

import json
import random

import pytest

from rulegen.engine import Engine
from rulegen.engine.case import calculations, engine
from tests import reference, strategies

MIXES = {
    "format 1": strategies.FEATURES,
    "everything": strategies.EVERYTHING,
    "scores": {"sums", "steps", "risks", "decimals", "named conditions", "logic", "gaps"},
    "cards": {"sums", "cards", "guesses", "steps", "risks", "decimals", "logic", "gaps", "is missing", "dates"},
    "formulas": {"arithmetic", "functions", "powers", "sums", "numeric outputs", "numeric chains", "decimals"},
    "chains": {"logic", "gaps", "named conditions", "two categories", "sets", "several conclusions"},
    "indexed": {"dates", "gaps", "markers", "several conclusions"},
    "small scores": {"sums", "logic", "is missing", "markers", "named conditions", "numeric outputs"},
    "times": {"times", "dates", "arithmetic", "functions", "text", "is missing", "numeric outputs"},
}


def rounded(value):
    return f"{value:.10g}" if isinstance(value, float) else value


def check_cases(rulebase, cases):
    runner = Engine(rulebase)
    for case in cases:
        result = runner.run(case)
        for name, wanted in reference.run(rulebase, case, with_reasons=True).items():
            found = result[name]
            assert set(map(rounded, found.possible)) == set(map(rounded, wanted.possible)), (name, case)
            assert reference.alike(found.answer, wanted.answer), (name, case)
            assert reference.alike(found.guess, wanted.guess), (name, case)
            assert reference.alike(found.bounds, wanted.bounds), (name, case)
            assert reference.alike(found.reasons, wanted.reasons), (name, case)
            assert (found.settled, found.needs, found.rule) == (wanted.settled, wanted.needs, wanted.rule), (name, case)
        reported = [each.name for each in rulebase.inputs if f"check {each.name}: " in str(result)]
        assert reported == reference.invalid_inputs(rulebase, case)
        json.dumps(result.to_dict(), allow_nan=False)


def drawn(mix, seed, count=6):
    draw = random.Random(f"{mix} {seed}")
    rulebase = strategies.random_rulebase(draw, MIXES[mix])
    return rulebase, [strategies.random_case(draw, rulebase, limits=draw.choice([0, 0.3])) for _ in range(count)]


@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize("seed", range(40))
def test_every_field_of_every_output(mix, seed, monkeypatch):
    monkeypatch.setattr(engine, "FEW_RULES", 100 * (seed % 2))  # with the index and without
    check_cases(*drawn(mix, seed))


@pytest.mark.parametrize("seed", range(20))
def test_no_case_changes_the_answers_to_another(seed):
    draw = random.Random(seed)
    rulebase = strategies.random_rulebase(draw, MIXES["small scores"], most_inputs=2)
    shared = Engine(rulebase)
    for case in (strategies.random_case(draw, rulebase, limits=0.1) for _ in range(40)):
        assert shared.run(case) == Engine(rulebase).run(case)


@pytest.mark.parametrize("seed", range(40))
def test_everything_can_be_explained(seed):
    rulebase, cases = drawn("everything", seed, count=3)
    runner = Engine(rulebase)
    for case in cases:
        for output in rulebase.outputs:
            for explanation in runner.explain(case), runner.why_not(case, output.name, (*output.categories, 1)[0]):
                assert f"{output.name}: {runner.run(case)[output.name]}" in str(explanation)
                json.dumps(explanation.to_dict(), allow_nan=False)


@pytest.mark.parametrize("seed", range(60))
def test_bounds_in_place_of_combinations_lose_no_answer(seed, monkeypatch):
    monkeypatch.setattr(calculations, "FEW_COMBINATIONS", 1)
    draw = random.Random(seed)
    rulebase = strategies.random_rulebase(draw, {"arithmetic", "numeric outputs", "numeric chains"}, most_rules=2)
    for case in (strategies.random_case(draw, rulebase, missing=0.4) for _ in range(6)):
        result = Engine(rulebase).run(case)
        for name, wanted in reference.run(rulebase, case).items():
            assert reference.alike(result[name].answer, wanted.answer)
