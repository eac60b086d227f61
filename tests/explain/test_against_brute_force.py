"""Causes and consultations for random chained rulebases, each tried on every case."""

from dataclasses import replace

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rulegen.engine import NOT_ASKED, CaseEngine
from rulegen.explain.causes import causes
from rulegen.explain.consultation import Consultation
from rulegen.language import parse_conditions
from rulegen.model import Compare, Constant, Has, Name
from tests import strategies
from tests.solver.domains import EXACT, all_cases, all_results, holds, seeds, small_rulebases


def valid_case(draw, rulebase, **shares):
    case = strategies.random_case(draw, rulebase, awkward=0, **shares)
    readings = CaseEngine(rulebase).run(case).readings
    return {name: value for name, value in case.items() if not readings[name].problem}


class Query:
    """A conclusion to find causes for, some values that are given, and the results of all cases that have them."""

    def __init__(self, rulebase, draw, missing=0.4):
        self.rulebase = rulebase
        self.output = output = draw.choice(rulebase.outputs)
        case = valid_case(draw, rulebase, missing=missing, limits=missing / 2)
        self.known = {name: value for name, value in case.items() if draw.random() < 0.35}
        self.results = all_results(rulebase, self.known)
        answers = (result[output.name].answer for result in self.results)
        self.value = draw.choice(output.categories or [round(each, 6) for each in answers if each is not None] or [1.0])
        is_set = output.kind == "set"
        self.goal = Has(output.name, self.value) if is_set else Compare(Name(output.name), "=", Constant(self.value))

    def causes(self, limit=100, effort=1):
        return causes(self.rulebase, self.output.name, self.value, self.known, limit=limit, effort=effort)


@settings(max_examples=70)
@given(small_rulebases(), seeds)
def test_every_cause_is_enough_and_together_they_cover_every_case(rulebase, draw):
    query = Query(rulebase, draw)
    found = query.causes(effort=0.1)
    for cause in found:
        as_printed = parse_conditions(str(cause), rulebase) if cause.conditions else ()
        assert holds(CaseEngine(rulebase).run(cause.example), *as_printed, query.goal)
        assert all(holds(result, query.goal) for result in query.results if holds(result, *as_printed))
    if found.complete and not found.more:
        for result in (result for result in query.results if holds(result, query.goal)):
            assert any(holds(result, *cause.conditions) for cause in found)


@settings(max_examples=100)
@given(small_rulebases(EXACT - {"sets"}) | small_rulebases(EXACT - {"is missing"}), seeds)
def test_causes_are_minimal_distinct_and_shortest_first(rulebase, draw):
    """The boxes of a set that may be blank depend on one another, and then a shorter cause can be missed."""
    query = Query(rulebase, draw)
    found = query.causes()
    assert found.complete
    misses = [result for result in query.results if not holds(result, query.goal)]
    for conditions in (cause.conditions for cause in found):
        for at in range(len(conditions)):
            assert any(holds(result, *conditions[:at], *conditions[at + 1 :]) for result in misses)
    covers = [{id(result) for result in query.results if holds(result, *cause.conditions)} for cause in found]
    assert not any(one <= other for one in covers for other in covers if one is not other)
    lengths = [len(cause.conditions) for cause in found]
    assert lengths == sorted(lengths)
    few = query.causes(limit=1)
    assert ([len(cause.conditions) for cause in few], few.more) == (lengths[:1], len(found) > 1)


@settings(max_examples=100)
@given(strategies.rulebases(strategies.EVERYTHING), seeds)
def test_a_consultation_ends_with_the_answer_of_the_whole_case(rulebase, draw):
    def verdict(outcome):
        return outcome.settled, outcome.answer

    for _ in range(3):
        case = valid_case(draw, rulebase, limits=0.2)
        goal = draw.choice(rulebase.outputs).name
        consultation = Consultation(rulebase, goal)
        while question := consultation.question:
            assert not consultation.result[goal].settled
            assert question.name not in consultation.replies
            assert question.why[-1].output == goal
            consultation.answer(case.get(question.name))
        for output, expected in CaseEngine(rulebase).run(case).items():
            if output == goal or consultation.result[output].settled:
                assert verdict(consultation.result[output]) == verdict(expected)


@settings(max_examples=100)
@given(small_rulebases(EXACT), seeds, st.booleans())
def test_no_cheaper_question_could_have_changed_the_answer(rulebase, draw, knows_all):
    inputs = tuple(replace(each, cost=float(draw.randint(0, 9))) for each in rulebase.inputs)
    rulebase = replace(rulebase, inputs=inputs)
    engine = CaseEngine(rulebase)
    lists = [output.name for output in rulebase.outputs if not output.adds]
    assume(lists)
    goal = draw.choice(lists)
    case = valid_case(draw, rulebase, missing=0 if knows_all else 0.4)
    consultation = Consultation(rulebase, goal)
    while question := consultation.question:
        settled = [each for each in all_cases(rulebase, consultation.replies) if engine.run(each)[goal].settled]
        assert settled
        deciding = [
            declared
            for declared in inputs
            if declared.name not in consultation.replies
            and any(not engine.run(each | {declared.name: NOT_ASKED})[goal].settled for each in settled)
        ]
        if deciding:
            assert question.name in [each.name for each in deciding]
            assert question.cost == min(each.cost for each in deciding)
        consultation.answer(case.get(question.name))
