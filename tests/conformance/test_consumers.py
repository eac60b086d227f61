"""Every consumer gives the reference's answer, guess and rule on every row."""

import datetime
import random
import sqlite3
from contextlib import closing
from fractions import Fraction
from functools import cache, partial
from itertools import product
from unittest.mock import patch

import polars as pl
import pytest

from rulegen.engine.blocks import reason_stems
from rulegen.export import export
from rulegen.export.printers.sql import Sql
from rulegen.language import loads
from rulegen.model.text import quoted, set_text
from tests import calculations, reference
from tests.conformance.consumers import *  # noqa: F403
from tests.conformance.consumers import flattened, result_columns
from tests.conformance.corpus import RULEBASES, awkward_table, drawn, named
from tests.conformance.local_spark import spark, uses_java  # noqa: F401
from tests.postgres import postgres_url  # noqa: F401

ON_JAVA = ["pmml", "spark_sql", "spark_table"]
SLOW = ["dmn", *ON_JAVA]
CONSUMERS = ["one_case", "one_table", "python", "sqlite", "duckdb", "postgresql", "clips", *SLOW]
EXPORTS = [
    pytest.param(each, marks=[uses_java] if each in ON_JAVA else [])
    for each in ("python", "sqlite", "duckdb", "postgresql", "clips", "dmn", "pmml", "spark_sql")
]
ONLY_FOR_QUICK = ["150 terms", *(f"random {seed}" for seed in range(2, 8))]
DRAWS = {"python": 40, "sqlite": 20, "dmn": 4, "spark_sql": 2}
MISTYPED = ["hostile.rules", "readings.rules", "random 0"]


def case(consumer, name):
    return pytest.param(consumer, name, marks=[uses_java] if consumer in ON_JAVA else [])


def expected(rulebase, frame):
    with patch.object(reference.Facts, "needs", lambda *_: set()):  # not compared, and very slow on long chains
        results = [reference.run(rulebase, row) for row in frame.to_dicts()]
    return [flattened(rulebase, each) for each in results]


@cache
def trial(name, mistyped):
    rulebase = named(name)
    frame = awkward_table(rulebase, 30 if len(rulebase.rules) > 100 else 150, mistyped=mistyped)
    return rulebase, frame, expected(rulebase, frame)


def differences(rulebase, found, right):
    pairs = zip(result_columns(rulebase), found, right, strict=True)
    return {column: (mine, theirs) for column, mine, theirs in pairs if not reference.alike(mine, theirs)}


def check(request, consumer, name, mistyped=False):
    run = request.getfixturevalue(consumer)
    rulebase, frame, wanted = trial(name, mistyped)
    if consumer == "dmn":  # its engine parses every cell of every table anew for each case
        frame = frame.head(max(2, 600 // (len(rulebase.rules) * len(rulebase.outputs) + 20)))
    for row, found, right in zip(frame.to_dicts(), run(rulebase, frame), wanted[: frame.height], strict=True):
        assert differences(rulebase, found, right) == {}, row


@pytest.mark.parametrize(
    ("consumer", "name"),
    [case(each, name) for each in CONSUMERS for name in RULEBASES if each not in SLOW or name not in ONLY_FOR_QUICK],
)
def test_agrees_with_the_reference(request, consumer, name):
    check(request, consumer, name)


@pytest.mark.parametrize(
    ("consumer", "name"), [case(each, name) for each in CONSUMERS if each != "pmml" for name in MISTYPED]
)
def test_agrees_on_columns_of_other_types(request, consumer, name):
    """A PMML consumer converts each value to its field's type by rules of its own, so it is left out."""
    check(request, consumer, name, mistyped=True)


@pytest.mark.parametrize("name", ["hostile.rules", "scores.rules", "1000 rules", "deep"])
def test_the_tables_hold_both_answers_and_guesses_without_one(name):
    rows = trial(name, False)[2]
    assert {row[0] is None for row in rows if row[1] is not None} == {True, False}


@pytest.mark.parametrize("consumer", EXPORTS)
def test_agrees_on_format_2_drawn_at_random(request, consumer):
    run = request.getfixturevalue(consumer)
    for seed in range(DRAWS.get(consumer, 12)):
        rulebase = drawn(seed)
        frame = awkward_table(rulebase, 3 if consumer == "dmn" else 20, seed, seed % 3 == 2 and consumer != "pmml")
        for row, found, right in zip(frame.to_dicts(), run(rulebase, frame), expected(rulebase, frame), strict=True):
            assert differences(rulebase, found, right) == {}, (seed, row)


@uses_java
@pytest.mark.parametrize("name", ["hostile.rules", "readings.rules", "kidney.rules", "everything.rules"])
def test_pmml_also_runs_in_pypmml(request, name):
    check(request, "pypmml", name)


@pytest.mark.parametrize("consumer", ["sqlite", "duckdb", "postgresql"])
def test_sql_gives_the_reasons_of_the_reference(request, monkeypatch, consumer):
    def with_reasons(rulebase, dialect):
        return export(rulebase, "sql", dialect=dialect, keep=["row"], reasons=3)

    def sums(rulebase):
        return [output.name for output in rulebase.outputs if output.is_sum]

    def reason_columns(rulebase):
        stems = reason_stems(rulebase, 3).values()
        return [(stem, f"{place}{end}") for stem in stems for place in (1, 2, 3) for end in ("", "_points")]

    monkeypatch.setattr("tests.conformance.consumers.query", with_reasons)
    monkeypatch.setattr("tests.conformance.consumers.results", reason_columns)
    run = request.getfixturevalue(consumer)
    for rulebase in filter(sums, [named("card.rules"), named("liver.rules"), *map(drawn, range(3))]):
        frame = awkward_table(rulebase, 20)
        for row, found in zip(frame.to_dicts(), run(rulebase, frame), strict=True):
            wanted = reference.run(rulebase, row, with_reasons=True)
            padded = ((*wanted[name].reasons, *[(None, None)] * 3)[:3] for name in sums(rulebase))
            assert reference.alike(found, [cell for reasons in padded for reason in reasons for cell in reason]), row


def answers(run, text, frame):
    return [row[0] for row in run(loads(text), frame)]


@pytest.mark.parametrize("consumer", EXPORTS)
def test_a_marker_is_missing(request, consumer):
    text = """format 2
    @missing {"-9", "not done"}
    input x: number, missing {"0"}
    input seen: date, missing {"1900-01-01"}
    input ward: one of {north, "-9"}
    output y: number
    rule r1: if x is missing then y = 1
    rule r2: if seen is missing then y = 2
    rule r3: if ward is missing then y = 3
    otherwise y = 4"""
    day = datetime.date(2024, 1, 31)
    rows = [(-9.0, day, "north"), (0.0, day, "north"), (1.0, datetime.date(1900, 1, 1), "north")]
    rows += [(1.0, day, "Not done"), (1.0, day, "-9"), (1.0, day, "NA")]
    frame = pl.DataFrame(rows, ["x", "seen", "ward"], orient="row")
    assert answers(request.getfixturevalue(consumer), text, frame) == [1, 1, 2, 3, 4, None]


@pytest.mark.parametrize("consumer", ["duckdb", "postgresql", pytest.param("spark_sql", marks=uses_java)])
def test_a_number_in_32_bits_is_the_decimal_that_it_shows(request, consumer):
    text = "input k: number\noutput y: number\nrule r: if k > 5.3 or k < 0.7 then y = 1\notherwise y = 2"
    frame = pl.DataFrame({"k": [5.3, 5.3000007, 0.7]}, {"k": pl.Float32})
    assert answers(request.getfixturevalue(consumer), text, frame) == [2, 1, 2]


@pytest.mark.parametrize("consumer", [each for each in EXPORTS if each.values != ("pmml",)])
def test_a_number_matches_the_one_code_that_has_its_value(request, consumer):
    codes = ("007", "250.0", "250.00", "01", "1")
    lines = [f"input c: one of {set_text(codes)}", "output y: number"]
    lines += [f'rule r{at}: if c = "{code}" then y = {at}' for at, code in enumerate(codes)]
    run = partial(answers, request.getfixturevalue(consumer), "\n".join(lines))
    assert run(pl.DataFrame({"c": [7.0, 250.0, 1.0]})) == [0, None, 4]
    assert run(pl.DataFrame({"c": ["7", "07", "250.0", "250.00", "01"]})) == [0, None, 1, 2, 3]


@pytest.mark.parametrize("consumer", EXPORTS)
def test_text_and_boxes_get_the_engines_answer_or_none(request, consumer, one_case):
    rulebase = loads("""format 2
    input note: text
    input ticked: any of {nausea, "nausea, vomiting", "it's Größe", "a.b"}
    output found: any of {street, cafe, moscow, signs, nausea, both, size}
    rule r1: if note contains "STRASSE" then found += street
    rule r2: if note starts with "cafe" or note = "ΟΔΟΣ" then found += cafe
    rule r3: if note contains "моск" then found += moscow
    rule r4: if note contains "(5%_.*) $1 \\\\" then found += signs
    rule r5: if ticked has nausea then found += nausea
    rule r6: if ticked has "nausea, vomiting" then found += both
    rule r7: if ticked has "it's Größe" then found += size""")
    notes = ["Hauptstraße 1", " CAFE ", "café", "οδος", "МОСКВА", "Müller", "(5%_.*) $1 \\", "(5xx.) $1 \\", "東京"]
    boxes = ["nausea", "Nausea, vomiting", "nausea, vomiting | nausea", "None", "it's Größe;a.b", '["a.b", "nausea"]']
    usual = [*((note, "a.b") for note in notes), *(("x", each) for each in boxes)]
    unusual = [("cafe\u0301", "a.b"), ("\u2003cafe", "a.b"), ("x", "aXb"), ("x", ";"), ("x", "vomiting"), ("x", "")]
    frame = pl.DataFrame(usual + unusual, ["note", "ticked"], orient="row")
    found = [row[0] for row in request.getfixturevalue(consumer)(rulebase, frame)]
    right = [row[0] for row in one_case(rulebase, frame)]
    assert None not in right[: len(usual)]
    assert found == right[: len(usual)] + [None] * len(unusual) or found == right


@pytest.mark.parametrize("consumer", EXPORTS)
def test_a_power_is_exact_or_missing(request, consumer):
    text = "format 2\ninput a: number\ninput n: number\noutput y: number\notherwise y = a ^ n"
    exact = [(base, n) for base in ("1.1", "-8.3", "0.8", "9.7", "0.07") for n in (2, 5, 7)] + [("0.8", -6), ("0", 0)]
    others = {(1.21, 0.5): 1.1, (0.5, 2000): 0, (-8, 0.5): None, (0, -1): None, (9, 1e99): None}
    frame = pl.DataFrame([tuple(map(float, pair)) for pair in [*exact, *others]], ["a", "n"], orient="row")
    results = [*(float(Fraction(base) ** n) for base, n in exact), *others.values()]
    assert answers(request.getfixturevalue(consumer), text, frame) == results


@pytest.mark.parametrize("consumer", EXPORTS)
def test_years_are_completed_on_the_birthday(request, consumer, one_case):
    rulebase = loads("format 2\ninput a: date\ninput b: date\noutput y: number\notherwise y = years_between(a, b)")
    days = [(1900, 2, 28), (1900, 3, 1), (2000, 2, 29), (2018, 2, 28), (2018, 3, 1), (2099, 12, 31), (2100, 1, 1)]
    pairs = list(product([datetime.date(*day) for day in days], repeat=2))[:: 4 if consumer == "dmn" else 1]
    frame = pl.DataFrame(pairs, ["a", "b"], orient="row")
    assert request.getfixturevalue(consumer)(rulebase, frame) == one_case(rulebase, frame)


@pytest.mark.parametrize("consumer", EXPORTS)
def test_a_birthday_comes_by_the_clock_of_the_time(request, consumer, one_case):
    if consumer == "pmml":
        pytest.skip("its times are seconds, with no offsets")
    rulebase = loads('format 2 input b: time output y: number otherwise y = years_between(date "2006-03-01", b)')
    frame = pl.DataFrame({"b": ["2024-03-01T00:30:00+02:00", "2024-02-29T22:30:00-05:00", "2024-03-01T00:30:00", None]})
    rows = request.getfixturevalue(consumer)(rulebase, frame)
    assert rows == one_case(rulebase, frame)
    assert [row[0] for row in rows] == [18, 17, 18, None]


@pytest.mark.parametrize("consumer", EXPORTS)
def test_ties_and_near_misses_are_decided_as_on_paper(request, consumer):
    rulebase = calculations.rulebase()
    trials = calculations.trials({"dmn": 12, "pmml": 300, "clips": 500}.get(consumer, 1500), seed=1)
    rows = request.getfixturevalue(consumer)(rulebase, pl.DataFrame([case for _, case, _ in trials]))
    for (kind, case, side), row in zip(trials, rows, strict=True):
        assert dict(zip(result_columns(rulebase), row, strict=True))[f"{kind}_answer"] == side, (kind, case)


@pytest.mark.parametrize("consumer", EXPORTS)
def test_a_category_as_declared_always_matches_and_no_other_is_taken_for_it(request, consumer):
    places = ["İzmir", "izmir", "ıspanak", "İSTANBUL", "ΟΔΟΣ", "ǅak", "ẞ", "Straße", "e\u0301", "\u2003wide", "𐐀", "ᲐᲑ"]
    lines = [f"input c: one of {set_text(tuple(places))}", "output y: number"]
    lines += [f"rule r{at}: if c = {quoted(place)} then y = {at}" for at, place in enumerate(places)]
    frame = pl.DataFrame({"c": [*places, " İzmir ", "İZMİR", "ISPANAK", "istanbul"]})
    found = answers(request.getfixturevalue(consumer), "\n".join(lines), frame)
    assert found == [*range(len(places)), 0, None, None, None]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_columns_collation_does_not_merge_categories(dialect):
    rulebase = loads(
        "format 1\ninput c: one of {ab, AB}\noutput y: number\nrule r: if c = AB then y = 1\notherwise y = 2\n"
    )
    with closing(pytest.importorskip({"sqlite": "sqlite3"}.get(dialect, dialect)).connect(":memory:")) as connection:
        connection.execute("CREATE TABLE cases (c TEXT COLLATE NOCASE)")
        connection.execute("INSERT INTO cases VALUES ('ab'), ('AB'), ('Ab')")
        rows = connection.execute(export(rulebase, "sql", dialect=dialect)).fetchall()
    assert {row[0]: row[1] for row in rows} == {"ab": 2, "AB": 1, "Ab": None}


@pytest.mark.parametrize("consumer", ["duckdb", "postgresql", pytest.param("spark_sql", marks=uses_java)])
@pytest.mark.parametrize("kind", ["number", "one of {1, 2}"])
def test_other_databases_refuse_the_default_query(request, monkeypatch, consumer, kind):
    run = request.getfixturevalue(consumer)
    rulebase = loads(f"input x: {kind}\noutput y: number\nrule r: if x = 1 then y = 1\n")
    monkeypatch.setattr("tests.conformance.consumers.query", lambda *_: export(rulebase, "sql", keep=["row"]))
    with pytest.raises(Exception, match=r"(?i)limit|typeof|syntax|binary|out of range"):
        run(rulebase, awkward_table(rulebase, 5))


def test_sqlite_refuses_an_absent_column_and_does_not_take_its_name_for_text():
    with closing(sqlite3.connect(":memory:")) as connection, pytest.raises(sqlite3.Error, match="no such column"):
        connection.execute("CREATE TABLE cases (amount, seen)")
        connection.execute(export(named("readings.rules"), "sql", dialect="sqlite"))


def test_sqlite_reads_every_number_exactly():
    write, draw = Sql("sqlite"), random.Random(0)
    numbers = [round(draw.random() * 10 ** draw.randint(-3, 6), draw.randint(3, 17)) for _ in range(20_000)]
    with closing(sqlite3.connect(":memory:")) as connection:
        assert [connection.execute(f"SELECT {write.number(each)}").fetchone()[0] for each in numbers] == numbers


@pytest.mark.parametrize("consumer", ["one_case", "one_table", *EXPORTS])
def test_true_is_yes_and_yes_is_true(request, consumer):
    text = """input a: one of {No, Yes}
    input b: one of {false, true}
    input c: one of {no, yes, "no phone"}
    output y: number
    rule r1: if a = Yes and b = true then y = 1
    rule r2: if a = No and b = false then y = 2
    rule r3: if c = no then y = 3"""
    flags = ["TRUE", "false", "true"] if consumer == "sqlite" else [True, False, True]  # it has no booleans
    frame = pl.DataFrame({"a": flags, "b": ["yes", "NO", "no"], "c": ["no", "no", "false"]})
    assert answers(request.getfixturevalue(consumer), text, frame) == [1, 2, None]
    assert [row[0] for row in expected(loads(text), frame)] == [1, 2, None]
