"""A query gives the engine's answer whatever its session's settings are, and no cell stops it."""

import math
import random
import struct

import polars as pl
import pytest

from rulegen.language import loads
from tests.conformance.consumers import *  # noqa: F403
from tests.conformance.consumers import fetched
from tests.conformance.local_spark import spark, uses_java  # noqa: F401
from tests.conformance.test_consumers import check
from tests.postgres import postgres_url  # noqa: F401

SESSIONS = [
    ("postgresql", "SET TimeZone = 'Europe/Berlin'; SET DateStyle = German; SET extra_float_digits = 0"),
    ("postgresql", "SET TimeZone = 'America/St_Johns'; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -9"),
    ("postgresql", "SET TimeZone = 'Asia/Kolkata'; SET DateStyle = Postgres; SET standard_conforming_strings = off"),
    ("duckdb", "SET TimeZone = 'Europe/Berlin'; SET default_collation = nocase; SET integer_division = true"),
    ("duckdb", "SET TimeZone = 'America/St_Johns'; SET Calendar = japanese; SET ieee_floating_point_ops = false"),
]
in_each_session = pytest.mark.parametrize(("consumer", "session"), SESSIONS)
CLOCKS = loads("""format 2
input t: time
input d: date
output age: number
output hours: number
output days: number
otherwise age = years_between(date "2006-03-01", t)
otherwise hours = floor(hours_between(time "2000-01-01 00:00", t))
otherwise days = days_between(date "2000-01-01", d)""")
SAME_NUMBER = loads("format 2 input x: number output y: number otherwise y = x")
MOMENTS = ["2024-02-29 23:30", "2024-03-01 00:30", "2024-03-31 02:30", "2024-10-27 01:30", "1880-01-02 23:59"]


@in_each_session
@pytest.mark.parametrize("name", ["hostile.rules", "readings.rules", "kidney.rules"])
def test_agrees_with_the_reference(request, consumer, session, name):
    check(request, consumer, name, mistyped=name == "readings.rules")


def clock_tables():
    times = pl.Series(MOMENTS).str.to_datetime()
    columns = times, times.dt.replace_time_zone("UTC"), pl.Series(MOMENTS), pl.Series(MOMENTS) + "+02:00"
    pairs = [*((each, each) for each in columns), (times, times.dt.date())]
    return [pl.DataFrame({"t": t, "d": d}) for t, d in pairs]


@in_each_session
def test_dates_and_times_of_every_type_get_the_engines_answer(request, consumer, session, one_case):
    for frame in clock_tables():
        rows = request.getfixturevalue(consumer)(CLOCKS, frame)
        assert rows == one_case(CLOCKS, frame)
        assert [row[0] for row in rows[:2]] == [17, 18]


@uses_java
def test_spark_reads_a_timestamp_in_utc(request, spark_sql, spark_table, one_case):
    settings = request.getfixturevalue("spark").conf
    frame = clock_tables()[1]
    settings.set("spark.sql.session.timeZone", "Europe/Berlin")
    try:
        assert spark_sql(CLOCKS, frame) == spark_table(CLOCKS, frame) == one_case(CLOCKS, frame)
    finally:
        settings.unset("spark.sql.session.timeZone")


@in_each_session
@pytest.mark.parametrize(("dtype", "code"), [(pl.Float64, "d"), (pl.Float32, "f")])
def test_a_float_keeps_every_digit(request, consumer, session, dtype, code):
    draw = random.Random(0)
    drawn = [struct.unpack(code, draw.randbytes(struct.calcsize(code)))[0] for _ in range(200)]
    ends = [5e-324, 1.7976931348623157e308] if code == "d" else []
    if code == "f":  # DuckDB shows a ninth digit of some larger ones
        drawn = [each for each in drawn if abs(each) < 1e5]
    column = pl.Series([0.0, -5.3, 0.1 + 0.2, math.inf, math.nan, None, *ends, *drawn], dtype=dtype)
    meant = column.cast(pl.String).cast(pl.Float64)
    rows = request.getfixturevalue(consumer)(SAME_NUMBER, pl.DataFrame({"x": meant.cast(dtype)}))
    assert [row[0] for row in rows] == [x if x is not None and math.isfinite(x) else None for x in meant]


@pytest.mark.parametrize("consumer", ["sqlite", "duckdb", "postgresql"])
def test_text_that_no_number_or_date_can_hold_leaves_only_its_row_unanswered(request, consumer):
    run = request.getfixturevalue(consumer)
    numbers = {"12E3456": None, "-1e309": None, "1e99999999999": None, "9" * 400: None, "1e-400": 0, "1e308": 1e308}
    assert [row[0] for row in run(SAME_NUMBER, pl.DataFrame({"x": list(numbers)}))] == list(numbers.values())
    days = ["2024-02-30", "2100-02-29", "2023-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "0000-01-01"]
    texts = ["2000-02-29 10:00", "infinity", *(f"{day} 10:00" for day in days)]
    rows = run(CLOCKS, pl.DataFrame({"t": texts, "d": texts}))
    assert [(row[3], row[6]) for row in rows] == [(59 * 24 + 10, 59)] + [(None, None)] * (len(texts) - 1)


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMPTZ"])
def test_an_infinite_date_leaves_only_its_row_unanswered(request, dialect, kind):
    library = pytest.importorskip({"postgresql": "psycopg"}.get(dialect, dialect))
    with library.connect(request.getfixturevalue("postgres_url") if dialect == "postgresql" else "") as connection:
        connection.execute(f"""SET TimeZone = 'UTC'; CREATE TEMPORARY TABLE cases ("row" INT, t {kind}, d {kind})""")
        for at, text in enumerate(["2000-01-03", "infinity", "-infinity"]):
            connection.execute(f"INSERT INTO cases VALUES ({at}, '{text}', '{text}')")
        assert [row[6] for row in fetched(connection, dialect, CLOCKS)] == [2, None, None]
