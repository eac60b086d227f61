"""Which edits outdate a risk, the held-out figures and an approval."""

from math import inf, nan
from pathlib import Path

import pytest

from rulegen.errors import RulebaseError
from rulegen.language import dumps, loads
from rulegen.model import HeldOutFigure
from rulegen.model.fits import outdated_risks, with_learned_fits, with_performance, with_risks_confirmed
from rulegen.model.seals import has_stale_performance, is_approved, rule_seals

TEXT = (Path(__file__).parent / "format3" / "everything.rules").read_text(encoding="utf-8")
R2, R3 = (line for line in TEXT.splitlines() if line.startswith(("rule r2", "rule r3")))
LEARNED = """
input age: number
output score: sum
output death_risk: risk of death = yes
rule r1: if age > 60 then score += 2
otherwise death_risk = logistic(-3 + 0.5 * score)
    @evidence decides 400 (50 events), seal "SEAL"
"""


@pytest.mark.parametrize(
    ("old", "new", "outdated"),
    [
        ("score += 5", "score += 4", {"risk", "performance", "approval"}),
        ("bilirubin >= 2", "bilirubin >= 3", {"risk", "performance", "approval"}),
        ("by stop = 5", "by stop = 10", {"risk", "performance", "approval"}),
        ("died by", "transplant by", {"risk", "performance", "approval"}),
        ("1 - 0.9 ^", "1 - 0.8 ^", {"risk", "performance", "approval"}),
        ("(years)", "(months)", {"risk", "performance", "approval"}),
        ("guess 2 if", "guess 3 if", {"performance", "approval"}),
        ("score >= 4", "score >= 5", {"performance", "approval"}),
        (f"{R2}\n{R3}", f"{R3}\n{R2}", {"performance", "approval"}),
        ('"mg/dL"', '"mg/dl"', {"approval"}),
        ("rule r2", "# A comment.\nrule high", set()),
    ],
)
def test_what_an_edit_outdates(old, new, outdated):
    assert old in TEXT
    edited = loads(TEXT.replace(old, new))
    found = {
        "risk": "death_risk" in outdated_risks(edited),
        "performance": has_stale_performance(edited),
        "approval": not is_approved(edited),
    }
    assert {what for what, is_outdated in found.items() if is_outdated} == outdated
    assert ("@fitted stale: to 418" in dumps(edited)) == ("risk" in outdated)


def test_a_risk_with_no_record_is_judged_by_its_evidence_until_it_is_confirmed():
    text = LEARNED.replace("SEAL", rule_seals(loads(LEARNED), "death_risk")[0])
    assert not outdated_risks(loads(text))
    edited = loads(text.replace("+= 2", "+= 3"))
    assert outdated_risks(edited) == ["death_risk"]
    confirmed = dumps(with_risks_confirmed(edited))
    assert not outdated_risks(loads(confirmed))
    assert outdated_risks(loads(confirmed.replace("+= 3", "+= 4"))) == ["death_risk"]


def test_figures_that_are_not_finite_are_left_out():
    figures = [HeldOutFigure("AUC", nan), HeldOutFigure("slope", 1.0, (0.0, inf))]
    saved = loads(dumps(with_performance(loads(TEXT), "5 folds", figures)))
    assert saved.performance.figures == (HeldOutFigure("slope", 1.0),)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format 3", "format 2", "a guess needs format 3, not format 2"),
        ("format 3", "format 1", "a guess needs format 3, not format 1"),
        ("if bilirubin is", "if bilirubn is", "Did you mean 'bilirubin'"),
        ("if `leg edema` is", "if bilirubin is", "listed twice"),
        ("output rate: number", "output rate: number, guess 1 if bilirubin is missing", "only a sum has guesses"),
        ("    @confirmed", '    @fitted to 5 cases, seal "0"\n    @confirmed', "both fitted and confirmed"),
        ("counts n", "entry n", "given twice"),
        ("(0.8 to 0.88)", "(0.9 to 0.88)", "not the ends of a range"),
    ],
)
def test_mistakes(old, new, words):
    with pytest.raises(RulebaseError, match=words):
        loads(TEXT.replace(old, new))


def test_learning_records_only_the_risks_that_it_gave_rules():
    kept = loads(LEARNED.replace("@evidence", "#") + "output year_risk: risk of death = yes by days = 365")
    more = "\nrule r2: if age > 80 then score += 1\notherwise year_risk = 1 - 0.9 ^ exp(0.3 * score)"
    learned = with_learned_fits(loads(dumps(kept) + more), kept, 400)
    assert learned.declared["year_risk"].fitted.cases == 400
    assert outdated_risks(learned) == ["death_risk"]
