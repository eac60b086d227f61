from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from rulegen.errors import RulegenError
from rulegen.outcomes.event_columns import check_horizon, default_horizon, follow_up_column, read_events
from rulegen.statistics import Cohort


def followed(status, days=(5, 0, 9), name="status", **options):
    return read_events(pl.DataFrame({name: status, "days": days}), name, time="days", **options)


@pytest.mark.parametrize(
    ("status", "event"),
    [
        ([1, 0, 1], "1"),
        ([1.0, 0.0, 1.0], "1"),
        ([2, 1, 2], "2"),
        ([True, False, True], "true"),
        (["Dead", "alive", " dead"], "dead"),
        (["stroke", "censored", "stroke"], "stroke"),
        (["died", "discharged", "died"], "died"),
    ],
)
def test_the_usual_spellings_of_an_event_are_read(status, event):
    events = followed(status)
    assert (events.event, events.happened.tolist()) == (event, [True, False, True])


def test_without_times_the_event_is_the_rarer_value_and_blanks_are_unknown():
    events = read_events(pl.DataFrame({"y": ["b", "a", None, "b"]}), "y")
    assert (events.event, events.cohort().event.tolist()) == ("a", [False, True, False])


def test_an_unknown_outcome_is_blank_and_every_way_to_say_yes_is_the_event():
    events = read_events(pl.DataFrame({"y": ["yes", "Y", "Unknown", "no", "N"]}), "y", "yes")
    assert (events.cohort().event.tolist(), events.notes[0]) == (
        [True, True, False, False],
        "Taken as blank: y = Unknown.",
    )


def test_values_counted_as_no_event_are_named():
    assert "maybe, no" in read_events(pl.DataFrame({"y": ["yes", "no", "maybe"]}), "y", "YES").notes[0]


@pytest.mark.parametrize("time", ["from,until", "from to until", ("from", "until")])
def test_two_dates_give_days(time):
    start = date(2024, 2, 27)
    frame = pl.DataFrame({"from": [start] * 3, "until": [start + timedelta(3), start, None], "dead": [1, 0, 1]})
    events = read_events(frame, "dead", time=time)
    assert (events.time_name, events.cohort().time.tolist()) == ("days from from to until", [3, 0])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"status": [0, 1, 2]}, "competing"),
        ({"status": [0, 1, 2], "event": 2}, "competing"),
        ({"status": ["alive", "dead", "transplant"], "event": "dead"}, "more than one kind of event: dead, transplant"),
        ({"status": ["a", "b", "a"]}, "Say which is the event"),
        ({"status": [0, 1, 1], "name": "censored"}, "Say which is the event"),
        ({"status": [0, 1, 1], "event": "yes"}, "never 'yes'"),
        ({"status": [0, 1, 1], "days": [1, -2, 3]}, "-2 in row 2"),
        ({"status": [0, 1, 1], "days": ["1", "2+", "3"]}, "'2\\+', which is no number"),
        ({"status": [0, 1, 1], "days": [date(2024, 1, 1)] * 3}, "two of dates"),
        ({"status": [None] * 3}, "no outcomes"),
    ],
)
def test_what_would_be_misread_is_refused(options, cause):
    with pytest.raises(RulegenError, match=cause):
        followed(**options)


def test_horizons_lie_within_the_follow_up():
    cohort = Cohort(np.zeros(1000, bool), np.arange(1000.0))
    assert [default_horizon(cohort, name) for name in ("days", "months", "t")] == [730, 120, 500]
    with pytest.raises(RulegenError, match="beyond the longest follow-up, which is 999"):
        check_horizon(cohort, 1000)


def test_a_status_may_lead_with_its_code():
    frame = pl.DataFrame({"status": ["0:LIVING", "1:DECEASED"], "months": [3, 4]})
    assert read_events(frame, "status", time="months").event == "1:DECEASED"


FOLLOW_UPS = ["futime", "days_to_death", "Follow-up (months)", "survival time in days", "fu_yrs", "stime", "time_days"]
OTHER_TIMES = ["clot_time", "age (years)", "hospital_days"]


@pytest.mark.parametrize(("name", "is_follow_up"), [(name, name in FOLLOW_UPS) for name in FOLLOW_UPS + OTHER_TIMES])
def test_a_follow_up_column_is_known_by_its_name(name, is_follow_up):
    frame = pl.DataFrame({name: range(10), "status": [0, 1] * 5})
    assert follow_up_column(frame, "status") == (name if is_follow_up else None)


def test_months_to_an_event_get_a_round_horizon_in_months():
    assert default_horizon(Cohort(np.ones(4, bool), np.full(4, 40.0)), "Months to recurrence") == 36
