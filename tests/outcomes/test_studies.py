"""Simulated studies, laid out as people keep them. Each gives its true risk, or a question that names the remedy."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulegen
from rulegen import RulegenError

ROWS = 3000
DRAW = np.random.default_rng(5)
FRAIL = DRAW.random(ROWS) < 0.5
UNTIL_DEATH = DRAW.exponential(np.where(FRAIL, 4, 12))
LAST_SEEN = DRAW.uniform(3, 9, ROWS)
DIED = UNTIL_DEATH < LAST_SEEN
YEARS = np.minimum(UNTIL_DEATH, LAST_SEEN).round(2)
TRUE_RISK = 1 - np.exp(-3 / 4)  # of a frail patient, within three years


def yes_no(flags):
    return np.where(flags, "yes", "no")


COHORT = pl.DataFrame({"frail": yes_no(FRAIL), "years": YEARS, "died": yes_no(DIED)})


def risk_of(rulebase, **case):
    risk = next(each.name for each in rulebase.outputs if each.risk)
    return rulegen.Engine(rulebase).run(case or {"frail": "yes"})[risk].guess


def gives_the_true_risk(table, target="died", time="years", horizon=3, truth=TRUE_RISK, **options):
    """So do the rules when they are saved, scored and refitted, with no option given again."""
    rulebase = rulegen.loads(rulegen.dumps(rulegen.learn(table, target=target, time=time, horizon=horizon, **options)))
    assert risk_of(rulebase) == pytest.approx(truth, abs=0.04)
    assert risk_of(rulegen.refit(rulebase, table)) == pytest.approx(truth, abs=0.04)
    calibration = rulegen.evaluate(rulebase, table)[f"{target}_risk"].scores.calibration
    assert calibration.observed_over_expected.value == pytest.approx(1, abs=0.05)
    assert not rulegen.monitor(rulebase, table).moved
    return rulebase


def asks(match, table, target="died", **options):
    with pytest.raises(RulegenError, match=match):
        rulegen.learn(table, target=target, **options)


def yearly_rows():
    """A row for each year that a patient began, with the status at its end."""
    patient = np.repeat(np.arange(ROWS), np.maximum(np.ceil(YEARS), 1).astype(int))
    rows = COHORT[patient].with_columns(nr=patient + 1000)
    rows = rows.with_columns(start=pl.int_range(pl.len()).over("nr").cast(float))
    is_last = pl.col("start") + 1 >= pl.col("years")
    return rows.with_columns(
        stop=pl.min_horizontal(pl.col("start") + 1, "years"),
        ended=pl.when(is_last).then("died").otherwise(pl.lit("no")),
    )


def test_late_entry():
    joined = (DRAW.uniform(0, 4, ROWS) * (DRAW.random(ROWS) < 0.6)).round(2)
    table = COHORT.with_columns(beitritt=joined).filter(joined < YEARS)
    asks("--entry beitritt", table, time="years")
    gives_the_true_risk(table, entry="beitritt")


def test_ages_as_the_time_scale():
    joined = DRAW.uniform(60, 70, ROWS).round(1)
    table = COHORT.select("frail", "died", came=joined, left=(joined + YEARS + 0.01).round(2))
    asks("--entry came", table, time="left")
    start = np.sort(joined)[9]
    gives_the_true_risk(table, time="left", entry="came", horizon=70, truth=1 - np.exp(-(70 - start) / 4))


def test_a_row_for_each_interval():
    table = yearly_rows().select("nr", "frail", "start", "stop", "ended")
    asks("--entry start", table, "ended", time="stop")
    gives_the_true_risk(table, "ended", "stop", entry="start")


def test_intervals_that_each_repeat_the_final_status():
    gives_the_true_risk(yearly_rows().select("nr", "frail", "start", "stop", "died"), time="stop", entry="start")


def test_a_row_for_each_period_with_no_start():
    gives_the_true_risk(yearly_rows().select("nr", "frail", "stop", "ended"), "ended", "stop")


def test_visits_that_each_carry_the_whole_follow_up():
    gives_the_true_risk(yearly_rows().select("nr", "frail", "start", "years", "died"), entry="start")


def test_of_recurring_events_the_first_counts():
    first = COHORT.with_columns(nr=np.arange(ROWS) + 1000, start=0.0)
    again = first.filter(DIED).with_columns(
        start="years", years=pl.col("years") + 0.1, died=yes_no(DRAW.random(DIED.sum()) < 0.8)
    )
    gives_the_true_risk(pl.concat([first, again]).sort("nr", "start"), entry="start", group="nr")


def test_a_competing_event_in_the_status_or_in_a_flag_of_its_own():
    until_relapse = DRAW.exponential(10, ROWS)
    relapsed = until_relapse < YEARS
    table = COHORT.with_columns(years=np.minimum(YEARS, until_relapse).round(2), relapse=relapsed.astype(int))
    truth = 0.1 / 0.35 * (1 - np.exp(-3 * 0.35))
    asks("--competing died=yes", table, "relapse", time="years")
    gives_the_true_risk(table, "relapse", competing="died", truth=truth)
    status = table.select("frail", "years", status=np.select([relapsed, DIED], ["relapse", "death"], "censored"))
    gives_the_true_risk(status, "status", event="relapse", truth=truth)
    (first, *_) = rulegen.study(status, target="status", time="years", event="relapse").report()
    assert f"{relapsed.sum():,} had status = relapse" in first.text
    assert f"{(DIED & ~relapsed).sum():,} had status = death first" in first.text


def test_several_codes_for_censoring():
    table = COHORT.select("frail", "years", CNSR=np.where(DIED, 0, DRAW.integers(1, 4, ROWS)))
    gives_the_true_risk(table, "CNSR", event=0, censored=[1, 2, 3])


def test_the_time_of_death_and_of_last_contact_in_two_columns():
    dead = pl.col("died") == "yes"
    table = COHORT.select("frail", "died", death=pl.when(dead).then("years"), contact=pl.when(~dead).then("years"))
    asks("--time contact,death", table, time="contact")
    gives_the_true_risk(table, time="contact,death")


def test_a_date_of_death_that_the_living_lack():
    start = [date(2010, 1, 1) + timedelta(int(day)) for day in DRAW.integers(0, 900, ROWS)]
    table = COHORT.with_columns(start=pl.Series(start)).with_columns(
        end=pl.col("start") + pl.duration(days=pl.col("years") * 365)
    )
    dead = pl.col("died") == "yes"
    table = table.select("frail", "died", "start", tod=pl.when(dead).then("end"), zuletzt=pl.when(~dead).then("end"))
    asks("--time start,tod,zuletzt", table, time="start,tod")
    gives_the_true_risk(table, time="start,tod,zuletzt", horizon=1095)


def test_a_box_that_is_ticked_or_left_blank():
    table = COHORT.with_columns(died=pl.when(pl.col("died") == "yes").then(1))
    asks("--censored ''", table, time="years")
    gives_the_true_risk(table, censored="")


@pytest.mark.parametrize("name", ["isAlive", "zensiert", "x"])
def test_a_flag_for_those_still_alive_is_asked_about_under_any_name(name):
    table = COHORT.select("frail", "years", pl.Series(name, (~DIED).astype(int)))
    asks("Say which is the event", table, name, time="years")
    gives_the_true_risk(table, name, event=0)


def test_patients_count_once_however_many_rows_the_sick_have():
    patient = np.repeat(np.arange(ROWS), np.where(DIED, 6, 2))
    table = COHORT.drop("years")[patient].with_columns(nr=patient + 1000)
    gives_the_true_risk(table, time=None, horizon=None, task="risk", truth=DIED[FRAIL].mean())


def test_a_follow_up_among_the_inputs_is_asked_about_or_named_first():
    asks("add --time years", COHORT)
    asks(
        "add --time woche", COHORT.select("frail", died=yes_no(UNTIL_DEATH < 5), woche=UNTIL_DEATH.clip(max=5).round(1))
    )
    found = rulegen.study(COHORT.rename({"years": "Überlebenszeit"}), target="died", task="risk")
    assert next(found.report()).text.startswith("Überlebenszeit ") and found.cautions[0] == found.urgent[0]


def test_a_true_input_that_is_named_like_a_follow_up_can_be_kept():
    months = DRAW.integers(1, 72, ROWS)
    table = pl.DataFrame({"months": months, "left": yes_no(DRAW.random(ROWS) < 1 / (1 + np.exp(0.08 * months - 1)))})
    asks("--type months=number", table, "left")
    rulebase = rulegen.learn(table, target="left", task="risk", types={"months": "number"})
    assert risk_of(rulebase, months=5) == pytest.approx(0.65, abs=0.1)


def test_the_term_of_a_loan_is_an_input():
    loans = COHORT.select("frail", time=DRAW.integers(1, 11, ROWS) * 6, status=DRAW.choice(["good", "bad"], ROWS))
    assert not rulegen.study(loans, target="status").job.left_out


def test_copies_of_the_follow_up_and_the_status_are_left_out():
    table = COHORT.with_columns(stay=pl.col("years") * 52, other=(~DIED).astype(int))
    assert set(rulegen.study(table, target="died", time="years").job.left_out) == {"years", "stay", "other"}


def test_a_follow_up_as_a_plain_number_is_asked_about():
    asks("--target died --time years", COHORT, "years")


@pytest.fixture(scope="module")
def yearly():
    return rulegen.learn(COHORT, target="died", time="years", horizon=3)


def test_a_later_table_is_converted_from_its_own_unit(yearly, tmp_path):
    def observed(table, **options):
        return rulegen.evaluate(yearly, table, **options)["died_risk"].scores.observed.value

    in_months = COHORT.with_columns(pl.col("years") * 12)
    text = in_months.write_csv().replace("\n", "\n,(months),\n", 1)
    (tmp_path / "units.csv").write_text(text)
    assert observed(tmp_path / "units.csv") == pytest.approx(observed(COHORT))
    assert observed(in_months.rename({"years": "months"}), time="months") == pytest.approx(observed(COHORT))
    assert observed(in_months.rename({"years": "t"}), time="t", time_unit="months") == pytest.approx(observed(COHORT))
    assert observed(COHORT.rename({"died": "DIED", "years": "Years"})) == observed(COHORT)
    with pytest.raises(RulegenError, match="nothing shows the unit of t"):
        observed(in_months.rename({"years": "t"}), time="t")


def test_rules_are_refitted_in_their_own_unit_and_not_added_to_in_another(yearly, tmp_path):
    in_months = COHORT.with_columns(pl.col("years") * 12)
    (path := tmp_path / "units.csv").write_text(in_months.write_csv().replace("\n", "\n,(months),\n", 1))
    expected = rulegen.refit(yearly, COHORT).rules
    assert rulegen.refit(yearly, path).rules == expected
    assert rulegen.refit(yearly, in_months.rename({"years": "t"}), time="t", time_unit="months").rules == expected
    with pytest.raises(RulegenError, match="count years in years, and the table has months"):
        rulegen.learn(path, target="died", keep=yearly)


def test_a_unit_that_the_cells_give_outranks_the_name():
    table = COHORT.select("frail", "died", followup_hours=pl.duration(days=(pl.col("years") * 10).round()))
    rulebase = rulegen.learn(table, target="died", time="followup_hours")
    assert "days." in next(rulegen.study(table, target="died", time="followup_hours").report()).text
    assert rulebase.declared["died_risk"].risk.unit == "days"


@pytest.mark.parametrize("command", [rulegen.evaluate, rulegen.refit, rulegen.monitor])
@pytest.mark.parametrize("word", ["dead", "lost to follow-up"])
@pytest.mark.parametrize("timed", [False, True])
def test_an_outcome_word_that_the_file_does_not_know_is_refused(yearly, command, word, timed):
    rulebase = yearly if timed else rulegen.learn(COHORT.drop("years"), target="died", task="risk")
    later = COHORT.with_columns(COHORT["died"].clone().scatter(range(6, 600), word))
    with pytest.raises(RulegenError, match=f"'{word}' in 594 rows, first in row 7"):
        command(rulebase, later)
    command(rulebase, later, censored=word)


def test_a_cut_below_kept_risks_is_placed_among_all_the_cases():
    kept = "input frail: one of {no, yes}\noutput r: risk of died = yes\nrule a: if frail = no then r = 0.4"
    rulebase = rulegen.learn(COHORT.drop("years"), target="died", keep=rulegen.loads(kept))
    assert [rulegen.Engine(rulebase).run({"frail": each})["died"].answer for each in ("no", "yes")] == ["no", "yes"]


@pytest.mark.parametrize(
    "risks", ["", "output r: risk of died = yes\nrule b: if total > 0 then r = 0.9\notherwise r = 0.1"]
)
def test_a_published_score_is_added_to_as_it_is_written(risks):
    kept = rulegen.loads(
        f"input frail: one of {{no, yes}}\noutput total: sum\nrule a: if frail = yes then total += 2\n{risks}"
    )
    marked = DRAW.random(ROWS) < np.where(DIED, 0.6, 0.3)
    rulebase = rulegen.learn(COHORT.drop("years").with_columns(marker=yes_no(marked)), target="died", keep=kept)
    assert rulebase.rules_for["total"][0].id == "a"
    assert risk_of(rulebase, frail="yes", marker="no") == pytest.approx(DIED[FRAIL & ~marked].mean(), abs=0.05)


NAMES = ["days", "months", "time", "futime", "status", "alive", "censored", "n", "id", "age", "Zeit", "x1", "start"]


@settings(max_examples=12)
@given(st.permutations(NAMES))
def test_renaming_every_column_of_a_cohort_gives_the_same_rules_or_a_question(names):
    table = COHORT.with_columns(years=pl.col("years") * 12, w=np.arange(ROWS) % 7 + 1, size=np.arange(ROWS) % 23).head(
        600
    )

    def logic(columns):
        frail, years, died, weight, _ = columns
        rulebase = rulegen.learn(
            table.rename(dict(zip(table.columns, columns, strict=True))), target=died, time=years, weight=weight
        )
        risk = next(each.risk for each in rulebase.outputs if each.risk)
        return len(rulebase.rules), risk.event, risk.horizon, risk_of(rulebase, **{frail: "yes"})

    try:
        renamed = logic(names[: table.width])
    except RulegenError as question:
        assert "--" in str(question)
    else:
        assert renamed == logic(table.columns)


def test_a_table_of_counts_may_number_its_rows():
    cells = COHORT.with_columns(ward=np.arange(ROWS) % 6).group_by("ward", "frail", "died").len("n").sort("ward", "n")
    found = rulegen.study(cells.with_row_index("row", 1), target="died", counts="n", task="risk")
    assert found.job.group is None and "row" in found.job.left_out
    assert risk_of(found.rulebase) == pytest.approx(DIED[FRAIL].mean(), abs=0.02)


@pytest.mark.parametrize("amounts", [DRAW.gamma(2, 0.05, ROWS).round(4), DRAW.gamma(2, 90, ROWS).astype(int) * 100])
def test_an_ignored_measurement_names_no_patient(tmp_path, amounts):
    COHORT.with_columns(spent=amounts).write_csv(tmp_path / "a.csv")
    assert rulegen.study(tmp_path / "a.csv", target="died", time="years", ignore="spent").job.group is None


def test_a_region_that_is_often_blank_names_no_patient():
    region = DRAW.integers(0, 50, ROWS)
    table = COHORT.with_columns(q=region, price=DRAW.random(50)[region], tax=DRAW.random(50)[region])
    blanked = table.with_columns(pl.when(pl.int_range(ROWS) % 15 > 0).then("q"))
    assert rulegen.study(blanked, target="died", time="years").job.group is None


def test_a_start_and_an_end_in_day_numbers_are_not_taken_for_either_time():
    start = DRAW.integers(9000, 11_000, ROWS)
    table = COHORT.select("frail", "died", start=start, end=start + (YEARS * 365).round())
    asks("give their difference", table, "died", time="start,end")


def test_a_flag_for_either_of_two_events_is_left_out():
    relapsed = DIED & (DRAW.random(ROWS) < 0.4)
    table = COHORT.with_columns(relapsed=yes_no(relapsed), either=DIED.astype(int), died=yes_no(DIED & ~relapsed))
    assert "either" in rulegen.study(table, target="relapsed", time="years", competing="died=yes").job.left_out


def test_all_the_questions_are_asked_at_once():
    table = COHORT.with_columns(**{name: (YEARS * DRAW.random(ROWS) ** 3).round(3) for name in ("first", "second")})
    with pytest.raises(RulegenError, match=r"(?s)--ignore first.*--ignore second"):
        rulegen.learn(table, target="died", time="years")


def test_a_calendar_year_in_the_rules_gets_a_caution():
    table = COHORT.select("years", "died", q=np.where(FRAIL, 1990, 1995) + DRAW.integers(0, 5, ROWS))
    report = rulegen.study(table, target="died", time="years").report()
    assert any("q runs from 1990 to 1999" in getattr(part, "text", "") for part in report)


def test_a_code_of_one_and_two_gives_no_answer_for_a_zero():
    engine = rulegen.Engine(rulegen.learn(COHORT.with_columns(frail=FRAIL + 1), target="died", time="years"))
    assert engine.run({"frail": 1})["died_risk"].answer is not None
    assert engine.run({"frail": 0})["died_risk"].answer is None


def test_a_follow_up_that_the_table_spells_otherwise_is_named():
    table = COHORT.rename({"years": "Years followed", "died": "Died"})
    with pytest.raises(RulegenError, match="Did you mean 'Years followed'"):
        rulegen.learn(table, target="died", time="years_followed")
    with pytest.raises(RulegenError, match="no column 'years' to score against"):
        rulegen.evaluate(rulegen.learn(COHORT, target="died", time="years"), table)


def test_competing_events_are_counted_and_their_methods_named():
    status = np.where(DIED, np.where(np.arange(ROWS) % 3, "relapse", "died"), "well")
    table = COHORT.drop("died").with_columns(status=status)
    rulebase = rulegen.learn(table, target="status", time="years", event="relapse", censored="well", horizon=4)
    scores = rulegen.evaluate(rulebase, table)["status_risk"].scores
    assert (scores.measure, scores.method) == ("Wolbers' C", "Aalen-Johansen")
    early = {name: int(((status == name) & (YEARS <= 4)).sum()) for name in ("relapse", "died")}
    lost = int(((status == "well") & (YEARS < 4)).sum())
    assert [each.value for each in scores.counts()] == [ROWS, early["relapse"], early["died"], lost]
