"""What a learned file records of its fit, and what it leaves unnamed."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.language import dumps, loads
from rulegen.model.fits import outdated_risks
from tests.review.scores import admissions


def test_a_learned_risk_is_sealed_to_its_horizon():
    cases = admissions(300).select("age", "systolic", "status", "days")
    text = dumps(rulegen.learn(cases, target="status", event="dead", time="days", horizon=365))
    assert "@fitted to 300 cases" in text and not outdated_risks(loads(text))
    assert outdated_risks(loads(text.replace("days = 365", "days = 730"))) == ["status_risk"]


@pytest.mark.parametrize(("rows", "patients", "is_named"), [(1, 1, False), (2, 1, False), (2, 2, True)])
def test_a_class_that_one_patient_has_is_named_nowhere(rows, patients, is_named):
    level = np.random.default_rng(0).normal(size=200).round(2)
    finding = np.select([level > 0.5, level > -0.5], ["high", "middle"], "low").tolist()
    finding[:rows] = ["Zebra fever"] * rows
    patient = np.arange(200) // (1 if patients == 2 else 2)
    cases = pl.DataFrame({"level": level, "finding": finding, "patient": patient})
    learned = rulegen.learn(cases, target="finding", group="patient")
    assert ("Zebra" in dumps(learned)) == is_named
    assert rulegen.evaluate(learned, cases)["finding"].scores.accuracy.value > 0.95
