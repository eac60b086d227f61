"""Risks learned from studies with ties, late entry, intervals and competing events are the true ones."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learning.fitting import fit
from rulegen.learning.options import Options
from rulegen.learning.preparation.job import prepare
from tests.studies import STUDIES


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("form", ["sum", "list"])
@pytest.mark.parametrize("study", STUDIES)
def test_each_grade_gets_its_true_risk(study, form):
    grade, cohort, horizon, truth = study(np.random.default_rng(1), 4000)
    table = pl.DataFrame({"grade": grade, "years": cohort.time, "died": cohort.event})
    job = prepare(table, Options(target="died", time="years", horizon=(horizon,), form=form))
    groups = job.data.groups if cohort.group is None else cohort.group
    data = replace(job.data, entry=cohort.entry, competing=cohort.competing, groups=groups)
    engine = rulegen.Engine(fit(replace(job, data=data)).rulebase)
    risks = np.array([engine.run({"grade": each})["died_risk"].guess for each in range(4)])
    assert len(set(risks)) >= (4 if form == "sum" else 3)  # a list may put two grades in one group
    assert risks == pytest.approx([truth[risks == risk].mean() for risk in risks], abs=0.06)
