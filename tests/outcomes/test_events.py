"""Reading who had the event, and when."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from rulegen.errors import RulegenError
from rulegen.outcomes import StudyQuestion, read_outcomes
from rulegen.outcomes.follow_up import check_horizon, default_horizon
from rulegen.statistics import Cohort


def read(columns, name="status", **question):
    return read_outcomes(pl.DataFrame(columns), StudyQuestion(name, "event", **question))


def followed(status, days=(5, 0, 9), name="status", **question):
    return read({name: status, "days": days}, name, time="days", **question)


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
        (["1:DECEASED", "0:LIVING", "1:DECEASED"], "1:DECEASED"),
    ],
)
def test_the_usual_spellings_of_an_event_are_read(status, event):
    events = followed(status)
    assert (events.against.event, events.happened.tolist(), events.competed) == (event, [True, False, True], None)


@pytest.mark.parametrize(
    ("common", "rare", "event"), [("yes", "no", "yes"), (1, 0, "1"), ("dead", "alive", "dead"), ("b", "a", "a")]
)
def test_without_times_yes_is_the_event_whatever_its_share_and_else_the_rarer(common, rare, event):
    events = read({"status": [common, rare, None, common]})
    assert (events.against.event, events.known.tolist()) == (event, [True, True, False, True])


def test_an_unknown_outcome_is_blank_and_every_way_to_say_yes_is_the_event():
    events = read({"status": ["yes", "Y", "Unknown", "no", "N"]}, event="yes")
    assert events.happened[events.known].tolist() == [True, True, False, False]
    assert events.notes[0] == "Taken as blank: status = Unknown."


def test_values_counted_as_no_event_are_named():
    assert "maybe, no" in read({"status": ["yes", "no", "maybe"]}, event="YES").notes[0]


@pytest.mark.parametrize(
    ("status", "question"),
    [
        ([0, 1, 2], {"event": 1}),
        (["alive", "dead", "transplant"], {"event": "dead"}),
        ([1, 0, 2], {"event": 0, "censored": (1, 3)}),
        (["weg", "Rezidiv", "tot"], {"event": "Rezidiv", "censored": ("weg",)}),
    ],
)
def test_a_value_that_is_neither_the_event_nor_censored_competes(status, question):
    events = followed(status, **question)
    assert (events.happened.tolist(), events.competed.tolist()) == ([False, True, False], [False, False, True])


def test_death_competes_with_discharge_even_where_nobody_is_censored():
    assert followed(["home", "died", "home"], event="home").competed.tolist() == [False, True, False]


@pytest.mark.parametrize("time", ["from,until", "from to until", ("from", "until")])
def test_two_dates_give_days(time):
    start = date(2024, 2, 27)
    events = read({"from": [start] * 3, "until": [start + timedelta(3), start, None], "status": [1, 0, 1]}, time=time)
    assert (events.against.time, events.time[events.known].tolist()) == ("days from from to until", [3, 0])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"status": [0, 1, 2]}, "will compete with it. Say which is the event"),
        ({"status": [0, 1, 2], "event": 0}, "--censored"),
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


def test_an_entry_after_the_end_is_refused_by_its_row():
    with pytest.raises(RulegenError, match="from is later than days in 1 row, first in row 2"):
        read({"status": [0, 1, 1], "days": [4, 5, 6], "from": [0, 7, 1]}, time="days", entry="from")


@pytest.mark.parametrize(("longest", "horizon"), [(9, 5), (50, 36), (100, 60), (1000, 730), (0.5, 0.3)])
def test_the_default_horizon_is_round_and_within_the_follow_up(longest, horizon):
    assert default_horizon(Cohort(np.zeros(1000, bool), np.linspace(0, longest, 1000))) == horizon


def test_a_horizon_beyond_the_follow_up_is_refused():
    with pytest.raises(RulegenError, match="beyond the longest follow-up, which is 999"):
        check_horizon(Cohort(np.zeros(1000, bool), np.arange(1000.0)), 1000)
