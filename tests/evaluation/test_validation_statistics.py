"""The statistics of subgroups and centres, each against statsmodels or SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.proportion import confint_proportions_2indep

from rulegen.report.subgroups import share_ratio
from rulegen.report.wording import attained
from rulegen.statistics import Cohort, Estimate, Share
from rulegen.statistics.calibration import calibration_intercept
from rulegen.statistics.estimates import mean_of, ratio_of_means, t_95
from rulegen.statistics.meta_analysis import pooled


@pytest.mark.parametrize("freedom", [1, 2, 3, 9, 40, 900, 50_000])
def test_students_quantile(freedom):
    assert t_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-4)


@pytest.mark.parametrize("is_clustered", [False, True])
def test_the_intercept_is_that_of_a_regression_with_an_offset(is_clustered):
    random = np.random.default_rng(0)
    risk = random.beta(2, 5, 900)
    event = random.random(900) < expit(0.6 + 0.7 * logit(risk))
    group = np.arange(900) // 3 if is_clustered else np.arange(900)
    model = sm.GLM(event.astype(float), np.ones(900), sm.families.Binomial(), offset=logit(risk))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": group, "use_correction": False})
    found = calibration_intercept(risk, Cohort(event, group=group if is_clustered else None))
    assert [found.value, *found.interval] == pytest.approx([fit.params[0], *fit.conf_int()[0]], abs=1e-6)


def test_with_follow_up_the_intercept_is_the_log_of_the_hazard_ratio_that_was_missed():
    random = np.random.default_rng(1)
    hazard = random.lognormal(-2, 0.8, 20_000)
    until, lost = random.exponential(1 / (1.5 * hazard)), random.uniform(0, 12, 20_000)
    event, time = until < lost, np.minimum(until, lost)
    found = calibration_intercept(-np.expm1(-5 * hazard), Cohort(event, time), 5)
    exposure = hazard * np.minimum(time, 5)
    fit = sm.GLM((event & (time <= 5)) * 1.0, np.ones(len(time)), sm.families.Poisson(), exposure=exposure).fit()
    assert found.value == pytest.approx(fit.params[0], abs=0.02)
    assert found.interval[0] < np.log(1.5) < found.interval[1]


def test_the_intercept_allows_for_late_entry():
    random = np.random.default_rng(5)
    hazard, entry = random.lognormal(-2, 0.8, 20_000), random.uniform(0, 3, 20_000) * (np.arange(20_000) % 2)
    until = random.exponential(1 / (1.5 * hazard))
    hazard, entry, until = (each[until > entry] for each in (hazard, entry, until))
    event, time = until < 5, np.minimum(until, 5)
    found = calibration_intercept(-np.expm1(-5 * hazard), Cohort(event, time, entry=entry), 5)
    fit = sm.GLM(event * 1.0, np.ones(len(time)), sm.families.Poisson(), exposure=hazard * (time - entry)).fit()
    assert found.value == pytest.approx(fit.params[0], abs=0.02)


def test_the_share_of_variation_left_is_a_ratio_of_two_correlated_means():
    random = np.random.default_rng(6)
    errors = random.normal(0, 1, 800)
    above, below = errors**2, (errors + random.normal(0, 1, 800)) ** 2
    both = sm.GLM(np.r_[above, below], np.c_[np.ones(1600), np.arange(1600) < 800], sm.families.Poisson())
    fit = both.fit(cov_type="cluster", cov_kwds={"groups": np.tile(np.arange(800), 2)})
    assert ratio_of_means(above, below, np.ones(800)).interval == pytest.approx(np.exp(fit.conf_int()[1]), rel=1e-3)


def test_centres_are_pooled_as_random_effects():
    values, errors = np.array([0.2, 0.9, 1.4, 0.6, 1.1, 0.1]), np.array([0.1, 0.3, 0.2, 0.15, 0.4, 0.25])
    theirs = combine_effects(values, errors**2, method_re="iterated", use_t=True)
    centres = [Estimate.normal(*each) for each in zip(values, errors, strict=True)]
    found = pooled(centres, "plain")
    assert found.average.value == pytest.approx(theirs.mean_effect_re, abs=1e-4)
    assert found.average.interval == pytest.approx(theirs.conf_int(use_t=True)[3], abs=1e-3)  # Hartung and Knapp's
    margin = stats.t.ppf(0.975, 4) * np.sqrt(theirs.tau2 + theirs.var_eff_w_re)
    assert found.new == pytest.approx(theirs.mean_effect_re + np.array([-margin, margin]), abs=1e-3)
    as_shares = [Estimate(expit(each.value), tuple(expit(each.interval))) for each in centres]
    assert pooled(as_shares, "logit").new == pytest.approx(expit(found.new))
    assert pooled(centres[:2], "plain").new is None and pooled(centres[:1], "plain") is None


def test_a_centre_with_no_errors_still_counts():
    others = [Share(40, 50), Share(41, 50), Share(39, 50)]
    assert pooled([*others, Share(50, 50)], "logit").average.value > pooled(others, "logit").average.value
    assert pooled([Share(0, 50), Share(0, 70)], "logit") is None


def test_the_ratio_of_two_shares():
    theirs = confint_proportions_2indep(30, 200, 70, 260, method="log", compare="ratio")
    assert share_ratio(Share(30, 200), Share(70, 260)).interval == pytest.approx(theirs)


def test_mean_errors_with_weights_and_patients():
    random = np.random.default_rng(2)
    sizes, weight, group = random.exponential(3, 300), random.uniform(0.2, 1, 300), np.arange(300) // 4
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": group}, "use_t": True}
    fit = sm.WLS(sizes, np.ones(300), weight).fit(**clustered)
    assert mean_of(sizes, weight, group).interval == pytest.approx(fit.conf_int()[0], rel=1e-4)
    margin = np.ptp(fit.conf_int()[0]) / 2 / fit.params[0]
    found = ratio_of_means(sizes, np.ones(300), weight, group)
    assert found.interval == pytest.approx(fit.params[0] * np.exp([-margin, margin]), rel=1e-4)


def test_a_share_never_prints_as_an_aim_that_it_misses():
    shares = [0.9896, 0.97499, 0.99, 0.9904, 0.8416, 0.89999]
    assert list(map(attained, shares)) == ["98.96%", "97.49%", "99.0%", "99.0%", "84.2%", "89.99%"]
