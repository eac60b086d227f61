"""Counts and skewed amounts, from learning them to every later command; and that means balance."""

from functools import cache

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import rulegen
from rulegen.errors import DataError, OptionError
from rulegen.estimator import RuleRegressor
from rulegen.model.fits import outdated_risks
from rulegen.model.links import base_and_factor

FAMILIES = {
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
}


def policies(loss="poisson", rows=6000, seed=0, level=1.0, for_young=3.0):
    draw = np.random.default_rng(seed)
    young, urban, years = draw.random(rows) < 0.3, draw.random(rows) < 0.5, draw.uniform(0.05, 2, rows)
    mean = level * 0.1 * for_young**young * 2.0**urban * years
    counts = draw.poisson(mean)
    claims = {
        "poisson": counts,
        "gamma": draw.gamma(9 * years, mean / (9 * years)),
        "tweedie": draw.gamma(2 * counts, 0.5),
    }
    inputs = {"young": np.where(young, "yes", "no"), "urban": np.where(urban, "yes", "no")}
    return pl.DataFrame({**inputs, "doors": draw.integers(2, 6, rows), "years": years, "claims": claims[loss]})


@cache
def learned(loss="poisson"):
    return rulegen.learn(policies(loss), "claims", exposure="years", loss=loss)


def guesses(rulebase, table, output="claims_rate"):
    return rulegen.Engine(rulebase).run_table(table)[f"{output}_guess"].to_numpy()


def total(rulebase, table):
    return guesses(rulebase, table) @ table["years"].to_numpy()


@pytest.mark.parametrize("loss", FAMILIES)
def test_rates_are_near_those_seen_and_add_up_to_the_total(loss):
    table, rulebase = policies(loss), learned(loss)
    cells = table.select(rate=(pl.sum("claims") / pl.sum("years")).over("young", "urban"))
    assert guesses(rulebase, table) == pytest.approx(cells["rate"].to_numpy(), rel=0.15)
    assert total(rulebase, table) == pytest.approx(table["claims"].sum(), rel=0.001)
    assert {each.name for each in rulebase.inputs} == {"young", "urban"}
    assert rulegen.loads(rulegen.dumps(rulebase)) == rulebase and not rulegen.check(rulebase)


@pytest.mark.parametrize("loss", FAMILIES)
def test_the_figures_and_the_refit_agree_with_statsmodels(loss):
    table = policies(loss, seed=1, level=2).with_columns(w=pl.int_range(pl.len()) % 3 + 1.0)
    years, weight = table["years"].to_numpy(), table["w"].to_numpy()
    seen, rates, family = table["claims"].to_numpy() / years, guesses(learned(loss), table), FAMILIES[loss]
    design = sm.add_constant(guesses(learned(loss), table, "claims_score"))
    fit = sm.GLM(seen, design, family, var_weights=years * weight).fit()
    scores = rulegen.evaluate(learned(loss), table, weight="w")["claims_rate"].scores
    deviance = family.deviance(seen, rates, var_weights=years * weight)
    assert scores.fit.deviance_explained.value == pytest.approx(1 - deviance / fit.null_deviance)
    level = sm.GLM(seen / rates, np.ones(len(seen)), sm.families.Poisson(), var_weights=rates * years * weight)
    ratio = scores.fit.actual_over_expected
    assert ratio.interval == pytest.approx(np.exp(level.fit(cov_type="HC0").conf_int()[0]), rel=0.001)
    refitted = rulegen.refit(learned(loss), table, weight="w")
    assert guesses(refitted, table) == pytest.approx(fit.mu, rel=0.04)
    assert not outdated_risks(refitted)


def test_gini_is_twice_the_area_above_the_lorenz_curve():
    table = policies(seed=2)
    levels = (
        table.with_columns(rate=guesses(learned(), table)).group_by("rate").agg(pl.sum("years", "claims")).sort("rate")
    )
    across, up = (np.append(0, levels[name].cum_sum() / levels[name].sum()) for name in ("years", "claims"))
    scores = rulegen.evaluate(learned(), table)["claims_rate"].scores
    assert scores.fit.gini.value == pytest.approx(1 - 2 * np.trapezoid(up, across))
    assert [each.actual for each in scores.tenths] == pytest.approx(levels["claims"] / levels["years"])


@pytest.mark.parametrize("loss", FAMILIES)
def test_units_do_not_change_the_card(loss):
    table = policies(loss).with_columns(pl.col("claims") * 1e6, pl.col("years") * 365)
    rulebase = rulegen.learn(table, "claims", exposure="years", loss=loss)
    assert guesses(rulebase, table) == pytest.approx(guesses(learned(loss), table) * 1e6 / 365, rel=0.001)


def test_one_huge_claim_makes_no_factor_but_is_paid_for():
    table = policies("tweedie").with_columns(pl.col("claims") + 500 * (pl.int_range(pl.len()) == 0))
    rulebase = rulegen.learn(table, "claims", exposure="years", loss="tweedie")
    loading = table["claims"].sum() / (table["claims"].sum() - 500)
    assert guesses(rulebase, table) == pytest.approx(loading * guesses(learned("tweedie"), table), rel=0.1)
    assert total(rulebase, table) == pytest.approx(table["claims"].sum(), rel=0.001)


def test_monitor_sees_a_new_level_or_a_lost_ranking_and_refit_mends_them():
    def moved(rulebase, table):
        return {each.figure for each in rulegen.monitor(rulebase, table).overall.moved}

    assert not moved(learned(), policies(seed=3))
    assert moved(learned(), policies(seed=3, level=1.5)) == {"mean"}
    alike = policies(seed=3, for_young=1, level=1.6)
    assert moved(learned(), alike) == {"Gini coefficient"}
    refitted = rulegen.refit(learned(), alike, amounts=True)
    assert not moved(refitted, policies(seed=4, for_young=1, level=1.6))
    assert total(refitted, alike) == pytest.approx(alike["claims"].sum(), rel=0.001)
    assert rulegen.diff(learned(), refitted, alike).concordance_changes["claims_rate"].interval[0] > 0


def test_a_blank_gives_a_range_and_a_rate_is_shown_in_short():
    row = rulegen.Engine(learned()).run_table(pl.DataFrame({"young": [None], "urban": ["no"]})).row(0, named=True)
    assert row["claims_rate_answer"] is None
    assert row["claims_rate_low"] == base_and_factor(learned(), "claims_score")[0]
    assert row["claims_rate_low"] < row["claims_rate_guess"] < row["claims_rate_high"]
    assert len(str(rulegen.Engine(learned()).run({"young": "yes", "urban": "yes"})["claims_rate"])) <= len("0.1234")


def test_without_an_exposure_the_output_is_the_amount_itself():
    table = policies("gamma").drop("years")
    found = rulegen.study(table, "claims", loss="gamma", folds=2)
    assert [each.name for each in found.rulebase.outputs] == ["claims_score", "claims"]
    assert found.held_out.scores.fit.actual_over_expected.value == pytest.approx(1, abs=0.02)


def test_kept_rules_keep_their_question():
    short = rulegen.learn(policies("tweedie"), "claims", exposure="years", loss="tweedie", power=1.2, max_inputs=1)
    grown = rulegen.learn(policies("tweedie"), "claims", keep=short)
    assert grown.outputs[1].design == short.outputs[1].design and len(grown.inputs) == 2


def test_rows_with_no_exposure_are_left_out_and_told_of():
    idle = pl.DataFrame({"years": [0.0, None], "claims": [3, 4]})
    found = rulegen.study(pl.concat([policies(), idle], how="diagonal"), "claims", exposure="years")
    assert found.rulebase.rules == learned().rules
    assert "2 rows whose years is 0 or blank, in which claims adds up to 7" in " ".join(found.job.notes)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"claims": pl.col("claims") - 1}, {}, "'claims' is below 0"),
        ({"years": -pl.col("years")}, {}, "'years' is below 0"),
        ({"years": pl.lit(0.0)}, {}, "no row"),
        ({"claims": pl.lit(0)}, {}, "0 in every row"),
        ({"claims": pl.col("young")}, {}, "holds text"),
        ({}, {"loss": "gamma"}, "--loss tweedie"),
        ({}, {"loss": "absolute"}, "--exposure"),
        ({}, {"power": 1.5}, "--loss tweedie"),
        ({}, {"form": "list"}, "--form"),
        ({}, {"task": "classification"}, "--exposure"),
    ],
)
def test_what_cannot_be_meant_is_refused(change, options, message):
    with pytest.raises((DataError, OptionError), match=message):
        rulegen.learn(policies(rows=200).with_columns(**change), "claims", exposure="years", **options)


def test_a_later_table_needs_the_exposure():
    with pytest.raises(DataError, match="no column 'years'"):
        rulegen.evaluate(learned(), policies().drop("years"))


def test_the_estimator_predicts_the_rate():
    table = policies()
    X = table.drop("years", "claims")
    fitted = RuleRegressor().fit(X, table["claims"], exposure=table["years"])
    assert np.array_equal(fitted.predict(X), guesses(learned(), table))
    errors = table["claims"] - fitted.predict(X) * table["years"].to_numpy()
    explained = 1 - (errors**2).mean() / table["claims"].var(ddof=0)
    assert fitted.score(X, table["claims"], exposure=table["years"]) == pytest.approx(explained)
    with pytest.raises(OptionError, match="exposure"):
        fitted.score(X, table["claims"])


def test_the_commands_show_factors(cli):
    policies().write_csv("cars.csv")
    said = cli("learn", "cars.csv", "--target", "claims", "--exposure", "years", "--folds", 2, "-o", "c.rules").output
    assert "× " in said and "Deviance explained" in said
    assert "By tenth" in cli("evaluate", "c.rules", "cars.csv").output
    assert cli("review", "c.rules", "cars.csv", "-o", "c.html").exit_code == 0


def rare_losses(share, seed, level=1.0, premium=0):
    draw = np.random.default_rng(seed)
    young = draw.random(20_000) < 0.5
    loss = (draw.random(20_000) < share * (0.5 + young)) * draw.lognormal(8, 1.5, 20_000) * level
    return pl.DataFrame({"young": np.where(young, "yes", "no"), "loss": loss.round() - premium * draw.random(20_000)})


@pytest.mark.parametrize("form", ["sum", "list"])
@pytest.mark.parametrize(("share", "premium"), [(0.003, 0), (0.03, 0), (0.5, 0), (0.03, 100)])
def test_means_of_rare_large_losses_balance(share, premium, form):
    table, later = rare_losses(share, 0, premium=premium), rare_losses(share, 1, level=3, premium=premium)
    rulebase = rulegen.learn(table, "loss", form=form)
    assert guesses(rulebase, table, "loss").sum() == pytest.approx(table["loss"].sum(), rel=0.01)
    refitted = rulegen.refit(rulebase, later, amounts=True)
    assert guesses(refitted, later, "loss").sum() == pytest.approx(later["loss"].sum(), rel=0.01)


def test_a_floor_at_zero_does_not_add_to_the_total():
    inputs = np.random.default_rng(0).random((3, 2000))
    table = pl.DataFrame({"a": inputs[0], "b": inputs[1], "c": inputs[2], "y": np.maximum(inputs.sum(axis=0) - 1.5, 0)})
    rulebase = rulegen.learn(table, "y", max_conditions=3)
    assert rulebase.outputs[0].least == 0
    assert guesses(rulebase, table, "y").sum() == pytest.approx(table["y"].sum(), rel=0.01)


@pytest.mark.parametrize(("loss", "moves"), [("squared", True), ("absolute", False)])
def test_monitor_holds_a_mean_to_the_mean_and_a_median_to_the_median(loss, moves):
    rulebase = rulegen.learn(rare_losses(0.1, 0), "loss", loss=loss)
    found = (rulegen.monitor(rulebase, rare_losses(0.1, 1, level)).overall.moved for level in (1, 1.7))
    assert [any(each.is_of_level for each in moved) for moved in found] == [False, moves]
