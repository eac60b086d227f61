"""Risks learned from studies with ties, late entry, intervals and competing events are the true ones."""

import numpy as np
import polars as pl
import pytest

import rulegen
from tests.studies import STUDIES


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("form", ["sum", "list"])
@pytest.mark.parametrize("study", STUDIES)
def test_each_grade_gets_its_true_risk(study, form):
    grade, cohort, horizon, truth = study(np.random.default_rng(1), 4000)
    status = cohort.event if cohort.competing is None else cohort.event + 2 * cohort.competing
    table = pl.DataFrame({"grade": grade, "years": cohort.time, "died": status.astype(int)})
    roles = {role: values for role, values in [("entry", cohort.entry), ("group", cohort.group)] if values is not None}
    options = {"time": "years", "event": 1, "censored": 0, "horizon": horizon, "form": form}
    options |= {role: role for role in roles}
    engine = rulegen.Engine(rulegen.learn(table.with_columns(**roles), target="died", **options))
    risks = np.array([engine.run({"grade": each})["died_risk"].guess for each in range(4)])
    assert len(set(risks)) >= (4 if form == "sum" else 3)  # a list may put two grades in one group
    assert risks == pytest.approx([truth[risks == risk].mean() for risk in risks], abs=0.06)
