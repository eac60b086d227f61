"""Under any names, a table gives the same rules or a question."""

import re

import numpy as np
import polars as pl
import pytest

import rulegen

NAMES = {
    "usual": "patient_id row age age_group sex mileage tenure visit_concept_id pain worry crp died",
    "German": "Kennung Zeile Alter Altersgruppe Geschlecht Laufleistung Dauer Besuchsart Schmerz Sorge Wert tot",
    "numbered": " ".join(f"v{place}" for place in range(12)),
    "misleading": "Ort Menge subject diagnosis stay Strecke months dose ward_id sex dx alive",
}
WORD = re.compile(r"\w+")


def study(seed):
    """Columns by their usual names. The seed chooses the layout, and which of the columns there are."""
    draw = np.random.default_rng(seed)
    people = int(draw.choice([150, 400]))
    age, mileage = draw.integers(18, 90, people), draw.integers(10_000, 99_999, people)
    tenure, concept = draw.integers(1, 72, people), draw.choice([262, 9201, 581477], people)
    refused = draw.random(people) < 0.1
    log_odds = (age - 55) / 15 + (mileage - 55_000) / 25_000 - (tenure - 36) / 25 + 1.5 * (concept == 9201) - 1.5
    died = draw.logistic(size=people) < log_odds
    order = [np.arange(people), np.argsort(died, kind="stable"), np.argsort(mileage)][seed % 3]
    frame = pl.DataFrame(
        {
            "age": age,
            "age_group": np.where(age < 65, "adult", "senior"),
            "sex": draw.choice(["f", "m"], people),
            "mileage": mileage,
            "tenure": tenure,
            "visit_concept_id": concept,
            "pain": np.where(refused, -9, draw.integers(0, 10, people)),
            "worry": np.where(refused, -9, draw.integers(0, 101, people)),
            "died": np.where(died, "yes", "no"),
        }
    )[order]
    frame = frame.drop(name for name in ("age_group", "tenure", "visit_concept_id", "worry") if draw.random() < 0.3)
    numbers = (np.arange(people) if seed % 3 == 1 else draw.permutation(people)) + draw.choice([1, 5000, 700_000])
    frame = frame.with_columns(patient_id=pl.Series([f"P{n}" for n in numbers] if draw.random() < 0.4 else numbers))
    if seed % 2:
        visits = np.arange(people).repeat(draw.integers(1, 6, people))
        frame = frame[draw.permutation(visits) if draw.random() < 0.5 else visits]
    return frame.with_columns(crp=draw.gamma(2, 9, len(frame)).round(1), row=draw.permutation(len(frame)))


def rules(frame, names, task):
    """As text, with the usual names put back."""
    renamed = dict(zip(NAMES["usual"].split(), NAMES[names].split(), strict=True))
    back = {new + ending: old + ending for old, new in renamed.items() for ending in ("", "_score", "_risk")}
    rulebase = rulegen.learn(frame.rename(renamed, strict=False), target=renamed["died"], task=task)
    return WORD.sub(lambda word: back.get(word[0], word[0]), str(rulebase))


@pytest.mark.parametrize("seed", range(6))
def test_other_names_give_the_same_rules_or_a_question(seed):
    frame = study(seed)
    task = "risk" if seed < 3 else "classification"
    usual = rules(frame, "usual", task)
    assert rules(frame, "German", task) == usual
    for names in "numbered", "misleading":
        try:
            assert rules(frame, names, task) == usual
        except rulegen.RulegenError as question:
            assert "--" in str(question)
