"""What `check` finds in scores, bands, risks, arithmetic, texts and sets."""

import pytest

import rulegen
from rulegen.checks.check import check
from rulegen.engine import CaseEngine
from rulegen.language import loads
from tests.solver.generated import formula, point_score

HEADING = """format 2
input a: number
input b: number, range 0 to 50
input height: number, range 0.4 to 2.5
input ward: one of {north, south, east}
input born: date
input seen: time
input left: time
input icd: text
input signs: any of {cough, fever}
output out: one of {p, q, r}
"""
SCORE = """output score: sum
rule s1: if ward = north then score += 2
rule s2: if ward = south then score += 4
rule s3: score += 2 for each 10 of b over 20 up to 40
"""


def findings(text):
    return [finding for finding in check(loads(HEADING + text)) if finding.kind != "unused"]


def kinds(text):
    return [finding.kind for finding in findings(text)]


def listed(*conditions, otherwise=True):
    rules = [f"rule r{at}: if {text} then out = {'pq'[at % 2]}\n" for at, text in enumerate(conditions)]
    return "".join(rules) + "otherwise out = p\n" * otherwise


@pytest.mark.parametrize("band", ["score > 8", "score = 3", "4 < score < 6", "score * 2 > 16", "score > 4 and b < 30"])
def test_a_band_that_no_total_reaches_is_found(band):
    (finding,) = findings(SCORE + listed(band))
    assert finding.kind == "impossible"
    assert finding.message.endswith("(score stays within 0 to 8)")


def test_the_totals_are_listed_where_they_leave_holes():
    (finding,) = findings(
        "output s: sum\nrule a: if a > 0 then s += 1\nrule b: if b > 0 then s += 5\n" + listed("s = 3")
    )
    assert finding.message.endswith("(s can only be 0 to 1 or 5 to 6)")


def test_a_last_band_that_no_total_reaches_is_found():
    for limit, expected in (8, ["unreachable"]), (6, []):
        bands = listed("score <= 2", f"2 < score <= {limit}", otherwise=False)
        assert kinds(f"{SCORE}{bands}otherwise out = r") == expected


def test_a_gap_between_bands_counts_only_where_a_total_falls_in_it():
    assert kinds(SCORE + listed("score <= 2", "score >= 4", otherwise=False)) == []
    (gap,) = findings(SCORE + listed("score < 4", "score > 4", otherwise=False))
    assert gap.message == "out has a gap: no rule applies where score is 4"


@pytest.mark.parametrize(
    ("below", "above"),
    [
        ("years_between(born, seen) <= 17", "years_between(born, seen) >= 18"),
        ("round(b / height ^ 2, 1) <= 24.9", "round(b / height ^ 2, 1) >= 25"),
        ("seen < left", "left <= seen"),
        ('icd starts with "E1"', 'not icd starts with "e11"'),
    ],
)
def test_bands_that_meet_leave_no_gap(below, above):
    assert kinds(listed(below, above, otherwise=False)) == []


def test_steps_without_end_reach_any_band():
    endless = "output s: sum\nrule s: s += 2 for each 10 of a over 0\n"
    assert kinds(endless + listed("s > 100", "s = 4")) == []
    assert kinds(endless + listed("s = 5")) == ["impossible"]
    assert "impossible" not in kinds(endless + listed("s > 100000"))


def test_a_sum_of_other_outputs_is_a_score_too():
    total = SCORE + "output total: sum, at least 0\nrule t1: total += score\nrule t2: if a > 0 then total -= 3\n"
    assert kinds(total + listed("total = 5", "total = 7", "total < 0")) == ["impossible", "impossible"]


@pytest.mark.parametrize(
    ("risk", "expected"),
    [
        ("0.125 * score", []),
        ("0.13 * score", ["risk"]),
        ("0.1 * score - 0.01", ["risk"]),
        ("b / 50", []),
        ("a / 100", ["risk"]),
        ("clip(a / 100, 0, 1)", []),
        ("logistic(a + score)", []),
        ("1 - 0.96 ^ exp(0.4 * score)", []),
    ],
)
def test_a_risk_that_can_leave_0_to_1_is_found(risk, expected):
    assert kinds(f"{SCORE}output risk: risk of death = yes\notherwise risk = {risk}\n{listed()}") == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (listed("a / b > 1"), "a / b can divide by zero"),
        ("let ratio = a / (b - 3.7)\n" + listed("ratio > 1", "ratio < 0"), "b = 3.7"),
        (SCORE + listed("a / score > 1"), "divide by zero"),
        (listed("a / hours_between(seen, left) > 1"), "divide by zero"),
        (listed("b ^ -0.2 > 1"), "divide by zero"),
        (listed("a ^ 0.5 > 1"), "root of a negative number"),
        (listed("sqrt(b - 1) > 1"), "root of a negative number"),
        (listed("ln(b) > 1"), "logarithm"),
        (listed("clip(a, 10, b) > 20"), "lower limit"),
    ],
)
def test_arithmetic_that_can_fail_is_found_once_with_a_case(text, words):
    (finding,) = findings(text)
    assert (finding.kind, words in finding.message) == ("arithmetic", True)
    assert CaseEngine(loads(HEADING + text)).run(finding.case).problems


@pytest.mark.parametrize(
    "text",
    [
        listed("a / height ^ 2 > 25"),
        listed("b > 0 and a / b > 1"),
        listed("b = 0 or a / b > 1"),
        "let ratio = a / b\n" + listed("b = 0", "ratio > 1"),
        listed("a / (1 + exp(0 - b)) > 1"),
        listed("ln(max(a, 1)) > 1"),
    ],
)
def test_arithmetic_that_is_guarded_is_not_reported(text):
    assert kinds(text) == []


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (['icd starts with "E11" and icd starts with "I"'], ["impossible"]),
        (['icd = "E11.9" and not icd contains "1."'], ["impossible"]),
        (['icd starts with "E1"', 'icd starts with "e11"'], ["shadowed"]),
        (['icd contains "ab" and icd contains "cd" and not icd contains "bc"'], []),
        (["signs has cough", "signs has fever and signs has cough"], ["shadowed"]),
        (["signs has cough and signs is missing"], ["impossible"]),
    ],
)
def test_texts_and_sets_are_reasoned_about(conditions, expected):
    assert kinds(listed(*conditions)) == expected


def test_rules_that_add_shadow_nothing_and_leave_no_gap():
    adding = "output s: sum\noutput why: any of {x, y}\n"
    adding += "rule a: if a > 0 then s += 1 and why += x\nrule b: if a > 5 then s += 1 and why += y\n"
    assert kinds(adding + listed()) == []


@pytest.mark.parametrize(("conclusion", "expected"), [("p", []), ("q", ["shadowed"])])
def test_one_of_several_conclusions_may_be_shadowed_by_a_rule_that_agrees(conclusion, expected):
    second = f"output s: sum\nrule second: if a > 5 then s += 1 and out = {conclusion}\n"
    assert kinds(listed("a > 0") + second) == expected


def test_a_mistake_in_a_rule_with_several_conclusions_is_reported_once():
    assert kinds(f"output s: sum\nrule r: if b > 50 then s += 1 and out = q\n{listed()}") == ["impossible"]


@pytest.mark.parametrize(
    ("example", "passes"),
    [
        ("a = 1 expect why undecided", True),
        ("a = 1, signs = {} expect why undecided", False),
        ("a = 1, signs = {fever} expect why = {y, x}", True),
        ('a = "<0", signs = {} expect why = {}', True),
        ("a = 1 expect why = {x}", False),
    ],
)
def test_examples_may_expect_a_set_or_no_answer(example, passes):
    rules = "output why: any of {x, y}\nrule a: if a > 0 then why += x\nrule b: if signs has fever then why += y\n"
    assert kinds(f'{rules}{listed()}example "e": {example}') == ([] if passes else ["example"])


BANDS = {"low": "score <= 9", "mid": "10 <= score <= 29", "high": "score >= 30"}
PRICED = "output band: one of {low, high}\nrule dear: if price > 500000 then band = high\notherwise band = low"


@pytest.mark.parametrize(
    "text", [point_score(40, BANDS, pairs=10), formula(150), formula(150) + PRICED], ids=["score", "formula", "banded"]
)
def test_a_large_sum_is_checked_in_full_within_a_small_budget(text):
    assert [*check(loads(text), effort=0.25)] == []


@pytest.mark.parametrize(
    ("cut", "slope", "is_found"),
    [
        ("score >= 4", 1, False),
        ("score <= 4", -1, False),
        ("score = 8", 1, False),
        ("score in {6, 8}", 1, False),
        ("score = 4", 1, True),
        ("score <= 4", 1, True),
        ("2 < score < 7", 1, True),
    ],
)
def test_a_cut_must_not_pass_a_total_whose_risk_is_higher_than_one_that_it_flags(cut, slope, is_found):
    risk = f"output chance: risk of out = q\notherwise chance = logistic({slope} * score)\n"
    assert kinds(f"{SCORE}{risk}rule c: if {cut} then out = q\notherwise out = p") == ["cut"] * is_found


def test_a_guess_that_its_rules_could_not_add():
    rulebase = rulegen.loads("""format 3
    input a: number
    input b: number
    input c: number
    output s: sum, guess 3 if a is missing, guess 1 if b is missing, guess 1 if c is missing
    rule r1: if a > 1 then s += 2
    rule r2: if b > 1 then s += 2
    rule r3: if b > 1 and c > 1 then s += 2""")
    assert [each.message for each in rulegen.check(rulebase)] == [
        "s guesses 3 where a is missing, but its rules add 0 to 2",
        "s guesses 1 where c is missing, but no rule reads that input alone",
    ]
