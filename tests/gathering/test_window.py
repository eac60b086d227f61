"""Nothing from after the window gets into an input."""

import numpy as np
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import rulegen
from rulegen.gathering.recipe import TAKES

PATIENTS = pl.DataFrame(
    {"id": [1, 2, 3, 4], "admitted": [0, 5, -3, 40], "stay_hours": [50, 9, 70, 99], "died": [0, 1, 1, 0]}
)
WIDE = {"id": pl.Int64, "hour": pl.Int64, "crp": pl.Float64, "ward": pl.String, "rare": pl.Float64}
LONG = {"id": pl.Int64, "hour": pl.Int64, "test": pl.String, "value": pl.Float64}
EVENTS = {"id": pl.Int64, "hour": pl.Int64, "code": pl.String}
NUMBERS = st.none() | st.integers(10, 60).map(float)


def records(offsets):
    """Rows for the three tables. An offset of None is a record with no time."""

    def rows(*cells):
        drawn = st.lists(st.tuples(st.integers(1, 4), offsets, *cells), max_size=8)
        admitted = dict(PATIENTS.select("id", "admitted").iter_rows())
        return drawn.map(lambda rows: [(id, at if at is None else admitted[id] + at, *rest) for id, at, *rest in rows])

    words = st.sampled_from(["a", "b", "c"])
    return st.tuples(rows(NUMBERS, words, st.none() | st.just(7.0)), rows(words, NUMBERS), rows(words))


def tables(rows):
    schemas = WIDE, LONG, EVENTS
    return [PATIENTS, *(pl.DataFrame(own, schema, orient="row") for own, schema in zip(rows, schemas, strict=True))]


@settings(max_examples=30, phases=[Phase.generate])
@given(records(st.integers(-20, 30)), records(st.none() | st.integers(13, 60)), st.booleans())
def test_later_records_change_no_input(rows, later, put_first):
    options = {"per": "id", "when": "hour", "from_": "admitted", "before": "6h", "within": "12h", "take": TAKES}
    options |= {"names": "test", "values": "value", "events": "code", "target": "died", "time": "stay_hours"}
    before = rulegen.gather(*tables(rows), **options)
    more = tables([[*late, *own] if put_first else [*own, *late] for own, late in zip(rows, later, strict=True)])
    assert_frame_equal(rulegen.gather(*more, recipe=before.recipe).frame, before.frame, check_dtypes=False)

    afresh = rulegen.gather(*more, **options).frame  # in which a column that has begun to vary has a new name
    for column in before.frame:
        name = column.name if column.name in afresh else f"{column.name}_first"
        assert afresh[name].to_list() == column.to_list()


def test_a_marker_that_rises_only_after_the_window_foretells_nothing():
    """Those who die are tested more often, for longer, and once for lactate, and their CRP soars: all after a day."""
    draw = np.random.default_rng(0)
    rows = []
    for patient in range(600):
        died = draw.random() < 0.3
        for hour in [0, *draw.uniform(1, 24, 2), *draw.uniform(24.1, 90, 6 if died else 1)]:
            rows.append((patient, round(hour, 2), round(draw.normal(50 + 80 * (died and hour > 24), 9), 1), None, died))
        rows += [(patient, 95, None, 4.0, died)] * died
    labs = pl.DataFrame(rows, ["patient", "hour", "crp", "lactate", "died"], orient="row", infer_schema_length=None)

    def best_separation(within):
        cases = rulegen.gather(labs, per="patient", when="hour", within=within, take=TAKES, target="died").frame
        inputs = cases.drop("patient", "died").fill_null(0).cast(pl.Float64)
        died = (cases["died"] == "true").to_numpy()
        return max(abs(np.corrcoef(each, died)[0, 1]) for each in inputs if each.n_unique() > 1)

    assert best_separation("24h") < 0.12
    assert best_separation("all") > 0.95
