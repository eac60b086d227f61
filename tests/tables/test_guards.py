from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from rulegen.model import Input, Rulebase
from rulegen.tables import read_table
from rulegen.tables.guards import (
    drifted_inputs,
    fingerprint,
    giveaway_columns,
    oddities,
    repeating_identifier,
    unusable_columns,
    with_codes_as_categories,
    without_codes,
)

ROWS = 200
draw = np.random.default_rng(0)
BASE = pl.DataFrame({"noise": draw.normal(50, 9, ROWS).round(), "outcome": ["ill"] * 80 + ["well"] * 120})


def beside(name, values):
    return BASE.with_columns(pl.Series(name, values))


def test_empty_and_constant_columns():
    frame = BASE.with_columns(empty=pl.lit(None, pl.String), same=pl.lit(1))
    assert unusable_columns(frame, "outcome") == {"empty": "is empty", "same": "has only one value"}


def test_nothing_real_is_left_out_of_public_tables(shared_data):
    left_out = []
    giveaways = []
    for path in sorted([*shared_data.glob("suite/*.parquet"), *shared_data.glob("textbook/*.csv")]):
        frame = read_table(path).frame
        left_out += [
            name for name in unusable_columns(frame, frame.columns[-1], ask=True) if frame[name].n_unique() > 2
        ]
        giveaways += giveaway_columns(frame, frame.columns[-1])
    assert left_out == ["name"]
    assert giveaways == ["TSH", "rimmx", "odor", "word_freq_george", "physician-fee-freeze"]


def test_a_real_leak_is_named_in_any_language_and_with_its_code_blank_or_not(shared_data):
    table = read_table(pl.read_parquet(shared_data / "raw/intensive-care-leaks.parquet").rename({"Survival": "Tage"}))
    for frame in table.frame, table.frame.with_columns(pl.col("Tage").replace(-1, None)):
        assert list(giveaway_columns(frame, "In-hospital_death")) == ["Tage"]


@pytest.mark.parametrize("leak", ["cause", "day of death", "follow-up", "discharged to"])
def test_a_column_that_gives_only_some_outcomes_away(leak):
    draw = np.random.default_rng(1)
    age = draw.normal(60, 12, 1500).round()
    death, end = draw.exponential(9 * np.exp((60 - age) / 25)), draw.uniform(2, 5, 1500)
    died, recorded = death < end, draw.random(1500) < 0.4
    values = {
        "cause": np.where(died & recorded, draw.choice(["heart", "cancer", "other"], 1500), None).tolist(),
        "day of death": np.where(died & recorded, (death * 365).round(), np.nan),
        "follow-up": np.minimum(death, end).round(2),
        "discharged to": np.where(died & recorded, 20, draw.integers(1, 7, 1500)),
    }
    frame = pl.DataFrame({"age": age, "qq": values[leak], "died": died.astype(int)}, nan_to_null=True)
    assert list(giveaway_columns(frame, "died")) == ["qq"]


@pytest.mark.parametrize(
    "values",
    [
        ["treated"] * 80 + ["untreated"] * 119 + ["treated"],
        [*draw.random(80), *draw.random(120) + 1],
        [*draw.random(80).tolist(), *[None] * 120],
        [f"code {n // 8}" for n in range(ROWS)],
    ],
)
def test_a_column_that_gives_the_outcome_away(values):
    assert list(giveaway_columns(beside("leak", values), "outcome")) == ["leak"]


def test_a_column_that_gives_a_number_away():
    frame = pl.DataFrame(
        {"kg": (kg := draw.normal(70, 9, ROWS)), "lb": kg * 2.2, "waist": kg + draw.normal(0, 3, ROWS)}
    )
    assert list(giveaway_columns(frame, "kg")) == ["lb"]


@pytest.mark.parametrize("value", [455, -999, 999, -1, 0])
def test_impossible_looking_values(value):
    ages = pl.DataFrame({"age": [*range(30, 90), value], "outcome": "ill"})
    assert oddities(ages, "outcome")[0].startswith(f"age is {value} in 1 row and otherwise 30 to 89.")


def test_numbers_that_may_be_a_spreadsheets_dates_are_named():
    assert '--type "qq=date"' in oddities(beside("qq", draw.integers(44_900, 45_600, ROWS)), "outcome")[0]
    assert oddities(beside("qq", draw.integers(20_000, 60_000, ROWS)), "outcome") == []


def test_skewed_values_are_not_odd_but_repeated_rows_are():
    frame = beside("tsh", draw.lognormal(0, 1, ROWS))
    assert oddities(frame, "outcome") == []
    assert oddities(pl.concat([frame, frame[:3]]), "outcome")[0].startswith("3 rows repeat")


@pytest.mark.parametrize("levels", [2, 5, 60])
def test_rows_that_repeat_by_chance_get_no_caution(levels):
    doses = draw.integers(0, levels, 600)
    assert oddities(pl.DataFrame({"dose": doses, "outcome": doses % 2}), "outcome") == []
    assert (
        oddities(pl.DataFrame({"dose": doses, "sex": draw.integers(0, 2, 600), "outcome": doses % 2}), "outcome") == []
    )


CRP = [*range(3, 213)]


@pytest.mark.parametrize(
    ("values", "odd", "codes"),
    [
        (CRP, [-999] * 24, ["-999"]),
        (CRP, [-999], ["-999"]),
        (CRP, [-1, -1, 9999, 9999, 9998], ["-1", "9998", "9999"]),
        (CRP, [-9, -9, -8, 999.9, 999.9], ["-9", "-8", "999.9"]),
        (CRP, [-200] * 9, ["-200"]),
        (CRP, [365243] * 9, ["365243"]),
        ([*range(3, 600)], [999] * 9, ["999"]),
        ([*range(18, 100)], [99, 99, 999, 999, -1, -1], ["-1", "999"]),
        ([*range(-30, 30)], [-999] * 2, ["-999"]),
        ([1, 2, 3] * 9, [9] * 5, ["9"]),
        (CRP, [999], []),
        (CRP, [850, 850, 1240, 4000], []),
        (CRP, [500] * 20, []),
        (CRP, [0] * 50, []),
        ([*range(30)], [-1] * 9, []),
        ([*range(85, 97)], [99] * 9, []),
        ([199, 299, 349], [999] * 9, []),
        ([0, 1] * 9, [-1] * 9, []),
        ([3, 5] * 9, [-5, -3] * 9, []),
        ([*range(30)], [*range(-9, 0)] * 3, []),
        ([*range(2, 30)], [-3, -5, -5], []),
        ([8, 9] * 9, [-9, -8] * 9, []),
        ([-2, -1, 0, 1, 2] * 9, [-9] * 3, ["-9"]),
    ],
)
def test_plain_codes_become_markers_and_the_very_sick_stay(values, odd, codes):
    table = without_codes(read_table(pl.DataFrame({"v": [*values, *odd]}, strict=False)))
    assert list(table.markers.get("v", ())) == codes
    assert table.frame["v"].to_list() == [None if f"{each:g}" in codes else each for each in [*values, *odd]]
    assert any("code for missing" in note for note in table.notes) == bool(codes)


@pytest.mark.parametrize(
    ("code", "tops"), [(-9, (100, 9)), (-9, (9, 9, 9)), (-1, (60, 4)), (99, (10, 98)), (-8, (6, 6, 6)), (9, (3, 7))]
)
def test_a_code_in_the_same_rows_of_several_columns_is_missing_in_all(code, tops):
    draw = np.random.default_rng(1)
    refused = draw.random(600) < 0.1
    scale = 10 if tops[0] == 60 else 1
    answers = {f"q{place}": draw.integers(0, top + 1, 600) / (1 if place else scale) for place, top in enumerate(tops)}
    frame = pl.DataFrame({name: np.where(refused, code, values) for name, values in answers.items()})
    table = without_codes(read_table(frame.with_columns(change=draw.integers(-9, 10, 600))))
    assert table.markers == dict.fromkeys(answers, (str(code),))


def test_the_end_of_a_scale_is_no_code_though_the_same_rows_reach_it():
    draw = np.random.default_rng(1)
    level = draw.normal(0, 6, 600)
    frame = pl.DataFrame({name: (level + draw.normal(size=600)).round().clip(-9, 9) for name in "abcd"})
    assert without_codes(read_table(frame)).markers == {}


@pytest.mark.parametrize(
    ("values", "are_codes"),
    [
        ([262, 9201, 581477], True),
        ([9201, 9202, 9203], True),
        ([0, 8515, 8516, 8527], True),
        ([8507, 8532], True),
        ([316866.0, 4329847.0, None, 40481087.0], True),
        ([2019, 2020, 2022], False),
        ([202301, 202302, 202401], False),
        ([250, 5000, 12500, 100000], False),
        ([9999, 14999, 24999], False),
        ([1598, 1968, 2993], False),
        ([1, 128, 8192, 16384], False),
        ([*range(9000, 9100)], False),
    ],
)
def test_a_few_long_unrelated_numbers_are_categories(values, are_codes):
    table = read_table(pl.DataFrame({"v": values * 9}))
    read = with_codes_as_categories(table)
    texts = [None if each is None else f"{each:.0f}" for each in values]
    assert read.frame["v"].to_list() == (texts if are_codes else values) * 9
    assert bool(read.notes) == are_codes
    assert with_codes_as_categories(table, skip=["v"]) is table


def test_codes_that_are_left_alone_on_request():
    frame = pl.DataFrame({"v": [*CRP, -999, -999], "class": [1, 2] * 105 + [99, 99]})
    assert without_codes(read_table(frame), target="class").markers == {"v": ("-999",)}
    assert without_codes(read_table(frame, missing="v="), skip=["class"]).frame.equals(frame)


def test_a_calendars_end_is_a_code():
    days = [date(2020, 1, 1) + timedelta(n) for n in range(9)]
    table = without_codes(read_table(pl.DataFrame({"v": [*days, date(1900, 1, 1), date(9999, 12, 31)]})))
    assert (table.markers, table.frame["v"].to_list()) == ({"v": ("1900-01-01", "9999-12-31")}, [*days, None, None])


def test_the_guards_take_times_and_boxes():
    times = [datetime(2024, 1, 1) + timedelta(hours=int(n)) for n in draw.permutation(ROWS)]
    frame = BASE.with_columns(seen=pl.Series(times), signs=pl.Series([["a"], ["a", "b"]] * 40 + [[]] * 120))
    assert unusable_columns(frame, "outcome") == {}
    assert list(giveaway_columns(frame, "outcome")) == ["signs"]
    assert (oddities(frame, "outcome"), repeating_identifier(frame)) == ([], None)
    assert fingerprint(frame, frame.columns) == fingerprint(
        frame.with_columns(pl.col("signs").list.reverse()), frame.columns
    )


def test_limits_count_the_same_in_the_fingerprint_whether_learned_or_declared(read):
    content = "\n".join(["v", *map(str, CRP), "<0.5"])
    declared = read(content, Rulebase(inputs=(Input("v", "number"),)))
    assert fingerprint(read(content).frame, "v") == fingerprint(declared.frame, "v")


def test_another_unit_is_named():
    rulebase = Rulebase(inputs=(Input("noise", "number", usual=(38, 62)),))
    assert drifted_inputs(BASE, rulebase) == drifted_inputs(BASE.select(pl.col("noise") + 5), rulebase) == {}
    for factor in 2.2, 1 / 18:
        assert "check its unit" in drifted_inputs(BASE.select(pl.col("noise") * factor), rulebase)["noise"]


def test_the_fingerprint_follows_the_values_alone():
    frame = pl.DataFrame({"a": [1.0, -0.0, None], "b": ["x", None, "y"], "c": [0, 1, 1]})
    assert fingerprint(frame, "abc") == "48d409274dca772d"  # rulebases store it, so it must never change
    assert fingerprint(frame.reverse().cast({"a": pl.Int64, "c": pl.String}), "cba") == fingerprint(frame, "abc")
    for changed in frame.with_columns(pl.col("c").reverse()), frame.with_columns(-pl.col("a")), frame[:2]:
        assert fingerprint(changed, "abc") != fingerprint(frame, "abc")


def test_a_second_wild_outcome_does_not_hide_the_first():
    prices = pl.DataFrame({"price": [*range(30, 76), 118, 326], "lot": range(48)})
    assert oddities(prices, "price")[0].startswith("price is 326 in 1 row")
