"""The one-case engine against the naive reference, on random rulebases that use every construct."""

import json
import math
import random

import pytest

import rulegen
from rulegen.engine import Engine
from rulegen.engine.case import calculations, engine
from rulegen.engine.logic import only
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


def card_or_formula(draw):
    """A sum of what the short way takes: bands, steps, rules on two inputs and, in a formula, linear terms."""

    def number():
        return draw.choice([0.1, 0.3, 0.5, 1, 2, 2.5, 0.0725, 123.5])

    def test():
        name = draw.choice("xyz")
        tests = [f"{name} {draw.choice(strategies.COMPARATORS)} {number()}", f"0.3 <= {name} < 2", f"{name} is known"]
        return draw.choice([*tests, "c = a", "not c in {a, b}", "small"])

    def amount():
        name = draw.choice("xyz")
        steps = [f"for each 0.1 of {name} over -0.3 up to 1", f"for each 0.3 of {name} under 2.5 down to 0"]
        terms = [f"* ({name} - {number()})", f"* {name}", f"* (clip({name}, 0.3, 2) + 1)"]
        return f"{number()} {draw.choice(['', '', *steps, *(terms if is_formula else [])])}"

    is_formula = draw.random() < 0.5
    lines = ["format 2", "input x: number, range -1 to 2.5", 'input y: number, missing {"1"}', "input z: number"]
    lines += ["input c: one of {a, b, d}", "let small = z < 1 or z > 2.5", "output high: one of {yes}"]
    lines += [f"output s: sum{draw.choice(['', ', at least 0'])}", "rule cut: if s >= 1 then high = yes"]
    for at in range(draw.randint(1, 6)):
        condition = draw.choice([test(), f"{test()} and {test()}", f"{test()} or {test()}"])
        added = amount()
        is_stepped = "each" in added
        lines.append(f"rule r{at}: {f'if {condition} then ' * (not is_stepped)}s {draw.choice('+-')}= {added}")
    return rulegen.loads("\n".join(lines))


@pytest.mark.parametrize("seed", range(40))
def test_the_short_way_to_a_total_gives_what_the_long_way_does(seed):
    draw = random.Random(seed)
    rulebase = card_or_formula(draw)
    runner = Engine(rulebase)
    usual = [-1, 0, 0.1, 0.3, 0.7, 1.0, 2, 2.2, 2.5, 0.1234]
    odd = [3, 0.12345, 1e9, 1e300, 10**400, math.nan, True, "0.3", None, 0.1 + 0.2, 0.7 - 0.4, 2.2 + 4e-16]
    cases = [{name: draw.choice(usual) for name in "xyz"} | {"c": draw.choice("abd")} for _ in range(30)]
    assert any(runner._quick.total(case) is not None for case in cases)
    check_cases(rulebase, cases[:5])
    for case in (*cases, *(case | {draw.choice("xyzc"): draw.choice(odd)} for case in cases)):
        result = runner.run(case)
        assert {name: result[name].answer for name in result} == {
            name: only(result.facts.possible[name]) for name in result
        }, case
