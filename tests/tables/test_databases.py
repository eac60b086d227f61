import sqlite3
import traceback
from contextlib import closing
from datetime import date

import pytest

from rulegen.errors import DataError, OptionError, RulegenError
from rulegen.tables import ReadOptions, read_batches, read_table, source_name, write_batches
from rulegen.tables.formats import databases
from tests.postgres import PASSWORD, postgres_url  # noqa: F401

SET_UP = '''
    DROP TABLE IF EXISTS "lab ""100%""";
    CREATE TABLE "lab ""100%""" (tsh NUMERIC(6, 2), ward TEXT, seen DATE, age INTEGER);
    INSERT INTO "lab ""100%"""
        VALUES (NULL, 'St. John''s', '2024-01-31', 50), (2, 'east', NULL, 60), (1.1, 'east', NULL, 70);
'''
TABLE = 'lab "100%"'
ROWS = [(None, "St. John's", date(2024, 1, 31), 50), (2, "east", None, 60), (1.1, "east", None, 70)]


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "lab.db")) as connection:
            connection.executescript(SET_UP)
        return f"sqlite:///{tmp_path}/lab.db"
    address = request.getfixturevalue("postgres_url")
    with pytest.importorskip("psycopg").connect(address) as connection:
        connection.execute(SET_UP)
    return address


def test_a_table(url):
    assert read_table(url, ReadOptions(table=TABLE)).frame.rows() == ROWS


def test_a_query_runs_as_typed(url):
    query = '''SELECT age, ':x' AS mark FROM "lab ""100%""" WHERE ward LIKE 'St%';'''
    assert read_table(url, ReadOptions(query=query)).frame.rows() == [(50, ":x")]


def test_postgresqls_own_kinds_of_value(postgres_url):  # noqa: F811
    query = """
        SELECT * FROM (VALUES
            (1e30, 'NaN'::numeric, 'Infinity'::numeric, 5.3::real, interval '90 minutes', ARRAY['b', 'a']),
            (1 / 3.0::numeric(60, 50), 1.5, 2, 0.1::real, interval '2 days', ARRAY[]::text[]),
            (0.00000000000000000001, NULL, '-Infinity', NULL, NULL, NULL)
        ) AS cases (long, nan, endless, short, stay, signs)
    """
    assert read_table(postgres_url, query=query).frame.rows() == [
        (1e30, None, None, 5.3, 1.5, ["a", "b"]),
        (1 / 3, 1.5, 2, 0.1, 48, []),
        (1e-20, None, None, None, None, None),
    ]


def test_the_sessions_settings_change_no_value(postgres_url):  # noqa: F811
    url = postgres_url + "&options=-cTimeZone%3DEurope/Berlin%20-cDateStyle%3DGerman%20-cextra_float_digits%3D0"
    query = "SELECT timestamptz '2024-02-29 23:30Z' AS seen, 0.1::float8 + 0.2::float8 AS amount"
    ((seen, amount),) = read_table(url, query=query).cells.rows()
    assert (seen.isoformat(), amount) == ("2024-02-29T23:30:00+00:00", 0.1 + 0.2)


def test_batches_may_differ_in_type(url, tmp_path, monkeypatch):
    monkeypatch.setattr(databases, "BATCH_ROWS", 1)
    assert read_table(url, ReadOptions(table=TABLE)).frame.rows() == ROWS
    write_batches(read_batches(url, ReadOptions(table=TABLE)), tmp_path / "out.parquet")
    assert read_table(tmp_path / "out.parquet").frame["tsh"].to_list() == [None, 2, 1.1]


@pytest.mark.parametrize(
    "change", ["DELETE FROM {} RETURNING age", "DROP TABLE {}", "SELECT 1; COMMIT; DELETE FROM {}"]
)
def test_nothing_can_be_changed(url, change):
    with pytest.raises(DataError):
        read_table(url, ReadOptions(query=change.format('"lab ""100%"""')))
    assert read_table(url, ReadOptions(table=TABLE)).frame.height == 3


def test_a_wrong_name_gets_the_nearest(url):
    with pytest.raises(OptionError, match="Did you mean 'lab"):
        read_table(url, ReadOptions(table="lab 100%"))


def test_sqlite_by_path_and_never_created(tmp_path):
    with pytest.raises(DataError, match="unable to open"):
        read_table(f"sqlite:///{tmp_path}/a.db")
    assert not list(tmp_path.iterdir())
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript("CREATE TABLE t (n TEXT); INSERT INTO t VALUES ('1.5'), ('NA')")
    assert read_table(tmp_path / "a.db").frame["n"].to_list() == [1.5, None]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url,
        lambda url: url.replace(PASSWORD, PASSWORD + "x"),
        lambda url: url.replace(PASSWORD, "x@" + PASSWORD),
        lambda url: url.replace("postgresql://", "nosuchsql://"),
        lambda url: url.replace("postgresql://", "jdbc:postgresql://"),
        lambda url: url.replace("://", ":/"),
        lambda url: url.replace(f":{PASSWORD}", "") + f"&password={PASSWORD}&odd=1",
    ],
)
def test_no_message_holds_the_password(postgres_url, spoil):  # noqa: F811
    url = spoil(postgres_url)
    with pytest.raises(RulegenError) as raised:
        read_table(url, ReadOptions(query="SELECT nothing"))
    assert PASSWORD not in "".join(traceback.format_exception(raised.value)) + source_name(url)
