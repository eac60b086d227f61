import numpy as np
import polars as pl
import pytest

from rulegen.errors import DataError
from rulegen.tables.guards import giveaway_columns, oddities, repeating_identifier, unusable_columns

ROWS = 200
draw = np.random.default_rng(0)
BASE = pl.DataFrame({"noise": draw.normal(50, 9, ROWS).round(), "outcome": ["ill"] * 80 + ["well"] * 120})
ISSUED = np.sort(draw.choice(900_000, ROWS, replace=False) + 100_000)
VISITS = np.arange(375).repeat(draw.integers(1, 30, 375))


def beside(name, values):
    return BASE.with_columns(pl.Series(name, values))


def left_out(frame):
    return list(unusable_columns(frame, "outcome", ask=True))


def rising_with(values, steepness=2):
    """A table whose outcome grows likelier along `values`."""
    draw = np.random.default_rng(1)
    log_odds = steepness * (values - values.mean()) / values.std()
    is_ill = draw.logistic(size=len(values)) < log_odds
    return pl.DataFrame({"qq": values, "noise": draw.random(len(values)), "outcome": is_ill.astype(int)})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("qq", np.arange(ROWS)),
        ("qq", np.arange(ROWS) + 1.0),
        ("qq", np.r_[0:100, 99:199]),
        ("qq", draw.permutation(ROWS) + 5000),
        ("v1", draw.permutation(ROWS) + 5000),
        ("qq", 1000 + draw.integers(1, 9, ROWS).cumsum()),
        ("qq", np.r_[10_001:10_081, 20_001:20_121]),
        ("qq", ISSUED),
        ("qq", draw.permutation(ISSUED)),
        ("qq", ISSUED[::4].repeat(4)),
        ("qq", [f"P{n}" for n in range(ROWS)]),
        ("MRN", draw.permutation(ISSUED) // 100),
        ("Hospital No.", draw.permutation(ISSUED)),
        ("patientId", np.arange(ROWS) // 10),
        ("subject", [f"S{n // 5}" for n in range(ROWS)]),
    ],
)
def test_identifiers_are_left_out(name, values):
    frame = beside(name, values)
    assert unusable_columns(frame, "outcome", ask=True) == {name: "looks like an identifier or a row number"}
    assert unusable_columns(frame, "outcome", keep=[name]) == giveaway_columns(frame, "outcome") == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("qq", np.sort(draw.normal(50, 9, ROWS))),
        ("qq", np.sort(draw.normal(50, 9, ROWS).round())),
        ("qq", np.sort(draw.normal(50_000, 9_000, ROWS).round())),
        ("qq", draw.integers(10_000, 99_999, ROWS)),
        ("qq", draw.normal(400_000, 80_000, ROWS).round()),
        ("year", 1800 + draw.permutation(ROWS)),
        ("visit number", np.arange(ROWS) % 4),
        ("ward_id", np.arange(ROWS) % 12),
        ("uric acid", draw.integers(100, 600, ROWS)),
        ("body mass index", draw.integers(18, 40, ROWS)),
        ("PT", draw.integers(10, 40, ROWS)),
        ("NO", draw.integers(5, 150, ROWS)),
        ("number of nodes", draw.integers(0, 60, ROWS)),
    ],
)
def test_measurements_are_kept(name, values):
    assert left_out(beside(name, values)) == []


@pytest.mark.parametrize(("low", "high"), [(10_000, 99_999), (100_000, 999_999), (0, 200), (18, 90)])
@pytest.mark.parametrize("rows", [150, 3000])
@pytest.mark.parametrize("steepness", [1.5, 6])
def test_the_measurement_that_a_table_is_sorted_by_is_kept(low, high, rows, steepness):
    assert left_out(rising_with(np.sort(np.random.default_rng(2).integers(low, high, rows)), steepness)) == []


@pytest.mark.parametrize("width", [5, 10, 47])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_an_age_beside_what_follows_from_it_is_kept(width, is_sorted):
    ages = np.random.default_rng(2).integers(18, 90, 1500)
    frame = rising_with(np.sort(ages) if is_sorted else ages, steepness=0).with_columns(
        age_group=(pl.col("qq") // width).cast(pl.String) + " band",
        born=2024 - pl.col("qq"),
        limit=(pl.col("qq") - 50) ** 2,
    )
    assert (left_out(frame), repeating_identifier(frame)) == ([], None)


@pytest.mark.parametrize(
    ("frame", "remedy"),
    [
        (beside("x", np.arange(ROWS)), '--ignore "x"'),
        (beside("age in days", np.arange(ROWS)), '--type "age in days=number"'),
        (rising_with(1820 + np.arange(ROWS)), '--ignore "qq"'),
        (rising_with(draw.integers(18, 90, 900)).rename({"qq": "subject"}), '--group "subject"'),
    ],
)
def test_what_could_be_either_and_would_change_the_rules_is_asked_about(frame, remedy):
    with pytest.raises(DataError, match=remedy):
        left_out(frame)
    assert unusable_columns(frame, "outcome") == unusable_columns(frame, "outcome", frame.columns, ask=True) == {}


def test_a_name_settles_numbers_that_count_up():
    frame = rising_with(1820 + np.arange(ROWS))
    assert left_out(frame.rename({"qq": "year"})) == []
    assert left_out(frame.rename({"qq": "record no"})) == ["record no"]


def test_a_long_series_of_row_numbers_is_no_input_though_the_outcome_drifts():
    assert left_out(rising_with(np.arange(1000))) == ["qq"]


def test_a_sole_input_that_counts_up_is_kept():
    assert left_out(pl.DataFrame({"qq": range(1, 21), "outcome": [0] * 10 + [1] * 10})) == []


@pytest.mark.parametrize(
    "labels",
    [
        draw.permutation(375) * 7,
        draw.permutation(375),
        np.arange(1, 376),
        np.arange(375) * 7919 % 100_003,
        np.array([f"P{n:04}" for n in range(1001, 1376)]),
        np.array([f"{n:08x}" for n in draw.integers(2**32, size=375)]),
    ],
)
@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("levels", [2, 70])
def test_an_identifier_that_repeats_is_known_by_what_its_rows_share(labels, is_shuffled, levels):
    draw = np.random.default_rng(1)
    visits = draw.permutation(VISITS) if is_shuffled else VISITS
    frame = pl.DataFrame(
        {
            "row": np.arange(len(visits)),
            "qq": labels[visits],
            "trait": draw.integers(0, levels, 375)[visits],
            "platelets": draw.integers(100, 400, 375)[visits],
            "wage": draw.lognormal(10, 0.5, 375).round()[visits],
            "outcome": draw.integers(0, 2, 375)[visits],
        }
    )
    assert left_out(frame) == ["row", "qq"]
    assert repeating_identifier(frame, ["row", "qq"]) == repeating_identifier(frame) == "qq"
    assert repeating_identifier(frame.unique("qq")) is None


def test_products_in_a_category_are_kept_or_asked_about():
    def sales(products):
        draw = np.random.default_rng(1)
        sold = draw.integers(0, products, 6000)
        kinds = draw.choice(["food", "tools", "toys"], products)
        return pl.DataFrame(
            {"qq": [f"C{n:03}" for n in sold], "kind": kinds[sold], "outcome": draw.integers(0, 2, 6000)}
        )

    assert left_out(sales(60)) == left_out(sales(200).drop("kind")) == []
    with pytest.raises(DataError, match=r'--group "qq".*--type "qq=category"'):
        left_out(sales(200))


def test_copies_of_rows_make_no_identifier_of_a_measurement():
    copies = pl.concat([beside("platelets", draw.integers(100, 400, ROWS)).with_columns(crp=draw.random(ROWS))] * 3)
    assert left_out(copies) == []
    assert "repeat an earlier row" in oddities(copies, "outcome")[0]
    assert oddities(copies, "outcome", grouped=True) == []
