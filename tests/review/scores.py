"""Typed rulebases of each new kind, and a table of admissions that suits them."""

import numpy as np
import polars as pl

from rulegen import refit, save
from rulegen.language import loads
from rulegen.review.editing.session import Session

ITEMS = """
format 2
input age: number, unit "years", range 0 to 300
input systolic: number, unit "mmHg", range 0 to 700
input infarct: one of {anterior, inferior, other}
input diabetes: one of {no, yes}
output death_score: sum

rule r1: death_score += 1 for each 10 of age over 50 up to 90
rule r2: death_score += 2 for each 20 of systolic under 130 down to 90
rule r3: if infarct = anterior and diabetes = yes then death_score += 2
rule r4: if infarct = other then death_score -= 1
"""

SCORE = f"""{ITEMS}
output death_risk: risk of death = yes
output death: one of {{no, yes}}
otherwise death_risk = logistic(-3.1 + 0.52 * death_score)
rule cut: if death_score >= 4 then death = yes
otherwise death = no
"""

SURVIVAL_SCORE = f"""{ITEMS}
output death_risk: risk of status = dead by days = 365
otherwise death_risk = 1 - 0.93 ^ exp(0.4 * death_score)
"""

RISK_GROUPS = """
format 2
input age: number
input systolic: number
output death_risk: risk of death = yes
rule r1: if age > 70 and systolic < 120 then death_risk = 0.4
rule r2: if age > 70 then death_risk = 0.2
otherwise death_risk = 0.08
"""

FORMULA = """
format 2
input age: number
input diabetes: one of {no, yes}
output bill: sum, unit "$", at least 0
rule base: bill += 9000
rule r1: bill += 68 * (clip(age, 30, 95) - 65)
rule r2: if diabetes = yes then bill += 1200
"""


def admissions(rows=600):
    """One in twenty lacks `diabetes`."""
    draw = np.random.default_rng(0)
    age = draw.normal(66, 13, rows).round()
    systolic = draw.normal(132, 24, rows).round()
    infarct = draw.choice(["anterior", "inferior", "other"], rows)
    diabetic = draw.random(rows) < 0.3
    points = (age.clip(50, 90) - 50) // 10 + 2 * ((130 - systolic.clip(90, 130)) // 20)
    points += 2 * ((infarct == "anterior") & diabetic) - (infarct == "other")
    lived = draw.exponential(365 / (0.073 * np.exp(0.4 * points)))
    followed = draw.uniform(100, 1200, rows)
    columns = {
        "sex": draw.choice(["f", "m"], rows),
        "age": age,
        "systolic": systolic,
        "infarct": infarct,
        "diabetes": pl.Series(np.where(diabetic, "yes", "no")).scatter(np.arange(0, rows, 20), None),
        "death": np.where(draw.logistic(size=rows) < -3.1 + 0.52 * points, "yes", "no"),
        "status": np.where(lived < followed, "dead", "alive"),
        "days": np.minimum(lived, followed).round(),
        "bill": (9000 + 68 * (age - 65) + 1200 * diabetic + draw.normal(0, 700, rows)).round(),
    }
    return pl.DataFrame(columns)


def fitted_session(folder, text=SCORE, frame=None):
    """A review of a score that was fitted to the table, as a learned one is."""
    frame = admissions() if frame is None else frame
    frame.write_csv(folder / "a.csv")
    save(refit(loads(text), folder / "a.csv"), folder / "a.rules")
    return Session(folder / "a.rules", str(folder / "a.csv"))


CARD = """
format 3
input age: number, unit "years", range 0 to 300
input systolic: number, unit "mmHg", range 0 to 700
input infarct: one of {anterior, inferior, other}
output death_score: sum,
    guess 3 if age is missing
output death_risk: risk of death = yes

rule r1: if 60 <= age < 70 then death_score += 1
rule r2: if 70 <= age < 80 then death_score += 2
rule r3: if age >= 80 then death_score += 4
rule r4: death_score += 2 for each 20 of systolic under 130 down to 90
rule r5: if infarct in {anterior, inferior} then death_score += 1
otherwise death_risk = logistic(-3.6 + 0.52 * death_score)
"""
